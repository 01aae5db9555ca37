//! Work that no caller waits for, but that is finished before the connections close.

use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

#[derive(Clone, Default)]
pub(super) struct BackgroundTasks(TaskTracker);

impl BackgroundTasks {
    /// May be called from a destructor. Without a runtime the process is ending, and the task is left undone.
    pub(super) fn run(&self, task: impl Future<Output: Send + 'static> + Send + 'static) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            self.0.spawn_on(task, &runtime);
        }
    }

    /// Counts as a background task until it is dropped.
    pub(super) fn token(&self) -> TaskTrackerToken {
        self.0.token()
    }

    pub(super) async fn finished(&self) {
        self.0.close();
        self.0.wait().await;
    }
}
