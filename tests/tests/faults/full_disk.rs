//! A full disk under SQLite.

use shinchaku_tests::{Item, Output, Page, Process, Shinchaku, Site, Way, eventually};

use crate::rig::{Disk, parked, publish, stored, text};

const LONG_ENTRIES: usize = 30;

/// Adds a feed, which then publishes more than there will be room for.
async fn outgrow(shinchaku: &Shinchaku, site: &Site) {
    shinchaku.record(&["add", &publish(site, "/feed", &["first"])]).await;
    let mut rng = fastrand::Rng::with_seed(1);
    let long = |item| Item { content: Some((0..80_000).map(|_| rng.alphanumeric()).collect()), ..item };
    let items = Item::several("long", 0..LONG_ENTRIES).into_iter().map(long).chain([Item::new("first")]);
    site.put("/feed", Page::rss(&items.collect::<Vec<_>>()).tagged());
}

fn assert_blames_the_disk(poll: &Output) {
    assert_eq!(poll.status, Some(1), "{poll:#?}");
    let message = text(&poll.records()[0]["error"]["message"]);
    assert!(message.contains("disk") && message.contains("full"), "{poll:#?}");
}

async fn a_server_says_so_and_goes_on_when_there_is_room(shinchaku: &Shinchaku, disk: Disk) {
    let site = Site::new();
    outgrow(shinchaku, &site).await;
    let server = Process::spawn(&mut disk.fill(shinchaku.command(&["serve"])));
    eventually("the server listens", async || server.log().contains("listening")).await;
    assert_blames_the_disk(&shinchaku.run(&["poll", "--all", "--json"]).await);
    assert!(shinchaku.record(&["status"]).await["hints"].to_string().contains("full"));
    assert_eq!(stored(shinchaku).await, ["first"]);

    // The entries are in the server's hands, and nowhere else.
    site.remove("/feed");
    disk.free(Some(&server));
    eventually("all is stored", async || shinchaku.record(&["status"]).await["entries"] == LONG_ENTRIES + 1).await;
    parked(shinchaku, 0).await;
    eventually("the trouble is over", async || {
        !shinchaku.record(&["status"]).await["hints"].to_string().contains("full")
    })
    .await;
    assert!(server.terminate().await.success());
}

async fn a_command_says_so_and_the_next_one_stores_it_all(shinchaku: &Shinchaku, disk: Disk) {
    let site = Site::new();
    outgrow(shinchaku, &site).await;
    assert_blames_the_disk(&Output::of(disk.fill(shinchaku.command(&["poll", "--all", "--json"]))).await);
    disk.free(None);
    // The job that the first command left may run before the one that this asks for, so either poll stores them.
    shinchaku.record(&["poll", "--all"]).await;
    assert_eq!(shinchaku.record(&["status"]).await["entries"], LONG_ENTRIES + 1);
    parked(shinchaku, 0).await;
}

macro_rules! on_both_disks {
    ($($test:ident),+) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn on_a_small_file_system() {
                let shinchaku = Shinchaku::new(Way::OneProcess).await;
                $test(&shinchaku, Disk::under(&shinchaku)).await;
            }

            #[tokio::test]
            async fn under_a_limit_on_file_sizes() {
                $test(&Shinchaku::new(Way::OneProcess).await, Disk::Limited).await;
            }
        }
    )+};
}

on_both_disks!(a_server_says_so_and_goes_on_when_there_is_room, a_command_says_so_and_the_next_one_stores_it_all);
