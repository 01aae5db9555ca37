//! Subscription lists, as other readers export them and as people type them.

mod lines;
mod opml;

use std::collections::HashMap;

use shinchaku_shared::address;
use shinchaku_shared::outcome::Failure;
use url::Url;

use crate::warnings::Warnings;
use crate::{encoding, refusal, xml};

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
    /// Its folders, outermost first, and its `category`.
    pub tags: Vec<String>,
    /// The value of the outline's `shinchaku:options` attribute, in which an export keeps a source's kind and options.
    pub options: Option<String>,
}

/// Reads OPML, or a list of URLs. Fails for a file that is neither.
pub fn subscriptions(bytes: &[u8], max_nesting: usize) -> Result<Subscriptions, Failure> {
    let mut warnings = Warnings::default();
    let text = encoding::decode(bytes, None, &mut warnings);
    let text = xml::without_controls(&text, &mut warnings);
    let mut list = List::default();
    let mut reader = xml::Reader::new(&text, None, max_nesting, warnings);
    if let Some(root) = reader.root(&["opml"])? {
        opml::read(&mut reader, &root, &mut list)?;
        return Ok(list.found);
    }
    let start = text.trim_start();
    if !start.starts_with(['<', '{']) || start.starts_with("<http") {
        lines::read(&text, &mut list);
    }
    if list.found.accepted.is_empty() && !list.found.rejected.iter().any(|(written, _)| written.starts_with("http")) {
        return Err(refusal::not_a("OPML or a list of URLs", &address::redact(&text)));
    }
    Ok(list.found)
}

#[derive(Default)]
struct List {
    found: Subscriptions,
    positions: HashMap<Url, usize>,
}

impl List {
    /// The subscription to an address, for its details to be filled in. `None` if the address is rejected.
    fn add(&mut self, written: &str) -> Option<&mut Subscription> {
        let url = address::parse(written).map_err(|cause| self.reject(written, cause)).ok()?;
        let accepted = &mut self.found.accepted;
        let position = *self.positions.entry(url).or_insert_with_key(|url| {
            accepted.push(Subscription { url: url.clone(), name: None, tags: Vec::new(), options: None });
            accepted.len() - 1
        });
        accepted.get_mut(position)
    }

    fn reject(&mut self, written: &str, cause: impl Into<String>) {
        self.found.rejected.push((address::redact(written), cause.into()));
    }
}
