//! Giving memory back to the system.

use std::cell::Cell;
use std::time::{Duration, Instant};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RELEASE_EVERY: Duration = Duration::from_secs(5);

thread_local! {
    static RELEASED: Cell<Instant> = Cell::new(Instant::now());
}

/// For a thread that has nothing to do. By itself the allocator releases memory only while it is asked for more, so a
/// server at rest would keep all that its busiest moment took.
pub(crate) fn release_now_and_then() {
    if RELEASED.get().elapsed() >= RELEASE_EVERY {
        mimalloc::collect(true);
        RELEASED.set(Instant::now());
    }
}
