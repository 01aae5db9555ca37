//! Numbers and sizes, as they are written for people.

/// `1 entry`, `12,000 entries`.
pub fn count(amount: u64, one: &str, many: &str) -> String {
    format!("{} {}", number(amount), if amount == 1 { one } else { many })
}

/// With a comma between thousands.
pub fn number(amount: u64) -> String {
    match amount {
        ..1000 => amount.to_string(),
        _ => format!("{},{:03}", number(amount / 1000), amount % 1000),
    }
}

/// `512 B`, `1.5 KiB`, `64 MiB`.
pub fn size(bytes: u64) -> String {
    let (unit, name) = match bytes {
        ..1024 => return format!("{bytes} B"),
        1024..1_048_576 => (1024.0, "KiB"),
        _ => (1_048_576.0, "MiB"),
    };
    format!("{} {name}", format!("{:.1}", bytes as f64 / unit).trim_end_matches(".0"))
}

/// A size that is not rounded, for naming a limit: `64 MiB`, `1500 bytes`.
pub fn exact_size(bytes: usize) -> String {
    if bytes.is_multiple_of(1 << 20) { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_read_well() {
        assert_eq!(count(1, "entry", "entries"), "1 entry");
        assert_eq!(count(1_002_030, "entry", "entries"), "1,002,030 entries");
        assert_eq!([size(512), size(1536), size(64 << 20)], ["512 B", "1.5 KiB", "64 MiB"]);
        assert_eq!([exact_size(1500), exact_size(64 << 20)], ["1500 bytes", "64 MiB"]);
    }
}
