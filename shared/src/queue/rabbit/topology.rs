//! The queues as RabbitMQ knows them. RabbitMQ refuses a declaration that differs from an earlier one, so these names
//! and arguments never change.
//!
//! All are durable classic queues on the default exchange.
//!
//! | queue | messages | arguments |
//! |---|---|---|
//! | `shinchaku.jobs`, `.render-jobs`, `.documents`, `.reports`, `.dead` | persistent | none: the broker keeps them short |
//! | each of those with `.suspects` added | persistent | none |
//! | `shinchaku.receipts` | transient | `x-max-length-bytes` 64 MiB |
//! | `shinchaku.heartbeats` | transient | `x-max-length` 1024, `x-message-ttl` 60 s |
//! | `shinchaku.leases`, `.inquiries`, `.render-inquiries` | transient, each with its own expiry | `x-max-length` 1024 |

use lapin::Channel;
use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable};

use crate::queue::QueueName;

/// Where messages wait that were in hand when workers died, to be tried one at a time.
pub(super) fn quarantine(queue_name: QueueName) -> String {
    format!("{queue_name}.suspects")
}

pub(super) async fn declare(channel: &Channel) -> lapin::Result<()> {
    for &queue_name in QueueName::ALL {
        for name in
            std::iter::once(queue_name.to_string()).chain(queue_name.is_durable().then(|| quarantine(queue_name)))
        {
            channel.queue_declare(name.into(), QueueDeclareOptions::durable(), arguments(queue_name)).await?;
        }
    }
    Ok(())
}

fn arguments(queue_name: QueueName) -> FieldTable {
    let limits: &[(&str, i32)] = match queue_name {
        QueueName::Jobs | QueueName::RenderJobs | QueueName::Documents | QueueName::Reports | QueueName::Dead => &[],
        QueueName::Receipts => &[("x-max-length-bytes", 64 << 20)],
        QueueName::Heartbeats => &[("x-max-length", 1024), ("x-message-ttl", 60_000)],
        QueueName::Leases | QueueName::Inquiries | QueueName::RenderInquiries => &[("x-max-length", 1024)],
    };
    let mut arguments = FieldTable::default();
    arguments.insert("x-queue-type".into(), AMQPValue::LongString("classic".into()));
    for &(name, limit) in limits {
        arguments.insert(name.into(), AMQPValue::LongInt(limit));
    }
    arguments
}
