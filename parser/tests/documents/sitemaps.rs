use shinchaku_parser::robots::Rules;
use shinchaku_parser::{Skip, skip};
use shinchaku_shared::message::{Kind, ReadAs, Reading};
use shinchaku_shared::outcome::Reason;
use url::Url;

use crate::{read_with, rss, sitemap, time, titles, warns};

pub(crate) const NEWS: &str = r#"<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"
xmlns:n="http://www.google.com/schemas/sitemap-news/0.9" xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">
<url><i:image><i:loc>https://example.com/a.png</i:loc><i:title>Photo</i:title></i:image>
<loc> https://example.com/a?x=1&amp;y=2 </loc><lastmod>2026-10-02</lastmod>
<n:news><n:publication><n:name>Post</n:name></n:publication><n:title>Opening</n:title>
<n:publication_date>2026-10-01T09:00</n:publication_date></n:news></url>
<url><loc>https://other.example/b</loc></url></urlset>"#;

fn links(reading: &Reading) -> Vec<&str> {
    reading.items.iter().filter_map(|item| item.link.as_deref()).collect()
}

#[test]
fn urls_have_their_news_titles_and_a_date_alone_is_midnight_utc() {
    let read_as = ReadAs { kind: Kind::Sitemap, time_zone: Some("Asia/Tokyo".into()), ..ReadAs::default() };
    let reading = read_with(&read_as, NEWS.as_bytes(), &[]).unwrap();
    assert_eq!(links(&reading), ["https://example.com/a?x=1&y=2", "https://other.example/b"]);
    assert_eq!(titles(&reading), ["Opening", ""]);
    assert_eq!((reading.items[0].published, reading.items[0].updated), (time("2026-10-01"), time("2026-10-02")));
}

#[test]
fn an_index_says_how_exact_each_lastmod_is() {
    let child = |lastmod| format!("<sitemap><loc>/c.xml</loc><lastmod>{lastmod}</lastmod></sitemap>");
    let children = ["2026-10-01", "2026-10-01T09:00:00+09:00", "2026-10", ""].map(child).concat();
    let reading = sitemap(&format!("<sitemapindex>{children}</sitemapindex>")).unwrap();
    let found: Vec<_> = reading.children.iter().map(|child| (child.lastmod, child.date_only)).collect();
    assert_eq!(found, [(time("2026-10-01"), true), (time("2026-10-01"), false), (None, false), (None, false)]);
    assert_eq!((&*reading.format, reading.children[0].url.as_str()), ("sitemapindex", "https://example.com/c.xml"));
}

#[test]
fn a_text_file_is_a_sitemap() {
    let reading = sitemap("\u{feff}https://example.com/a\r\n\r\nnonsense\r\nhttps://example.com/b").unwrap();
    assert_eq!(links(&reading), ["https://example.com/a", "https://example.com/b"]);
    assert!(warns(&reading, "nonsense"));
}

#[test]
fn a_feed_is_a_sitemap_whose_links_are_its_ids() {
    let reading = sitemap(&rss("<item><guid>1</guid><link>/a</link></item>")).unwrap();
    assert_eq!((links(&reading), &reading.items[0].id), (vec!["https://example.com/a"], &None));
}

#[test]
fn only_a_whole_and_empty_sitemap_reads_empty() {
    assert!(sitemap("<urlset/>").unwrap().items.is_empty());
    assert!(sitemap("<urlset><url><loc>/a</loc></url>").unwrap().unclosed);
    for (document, reason) in [
        ("<urlset>", Reason::Unreadable),
        ("<urlset><url><loc>/a</loc></url><url><loc>/b", Reason::Unreadable),
        ("<urlset><url><href>/a</href></url></urlset>", Reason::Unreadable),
        ("<html>\nhttps://example.com/a\n</html>", Reason::NotAFeed),
        ("Not found", Reason::NotAFeed),
        ("", Reason::NotAFeed),
    ] {
        assert_eq!(sitemap(document).unwrap_err().reason, reason, "{document}");
    }
}

#[test]
fn other_hosts_and_disallowed_paths_are_skipped() {
    let sitemap = Url::parse("https://example.com/maps/1.xml").unwrap();
    let rules = Rules::parse(b"User-agent: *\nDisallow: /private/", "Shinchaku");
    for (link, expected) in [
        ("https://EXAMPLE.com:443/a", None),
        ("https://example.com/private/a", Some(Skip::Robots)),
        ("http://example.com/a", None),
        ("https://example.com:8443/a", Some(Skip::Host)),
        ("https://www.example.com/private/a", Some(Skip::Host)),
    ] {
        assert_eq!(skip(&sitemap, link, Some(&rules)), expected, "{link}");
    }
}

#[test]
fn a_urlset_of_xml_files_is_an_index_unless_it_lists_a_single_page() {
    let counts = |paths: &[&str]| {
        let urls: String =
            paths.iter().map(|path| format!("<url><loc>https://example.com/{path}</loc></url>")).collect();
        let reading = sitemap(&format!("<urlset>{urls}</urlset>")).unwrap();
        (reading.children.len(), reading.items.len())
    };
    assert_eq!([counts(&["a.xml", "b.xml.gz"]), counts(&["sitemap-1.xml"])], [(2, 0), (1, 0)]);
    assert_eq!([counts(&["law.xml"]), counts(&["a.xml", "b.html"])], [(0, 1), (0, 2)]);
}
