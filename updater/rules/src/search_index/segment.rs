//! One segment of the index: for a run of entries, which of them have which gram.
//!
//! An entry is known by its place in the run. A bucket is the ascending list of `key << 16 | place` for the grams that
//! hash to it, and one more list has the cursor of each place. A list is stored as the differences between its
//! numbers, in LEB128, which comes to little more than a byte for each.

use shinchaku_shared::ids::Cursor;

use super::grams::{Gram, grams};
use crate::query::Searchable;

/// The number under which a segment's cursors are stored, beside its buckets.
pub const CURSORS_BUCKET: i64 = -1;

pub struct SegmentBuilder {
    cursors: Vec<Cursor>,
    buckets: Vec<Vec<u32>>,
}

impl SegmentBuilder {
    /// For up to `size` entries.
    pub fn new(size: u16) -> Self {
        SegmentBuilder { cursors: Vec::new(), buckets: vec![Vec::new(); size.into()] }
    }

    /// Entries come in the order of their cursors.
    pub fn add(&mut self, cursor: Cursor, entry: &Searchable<'_>) {
        let (place, size) = (self.cursors.len() as u32, self.buckets.len());
        self.cursors.push(cursor);
        let mut found: Vec<Gram> = entry.parts().flat_map(grams).collect();
        found.sort_unstable();
        found.dedup();
        for gram in found {
            self.buckets[gram.bucket(size)].push(gram.key() << 16 | place);
        }
    }

    /// Every bucket with its number, empty ones too: one that is missing means that the segment has been replaced.
    pub fn finish(self) -> Vec<(i64, Vec<u8>)> {
        let buckets = self.buckets.into_iter().map(|mut postings| {
            postings.sort_unstable();
            postings.dedup();
            encode(postings.into_iter().map(u64::from))
        });
        let cursors = encode(self.cursors.iter().map(|cursor| cursor.0.cast_unsigned()));
        [(CURSORS_BUCKET, cursors)].into_iter().chain((0..).zip(buckets)).collect()
    }
}

/// The places of the entries that have a gram, from the gram's bucket.
pub fn places_of(gram: Gram, bucket: &[u8]) -> Vec<u16> {
    let key = u64::from(gram.key());
    let postings = decode(bucket).skip_while(|posting| posting >> 16 < key).take_while(|posting| posting >> 16 == key);
    postings.map(|posting| posting as u16).collect()
}

/// The cursors at these places, from the bucket [`CURSORS_BUCKET`].
pub fn cursors_at(places: &[u16], bucket: &[u8]) -> Vec<Cursor> {
    let cursors: Vec<u64> = decode(bucket).collect();
    places
        .iter()
        .filter_map(|place| cursors.get(usize::from(*place)))
        .map(|cursor| Cursor(cursor.cast_signed()))
        .collect()
}

fn encode(ascending: impl Iterator<Item = u64>) -> Vec<u8> {
    let (mut bytes, mut last) = (Vec::new(), 0);
    for number in ascending {
        let mut difference = number - std::mem::replace(&mut last, number);
        while difference >= 0x80 {
            bytes.push(difference as u8 | 0x80);
            difference >>= 7;
        }
        bytes.push(difference as u8);
    }
    bytes
}

fn decode(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.split_inclusive(|byte| *byte < 0x80).scan(0_u64, |last, number| {
        let difference = number.iter().rev().fold(0, |high, byte| high << 7 | u64::from(byte & 0x7f));
        *last = last.wrapping_add(difference);
        Some(*last)
    })
}
