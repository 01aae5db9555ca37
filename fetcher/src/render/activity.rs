//! What a page has done so far: its open requests, its use of the limits, and what went wrong.

use shinchaku_shared::outcome::{Failure, Reason};
use tokio::time::Instant;
use url::{Position, Url};

/// How many causes a message names, and in how many characters each.
const CAUSES_NAMED: usize = 3;
const LONGEST_CAUSE: usize = 400;

/// How likely a fault is to be why a list is missing, likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspect {
    /// A limit was reached, or a request to the page's own site failed.
    OwnSite,
    OtherSite,
    /// An exception is often only the result of a request that failed.
    Exception,
}

pub(super) struct Activity {
    /// The requests that have no answer yet.
    pub open: Vec<Url>,
    /// When a request last began or ended.
    pub last: Instant,
    pub requests: usize,
    pub bytes: usize,
    faults: Vec<(Suspect, Failure)>,
}

impl Activity {
    pub(super) fn new() -> Activity {
        Activity { open: Vec::new(), last: Instant::now(), requests: 0, bytes: 0, faults: Vec::new() }
    }

    pub(super) fn begin(&mut self, url: &Url) {
        self.open.push(url.clone());
        self.last = Instant::now();
    }

    pub(super) fn end(&mut self, url: &Url) {
        if let Some(place) = self.open.iter().position(|open| open == url) {
            self.open.remove(place);
        }
        self.last = Instant::now();
    }

    pub(super) fn note(&mut self, suspect: Suspect, reason: Reason, cause: &str) {
        let cause: String = cause.chars().filter(|it| !it.is_control()).take(LONGEST_CAUSE).collect();
        if self.faults.iter().all(|(_, known)| known.message != cause) {
            self.faults.push((suspect, Failure::new(reason, cause)));
            self.faults.sort_by_key(|(suspect, _)| *suspect);
            self.faults.truncate(CAUSES_NAMED);
        }
    }

    /// Why the page has no list, if anything went wrong.
    pub(super) fn explain_missing_list(&self) -> Option<Failure> {
        let causes: Vec<&str> = self.faults.iter().map(|(_, fault)| fault.message.as_str()).collect();
        let reason = self.faults.first()?.1.reason;
        Some(Failure::new(reason, format!("the page drew no list: {}", causes.join("; "))))
    }

    /// For a page that has its list all the same. Counters and advertisements of other sites fail all the time.
    pub(super) fn warning(&self) -> Option<String> {
        let (_, fault) = self.faults.iter().find(|(suspect, _)| *suspect != Suspect::OtherSite)?;
        Some(format!("the page may not be drawn in full: {fault}"))
    }
}

/// An address without its query, which may hold a token.
pub(super) fn shown(url: &Url) -> &str {
    &url[..Position::AfterPath]
}
