//! A source's options, turned into what the stages and the other rules take.

use shinchaku_records::Options;
use shinchaku_shared::message::{Access, Kind, ReadAs};
use url::Url;

/// In characters. Names and tags are indexed, and an index takes keys of a few thousand bytes.
pub const LONGEST_NAME: usize = 300;

pub fn access(home: &Url, options: &Options) -> Access {
    let headers = options.headers.iter().filter_map(|header| split_header(header));
    Access {
        home: home.clone(),
        headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        allow_private: options.allow_private,
        ignore_robots: options.ignore_robots.clone(),
        archive: options.archive,
        // It depends on the job: see `SourceRow::renders`.
        render: false,
        proxy: options.proxy.as_deref().and_then(|proxy| proxy.parse().ok()),
    }
}

pub fn read_as(kind: Kind, options: &Options) -> ReadAs {
    let Options { select, select_link, select_title, select_date, time_zone, allow_empty, .. } = options.clone();
    ReadAs { kind, select, select_link, select_title, select_date, time_zone, allow_empty, ..ReadAs::default() }
}

/// The name and the value of a header that is written `Name: value`.
pub fn split_header(header: &str) -> Option<(&str, &str)> {
    header.split_once(':').map(|(name, value)| (name.trim(), value.trim()))
}

/// The words of a text, with single spaces between them.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A publisher's title as a source's name; `None` for a blank one.
pub fn name_from(title: &str) -> Option<String> {
    Some(one_line(&title.chars().take(LONGEST_NAME).collect::<String>())).filter(|name| !name.is_empty())
}
