//! The queues of one process: bounded lines in memory.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::Lane;
use super::inbox::{Letter, Supply};
use super::lane::ByLane;
use super::request::{Asker, Question};
use super::tray::Tray;

/// How many bytes wait on one lane. A message that is larger waits there alone.
const CAPACITY: usize = 16 << 20;
/// Every message counts as at least this large, which bounds their number too.
const LEAST_SIZE: usize = 4 << 10;

pub(super) struct Local {
    pub(super) lines: ByLane<Arc<Line>>,
    pub(super) questions: ByLane<Arc<Tray<Question>>>,
}

impl Local {
    pub(super) fn new() -> Self {
        Local {
            lines: ByLane::new(|_| Arc::new(Line { tray: Tray::new(), room: Arc::new(Semaphore::new(CAPACITY)) })),
            questions: ByLane::new(|_| Arc::new(Tray::new())),
        }
    }

    pub(super) async fn ask(&self, lane: Lane, payload: Bytes) -> Option<Bytes> {
        let (asker, answer) = oneshot::channel();
        self.questions[lane].pose(Question { payload, asker: Box::new(asker) });
        answer.await.ok()
    }

    pub(super) fn depth(&self, lane: Lane) -> u64 {
        (self.lines[lane].tray.len() + self.questions[lane].len()) as u64
    }
}

pub(super) struct Line {
    /// A letter that was put back holds no room: it must not wait for any.
    tray: Tray<(Letter, Option<OwnedSemaphorePermit>)>,
    room: Arc<Semaphore>,
}

impl Line {
    pub(super) async fn send(&self, payload: Bytes) {
        let room = self.room.clone().acquire_many_owned(size(&payload)).await;
        self.tray.put_last((Letter::new(payload), room.ok()));
    }

    pub(super) fn offer(&self, payload: Bytes) {
        if let Ok(room) = self.room.clone().try_acquire_many_owned(size(&payload)) {
            self.tray.put_last((Letter::new(payload), Some(room)));
        }
    }
}

fn size(payload: &[u8]) -> u32 {
    payload.len().clamp(LEAST_SIZE, CAPACITY) as u32
}

impl Supply for Line {
    fn try_take(&self) -> Option<Letter> {
        self.tray.try_take().map(|(letter, _)| letter)
    }

    fn take(&self) -> BoxFuture<'_, Letter> {
        Box::pin(async { self.tray.take().await.0 })
    }

    fn put_back(&self, letter: Letter) {
        self.tray.put_first((letter, None));
    }

    fn release(&self, letter: Letter) {
        self.put_back(letter);
    }

    fn stop(&self) {}
}

impl Asker for oneshot::Sender<Bytes> {
    fn is_waiting(&self) -> bool {
        !self.is_closed()
    }

    fn answer(self: Box<Self>, payload: Bytes) {
        // An asker that has left needs no answer.
        let _ = self.send(payload);
    }
}
