//! Fetching the pages that entries link to: which ones, and what follows from each attempt.

use std::time::Duration;

use shinchaku_records::{Article, ArticleState, Entry};
use shinchaku_shared::address;
use shinchaku_shared::ids::{Cursor, SourceId, TargetId};
use shinchaku_shared::message::{Finding, JobKind, Report};
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::time::Time;
use url::Url;

use crate::model::{JobRow, Priority, Target};

/// The waits before the second attempt and each later one.
const RETRY_WAITS: [Duration; 6] = [
    Duration::from_secs(10),
    Duration::from_mins(1),
    Duration::from_mins(10),
    Duration::from_hours(1),
    Duration::from_hours(6),
    Duration::from_hours(24),
];

/// The waits after lost jobs, which come before the others.
const LOST_WAITS: [Duration; 3] = [Duration::ZERO, Duration::from_secs(5), Duration::from_secs(5)];

/// An article that is still to be read, or that has been given up.
#[derive(Clone, Debug, PartialEq)]
pub struct ArticleFetch {
    pub entry: Cursor,
    pub source: SourceId,
    /// The id that its target has during each attempt, so that a late report still finds the entry.
    pub target: TargetId,
    pub url: Url,
    /// When the entry was first seen, unless its article has been read before and is only read again.
    pub unread_since: Option<Time>,
    /// Whether the entry is announced if its text makes it pass a filter.
    pub is_news: bool,
    pub failures: u32,
    /// When it next gets a job, unless it has one. `None` once it has been given up.
    pub due_at: Option<Time>,
    /// While the entry's notifications wait for the article: when they go out without it.
    pub announce_by: Option<Time>,
}

/// The address to fetch for an entry's link, if that is on the web.
pub fn fetchable(link: Option<&str>) -> Option<Url> {
    let url = Url::parse(link?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    (1..=253).contains(&address::host(&url).len()).then(|| address::without_credentials(&url))
}

impl ArticleFetch {
    /// For a stored entry, which has been announced or is no news. `id` is a new one.
    pub fn of(entry: &Entry, id: i64, now: Time) -> Option<ArticleFetch> {
        Some(ArticleFetch {
            entry: entry.cursor,
            source: entry.source,
            target: TargetId(id),
            url: fetchable(entry.link.as_deref())?,
            unread_since: (!entry.has_article_text()).then_some(entry.first_seen),
            is_news: false,
            failures: 0,
            due_at: Some(now),
            announce_by: None,
        })
    }

    pub fn as_target(&self) -> Target {
        let (url, host) = (Some(self.url.clone()), address::host(&self.url).to_owned());
        Target { id: self.target, source: self.source, kind: JobKind::Article, url, host, ..Target::default() }
    }

    /// A waiting job for it. News goes first, since a backlog may take its host hours.
    pub fn as_job(&self, id: i64) -> JobRow {
        let job = JobRow::waiting(id, &self.as_target());
        JobRow { priority: Priority(job.priority.0 + u32::from(!self.is_news)), ..job }
    }

    /// What is left to do after a report: nothing, once the article is read. Any attempt ends the notifications' wait.
    pub fn after(self, report: &Report, now: Time) -> Option<ArticleFetch> {
        let Finding::Failed(failure) = &report.finding else { return None };
        // A lost job is not the site's fault, so it comes back as soon as a lost poll does.
        let prompt = if failure.reason == Reason::Lost { &LOST_WAITS[..] } else { &[] };
        let wait = prompt.iter().chain(&RETRY_WAITS).take(retries(failure.reason)).nth(self.failures as usize);
        Some(ArticleFetch {
            failures: self.failures + 1,
            due_at: wait.map(|wait| now + *wait),
            announce_by: None,
            ..self
        })
    }
}

/// How often an article that fails for this reason is tried again, at most. A 404 may well end, since a feed is often
/// published before its pages. What cannot be read is seldom a placeholder, and mostly a picture or a recording.
fn retries(reason: Reason) -> usize {
    match reason {
        Reason::RobotsDisallowed | Reason::PrivateAddress | Reason::Gone | Reason::TooLarge => 0,
        Reason::Unreadable => 3,
        _ => usize::MAX,
    }
}

/// The entry as a report for its article leaves it. Text that was read once is not lost to a later failure.
pub fn with_report(entry: &Entry, fetch: &ArticleFetch, report: &Report) -> Entry {
    let url = Some(report.fetch.redirected_to.as_ref().unwrap_or(&fetch.url).to_string());
    let fetched = Article { url, warc: report.fetch.warc.clone(), ..Article::default() };
    let article = match (&report.finding, report.reading().and_then(|reading| reading.items.first())) {
        (_, Some(item)) => Article {
            state: ArticleState::Read,
            canonical: item.id.clone(),
            title: item.title.clone(),
            content: item.content.clone(),
            published: item.published,
            ..fetched
        },
        (Finding::Failed(failure), _) if !entry.has_article_text() => {
            let (reason, message) = (Some(failure.reason), Some(failure.message.clone()));
            Article { state: ArticleState::Failed, reason, message, ..fetched }
        }
        _ => return entry.clone(),
    };
    Entry { title: entry.title.clone().or(article.title.clone()), article: Some(article), ..entry.clone() }
}

#[cfg(test)]
mod tests {
    use shinchaku_shared::message::{Fetch, Item, Reading, Ticket};
    use shinchaku_shared::outcome::Failure;

    use super::*;

    fn entry() -> Entry {
        Entry { link: Some("https://example.com/1".into()), ..Entry::default() }
    }

    fn report(finding: Finding) -> Report {
        Report { ticket: Ticket::default(), fetch: Fetch::default(), finding }
    }

    fn waits_after(reason: Reason) -> Vec<Option<Time>> {
        let failed = report(Finding::Failed(Failure::new(reason, "no")));
        let next = |fetch: &ArticleFetch| fetch.due_at.and_then(|_| fetch.clone().after(&failed, Time(0)));
        std::iter::successors(ArticleFetch::of(&entry(), 1, Time(0)), next).skip(1).map(|fetch| fetch.due_at).collect()
    }

    #[test]
    fn a_failure_is_retried_ever_more_slowly_unless_it_is_final() {
        let waits = waits_after(Reason::HttpStatus);
        assert_eq!((waits[0], waits[5], waits[6], waits.len()), (Some(Time(10_000)), Some(Time(86_400_000)), None, 7));
        assert_eq!(waits_after(Reason::RobotsDisallowed), [None]);
        assert_eq!(waits_after(Reason::Unreadable).len(), 4);
        assert_eq!(waits_after(Reason::Lost)[0], Some(Time(0)));
    }

    #[test]
    fn text_that_was_read_outlasts_a_later_failure() {
        let item = Item { title: Some("Recall".into()), content: Some("Text".into()), ..Item::default() };
        let fetch = ArticleFetch::of(&entry(), 1, Time(0)).unwrap();
        let reading = Reading { items: vec![item], ..Reading::default() };
        let read = with_report(&entry(), &fetch, &report(Finding::Read(Box::new(reading))));
        assert_eq!(read.title.as_deref(), Some("Recall"));
        assert_eq!(with_report(&read, &fetch, &report(Finding::Failed(Failure::new(Reason::Gone, "no")))), read);
    }

    #[test]
    fn only_links_on_the_web_are_fetched_and_never_with_a_publishers_credentials() {
        assert_eq!(fetchable(Some("mailto:press@example.com")), None);
        assert_eq!(fetchable(Some("https://a:b@example.com/1")).unwrap().as_str(), "https://example.com/1");
    }
}
