//! A podcast's `itunes:new-feed-url`, followed as a permanent redirect is.

use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Fetch, Job, Validators};
use shinchaku_shared::outcome::Failure;
use url::Url;

use super::Poller;
use super::examine::Examined;
use crate::cache::Hashed;
use crate::web::{Halt, Visit};

/// How many feeds in a row may each name the next.
const MAX_MOVES: usize = 3;

impl Poller {
    /// The feed at the address that `old` names. If no feed can be had there, the old one is read with a warning:
    /// unlike a redirect, it still has entries, and many podcasts name an address that is long gone.
    pub(super) async fn follow_move<'v>(
        &self,
        job: &Job,
        visit: &mut Visit<'_>,
        old: Examined,
        last: Option<Hashed>,
        validators: impl Fn(&Url, Option<Digest>) -> Option<&'v Validators> + Copy,
    ) -> Result<Examined, Halt> {
        let Some(first_named) = old.moved_to.clone() else { return Ok(old) };
        let (before, mut visited, mut current) = (visit.fetch.clone(), Vec::new(), old);
        let cause = loop {
            let Some(named) = current.moved_to.take() else { return Ok(current) };
            visited.push(current.answer.url.clone());
            // A body that is held while the next one arrives could keep that one from its share of memory.
            drop(current);
            if visited.contains(&named) || visited.len() > MAX_MOVES {
                break "the feeds there name further addresses without end".to_owned();
            }
            visit.note_redirect(&named, true);
            let examined = match self.web.get_if_changed(visit, &named, validators).await {
                Ok(answer) => self.examine(job, visit, answer, last).await.map_err(Halt::from),
                Err(halt) => Err(halt),
            };
            match examined {
                // The new address only redirects to the old one, so nothing has moved.
                Ok(new) if visited.first() == Some(&new.answer.url) => {
                    (visit.fetch.redirected_to, visit.fetch.permanent) = (before.redirected_to, before.permanent);
                    return Ok(Examined { moved_to: None, ..new });
                }
                Ok(new) if new.is_no_feed => break "what is there is not a feed".to_owned(),
                Ok(new) => current = new,
                Err(Halt::Stopping) => return Err(Halt::Stopping),
                Err(halt) => break Failure::from(halt).message,
            }
        };
        visit.fetch = Fetch { at: before.at, retry_after: visit.fetch.retry_after.take(), ..Fetch::default() };
        let answer = self.web.get(visit, &job.url).await?;
        let warning = format!("the feed names {first_named} as its new address, but was read at its old one: {cause}");
        visit.fetch.warnings.push(warning);
        Ok(self.examine(job, visit, answer, None).await?)
    }
}
