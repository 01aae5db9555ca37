//! Parked messages: keeping them, and replaying them.

use bytes::Bytes;
use shinchaku_records::{DeadMessage, Page, Paging, Replay, Replayed};
use shinchaku_shared::ids::PollId;
use shinchaku_shared::message::{Document, Fetch, Finding, Job, Parked, Receipts, Report, Role, Ticket};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::queue::Lane;
use shinchaku_shared::{address, codec};

use super::ingest::Arrival;
use super::paging::Window;
use super::{Error, Mode, Result, Updater};
use crate::store::Tx;

/// A parked message, decoded.
enum Content {
    Job(Box<Job>),
    Document(Box<Document>),
    Report(Box<Report>),
    /// Receipts only save work, so there is nothing to make up for.
    Receipts,
}

impl Content {
    fn decode(queue: &str, payload: &[u8]) -> std::result::Result<Content, String> {
        let content = match queue.parse() {
            Ok(Lane::Jobs) => codec::decode(payload).map(Content::Job),
            Ok(Lane::Documents) => codec::decode(payload).map(Content::Document),
            Ok(Lane::Reports) => codec::decode(payload).map(Content::Report),
            Ok(Lane::Receipts) => codec::decode::<Receipts>(payload).map(|_| Content::Receipts),
            _ => return Err(format!("a message from {queue} cannot be replayed")),
        };
        content.map_err(|error| error.to_string())
    }

    fn ticket(&self) -> Option<(&Ticket, Option<&Fetch>)> {
        match self {
            Content::Job(job) => Some((&job.ticket, None)),
            Content::Document(document) => Some((&document.ticket, Some(&document.fetch))),
            Content::Report(report) => Some((&report.ticket, Some(&report.fetch))),
            Content::Receipts => None,
        }
    }

    fn summary(&self) -> String {
        match self {
            Content::Job(job) => format!("a job for {}", address::redact(job.url.as_str())),
            Content::Document(document) => format!("a document from {}", document.url),
            Content::Report(report) => match &report.finding {
                Finding::Read(reading) => format!("a report with {} items", reading.items.len()),
                _ => "a report with no items".into(),
            },
            Content::Receipts => "receipts for the cache".into(),
        }
    }
}

fn stage_of(queue: &str) -> Role {
    match queue.parse() {
        Ok(Lane::Jobs | Lane::Receipts | Lane::Inquiries) => Role::Fetcher,
        Ok(Lane::Documents) => Role::Parser,
        _ => Role::Updater,
    }
}

/// Puts a message in the table of parked ones.
pub(super) async fn keep(tx: &mut Tx, parked: &Parked) -> Result<()> {
    let content = Content::decode(&parked.queue, &parked.payload);
    let ticket = content.as_ref().ok().and_then(Content::ticket);
    let message = DeadMessage {
        id: String::new(),
        queue: parked.queue.clone(),
        stage: stage_of(&parked.queue).to_string(),
        source: ticket.map(|(ticket, _)| ticket.source),
        poll: ticket.map(|(ticket, _)| ticket.poll),
        cause: parked.cause.clone(),
        attempts: parked.attempts,
        at: parked.at,
        bytes: parked.payload.len() as u64,
        summary: content.as_ref().map_or_else(String::clone, Content::summary),
    };
    tracing::warn!("a message from {} is parked: {}", parked.queue, parked.cause);
    Ok(tx.park(parked.key, message, parked.payload.to_vec()).await?)
}

impl Updater {
    /// Keeps a parked message, and ends its job as failed.
    pub(super) async fn park(&self, parked: &Parked) -> Result<()> {
        let mut tx = self.store.write().await?;
        keep(&mut tx, parked).await?;
        tx.commit().await?;
        let content = Content::decode(&parked.queue, &parked.payload);
        let Some((ticket, fetch)) = content.as_ref().ok().and_then(Content::ticket) else { return Ok(()) };
        let stage = stage_of(&parked.queue);
        let message =
            format!("the {stage} could not handle it ({}); it is parked, see `shinchaku dead list`", parked.cause);
        let fetch = fetch.cloned().unwrap_or_else(|| Fetch { at: parked.at, ..Fetch::default() });
        let report =
            Report { ticket: ticket.clone(), fetch, finding: Finding::Failed(Failure::new(Reason::Internal, message)) };
        match self.ingest(&[Arrival::polled(report)]).await {
            Err(error) if error.is_outage() => Err(error),
            // If even this cannot be stored, the lease ends the job.
            _ => Ok(()),
        }
    }

    pub(crate) async fn dead_messages(&self, paging: &Paging) -> Result<Page<DeadMessage>> {
        let window = Window::of(paging)?;
        let messages = self.store.read().await?.dead_after(window.start(false), window.reach()).await?;
        Ok(window.page(messages, |message| message.id.clone()))
    }

    pub(crate) async fn dead_message(&self, id: &str) -> Result<DeadMessage> {
        Ok(self.parked(id).await?.1)
    }

    pub(crate) async fn drop_dead(&self, id: &str) -> Result<DeadMessage> {
        let (id, message, _) = self.parked(id).await?;
        let mut tx = self.store.write().await?;
        tx.delete_dead(id).await?;
        tx.commit().await?;
        Ok(message)
    }

    /// A message leaves the table only after it has gone on, so a replay that is cut short loses nothing.
    pub(crate) async fn replay(&self, request: Replay) -> Result<Replayed> {
        let mut ids = request.ids;
        if request.all {
            let all = self.store.read().await?.dead_after(0, usize::MAX).await?;
            ids = all.into_iter().map(|message| message.id).collect();
        } else if ids.is_empty() {
            return Err(Error::invalid("name the messages to replay, or ask for all"));
        }
        for id in ids.iter().filter(|_| !request.all) {
            self.parked(id).await?;
        }
        let mut replayed = Replayed::default();
        for id in &ids {
            let (id, mut message, payload) = match self.parked(id).await {
                Err(error) if !error.is_outage() => continue,
                found => found?,
            };
            let sent = self.send_on(&message, payload.into(), &mut replayed.polls).await;
            let mut tx = self.store.write().await?;
            match sent {
                Ok(()) => {
                    tx.delete_dead(id).await?;
                    replayed.replayed.push(message);
                }
                Err(error) if error.is_outage() => return Err(error),
                Err(error) => {
                    (message.cause, message.attempts) = (error.to_string(), message.attempts + 1);
                    tx.update_dead(id, message.clone()).await?;
                    replayed.failed.push(message);
                }
            }
            tx.commit().await?;
        }
        Ok(replayed)
    }

    async fn send_on(&self, message: &DeadMessage, payload: Bytes, polls: &mut Vec<PollId>) -> Result<()> {
        if message.queue == crate::notify::QUEUE {
            return self.owe_again(&payload).await;
        }
        let report = match Content::decode(&message.queue, &payload).map_err(Error::invalid)? {
            Content::Receipts => return Ok(()),
            // Its lease is long over, so the source gets a new one, if it is still there.
            Content::Job(job) => {
                let asked = self.ask_poll(&job.ticket.source.to_string()).await.map(|poll| polls.push(poll));
                return asked.err().filter(Error::is_outage).map_or(Ok(()), Err);
            }
            Content::Document(_) if self.mode == Mode::Cluster => {
                self.stage.queue.trouble().map_or(Ok(()), |trouble| Err(Error::unavailable(trouble)))?;
                return self.stage.queue.resend(Lane::Documents, payload).await.map_err(Error::internal);
            }
            Content::Document(document) => {
                let settings = self.stage.settings.clone();
                tokio::task::spawn_blocking(move || shinchaku_parser::report(*document, &settings)).await?
            }
            Content::Report(report) => *report,
        };
        self.ingest(&[Arrival::polled(report)]).await.map(drop)
    }

    async fn parked(&self, text: &str) -> Result<(i64, DeadMessage, Vec<u8>)> {
        let unknown =
            || Error::not_found(format!("no parked message has the id {text:?}; `shinchaku dead list` shows them"));
        let id = text.parse().map_err(|_| unknown())?;
        let (message, payload) = self.store.read().await?.dead(id).await?.ok_or_else(unknown)?;
        Ok((id, message, payload))
    }
}
