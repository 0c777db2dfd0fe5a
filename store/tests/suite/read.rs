use std::time::{Duration, SystemTime};

use foldlog::{ErrorKind, EventSourced, Fold, Log, Unknown, jsonl};
use foldlog_store::Recorded;
use futures_util::{StreamExt, TryStreamExt};

use crate::account::{Account, Foreign, balance, deposited, noted};
use crate::database::{Database, Outcome, events, execute, next, on_both};

on_both!(
    a_fold_gives_the_state_and_the_position_of_the_whole_stream,
    old_versions_are_upcast_on_every_read_path,
    every_read_and_delivery_gives_the_time_of_each_event,
    a_fold_does_not_fetch_the_kinds_that_it_does_not_read,
    a_fold_does_not_fetch_the_nested_kinds_that_it_does_not_read,
    an_unknown_kind_or_a_newer_version_is_a_located_error,
    an_unknown_variant_keeps_other_kinds,
    a_position_counts_stored_events_when_an_upcaster_splits_or_drops_one,
    long_streams_and_large_events_come_whole,
    a_stream_that_is_erased_during_a_read_is_an_error,
);

async fn a_fold_gives_the_state_and_the_position_of_the_whole_stream(
    database: &Database,
) -> Outcome {
    let store = database.open().await?;
    let empty = store.fold("a", balance()).await?;
    assert_eq!((empty.state, empty.position), (0, 0));

    let batch = [
        deposited(10),
        Account::Withdrawn { amount: 3 },
        noted("skipped, yet counted"),
    ];
    store.append("a", 0, &batch).await?;
    store.append("b", 0, &[deposited(100)]).await?;
    let folded = store.fold("a", balance()).await?;
    assert_eq!((folded.state, folded.position), (7, 3));

    let count = Fold::new(0).on(|count: u32, _: &Account| count + 1);
    let spawned = tokio::spawn(async move { store.fold("a", (balance(), count)).await });
    assert_eq!(spawned.await??.state, (7, 3));
    Ok(())
}

async fn old_versions_are_upcast_on_every_read_path(database: &Database) -> Outcome {
    let store = database.open().await?;
    store
        .append("a", 0, &[Foreign::Deposited { cents: 5 }])
        .await?;
    assert_eq!(store.fold("a", balance()).await?.state, 5);
    assert_eq!(events(&store, "a").await?, [deposited(5)]);
    assert_eq!(
        next(&mut store.subscribe::<Account>("c")).await?.events()[0].event,
        deposited(5)
    );
    Ok(())
}

async fn every_read_and_delivery_gives_the_time_of_each_event(database: &Database) -> Outcome {
    let store = database.open().await?;
    let path = database.folder.path().join("a.jsonl");
    let log = Log::<Account>::open(&path)?;
    for amount in 0..3 {
        log.append(&deposited(amount))?;
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    let logged = jsonl::open::<Account>(&path)?.records();
    let logged = logged.map(|record| record.map(|record| record.time));
    let logged: Vec<_> = logged.collect::<Result<_, _>>()?;
    store.import::<Account>("a", &path).await?;
    let before = SystemTime::now() - Duration::from_millis(1);
    store.append("a", 3, &[deposited(3)]).await?;
    let during_append = before..=SystemTime::now();

    let read: Vec<Recorded<Account>> = store.read("a").try_collect().await?;
    let times = Vec::from_iter(read.iter().map(|record| record.time));
    assert_eq!(times[..3], logged);
    assert!(times[3].is_some_and(|time| during_append.contains(&time)));

    let after: Vec<Recorded<Account>> = store.read_after("a", 2).try_collect().await?;
    assert_eq!(after, read[2..]);
    let mut transaction = store.begin().await?;
    let within = store.read_within::<Account>(&mut transaction, "a", 0);
    assert_eq!(within.try_collect::<Vec<_>>().await?, read);
    transaction.commit().await?;
    assert_eq!(
        next(&mut store.subscribe::<Account>("c")).await?.events(),
        read
    );
    Ok(())
}

async fn a_fold_does_not_fetch_the_kinds_that_it_does_not_read(database: &Database) -> Outcome {
    let store = database.open().await?;
    store
        .append("a", 0, &[deposited(1), Account::Withdrawn { amount: 1 }])
        .await?;
    store
        .append("a", 2, &[Foreign::Remarked { text: 1 }])
        .await?;
    // Any decoder that was given this row would fail.
    let plant = if database.is_postgres() {
        "INSERT INTO foldlog_events (stream, position, kind, version, data)
         SELECT id, 4, 'noted', 1, 'not JSON' FROM foldlog_streams"
    } else {
        "INSERT INTO foldlog_events (slot, stream, position, kind, version, data)
         SELECT (id << 32) + 4, id, 4, 'noted', 1, 'not JSON' FROM foldlog_streams"
    };
    execute(&store, plant).await?;
    execute(&store, "UPDATE foldlog_streams SET position = 4").await?;
    store.append("a", 4, &[deposited(2)]).await?;

    assert_eq!(store.fold("a", balance()).await?.state, 2);
    let all = Fold::new(()).on(|(), _: &Account| ());
    let error = store.fold("a", all).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.position()),
        (ErrorKind::WrongShape, Some(3))
    );
    Ok(())
}

async fn a_fold_does_not_fetch_the_nested_kinds_that_it_does_not_read(
    database: &Database,
) -> Outcome {
    #[derive(EventSourced)]
    #[serde(tag = "feature")]
    enum Before {
        Bank(Money),
    }
    #[derive(EventSourced)]
    #[serde(tag = "feature")]
    enum App {
        #[event(nested)]
        Bank(Money),
    }
    #[derive(EventSourced)]
    enum Money {
        Paid { cents: u64 },
        Noted,
    }
    let store = database.open().await?;
    let before = [Money::Paid { cents: 1 }, Money::Noted].map(Before::Bank);
    store.append("a", 0, &before).await?;
    let after = [Money::Paid { cents: 2 }, Money::Noted].map(App::Bank);
    store.append("a", 2, &after).await?;
    // This copies the one row that has the full name, with text that any decoder would fail on.
    let plant = if database.is_postgres() {
        "INSERT INTO foldlog_events (stream, position, kind, version, data)
         SELECT stream, 5, kind, version, 'not JSON' FROM foldlog_events WHERE kind = 'Bank/Noted'"
    } else {
        "INSERT INTO foldlog_events (slot, stream, position, kind, version, data)
         SELECT slot + 1, stream, 5, kind, version, 'not JSON' FROM foldlog_events
         WHERE kind = 'Bank/Noted'"
    };
    execute(&store, plant).await?;
    execute(&store, "UPDATE foldlog_streams SET position = 5").await?;

    let paid = Fold::<App, u64>::new(0).on(|sum: u64, paid: money::Paid| sum + paid.cents);
    assert_eq!(store.fold("a", paid).await?.state, 3);
    let all = Fold::<App, ()>::new(()).on(|(), _: app::Bank| ());
    assert_eq!(store.fold("a", all).await.unwrap_err().position(), Some(5));
    Ok(())
}

async fn an_unknown_kind_or_a_newer_version_is_a_located_error(database: &Database) -> Outcome {
    let store = database.open().await?;
    let cases = [
        ("frozen", Foreign::Frozen, ErrorKind::UnknownKind),
        (
            "noted",
            Foreign::Noted { pinned: true },
            ErrorKind::NewerVersion,
        ),
    ];
    for (stream, event, kind) in cases {
        let good = Foreign::Deposited { cents: 1 };
        store
            .append(stream, 0, &[good.clone(), event, good])
            .await?;

        let mut read: Vec<_> = store.read::<Account>(stream).collect().await;
        assert_eq!(read.len(), 2, "nothing follows the error");
        for error in [
            read.remove(1).unwrap_err(),
            store.fold(stream, balance()).await.unwrap_err(),
        ] {
            assert_eq!(
                (error.kind(), error.stream(), error.position()),
                (kind, Some(stream), Some(2))
            );
            assert!(
                error.to_string().contains(&format!("`{stream}`")),
                "{error}"
            );
        }
    }
    Ok(())
}

async fn an_unknown_variant_keeps_other_kinds(database: &Database) -> Outcome {
    #[derive(Debug, EventSourced)]
    enum Open {
        Known,
        #[event(unknown)]
        Other(Unknown),
    }
    let store = database.open().await?;
    let odd: Open = serde_json::from_str(r#"{"type":"a\u0000b","z":1,"a":2}"#)?;
    store.append("a", 0, &[Open::Known, odd]).await?;

    let last = store
        .read_after::<Open>("a", 1)
        .try_next()
        .await?
        .ok_or("no event")?;
    assert!(matches!(last.event, Open::Other(other) if other.kind() == "a\0b"));
    let known = Fold::new(0).on(|count: u32, _: open::Known| count + 1);
    assert_eq!(store.fold::<Open, _>("a", known).await?.state, 1);
    Ok(())
}

async fn a_position_counts_stored_events_when_an_upcaster_splits_or_drops_one(
    database: &Database,
) -> Outcome {
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(retired(#[serde(rename = "deposited")] Deposited { cents: u64 }, with = into_coins))]
    enum Coins {
        Coin,
    }
    fn into_coins(old: coins::DepositedV1) -> Vec<coins::Versioned> {
        (0..old.cents).map(|_| coins::CoinV1.into()).collect()
    }
    let store = database.open().await?;
    store
        .append(
            "a",
            0,
            &[2, 0, 1, 0].map(|cents| Foreign::Deposited { cents }),
        )
        .await?;

    let positions: Vec<_> = store
        .read::<Coins>("a")
        .map_ok(|e| e.position)
        .try_collect()
        .await?;
    assert_eq!(positions, [1, 1, 3]);
    let count = Fold::new(0).on(|count: u32, _: coins::Coin| count + 1);
    let folded = store.fold::<Coins, _>("a", count).await?;
    assert_eq!((folded.state, folded.position), (3, 4));
    Ok(())
}

async fn long_streams_and_large_events_come_whole(database: &Database) -> Outcome {
    let store = database.open().await?;
    let mut all = vec![noted(&"x".repeat(10 << 20))];
    all.extend((0..2500).map(deposited));
    store.append("a", 0, &all).await?;

    assert!(events(&store, "a").await? == all);
    let notes =
        Fold::new(0).on(|sum: usize, event: crate::account::account::Noted| sum + event.text.len());
    assert_eq!(
        store.fold("a", (balance(), notes)).await?.state,
        (2499 * 1250, 10 << 20)
    );
    let tail: Vec<_> = store
        .read_after::<Account>("a", 2499)
        .map_ok(|e| e.position)
        .try_collect()
        .await?;
    assert_eq!(tail, [2500, 2501]);
    assert_eq!(store.read_after::<Account>("a", u64::MAX).count().await, 0);

    let (mut subscription, mut delivered) = (store.subscribe::<Account>("c"), Vec::new());
    while delivered.len() < all.len() {
        let delivery = next(&mut subscription).await?;
        let most = if delivered.is_empty() { 1 } else { 1000 };
        assert!(delivery.events().len() <= most);
        delivered.extend(
            delivery
                .events()
                .iter()
                .map(|recorded| recorded.event.clone()),
        );
        delivery.commit().await?;
    }
    assert!(delivered == all);
    Ok(())
}

async fn a_stream_that_is_erased_during_a_read_is_an_error(database: &Database) -> Outcome {
    let store = database.open().await?;
    let batch: Vec<_> = (0..1500).map(deposited).collect();
    store.append("a", 0, &batch).await?;
    let mut reading = store.read::<Account>("a");
    reading.try_next().await?;

    store.erase("a").await?;
    store.append("a", 0, &batch).await?;
    let rest = reading.try_collect::<Vec<_>>().await;
    assert_eq!(rest.unwrap_err().kind(), ErrorKind::Conflict);
    Ok(())
}
