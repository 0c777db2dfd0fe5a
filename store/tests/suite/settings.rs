//! Databases and servers whose settings are not the defaults.

use std::time::Duration;

use foldlog::ErrorKind;
use foldlog_store::{Expected, Pool, Store};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection, PgPool};
use tokio::time::{sleep, timeout};

use crate::account::{Account, balance, deposited, noted};
use crate::database::{
    Database, Outcome, PATIENCE, Server, events, execute, is_idle, next, number, on_both, take,
};

on_both!(tables_of_layout_1_are_read_where_they_cannot_be_upgraded);

/// Each is an encoding, a character that it keeps, and one that it refuses or changes.
const NARROW_ENCODINGS: [(&str, &str, &str); 2] = [("LATIN1", "é", "🦀"), ("EUC_JP", "日", "¦")];

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_new_store_is_refused_where_the_encoding_loses_text() -> Outcome {
    for (encoding, _, _) in NARROW_ENCODINGS {
        let database = Database::postgres_in(encoding).await?;
        let error = Store::open(&database.url).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert!(error.to_string().contains(encoding), "{error}");
    }
    Ok(())
}

#[tokio::test]
async fn sqlite_in_utf_16_keeps_text_or_refuses_it() -> Outcome {
    let database = Database::sqlite()?;
    // The first table fixes the encoding.
    database
        .prepare("PRAGMA encoding = 'UTF-16le'; CREATE TABLE first (n)")
        .await?;
    let store = database.open().await?;
    store.append("a", 0, &[noted("é🦀")]).await?;
    assert_eq!(events(&store, "a").await?, [noted("é🦀")]);
    // Which of the two happens depends on the release of SQLite.
    match store.append("b", 0, &[noted("\u{ffff}")]).await {
        Ok(_) => assert_eq!(events(&store, "b").await?, [noted("\u{ffff}")]),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Refused),
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_store_in_such_an_encoding_reads_and_refuses_only_what_it_cannot_keep() -> Outcome {
    for (encoding, kept, lost) in NARROW_ENCODINGS {
        let database = Database::postgres_in(encoding).await?;
        database.restore(1).await?;
        let store = database.open().await?;
        assert_eq!(store.export("a", Vec::new()).await?, 3);

        let mut transaction = store.begin().await?;
        let append = |stream, text| store.append(stream, Expected::Any, &[noted(text)]);
        append("a", kept).within(&mut transaction).await?;
        let joined = append("a", lost).within(&mut transaction).await;
        transaction.commit().await?;
        let decide = store.decide("a", balance(), |_| Ok::<_, ()>(vec![noted(lost)]));
        for error in [
            joined.unwrap_err(),
            append("a", lost).await.unwrap_err(),
            append(lost, "").await.unwrap_err(),
            append("a", "").key(lost).await.unwrap_err(),
            decide.await.unwrap_err(),
        ] {
            assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
            assert!(error.to_string().contains(encoding), "{error}");
        }
        assert_eq!(events(&store, "a").await?[3..], [noted(kept)]);
    }
    Ok(())
}

async fn tables_of_layout_1_are_read_where_they_cannot_be_upgraded(database: &Database) -> Outcome {
    database.restore(1).await?;
    let urls = if database.is_postgres() {
        let as_reader = format!("{}?options[role]=pg_read_all_data", database.url);
        let read_only = format!("{}?options[default_transaction_read_only]=on", database.url);
        vec![as_reader, read_only]
    } else {
        vec![format!("{}?mode=ro", database.url)]
    };
    for url in urls {
        let store = Store::open(&url).await?;
        assert_eq!(store.fold("a", balance()).await?.state, 4);
        assert_eq!(store.export("a", Vec::new()).await?, 3);
        let version = number(&store, "SELECT max(version) FROM foldlog_layout");
        assert_eq!(version.await?, 1);
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_subscriber_numbers_a_backlog_a_thousand_events_at_a_time() -> Outcome {
    let database = Database::postgres().await?;
    let store = database.open().await?;
    let mut expected = Vec::new();
    for (stream, count) in [("a", 999), ("b", 2500), ("c", 1), ("d", 700)] {
        store.append(stream, 0, &vec![deposited(1); count]).await?;
        expected.extend((1..=count).map(|n| format!("{stream}@{n}")));
    }
    // These stand for 500 large batches, whose events need not exist to be numbered.
    let backlog = "INSERT INTO foldlog_pending (stream, first, last)
                   SELECT 0, 1, 100000 FROM generate_series(1, 500)";
    execute(&store, backlog).await?;

    let options: PgConnectOptions = database.url.parse()?;
    let pool = PgPool::connect_with(options.options([("statement_timeout", "5s")])).await?;
    let mut subscription = Store::from_pool(pool).await?.subscribe::<Account>("c");
    drop(next(&mut subscription).await?);
    let numbered = number(&store, "SELECT count(*) FROM foldlog_feed");
    assert_eq!(numbered.await?, 1000);
    assert_eq!(take(&mut subscription, expected.len()).await?, expected);
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn commits_stay_durable_when_the_server_is_reconfigured() -> Outcome {
    let server = Server::start()?;
    let Pool::Postgres(pool) = Store::open(&server.url).await?.pool() else {
        unreachable!()
    };
    let mut ours = pool.acquire().await?;
    let mut other = PgConnection::connect(&server.url).await?;
    for sql in [
        "ALTER SYSTEM SET synchronous_commit = off",
        "SELECT pg_reload_conf()",
    ] {
        sqlx::query(sql).execute(&mut other).await?;
    }
    let setting = async |connection: &mut PgConnection| -> sqlx::Result<String> {
        let show = sqlx::query_scalar("SHOW synchronous_commit");
        show.fetch_one(connection).await
    };
    let reloaded = async {
        while setting(&mut other).await? != "off" {}
        Outcome::Ok(())
    };
    timeout(PATIENCE, reloaded).await??;
    assert_eq!(setting(&mut ours).await?, "on");
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_slow_subscriber_stays_active_past_the_idle_session_timeout() -> Outcome {
    let database = Database::postgres().await?;
    let url = format!("{}?options[idle_session_timeout]=500ms", database.url);
    let (store, other) = (Store::open(&url).await?, database.open().await?);
    store.append("a", 0, &[deposited(1)]).await?;
    let mut active = store.subscribe::<Account>("c");
    let delivery = next(&mut active).await?;

    sleep(Duration::from_secs(1)).await;
    assert!(is_idle(&mut other.subscribe::<Account>("c")).await);
    delivery.commit().await?;
    store.append("a", 1, &[deposited(1)]).await?;
    assert_eq!(take(&mut active, 1).await?, ["a@2"]);
    Ok(())
}
