//! How the API names streams and items.

use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::time::Time;

pub(super) const READING_LIST: &str = "user/-/state/com.google/reading-list";
pub(super) const READ: &str = "user/-/state/com.google/read";
pub(super) const STARRED: &str = "user/-/state/com.google/starred";
const ITEM: &str = "tag:google.com,2005:reader/item/";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stream<'a> {
    /// A source's id, or an address.
    Feed(&'a str),
    Label(&'a str),
    ReadingList,
    Read,
    Unread,
    Starred,
    /// Such as `broadcast`, `like` and `tracking-kept-unread`. It holds nothing, and tagging with it does nothing.
    Other,
}

impl Stream<'_> {
    pub(super) fn parse(text: &str) -> Stream<'_> {
        if let Some(feed) = text.strip_prefix("feed/") {
            return Stream::Feed(feed);
        }
        // The user is `-`, or the id from `user-info`.
        let rest = text.strip_prefix("user/").and_then(|rest| rest.split_once('/')).unwrap_or_default().1;
        match rest.split_once('/') {
            Some(("label", name)) => Stream::Label(name),
            Some(("state", "com.google/reading-list")) => Stream::ReadingList,
            Some(("state", "com.google/read")) => Stream::Read,
            Some(("state", "com.google/kept-unread" | "com.google/unread")) => Stream::Unread,
            Some(("state", "com.google/starred")) => Stream::Starred,
            _ => Stream::Other,
        }
    }
}

pub(super) fn feed(source: SourceId) -> String {
    format!("feed/{source}")
}

pub(super) fn label(name: &str) -> String {
    format!("user/-/label/{name}")
}

/// The name of a folder. Some apps leave the prefix out.
pub(super) fn folder(text: &str) -> Option<&str> {
    match Stream::parse(text) {
        Stream::Label(name) => Some(name),
        _ => (!text.starts_with("user/")).then_some(text),
    }
}

/// An item's id in its long form. The short form is the cursor in decimal.
pub(super) fn item(cursor: Cursor) -> String {
    format!("{ITEM}{:016x}", cursor.0)
}

/// Takes the long form, padded or not, the short form, and 16 bare hex digits. A cursor has 16 decimal digits too, but
/// in hex it begins with a zero.
pub(super) fn parse_item(text: &str) -> Option<Cursor> {
    let is_decimal = !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit());
    let digits = text.strip_prefix(ITEM).unwrap_or(text);
    i64::from_str_radix(digits, if is_decimal { 10 } else { 16 }).ok().map(Cursor)
}

/// The last millisecond of a timestamp, whose size tells whether it is in seconds, milliseconds or microseconds.
pub(super) fn end_of(timestamp: i64) -> Time {
    match timestamp {
        ..100_000_000_000 => Time(timestamp * 1000 + 999),
        _ => start_of(timestamp),
    }
}

/// As [`end_of`], its first millisecond.
pub(super) fn start_of(timestamp: i64) -> Time {
    Time(match timestamp {
        ..100_000_000_000 => timestamp * 1000,
        100_000_000_000..100_000_000_000_000 => timestamp,
        _ => timestamp / 1000,
    })
}

pub(super) fn microseconds(time: Time) -> String {
    time.0.saturating_mul(1000).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_an_item_id_gives_its_cursor() {
        // The second is all decimal digits in hex as well.
        for cursor in [Cursor(1_798_228_141_123_000), Cursor(0x0006_6379_1234_5678)] {
            let number = cursor.0;
            for text in [item(cursor), format!("{ITEM}{number:x}"), format!("{number:016x}"), number.to_string()] {
                assert_eq!(parse_item(&text), Some(cursor), "{text}");
            }
        }
        assert_eq!(parse_item("tag:example.com,2005:1"), None);
    }

    #[test]
    fn a_label_may_hold_slashes_and_the_user_may_be_an_id() {
        assert_eq!(Stream::parse("user/1234/label/news/東京"), Stream::Label("news/東京"));
        assert_eq!(Stream::parse("user/1234/state/com.google/read"), Stream::Read);
        assert_eq!(Stream::parse("user/-/state/com.google/tracking-kept-unread"), Stream::Other);
    }

    #[test]
    fn a_timestamp_is_read_in_the_unit_that_its_size_implies() {
        let ends = [1_798_228_141, 1_798_228_141_123, 1_798_228_141_123_456].map(|timestamp| end_of(timestamp).0);
        assert_eq!(ends, [1_798_228_141_999, 1_798_228_141_123, 1_798_228_141_123]);
    }
}
