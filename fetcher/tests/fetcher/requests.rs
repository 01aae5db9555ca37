//! Redirects, secrets and the address guard.

use shinchaku_shared::message::Finding;
use shinchaku_shared::outcome::Reason;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::rig::{GIVE_UP, Rig, job};
use crate::site::{FEED, Site, listener, read_head, redirect, reply};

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

#[tokio::test]
async fn raw_bytes_in_a_location_are_escaped_as_they_came() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    for (raw, escaped) in [(&b"actualit\xe9s"[..], "/actualit%E9s"), ("新着 1".as_bytes(), "/%E6%96%B0%E7%9D%80%201")]
    {
        let (feed, listener) = (site.serve(escaped, reply(200, FEED)), listener().await);
        let url = format!("http://{}/feed", listener.local_addr().unwrap()).parse().unwrap();
        let start = b"HTTP/1.1 301 Moved\r\nConnection: close\r\nContent-Length: 0\r\nLocation: ";
        let answer = [start, site.base.as_str().as_bytes(), raw, b"\r\n\r\n"].concat();
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                read_head(&mut socket).await.unwrap();
                socket.write_all(&answer).await.unwrap();
            }
        });
        assert_eq!(rig.poll(&job(&url)).await.document().url, feed);
    }
}

#[tokio::test]
async fn hosts_that_stall_in_large_bodies_hold_up_no_other() {
    let mut rig = Rig::start(&["--timeout", "1h"]);
    let (sent, mut stalled) = tokio::sync::mpsc::unbounded_channel();
    for _ in 0..4 {
        let (listener, sent) = (listener().await, sent.clone());
        rig.send(&job(&format!("http://{}/feed", listener.local_addr().unwrap()).parse().unwrap())).await;
        tokio::spawn(async move {
            let mut socket = listener.accept().await.unwrap().0;
            read_head(&mut socket).await.unwrap();
            socket.write_all(b"HTTP/1.1 404 No robots.txt\r\nContent-Length: 0\r\n\r\n").await.unwrap();
            read_head(&mut socket).await.unwrap();
            socket.write_all(&[&b"HTTP/1.1 200 OK\r\n\r\n"[..], &vec![b' '; 30 << 20]].concat()).await.unwrap();
            sent.send(socket).unwrap();
        });
    }
    let mut sockets = Vec::new();
    while sockets.len() < 4 {
        sockets.extend(tokio::time::timeout(GIVE_UP, stalled.recv()).await.expect("all that they sent was taken"));
    }
    let large = FEED.replace("One", &"word ".repeat(1 << 20));
    let healthy = Site::start().await.serve("/feed", reply(200, &large));
    assert!(rig.poll(&job(&healthy)).await.document().body.bytes == large);
}
