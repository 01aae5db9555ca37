//! The queues as RabbitMQ knows them. RabbitMQ refuses a declaration that differs from an earlier one, so these names
//! and arguments never change.
//!
//! All are durable classic queues on the default exchange.
//!
//! | queue | messages | arguments |
//! |---|---|---|
//! | `shinchaku.jobs`, `.documents`, `.reports`, `.dead` | persistent | none: the broker keeps them short |
//! | each of those with `.suspects` added | persistent | none |
//! | `shinchaku.receipts` | transient | `x-max-length-bytes` 64 MiB |
//! | `shinchaku.heartbeats` | transient | `x-max-length` 1024, `x-message-ttl` 60 s |
//! | `shinchaku.leases`, `.inquiries` | transient, each with its own expiry | `x-max-length` 1024 |

use lapin::Channel;
use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable};

use crate::queue::Lane;

/// Where messages wait that were in hand when workers died, to be tried one at a time.
pub(super) fn suspects(lane: Lane) -> String {
    format!("{lane}.suspects")
}

pub(super) async fn declare(channel: &Channel) -> lapin::Result<()> {
    for &lane in Lane::ALL {
        for name in std::iter::once(lane.to_string()).chain(lane.is_kept().then(|| suspects(lane))) {
            channel.queue_declare(name.into(), QueueDeclareOptions::durable(), arguments(lane)).await?;
        }
    }
    Ok(())
}

fn arguments(lane: Lane) -> FieldTable {
    let limits: &[(&str, i32)] = match lane {
        Lane::Jobs | Lane::Documents | Lane::Reports | Lane::Dead => &[],
        Lane::Receipts => &[("x-max-length-bytes", 64 << 20)],
        Lane::Heartbeats => &[("x-max-length", 1024), ("x-message-ttl", 60_000)],
        Lane::Leases | Lane::Inquiries => &[("x-max-length", 1024)],
    };
    let mut arguments = FieldTable::default();
    arguments.insert("x-queue-type".into(), AMQPValue::LongString("classic".into()));
    for &(name, limit) in limits {
        arguments.insert(name.into(), AMQPValue::LongInt(limit));
    }
    arguments
}
