use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shinchaku_records::Entry;

use super::*;

fn release() -> Entry {
    Entry {
        title: Some("「ﾋﾞｰﾙ 新発売」 Pale  Ale ＮＯ.１２".into()),
        link: Some("https://example.com/news/2026/08.html".into()),
        authors: vec!["Yamada Taro".into(), "広報部".into()],
        summary: Some("Sold at 10:30 or later (limited)".into()),
        ..Entry::default()
    }
}

fn assert_all(queries: &[&str], expected: bool) {
    let entry = release();
    for text in queries {
        let query: Query = text.parse().unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(query.matches(&Searchable::of_entry(&entry, str::to_owned)), expected, "{text}");
    }
}

#[test]
fn words_must_all_match_unless_or_stands_between() {
    assert_all(&["ale pale", "ale AND sold", "wine OR ale", "wine red OR ale pale", "(wine OR ale) sold"], true);
    assert_all(&["ale wine", "wine or ale", "wine (red OR ale)", "example.com", "yamada"], false);
}

#[test]
fn a_minus_or_not_leaves_out() {
    assert_all(&["-wine", "ale NOT wine", "-(wine OR cider)", "NOT NOT ale", "-title:sold"], true);
    assert_all(&["ale -sold", "NOT ale", "-\"pale ale\"", "pale-ale"], false);
}

#[test]
fn a_phrase_keeps_its_order_and_stays_within_a_field() {
    assert_all(&["\"PALE ALE\"", "\"OR\"", "\"(limited)\""], true);
    assert_all(&["\"ale pale\"", "\"no.12 sold\"", "author:\"taro 広報部\""], false);
}

#[test]
fn a_field_applies_to_a_word_a_phrase_a_group_or_a_regex() {
    let found = ["title:ale", "Title:\"pale ale\"", "author:(sato OR 広報)", r"link:/\/20\d\d\//", "link:/news/2026/"];
    assert_all(&found, true);
    assert_all(&["10:30", "link:https://example.com/news"], true);
    assert_all(&["title:sold", "title:(wine OR sold)", "link:ale", "author:/^taro/"], false);
}

#[test]
fn a_regex_sees_folded_text() {
    assert_all(&[r"/NO\.\d+$/", "/ﾋﾞｰﾙ 新/", "/[０-９]{2}:30/", "/（limited）/", "(/p.le|wine/)"], true);
    assert_all(&["/^ale/", "/（sold）/"], false);
}

#[test]
fn japanese_input_is_taken_as_it_is_typed() {
    let typed = [
        "ビール　新発売",
        "（ワイン　ＯＲ　ビール）",
        "“pale ale”",
        "”pale ale”",
        "「ビール　新発売」",
        "ｔｉｔｌｅ：ａｌｅ",
    ];
    assert_all(&typed, true);
    assert_all(&["ビール　－新発売", "ビール　ー新発売", "＂ale pale＂"], false);
}

#[test]
fn an_error_points_at_the_place() {
    for (text, position, cause) in [
        ("ビール (ale OR wine", 5, "never closed"),
        ("ale) wine", 4, "never opened"),
        ("ale OR", 7, "missing"),
        ("ale OR OR wine", 8, "missing"),
        ("()", 2, "missing"),
        ("title:", 7, "missing"),
        ("ale \"pale", 5, "never closed"),
        ("ale \" \"", 5, "nothing between"),
        ("ale - wine", 5, "minus"),
        ("ale /(/", 5, "unclosed group"),
        ("/news/2026", 1, "closing slash"),
        (r"/\w{999}{999}/", 1, "size limit"),
        ("　", 1, "empty"),
        (&"(".repeat(100), 34, "nested"),
        (&"a".repeat(5000), 4001, "4000 characters"),
    ] {
        let error = text.parse::<Query>().unwrap_err();
        assert!(error.position == position && error.cause.contains(cause), "{text}: {error}");
    }
    let shown = "ale (wine".parse::<Query>().unwrap_err().to_string();
    assert_eq!(shown, "this parenthesis is never closed, at character 5: ale ▶(wine");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_a_query_or_has_an_error_within_it(text in r#"([a酒 ()（"“「」/\\:-]|OR|NOT|title:){0,12}"#) {
        if let Err(error) = text.parse::<Query>() {
            prop_assert!((1..=text.chars().count() + 1).contains(&error.position));
        }
    }
}
