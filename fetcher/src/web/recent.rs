//! A bounded map that forgets what has not been used lately.

use std::collections::HashMap;

/// Two generations: use moves an entry to the young one, and ageing drops the old one.
pub(super) struct Recent<V> {
    young: HashMap<String, (V, usize)>,
    old: HashMap<String, (V, usize)>,
    young_weight: usize,
    capacity: usize,
}

impl<V: Clone> Recent<V> {
    /// The weights of the entries add up to about `capacity` at most.
    pub(super) fn new(capacity: usize) -> Self {
        Recent { young: HashMap::new(), old: HashMap::new(), young_weight: 0, capacity }
    }

    pub(super) fn get(&mut self, key: &str) -> Option<V> {
        if let Some((value, _)) = self.young.get(key) {
            return Some(value.clone());
        }
        let (key, (value, weight)) = self.old.remove_entry(key)?;
        self.insert(key, value.clone(), weight);
        Some(value)
    }

    /// Takes an entry out, so that it neither counts nor ages.
    pub(super) fn take(&mut self, key: &str) -> Option<V> {
        let young = self.young.remove(key).inspect(|(_, weight)| self.young_weight -= weight);
        young.or_else(|| self.old.remove(key)).map(|(value, _)| value)
    }

    pub(super) fn insert(&mut self, key: String, value: V, weight: usize) {
        if self.young_weight + weight > self.capacity / 2 {
            self.age();
        }
        self.young_weight += weight;
        self.young.insert(key, (value, weight));
    }

    pub(super) fn age(&mut self) {
        self.old = std::mem::take(&mut self.young);
        self.young_weight = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_used_stays_and_the_rest_makes_room() {
        let mut recent = Recent::new(10);
        for number in 0..100 {
            recent.insert(number.to_string(), number, 1);
            assert_eq!(recent.get("0"), Some(0));
            assert!(recent.young.len() + recent.old.len() <= 10);
        }
        assert_eq!(recent.get("1"), None);
    }

    #[test]
    fn what_is_taken_out_and_put_back_pushes_nothing_else_out() {
        let mut recent = Recent::new(10);
        recent.insert("idle".into(), 0, 1);
        for number in 0..100 {
            assert_eq!(recent.take("busy"), (number > 0).then_some(number));
            recent.insert("busy".into(), number + 1, 1);
        }
        assert_eq!((recent.take("idle"), recent.take("idle")), (Some(0), None));
    }
}
