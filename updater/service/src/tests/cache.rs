//! The cache follows the commit, and changes no result.

use fastrand::Rng;
use shinchaku_records::{Entry, Poll};
use shinchaku_shared::ids::{Digest, SourceId};
use shinchaku_shared::message::{Finding, Receipt};

use super::on_both;
use super::rig::{Rig, feed, found, read};

const SEEDS: u64 = 16;

async fn an_unreadable_body_clears_the_stamp(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    rig.poll(source, &feed("a")).await;
    let job = rig.job(source).await;
    assert!(job.ticket.stamp.is_some());
    assert_eq!(rig.deliver(&read(&job, "<html></html>", &[])).await.1, None);
    assert_eq!(rig.job(source).await.ticket.stamp, None);
}

async fn a_new_parser_reads_afresh_and_its_differences_are_no_edits(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    let mut older = read(&rig.job(source).await, &feed("ab"), &[]);
    let Finding::Read(reading) = &mut older.finding else { panic!("{older:?}") };
    reading.parser -= 1;
    rig.deliver(&older).await;
    let job = rig.job(source).await;
    assert_eq!(job.ticket.stamp, None);
    let poll = rig.deliver(&read(&job, &feed("Abc"), &[])).await.0.unwrap();
    assert_eq!((poll.new, poll.updated, rig.titles(source).await.as_str()), (1, 0, "Abc"));
    assert!(rig.entries(source).await.iter().all(|entry| entry.revision == 1));
    assert!(rig.job(source).await.ticket.stamp.is_some());
}

/// A poll by a fetcher with a cache, some of whose receipts are lost.
async fn poll_with_cache(
    rig: &Rig,
    source: SourceId,
    document: &str,
    cache: &mut Option<Receipt>,
    is_lost: bool,
) -> Poll {
    let job = rig.job(source).await;
    let record = cache.as_ref().filter(|receipt| Some(receipt.stamp) == job.ticket.stamp);
    let report = match record.and_then(|receipt| receipt.document.as_ref()) {
        Some(known) if known.body_hash == Some(Digest::of(document)) => {
            found(&job, Finding::SameBody { new_validators: false })
        }
        known => read(&job, document, known.map_or(&[], |known| &known.seen)),
    };
    let (poll, receipt) = rig.deliver(&report).await;
    *cache = receipt.filter(|_| !is_lost).or(cache.take());
    poll.unwrap()
}

/// Id, link, title, date and text, each one of a few values so that they often collide. Zero is absent.
type Fields = [u8; 5];

fn mutate(items: &mut Vec<Fields>, random: &mut Rng) {
    for _ in 0..random.usize(0..4) {
        let place = random.usize(0..items.len().max(1));
        match random.u8(0..12) {
            _ if items.is_empty() => items.extend((0..3).map(|_| [0; 5].map(|_| random.u8(0..5)))),
            0..3 => items.insert(0, [0; 5].map(|_| random.u8(0..5))),
            3..5 => _ = items.remove(place),
            5 => items.push(items[place]),
            6 => random.shuffle(items),
            7 => items.iter_mut().for_each(|item| item[0] = random.u8(..)),
            8 => items.iter_mut().for_each(|item| item[4] = random.u8(..)),
            _ => items[place][random.usize(0..5)] = random.u8(0..5),
        }
    }
}

fn document(kind: &str, items: &[Fields]) -> String {
    let item = |fields: &Fields| {
        let [id, link, title, date, text] = fields;
        let parts = match kind {
            "feed" => [
                format!("<guid isPermaLink='false'>{id}</guid>"),
                format!("<link>https://news.example/{link}</link>"),
                format!("<title>Title {title}</title>"),
                format!("<pubDate>2020-01-0{date}</pubDate>"),
                format!("<description>Text {text}</description>"),
            ],
            "sitemap" => return format!("<url><loc>/{link}</loc><lastmod>2020-01-0{}</lastmod></url>", date + 1),
            _ => {
                return format!(
                    "<li>2020-01-0{} <a href='https://news.example/{link}'>Title {title}</a></li>",
                    date + 1
                );
            }
        };
        let present = parts.into_iter().zip(fields).filter(|(_, value)| **value > 0);
        format!("<item>{}</item>", present.map(|(part, _)| part).collect::<String>())
    };
    let root = match kind {
        "feed" => "rss",
        "sitemap" => "urlset",
        _ => "html",
    };
    format!("<{root}>{}</{root}>", items.iter().map(item).collect::<String>())
}

async fn any_sequence_of_polls_stores_the_same_with_and_without_the_cache(rig: &Rig) {
    let told = |poll: Poll| (poll.outcome, poll.items, poll.new, poll.updated, poll.gap.is_some());
    let stored = |entries: Vec<Entry>| -> Vec<_> {
        let (cursor, source, first_seen) = Default::default();
        let own = |link: Option<String>| link.map(|link| link.replace("cached", "plain"));
        entries
            .into_iter()
            .map(|entry| Entry { cursor, source, first_seen, source_name: None, link: own(entry.link), ..entry })
            .collect()
    };
    let mut total = 0;
    for seed in 0..SEEDS {
        let kind = ["feed", "feed", "page", "sitemap"][seed as usize % 4];
        let (plain, cached) =
            (rig.add(&format!("plain{seed}"), kind).await, rig.add(&format!("cached{seed}"), kind).await);
        if kind == "page" {
            for source in [plain, cached] {
                rig.edit(source, "select", "li".into()).await;
            }
        }
        let (mut random, mut items, mut cache) = (Rng::with_seed(seed), Vec::new(), None);
        for step in 0..12 {
            mutate(&mut items, &mut random);
            let document = match random.u8(0..12) {
                0 => "<p>Down for repairs".into(),
                1 => document(kind, &[]),
                _ => document(kind, &items),
            };
            let with = poll_with_cache(rig, cached, &document, &mut cache, random.u8(0..8) == 0).await;
            assert_eq!(told(with), told(rig.poll(plain, &document).await), "seed {seed}, step {step}: {document}");
        }
        let entries = stored(rig.entries(plain).await);
        assert_eq!(stored(rig.entries(cached).await), entries, "seed {seed}");
        total += entries.len() as u64;
    }
    assert!(total > SEEDS * 3, "the documents were hardly read");
}

on_both!(
    an_unreadable_body_clears_the_stamp,
    a_new_parser_reads_afresh_and_its_differences_are_no_edits,
    any_sequence_of_polls_stores_the_same_with_and_without_the_cache
);
