//! The stored record of a poll.

use serde::{Deserialize, Serialize};
use shinchaku_records::Poll;

#[derive(Clone, Debug)]
pub struct PollRow {
    pub poll: Poll,
    pub notes: PollNotes,
}

impl From<Poll> for PollRow {
    fn from(poll: Poll) -> PollRow {
        PollRow { poll, notes: PollNotes::default() }
    }
}

/// What we keep about a poll and do not show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PollNotes {
    /// Whether robots.txt, or its decision, differed from that of the poll before. Such a record is never rolled up.
    pub robots_changed: bool,
    /// Whether it was given up for lost or parked, so that its report may still come.
    pub awaits_report: bool,
    pub round: Option<Round>,
}

/// The children that a poll still waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub pending: u64,
    /// Whether the schedule has yet to learn from it.
    pub unobserved: bool,
}
