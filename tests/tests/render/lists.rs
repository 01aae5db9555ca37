//! Drawn lists are watched like any other.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways};

use crate::newsroom::{data, rows, running, script, shell};

async fn a_list_that_a_script_asks_for_by_post_is_watched(way: Way) {
    let site = Site::new();
    let page = shell(r#"<img src="/photo.png"><script src="/app.js"></script>"#).tagged();
    let url = site.put("/news/", page.header("set-cookie", "visit=1; Path=/"));
    site.put(
        "/app.js",
        script("fetch('/gateway', {method: 'POST', body: 'news'}).then(r => r.json()).then(draw)").gzipped(),
    );
    site.put("/gateway", data(5));
    let shinchaku = Shinchaku::start(way).await;

    let refused = shinchaku.run(&["add", &url]).await;
    assert!(refused.status == Some(1) && refused.stderr.contains("--render"), "{refused:#?}");
    let source = shinchaku.record(&["add", &url, "--render", "--header", "X-Key: secret"]).await;
    assert_eq!(
        (&source["kind"], &source["plain_polls"], &source["entries"]),
        (&json!("page"), &json!(false), &json!(5))
    );
    site.put("/gateway", data(6));
    assert_eq!(shinchaku.record(&["poll", "--all"]).await["new"], 1);
    assert_eq!(shinchaku.records(&["entries"]).await[5]["link"], site.url("/news/6"));

    let asked = site.requests("/gateway").pop().unwrap();
    assert_eq!((asked.method.as_str(), &asked.body[..]), ("POST", &b"news"[..]));
    assert_eq!((asked.header("cookie"), asked.header("x-key")), (Some("visit=1"), Some("secret")));
    assert!(site.log().iter().all(|request| request.header("user-agent").unwrap().starts_with("Shinchaku/")));
    assert!(site.requests("/photo.png").is_empty() && site.requests("/favicon.ico").is_empty());
}

both_ways!(a_list_that_a_script_asks_for_by_post_is_watched);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_list_that_comes_from_one_answer_is_then_polled_without_the_browser() {
    let site = Site::new();
    let ask = "fetch(['/api', 'list?_=' + Date.now()].join('/'))";
    site.put("/app.js", script(format!("{ask}.then(r => r.json()).then(draw)")));
    let url = site.put("/news/", shell(r#"<script src="/app.js"></script>"#));
    let answer = site.put("/api/list", data(5));
    let shinchaku = Shinchaku::start(Way::OneProcess).await;

    let source = shinchaku.record(&["add", &url, "--render"]).await;
    assert_eq!((&source["kind"], &source["url"]), (&json!("json"), &json!(answer)));
    shinchaku.down().await;
    let shinchaku = shinchaku.with("BROWSER", "none");
    site.put("/api/list", data(6));
    assert_eq!(shinchaku.record(&["poll", "--all"]).await["new"], 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_page_is_waited_for_and_its_resources_are_one_turn() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await.with("HOST_DELAY", "1s"));
    site.put("/part.js", script("parts += 1"));
    // With a pause before each, these would not be there within the time that a page has.
    let parts: String = (0..45).map(|number| format!(r#"<script src="/part.js?{number}"></script>"#)).collect();
    let in_shadow = "const list = document.getElementById('news');
        document.querySelector('main').attachShadow({mode: 'open'}).append(list)";
    let late =
        format!("alert('Welcome'); setTimeout(() => {{ if (parts == 45) draw({}); {in_shadow} }}, 4000)", rows(4));
    let url = site.put("/news/", shell(&format!("<script>parts = 0</script>{parts}<script>{late}</script>")));

    let parsed = shinchaku.record(&["parse", &url, "--render"]).await;
    assert_eq!(parsed["entries"].as_array().unwrap().len(), 4);
    assert!(site.log().windows(2).all(|pair| pair[0].answered.unwrap().0 <= pair[1].began));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_page_has_a_fresh_profile_and_the_cookies_of_its_redirects() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let remember = "const known = localStorage.known ?? 'no'; localStorage.known = 'yes';";
    let ask = "fetch('/list?known=' + known).then(r => r.json()).then(draw).then(() => document.cookie = 'seen=1')";
    running(&site, "/news/", &format!("{remember}{ask}"));
    let url = site.put("/", Page::redirect(302, "/news/").header("set-cookie", "door=1; HttpOnly"));
    site.put("/list", data(3));

    shinchaku.record(&["add", &url, "--render", "--select", "#news li"]).await;
    assert_eq!(shinchaku.record(&["poll", "--all"]).await["reason"], "same_body");
    let asked = site.requests("/list?known=no");
    assert_eq!(asked.iter().map(|request| request.header("cookie")).collect::<Vec<_>>(), [Some("door=1"); 2]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_article_is_drawn_and_archived_with_its_pictures() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let text = "The new quay takes ships of any length, and opens to traffic in the spring. ".repeat(12);
    site.put("/text", Page::text(text));
    site.put("/quay.png", Page::new("image/png", "a picture"));
    let fill = "fetch('/text', {method: 'POST', body: 'which=quay'}).then(r => r.text())
        .then(text => document.querySelector('p').textContent = text)";
    let article = format!(
        "<title>The quay</title><article><h1>The quay</h1><img src=/quay.png><p></article><script>{fill}</script>"
    );
    let link = site.put("/quay", Page::html(article));
    let feed = site.put("/feed", Page::rss(&[Item { link: Some(link), ..Item::new("quay") }]));

    shinchaku.record(&["add", &feed, "--kind", "feed", "--full-text", "--render", "--archive"]).await;
    let is_read = async || shinchaku.record(&["entries"]).await["article"]["state"] != "pending";
    shinchaku_tests::eventually("the article is read", is_read).await;
    let article = &shinchaku.record(&["entries"]).await["article"];
    assert!(article["content"].as_str().is_some_and(|text| text.contains("takes ships")), "{article}");
    shinchaku.down().await;
    let mut files = std::fs::read_dir(shinchaku.path("data/warc")).unwrap().map(|file| file.unwrap().path());
    let file = files.find(|path| path.extension().unwrap() == "gz").unwrap();
    let archive =
        std::io::read_to_string(flate2::read::MultiGzDecoder::new(std::fs::File::open(file).unwrap())).unwrap();
    for part in ["POST /text HTTP/1.1", "which=quay", "a picture"] {
        assert!(archive.contains(part), "{part}");
    }
}
