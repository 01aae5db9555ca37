//! Fastladder's crawler API.

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Answer, Item, Page, Shinchaku, Site, Way, both_ways, eventually};

use crate::{items, output_feed, text, titles, token};

/// The SHA-1 of `abc`, and of nothing.
const ABC: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";
const BLANK: &str = "da39a3ee5e6b4b0d3255bfef95601890afd80709";

async fn call(shinchaku: &Shinchaku, name: &str, form: &[(&str, &str)]) -> Answer {
    let key = shinchaku.token();
    let form = [form, &[("api_key", &key)]].concat();
    Answer::to(shinchaku.anonymous(Method::POST, &format!("/rpc/{name}")).form(&form)).await
}

async fn an_item_with_a_feed_title_makes_a_private_push_source(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feedlink = site.url("/diary/");
    let feed = [("feedlink", &*feedlink), ("feedtitle", "Diary & more"), ("feeddescription", "Daily"), ("guid", "7")];
    let item = [
        ("link", "7.html"),
        ("title", "新着"),
        ("body", "<p>Rain<script>x()</script></p>"),
        ("author", "Editor"),
        ("category", "weather"),
        ("published_date", "2026-08-04 18:30:00 +0900"),
    ];
    for _ in 0..2 {
        assert_eq!(call(&shinchaku, "update_feed", &[&feed[..], &item].concat()).await.json(), json!({"result": true}));
    }
    let entry = shinchaku.record(&["entries", "--source", &feedlink]).await;
    let fields =
        ["id", "link", "title", "content", "authors", "categories", "published"].map(|name| entry[name].clone());
    let link = site.url("/diary/7.html");
    assert_eq!(
        json!(fields),
        json!(["7", link, "新着", "<p>Rain</p>", ["Editor"], ["weather"], "2026-08-04T09:30:00Z"])
    );

    call(
        &shinchaku,
        "update_feed",
        &[("json", &json!({"feedlink": feedlink, "guid": 7, "title": "Edited"}).to_string())],
    )
    .await;
    assert_eq!(titles(&shinchaku).await, ["Edited"]);
    let source = shinchaku.record(&["sources"]).await;
    assert_eq!((text(&source["kind"]), text(&source["name"])), ("push", "Diary & more"));
    assert!(!output_feed(&shinchaku, json!({"search": "edit"})).await.contains("Edited"));

    let exported = call(&shinchaku, "export", &[("format", "json")]).await.json();
    assert_eq!((text(&exported[0]["feedlink"]), text(&exported[0]["description"])), (&*feedlink, "Daily"));
    let opml = call(&shinchaku, "export", &[("format", "opml")]).await.text;
    assert!(opml.contains(&format!("title=\"Diary &amp; more\" xmlUrl=\"{feedlink}\"")), "{opml}");
    assert_eq!(call(&shinchaku, "export", &[("format", "csv")]).await.status, 404);
    assert!(site.log().is_empty());
}

async fn an_item_without_a_feed_title_subscribes_to_its_feed(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let url = site.put("/feed", Page::rss(&Item::several("news", 0..2)));
    call(&shinchaku, "update_feed", &[("feedlink", &url), ("guid", "news-0"), ("title", "news-0")]).await;
    eventually("the feed is polled", async || titles(&shinchaku).await.len() > 1).await;
    assert_eq!(titles(&shinchaku).await, ["news-0", "news-1"]);
    assert_eq!(shinchaku.record(&["sources"]).await["url"], url);
}

async fn several_items_are_stored_all_or_none(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let item = |feed: &str, title: &str| json!({"feedlink": feed, "feedtitle": "Same", "guid": title, "title": title});
    for (bad, field) in [
        (json!({"feedlink": "script:a", "title": "x", "link": "javascript:x()"}), "link"),
        (json!({"feedlink": "script:a", "body": {}}), "body"),
        (json!({"feedlink": "not a URL", "title": "x"}), "feedlink"),
        (json!({"title": "x"}), "feedlink"),
    ] {
        let feeds = json!([item("script:a", "one"), bad]).to_string();
        let refused = call(&shinchaku, "update_feeds", &[("feeds", &feeds)]).await;
        assert!(text(&refused.json()["detail"]).starts_with(&format!("item 2: field \"{field}\"")), "{refused:?}");
    }
    assert!(items(&shinchaku, "/sources").await.is_empty());
    let feeds = json!([item("script:a", "one"), item("script:b", "two"), item("script:a", "three")]).to_string();
    assert_eq!(call(&shinchaku, "update_feeds", &[("feeds", &feeds)]).await.json(), json!({"result": true}));
    let sources = items(&shinchaku, "/sources").await;
    let sources: Vec<_> = sources.iter().map(|source| json!([source["name"], source["entries"]])).collect();
    assert_eq!(sources, [json!(["Same", 2]), json!(["Same (script:b)", 1])]);
}

async fn check_digest_answers_with_those_that_are_not_stored(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let digests = json!([BLANK, ABC, "0", BLANK]).to_string();
    let unknown = async || call(&shinchaku, "check_digest", &[("digests", &digests)]).await.json();
    let feed = [("feedlink", "script:a"), ("feedtitle", "A"), ("guid", "1")];
    let update = async |item: &[_]| call(&shinchaku, "update_feed", &[&feed[..], item].concat()).await;
    assert_eq!(unknown().await, json!(["0", ABC, BLANK]));
    update(&[("title", " a\t"), ("body", "b\r\nc")]).await;
    assert_eq!(unknown().await, json!(["0", BLANK]));
    update(&[]).await;
    assert_eq!(unknown().await, json!(["0", ABC]));
    shinchaku.record(&["remove", "A"]).await;
    assert_eq!(unknown().await, json!(["0", ABC, BLANK]));
    assert_eq!(call(&shinchaku, "check_digest", &[("digests", "{")]).await.status, 400);
}

async fn parameters_come_in_any_form_and_the_key_is_never_logged(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let key = token(&shinchaku, "crawl", None).await;
    let query = [("api_key", &*key), ("feedlink", "script:a"), ("feedtitle", "A")];
    let request = |method| shinchaku.anonymous(method, "/rpc/update_feed").query(&query);
    assert_eq!(Answer::to(request(Method::GET).query(&[("title", "get")])).await.status, 405);
    let part = "--b\r\nContent-Disposition: form-data; name=\"title\"\r\n\r\nmultipart\r\n--b--\r\n";
    for request in [
        request(Method::POST).query(&[("title", "query")]),
        request(Method::POST).json(&json!({"title": "json"})),
        request(Method::POST).header("content-type", "multipart/form-data; boundary=b").body(part),
    ] {
        assert_eq!(Answer::to(request).await.status, 200);
    }
    assert_eq!(titles(&shinchaku).await, ["json", "multipart", "query"]);
    assert!(!shinchaku.logs().contains(&key));
}

both_ways!(
    an_item_with_a_feed_title_makes_a_private_push_source,
    an_item_without_a_feed_title_subscribes_to_its_feed,
    several_items_are_stored_all_or_none,
    check_digest_answers_with_those_that_are_not_stored,
    parameters_come_in_any_form_and_the_key_is_never_logged,
);

#[tokio::test]
async fn a_path_may_end_in_its_format_and_a_date_that_cannot_be_read_is_left_out() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    let item = [("feedlink", "https://a.example/"), ("feedtitle", "A"), ("title", "abc"), ("published_date", "soon")];
    assert_eq!(call(&shinchaku, "update_feed.json", &item).await.json(), json!({"result": true}));
    assert_eq!(shinchaku.record(&["entries"]).await["published"], json!(null));
    assert!(shinchaku.record(&["log"]).await["warnings"].to_string().contains("dates"));
    assert!(call(&shinchaku, "export.opml", &[]).await.text.contains("xmlUrl=\"https://a.example/\""));
    assert_eq!(call(&shinchaku, "export.json", &[]).await.json()[0]["title"], "A");
    let digests = json!([ABC, BLANK]).to_string();
    assert_eq!(call(&shinchaku, "check_digest.json", &[("digests", &digests)]).await.json(), json!([BLANK]));
}
