//! A URL that kills whichever process fetches it, under a supervisor that starts the process again at once.

use std::sync::Arc;
use std::time::Duration;

use shinchaku_tests::{Item, Page, Role, Shinchaku, Site, Way, both_ways, eventually};

use crate::rig::{import, parked, poll_of, publish, text, until_stored};

const NEIGHBOURS: u16 = 10;

both_ways!(what_kills_its_worker_is_parked_and_its_neighbours_are_not);

async fn what_kills_its_worker_is_parked_and_its_neighbours_are_not(way: Way) {
    let (killer, shinchaku) = (Site::new(), Arc::new(Shinchaku::new(way).await));
    let victim = Arc::downgrade(&shinchaku);
    let url = killer.handle("/feed", move |_| {
        victim.upgrade().inspect(|shinchaku| shinchaku.kill(Role::Fetcher));
        Page::empty(500)
    });
    // They are slow, and so in hand at the first deaths.
    let sites: Vec<Site> = (2..2 + NEIGHBOURS).map(Site::on_host).collect();
    let slow = Page::rss(&[Item::new("neighbour")]).delayed(Duration::from_millis(200));
    let urls = sites.iter().map(|site| site.put("/feed", slow.clone())).chain([url.clone()]);
    // One process could be killed before it has answered, so its command works in-process.
    if way == Way::Cluster {
        shinchaku.up().await;
    }
    import(&shinchaku, &urls.collect::<Vec<_>>()).await;

    let mut process = shinchaku.running(Role::Fetcher).pop();
    let is_parked = async || {
        if !process.as_ref().is_some_and(|process| process.is_running()) {
            process = Some(shinchaku.spawn(Role::Fetcher));
        }
        shinchaku.logs().contains("is parked")
    };
    eventually("the killer is parked", is_parked).await;
    let deaths = killer.requests("/feed").len();
    let message = parked(&shinchaku, 1).await.remove(0);
    assert!(text(&message["cause"]).contains("died"), "{message}");
    assert!(deaths <= 10, "it took {deaths} deaths");
    until_stored(&shinchaku, NEIGHBOURS.into()).await;
    let poll = poll_of(&shinchaku, &message).await;
    assert_eq!([&poll["url"], &poll["outcome"]], [&url, "failed"]);
    assert_eq!(killer.requests("/feed").len(), deaths, "it is left alone now");

    publish(&killer, "/feed", &["harmless"]);
    shinchaku.record(&["dead", "replay", "--all"]).await;
    until_stored(&shinchaku, usize::from(NEIGHBOURS) + 1).await;
    parked(&shinchaku, 0).await;
}
