//! Import and export.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use shinchaku_parser::Subscription;
use shinchaku_records::{Imported, Options, Rejected};
use shinchaku_shared::address;
use shinchaku_shared::ids::{Digest, SourceId};
use shinchaku_shared::message::Kind;

use super::add::{insert, is_twin, unsaved};
use super::options::{checked, checked_url, name_from};
use crate::service::{Error, Result, Updater};
use crate::store::{SourceRow, url_key};

const STEP: usize = 5000;

/// What an export keeps in an outline's `shinchaku:options`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Exported {
    kind: Kind,
    #[serde(flatten)]
    options: Options,
}

impl Updater {
    /// Adds the sources of OPML or of a list of URLs. Fetches nothing.
    pub(crate) async fn import(&self, file: Bytes) -> Result<Imported> {
        let nesting = self.settings().max_nesting;
        let read = tokio::task::spawn_blocking(move || shinchaku_parser::subscriptions(&file, nesting)).await??;
        let rejected = read.rejected.into_iter().map(|(url, cause)| Rejected { url, cause }).collect();
        let (mut imported, mut rest) = (Imported { rejected, ..Imported::default() }, read.accepted.into_iter());
        while rest.len() > 0 {
            let mut sources = Vec::new();
            for subscription in rest.by_ref().take(STEP) {
                let url = address::redact(subscription.url.as_str());
                match source_of(subscription) {
                    Ok(source) => sources.push(source),
                    Err(error) => imported.rejected.push(Rejected { url, cause: error.to_string() }),
                }
            }
            let total = sources.len() as u64;
            let added = self.add_unknown(sources).await?;
            imported.added += added;
            imported.existing += total - added;
        }
        Ok(imported)
    }

    async fn add_unknown(&self, sources: Vec<SourceRow>) -> Result<u64> {
        let keys: Vec<Digest> = sources.iter().flat_map(|source| &source.url).map(url_key).collect();
        let mut tx = self.store.write().await?;
        let mut all = tx.sources_at(&keys).await?;
        all.retain(|source| source.url.is_some());
        let stored = all.len();
        let mut at: HashMap<Digest, Vec<usize>> = HashMap::new();
        for (index, source) in all.iter().enumerate() {
            source
                .url
                .iter()
                .map(url_key)
                .chain(source.former_key)
                .for_each(|key| at.entry(key).or_default().push(index));
        }
        for (source, key) in sources.into_iter().zip(keys) {
            let neighbours = at.entry(key).or_default();
            match neighbours.iter().copied().find(|index| is_twin(&source, &all[*index])) {
                // A file may list a feed in several folders.
                Some(twin) => {
                    let tags = &mut all[twin].options.tags;
                    let more: Vec<String> = source.options.tags.into_iter().filter(|tag| !tags.contains(tag)).collect();
                    tags.extend(more);
                }
                None => {
                    neighbours.push(all.len());
                    all.push(source);
                }
            }
        }
        insert(&mut tx, &mut all[stored..]).await?;
        tx.commit().await?;
        Ok((all.len() - stored) as u64)
    }

    /// The polled sources as OPML, without their credentials and headers.
    pub(crate) async fn export(&self) -> Result<String> {
        self.export_with(&HashMap::new()).await
    }

    /// As [`Updater::export`], with these push sources as feeds at these URLs.
    pub(in crate::service) async fn export_with(&self, pushed: &HashMap<SourceId, url::Url>) -> Result<String> {
        let mut opml = String::from(concat!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<opml version=\"2.0\" xmlns:shinchaku=\"urn:shinchaku:opml\">\n",
            "<head><title>Shinchaku sources</title></head>\n<body>\n"
        ));
        let mut after = SourceId(0);
        loop {
            let mut sources = self.store.read().await?.sources_after(after, None, STEP).await?;
            for source in &mut sources {
                if let Some(url) = pushed.get(&source.id) {
                    (source.url, source.kind) = (Some(url.clone()), Kind::Feed);
                }
            }
            let Some(last) = sources.last() else { return Ok(opml + "</body>\n</opml>\n") };
            after = last.id;
            // Other readers know folders only, so a source stands in that of its first tag.
            let mut folders: BTreeMap<Option<&String>, String> = BTreeMap::new();
            for source in &sources {
                folders.entry(source.options.tags.first()).or_default().extend(outline(source));
            }
            for (folder, outlines) in folders {
                match folder {
                    Some(tag) => opml += &format!("<outline text=\"{}\">\n{outlines}</outline>\n", attribute(tag)),
                    None => opml += &outlines,
                }
            }
        }
    }
}

fn source_of(subscription: Subscription) -> Result<SourceRow> {
    let url = checked_url(subscription.url.as_str())?;
    let exported = subscription.options.as_deref().map(serde_json::from_str::<Exported>).transpose();
    let exported =
        exported.map_err(|error| Error::invalid(format!("its shinchaku:options cannot be read: {error}")))?;
    let Exported { kind, mut options } = exported.unwrap_or_default();
    if kind == Kind::Push {
        return Err(Error::invalid("a push source has no URL"));
    }
    if options.tags.is_empty() {
        options.tags = subscription.tags.iter().filter_map(|tag| name_from(tag)).collect();
    }
    // A file may come from anyone. Only a person at the keyboard opens the way to a private address.
    options.allow_private = false;
    let name = subscription.name.as_deref().filter(|name| *name != url.as_str()).and_then(name_from);
    Ok(unsaved(Some(url), kind, name, checked(options, kind)?))
}

fn outline(source: &SourceRow) -> Option<String> {
    let url = address::without_credentials(source.url.as_ref()?);
    let (text, url) = (attribute(source.name.as_deref().unwrap_or(url.as_str())), attribute(url.as_str()));
    let mut outline = format!("<outline type=\"rss\" text=\"{text}\" title=\"{text}\" xmlUrl=\"{url}\"");
    let mut options = Options { headers: Vec::new(), allow_private: false, ..source.options.clone() };
    if options.tags.len() < 2 {
        options.tags.clear();
    }
    if source.kind != Kind::Feed || options != Options::default() {
        let json = crate::store::compact(&Exported { kind: source.kind, options });
        write!(outline, " shinchaku:options=\"{}\"", attribute(&json)).ok()?;
    }
    Some(outline + "/>\n")
}

/// Text as the value of an XML attribute. What XML cannot hold is left out.
fn attribute(text: &str) -> String {
    let allowed: String =
        text.chars().filter(|letter| *letter >= ' ' && !matches!(letter, '\u{fffe}' | '\u{ffff}')).collect();
    quick_xml::escape::escape(allowed).into_owned()
}
