//! Entries that are pushed to us.

use bytes::Bytes;
use shinchaku_parser::Input;
use shinchaku_records::Poll;
use shinchaku_shared::body::Body;
use shinchaku_shared::message::{Fetch, Kind, Reading};
use shinchaku_shared::time::Time;

use super::ingest::Arrival;
use super::sources::{find, read_as};
use super::{Error, Result, Updater};
use crate::store::SourceRow;

impl Updater {
    /// Stores entries from JSON, a feed document or a mail message, and returns after the commit.
    pub(crate) async fn push(&self, source: &str, body: Bytes, content_type: Option<String>) -> Result<Poll> {
        let source = find(&mut self.store.read().await?, source).await?;
        let (fetch, reading) = self.read_pushed(&source, Kind::Push, body, content_type).await?;
        let stored = self.ingest(&[Arrival::pushed(&source, fetch, reading, true)]).await?.pop();
        stored.ok_or_else(|| Error::not_found("the source has been removed"))
    }

    /// Reads a body that was sent for a source as a document of this kind.
    pub(super) async fn read_pushed(
        &self,
        source: &SourceRow,
        kind: Kind,
        body: Bytes,
        content_type: Option<String>,
    ) -> Result<(Fetch, Reading)> {
        let (settings, read_as) = (self.stage.settings.clone(), read_as(kind, &source.options));
        let url = source.url.as_ref().map(shinchaku_shared::address::without_credentials);
        let read = move || {
            let body = Body::plain(body);
            let bytes = body.decode(settings.max_document)?;
            let (url, max_nesting) = (url.as_ref(), settings.max_nesting);
            let input = Input {
                bytes: &bytes,
                url,
                content_type: content_type.as_deref(),
                read_as: &read_as,
                seen: &[],
                max_nesting,
                max_items: settings.max_items,
            };
            let reading = shinchaku_parser::read(input)?;
            Ok((Fetch { at: Time::now(), content_type, bytes: Some(bytes.len() as u64), ..Fetch::default() }, reading))
        };
        tokio::task::spawn_blocking(read).await?
    }
}
