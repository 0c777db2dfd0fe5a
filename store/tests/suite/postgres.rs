//! What only PostgreSQL can get wrong, since it has several writers and a network.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use foldlog::ErrorKind;
use foldlog_store::{Pool, Store};
use futures_util::future::{try_join, try_join_all};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Executor, PgPool};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::account::{Account, deposited, noted};
use crate::database::{
    Database, Outcome, PATIENCE, Server, events, execute, execute_within, is_idle, next, number,
    output, take,
};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_transaction_that_commits_late_is_not_skipped() -> Outcome {
    let database = Database::postgres().await?;
    let pool = PgPool::connect(&database.url).await?;
    let store = Store::from_pool(pool.clone()).await?;
    let mut subscription = store
        .subscribe::<Account>("c")
        .poll_every(Duration::from_secs(3600));

    let mut first = pool.begin().await?;
    store
        .append("a", 0, &[deposited(1), deposited(2)])
        .within(&mut first)
        .await?;
    store.append("b", 0, &[deposited(3)]).await?;
    assert_eq!(take(&mut subscription, 1).await?, ["b@1"]);

    let commit = async {
        tokio::time::sleep(Duration::from_millis(300)).await;
        Ok(first.commit().await?)
    };
    assert_eq!(
        try_join(take(&mut subscription, 2), commit).await?.0,
        ["a@1", "a@2"]
    );
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn neither_a_rollback_nor_an_open_transaction_holds_up_events() -> Outcome {
    let store = Database::postgres().await?.open().await?;
    let mut open = [
        Database::postgres().await?.open().await?.begin().await?,
        store.begin().await?,
    ];
    for transaction in &mut open {
        execute_within(transaction, "SELECT pg_current_xact_id()").await?;
    }
    let mut subscription = store.subscribe::<Account>("c");

    let mut first = store.begin().await?;
    store
        .append("a", 0, &[deposited(1)])
        .within(&mut first)
        .await?;
    store.append("b", 0, &[deposited(2)]).await?;
    assert_eq!(take(&mut subscription, 1).await?, ["b@1"]);
    drop(first);
    store.append("b", 1, &[deposited(3)]).await?;
    assert_eq!(take(&mut subscription, 1).await?, ["b@2"]);
    assert!(is_idle(&mut subscription).await);
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_stream_stays_in_order_when_an_early_transaction_appends_late() -> Outcome {
    let store = Database::postgres().await?.open().await?;
    let mut early = store.begin().await?;
    store
        .append("other", 0, &[deposited(1)])
        .within(&mut early)
        .await?;
    store.append("a", 0, &[deposited(2)]).await?;
    store
        .append("a", 1, &[deposited(3)])
        .within(&mut early)
        .await?;
    early.commit().await?;
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 3).await?,
        ["other@1", "a@1", "a@2"]
    );
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_databases_own_defaults_change_neither_conflicts_nor_durability() -> Outcome {
    let database = Database::postgres().await?;
    let defaults = "DO $$ BEGIN
        EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation = serializable', current_database());
        EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database());
    END $$";
    database.prepare(defaults).await?;
    crate::append::one_of_several_writers_wins_and_the_rest_get_the_same_conflict(&database)
        .await?;

    let store = database.open().await?;
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 20).await?.len(),
        20
    );
    let durable = "SELECT count(*) WHERE current_setting('synchronous_commit') = 'on'";
    assert_eq!(number(&store, durable).await?, 1);
    Ok(())
}

/// Relays one connection. The first request to hold `marker` reaches the server, and then the
/// connection closes in place of the reply.
async fn relay(mut client: TcpStream, port: u16, marker: &str, armed: Arc<AtomicBool>) -> Outcome {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    let (mut request, mut reply, mut cut) = ([0; 8192], [0; 8192], false);
    loop {
        tokio::select! {
            read = client.read(&mut request) => {
                let request @ [_, ..] = &request[..read?] else { return Ok(()) };
                cut |= String::from_utf8_lossy(request).contains(marker) && armed.swap(false, Ordering::SeqCst);
                server.write_all(request).await?;
            }
            read = server.read(&mut reply) => match &reply[..read?] {
                reply @ [_, ..] if !cut => client.write_all(reply).await?,
                _ => return Ok(()),
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_connection_that_drops_after_the_commit_leaves_one_copy() -> Outcome {
    let database = Database::postgres().await?;
    let options: PgConnectOptions = database.url.parse()?;
    let (listener, port) = (TcpListener::bind("127.0.0.1:0").await?, options.get_port());
    let pool = PgPool::connect_lazy_with(options.port(listener.local_addr()?.port()));
    tokio::spawn(async move {
        let armed = Arc::new(AtomicBool::new(true));
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, port, "cut here", armed.clone()));
        }
    });
    let store = Store::from_pool(pool).await?;

    let batch = [noted("cut here")];
    assert_eq!(
        store
            .append("a", 0, &batch)
            .key("k")
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Io
    );
    assert!(store.append("a", 0, &batch).key("k").await?.repeated);
    assert_eq!(events(&store, "a").await?, batch);
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_cursor_resumes_after_a_restore_into_a_new_cluster() -> Outcome {
    let old = Database::postgres().await?;
    let store = old.open().await?;
    // Takes the old cluster's transaction ids well past the new one's.
    let burn =
        "DO $$ BEGIN FOR n IN 1..3000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$";
    execute(&store, burn).await?;
    store.append("a", 0, &[deposited(1)]).await?;
    take(&mut store.subscribe::<Account>("c"), 1).await?;
    store.append("a", 1, &[deposited(2)]).await?;
    take(&mut store.subscribe::<Account>("ahead"), 2).await?;
    store.append("a", 2, &[deposited(3)]).await?;

    let (new, dump) = (Server::start()?, old.folder.path().join("dump"));
    output(
        Command::new("pg_dump")
            .args(["--format=custom", &old.url, "--file"])
            .arg(&dump),
    )?;
    output(
        Command::new("pg_restore")
            .args(["--dbname", &new.url])
            .arg(&dump),
    )?;

    let store = Store::open(&new.url).await?;
    store.append("a", 3, &[deposited(4)]).await?;
    store.append("b", 0, &[deposited(5)]).await?;
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 4).await?,
        ["a@2", "a@3", "a@4", "b@1"]
    );
    assert!(execute(&store, "DELETE FROM foldlog_events").await.is_err());
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_subscriber_that_lost_its_connection_stands_by() -> Outcome {
    let store = Database::postgres().await?.open().await?;
    store.append("a", 0, &[deposited(1)]).await?;
    let (mut first, mut second) = (
        store.subscribe::<Account>("c"),
        store.subscribe::<Account>("c"),
    );
    drop(next(&mut first).await?);
    let cut = "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_database ON oid = database
               WHERE locktype = 'advisory' AND datname = current_database()";
    execute(&store, cut).await?;

    drop(next(&mut second).await?);
    let error = tokio::time::timeout(PATIENCE, first.next())
        .await?
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(is_idle(&mut first).await);
    drop(second);
    assert_eq!(take(&mut first, 1).await?, ["a@1"]);
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn each_schema_holds_a_store_of_its_own() -> Outcome {
    let database = Database::postgres().await?;
    database.prepare("CREATE SCHEMA tenant").await?;
    let public = database.open().await?;
    let options = sqlx::postgres::PgPoolOptions::new().after_connect(|connection, _| {
        Box::pin(async {
            connection
                .execute("SET search_path = tenant, public")
                .await
                .map(drop)
        })
    });
    let tenant = Store::from_pool(options.connect(&database.url).await?).await?;
    public.append("a", 0, &[deposited(1)]).await?;
    tenant.append("b", 0, &[deposited(2)]).await?;

    let mut subscriptions = [public.subscribe::<Account>("c"), tenant.subscribe("c")];
    assert_eq!(take(&mut subscriptions[0], 1).await?, ["a@1"]);
    assert_eq!(take(&mut subscriptions[1], 1).await?, ["b@1"]);
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn erasing_waits_for_an_append_in_progress_and_takes_its_events_too() -> Outcome {
    let store = Database::postgres().await?.open().await?;
    store.append("a", 0, &[deposited(1)]).await?;
    let mut transaction = store.begin().await?;
    store
        .append("a", 1, &[deposited(2)])
        .within(&mut transaction)
        .await?;
    let commit = async {
        tokio::time::sleep(Duration::from_millis(300)).await;
        transaction.commit().await
    };
    try_join(store.erase("a"), commit).await?;
    assert_eq!(
        number(&store, "SELECT count(*) FROM foldlog_events").await?,
        0
    );
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_planners_statistics_keep_nothing_of_an_erased_stream() -> Outcome {
    let store = Database::postgres().await?.open().await?;
    for (stream, position) in [("secret", 0), ("secret", 1), ("kept", 0)] {
        let key = format!("{stream} {position}");
        store
            .append(stream, position, &[noted(stream)])
            .key(&*key)
            .await?;
    }
    execute(&store, "ANALYZE").await?;
    store.erase("secret").await?;
    let samples = "SELECT count(*) FROM pg_stats AS s WHERE tablename ^@ 'foldlog' AND s::text ~";
    assert_eq!(number(&store, &format!("{samples} 'noted'")).await?, 1);
    assert_eq!(number(&store, &format!("{samples} 'secret'")).await?, 0);
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_busy_writer_does_not_keep_the_last_connection_from_others() -> Outcome {
    let store = Database::postgres().await?.open().await?;
    let Pool::Postgres(pool) = store.pool() else {
        unreachable!()
    };
    let others =
        try_join_all((1..pool.options().get_max_connections()).map(|_| pool.acquire())).await?;
    let mut position = store.append("a", 0, &[deposited(1)]).await?.position;
    let write = async {
        loop {
            position = store.append("a", position, &[deposited(1)]).await?.position;
        }
    };
    tokio::select! {
        failed = write => return failed,
        acquired = pool.acquire() => drop(acquired?),
    }
    drop(others);
    store.fold("a", crate::account::balance()).await?;
    Ok(tokio::time::timeout(PATIENCE, pool.close()).await?)
}
