//! The daily digest: the answer of `why`, for the time since the digest before.

use std::time::Duration;

use shinchaku_records::{Event, Topic};
use shinchaku_rules::why::{self, Period};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::{Time, milliseconds};

use crate::notify::{Notice, compose};
use crate::service::why::{DAY, states};
use crate::service::{Result, Updater};
use crate::store::{Db, NotificationRow, Recipient};

/// How many sources a digest lists, worst first. Its totals count all.
const MOST_SOURCES: usize = 100;

impl Updater {
    /// Owes a digest to each notification that takes them, and has had none on this day in UTC.
    pub(super) async fn owe_digests(&self, now: Time) -> Result<()> {
        let day = |time: Time| time.0.div_euclid(milliseconds(DAY));
        let notifications = self.store.read().await?.notifications().await?;
        for notification in notifications.iter().filter(|row| row.recipient.on.contains(&Event::Digest)) {
            if notification.digested.is_none_or(|last| day(last) < day(now)) {
                self.owe_digest(notification, now).await?;
            }
        }
        Ok(())
    }

    async fn owe_digest(&self, notification: &NotificationRow, now: Time) -> Result<()> {
        // What was stored in this very millisecond is in the period too.
        let to = now + Duration::from_millis(1);
        let period = Period { from: notification.digested.unwrap_or(to - DAY), to };
        let mut db = self.store.read().await?;
        let sources = chosen(&mut db, &notification.recipient).await?;
        let mut why = why::answer(states(&mut db, sources.as_deref(), period).await?, period);
        drop(db);
        let mut message = why.message.clone();
        if why.sources.len() > MOST_SOURCES {
            message += &format!(" Only {MOST_SOURCES} sources are looked at here; `shinchaku why` shows all.");
            why.sources.truncate(MOST_SOURCES);
        }
        let notice = Notice { message: Some(message), why: Some(why), ..Notice::new(Topic::Digest, now) };
        let letters = compose(&notice, notification.recipient.format);
        let mut tx = self.store.write().await?;
        // Another updater may have come first.
        if tx.notification(notification.id).await?.is_some_and(|row| row.digested == notification.digested) {
            tx.owe(notification.id, letters).await?;
            tx.set_digested(notification.id, to).await?;
        }
        tx.commit().await?;
        self.courier.wake();
        Ok(())
    }
}

/// `None` for all sources.
async fn chosen(db: &mut Db, Recipient { sources, tags, .. }: &Recipient) -> Result<Option<Vec<SourceId>>> {
    if tags.is_empty() {
        return Ok((!sources.is_empty()).then(|| sources.clone()));
    }
    let mut tagged = db.tagged(tags.clone()).await?;
    tagged.retain(|source| sources.is_empty() || sources.contains(source));
    Ok(Some(tagged))
}
