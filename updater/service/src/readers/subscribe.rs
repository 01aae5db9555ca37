//! Subscribing to addresses. A reader gives an address and nothing else, so it can set no option of a source.

use bytes::Bytes;
use http::StatusCode;
use shinchaku_records::{Imported, NewSubscription, Options, Rejected, Subscription, SubscriptionChange};
use shinchaku_rules::model::SourceRow;
use shinchaku_rules::options::name_from;
use shinchaku_shared::address;
use shinchaku_shared::body::Body;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::Kind;
use shinchaku_store::Tx;
use shinchaku_store::readers::shares::{self, EVERYONE};
use shinchaku_store::readers::subscriptions::shared_with;

use super::Reading;
use super::subscriptions::unknown;
use crate::admission::Admission;
use crate::discovery::Discoveries;
use crate::error::{Error, Result};
use crate::lookup::twin_of;
use crate::options::checked_url;
use crate::polls::Polls;
use crate::scheduling::{ask_polls_of, insert_sources};

const MOST_IMPORTED: usize = 10_000;
const IMPORTED_IN_A_STEP: usize = 50;

impl Reading<'_> {
    /// Subscribes to the source at this address. If there is none, a reader who may subscribe adds it.
    pub async fn subscribe(self, new: NewSubscription) -> Result<Subscription> {
        let mut source = plain_source(&new.url)?;
        let twin = twin_of(&mut self.context.store.read().await?, &source).await?;
        if twin.is_none() && self.reader.may_subscribe {
            Discoveries::new(self.context).find_way(&mut source, None).await?;
        }
        let (host, mut tx) = (source.host(), self.context.store.write().await?);
        let (id, is_new) = self.find_or_add(&mut tx, source).await?.ok_or_else(|| self.refusal())?;
        let change =
            SubscriptionChange { subscribed: Some(true), title: new.title, folders: new.folders, rating: None };
        self.change_within(&mut tx, vec![(id, change)]).await?;
        let first_poll = ask_polls_of(&mut tx, is_new.then_some((id, host)).into_iter().collect()).await?;
        tx.commit().await?;
        if is_new {
            // Apps show a new subscription at once, so it should have its title and its entries.
            Polls::new(self.context).wait_for(&first_poll).await?;
        }
        self.subscriptions(Some(&[id])).await?.pop().ok_or_else(|| unknown(id))
    }

    /// Subscribes to the addresses of OPML or of a list, with their titles and folders. Fetches nothing.
    pub async fn import(self, file: Bytes) -> Result<Imported> {
        let admission = Admission::of(&Body::plain(file.clone())).await;
        let nesting = self.context.settings().max_nesting;
        let read = tokio::task::spawn_blocking(move || shinchaku_parser::subscriptions(&file, nesting)).await??;
        drop(admission);
        if read.accepted.len() > MOST_IMPORTED {
            let detail = format!("a reader may import {MOST_IMPORTED} subscriptions at a time");
            return Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
        }
        let rejected = read.rejected.into_iter().map(|(url, cause)| Rejected { url, cause }).collect();
        let mut imported = Imported { rejected, ..Imported::default() };
        for step in read.accepted.chunks(IMPORTED_IN_A_STEP) {
            let (mut tx, mut changes) = (self.context.store.write().await?, Vec::new());
            for listed in step {
                let found = match plain_source(listed.url.as_str()) {
                    Ok(source) => self.find_or_add(&mut tx, source).await?.ok_or_else(|| self.refusal()),
                    Err(error) => Err(error),
                };
                match found {
                    Ok((id, is_new)) => {
                        *if is_new { &mut imported.added } else { &mut imported.existing } += 1;
                        let title = listed.name.as_deref().and_then(name_from);
                        let folders: Vec<String> = listed.tags.iter().filter_map(|tag| name_from(tag)).collect();
                        let folders = Some(folders).filter(|folders| !folders.is_empty());
                        changes.push((id, SubscriptionChange { subscribed: Some(true), title, folders, rating: None }));
                    }
                    Err(error) => {
                        let url = address::redact(listed.url.as_str());
                        imported.rejected.push(Rejected { url, cause: error.to_string() });
                    }
                }
            }
            self.change_within(&mut tx, changes).await?;
            tx.commit().await?;
        }
        Ok(imported)
    }

    /// The source that watches this address, shared with the reader, and whether it is new. `None` if the reader may
    /// not have it.
    async fn find_or_add(self, tx: &mut Tx, mut source: SourceRow) -> Result<Option<(SourceId, bool)>> {
        let (name, twin) = (&self.reader.name, twin_of(tx, &source).await?);
        if let Some(twin) = &twin {
            if !shared_with(tx, name, Some(&[twin.id])).await?.is_empty() {
                return Ok(Some((twin.id, false)));
            }
            let is_hidden = shares::of(tx, twin.id).await?.contains(&(name.clone(), false));
            if is_hidden || reaches_further(twin) {
                return Ok(None);
            }
        }
        if !self.reader.may_subscribe {
            return Ok(None);
        }
        if twin.is_none() {
            insert_sources(tx, std::slice::from_mut(&mut source)).await?;
            // What one reader adds does not appear in the lists of the others.
            shares::put(tx, &[source.id], EVERYONE, false).await?;
        }
        let id = twin.as_ref().map_or(source.id, |twin| twin.id);
        shares::put(tx, &[id], name, true).await?;
        Ok(Some((id, twin.is_none())))
    }

    fn refusal(self) -> Error {
        let detail = match self.reader.may_subscribe {
            true => "only the admin can give you that source, with `shinchaku reader share`",
            false => "this token may not add sources; the admin can add it, or make a token with --may-subscribe",
        };
        Error::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }
}

fn plain_source(url: &str) -> Result<SourceRow> {
    let url = checked_url(url)?;
    if url != address::without_credentials(&url) {
        return Err(Error::invalid("url: only the admin can add an address with a user name or a password"));
    }
    Ok(SourceRow::unsaved(Some(url), Kind::Feed, None, Options::default()))
}

/// Whether a source may hold what a reader could not have fetched by adding its address. Any option counts that is not
/// known to be harmless, so that one which is added later does too.
fn reaches_further(source: &SourceRow) -> bool {
    let Options { tags, every, select, time_zone, .. } = source.options.clone();
    source.has_secrets() || source.options != Options { tags, every, select, time_zone, ..Options::default() }
}
