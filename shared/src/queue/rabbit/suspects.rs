//! Finding the message that kills its worker, without blaming its neighbours.
//!
//! When a worker dies, RabbitMQ delivers again all that it held, and says no more than that. So such a message is
//! published anew with a count of deaths. After a few, its pack is taken apart and moved to the lane's queue of
//! suspects, of which a worker holds only one at a time. A suspect that goes on being in hand at deaths is parked.

use futures_util::future::join_all;

use super::envelope::Envelope;
use super::link::Link;
use super::publishing::{self, SENT};
use super::topology;
use crate::queue::Lane;
use crate::time::Time;

const DEATHS: &str = "shinchaku-deaths";
const SUSPECT_FROM: u32 = 3;
const GUILTY_FROM: u32 = 7;

/// What to do with a message that is delivered again.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    /// An outage explains it.
    Cleared,
    Mark {
        deaths: u32,
    },
    Park {
        deaths: u32,
    },
}

/// `outage` is when the last outage that this process lived through ended.
pub(super) fn judge(envelope: &Envelope, outage: Option<Time>) -> Verdict {
    if outage.is_some_and(|ended| envelope.number(SENT).is_none_or(|sent| Time(sent) <= ended)) {
        return Verdict::Cleared;
    }
    let before = envelope.number(DEATHS).and_then(|deaths| u32::try_from(deaths).ok()).unwrap_or(0);
    match before.saturating_add(1) {
        deaths @ GUILTY_FROM.. => Verdict::Park { deaths },
        deaths => Verdict::Mark { deaths },
    }
}

pub(super) fn is_marked(envelope: &Envelope) -> bool {
    envelope.number(DEATHS).is_some()
}

/// Publishes a message anew with its count. `payloads` are its contents.
pub(super) async fn mark(link: &Link, lane: Lane, envelope: Envelope, payloads: &[bytes::Bytes], deaths: u32) {
    let counted = |envelope| publishing::persistent(envelope).with_number(DEATHS, deaths.into());
    if deaths < SUSPECT_FROM {
        return publishing::publish(link, lane.as_str(), &counted(envelope)).await;
    }
    let queue = topology::suspects(lane);
    let moves = payloads.chunks(1).map(async |payload| {
        let alone = Envelope::seal(payload, publishing::limit(lane)).await.unwrap_or_else(|_| envelope.clone());
        publishing::publish(link, &queue, &counted(alone)).await;
    });
    join_all(moves).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_clears_only_what_was_sent_before_it_ended() {
        let envelope = Envelope::default().with_number(SENT, 100).with_number(DEATHS, 6);
        assert_eq!(judge(&envelope, Some(Time(200))), Verdict::Cleared);
        assert_eq!(judge(&envelope, Some(Time(50))), Verdict::Park { deaths: 7 });
        assert_eq!(judge(&Envelope::default(), None), Verdict::Mark { deaths: 1 });
    }
}
