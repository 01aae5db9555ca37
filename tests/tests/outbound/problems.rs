//! Problems, recoveries and the daily digest.

use shinchaku_tests::{Item, Page, Role, Shinchaku, Site, Way, both_ways};

use crate::scene::{age, bodies, each, notify, received, settle, text};

async fn blindness_and_gaps_are_told_once_each(way: Way) {
    let (site, receiver, shinchaku) = (Site::new(), Site::new(), Shinchaku::start(way).await);
    let news = |numbers| Page::rss(&Item::several("news", numbers));
    let url = site.put("/feed", news(0..5));
    shinchaku.record(&["add", &url]).await;
    notify(&shinchaku, &receiver, "/hook", &["--on", "problem"]).await;
    notify(&shinchaku, &receiver, "/other", &["--on", "problem", "--tag", "other"]).await;
    let broken = [Page::empty(500), Page::empty(500), Page::html("<html><p>We have moved.</p></html>")];
    let gaps = [0..5, 0..5, 10..15, 20..25, 20..25, 30..35].map(news);
    for page in broken.into_iter().chain(gaps).chain([Page::empty(500), news(31..36)]) {
        site.put("/feed", page);
        shinchaku.run(&["poll", &url]).await;
    }
    settle(&shinchaku).await;

    let told = bodies(&receiver, "/hook");
    let (problem, recovered) = ("source.problem", "source.recovered");
    assert_eq!(each(&told, "type"), [problem, recovered, problem, recovered, problem, problem, recovered]);
    assert_eq!([0, 2, 4, 5].map(|index| text(&told[index]["problem"]["state"])), ["failed", "gap", "gap", "failed"]);
    assert!(text(&told[3]["message"]).contains("may still be missing"), "{told}");
    assert!(text(&told[0]["message"]).contains("500") && told[1]["source"]["url"] == url, "{told}");
    assert!(receiver.requests("/other").is_empty());
}

both_ways!(blindness_and_gaps_are_told_once_each);

#[tokio::test]
async fn a_fault_of_our_network_is_one_problem_for_all_sources() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await);
    let (sites, page) = ([2, 3, 4].map(Site::on_host), Page::rss(&[Item::new("news")]));
    for (number, site) in sites.iter().enumerate() {
        let url = site.put("/feed", page.clone());
        shinchaku.record(&[&["add", &url][..], if number < 2 { &["--control"] } else { &[] }].concat()).await;
    }
    notify(&shinchaku, &receiver, "/hook", &[]).await;
    sites.iter().for_each(|site| _ = site.put("/feed", page.clone().delayed(shinchaku_tests::PATIENCE)));
    let shinchaku = shinchaku.with("TIMEOUT", "2s");
    let polls = shinchaku.records_with(1, &["poll", "--all"]).await;
    assert_eq!(each(&polls.into(), "blame"), ["us"; 3]);
    sites.iter().for_each(|site| _ = site.put("/feed", page.clone()));
    shinchaku.without("TIMEOUT").records(&["poll", "--all"]).await;

    let told = bodies(&receiver, "/hook");
    assert_eq!(each(&told, "type"), ["source.problem", "source.recovered"]);
    assert!(told[0]["source"].is_null() && text(&told[0]["message"]).contains("own network"), "{told}");
}

#[tokio::test]
async fn polls_from_cron_send_one_digest_a_day_with_news_or_without() {
    let (site, receiver, shinchaku) = (Site::new(), Site::new(), Shinchaku::new(Way::OneProcess).await);
    let url = site.put("/feed", Page::rss(&[]));
    shinchaku.record(&["add", &url, "--kind", "feed", "--tag", "watched"]).await;
    shinchaku.record(&["add", "inbox", "--kind", "push"]).await;
    notify(&shinchaku, &receiver, "/hook", &["--on", "digest", "--tag", "watched"]).await;
    shinchaku.records(&["poll"]).await;
    shinchaku.records(&["poll"]).await;
    age(&shinchaku, "notifications", "digested").await;
    site.put("/feed", Page::empty(500));
    shinchaku.records_with(1, &["poll", "--all"]).await;

    let told = bodies(&receiver, "/hook");
    assert_eq!(each(&told, "type"), ["digest"; 2]);
    assert!(told[0]["why"]["complete"] == true && text(&told[0]["message"]).contains("may report no news"), "{told}");
    assert_eq!(told[1]["why"]["complete"], false);
    assert_eq!(each(&told[1]["why"]["sources"], "state"), ["failed"]);
}

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn several_updaters_send_one_digest() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::start(Way::Cluster).await);
    notify(&shinchaku, &receiver, "/hook", &["--on", "digest"]).await;
    received(&receiver, "/hook", 1).await;
    shinchaku.terminate(Role::Updater).await;
    age(&shinchaku, "notifications", "digested").await;
    shinchaku.add(Role::Updater).await;
    shinchaku.add(Role::Updater).await;
    received(&receiver, "/hook", 2).await;
    settle(&shinchaku).await;
    assert_eq!(receiver.log().len(), 2);
}
