//! Waits for polls, and gives them back in the order in which they were asked for.

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::Result;
use shinchaku_records::{AskedPolls, Poll, PollsDone};
use shinchaku_shared::ids::PollId;

use super::Api;

/// The most polls that one request may wait for.
const AT_ONCE: usize = 1000;

pub(crate) struct Awaited {
    /// Not yet given back.
    order: VecDeque<PollId>,
    /// Not yet ended.
    open: VecDeque<PollId>,
    /// Ended before their turn. `None` when the source was removed.
    ended: HashMap<PollId, Option<Poll>>,
    last_hold_up: Option<String>,
}

/// What one wait brought.
pub(crate) struct Progress {
    /// The polls whose turn has come.
    pub(crate) polls: Vec<Poll>,
    /// How many have not ended.
    pub(crate) open: usize,
    /// What holds them up, the first time that the server says so.
    pub(crate) hold_up: Option<String>,
}

impl Awaited {
    pub(crate) fn new(ids: impl IntoIterator<Item = PollId>) -> Self {
        let mut seen = HashSet::new();
        let order: VecDeque<PollId> = ids.into_iter().filter(|id| seen.insert(*id)).collect();
        Awaited { open: order.clone(), order, ended: HashMap::new(), last_hold_up: None }
    }

    /// Waits until some poll ends, or for a few seconds. `None` once all have been given back.
    pub(crate) async fn next(&mut self, api: &Api) -> Result<Option<Progress>> {
        if self.open.is_empty() {
            return Ok(None);
        }
        let ids = self.open.iter().take(AT_ONCE).copied().collect();
        Ok(Some(self.take(api.post("/polls/wait", &AskedPolls { ids }).await?)))
    }

    fn take(&mut self, answer: PollsDone) -> Progress {
        self.ended.extend(answer.done.into_iter().map(|poll| (poll.id, Some(poll))));
        self.ended.extend(answer.gone.into_iter().map(|id| (id, None)));
        let asked: Vec<PollId> = self.open.drain(..AT_ONCE.min(self.open.len())).collect();
        asked.into_iter().rev().filter(|id| !self.ended.contains_key(id)).for_each(|id| self.open.push_front(id));
        let mut polls = Vec::new();
        while let Some(ended) = self.order.front().and_then(|id| self.ended.remove(id)) {
            self.order.pop_front();
            polls.extend(ended);
        }
        let hold_up =
            answer.waiting_for.filter(|cause| self.last_hold_up.replace(cause.clone()).as_ref() != Some(cause));
        Progress { polls, open: self.open.len(), hold_up }
    }
}

#[cfg(test)]
mod tests {
    use shinchaku_shared::ids::SourceId;
    use shinchaku_shared::time::Time;

    use super::*;

    #[test]
    fn polls_come_back_in_the_order_asked_and_removed_sources_hold_nothing_up() {
        let done = |id| vec![Poll::begun(PollId(id), SourceId(id), None, Time(0))];
        let mut awaited = Awaited::new([7, 3, 7, 5].map(PollId));
        let early = awaited.take(PollsDone { done: done(5), ..PollsDone::default() });
        assert_eq!((early.polls.len(), early.open), (0, 2));
        let rest = awaited.take(PollsDone { done: done(7), gone: vec![PollId(3)], waiting_for: None });
        assert_eq!(rest.polls.iter().map(|poll| poll.id.0).collect::<Vec<_>>(), [7, 5]);
        assert_eq!(rest.open, 0);
    }
}
