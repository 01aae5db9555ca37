//! Telling a parked report that is still the latest word on its source from any other late one.

use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{JobKind, Report};
use shinchaku_shared::outcome::Reason;

use super::snapshot::{ReportStatus, Rows};

/// Whether this is the replay of a parked poll, and no good poll has followed it. It then takes that poll's place.
pub(super) fn mends_record(rows: &Rows, status: ReportStatus, report: &Report, options: Digest) -> bool {
    let ticket = &report.ticket;
    let parked =
        rows.related.as_ref().filter(|row| row.notes.awaits_report && row.poll.reason == Some(Reason::Internal));
    status == ReportStatus::Late
        && (ticket.kind, ticket.target, ticket.options) == (JobKind::Poll, rows.root.id, options)
        && parked.is_some_and(|row| rows.root.state.last_good <= Some(row.poll.at))
        && report.reading().is_some_and(|reading| reading.children.is_empty())
}
