//! Redirects, secrets and the address guard.

use shinchaku_shared::message::Finding;
use shinchaku_shared::outcome::Reason;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::rig::{Rig, job};
use crate::site::{FEED, Site, listener, redirect, reply};

#[tokio::test]
async fn a_move_is_permanent_only_if_every_hop_is() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let feed = site.serve("/feed", reply(200, FEED).with("link", "</hub>; rel=hub"));
    site.serve("/b", redirect(308, "feed#top"));
    for (status, permanent) in [(301, true), (302, false)] {
        let fetch = rig.poll(&job(&site.serve("/a", redirect(status, "/b")))).await.document().fetch;
        assert_eq!((fetch.redirected_to.as_ref(), fetch.permanent), (Some(&feed), permanent));
        assert_eq!(fetch.hub.unwrap().path(), "/hub");
    }
}

#[tokio::test]
async fn validators_are_not_shown_to_another_target_of_a_redirect() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let [old, new] = ["/2025.xml", "/2026.xml"].map(|path| site.serve(path, reply(200, FEED).with("etag", "1")));
    let next = rig.commit(&job(&site.serve("/feed", redirect(302, old)))).await;
    assert_eq!(rig.poll(&next).await.report().finding, Finding::NotModified);
    site.serve("/feed", redirect(302, &new));
    assert_eq!(rig.poll(&next).await.document().url, new);
}

#[tokio::test]
async fn redirects_end_at_the_limit_and_stay_on_the_web() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let (failure, _) = rig.poll(&job(&site.serve("/loop", redirect(302, "/loop")))).await.failure();
    assert_eq!((failure.reason, site.paths().len()), (Reason::TooManyRedirects, 1 + 11));
    let (failure, _) = rig.poll(&job(&site.serve("/away", redirect(302, "data:,x")))).await.failure();
    assert_eq!(failure.reason, Reason::HttpStatus);
}

#[tokio::test]
async fn secrets_go_to_the_sources_own_origin_only() {
    let (home, mut rig) = (Site::start().await, Rig::start(&["--contact", "ops@example.com"]));
    let other_port = Site::on(TcpListener::bind((home.base.host_str().unwrap(), 0)).await.unwrap());
    home.serve("/b", redirect(302, other_port.serve("/feed", reply(200, FEED))));
    let mut url = home.serve("/a", redirect(302, "/b"));
    url.set_username("me").and(url.set_password(Some("p@ss"))).unwrap();
    let mut job = job(&url);
    job.access.headers = vec![("X-Key".into(), "k".into())];

    let document = rig.poll(&job).await.document();
    assert_eq!(home.header("authorization").unwrap(), "Basic bWU6cEBzcw==");
    assert_eq!(home.header("x-key").unwrap(), "k");
    assert_eq!((other_port.header("authorization"), other_port.header("x-key")), (None, None));
    assert!(other_port.header("user-agent").unwrap().ends_with("(+ops@example.com)"));
    assert!(!format!("{document:?}").contains("p%40ss"));
}

#[tokio::test]
async fn a_private_host_is_reached_only_by_the_source_that_is_allowed_it() {
    let mut rig = Rig::start(&["--allow-private", "false"]);
    let (site, neighbour) = (Site::on(TcpListener::bind("127.0.0.1:0").await.unwrap()), Site::start().await);
    let mut url = site.serve("/feed", reply(200, FEED));
    for host in ["127.0.0.1", "localhost"] {
        url.set_host(Some(host)).unwrap();
        let mut allowed = job(&url);
        allowed.access.allow_private = true;
        rig.poll(&allowed).await.document();
        let requests = site.hits().len();
        assert_eq!(rig.poll(&job(&url)).await.failure().0.reason, Reason::PrivateAddress);
        assert_eq!(site.hits().len(), requests);
    }

    let mut led_away = job(&site.serve("/away", redirect(302, neighbour.serve("/feed", reply(200, FEED)))));
    led_away.access.allow_private = true;
    assert_eq!(rig.poll(&led_away).await.failure().0.reason, Reason::PrivateAddress);
    assert!(neighbour.hits().is_empty());
}

#[tokio::test]
async fn a_kept_connection_that_the_server_drops_is_no_failure() {
    let (listener, mut rig) = (listener().await, Rig::start(&["--host-delay", "50ms"]));
    let url = format!("http://{}/feed", listener.local_addr().unwrap()).parse().unwrap();
    // Answers the first request on each connection, and hangs up on the second.
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(async move {
                let mut lines = BufReader::new(socket).lines();
                while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
                lines.get_mut().write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<rss/>").await.unwrap();
                let _ = lines.next_line().await;
            });
        }
    });
    assert_eq!(rig.poll(&job(&url)).await.document().body.bytes, "<rss/>");
}
