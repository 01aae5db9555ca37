//! The sample sites. What each serves follows from the clock, so they keep publishing.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use jiff::tz;
use shinchaku_shared::time::Time;

const SECOND: i64 = 1000;
pub(super) const HOUR: i64 = 3600 * SECOND;

pub(super) struct Site {
    pub(super) name: &'static str,
    /// What it is an example of.
    pub(super) shows: &'static str,
    /// The address that a person would paste.
    pub(super) path: &'static str,
    pub(super) kind: &'static str,
    pub(super) tag: &'static str,
    pub(super) time_zone: Option<&'static str>,
    pub(super) answer: fn(&Visit<'_>) -> Option<Response>,
}

#[rustfmt::skip]
pub(super) static SITES: [Site; 5] = [
    Site { name: "Harbour Notes", shows: "a feed that keeps publishing, found from its home page",
        path: "/", kind: "auto", tag: "town", time_zone: None, answer: blog },
    Site { name: "Lantern Manual", shows: "a site with only a sitemap, part of it closed by robots.txt",
        path: "/", kind: "auto", tag: "makers", time_zone: None, answer: manual },
    Site { name: "みなと醸造 お知らせ", shows: "a newsroom with no feed, whose list is found unaided",
        path: "/news/", kind: "auto", tag: "makers", time_zone: Some("Asia/Tokyo"), answer: newsroom },
    Site { name: "Old Town Gazette", shows: "a feed address that answers with an HTML 404, until it is repaired",
        path: "/feed", kind: "feed", tag: "town", time_zone: None, answer: gazette },
    Site { name: "Tide Wire", shows: "a short feed that overflows in a burst, which leaves a gap",
        path: "/wire.xml", kind: "auto", tag: "town", time_zone: None, answer: wire },
];

pub(super) struct Visit<'a> {
    origin: &'a str,
    pub(super) path: &'a str,
    pub(super) started: Time,
    now: Time,
}

impl Site {
    pub(super) fn router(&'static self, origin: &str) -> Router {
        let (origin, started) = (Arc::<str>::from(origin), Time::now());
        Router::new().fallback(move |uri: Uri| {
            let visit = Visit { origin: &origin, path: uri.path(), started, now: Time::now() };
            std::future::ready((self.answer)(&visit).unwrap_or_else(|| {
                (StatusCode::NOT_FOUND, page("Page not found", "", "<p>We have redesigned our site.</p>"))
                    .into_response()
            }))
        })
    }
}

impl Visit<'_> {
    /// The numbers and times of the latest articles, newest first: one every `pace` since the start, and hourly before.
    fn latest(&self, window: i64, pace: i64) -> impl Iterator<Item = (usize, Time)> {
        let newest = (self.now.0 - self.started.0).max(0) / pace;
        (0..window).map(move |back| {
            let place = newest - back;
            (
                (place + window).unsigned_abs() as usize,
                Time(self.started.0 + place * if place < 0 { HOUR } else { pace }),
            )
        })
    }

    /// Every article's own page.
    pub(super) fn article(&self, under: &str) -> Option<Response> {
        let text = "<p>This sample page is served by <code>shinchaku serve --demo</code>.</p>";
        self.path.starts_with(under).then(|| page("A sample article", "", text).into_response())
    }

    /// Each item has its number, its time, and its headline, after which a line break and its text may follow.
    pub(super) fn rss(&self, title: &str, items: impl Iterator<Item = (usize, Time, String)>) -> Response {
        let items = items.map(|(number, time, lines)| {
            let (headline, text) = lines.split_once('\n').unwrap_or((&lines, ""));
            let (link, date) =
                (format!("{}/posts/{number}", self.origin), time.timestamp().strftime("%a, %d %b %Y %T GMT"));
            format!(
                "<item><title>{headline}</title><link>{link}</link><guid>{link}</guid><pubDate>{date}</pubDate>\
                 <description>{text}</description></item>"
            )
        });
        let channel = format!("<title>{title}</title><link>{}/</link>{}", self.origin, items.collect::<String>());
        ([(CONTENT_TYPE, "application/rss+xml")], format!("<rss version=\"2.0\"><channel>{channel}</channel></rss>"))
            .into_response()
    }
}

pub(super) fn page(title: &str, head: &str, body: &str) -> Html<String> {
    Html(format!(
        "<!doctype html><html><head><meta charset=\"utf-8\"><title>{title}</title>{head}</head><body><h1>{title}</h1>{body}</body></html>"
    ))
}

pub(super) fn home(title: &str, feed: &str) -> Response {
    let link = format!(r#"<link rel="alternate" type="application/rss+xml" href="{feed}">"#);
    page(title, &link, "<p>News from the town and its harbour.</p>").into_response()
}

fn blog(visit: &Visit<'_>) -> Option<Response> {
    const PLACES: [&str; 5] = ["The ferry", "The fish market", "The lighthouse", "The night bus", "The library"];
    const NEWS: [&str; 4] =
        ["gets a winter timetable", "is closed for repairs", "turns one hundred", "runs on solar power"];
    let headline = |number: usize| format!("{} {}", PLACES[number % PLACES.len()], NEWS[number % NEWS.len()]);
    match visit.path {
        "/" => Some(home("Harbour Notes", "/notes.xml")),
        "/notes.xml" => {
            Some(visit.rss(
                "Harbour Notes",
                visit.latest(15, 9 * SECOND).map(|(number, time)| (number, time, headline(number))),
            ))
        }
        _ => visit.article("/posts/"),
    }
}

fn manual(visit: &Visit<'_>) -> Option<Response> {
    const TOPICS: [&str; 5] = ["wicks", "lenses", "batteries", "cleaning", "storage"];
    let origin = visit.origin;
    match visit.path {
        "/" => Some(page("Lantern Manual", "", "<p>How to look after a lantern.</p>").into_response()),
        "/robots.txt" => {
            Some(format!("User-agent: *\nDisallow: /drafts/\nSitemap: {origin}/pages.xml\n").into_response())
        }
        "/pages.xml" => {
            let pages = visit.latest(12, 28 * SECOND).map(|(number, time)| {
                let topic = TOPICS[number % TOPICS.len()];
                format!("<url><loc>{origin}/guide/{topic}-{number}</loc><lastmod>{time}</lastmod></url>")
            });
            let urls = format!("{}<url><loc>{origin}/drafts/next-model</loc></url>", pages.collect::<String>());
            let sitemap = format!(r#"<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>"#);
            Some(([(CONTENT_TYPE, "application/xml")], sitemap).into_response())
        }
        _ => visit.article("/guide/"),
    }
}

fn newsroom(visit: &Visit<'_>) -> Option<Response> {
    const DRINKS: [&str; 5] = ["ゆずエール", "黒糖スタウト", "港町ラガー", "ほうじ茶ポーター", "山椒セゾン"];
    const NEWS: [&str; 3] = ["を数量限定で発売します", "の出荷再開のお知らせ", "の試飲会を開催します"];
    if visit.path != "/news/" {
        return visit.article("/news/article/");
    }
    let rows = visit.latest(10, 19 * SECOND).map(|(number, time)| {
        let day = tz::offset(9).to_datetime(time.timestamp()).strftime("%Y年%-m月%-d日 %H:%M");
        let headline = format!("「{}」{}", DRINKS[number % DRINKS.len()], NEWS[number % NEWS.len()]);
        format!(r#"<dt>{day}</dt><dd><a href="/news/article/{number}.html">{headline}</a></dd>"#)
    });
    let menu = r#"<nav><a href="/">ホーム</a> <a href="/products/">商品</a> <a href="/company/">会社案内</a></nav>"#;
    let body = format!(r#"{menu}<main><dl class="news">{}</dl></main>"#, rows.collect::<String>());
    Some(page("みなと醸造 お知らせ", "", &body).into_response())
}

/// Its feed has moved, and only its home page says where to.
fn gazette(visit: &Visit<'_>) -> Option<Response> {
    let issues = visit.latest(6, HOUR).map(|(number, time)| (number, time, format!("Town hall report no. {number}")));
    match visit.path {
        "/" => Some(home("Old Town Gazette", "/latest.xml")),
        "/latest.xml" => Some(visit.rss("Old Town Gazette", issues)),
        _ => visit.article("/posts/"),
    }
}

/// Holds four items. A little after the start, twelve come out at once.
fn wire(visit: &Visit<'_>) -> Option<Response> {
    if visit.path != "/wire.xml" {
        return visit.article("/posts/");
    }
    let burst = Time(visit.started.0 + 15 * SECOND);
    // The first four are as recent as the demo itself, so that the gap lies within the time that it has run.
    let (newest, at) = if visit.now < burst { (4, visit.started) } else { (16, burst) };
    let items = (0..4).map(|back: u8| {
        let number = newest - usize::from(back);
        (number, Time(at.0 - i64::from(back) * SECOND), format!("Штормовое предупреждение № {number}"))
    });
    Some(visit.rss("Tide Wire", items))
}
