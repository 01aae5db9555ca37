//! Asking for audits. Ingest does the rest, as it does for those that are due.

use shinchaku_records::PollRequest;
use shinchaku_shared::ids::PollId;

use crate::context::Context;
use crate::error::Result;
use crate::polls::Polls;
use crate::scheduling::AfterPoll;

/// Comparing sources with their sites.
#[derive(Clone, Copy)]
pub struct Audits<'a> {
    context: &'a Context,
}

impl<'a> Audits<'a> {
    pub fn new(context: &'a Context) -> Self {
        Audits { context }
    }

    /// Has the sources that are named, or else all, polled in full and then audited. Returns the ids of those polls,
    /// each of which names its audit once it is done.
    pub async fn ask(self, request: PollRequest) -> Result<Vec<PollId>> {
        Polls::new(self.context).ask_and(PollRequest { all: true, ..request }, AfterPoll::Audit).await
    }
}
