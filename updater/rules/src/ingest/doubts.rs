//! Raising and ending a source's doubt.

use shinchaku_shared::message::{Doubt, DoubtReason, Kind};

use super::change::Change;
use super::draft::Draft;
use crate::model::OpenDoubt;

/// Makes this the source's doubt, unless a person has dropped such a one. An earlier doubt goes on with new words.
pub(super) fn raise(draft: &mut Draft, doubt: &Doubt) {
    let (source, state) = (draft.rows.source.id, &mut draft.rows.root.state);
    if state.trusted == Some(doubt.reason) {
        return;
    }
    let before = state.doubt.take().map(|open| open.incident);
    let (id, since) = before.as_ref().map_or_else(|| (draft.ids.next_id(draft.now), draft.now), |it| (it.id, it.since));
    let open = OpenDoubt::new(id, source, doubt, since);
    if before.as_ref() != Some(&open.incident) {
        draft.changes.push(Change::PutIncident(open.incident.clone()));
    }
    state.doubt = Some(open);
}

/// Ends the source's doubt, if it has one of these reasons.
pub(super) fn end(draft: &mut Draft, reasons: &[DoubtReason]) {
    let ended = draft.rows.root.state.doubt.take_if(|open| reasons.contains(&open.reason));
    draft.changes.extend(ended.map(|open| Change::PutIncident(open.ended(draft.now))));
}

/// Keeps a sitemap doubtful while any of its indexes lists a child that is not read. Call it when its poll is done.
pub(super) fn follow_unread(draft: &mut Draft) {
    let root = &draft.rows.root;
    if draft.rows.source.kind != Kind::Sitemap || (root.state.has_children && !draft.family.is_whole) {
        return;
    }
    let (reachable, polled) = (draft.family.depths(), draft.rows.target());
    let children = draft.family.members().filter(|child| reachable.contains_key(&child.id) && child.id != polled.id);
    let unread = [root, polled].into_iter().chain(children).find_map(|target| target.state.unread.clone());
    let has_other_doubt = root.state.doubt.as_ref().is_some_and(|open| open.reason != DoubtReason::UnreadSitemap);
    match unread {
        Some(_) if has_other_doubt => {}
        Some(message) => raise(draft, &Doubt { reason: DoubtReason::UnreadSitemap, message }),
        None => end(draft, &[DoubtReason::UnreadSitemap]),
    }
}
