//! The options that `add` and `edit` share.

use clap::Args;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use shinchaku_shared::{duration, time};

/// Its fields have the names that the API gives them.
#[derive(Args, Serialize)]
pub(super) struct SourceOptions {
    /// How to read it; `auto` finds the best way
    #[arg(long, value_parser = ["auto", "feed", "sitemap", "page", "push"])]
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

    /// The items of a page [default: its list is found]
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

    /// The zone of dates that name none, such as Asia/Tokyo [default: UTC]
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

    /// Leave the fetching to an outside crawler
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    external: Option<bool>,
}

impl SourceOptions {
    /// The options that were given, as a JSON merge patch: an empty value clears its option.
    pub(super) fn patch(&self) -> serde_json::Result<Map<String, Value>> {
        let mut patch: Map<String, Value> = serde_json::from_value(serde_json::to_value(self)?)?;
        patch.retain(|_, value| !value.is_null());
        patch.values_mut().filter(|value| value.as_str().is_some_and(is_blank)).for_each(|value| *value = Value::Null);
        Ok(patch)
    }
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
