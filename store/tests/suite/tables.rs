use foldlog::ErrorKind;
use foldlog_store::Store;
use futures_util::future::try_join_all;

use crate::account::{Account, deposited, noted};
use crate::database::{Database, Outcome, events, execute, number, on_both, take};

on_both!(
    many_stores_create_the_tables_at_once,
    the_users_own_migrations_are_left_alone,
    tables_of_layout_1_open,
    tables_of_layout_2_open,
    tables_from_a_newer_release_are_refused,
    the_database_refuses_to_change_events,
    erasing_removes_one_whole_stream,
);

async fn many_stores_create_the_tables_at_once(database: &Database) -> Outcome {
    let stores = try_join_all((0..8).map(|_| database.open())).await?;
    for (store, position) in stores.iter().zip(0..) {
        store.append("a", position, &[deposited(1)]).await?;
    }
    assert_eq!(
        number(&stores[0], "SELECT count(*) FROM foldlog_layout").await?,
        2
    );
    Ok(())
}

async fn the_users_own_migrations_are_left_alone(database: &Database) -> Outcome {
    let theirs =
        "CREATE TABLE _sqlx_migrations (version bigint); INSERT INTO _sqlx_migrations VALUES (7)";
    database.prepare(theirs).await?;
    let store = database.open().await?;
    assert_eq!(
        number(&store, "SELECT count(*) FROM _sqlx_migrations").await?,
        1
    );
    if !database.is_postgres() {
        assert_eq!(number(&store, "PRAGMA user_version").await?, 0);
    }
    Ok(())
}

async fn tables_of_layout_1_open(database: &Database) -> Outcome {
    check_dump(database, 1).await
}

async fn tables_of_layout_2_open(database: &Database) -> Outcome {
    check_dump(database, 2).await
}

async fn check_dump(database: &Database, layout: u32) -> Outcome {
    database.restore(layout).await?;
    // Several stores upgrade the tables at once.
    let store = try_join_all((0..4).map(|_| database.open()))
        .await?
        .remove(0);

    assert_eq!(
        events(&store, "a").await?,
        [deposited(1), noted("hi"), deposited(3)]
    );
    assert!(
        store
            .append("a", 0, &[deposited(1), noted("hi")])
            .key("k")
            .await?
            .repeated
    );
    store.append("erased", 0, &[deposited(4)]).await?;
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 2).await?,
        ["a@3", "erased@1"]
    );
    #[derive(foldlog::EventSourced)]
    enum Sensor {
        Read,
    }
    let unrelated = store.append("a", 3, &[Sensor::Read]).await.unwrap_err();
    assert_eq!(unrelated.kind(), ErrorKind::Refused);
    assert_eq!(store.append("a", 3, &[deposited(5)]).await?.position, 4);
    assert!(execute(&store, "DELETE FROM foldlog_events").await.is_err());
    assert!(store.erase("a").await?);
    Ok(())
}

async fn tables_from_a_newer_release_are_refused(database: &Database) -> Outcome {
    execute(
        &database.open().await?,
        "INSERT INTO foldlog_layout VALUES (1000)",
    )
    .await?;
    let error = Store::open(&database.url).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NewerVersion);
    assert!(error.to_string().contains("layout 1000"), "{error}");
    Ok(())
}

async fn the_database_refuses_to_change_events(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("a", 0, &[deposited(1), deposited(2)]).await?;
    store.append("erased", 0, &[deposited(3)]).await?;
    store.erase("erased").await?;

    let both = [
        "UPDATE foldlog_events SET data = '{}'",
        "DELETE FROM foldlog_events",
        "DELETE FROM foldlog_events WHERE position = 2",
        "DELETE FROM foldlog_streams",
        "DELETE FROM foldlog_feed",
        "INSERT INTO foldlog_events (stream, position, kind, version, data) VALUES (1, 1, 'x', 1, '{}')
         ON CONFLICT (stream, position) DO UPDATE SET data = '{}'",
    ];
    let own = if database.is_postgres() {
        [
            "TRUNCATE foldlog_events",
            "TRUNCATE foldlog_streams CASCADE",
            "TRUNCATE foldlog_pending, foldlog_feed",
        ]
    } else {
        [
            "INSERT OR REPLACE INTO foldlog_events (stream, position, kind, version, data) VALUES (1, 1, 'x', 1, '{}')",
            "REPLACE INTO foldlog_events (slot, stream, position, kind, version, data) VALUES ((1 << 32) + 1, 9, 9, 'x', 1, '{}')",
            "UPDATE OR REPLACE foldlog_events SET position = 1",
        ]
    };
    for sql in both.into_iter().chain(own) {
        let error = execute(&store, sql).await.expect_err(sql);
        assert!(
            error.to_string().contains("recorded events cannot change"),
            "{sql}: {error}"
        );
    }
    assert_eq!(events(&store, "a").await?, [deposited(1), deposited(2)]);
    Ok(())
}

async fn erasing_removes_one_whole_stream(database: &Database) -> Outcome {
    let store = database.open().await?;
    store
        .append("a", 0, &[deposited(1), deposited(2)])
        .key("k")
        .await?;
    store.append("b", 0, &[deposited(3)]).await?;
    assert!(store.erase("a").await?);
    assert!(!store.erase("a").await?);

    assert_eq!(
        number(&store, "SELECT count(*) FROM foldlog_events").await?,
        1
    );
    assert_eq!(
        number(
            &store,
            "SELECT count(coalesce(name, writers, event_type)) FROM foldlog_streams"
        )
        .await?,
        1
    );
    assert_eq!(
        store
            .append("a", 2, &[deposited(4)])
            .await
            .unwrap_err()
            .position(),
        Some(0)
    );
    assert!(
        !store
            .append("a", 0, &[deposited(4)])
            .key("k")
            .await?
            .repeated
    );
    assert_eq!(events(&store, "a").await?, [deposited(4)]);
    assert_eq!(events(&store, "b").await?, [deposited(3)]);
    Ok(())
}

#[tokio::test]
async fn a_bad_url_is_an_error_that_keeps_the_password_out() {
    for url in [
        "",
        "events.db",
        "mysql://me:secret@localhost/db",
        "me:secret",
        "postgres://me:secret@localhost:port/db",
    ] {
        let error = Store::open(url).await.unwrap_err();
        assert!(
            !format!("{error} {error:?}").contains("secret"),
            "{error:?}"
        );
    }
}
