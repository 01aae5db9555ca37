//! Who may call what.

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Answer, Item, Output, Page, Shinchaku, Site, Way, both_ways};

use crate::description::operations;
use crate::{add, push_source, text, titles, token};

/// All that each scope may call. It is written out, so that a right cannot be granted by accident.
const RIGHTS: [(&str, &[&str]); 4] = [
    (
        "reader",
        &[
            "change_subscription",
            "describe",
            "import_subscriptions",
            "list_marked_entries",
            "list_subscriptions",
            "list_tags",
            "mark",
            "read_all",
            "show_entry",
            "subscribe",
        ],
    ),
    (
        "read",
        &[
            "describe",
            "follow_entries",
            "list_entries",
            "list_polls",
            "list_robots_files",
            "list_skipped_urls",
            "list_source_polls",
            "list_sources",
            "list_tags",
            "list_topics",
            "report",
            "show_entry",
            "show_poll",
            "show_source",
            "status",
            "wait_for_polls",
            "why",
        ],
    ),
    ("push", &["describe", "push"]),
    (
        "crawl",
        &[
            "describe",
            "hand_back",
            "rpc_check_digest",
            "rpc_export",
            "rpc_post_check_digest",
            "rpc_post_export",
            "rpc_update_feed",
            "rpc_update_feeds",
            "take_leases",
        ],
    ),
];
const OPEN: [&str; 3] = ["alive", "metrics", "ready"];

async fn every_route_refuses_a_missing_a_wrong_and_a_too_narrow_token(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let source = push_source(&shinchaku, "inbox").await;
    let wrong =
        ["", "wrong", &format!("shinchaku_{}", "0".repeat(48)), &format!("{}x", shinchaku.token())].map(String::from);
    let mut callers = vec![(None, None)];
    callers.extend(wrong.map(|secret| (Some(secret), None)));
    for (scope, rights) in RIGHTS {
        let secret = token(&shinchaku, scope, (scope == "push").then_some(&source)).await;
        callers.push((Some(secret), Some((scope, rights))));
    }
    for (method, route, operation) in operations(&shinchaku.get("/api/v1/openapi.json").await) {
        let (name, is_rpc) = (text(&operation["operationId"]), route.starts_with("/rpc/"));
        let path = route.replace("{id}", &source).replace("{file}", "key.atom").replace(['{', '}'], "");
        for (secret, holder) in &callers {
            let request = shinchaku.anonymous(method.clone(), &path);
            let request = match secret {
                Some(secret) if is_rpc => request.query(&[("api_key", secret.as_str()), ("format", "json")]),
                Some(secret) => request.bearer_auth(secret),
                None => request,
            };
            // Only the head is read, since events never end.
            let status = request.send().await.unwrap().status().as_u16();
            // Fastladder's routes may end in the format of their answer.
            let plain_name = name.trim_end_matches("_json").trim_end_matches("_opml");
            let is_allowed = holder.is_some_and(|(_, rights)| rights.contains(&plain_name));
            let expected: &[u16] = match name {
                _ if OPEN.contains(&name) => &[200],
                "distribute" => &[410],
                "verify_intent" | "read_feed" => &[404],
                // What they name is not there.
                "show_poll" | "show_entry" | "hand_back" if is_allowed => &[404],
                "change_subscription" if is_allowed => &[404],
                "mark" if is_allowed => &[204],
                _ if is_allowed => &[200, 400, 422],
                _ if is_rpc => &[404],
                _ if holder.is_some() => &[403],
                _ => &[401],
            };
            assert!(expected.contains(&status), "{method} {path} answers {status} to {secret:?}, {holder:?}");
            if let Some((scope, _)) = holder {
                assert_eq!(
                    operation["security"].to_string().contains(&format!("\"{scope}\"")),
                    is_allowed,
                    "{name} for {scope}"
                );
            }
        }
    }
    shinchaku.get(&format!("/api/v1/sources/{source}")).await;
}

async fn a_token_is_shown_once_and_works_until_it_is_revoked(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let made = shinchaku.record(&["token", "add", "--scope", "read", "--name", "wall"]).await;
    let read = || Answer::to(shinchaku.anonymous(Method::GET, "/api/v1/entries").bearer_auth(text(&made["token"])));
    assert_eq!(read().await.status, 200);
    let listed = shinchaku.record(&["token", "list"]).await;
    assert_eq!((&listed["name"], &listed["token"]), (&json!("wall"), &json!(null)));
    for file in std::fs::read_dir(shinchaku.path("database")).unwrap() {
        let stored = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&stored).contains(text(&made["token"])));
    }
    assert_eq!(shinchaku.record(&["token", "revoke", text(&made["id"])]).await, listed);
    assert_eq!(read().await.status, 401);
    let next = shinchaku.record(&["token", "add", "--scope", "crawl"]).await;
    assert_eq!([&made["id"], &next["id"]], ["1", "2"], "ids are short, and none is given twice");
    for wrong in [json!({"scope": "push"}), json!({"scope": "read", "source": "1"}), json!({"scope": "admin"})] {
        assert_eq!(Answer::to(shinchaku.request(Method::POST, "/api/v1/tokens").json(&wrong)).await.status, 400);
    }
}

async fn a_push_token_opens_one_source_and_ends_with_it(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let (_, other) = (push_source(&shinchaku, "own").await, push_source(&shinchaku, "other").await);
    let secret = token(&shinchaku, "push", Some("own")).await;
    let push = async |source: &str| {
        let request = shinchaku.anonymous(Method::POST, &format!("/api/v1/sources/{source}/entries"));
        Answer::to(request.bearer_auth(&secret).json(&json!({"title": source}))).await.status
    };
    assert_eq!([push("own").await, push("other").await, push(&other).await, push("none").await], [200, 403, 403, 403]);

    let mut command = shinchaku.command(&["push", "own", &shinchaku.file("entry.json", r#"{"title": "piped"}"#)]);
    command.env("SHINCHAKU_TOKEN", &secret).env("SHINCHAKU_SERVER", shinchaku.url().unwrap());
    let output = Output::of(command).await;
    assert_eq!(output.status, Some(0), "{output:?}");
    assert_eq!(titles(&shinchaku).await, ["own", "piped"]);

    shinchaku.record(&["remove", "own"]).await;
    push_source(&shinchaku, "own").await;
    assert_eq!(push("own").await, 401);
    assert!(shinchaku.records(&["token", "list"]).await.is_empty());
}

async fn a_read_token_sees_no_secret(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let secret = token(&shinchaku, "read", None).await;
    let mut id = String::new();
    for url in
        [site.put("/feed", Page::rss(&[Item { link: Some("/a".into()), ..Item::new("a") }])), site.url("/missing")]
    {
        let url = url.replace("://", "://me:hunter2@");
        id = add(&shinchaku, json!({"url": url, "kind": "feed", "headers": ["X-Key: hunter2"]})).await;
        shinchaku.run(&["poll", &id]).await;
    }
    assert_eq!(titles(&shinchaku).await, ["a"]);
    let own = ["", "/polls", "/robots"].map(|end| format!("sources/{id}{end}"));
    for path in ["sources", "entries", "polls", "status", "why"].map(String::from).into_iter().chain(own) {
        let answer =
            Answer::to(shinchaku.anonymous(Method::GET, &format!("/api/v1/{path}")).bearer_auth(&secret)).await;
        assert!(answer.status == 200 && !answer.text.contains("hunter2"), "{path}: {answer:?}");
    }
}

both_ways!(
    every_route_refuses_a_missing_a_wrong_and_a_too_narrow_token,
    a_token_is_shown_once_and_works_until_it_is_revoked,
    a_push_token_opens_one_source_and_ends_with_it,
    a_read_token_sees_no_secret,
);
