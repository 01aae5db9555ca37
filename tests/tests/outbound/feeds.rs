//! Output feeds.

use std::process::Command;

use serde_json::{Value, json};
use shinchaku_tests::{Answer, Item, Output, Page, Shinchaku, Site, Way, both_ways, client};

use crate::scene::{HOSTILE, each, push, text, with_inbox};

async fn read(address: &Value) -> Answer {
    Answer::to(client().get(text(address))).await
}

async fn titles(feed: &Value) -> Vec<String> {
    each(&read(&feed["json"]).await.json()["items"], "title").into_iter().map(str::to_owned).collect()
}

async fn a_feed_holds_its_choice_and_pushed_entries_only_if_it_names_their_source(way: Way) {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(way).await);
    let url = site.put("/feed", Page::rss(&[Item::new("beer"), Item::new("beer-advert"), Item::new("wine")]));
    shinchaku.record(&["add", &url, "--tag", "drink", "--exclude", "advert"]).await;
    push(&shinchaku, &url, &["secret beer"]).await;
    let add = async |options: &[&str]| shinchaku.record(&[&["feed", "add"], options].concat()).await;
    let (named, tagged) = (add(&["--source", &url]).await, add(&["--tag", "drink"]).await);

    assert_eq!(titles(&named).await, ["secret beer", "beer", "wine"]);
    assert_eq!(titles(&tagged).await, ["beer", "wine"]);
    assert_eq!(titles(&add(&[]).await).await, ["beer", "wine"]);
    assert_eq!(titles(&add(&["--search", "ＢＥＥＲ"]).await).await, ["beer"]);
    assert!(titles(&add(&["--source", &url, "--tag", "food"]).await).await.is_empty());
    assert_eq!(add(&["--tag", "drink"]).await, tagged);
    assert_eq!(shinchaku.records(&["feed", "list"]).await.len(), 5);

    shinchaku.record(&["feed", "remove", text(&tagged["id"])]).await;
    shinchaku.record(&["remove", &url]).await;
    assert_eq!((read(&tagged["atom"]).await.status, read(&named["atom"]).await.status), (404, 410));
    assert_ne!(add(&["--tag", "drink"]).await["key"], tagged["key"]);
}

both_ways!(a_feed_holds_its_choice_and_pushed_entries_only_if_it_names_their_source);

#[tokio::test]
async fn a_feed_answers_304_until_an_entry_is_added_or_edited_and_links_to_older_ones() {
    let shinchaku = with_inbox(Way::OneProcess).await;
    let feed = shinchaku.record(&["feed", "add", "--source", "inbox"]).await;
    for (format, entry) in [("atom", json!({"id": "a", "title": "new"})), ("json", json!({"id": "a", "title": "edit"}))]
    {
        let tags = format!("\"other\", W/{}", read(&feed[format]).await.headers["etag"].to_str().unwrap());
        let again = async || Answer::to(client().get(text(&feed[format])).header("if-none-match", &tags)).await.status;
        assert_eq!(again().await, 304);
        shinchaku.post("/api/v1/sources/inbox/entries", &entry).await;
        assert_eq!(again().await, 200);
    }
    push(&shinchaku, "inbox", &(0..100).map(|number| number.to_string()).collect::<Vec<_>>()).await;
    let older = read(&read(&feed["json"]).await.json()["next_url"]).await.json();
    assert_eq!((each(&older["items"], "title"), older.get("next_url")), (vec!["edit"], None));
}

#[tokio::test]
#[ignore = "needs Python's feedparser"]
async fn feedparser_reads_the_atom_cleanly_whatever_its_entries_hold() {
    let shinchaku = with_inbox(Way::OneProcess).await;
    let full = json!({
        "title": HOSTILE,
        "link": "https://news.example/?a=1&b=2",
        "content": "<p>Fish &amp; chips ]]> \u{b}</p>",
        "authors": ["A <b> & C"],
        "categories": ["\"quoted\""],
        "enclosures": [{"url": "https://news.example/a.mp3", "type": "audio/mpeg", "length": 5}],
        "published": "2026-08-04T09:30:00Z",
    });
    for entry in [json!({"summary": "Only this"}), full] {
        shinchaku.post("/api/v1/sources/inbox/entries", &entry).await;
    }
    let feed = shinchaku.record(&["feed", "add", "--source", "inbox"]).await;
    let file = shinchaku.file("feed.atom", read(&feed["atom"]).await.text);
    let mut python = Command::new("/usr/bin/python3");
    python.args([
        "-c",
        "import feedparser, json, sys; print(json.dumps(feedparser.parse(sys.argv[1]), default=str))",
        &file,
    ]);
    let output = Output::of(python).await;
    assert_eq!(output.status, Some(0), "{output:#?}");

    let parsed = &output.records()[0];
    assert_eq!((&parsed["bozo"], text(&parsed["version"])), (&json!(false), "atom10"), "{parsed}");
    let (full, bare) = (&parsed["entries"][0], &parsed["entries"][1]);
    assert!(text(&full["title"]).starts_with("新着 @everyone <!channel> ]]></title> &"), "{full}");
    assert_eq!([&full["link"], &full["author"]], ["https://news.example/?a=1&b=2", "A <b> & C"]);
    assert_eq!([&full["tags"][0]["term"], &full["published"]], ["\"quoted\"", "2026-08-04T09:30:00Z"]);
    assert_eq!(each(&full["links"], "rel"), ["alternate", "enclosure"]);
    assert!(text(&full["content"][0]["value"]).starts_with("<p>Fish &amp; chips"));
    assert!(text(&bare["summary"]).contains("Only this") && bare["author"] == "inbox" && bare["id"] != full["id"]);
}
