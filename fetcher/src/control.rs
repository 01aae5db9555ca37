//! Tells our own network's faults from a site's, by trying a feed that is known to work.

use std::time::Duration;

use shinchaku_shared::message::{Control, Job};
use shinchaku_shared::outcome::Blame;
use shinchaku_shared::process::Shutdown;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::web::{Halt, PATIENCE, Visit, Web};

const TRY_EVERY: Duration = Duration::from_mins(1);

/// The last try of the control. Failures that come during a try wait for it.
#[derive(Default)]
pub(crate) struct ConnectivityCheck(Mutex<Option<Verdict>>);

struct Verdict {
    control: Url,
    until: Instant,
    blame: Option<Blame>,
}

impl ConnectivityCheck {
    /// Whose fault a job's network failure was. `None` without a control, or when its answer proves nothing.
    pub(crate) async fn blame(&self, web: &Web, job: &Job, shutdown: &Shutdown) -> Option<Blame> {
        let Control { url, access } = job.control.as_ref()?;
        let mut last = self.0.lock().await;
        if let Some(verdict) = last.as_ref().filter(|verdict| verdict.control == *url && verdict.until > Instant::now())
        {
            return verdict.blame;
        }
        let (blame, stands_for) = if *url == job.url {
            (Some(Blame::Us), TRY_EVERY)
        } else {
            let mut visit = Visit::new(access, job.ticket.deadline, shutdown).waiting_at_most(PATIENCE);
            visit.wants_feed = true;
            match web.get(&mut visit, url).await {
                Ok(_) => (Some(Blame::Site), TRY_EVERY),
                Err(Halt::Failed(failure)) => (failure.reason.is_network().then_some(Blame::Us), TRY_EVERY),
                Err(Halt::NoTurn(wait)) => (None, wait),
                Err(Halt::Stopping) => return None,
            }
        };
        *last = Some(Verdict { control: url.clone(), until: Instant::now() + stands_for, blame });
        blame
    }
}
