//! The children of a sitemap index: which there are, which are due, and what they add to their source's poll.

use std::collections::HashMap;

use shinchaku_records::Poll;
use shinchaku_shared::address;
use shinchaku_shared::ids::{Digest, PollId, TargetId};
use shinchaku_shared::message::{Child, Finding, JobKind, Report};
use shinchaku_shared::outcome::{Outcome, Reason};
use url::Url;

use super::change::Change;
use super::draft::Draft;
use super::outcome;
use super::snapshot::{Rows, Snapshot};
use crate::model::{Target, url_key};
use crate::novelty::{date_of, is_ahead};

/// How many warnings a source's poll takes over from its children.
const MOST_WARNINGS: usize = 20;

/// Which of a source's children deciding has to see.
#[derive(Debug, PartialEq)]
pub enum WantedChildren {
    None,
    /// Those with these ids, and those whose URLs have these keys.
    Some {
        ids: Vec<TargetId>,
        url_keys: Vec<Digest>,
    },
    All,
}

/// All children are needed when a poll of an index begins, and when it ends. In between, an index within the index
/// needs only those that it listed or lists, so that many indexes cost no more than one.
pub fn wanted_children(snapshot: &Snapshot, report: &Report) -> WantedChildren {
    let rows = &snapshot.rows;
    if rows.job.as_ref().is_none_or(|job| job.kind != JobKind::Poll) {
        return WantedChildren::None;
    }
    let is_last_child = rows.related.as_ref().and_then(|row| row.notes.round).is_some_and(|round| round.pending <= 1);
    if is_last_child && rows.root.state.has_children {
        return WantedChildren::All;
    }
    if !concerns_children(rows, report) {
        return WantedChildren::None;
    }
    // An index that was last read under schema 1 has recorded neither its depth nor its children.
    let is_known =
        |index: &&Target| index.state.depth.is_some() && (index.state.counts.2 == 0 || !index.state.listed.is_empty());
    let Some(index) = rows.child.as_ref().filter(is_known) else { return WantedChildren::All };
    let listing = report.reading().map_or(&[][..], |reading| &reading.children);
    let ids = index.state.listed.iter().copied().chain([index.id]).collect();
    WantedChildren::Some { ids, url_keys: listing.iter().map(|child| url_key(&child.url)).collect() }
}

/// Whether the target lists children now, or has listed some before.
fn concerns_children(rows: &Rows, report: &Report) -> bool {
    let was_index = match &rows.child {
        Some(child) => report.reading().is_some() && child.state.counts.2 > 0,
        None => rows.root.state.has_children,
    };
    was_index || report.reading().is_some_and(|reading| !reading.children.is_empty())
}

/// Takes in what an index lists, and gives a job to every child that is due. Returns how many those are.
pub(super) fn follow(draft: &mut Draft, round: PollId, poll: &mut Poll) -> u64 {
    let mut new_jobs = 0;
    if concerns_children(&draft.rows, draft.report) {
        if let Some(reading) = draft.report.reading() {
            relist(draft, &reading.children, poll);
        }
        new_jobs = give_jobs(draft, round, poll);
    }
    check_lastmod(draft, poll);
    if let Some(freshness) = draft.rows.child.as_mut().and_then(|child| child.state.freshness.as_mut()) {
        let is_read = poll.is_good() || poll.reason == Some(Reason::AllSkipped);
        if is_read { freshness.read(poll.at) } else { freshness.failed() }
    }
    new_jobs
}

/// Compares what a child holds with what its index has said of it.
fn check_lastmod(draft: &mut Draft, poll: &mut Poll) {
    let (Some(reading), Some(child)) = (draft.report.reading(), &mut draft.rows.child) else { return };
    let is_read_as_before = child.state.read_with == Some((draft.options, reading.parser)) && child.state.counts.1 == 0;
    let Some(freshness) = &mut child.state.freshness else { return };
    freshness.compare(reading.items.iter().filter_map(date_of).filter(|date| !is_ahead(*date, draft.now)).max());
    let root = &mut draft.rows.root.state;
    if draft.matches.new > 0 && is_read_as_before && !freshness.is_due() && !root.distrusts_lastmod {
        root.distrusts_lastmod = true;
        poll.warnings.push("the index's lastmod has hidden a change, so every child is asked for from now on".into());
    }
}

/// Makes the polled index the parent of just those that it lists now.
fn relist(draft: &mut Draft, listing: &[Child], poll: &mut Poll) {
    let (index, state) = (draft.rows.target().id, &draft.rows.target().state);
    // A child that only another way of reading has uncovered holds no news, such as one that used to be left out.
    let is_reread = state.read_with.is_some_and(|before| before != (draft.options, draft.environment.parser_version));
    let may_uncover = draft.rows.root.state.is_readdressed || state.counts.1 > 0 || state.counts.2 == 0;
    let primed = state.primed && !(is_reread && may_uncover);
    let (depths, limit) = (draft.family.depths(), draft.environment.max_index_depth);
    let depth = depths.get(&index).copied().unwrap_or(1);
    if !listing.is_empty() && depth > limit {
        let message = format!("sitemap indexes are nested more than {limit} deep (SHINCHAKU_MAX_INDEX_DEPTH)");
        return outcome::fail(poll, Reason::TooLarge, message);
    }
    let own = draft.rows.source.url.iter().map(|url| (address::without_credentials(url), draft.rows.root.id));
    let mut ids: HashMap<Url, TargetId> =
        own.chain(draft.family.members().filter_map(|child| Some((child.url.clone()?, child.id)))).collect();
    let former = draft.family.members().filter(|child| child.state.parents.contains(&index));
    for id in former.map(|child| child.id).collect::<Vec<_>>() {
        draft.family.change(id).into_iter().for_each(|child| child.state.parents.retain(|parent| *parent != index));
    }
    let mut listed_ids = Vec::new();
    for listed in listing {
        let id = *ids.entry(listed.url.clone()).or_insert_with(|| TargetId(draft.next_id()));
        if id == index || depths.get(&id).is_some_and(|its| *its < depth) {
            poll.warnings.push(format!("{} is listed by an index within itself, and is read only once", listed.url));
            continue;
        }
        if draft.family.get(id).is_none() {
            let (source, host) = (draft.rows.source.id, draft.rows.source.host_of(&listed.url));
            let mut child = Target { id, source, url: Some(listed.url.clone()), host, ..Target::default() };
            child.state.primed = primed;
            draft.family.add(child);
        }
        let Some(Target { state, .. }) = draft.family.change(id) else { continue };
        state.freshness.get_or_insert_default().listed(listed);
        state.depth = Some(depths.get(&id).map_or(depth + 1, |its| (depth + 1).min(*its)));
        if !state.parents.contains(&index) {
            state.parents.push(index);
            listed_ids.push(id);
        }
    }
    if let Some(index) = &mut draft.rows.child {
        index.state.listed = listed_ids;
    }
    poll.warnings.truncate(MOST_WARNINGS);
}

/// Gives a job to each child that is due, and deletes those that no index lists any more.
fn give_jobs(draft: &mut Draft, round: PollId, poll: &Poll) -> u64 {
    let (depths, polled) = (draft.family.depths(), draft.rows.target().id);
    if draft.family.is_whole {
        draft.rows.root.state.has_children = depths.len() > 1;
    }
    // A site that does not answer, or asks us to wait, is not asked for more.
    let answered = !matches!(draft.report.finding, Finding::Failed(_)) || !matches!(poll.status, None | Some(429));
    let others: Vec<TargetId> = draft.family.members().map(|child| child.id).filter(|id| *id != polled).collect();
    let mut new_jobs = 0;
    for id in others {
        let Some(child) = draft.family.get(id) else { continue };
        let Some(&depth) = depths.get(&id) else {
            draft.changes.push(Change::DeleteChild(id));
            continue;
        };
        let gets_job = answered && child.state.round < Some(round) && is_due(draft, child);
        if (gets_job || child.state.depth != Some(depth))
            && let Some(child) = draft.family.change(id)
        {
            child.state.depth = Some(depth);
            if gets_job {
                child.state.round = Some(round);
                let child = child.clone();
                draft.add_job(&child, Some(round));
                new_jobs += 1;
            }
        }
    }
    new_jobs
}

fn is_due(draft: &Draft, child: &Target) -> bool {
    let robots = |target: &Target| target.state.robots.map(|(digest, _)| digest);
    // URLs that one robots.txt had it leave out may be allowed by another.
    let may_have_more = child.state.counts.1 > 0 && robots(child) != robots(&draft.rows.root);
    child.state.read_with != Some((draft.options, draft.environment.parser_version))
        || may_have_more
        || draft.rows.root.state.distrusts_lastmod
        || draft.rows.root.state.audit.asked.is_some()
        || child.state.freshness.as_ref().is_none_or(|freshness| freshness.is_due() || freshness.needs_check(draft.now))
}

/// A child's failure shows on its source's poll.
pub(super) fn add_to_parent(parent: &mut Poll, child: &Poll) {
    let url = child.url.as_deref().unwrap_or_default();
    let room = MOST_WARNINGS.saturating_sub(parent.warnings.len());
    parent.warnings.extend(child.warnings.iter().take(room).map(|warning| format!("{url}: {warning}")));
    let Some(reason) = child.reason.filter(|reason| !child.is_good() && *reason != Reason::AllSkipped) else { return };
    let message = format!("its child {url}: {}", child.message.as_deref().unwrap_or_default());
    if parent.outcome < child.outcome.max(Some(Outcome::Blocked)) {
        outcome::fail(parent, reason, message);
        (parent.blame, parent.excerpt) = (child.blame, child.excerpt.clone());
    } else if room > 0 {
        parent.warnings.push(message);
    }
}

/// Makes an index's poll count the URLs of all its children, those that were not due included.
pub(super) fn add_totals(draft: &Draft, poll: &mut Poll) {
    if !draft.rows.root.state.has_children || poll.items.is_none() {
        return;
    }
    let (reachable, polled) = (draft.family.depths(), draft.rows.target());
    let children = draft.family.members().filter(|child| reachable.contains_key(&child.id));
    let targets = children.map(|child| if child.id == polled.id { polled } else { child }).chain([&draft.rows.root]);
    let (items, skipped) =
        targets.map(|target| target.state.counts).fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
    (poll.items, poll.skipped) = (Some(items), skipped);
}
