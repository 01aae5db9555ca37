//! Web Push to a mock push service. `tests/web_push/browser.py` checks the signatures and decrypts.

use std::path::Path;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};
use shinchaku_tests::{
    Answer, Output, Page, Role, Shinchaku, Site, Way, both_ways, eventually, eventually_some, project,
};

use crate::{list, push, push_source, read};

async fn browser(arguments: &[&str]) -> Value {
    let python = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools").join("web-push/bin/python");
    assert!(python.exists(), "{} is missing; scripts/test installs it", python.display());
    let mut command = Command::new(python);
    command.arg(project().join("tests/web_push/browser.py")).args(arguments);
    let output = Output::of(command).await;
    assert_eq!(output.status, Some(0), "{output:#?}");
    output.records().remove(0)
}

async fn a_browser_gets_the_news_that_it_chose_until_its_subscription_ends(way: Way) {
    let (shinchaku, service) = (Shinchaku::new(way).await.with("CONTACT", "ops@example.com"), Site::new());
    shinchaku.add(Role::Updater).await;
    push_source(&shinchaku, "inbox").await;
    let key = shinchaku.post("/api/v1/web-push/key", &json!({})).await;
    assert_eq!(key, shinchaku.post("/api/v1/web-push/key", &json!({})).await);
    let (subscription, url) = (browser(&["subscribe"]).await, service.put("/push/hush", Page::empty(201)));

    let off_the_curve = json!({"p256dh": format!("B{}", "A".repeat(86)), "auth": subscription["keys"]["auth"]});
    for wrong in [json!({"url": url, "format": "webpush"}), json!({"url": url, "keys": off_the_curve})] {
        let answer = Answer::to(shinchaku.request(Method::POST, "/api/v1/notifications").json(&wrong)).await;
        assert!(answer.status == 400 && answer.text.contains("keys: "), "{answer:#?}");
    }
    for word in ["prices", "recall"] {
        let new = json!({"url": url, "keys": subscription["keys"], "include": [word]});
        let added = shinchaku.post("/api/v1/notifications", &new).await;
        assert!(added["secret"].is_null() && !added.to_string().contains("hush"), "{added}");
    }
    push(&shinchaku, "inbox", &["New prices", "A \"recall\" of 麦茶"]).await;

    let sent = eventually_some("a push arrives", async || service.log().pop()).await;
    assert_eq!([sent.header("content-encoding"), sent.header("ttl")], [Some("aes128gcm"), Some("259200")]);
    let (authorization, body) = (sent.header("authorization").unwrap(), shinchaku.file("body", &sent.body));
    let opened = browser(&["open", &subscription.to_string(), authorization, &body]).await;
    let (claims, message) = (&opened["claims"], &opened["message"]);
    assert_eq!(opened["signer"], key["public_key"]);
    assert_eq!([&claims["aud"], &claims["sub"]], [&service.url(""), "mailto:ops@example.com"]);
    assert!((1..86_400).contains(&(claims["exp"].as_i64().unwrap() - jiff::Timestamp::now().as_second())));
    assert_eq!([&message["title"], &message["body"]], ["inbox: 1 new entry", "A \"recall\" of 麦茶"]);

    service.put("/push/hush", Page::empty(if way == Way::Cluster { 404 } else { 410 }));
    push(&shinchaku, "inbox", &["Another recall"]).await;
    let is_removed = async || list(&shinchaku.get("/api/v1/notifications").await["items"]).is_empty();
    eventually("the subscription is removed", is_removed).await;
    assert_eq!(shinchaku.get("/api/v1/status").await["dead"], 0);
}

/// Chromium subscribes only at Google's push service, so the page is handed a subscription to the mock. The form, the
/// registration and the service worker are the real ones.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs chromedriver, http_ece and py-vapid"]
async fn one_click_subscribes_and_the_service_worker_shows_what_is_pushed() {
    let (shinchaku, service) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let (subscription, endpoint) = (browser(&["subscribe"]).await, service.put("/push", Page::empty(201)));
    let (chromium, origin) = (read::open(&shinchaku, &shinchaku.token()).await, shinchaku.url().unwrap());
    chromium.devtools("Browser.grantPermissions", json!({"origin": origin, "permissions": ["notifications"]})).await;
    chromium.click("Notifications").await;
    chromium.find("//form[@id = 'web-push']//button[not(@disabled)]").await;
    let mock = "PushManager.prototype.subscribe = async (options) => {
        sessionStorage.keyLength = new Uint8Array(options.applicationServerKey).length;
        return { toJSON: () => arguments[0] };
    }";
    chromium.window.execute(mock, vec![json!({"endpoint": endpoint, "keys": subscription["keys"]})]).await.unwrap();
    chromium.click("Notify this browser").await;
    chromium.find("//td[. = 'webpush']").await;
    assert_eq!(chromium.window.execute("return sessionStorage.keyLength", Vec::new()).await.unwrap(), "65");

    push_source(&shinchaku, "inbox").await;
    push(&shinchaku, "inbox", &["<b>One</b>"]).await;
    let sent = eventually_some("a push arrives", async || service.log().pop()).await;
    let (authorization, body) = (sent.header("authorization").unwrap(), shinchaku.file("body", &sent.body));
    let data = browser(&["open", &subscription.to_string(), authorization, &body]).await["message"].to_string();
    chromium.devtools("ServiceWorker.enable", json!({})).await;
    let shown = async || {
        // The first registration in a new profile has the id 0.
        let message = json!({"origin": origin, "registrationId": "0", "data": data});
        chromium.devtools("ServiceWorker.deliverPushMessage", message).await;
        let script = "return navigator.serviceWorker.ready.then((worker) => worker.getNotifications())
            .then((all) => all.map((shown) => [shown.title, shown.body, shown.data]))";
        Some(chromium.window.execute(script, Vec::new()).await.unwrap()).filter(|all| !list(all).is_empty())
    };
    let expected = json!([["inbox: 1 new entry", "<b>One</b>", "/entries?source=1"]]);
    assert_eq!(eventually_some("a notification is shown", shown).await, expected);
}

both_ways!(
    #[ignore = "needs http_ece and py-vapid"]
    a_browser_gets_the_news_that_it_chose_until_its_subscription_ends
);
