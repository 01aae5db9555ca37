use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[track_caller]
fn reads_in(zone: &str, wanted: &str, texts: &[&str]) {
    let zone = shinchaku_shared::time::zone(zone).unwrap();
    for text in texts {
        assert_eq!(parse(text, &zone).map(|time| time.to_string()).as_deref(), Some(wanted), "{text}");
    }
}

#[test]
fn offsets_and_named_zones_are_applied() {
    let texts = [
        "2026-08-04T18:30:00+09:00",
        "2026-08-04 18:30 +0900",
        "2026-08-04T15:00+5:30",
        "2026-08-04T09:30:00+00:0",
        "20260804T093000Z",
        "Tue, 04 Aug 2026 09:30:00 GMT",
        "Fri, 04 Aug 26 11:30 +0200",
        "Tue, 04 Aug 2026 18:30:00 JST",
        "Tuesday, 4 August 2026 05:30:00 ET",
        "Tue Aug  4 02:30:00 PDT 2026",
        "Tue Aug 04 2026 11:30:00 GMT+0200 (Central European Summer Time)",
        "Tue, 04 Aug 2026 18:30:00 Asia/Tokyo",
        "August 4th, 2026 at 5:30 a.m. EDT",
        "04 Aug 26 0930 GMT",
        "4 августа 2026 г., 12:30 МСК",
        "1785835800",
    ];
    reads_in("Europe/Lisbon", "2026-08-04T09:30:00Z", &texts);
}

#[test]
fn months_are_read_in_european_languages() {
    let texts = [
        "mar, 01 dic 2026",
        "Di., 1. Dezember 2026",
        "mardi 1er décembre 2026",
        "1 de dezembro de 2026",
        "1 grudnia 2026",
        "Вт, 01 дек 2026",
        "1 Δεκ 2026",
        "2026. december 1.",
        "1 Dec 2026 GMT",
        "01-Dec-2026",
        "01.12.2026",
        "2026-12",
    ];
    reads_in("UTC", "2026-12-01T00:00:00Z", &texts);
}

#[test]
fn japanese_dates_are_read_in_the_sources_zone() {
    let days = [
        "2026年8月4日",
        "令和8年8月4日(火)",
        "令和８年８月４日",
        "２０２６／０８／０４",
        "R8.8.4",
        "26.08.04",
        "2026-08-04+09:00",
    ];
    reads_in("Asia/Tokyo", "2026-08-03T15:00:00Z", &days);
    let times =
        ["2026年8月4日 15時05分", "2026年8月4日（火）午後3時5分", "2026/8/4 15：05", "2026년 8월 4일 오후 3:05"];
    reads_in("Asia/Tokyo", "2026-08-04T06:05:00Z", &times);
    reads_in("UTC", "2019-05-01T00:00:00Z", &["令和元年5月1日", "平成31年5月1日"]);
}

#[test]
fn the_sources_zone_settles_what_is_ambiguous() {
    reads_in("Asia/Shanghai", "2026-08-04T04:00:00Z", &["Tue, 04 Aug 2026 12:00:00 CST"]);
    reads_in("UTC", "2026-08-04T18:00:00Z", &["Tue, 04 Aug 2026 12:00:00 CST", "8/4/2026 6:00 PM"]);
    reads_in("Europe/London", "2026-02-03T00:00:00Z", &["03/02/2026"]);
    reads_in("America/New_York", "2026-03-02T05:00:00Z", &["03/02/2026"]);
}

#[test]
fn what_cannot_be_read_is_not_guessed() {
    let texts =
        ["", "yesterday", "3 days ago", "August 4", "8月4日", "2026-02-30", "2026-08-04 31:00", "03/02/2026", "12:30"];
    for text in texts.into_iter().chain(["0001-01-01T00:00:00Z", "0000-00-00 00:00:00", "2026 Aug"]) {
        assert_eq!(parse(text, &TimeZone::UTC), None, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn text_without_a_digit_before_it_leaves_a_date_as_it_is_or_unread(noise in "[ ,:+/()年月日時é-]{0,12}") {
        let read = parse(&format!("{noise} 4 Aug 2026"), &TimeZone::UTC);
        prop_assert!(read.is_none() || read == "2026-08-04".parse().ok());
    }
}
