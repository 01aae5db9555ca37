//! Noticing a gap, and filling it from the older pages of a feed or a list.

use shinchaku_records::{Gap, Poll};
use shinchaku_shared::address;
use shinchaku_shared::ids::{PollId, TargetId};
use shinchaku_shared::time::Time;
use url::Url;

use super::change::Change;
use super::draft::Draft;
use crate::gap;
use crate::model::{Archive, Target};

/// How many older pages are read for one gap.
const MOST_PAGES: u32 = 10;

/// Records a gap on the poll, and gives a job to the next older page if one is needed. Returns how many jobs those are.
pub(super) fn follow(draft: &mut Draft, round: PollId, poll: &mut Poll) -> u64 {
    let (Some(reading), matches) = (draft.report.reading(), &draft.matches) else { return 0 };
    let read = match (draft.rows.target().state.archive, draft.rows.root.state.last_good) {
        // A page with nothing new is the same page again, or past the end.
        (Some(archive), _) if !matches.reached_known && matches.new > 0 && archive.page <= MOST_PAGES => archive,
        (None, Some(last_good)) if draft.rows.child.is_none() => {
            poll.gap = find(draft, last_good, poll.at);
            if poll.gap.is_none() {
                return 0;
            }
            Archive { page: 1, known_until: matches.known_until, paged: reading.hints.wordpress }
        }
        _ => return 0,
    };
    let next = Archive { page: read.page + 1, ..read };
    let by_number = || draft.rows.source.url.as_ref().filter(|_| next.paged).map(|url| paged(url, next.page));
    let Some(url) = reading.hints.older.clone().or_else(by_number) else { return 0 };
    let host = draft.rows.source.host_of(&url);
    let mut page = Target {
        id: TargetId(draft.next_id()),
        source: draft.rows.source.id,
        url: Some(url),
        host,
        ..Target::default()
    };
    (page.state.archive, page.state.primed) = (Some(next), true);
    draft.add_job(&page, Some(round));
    draft.changes.push(Change::PutTarget(Box::new(page)));
    1
}

/// The gap between the document before and this one. What another address holds, or holds of old, shows none.
pub(super) fn find(draft: &Draft, last_good: Time, at: Time) -> Option<Gap> {
    let matches = &draft.matches;
    gap::passed_by(&matches.before, &matches.after, matches.news, last_good, at)
        .filter(|_| !draft.rows.root.state.is_readdressed)
}

/// WordPress's address for a page of a feed.
fn paged(feed: &Url, page: u32) -> Url {
    let mut url = address::without_credentials(feed);
    let others = feed.query_pairs().filter(|(name, _)| name != "paged");
    url.query_pairs_mut().clear().extend_pairs(others).append_pair("paged", &page.to_string());
    url
}

/// What an older page means for its source's poll. The feed itself was read, so a failure is only a warning.
pub(super) fn add_to_parent(parent: &mut Poll, page: &Poll, reached_known: bool) {
    if let Some(gap) = &mut parent.gap {
        gap.filled |= reached_known;
    }
    if let (Some(url), Some(message), false) = (&page.url, &page.message, page.is_good()) {
        parent.warnings.push(format!("the gap could not be filled from {url}: {message}"));
    }
}
