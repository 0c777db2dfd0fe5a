//! A stream holds one type of event, which may be renamed and may evolve.

use std::collections::BTreeMap;

use foldlog::{ErrorKind, EventSourced, Fold, Unknown};
use foldlog_store::{Expected, Store};

use crate::database::{Database, Outcome, execute, on_both};

on_both!(
    another_type_is_refused,
    a_bare_enum_and_its_envelopes_are_other_types,
    a_renamed_older_or_newer_type_appends,
    a_stream_from_layout_1_is_checked_by_its_events,
    a_stream_from_layout_1_shows_its_flattened_envelope_by_its_keys,
);

#[derive(Debug, Clone, EventSourced)]
enum Order {
    Created { item: String },
    Shipped,
    Deleted,
}

fn order() -> [Order; 2] {
    [Order::Created { item: "a".into() }, Order::Shipped]
}

#[derive(Clone, EventSourced)]
struct Flat {
    at: u64,
    #[event]
    #[serde(flatten)]
    event: Order,
}

/// Its kinds are among those of `Order`, with other fields.
#[derive(Debug, EventSourced)]
enum User {
    Created { name: String },
    Deleted,
}

/// It reads `Order::Created`, and has a kind of its own.
#[derive(Debug, EventSourced)]
enum Offer {
    Created { item: String },
    Expired,
}

#[derive(Debug, EventSourced)]
enum Sensor {
    Read,
}

/// Tries every way to append, and checks that none writes anything.
async fn assert_refused<E: EventSourced + Send>(
    store: &Store,
    stream: &str,
    event: impl Fn() -> E + Sync,
) -> Outcome {
    let end = store.export(stream, Vec::new()).await?;
    let mut transaction = store.begin().await?;
    let joined = store.append(stream, end, &[event()]);
    let joined = joined.within(&mut transaction).await;
    transaction.commit().await?;
    for appended in [
        joined,
        store.append(stream, end, &[event()]).await,
        store.append(stream, Expected::Any, &[event()]).await,
        store.append(stream, end, &[event()]).key("k").await,
    ] {
        let error = appended.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
        assert!(error.to_string().contains(std::any::type_name::<E>()));
    }
    let decide = store.decide(stream, Fold::new(()), |()| Ok::<_, ()>(vec![event()]));
    assert!(decide.await.is_err());
    assert_eq!(store.export(stream, Vec::new()).await?, end);
    Ok(())
}

async fn another_type_is_refused(database: &Database) -> Outcome {
    #[derive(EventSourced)]
    enum Lenient {
        Read,
        #[event(unknown)]
        Other(Unknown),
    }
    let store = database.open().await?;
    store.append("a", 0, &order()).await?;
    assert_refused(&store, "a", || Sensor::Read).await?;
    assert_refused(&store, "a", || User::Deleted).await?;
    assert_refused(&store, "a", || Offer::Expired).await?;
    assert_refused(&store, "a", || Lenient::Read).await?;

    store.erase("a").await?;
    store.append("a", 0, &[Sensor::Read]).await?;
    Ok(())
}

async fn a_bare_enum_and_its_envelopes_are_other_types(database: &Database) -> Outcome {
    #[derive(Clone, EventSourced)]
    struct Nested {
        at: u64,
        #[event]
        event: Order,
    }
    #[derive(EventSourced)]
    struct Grown {
        at: u64,
        #[serde(default)]
        actor: String,
        #[event]
        #[serde(flatten)]
        event: Order,
    }
    let (store, at) = (database.open().await?, 1);
    let event = || Order::Shipped;
    let nested = || Nested { at, event: event() };
    let flat = || Flat { at, event: event() };
    store.append("bare", 0, &[event()]).await?;
    store.append("nested", 0, &[nested()]).await?;
    store.append("flat", 0, &[flat()]).await?;

    for stream in ["nested", "flat"] {
        assert_refused(&store, stream, event).await?;
    }
    for stream in ["bare", "flat"] {
        assert_refused(&store, stream, nested).await?;
    }
    for stream in ["bare", "nested"] {
        assert_refused(&store, stream, flat).await?;
    }
    let (actor, event) = ("a".into(), event());
    store
        .append("flat", 1, &[Grown { at, actor, event }])
        .await?;
    store.append("flat", 2, &[flat()]).await?;
    Ok(())
}

async fn a_renamed_older_or_newer_type_appends(database: &Database) -> Outcome {
    #[derive(Debug, EventSourced)]
    enum Purchase {
        Created {
            #[event(since = 2, renamed_from = "item")]
            product: String,
        },
        #[serde(alias = "Shipped")]
        Sent,
        Deleted,
        Returned,
    }
    #[derive(Debug, EventSourced)]
    enum Trimmed {
        Deleted,
        Archived,
        #[event(unknown)]
        Other(Unknown),
    }
    let store = database.open().await?;
    store.append("old first", 0, &order()).await?;
    let product = "a".into();
    let newer = [Purchase::Returned, Purchase::Created { product }];
    store.append("new first", 0, &newer).await?;
    for stream in ["old first", "new first"] {
        // The two releases run side by side.
        for _ in 0..2 {
            store.append(stream, Expected::Any, &order()).await?;
            store.append(stream, Expected::Any, &newer).await?;
        }
        assert_eq!(
            store
                .fold::<Purchase, _>(stream, Fold::new(()))
                .await?
                .position,
            10
        );
        store.append(stream, 10, &[Trimmed::Archived]).await?;
        assert_refused(&store, stream, || Sensor::Read).await?;
    }
    Ok(())
}

const AS_UPGRADED: &str = "UPDATE foldlog_streams SET writers = NULL, event_type = NULL";

async fn a_stream_from_layout_1_is_checked_by_its_events(database: &Database) -> Outcome {
    let store = database.open().await?;
    store.append("a", 0, &order()).await?;
    execute(&store, AS_UPGRADED).await?;
    assert_refused(&store, "a", || Sensor::Read).await?;
    assert_refused(&store, "a", || User::Deleted).await?;

    store.append("a", Expected::Any, &[Order::Deleted]).await?;
    assert_refused(&store, "a", || Offer::Expired).await
}

async fn a_stream_from_layout_1_shows_its_flattened_envelope_by_its_keys(
    database: &Database,
) -> Outcome {
    #[derive(EventSourced)]
    enum Evolved {
        #[event(since = 2, removed(item: String))]
        Created {},
    }
    #[derive(EventSourced)]
    enum Open {
        Created {
            #[serde(flatten)]
            rest: BTreeMap<String, String>,
        },
    }
    let (store, path) = (database.open().await?, database.folder.path().join("a"));
    let flat = order().map(|event| Flat { at: 1, event });
    store.append("flat", 0, &flat).await?;
    for stream in ["evolved", "open"] {
        store.append(stream, 0, &order()[..1]).await?;
    }
    std::fs::write(&path, r#"{"type":"Shipped","undeclared":1}"#)?;
    store.import::<Order>("imported", &path).await?;
    store.append("imported", 1, &[Order::Shipped]).await?;
    execute(&store, AS_UPGRADED).await?;

    assert_refused(&store, "flat", || Order::Shipped).await?;
    store.append("flat", 2, &flat).await?;
    store.append("evolved", 1, &[Evolved::Created {}]).await?;
    let rest = BTreeMap::new();
    store.append("open", 1, &[Open::Created { rest }]).await?;
    store.append("imported", 2, &[Order::Shipped]).await?;
    Ok(())
}
