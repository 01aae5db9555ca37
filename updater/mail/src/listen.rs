//! Accepting connections.

use std::collections::HashMap;
use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use futures_util::future::BoxFuture;
use shinchaku_service::{Context, Mailboxes};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::session::Session;

const MOST_CONNECTIONS: usize = 256;
/// Postfix opens up to 20 to one destination.
const MOST_FROM_ONE_CLIENT: usize = 32;
/// How many messages are held in memory at once.
const MOST_MESSAGES: usize = 8;
/// How long the messages in hand may take after the shutdown. A sender that gets no reply tries again.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);
/// The pause after a connection could not be accepted, as when the process is out of files.
const ACCEPT_AGAIN: Duration = Duration::from_millis(100);

/// A mail server that has its port.
pub struct MailServer {
    context: Context,
    listener: TcpListener,
    address: SocketAddr,
    domain: String,
}

/// Takes the port of the setting `MAIL_LISTEN`, if there is one.
pub async fn listen(context: &Context) -> anyhow::Result<Option<MailServer>> {
    let Some(wanted) = context.settings().mail_listen else { return Ok(None) };
    let listener = TcpListener::bind(wanted).await.map_err(|error| {
        anyhow!("cannot take mail on {wanted}: {error}; choose another address with SHINCHAKU_MAIL_LISTEN")
    })?;
    let domain = Mailboxes::new(context).domain().await?;
    Ok(Some(MailServer { context: context.clone(), address: listener.local_addr()?, listener, domain }))
}

impl MailServer {
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the shutdown.
    ///
    /// The future is boxed so that the server is compiled once, here, and not again in each program that runs it.
    #[inline(never)]
    pub fn serve(self) -> BoxFuture<'static, anyhow::Result<()>> {
        Box::pin(self.serve_until_shutdown())
    }

    async fn serve_until_shutdown(self) -> anyhow::Result<()> {
        let MailServer { context, listener, domain, .. } = self;
        let (mut sessions, mut clients) = (JoinSet::new(), HashMap::<_, IpAddr>::new());
        let messages = Arc::new(Semaphore::new(MOST_MESSAGES));
        while let Some(accepted) = context.stage.shutdown.run_until_cancelled(listener.accept()).await {
            let Ok((stream, client)) = accepted else {
                tokio::time::sleep(ACCEPT_AGAIN).await;
                continue;
            };
            while let Some(ended) = sessions.try_join_next_with_id() {
                clients.remove(&ended.map_or_else(|error| error.id(), |(task, ())| task));
            }
            let from_client = clients.values().filter(|other| **other == client.ip()).count();
            if clients.len() >= MOST_CONNECTIONS || from_client >= MOST_FROM_ONE_CLIENT {
                turn_away(stream);
                continue;
            }
            // Replies to pipelined commands are written one by one.
            let _ = stream.set_nodelay(true);
            let (context, domain, messages) = (context.clone(), domain.clone(), messages.clone());
            let session = async move { Session::new(&context, &domain, &messages, stream).run().await };
            clients.insert(sessions.spawn(session).id(), client.ip());
        }
        drop(listener);
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, async { while sessions.join_next().await.is_some() {} }).await;
        Ok(())
    }
}

/// Never waits: a new socket's buffer has room for one line.
fn turn_away(stream: TcpStream) {
    let _ = stream.into_std().and_then(|mut stream| stream.write_all(b"421 4.3.2 too many connections\r\n"));
}
