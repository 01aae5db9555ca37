//! The requests of NetNewsWire, Reeder, Capy and Read You, replayed. None of those apps is run.

use reqwest::Method;
use serde_json::{Value, json};
use shinchaku_tests::{Answer, Shinchaku, Site, Way, both_ways, eventually};

use crate::reader::Reader;
use crate::{each, list, publish, text, watch};

const ALL: &str = "user/-/state/com.google/reading-list";
const READ: &str = "user/-/state/com.google/read";
const STARRED: &str = "user/-/state/com.google/starred";
const ITEM: &str = "tag:google.com,2005:reader/item/";

type Fields<'a> = &'a [(&'a str, &'a str)];

struct App<'a> {
    shinchaku: &'a Shinchaku,
    authorization: String,
}

async fn client_login(shinchaku: &Shinchaku, name: &str, password: &str) -> Answer {
    let form = [("Email", name), ("Passwd", password)];
    Answer::to(shinchaku.anonymous(Method::POST, "/accounts/ClientLogin").form(&form)).await
}

impl<'a> App<'a> {
    async fn sign_in(shinchaku: &'a Shinchaku) -> App<'a> {
        let lines = client_login(shinchaku, "aki", &Reader::new(shinchaku, "aki", true).await.token).await.text;
        let auth = lines.lines().find_map(|line| line.strip_prefix("Auth=")).unwrap();
        App { shinchaku, authorization: format!("GoogleLogin auth={auth}") }
    }

    async fn call(&self, method: Method, route: &str, fields: Fields<'_>) -> Answer {
        let request = self.shinchaku.anonymous(method.clone(), &format!("/reader/api/0/{route}"));
        let request = if method == Method::GET { request.query(fields) } else { request.form(fields) };
        let answer = Answer::to(request.header("authorization", &self.authorization)).await;
        assert_eq!(answer.status, 200, "{route}: {answer:#?}");
        assert!(!answer.text.contains(":null"), "apps decode strictly: {answer:#?}");
        answer
    }

    async fn get(&self, route: &str, fields: Fields<'_>) -> Value {
        self.call(Method::GET, route, &[fields, &[("output", "json")]].concat()).await.json()
    }

    /// With the made-up `T` that Reeder sends.
    async fn write(&self, route: &str, fields: Fields<'_>) {
        assert_eq!(self.call(Method::POST, route, &[fields, &[("T", "x")]].concat()).await.text, "OK");
    }

    /// Follows continuations, two ids at a time.
    async fn ids(&self, fields: Fields<'_>) -> Vec<u64> {
        let (mut ids, mut continuation) = (Vec::new(), String::new());
        loop {
            let page = self.get("stream/items/ids", &[fields, &[("n", "2"), ("c", &continuation)]].concat()).await;
            ids.extend(list(&page["itemRefs"]).iter().map(|item| text(&item["id"]).parse::<u64>().unwrap()));
            let Some(next) = page["continuation"].as_str() else { return ids };
            continuation = next.into();
        }
    }

    async fn unread(&self) -> Vec<u64> {
        self.ids(&[("s", ALL), ("xt", READ)]).await
    }
}

async fn an_app_syncs_by_ids_marks_and_stars(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    watch(&shinchaku, &site, "news", 5).await;
    let app = App::sign_in(&shinchaku).await;
    assert_eq!(app.get("user-info", &[]).await["userName"], "aki");
    assert_eq!(each(&app.get("tag/list", &[]).await["tags"], "id"), ["user/-/label/daily", STARRED]);
    let feed = app.get("subscription/list", &[]).await["subscriptions"][0].take();
    assert_eq!([&feed["id"], &feed["title"], &feed["categories"][0]["label"]], ["feed/1", "news", "daily"]);

    let ids = app.unread().await;
    assert!(ids.len() == 5 && ids.is_sorted_by(|one, other| one > other), "{ids:?}");
    assert_eq!(app.ids(&[("s", "feed/1"), ("r", "o"), ("ot", "1000000000")]).await[0], ids[4]);
    assert_eq!(list(&app.get("stream/items/ids", &[("s", ALL), ("n", "10000")]).await["itemRefs"]).len(), 5);
    // As NetNewsWire, Reeder and Capy write an id.
    let forms = [format!("{ITEM}{:x}", ids[0]), format!("{:016x}", ids[1]), ids[2].to_string()];
    let asked = forms.each_ref().map(|id| ("i", id.as_str()));
    let contents = app.call(Method::POST, "stream/items/contents", &asked).await.json();
    assert!(contents["id"].is_string() && contents["updated"].is_i64() && list(&contents["items"]).len() == 3);
    for (item, id) in list(&contents["items"]).iter().zip(&ids) {
        let title = text(&item["title"]);
        assert_eq!(item["id"], format!("{ITEM}{id:016x}"));
        assert_eq!(item["summary"]["content"], format!("<p>All about {title}.</p>"));
        assert_eq!(item["canonical"][0]["href"], format!("https://news.example/{title}"));
        assert_eq!(item["origin"], json!({"streamId": "feed/1", "title": "news", "htmlUrl": site.url("/")}));
        assert!(item["published"].is_i64() && item["timestampUsec"].is_string() && item["categories"][0] == ALL);
    }

    app.write("edit-tag", &[&asked[..], &[("a", READ)]].concat()).await;
    app.write("edit-tag", &[asked[1], ("r", READ), ("a", STARRED)]).await;
    assert_eq!(app.unread().await, [ids[1], ids[3], ids[4]]);
    assert_eq!(app.ids(&[("s", STARRED)]).await, [ids[1]]);
    assert_eq!(app.ids(&[("s", ALL), ("it", READ)]).await, [ids[0], ids[2]]);
    let counts = app.get("unread-count", &[]).await;
    assert!(list(&counts["unreadcounts"]).iter().all(|stream| stream["count"] == 3), "{counts}");

    publish(&site, "news", 6);
    shinchaku.records(&["poll", "1"]).await;
    let shown_until = text(&contents["items"][0]["timestampUsec"]);
    app.write("mark-all-as-read", &[("s", "user/-/label/daily"), ("ts", shown_until)]).await;
    assert_eq!(each(&app.get("stream/contents/feed%2F1", &[("xt", READ)]).await["items"], "title"), ["news-5"]);
    app.write("mark-all-as-read", &[("s", ALL)]).await;
    assert_eq!(app.get("stream/contents", &[("xt", READ)]).await["items"], json!([]));
}

async fn an_app_subscribes_renames_and_unsubscribes(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let (app, url) = (App::sign_in(&shinchaku).await, publish(&site, "blog", 1));
    let add = async |url: &str| app.call(Method::POST, "subscription/quickadd", &[("quickadd", url)]).await.json();
    assert_eq!(add(&site.url("/nothing")).await["numResults"], 0);
    assert_eq!(add(&url).await["streamId"], "feed/1");
    eventually("it is polled", async || app.unread().await.len() == 1).await;

    app.write("subscription/edit", &[("ac", "edit"), ("s", "feed/1"), ("t", "A & B"), ("a", "user/-/label/old")]).await;
    app.write("rename-tag", &[("s", "user/-/label/old"), ("dest", "user/-/label/新着")]).await;
    let feed = app.get("subscription/list", &[]).await["subscriptions"][0].take();
    assert_eq!([&feed["title"], &feed["categories"][0]["id"]], ["A & B", "user/-/label/新着"]);
    let opml = app.call(Method::GET, "subscription/export", &[]).await.text;

    app.write("disable-tag", &[("s", "user/-/label/新着")]).await;
    assert_eq!(each(&app.get("tag/list", &[]).await["tags"], "id"), [STARRED]);
    app.write("subscription/edit", &[("ac", "unsubscribe"), ("s", "feed/1")]).await;
    assert_eq!(app.get("subscription/list", &[]).await["subscriptions"], json!([]));

    let import = shinchaku.anonymous(Method::POST, "/reader/api/0/subscription/import").body(opml);
    assert_eq!(Answer::to(import.header("authorization", &app.authorization)).await.text, "OK");
    assert_eq!(app.get("subscription/list", &[]).await["subscriptions"], json!([feed]));
}

#[tokio::test]
async fn only_a_readers_token_with_its_name_signs_in() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    let token = Reader::new(&shinchaku, "aki", false).await.token;
    for (name, password) in [("ben", token.as_str()), ("aki", ""), ("admin", &shinchaku.token())] {
        assert_eq!(client_login(&shinchaku, name, password).await.status, 401, "{name}");
    }
    let list = || shinchaku.anonymous(Method::POST, "/reader/api/0/subscription/list").form(&[("T", &token)]);
    assert_eq!(Answer::to(list()).await.status, 200);
    shinchaku.record(&["token", "revoke", "1"]).await;
    let answer = Answer::to(list()).await;
    assert!(answer.status == 401 && answer.headers["x-reader-google-bad-token"] == "true", "{answer:#?}");
}

both_ways!(an_app_syncs_by_ids_marks_and_stars, an_app_subscribes_renames_and_unsubscribes);
