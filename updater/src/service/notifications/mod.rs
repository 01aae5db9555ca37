//! Notifications: managing them, and deciding what each is owed.

mod digest;
mod owing;
mod problems;

use std::sync::atomic::Ordering;
use std::time::Duration;

use shinchaku_records::{
    Channel, Delivery, Event, NewNotification, Notification, NotificationTest, Page, Paging, Topic,
};
use shinchaku_shared::time::Time;

pub(super) use self::owing::Audience;
use super::paging::Window;
use super::sources::find;
use super::{Error, Mode, Result, Updater};
use crate::notify::{self, Notice, ParkedLetter};
use crate::store::{Db, NotificationRow, Recipient, SourceRow};

/// How often the outbox is looked at without cause: in a cluster another updater may have died with work in hand.
const LOOK_IN_A_CLUSTER: Duration = Duration::from_secs(3);
const LOOK_ALONE: Duration = Duration::from_secs(60);

impl Updater {
    pub(crate) async fn notifications(&self, paging: &Paging) -> Result<Page<Notification>> {
        let (window, mut db) = (Window::of(paging)?, self.store.read().await?);
        let (rows, owed) = (db.notifications().await?, db.owed_counts().await?);
        let rows = rows.iter().filter(|row| row.id > window.start(false));
        let shown = rows.map(|row| show(row, owed.get(&row.id).copied().unwrap_or(0))).collect();
        Ok(window.page(shown, |notification| notification.id.clone()))
    }

    pub(crate) async fn add_notification(&self, request: NewNotification) -> Result<Notification> {
        let NewNotification { url, format, sources: names, tags, include, on, secret, allow_private } = request;
        let (url, format) = notify::checked_address(&url, format).map_err(Error::invalid)?;
        let secret = match (format, secret) {
            (Channel::Webhook, given) => Some(notify::checked_secret(given).map_err(Error::invalid)?),
            (_, None) => None,
            (_, Some(_)) => return Err(Error::invalid(format!("secret: only a webhook is signed, not {format}"))),
        };
        let (tags, include) = (words("tags", tags)?, words("include", include)?);
        let on = if on.is_empty() { vec![Event::New, Event::Problem] } else { distinct(on) };
        let mut sources = Vec::new();
        for name in &names {
            sources.push(find(&mut self.store.read().await?, name).await?.id);
        }
        let recipient = Recipient { url, format, secret, allow_private, sources: distinct(sources), tags, include, on };
        let mut tx = self.store.write().await?;
        let row = tx.add_notification(recipient).await?;
        tx.commit().await?;
        self.digest_wanted.notify_one();
        Ok(Notification { secret: row.recipient.secret.clone(), ..show(&row, 0) })
    }

    /// What it is still owed is not sent.
    pub(crate) async fn remove_notification(&self, id: &str) -> Result<Notification> {
        let row = known(&mut self.store.read().await?, id).await?;
        let mut tx = self.store.write().await?;
        let owed = tx.owed_counts().await?.remove(&row.id).unwrap_or(0);
        tx.delete_notification(row.id).await?;
        tx.commit().await?;
        Ok(show(&row, owed))
    }

    /// Sends a message at once, past the outbox.
    pub(crate) async fn test_notification(&self, id: &str) -> Result<NotificationTest> {
        let NotificationRow { id, recipient, .. } = known(&mut self.store.read().await?, id).await?;
        let message = Some(format!("This is a test of notification {id}. News will arrive here."));
        let address = notify::shown(&recipient);
        for letter in notify::compose(&Notice { message, ..Notice::new(Topic::Test, Time::now()) }, recipient.format) {
            if let Err(failure) = notify::send(&recipient, &letter, self.settings()).await {
                let message = format!("the test message did not reach {address}: {}", failure.cause);
                return Ok(NotificationTest { delivered: false, message });
            }
        }
        let mut tx = self.store.write().await?;
        // Whoever tests has usually just mended something, and need not wait out the back-off.
        tx.hasten_deliveries(id).await?;
        tx.commit().await?;
        self.courier.wake();
        Ok(NotificationTest { delivered: true, message: format!("A test message was delivered to {address}.") })
    }

    /// Pending and recent deliveries, newest first.
    pub(crate) async fn deliveries(&self, paging: &Paging) -> Result<Page<Delivery>> {
        let window = Window::of(paging)?;
        let deliveries = self.store.read().await?.deliveries_before(window.start(true), window.reach()).await?;
        Ok(window.page(deliveries, |delivery| delivery.id.clone()))
    }

    /// Puts a parked notification back in the outbox, for another day under the same `webhook-id`.
    pub(super) async fn owe_again(&self, payload: &[u8]) -> Result<()> {
        let ParkedLetter { notification, letter } = serde_json::from_slice(payload).map_err(Error::internal)?;
        let mut tx = self.store.write().await?;
        if tx.notification(notification).await?.is_none() {
            return Err(Error::not_found(format!("notification {notification} has been removed")));
        }
        tx.owe(notification, vec![letter]).await?;
        tx.commit().await?;
        self.deliver_before_leaving();
        self.courier.wake();
        Ok(())
    }

    /// Has a command try what is owed before it ends. Other commands never wait for a recipient.
    pub(super) fn deliver_before_leaving(&self) {
        self.delivers.store(true, Ordering::Relaxed);
    }

    /// A server's part: until the shutdown.
    pub(super) async fn keep_notifying(&self) {
        let look_every = match self.mode {
            Mode::Command => return,
            Mode::Serve => LOOK_ALONE,
            Mode::Cluster => LOOK_IN_A_CLUSTER,
        };
        let digests = async {
            while !self.stage.shutdown.is_cancelled() {
                self.persist("the digest", || self.owe_digests(Time::now())).await;
                tokio::select! { _ = self.pause(LOOK_ALONE) => {}, () = self.digest_wanted.notified() => {} }
            }
        };
        tokio::join!(self.courier.run(look_every), digests);
    }

    /// A command's part: after all that it stores.
    pub(super) async fn notify_before_leaving(&self) {
        if self.mode == Mode::Command && self.delivers.load(Ordering::Relaxed) {
            self.persist("the digest", || self.owe_digests(Time::now())).await;
            self.courier.last_pass().await;
        }
    }
}

impl Recipient {
    /// Whether it takes this event of this source.
    fn wants(&self, event: Event, source: &SourceRow) -> bool {
        self.on.contains(&event)
            && (self.sources.is_empty() || self.sources.contains(&source.id))
            && (self.tags.is_empty() || self.tags.iter().any(|tag| source.options.tags.contains(tag)))
    }
}

async fn known(db: &mut Db, id: &str) -> Result<NotificationRow> {
    let unknown = || Error::not_found(format!("no notification has the id {id:?}; `shinchaku notify list` shows them"));
    db.notification(id.parse().map_err(|_| unknown())?).await?.ok_or_else(unknown)
}

fn show(row: &NotificationRow, owed: u64) -> Notification {
    let Recipient { format, sources, tags, include, on, .. } = row.recipient.clone();
    let (id, url, last_error) = (row.id.to_string(), notify::shown(&row.recipient), row.last_error.clone());
    Notification { id, url, format, sources, tags, include, on, secret: None, owed, last_error }
}

/// A blank word is refused: dropping it could turn a choice into everything.
fn words(field: &str, words: Vec<String>) -> Result<Vec<String>> {
    let trimmed = words.iter().map(|word| super::feeds::filled(field, word));
    Ok(distinct(trimmed.collect::<Result<_>>()?))
}

fn distinct<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort_unstable();
    values.dedup();
    values
}
