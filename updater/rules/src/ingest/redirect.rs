//! Adopting the target of a permanent redirect as a source's URL.

use shinchaku_records::Poll;
use shinchaku_shared::address;
use shinchaku_shared::message::Fetch;

use super::change::Change;
use super::draft::Draft;
use super::snapshot::Rows;
use crate::model::{Moving, SourceRow, url_key};

/// How many good polls in a row must follow a permanent redirect before its target becomes the source's URL.
const POLLS_TO_MOVE: u32 = 3;

/// The redirect that this fetch followed, counted together with the polls before it.
fn moving(rows: &Rows, fetch: &Fetch) -> Option<Moving> {
    let to = fetch.redirected_to.clone().filter(|_| fetch.permanent && rows.child.is_none())?;
    let before = rows.root.state.moving.as_ref().filter(|moving| moving.to == to);
    Some(Moving { polls: before.map_or(1, |moving| moving.polls.saturating_add(1)), to })
}

/// The source as it would be at its new address, if a good poll with this fetch moves it there.
pub fn moved_source(rows: &Rows, fetch: &Fetch) -> Option<SourceRow> {
    let Moving { mut to, .. } = moving(rows, fetch).filter(|moving| moving.polls >= POLLS_TO_MOVE)?;
    let from = rows.source.url.as_ref()?;
    // Secrets go to the source's own origin, so they must not follow it to another.
    if rows.source.has_secrets() && to.origin() != from.origin() {
        return None;
    }
    to = address::with_credentials_of(from, to);
    let mut moved = SourceRow { former_key: Some(url_key(from)), ..rows.source.clone() };
    if to.host() != from.host() {
        (moved.options.allow_private, moved.options.ignore_robots) = (false, None);
    }
    Some(SourceRow { url: Some(to), ..moved })
}

pub(super) fn follow(draft: &mut Draft, poll: &Poll) {
    let (rows, fetch) = (&mut draft.rows, &draft.report.fetch);
    let Some(moved) = moved_source(rows, fetch).filter(|_| poll.is_good()) else {
        rows.root.state.moving = moving(rows, fetch).filter(|_| poll.is_good());
        return;
    };
    rows.root.state.moving = None;
    if !draft.is_new_address_watched {
        (draft.options, rows.root.host) = (moved.options_digest(), moved.host());
        rows.root.state.read_with = rows.root.state.read_with.map(|(_, parser)| (draft.options, parser));
        rows.source = moved;
        draft.changes.push(Change::AddHost(rows.root.host.clone()));
    }
}
