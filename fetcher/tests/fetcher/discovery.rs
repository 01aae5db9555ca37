//! From one pasted URL to the ways to watch its site.

use std::time::Duration;

use shinchaku_fetcher::Probe;
use shinchaku_shared::message::{Access, Discovery, Effort, Inquiry, Kind, ReadAs, Via};
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::time::Time;
use url::Url;

use crate::rig::{GIVE_UP, Rig, settings};
use crate::site::{FEED, Reply, Site, redirect, reply};

fn page(head: &str) -> Reply {
    let row =
        |day| format!("<li><time>2026-08-0{day}</time> <a href='/news/{day}'>The news of day number {day}</a></li>");
    let rows: String = (1..=5).map(row).collect();
    let html =
        format!("<!DOCTYPE html><html><head>{head}</head><body><main><ul class='news'>{rows}</ul></main></html>");
    reply(200, html).with("content-type", "text/html")
}

/// A feed of the stories that [`page`] lists, up to this day.
fn feed_until(last: u8) -> Reply {
    let item = |day| format!("<item><title>The news of day number {day}</title><link>/news/{day}</link></item>");
    reply(200, format!("<rss version='2.0'><channel>{}</channel></rss>", (1..=last).map(item).collect::<String>()))
}

fn link(path: &str) -> String {
    format!("<link rel='alternate' type='application/rss+xml' href='{path}'>")
}

fn inquiry(url: &Url, effort: Effort) -> Inquiry {
    let (access, read_as) = (Access::plain(url.clone()), ReadAs::default());
    Inquiry { access, kind: None, read_as, effort, deadline: Time::now() + GIVE_UP }
}

async fn discover(inquiry: Inquiry) -> Discovery {
    Probe::new(settings(&[])).discover(&inquiry).await
}

fn ways(discovery: &Discovery) -> Vec<(Kind, &str, Via)> {
    discovery.candidates.iter().map(|candidate| (candidate.kind, candidate.url.path(), candidate.via)).collect()
}

#[tokio::test]
async fn a_feed_is_its_own_way_and_the_stage_answers_over_the_queue() {
    let (site, rig) = (Site::start().await, Rig::start(&[]));
    let inquiry = inquiry(&site.serve("/news.xml", reply(200, FEED)), Effort::First);
    let discovery = rig.stage.queue.ask(&inquiry, GIVE_UP).await.unwrap();
    assert_eq!(ways(&discovery), [(Kind::Feed, "/news.xml", Via::Url)]);
    assert_eq!(discovery.candidates[0].preview[0].title.as_deref(), Some("One"));
    assert_eq!(site.paths(), ["/robots.txt", "/news.xml"]);
}

#[tokio::test]
async fn every_way_is_offered_once_best_first_and_comments_last() {
    let site = Site::start().await;
    let head = [link("/comments/feed"), link("/broken.xml"), link("/private/feed"), link("/linked.xml")].concat();
    let url = site.serve("/news/", page(&head).with("link", "</header.xml>; rel=alternate; type=application/atom+xml"));
    for path in ["/comments/feed", "/private/feed", "/linked.xml", "/header.xml", "/news/feed/"] {
        site.serve(path, feed_until(5));
    }
    site.serve("/news/feed", redirect(301, "/news/feed/"));
    site.serve("/feed", page(""));
    let map = site.serve("/map.xml", reply(200, format!("<urlset><url><loc>{url}</loc></url></urlset>")));
    site.serve("/robots.txt", reply(200, format!("User-agent: *\nDisallow: /private/\nSitemap: {map}\n")));

    let discovery = discover(inquiry(&url, Effort::All)).await;
    let expected = [
        (Kind::Feed, "/linked.xml", Via::Link),
        (Kind::Feed, "/header.xml", Via::LinkHeader),
        (Kind::Feed, "/news/feed/", Via::Path),
        (Kind::Page, "/news/", Via::List),
        (Kind::Sitemap, "/map.xml", Via::Robots),
        (Kind::Feed, "/comments/feed", Via::Link),
    ];
    assert_eq!(ways(&discovery), expected);
    let tried = |path| discovery.tried.iter().find(|tried| tried.url == url.join(path).unwrap().as_str()).unwrap();
    assert_eq!((tried("/feed").status, &*tried("/feed").verdict), (Some(200), "an HTML page, not a feed"));
    assert_eq!((tried("/broken.xml").status, tried("/broken.xml").bytes), (Some(404), Some(12)));
    assert_eq!(tried("/private/feed").failure.as_ref().unwrap().reason, Reason::RobotsDisallowed);
    assert!(!site.paths().iter().any(|path| path == "/private/feed" || path == "/sitemap.xml"));

    let first = discover(inquiry(&url, Effort::First)).await;
    assert_eq!(ways(&first)[0], expected[0]);
    assert!(first.tried.last().unwrap().url.ends_with("/linked.xml"));
}

#[tokio::test]
async fn without_a_feed_the_pages_list_is_offered_with_its_selector() {
    let site = Site::start().await;
    let discovery = discover(inquiry(&site.serve("/news/", page("")), Effort::First)).await;
    assert_eq!(ways(&discovery), [(Kind::Page, "/news/", Via::List)]);
    assert!(discovery.candidates[0].select.is_some() && discovery.candidates[0].items == 5);
}

#[tokio::test]
async fn a_selector_that_misses_fails_an_add_and_gets_alternatives_in_a_repair() {
    let site = Site::start().await;
    let read_as = ReadAs { select: Some(".gone".into()), ..ReadAs::default() };
    let adding = Inquiry { read_as, ..inquiry(&site.serve("/news/", page("")), Effort::First) };
    let discovery = discover(adding.clone()).await;
    assert!(discovery.candidates.is_empty() && discovery.tried.len() == 1);
    assert!(discovery.tried[0].verdict.contains(".gone"), "{discovery:?}");

    let discovery = discover(Inquiry { effort: Effort::Alternatives, kind: Some(Kind::Page), ..adding }).await;
    assert_eq!(discovery.candidates[0].items, 5);
}

#[tokio::test]
async fn a_missing_address_ends_an_add_but_a_wider_search_asks_the_front_page() {
    let site = Site::start().await;
    site.serve("/", page(&link("/new.xml")));
    site.serve("/new.xml", reply(200, FEED));
    let gone = site.base.join("/old.xml").unwrap();
    let discovery = discover(inquiry(&gone, Effort::First)).await;
    assert!(discovery.candidates.is_empty() && discovery.tried[0].status == Some(404));
    assert_eq!(ways(&discover(inquiry(&gone, Effort::All)).await), [(Kind::Feed, "/new.xml", Via::Link)]);
}

#[tokio::test]
async fn a_broken_feed_ends_an_add_with_its_cause_and_does_not_become_another_feed() {
    let site = Site::start().await;
    site.serve("/feed.xml", reply(200, FEED));
    let cut_off = "<rss version='2.0'><channel><title>Cut</title><item><title>One</title></item><item><title>Tw";
    let broken = site.serve("/recalls.xml", reply(200, cut_off));
    let discovery = discover(inquiry(&broken, Effort::First)).await;
    assert!(discovery.candidates.is_empty() && discovery.tried[0].verdict.contains("cut off"), "{discovery:?}");
    assert_eq!(discovery.tried[0].failure.as_ref().unwrap().reason, Reason::Unreadable);
    assert_eq!(ways(&discover(inquiry(&broken, Effort::All)).await), [(Kind::Feed, "/feed.xml", Via::Path)]);
}

#[tokio::test]
async fn a_challenge_is_not_worked_around() {
    let site = Site::start().await;
    let url = site.serve("/", reply(403, "").with("cf-mitigated", "challenge"));
    let discovery = discover(inquiry(&url, Effort::All)).await;
    assert_eq!(discovery.tried[0].failure.as_ref().unwrap().reason, Reason::Challenge);
    assert_eq!(site.paths(), ["/robots.txt", "/"]);
}

#[tokio::test]
async fn at_the_deadline_the_answer_is_what_has_been_found() {
    let site = Site::start().await;
    site.serve("/feed", reply(200, FEED).endless());
    let deadline = Time::now() + Duration::from_secs(3);
    let discovery = discover(Inquiry { deadline, ..inquiry(&site.serve("/", page("")), Effort::All) }).await;
    assert_eq!(ways(&discovery), [(Kind::Page, "/", Via::List)]);
    assert_eq!(discovery.tried.len(), 2);
}

fn html(body: &str) -> Reply {
    reply(200, format!("<html><body>{body}</body></html>")).with("content-type", "text/html")
}

#[tokio::test]
async fn a_feed_without_the_pages_newest_row_ranks_below_the_list_and_says_why() {
    let site = Site::start().await;
    site.serve("/old.xml", feed_until(4));
    let url = site.serve("/news/", page(&link("/old.xml")));
    let discovery = discover(inquiry(&url, Effort::First)).await;
    assert_eq!(ways(&discovery), [(Kind::Page, "/news/", Via::List), (Kind::Feed, "/old.xml", Via::Link)]);
    assert!(discovery.candidates[1].doubt.as_ref().unwrap().message.contains("lacks the newest rows"));
}

#[tokio::test]
async fn a_sections_own_feed_goes_before_the_sites() {
    let site = Site::start().await;
    for path in ["/all.xml", "/news/own.xml"] {
        site.serve(path, feed_until(5));
    }
    let url = site.serve("/news/", page(&(link("/all.xml") + &link("/news/own.xml"))));
    let discovery = discover(inquiry(&url, Effort::First)).await;
    assert_eq!((ways(&discovery)[0].1, &discovery.candidates[0].site), ("/news/own.xml", &Some(url)));
}

#[tokio::test]
async fn a_front_page_is_followed_to_its_news() {
    let rows = r#"[{"title": "Bridge opens", "url": "/news/1", "date": "2026-08-01"}]"#;
    for (front, kind, path, stands_for) in [
        ("<a href=/press/>Newsroom</a>", Kind::Page, "/press/", "/press/"),
        ("<meta http-equiv=refresh content='0;url=/press/'>", Kind::Page, "/press/", "/press/"),
        ("<iframe src=/press/></iframe>", Kind::Page, "/press/", "/"),
        ("<script>fetch('/rows.json')</script>", Kind::Json, "/rows.json", "/"),
        ("<a href=/new.rdf>RSS</a>", Kind::Feed, "/new.rdf", "/"),
    ] {
        let site = Site::start().await;
        site.serve("/press/", page(""));
        site.serve("/rows.json", reply(200, rows));
        site.serve("/new.rdf", feed_until(5));
        let url = site.serve("/", html(&format!("{front}<a href=/legal>Terms of use</a>")));
        let discovery = discover(inquiry(&url, Effort::First)).await;
        let best = &discovery.candidates[0];
        assert_eq!((best.kind, best.url.path(), best.site.as_ref().unwrap().path()), (kind, path, stands_for));
        assert_eq!((&best.doubt, discovery.terms.unwrap().path()), (&None, "/legal"));
    }
}

#[tokio::test]
async fn several_sitemaps_are_watched_through_the_robots_txt_that_names_them() {
    let site = Site::start().await;
    let url = site.serve("/", html("Welcome"));
    let map = |path| site.serve(path, reply(200, format!("<urlset><url><loc>{url}</loc></url></urlset>")));
    site.serve("/robots.txt", reply(200, format!("Sitemap: {}\nSitemap: {}\n", map("/a.xml"), map("/b.xml"))));
    let discovery = discover(Inquiry { kind: Some(Kind::Sitemap), ..inquiry(&url, Effort::First) }).await;
    assert_eq!((ways(&discovery)[0], discovery.candidates[0].items), ((Kind::Sitemap, "/robots.txt", Via::Robots), 2));
}
