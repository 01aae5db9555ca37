//! The stored rows that a report concerns, and how the report stands to what came before it.

use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Finding, Report};

use super::family::Children;
use crate::audit::LatestEntry;
use crate::identity::{Identity, LastDocument};
use crate::model::{JobRow, PollRow, SourceRow, Target};

/// How much of its document a report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Portion {
    #[default]
    Whole,
    /// Some of the items. It ends no job.
    Slice,
    /// A sitemap whose items have all been matched in slices. A feed or a page follows its slices as `Whole` instead,
    /// since only the whole document can tell which of its entries were edited.
    Remainder,
}

/// How a report reached us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Job,
    /// It has no job, and of its ticket only the source counts. A private push is in no output feed of a tag or search.
    Push {
        private: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportStatus {
    /// The report of the target's latest job.
    Current,
    /// The report of the latest job, but built on a stamp or on options that the target no longer has.
    Stale,
    /// A later job of the target has been reported already.
    Overtaken,
    /// Its job has ended without it, or with another fetch.
    Late,
    Push {
        private: bool,
    },
}

/// The rows that a ticket names.
#[derive(Clone, Debug)]
pub struct Rows {
    pub source: SourceRow,
    /// The source's own target.
    pub root: Target,
    /// The target that was fetched, unless that is the source's own.
    pub child: Option<Target>,
    /// `None` once the job has ended.
    pub job: Option<JobRow>,
    /// With a job, the poll of a child's source. Without, the record in which the job has ended.
    pub related: Option<PollRow>,
}

/// All that deciding on one report needs to know.
///
/// It starts with the rows that every report needs. The last five fields start empty, and the loader fills them in as
/// far as the function that each one names asks for it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub rows: Rows,
    pub status: ReportStatus,
    pub portion: Portion,
    /// The digest of the source's options as they are now.
    pub(super) options: Digest,
    /// See [`super::needs_last_document`].
    pub last_document: LastDocument,
    /// See [`super::wanted_entries`].
    pub entries: Vec<Identity>,
    /// See [`super::needs_latest_entries`].
    pub latest: Vec<LatestEntry>,
    /// See [`super::wanted_children`].
    pub children: Children,
    /// Whether another source watches the address of [`super::moved_source`] or [`super::successor_source`].
    pub is_new_address_watched: bool,
}

impl Rows {
    /// The target that was fetched.
    pub fn target(&self) -> &Target {
        self.child.as_ref().unwrap_or(&self.root)
    }

    pub(super) fn target_mut(&mut self) -> &mut Target {
        self.child.as_mut().unwrap_or(&mut self.root)
    }
}

impl Snapshot {
    /// `None` for a report that changes nothing: a repeat, or one for an earlier source with the same id.
    pub fn new(rows: Rows, report: &Report, origin: Origin, parser_version: u32) -> Option<Snapshot> {
        if rows.source.added_in_tickets() != report.ticket.source_added {
            return None;
        }
        let options = rows.source.options_digest();
        let status = match (origin, &rows.job) {
            (Origin::Push { private }, _) => ReportStatus::Push { private },
            (Origin::Job, None) => is_late(&rows, report).then_some(ReportStatus::Late)?,
            (Origin::Job, Some(job)) => status_with_job(&rows, job, report, options, parser_version)?,
        };
        let (last_document, entries, latest, children) = Default::default();
        Some(Snapshot {
            rows,
            status,
            portion: Portion::Whole,
            options,
            last_document,
            entries,
            latest,
            children,
            is_new_address_watched: false,
        })
    }
}

/// Whether a report whose job has ended may still hold entries that are unknown.
fn is_late(rows: &Rows, report: &Report) -> bool {
    // A job that is delivered twice is fetched twice, and the site may have answered differently. So only the report
    // of the very fetch that is on record is a repeat.
    let is_repeat = rows.related.as_ref().is_some_and(|row| {
        let (poll, fetch) = (&row.poll, &report.fetch);
        let fetcher = poll.fetcher.as_deref().unwrap_or_default();
        !row.notes.awaits_report && (poll.at, poll.bytes, fetcher) == (fetch.at, fetch.bytes, fetch.fetcher.as_str())
    });
    report.reading().is_some() && !is_repeat
}

fn status_with_job(rows: &Rows, job: &JobRow, report: &Report, options: Digest, parser: u32) -> Option<ReportStatus> {
    let (ticket, target) = (&report.ticket, rows.target());
    // A job that was handed back is leased again under its id. The deadline tells its leases apart.
    if matches!(report.finding, Finding::HandedBack { .. }) && job.deadline != Some(ticket.deadline) {
        return None;
    }
    let stamp = target.valid_stamp(options, parser).map(|(stamp, _)| stamp);
    Some(if target.id != ticket.target || target.state.last_job > Some(ticket.poll) {
        ReportStatus::Overtaken
    } else if ticket.options != options || (ticket.stamp.is_some() && ticket.stamp != stamp) {
        ReportStatus::Stale
    } else {
        ReportStatus::Current
    })
}
