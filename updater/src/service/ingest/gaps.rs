//! Noticing a gap, and filling it from a feed's older pages.

use shinchaku_records::Poll;
use shinchaku_rules::gap;
use shinchaku_shared::address;
use shinchaku_shared::ids::{PollId, TargetId};
use shinchaku_shared::message::Kind;
use url::Url;

use super::case::Case;
use super::writes::Writes;
use crate::store::{Archive, JobRow, Target, Tx};

/// How many older pages are read for one gap.
const MOST_PAGES: u32 = 10;

/// Records a gap on the poll, and gives a job to the next older page if one is needed. Returns how many jobs those are.
pub(super) fn follow(tx: &mut Tx, case: &Case<'_>, round: PollId, poll: &mut Poll, writes: &mut Writes<'_>) -> u64 {
    let (Some(reading), taken) = (case.reading(), &case.taken) else { return 0 };
    let read = match (case.target().state.archive, case.root.state.last_good) {
        // A page with nothing new is the same page again, or past the end.
        (Some(archive), _) if !taken.reached_known && taken.new > 0 && archive.page <= MOST_PAGES => archive,
        (None, Some(last_good)) if case.child.is_none() => {
            poll.gap = gap::passed_by(&taken.before, &taken.after, taken.new, last_good, poll.at);
            if poll.gap.is_none() || case.source.kind != Kind::Feed {
                return 0;
            }
            Archive { page: 1, known_until: taken.known_until, paged: reading.hints.wordpress }
        }
        _ => return 0,
    };
    let next = Archive { page: read.page + 1, ..read };
    let by_number = || case.source.url.as_ref().filter(|_| next.paged).map(|url| paged(url, next.page));
    let Some(url) = reading.hints.older.clone().or_else(by_number) else { return 0 };
    let host = if case.source.options.external { String::new() } else { address::host(&url).to_owned() };
    let mut page =
        Target { id: TargetId(tx.next_id()), source: case.source.id, url: Some(url), host, ..Target::default() };
    (page.state.archive, page.state.primed) = (Some(next), true);
    writes.wait_for(JobRow { parent: Some(round), ..JobRow::waiting(tx.next_id(), &page) });
    writes.targets.push(page);
    1
}

/// WordPress's address for a page of a feed.
fn paged(feed: &Url, page: u32) -> Url {
    let mut url = address::without_credentials(feed);
    let others = feed.query_pairs().filter(|(name, _)| name != "paged");
    url.query_pairs_mut().clear().extend_pairs(others).append_pair("paged", &page.to_string());
    url
}

/// What an older page means for its source's poll. The feed itself was read, so a failure is only a warning.
pub(super) fn fold(parent: &mut Poll, page: &Poll, reached_known: bool) {
    if let Some(gap) = &mut parent.gap {
        gap.filled |= reached_known;
    }
    if let (Some(url), Some(message), false) = (&page.url, &page.message, page.is_good()) {
        parent.warnings.push(format!("the gap could not be filled from {url}: {message}"));
    }
}
