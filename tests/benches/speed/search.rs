//! How long a search takes in a million Japanese entries, without the index and with it.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shinchaku_tests::Shinchaku;
use sqlx::{Connection, PgConnection, SqliteConnection, query_as};

use crate::rig::Setup;

const ENTRIES: usize = 1_000_000;
const ENTRIES_IN_A_PUSH: usize = 2000;
const WORDS: usize = 30_000;
const TRIES: usize = 7;

/// Each query, and how many entries it finds.
const QUERIES: [(&str, usize); 5] =
    [("洗剤", 50), ("detergent", 20), ("洗剤 OR detergent", 60), ("title:洗剤 -detergent", 40), ("鱒鮨", 0)];

/// A title of 12 words and a summary of 40, in which a few words are common and most are rare, as in a language.
fn entry(number: usize, words: &[String], random: &mut fastrand::Rng) -> Value {
    let mut text = |length| -> String {
        (0..length).map(|_| words[(WORDS as f64).powf(random.f64()) as usize - 1].as_str()).collect()
    };
    let rare = |word, every| if number.is_multiple_of(every) { word } else { "" };
    let (title, summary) = (text(12) + rare("洗剤", 20_000), text(40) + rare(" detergent", 50_000));
    json!({"id": number.to_string(), "title": title, "summary": summary})
}

async fn fill(shinchaku: &Shinchaku) {
    let mut random = fastrand::Rng::with_seed(1);
    let word = |_| String::from_iter([random.char('一'..'央'), random.char('一'..'央'), random.char('あ'..'ん')]);
    let words: Vec<String> = (0..WORDS).map(word).collect();
    shinchaku.record(&["add", "wire", "--kind", "push"]).await;
    for first in (0..ENTRIES).step_by(ENTRIES_IN_A_PUSH) {
        let entries = (first..first + ENTRIES_IN_A_PUSH).map(|number| entry(number, &words, &mut random));
        shinchaku.post("/api/v1/sources/wire/entries", &entries.collect()).await;
    }
}

/// Pages to the end, and checks how many entries were found.
async fn time(shinchaku: &Shinchaku, query: &str, expected: usize) -> Duration {
    let (start, mut after, mut found) = (Instant::now(), "0".to_owned(), 0);
    loop {
        let page = shinchaku.get(&format!("/api/v1/entries?query={query}&after={after}")).await;
        found += page["items"].as_array().expect("a list").len();
        if page["more"] == false {
            assert_eq!(found, expected, "{query}");
            return start.elapsed();
        }
        after = page["next"].as_str().expect("a cursor").to_owned();
    }
}

/// How many entries the index covers, and how many bytes its postings have.
async fn index(setup: Setup, shinchaku: &Shinchaku, with_bytes: bool) -> (i64, i64) {
    const SQL: &str = "SELECT CAST(coalesce((SELECT sum(size) FROM search_segments), 0) AS BIGINT),
        CAST(coalesce((SELECT sum(length(postings)) FROM search_postings WHERE $1), 0) AS BIGINT)";
    let row = if let Setup::Sqlite = setup {
        let url = format!("sqlite://{}", shinchaku.path("database/shinchaku.db").display());
        let mut database = SqliteConnection::connect(&url).await.expect("the database opens");
        query_as(SQL).bind(with_bytes).fetch_one(&mut database).await
    } else {
        let mut database = PgConnection::connect(&shinchaku.slot().postgres_url).await.expect("PostgreSQL answers");
        query_as(SQL).bind(with_bytes).fetch_one(&mut database).await
    };
    row.expect("the index is counted")
}

pub(crate) async fn search() {
    for setup in [Setup::Sqlite, Setup::Postgres] {
        let shinchaku = setup.install().await.with("SEARCH_INDEX", "off");
        shinchaku.up().await;
        fill(&shinchaku).await;
        let scan = time(&shinchaku, QUERIES[0].0, QUERIES[0].1).await;
        shinchaku.down().await;

        let (shinchaku, start) = (shinchaku.with("SEARCH_INDEX", "on"), Instant::now());
        shinchaku.up().await;
        // The last few entries stay in the tail, which every search scans.
        while index(setup, &shinchaku, false).await.0 < ENTRIES as i64 - 128 {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let (built, megabytes) = (start.elapsed(), index(setup, &shinchaku, true).await.1 / 1_000_000);
        println!("{}: a scan takes {scan:.1?}; the index has {megabytes} MB and took {built:.0?}", setup.name());
        println!("\n| query | found | median ms | slowest ms |\n|---|--:|--:|--:|");
        for (query, found) in QUERIES {
            let mut times = Vec::new();
            for _ in 0..TRIES {
                times.push(time(&shinchaku, query, found).await.as_millis());
            }
            times.sort();
            println!("| `{query}` | {found} | {} | {} |", times[TRIES / 2], times[TRIES - 1]);
        }
        println!();
    }
}
