//! What a fetch shows of its host: waits, pace and robots.txt.

use std::time::Duration;

use super::change::Change;
use super::draft::Draft;
use crate::model::{HostUpdate, JobRow};

/// How long a host that answers 429 and names no time gets no scheduled polls.
const THROTTLE_FOR: Duration = Duration::from_secs(300);
/// An answer that takes longer than this counts towards the host's pace.
const SLOW_ANSWER: Duration = Duration::from_secs(1);

pub(super) fn learn_waits_and_pace(draft: &mut Draft, job: &JobRow) {
    let (fetch, now, mut update) = (&draft.report.fetch, draft.now, HostUpdate::default());
    if let Some((host, wait)) = &fetch.retry_after {
        let retry_after_until = fetch.at.min(now) + fetch.took + *wait;
        draft.changes.push(Change::UpdateHost(host.clone(), HostUpdate { retry_after_until, ..HostUpdate::default() }));
    } else if fetch.status == Some(429) {
        update.throttled_until = now + THROTTLE_FOR;
    }
    let mut pace = fetch.crawl_delay.unwrap_or_default();
    if fetch.took > SLOW_ANSWER {
        pace = pace.max(draft.environment.host_delay) + Duration::from_secs(fetch.took.as_secs());
    }
    update.pace = Some(pace).filter(|pace| *pace != job.pace && !fetch.fetcher.is_empty());
    if update != HostUpdate::default() && !job.host.is_empty() {
        draft.changes.push(Change::UpdateHost(job.host.clone(), update));
    }
}

/// Keeps the robots.txt behind a decision, and returns whether the file or the decision differs from the last.
pub(super) fn keep_robots_file(draft: &mut Draft) -> bool {
    let Some(verdict) = &draft.report.fetch.robots else { return false };
    let state = &mut draft.rows.target_mut().state;
    let file = verdict.file.as_ref().map(|file| (file.digest, file.fetched));
    let file_before = std::mem::replace(&mut state.robots, file);
    let decision_before = state.robots_decision.replace(verdict.decision);
    draft.changes.extend(verdict.file.as_ref().filter(|_| file != file_before).cloned().map(Change::PutRobotsFile));
    file_before.map(|file| file.0) != file.map(|file| file.0) || decision_before != Some(verdict.decision)
}
