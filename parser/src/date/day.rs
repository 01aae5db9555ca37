//! The year, month and day within a date.

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::{Order, months};

/// Each era, its initial, and the year before its first.
const ERAS: [(&str, &str, i32); 6] = [
    ("令和", "r", 2018),
    ("平成", "h", 1988),
    ("昭和", "s", 1925),
    ("大正", "t", 1911),
    ("民國", "民國", 1911),
    ("民国", "民国", 1911),
];

/// Reads lower-case text. Words other than months and eras, such as weekdays, are passed over.
pub(super) fn read(text: &str, zone: &TimeZone, twelve_hour: bool, order: Option<Order>) -> Option<Date> {
    let text = text.trim().replace("元年", "1年");
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
    // The last one, since `mar` is a Tuesday in `mar, 01 dic 2026`.
    let month = text.rsplit(|c: char| !c.is_alphabetic()).find_map(months::number);
    let bare = !text.contains(|c: char| c.is_alphabetic() && !"年月년월".contains(c));
    let (year, month, day) = match (month, &numbers[..]) {
        (Some(month), [year, day]) if year.len() == 4 => (full_year(year)?, month, day.parse().ok()?),
        (Some(month), [day, year]) => (full_year(year)?, month, day.parse().ok()?),
        (Some(month), [year]) if year.len() == 4 && !text.starts_with(|c: char| c.is_ascii_digit()) => {
            (full_year(year)?, month, 1)
        }
        (_, [first, second, third]) => numeric(&text, [first, second, third], zone, twelve_hour, order)?,
        (None, [year, month]) if bare && year.len() == 4 && month.len() < 3 => {
            (full_year(year)?, month.parse().ok()?, 1)
        }
        (None, [year]) if year.len() == 4 && text.len() == 4 => (full_year(year)?, 1, 1),
        (None, [packed]) if bare && packed.len() == 8 => {
            (full_year(&packed[..4])?, packed[4..6].parse().ok()?, packed[6..].parse().ok()?)
        }
        _ => return None,
    };
    Date::new(year.try_into().ok()?, month, day).ok()
}

fn numeric(
    text: &str,
    numbers: [&str; 3],
    zone: &TimeZone,
    twelve_hour: bool,
    order: Option<Order>,
) -> Option<(i32, i8, i8)> {
    let [first, second, third] = numbers;
    let (lead, tail) = text.split_once(first)?;
    let lead = lead.trim();
    let year_first = |year: i32| Some((year, second.parse().ok()?, third.parse().ok()?));
    if let Some((_, _, base)) = ERAS.iter().find(|(name, initial, _)| lead.ends_with(name) || lead == *initial) {
        return year_first(base + i32::from(first.parse::<u8>().ok()?));
    }
    // Taiwan counts its years from 1912.
    if first.len() == 3 && first.starts_with('1') {
        return year_first(1911 + i32::from(first.parse::<u8>().ok()?));
    }
    if first.len() == 4 || tail.trim_start().starts_with(['年', '년']) {
        return year_first(full_year(first)?);
    }
    match order {
        Some(Order::YearMonthDay) => return year_first(full_year(first)?),
        Some(Order::DayMonthYear) => return Some((full_year(third)?, second.parse().ok()?, first.parse().ok()?)),
        Some(Order::MonthDayYear) => return Some((full_year(third)?, first.parse().ok()?, second.parse().ok()?)),
        None => {}
    }
    let region = zone.iana_name().unwrap_or_default();
    if third.len() == 2 && first.len() == 2 && ["Asia/Tokyo", "Asia/Seoul", "Asia/Shanghai"].contains(&region) {
        return year_first(full_year(first)?);
    }
    // With a short year, 26.08.04 may be in 2026 or in 2004.
    if third.len() != 4 && region.split_once('/').is_none() && !twelve_hour {
        return None;
    }
    let (year, first, second): (i32, i8, i8) = (full_year(third)?, first.parse().ok()?, second.parse().ok()?);
    let month_first = match () {
        () if first > 12 || second > 12 || first == second => second > 12,
        () if tail.starts_with('.') => false,
        () if region.starts_with("Europe/") || region.starts_with("Australia/") => false,
        () if region.starts_with("America/") || region.starts_with("US/") || twelve_hour => true,
        // 03/04/2026 is in March or in April, and nothing says which.
        () => return None,
    };
    Some(if month_first { (year, first, second) } else { (year, second, first) })
}

/// Two digits are read as RFC 5322 says.
fn full_year(digits: &str) -> Option<i32> {
    match (digits.len(), digits.parse().ok()?) {
        (2, year @ 0..50) => Some(2000 + year),
        (2, year) => Some(1900 + year),
        (4, year @ ..3000) => Some(year),
        _ => None,
    }
}
