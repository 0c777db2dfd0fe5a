use std::fs;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use foldlog::log::Log;
use foldlog::{ErrorKind, jsonl};

use crate::account::{Account, balance, deposited, noted};
use crate::database::{Database, Outcome, events, number, on_both, take};

on_both!(
    a_log_is_imported_as_a_stream_and_exported_as_a_fixture,
    each_events_text_survives_import_and_export,
    a_failed_import_leaves_nothing,
    an_import_keeps_the_logs_times,
    importing_an_empty_file_gives_the_streams_position,
);

async fn a_log_is_imported_as_a_stream_and_exported_as_a_fixture(database: &Database) -> Outcome {
    let (store, path) = (
        database.open().await?,
        database.folder.path().join("a.jsonl"),
    );
    let all: Vec<_> = (0..2100).map(deposited).collect();
    Log::<Account>::open(&path)?.append_all(&all)?;

    assert_eq!(store.import::<Account>("a", &path).await?, 2100);
    assert_eq!(events(&store, "a").await?, all);
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 2100).await?[2099],
        "a@2100"
    );

    let mut fixture = Vec::new();
    assert_eq!(store.export("a", &mut fixture).await?, 2100);
    assert!(!str::from_utf8(&fixture)?.contains("_log"));
    fs::write(&path, fixture)?;
    assert_eq!(jsonl::read::<Account>(&path)?, all);
    Ok(())
}

async fn each_events_text_survives_import_and_export(database: &Database) -> Outcome {
    let (store, path) = (
        database.open().await?,
        database.folder.path().join("a.jsonl"),
    );
    let lines = [
        r#"{"cents":1, "type":"deposited","unknown":[1.50]}"#,
        r#"{"type":"remarked","text":"half \ud83d"}"#,
        r#"{"type":"deposited","amount":2,"v":2}"#,
    ];
    fs::write(&path, format!("\u{feff}{}", lines.join("\r\n\r\n")))?;

    assert_eq!(store.import::<Account>("a", &path).await?, 3);
    assert_eq!(
        events(&store, "a").await?,
        [deposited(1), noted("half \u{fffd}"), deposited(2)]
    );
    assert_eq!(store.fold("a", balance()).await?.state, 3);
    let mut exported = Vec::new();
    store.export("a", &mut exported).await?;
    assert_eq!(String::from_utf8(exported)?, lines.join("\n") + "\n");
    Ok(())
}

async fn an_import_keeps_the_logs_times(database: &Database) -> Outcome {
    let (store, path) = (
        database.open().await?,
        database.folder.path().join("a.jsonl"),
    );
    let log = Log::<Account>::open(&path)?;
    for amount in 0..3 {
        log.append(&deposited(amount))?;
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    store.import::<Account>("a", &path).await?;
    let before_append = SystemTime::now() - Duration::from_millis(1);
    store.append("a", 3, &[deposited(3)]).await?;

    let millis = if database.is_postgres() {
        "extract(epoch FROM recorded_at) * 1000"
    } else {
        "round(unixepoch(recorded_at, 'subsec') * 1000)"
    };
    let stored_time = async |position: u64| {
        let sql = format!(
            "SELECT CAST({millis} AS bigint) FROM foldlog_events WHERE position = {position}"
        );
        Outcome::Ok(UNIX_EPOCH + Duration::from_millis(number(&store, &sql).await? as u64))
    };
    for record in jsonl::open::<Account>(&path)?.records() {
        let record = record?;
        assert_eq!(Some(stored_time(record.position).await?), record.time);
    }
    assert!(stored_time(4).await? >= before_append);
    Ok(())
}

async fn importing_an_empty_file_gives_the_streams_position(database: &Database) -> Outcome {
    let (store, path) = (
        database.open().await?,
        database.folder.path().join("a.jsonl"),
    );
    fs::write(&path, "")?;
    assert_eq!(store.import::<Account>("a", &path).await?, 0);
    store.append("a", 0, &[deposited(1), deposited(2)]).await?;
    assert_eq!(store.import::<Account>("a", &path).await?, 2);
    Ok(())
}

async fn a_failed_import_leaves_nothing(database: &Database) -> Outcome {
    let (store, path) = (
        database.open().await?,
        database.folder.path().join("a.jsonl"),
    );
    let error = store.import::<Account>("a", &path).await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Io && error.to_string().contains("a.jsonl"),
        "{error}"
    );

    let good = "{\"type\":\"deposited\",\"cents\":1}\n".repeat(3500);
    fs::write(&path, good.clone() + "{\"type\":\"frozen\"}\n")?;
    let error = store.import::<Account>("a", &path).await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::UnknownKind && error.to_string().contains("3501"),
        "{error}"
    );
    assert_eq!(events(&store, "a").await?, []);

    fs::write(&path, good)?;
    store.append("a", 0, &[noted("first")]).await?;
    let error = store.import::<Account>("a", &path).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.position()),
        (ErrorKind::Conflict, Some(1))
    );
    assert_eq!(events(&store, "a").await?, [noted("first")]);
    Ok(())
}
