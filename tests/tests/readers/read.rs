//! `/read`, in a real browser and over plain HTTP.

use reqwest::Method;
use serde_json::{Value, json};
use shinchaku_tests::chromium::Chromium;
use shinchaku_tests::{Answer, Item, Page, Process, Shinchaku, Site, Way, both_ways, eventually};

use crate::reader::Reader;
use crate::{publish, text, watch};

pub(crate) async fn open(shinchaku: &Shinchaku, token: &str) -> Chromium {
    let chromium = Chromium::start().await;
    chromium.window.goto(&format!("{}/login?token={token}&next=/read", shinchaku.url().unwrap())).await.unwrap();
    chromium
}

/// Waits until a source is open, with so many entries shown.
pub(crate) async fn shows(chromium: &Chromium, title: &str, entries: usize) {
    chromium.find(&format!("//main[.//h1 = '{title}' and count(.//article) = {entries}]")).await;
}

async fn a_person_reads_with_the_keys(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    for (name, count) in [("a", 3), ("b", 2), ("c", 25), ("down", 0)] {
        watch(&shinchaku, &site, name, count).await;
    }
    site.put("/down", Page::empty(500));
    shinchaku.records_with(1, &["poll", "down"]).await;
    let reader = Reader::new(&shinchaku, "aki", true).await;
    let chromium = open(&shinchaku, &reader.token).await;
    shows(&chromium, "a", 3).await;
    chromium.find("//a[bdi = 'down' and span = 'failed']").await;

    let titles = reader.items("/reader/entries?source=1").await;
    let [first, second] = [0, 1].map(|place| text(&titles[place]["title"]));
    chromium.press("jljpmk").await;
    eventually("the marks are saved", async || reader.titles("pinned=true&read=false").await == [second]).await;
    assert_eq!(reader.titles("read=true&starred=true").await, [first]);
    chromium.find("//a[bdi = 'a' and span = '2']").await;

    chromium.press("s").await;
    shows(&chromium, "b", 2).await;
    eventually("a is read", async || reader.titles("source=1&read=false").await == [second]).await;
    publish(&site, "b", 3);
    shinchaku.records(&["poll", "b"]).await;
    chromium.click("Mark all read").await;
    eventually("b is read as far as it was shown", async || reader.titles("source=2&read=false").await == ["b-2"])
        .await;

    chromium.press("W").await;
    shows(&chromium, "c", 20).await;
    chromium.press(&"j".repeat(20)).await;
    shows(&chromium, "c", 25).await;
    chromium.press("fdown\n").await;
    shows(&chromium, "down", 0).await;
    assert!(chromium.find("//p[@id = 'trouble' and contains(., '500')]").await.is_displayed().await.unwrap());

    chromium.press("e").await;
    chromium.fill("title", "Mine").await;
    chromium.click("Save").await;
    shows(&chromium, "Mine", 0).await;
    chromium.click("Subscribe").await;
    chromium.fill("url", &publish(&site, "blog", 1)).await;
    chromium.click("Add").await;
    chromium.find("//article//a[. = 'blog-0']").await;
    assert_eq!(chromium.complaints().await, [] as [Value; 0]);

    chromium.press("o").await;
    eventually("the pin is opened", async || reader.titles("pinned=true").await.is_empty()).await;
    assert_eq!(chromium.window.windows().await.unwrap().len(), 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs chromedriver"]
async fn a_phone_shows_full_text_and_players_and_a_publishers_html_does_nothing() {
    const MARKUP: &str = "<script>ran = 1</script><img src=x onerror='ran = 1'><style>body{display:none}</style>\
                          <p id=title style='position:fixed' data-action=signOut>Seen</p>";
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let article = site.put("/article", Page::html("<title>Whole</title><h1>Whole</h1><p>The words of the page.</p>"));
    let feed = json!({"version": "https://jsonfeed.org/version/1.1", "title": "News", "items": [
        {"id": "1", "url": "javascript:ran=1", "title": MARKUP, "content_html": MARKUP,
         "attachments": [{"url": site.url("/episode.mp3"), "mime_type": "audio/mpeg"}]},
    ]});
    shinchaku.record(&["add", &site.put("/feed", Page::new("application/feed+json", feed.to_string()))]).await;
    let teasers = |items: &[Item]| site.put("/teasers", Page::rss(items));
    shinchaku.record(&["add", &teasers(&[]), "--kind", "feed", "--name", "Teasers", "--full-text"]).await;
    teasers(&[Item { link: Some(article), ..Item::new("teaser") }]);
    shinchaku.records(&["poll", "2"]).await;
    let article_state = async || shinchaku.get("/api/v1/entries?source=2").await["items"][0]["article"]["state"].take();
    eventually("the article is read", async || article_state().await == "read").await;

    let chromium = open(&shinchaku, &shinchaku.token()).await;
    let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true});
    chromium.devtools("Emulation.setDeviceMetricsOverride", phone).await;
    chromium.window.goto(&format!("{}/read", shinchaku.url().unwrap())).await.unwrap();
    chromium.find("//a[bdi = 'News']").await.click().await.unwrap();
    assert_eq!(chromium.find("//article/h2/a[not(@href)]").await.text().await.unwrap(), MARKUP);
    chromium.find("//article//p[. = 'Seen' and not(@*)]").await;
    chromium.find(&format!("//audio[@controls and @src = '{}']", site.url("/episode.mp3"))).await;
    // The policy alone stops markup that has not been sanitized.
    let inject = "document.querySelector('.text').innerHTML = arguments[0]";
    chromium.window.execute(inject, vec![MARKUP.into()]).await.unwrap();
    let state = "const text = document.querySelector('.text');
        return text.querySelector('img').complete && [window.ran ?? 0, getComputedStyle(document.body).display,
            getComputedStyle(text.querySelector('p')).position, document.documentElement.scrollWidth]";
    let state = async || chromium.window.execute(state, Vec::new()).await.unwrap();
    eventually("the picture has failed", async || state().await != false).await;
    assert_eq!(state().await, json!([0, "grid", "static", 360]));

    chromium.click("Next source").await;
    chromium.find("//article//p[. = 'The words of the page.']").await;
    chromium.click("‹").await;
    assert!(chromium.find("//a[bdi = 'Starred']").await.is_displayed().await.unwrap());
}

#[tokio::test]
async fn a_readers_session_opens_only_the_reader_and_ends_with_its_token() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    let token = Reader::new(&shinchaku, "aki", false).await.token;
    Reader::new(&shinchaku, "ben", false).await;
    let signed_in = Answer::to(shinchaku.anonymous(Method::POST, "/login").form(&[("token", token)])).await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let get = async |path: &str, csrf: &str| {
        Answer::to(shinchaku.anonymous(Method::GET, path).header("cookie", cookie).header("x-csrf-token", csrf)).await
    };
    let page = get("/read?reader=ben", "").await.text;
    assert!(page.contains("data-reader=\"aki\"") && !page.contains(">ben<"), "{page}");
    let csrf = page.split("data-csrf=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!([get("/read/entries", csrf).await.status, get("/read/entries", "").await.status], [200, 401]);
    for path in ["/", "/sources", "/operations/tokens", "/operations/readers"] {
        assert_eq!(get(path, csrf).await.status, 303, "{path}");
    }
    shinchaku.record(&["token", "revoke", "1"]).await;
    assert_eq!([get("/read/entries", csrf).await.status, get("/read", "").await.status], [401, 303]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_demo_has_a_reader_with_something_to_read() {
    let shinchaku = Shinchaku::new(Way::OneProcess).await;
    let demo = Process::spawn(shinchaku.program("shinchaku").args(["serve", "--demo"]));
    eventually("it tells how to read", async || demo.log().contains("with the password")).await;
    let log = demo.log();
    let word = |is_wanted: fn(&&str) -> bool| log.split_whitespace().find(is_wanted).unwrap();
    let (page, token) = (word(|word| word.ends_with("/read")), word(|word| word.starts_with("shinchaku_")));
    let entries = page.replace("/read", "/api/v1/reader/entries?read=false");
    let unread = async || Answer::to(shinchaku_tests::client().get(&entries).bearer_auth(token)).await.json();
    eventually("there are unread entries", async || unread().await["items"][0].is_object()).await;
    assert!(demo.terminate().await.success());
}

both_ways!(
    #[ignore = "needs chromedriver"]
    a_person_reads_with_the_keys
);
