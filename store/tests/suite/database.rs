//! A fresh database for each test.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use foldlog::EventSourced;
use foldlog_store::{Connection, Delivery, Pool, Store, Subscription};
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Connection as _, Executor, PgConnection};
use tempfile::TempDir;
use tokio::time::timeout;

use crate::account::Account;

pub(crate) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Turns each `async fn name(database: &Database)` into one test for each database.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use $crate::database::{Database, Outcome};

            #[tokio::test]
            async fn sqlite() -> Outcome {
                super::$test(&Database::sqlite()?).await
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn postgres() -> Outcome {
                super::$test(&Database::postgres().await?).await
            }
        }
    )*};
}
pub(crate) use on_both;

pub(crate) struct Database {
    pub(crate) url: String,
    pub(crate) folder: TempDir,
}

impl Database {
    pub(crate) fn sqlite() -> Outcome<Self> {
        let folder = TempDir::new()?;
        let url = format!("sqlite://{}", folder.path().join("events.db").display());
        Ok(Self { url, folder })
    }

    pub(crate) async fn postgres() -> Outcome<Self> {
        Self::postgres_in("UTF8").await
    }

    pub(crate) async fn postgres_in(encoding: &str) -> Outcome<Self> {
        // This is not DATABASE_URL, which may name a server that matters.
        let server =
            env::var("FOLDLOG_POSTGRES").map_err(|_| "run this under store/postgres.sh")?;
        let name = format!("test_{:x}", fastrand::u64(..));
        let create = AssertSqlSafe(format!(
            "CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0"
        ));
        PgConnection::connect(&server)
            .await?
            .execute(create)
            .await?;
        let (server, _) = server.rsplit_once('/').ok_or("the URL names no database")?;
        Ok(Self {
            url: format!("{server}/{name}"),
            folder: TempDir::new()?,
        })
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.url.starts_with("postgres")
    }

    pub(crate) async fn open(&self) -> Outcome<Store> {
        Ok(Store::open(&self.url).await?)
    }

    /// Loads the dump of a layout. Every release must open these dumps, and they are never edited.
    pub(crate) async fn restore(&self, layout: u32) -> Outcome {
        let kind = if self.is_postgres() {
            "postgres"
        } else {
            "sqlite"
        };
        let path = format!(
            "{}/tests/dumps/{kind}_{layout}.sql",
            env!("CARGO_MANIFEST_DIR")
        );
        self.prepare(&std::fs::read_to_string(path)?).await
    }

    /// Runs SQL before any store is opened.
    pub(crate) async fn prepare(&self, sql: &str) -> Outcome {
        let sql = AssertSqlSafe(sql);
        if self.is_postgres() {
            PgConnection::connect(&self.url).await?.execute(sql).await?;
        } else {
            let url = format!("{}?mode=rwc", self.url);
            let mut connection = sqlx::SqliteConnection::connect(&url).await?;
            connection.execute(sql).await?;
            connection.close().await?;
        }
        Ok(())
    }
}

/// A PostgreSQL server for one test alone.
pub(crate) struct Server {
    pub(crate) folder: PathBuf,
    pub(crate) url: String,
}

impl Server {
    pub(crate) fn start() -> Outcome<Self> {
        let folder = PathBuf::from(output(Self::script().arg("start"))?.trim());
        let url = std::fs::read_to_string(folder.join("url"))?
            .trim()
            .to_owned();
        Ok(Self { folder, url })
    }

    pub(crate) fn crash(&self) -> Outcome {
        output(Self::script().arg("crash").arg(&self.folder)).map(drop)
    }

    pub(crate) fn log(&self) -> Outcome<String> {
        Ok(std::fs::read_to_string(self.folder.join("log"))?)
    }

    fn script() -> Command {
        let mut bash = Command::new("bash");
        bash.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/postgres.sh"));
        bash
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = Self::script().arg("stop").arg(&self.folder).status();
    }
}

pub(crate) fn output(command: &mut Command) -> Outcome<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub(crate) async fn execute(store: &Store, sql: &str) -> sqlx::Result<()> {
    let sql = AssertSqlSafe(sql);
    match store.pool() {
        Pool::Postgres(pool) => pool.execute(sql).await.map(drop),
        Pool::Sqlite(pool) => pool.execute(sql).await.map(drop),
        _ => unreachable!(),
    }
}

pub(crate) async fn execute_within(
    connection: impl Into<Connection<'_>>,
    sql: &str,
) -> sqlx::Result<()> {
    let sql = AssertSqlSafe(sql);
    match connection.into() {
        Connection::Postgres(connection) => connection.execute(sql).await.map(drop),
        Connection::Sqlite(connection) => connection.execute(sql).await.map(drop),
        _ => unreachable!(),
    }
}

pub(crate) async fn number(store: &Store, sql: &str) -> sqlx::Result<i64> {
    let sql = AssertSqlSafe(sql);
    match store.pool() {
        Pool::Postgres(pool) => sqlx::query_scalar(sql).fetch_one(&pool).await,
        Pool::Sqlite(pool) => sqlx::query_scalar(sql).fetch_one(&pool).await,
        _ => unreachable!(),
    }
}

pub(crate) async fn events(store: &Store, stream: &str) -> Outcome<Vec<Account>> {
    Ok(store
        .read(stream)
        .map_ok(|recorded| recorded.event)
        .try_collect()
        .await?)
}

/// Long enough that only a hang reaches it.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) async fn next<E: EventSourced>(
    subscription: &mut Subscription<E>,
) -> Outcome<Delivery<E>> {
    Ok(timeout(PATIENCE, subscription.next()).await??)
}

/// Commits deliveries until `count` events have come, and gives each as `stream@position`.
pub(crate) async fn take<E: EventSourced>(
    subscription: &mut Subscription<E>,
    count: usize,
) -> Outcome<Vec<String>> {
    let mut places = Vec::new();
    while places.len() < count {
        let delivery = next(subscription).await?;
        places.extend(
            delivery
                .events()
                .iter()
                .map(|e| format!("{}@{}", e.stream, e.position)),
        );
        delivery.commit().await?;
    }
    Ok(places)
}

pub(crate) async fn is_idle<E: EventSourced>(subscription: &mut Subscription<E>) -> bool {
    timeout(Duration::from_millis(400), subscription.next())
        .await
        .is_err()
}
