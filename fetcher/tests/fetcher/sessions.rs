//! Cookies and logins.

use std::collections::HashMap;

use axum::extract::Request;
use sha2::{Digest, Sha256};
use shinchaku_shared::outcome::Reason;
use url::Url;

use crate::rig::{Rig, job};
use crate::site::{FEED, Reply, Site, depending, redirect, reply};

fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

/// Redirects to itself until it gets its cookie back.
fn behind_cookie(path: &'static str, body: &'static str) -> Reply {
    depending(move |request| match header(request, "cookie").contains("region=eu") {
        true => reply(200, body),
        false => redirect(301, path).with("set-cookie", "region=eu; Path=/"),
    })
}

#[tokio::test]
async fn a_cookie_lasts_through_one_polls_redirects_and_no_longer() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let mut own = job(&site.serve("/feed", behind_cookie("/feed", FEED)));
    own.access.headers = vec![("Cookie".into(), "region=none; member=7".into())];
    let document = rig.poll(&own).await.document();
    assert_eq!(site.header("cookie").unwrap(), "region=eu; member=7");
    assert!(!document.fetch.permanent, "an address that needs a cookie is not adopted");

    rig.poll(&job(&site.serve("/other", reply(200, FEED)))).await.document();
    assert_eq!(site.header("cookie"), None);
}

#[tokio::test]
async fn a_cookie_comes_back_from_a_round_trip_and_is_not_shown_to_the_other_host() {
    let (home, consent, mut rig) = (Site::start().await, Site::start().await, Rig::start(&[]));
    let away = consent.serve("/agree", redirect(302, home.serve("/back", reply(200, FEED))));
    rig.poll(&job(&home.serve("/feed", redirect(302, away).with("set-cookie", "visit=1")))).await.document();
    assert_eq!((home.header("cookie").as_deref(), consent.header("cookie")), (Some("visit=1"), None));
}

#[tokio::test]
async fn a_robots_txt_behind_a_cookie_is_obeyed() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    site.serve("/robots.txt", behind_cookie("/robots.txt", "User-agent: *\nDisallow: /"));
    let (failure, _) = rig.poll(&job(&site.serve("/feed", reply(200, FEED)))).await.failure();
    assert_eq!(failure.reason, Reason::RobotsDisallowed);
}

type Hash = fn(&[u8]) -> String;

/// Gives `page` to reader:s@cret, by RFC 7616.
fn behind_digest(algorithm: &'static str, hash: Hash, page: Reply) -> Reply {
    depending(move |request| {
        let fields = header(request, "authorization").trim_start_matches("Digest ").split(',');
        let fields: HashMap<_, _> = fields.filter_map(|field| field.trim().split_once('=')).collect();
        let field = |name| fields.get(name).map_or("", |value| value.trim_matches('"'));
        let hash = |parts: &[&str]| hash(parts.join(":").as_bytes());
        let (who, what) = (hash(&["reader", "members", "s@cret"]), hash(&["GET", &request.uri().to_string()]));
        if field("response") == hash(&[&who, "n1", field("nc"), field("cnonce"), "auth", &what]) {
            return page.clone();
        }
        let challenge = format!(r#"Digest realm="members", nonce="n1", qop="auth", algorithm={algorithm}"#);
        reply(401, "").with("www-authenticate", "Negotiate").with("www-authenticate", challenge)
    })
}

const SHA_256: Hash = |bytes| hex::encode(Sha256::digest(bytes));

fn as_reader(mut url: Url, password: &str) -> Url {
    url.set_username("reader").and(url.set_password(Some(password))).unwrap();
    url
}

#[tokio::test]
async fn a_digest_login_is_answered_and_lasts_through_a_redirect() {
    let md5: Hash = |bytes| hex::encode(md5::Md5::digest(bytes));
    for (algorithm, hash) in [("MD5", md5), ("SHA-256", SHA_256)] {
        let (site, mut rig) = (Site::start().await, Rig::start(&[]));
        site.serve("/feed", behind_digest(algorithm, hash, reply(200, FEED)));
        let url = site.serve("/old", behind_digest(algorithm, hash, redirect(302, "/feed?page=1")));
        assert_eq!(rig.poll(&job(&as_reader(url, "s@cret"))).await.document().body.bytes, FEED);
        assert_eq!(site.paths(), ["/robots.txt", "/old", "/old", "/feed"]);
    }
}

#[tokio::test]
async fn a_wrong_password_is_tried_once_and_another_origins_challenge_never() {
    let (site, other, mut rig) = (Site::start().await, Site::start().await, Rig::start(&[]));
    let guarded = behind_digest("SHA-256", SHA_256, reply(200, FEED));
    let (_, fetch) = rig.poll(&job(&as_reader(site.serve("/feed", guarded.clone()), "wrong"))).await.failure();
    assert_eq!((fetch.status, site.paths().len()), (Some(401), 3));

    let away = site.serve("/away", redirect(302, other.serve("/feed", guarded)));
    assert_eq!(rig.poll(&job(&as_reader(away, "s@cret"))).await.failure().1.status, Some(401));
    assert_eq!((other.paths().len(), other.header("authorization")), (2, None));
}
