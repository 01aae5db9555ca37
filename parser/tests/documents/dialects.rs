use std::time::Duration;

use shinchaku_shared::message::{Enclosure, Item, ReadAs};

use crate::{feed, item, read_with, rss, time, titles, warns};

pub(crate) const RSS: &str = r#"<?xml version="1.0"?>
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:c="http://purl.org/rss/1.0/modules/content/">
<channel><image><title>Logo</title></image><title>Orchard</title>
<item><comments>/talk</comments><guid isPermaLink="false">p1</guid><title>Pears &amp; plums</title><link>/p1</link>
<description>Ripe</description><c:encoded><![CDATA[<p onclick="x()">See <a href="/map">map</a></p>]]></c:encoded>
<dc:creator>編集部</dc:creator><category>Fruit</category><pubDate>Tue, 04 Aug 2026 09:00:00 +0900</pubDate>
<enclosure url="/p1.mp3" type="audio/mpeg" length="12"/></item></channel></rss>"#;

pub(crate) const ATOM: &str = r#"<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="/x/"><a:title>Orchard</a:title>
<a:author><a:name>編集部</a:name></a:author>
<a:entry xml:base="../"><a:id>p1</a:id><a:title type="html">Pears &amp;amp; &lt;b>plums&lt;/b></a:title>
<a:link rel="replies" href="talk"/><a:link href="p1"/><a:link rel="enclosure" href="p1.mp3" type="audio/mpeg" length="12"/>
<a:source><a:id>other</a:id><a:title>Other</a:title></a:source><a:summary>Ripe</a:summary>
<a:content type="xhtml"><h:div xmlns:h="http://www.w3.org/1999/xhtml"><h:p>See <h:a href="map">map</h:a></h:p></h:div></a:content>
<a:category term="Fruit"/><a:published>2026-08-04T00:00:00Z</a:published></a:entry></a:feed>"#;

pub(crate) const JSON: &str = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "Orchard",
"authors": [{"name": "編集部"}], "items": [{"id": "p1", "url": "/p1", "title": "Pears & plums", "summary": "Ripe",
"content_html": "<p>See <a href=\"/map\">map</a></p>", "tags": ["Fruit"], "date_published": "2026-08-04T00:00:00Z",
"attachments": [{"url": "/p1.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 12}]}]}"#;

#[test]
fn every_dialect_gives_the_same_entry_without_a_warning() {
    for (document, format) in [(RSS, "rss2.0"), (ATOM, "atom1.0"), (JSON, "json1.1")] {
        let reading = feed(document).unwrap();
        let expected = Item {
            id: Some("p1".into()),
            link: Some("https://example.com/p1".into()),
            title: Some("Pears & plums".into()),
            summary: Some("Ripe".into()),
            content: Some(r#"<p>See <a href="https://example.com/map" rel="noopener noreferrer">map</a></p>"#.into()),
            authors: vec!["編集部".into()],
            categories: vec!["Fruit".into()],
            enclosures: vec![Enclosure {
                url: "https://example.com/p1.mp3".into(),
                media_type: Some("audio/mpeg".into()),
                length: Some(12),
            }],
            published: time("2026-08-04"),
            updated: None,
            ..reading.items[0].clone()
        };
        assert_eq!(reading.items, [expected], "{format}");
        assert_eq!((&*reading.format, reading.title.as_deref(), reading.warnings), (format, Some("Orchard"), vec![]));
    }
}

#[test]
fn old_and_unusual_layouts_have_their_items() {
    for (format, document) in [
        (
            "rss0.90",
            "<rdf:RDF xmlns='http://my.netscape.com/rdf/simple/0.9/'><channel/><item><title>A</title></item></rdf:RDF>",
        ),
        (
            "rss1.0",
            "<RDF xmlns:r='http://purl.org/rss/1.0/'><r:channel><r:items><li><r:item><r:title>A</r:title></r:item></li></r:items></r:channel></RDF>",
        ),
        ("rss1.0", "<RDF><channel><item resource='/a'/></channel><item about='/a'><title>A</title></item></RDF>"),
        ("rss", "<RSS xmlns='urn:own'><Channel/><ITEM><Title>A</TITLE></ITEM></RSS>"),
        (
            "atom0.3",
            "<feed version='0.3'><entry><title type='text/html' mode='base64'>PGI+QTwvYj4=</title></entry></feed>",
        ),
        ("atom1.0", "<entry><title>A</title></entry>"),
        ("json1.0", r#"{"items": [{"id": 1, "title": "A", "content_text": ""}]}"#),
    ] {
        let reading = feed(document).unwrap();
        assert_eq!((&*reading.format, titles(&reading)), (format, vec!["A"]), "{document}");
    }
}

#[test]
fn extensions_stand_in_only_for_what_is_missing() {
    let extensions = "<media:group><media:title>Clip</media:title><media:content url='/v.mp4'/></media:group>\
        <itunes:summary>Talk</itunes:summary><itunes:author>Desk</itunes:author><dc:date>2026-08-04</dc:date>";
    let alone = item(extensions);
    assert_eq!((alone.title.as_deref(), alone.summary.as_deref()), (Some("Clip"), Some("Talk")));
    assert_eq!((alone.authors, alone.published), (vec!["Desk".to_owned()], time("2026-08-04")));
    assert_eq!(alone.enclosures[0].url, "https://example.com/v.mp4");
    assert_eq!(item(&format!("{extensions}<title>Own</title>")).title.as_deref(), Some("Own"));
}

#[test]
fn an_item_with_no_id_link_or_title_is_an_entry_and_is_given_none() {
    let item = item("<description>a ]]&gt; b</description>");
    assert_eq!((item.id, item.link, item.title, item.summary.as_deref()), (None, None, None, Some("a ]]&gt; b")));
}

#[test]
fn an_id_is_the_link_only_when_there_is_no_other_and_it_may_be_one() {
    for (fields, link) in [
        ("<guid>https://example.com/g</guid>", Some("https://example.com/g")),
        ("<guid isPermaLink='true'>/g</guid>", Some("https://example.com/g")),
        ("<guid>https://example.com/g</guid><link>/l</link>", Some("https://example.com/l")),
        ("<guid isPermaLink='false'>https://example.com/g</guid>", None),
        ("<guid>17</guid><link>javascript:x()</link>", None),
    ] {
        assert_eq!(item(fields).link.as_deref(), link, "{fields}");
    }
}

#[test]
fn an_rss_title_loses_real_tags_and_keeps_what_only_looks_like_one() {
    for (written, meant) in [
        ("&lt;em>New&lt;/em> &amp;#8211; now", "New – now"),
        ("Option&lt;T> and the &lt;video> tag", "Option<T> and the <video> tag"),
        ("one <b>two</b> three", "one two three"),
    ] {
        assert_eq!(item(&format!("<title>{written}</title>")).title.as_deref(), Some(meant));
    }
}

#[test]
fn a_date_is_in_the_sources_zone_or_unknown_with_a_warning() {
    let document = rss("<item><pubDate>2026-08-04 09:00</pubDate></item><item><pubDate>soon</pubDate></item>");
    let read_as = ReadAs { time_zone: Some("Asia/Tokyo".into()), ..ReadAs::default() };
    let reading = read_with(&read_as, document.as_bytes(), &[]).unwrap();
    assert_eq!([reading.items[0].published, reading.items[1].published], [time("2026-08-04"), None]);
    assert!(warns(&reading, "\"soon\""));
}

#[test]
fn a_feed_says_how_to_follow_it() {
    let xml = rss("<atom:link rel='hub' href='/hub'/><atom:link rel='self' href='/self'/>\
        <atom:link rel='prev-archive' href='?page=2'/><item><atom:link rel='next' href='/no'/></item>");
    let json = r#"{"version": "https://jsonfeed.org/version/1", "items": [], "next_url": "?page=2",
        "feed_url": "/self", "hubs": [{"type": "rssCloud", "url": "/no"}, {"type": "WebSub", "url": "/hub"}]}"#;
    for document in [&xml, json] {
        let hints = feed(document).unwrap().hints;
        assert_eq!(
            [hints.hub, hints.topic, hints.older].map(|url| url.unwrap().to_string()),
            ["https://example.com/hub", "https://example.com/self", "https://example.com/news/feed?page=2"]
        );
    }
}

#[test]
fn the_longer_of_ttl_and_update_period_counts() {
    for (channel, minutes) in [
        ("<ttl>90</ttl><sy:updatePeriod>hourly</sy:updatePeriod>", Some(90)),
        ("<sy:updateFrequency>4</sy:updateFrequency><sy:updatePeriod> daily </sy:updatePeriod>", Some(360)),
        ("<sy:updatePeriod>hourly</sy:updatePeriod><sy:updateFrequency>0</sy:updateFrequency>", Some(60)),
        ("<ttl>-1</ttl>", None),
    ] {
        assert_eq!(feed(&rss(channel)).unwrap().hints.update_period, minutes.map(Duration::from_mins), "{channel}");
    }
}

#[test]
fn wordpress_is_known_by_its_name_or_its_ids() {
    let is_wordpress = |channel| feed(&rss(channel)).unwrap().hints.wordpress;
    assert!(is_wordpress("<generator>https://wordpress.org/?v=6</generator>"));
    assert!(is_wordpress("<item><guid>https://example.com/?p=7</guid></item>"));
    assert!(!is_wordpress("<generator>Hugo</generator><item><title>Leaving WordPress</title></item>"));
}

#[test]
fn the_fingerprint_follows_fields_and_not_how_they_are_written() {
    let fingerprint = |fields| item(fields).fingerprint;
    let plain = fingerprint("<title>A &amp; B</title><guid>1</guid>");
    assert_eq!(
        plain,
        fingerprint("<guid> 1 </guid><slash:comments>9</slash:comments><title><![CDATA[A & B]]></title>")
    );
    assert_ne!(plain, fingerprint("<title>A &amp; B</title><guid>1</guid><category>C</category>"));
}
