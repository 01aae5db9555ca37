//! Finding a list unaided, among all else that a page has.

use super::*;

/// A page with more links in its menus, tag cloud, side column and pager than in any list, and no telling tags.
fn site(main: &str) -> String {
    let menu = repeat("<li><a href=/products/line-§/>Products and services §</a>", 14);
    let tags = repeat("<a href=/tag/§/>Subject number §</a> ", 30);
    let months = repeat("<li><a href=/2025/§/>2025年§月 (12)</a>", 12);
    let popular = repeat("<li><a href=/old/§>One of the best read stories of last year, number §</a>", 5);
    let pager = repeat("<a href='?page=§'>§</a>", 9);
    format!(
        "<title>News</title><div id=top><ul>{menu}</ul></div><div id=wrap><div id=body>{main}<div>{pager}</div></div>\
         <div id=side><p>{tags}</p><ul>{months}</ul><ul>{popular}</ul></div></div><div id=bottom><ul>{menu}</ul></div>"
    )
}

/// Checks that `row`, four times between `open` and `close`, is found and read as `line`.
#[track_caller]
fn finds(open: &str, row: &str, close: &str, line: &str) {
    let html = site(&format!("{open}{}{close}", repeat(row, 4)));
    let reading = find(&html).unwrap();
    let wanted: Vec<_> = (1..=4).map(|number| line.replace('§', &number.to_string())).collect();
    assert_eq!(lines(&reading), wanted, "{:?}", reading.select);
    assert_eq!(select(&html, reading.select.as_deref().unwrap()).unwrap().items, reading.items);
}

#[test]
fn a_definition_list_has_its_dates_as_siblings() {
    let row =
        "<dt>令和８年８月§日（火）<span class=label>お知らせ</span><dd><a href=§.html>第§回説明会を開催します</a>";
    finds("<dl>", row, "</dl>", "/news/§.html | 第§回説明会を開催します | 2026-08-0§");
}

#[test]
fn a_table_links_to_pdfs_beside_its_categories() {
    let row = "<tr><td>2026/08/0§<td><a href=/ir/>IR</a><td><a href=/pdf/§.pdf>決算短信その§</a>（PDF 210KB）";
    finds("<table><tr><th>日付<th>分類<th>件名", row, "</table>", "/pdf/§.pdf | 決算短信その§ | 2026-08-0§");
}

#[test]
fn a_table_may_link_only_with_the_word_pdf() {
    let row = "<tr><td>2026.08.0§<td>入札の結果について（第§号）<td><a href=/pdf/§.pdf>PDF</a>";
    finds("<table>", row, "</table>", "/pdf/§.pdf | 入札の結果について（第§号） | 2026-08-0§");
}

#[test]
fn a_link_may_hold_its_whole_row() {
    let row = "<li><a href=/n/§><span>2026.08.0§</span><span class=p-news__cat>製品</span><p>§つの新製品を発売</p></a>";
    finds("<ul class=p-news>", row, "</ul>", "/n/§ | §つの新製品を発売 | 2026-08-0§");
}

#[test]
fn lines_may_have_no_element_of_their_own() {
    finds(
        "<font>",
        "2026/8/§ <a href=/n§.htm>ページを更新しました§</a><br>",
        "</font>",
        "/n§.htm | ページを更新しました§ | 2026-08-0§",
    );
}

#[test]
fn headings_may_be_followed_by_their_dates() {
    let row = "<h3><a href=/n/§>Release §</a></h3><p>August §, 2026</p><p>It is faster, as <a href=/docs/§>the guide to it</a> says, \
               and it is smaller than the one before, too.</p>";
    finds("<p>Last changed 9 September 2026</p>", row, "", "/n/§ | Release § | 2026-08-0§");
}

#[test]
fn cards_have_several_links_and_generated_classes() {
    let row = "<div class='css-1x9z§ md:flex'><a href=/n/§><img alt=''></a><div><a href=/topics/t§>Transport</a>\
               <a href=/n/§>The ferry timetable changes, week §</a><a href=/people/p§>Correspondent §</a></div>\
               <time datetime=2026-08-0§T10:00:00Z>last week</time><a href=/n/§>Read more</a></div>";
    finds("<div class=css-77ab1>", row, "</div>", "/n/§ | The ferry timetable changes, week § | 2026-08-0§");
}

#[test]
fn only_a_read_more_link_may_lead_to_the_article() {
    let row = "<div class=teaser><h2>Neue Brücke, Teil §</h2><p>§. August 2026</p><p>Die Arbeiten gehen voran.</p><a href=/n/§>Weiterlesen</a></div>";
    finds("", row, "", "/n/§ | Neue Brücke, Teil § | 2026-08-0§");
}

#[test]
fn a_list_needs_no_dates_and_may_lead_to_other_sites() {
    let row = "<li><a href=https://paper§.example/a>What the papers say about the harbour, §</a>";
    finds("<ol>", row, "</ol>", "https://paper§.example/a | What the papers say about the harbour, § | -");
}

#[test]
fn a_list_may_be_split_by_month() {
    finds(
        "",
        "<h2>Month §</h2><ul class=m><li>2026-0§-01 <a href=/n/§>Notice §</a></ul>",
        "",
        "/n/§ | Notice § | 2026-0§-01",
    );
}

#[test]
fn a_lead_story_belongs_to_the_list() {
    let lead = "<div class=lead><article><h2><a href=/n/0>The lead story of the day</a></h2>4 Aug 2026</article></div>";
    let rest = repeat("<article><h3><a href=/n/§>Another story of the day, §</a></h3>3 Aug 2026</article>", 6);
    assert_eq!(find(site(&format!("{lead}{rest}"))).unwrap().items.len(), 7);
}

#[test]
fn shift_jis_is_read_without_a_label() {
    let html = format!("<dl>{}</dl>", repeat("<dt>2026年8月§日<dd><a href=/§>㈱港湾サービスからのお知らせ①</a>", 3));
    let reading = find(encoding_rs::SHIFT_JIS.encode(&html).0).unwrap();
    assert_eq!(lines(&reading)[0], "/1 | ㈱港湾サービスからのお知らせ① | 2026-08-01");
}

#[test]
fn the_selector_outlasts_new_rows_a_banner_and_a_restyling() {
    let row = |class: &str| {
        format!("<li class='{class} post-10§'><time>2026-08-0§</time><a href=/n/§>Harbour notice number §</a>")
    };
    let selector = find(site(&format!("<ul class=news>{}</ul>", repeat(&row("odd"), 2)))).unwrap().select.unwrap();
    let banner = "<ul><li><a href=/sale>Our great summer sale is on</a></ul>";
    let later = site(&format!("{banner}<section><ul class='wide news'>{}</ul></section>", repeat(&row("row"), 5)));
    assert_eq!(select(&later, &selector).unwrap().items.len(), 5, "{selector}");
}

#[test]
fn a_new_site_with_one_notice_has_a_list() {
    let html =
        "<nav><a href=/>Home</a></nav><ul class=news><li>2026.08.04 <a href=/n/1>ホームページを開設しました</a></ul>";
    assert_eq!(lines(&find(html).unwrap()), ["/n/1 | ホームページを開設しました | 2026-08-04"]);
}

#[test]
fn a_page_of_menus_has_no_list() {
    let menu = "<li><a href=/about>About us</a><li><a href=/contact>Contact</a><li><a href=/privacy>Privacy policy</a>";
    let footer = repeat("<li><a href=/legal/§>Terms and conditions of sale, part §</a>", 8);
    let html = format!(
        "<ul>{menu}</ul><h1>Not found</h1><p><a href=/>Go back to the front page</a><footer><ul>{footer}</ul></footer>"
    );
    assert_eq!(find(html).unwrap_err().reason, Reason::SelectorMissed);
}

#[test]
fn each_list_of_a_page_is_proposed_once_and_the_best_first() {
    let news = repeat("<li>2026-08-0§ <a href=/n/§>Harbour notice number §</a>", 6);
    let jobs = repeat("<li><a href=/jobs/§>We are looking for a pilot, post §</a>", 3);
    let html = format!("<ul class=jobs>{jobs}</ul><ul class=news>{news}</ul>");
    let proposed = with_input(html, ReadAs::default(), lists).unwrap();
    assert_eq!(proposed.iter().map(|(selector, _)| selector).collect::<Vec<_>>(), ["ul.news li a", "ul.jobs li a"]);
}

#[test]
fn rows_may_be_grouped_under_their_days() {
    let day = "<h3>2026年8月§日（火）掲載</h3><ul class=links><li><a href=/§a>審議会の資料§</a><li><a href=/§b>統計の速報§</a></ul>";
    let found = lines(&find(site(&repeat(day, 3))).unwrap());
    assert_eq!(
        (found.len(), &found[1][..], &found[4][..]),
        (6, "/1b | 統計の速報1 | 2026-08-01", "/3a | 審議会の資料3 | 2026-08-03")
    );
}

#[test]
fn a_date_may_be_split_over_elements_or_follow_in_brackets() {
    let row = "<div class=row><p><b>0§</b><b>Aug</b><b>2026</b></p><a href=/n/§>Harbour notice number §</a></div>";
    finds("", row, "", "/n/§ | Harbour notice number § | 2026-08-0§");
    finds(
        "<ul>",
        "<li><a href=/n/§>意見の募集その§（令和8年8月§日）</a>",
        "</ul>",
        "/n/§ | 意見の募集その§ | 2026-08-0§",
    );
}

#[test]
fn a_block_of_later_news_is_read_with_the_archive_that_it_mostly_repeats() {
    let archive = repeat("<li>2026-08-0§ <a href=/n/§>Harbour notice number §</a>", 8);
    let card = "<div class=card><a href=/n/§><time>2026-08-0§</time><h3>Harbour notice number §</h3></a></div>";
    let latest = ["9", "8", "7", "6"].map(|number| card.replace('§', number)).concat();
    let found = lines(&find(site(&format!("<div class=cards>{latest}</div><ul class=old>{archive}</ul>"))).unwrap());
    let distinct: std::collections::HashSet<_> = found.iter().collect();
    assert_eq!((distinct.len(), &found[0][..]), (9, "/n/9 | Harbour notice number 9 | 2026-08-09"));
}

#[test]
fn the_selector_of_a_table_goes_on_to_match_a_row_that_is_built_otherwise() {
    let rows = repeat("<tr><td>2026-08-0§<td><a href=/cat/ir/>IR</a><td><a href=/n/§>Harbour notice number §</a>", 5);
    let table = |new: &str| format!("<main><h1>News</h1><table>{new}{rows}</table></main>");
    let selector = find(table("")).unwrap().select.unwrap();
    let link = "<a href=/n/9>A recall of our kettles</a>";
    for cells in [format!("<td colspan=2>{link}"), format!("<td><a href=/cat/ir/>IR</a><td><strong>{link}</strong>")] {
        let found = lines(&select(&table(&format!("<tr><td>2026-08-09{cells}")), &selector).unwrap());
        assert_eq!(found[0], "/n/9 | A recall of our kettles | 2026-08-09", "{selector}");
    }
}
