//! What the cache keeps for each URL that is polled.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::{Digest, Stamp, TargetId};
use shinchaku_shared::message::{Receipt, Validators};

use super::{Cache, Entry, decode};

/// Lets the records of removed sources go. A source that stays unchanged for this long is read in full once.
const KEEP: Duration = Duration::from_hours(60 * 24);

/// The last committed document. Only a receipt writes one.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub stamp: Stamp,
    pub validators: Validators,
    pub body_hash: Option<Digest>,
    pub seen: Vec<Digest>,
}

/// The body hash of some bytes on the wire, so that the same bytes need not be decompressed again.
/// It is true of those bytes whatever becomes of them, and so needs no receipt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hashed {
    pub wire: Digest,
    /// Where the bytes came from. The body hash covers it.
    pub place: Digest,
    pub body_hash: Digest,
    pub bytes: u64,
}

fn record_key(target: TargetId) -> String {
    format!("record:{target}")
}

fn hashed_key(target: TargetId) -> String {
    format!("hashed:{target}")
}

impl Cache {
    /// The target's record, if it has this stamp, and the last body that was hashed for it.
    pub(crate) async fn recall(&self, target: TargetId, stamp: Stamp) -> (Option<Record>, Option<Hashed>) {
        let mut values = self.get_all(&[record_key(target), hashed_key(target)]).await.into_iter();
        let record = decode::<Record>(values.next().flatten()).filter(|record| record.stamp == stamp);
        (record, decode(values.next().flatten()))
    }

    pub(crate) async fn note(&self, target: TargetId, hashed: Hashed) {
        self.put(vec![Entry::new(hashed_key(target), &hashed, KEEP)]).await;
    }

    /// Applies receipts in their order. A race with another fetcher can only leave an old stamp, which is a miss.
    pub(crate) async fn apply(&self, receipts: Vec<Receipt>) {
        let renewed: Vec<_> = receipts.iter().filter(|it| it.document.is_none()).map(|it| it.target).collect();
        let values = self.get_all(&renewed.iter().copied().map(record_key).collect::<Vec<_>>()).await;
        let mut stored: HashMap<TargetId, Record> =
            renewed.into_iter().zip(values).filter_map(|(target, value)| Some((target, decode(value)?))).collect();
        let mut changed = HashMap::new();
        for Receipt { target, stamp, validators, document } in receipts {
            if let Some(document) = document {
                changed
                    .insert(target, Record { stamp, validators, body_hash: document.body_hash, seen: document.seen });
            } else if let Some(record) = changed.get_mut(&target) {
                if record.stamp == stamp {
                    record.validators = validators;
                }
            } else if stored.get(&target).is_some_and(|record| record.stamp == stamp) {
                changed.extend(stored.remove(&target).map(|record| (target, Record { validators, ..record })));
            }
        }
        self.put(changed.iter().map(|(target, record)| Entry::new(record_key(*target), record, KEEP)).collect()).await;
    }
}
