//! Waiting for something to happen.

use std::time::Duration;

use tokio::time::{sleep, timeout};

/// How long a test waits for anything. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Awaits a future, and fails the test if it hangs. `what` completes "gave up waiting until".
pub async fn in_time<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"))
}

/// Looks again and again until there is something, and returns it.
pub async fn eventually_some<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let looking = async {
        let mut pause = Duration::from_millis(5);
        loop {
            if let Some(found) = look().await {
                return found;
            }
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(250));
        }
    };
    in_time(what, looking).await
}

/// Looks again and again until a condition holds.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually_some(what, async || holds().await.then_some(())).await;
}
