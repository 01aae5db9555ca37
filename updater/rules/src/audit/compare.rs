//! What a list on a source's site shows about the source.

use std::cmp::Reverse;
use std::time::Duration;

use shinchaku_shared::time::Time;

use crate::novelty::is_ahead;

/// A feed whose newest entry is this much older than every row of its site has been abandoned.
const ABANDONED: Duration = Duration::from_hours(90 * 24);

/// Whether a source has a row of its site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Yes,
    /// An earlier audit stored it, and no poll has brought it.
    ByAudit,
    No,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub date: Option<Time>,
    pub held: Held,
}

/// What matters of the source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Watched {
    /// Whether it is meant to have every row of this list.
    pub is_whole: bool,
    /// Whether it is one of its page's lists, beside which the others prove nothing.
    pub is_list: bool,
    /// The dates of the oldest and the newest of its latest entries.
    pub dates: Option<(Time, Time)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Nothing shows that the source is meant to have these rows.
    Unrelated,
    /// The indexes of the rows that are newer than any that the source has brought, newest first.
    Lacks(Vec<usize>),
}

/// Compares a source with the rows of a list, which stand in document order.
pub fn compare(rows: &[Row], watched: Watched, now: Time) -> Comparison {
    let is_dated = rows.iter().filter(|row| row.date.is_some()).count() * 2 > rows.len();
    let counts = |row: &Row| row.date.map_or(!is_dated, |date| !is_ahead(date, now));
    let mut order: Vec<usize> = (0..rows.len()).filter(|index| counts(&rows[*index])).collect();
    if is_dated {
        order.sort_by_key(|index| Reverse(rows[*index].date));
    }
    let (newer, rest) = order.split_at(order.iter().take_while(|index| rows[**index].held != Held::Yes).count());

    let is_related = if rest.is_empty() {
        let oldest = newer.last().and_then(|index| rows[*index].date).filter(|_| newer.len() >= 3);
        let is_abandoned = oldest.zip(watched.dates).is_some_and(|(row, (_, newest))| row.since(newest) > ABANDONED);
        let was_behind = rows.iter().any(|row| row.held == Held::ByAudit);
        was_behind || (is_dated && (watched.is_whole || (is_abandoned && !watched.is_list)))
    } else {
        // A source that has only some of the rows from its own time follows one category, and is meant to lack others.
        let is_of_its_time = |row: &&Row| row.date.zip(watched.dates).is_none_or(|(date, (oldest, _))| date >= oldest);
        let all = rest.iter().map(|index| &rows[*index]).filter(is_of_its_time).count();
        let held = rest.iter().filter(|index| rows[**index].held == Held::Yes).count();
        watched.is_whole || (held >= rows.len().min(2) && held * 5 >= all * 4)
    };
    if is_related { Comparison::Lacks(newer.to_vec()) } else { Comparison::Unrelated }
}
