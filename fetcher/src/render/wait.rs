//! Watches a page until its list is drawn, or nothing more can come.

use std::sync::Mutex;
use std::time::Duration;

use bytes::Bytes;
use shinchaku_parser::Input;
use shinchaku_shared::address::bare;
use shinchaku_shared::body::{Body, too_large};
use shinchaku_shared::duration;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::ReadAs;
use shinchaku_shared::outcome::{Failure, Reason};
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use super::activity::{Activity, Suspect, shown};
use super::tab::Tab;
use crate::lock;
use crate::web::Web;

const LOOK_EVERY: Duration = Duration::from_millis(150);
/// A page with open requests is looked at less often, since it is unlikely to be finished.
const LOOK_WHILE_LOADING: Duration = Duration::from_secs(1);
/// How long a page may take over the last look before its scripts count as hanging.
const LAST_LOOK: Duration = Duration::from_secs(3);

// How long the list and the network must have been still.
/// With a list, and with nothing left to run.
const SETTLED: Duration = Duration::from_millis(300);
/// Timers may add to a list, and workers and animations, which cannot be seen, may yet draw one.
const QUIET: Duration = Duration::from_secs(3);
/// A list that was drawn is taken after this long, even if the page never stops making requests.
const UNCHANGED: Duration = Duration::from_secs(10);

/// What a page is rendered for.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// It should have a list, which is waited for as long as anything may draw it.
    List(&'a ReadAs),
    /// It is one of several that may have the list, so its timers get only a few seconds.
    PossibleList(&'a ReadAs),
    Article,
}

impl<'a> Goal<'a> {
    pub(super) fn read_as(self) -> Option<&'a ReadAs> {
        match self {
            Goal::List(read_as) | Goal::PossibleList(read_as) => Some(read_as),
            Goal::Article => None,
        }
    }
}

/// The rows that the parser finds in a document.
#[derive(Clone, Copy, PartialEq)]
struct Rows {
    digest: Digest,
    is_sure: bool,
}

/// The page at the last look.
pub(super) struct Outcome {
    pub url: Url,
    pub html: Bytes,
    pub has_list: bool,
}

pub(super) struct Watch<'a> {
    pub web: &'a Web,
    pub tab: &'a Tab<'a>,
    pub activity: &'a Mutex<Activity>,
    pub goal: Goal<'a>,
    pub deadline: Instant,
}

impl Watch<'_> {
    /// Shows the page at `url`, whose document is `html`, and watches it.
    pub(super) async fn run(&self, url: &Url, html: &Bytes, content_type: Option<String>) -> Result<Outcome, Failure> {
        let limit = self.web.settings.max_document;
        let undrawn = self.rows(url, html.clone(), content_type).await?;
        self.in_time(self.tab.navigate(url)).await??;
        let (mut last, mut rows, mut changed) = (None::<Bytes>, None, Instant::now());
        loop {
            sleep(if lock(self.activity).open.is_empty() { LOOK_EVERY } else { LOOK_WHILE_LOADING }).await;
            let (now, last_request) = (Instant::now(), lock(self.activity).last);
            let Some(snapshot) = self.in_time(self.tab.snapshot(limit)).await?? else {
                if now > self.deadline {
                    return Err(Failure::new(Reason::RenderFailed, "the page's scripts keep it from being read"));
                }
                continue;
            };
            let html = Bytes::from(snapshot.html.ok_or_else(|| too_large(limit))?);
            let url = Some(bare(snapshot.url)).filter(crate::web::is_fetchable).unwrap_or_else(|| url.clone());
            if last.replace(html.clone()).as_ref() != Some(&html) {
                let found = self.rows(&url, html.clone(), Some(super::CONTENT_TYPE.into())).await?;
                if std::mem::replace(&mut rows, found) != found {
                    changed = now;
                }
            }
            let is_drawn = rows.is_some_and(|rows| Some(rows) != undrawn);
            let has_list = is_drawn || rows.is_some_and(|rows| rows.is_sure) || matches!(self.goal, Goal::Article);
            let mut activity = lock(self.activity);
            let is_idle = snapshot.is_loaded && activity.open.is_empty() && activity.last == last_request;
            let needed = match (has_list, snapshot.has_timers, self.goal) {
                (true, false, _) => SETTLED,
                (false, true, Goal::List(_)) => Duration::MAX,
                _ => QUIET,
            };
            let is_still = is_idle && now - changed.max(last_request) >= needed;
            if is_still || (is_drawn && now - changed >= UNCHANGED) || now > self.deadline {
                if let Some(open) = activity.open.first().filter(|_| !is_drawn) {
                    let cause = format!("{} had no answer {}", shown(open), self.within());
                    activity.note(Suspect::OwnSite, Reason::Timeout, &cause);
                }
                return Ok(Outcome { url, html, has_list });
            }
        }
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        timeout_at(self.deadline.max(Instant::now()) + LAST_LOOK, work)
            .await
            .map_err(|_| Failure::new(Reason::Timeout, format!("a script of the page did not end {}", self.within())))
    }

    fn within(&self) -> String {
        format!("within {} (SHINCHAKU_RENDER_TIMEOUT)", duration::show(self.web.settings.render_timeout))
    }

    /// `None` if there are none. Fails only for a document that is over a limit.
    async fn rows(&self, url: &Url, html: Bytes, content_type: Option<String>) -> Result<Option<Rows>, Failure> {
        let Some(read_as) = self.goal.read_as().cloned() else { return Ok(None) };
        let (url, settings) = (url.clone(), self.web.settings.clone());
        let read = move |bytes: &[u8]| {
            let reading = shinchaku_parser::read(Input {
                bytes,
                url: Some(&url),
                content_type: content_type.as_deref(),
                read_as: &read_as,
                seen: &[],
                max_nesting: settings.max_nesting,
                max_items: settings.max_items,
                max_expansion: settings.max_expansion,
            })?;
            // A date such as "5 seconds ago" would never hold still.
            let texts = reading.items.iter().flat_map(|item| [&item.link, &item.title]).flatten();
            let rows = Rows { digest: Digest::of_parts(texts), is_sure: reading.doubt.is_none() };
            Ok::<_, Failure>((!reading.items.is_empty()).then_some(rows))
        };
        match self.web.open(Body::plain(html), read).await? {
            Err(failure) if failure.reason != Reason::TooLarge => Ok(None),
            read => read,
        }
    }
}
