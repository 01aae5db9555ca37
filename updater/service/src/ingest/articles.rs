//! Storing what was read at entries' links, and announcing the entries that have waited for it.

use std::collections::HashMap;

use shinchaku_parser::robots::Rules;
use shinchaku_records::Entry;
use shinchaku_rules::article::{self, ArticleFetch};
use shinchaku_rules::filter::Filter;
use shinchaku_rules::identity::Change;
use shinchaku_rules::ingest::Snapshot;
use shinchaku_rules::model::EntryWrite;
use shinchaku_shared::PRODUCT;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::{Finding, JobKind, Report};
use shinchaku_shared::outcome::RobotsDecision;
use shinchaku_shared::time::Time;
use shinchaku_store as store;
use shinchaku_store::Tx;

use super::recipients::{News, Recipients};
use crate::article_jobs::{self, STEP};
use crate::context::Context;
use crate::entries::passes;
use crate::error::Result;
use crate::stories;

/// The part of a wave that concerns articles. It is empty, and does nothing, unless a source has `full_text`.
#[derive(Default)]
pub(super) struct ArticleWork<'a> {
    filters: HashMap<SourceId, Filter>,
    reports: Vec<&'a Report>,
}

impl<'a> ArticleWork<'a> {
    pub(super) fn note(&mut self, snapshot: &Snapshot, report: &'a Report) {
        let (source, is_article) = (&snapshot.rows.source, report.ticket.kind == JobKind::Article);
        if is_article || source.options.full_text {
            self.filters.insert(source.id, source.filter());
        }
        if is_article && !matches!(report.finding, Finding::HandedBack { .. }) {
            self.reports.push(report);
        }
    }

    /// Lets the filter see the stored articles of entries that are rewritten. Returns the fetches that read the
    /// edited ones again.
    pub(super) async fn review_changed(&self, tx: &mut Tx, writes: &mut [EntryWrite<'_>]) -> Result<Vec<ArticleFetch>> {
        let is_concerned =
            |write: &&mut EntryWrite| write.change != Change::New && self.filters.contains_key(&write.source);
        let (mut changed, mut fetches): (Vec<_>, _) = (writes.iter_mut().filter(is_concerned).collect(), Vec::new());
        for writes in changed.chunks_mut(STEP) {
            let stored =
                store::entries::by_cursors(tx, writes.iter().map(|write| write.identity.cursor).collect()).await?;
            let mut stored: HashMap<_, _> = stored.into_iter().map(|entry| (entry.cursor, entry)).collect();
            for write in writes {
                let Some(entry) = stored.remove(&write.identity.cursor).filter(|entry| entry.article.is_some()) else {
                    continue;
                };
                let item = write.item.clone();
                let entry =
                    Entry { link: item.link, title: item.title, summary: item.summary, content: item.content, ..entry };
                write.matched = passes(&self.filters[&write.source], &entry);
                if write.change == Change::Edited {
                    let again = ArticleFetch::of(&entry, tx.next_id(), tx.now);
                    fetches.extend(again.map(|fetch| ArticleFetch { is_news: !entry.initial, ..fetch }));
                }
            }
        }
        Ok(fetches)
    }

    /// Puts each report on its entry, and adds to `news` the entries that are to be announced now.
    pub(super) async fn store_reports(&self, tx: &mut Tx, news: &mut News) -> Result<()> {
        for report in &self.reports {
            let Some(fetch) = store::articles::fetch_for(tx, report.ticket.target).await? else { continue };
            store::articles::end_fetch(tx, fetch.entry).await?;
            let Some(before) = store::entries::by_cursors(tx, vec![fetch.entry]).await?.pop() else { continue };
            let mut entry = article::with_report(&before, &fetch, report);
            store::articles::put(tx, &entry).await?;
            entry.matched = passes(&self.filters[&report.ticket.source], &entry);
            if entry.matched && !before.matched {
                entry.cursor = store::articles::move_to_end(tx, &entry).await?;
            } else if entry != before {
                store::entries::set_matched(tx, vec![entry.cursor], entry.matched).await?;
                stories::compare_again(tx, &entry).await?;
            }
            if entry.matched && fetch.is_news {
                news.add_article(&entry, fetch.announce_by.is_none().then_some(before));
            }
            record_if_disallowed(tx, &fetch, report).await?;
            let next = fetch.after(report, tx.now).map(|fetch| ArticleFetch { entry: entry.cursor, ..fetch });
            store::articles::put_fetches(tx, next.into_iter().collect()).await?;
        }
        Ok(())
    }
}

/// Puts an article that robots.txt keeps from us among its source's skipped URLs.
async fn record_if_disallowed(tx: &mut Tx, fetch: &ArticleFetch, report: &Report) -> Result<()> {
    let verdict = report.fetch.robots.as_ref().filter(|verdict| verdict.decision == RobotsDecision::Disallowed);
    let Some((rule, file)) = verdict.and_then(|verdict| verdict.rule.clone().zip(verdict.file.as_ref())) else {
        return Ok(());
    };
    let rules = Rules::parse(file.text.as_deref().unwrap_or_default().as_bytes(), PRODUCT);
    let line = rules.check(report.fetch.redirected_to.as_ref().unwrap_or(&fetch.url)).line;
    Ok(store::skipped::add_disallowed(tx, fetch.source, fetch.url.as_str(), rule, line, file.digest).await?)
}

/// Starts the retries that are due, and announces the entries whose articles have taken too long.
pub(crate) async fn tend_articles(context: &Context) -> Result<()> {
    while store::articles::next_event(&mut context.store.read().await?).await?.is_some_and(|time| time <= Time::now()) {
        let mut tx = context.store.write().await?;
        let now = tx.now;
        article_jobs::start_due(&mut tx).await?;

        let mut overdue = store::articles::overdue(&mut tx, now, STEP).await?;
        let (mut recipients, mut news) = (Recipients::load(&mut tx).await?, News::default());
        let entries = store::entries::by_cursors(&mut tx, overdue.iter().map(|fetch| fetch.entry).collect()).await?;
        entries.iter().filter(|entry| entry.matched).for_each(|entry| news.add_article(entry, None));
        overdue.iter_mut().for_each(|fetch| fetch.announce_by = None);
        store::articles::put_fetches(&mut tx, overdue).await?;
        recipients.enqueue(&mut tx, news).await?;
        tx.commit().await?;
        if recipients.has_enqueued {
            context.dispatcher.wake();
        }
    }
    Ok(())
}
