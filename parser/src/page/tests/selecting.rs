//! Reading a list with a selector.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn a_selector_that_matches_nothing_is_a_failure() {
    let failure = select("<p><a href=/1>One</a>", "ul.news li").unwrap_err();
    assert_eq!(failure.reason, Reason::SelectorMissed);
    assert!(failure.message.contains("ul.news li") && failure.message.contains("repair"));
}

#[test]
fn rows_that_lost_their_links_are_a_failure_but_one_notice_is_a_warning() {
    let lost =
        "<li><span>One</span><li><a href='#'>Two</a><li><a href='javascript:open(3)'>Three</a><li><a href=/4>Four</a>";
    assert_eq!(select(lost, "li").unwrap_err().reason, Reason::SelectorMissed);
    let reading =
        select("<li>Closed<li>2026-08-02 <a href=/2>Two</a><li>2026-08-03 <a href=/3>Three</a>", "li").unwrap();
    assert_eq!(
        (reading.items.len(), &reading.warnings[..]),
        (2, &["rows without a link or a date were left out: 1 of 3".to_owned()][..])
    );
}

#[test]
fn a_row_that_lost_its_date_raises_a_warning_and_borrows_none() {
    let reading =
        select("<p>Updated 2026-09-09</p><div><a href=/1>One</a></div><div>2026-08-02 <a href=/2>Two</a></div>", "div")
            .unwrap();
    assert_eq!(lines(&reading), ["/1 | One | -", "/2 | Two | 2026-08-02"]);
    assert_eq!(reading.warnings, ["rows without a date that can be read: 1 of 2"]);
}

#[test]
fn either_half_of_a_definition_list_gives_the_whole_row() {
    let html = "<dl><dt>2026年8月4日<dd><a href=a.pdf>決算短信</a><dd><a href=b.pdf>説明資料</a><dt>2026年7月1日<dd><a href=c>移転</a></dl>";
    let wanted =
        ["/news/a.pdf | 決算短信 | 2026-08-04", "/news/b.pdf | 説明資料 | 2026-08-04", "/news/c | 移転 | 2026-07-01"];
    assert_eq!(lines(&select(html, "dd").unwrap()), wanted);
    assert_eq!(lines(&select(html, "dt").unwrap()), [wanted[0], wanted[2]]);
}

#[test]
fn a_category_link_does_not_stand_for_the_article() {
    for category in ["/category/ir/", "/ir"] {
        let html = repeat(&format!("<li><a href={category}>IR</a> <a href=/§>Results, part §</a>"), 2);
        assert_eq!(lines(&select(&html, "li").unwrap()), ["/1 | Results, part 1 | -", "/2 | Results, part 2 | -"]);
    }
}

#[test]
fn the_title_comes_from_the_row_when_the_link_has_none() {
    let html = "<article><a href=/1><img src=a></a><h2>Bridge opens</h2></article>\
                <article><a href=/2><img alt=Photo></a><a href=/2>Tunnel closes</a></article>\
                <article><a href=/3><img alt='Ferry stops'></a></article>\
                <article><i>2026/08/04</i> 株主総会の決議 <a href=/4.pdf>PDF（120KB）</a></article>";
    let wanted = [
        "/1 | Bridge opens | -",
        "/2 | Tunnel closes | -",
        "/3 | Ferry stops | -",
        "/4.pdf | 株主総会の決議 | 2026-08-04",
    ];
    assert_eq!(lines(&select(html, "article").unwrap()), wanted);
}

#[test]
fn a_date_that_the_headline_mentions_is_not_the_rows() {
    let html = "<li><a href=/1>2026年9月1日から営業時間が変わります</a><span>2026.08.04</span>\
                <li><a href=/2>Closed from 1 September 2026 until further notice</a>\
                <li><a href=/3>Annual meeting on 1 September 2026</a>";
    let days: Vec<_> =
        lines(&select(html, "li").unwrap()).iter().map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect();
    assert_eq!(days, ["2026-08-04", "-", "-"]);
}

#[test]
fn the_parts_of_a_row_can_be_selected() {
    let html = "<table><tr><th>Day<th>Paper<tr><td>2020-01-01<td class=d>4 Aug 2026 09:00<td><a href=/x>x</a><td class=t>Tides\
                <td><a class=l href=/1>open</a></table>";
    let [select, select_link, select_title, select_date, time_zone] =
        ["tr", "a.l", ".t", ".d", "Asia/Tokyo"].map(|text| Some(text.into()));
    let read_as = ReadAs { select, select_link, select_title, select_date, time_zone, ..ReadAs::default() };
    let reading = with_input(html, read_as, crate::read).unwrap();
    assert_eq!((lines(&reading), reading.warnings.len()), (vec!["/1 | Tides | 2026-08-04".to_owned()], 0));
    assert_eq!(reading.items[0].published, "2026-08-04T00:00:00Z".parse().ok());
}

#[test]
fn restyling_and_a_badge_leave_an_item_as_it_was() {
    let plain = select("<li>2026.08.04 <a href=/1>Bridge opens</a>", "li").unwrap();
    let styled =
        select("<li class=x><a href='/1'><b>2026/8/4</b>\n<em>Bridge  opens</em><span class=new>New!</span></a>", "li")
            .unwrap();
    assert_eq!(plain.items, styled.items);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_markup_gives_web_links_or_a_missed_selector(
        parts in prop::collection::vec(prop::sample::select(&[
            "<ul class=n>", "<li>", "<dl>", "<dt>", "<dd>", "<table>", "<tr>", "<td>", "<h2>", "<div>", "</div>", "</a>", "<br>",
            "<a href=/1>", "<a href=/2>", "<a href=/3/4>", "<a href=javascript:x>", "<time datetime=2026-08-04>", "</time>",
            "<span class=date>", "令和８年８月４日", "4 Aug 2026", "新しい橋が開通しました", " ", "<x:y class='a:b'>",
        ][..]), 0..40),
        selector in prop::option::of(prop::sample::select(&["*", "dd", "dt", "tr", "a", "div"][..])),
    ) {
        let read_as = ReadAs { select: selector.map(str::to_owned), ..ReadAs::default() };
        match with_input(parts.concat(), read_as, crate::read) {
            Ok(reading) => prop_assert!(!reading.items.is_empty() && lines(&reading).iter().all(|line| line.starts_with(['/', '-']))),
            Err(failure) => prop_assert_eq!(failure.reason, Reason::SelectorMissed),
        }
    }
}
