//! The caller's transactions, and the calls that wait behind them.

use std::time::Duration;

use foldlog::ErrorKind;
use foldlog_store::{Expected, Store, Transaction};
use futures_util::TryStreamExt;
use futures_util::future::{join, join_all, try_join, try_join_all};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Acquire, SqlitePool};
use tokio::time::{sleep, timeout};

use crate::account::{Account, balance, deposited};
use crate::database::{Database, Outcome, events, execute, execute_within, on_both};

on_both!(
    a_transaction_that_the_database_gave_up_does_not_commit,
    a_commit_fails_if_a_cancelled_savepoint_took_the_transaction_with_it,
    reads_can_join_a_transaction_and_see_its_writes,
    a_transaction_reads_while_many_appends_wait_for_it,
    more_transactions_than_connections_each_read_and_append,
);

async fn a_transaction_that_the_database_gave_up_does_not_commit(database: &Database) -> Outcome {
    let store = database.open().await?;
    execute(&store, "CREATE TABLE own (n bigint NOT NULL)").await?;
    let failing = if database.is_postgres() {
        "INSERT INTO own VALUES (NULL)"
    } else {
        "INSERT OR ROLLBACK INTO own VALUES (NULL)"
    };
    for appends_again in [false, true] {
        let mut transaction = store.begin().await?;
        let append = |stream| store.append(stream, 0, &[deposited(1)]);
        append("a").within(&mut transaction).await?;
        execute_within(&mut transaction, failing).await.unwrap_err();
        if appends_again {
            append("b").within(&mut transaction).await.unwrap_err();
        }
        let error = transaction.commit().await.unwrap_err();
        assert!(error.to_string().contains("rolled this"), "{error}");
        assert_eq!(events(&store, "a").await?, []);
        assert_eq!(events(&store, "b").await?, []);
    }
    Ok(())
}

async fn a_commit_fails_if_a_cancelled_savepoint_took_the_transaction_with_it(
    database: &Database,
) -> Outcome {
    let store = database.open().await?;
    let mut transaction = store.begin().await?;
    let append = store.append("a", 0, &[deposited(1)]);
    append.within(&mut transaction).await?;
    // sqlx rolls back twice for a savepoint that is cancelled as it begins.
    match &mut transaction {
        Transaction::Postgres(tx) => drop(futures_util::FutureExt::now_or_never(tx.begin())),
        Transaction::Sqlite(tx) => drop(futures_util::FutureExt::now_or_never(tx.begin())),
        _ => unreachable!(),
    }
    let committed = transaction.commit().await.is_ok();
    assert_eq!(events(&store, "a").await?.len(), usize::from(committed));
    Ok(())
}

async fn reads_can_join_a_transaction_and_see_its_writes(database: &Database) -> Outcome {
    for store in [
        database.open().await?,
        Store::open("sqlite::memory:").await?,
    ] {
        store.append("a", 0, &[deposited(1)]).await?;
        // A handler's future must be `Send`.
        let handler = tokio::spawn(async move {
            let mut tx = store.begin().await?;
            let append = store.append("a", 1, &[deposited(2), deposited(4)]);
            append.within(&mut tx).await?;
            let folded = store.fold_within(&mut tx, "a", balance()).await?;
            assert_eq!((folded.state, folded.position), (7, 3));
            let read = store.read_within::<Account>(&mut tx, "a", 1);
            let positions: Vec<_> = read.map_ok(|e| e.position).try_collect().await?;
            assert_eq!(positions, [2, 3]);
            drop(tx);
            events(&store, "a").await
        });
        assert_eq!(handler.await??, [deposited(1)]);
    }
    Ok(())
}

async fn a_transaction_reads_while_many_appends_wait_for_it(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("other", 0, &[deposited(5)]).await?;
    let mut transaction = store.begin().await?;
    let append = || store.append("a", Expected::Any, &[deposited(1)]);
    append().within(&mut transaction).await?;

    let waiting = try_join_all((0..16).map(|_| append().into_future()));
    let read = async {
        sleep(Duration::from_millis(300)).await;
        assert_eq!(store.fold("other", balance()).await?.state, 5);
        execute(&store, "SELECT 'the pool has room for queries of your own'").await?;
        if database.is_postgres() {
            store.append("other", 1, &[deposited(1)]).await?;
        }
        transaction.commit().await
    };
    try_join(waiting, read).await?;
    assert_eq!(store.fold("a", balance()).await?.state, 17);
    Ok(())
}

async fn more_transactions_than_connections_each_read_and_append(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("other", 0, &[deposited(5)]).await?;
    let task = async |_| {
        let mut transaction = store.begin().await?;
        // Meanwhile the others take every connection that they can.
        sleep(Duration::from_millis(20)).await;
        let amount = store.fold("other", balance()).await?.state;
        let append = store.append("a", Expected::Any, &[deposited(amount)]);
        append.within(&mut transaction).await?;
        transaction.commit().await
    };
    try_join_all((0..20).map(task)).await?;
    assert_eq!(store.fold("a", balance()).await?.state, 100);
    Ok(())
}

#[tokio::test]
async fn on_sqlite_each_waiting_writer_fails_by_its_own_deadline_and_reads_go_on() -> Outcome {
    let database = Database::sqlite()?;
    let holder = database.open().await?;
    let options = database.url.parse::<SqliteConnectOptions>()?;
    let pool = SqlitePool::connect_with(options.busy_timeout(Duration::from_secs(1))).await?;
    let store = Store::from_pool(pool.clone()).await?;
    store.append("a", 0, &[deposited(1)]).await?;

    let transaction = holder.begin().await?;
    let write = async |n: u64| {
        sleep(Duration::from_millis(10 * n)).await;
        store.append("a", Expected::Any, &[deposited(1)]).await
    };
    let read = async {
        sleep(Duration::from_millis(500)).await;
        store.fold("a", balance()).await
    };
    // One deadline after another would take 30 seconds.
    let both = join(join_all((0..30).map(write)), read);
    let (written, read) = timeout(Duration::from_secs(15), both).await?;
    assert_eq!(read?.state, 1);
    for error in written.into_iter().map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.to_string().contains("locked"), "{error}");
    }
    assert!(pool.size() < 6, "the writers took {}", pool.size());

    drop(transaction);
    let after = store.append("a", Expected::Any, &[deposited(1)]).await?;
    assert_eq!(after.position, 2, "a writer that had failed wrote later");
    Ok(())
}
