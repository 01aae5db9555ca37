//! What a process has done with messages, for `/metrics`.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

use super::QueueName;

type ByQueue = Family<[(&'static str, &'static str); 1], Counter>;

#[derive(Default)]
pub(super) struct Counters {
    sent: ByQueue,
    done: ByQueue,
    failed: ByQueue,
    parked: ByQueue,
}

impl Counters {
    pub(super) fn sent(&self, queue_name: QueueName) {
        count(&self.sent, queue_name);
    }

    pub(super) fn done(&self, queue_name: QueueName) {
        count(&self.done, queue_name);
    }

    pub(super) fn failed(&self, queue_name: QueueName) {
        count(&self.failed, queue_name);
    }

    pub(super) fn parked(&self, queue_name: QueueName) {
        count(&self.parked, queue_name);
    }

    pub(super) fn register(&self, registry: &mut Registry) {
        for (name, help, family) in [
            ("messages_sent", "Messages that a queue took from this process", &self.sent),
            ("messages_done", "Messages that this process handled", &self.done),
            ("messages_failed", "Attempts at a message that failed in this process", &self.failed),
            ("messages_parked", "Messages that this process parked", &self.parked),
        ] {
            registry.register(name, help, family.clone());
        }
    }
}

fn count(family: &ByQueue, queue_name: QueueName) {
    family.get_or_create(&[("queue", queue_name.as_str())]).inc();
}
