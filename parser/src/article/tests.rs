use shinchaku_shared::message::{Item, ReadAs};

use super::*;

const TEXT: &str = "<p>Acme is recalling its Alpha detergent, because some of the bottles may leak when they are stored on \
    their side.</p><p>Customers who bought one can return it to any shop for a full refund, with or without a receipt, \
    until the end of next year.</p><p>No injuries have been reported, and the company has changed the supplier of its caps.</p>";

fn read_at(url: &str, bytes: &[u8]) -> Result<Item, Failure> {
    let input = Input {
        bytes,
        url: Some(&url.parse().unwrap()),
        content_type: None,
        read_as: &ReadAs { time_zone: Some("Asia/Tokyo".into()), ..ReadAs::default() },
        seen: &[],
        max_nesting: 512,
        max_items: 10,
        max_expansion: 64 << 20,
    };
    read(input).map(|mut reading| reading.items.remove(0))
}

fn page(head: &str, body: &str) -> Item {
    read_at("https://www.acme.example/news/1", format!("<head>{head}</head><body>{body}").as_bytes()).unwrap()
}

fn text(item: &Item) -> String {
    html::plain_text(item.content.as_deref().unwrap())
}

fn published(item: &Item) -> Option<String> {
    item.published.map(|time| time.timestamp().to_string())
}

#[test]
fn what_surrounds_the_text_is_left_out() {
    let item = page(
        "<title>Alpha is recalled | Acme</title><link rel=canonical href=/r/1>",
        &format!(
            "<nav><a href=/>Home</a></nav><article class='post tag-social'><h1>Alpha is recalled</h1>\
             <div class=shareButtons>Tell your friends</div>{TEXT}<p><a href=/2>Read also: prices rise</a></p>\
             <h2>More news</h2></article><div id=comments><p>{}</p></div>",
            "What a shame, I liked it very much. ".repeat(30)
        ),
    );
    assert_eq!(text(&item), html::plain_text(TEXT));
    assert_eq!(item.id.as_deref(), Some("https://www.acme.example/r/1"));
}

#[test]
fn the_text_is_sanitized_and_its_links_are_absolute() {
    let content = page(
        "",
        &format!("{TEXT}<p onclick=x()>The shops are in <a href=list>this list</a> by town.<script>x()</script>"),
    )
    .content;
    let content = content.unwrap();
    assert!(content.contains("href=\"https://www.acme.example/news/list\"") && !content.contains("x()"), "{content}");
}

#[test]
fn a_short_japanese_notice_keeps_its_table() {
    let item = page(
        "",
        "<main><h1>価格改定のお知らせ</h1><p>下記の商品の価格を改定いたします。</p><table><tr><th>商品<td>洗剤<tr><th>新価格<td>498円</table></main>",
    );
    assert!(text(&item).ends_with("改定いたします。 商品 洗剤 新価格 498円"), "{}", text(&item));
    assert_eq!(item.title.as_deref(), Some("価格改定のお知らせ"));
}

#[test]
fn the_title_is_the_headline_without_the_name_of_the_site() {
    for (head, body) in [
        ("<title>Alpha is recalled today - Acme</title>", ""),
        ("<title>Acme | Alpha is recalled today</title>", "<h1>Acme</h1>"),
        ("<title>Alpha is recalled today：新着新聞</title>", "<h1>News</h1><h2>Alpha is recalled today</h2>"),
        ("<title>Press room</title>", "<h1>Alpha is recalled today</h1>"),
        ("<meta property=og:title content='Alpha is recalled today｜新着新聞'>", ""),
        (r#"<script type=application/ld+json>{"@graph": [{"headline": "Alpha is recalled today"}]}</script>"#, ""),
    ] {
        assert_eq!(page(head, &format!("{body}{TEXT}")).title.as_deref(), Some("Alpha is recalled today"), "{head}");
    }
}

#[test]
fn the_date_is_the_declared_one_else_the_one_by_the_headline_else_that_of_the_url() {
    let declared = "<meta property=article:published_time content=2026-12-20T09:00:00Z>";
    let shown =
        format!("<aside>2026/12/01</aside><h1>Alpha is recalled today</h1><p class=date>2026年12月25日</p>{TEXT}");
    assert_eq!(published(&page(declared, &shown)).unwrap(), "2026-12-20T09:00:00Z");
    assert_eq!(published(&page("", &shown)).unwrap(), "2026-12-24T15:00:00Z");
    assert_eq!(
        published(&read_at("https://a.example/2026/12/03/a", TEXT.as_bytes()).unwrap()).unwrap(),
        "2026-12-02T15:00:00Z"
    );
    assert_eq!(published(&page("", TEXT)), None);
}

#[test]
fn what_is_no_article_fails_with_its_cause() {
    for (bytes, reason, cause) in [
        (&b"<div id=app></div><script src=app.js></script>"[..], Reason::Unreadable, "built by a script"),
        (b"<title>Just a moment...</title><p>Checking your browser.", Reason::Challenge, "anti-bot"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", Reason::Unreadable, "binary data"),
        (b"%PDF-1.7\nnothing else", Reason::Unreadable, "damaged"),
        (&pdf(&[]), Reason::Unreadable, "may be a scan"),
        ("<div>".repeat(600).as_bytes(), Reason::TooLarge, "MAX_NESTING"),
    ] {
        let failure = read_at("https://a.example/", bytes).unwrap_err();
        assert!(failure.reason == reason && failure.message.contains(cause), "{failure:?}");
    }
}

/// A page of lines, each with its size and height, in a Japanese font that is not embedded.
fn pdf(lines: &[(u8, u16, &str)]) -> Vec<u8> {
    let show = |(size, height, text): &(u8, u16, &str)| {
        let codes: String = text.encode_utf16().map(|code| format!("{code:04X}")).collect();
        format!("BT /F {size} Tf 50 {height} Td <{codes}> Tj ET\n")
    };
    let content: String = lines.iter().map(show).collect();
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        &format!("<</Length {}>>stream\n{content}\nendstream", content.len()),
        "<</Type/Font/Subtype/Type0/BaseFont/Mincho/Encoding/UniJIS-UCS2-H/DescendantFonts[6 0 R]>>",
        "<</Type/Font/Subtype/CIDFontType0/BaseFont/Mincho/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>>",
    ];
    let (mut file, mut table) = (String::from("%PDF-1.4\n"), String::from("xref\n0 7\n0000000000 65535 f \n"));
    for (index, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    format!("{file}{table}trailer\n<</Size 7/Root 1 0 R>>\nstartxref\n{}\n%%EOF", file.len()).into_bytes()
}

#[test]
fn a_pdf_gives_its_title_its_date_and_words_that_a_line_break_had_split() {
    let file = pdf(&[
        (10, 800, "2026年12月25日"),
        (10, 780, "報道関係者各位"),
        (16, 740, "洗剤の自主回収に関する"),
        (16, 720, "お知らせ"),
        (10, 680, "一部の製品で容器から液が漏れるおそれがあるため、対象の商品を自主回"),
        (10, 665, "収いたします。"),
    ]);
    let item = read_at("https://a.example/a.pdf", &file).unwrap();
    assert_eq!(item.title.as_deref(), Some("洗剤の自主回収に関するお知らせ"));
    assert_eq!(published(&item).unwrap(), "2026-12-24T15:00:00Z");
    assert!(text(&item).ends_with("対象の商品を自主回収いたします。"), "{}", text(&item));
}
