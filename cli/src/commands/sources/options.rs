//! The options that `add` and `edit` share.

use clap::Args;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use shinchaku_shared::{duration, time};

/// Its fields have the names that the API gives them.
#[derive(Args, Serialize)]
pub(super) struct SourceOptions {
    /// How to read it; `auto` finds the best way
    #[arg(long, value_parser = ["auto", "feed", "sitemap", "page", "json", "push"])]
    pub(super) kind: Option<String>,

    /// What to call it [default: the title of its document]
    #[arg(long)]
    pub(super) name: Option<String>,

    /// A tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    #[serde(serialize_with = "whole_list")]
    tags: Vec<String>,

    /// Poll at this interval, such as 15m, and not at the source's own pace
    #[arg(long, value_name = "DURATION", value_parser = blank_or(duration::parse))]
    every: Option<String>,

    /// Show only entries with one of these words in their title or text; repeatable
    #[arg(long, value_name = "WORD")]
    #[serde(serialize_with = "whole_list")]
    include: Vec<String>,

    /// Hide entries with one of these words; repeatable
    #[arg(long, value_name = "WORD")]
    #[serde(serialize_with = "whole_list")]
    exclude: Vec<String>,

    /// Show only entries that match this query, such as 'ale OR lager -title:recall'
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    query: Option<String>,

    /// The items of a page, or their path in JSON [default: its list is found]
    #[arg(long, value_name = "CSS", value_parser = blank_or(shinchaku_parser::page::check_selector))]
    select: Option<String>,

    /// The link within one item
    #[arg(long, value_name = "CSS", value_parser = blank_or(shinchaku_parser::page::check_selector))]
    select_link: Option<String>,

    /// The headline within one item
    #[arg(long, value_name = "CSS", value_parser = blank_or(shinchaku_parser::page::check_selector))]
    select_title: Option<String>,

    /// The date within one item
    #[arg(long, value_name = "CSS", value_parser = blank_or(shinchaku_parser::page::check_selector))]
    select_date: Option<String>,

    /// Count a page or JSON in which the list is not found as empty, and not as failed
    #[arg(long, overrides_with = "no_allow_empty")]
    #[serde(skip)]
    allow_empty: bool,

    /// Fail when the list is not found
    #[arg(long, hide_short_help = true)]
    #[serde(skip)]
    no_allow_empty: bool,

    /// A parameter of links that changes from visit to visit, and so makes no news; repeatable
    #[arg(long = "ignore-param", value_name = "NAME")]
    #[serde(serialize_with = "whole_list")]
    ignore_params: Vec<String>,

    /// You have looked, and it is the right thing to watch: drop the present doubt
    #[arg(long, overrides_with = "no_trust")]
    #[serde(skip)]
    trust: bool,

    /// Let the doubt that --trust dropped be raised again
    #[arg(long, hide_short_help = true)]
    #[serde(skip)]
    no_trust: bool,

    /// The zone of dates that name none, such as Asia/Tokyo [default: SHINCHAKU_TIME_ZONE, or UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, value_parser = blank_or(time::zone))]
    time_zone: Option<String>,

    /// A feed known to work, tried after a network failure to tell our fault from a site's
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    control: Option<bool>,

    /// Fetch what robots.txt disallows; the reason goes on every poll record
    #[arg(long, value_name = "REASON")]
    pub(super) ignore_robots: Option<String>,

    /// A header for the source's own origin, as 'Name: value'; repeatable
    #[arg(long = "header", value_name = "HEADER")]
    #[serde(serialize_with = "whole_list")]
    headers: Vec<String>,

    /// An http, https or socks5 proxy for this source, or `direct` for none [default: SHINCHAKU_PROXY]
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,

    /// Leave the fetching to an outside crawler
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    external: Option<bool>,

    /// Fetch and read each new entry's link, so that filters and searches see its text
    #[arg(long, overrides_with = "no_full_text")]
    #[serde(skip)]
    full_text: bool,

    /// Stop fetching links
    #[arg(long, hide_short_help = true)]
    #[serde(skip)]
    no_full_text: bool,

    /// With --full-text: also fetch the links of so many entries that are there already, newest first [default: 20]
    #[arg(long, value_name = "N|all", value_parser = backlog)]
    backlog: Option<u32>,

    /// Write what is fetched for it to WARC files, in the fetcher's --warc-dir
    #[arg(long, overrides_with = "no_archive")]
    #[serde(skip)]
    archive: bool,

    /// Stop archiving
    #[arg(long, hide_short_help = true)]
    #[serde(skip)]
    no_archive: bool,

    /// Have Chromium draw its pages, for a list or articles that only a script shows
    #[arg(long, overrides_with = "no_render")]
    #[serde(skip)]
    render: bool,

    /// Stop rendering
    #[arg(long, hide_short_help = true)]
    #[serde(skip)]
    no_render: bool,
}

impl SourceOptions {
    /// The options that were given, as a JSON merge patch: an empty value clears its option.
    pub(super) fn patch(&self) -> serde_json::Result<Map<String, Value>> {
        let mut patch: Map<String, Value> = serde_json::from_value(serde_json::to_value(self)?)?;
        patch.retain(|_, value| !value.is_null());
        patch.values_mut().filter(|value| value.as_str().is_some_and(is_blank)).for_each(|value| *value = Value::Null);
        let switches = [
            ("allow_empty", self.allow_empty, self.no_allow_empty),
            ("trust", self.trust, self.no_trust),
            ("full_text", self.full_text, self.no_full_text),
            ("archive", self.archive, self.no_archive),
            ("render", self.render, self.no_render),
        ];
        patch.extend(
            switches.into_iter().filter(|(_, on, off)| on != off).map(|(name, on, _)| (name.into(), on.into())),
        );
        Ok(patch)
    }

    pub(super) fn asks_for_articles(&self) -> bool {
        self.full_text || self.backlog.is_some()
    }
}

fn backlog(text: &str) -> Result<u32, String> {
    if text == "all" { Ok(u32::MAX) } else { text.parse().map_err(|_| "write a number of entries, or all".into()) }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn whole_list<S: Serializer>(list: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    match list {
        [] => serializer.serialize_none(),
        _ => serializer.collect_seq(list.iter().filter(|item| !is_blank(item))),
    }
}

/// Accepts text that `check` accepts, or none, and keeps it as it was typed.
pub(in crate::commands) fn blank_or<T>(
    check: fn(&str) -> Result<T, String>,
) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |text| if is_blank(text) { Ok(String::new()) } else { check(text).map(|_| text.to_owned()) }
}

#[cfg(test)]
mod tests {
    use clap::FromArgMatches;
    use serde_json::json;

    use super::*;

    fn patch(flags: &[&str]) -> Value {
        let command = SourceOptions::augment_args(clap::Command::new("").no_binary_name(true));
        SourceOptions::from_arg_matches(&command.get_matches_from(flags)).unwrap().patch().unwrap().into()
    }

    #[test]
    fn only_the_options_that_were_given_are_changed() {
        let given = patch(&["--tag", "a", "--tag", "b", "--every", "2h", "--control"]);
        assert_eq!(given, json!({"tags": ["a", "b"], "every": "2h", "control": true}));
    }

    #[test]
    fn an_empty_value_clears_an_option() {
        let cleared = patch(&["--include", "", "--every", "", "--select", "", "--control=false"]);
        assert_eq!(cleared, json!({"include": [], "every": null, "select": null, "control": false}));
    }
}
