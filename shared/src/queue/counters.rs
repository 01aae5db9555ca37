//! What a process has done with messages, for `/metrics`.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

use super::Lane;

type ByQueue = Family<[(&'static str, &'static str); 1], Counter>;

#[derive(Default)]
pub(super) struct Counters {
    sent: ByQueue,
    done: ByQueue,
    failed: ByQueue,
    parked: ByQueue,
}

impl Counters {
    pub(super) fn sent(&self, lane: Lane) {
        count(&self.sent, lane);
    }

    pub(super) fn done(&self, lane: Lane) {
        count(&self.done, lane);
    }

    pub(super) fn failed(&self, lane: Lane) {
        count(&self.failed, lane);
    }

    pub(super) fn parked(&self, lane: Lane) {
        count(&self.parked, lane);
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

fn count(family: &ByQueue, lane: Lane) {
    family.get_or_create(&[("queue", lane.as_str())]).inc();
}
