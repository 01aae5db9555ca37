//! Feeds that keep publishing.

use std::sync::{Arc, Mutex};

use shinchaku_tests::{Item, Page, Site};

pub(super) const FEEDS: usize = 500;
const HOSTS: usize = 50;

/// Each feed starts with one entry, and keeps all that it publishes.
pub(super) struct Press {
    pub(super) urls: Vec<String>,
    /// How many entries each feed has.
    lengths: Arc<Mutex<Vec<usize>>>,
    _sites: Vec<Site>,
}

impl Press {
    pub(super) fn new() -> Press {
        let sites: Vec<Site> = (1..=HOSTS as u16).map(Site::on_host).collect();
        let lengths = Arc::new(Mutex::new(vec![1; FEEDS]));
        let serve = |feed: usize| {
            let lengths = lengths.clone();
            sites[feed % HOSTS].handle(&format!("/{feed}"), move |_| {
                let length = lengths.lock().unwrap()[feed];
                let items = Item::several(&format!("feed{feed}"), (0..length).rev());
                // Without an ETag, the hash of the body is what saves the work.
                if feed.is_multiple_of(3) { Page::atom(&items) } else { Page::rss(&items).tagged() }
            })
        };
        Press { urls: (0..FEEDS).map(serve).collect(), lengths, _sites: sites }
    }

    pub(super) fn publish(&self, feed: usize) {
        self.lengths.lock().unwrap()[feed] += 1;
    }

    /// The ids of all entries so far, from each feed's `first` on.
    pub(super) fn published(&self, first: usize) -> Vec<String> {
        let ids = |(feed, length): (usize, &usize)| (first..*length).map(move |number| format!("feed{feed}-{number}"));
        self.lengths.lock().unwrap().iter().enumerate().flat_map(ids).collect()
    }
}
