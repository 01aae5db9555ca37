//! Small documents that would become large ones. Each is refused by the name of the limit, in bounded memory.

use shinchaku_shared::message::Kind::{self, Feed, Page, Push, Sitemap};
use shinchaku_shared::outcome::Reason;

use crate::targets::read;
use crate::{allowed_memory, alone, measured};

fn atom(base_length: usize, entries: &str) -> String {
    format!("<feed xml:base='https://example.com/{}/'>{entries}</feed>", "a".repeat(base_length))
}

fn entry(html: &str) -> String {
    format!("<entry><content type='html'><![CDATA[{html}]]></content></entry>")
}

fn json_feed(item: &str) -> String {
    format!(r#"{{"version": "https://jsonfeed.org/version/1", "items": [{{{item}}}]}}"#)
}

fn swelling() -> Vec<(&'static str, Kind, String)> {
    let (long, many) = ("a".repeat(2000), |text: &str| text.repeat(40_000));
    let mail = |rest: String| format!("Subject: a\n{rest}");
    vec![
        ("a page's base", Page, format!("<base href=/{long}/>{}", "<li><a href=1>Story</a>".repeat(1500))),
        ("a page's tiny elements", Page, many("<p>a")),
        ("a page's attributes", Page, format!("<p{}>", " a".repeat(2000)).repeat(100)),
        ("a base in one entry", Feed, atom(2000, &entry(&"<img src=x>".repeat(9000)))),
        ("a base in many entries", Feed, atom(2000, &entry(&"<img src=x>".repeat(100)).repeat(90))),
        ("a base in a srcset", Feed, atom(2000, &entry(&format!("<img srcset='{}'>", "x 1x, ".repeat(9000))))),
        ("a base in enclosures", Feed, atom(2000, &format!("<entry>{}</entry>", many("<enclosure url='a'/>")))),
        ("an entry's tiny elements", Feed, atom(1, &entry(&many("<p>a")))),
        ("an unclosed element", Feed, atom(1, &entry(&format!("<p><b title={}>{}", many("a"), "<p>a".repeat(900))))),
        (
            "text that is escaped",
            Feed,
            atom(1, &format!("<entry><summary>a{}a</summary></entry>", many(&"\n".repeat(50)))),
        ),
        ("JSON objects", Feed, json_feed(&format!(r#""x": [{}0]"#, many(r#"{"a":0},"#)))),
        ("JSON lists", Push, format!(r#"{{"id": 1, "x": [{}0]}}"#, many("[[0]],"))),
        ("a mail's headers", Push, mail(many("a: b\n"))),
        ("a mail's addresses", Push, mail(format!("To: {}\n\na", many("a,b,")))),
        ("a mail's parts", Push, mail(format!("Content-Type: multipart/mixed; boundary=b\n\n{}", many("--b\n\n")))),
        (
            "a sitemap's base",
            Sitemap,
            format!("<urlset xml:base='/{long}/'>{}", "<url><loc>a</loc></url>".repeat(4900)),
        ),
        ("an index's base", Sitemap, format!("<sitemapindex xml:base='/{long}/'>{}", "<loc>a</loc>".repeat(4900))),
    ]
}

#[test]
fn a_document_that_swells_is_refused_before_it_does() {
    let _alone = alone();
    for (what, kind, document) in swelling() {
        let (outcome, memory) = measured(|| read(kind, document.as_bytes()).map(|reading| reading.items.len()));
        let failure = outcome.expect_err(what);
        assert!(failure.reason == Reason::TooLarge, "{what}: {failure}");
        assert!(failure.message.contains("2 MiB (SHINCHAKU_MAX_EXPANSION)"), "{what}: {failure}");
        assert!(memory <= allowed_memory(document.as_bytes()), "{what}: {memory} bytes");
    }
}

#[test]
fn an_ordinary_feed_of_half_the_budget_is_read() {
    let _alone = alone();
    let post = entry(&"<p>Some <b>words</b> about the ferry, and <a href='/more'>a link</a> to more.</p>".repeat(30));
    assert_eq!(read(Feed, atom(1, &post.repeat(400)).as_bytes()).unwrap().items.len(), 400);
}
