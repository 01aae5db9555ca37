//! The morning report, from a spreadsheet of addresses to a mail.

use mail_parser::MessageParser;
use serde_json::json;
use shinchaku_tests::{Item, Page, Role, Shinchaku, Site, Way, both_ways};
use tokio::net::TcpListener;

use crate::mail::converse;
use crate::scene::{HOSTILE, age, bodies, each, notify, push, received, settle, text, with_inbox};

const RELEASE: &str = "あおば化学、すすぎ1回で使える衣料用洗剤「アオバ クリア」を全国で新発売";
const TEXT: &str = "新しい洗剤は来月から全国の店頭に並びます。冷たい水でもよく溶けるため、すすぎは1回で済みます。詰め替え用も同時に発売します。";

/// Serves a front page whose feed has an old entry and these headlines, and returns its address.
fn newsroom(site: &Site, headlines: &[&str]) -> String {
    let item = |(number, title): (usize, &&str)| Item {
        title: Some((*title).into()),
        content: (*title == RELEASE).then(|| TEXT.into()),
        link: Some(site.url(&format!("/news/{number}"))),
        ..Item::new(&number.to_string())
    };
    site.put(
        "/rss.xml",
        Page::rss(&["Old detergent"].iter().chain(headlines).enumerate().map(item).collect::<Vec<_>>()),
    );
    site.put("/", Page::html(r#"<link rel="alternate" type="application/rss+xml" href="/rss.xml"><h1>Welcome</h1>"#))
}

async fn a_spreadsheet_of_front_pages_becomes_a_report_by_topic(way: Way) {
    let shinchaku = Shinchaku::new(way).await.with("TIME_ZONE", "Asia/Tokyo");
    shinchaku.up().await;
    let [maker, wire, ministry, closed] = [1, 2, 3, 4].map(Site::on_host);
    let [first, second, third] = [&maker, &wire, &ministry].map(|site| newsroom(site, &[]));
    let table = format!(
        "監視リスト\r\n\r\n名称;URL\r\nあおば;{first}\r\nWire;{second}\r\n省;{third}\r\nClosed;{}\r\n",
        closed.url("/")
    );
    let imported = shinchaku.run(&["import", "--discover", &shinchaku.file("list.csv", table), "--json"]).await;
    let imported = &imported.records()[0];
    assert_eq!((&imported["added"], each(&imported["rejected"], "url")), (&json!(3), vec![&*closed.url("/")]));
    assert_eq!(imported["addresses"][0]["source"]["url"], maker.url("/rss.xml"));
    assert_eq!(imported["addresses"][0]["headline"], "Old detergent");

    shinchaku.record(&["topic", "add", "洗剤", "（洗剤　ＯＲ　detergent）　－回収"]).await;
    shinchaku.record(&["topic", "add", "Beer", "ビール"]).await;
    newsroom(&maker, &[RELEASE, "洗剤の自主回収"]);
    shinchaku.record(&["poll", "あおば"]).await;
    newsroom(&wire, &[RELEASE]);
    ministry.put("/rss.xml", Page::empty(500));
    shinchaku.records_with(1, &["poll", "--all"]).await;

    let report = shinchaku.record(&["report"]).await;
    let [detergents, beer] = [0, 1].map(|place| &report["sections"][place]);
    assert_eq!(each(&detergents["entries"], "title"), [RELEASE], "{report}");
    assert_eq!(each(&detergents["entries"][0]["also"], "source_name"), ["Wire"]);
    assert_eq!(beer["message"], "0 of 3 new entries matched; 1 source was not observed");
    assert!(report["why"]["complete"] == false && text(&report["why"]["from"]).ends_with('Z'), "{report}");
    for format in ["text", "markdown", "html"] {
        let written = shinchaku.run(&["report", "--lang", "ja", "--format", format]).await.stdout;
        for part in [RELEASE, &maker.url("/news/1"), "省", "JST"] {
            assert!(written.contains(part), "{part} in {written}");
        }
    }
    assert_eq!(shinchaku.records(&["entries", "--topic", "洗剤"]).await.len(), 5);
}

both_ways!(a_spreadsheet_of_front_pages_becomes_a_report_by_topic);

#[tokio::test]
async fn a_typed_day_and_a_table_follow_the_time_zone() {
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("TIME_ZONE", "Asia/Tokyo");
    shinchaku.record(&["add", "inbox", "--kind", "push"]).await;
    let entries = json!([
        {"title": "before", "published": "2026-08-03T14:59:00Z"},
        {"title": "=1+1 洗剤", "published": "2026-08-03T15:00:00Z"},
        {"title": "after", "published": "2026-08-04T15:00:00Z"},
    ]);
    shinchaku.record(&["push", "inbox", &shinchaku.file("entries.json", entries.to_string())]).await;

    let table = shinchaku.run(&["entries", "--since", "2026-08-04", "--until", "2026-08-04", "--csv"]).await.stdout;
    let lines: Vec<_> = table.strip_prefix('\u{feff}').unwrap().lines().collect();
    assert!(lines.len() == 2 && lines[0].contains("published (Asia/Tokyo)"), "{table}");
    assert!(lines[1].starts_with(r#""'=1+1 洗剤","","inbox","2026-08-04 00:00:00""#), "{table}");
    assert_eq!(shinchaku.record(&["why", "--on", "2026-08-04"]).await["from"], "2026-08-03T15:00:00Z");

    let wrong = shinchaku.run(&["entries", "--query", "ale (wine", "--csv"]).await;
    assert!(wrong.status == Some(2) && wrong.stdout.is_empty() && wrong.stderr.contains("ale ▶(wine"), "{wrong:#?}");
}

#[tokio::test]
async fn a_mailed_report_has_a_page_and_a_text_in_which_headlines_stay_text() {
    let (shinchaku, listener) = (with_inbox(Way::OneProcess).await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("smtp://{}?from=me@news.example&to=team@news.example", listener.local_addr().unwrap());
    shinchaku.record(&["notify", "add", &url, "--on", "report", "--at", "07:30", "--lang", "ja"]).await;
    push(&shinchaku, "inbox", &[RELEASE, HOSTILE]).await;
    let (_, (_, message)) = tokio::join!(shinchaku.record(&["notify", "test", "1"]), converse(&listener, "250 taken"));

    let mail = MessageParser::new().parse(&message).unwrap();
    let (page, plain) = (mail.body_html(0).unwrap(), mail.body_text(0).unwrap());
    assert!(page.contains(RELEASE) && plain.contains(RELEASE) && mail.bcc().is_none(), "{message}");
    assert!(page.contains("@everyone") && !page.contains("<!channel>") && page.contains(r#"lang="ja""#), "{page}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn two_updaters_that_start_after_downtime_send_one_report() {
    let (shinchaku, receiver) = (with_inbox(Way::Cluster).await, Site::new());
    notify(&shinchaku, &receiver, "/report", &["--on", "report"]).await;
    shinchaku.down().await;
    for _ in 0..3 {
        age(&shinchaku, "notifications", "reported_until").await;
    }
    tokio::join!(shinchaku.add(Role::Updater), shinchaku.add(Role::Updater));
    received(&receiver, "/report", 1).await;
    settle(&shinchaku).await;
    shinchaku.down().await;
    shinchaku.up().await;
    settle(&shinchaku).await;

    let sent = bodies(&receiver, "/report");
    assert_eq!(each(&sent, "type"), ["report"]);
    assert!(text(&sent[0]["why"]["to"]).ends_with("T07:00:00Z"), "{sent}");
}
