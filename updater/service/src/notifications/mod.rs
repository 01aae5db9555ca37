//! Notifications: managing them, and keeping their delivery going.

mod daily_report;
mod digest;
mod web_push;

use std::sync::atomic::Ordering;
use std::time::Duration;

use shinchaku_notify::{self as notify, Notice, ParkedMessage};
use shinchaku_records::{
    Channel, Delivery, Event, NewNotification, Notification, NotificationTest, Page, Paging, Problem, State, Topic,
};
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::time::Time;
use shinchaku_store as store;
use shinchaku_store::Db;
use shinchaku_store::notifications::{NotificationRow, Recipient};

use self::daily_report::{checked_schedule, daily_time};
use crate::context::{Context, Mode};
use crate::entries::STORY_TIME;
use crate::error::{Error, Result};
use crate::lookup::find;
use crate::options::checked_query;
use crate::paging::Window;
use crate::topics;

/// How often the outbox is looked at without cause: in a cluster another updater may have died with work in hand.
const LOOK_IN_A_CLUSTER: Duration = Duration::from_secs(3);
const LOOK_ALONE: Duration = Duration::from_secs(60);
/// A recipient that has failed for this long needs a person.
const FAILING_TOO_LONG: Duration = Duration::from_hours(2);

/// Where news is sent.
#[derive(Clone, Copy)]
pub struct Notifications<'a> {
    context: &'a Context,
}

impl<'a> Notifications<'a> {
    pub fn new(context: &'a Context) -> Self {
        Notifications { context }
    }

    pub async fn list(self, paging: &Paging) -> Result<Page<Notification>> {
        let (window, mut db) = (Window::of(paging)?, self.context.store.read().await?);
        let (rows, owed) = (store::notifications::all(&mut db).await?, store::outbox::pending_counts(&mut db).await?);
        let rows = rows.iter().filter(|row| row.id > window.start(false));
        let shown = rows.map(|row| show(row, owed.get(&row.id).copied().unwrap_or(0))).collect();
        Ok(window.page(shown, |notification| notification.id.clone()))
    }

    pub async fn add(self, request: NewNotification) -> Result<Notification> {
        let NewNotification { url, format, sources: names, tags, include, once, on, secret, allow_private, .. } =
            request;
        let NewNotification { query, topic, at, time_zone, lang, keys, .. } = request;
        let format = format.or(keys.as_ref().map(|_| Channel::WebPush));
        let (url, format) = notify::checked_address(&url, format).map_err(Error::invalid)?;
        let subscription = self.checked_subscription(format, keys).await?;
        let secret = match (format, secret) {
            (Channel::Webhook, given) => Some(notify::checked_secret(given).map_err(Error::invalid)?),
            (_, None) => None,
            (_, Some(_)) => return Err(Error::invalid(format!("secret: only a webhook is signed, not {format}"))),
        };
        let (tags, include) = (words("tags", tags)?, words("include", include)?);
        let on = if on.is_empty() { vec![Event::New, Event::Problem] } else { distinct(on) };
        let report = match on.contains(&Event::Report) {
            true => Some(checked_schedule(at, time_zone, lang)?),
            false if at.is_none() && lang.is_none() => None,
            false => return Err(Error::invalid("`at` and `lang` are for reports; add `--on report`")),
        };
        query.as_deref().map(checked_query).transpose()?;
        let mut sources = Vec::new();
        for name in &names {
            sources.push(find(&mut self.context.store.read().await?, name).await?.id);
        }
        if once {
            crate::stories::catch_up(self.context, STORY_TIME).await?;
        }
        let mut tx = self.context.store.write().await?;
        let (sources, topic) = (distinct(sources), topics::stored_name(&mut tx, topic.as_deref()).await?);
        let recipient = Recipient {
            url,
            format,
            secret,
            allow_private,
            sources,
            tags,
            include,
            once,
            on,
            query,
            topic,
            report,
            subscription,
        };
        web_push::remove_earlier(&mut tx, &recipient).await?;
        let row = store::notifications::add(&mut tx, recipient).await?;
        // So the first report covers a whole day, as every later one does.
        if let Some(start) = daily_time(&row.recipient).map(|daily| daily.latest(tx.now)) {
            store::notifications::set_reported(&mut tx, row.id, start).await?;
        }
        tx.commit().await?;
        self.context.digest_wanted.notify_one();
        Ok(Notification { secret: row.recipient.secret.clone(), ..show(&row, 0) })
    }

    /// Its pending messages are not sent.
    pub async fn remove(self, id: &str) -> Result<Notification> {
        let row = known(&mut self.context.store.read().await?, id).await?;
        let mut tx = self.context.store.write().await?;
        let owed = store::outbox::pending_counts(&mut tx).await?.remove(&row.id).unwrap_or(0);
        store::notifications::delete(&mut tx, row.id).await?;
        tx.commit().await?;
        Ok(show(&row, owed))
    }

    /// Sends a message at once, past the outbox. A recipient of reports gets that of the last 24 hours.
    pub async fn test(self, id: &str) -> Result<NotificationTest> {
        let row = known(&mut self.context.store.read().await?, id).await?;
        let (id, recipient, mut remark) = (row.id, row.recipient.clone(), None);
        let message = Some(format!("This is a test of notification {id}. News will arrive here."));
        let address = notify::shown(&recipient);
        let messages = match recipient.report {
            Some(_) => self.report_messages(&recipient, crate::why::period(&Default::default(), Time::now())?).await?,
            None => notify::compose(&Notice { message, ..Notice::new(Topic::Test, Time::now()) }, recipient.format),
        };
        for outgoing in messages {
            match notify::send(&recipient, &outgoing, self.context.settings()).await {
                Ok(refusals) => remark = refusals,
                Err(failure) => {
                    let message = format!("the test message did not reach {address}: {}", failure.cause);
                    return Ok(NotificationTest { delivered: false, message });
                }
            }
        }
        let mut tx = self.context.store.write().await?;
        // A person who tests has usually just mended the recipient, so its pending messages skip their back-off.
        store::outbox::resume(&mut tx, id).await?;
        let mended =
            NotificationRow { failures: 0, last_error: remark.clone(), failing_since: None, is_gone: false, ..row };
        store::outbox::note_attempt(&mut tx, &mended).await?;
        tx.commit().await?;
        self.context.dispatcher.wake();
        let but = remark.map(|remark| format!(", but {remark}")).unwrap_or_default();
        Ok(NotificationTest { delivered: true, message: format!("A test message was delivered to {address}{but}.") })
    }

    /// Pending and recent deliveries, newest first.
    pub async fn deliveries(self, paging: &Paging) -> Result<Page<Delivery>> {
        let window = Window::of(paging)?;
        let deliveries =
            store::outbox::before(&mut self.context.store.read().await?, window.start(true), window.reach()).await?;
        Ok(window.page(deliveries, |delivery| delivery.id.clone()))
    }

    /// Puts a parked notification back in the outbox, for another day under the same `webhook-id`.
    pub(crate) async fn enqueue_again(self, payload: &[u8]) -> Result<()> {
        let ParkedMessage { notification, outgoing } = serde_json::from_slice(payload).map_err(Error::internal)?;
        let mut tx = self.context.store.write().await?;
        if store::notifications::get(&mut tx, notification).await?.is_none() {
            return Err(Error::not_found(format!("notification {notification} has been removed")));
        }
        store::outbox::enqueue(&mut tx, notification, vec![outgoing]).await?;
        store::outbox::resume(&mut tx, notification).await?;
        tx.commit().await?;
        self.context.deliver_before_leaving();
        self.context.dispatcher.wake();
        Ok(())
    }

    /// In a server, delivers notifications and makes digests and reports until the shutdown.
    pub(crate) async fn keep_notifying(self) {
        let look_every = match self.context.mode {
            Mode::Command => return,
            Mode::Serve => LOOK_ALONE,
            Mode::Cluster => LOOK_IN_A_CLUSTER,
        };
        let digests = async {
            while !self.context.stage.shutdown.is_cancelled() {
                self.context.outages.retry_and_log("the digest", || self.enqueue_digests(Time::now())).await;
                let reports = self.context.outages.retry_and_log("the report", || self.enqueue_reports(Time::now()));
                let wait = reports.await.flatten().map_or(LOOK_ALONE, |next| next.since(Time::now()).min(LOOK_ALONE));
                tokio::select! { _ = self.context.pause(wait) => {}, () = self.context.digest_wanted.notified() => {} }
            }
        };
        tokio::join!(self.context.dispatcher.run(look_every), digests);
    }

    /// At the end of a command that has stored something, tries once to deliver what is pending.
    pub(crate) async fn notify_before_leaving(self) {
        if self.context.mode == Mode::Command && self.context.delivers.load(Ordering::Relaxed) {
            self.context.outages.retry_and_log("the digest", || self.enqueue_digests(Time::now())).await;
            self.context.outages.retry_and_log("the report", || self.enqueue_reports(Time::now())).await;
            self.context.dispatcher.last_pass().await;
        }
    }
}

/// The notifications that are gone, or have failed for hours.
pub(crate) async fn failing_recipients(db: &mut Db, now: Time) -> Result<Vec<Problem>> {
    let problem = |row: NotificationRow| {
        let since = row.failing_since.filter(|since| row.is_gone || now.since(*since) >= FAILING_TOO_LONG)?;
        let (id, address, cause) = (row.id, notify::shown(&row.recipient), row.last_error.unwrap_or_default());
        Some(Problem {
            source: None,
            name: format!("notification {id}"),
            state: State::Failed,
            reason: row.is_gone.then_some(Reason::Gone),
            since,
            message: format!("nothing has reached {address} since {}: {cause}", since.plain()),
            action: format!("shinchaku notify {} {id}", if row.is_gone { "remove" } else { "test" }),
        })
    };
    Ok(store::notifications::all(db).await?.into_iter().filter_map(problem).collect())
}

async fn known(db: &mut Db, id: &str) -> Result<NotificationRow> {
    let unknown = || Error::not_found(format!("no notification has the id {id:?}; `shinchaku notify list` shows them"));
    store::notifications::get(db, id.parse().map_err(|_| unknown())?).await?.ok_or_else(unknown)
}

fn show(row: &NotificationRow, owed: u64) -> Notification {
    let Recipient { format, sources, tags, include, once, on, query, topic, report, .. } = row.recipient.clone();
    let (id, url, last_error) = (row.id.to_string(), notify::shown(&row.recipient), row.last_error.clone());
    Notification {
        id,
        url,
        format,
        sources,
        tags,
        include,
        once,
        on,
        query,
        topic,
        report,
        secret: None,
        owed,
        last_error,
    }
}

/// A blank word is refused: dropping it could turn a choice into everything.
fn words(field: &str, words: Vec<String>) -> Result<Vec<String>> {
    let trimmed = words.iter().map(|word| crate::options::filled(field, word));
    Ok(distinct(trimmed.collect::<Result<_>>()?))
}

fn distinct<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort_unstable();
    values.dedup();
    values
}
