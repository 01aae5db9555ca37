//! Fuzzing of the parsers that are our own, for panics, memory and time. `scripts/fuzz` runs it for longer.
//!
//! This is a program of its own, since it counts all that is allocated.

mod findings;
mod mutate;
mod targets;

use std::panic::catch_unwind;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use peak_alloc::PeakAlloc;

use crate::targets::{BUDGET, TARGETS, Target};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// How many inputs each target gets when no time is given.
const QUICK_INPUTS: u64 = 120;
/// In a long run, an input is a finding if it takes longer than these allow. They suit an unoptimized build. The quick
/// run has no clock, so that a busy machine cannot fail it.
const BASE_TIME: Duration = Duration::from_secs(1);
const TIME_PER_BYTE: Duration = Duration::from_micros(40);

/// The result of `work`, and the most memory that it held at once.
fn measured<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATOR.current_usage();
    ALLOCATOR.reset_peak_usage();
    (work(), ALLOCATOR.peak_usage().saturating_sub(before))
}

/// Keeps other tests from allocating while this one measures.
fn alone() -> impl Drop {
    static MEASURING: Mutex<()> = Mutex::new(());
    MEASURING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The budget, twice over for buffers that double, and a few copies of the input itself.
fn allowed_memory(input: &[u8]) -> usize {
    3 * BUDGET + 12 * input.len()
}

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().expect("the setting is a number"))
}

/// What is wrong with how the target takes the input.
fn fault(target: &Target, input: &[u8], is_timed: bool) -> Option<String> {
    let began = Instant::now();
    let (outcome, memory) = measured(|| catch_unwind(|| (target.run)(input)));
    let (took, allowed_time) = (began.elapsed(), BASE_TIME + TIME_PER_BYTE * input.len() as u32);
    match outcome {
        Err(_) => Some("it panicked".into()),
        Ok(()) if memory > allowed_memory(input) => Some(format!("it took {memory} bytes of memory")),
        Ok(()) => (is_timed && took > allowed_time).then(|| format!("it took {took:?}")),
    }
}

#[test]
fn no_input_panics_or_takes_more_than_its_share() {
    let _alone = alone();
    let (seed, seconds) = (setting("SHINCHAKU_FUZZ_SEED").unwrap_or(1), setting("SHINCHAKU_FUZZ_SECONDS"));
    let chosen = std::env::var("SHINCHAKU_FUZZ_TARGET").unwrap_or_default();
    let mut findings = Vec::new();
    for target in TARGETS.iter().filter(|target| target.name.contains(&chosen)) {
        let (seeds, began) = ((target.seeds)(), Instant::now());
        // The first run also fills the tables and patterns that are built once.
        seeds.iter().for_each(|seed| (target.run)(seed));
        let goes_on = |number: &u64| seconds.map_or(*number < QUICK_INPUTS, |it| began.elapsed().as_secs() < it);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut tried = 0;
        for number in (0..).take_while(goes_on) {
            let input = mutate::input(&seeds, &mut random);
            tried += 1;
            if let Some(fault) = fault(target, &input, seconds.is_some()) {
                let file = format!("{}/fuzz-{}-{seed}-{number}", env!("CARGO_TARGET_TMPDIR"), target.name);
                std::fs::write(&file, &input).unwrap();
                findings.push(format!("{file} ({} bytes): {fault}", input.len()));
                break;
            }
        }
        println!("{}: {tried} inputs", target.name);
    }
    assert!(findings.is_empty(), "{findings:#?}");
}
