//! An installation's database, reached behind its back to make its work fail or wait.

use shinchaku_tests::{Shinchaku, Way, eventually};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

pub(crate) enum Database {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl Database {
    pub(crate) async fn of(shinchaku: &Shinchaku) -> Database {
        if shinchaku.way == Way::Cluster {
            return Database::Postgres(PgConnection::connect(&shinchaku.slot().postgres_url).await.unwrap());
        }
        let file = SqliteConnectOptions::new().filename(shinchaku.path("database/shinchaku.db"));
        Database::Sqlite(SqliteConnection::connect_with(&file.busy_timeout(shinchaku_tests::PATIENCE)).await.unwrap())
    }

    pub(crate) async fn run(&mut self, sql: &str) {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Database::Sqlite(connection) => drop(script.execute(connection).await.unwrap()),
            Database::Postgres(connection) => drop(script.execute(connection).await.unwrap()),
        }
    }

    /// Refuses every transaction that stores an entry whose id starts with `refused`. PostgreSQL does so as late as it
    /// can, at the commit.
    pub(crate) async fn refuse_entries(&mut self) {
        self.run(match self {
            Database::Sqlite(_) => {
                "CREATE TRIGGER refuse BEFORE INSERT ON entries WHEN NEW.id LIKE 'refused%'
                 BEGIN SELECT RAISE(ABORT, 'not this entry'); END"
            }
            Database::Postgres(_) => {
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not this entry'; END $$;
                 CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON entries INITIALLY DEFERRED
                 FOR EACH ROW WHEN (NEW.id LIKE 'refused%') EXECUTE FUNCTION refuse()"
            }
        })
        .await;
    }

    /// Refuses every transaction that stores an article's text, until [`Database::accept_entries`].
    pub(crate) async fn refuse_articles(&mut self) {
        self.run(match self {
            Database::Sqlite(_) => {
                "CREATE TRIGGER refuse BEFORE UPDATE ON entries WHEN NEW.article LIKE '%<p>%'
                 BEGIN SELECT RAISE(ABORT, 'not this article'); END"
            }
            Database::Postgres(_) => {
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not this article'; END $$;
                 CREATE TRIGGER refuse AFTER UPDATE ON entries
                 FOR EACH ROW WHEN (NEW.article LIKE '%<p>%') EXECUTE FUNCTION refuse()"
            }
        })
        .await;
    }

    pub(crate) async fn accept_entries(&mut self) {
        self.run(match self {
            Database::Sqlite(_) => "DROP TRIGGER refuse",
            Database::Postgres(_) => "DROP FUNCTION refuse CASCADE",
        })
        .await;
    }

    /// Waits until `count` statements wait for a lock on PostgreSQL's table of entries.
    pub(crate) async fn until_waiting(&mut self, count: i64) {
        let Database::Postgres(connection) = self else { panic!("only PostgreSQL tells who waits") };
        let sql = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'entries'::regclass
                   AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        let waiting = async || sqlx::query_scalar::<_, i64>(sql).fetch_one(&mut *connection).await.unwrap() >= count;
        eventually("the updater waits for the table", waiting).await;
    }
}
