use super::*;

const NOW: Time = Time(1_790_000_123_000);
const FEED: Policy = Policy { kind: Kind::Feed, every: None, pushed: false };

fn span(text: &str) -> Duration {
    shinchaku_shared::duration::parse(text).unwrap()
}

/// `count` dates, evenly spread over `length` up to `newest`.
fn spread(count: u32, length: &str, newest: Time) -> Vec<Option<Time>> {
    (0..count).map(|index| Some(newest - span(length) * index / (count - 1))).collect()
}

fn read(dates: &[Option<Time>], new: u64) -> Observation<'_> {
    Observation::Read { dates, new, gap: false, update_period: None }
}

fn gap(dates: &[Option<Time>]) -> Observation<'_> {
    Observation::Read { dates, new: dates.len() as u64, gap: true, update_period: None }
}

fn after_first(dates: &[Option<Time>]) -> History {
    let mut history = History::default();
    history.observe(NOW, read(dates, dates.len() as u64), None);
    history
}

fn wire() -> History {
    after_first(&spread(20, "30m", NOW))
}

fn interval(history: &History) -> Duration {
    history.plan(FEED).interval
}

fn assert_near(actual: Duration, expected: &str) {
    assert!(actual <= span(expected) && actual >= span(expected) * 9 / 10, "{actual:?} is not just under {expected}");
}

#[test]
fn a_window_is_polled_three_times() {
    assert_near(interval(&wire()), "10m");
    assert_eq!(wire().plan(FEED).reason, "three polls within its window");
    assert_near(wire().plan(Policy { kind: Kind::Page, ..FEED }).interval, "10m");
    assert_near(after_first(&spread(200, "6d", NOW)).plan(FEED).window.unwrap(), "6d");
}

#[test]
fn a_window_shrinks_at_once_and_grows_by_steps() {
    let (mut history, now) = (wire(), NOW + span("10m"));
    history.observe(now, read(&spread(20, "70m", now), 3), None);
    assert_near(history.plan(FEED).window.unwrap(), "35m");
    history.observe(now, read(&spread(20, "15m", now), 3), None);
    assert_near(history.plan(FEED).window.unwrap(), "15m");
}

#[test]
fn pinned_items_do_not_stretch_the_window() {
    let pinned = [Some(NOW - span("900d")), Some(NOW - span("3d")), Some(NOW - span("4h"))];
    assert_near(interval(&after_first(&[&pinned[..], &spread(20, "30m", NOW)].concat())), "10m");
    let lately = [spread(20, "30m", NOW), vec![Some(NOW - span("80m"))]].concat();
    assert_near(interval(&after_first(&lately)), "11m");
}

#[test]
fn future_and_missing_dates_leave_the_window_as_it_is() {
    let mut dates = spread(20, "30m", NOW);
    dates[17..].copy_from_slice(&[Some(NOW + span("300d")), Some(Time(0)), None]);
    assert_near(interval(&after_first(&dates)), "10m");
}

#[test]
fn dates_restamped_with_the_fetch_time_do_not_keep_a_feed_busy() {
    for length in ["0", "2s", "19m"] {
        let (mut history, mut now) = (after_first(&spread(20, length, NOW)), NOW);
        while now < NOW + span("10d") {
            now = history.plan(FEED).next(now, 0.5);
            history.observe(now, read(&spread(20, length, now), 0), None);
        }
        // The pace of a source that has been silent for ten days.
        assert_near(interval(&history), "8h");
    }
}

#[test]
fn days_without_times_give_a_window_only_when_there_are_several() {
    let midnight: Time = "2026-09-21T00:00:00+09:00".parse().unwrap();
    let days = |each: u32| (0..20).map(|item| Some(midnight - span("1d") * (item / each))).collect::<Vec<_>>();
    for each in [20, 10] {
        let plan = after_first(&days(each)).plan(FEED);
        assert_eq!((plan.window, plan.interval), (None, span("15m")));
    }
    let plan = after_first(&days(1)).plan(FEED);
    assert_near(plan.window.unwrap(), "18d");
    assert_eq!(plan.reason, "its own pace");
}

#[test]
fn a_dormant_feed_is_polled_daily_however_fast_it_once_was() {
    for length in ["50s", "30m", "400d"] {
        assert_eq!(interval(&after_first(&spread(20, length, NOW - span("365d")))), span("1d"), "{length}");
    }
}

#[test]
fn without_dates_the_window_comes_from_turnover() {
    let mut history = after_first(&[None; 20]);
    assert_eq!(history.plan(FEED).window, None);
    history.observe(NOW + span("15m"), read(&[None; 20], 5), None);
    assert_eq!(history.plan(FEED).window, Some(span("1h")));
}

#[test]
fn heavy_turnover_outweighs_the_dates() {
    let dates = spread(20, "100d", NOW);
    let mut history = after_first(&dates);
    history.observe(NOW + span("1h"), read(&dates, 10), None);
    assert_eq!(history.plan(FEED).window, Some(span("2h")));
}

#[test]
fn a_feed_that_is_empty_for_a_moment_keeps_its_window() {
    let mut history = wire();
    history.observe(NOW + span("10m"), read(&[], 0), None);
    assert_near(interval(&history), "10m");
}

#[test]
fn each_kind_has_its_own_floor_and_a_sitemap_has_no_window() {
    let busy = after_first(&spread(500, "1d", NOW));
    assert_eq!(interval(&busy), span("15m"));
    assert_eq!(busy.plan(Policy { kind: Kind::Page, ..FEED }).interval, span("1h"));
    let sitemap = wire().plan(Policy { kind: Kind::Sitemap, ..FEED });
    assert_eq!((sitemap.interval, sitemap.window), (span("1h"), None));
}

#[test]
fn a_source_is_polled_most_at_the_time_of_day_when_it_publishes() {
    let dates: Vec<_> = (0..20).map(|day| Some(NOW - span("1d") * day - span("3m") * day)).collect();
    let mut history = after_first(&dates);
    assert!(interval(&history) < span("1h"));
    history.observe(NOW + span("3h"), Observation::Unchanged, None);
    assert!(interval(&history) > span("6h"));
    history.observe(NOW + span("20h"), Observation::Unchanged, None);
    assert!(history.plan(FEED).next(NOW + span("20h"), 1.0) <= NOW + span("23h3m"));
}

#[test]
fn hints_lengthen_the_interval_up_to_the_bound_of_the_window() {
    let hinted = |dates: &[Option<Time>], update_period: Option<&str>, fresh_for: Option<&str>| {
        let mut history = History::default();
        let observation = Observation::Read { dates, new: 0, gap: false, update_period: update_period.map(span) };
        history.observe(NOW, observation, None);
        history.observe(NOW, Observation::Unchanged, fresh_for.map(span));
        interval(&history)
    };
    let slow = spread(200, "6d", NOW);
    assert_eq!(hinted(&slow, Some("3h"), None), span("3h"));
    assert_eq!(hinted(&slow, Some("3h"), Some("5h")), span("5h"));
    assert_eq!(hinted(&slow, None, Some("365d")), span("1d"));
    assert_eq!(hinted(&slow, Some("1m"), None), hinted(&slow, None, None));
    assert_near(hinted(&spread(20, "30m", NOW), Some("3h"), Some("5h")), "10m");
}

#[test]
fn every_is_obeyed_down_to_a_minute_and_warns_when_too_slow() {
    let every = |text| wire().plan(Policy { every: Some(span(text)), ..FEED });
    assert_eq!((every("1s").interval, every("1s").warning), (span("1m"), None));
    assert_eq!((every("7d").interval, every("5m").warning), (span("7d"), None));
    assert!(every("1h").warning.unwrap().starts_with("--every 1h is too slow for the window"));
}

#[test]
fn a_window_too_short_for_the_floor_draws_a_warning() {
    let plan = after_first(&spread(20, "2m", NOW)).plan(FEED);
    assert_eq!(plan.interval, span("1m"));
    assert!(plan.warning.unwrap().contains("at least a minute apart"));
}

#[test]
fn failures_back_off_to_once_a_day_and_one_success_recovers() {
    let mut history = wire();
    let usual = interval(&history);
    for failures in 0..100 {
        history.observe(NOW, Observation::Failed, Some(span("1d")));
        assert_eq!(interval(&history), (usual * 2u32.pow(failures.min(20))).min(span("1d")));
    }
    history.observe(NOW + span("5m"), Observation::Unchanged, None);
    assert_eq!(interval(&history), usual);
}

#[test]
fn excused_polls_do_not_back_off() {
    let mut history = wire();
    for hour in 1..50 {
        history.observe(NOW + span("1h") * hour, Observation::Excused, None);
    }
    assert_eq!(history.plan(FEED), wire().plan(FEED));
}

#[test]
fn a_gap_shortens_the_interval_at_once_and_wears_off() {
    for (length, away) in [("30m", "3d"), ("20d", "3h"), ("20d", "90d")] {
        let mut history = after_first(&spread(20, length, NOW));
        let (before, now) = (interval(&history), NOW + span(away));
        history.observe(now, gap(&spread(20, length, now)), Some(span("1d")));
        assert!(interval(&history) <= before / 2, "{length} {away}");
        history.observe(now + span("5d"), Observation::Unchanged, None);
        assert!(interval(&history) >= before, "{length} {away}");
    }
}

#[test]
fn a_hub_slows_polling_but_not_past_the_window() {
    let pushed = Policy { pushed: true, ..FEED };
    let slow = after_first(&spread(200, "6d", NOW));
    assert_eq!(slow.plan(pushed).interval, interval(&slow) * 4);
    assert_near(wire().plan(pushed).interval, "10m");
}

#[test]
fn jitter_spreads_polls_within_the_bounds() {
    let waits = |history: History| [0.0, 1.0].map(|jitter| history.plan(FEED).next(NOW, jitter).since(NOW));
    assert_eq!(waits(History::default()), [span("15m"), span("16m30s")]);
    assert_eq!(waits(after_first(&[Some(NOW - span("365d"))])), [span("21h36m"), span("1d")]);
    let [earliest, latest] = waits(wire());
    assert!(earliest < latest && latest <= span("10m"));
}

#[test]
fn a_stored_history_opens_whatever_fields_it_lacks_or_adds() {
    assert_eq!(serde_json::from_str::<History>(r#"{"later":[1]}"#).unwrap(), History::default());
    let stored = r#"{"polled":1790000123,"read":1790000123,"active":1790000000,"window":1800,"spacing":95,
        "turnover":[95000,10],"quiet":[0,3600],"gap":[1790000123,300],"ttl":3600,"fresh":60,"failures":2}"#;
    let plan = serde_json::from_str::<History>(stored).unwrap().plan(FEED);
    assert_eq!((plan.interval, plan.window), (span("10m"), Some(span("30m"))));
}

#[test]
fn any_polls_keep_the_bounds_and_a_small_history() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut history, mut now) = (History::default(), NOW);
        for _ in 0..50 {
            // The clock may step back.
            now = Time(now.0 + random.i64(-1000..1 << 30) / (1 << random.u32(0..20)) - 60_000);
            let reach = 1 << random.u32(0..40);
            let mut dates: Vec<_> =
                (0..random.usize(0..30)).map(|_| Some(Time(now.0 - random.i64(0..reach)))).collect();
            dates.extend(random.choice([None, Some(Time(i64::MIN)), Some(Time(i64::MAX))]).filter(|_| random.bool()));
            let hint = random.choice([None, Some(span("2h")), Some(Duration::MAX)]).flatten();
            let new = random.choice([0, 1, 15, u64::MAX]).unwrap();
            let document = Observation::Read { dates: &dates, new, gap: random.u8(0..9) == 0, update_period: hint };
            let others = [Observation::Unchanged, Observation::Failed, Observation::Excused];
            history.observe(now, if random.bool() { document } else { random.choice(others).unwrap() }, hint);

            let plan = history.plan(Policy { pushed: random.bool(), ..FEED });
            let wait = plan.next(now, random.choice([0.0, 0.3, 1.0, -4.0, f64::NAN]).unwrap()).since(now);
            assert!((span("1m")..=span("1d")).contains(&wait), "{history:?}");
            if let Some(window) = plan.window.filter(|_| history.failures < 2) {
                assert!(wait <= (window / 3).max(span("1m")), "{history:?}");
            }
            let stored = serde_json::to_string(&history).unwrap();
            assert!(stored.len() < 250, "{stored}");
            assert_eq!(serde_json::from_str::<History>(&stored).unwrap(), history);
        }
    }
}
