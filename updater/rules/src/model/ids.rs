//! Giving out ids and cursors.

use shinchaku_shared::ids::Cursor;
use shinchaku_shared::time::Time;

/// The last id and the last cursor that were given.
///
/// Both follow the clock, so that none is given twice even after a backup is restored. They never go back when the
/// clock does, so an id is not a time: periods are counted by the times that rows record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ids {
    pub last_id: i64,
    pub last_cursor: Cursor,
}

impl Ids {
    /// No id or cursor that is given at `time` or later is lower than this.
    pub fn lowest_at(time: Time) -> i64 {
        time.0.saturating_mul(1000)
    }

    /// An id for a job or for any other row. It is higher than every one before it, and than any source's.
    pub fn next_id(&mut self, now: Time) -> i64 {
        self.last_id = Ids::lowest_at(now).max(self.last_id + 1);
        self.last_id
    }

    pub fn next_cursor(&mut self, now: Time) -> Cursor {
        self.last_cursor = Cursor(Ids::lowest_at(now).max(self.last_cursor.0 + 1));
        self.last_cursor
    }
}
