//! Mail for push sources.

use bytes::Bytes;
use http::StatusCode;
use shinchaku_records::Source;
use shinchaku_rules::model::SourceRow;
use shinchaku_shared::body::Body;
use shinchaku_shared::message::Kind;
use shinchaku_store::{self as store, mailboxes};

use crate::admission::Admission;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ingest::{Arrival, ingest};
use crate::lookup::find;
use crate::mail_addresses::assign;
use crate::push::Pushes;
use crate::sources::Sources;

const USUAL_DOMAIN: &str = "localhost";

/// The mail addresses of push sources, and storing what is sent to them.
#[derive(Clone, Copy)]
pub struct Mailboxes<'a> {
    context: &'a Context,
}

impl<'a> Mailboxes<'a> {
    pub fn new(context: &'a Context) -> Self {
        Mailboxes { context }
    }

    /// If the settings switch mail on, stores its domain and gives the push sources their addresses. Every process
    /// then knows them, whatever its own settings.
    pub(crate) async fn prepare(self) -> Result<()> {
        let settings = self.context.settings();
        if settings.mail_listen.is_none() && settings.mail_domain.is_none() {
            return Ok(());
        }
        let (domain, stored) = (self.domain().await?, mailboxes::domain(&mut self.context.store.read().await?).await?);
        if stored.as_ref() == Some(&domain) {
            return Ok(());
        }
        let mut tx = self.context.store.write().await?;
        mailboxes::set_domain(&mut tx, &domain).await?;
        let sources = mailboxes::sources_without(&mut tx).await?;
        assign(&mut tx, sources).await?;
        Ok(tx.commit().await?)
    }

    /// The setting `MAIL_DOMAIN`, else the one that was last set, else `localhost`.
    pub async fn domain(self) -> Result<String> {
        if let Some(domain) = &self.context.settings().mail_domain {
            return Ok(domain.clone());
        }
        Ok(mailboxes::domain(&mut self.context.store.read().await?).await?.unwrap_or_else(|| USUAL_DOMAIN.into()))
    }

    /// Gives a push source a new address. Mail to the old one is refused from now on.
    pub async fn replace(self, source: &str) -> Result<Source> {
        let mut tx = self.context.store.write().await?;
        let source = find(&mut tx, source).await?;
        if source.kind != Kind::Push {
            return Err(Error::invalid("only a push source has a mail address"));
        }
        if mailboxes::domain(&mut tx).await?.is_none() {
            return Err(Error::invalid("no mail is taken; set SHINCHAKU_MAIL_LISTEN and SHINCHAKU_MAIL_DOMAIN"));
        }
        assign(&mut tx, vec![source.id]).await?;
        tx.commit().await?;
        Sources::new(self.context).get(&source.id.to_string()).await
    }

    /// Fails with `not_found` unless a source has this address.
    pub async fn check(self, address: &str) -> Result<()> {
        self.source(address).await.map(drop)
    }

    /// Stores a message as a push to the source with this address, and returns after the commit.
    pub async fn deliver(self, address: &str, message: Bytes) -> Result<()> {
        let (source, media_type) = (self.source(address).await?, Some("message/rfc822".to_owned()));
        let _admission = Admission::of(&Body::plain(message.clone())).await;
        let (fetch, reading) = Pushes::new(self.context).read_pushed(&source, Kind::Push, message, media_type).await?;
        if reading.format != "mail" {
            return Err(Error::new(StatusCode::UNPROCESSABLE_ENTITY, "unreadable", "this is not a mail message"));
        }
        match ingest(self.context, &[Arrival::pushed(&source, fetch, reading, true)]).await?.pop() {
            Some(poll) if poll.is_good() => Ok(()),
            Some(poll) => Err(Error::internal(format!("the message was not stored; see poll {}", poll.id))),
            None => Err(unknown()),
        }
    }

    async fn source(self, address: &str) -> Result<SourceRow> {
        let address = address.to_lowercase();
        let (mailbox, domain) = address.rsplit_once('@').ok_or_else(unknown)?;
        let mut db = self.context.store.read().await?;
        let id = mailboxes::source_of(&mut db, mailbox, domain).await?.ok_or_else(unknown)?;
        store::sources::get(&mut db, id).await?.ok_or_else(unknown)
    }
}

fn unknown() -> Error {
    Error::not_found("no source has this mail address")
}
