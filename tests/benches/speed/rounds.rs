//! What a crawl costs, and how that grows with the number of sources.

use std::sync::atomic::Ordering::Relaxed;

use shinchaku_tests::Way;

use crate::feeds::{FULL, GAINED, SMALL};
use crate::meter::{self, Cost};
use crate::rig::{self, Setup};
use crate::web::{Plan, Web};

fn shown(cost: Cost) -> String {
    format!("{:.2} / {:.2}", cost.wall, cost.cpu)
}

/// 2,000 feeds of 20 entries: all new, nothing new, and a tenth of the feeds with two new entries.
pub(crate) async fn rounds() {
    const FEEDS: usize = 2000;
    println!("| wall s / CPU s | cold | quiet | steady |\n|---|---|---|---|");
    for setup in [Setup::Sqlite, Setup::Postgres, Setup::Cluster] {
        let (web, shinchaku) = (Web::start(Plan::quick(500, FULL)).await, setup.install().await);
        let entries = FEEDS * FULL.entries;
        rig::import(&shinchaku, &web, FEEDS).await;
        let cold = match shinchaku.way {
            Way::OneProcess => rig::poll_all(&shinchaku, entries).await,
            Way::Cluster => meter::cost(rig::crawl(&shinchaku, entries)).await,
        };
        let quiet = rig::poll_all(&shinchaku, entries).await;
        web.state.moved_on.store(true, Relaxed);
        let steady = rig::poll_all(&shinchaku, entries + FEEDS / 10 * GAINED).await;
        println!("| {} | {} | {} | {} |", setup.name(), shown(cold), shown(quiet), shown(steady));
    }
}

/// 10,000 and 100,000 small feeds, ten to a host, in servers that stay up.
pub(crate) async fn growth() {
    println!("| wall s / CPU s | sources | cold | quiet | peak MB |\n|---|---|---|---|---|");
    for setup in [Setup::Sqlite, Setup::Cluster] {
        let mut totals = Vec::new();
        for feeds in [10_000, 100_000] {
            let (web, shinchaku) = (Web::start(Plan::quick(feeds / 10, SMALL)).await, setup.install().await);
            rig::import(&shinchaku, &web, feeds).await;
            let cold = meter::cost(rig::crawl(&shinchaku, feeds * SMALL.entries)).await;
            let quiet = rig::poll_all(&shinchaku, feeds * SMALL.entries).await;
            println!(
                "| {} | {feeds} | {} | {} | {} |",
                setup.name(),
                shown(cold),
                shown(quiet),
                rig::peaks(&shinchaku)
            );
            totals.push(Cost { wall: cold.wall + quiet.wall, cpu: cold.cpu + quiet.cpu });
        }
        let times = Cost { wall: totals[1].wall / totals[0].wall, cpu: totals[1].cpu / totals[0].cpu };
        println!("| {} | ten times as many cost, in all | {} | | |", setup.name(), shown(times));
    }
}
