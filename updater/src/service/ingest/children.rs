//! The children of a sitemap index: which there are, which are due, and what they add to their source's poll.

use std::collections::{BTreeMap, HashMap, VecDeque};

use shinchaku_records::Poll;
use shinchaku_shared::address;
use shinchaku_shared::ids::{Digest, PollId, TargetId};
use shinchaku_shared::message::{Child, Finding};
use shinchaku_shared::outcome::{Outcome, Reason};
use shinchaku_shared::settings::Settings;
use url::Url;

use super::case::Case;
use super::record;
use super::writes::Writes;
use crate::service::Result;
use crate::store::{JobRow, Target, Tx};

/// How many warnings a source's poll takes over from its children.
const MOST_WARNINGS: usize = 20;

/// A source's child sitemaps, and which of them have changed.
struct Family {
    root: TargetId,
    members: BTreeMap<TargetId, (Target, bool)>,
}

/// Takes in what an index lists, and gives a job to every child that is due. Returns how many those are.
pub(super) async fn follow(
    tx: &mut Tx,
    settings: &Settings,
    case: &mut Case<'_>,
    round: PollId,
    poll: &mut Poll,
    writes: &mut Writes<'_>,
) -> Result<u64> {
    let listing = case.reading().map(|reading| &reading.children[..]);
    let lists = listing.is_some_and(|children| !children.is_empty());
    let mut pending = 0;
    let was_index = if case.child.is_some() {
        listing.is_some() && case.target().state.counts.2 > 0
    } else {
        case.root.state.has_children
    };
    if lists || was_index {
        let mut family = Family::load(tx, case).await?;
        let depths = family.depths();
        let depth = depths.get(&case.target().id).copied().unwrap_or(1);
        if lists && depth > usize::from(settings.max_index_depth) {
            let limit = settings.max_index_depth;
            record::fail(
                poll,
                Reason::TooLarge,
                format!("sitemap indexes are nested more than {limit} deep (SHINCHAKU_MAX_INDEX_DEPTH)"),
            );
        } else if let Some(listing) = listing {
            family.relist(tx, case, listing, &depths, poll);
        }
        let reachable = family.depths();
        // A site that does not answer, or asks us to wait, is not asked for more.
        let answered = !matches!(case.report.finding, Finding::Failed(_)) || !matches!(poll.status, None | Some(429));
        case.root.state.has_children = reachable.len() > 1;
        for (id, (mut child, mut changed)) in family.members.into_iter().filter(|(id, _)| *id != case.target().id) {
            let is_current = child.state.read_with == Some((case.options, shinchaku_parser::VERSION));
            // What one robots.txt had it leave out, another may allow.
            let may_have_more = child.state.counts.1 > 0 && robots(&child) != robots(&case.root);
            let is_due = !is_current
                || may_have_more
                || child.state.freshness.as_ref().is_none_or(|freshness| freshness.is_due());
            if !reachable.contains_key(&id) {
                writes.unlisted.push(id);
            } else if answered && is_due && child.state.round < Some(round) {
                (child.state.round, changed) = (Some(round), true);
                writes.wait_for(JobRow { parent: Some(round), ..JobRow::waiting(tx.next_id(), &child) });
                pending += 1;
            }
            writes.targets.extend(changed.then_some(child));
        }
    }
    if let Some(freshness) = case.child.as_mut().and_then(|child| child.state.freshness.as_mut()) {
        let is_read = poll.is_good() || poll.reason == Some(Reason::AllSkipped);
        if is_read { freshness.read(case.report.fetch.at) } else { freshness.failed() }
    }
    Ok(pending)
}

fn robots(target: &Target) -> Option<Digest> {
    target.state.robots.map(|(digest, _)| digest)
}

impl Family {
    async fn load(tx: &mut Tx, case: &Case<'_>) -> Result<Family> {
        let children = tx.children(case.source.id).await?.into_iter().filter(|child| child.state.archive.is_none());
        Ok(Family { root: case.root.id, members: children.map(|child| (child.id, (child, false))).collect() })
    }

    /// For all that the source's own index leads to, in how many steps; it is itself at 1.
    fn depths(&self) -> HashMap<TargetId, usize> {
        let mut listed: HashMap<TargetId, Vec<TargetId>> = HashMap::new();
        for (id, (child, _)) in &self.members {
            child.state.parents.iter().for_each(|parent| listed.entry(*parent).or_default().push(*id));
        }
        let (mut depths, mut queue) = (HashMap::new(), VecDeque::from([(self.root, 1)]));
        while let Some((id, depth)) = queue.pop_front() {
            depths.entry(id).or_insert(depth);
            queue.extend(listed.remove(&id).into_iter().flatten().map(|child| (child, depth + 1)));
        }
        depths
    }

    /// Makes the polled index the parent of just those that it lists now.
    fn relist(
        &mut self,
        tx: &mut Tx,
        case: &Case<'_>,
        listing: &[Child],
        depths: &HashMap<TargetId, usize>,
        poll: &mut Poll,
    ) {
        let index = case.target();
        let mut ids: HashMap<Url, TargetId> =
            case.source.url.iter().map(|url| (address::without_credentials(url), self.root)).collect();
        for (id, (child, changed)) in &mut self.members {
            *changed = child.state.parents.contains(&index.id);
            child.state.parents.retain(|parent| *parent != index.id);
            ids.extend(child.url.clone().map(|url| (url, *id)));
        }
        for listed in listing {
            let id = *ids.entry(listed.url.clone()).or_insert_with(|| TargetId(tx.next_id()));
            let is_above =
                id == index.id || depths.get(&id).zip(depths.get(&index.id)).is_some_and(|(its, ours)| its < ours);
            if is_above {
                poll.warnings
                    .push(format!("{} is listed by an index within itself, and is read only once", listed.url));
                continue;
            }
            let (child, changed) = self.members.entry(id).or_insert_with(|| {
                let host = if case.source.options.external { "" } else { address::host(&listed.url) };
                let mut child = Target {
                    id,
                    source: index.source,
                    url: Some(listed.url.clone()),
                    host: host.into(),
                    ..Target::default()
                };
                child.state.primed = index.state.primed;
                (child, true)
            });
            child.state.freshness.get_or_insert_default().listed(listed);
            if !child.state.parents.contains(&index.id) {
                child.state.parents.push(index.id);
            }
            *changed = true;
        }
        poll.warnings.truncate(MOST_WARNINGS);
    }
}

/// A child's failure shows on its source's poll.
pub(super) fn fold(parent: &mut Poll, child: &Poll) {
    let url = child.url.as_deref().unwrap_or_default();
    let room = MOST_WARNINGS.saturating_sub(parent.warnings.len());
    parent.warnings.extend(child.warnings.iter().take(room).map(|warning| format!("{url}: {warning}")));
    let Some(reason) = child.reason.filter(|reason| !child.is_good() && *reason != Reason::AllSkipped) else { return };
    let message = format!("its child {url}: {}", child.message.as_deref().unwrap_or_default());
    if parent.outcome < child.outcome.max(Some(Outcome::Blocked)) {
        record::fail(parent, reason, message);
        (parent.blame, parent.excerpt) = (child.blame, child.excerpt.clone());
    } else if room > 0 {
        parent.warnings.push(message);
    }
}

/// Makes an index's poll count the URLs of all its children, those that were not due included.
pub(super) async fn total(tx: &mut Tx, case: &Case<'_>, poll: &mut Poll, writes: &Writes<'_>) -> Result<()> {
    if !case.root.state.has_children || poll.items.is_none() {
        return Ok(());
    }
    let mut family = Family::load(tx, case).await?;
    let changed = writes.targets.iter().chain(&case.child).filter(|child| child.source == case.source.id);
    family.members.extend(changed.map(|child| (child.id, (child.clone(), false))));
    let reachable = family.depths();
    let members = family.members.values().map(|(child, _)| child).filter(|child| reachable.contains_key(&child.id));
    let counts = members.chain([&case.root]).map(|target| target.state.counts);
    let (items, skipped) = counts.fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
    (poll.items, poll.skipped) = (Some(items), skipped);
    Ok(())
}
