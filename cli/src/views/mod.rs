//! Records as people read them.

pub(crate) mod discovery;
pub(crate) mod entry;
pub(crate) mod health;
pub(crate) mod poll;
pub(crate) mod source;

use std::time::Duration;

use shinchaku_shared::duration;
use shinchaku_shared::time::Time;

use crate::terminal::Span;

/// A value that may be unknown, as a cell.
pub(crate) fn cell(value: Option<impl ToString>) -> Span {
    value.map_or("-".into(), |value| value.to_string().into())
}

/// The items with commas between them, if there are any.
pub(crate) fn listed(items: &[impl ToString]) -> Option<String> {
    (!items.is_empty()).then(|| items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

pub(crate) fn seconds(seconds: u64) -> String {
    duration::show(Duration::from_secs(seconds))
}

/// `5m ago` or `in 2h`.
pub(crate) fn relative(time: Time) -> String {
    let rounded = |span: Duration| match span.as_secs() {
        short @ ..60 => seconds(short),
        long => seconds(long - long % 60),
    };
    let now = Time::now();
    match time.0 - now.0 {
        -999..1000 => "now".into(),
        1000.. => format!("in {}", rounded(time.since(now))),
        _ => format!("{} ago", rounded(now.since(time))),
    }
}
