//! One stream's costs with 5 million other events in the table, against its costs alone.

use anyhow::Result;
use foldlog_store::sqlx::{AssertSqlSafe, Executor};
use foldlog_store::{Pool, Store};

use crate::timed::{Entry, appends, block_on, loads, write};

pub fn compare(database: &str, empty: &str, crowded: &str) -> Result<()> {
    let (empty, crowded) = (
        block_on(Store::open(empty))?,
        block_on(Store::open(crowded))?,
    );
    block_on(fill(&crowded))?;
    let entries = [Entry::new("crowded", crowded), Entry::new("alone", empty)];
    write(&entries, "together", 10_000);
    write(&entries[1..], "scattered", 10_000);

    appends(database, &entries, 1).ratio("crowded", &["alone"]);
    appends(database, &entries, 10).ratio("crowded", &["alone"]);
    for stream in ["together", "scattered"] {
        loads(database, &entries, stream, 10_000).ratio("crowded", &["alone"]);
    }
    Ok(())
}

/// Gives 50,000 streams 100 events each, in turns, with one event of the stream "scattered" after
/// every 500. That is the worst case, in which no two of its events share a page.
///
/// It is SQL, since 5 million appends would take half an hour.
async fn fill(store: &Store) -> Result<()> {
    let streams = "
        WITH RECURSIVE n (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < 50100)
        INSERT INTO foldlog_streams (name, position) SELECT 'other-' || n, 100 FROM n ORDER BY n;
        INSERT INTO foldlog_streams (name, position) VALUES ('scattered', 10000)";
    execute(store, streams.into()).await?;
    let (slot, its_value) = match store.pool() {
        Pool::Sqlite(_) => ("slot,", "(stream << 32) + n,"),
        _ => ("", ""),
    };
    let turns = (0..100).map(|turn| {
        format!(
            r#"INSERT INTO foldlog_events ({slot} stream, position, kind, version, data)
            SELECT {its_value} stream, n, 'Deposited', 1,
                '{{"type":"Deposited","account":"scattered","amount":' || n
                || ',"reference":"transfer 00000000 from the clearing account"}}'
            FROM (
                SELECT CASE id % 501 WHEN 0 THEN 50101 ELSE id END AS stream,
                       CASE id % 501 WHEN 0 THEN {turn} * 100 + id / 501 ELSE {turn} + 1 END AS n
                FROM foldlog_streams WHERE id <= 50100 ORDER BY id
            ) AS turn"#
        )
    });
    let turns = Vec::from_iter(turns).join(";");
    if let Pool::Sqlite(pool) = store.pool() {
        // Each turn touches most of the pages, so they are held in memory and written once. The
        // connection is then closed, so that nothing is timed with that cache.
        let mut connection = pool.acquire().await?.detach();
        let sql = format!(
            "PRAGMA cache_size = -4000000; BEGIN; {turns}; COMMIT; PRAGMA wal_checkpoint(TRUNCATE)"
        );
        connection.execute(AssertSqlSafe(sql)).await?;
        foldlog_store::sqlx::Connection::close(connection).await?;
    } else {
        execute(store, turns).await?;
    }
    // What a database that grew over time has had done already, and must not do while it is timed.
    if let Pool::Postgres(pool) = store.pool() {
        pool.execute("VACUUM ANALYZE").await?;
        pool.execute("CHECKPOINT").await?;
    }
    Ok(())
}

async fn execute(store: &Store, sql: String) -> Result<()> {
    match store.pool() {
        Pool::Postgres(pool) => pool.execute(AssertSqlSafe(sql)).await.map(drop)?,
        Pool::Sqlite(pool) => pool.execute(AssertSqlSafe(sql)).await.map(drop)?,
        _ => unreachable!("the store has two databases"),
    }
    Ok(())
}
