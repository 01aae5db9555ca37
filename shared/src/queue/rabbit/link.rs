//! A connection to RabbitMQ that is made again whenever it is lost.

use std::sync::Arc;
use std::time::Duration;

use lapin::options::{BasicConsumeOptions, ConfirmSelectOptions};
use lapin::types::FieldTable;
use lapin::uri::AMQPUri;
use lapin::{Channel, Connection, ConnectionProperties, Consumer};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::replies::{PendingReplies, REPLIES};
use super::topology;
use crate::time::Time;

/// A connection is given up after two of these without a byte. `?heartbeat=` in the URL overrides it.
const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_WITHIN: Duration = Duration::from_secs(15);
const CLOSE_WITHIN: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The setting that names RabbitMQ cannot be read. It may hold a password, so it is not repeated.
#[derive(Debug, thiserror::Error)]
#[error(
    "SHINCHAKU_AMQP_URL is not the URL of a RabbitMQ; write it like amqp://USER:PASSWORD@HOST:5672/%2f \
     (amqps:// for TLS), with any of : / ? # @ % in the password percent-encoded"
)]
pub struct BadUrl;

pub(super) fn address(url: &str) -> Result<AMQPUri, BadUrl> {
    let mut uri: AMQPUri = url.trim().parse().map_err(|_| BadUrl)?;
    uri.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
    if uri.vhost.is_empty() {
        uri.vhost = "/".into();
    }
    Ok(uri)
}

/// A connection, for as long as it lasts.
pub(super) struct Session {
    pub(super) connection: Connection,
    /// Confirms what is published on it.
    pub(super) channel: Channel,
    pub(super) replies: PendingReplies,
    /// When the outage before this session ended, if there was one.
    pub(super) after_outage: Option<Time>,
    lost: CancellationToken,
    fault: std::sync::OnceLock<String>,
}

impl Session {
    pub(super) fn is_lost(&self) -> bool {
        self.lost.is_cancelled()
    }

    /// Runs some work until the session is lost. An error ends the session: the next one declares the queues anew.
    pub(super) async fn attempt<T>(&self, work: impl Future<Output = anyhow::Result<T>>) -> Option<T> {
        let outcome = self.lost.run_until_cancelled(work).await?;
        outcome.map_err(|error| self.fail(error.to_string())).ok()
    }

    fn fail(&self, fault: String) {
        self.fault.get_or_init(|| fault);
        self.lost.cancel();
    }
}

/// The session, or why there is none.
type State = Result<Arc<Session>, String>;

#[derive(Clone)]
pub(super) struct Link(watch::Receiver<State>);

impl Link {
    /// The link, and the task that keeps it up until `closing`.
    pub(super) fn new(uri: AMQPUri, name: String, closing: CancellationToken) -> (Link, impl Future<Output = ()>) {
        let place = format!("RabbitMQ at {}:{}", uri.authority.host, uri.authority.port);
        let (state, link) = watch::channel(Err(format!("not yet connected to {place}")));
        (Link(link), supervise(uri, name, place, state, closing))
    }

    /// Waits for a session, through outages.
    pub(super) async fn session(&self) -> Arc<Session> {
        let mut state = self.0.clone();
        loop {
            if let Some(session) = self.now() {
                return session;
            }
            if state.changed().await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }

    pub(super) fn now(&self) -> Option<Arc<Session>> {
        self.0.borrow().as_ref().ok().filter(|session| !session.is_lost()).cloned()
    }

    pub(super) fn trouble(&self) -> Option<String> {
        match &*self.0.borrow() {
            Ok(session) => (session.connection.status().blocked())
                .then(|| "RabbitMQ is short of memory or disk, and takes no messages until it has more".into()),
            Err(trouble) => Some(trouble.clone()),
        }
    }
}

async fn supervise(uri: AMQPUri, name: String, place: String, state: watch::Sender<State>, closing: CancellationToken) {
    let mut pause = FIRST_PAUSE;
    let mut had_outage = false;
    while let Some(connected) = closing.run_until_cancelled(timeout(CONNECT_WITHIN, connect(&uri, &name))).await {
        let fault = match connected {
            Ok(Ok((connection, channel, replies))) => {
                let session = Arc::new(Session {
                    connection,
                    channel,
                    replies: PendingReplies::default(),
                    after_outage: had_outage.then(Time::now),
                    lost: closing.child_token(),
                    fault: std::sync::OnceLock::new(),
                });
                state.send_modify(|state| *state = Ok(session.clone()));
                pause = FIRST_PAUSE;
                // The stream of replies ends with its channel, and so tells of every way to lose the connection.
                session.attempt(session.replies.listen(replies)).await;
                let fault = session.fault.get().map_or("closed", String::as_str);
                state.send_modify(|state| *state = Err(format!("lost the connection to {place}: {fault}")));
                let _ = timeout(CLOSE_WITHIN, session.connection.close(200, "".into())).await;
                None
            }
            Ok(Err(error)) => Some(error.to_string()),
            Err(_) => Some("it does not answer".into()),
        };
        if let Some(fault) = fault {
            let trouble = format!("cannot connect to {place}: {fault}; check that it runs, and SHINCHAKU_AMQP_URL");
            state.send_modify(|state| *state = Err(trouble));
        }
        had_outage = true;
        closing.run_until_cancelled(sleep(pause.mul_f64(0.5 + fastrand::f64()))).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

async fn connect(uri: &AMQPUri, name: &str) -> lapin::Result<(Connection, Channel, Consumer)> {
    let properties = ConnectionProperties::default().with_connection_name(name.into());
    let connection = Connection::connect_uri(uri.clone(), properties).await?;
    let channel = connection.create_channel().await?;
    topology::declare(&channel).await?;
    channel.confirm_select(ConfirmSelectOptions::default()).await?;
    let replies = listen(&channel, REPLIES).await?;
    Ok((connection, channel, replies))
}

/// Consumes without acknowledgements.
pub(super) async fn listen(channel: &Channel, queue: &str) -> lapin::Result<Consumer> {
    let options = BasicConsumeOptions { no_ack: true, ..BasicConsumeOptions::default() };
    channel.basic_consume(queue.into(), "".into(), options, FieldTable::default()).await
}
