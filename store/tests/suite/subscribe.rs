use std::time::Duration;

use foldlog::ErrorKind;
use foldlog_store::{Expected, Store};
use futures_util::future::{try_join, try_join_all};

use crate::account::{Account, Foreign, deposited};
use crate::database::{
    Database, Outcome, execute, execute_within, is_idle, next, number, on_both, take,
};

on_both!(
    a_cursor_resumes_where_it_was_committed,
    a_cursor_commits_and_rolls_back_with_the_read_model,
    one_subscriber_is_active_and_a_stale_one_cannot_commit,
    an_append_wakes_a_subscriber_without_polling,
    a_prefix_leaves_out_other_streams,
    each_prefix_adds_its_streams,
    a_late_move_over_other_streams_does_not_fail_a_delivery,
    a_delivery_fails_once_one_of_its_streams_is_erased,
    an_erasure_waits_for_a_read_model_that_has_taken_its_events,
    an_event_that_does_not_decode_stops_the_cursor,
    an_open_transactions_events_arrive_if_and_when_it_commits,
    every_cursor_sees_racing_transactions_once_and_in_one_order,
    a_cursor_misses_nothing_after_the_newest_stream_is_erased,
);

async fn a_cursor_resumes_where_it_was_committed(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("a", 0, &[deposited(1), deposited(2)]).await?;
    store.append("b", 0, &[deposited(3)]).await?;
    let mut subscription = store.subscribe::<Account>("c");
    assert_eq!(next(&mut subscription).await?.events().len(), 3);
    assert_eq!(
        take(&mut subscription, 3).await?,
        ["a@1", "a@2", "b@1"],
        "uncommitted, they come again"
    );
    assert!(is_idle(&mut subscription).await);
    drop(subscription);

    store.append("a", 2, &[deposited(4)]).await?;
    let reopened = database.open().await?;
    assert_eq!(
        take(&mut reopened.subscribe::<Account>("c"), 1).await?,
        ["a@3"]
    );
    assert_eq!(
        take(&mut reopened.subscribe::<Account>("new"), 4).await?,
        ["a@1", "a@2", "b@1", "a@3"]
    );
    Ok(())
}

async fn a_cursor_commits_and_rolls_back_with_the_read_model(database: &Database) -> Outcome {
    let store = database.open().await?;
    execute(&store, "CREATE TABLE model (n bigint)").await?;
    store.append("a", 0, &[deposited(1)]).await?;
    let mut subscription = store.subscribe::<Account>("c");
    for commit in [false, true] {
        let delivery = next(&mut subscription).await?;
        let mut transaction = store.begin().await?;
        delivery.commit_within(&mut transaction).await?;
        execute_within(&mut transaction, "INSERT INTO model VALUES (1)").await?;
        if commit {
            transaction.commit().await?;
        }
    }
    assert!(is_idle(&mut subscription).await);
    assert_eq!(number(&store, "SELECT count(*) FROM model").await?, 1);
    Ok(())
}

async fn one_subscriber_is_active_and_a_stale_one_cannot_commit(database: &Database) -> Outcome {
    takes_over(&database.open().await?, &database.open().await?).await
}

pub(crate) async fn takes_over(one: &Store, other: &Store) -> Outcome {
    one.append("a", 0, &[deposited(1)]).await?;
    let (mut active, mut standby) = (
        one.subscribe::<Account>("c"),
        other.subscribe::<Account>("c"),
    );
    let stale = next(&mut active).await?;
    assert!(is_idle(&mut standby).await);

    drop(active);
    assert_eq!(take(&mut standby, 1).await?, ["a@1"]);
    assert_eq!(
        stale.commit().await.unwrap_err().kind(),
        ErrorKind::Conflict
    );
    Ok(())
}

async fn an_append_wakes_a_subscriber_without_polling(database: &Database) -> Outcome {
    let store = database.open().await?;
    let writer = if database.is_postgres() {
        database.open().await?
    } else {
        store.clone()
    };
    let mut subscription = store
        .subscribe::<Account>("c")
        .poll_every(Duration::from_secs(3600));
    let append = async {
        // The pauses let the subscriber fall asleep, and the bursts fall within one notification.
        for pause in [300, 0, 0, 100, 1, 2, 5, 100, 0, 10] {
            tokio::time::sleep(Duration::from_millis(pause)).await;
            writer.append("a", Expected::Any, &[deposited(1)]).await?;
        }
        Ok(())
    };
    assert_eq!(
        try_join(take(&mut subscription, 10), append).await?.0.len(),
        10
    );
    Ok(())
}

async fn a_prefix_leaves_out_other_streams(database: &Database) -> Outcome {
    let store = database.open().await?;
    store
        .append("éx-1", 0, &vec![Foreign::Frozen; 1200])
        .await?;
    store.append("É_-1", 0, &[Foreign::Frozen]).await?;
    store.append("é_-1", 0, &[deposited(1)]).await?;
    assert_eq!(
        take(&mut store.subscribe::<Account>("c").prefix("é_"), 1).await?,
        ["é_-1@1"]
    );
    Ok(())
}

async fn each_prefix_adds_its_streams(database: &Database) -> Outcome {
    let store = database.open().await?;
    for stream in ["a-1", "c-1", "b-1"] {
        store.append(stream, 0, &[deposited(1)]).await?;
    }
    let mut both = store.subscribe::<Account>("c").prefix("a-").prefix("b-");
    assert_eq!(take(&mut both, 2).await?, ["a-1@1", "b-1@1"]);
    Ok(())
}

async fn a_late_move_over_other_streams_does_not_fail_a_delivery(database: &Database) -> Outcome {
    let store = database.open().await?;
    store
        .append("other", 0, &[deposited(1), deposited(2)])
        .await?;
    store.append("own", 0, &[deposited(3)]).await?;
    let delivery = next(&mut store.subscribe::<Account>("c").prefix("own")).await?;
    // This is what a `next` that was cancelled before "own" had events may still commit.
    execute(&store, "UPDATE foldlog_cursors SET sequence = 2").await?;
    delivery.commit().await?;
    assert_eq!(
        delivery.commit().await.unwrap_err().kind(),
        ErrorKind::Conflict
    );
    Ok(())
}

async fn a_delivery_fails_once_one_of_its_streams_is_erased(database: &Database) -> Outcome {
    let store = database.open().await?;
    for stream in ["own-secret", "own-kept", "other"] {
        store.append(stream, 0, &[deposited(1)]).await?;
    }
    let mut subscription = store.subscribe::<Account>("c").prefix("own-");
    let delivery = next(&mut subscription).await?;
    store.erase("own-secret").await?;
    store.append("own-secret", 0, &[deposited(2)]).await?;

    let mut transaction = store.begin().await?;
    let joined = delivery.commit_within(&mut transaction).await;
    drop(transaction);
    for committed in [joined, delivery.commit().await] {
        assert_eq!(committed.unwrap_err().kind(), ErrorKind::Conflict);
    }
    let delivery = next(&mut subscription).await?;
    let delivered = delivery
        .events()
        .iter()
        .map(|e| (&*e.stream, e.event.clone()));
    assert_eq!(
        Vec::from_iter(delivered),
        [("own-kept", deposited(1)), ("own-secret", deposited(2))]
    );
    store.erase("other").await?;
    Ok(delivery.commit().await?)
}

async fn an_erasure_waits_for_a_read_model_that_has_taken_its_events(
    database: &Database,
) -> Outcome {
    let store = database.open().await?;
    execute(&store, "CREATE TABLE model (stream text)").await?;
    store.append("a", 0, &[deposited(1)]).await?;
    let delivery = next(&mut store.subscribe::<Account>("c")).await?;
    let mut transaction = store.begin().await?;
    delivery.commit_within(&mut transaction).await?;
    execute_within(&mut transaction, "INSERT INTO model VALUES ('a')").await?;
    if database.is_postgres() {
        // Appends do not wait for it.
        store.append("a", Expected::Any, &[deposited(2)]).await?;
        store.append("a", 2, &[deposited(3)]).await?;
    }

    let forget = async {
        store.erase("a").await?;
        Ok(execute(&store, "DELETE FROM model").await?)
    };
    let commit = async {
        tokio::time::sleep(Duration::from_millis(300)).await;
        transaction.commit().await
    };
    try_join(forget, commit).await?;
    assert_eq!(number(&store, "SELECT count(*) FROM model").await?, 0);
    Ok(())
}

async fn an_event_that_does_not_decode_stops_the_cursor(database: &Database) -> Outcome {
    let store = database.open().await?;
    let good = Foreign::Deposited { cents: 1 };
    store
        .append("a", 0, &[good.clone(), Foreign::Frozen, good])
        .await?;
    let mut old = store.subscribe::<Account>("c");
    assert_eq!(take(&mut old, 1).await?, ["a@1"]);
    for _ in 0..2 {
        let error = old.next().await.unwrap_err();
        assert_eq!(
            (error.kind(), error.stream(), error.position()),
            (ErrorKind::UnknownKind, Some("a"), Some(2))
        );
    }
    assert_eq!(
        take(&mut store.subscribe::<Foreign>("c"), 2).await?,
        ["a@2", "a@3"]
    );
    Ok(())
}

/// SQLite has one writer at a time, so there the later append waits. `postgres.rs` has the cases in
/// which it overtakes.
async fn an_open_transactions_events_arrive_if_and_when_it_commits(database: &Database) -> Outcome {
    let store = database.open().await?;
    let mut subscription = store.subscribe::<Account>("c");
    for (stream, commit, count) in [("a", true, 2), ("b", false, 1)] {
        assert!(is_idle(&mut subscription).await);
        let mut first = store.begin().await?;
        store
            .append(stream, 0, &[deposited(1)])
            .within(&mut first)
            .await?;
        let second = async { Ok(store.append(stream, Expected::Any, &[deposited(2)]).await?) };
        let finish = async {
            assert!(is_idle(&mut subscription).await);
            if commit {
                first.commit().await?
            } else {
                drop(first)
            }
            take(&mut subscription, count).await
        };
        let (_, places) = try_join(second, finish).await?;
        assert_eq!(
            places,
            Vec::from_iter((1..=count).map(|n| format!("{stream}@{n}")))
        );
    }
    Ok(())
}

async fn every_cursor_sees_racing_transactions_once_and_in_one_order(
    database: &Database,
) -> Outcome {
    let store = database.open().await?;
    let writer = async |seed: u64| -> Outcome {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut committed = 0;
        while committed < 25 {
            let mut transaction = store.begin().await?;
            tokio::time::sleep(Duration::from_millis(random.u64(..2))).await;
            let stream = ["a", "b", "c", "d", "e"][committed % 5];
            store
                .append(stream, Expected::Any, &[deposited(1), deposited(2)])
                .within(&mut transaction)
                .await?;
            tokio::time::sleep(Duration::from_millis(random.u64(..3))).await;
            if random.u8(..4) > 0 {
                transaction.commit().await?;
                committed += 1;
            }
        }
        Ok(())
    };
    let subscriber = async |name: &str| {
        take(
            &mut store
                .subscribe::<Account>(name)
                .poll_every(Duration::from_millis(1)),
            200,
        )
        .await
    };
    let (_, seen) = try_join(
        try_join_all((0..4).map(writer)),
        try_join_all(["x", "y", "z"].map(subscriber)),
    )
    .await?;

    assert!(seen.iter().all(|places| *places == seen[0]));
    for stream in ["a", "b", "c", "d", "e"] {
        let places = seen[0]
            .iter()
            .filter(|place| place.starts_with(stream))
            .cloned();
        assert_eq!(
            Vec::from_iter(places),
            Vec::from_iter((1..=40).map(|n| format!("{stream}@{n}")))
        );
    }
    Ok(())
}

async fn a_cursor_misses_nothing_after_the_newest_stream_is_erased(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("kept", 0, &[deposited(1)]).await?;
    store
        .append("newest", 0, &[deposited(2), deposited(3)])
        .await?;
    take(&mut store.subscribe::<Account>("c"), 3).await?;
    store.append("newest", 2, &[deposited(4)]).await?;

    store.erase("newest").await?;
    store.append("kept", 1, &[deposited(5)]).await?;
    store.append("newest", 0, &[deposited(6)]).await?;
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 2).await?,
        ["kept@2", "newest@1"]
    );
    assert_eq!(
        take(&mut store.subscribe::<Account>("new"), 3).await?,
        ["kept@1", "kept@2", "newest@1"]
    );
    Ok(())
}
