//! What only SQLite can get wrong.

use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use foldlog::ErrorKind;
use foldlog_store::{Expected, Pool, Store};
use futures_util::TryStreamExt;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{Executor, SqlitePool};

use crate::account::{Account, deposited, noted};
use crate::database::{Database, Outcome, events, execute, number, output, take};

fn files_holding(database: &Database, text: &str) -> Outcome<usize> {
    let mut count = 0;
    for entry in fs::read_dir(database.folder.path())? {
        count += usize::from(String::from_utf8_lossy(&fs::read(entry?.path())?).contains(text));
    }
    Ok(count)
}

#[tokio::test]
async fn an_erased_streams_text_is_in_no_file() -> Outcome {
    for own_pool in [false, true] {
        let database = Database::sqlite()?;
        let store = if own_pool {
            Store::from_pool(SqlitePool::connect(&format!("{}?mode=rwc", database.url)).await?)
                .await?
        } else {
            database.open().await?
        };
        for n in 0..60 {
            let (secret, key) = (
                noted(&"secret text ".repeat(n * n)),
                format!("secret key {n}"),
            );
            store
                .append("secret name", Expected::Any, &[secret])
                .key(&*key)
                .await?;
            store
                .append("kept", Expected::Any, &[noted("public text")])
                .await?;
            if n == 30 {
                execute(&store, "ANALYZE; PRAGMA wal_checkpoint").await?;
            }
        }
        assert!(files_holding(&database, "secret")? > 0);

        store.erase("secret name").await?;
        assert_eq!(files_holding(&database, "secret")?, 0);
        assert_eq!(files_holding(&database, "public text")?, 1);
        assert_eq!(events(&store, "kept").await?.len(), 60);
    }
    Ok(())
}

#[tokio::test]
async fn erasing_fails_while_a_reader_keeps_the_text_and_can_be_finished() -> Outcome {
    let database = Database::sqlite()?;
    database
        .open()
        .await?
        .append("a", 0, &[noted("secret")])
        .await?;
    let options = database.url.parse::<SqliteConnectOptions>()?;
    let pool = SqlitePool::connect_with(options.busy_timeout(Duration::from_millis(500))).await?;
    let store = Store::from_pool(pool.clone()).await?;
    let mut reader = pool.begin().await?;
    reader.execute("SELECT * FROM foldlog_events").await?;

    assert_eq!(
        store.erase("a").await.unwrap_err().kind(),
        ErrorKind::Locked
    );
    reader.rollback().await?;
    store.erase("a").await?;
    assert_eq!(files_holding(&database, "secret")?, 0);
    Ok(())
}

#[tokio::test]
async fn a_file_is_opened_with_a_wal_and_full_syncs() -> Outcome {
    let database = Database::sqlite()?;
    let store = database.open().await?;
    assert_eq!(
        number(
            &store,
            "SELECT journal_mode = 'wal' FROM pragma_journal_mode"
        )
        .await?,
        1
    );
    assert_eq!(number(&store, "PRAGMA synchronous").await?, 2);
    assert_eq!(number(&store, "PRAGMA fullfsync").await?, 1);
    Ok(())
}

#[tokio::test]
async fn a_store_in_memory_outlives_its_pools_connections() -> Outcome {
    let theirs = SqlitePool::connect("sqlite::memory:").await?;
    for store in [
        Store::open("sqlite::memory:").await?,
        Store::from_pool(theirs).await?,
    ] {
        store.append("a", 0, &[deposited(1)]).await?;
        let Pool::Sqlite(pool) = store.pool() else {
            unreachable!()
        };
        // What the pool does to connections that are idle, or old.
        while pool.size() > 0 {
            pool.acquire().await?.close().await?;
        }
        assert_eq!(events(&store, "a").await?, [deposited(1)]);
    }
    assert_eq!(
        events(&Store::open("sqlite::memory:").await?, "a").await?,
        []
    );
    Ok(())
}

#[tokio::test]
async fn a_pool_that_would_lose_its_data_is_refused() -> Outcome {
    let private = SqlitePoolOptions::new()
        .connect_with(SqliteConnectOptions::new())
        .await?;
    assert_eq!(
        Store::from_pool(private).await.unwrap_err().kind(),
        ErrorKind::Refused
    );
    Ok(())
}

#[tokio::test]
async fn a_store_in_memory_reads_appends_and_subscribes_on_its_one_connection() -> Outcome {
    let store = Store::open("sqlite::memory:").await?;
    crate::subscribe::takes_over(&store, &store).await?;
    let mut reading = store.read::<Account>("a");
    while let Some(recorded) = reading.try_next().await? {
        store
            .append("copy", recorded.position - 1, &[recorded.event])
            .await?;
    }
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 1).await?,
        ["copy@1"]
    );
    Ok(())
}

#[tokio::test]
async fn a_copy_made_by_vacuum_resumes_its_cursors() -> Outcome {
    let (old, new) = (Database::sqlite()?, Database::sqlite()?);
    let store = old.open().await?;
    store.append("a", 0, &[deposited(1)]).await?;
    store.append("newest", 0, &[deposited(2)]).await?;
    take(&mut store.subscribe::<Account>("c"), 2).await?;
    store.erase("newest").await?;
    execute(
        &store,
        &format!("VACUUM INTO '{}'", &new.url["sqlite://".len()..]),
    )
    .await?;

    let store = new.open().await?;
    store.append("a", 1, &[deposited(3)]).await?;
    assert_eq!(
        take(&mut store.subscribe::<Account>("c"), 1).await?,
        ["a@2"]
    );
    Ok(())
}

#[cfg(unix)]
#[tokio::test]
async fn new_files_are_for_their_owner_alone() -> Outcome {
    use std::os::unix::fs::PermissionsExt;

    let database = Database::sqlite()?;
    let store = database.open().await?;
    store.append("a", 0, &[deposited(1)]).await?;
    take(&mut store.subscribe::<Account>("../c"), 1).await?;

    let mut names = Vec::new();
    for entry in fs::read_dir(database.folder.path())? {
        let entry = entry?;
        assert_eq!(entry.metadata()?.permissions().mode() & 0o777, 0o600);
        names.push(entry.file_name());
    }
    names.sort();
    assert_eq!(
        names,
        [
            "events.db",
            "events.db-cursor-1.lock",
            "events.db-shm",
            "events.db-wal"
        ]
    );
    Ok(())
}

#[tokio::test]
async fn a_read_only_store_reads() -> Outcome {
    let database = Database::sqlite()?;
    database
        .open()
        .await?
        .append("a", 0, &[deposited(1)])
        .await?;
    let store = Store::open(&format!("{}?mode=ro", database.url)).await?;
    assert_eq!(events(&store, "a").await?, [deposited(1)]);
    let error = store.append("a", 1, &[deposited(1)]).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    let cause = error.as_sqlx().and_then(sqlx::Error::as_database_error);
    assert!(cause.unwrap().message().contains("readonly"), "{error}");
    Ok(())
}

#[tokio::test]
async fn a_file_that_is_no_database_is_named_and_left_unchanged() -> Outcome {
    let database = Database::sqlite()?;
    let (path, text) = (
        database.folder.path().join("events.db"),
        "{\"type\":\"noted\"}\n".repeat(50),
    );
    fs::write(&path, &text)?;
    let error = Store::open(&database.url).await.unwrap_err();
    assert!(error.to_string().contains("events.db"), "{error}");
    assert_eq!(fs::read_to_string(path)?, text);
    Ok(())
}

/// The directory belongs to the whole process, so this runs again in a child of its own.
#[tokio::test]
async fn a_relative_path_names_the_same_file_after_a_change_of_directory() -> Outcome {
    const TEST: &str = "sqlite::a_relative_path_names_the_same_file_after_a_change_of_directory";
    const IS_CHILD: &str = "FOLDLOG_TEST_IS_CHILD";
    if env::var_os(IS_CHILD).is_none() {
        let mut child = Command::new(env::current_exe()?);
        child
            .args([TEST, "--exact", "--nocapture"])
            .env(IS_CHILD, "1");
        assert!(output(&mut child)?.contains("1 passed"));
        return Ok(());
    }
    for url in ["sqlite://events.db", "sqlite:file:events.db"] {
        let (home, elsewhere) = (Database::sqlite()?, Database::sqlite()?);
        let other = elsewhere.open().await?;
        env::set_current_dir(&home.folder)?;
        let store = Store::open(url).await?;
        env::set_current_dir(&elsewhere.folder)?;
        let Pool::Sqlite(pool) = store.pool() else {
            unreachable!()
        };
        while pool.size() > 0 {
            pool.acquire().await?.close().await?;
        }

        store.append("a", 0, &[deposited(1)]).await?;
        assert_eq!(events(&other, "a").await?, []);
        assert_eq!(events(&home.open().await?, "a").await?, [deposited(1)]);
        let mut subscription = store.subscribe::<Account>("c");
        assert_eq!(take(&mut subscription, 1).await?, ["a@1"]);
        assert!(home.folder.path().join("events.db-cursor-1.lock").exists());
    }
    Ok(())
}

/// Cargo builds one `libsqlite3-sys` for a whole program, so another crate can hold it back.
#[test]
#[ignore = "needs the registry's index"]
fn a_program_cannot_bundle_an_sqlite_that_may_corrupt_its_wal() -> Outcome {
    let folder = tempfile::TempDir::new()?;
    fs::write(folder.path().join("lib.rs"), "")?;
    for (version, resolves) in [("0.36", false), ("0.37", true)] {
        let manifest = format!(
            "package = {{ name = 'program', edition = '2024' }}
             lib.path = 'lib.rs'
             dependencies.foldlog-store.path = '{}'
             dependencies.libsqlite3-sys = '{version}'",
            env!("CARGO_MANIFEST_DIR")
        );
        fs::write(folder.path().join("Cargo.toml"), manifest)?;
        let mut cargo = Command::new(env!("CARGO"));
        match output(cargo.arg("generate-lockfile").current_dir(folder.path())) {
            Ok(_) => assert!(resolves, "{version} is accepted"),
            Err(error) => assert!(
                !resolves && error.to_string().contains("libsqlite3-sys"),
                "{error}"
            ),
        }
    }
    Ok(())
}
