//! `--once`.

use serde_json::Value;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways};

use crate::full_text::{notified, notify};
use crate::steps::{add, each};

fn release(product: &str) -> String {
    format!(
        "<p>Acme recalls its {product} detergent, because some bottles may leak.</p>\
         <p>Customers who bought one can return it to any shop for a full refund, with or without a receipt.</p>\
         <p>No injuries have been reported, and the company has changed the supplier of its caps.</p>"
    )
}

fn item(id: &str, content: String) -> Item {
    Item { title: Some("Recall".into()), content: Some(content), ..Item::new(id) }
}

async fn a_reprint_is_left_out_of_a_listing_that_has_its_original(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let maker = add(&shinchaku, &site.put("/maker", Page::rss(&[item("original", release("Alpha"))])), &[]).await;
    let items = [item("other", release("Beta")), item("reprint", release("Alpha") + "<p>Sent by Wire.</p>")];
    let wire = add(&shinchaku, &site.put("/wire", Page::rss(&items)), &[]).await;
    assert!(shinchaku.records(&["entries"]).await.iter().all(|entry| entry["story"].is_null()));

    assert_eq!(each(&shinchaku.records(&["entries", "--once"]).await, "id"), ["original", "other"]);
    let all = shinchaku.records(&["entries"]).await;
    let story = |id: &str| all.iter().find(|entry| entry["id"] == id).unwrap()["story"].clone();
    assert_eq!(
        [story("original"), story("other"), story("reprint")],
        [Value::Null, Value::Null, all[0]["cursor"].clone()]
    );

    assert_eq!(shinchaku.records(&["entries", "--once", "--source", &wire.id]).await.len(), 2);
    maker.run("edit", &["--exclude", "alpha"]).await;
    assert_eq!(shinchaku.records(&["entries", "--once"]).await.len(), 2);
}

async fn a_story_is_notified_once_when_only_its_pages_show_it(way: Way) {
    let (shinchaku, maker, wire) = (Shinchaku::start(way).await, Site::on_host(1), Site::on_host(2));
    notify(&shinchaku, &maker, "/once", &["--once"]).await;
    notify(&shinchaku, &maker, "/all", &[]).await;
    let original = maker.put("/1", Page::html(release("Alpha")));
    let credited = wire.put("/1", Page::html(format!("<link rel=canonical href={original}><p>A summary only.</p>")));
    let (copied, other) = (wire.put("/2", Page::html(release("Alpha"))), wire.put("/3", Page::html(release("Beta"))));

    for (site, links, count) in [(&maker, vec![&original], 1), (&wire, vec![&credited, &copied, &other], 4)] {
        let url = site.put("/sitemap.xml", Page::sitemap(&[]));
        let source = add(&shinchaku, &url, &["--kind", "sitemap", "--full-text"]).await;
        site.put("/sitemap.xml", Page::sitemap(&links.into_iter().map(|link| Item::at(link)).collect::<Vec<_>>()));
        source.poll().await;
        notified(&maker, "/all", count).await;
    }
    assert_eq!(each(&notified(&maker, "/once", 2).await, "link"), [&original, &other]);
}

both_ways!(
    a_reprint_is_left_out_of_a_listing_that_has_its_original,
    a_story_is_notified_once_when_only_its_pages_show_it
);
