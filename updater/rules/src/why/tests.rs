use shinchaku_records::SourceState;

use super::*;

fn day(number: i64) -> Period {
    Period { from: hour(number * 24), to: hour(number * 24 + 24) }
}

fn hour(number: i64) -> Time {
    Time(number * 3_600_000)
}

fn watch() -> Watch {
    Watch { source: SourceId(7), next_poll: Some(hour(1000)), interval: Some(HOUR), ..Watch::default() }
}

fn incident(state: State, started: i64, ended: Option<i64>) -> Incident {
    let (since, ended, reason) = (hour(started), ended.map(hour), Some(Reason::NotAFeed));
    Incident {
        id: 1,
        source: SourceId(7),
        state,
        since,
        started: since,
        ended,
        reason,
        blame: None,
        message: "HTML".into(),
        needs_attention: true,
    }
}

fn on(number: i64, incidents: &[Incident]) -> SourceState {
    judge(&watch(), incidents, EntryCounts::default(), day(number))
}

#[test]
fn recovery_does_not_erase_the_record() {
    let incidents = [incident(State::Failed, 30, Some(50))];
    assert_eq!([0, 1, 2].map(|day| on(day, &incidents).state), [State::Quiet, State::Failed, State::Quiet]);
    assert!(on(1, &incidents).message.contains("recovered at 1970-01-03 02:00"));
    assert!(on(2, &incidents).recovered && !on(3, &incidents).recovered);
}

#[test]
fn a_gap_comes_before_a_failure_and_a_failure_before_news() {
    let incidents = [incident(State::Gap, 25, Some(26)), incident(State::Failed, 30, None)];
    let news = EntryCounts { matched: 3, filtered: 0 };
    assert_eq!([1, 2].map(|n| judge(&watch(), &incidents, news, day(n)).state), [State::Gap, State::Failed]);
    assert_eq!(on(2, &incidents).action.unwrap(), "shinchaku repair 7");
}

#[test]
fn a_paused_overdue_or_never_polled_source_is_not_polled_but_a_push_source_is_quiet() {
    let state = |watch| judge(&watch, &[], EntryCounts::default(), day(1)).state;
    assert_eq!(state(Watch { paused: Some(hour(40)), ..watch() }), State::NotPolled);
    assert_eq!(state(Watch { next_poll: Some(hour(47)), ..watch() }), State::NotPolled);
    assert_eq!(state(Watch { interval: None, ..watch() }), State::NotPolled);
    assert_eq!(state(Watch { next_poll: Some(hour(48)), ..watch() }), State::Quiet);
    assert_eq!(state(Watch { next_poll: None, interval: None, ..watch() }), State::Quiet);
}

#[test]
fn no_news_may_be_reported_only_when_every_source_was_observed() {
    let hidden = judge(&watch(), &[], EntryCounts { matched: 0, filtered: 2 }, day(1));
    let calm = answer(vec![on(1, &[]), hidden.clone()], day(1));
    let expected =
        "You may report no news. All 2 sources were fully observed. 1 source was quiet. A filter hid 2 entries.";
    assert_eq!((calm.complete, calm.message.as_str()), (true, expected));
    let blind = answer(vec![hidden, on(1, &[incident(State::Blocked, 1, None)])], day(1));
    assert!(!blind.complete && blind.message.contains("1 of 2 sources was not fully observed: 1 was blocked."));
    assert_eq!(blind.sources[0].state, State::Blocked);
}

#[test]
fn a_doubt_comes_after_not_being_polled_and_before_news() {
    let (doubt, news) = ([incident(State::Doubtful, 30, Some(50))], EntryCounts { matched: 3, filtered: 0 });
    assert_eq!([1, 2].map(|n| judge(&watch(), &doubt, news, day(n)).state), [State::Doubtful, State::New]);
    assert_eq!(judge(&Watch { paused: Some(hour(40)), ..watch() }, &doubt, news, day(1)).state, State::NotPolled);
    assert!(!answer(vec![on(1, &doubt)], day(1)).complete);
}

#[test]
fn nothing_watched_is_not_complete() {
    assert!(!answer(Vec::new(), day(1)).complete);
}
