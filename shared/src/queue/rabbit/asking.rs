//! Requests and replies over RabbitMQ's direct reply-to. An empty reply says that no answer will come.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use lapin::Consumer;
use lapin::types::ShortString;
use tokio::sync::oneshot;

use super::Rabbit;
use super::envelope::{Envelope, LIMIT};
use super::link::{self, Session};
use super::publishing::Try;
use crate::queue::Lane;
use crate::queue::request::{Asker, Question};
use crate::queue::tray::Tray;
use crate::time::Time;

pub(super) const REPLIES: &str = "amq.rabbitmq.reply-to";
/// The header that pairs a reply with its request.
const NUMBER: &str = "shinchaku-request";
/// The header that says until when the asker waits.
const UNTIL: &str = "shinchaku-until";

/// The requests of one session that have no reply yet.
#[derive(Default)]
pub(super) struct Asked(Mutex<HashMap<i64, oneshot::Sender<Envelope>>>);

impl Asked {
    /// Hands each reply to its asker, until the channel fails.
    pub(super) async fn listen(&self, mut replies: Consumer) -> anyhow::Result<()> {
        while let Some(delivery) = replies.try_next().await? {
            let reply = Envelope { body: delivery.data.into(), properties: delivery.properties };
            if let Some(asker) = reply.number(NUMBER).and_then(|number| self.askers().remove(&number)) {
                let _ = asker.send(reply);
            }
        }
        anyhow::bail!("it closed the channel")
    }

    fn expect(&self) -> (i64, oneshot::Receiver<Envelope>) {
        let (number, (asker, reply)) = (fastrand::i64(..), oneshot::channel());
        let mut askers = self.askers();
        askers.retain(|_, asker| !asker.is_closed());
        askers.insert(number, asker);
        (number, reply)
    }

    fn askers(&self) -> MutexGuard<'_, HashMap<i64, oneshot::Sender<Envelope>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rabbit {
    pub(in crate::queue) async fn ask(&self, lane: Lane, payload: Bytes, within: Duration) -> Option<Bytes> {
        let until = Time::now() + within;
        let mut request = Envelope::seal(&[payload], LIMIT).await.ok()?;
        let session = self.publisher.session().await;
        let (number, reply) = session.asked.expect();
        // Whoever takes the request has at least half of the time left to answer it.
        let expiry = u32::try_from(until.since(Time::now()).as_millis() / 2).unwrap_or(u32::MAX);
        request.properties =
            request.properties.with_reply_to(REPLIES.into()).with_expiration(expiry.to_string().into());
        let request = request.with_number(NUMBER, number).with_number(UNTIL, until.0);
        if !Try::on(session.clone(), lane.as_str(), &request, true).await.confirmed().await {
            return None;
        }
        let reply = session.attempt(async { Ok(reply.await?) }).await?;
        reply.open().await.ok()?.pop().filter(|payload| !payload.is_empty())
    }

    /// Fills a tray with a lane's requests, through outages.
    pub(super) async fn take_requests(self: Arc<Self>, lane: Lane, tray: Arc<Tray<Question>>) {
        loop {
            let session = self.consumer.session().await;
            session.attempt(self.take_requests_on(&session, lane, &tray)).await;
        }
    }

    async fn take_requests_on(
        self: &Arc<Self>,
        session: &Session,
        lane: Lane,
        tray: &Tray<Question>,
    ) -> anyhow::Result<()> {
        let channel = session.connection.create_channel().await?;
        let mut requests = link::listen(&channel, lane.as_str()).await?;
        while let Some(delivery) = requests.try_next().await? {
            let request = Envelope { body: delivery.data.into(), properties: delivery.properties };
            let payload = request.open().await.ok().and_then(|mut payloads| payloads.pop());
            match (payload, request.properties.reply_to().clone(), request.number(NUMBER), request.number(UNTIL)) {
                (Some(payload), Some(reply_to), Some(number), Some(until)) => {
                    let asker = Remote { rabbit: self.clone(), reply_to, number, until: Time(until), answer: None };
                    tray.pose(Question { payload, asker: Box::new(asker) });
                }
                _ => tracing::warn!("dropping a message from {lane} that is not a request"),
            }
        }
        anyhow::bail!("the queue {lane} is gone")
    }
}

/// An asker in another process. The reply leaves when this is dropped.
struct Remote {
    rabbit: Arc<Rabbit>,
    reply_to: ShortString,
    number: i64,
    until: Time,
    answer: Option<Bytes>,
}

impl Asker for Remote {
    fn is_waiting(&self) -> bool {
        Time::now() < self.until
    }

    fn answer(mut self: Box<Self>, payload: Bytes) {
        self.answer = Some(payload);
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let Some(session) = self.rabbit.publisher.now().filter(|_| self.is_waiting()) else { return };
        let (reply_to, number, payload) = (self.reply_to.clone(), self.number, self.answer.take().unwrap_or_default());
        self.rabbit.errands.run(async move {
            let reply = Envelope::seal(&[payload], LIMIT).await.unwrap_or_else(|error| {
                tracing::warn!("a reply cannot be sent: {error}");
                Envelope::default()
            });
            Try::on(session, reply_to.as_str(), &reply.with_number(NUMBER, number), false).await.confirmed().await;
        });
    }
}
