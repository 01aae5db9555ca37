//! Finding the message that kills its worker, without blaming its neighbours.
//!
//! When a worker crashes, RabbitMQ delivers again all that it held, without saying which message was to blame. So such
//! a message is published anew with a crash count. After a few crashes, its pack is taken apart and moved to a
//! quarantine queue, from which a worker takes only one message at a time. A message that goes on being held at
//! crashes there is parked.

use futures_util::future::join_all;

use super::envelope::Envelope;
use super::link::Link;
use super::publishing::{self, SENT};
use super::topology;
use crate::queue::QueueName;
use crate::time::Time;

const CRASH_COUNT: &str = "shinchaku-deaths";
const QUARANTINE_FROM: u32 = 3;
const PARK_FROM: u32 = 7;

/// What to do with a message that is delivered again.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    /// An outage explains it.
    Cleared,
    Mark {
        crashes: u32,
    },
    Park {
        crashes: u32,
    },
}

/// `outage` is when the last outage that this process lived through ended.
pub(super) fn judge(envelope: &Envelope, outage: Option<Time>) -> Verdict {
    if outage.is_some_and(|ended| envelope.number(SENT).is_none_or(|sent| Time(sent) <= ended)) {
        return Verdict::Cleared;
    }
    let before = envelope.number(CRASH_COUNT).and_then(|crashes| u32::try_from(crashes).ok()).unwrap_or(0);
    match before.saturating_add(1) {
        crashes @ PARK_FROM.. => Verdict::Park { crashes },
        crashes => Verdict::Mark { crashes },
    }
}

pub(super) fn is_marked(envelope: &Envelope) -> bool {
    envelope.number(CRASH_COUNT).is_some()
}

/// Publishes a message anew with its count. `payloads` are its contents.
pub(super) async fn mark(
    link: &Link,
    queue_name: QueueName,
    envelope: Envelope,
    payloads: &[bytes::Bytes],
    crashes: u32,
) {
    let counted = |envelope| publishing::persistent(envelope).with_number(CRASH_COUNT, crashes.into());
    if crashes < QUARANTINE_FROM {
        return publishing::publish(link, queue_name.as_str(), &counted(envelope)).await;
    }
    let queue = topology::quarantine(queue_name);
    let moves = payloads.chunks(1).map(async |payload| {
        let alone = Envelope::seal(payload, publishing::limit(queue_name)).await.unwrap_or_else(|_| envelope.clone());
        publishing::publish(link, &queue, &counted(alone)).await;
    });
    join_all(moves).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_clears_only_what_was_sent_before_it_ended() {
        let envelope = Envelope::default().with_number(SENT, 100).with_number(CRASH_COUNT, 6);
        assert_eq!(judge(&envelope, Some(Time(200))), Verdict::Cleared);
        assert_eq!(judge(&envelope, Some(Time(50))), Verdict::Park { crashes: 7 });
        assert_eq!(judge(&Envelope::default(), None), Verdict::Mark { crashes: 1 });
    }
}
