//! An arrival together with the rows that it concerns, and how it stands to what came before it.

use std::collections::BTreeSet;

use shinchaku_rules::gap::Mark;
use shinchaku_shared::ids::{Cursor, Digest, PollId, TargetId};
use shinchaku_shared::message::{Finding, Reading, Report};

use super::{Arrival, Origin};
use crate::service::sources::options_digest;
use crate::service::{Result, lease};
use crate::store::{JobRow, PollRow, SourceRow, Target, Tx};

pub(super) struct Case<'a> {
    pub report: &'a Report,
    pub turn: Turn,
    pub source: SourceRow,
    /// The digest of the source's options as they are now.
    pub options: Digest,
    /// The source's own target.
    pub root: Target,
    /// The child that was polled, if it was one.
    pub child: Option<Target>,
    pub job: Option<JobRow>,
    /// With a job, the poll of a child's source. Without, the record of the job as lost or parked.
    pub related: Option<PollRow>,
    pub taken: Taken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    /// The report of the target's latest job.
    Current,
    /// As that, but built on a stamp or on options that the target no longer has.
    Stale,
    /// A later job of the target has been reported already.
    Overtaken,
    /// Its job has ended without it, or with another fetch.
    Late,
    Push {
        private: bool,
    },
}

/// What the entries of a reading came to.
#[derive(Default)]
pub(super) struct Taken {
    pub new: u64,
    pub matched: u64,
    pub updated: u64,
    /// The last cursor that was given before them.
    pub known_until: Cursor,
    /// The entries of the document before, and of this one.
    pub before: Vec<Mark>,
    pub after: Vec<Mark>,
    /// For an archive page: whether it has an entry from before the gap.
    pub reached_known: bool,
}

impl Taken {
    /// How many of this document's entries were stored after those of the one before, by a hub's push too.
    pub(super) fn arrived(&self) -> u64 {
        let newest = self.before.iter().map(|mark| mark.entry).max();
        let later = self.after.iter().map(|mark| mark.entry).filter(|entry| Some(*entry) > newest);
        later.collect::<BTreeSet<_>>().len() as u64
    }
}

impl<'a> Case<'a> {
    pub(super) fn reading(&self) -> Option<&'a Reading> {
        if let Finding::Read(reading) = &self.report.finding { Some(reading) } else { None }
    }

    /// The target that was polled.
    pub(super) fn target(&self) -> &Target {
        self.child.as_ref().unwrap_or(&self.root)
    }

    pub(super) fn target_mut(&mut self) -> &mut Target {
        self.child.as_mut().unwrap_or(&mut self.root)
    }
}

/// The cases of a wave. Repeats, and arrivals for sources that are gone, make none.
pub(super) async fn load<'a>(tx: &mut Tx, wave: &[&'a Arrival]) -> Result<Vec<Case<'a>>> {
    let tickets = || wave.iter().map(|arrival| &arrival.report.ticket);
    let mut sources = tx.sources(tickets().map(|ticket| ticket.source).collect::<Vec<_>>()).await?;
    let mut jobs = tx.jobs(tickets().map(|ticket| ticket.poll).collect::<Vec<_>>()).await?;
    let mut ids: Vec<TargetId> = tickets().flat_map(|ticket| [TargetId(ticket.source.0), ticket.target]).collect();
    ids.dedup();
    let mut targets = tx.targets(ids).await?;
    let related = |poll: PollId, job: Option<&JobRow>| job.map_or(Some(poll), |job| job.parent);
    let mut polls =
        tx.polls(tickets().filter_map(|ticket| related(ticket.poll, jobs.get(&ticket.poll))).collect()).await?;

    let case = |arrival: &&'a Arrival| {
        let (report, ticket) = (&arrival.report, &arrival.report.ticket);
        let source = sources.remove(&ticket.source).filter(|source| source.added == ticket.source_added)?;
        let (root, child) = (targets.remove(&TargetId(source.id.0))?, targets.remove(&ticket.target));
        let job = jobs.remove(&ticket.poll).filter(|job| job.target == ticket.target);
        let related = related(ticket.poll, job.as_ref()).and_then(|id| polls.remove(&id));
        let options = options_digest(&source);
        let mut case =
            Case { report, turn: Turn::Late, source, options, root, child, job, related, taken: Taken::default() };
        case.turn = turn(&case, arrival.origin)?;
        Some(case)
    };
    Ok(wave.iter().filter_map(case).collect())
}

fn turn(case: &Case<'_>, origin: Origin) -> Option<Turn> {
    let ticket = &case.report.ticket;
    if let Origin::Push { private } = origin {
        return Some(Turn::Push { private });
    }
    let Some(job) = &case.job else {
        // A job that is delivered twice is fetched twice, and the site may have answered differently.
        let is_repeat = case.related.as_ref().is_some_and(|row| {
            let (poll, fetch) = (&row.poll, &case.report.fetch);
            let fetcher = poll.fetcher.as_deref().unwrap_or_default();
            !row.notes.awaits_report
                && (poll.at, poll.bytes, fetcher) == (fetch.at, fetch.bytes, fetch.fetcher.as_str())
        });
        return (case.reading().is_some() && !is_repeat).then_some(Turn::Late);
    };
    // A job that was handed back is leased again under its id. The deadline tells its leases apart.
    if matches!(case.report.finding, Finding::HandedBack { .. }) && job.deadline != Some(ticket.deadline) {
        return None;
    }
    let stamp = lease::stamp(case.target(), case.options).map(|(stamp, _)| stamp);
    Some(if case.target().id != ticket.target || case.target().state.last_job > Some(ticket.poll) {
        Turn::Overtaken
    } else if ticket.options != case.options || (ticket.stamp.is_some() && ticket.stamp != stamp) {
        Turn::Stale
    } else {
        Turn::Current
    })
}
