//! When a redirect becomes a source's address, and which addresses are refused.

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, add_feed, has, import, mentions, news, polls_on_record};

async fn a_permanent_redirect_is_adopted_after_three_good_polls_in_a_row(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::start(way).await, Site::new(), Site::on_host(2));
    let new = other.put("/feed", news(0..2));
    let old = site.put("/feed", Page::redirect(301, &new));
    let feed = add_feed(&shinchaku, &old).await;
    other.put("/feed", Page::html("<html>This domain is for sale</html>"));
    has(&feed.poll().await, json!({"reason": "not_a_feed"}));
    other.put("/feed", news(0..2));
    for url in [&old, &old, &new] {
        has(&feed.poll().await, json!({"outcome": "unchanged"}));
        has(&feed.source().await, json!({"url": url}));
    }
    site.remove("/feed");
    has(&feed.poll().await, json!({"url": new, "outcome": "unchanged"}));
    assert_eq!(add(&shinchaku, &old, &[]).await.id, feed.id, "the old address still names it");
}

async fn a_temporary_redirect_is_never_adopted(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    site.put("/step", Page::redirect(302, &site.put("/today", news(0..2))));
    let url = site.put("/feed", Page::redirect(301, "/step"));
    let feed = add_feed(&shinchaku, &url).await;
    for _ in 0..3 {
        has(&feed.poll().await, json!({"outcome": "unchanged"}));
    }
    has(&feed.source().await, json!({"url": url}));
}

async fn a_typed_private_address_is_allowed_for_that_host_alone(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::new(way).await.without("ALLOW_PRIVATE"), Site::new(), Site::on_host(2));
    shinchaku.up().await;
    let feed = add(&shinchaku, &site.put("/feed", news(0..2)), &[]).await;
    has(&feed.added, json!({"allow_private": true, "last_poll": {"new": 2}}));
    site.put("/feed", Page::redirect(302, &other.put("/feed", news(0..3))));
    has(&feed.poll().await, json!({"outcome": "blocked", "reason": "private_address"}));
    assert!(other.log().is_empty());
}

async fn an_imported_private_address_is_never_requested(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.without("ALLOW_PRIVATE"), Site::new());
    shinchaku.up().await;
    let url = site.put("/feed", news(0..2));
    import(&shinchaku, &[url.replace("127.0.0.1", "localhost"), url]).await;
    for poll in polls_on_record(&shinchaku, 2).await {
        has(&poll, json!({"outcome": "blocked", "reason": "private_address"}));
        mentions(&poll["message"], "ALLOW_PRIVATE");
    }
    assert!(site.log().is_empty());
}

both_ways!(
    a_permanent_redirect_is_adopted_after_three_good_polls_in_a_row,
    a_temporary_redirect_is_never_adopted,
    a_typed_private_address_is_allowed_for_that_host_alone,
    an_imported_private_address_is_never_requested
);
