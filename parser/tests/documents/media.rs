//! Images, players and durations.

use shinchaku_shared::message::ReadAs;

use crate::{feed, item, read_with, rss};

fn body(html: &str) -> String {
    let fields = format!("<link>https://example.com/posts/one/</link><description><![CDATA[{html}]]></description>");
    item(&fields)
        .summary
        .unwrap_or_default()
        .replace(" rel=\"noopener noreferrer\"", "")
        .replace("https://example.com", "")
}

#[test]
fn a_lazy_image_keeps_its_real_address() {
    for (written, kept) in [
        ("<img src=/blank.gif data-src='/a.jpg' alt=A>", r#"<img src="/a.jpg" alt="A">"#),
        ("<IMG SRC='data:image/gif,x' srcset='data:,' data-lazy-src=/a.jpg>", r#"<img src="/a.jpg">"#),
        ("<img data-srcset='/a.jpg 1x, /b.jpg 2x'>", r#"<img src="/a.jpg" srcset="/a.jpg 1x, /b.jpg 2x">"#),
        ("<img src=/spacer.png data-theme-src=/a.jpg>", r#"<img src="/a.jpg">"#),
        ("<img src=/a.jpg data-hover-src=/b.jpg data-lazy=true>", r#"<img src="/a.jpg">"#),
        ("<img data-src=/a.jpg><noscript><img src=/a.jpg></noscript>", r#"<img src="/a.jpg">"#),
        ("<picture><source data-srcset=/a.webp></picture>", r#"<picture><source srcset="/a.webp"></picture>"#),
        (r#"<img data-src='/a.jpg" onerror="x()'>"#, r#"<img src="/a.jpg%22%20onerror=%22x()">"#),
        ("<img data-src='javascript:x.y()'>", "<img>"),
    ] {
        assert_eq!(body(written), kept, "{written}");
    }
}

#[test]
fn an_embedded_player_leaves_a_link() {
    for (written, kept) in [
        ("<iframe src=/v?a=1&amp;b=2 title='A <talk>'>old</iframe>", r#"<a href="/v?a=1&amp;b=2">A &lt;talk&gt;</a>"#),
        ("<iframe src=about:blank data-src=/v></iframe>", r#"<a href="/v">/v</a>"#),
        ("<iframe src='//v.example/1'/>after", r#"<a href="https://v.example/1">v.example/1</a> after"#),
        ("<object><param name=movie value=/v><embed src=/v></object>", r#"<a href="/v">/v</a>"#),
        ("<iframe src=/count width=0 height=0></iframe><iframe src='javascript:x()'></iframe>", ""),
    ] {
        assert_eq!(body(written), kept, "{written}");
    }
}

#[test]
fn in_rss_a_relative_address_belongs_to_the_article_unless_a_base_is_declared() {
    assert_eq!(body("<img src=a.png>"), r#"<img src="/posts/one/a.png">"#);
    let html = "&lt;img src=a.png>";
    for (document, folder) in [
        (rss(&format!("<item><description>{html}</description></item>")), "news"),
        (rss(&format!("<item xml:base='/base/'><link>/one/</link><description>{html}</description></item>")), "base"),
        (format!("<feed><entry><link href='/one/'/><summary type='html'>{html}</summary></entry></feed>"), "news"),
    ] {
        let summary = feed(&document).unwrap().items.remove(0).summary.unwrap();
        assert_eq!(summary, format!(r#"<img src="https://example.com/{folder}/a.png">"#));
    }
}

#[test]
fn the_image_is_the_episodes_then_a_thumbnail_then_the_widest_picture() {
    for fields in [
        "<media:thumbnail url='/b.jpg'/><itunes:image href='/a.jpg'/>",
        "<itunes:image>/a.jpg</itunes:image>",
        "<media:thumbnail url='/a.jpg'/><media:thumbnail url='/b.jpg'/>",
        "<media:group><media:title type='odd'>A & B</media:title><media:thumbnail url=/a.jpg /></media:group>",
        "<media:content url='/b.jpg' medium='image'><media:thumbnail url='/a.jpg'></media:content>",
        "<media:content url='/b.jpg' width='140'/><media:content url='/a.jpg' width='460'/>",
        "<media:content url='https://0.gravatar.com/avatar/1' medium='image'/><media:content url='/a.jpg'/>",
        "<m:thumbnail xmlns:m='https://search.yahoo.com/mrss' url='/a.jpg'/>",
        "<enclosure url='/a.jpg' type='image/jpeg'/><itunes:duration>1</itunes:duration>",
    ] {
        assert_eq!(item(fields).image.as_deref(), Some("https://example.com/a.jpg"), "{fields}");
    }
    assert_eq!(item("<media:thumbnail url='javascript:x()'/><media:content url='/a.mp4'/>").image, None);
}

#[test]
fn a_duration_is_read_as_publishers_write_it() {
    for (written, seconds) in [
        ("2730", Some(2730)),
        ("45:30", Some(2730)),
        (" 1:5:07.25 ", Some(3907)),
        ("75:00", Some(4500)),
        ("00:00", None),
        ("soon", None),
        ("99999999999999999999999", None),
    ] {
        assert_eq!(
            item(&format!("<itunes:duration>{written}</itunes:duration>")).duration_seconds,
            seconds,
            "{written}"
        );
    }
    let video = "<media:group><media:content url='/a.mp4' duration='61.5'/></media:group>";
    assert_eq!(item(video).duration_seconds, Some(61));
}

#[test]
fn a_json_feed_gives_its_image_and_duration() {
    let item = r#"{"id": "1", "image": "/a.jpg", "attachments": [{"url": "/a.mp3", "duration_in_seconds": 61}]}"#;
    let item = feed(&format!(r#"{{"version": "https://jsonfeed.org/version/1", "items": [{item}]}}"#))
        .unwrap()
        .items
        .remove(0);
    assert_eq!((item.image.as_deref(), item.duration_seconds), (Some("https://example.com/a.jpg"), Some(61)));
}

#[test]
fn a_new_image_makes_an_item_unseen_and_a_new_count_of_views_does_not() {
    let video = |image: &str, views: u8| {
        rss(&format!("<item><media:thumbnail url='{image}'/><media:statistics views='{views}'/></item>"))
    };
    let seen = [feed(&video("a.jpg", 1)).unwrap().items[0].fingerprint];
    let unseen = |document: String| read_with(&ReadAs::default(), document.as_bytes(), &seen).unwrap().items.len();
    assert_eq!((unseen(video("a.jpg", 2)), unseen(video("b.jpg", 1))), (0, 1));
}
