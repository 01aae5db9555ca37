//! Daily reports follow each other without overlap or hole, whoever makes them and whenever.

use serde_json::Value;
use shinchaku_records::{Event, NewNotification};
use shinchaku_shared::time::{DAY, Time};
use shinchaku_store as store;

use super::on_both;
use super::rig::{Rig, feed};
use crate::{Mode, Notifications};

/// The reports in the outbox, oldest first.
async fn reports(rig: &Rig) -> Vec<Value> {
    let due =
        store::outbox::next_due(&mut rig.context.store.read().await.unwrap(), 1, Time(i64::MAX), 100).await.unwrap();
    let bodies = due.iter().map(|pending| serde_json::from_str::<Value>(&pending.message.body).unwrap());
    bodies.map(|body| body["report"].clone()).collect()
}

async fn each_period_is_reported_once_by_one_of_two_updaters_and_downtime_leaves_no_hole(rig: &Rig) {
    let (other, now) = (rig.another(Mode::Command).await.unwrap(), Time::now());
    let zone = shinchaku_shared::time::zone("Asia/Tokyo").unwrap();
    let request = NewNotification {
        url: "https://hooks.example/report".into(),
        on: vec![Event::Report],
        at: Some((now + DAY / 2).in_zone(&zone).strftime("%H:%M").to_string()),
        time_zone: Some("Asia/Tokyo".into()),
        ..NewNotification::default()
    };
    Notifications::new(&rig.context).add(request).await.unwrap();
    let source = rig.add("maker", "feed").await;
    rig.poll(source, &feed("a")).await;
    rig.poll(source, &feed("abc")).await;

    for (days, expected) in [(0, 0), (1, 1), (1, 1), (2, 2), (6, 3)] {
        let [one, two] =
            [&rig.context, &other].map(|updater| Notifications::new(updater).enqueue_reports(now + DAY * days));
        tokio::try_join!(one, two).unwrap();
        assert_eq!(reports(rig).await.len(), expected, "after {days} days");
    }
    let reports = reports(rig).await;
    assert!(reports.windows(2).all(|pair| pair[0]["why"]["to"] == pair[1]["why"]["from"]), "{reports:#?}");
    assert_eq!(reports.iter().map(|report| report["new"].as_u64().unwrap()).collect::<Vec<_>>(), [2, 0, 0]);
}

on_both!(each_period_is_reported_once_by_one_of_two_updaters_and_downtime_leaves_no_hole);
