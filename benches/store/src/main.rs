//! Times foldlog-store against other event stores, and against itself in a crowded table.
//!
//! ```sh
//! store/postgres.sh run cargo run --release --manifest-path benches/store/Cargo.toml
//! ```
//!
//! Name any of `peers-postgres`, `peers-sqlite`, `crowded-postgres` and `crowded-sqlite` after `--`
//! to run only those.

mod contender;
mod crowd;
// By path, since the package that it belongs to would bring in the other benchmarks' peers.
#[path = "../../src/race.rs"]
mod race;
mod timed;
mod with_disintegrate;
mod with_evento;
mod with_foldlog;
mod with_postgres_es;

use std::env;

use anyhow::{Context, Result, bail};
use foldlog_store::Store;
use foldlog_store::sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tempfile::TempDir;

use crate::timed::{Entry, appends, block_on, loads};
use crate::with_disintegrate::Disintegrate;
use crate::with_postgres_es::PostgresEs;

const PARTS: [&str; 4] = [
    "peers-postgres",
    "peers-sqlite",
    "crowded-postgres",
    "crowded-sqlite",
];

fn main() -> Result<()> {
    let mut parts: Vec<_> = env::args().skip(1).collect();
    if parts.is_empty() {
        parts = PARTS.map(String::from).into();
    }
    let folder = TempDir::new()?;
    let sqlite = |name| format!("sqlite://{}", folder.path().join(name).display());
    for part in parts {
        match part.as_str() {
            "peers-postgres" => peers_on_postgres()?,
            "peers-sqlite" => {
                let entries = [
                    Entry::new("foldlog", block_on(Store::open(&sqlite("foldlog")))?),
                    Entry::new(
                        "evento",
                        block_on(with_evento::on_sqlite(&sqlite("evento")))?,
                    ),
                ];
                against_peers("SQLite", &entries);
            }
            "crowded-postgres" => {
                crowd::compare("PostgreSQL", &postgres("empty")?, &postgres("crowded")?)?
            }
            "crowded-sqlite" => crowd::compare("SQLite", &sqlite("empty"), &sqlite("crowded"))?,
            _ => bail!("{part:?} is none of {PARTS:?}"),
        }
    }
    Ok(())
}

fn peers_on_postgres() -> Result<()> {
    let mut entries = vec![
        Entry::new("foldlog", block_on(Store::open(&postgres("foldlog")?))?),
        Entry::new(
            "postgres-es",
            block_on(PostgresEs::open(&postgres("postgres_es")?))?,
        ),
        Entry::new(
            "evento",
            block_on(with_evento::on_postgres(&postgres("evento")?))?,
        ),
    ];
    match block_on(Disintegrate::open(&postgres("disintegrate")?)) {
        Ok(store) => entries.push(Entry::new("disintegrate-postgres", store)),
        Err(error) => {
            println!("disintegrate-postgres, which needs PostgreSQL 16, is left out: {error}")
        }
    }
    against_peers("PostgreSQL", &entries);
    Ok(())
}

fn against_peers(database: &str, entries: &[Entry]) {
    let report = |times: race::Times| {
        for peer in &entries[1..] {
            times.ratio(entries[0].name, &[peer.name]);
        }
    };
    report(appends(database, entries, 1));
    report(appends(database, entries, 10));
    timed::write(entries, "long", 10_000);
    report(loads(database, entries, "long", 10_000));
}

/// The URL of a new database on the throwaway server.
fn postgres(name: &str) -> Result<String> {
    let server = env::var("FOLDLOG_POSTGRES").context("run this under store/postgres.sh")?;
    let name = format!("bench_{name}_{}", std::process::id());
    block_on(async {
        let create = AssertSqlSafe(format!("CREATE DATABASE {name}"));
        PgConnection::connect(&server).await?.execute(create).await
    })?;
    let (server, _) = server
        .rsplit_once('/')
        .context("the URL names no database")?;
    Ok(format!("{server}/{name}"))
}
