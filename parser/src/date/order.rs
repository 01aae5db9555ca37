//! Whether the dates of one page have the day, the month or the year first.

/// The order of a date's three numbers, where one date alone would not show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    DayMonthYear,
    MonthDayYear,
    /// With a year of two digits, as in `26.08.04`.
    YearMonthDay,
}

impl Order {
    /// The one order in which all of these dates can be read, if they rule out the others.
    pub(crate) fn shown_by<'a>(dates: impl Iterator<Item = &'a str>) -> Option<Order> {
        let dates: Vec<[u16; 3]> = dates.filter_map(numbers).collect();
        // Short years fit nearly every order. Those of one list lie close together, and its days do not.
        let spread = |place: usize| {
            let values = || dates.iter().map(|date| date[place]);
            values().max().unwrap_or_default() - values().min().unwrap_or_default()
        };
        let has_short_years = dates.iter().all(|date| date[2] < 100);
        let is_year =
            |place: usize, day: usize| !has_short_years || spread(place) <= 3 || spread(place) * 2 <= spread(day);
        let fits = |[day, month, year]: [usize; 3]| {
            dates.iter().all(|date| date[day] <= 31 && date[month] <= 12) && is_year(year, day)
        };
        let orders =
            [(Order::DayMonthYear, [0, 1, 2]), (Order::MonthDayYear, [1, 0, 2]), (Order::YearMonthDay, [2, 1, 0])];
        let mut fitting = orders.into_iter().filter(|(_, places)| fits(*places)).map(|(order, _)| order);
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

/// The numbers of a date such as `17/10/2026`, which has no words and does not begin with a full year.
fn numbers(date: &str) -> Option<[u16; 3]> {
    let mut parts = date.splitn(3, ['-', '.', '/']).map(str::trim);
    let (first, second) = (parts.next()?.parse().ok().filter(|first| *first < 100)?, parts.next()?.parse().ok()?);
    Some([first, second, parts.next()?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_date_that_can_only_be_read_one_way_decides_for_the_others() {
        let order = |dates: &str| Order::shown_by(dates.split(' '));
        assert_eq!(order("05/10/2026 17/10/2026"), Some(Order::DayMonthYear));
        assert_eq!(order("05/10/2026 04/28/2026"), Some(Order::MonthDayYear));
        assert_eq!(order("26.08.04 26.07.29 25.12.15"), Some(Order::YearMonthDay));
        assert_eq!(order("04.08.26 29.07.26 15.12.25"), Some(Order::DayMonthYear));
        assert_eq!([order("05/10/2026 04/10/2026"), order("17/10/2026 10/17/2026"), order("2026-10-17")], [None; 3]);
    }
}
