//! Which list is the news, how sure that is, and reading all of it.

use super::*;

const NEWS_ROW: &str = "<li><span>2026.08.0§</span> <a href=/news/§>Harbour notice number §</a>";

fn paths(reading: &Reading) -> Vec<String> {
    lines(reading).iter().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn a_few_lines_of_news_beat_many_promotions_and_dated_products() {
    let card = "<div class=card><a href=/special/§><h3>Recipes for every day of the week, §</h3><p>Have a look at them all.</p></a></div>";
    let product = "<li><a href=/item/§><h3>A box of six bean cakes, kind §</h3></a><p>864円</p><p>2026.07.0§</p>";
    for others in [repeat(card, 12), format!("<ul class=items>{}</ul>", repeat(product, 9))] {
        let reading = find(format!(
            "<section>{others}</section><section><h2>お知らせ</h2><ul>{}</ul></section>",
            repeat(NEWS_ROW, 3)
        ))
        .unwrap();
        assert_eq!(
            (paths(&reading), reading.doubt),
            (vec!["/news/1".into(), "/news/2".into(), "/news/3".into()], None)
        );
    }
}

#[test]
fn promotions_and_the_links_beside_an_article_are_doubted_but_an_undated_newsroom_is_not() {
    let doubt = |html: String| find(html).unwrap().doubt.map(|doubt| doubt.message).unwrap_or_default();
    let undated = |folder: &str| {
        format!(
            "<h1>News</h1><ul>{}</ul>",
            repeat(&format!("<li><a href=/{folder}/§>A headline of the usual length, §</a>"), 5)
        )
    };
    assert!(doubt(undated("special")).contains("no dates"));
    assert_eq!(doubt(undated("news")), "");
    let article = repeat(
        "<p>The ferry will run to a new timetable from the autumn, the harbour office said on Monday in its statement.</p>",
        8,
    );
    assert!(doubt(format!("{article}<ul>{}</ul>", repeat(NEWS_ROW, 4))).contains("one article"));
}

#[test]
fn tabs_and_pinned_rows_are_one_list_and_a_ranking_is_not_part_of_it() {
    let block = |name: &str, count| {
        format!("<ul class={name}>{}</ul>", repeat(&NEWS_ROW.replace("/news/", &format!("/{name}/")), count))
    };
    let html = format!(
        "<section><h2>重要なお知らせ</h2><dl><dt>2020.01.02<dd><a href=/pinned/1>Beware of calls in our name</a>\
         <dt>2020.01.01<dd><a href=/pinned/2>What to do after an earthquake</a></dl></section>\
         <div id=one>{}</div><div id=two>{}</div><section><h2>Most read</h2>{}</section>",
        block("press", 6),
        block("notice", 2),
        block("old", 3)
    );
    let found = paths(&find(html).unwrap());
    assert_eq!((found.len(), found.iter().any(|path| path.starts_with("/old"))), (10, false), "{found:?}");
}

#[test]
fn rows_need_no_link() {
    for (open, row) in [
        ("<dl>", "<dt>2026年8月§日<dd>臨時休業のご案内その§"),
        ("<table>", "<tr><td>2026/08/0§<td>重要<td>臨時休業のご案内その§"),
        ("<div class=info>", "<div class=row><p>2026.08.0§</p><p>臨時休業のご案内その§</p></div>"),
        ("<div class=info>", "<h3>2026.08.0§</h3><p>臨時休業のご案内その§</p>"),
    ] {
        let reading = find(format!("<h2>お知らせ</h2>{open}{}", repeat(row, 3))).unwrap();
        assert_eq!(
            (lines(&reading).len(), &lines(&reading)[1][..], &reading.doubt),
            (3, "- | 臨時休業のご案内その2 | 2026-08-02", &None),
            "{row}"
        );
    }
}

#[test]
fn a_selector_of_links_reads_the_rows_without_one_but_not_those_of_another_class() {
    let html = format!(
        "<ul><li class=ir>2026.08.09 The office is closed today<li class=jobs>2026.08.08 No interviews this week{}</ul>",
        repeat(&NEWS_ROW.replace("<li", "<li class=ir"), 2)
    );
    assert_eq!(paths(&select(&html, "li.ir a").unwrap()), ["-", "/news/1", "/news/2"]);
}

#[test]
fn a_link_may_be_in_a_script_or_marked_as_the_posts_own() {
    for row in [
        r#"<li onclick="location.href='/n/§'">2026-08-0§ Harbour notice number §"#,
        r#"<li>2026-08-0§ <a href="javascript:popup('/n/§', 400)">Harbour notice number §</a>"#,
        "<li class=h-entry><h2>Harbour notice number §</h2><p class=e-content><a href=https://other.example/§>The full notice from the council</a></p><a class=u-url href=/n/§>2026-08-0§</a>",
    ] {
        assert_eq!(
            lines(&find(format!("<ul>{}</ul>", repeat(row, 3))).unwrap())[0],
            "/n/1 | Harbour notice number 1 | 2026-08-01"
        );
    }
}

#[test]
fn a_query_is_written_in_the_pages_charset() {
    let html = "<meta charset=Shift_JIS><li><a href='/view?name=図書館'>中央図書館が再開しました</a>";
    let read_as = ReadAs { select: Some("li".into()), ..ReadAs::default() };
    let reading = with_input(encoding_rs::SHIFT_JIS.encode(html).0, read_as, crate::read).unwrap();
    assert_eq!(paths(&reading), ["/view?name=%90}%8F%91%8A%D9"]);
}

#[test]
fn a_list_is_empty_when_the_page_or_the_person_says_so() {
    for notice in ["現在お知らせはありません。", "There are no press releases at this time."] {
        let html = format!("<ul class=news><li>{notice}</ul>");
        assert!(find(&html).unwrap().items.is_empty() && select(&html, "ul.news li").unwrap().items.is_empty());
        let redesigned = format!("{html}<ol>{}</ol>", repeat(NEWS_ROW, 3));
        assert_eq!(select(&redesigned, "ul.news li a").unwrap_err().reason, Reason::SelectorMissed);
    }
    let read_as = ReadAs { select: Some("li".into()), allow_empty: true, ..ReadAs::default() };
    assert!(with_input("<ul></ul>", read_as, crate::read).unwrap().items.is_empty());
}

fn leads(html: &str) -> Vec<String> {
    survey(html)
        .hints
        .leads
        .iter()
        .map(|lead| format!("{:?} {}", lead.kind, &lead.url[url::Position::BeforePath..]))
        .collect()
}

#[test]
fn a_page_without_a_list_names_where_its_news_may_be() {
    let html = r#"<meta http-equiv=Refresh content="0; URL='/en/'"><iframe src=/whatsnew.html></iframe><iframe src=https://video.example/1></iframe>
        <ul data-src=/api/list></ul><script>fetch("/data/news.json")</script><a href=/press/>Press releases</a>
        <a href=/info.rdf><img alt=RSS></a><a href=/legal>Terms of use</a>"#;
    let wanted = [
        "Refresh /en/",
        "Frame /whatsnew.html",
        "Json /data/news.json",
        "Json /api/list",
        "Newsroom /press/",
        "FeedLink /info.rdf",
        "Terms /legal",
    ];
    assert_eq!(leads(html), wanted);
}

#[test]
fn a_notice_of_a_move_is_a_lead_but_an_office_that_moves_is_not() {
    assert_eq!(leads("<p>This page has moved to <a href=/room/>a new address</a>.</p>"), ["Moved /room/"]);
    assert_eq!(
        leads(
            "<p>本社は移転しました。<a href=/access/>地図</a></p><p>採用サイトは<a href=/jobs/>こちら</a>に移転しました。</p>"
        ),
        [""; 0]
    );
}

#[test]
fn a_pager_leads_to_older_rows_or_if_the_oldest_come_first_to_newer_ones() {
    let pager = "<div><span>1</span><a href=?page=2>2</a><a href=?page=3>3</a></div>";
    let rising = repeat(NEWS_ROW, 4);
    assert_eq!(leads(&format!("<ul>{rising}</ul>{pager}")), ["LaterPage /news/?page=3"]);
    let falling: String = rising.split_inclusive("</a>").collect::<Vec<_>>().into_iter().rev().collect();
    let hints = find(format!("<ul>{falling}</ul>{pager}")).unwrap().hints;
    assert_eq!((hints.older.unwrap().query(), hints.leads.len()), (Some("page=2"), 0));
}
