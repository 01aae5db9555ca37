//! What comes of an attempt: the delivery is done, is tried again later, or is parked.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_records::{Channel, DeadMessage, DeliveryState};
use shinchaku_shared::message::Role;
use shinchaku_shared::time::Time;
use shinchaku_store as store;
use shinchaku_store::notifications::NotificationRow;
use shinchaku_store::outbox::{OutboxMessage, PendingDelivery};
use shinchaku_store::{Result, Tx};

use crate::send::{Fault, Undelivered};

/// The `queue` of a parked notification.
pub const QUEUE: &str = "shinchaku.notifications";

pub(super) const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// After a 429 with no `Retry-After`, the waits start this many doublings further on: at 8 seconds.
const RATE_LIMIT_HEAD_START: u32 = 3;
const GIVE_UP_AFTER: Duration = Duration::from_secs(86_400);

/// The payload of a parked notification, as JSON.
#[derive(Serialize, Deserialize)]
pub struct ParkedMessage {
    pub notification: i64,
    #[serde(rename = "letter")]
    pub outgoing: OutboxMessage,
}

/// The wait after so many attempts. `jitter` is from 0 to 1.
fn back_off(attempts: u32, jitter: f64) -> Duration {
    let doubled = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(attempts.saturating_sub(1)));
    doubled.min(LONGEST_WAIT).mul_f64(1.0 - jitter / 5.0)
}

/// How long nothing at all is sent to a recipient after this failure, which brings its count to `failures`.
pub(super) fn recipient_wait(failure: &Undelivered, failures: u32) -> Duration {
    let asked = failure.retry_after.map(|wait| wait.clamp(FIRST_WAIT, LONGEST_WAIT));
    match (&failure.fault, asked) {
        // Some services ban a client that goes on asking, and do not say for how long to wait.
        (Fault::RateLimited, None) => back_off(failures.saturating_add(RATE_LIMIT_HEAD_START), 0.0),
        // One failure alone may be the message's own, which must not hold up the rest.
        _ if failures < 2 => asked.unwrap_or_default(),
        _ => back_off(failures - 1, 0.0).max(asked.unwrap_or_default()),
    }
}

/// `outcome` is what [`crate::send`] returned.
pub(super) async fn record(
    tx: &mut Tx,
    notification: &mut NotificationRow,
    mut pending: PendingDelivery,
    outcome: std::result::Result<Option<String>, &Undelivered>,
) -> Result<()> {
    let (now, failure, delivery) = (tx.now, outcome.as_ref().err().copied(), &mut pending.delivery);
    if notification.recipient.format == Channel::WebPush && failure.is_some_and(|failure| failure.fault == Fault::Gone)
    {
        tracing::warn!("notification {} is removed, since its browser's subscription has ended", notification.id);
        return store::notifications::delete(tx, notification.id).await;
    }
    let remark = outcome.unwrap_or_else(|failure| Some(failure.cause.clone()));
    (delivery.attempts, delivery.last_attempt) = (delivery.attempts + 1, Some(now));
    delivery.last_error.clone_from(&remark);
    match failure {
        None => (delivery.state, delivery.next_attempt) = (DeliveryState::Delivered, None),
        // The whole recipient waits, and the message keeps its place.
        Some(failure) if failure.retry_after.is_some() || failure.fault == Fault::RateLimited => {}
        Some(_) => delivery.next_attempt = Some(now + back_off(delivery.attempts, fastrand::f64())),
    }
    let (fault, is_retry) = (failure.map(|failure| &failure.fault), delivery.attempts > 1);
    if let Some(Fault::SomeAddresses(settled)) = fault {
        pending.message.settled.clone_from(settled);
        store::outbox::update_message(tx, &pending).await?;
    }
    match failure {
        Some(failure) if failure.fault == Fault::Gone => park(tx, pending, &failure.cause, now).await?,
        _ => store::outbox::update(tx, &pending).await?,
    }
    if let Some(failure) = failure {
        for expired in store::outbox::pending_since(tx, notification.id, now - GIVE_UP_AFTER).await? {
            park(tx, expired, &failure.cause, now).await?;
        }
    } else if notification.failures > 1 {
        // It is back after an outage, so the messages that failed meanwhile need not wait out their own back-off.
        store::outbox::make_due(tx, notification.id).await?;
    }
    notification.failures = match fault {
        None | Some(Fault::SomeAddresses(_)) => 0,
        // A message that is refused again and again says nothing more about the recipient than it did the first time.
        Some(Fault::Message) if is_retry => notification.failures.max(1),
        Some(_) => notification.failures.saturating_add(1),
    };
    notification.failing_since = (notification.failures > 0).then(|| notification.failing_since.unwrap_or(now));
    (notification.last_error, notification.is_gone) = (remark, fault == Some(&Fault::Gone));
    store::outbox::note_attempt(tx, notification).await?;
    store::outbox::trim_history(tx, notification.id).await
}

async fn park(tx: &mut Tx, mut pending: PendingDelivery, cause: &str, at: Time) -> Result<()> {
    let delivery = &mut pending.delivery;
    (delivery.state, delivery.next_attempt, delivery.last_error) = (DeliveryState::Parked, None, Some(cause.into()));
    store::outbox::update(tx, &pending).await?;
    let PendingDelivery { id, notification, delivery, message: outgoing } = pending;
    tracing::warn!("a message for notification {notification} is not tried again, and is parked: {cause}");
    let payload = serde_json::to_vec(&ParkedMessage { notification, outgoing }).unwrap_or_default();
    let message = DeadMessage {
        id: String::new(),
        queue: QUEUE.into(),
        stage: Role::Updater.to_string(),
        source: delivery.source,
        poll: None,
        cause: cause.into(),
        attempts: delivery.attempts,
        at,
        bytes: payload.len() as u64,
        summary: format!("for notification {notification}: {}", delivery.summary),
    };
    store::dead::insert(tx, id, message, payload).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_from_a_second_to_an_hour() {
        let waits = [1, 2, 3, 12, 13, u32::MAX].map(|attempts| back_off(attempts, 0.0).as_secs());
        assert_eq!(waits, [1, 2, 4, 2048, 3600, 3600]);
        assert_eq!(back_off(13, 1.0).as_secs(), 2880);
    }

    #[test]
    fn a_recipient_waits_from_its_second_failure_and_at_once_when_it_is_rate_limited() {
        let waits = |fault, asked: Option<u64>| {
            let failure = Undelivered { cause: String::new(), fault, retry_after: asked.map(Duration::from_secs) };
            [1, 2, 3, 5, 99].map(|failures| recipient_wait(&failure, failures).as_secs())
        };
        assert_eq!(waits(Fault::Unreached, None), [0, 1, 2, 8, 3600]);
        assert_eq!(waits(Fault::RateLimited, None), [8, 16, 32, 128, 3600]);
        assert_eq!(waits(Fault::RateLimited, Some(3)), [3, 3, 3, 8, 3600]);
    }
}
