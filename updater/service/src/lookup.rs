//! Finding a stored source: by what a person has typed, or as the twin of another.

use shinchaku_rules::model::{SourceRow, url_key};
use shinchaku_shared::address;
use shinchaku_store as store;
use shinchaku_store::Db;

use crate::error::{Error, Result};

/// The source that an id, a URL or a name stands for, in that order.
pub(crate) async fn find(db: &mut Db, text: &str) -> Result<SourceRow> {
    let text = text.trim();
    if let Ok(id) = text.parse()
        && let Some(source) = store::sources::get(db, id).await?
    {
        return Ok(source);
    }
    let mut found = Vec::new();
    if let Ok(url) = address::parse(text) {
        found = store::sources::at_urls(db, &[url_key(&url)]).await?;
        let is_there = |source: &SourceRow| source.url.as_ref().map(url_key) == Some(url_key(&url));
        if found.iter().any(is_there) {
            found.retain(is_there);
        }
    }
    if found.is_empty() {
        found = store::sources::named(db, text).await?;
    }
    let shown = address::redact(text);
    if found.len() > 1 {
        let ids: Vec<String> = found.iter().map(|source| source.id.to_string()).collect();
        return Err(Error::conflict(
            "ambiguous",
            format!("{shown:?} stands for several sources; give one of the ids {}", ids.join(", ")),
        ));
    }
    found.pop().ok_or_else(|| {
        Error::not_found(format!("no source has the id, URL or name {shown:?}; `shinchaku sources` lists them"))
    })
}

/// Whether two sources at one URL are the same. One page may have several lists.
pub(crate) fn is_twin(one: &SourceRow, other: &SourceRow) -> bool {
    one.options.select.as_ref().zip(other.options.select.as_ref()).is_none_or(|(one, other)| one == other)
}

/// Another source that watches the same thing.
pub(crate) async fn twin_of(db: &mut Db, source: &SourceRow) -> Result<Option<SourceRow>> {
    let others = match &source.url {
        Some(url) => store::sources::at_urls(db, &[url_key(url)]).await?,
        None => store::sources::named(db, source.name.as_deref().unwrap_or_default()).await?,
    };
    let is_alike = |other: &SourceRow| other.url.is_some() == source.url.is_some() && is_twin(source, other);
    Ok(others.into_iter().find(|other| other.id != source.id && is_alike(other)))
}
