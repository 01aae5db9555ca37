//! The zone that follows a time.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use regex::Regex;

/// Minutes east of UTC. Where a name has several meanings, this is RFC 822's or the most common.
#[rustfmt::skip]
const ABBREVIATIONS: &[(i32, &str)] = &[
    (-600, "hst"), (-540, "akst"), (-480, "pst akdt"), (-420, "pdt mst"), (-360, "mdt cst"), (-300, "cdt est cot pet"),
    (-240, "edt ast clt"), (-210, "nst"), (-180, "adt art brt clst"), (-150, "ndt"), (-120, "brst"),
    (0, "z ut utc gmt wet"), (60, "bst cet met mez wat west"), (120, "cest cat eet mest mesz sast"),
    (180, "eat eest idt msk мск trt"), (210, "irst"), (240, "gst msd"), (300, "pkt yekt"), (330, "ist"), (345, "npt"),
    (420, "ict wib"), (480, "awst hkt myt pht sgt wita"), (540, "jst kst wit 日本時間"), (570, "acst"), (600, "aest"),
    (630, "acdt"), (660, "aedt"), (720, "nzst"), (780, "nzdt"),
];

/// Names that follow daylight saving time.
const REGIONS: [(&str, &str); 4] =
    [("et", "America/New_York"), ("ct", "America/Chicago"), ("mt", "America/Denver"), ("pt", "America/Los_Angeles")];

static OFFSET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[ (]*(?:[a-z]{1,4} ?)?([+-])([0-9]{1,2}?):?([0-9]{2})?(?::0)?(?: |\)|$)")
        .expect("the pattern is valid")
});

pub(super) enum Named<'a> {
    Nothing,
    Offset(i32),
    Abbreviation(&'a str, i32),
    Region(TimeZone),
}

/// The zone at the start of lower-case text, and the text that is left.
pub(super) fn split(text: &str) -> (Named<'_>, &str) {
    if let Some(found) = OFFSET.captures(text) {
        let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<i32>().ok()).unwrap_or(0);
        let minutes = (number(2) * 60 + number(3)) * if &found[1] == "-" { -1 } else { 1 };
        return (Named::Offset(minutes), &text[found.get_match().end()..]);
    }
    let start = text.trim_start_matches([' ', ',', '(', '[']);
    let (word, rest) = start.split_at(start.find([' ', ',', ')', ']']).unwrap_or(start.len()));
    if let Some((minutes, _)) = ABBREVIATIONS.iter().find(|(_, names)| names.split(' ').any(|name| name == word)) {
        return (Named::Abbreviation(word, *minutes), rest);
    }
    let region = REGIONS.iter().find(|(name, _)| *name == word).map_or(word, |(_, region)| region);
    match region.contains('/').then(|| TimeZone::get(region)) {
        Some(Ok(zone)) => (Named::Region(zone), rest),
        _ => (Named::Nothing, text),
    }
}

impl Named<'_> {
    pub(super) fn resolve(&self, civil: DateTime, default: &TimeZone) -> Option<Timestamp> {
        let fixed = |minutes: i32| Offset::from_seconds(minutes * 60).ok()?.to_timestamp(civil).ok();
        let local = default.to_timestamp(civil).ok();
        match self {
            Named::Nothing => local,
            Named::Offset(minutes) => fixed(*minutes),
            // For a source in Shanghai, CST is not Chicago's.
            Named::Abbreviation(name, minutes) => local
                .filter(|local| default.to_offset_info(*local).abbreviation().eq_ignore_ascii_case(name))
                .or_else(|| fixed(*minutes)),
            Named::Region(zone) => zone.to_timestamp(civil).ok(),
        }
    }
}
