//! Lists, a page at a time.

use shinchaku_records::{Page, Paging};

use crate::error::{Error, Result};

const USUAL: u32 = 100;
const MOST: u32 = 1000;

/// A checked `after` and `limit`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub after: Option<i64>,
    pub limit: usize,
}

impl Window {
    pub(crate) fn new(after: Option<&str>, limit: Option<u32>) -> Result<Window> {
        let wrong = |text| Error::invalid(format!("after: {text:?} is not a cursor that Shinchaku gave out"));
        let after = after.filter(|text| !text.is_empty()).map(|text| text.parse().map_err(|_| wrong(text)));
        Ok(Window { after: after.transpose()?, limit: limit.unwrap_or(USUAL).min(MOST) as usize })
    }

    pub(crate) fn of(paging: &Paging) -> Result<Window> {
        Window::new(paging.after.as_deref(), paging.limit)
    }

    /// Where the list goes on from.
    pub(crate) fn start(self, backwards: bool) -> i64 {
        self.after.unwrap_or(if backwards { i64::MAX } else { 0 })
    }

    /// How many rows to read: one more than the page holds, to know whether there are more.
    pub(crate) fn reach(self) -> usize {
        self.limit + 1
    }

    pub(crate) fn page<T>(self, mut items: Vec<T>, key: impl Fn(&T) -> String) -> Page<T> {
        let more = items.len() > self.limit;
        items.truncate(self.limit);
        Page { next: items.last().map_or_else(|| self.after.unwrap_or(0).to_string(), key), items, more }
    }
}
