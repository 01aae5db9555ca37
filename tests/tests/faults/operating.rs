//! A cluster in an operator's hands: workers' names and settings, and a database that refuses us.

use serde_json::Value;
use shinchaku_tests::{Page, Process, Role, Shinchaku, Site, Way, eventually, eventually_some};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use url::Url;

use crate::rig::{ask_for_polls, import, parked, publish, until_stored};

fn workers(status: &Value) -> Vec<&str> {
    status["workers"].as_array().unwrap().iter().map(|worker| worker["name"].as_str().unwrap()).collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn a_fetcher_is_known_by_its_name_and_warned_of_when_it_is_less_polite() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await.with("CONTACT", "ops@example.com"));
    for role in [Role::Updater, Role::Broker, Role::Parser] {
        shinchaku.add(role).await;
    }
    let mut remote = shinchaku.program("shinchaku-fetcher");
    let _remote = Process::spawn(remote.env("SHINCHAKU_WORKER_NAME", "osaka").env("SHINCHAKU_CONTACT", ""));
    let warning = "fetcher osaka differ from the other workers': SHINCHAKU_CONTACT is unset, not ops@example.com";
    eventually("status warns", async || shinchaku.record(&["status"]).await["hints"].to_string().contains(warning))
        .await;
    shinchaku.record(&["add", &publish(&site, "/feed", &["first"]), "--kind", "feed"]).await;
    assert!(shinchaku.run(&["log"]).await.stdout.contains("(by osaka)"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn workers_that_stop_after_the_updater_are_not_listed_later() {
    let shinchaku = Shinchaku::start(Way::Cluster).await;
    let all_four = async || Some(shinchaku.record(&["status"]).await).filter(|status| workers(status).len() == 4);
    let before = eventually_some("all are heard from", all_four).await;
    for role in [Role::Updater, Role::Broker, Role::Fetcher, Role::Parser] {
        shinchaku.terminate(role).await;
    }
    // Their farewells expire, or go with a restart of RabbitMQ.
    shinchaku.slot().delete_queues().await;
    shinchaku.add(Role::Updater).await;
    let after = shinchaku.record(&["status"]).await;
    assert!(workers(&after).iter().all(|name| !workers(&before).contains(name)), "{after}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn a_refused_login_is_waited_out_and_parks_nothing() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await);
    let mut url = Url::parse(&shinchaku.slot().postgres_url).unwrap();
    let (mut admin, role) = (PgConnection::connect(url.as_str()).await.unwrap(), format!("app_{}", std::process::id()));
    let mut run = async |sql: String| sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut admin).await.unwrap();
    run(format!("DROP ROLE IF EXISTS {role}; CREATE ROLE {role} LOGIN SUPERUSER PASSWORD 'app'")).await;
    run(format!("ALTER ROLE {role} SET role = '{}'", url.username())).await;
    url.set_username(&role).and(url.set_password(Some("app"))).unwrap();
    let shinchaku = shinchaku.with("DATABASE_URL", url.as_str());
    shinchaku.add(Role::Updater).await;
    shinchaku.add(Role::Broker).await;
    shinchaku.add(Role::Fetcher).await;
    import(&shinchaku, &[publish(&site, "/feed", &["first"])]).await;
    eventually("the feed is fetched", async || !site.requests("/feed").is_empty()).await;

    run(format!("ALTER ROLE {role} NOLOGIN")).await;
    run(format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{role}'")).await;
    shinchaku.add(Role::Parser).await;
    eventually("the updater waits", async || shinchaku.logs().contains("cannot be used: role")).await;
    run(format!("ALTER ROLE {role} LOGIN")).await;
    until_stored(&shinchaku, 1).await;
    parked(&shinchaku, 0).await;
    shinchaku.down().await;
    run(format!("DROP ROLE {role}")).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn a_host_too_long_for_an_index_keeps_no_entry_from_being_stored() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::Cluster).await);
    // PostgreSQL compresses the rows of an index, so the name must not repeat itself.
    let mut random = fastrand::Rng::with_seed(1);
    let host: String = (1..3600).map(|at| if at % 50 == 0 { '.' } else { random.lowercase() }).collect();
    let feed = |day: u8, older: &str| {
        let item = |n| format!("<item><guid>{day}-{n}</guid><pubDate>2026-08-{day:02}T0{n}:00:00Z</pubDate></item>");
        Page::new(
            "application/rss+xml",
            format!("<rss><channel>{older}{}</channel></rss>", (1..6).map(item).collect::<String>()),
        )
    };
    shinchaku.record(&["add", &site.put("/feed", feed(1, "")), "--kind", "feed"]).await;
    site.put("/feed", feed(9, &format!("<atom:link rel='next' href='http://{host}.invalid/older'/>")));
    ask_for_polls(&shinchaku).await;
    until_stored(&shinchaku, 10).await;
    parked(&shinchaku, 0).await;
}
