//! What a sitemap lists, and what two of its readings show: which URLs are left out, and which have gone.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use shinchaku_records::SkipReason;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::Reading;
use shinchaku_shared::time::Time;

/// A sitemap's URLs and children at one reading. It is stored as bincode, so its fields must not change.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub read_at: Time,
    pub urls: Vec<Listed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub url: String,
    /// A later reading names an unchanged item by its fingerprint alone.
    fingerprint: Option<Digest>,
    pub first_seen: Time,
    exclusion: Option<Exclusion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Exclusion {
    Host,
    Robots { rule: String, line: u32 },
}

/// How a listing differs from the one before. Each URL is in a list once.
#[derive(Debug, Default)]
pub struct Difference<'a> {
    /// Left out now, and not in the same way before.
    pub left_out: Vec<&'a Listed>,
    /// Left out before, and not in the same way now.
    pub no_longer_left_out: Vec<&'a Listed>,
    /// Taken before, and not listed now.
    pub removed: Vec<&'a Listed>,
}

impl Listed {
    pub fn key(&self) -> Digest {
        Digest::of(&self.url)
    }

    /// Why it is on the record, if it is: one that is not left out can only have been removed.
    pub fn reason(&self) -> SkipReason {
        match self.exclusion {
            Some(Exclusion::Host) => SkipReason::Host,
            Some(Exclusion::Robots { .. }) => SkipReason::Robots,
            None => SkipReason::Removed,
        }
    }

    /// The rule of robots.txt that disallows it, and the number of its line.
    pub fn rule(&self) -> Option<(&str, u32)> {
        if let Some(Exclusion::Robots { rule, line }) = &self.exclusion { Some((rule, *line)) } else { None }
    }
}

impl Listing {
    /// The listing of the sitemap's next reading.
    pub fn next(&self, reading: &Reading, read_at: Time) -> Listing {
        let unchanged: HashSet<Digest> = reading.dropped.iter().copied().collect();
        let (kept, others): (Vec<_>, Vec<_>) =
            self.urls.iter().partition(|listed| listed.fingerprint.is_some_and(|it| unchanged.contains(&it)));
        let first_seen: HashMap<&str, Time> = others.iter().map(|it| (it.url.as_str(), it.first_seen)).collect();
        let listed = |url: &str, fingerprint, exclusion| {
            let first_seen = first_seen.get(url).copied().unwrap_or(read_at);
            Listed { url: url.to_owned(), fingerprint, first_seen, exclusion }
        };
        let items = reading.items.iter();
        let items = items.filter_map(|item| Some(listed(item.link.as_deref()?, Some(item.fingerprint), None)));
        let children = reading.children.iter().map(|child| listed(child.url.as_str(), None, None));
        let left_out = reading.left_out.iter().map(|left_out| {
            let robots = left_out.rule.clone().map(|(rule, line)| Exclusion::Robots { rule, line });
            listed(&left_out.url, None, Some(robots.unwrap_or(Exclusion::Host)))
        });
        Listing { read_at, urls: kept.into_iter().cloned().chain(items).chain(children).chain(left_out).collect() }
    }

    pub fn difference_from<'a>(&'a self, before: &'a Listing) -> Difference<'a> {
        let (old, new) = (before.by_url(), self.by_url());
        let is_alike = |listed: &Listed, others: &HashMap<&str, &Listed>| {
            others.get(listed.url.as_str()).is_some_and(|other| other.exclusion == listed.exclusion)
        };
        let changed = |listed: &Listed, others| listed.exclusion.is_some() && !is_alike(listed, others);
        Difference {
            left_out: self.distinct(|listed| changed(listed, &old)),
            no_longer_left_out: before.distinct(|listed| changed(listed, &new)),
            removed: before.distinct(|listed| listed.exclusion.is_none() && !new.contains_key(listed.url.as_str())),
        }
    }

    fn by_url(&self) -> HashMap<&str, &Listed> {
        self.urls.iter().map(|listed| (listed.url.as_str(), listed)).collect()
    }

    fn distinct(&self, is_wanted: impl Fn(&Listed) -> bool) -> Vec<&Listed> {
        let mut seen = HashSet::new();
        self.urls.iter().filter(|listed| is_wanted(listed) && seen.insert(&listed.url)).collect()
    }
}

#[cfg(test)]
mod tests {
    use shinchaku_shared::message::{Item, LeftOut};

    use super::*;

    fn item(url: &str, fingerprint: i64) -> Item {
        Item { link: Some(url.into()), fingerprint: Digest(fingerprint), ..Item::default() }
    }

    fn urls<'a>(listed: &[&'a Listed]) -> Vec<(&'a str, Time)> {
        listed.iter().map(|listed| (listed.url.as_str(), listed.first_seen)).collect()
    }

    #[test]
    fn only_a_url_that_is_neither_unchanged_nor_edited_nor_left_out_has_been_removed() {
        let items = vec![item("same", 1), item("edited", 2), item("gone", 3), item("gone", 4), item("banned", 5)];
        let first = Listing::default().next(&Reading { items, ..Reading::default() }, Time(1));
        let left_out = vec![LeftOut { url: "banned".into(), rule: Some(("Disallow: /b".into(), 2)) }];
        let reading =
            Reading { items: vec![item("edited", 6)], dropped: vec![Digest(1)], left_out, ..Reading::default() };
        let second = first.next(&reading, Time(2));
        let difference = second.difference_from(&first);
        assert_eq!(urls(&difference.removed), [("gone", Time(1))]);
        assert_eq!(difference.left_out.iter().map(|it| it.rule()).collect::<Vec<_>>(), [Some(("Disallow: /b", 2))]);

        assert!(second.next(&reading, Time(3)).difference_from(&second).left_out.is_empty());
        let empty = Listing::default();
        let last = empty.difference_from(&second);
        assert_eq!(urls(&last.removed), [("same", Time(1)), ("edited", Time(1))]);
        assert_eq!(urls(&last.no_longer_left_out), [("banned", Time(1))]);
    }
}
