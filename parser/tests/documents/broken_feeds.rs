use shinchaku_shared::outcome::Reason;

use crate::{feed, item, rss, titles, warns};

const TWO: &str = "<item><title>A</title></item><item><title>B</title></item>";

#[test]
fn each_repair_keeps_the_items_and_is_a_warning() {
    let with_first = |fields: &str| rss(&format!("<item>{fields}</item><item><title>B</title></item>"));
    for (document, first, warning) in [
        (with_first("<title>R&D</title>"), "R&D", "ampersands"),
        (with_first("<title>&Eacute;t&eacute;</title>"), "Été", "entities of HTML"),
        (with_first("<title>A\u{8}&#1;</title>"), "A", "control characters"),
        (with_first("<title>1 < 2</title>"), "1 < 2", "not escaped"),
        (with_first("<title>A<br>Z</title>"), "A Z", "not escaped"),
        (with_first("<dc:title>A</dc:title>"), "A", "never declared"),
        (with_first("<enclosure url='/a'><title>A</title>"), "A", "never closed"),
        (with_first("<title>A<guid>1</guid>"), "A", "never closed"),
        (with_first("</p><title>A</title>"), "A", "close nothing"),
        (rss("<item><title>A</title><item><title>B</title></item>"), "A", "never closed"),
        (rss(&format!("<description>unclosed{TWO}")), "A", "never closed"),
        (format!("<br><b>Notice</b>: x < 1 {{}}<?xml version='1.0'?>{}", rss(TWO)), "A", "output before"),
        (format!("{}<script>count()</script>", rss(TWO)), "A", "output after"),
        (format!("{}{TWO}</rss>", rss("")), "A", "after the end"),
    ] {
        let reading = feed(&document).unwrap();
        assert_eq!((titles(&reading), reading.unclosed), (vec![first, "B"], false), "{document}");
        assert!(warns(&reading, warning), "{document}: {:?}", reading.warnings);
    }
}

#[test]
fn markup_that_is_not_escaped_is_kept_as_html() {
    let item = item("<description><p>one <code>&lt;br></code><br/>two</description>");
    assert_eq!(item.summary.as_deref(), Some("<p>one <code>&lt;br&gt;</code><br>two</p>"));
}

#[test]
fn a_feed_is_read_only_where_a_cut_may_have_cost_nothing_but_closing_tags() {
    let json = r#"{"version":"https://jsonfeed.org/version/1","items":[{"title":"A"},{"title":"B"}]}"#;
    for (whole, item_end, closing) in [(&*rss(TWO), "</item>", "</channel>"), (json, "}", "]")] {
        for length in 0..whole.len() {
            let start = &whole[..length];
            let reading = feed(start);
            let in_closing = length > whole.find(closing).unwrap() && !start.ends_with('<');
            assert_eq!(reading.is_ok(), start.ends_with(item_end) || in_closing, "{start}");
            assert!(reading.map_or(true, |reading| reading.unclosed && warns(&reading, "cut off")), "{start}");
        }
    }
}

#[test]
fn a_whole_feed_without_items_is_empty() {
    for document in [&rss("<title>T</title>"), "<feed/>", r#"{"version":"https://jsonfeed.org/version/1","items":[]}"#]
    {
        let reading = feed(document).unwrap();
        assert_eq!((reading.items.len(), reading.unclosed), (0, false));
    }
}

#[test]
fn items_that_cannot_be_read_are_a_failure_rather_than_none() {
    for document in [
        &rss("<x:item xmlns:x='urn:x'><x:title>A</x:title></x:item>"),
        r#"{"version":"https://jsonfeed.org/version/1","entries":[{"id":"1"}]}"#,
        r#"{"version":"https://jsonfeed.org/version/1","items":["a"]}"#,
    ] {
        assert_eq!(feed(document).unwrap_err().reason, Reason::Unreadable, "{document}");
    }
}

#[test]
fn what_is_not_a_feed_is_named() {
    for (document, root, words) in [
        (" ", None, "empty"),
        ("<!doctype html><html><head><script>x = '<rss><item>'</script>", Some("html"), "HTML page"),
        ("<urlset></urlset>", Some("urlset"), "--kind sitemap"),
        ("<log><entry>1</entry></log>", Some("log"), "\"log\""),
        ("<rdf:RDF><Work/></rdf:RDF>", Some("rdf:RDF"), "root element"),
        (r#"{"error": "quota"}"#, None, "quota"),
    ] {
        let failure = feed(document).unwrap_err();
        assert_eq!((failure.reason, failure.root.as_deref()), (Reason::NotAFeed, root), "{document}");
        assert!(failure.message.contains(words), "{failure}");
    }
}

#[test]
fn json_from_a_template_is_mended() {
    let reading = feed(
        "Notice: x\n{\"version\": \"https://jsonfeed.org/version/1\",\
         \"items\": [{\"id\": 7, \"title\": \"a\nb\\u0000 c:\\d \\ud83d\\ude00\\ud83d\", \"tags\": \"one\",},]}",
    )
    .unwrap();
    assert_eq!((titles(&reading), reading.warnings.len()), (vec!["a b c:\\d 😀\u{fffd}"], 4));
    assert_eq!((reading.items[0].id.as_deref(), &*reading.items[0].categories[0]), (Some("7"), "one"));
}
