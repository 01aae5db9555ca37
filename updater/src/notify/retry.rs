//! What comes of an attempt: the delivery is done, is tried again later, or is parked.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_records::{DeadMessage, DeliveryState};
use shinchaku_shared::message::Role;
use shinchaku_shared::time::Time;

use super::send::Undelivered;
use crate::store::{Letter, NotificationRow, Owed, Result, Tx};

/// The `queue` of a parked notification.
pub(crate) const QUEUE: &str = "shinchaku.notifications";

pub(super) const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const GIVE_UP_AFTER: Duration = Duration::from_secs(86_400);

/// The payload of a parked notification, as JSON.
#[derive(Serialize, Deserialize)]
pub(crate) struct ParkedLetter {
    pub notification: i64,
    pub letter: Letter,
}

/// The wait after so many attempts. `jitter` is from 0 to 1.
fn back_off(attempts: u32, jitter: f64) -> Duration {
    let doubled = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(attempts.saturating_sub(1)));
    doubled.min(LONGEST_WAIT).mul_f64(1.0 - jitter / 5.0)
}

impl Undelivered {
    /// How long the recipient asks to be left alone, within reason.
    pub(super) fn rest(&self) -> Option<Duration> {
        self.retry_after.map(|wait| wait.clamp(FIRST_WAIT, LONGEST_WAIT))
    }
}

pub(super) async fn record(
    tx: &mut Tx,
    notification: &mut NotificationRow,
    mut owed: Owed,
    failure: Option<&Undelivered>,
) -> Result<()> {
    let (now, cause, delivery) = (tx.now, failure.map(|failure| failure.cause.clone()), &mut owed.delivery);
    (delivery.attempts, delivery.last_attempt, delivery.last_error) = (delivery.attempts + 1, Some(now), cause.clone());
    match failure {
        None => (delivery.state, delivery.next_attempt) = (DeliveryState::Delivered, None),
        // The whole recipient rests, and the letter keeps its place.
        Some(failure) if failure.rest().is_some() => {}
        Some(_) => delivery.next_attempt = Some(now + back_off(delivery.attempts, fastrand::f64())),
    }
    tx.update_delivery(&owed).await?;
    if let Some(cause) = &cause {
        for expired in tx.owed_since(notification.id, now - GIVE_UP_AFTER).await? {
            park(tx, expired, cause, now).await?;
        }
    } else if notification.failures > 1 {
        // It is back after an outage. One failure alone may be the letter's own, which must not hold up the rest.
        tx.hasten_deliveries(notification.id).await?;
    }
    notification.failures = if cause.is_some() { notification.failures.saturating_add(1) } else { 0 };
    tx.note_attempt(notification.id, notification.failures, cause).await?;
    tx.trim_deliveries(notification.id).await
}

async fn park(tx: &mut Tx, mut owed: Owed, cause: &str, at: Time) -> Result<()> {
    let delivery = &mut owed.delivery;
    (delivery.state, delivery.next_attempt, delivery.last_error) = (DeliveryState::Parked, None, Some(cause.into()));
    tx.update_delivery(&owed).await?;
    let Owed { id, notification, delivery, letter } = owed;
    tracing::warn!("a message for notification {notification} has failed for a day, and is parked: {cause}");
    let payload = serde_json::to_vec(&ParkedLetter { notification, letter }).unwrap_or_default();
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
    tx.park(id, message, payload).await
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
}
