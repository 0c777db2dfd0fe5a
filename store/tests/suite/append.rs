use foldlog::{ErrorKind, EventSourced};
use foldlog_store::Expected;
use futures_util::future::{join_all, try_join_all};

use crate::account::{Account, deposited, noted};
use crate::database::{Database, Outcome, events, execute, execute_within, number, on_both};

on_both!(
    batches_read_back_in_order,
    a_wrong_position_is_a_conflict_that_writes_nothing,
    one_of_several_writers_wins_and_the_rest_get_the_same_conflict,
    writers_that_expect_any_position_all_succeed,
    a_retry_with_the_same_key_leaves_one_copy,
    any_text_is_stored_as_text,
    names_outside_the_rule_are_refused,
    a_batch_with_an_event_that_would_not_read_back_is_refused_whole,
    an_append_commits_and_rolls_back_with_the_callers_transaction,
);

async fn batches_read_back_in_order(database: &Database) -> Outcome {
    let store = database.open().await?;
    let all: Vec<_> = (1..=25).map(deposited).collect();
    assert_eq!(store.append("a", 0, &all[..12]).await?.position, 12);
    assert_eq!(store.append("b", 0, &[noted("other")]).await?.position, 1);
    assert_eq!(store.append("a", 12, &all[12..]).await?.position, 25);
    assert_eq!(store.append::<Account>("a", 25, &[]).await?.position, 25);

    assert_eq!(events(&database.open().await?, "a").await?, all);
    Ok(())
}

async fn a_wrong_position_is_a_conflict_that_writes_nothing(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("a", 0, &[deposited(1), deposited(2)]).await?;
    for (stream, expected, actual) in [
        ("a", 0, 2),
        ("a", 1, 2),
        ("a", 3, 2),
        ("a", u64::MAX, 2),
        ("new", 1, 0),
    ] {
        for (batch, key) in [
            (&[deposited(9)][..], None),
            (&[deposited(9)], Some("key")),
            (&[], None),
        ] {
            let error = store
                .append(stream, expected, batch)
                .key(key)
                .await
                .unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Conflict);
            assert_eq!(
                (error.stream(), error.position()),
                (Some(stream), Some(actual))
            );
        }
    }
    assert_eq!(
        number(&store, "SELECT count(*) FROM foldlog_events").await?,
        2
    );
    assert_eq!(
        number(&store, "SELECT count(*) FROM foldlog_streams").await?,
        1
    );
    Ok(())
}

pub(crate) async fn one_of_several_writers_wins_and_the_rest_get_the_same_conflict(
    database: &Database,
) -> Outcome {
    let stores = [database.open().await?, database.open().await?];
    for position in 0..20 {
        let writers = (0..4).map(|n| {
            stores[n % 2]
                .append("a", position, &[deposited(n as u64)])
                .into_future()
        });
        let results = join_all(writers).await;
        let winner = results.iter().position(Result::is_ok).ok_or("nobody won")?;
        let errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
        assert_eq!(errors.len(), 3);
        for error in errors {
            let message = format!(
                r#"stream "a" at position {}: expected it at position {position}"#,
                position + 1
            );
            assert_eq!(
                (error.kind(), error.to_string()),
                (ErrorKind::Conflict, message)
            );
        }
        assert_eq!(
            events(&stores[0], "a").await?[position as usize..],
            [deposited(winner as u64)]
        );
    }
    Ok(())
}

async fn writers_that_expect_any_position_all_succeed(database: &Database) -> Outcome {
    let stores = [database.open().await?, database.open().await?];
    let keys: Vec<_> = (0..30)
        .map(|n| (n % 3 == 0).then(|| n.to_string()))
        .collect();
    let writers = keys.iter().zip(0..).map(|(key, n)| {
        let store = &stores[n as usize % 2];
        store
            .append("a", Expected::Any, &[noted("first"), deposited(n)])
            .key(key.as_deref())
            .into_future()
    });
    let appended = try_join_all(writers).await?;

    let stored = events(&stores[0], "a").await?;
    assert_eq!(stored.len(), 60);
    for (appended, n) in appended.iter().zip(0..) {
        let end = appended.position as usize;
        assert_eq!(stored[end - 2..end], [noted("first"), deposited(n)]);
    }
    Ok(())
}

async fn a_retry_with_the_same_key_leaves_one_copy(database: &Database) -> Outcome {
    let store = database.open().await?;
    let batch = [deposited(1), deposited(2)];
    let racers = [
        Expected::At(0),
        Expected::Any,
        Expected::At(0),
        Expected::Any,
    ];
    let raced =
        try_join_all(racers.map(|at| store.append("a", at, &batch).key("k").into_future())).await?;
    assert_eq!(
        raced.iter().filter(|appended| !appended.repeated).count(),
        1
    );
    assert!(raced.iter().all(|appended| appended.position == 2));

    store.append("a", 2, &[noted("later")]).await?;
    for expected in [Expected::At(0), Expected::At(3), Expected::Any] {
        let retry = store.append("a", expected, &batch).key("k").await?;
        assert_eq!((retry.position, retry.repeated), (2, true));
    }
    assert_eq!(events(&store, "a").await?.len(), 3);
    assert!(
        !store.append("b", 0, &batch).key("k").await?.repeated,
        "keys belong to a stream"
    );
    Ok(())
}

async fn any_text_is_stored_as_text(database: &Database) -> Outcome {
    let store = database.open().await?;
    let batch = [noted("nul \0 \\u0000 \" ' \n \u{2028} 🦀 {a,b} NULL")];
    let long = "é".repeat(512);
    let names = [
        "'; DROP TABLE foldlog_events; --",
        "\"",
        "../../x",
        "%",
        "_",
        "A",
        "a",
        "a ",
        "1",
        "1.0",
        &long,
    ];
    for name in names {
        assert!(!store.append(name, 0, &batch).key(name).await?.repeated);
        assert_eq!(events(&store, name).await?, batch);
    }
    let mut line = Vec::new();
    store.export("a", &mut line).await?;
    assert!(line.starts_with(br#"{"type":"noted","text":"nul \u0000 \\u0000 "#));
    Ok(())
}

async fn names_outside_the_rule_are_refused(database: &Database) -> Outcome {
    let store = database.open().await?;
    for name in ["", "a\0b", &"x".repeat(1025)] {
        let errors = [
            store.append(name, 0, &[deposited(1)]).await.unwrap_err(),
            store
                .append("a", 0, &[deposited(1)])
                .key(name)
                .await
                .unwrap_err(),
            store
                .fold(name, crate::account::balance())
                .await
                .unwrap_err(),
            store.export(name, Vec::new()).await.unwrap_err(),
            store.erase(name).await.unwrap_err(),
            store.subscribe::<Account>(name).next().await.unwrap_err(),
        ];
        for error in errors {
            assert_eq!(error.kind(), ErrorKind::Refused);
            assert!(
                error.to_string().contains("1 to 1024 bytes and no NUL"),
                "{error}"
            );
        }
    }
    Ok(())
}

async fn a_batch_with_an_event_that_would_not_read_back_is_refused_whole(
    database: &Database,
) -> Outcome {
    #[derive(EventSourced)]
    enum Sensor {
        Read { value: f64 },
    }
    let store = database.open().await?;
    let batch = [
        Sensor::Read { value: 1.0 },
        Sensor::Read { value: f64::NAN },
    ];
    assert_eq!(
        store.append("a", 0, &batch).await.unwrap_err().kind(),
        ErrorKind::Refused
    );
    assert_eq!(
        number(&store, "SELECT count(*) FROM foldlog_events").await?,
        0
    );
    Ok(())
}

async fn an_append_commits_and_rolls_back_with_the_callers_transaction(
    database: &Database,
) -> Outcome {
    let store = database.open().await?;
    execute(&store, "CREATE TABLE outbox (n bigint)").await?;
    for commit in [false, true] {
        let mut transaction = store.begin().await?;
        store
            .append("a", 0, &[deposited(1)])
            .key("k")
            .within(&mut transaction)
            .await?;
        let conflict = store
            .append("a", 0, &[deposited(2)])
            .within(&mut transaction)
            .await;
        assert_eq!(conflict.unwrap_err().kind(), ErrorKind::Conflict);
        store
            .append("b", 0, &[deposited(3)])
            .within(&mut transaction)
            .await?;
        execute_within(&mut transaction, "INSERT INTO outbox VALUES (1)").await?;
        assert_eq!(events(&store, "a").await?, []);
        if commit {
            transaction.commit().await?;
        }
    }
    assert_eq!(events(&store, "a").await?, [deposited(1)]);
    assert_eq!(events(&store, "b").await?, [deposited(3)]);
    assert_eq!(number(&store, "SELECT count(*) FROM outbox").await?, 1);
    Ok(())
}
