//! Slack, Discord and ntfy.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use shinchaku_tests::{Shinchaku, Site, Way};

use crate::scene::{HOSTILE, add_inbox, notify, push, text};

#[tokio::test]
async fn each_service_gets_its_own_format_in_which_a_title_stays_text() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await);
    for format in ["slack", "discord", "ntfy"] {
        notify(&shinchaku, &receiver, &format!("/{format}"), &["--format", format]).await;
    }
    add_inbox(&shinchaku, "便り").await;
    push(&shinchaku, "便り", &[HOSTILE]).await;
    let [slack, discord, ntfy] = ["/slack", "/discord", "/ntfy"].map(|path| receiver.requests(path).remove(0));

    let (slack, discord) = (slack.json(), discord.json());
    for message in [text(&slack["text"]), text(&discord["content"])] {
        assert!(message.contains("便り: 1 new entry") && message.contains("新着"), "{message}");
        assert!(!message.contains("@everyone") && !message.contains("<!channel>"), "{message}");
    }
    assert!(text(&slack["text"]).ends_with("<https://news.example/?a=1&amp;b=2>"));
    assert_eq!((&slack["mrkdwn"], &discord["allowed_mentions"]), (&json!(false), &json!({"parse": []})));
    assert_eq!(ntfy.header("title").unwrap(), format!("=?UTF-8?B?{}?=", STANDARD.encode("便り: 1 new entry")));
    assert_eq!((ntfy.header("click"), ntfy.header("bcc")), (Some("https://news.example/?a=1&b=2"), None));
    assert!(ntfy.body.starts_with("新着".as_bytes()));

    assert_eq!(shinchaku.record(&["notify", "test", "1"]).await["delivered"], true);
    assert!(text(&receiver.requests("/slack")[1].json()["text"]).contains("This is a test"));
}
