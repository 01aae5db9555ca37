//! Pairing the replies that arrive on a connection with the requests that wait for them.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::TryStreamExt;
use lapin::Consumer;
use tokio::sync::oneshot;

use super::envelope::Envelope;

pub(super) const REPLIES: &str = "amq.rabbitmq.reply-to";
/// The header that pairs a reply with its request.
pub(super) const NUMBER: &str = "shinchaku-request";

/// The requests of one session that have no reply yet.
#[derive(Default)]
pub(super) struct PendingReplies(Mutex<HashMap<i64, oneshot::Sender<Envelope>>>);

impl PendingReplies {
    /// Hands each reply to its requester, until the channel fails.
    pub(super) async fn listen(&self, mut replies: Consumer) -> anyhow::Result<()> {
        while let Some(delivery) = replies.try_next().await? {
            let reply = Envelope { body: delivery.data.into(), properties: delivery.properties };
            if let Some(requester) = reply.number(NUMBER).and_then(|number| self.requesters().remove(&number)) {
                let _ = requester.send(reply);
            }
        }
        anyhow::bail!("it closed the channel")
    }

    pub(super) fn expect(&self) -> (i64, oneshot::Receiver<Envelope>) {
        let (number, (requester, reply)) = (fastrand::i64(..), oneshot::channel());
        let mut requesters = self.requesters();
        requesters.retain(|_, requester| !requester.is_closed());
        requesters.insert(number, requester);
        (number, reply)
    }

    fn requesters(&self) -> MutexGuard<'_, HashMap<i64, oneshot::Sender<Envelope>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
