//! A job that has not ended.

use std::time::Duration;

use shinchaku_shared::ids::{PollId, SourceId, TargetId};
use shinchaku_shared::message::{JobKind, Ticket};
use shinchaku_shared::time::Time;

use super::source::SourceRow;
use super::target::Target;

/// The order in which a host's waiting jobs are leased, lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority(pub u32);

impl Priority {
    /// Goes before the polls that are due by the schedule. Every other priority goes after them.
    pub const FIRST: Priority = Priority(0);

    /// The priority that a job of this kind has unless a person waits for it.
    pub fn of(kind: JobKind) -> Priority {
        match kind {
            JobKind::Poll => Priority::FIRST,
            JobKind::Audit => Priority(1),
            JobKind::Article => Priority(2),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct JobRow {
    pub id: PollId,
    pub source: SourceId,
    pub target: TargetId,
    pub host: String,
    pub kind: JobKind,
    pub priority: Priority,
    /// For a child: the poll of the source's own target.
    pub parent: Option<PollId>,
    /// Whether the schedule made it, so that nobody waits for it.
    pub scheduled: bool,
    /// Until when it keeps the host from taking another batch; zero while it waits.
    pub busy_until: Time,
    /// `None` while it waits.
    pub deadline: Option<Time>,
    /// The process whose own queues carry it; 0 in a cluster.
    pub holder: i64,
    /// The host's own pace when it was leased.
    pub pace: Duration,
}

impl JobRow {
    /// A job for the target that waits for its lease.
    pub fn waiting(id: i64, target: &Target) -> JobRow {
        JobRow {
            id: PollId(id),
            source: target.source,
            target: target.id,
            host: target.host.clone(),
            kind: target.kind,
            priority: Priority::of(target.kind),
            ..JobRow::default()
        }
    }

    /// The ticket of this job, without a stamp, so that it uses no cache.
    pub fn ticket(&self, source: &SourceRow) -> Ticket {
        Ticket {
            poll: self.id,
            source: source.id,
            source_added: source.added_in_tickets(),
            target: self.target,
            stamp: None,
            options: source.options_digest(),
            deadline: self.deadline.unwrap_or_default(),
            kind: self.kind,
        }
    }
}
