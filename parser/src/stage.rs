//! The parser stage: documents in, reports out.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use shinchaku_shared::PRODUCT;
use shinchaku_shared::message::{Document, Finding, Kind, Reading, Report};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::queue::{Ack, TooLarge};
use shinchaku_shared::settings::Settings;
use shinchaku_shared::worker::Stage;
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, spawn_blocking};

use crate::robots::Rules;
use crate::{Input, Skip, page};

/// How many documents are in hand at once. Most are waiting for their report's confirm, which is slow unless pipelined.
const IN_HAND: u16 = 256;
/// How long a report may still wait for the queue once the worker is stopping.
const LAST_WAIT: Duration = Duration::from_secs(5);

/// Runs the stage: documents in, reports out, until the shutdown.
pub async fn run(stage: Stage) -> anyhow::Result<()> {
    serve(stage, report).await;
    Ok(())
}

type Reader = fn(Document, &Settings) -> Report;

async fn serve(stage: Stage, reader: Reader) {
    let cores = Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(1, NonZero::get)));
    let mut documents = stage.queue.inbox::<Document>(IN_HAND);
    let mut in_hand = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            () = stage.shutdown.cancelled() => break,
            Some(_) = in_hand.join_next() => {}
            (document, ack) = documents.next(), if in_hand.len() < IN_HAND.into() => {
                in_hand.spawn(handle(stage.clone(), cores.clone(), reader, document, ack));
            }
        }
    }
    while in_hand.join_next().await.is_some() {}
}

async fn handle(stage: Stage, cores: Arc<Semaphore>, reader: Reader, document: Document, ack: Ack) {
    let Some(core) = stage.shutdown.run_until_cancelled(cores.acquire()).await else { return ack.release().await };
    let settings = stage.settings.clone();
    let read = spawn_blocking(move || reader(document, &settings)).await;
    drop(core);
    let report = match read {
        Ok(report) => report,
        Err(panic) => return ack.failed(format!("the parser broke on this document: {panic}")).await,
    };
    // A full or absent queue must not hold up the shutdown: the document goes back, and is read again.
    let given_up = async {
        stage.shutdown.cancelled().await;
        tokio::time::sleep(LAST_WAIT).await;
    };
    tokio::select! {
        sent = send(&stage, report) => match sent {
            Ok(()) => ack.done().await,
            Err(error) => ack.failed(format!("the report cannot be sent: {error}")).await,
        },
        () = given_up => ack.release().await,
    }
}

/// A reading that does not fit the queue becomes a failed poll.
async fn send(stage: &Stage, report: Report) -> Result<(), TooLarge> {
    let Err(error) = stage.queue.send(&report).await else { return Ok(()) };
    let failure = Failure::new(Reason::TooLarge, format!("the document's entries are too large to pass on: {error}"));
    stage.queue.send(&Report { finding: Finding::Failed(failure), ..report }).await
}

/// All that the stage does with one document: decompresses it, reads it, and leaves out what a sitemap may not list.
pub fn report(mut document: Document, settings: &Settings) -> Report {
    let finding = match read(&document, settings) {
        Ok(reading) => Finding::Read(Box::new(reading)),
        Err(failure) => {
            document.fetch.excerpt = Some(document.body.excerpt());
            Finding::Failed(failure)
        }
    };
    Report { ticket: document.ticket, fetch: document.fetch, finding }
}

fn read(document: &Document, settings: &Settings) -> Result<Reading, Failure> {
    let bytes = document.body.decode(settings.max_document)?;
    let input = Input {
        bytes: &bytes,
        url: Some(&document.url),
        content_type: document.fetch.content_type.as_deref(),
        read_as: &document.read_as,
        seen: &document.seen,
        max_nesting: settings.max_nesting,
        max_items: settings.max_items,
    };
    let mut reading = crate::read(input).map_err(|failure| page::explain(failure, &bytes))?;
    if document.read_as.kind == Kind::Feed {
        reading.warnings.extend(mislabelled(input.content_type));
    }
    if document.read_as.kind == Kind::Sitemap {
        leave_out_unlisted(&mut reading, document, settings);
    }
    Ok(reading)
}

/// The warning for a feed that is served as something else.
fn mislabelled(content_type: Option<&str>) -> Option<String> {
    let media_type = content_type?.split(';').next()?.trim().to_ascii_lowercase();
    let fits = ["xml", "json", "rss", "atom", "rdf"].iter().any(|word| media_type.contains(word));
    (!fits && !media_type.is_empty()).then(|| format!("the document is a feed, but its Content-Type is {media_type}"))
}

fn leave_out_unlisted(reading: &mut Reading, document: &Document, settings: &Settings) {
    let robots =
        (document.robots.as_ref()).map(|text| Rules::parse_up_to(text.as_bytes(), PRODUCT, settings.max_robots));
    let skipped = &mut reading.skipped;
    let mut keep = |link: &str| {
        let skip = crate::skip(&document.url, link, robots.as_ref());
        match skip {
            Some(Skip::Host) => skipped.host += 1,
            Some(Skip::Robots) => skipped.robots += 1,
            None => {}
        }
        skip.is_none()
    };
    reading.items.retain(|item| keep(item.link.as_deref().unwrap_or_default()));
    reading.children.retain(|child| keep(child.url.as_str()));
}

#[cfg(test)]
mod tests {
    use shinchaku_shared::body::Body;
    use shinchaku_shared::ids::PollId;
    use shinchaku_shared::message::{Fetch, Parked, ReadAs, Skipped, Ticket};
    use shinchaku_shared::process::Shutdown;

    use super::*;

    fn settings() -> Settings {
        Settings::from_flags([]).unwrap()
    }

    fn document(poll: i64, kind: Kind, body: &'static str) -> Document {
        let (source, source_added, target, stamp, options, deadline) = Default::default();
        Document {
            ticket: Ticket { poll: PollId(poll), source, source_added, target, stamp, options, deadline },
            url: "https://example.com/list".parse().unwrap(),
            read_as: ReadAs { kind, select: Some("li".into()), ..ReadAs::default() },
            fetch: Fetch::default(),
            body: Body::plain(body),
            seen: Vec::new(),
            robots: Some("User-agent: *\nDisallow: /private/".into()),
        }
    }

    #[test]
    fn a_sitemaps_foreign_and_disallowed_urls_are_counted_and_left_out() {
        let body = "https://example.com/a\nhttps://example.com/private/b\nhttps://other.example/c\n";
        let Finding::Read(reading) = report(document(1, Kind::Sitemap, body), &settings()).finding else { panic!() };
        assert_eq!((reading.items.len(), reading.skipped), (1, Skipped { robots: 1, host: 1 }));
    }

    #[test]
    fn a_wall_in_place_of_a_feed_is_a_challenge_with_its_evidence() {
        let wall = "<html><title>Just a moment...</title></html>";
        let report = report(document(1, Kind::Feed, wall), &settings());
        assert!(matches!(report.finding, Finding::Failed(Failure { reason: Reason::Challenge, .. })));
        assert_eq!(report.fetch.excerpt.as_deref(), Some(wall));
    }

    #[tokio::test]
    async fn a_panic_parks_its_document_and_the_worker_goes_on() {
        let stage = Stage::in_process(Arc::new(settings()), Shutdown::new());
        let worker = tokio::spawn(serve(stage.clone(), |document, settings| {
            assert!(document.ticket.poll != PollId(1), "a fault in the parser");
            report(document, settings)
        }));
        stage.queue.send(&document(1, Kind::Page, "")).await.unwrap();
        let (parked, _ack) = stage.queue.inbox::<Parked>(1).next().await;
        assert!(parked.cause.contains("a fault in the parser"), "{}", parked.cause);

        stage.queue.send(&document(2, Kind::Page, "<li><a href=/1>One</a>")).await.unwrap();
        let (report, _ack) = stage.queue.inbox::<Report>(1).next().await;
        assert_eq!(report.ticket.poll, PollId(2));
        assert!(matches!(report.finding, Finding::Read(reading) if reading.items.len() == 1));
        stage.shutdown.cancel();
        worker.await.unwrap();
    }
}
