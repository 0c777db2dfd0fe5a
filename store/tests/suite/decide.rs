use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use foldlog::ErrorKind;
use foldlog_store::{Expected, Store};
use futures_util::future::{try_join, try_join_all};

use crate::account::{Account, Overdrawn, balance, deposited, withdraw};
use crate::database::{Database, Outcome, events, on_both};

on_both!(
    a_decision_appends_its_events_or_returns_its_refusal,
    racing_decisions_keep_the_invariant,
    a_conflict_is_retried_on_the_new_state_unless_retries_are_off,
    every_decision_succeeds_against_a_writer_that_never_pauses,
    a_repeated_key_gives_the_first_answer_without_deciding,
    a_decision_on_an_erased_stream_does_not_land_in_its_successor,
    a_decision_sees_and_joins_the_callers_transaction,
);

/// Runs another writer to its end, from inside a decision.
pub(crate) fn interfere(database: &Database, writer: impl AsyncFnOnce(Store) -> Outcome + Send) {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        runtime.block_on(async { writer(database.open().await?).await })
    };
    thread::scope(|scope| scope.spawn(run).join().unwrap().unwrap());
}

async fn a_decision_appends_its_events_or_returns_its_refusal(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("a", 0, &[deposited(10)]).await?;

    let decided = store
        .decide("a", balance(), |b| withdraw(b, 4))
        .await?
        .unwrap();
    assert_eq!(decided.events, [Account::Withdrawn { amount: 4 }]);
    assert_eq!(
        (decided.state, decided.position, decided.repeated),
        (6, 2, false)
    );

    assert_eq!(
        store.decide("a", balance(), |b| withdraw(b, 7)).await?,
        Err(Overdrawn)
    );
    let nothing = store
        .decide("a", balance(), |_| Ok::<_, Overdrawn>(vec![]))
        .await?
        .unwrap();
    assert_eq!((nothing.state, nothing.position), (6, 2));
    assert_eq!(events(&store, "a").await?.len(), 2);
    Ok(())
}

async fn racing_decisions_keep_the_invariant(database: &Database) -> Outcome {
    let stores = [database.open().await?, database.open().await?];
    stores[0].append("a", 0, &[deposited(20)]).await?;
    let racers = (0..64).map(|n| {
        stores[n % 2]
            .decide("a", balance(), |b| withdraw(b, 1))
            .into_future()
    });
    let outcomes = try_join_all(racers).await?;

    let mut balances: Vec<_> = outcomes
        .into_iter()
        .flatten()
        .map(|decided| decided.state)
        .collect();
    balances.sort_unstable();
    assert_eq!(balances, Vec::from_iter(0..20));
    assert_eq!(stores[0].fold("a", balance()).await?.position, 21);
    Ok(())
}

async fn a_conflict_is_retried_on_the_new_state_unless_retries_are_off(
    database: &Database,
) -> Outcome {
    let store = database.open().await?;
    for (stream, retries, asked) in [("enough", 1, &[0, 5][..]), ("too few", 0, &[0])] {
        let mut seen = Vec::new();
        let decision = |balance: &u64| {
            seen.push(*balance);
            if seen.len() == 1 {
                interfere(database, async |other| {
                    Ok(other
                        .append(stream, Expected::Any, &[deposited(5)])
                        .await
                        .map(drop)?)
                });
            }
            withdraw(balance, *balance)
        };
        match store
            .decide(stream, balance(), decision)
            .retries(retries)
            .await
        {
            Ok(decided) => assert_eq!((stream, decided.unwrap().position), ("enough", 2)),
            Err(error) => assert_eq!((stream, error.kind()), ("too few", ErrorKind::Conflict)),
        }
        assert_eq!(seen, asked);
    }
    Ok(())
}

async fn every_decision_succeeds_against_a_writer_that_never_pauses(
    database: &Database,
) -> Outcome {
    let stores = [database.open().await?, database.open().await?];
    let done = AtomicBool::new(false);
    let write = async {
        while !done.load(Ordering::Relaxed) {
            stores[0]
                .append("a", Expected::Any, &[deposited(1)])
                .await?;
        }
        Outcome::Ok(())
    };
    let decide = async |n: usize| {
        let mut asked = 0;
        let decision = |balance: &u64| {
            asked += 1;
            withdraw(balance, 0)
        };
        stores[n % 2]
            .decide("a", balance(), decision)
            .await?
            .unwrap();
        assert!(asked <= 2, "the decision was asked {asked} times");
        Outcome::Ok(())
    };
    let decide_all = async {
        for n in 0..10 {
            decide(n).await?;
            let keyed = stores[n % 2].append("a", Expected::Any, &[deposited(1)]);
            keyed.key(&*n.to_string()).await?;
        }
        try_join_all((0..64).map(decide)).await?;
        done.store(true, Ordering::Relaxed);
        Ok(())
    };
    try_join(write, decide_all).await?;
    let stored = events(&stores[0], "a").await?;
    let decided = stored
        .iter()
        .filter(|e| matches!(e, Account::Withdrawn { .. }));
    assert_eq!(decided.count(), 74);
    Ok(())
}

async fn a_repeated_key_gives_the_first_answer_without_deciding(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("a", 0, &[deposited(10)]).await?;
    store
        .decide("a", balance(), |b| withdraw(b, 10))
        .key("k")
        .await?
        .unwrap();
    store.append("a", 2, &[deposited(3)]).await?;

    let retry = store
        .decide("a", balance(), |b| withdraw(b, 10))
        .key("k")
        .await?
        .unwrap();
    assert_eq!((retry.state, retry.position, retry.repeated), (0, 2, true));
    assert_eq!(retry.events, []);
    assert_eq!(events(&store, "a").await?.len(), 3);
    Ok(())
}

async fn a_decision_on_an_erased_stream_does_not_land_in_its_successor(
    database: &Database,
) -> Outcome {
    let store = database.open().await?;
    store.append("a", 0, &[deposited(10)]).await?;
    let decision = |balance: &u64| {
        interfere(database, async |other| {
            other.erase("a").await?;
            Ok(other.append("a", 0, &[deposited(1)]).await.map(drop)?)
        });
        withdraw(balance, 10)
    };
    let error = store.decide("a", balance(), decision).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_eq!(events(&store, "a").await?, [deposited(1)]);
    Ok(())
}

async fn a_decision_sees_and_joins_the_callers_transaction(database: &Database) -> Outcome {
    let store = database.open().await?;
    let mut transaction = store.begin().await?;
    store
        .append("a", 0, &[deposited(10)])
        .within(&mut transaction)
        .await?;
    let decided = store
        .decide("a", balance(), |b| withdraw(b, 4))
        .within(&mut transaction)
        .await?;
    assert_eq!(decided.unwrap().state, 6);
    drop(transaction);
    assert_eq!(events(&store, "a").await?, []);
    Ok(())
}
