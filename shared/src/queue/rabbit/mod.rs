//! The queues of a cluster, in RabbitMQ.

mod asking;
mod consuming;
mod envelope;
mod link;
mod publishing;
mod suspects;
mod topology;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use lapin::options::QueueDeclareOptions;
use lapin::types::FieldTable;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use self::consuming::Intake;
pub use self::link::BadUrl;
use self::link::Link;
use self::publishing::{Outgoing, Sender};
use super::errands::Errands;
use super::inbox::Supply;
use super::lane::ByLane;
use super::request::Question;
use super::tray::Tray;
use super::{Lane, TooLarge};

/// How many messages wait for each lane's publisher.
const OUTGOING: usize = 256;
const DEPTH_WITHIN: Duration = Duration::from_secs(3);

pub(super) struct Rabbit {
    /// RabbitMQ stops reading from a publisher when it is short of memory, so acknowledgements need another connection.
    publisher: Link,
    consumer: Link,
    outgoing: ByLane<mpsc::Sender<Outgoing>>,
    errands: Errands,
    /// Ends all consuming.
    stopping: CancellationToken,
    /// Ends the connections.
    closing: CancellationToken,
    links: TaskTracker,
}

impl Rabbit {
    pub(super) fn connect(url: &str, name: &str, errands: Errands) -> Result<Rabbit, BadUrl> {
        let uri = link::address(url)?;
        let (closing, links) = (CancellationToken::new(), TaskTracker::new());
        let [publisher, consumer] = ["publishing", "consuming"].map(|purpose| {
            let (link, supervisor) = Link::new(uri.clone(), format!("{name}, {purpose}"), closing.clone());
            links.spawn(supervisor);
            link
        });
        links.close();
        let outgoing = ByLane::new(|lane| {
            let (sender, outgoing) = mpsc::channel(OUTGOING);
            tokio::spawn(publishing::run(publisher.clone(), lane, outgoing));
            sender
        });
        Ok(Rabbit { publisher, consumer, outgoing, errands, stopping: closing.child_token(), closing, links })
    }

    pub(super) async fn send(&self, lane: Lane, payload: Bytes) -> Result<(), TooLarge> {
        let (sender, outcome) = oneshot::channel();
        let _ = self.outgoing[lane].send(Outgoing { payload, sender: Sender::Waiting(sender) }).await;
        match outcome.await {
            Ok(outcome) => outcome,
            // The runtime is ending. To return would claim a confirm that never came.
            Err(_) => std::future::pending().await,
        }
    }

    pub(super) fn offer(&self, lane: Lane, payload: Bytes) {
        let _ =
            self.outgoing[lane].try_send(Outgoing { payload, sender: Sender::Gone { _unsent: self.errands.token() } });
    }

    pub(super) fn supply(self: &Arc<Self>, lane: Lane, prefetch: usize) -> Arc<dyn Supply> {
        Intake::start(self.clone(), lane, prefetch)
    }

    /// A tray that is filled with a lane's requests until the guard is dropped.
    pub(super) fn questions(self: &Arc<Self>, lane: Lane) -> (Arc<Tray<Question>>, DropGuard) {
        let (tray, stop) = (Arc::new(Tray::new()), self.stopping.child_token());
        self.errands.run(stop.clone().run_until_cancelled_owned(self.clone().take_requests(lane, tray.clone())));
        (tray, stop.drop_guard())
    }

    pub(super) async fn depth(&self, lane: Lane) -> Option<u64> {
        let session = self.consumer.now()?;
        let options = QueueDeclareOptions::default().passive();
        let asking = session.channel.queue_declare(lane.as_str().into(), options, FieldTable::default());
        let queue = tokio::time::timeout(DEPTH_WITHIN, session.attempt(async { Ok(asking.await?) })).await.ok()??;
        Some(queue.message_count().into())
    }

    pub(super) fn trouble(&self) -> Option<String> {
        self.publisher.trouble().or_else(|| self.consumer.trouble())
    }

    pub(super) async fn close(&self, within: Duration) {
        self.stopping.cancel();
        let _ = tokio::time::timeout(within, self.errands.finished()).await;
        self.closing.cancel();
        self.links.wait().await;
    }
}

impl Drop for Rabbit {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}
