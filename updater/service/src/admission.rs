//! How many bodies of requests are turned into entries at a time.
//!
//! Each may take `MAX_DOCUMENT` when it is inflated and `MAX_EXPANSION` when it is read, and keeps its entries in
//! memory until they are committed. Small bodies have a limit of their own, so that they never wait for a large one.

use shinchaku_shared::body::Body;
use tokio::sync::{Semaphore, SemaphorePermit};

const SMALL: usize = 64 << 10;

static SMALL_BODIES: Semaphore = Semaphore::const_new(2);
static LARGE_BODIES: Semaphore = Semaphore::const_new(1);

/// A body's turn to be read and stored. It ends when this is dropped.
pub struct Admission {
    _turn: Option<SemaphorePermit<'static>>,
}

impl Admission {
    pub async fn of(body: &Body) -> Admission {
        let limit = if body.bytes.len() > SMALL || body.is_compressed() { &LARGE_BODIES } else { &SMALL_BODIES };
        Admission { _turn: limit.acquire().await.ok() }
    }
}
