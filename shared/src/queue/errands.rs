//! Work that no caller waits for, but that is finished before the connections close.

use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

#[derive(Clone, Default)]
pub(super) struct Errands(TaskTracker);

impl Errands {
    /// May be called from a destructor. Without a runtime the process is ending, and the errand is left undone.
    pub(super) fn run(&self, errand: impl Future<Output: Send + 'static> + Send + 'static) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            self.0.spawn_on(errand, &runtime);
        }
    }

    /// Counts as an errand until it is dropped.
    pub(super) fn token(&self) -> TaskTrackerToken {
        self.0.token()
    }

    pub(super) async fn finished(&self) {
        self.0.close();
        self.0.wait().await;
    }
}
