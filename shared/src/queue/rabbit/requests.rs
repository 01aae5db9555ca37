//! Requests and replies over RabbitMQ's direct reply-to. An empty reply says that no answer will come.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use lapin::types::ShortString;

use super::Rabbit;
use super::envelope::{Envelope, LIMIT};
use super::link::{self, Session};
use super::publishing::PublishAttempt;
use super::replies::{NUMBER, REPLIES};
use crate::queue::QueueName;
use crate::queue::buffer::Buffer;
use crate::queue::request::{PendingRequest, Requester};
use crate::time::Time;

/// The header that says until when the requester waits.
const UNTIL: &str = "shinchaku-until";

impl Rabbit {
    pub(in crate::queue) async fn ask(&self, queue_name: QueueName, payload: Bytes, within: Duration) -> Option<Bytes> {
        let until = Time::now() + within;
        let mut request = Envelope::seal(&[payload], LIMIT).await.ok()?;
        let session = self.publisher.session().await;
        let (number, reply) = session.replies.expect();
        // Whoever takes the request has at least half of the time left to answer it.
        let expiry = u32::try_from(until.since(Time::now()).as_millis() / 2).unwrap_or(u32::MAX);
        request.properties =
            request.properties.with_reply_to(REPLIES.into()).with_expiration(expiry.to_string().into());
        let request = request.with_number(NUMBER, number).with_number(UNTIL, until.0);
        if !PublishAttempt::on(session.clone(), queue_name.as_str(), &request, true).await.confirmed().await {
            return None;
        }
        let reply = session.attempt(async { Ok(reply.await?) }).await?;
        reply.open().await.ok()?.pop().filter(|payload| !payload.is_empty())
    }

    /// Fills a buffer with a queue's requests, through outages.
    pub(super) async fn take_requests(self: Arc<Self>, queue_name: QueueName, buffer: Arc<Buffer<PendingRequest>>) {
        loop {
            let session = self.consumer.session().await;
            session.attempt(self.take_requests_on(&session, queue_name, &buffer)).await;
        }
    }

    async fn take_requests_on(
        self: &Arc<Self>,
        session: &Session,
        queue_name: QueueName,
        buffer: &Buffer<PendingRequest>,
    ) -> anyhow::Result<()> {
        let channel = session.connection.create_channel().await?;
        let mut requests = link::listen(&channel, queue_name.as_str()).await?;
        while let Some(delivery) = requests.try_next().await? {
            let request = Envelope { body: delivery.data.into(), properties: delivery.properties };
            let payload = request.open().await.ok().and_then(|mut payloads| payloads.pop());
            match (payload, request.properties.reply_to().clone(), request.number(NUMBER), request.number(UNTIL)) {
                (Some(payload), Some(reply_to), Some(number), Some(until)) => {
                    let requester = Remote { rabbit: self.clone(), reply_to, number, until: Time(until), answer: None };
                    buffer.put_request(PendingRequest { payload, requester: Box::new(requester) });
                }
                _ => tracing::warn!("dropping a message from {queue_name} that is not a request"),
            }
        }
        anyhow::bail!("the queue {queue_name} is gone")
    }
}

/// A requester in another process. The reply leaves when this is dropped.
struct Remote {
    rabbit: Arc<Rabbit>,
    reply_to: ShortString,
    number: i64,
    until: Time,
    answer: Option<Bytes>,
}

impl Requester for Remote {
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
        self.rabbit.background.run(async move {
            let reply = Envelope::seal(&[payload], LIMIT).await.unwrap_or_else(|error| {
                tracing::warn!("a reply cannot be sent: {error}");
                Envelope::default()
            });
            PublishAttempt::on(session, reply_to.as_str(), &reply.with_number(NUMBER, number), false)
                .await
                .confirmed()
                .await;
        });
    }
}
