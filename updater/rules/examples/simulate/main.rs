//! Simulates 30 days of polling by Shinchaku's schedule and by two simpler ones, and prints a Markdown table.
//!
//! The only argument is the number of seeds.

mod publisher;
mod run;

use std::process::ExitCode;

use publisher::Publisher;
use run::{Strategy, Totals, simulate};

const DEFAULT_SEEDS: u64 = 100;

const STRATEGIES: [(Strategy, &str); 3] =
    [(Strategy::Shinchaku, "Shinchaku"), (Strategy::Hourly, "hourly"), (Strategy::WeeklyMean, "weekly mean")];

fn main() -> ExitCode {
    let Ok(count @ 1..) = std::env::args().nth(1).map_or(Ok(DEFAULT_SEEDS), |text| text.parse()) else {
        eprintln!("the argument is the number of seeds, such as {DEFAULT_SEEDS}");
        return ExitCode::FAILURE;
    };
    let seeds: Vec<u64> = (0..count).collect();
    println!("| publisher | strategy | requests | median delay | 95th percentile | items lost | lost unreported |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    let mut totals: [Totals; 3] = Default::default();
    for publisher in Publisher::ALL {
        if publisher == Publisher::FastWire {
            print_rows("**those five**", &totals, count);
        }
        let results = STRATEGIES.map(|(strategy, _)| simulate(strategy, &[publisher], &seeds));
        print_rows(publisher.name(), &results, count);
        totals.iter_mut().zip(&results).for_each(|(total, totals)| total.add(totals));
    }
    print_rows("**all six**", &totals, count);
    let ours = &totals[0];
    println!("\nOver {count} seeds Shinchaku reported {} gaps; in {} nothing was lost.", ours.gaps, ours.false_gaps);
    println!(
        "Audits add {:.1} requests to its {:.0}.",
        ours.audit_requests as f64 / count as f64,
        ours.requests as f64 / count as f64
    );
    ExitCode::SUCCESS
}

/// Counts are means over the seeds. A mean loss is rounded up, so that only no loss at all reads as zero.
fn print_rows(publisher: &str, results: &[Totals; 3], seeds: u64) {
    let mean_loss = |count: usize| (count as u64 * 100).div_ceil(seeds) as f64 / 100.0;
    for (((_, strategy), totals), label) in STRATEGIES.iter().zip(results).zip([publisher, "", ""]) {
        let [median, slow] = [50, 95].map(|percentile| totals.delay(percentile).as_secs_f64() / 60.0);
        println!(
            "| {label} | {strategy} | {:.0} | {median:.0} min | {slow:.0} min | {} | {} |",
            totals.requests as f64 / seeds as f64,
            mean_loss(totals.lost),
            mean_loss(totals.unreported),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::Publisher::{Bursts, Daily, Dormant, FastWire, OfficeHours, SlowWire};
    use super::*;

    const SEEDS: [u64; 5] = [0, 1, 2, 3, 4];

    #[test]
    fn nothing_is_lost_at_steady_rates() {
        for publisher in [Dormant, Daily, OfficeHours, SlowWire, FastWire] {
            let ours = simulate(Strategy::Shinchaku, &[publisher], &SEEDS);
            assert!(!ours.delays.is_empty());
            assert_eq!(ours.lost, 0, "{publisher:?}");
        }
        assert!(simulate(Strategy::Hourly, &[FastWire], &SEEDS).lost > 0);
    }

    #[test]
    fn audits_add_at_most_a_tenth_to_the_requests_for_any_publisher() {
        for publisher in Publisher::ALL {
            let ours = simulate(Strategy::Shinchaku, &[publisher], &SEEDS);
            assert!(ours.audit_requests > 0 && ours.audit_requests * 10 <= ours.requests, "{publisher:?}");
        }
    }

    #[test]
    fn every_loss_in_a_burst_lies_within_a_reported_gap() {
        let ours = simulate(Strategy::Shinchaku, &[Bursts], &SEEDS);
        assert!(ours.lost > 0);
        assert_eq!(ours.unreported, 0);
    }

    /// The fast wire is left out: three polls in its half hour are as many requests as six sources polled hourly.
    #[test]
    fn it_makes_fewer_requests_than_hourly_polling_with_a_shorter_median_delay() {
        let beats_hourly = |publishers: &[Publisher], seeds: &[u64]| {
            let [ours, hourly] = [Strategy::Shinchaku, Strategy::Hourly].map(|by| simulate(by, publishers, seeds));
            ours.requests < hourly.requests && ours.delay(50) < hourly.delay(50)
        };
        for seed in SEEDS {
            assert!(beats_hourly(&[Dormant, Daily, OfficeHours, Bursts, SlowWire], &[seed]), "seed {seed}");
        }
        // One seed gives the daily publisher 30 items, too few for a steady median.
        assert!(beats_hourly(&[Daily], &SEEDS));
        assert!(beats_hourly(&[OfficeHours], &SEEDS));
    }
}
