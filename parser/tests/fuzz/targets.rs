//! What is fuzzed, and the sound documents that each target's inputs start from.

use jiff::tz::TimeZone;
use shinchaku_parser::{FeedAddress, Input, date, robots};
use shinchaku_shared::codec;
use shinchaku_shared::message::{Document, Fetch, Finding, Job, Kind, ReadAs, Reading, Receipts, Report, Ticket};
use shinchaku_shared::outcome::Failure;

/// A small `MAX_EXPANSION`, so that small inputs reach it.
pub(crate) const BUDGET: usize = 2 << 20;

pub(crate) struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub run: fn(&[u8]),
}

pub(crate) const TARGETS: [Target; 8] = [
    Target { name: "feed", seeds: || bytes(&[RSS, ATOM, JSON_FEED]), run: feed },
    Target { name: "date", seeds: || bytes(&DATES), run: date },
    Target { name: "page", seeds: || bytes(&PAGES), run: |input| drop(read(Kind::Page, input)) },
    Target { name: "sitemap", seeds: || bytes(&SITEMAPS), run: |input| drop(read(Kind::Sitemap, input)) },
    Target { name: "push", seeds: || bytes(&PUSHES), run: |input| drop(read(Kind::Push, input)) },
    Target { name: "import", seeds: || bytes(&IMPORTS), run: import },
    Target { name: "robots", seeds: || bytes(&[ROBOTS]), run: robots },
    Target { name: "codec", seeds: messages, run: message },
];

pub(crate) fn read(kind: Kind, bytes: &[u8]) -> Result<Reading, Failure> {
    let (url, read_as) = ("https://example.com/news/".parse().unwrap(), &ReadAs { kind, ..ReadAs::default() });
    let (max_nesting, max_items, max_expansion) = (512, 500, BUDGET);
    let url = Some(&url);
    shinchaku_parser::read(Input {
        bytes,
        url,
        content_type: None,
        read_as,
        seen: &[],
        max_nesting,
        max_items,
        max_expansion,
    })
}

fn feed(input: &[u8]) {
    drop((read(Kind::Feed, input), FeedAddress::of(input)));
}

fn date(input: &[u8]) {
    std::hint::black_box(date::parse(&String::from_utf8_lossy(input), &TimeZone::UTC));
}

fn import(input: &[u8]) {
    drop(shinchaku_parser::subscriptions_in_batches(input, 512, 16, &mut drop));
}

fn robots(input: &[u8]) {
    let url = "https://example.com/private/a%20b.pdf?c=d".parse().unwrap();
    std::hint::black_box(robots::Rules::parse_up_to(input, "Shinchaku", 16 << 10).check(&url));
}

/// Whatever decodes must encode to something that decodes alike.
fn message(input: &[u8]) {
    drop((codec::decode::<Job>(input), codec::decode::<Document>(input), codec::decode::<Receipts>(input)));
    if let Ok(report) = codec::decode::<Report>(input) {
        assert_eq!(codec::decode::<Report>(&codec::encode(&report)).unwrap(), report);
    }
}

fn messages() -> Vec<Vec<u8>> {
    let (poll, source, source_added, target, stamp, options, deadline, kind) = Default::default();
    let ticket = Ticket { poll, source, source_added, target, stamp, options, deadline, kind };
    let report = |feed: &str| {
        let finding = Finding::Read(Box::new(read(Kind::Feed, feed.as_bytes()).unwrap()));
        codec::encode(&Report { ticket: ticket.clone(), fetch: Fetch::default(), finding })
    };
    vec![report(RSS), report(ATOM)]
}

fn bytes(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

const RSS: &str = r#"<?xml version="1.0" encoding="utf-8"?><!DOCTYPE rss [<!ENTITY town "Minato">]>
<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"><channel><title>&town;</title><ttl>60</ttl>
<itunes:new-feed-url>https://example.com/new</itunes:new-feed-url>
<item><title>Ferry &amp; bus</title><link>/ferry/</link><guid isPermaLink="false">1</guid><category>Port</category>
<author>desk@example.com (Desk)</author><pubDate>Tue, 04 Aug 2026 09:30:00 +0900</pubDate>
<description><![CDATA[<p><b title=x>New<p><img data-src=a.png srcset="a 1x, b 2x"><iframe src=v></iframe>]]></description>
<enclosure url="1.mp3" type="audio/mpeg" length="1"/><itunes:duration>45:30</itunes:duration>
<media:group><media:content url="v.mp4" duration="9"><media:thumbnail url="t.jpg"/></media:content></media:group>
</item></channel></rss>"#;
const ATOM: &str = r#"<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://example.com/base/"><title>T</title>
<author><name>Desk</name></author><link rel="next" href="2"/><entry><id>1</id><link href="a"/>
<link rel="enclosure" href="b"/><title type="html">A &lt;b>b&lt;/b></title><updated>2026-08-04T09:30:00Z</updated>
<summary>one
two</summary><content type="xhtml"><div><p>Text <a href="c">c</a><![CDATA[<]]></p></div></content></entry></feed>"#;
const JSON_FEED: &str = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "T", "items": [{"id": 1, "url": "a",
"content_text": "a\nb \ud83d\ude00", "tags": ["x", "y"], "date_published": "2026-08-04", "image": "i.png",
"attachments": [{"url": "b", "duration_in_seconds": 5}, {"url": "c"}]},]}"#;
const DATES: [&str; 8] = [
    "Tue, 04 Aug 2026 09:30:00 +0900 (JST)",
    "2026-08-04T09:30:00.123456+09:00",
    "August 4th, 2026 at 9:30 p.m. EST",
    "令和8年8月4日（火）午後９時３０分",
    "4 août 2026 à 21h30",
    "04.08.26 24:00",
    "20260804T0930Z",
    "1785835800",
];
const PAGES: [&str; 2] = [
    r#"<html><head><title>Town</title><base href="/base/"></head><body><nav><a href=/>Home</a></nav><main><h1>News</h1>
<ul class="news list"><li id=a><time datetime=2026-08-04>4 Aug</time> <a href=1>Winter timetable for the ferry</a>
<li><time>2026-08-03</time> <a href=2><b>The library</b> reopens</a><li>2026/08/01 <a href=3.pdf>Water works</a></ul>"#,
    r#"<table><tr><th>日付<tr><td>2026年8月4日<td><font><a href=a>お知らせです</a><tr><td>8月3日<td><a href=b>休館のお知らせ</a>
</table><dl><dt>2026.8.1<dd><a href=c><img alt=Notice src=d></a><dt>2026.7.1<dd><a href=e>Hearing</a></dl>"#,
];
const SITEMAPS: [&str; 3] = [
    r#"<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xml:base="/base/"><url><loc>a</loc>
<lastmod>2026-08-04+09:00</lastmod><news:news><news:title>T</news:title></news:news></url></urlset>"#,
    r#"<sitemapindex xml:base="/base/"><sitemap><loc>a.xml</loc><lastmod>2026-08</lastmod></sitemap></sitemapindex>"#,
    "https://example.com/a\r\n# remark\nhttps://example.com/b\n",
];
const PUSHES: [&str; 2] = [
    r#"[{"id": 1, "link": "a", "content": "<p>a", "authors": ["A", "B"], "enclosures": [{"url": "b"}], "x": {"y": []}}]"#,
    "From: A <a@example.com>, b@example.com\nSubject: =?utf-8?B?5paw552A?=\nKeywords: a, b\n\
     Content-Type: multipart/mixed; boundary=b\n\n--b\n\none & two\n--b\nContent-Type: text/html\n\n<p>a\n--b--\n",
];
const IMPORTS: [&str; 3] = [
    r#"<opml><body><outline text="Folder"><outline text="A" xmlUrl="a.example/rss" category="/x/y,z"/></outline></opml>"#,
    "My list,,\nName,Feed URL,Tags\n\"A, B\",https://a.example/rss,\"x;y\"\nC,c.example/rss,z\n",
    "# mine\nhttps://a.example/x,y tech\n- b.example/rss\n",
];
const ROBOTS: &str = "User-agent: *\nDisallow: /*a*b*.pdf$\nAllow: /private/%61\nCrawl-delay: 1.5\nSitemap: /s.xml\n";
