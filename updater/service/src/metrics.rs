//! The figures at `/metrics`.

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::error::{Error, Result};
use crate::poll_metrics::Labels;
use crate::status::Health;

impl Health<'_> {
    /// In the OpenMetrics text format. While the database is down, `shinchaku_database_up` is 0 and its figures are absent.
    pub async fn metrics(self) -> Result<String> {
        let mut registry = Registry::with_prefix("shinchaku");
        registry.register("polls", "Polls and pushes stored by this process", self.context.metrics.polls.clone());
        registry.register("new_entries", "Entries stored by this process", self.context.metrics.new_entries.clone());
        self.context.stage.queue.register(&mut registry);
        let mut gauge = |name: &str, help: &str, values: Vec<(Labels, u64)>| {
            let family = Family::<Labels, Gauge>::default();
            for (labels, value) in values {
                family.get_or_create(&labels).set(value.try_into().unwrap_or(i64::MAX));
            }
            registry.register(name, help, family);
        };
        let one = |value| vec![(Vec::new(), value)];
        let status = self.status().await;
        gauge("database_up", "Whether the database answers", one(status.is_ok().into()));
        if let Ok(status) = status {
            gauge("sources", "Sources", one(status.sources));
            gauge("entries", "Entries", one(status.entries));
            gauge("problems", "Problems that need attention", one(status.problems));
            gauge("dead", "Parked messages", one(status.dead));
            gauge("schedule_lag_seconds", "How long the most overdue source has waited", one(status.lag_seconds));
            let depths =
                status.queues.into_iter().filter_map(|queue| Some((vec![("queue", queue.name)], queue.depth?)));
            gauge("queue_depth", "Messages that wait on a queue", depths.collect());
            let heard = status.workers.iter().map(|worker| {
                // The encoder escapes nothing, and a worker names itself.
                let name = worker.name.replace(['"', '\\', '\n'], "_");
                (vec![("role", worker.role.to_string()), ("name", name)], worker.last_heard.0.unsigned_abs() / 1000)
            });
            gauge("worker_last_heard_timestamp_seconds", "When a worker was last heard from", heard.collect());
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).map_err(Error::internal)?;
        Ok(text)
    }
}
