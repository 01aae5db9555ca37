//! Durations as people write and read them.

use std::time::Duration;

const UNITS: [(&str, u64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// Reads `250ms`, `15m`, `2h`, `7d`, or several of them in a row (`1h30m`).
pub fn parse(text: &str) -> Result<Duration, String> {
    let wrong = || format!("{text:?} is not a duration; write it as 250ms, 30s, 15m, 2h or 7d");
    let mut rest = text.trim();
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let mut total = 0u64;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).ok_or_else(wrong)?);
        let (unit, tail) = tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
        let (_, size) = UNITS.iter().find(|(name, _)| *name == unit.trim()).ok_or_else(wrong)?;
        let part = number.parse::<u64>().ok().and_then(|number| number.checked_mul(*size));
        total = part.and_then(|part| total.checked_add(part)).ok_or_else(wrong)?;
        rest = tail;
        if rest.is_empty() {
            return Ok(Duration::from_millis(total));
        }
    }
}

/// The two largest units of a duration, in a form that [`parse`] reads: `1h30m`.
pub fn show(duration: Duration) -> String {
    let total = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
    let Some(first) = UNITS.iter().position(|(_, size)| total >= *size) else { return "0s".into() };
    let (name, size) = UNITS[first];
    match UNITS.get(first + 1).map(|(next, small)| (next, total % size / small)) {
        Some((next, rest @ 1..)) => format!("{}{name}{rest}{next}", total / size),
        _ => format!("{}{name}", total / size),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shown_reads_back() {
        for text in ["0s", "250ms", "30s", "15m", "1h30m", "7d"] {
            assert_eq!(show(parse(text).unwrap()), text);
        }
    }

    #[test]
    fn a_number_needs_a_known_unit() {
        for text in ["", "15", "m", "1.5h", "-1s", "3 weeks", "99999999999999999999d"] {
            assert!(parse(text).unwrap_err().contains("15m"), "{text}");
        }
    }
}
