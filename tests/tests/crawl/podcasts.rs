//! Podcasts: their episodes' media, and their moves.

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, has};

fn show(channel: &str, episodes: u8) -> Page {
    let episode = |n| {
        format!("<item><guid>{n}</guid><itunes:image href='/{n}.jpg'/><itunes:duration>45:30</itunes:duration></item>")
    };
    let episodes: String = (1..=episodes).map(episode).collect();
    Page::new("application/rss+xml", format!("<rss><channel><title>Show</title>{channel}{episodes}</channel></rss>"))
}

async fn an_episode_has_its_image_its_duration_and_its_sources_name(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    add(&shinchaku, &site.put("/show", show("", 1)), &[]).await;
    let expected = json!({"image": site.url("/1.jpg"), "duration_seconds": 2730, "source_name": "Show"});
    has(&shinchaku.record(&["entries"]).await, expected);
    shinchaku.record(&["edit", "Show", "--name", "Renamed"]).await;
    has(&shinchaku.record(&["entries"]).await, json!({"source_name": "Renamed"}));
}

async fn a_new_feed_url_gives_the_new_episodes_and_becomes_the_sources_url(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    add(&shinchaku, &site.put("/old", show("", 1)), &[]).await;
    let new = site.put("/new", show("", 2));
    site.put("/old", show(&format!("<itunes:new-feed-url>{new}</itunes:new-feed-url>"), 1));
    for new in [1, 0, 0] {
        has(&shinchaku.record(&["poll", "--all"]).await, json!({"new": new}));
    }
    has(&shinchaku.record(&["sources"]).await, json!({"url": new}));
}

both_ways!(
    an_episode_has_its_image_its_duration_and_its_sources_name,
    a_new_feed_url_gives_the_new_episodes_and_becomes_the_sources_url,
);
