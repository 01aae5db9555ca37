use shinchaku_shared::time::DAY;

use super::*;

const NOW: Time = Time(1_800_000_000_000);

/// A row for each letter, newest first and a day apart. The source holds `y`, lacks `n`, and has `a` from an audit.
fn rows(letters: &str) -> Vec<Row> {
    let held = |letter| match letter {
        'y' => Held::Yes,
        'a' => Held::ByAudit,
        _ => Held::No,
    };
    letters.chars().zip(0..).map(|(letter, age)| Row { date: Some(NOW - DAY * age), held: held(letter) }).collect()
}

/// A feed that a person has named, with entries from so many days ago.
fn named(oldest: u32, newest: u32) -> Watched {
    Watched { dates: Some((NOW - DAY * oldest, NOW - DAY * newest)), ..Watched::default() }
}

#[test]
fn a_source_is_behind_by_the_rows_that_are_newer_than_its_own() {
    assert_eq!(compare(&rows("yyynnn"), named(2, 0), NOW), Comparison::Lacks(vec![]));
    assert_eq!(compare(&rows("nayyy"), named(30, 2), NOW), Comparison::Lacks(vec![0, 1]));
    let mut oldest_first = rows("nyyy");
    oldest_first.reverse();
    assert_eq!(compare(&oldest_first, named(30, 1), NOW), Comparison::Lacks(vec![3]));
}

#[test]
fn the_feed_of_one_category_is_not_behind_its_site_unless_it_stands_for_all_of_it() {
    assert_eq!(compare(&rows("nyynnn"), named(30, 1), NOW), Comparison::Unrelated);
    let whole = Watched { is_whole: true, ..named(30, 1) };
    assert_eq!(compare(&rows("nyynnn"), whole, NOW), Comparison::Lacks(vec![0]));
}

#[test]
fn a_feed_that_shares_no_row_is_behind_only_if_it_stopped_long_before_them() {
    assert_eq!(compare(&rows("nnn"), named(30, 5), NOW), Comparison::Unrelated);
    assert_eq!(compare(&rows("nnn"), named(900, 700), NOW), Comparison::Lacks(vec![0, 1, 2]));
    assert_eq!(compare(&rows("nnn"), Watched { is_list: true, ..named(900, 700) }, NOW), Comparison::Unrelated);
}

#[test]
fn a_coming_event_is_no_evidence() {
    let mut rows = rows("nyyy");
    rows[0].date = Some(NOW + DAY * 30);
    assert_eq!(compare(&rows, named(30, 1), NOW), Comparison::Lacks(vec![]));
}

#[test]
fn an_audit_waits_for_its_time_and_for_the_polls_that_pay_for_it() {
    let mut state = AuditState::default();
    assert!(!state.is_due(Urgency::Behind, NOW - DAY * 30, NOW));
    (0..POLLS_FOR_A_REQUEST).for_each(|_| state.count_poll());
    let is_due = |urgency| state.is_due(urgency, NOW - DAY * 3, NOW);
    assert_eq!([Urgency::Routine, Urgency::Silent, Urgency::Behind].map(is_due), [false, true, true]);
    state.count_request();
    assert!(!state.is_due(Urgency::Behind, NOW - DAY * 30, NOW));
}
