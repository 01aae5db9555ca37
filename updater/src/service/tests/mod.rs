//! What cannot be reached from outside, on both databases: the test plays broker, fetcher and clock.

mod cache;
mod cursors;
mod history;
mod reports;
mod rig;

/// Makes two tests of each `async fn(&Rig)`: `NAME::on_sqlite` and `NAME::on_postgres`.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use super::Rig;

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn on_sqlite() {
                super::$test(&Rig::on_sqlite().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL"]
            async fn on_postgres() {
                let rig = Rig::on_postgres().await;
                super::$test(&rig).await;
                rig.drop_database().await;
            }
        }
    )+};
}
use on_both;

#[test]
fn a_password_is_never_shown() {
    assert_eq!(super::shown("postgres://me:a?b@c@db/news"), "postgres://***@db/news");
    assert_eq!(super::shown("postgres://db/news?password=a@b"), "postgres://db/news");
}
