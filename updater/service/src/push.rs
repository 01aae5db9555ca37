//! Entries that are pushed to us.

use bytes::Bytes;
use shinchaku_parser::Input;
use shinchaku_records::Poll;
use shinchaku_rules::model::SourceRow;
use shinchaku_rules::options::read_as;
use shinchaku_shared::body::Body;
use shinchaku_shared::message::{Fetch, Kind, Reading};
use shinchaku_shared::time::Time;

use crate::admission::Admission;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ingest::{Arrival, ingest};
use crate::lookup::find;

/// Storing what is pushed to a source.
#[derive(Clone, Copy)]
pub struct Pushes<'a> {
    context: &'a Context,
}

impl<'a> Pushes<'a> {
    pub fn new(context: &'a Context) -> Self {
        Pushes { context }
    }

    /// Stores entries from JSON, a feed document or a mail message, and returns after the commit.
    pub async fn push(self, source: &str, body: Bytes, content_type: Option<String>) -> Result<Poll> {
        let source = find(&mut self.context.store.read().await?, source).await?;
        let _admission = Admission::of(&Body::plain(body.clone())).await;
        let (fetch, reading) = self.read_pushed(&source, Kind::Push, body, content_type).await?;
        let stored = ingest(self.context, &[Arrival::pushed(&source, fetch, reading, true)]).await?.pop();
        stored.ok_or_else(|| Error::not_found("the source has been removed"))
    }

    /// Reads a body that was sent for a source as a document of this kind.
    pub(crate) async fn read_pushed(
        self,
        source: &SourceRow,
        kind: Kind,
        body: Bytes,
        content_type: Option<String>,
    ) -> Result<(Fetch, Reading)> {
        let (settings, read_as) = (self.context.stage.settings.clone(), read_as(kind, &source.options));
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
                max_expansion: settings.max_expansion,
            };
            let reading = shinchaku_parser::read(input)?;
            Ok((Fetch { at: Time::now(), content_type, bytes: Some(bytes.len() as u64), ..Fetch::default() }, reading))
        };
        tokio::task::spawn_blocking(read).await?
    }
}
