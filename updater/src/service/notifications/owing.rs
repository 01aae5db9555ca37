//! Owing notifications for what a transaction stores, within that transaction.

use std::collections::{BTreeMap, HashMap};

use shinchaku_records::{Entry, Event, Topic};
use shinchaku_rules::filter::Filter;
use shinchaku_rules::identity::Change;
use shinchaku_rules::why::Incident;
use shinchaku_shared::ids::{Cursor, SourceId};

use super::problems::{self, Sign};
use crate::notify::{Notice, compose};
use crate::service::Result;
use crate::service::entries::passes;
use crate::store::{EntryWrite, NotificationRow, PollRow, SourceRow, Tx};

/// How many entries are read back at a time.
const STEP: usize = 1000;

/// All that may be told something, as of one transaction.
pub(in crate::service) struct Audience {
    notifications: Vec<NotificationRow>,
    /// Whether the transaction has added to the outbox.
    pub is_owed: bool,
}

/// What may be worth telling of a wave's writes.
#[derive(Default)]
pub(in crate::service) struct News {
    entries: BTreeMap<(SourceId, Event), Vec<Cursor>>,
    signs: Vec<Sign>,
}

impl Audience {
    pub(in crate::service) async fn load(tx: &mut Tx) -> Result<Audience> {
        Ok(Audience { notifications: tx.notifications().await?, is_owed: false })
    }

    fn takes(&self, event: Event) -> bool {
        self.notifications.iter().any(|notification| notification.recipient.on.contains(&event))
    }

    pub(in crate::service) fn news(
        &self,
        entries: &[EntryWrite<'_>],
        incidents: &[Incident],
        polls: &[PollRow],
    ) -> News {
        let (mut news, new, updated) = (News::default(), self.takes(Event::New), self.takes(Event::Updated));
        for write in entries.iter().filter(|write| write.matched && !write.initial) {
            let event = match write.change {
                Change::New if new => Event::New,
                Change::Edited if updated => Event::Updated,
                _ => continue,
            };
            news.entries.entry((write.source, event)).or_default().push(write.identity.cursor);
        }
        if self.takes(Event::Problem) {
            news.signs = problems::signs(incidents, polls);
        }
        news
    }

    /// Call it after the writes, so that entries and sources are told as they are stored.
    pub(in crate::service) async fn owe(&mut self, tx: &mut Tx, news: News) -> Result<()> {
        self.is_owed |= problems::owe(tx, &self.notifications, news.signs).await?;
        if news.entries.is_empty() {
            return Ok(());
        }
        let sources: HashMap<_, _> = tx.sources(news.entries.keys().map(|key| key.0).collect::<Vec<_>>()).await?;
        for ((source, event), cursors) in news.entries {
            if let Some(source) = sources.get(&source) {
                self.is_owed |= self.owe_entries(tx, source, event, &cursors).await?;
            }
        }
        Ok(())
    }

    async fn owe_entries(&self, tx: &mut Tx, source: &SourceRow, event: Event, cursors: &[Cursor]) -> Result<bool> {
        let wanting: Vec<_> = self.notifications.iter().filter(|row| row.recipient.wants(event, source)).collect();
        let (topic, mut owed) = (if event == Event::New { Topic::New } else { Topic::Updated }, false);
        if wanting.is_empty() {
            return Ok(false);
        }
        for cursors in cursors.chunks(STEP) {
            let stored = tx.entries(cursors.to_vec()).await?;
            for notification in &wanting {
                let words = Filter::new(&notification.recipient.include, &[]);
                let has_words = |entry: &&Entry| passes(&words, &entry.title, &entry.summary, &entry.content);
                let entries: Vec<&Entry> = stored.iter().filter(has_words).collect();
                if !entries.is_empty() {
                    let notice = Notice { source: Some(source.into()), entries, ..Notice::new(topic, tx.now) };
                    tx.owe(notification.id, compose(&notice, notification.recipient.format)).await?;
                    owed = true;
                }
            }
        }
        Ok(owed)
    }
}
