//! Podcasts that name a new address.

use shinchaku_shared::message::Finding;
use url::Url;

use crate::rig::{Rig, job};
use crate::site::{FEED, Reply, Site, redirect, reply};

fn naming(new: &Url) -> Reply {
    let element = format!("<itunes:new-feed-url>{new}</itunes:new-feed-url></channel>");
    reply(200, FEED.replace("</channel>", &element)).with("etag", "old")
}

#[tokio::test]
async fn a_new_feed_url_is_a_permanent_redirect_on_every_poll() {
    let (old, new, mut rig) = (Site::start().await, Site::start().await, Rig::start(&[]));
    let moved = new.serve("/show", reply(200, FEED).with("etag", "new"));
    let first = job(&old.serve("/show", naming(&moved)));
    assert_eq!(rig.poll(&first).await.document().url, moved);
    let next = rig.commit(&first).await;
    let report = rig.poll(&next).await.report();
    assert_eq!(report.finding, Finding::NotModified);
    assert_eq!((report.fetch.redirected_to, report.fetch.permanent), (Some(moved), true));
}

#[tokio::test]
async fn the_old_feed_is_read_with_a_warning_until_the_new_address_has_one() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let new = site.base.join("/new").unwrap();
    let old = site.serve("/old", naming(&new));
    for there in [reply(404, ""), reply(200, "<html><title>For sale</title></html>"), naming(&old)] {
        site.serve("/new", there);
        let document = rig.poll(&job(&old)).await.document();
        assert_eq!((&document.url, document.fetch.redirected_to), (&old, None));
        assert!(document.fetch.warnings[0].contains(new.as_str()));
    }
    let next = rig.commit(&job(&old)).await;
    site.serve("/new", reply(200, FEED));
    assert_eq!(rig.poll(&next).await.document().url, new);
}

#[tokio::test]
async fn a_feed_that_names_itself_has_not_moved() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    for named in [site.base.join("/show").unwrap(), site.serve("/alias", redirect(301, "/show"))] {
        let next = rig.commit(&job(&site.serve("/show", naming(&named)))).await;
        let report = rig.poll(&next).await.report();
        assert_eq!((report.finding, report.fetch.redirected_to), (Finding::NotModified, None));
    }
}
