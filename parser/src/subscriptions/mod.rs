//! Subscription lists, as other readers export them and as people type them.

mod columns;
mod lines;
mod opml;
mod table;
mod text;

use std::collections::HashMap;

use shinchaku_shared::address;
use shinchaku_shared::outcome::Failure;
use url::Url;

use crate::warnings::Warnings;
use crate::{encoding, refusal, xml};

/// A folder is copied to each subscription in it, so these bound what a small file can become.
const MAX_TAGS: usize = 64;
const MAX_TEXT_BYTES: usize = 1200;

/// What a subscription list holds.
#[derive(Debug, Default)]
pub struct Subscriptions {
    /// Each address once, with the tags of every place where it stood.
    pub accepted: Vec<Subscription>,
    /// What could not be imported, as written (credentials redacted), each with its cause.
    pub rejected: Vec<(String, String)>,
}

#[derive(Debug, PartialEq)]
pub struct Subscription {
    pub url: Url,
    pub name: Option<String>,
    /// Its folders, outermost first, and its `category`; in a table, the cells of its columns of tags.
    pub tags: Vec<String>,
    /// The value of the outline's `shinchaku:options` attribute, in which an export keeps a source's kind and options.
    pub options: Option<String>,
}

impl Subscription {
    fn add_tags(&mut self, tags: impl Iterator<Item = String>) {
        for tag in tags.take(MAX_TAGS).map(|tag| shortened(&tag)) {
            if self.tags.len() < MAX_TAGS && !self.tags.contains(&tag) {
                self.tags.push(tag);
            }
        }
    }
}

/// Reads OPML, a list of URLs or a table. Fails for a file that is none of them.
pub fn subscriptions(bytes: &[u8], max_nesting: usize) -> Result<Subscriptions, Failure> {
    let mut all = Subscriptions::default();
    subscriptions_in_batches(bytes, max_nesting, usize::MAX, &mut |batch| all = batch)?;
    Ok(all)
}

/// As [`subscriptions`], handing them on `size` at a time, so that a long list is never in memory as a whole.
/// An address that the file lists twice may come in two batches.
pub fn subscriptions_in_batches(
    bytes: &[u8],
    max_nesting: usize,
    size: usize,
    take: &mut dyn FnMut(Subscriptions),
) -> Result<(), Failure> {
    let mut warnings = Warnings::default();
    let text = encoding::decode(bytes, None, &mut warnings);
    let text = xml::without_controls(&text, &mut warnings);
    let mut list = List { batch: Subscriptions::default(), positions: HashMap::new(), size, take, is_list: false };
    let mut reader = xml::Reader::new(&text, None, max_nesting, warnings);
    let start = text.trim_start();
    if let Some(root) = reader.root(&["opml"])? {
        list.is_list = true;
        opml::read(&mut reader, &root, &mut list)?;
    } else if !start.starts_with(['<', '{']) || start.starts_with("<http") {
        lines::read(&text, &mut list);
    }
    if !list.is_list {
        let start = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        return Err(refusal::not_a("OPML or a list of URLs", &address::redact(start)));
    }
    (list.take)(list.batch);
    Ok(())
}

struct List<'a> {
    batch: Subscriptions,
    /// Where in the batch each address is.
    positions: HashMap<Url, usize>,
    size: usize,
    take: &'a mut dyn FnMut(Subscriptions),
    /// Whether anything has shown that the file is a subscription list.
    is_list: bool,
}

impl List<'_> {
    /// The subscription to an address, for its details to be filled in. `None` if the address is rejected.
    fn add(&mut self, written: &str) -> Option<&mut Subscription> {
        let url = address::parse(written).map_err(|cause| self.reject(written, cause)).ok()?;
        self.is_list = true;
        self.make_room();
        let accepted = &mut self.batch.accepted;
        let position = *self.positions.entry(url).or_insert_with_key(|url| {
            accepted.push(Subscription { url: url.clone(), name: None, tags: Vec::new(), options: None });
            accepted.len() - 1
        });
        accepted.get_mut(position)
    }

    fn reject(&mut self, written: &str, cause: impl Into<String>) {
        self.is_list |= written.starts_with("http");
        self.make_room();
        self.batch.rejected.push((shortened(&address::redact(written)), shortened(&cause.into())));
    }

    fn make_room(&mut self) {
        if self.batch.accepted.len() + self.batch.rejected.len() >= self.size {
            self.positions.clear();
            (self.take)(std::mem::take(&mut self.batch));
        }
    }
}

fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned()
}
