//! A source's latest polls as bars.

use shinchaku_records::Poll;
use shinchaku_shared::time::Time;

const MOST_BARS: usize = 60;
/// With fewer polls than this the bars grow no wider.
const FEWEST_PLACES: usize = 30;

pub(in crate::console) struct Chart {
    /// Oldest first.
    pub bars: Vec<Bar>,
    pub most_items: u64,
    pub most_new: u64,
    pub from: Time,
}

/// Lengths are in percent of the chart.
pub(in crate::console) struct Bar {
    pub x: f32,
    pub width: f32,
    pub items: f32,
    pub new: f32,
    pub matched: f32,
    pub poll: Poll,
}

/// To a tenth. What is not nothing is at least 2, so that it can be seen.
pub(in crate::console) fn percent(part: u64, whole: u64) -> f32 {
    if part == 0 { 0.0 } else { ((part as f32 * 1000.0 / whole as f32).round() / 10.0).clamp(2.0, 100.0) }
}

impl Chart {
    /// `polls` come newest first. Children are left out, since their parent includes their counts.
    pub(in crate::console) fn of(mut polls: Vec<Poll>) -> Option<Chart> {
        polls.retain(Poll::is_own);
        polls.truncate(MOST_BARS);
        polls.reverse();
        let from = polls.first()?.at;
        let most_items = polls.iter().filter_map(|poll| poll.items).max().unwrap_or(0);
        let most_new = polls.iter().map(|poll| poll.new).max().unwrap_or(0);
        let step = 100.0 / polls.len().max(FEWEST_PLACES) as f32;
        let bars = polls.into_iter().enumerate().map(|(place, poll)| Bar {
            x: step * place as f32,
            width: step * 0.75,
            items: percent(poll.items.unwrap_or(0), most_items),
            new: percent(poll.new, most_new),
            matched: percent(poll.matched, most_new),
            poll,
        });
        Some(Chart { bars: bars.collect(), most_items, most_new, from })
    }
}
