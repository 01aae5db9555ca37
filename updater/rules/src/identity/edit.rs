//! Whether a difference is an edit, and whether an edit is news.

use super::{Change, Identity, Scheme};

/// How many earlier wordings are recognised when they return.
const WORDINGS: usize = 16;

/// The entry as it is to be stored, and how that is told; `None` to leave it alone.
///
/// `fresh` is the item as if it were new. `restless` says that its text changes on every poll.
pub(super) fn revise(stored: &Identity, fresh: Identity, scheme: Scheme, restless: bool) -> Option<(Identity, Change)> {
    let mut next = restate(stored, fresh.clone());
    if scheme == Scheme::Sitemap {
        let later = stored.updated.is_some() && fresh.updated > stored.updated;
        next.revision += u32::from(later);
        // Two children may list one URL. The latest `lastmod` stands.
        return (fresh.updated >= stored.updated).then_some((next, if later { Change::Edited } else { Change::Quiet }));
    }
    if fresh.wordings.last() == stored.wordings.last() {
        return Some((next, Change::Quiet));
    }
    let returned = fresh.wordings.iter().any(|wording| stored.wordings.contains(wording));
    let earlier = stored.wordings.iter().filter(|wording| !fresh.wordings.contains(wording));
    next.wordings = earlier.chain(&fresh.wordings).copied().collect();
    next.wordings.drain(..next.wordings.len().saturating_sub(WORDINGS));
    next.revision += 1;
    let quiet = returned || (restless && fresh.title_key == stored.title_key);
    Some((next, if quiet { Change::Quiet } else { Change::Edited }))
}

/// The entry in the words of `fresh`, as the same revision.
pub(super) fn restate(stored: &Identity, fresh: Identity) -> Identity {
    let earlier = stored.wordings.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let wordings = earlier.iter().chain(&fresh.wordings).copied().collect();
    Identity { cursor: stored.cursor, revision: stored.revision, wordings, ..fresh }
}
