//! Who gets in, and whose forms count.

use reqwest::Method;
use shinchaku_tests::{Answer, Role, Shinchaku, Way, both_ways};

use crate::visitor::{Visitor, follow_link, header};

#[tokio::test]
async fn the_link_signs_in_with_a_guarded_cookie_that_is_not_the_token() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    let answer = follow_link(&shinchaku, "").await;
    assert_eq!((answer.status, header(&answer, "location")), (303, "/"));
    let cookie = header(&answer, "set-cookie");
    assert!(cookie.ends_with("; HttpOnly; SameSite=Lax") && !cookie.contains(&shinchaku.token()), "{cookie}");

    let visitor = Visitor::sign_in(&shinchaku).await;
    assert!(visitor.page("/").await.contains("Nothing is watched yet"));
    assert_eq!(Answer::to(visitor.request(Method::GET, "/api/v1/sources")).await.status, 401);
    assert!(header(&visitor.send("/logout", &[]).await, "set-cookie").contains("=; Path=/; Max-Age=0;"));
}

#[tokio::test]
async fn the_cookie_is_secure_behind_https() {
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("PUBLIC_URL", "https://127.0.0.1/");
    shinchaku.up().await;
    assert!(header(&follow_link(&shinchaku, "").await, "set-cookie").ends_with("; Secure"));
}

#[tokio::test]
async fn the_form_takes_only_the_admin_token_and_leads_only_to_our_own_screens() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    let sent_away = Answer::to(shinchaku.anonymous(Method::GET, "/entries?tag=a")).await;
    assert_eq!(header(&sent_away, "location"), "/login?next=%2Fentries%3Ftag%3Da");
    let sign_in = async |token: &str, next: &str| {
        Answer::to(shinchaku.anonymous(Method::POST, "/login").form(&[("token", token), ("next", next)])).await
    };
    assert_eq!(header(&sign_in(&shinchaku.token(), "/entries?tag=a").await, "location"), "/entries?tag=a");
    for next in ["//a.example", "/\\a.example", "/\t/a.example", "https://a.example"] {
        assert_eq!(header(&sign_in(&shinchaku.token(), next).await, "location"), "/", "{next}");
    }
    let reader = shinchaku.post("/api/v1/tokens", &serde_json::json!({ "scope": "read" })).await;
    for token in ["wrong", reader["token"].as_str().unwrap()] {
        let answer = sign_in(token, "/").await;
        assert_eq!((answer.status, header(&answer, "set-cookie")), (401, ""));
        assert!(answer.text.contains("not the admin token"));
    }
}

async fn a_session_holds_at_another_process_with_the_same_token(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let visitor = Visitor::sign_in(&shinchaku).await;
    shinchaku.terminate(Role::Updater).await;
    shinchaku.up().await;
    assert!(visitor.submit("/add/confirm", &[("kind", "push"), ("name", "inbox")]).await.contains("is added"));

    let old = visitor.cookie;
    shinchaku.terminate(Role::Updater).await;
    let shinchaku = shinchaku.with("TOKEN", "another-token-for-this-test");
    shinchaku.up().await;
    let answer = Answer::to(shinchaku.anonymous(Method::GET, "/").header("cookie", old)).await;
    assert_eq!(header(&answer, "location"), "/login");
}

#[tokio::test]
async fn a_form_counts_only_with_its_own_sessions_secret() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    let (visitor, other) = (Visitor::sign_in(&shinchaku).await, Visitor::sign_in(&shinchaku).await);
    let form = |csrf: &str| {
        visitor.request(Method::POST, "/add/confirm").form(&[("kind", "push"), ("name", "inbox"), ("csrf", csrf)])
    };
    for request in [form(""), form(&other.csrf), form(&visitor.csrf).header("sec-fetch-site", "same-site")] {
        assert_eq!(Answer::to(request).await.status, 403);
    }
    for path in ["/logout", "/import", "/poll", "/sources/1/remove", "/operations/parked", "/operations/tokens"] {
        assert_eq!(Answer::to(visitor.request(Method::POST, path)).await.status, 403, "{path}");
    }
    assert_eq!(shinchaku.get("/api/v1/status").await["sources"], 0);
}

both_ways!(a_session_holds_at_another_process_with_the_same_token);
