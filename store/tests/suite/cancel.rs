//! Cancels every async call at each of its polls. Afterwards whatever was acknowledged is there,
//! nothing is half there, and the handle still works.

use std::fs;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use foldlog_store::{Expected, Pool, Store, Subscription, Transaction};
use futures_util::{FutureExt, TryStreamExt};
use tokio::time::timeout;

use crate::account::{Account, Overdrawn, balance, deposited, noted};
use crate::database::{
    Database, Outcome, PATIENCE, events, execute, execute_within, next, number, on_both, take,
};

on_both!(
    a_cancelled_call_on_a_stream_leaves_whole_batches,
    a_cancelled_call_leaves_the_callers_transaction_whole,
    a_cancelled_decision_that_lost_a_race_frees_the_lock,
    a_cancelled_import_or_erasure_is_whole_or_absent,
    a_cancelled_subscriber_sees_each_event_once,
    a_cancelled_open_leaves_tables_that_open,
);

/// The points at which to cancel one call: after 1 poll, after 2, and so on until it finishes.
struct Cuts {
    round: usize,
    /// Each count of polls has two cuts. In the second, the call is dropped only once it is woken.
    cut: usize,
    finished: usize,
    cancelled: usize,
    random: fastrand::Rng,
}

impl Cuts {
    fn new() -> Self {
        Self {
            round: 0,
            cut: 1,
            finished: 0,
            cancelled: 0,
            random: fastrand::Rng::with_seed(7),
        }
    }

    /// A call's polls vary with timing, so it must finish several times in a row.
    fn next_round(&mut self) -> Option<usize> {
        if self.finished >= 3 {
            if self.cancelled > 0 {
                return None;
            }
            // On a busy machine, every answer can be there before the call looks for it.
            assert!(self.round < 1000, "the call was never cancelled");
            (self.cut, self.finished) = (1, 0);
        }
        self.cut += 1;
        self.round += 1;
        Some(self.round)
    }

    /// Gives the call's result, or `None` if it was cancelled.
    async fn run<T>(&mut self, call: impl IntoFuture<Output = T>) -> Option<T> {
        let (mut left, waits_for_wake) = (self.cut / 2, self.cut % 2 == 1);
        let mut call = pin!(call.into_future());
        let polled = poll_fn(|context| {
            if left == 0 {
                return Poll::Ready(None);
            }
            left -= 1;
            // A pause decides whether the database answers before the next poll, or the drop.
            std::thread::sleep(Duration::from_micros(self.random.u64(..200)));
            match call.as_mut().poll(context) {
                Poll::Pending if left == 0 && !waits_for_wake => Poll::Ready(None),
                poll => poll.map(Some),
            }
        });
        let result = timeout(PATIENCE, polled).await.expect("the call hangs");
        self.finished = result.as_ref().map_or(0, |_| self.finished + 1);
        self.cancelled += usize::from(result.is_none());
        result
    }
}

fn batch(amount: u64) -> [Account; 3] {
    [amount; 3].map(deposited)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Call {
    AppendAt,
    AppendAnywhere,
    AppendWithKey,
    Decide,
    Fold,
    Read,
    Export,
}

impl Call {
    /// Runs on a stream that holds `batch(1)`, and tells whether it appended `batch(2)`.
    async fn run(
        self,
        store: &Store,
        stream: &str,
        within: Option<&mut Transaction>,
    ) -> Outcome<bool> {
        let decide = store.decide(stream, balance(), |_| Ok::<_, Overdrawn>(batch(2).into()));
        let append = match self {
            Self::AppendAt => store.append(stream, 3, &batch(2)),
            Self::AppendWithKey => store.append(stream, Expected::Any, &batch(2)).key("k"),
            _ => store.append(stream, Expected::Any, &batch(2)),
        };
        let seen = match (self, within) {
            (Self::Fold, None) => store.fold(stream, balance()).await?.state,
            (Self::Fold, Some(tx)) => store.fold_within(tx, stream, balance()).await?.state,
            (Self::Read, None) => events(store, stream).await?.len() as u64,
            (Self::Read, Some(tx)) => {
                let read = store.read_within::<Account>(tx, stream, 0);
                read.try_collect::<Vec<_>>().await?.len() as u64
            }
            (Self::Export, _) => store.export(stream, Vec::new()).await?,
            (Self::Decide, None) => decide.await?.unwrap().position,
            (Self::Decide, Some(tx)) => decide.within(tx).await?.unwrap().position,
            (_, None) => append.await?.position,
            (_, Some(tx)) => append.within(tx).await?.position,
        };
        let reads = matches!(self, Self::Fold | Self::Read | Self::Export);
        assert_eq!(seen, if reads { 3 } else { 6 });
        Ok(!reads)
    }
}

const JOINING: [Call; 6] = [
    Call::AppendAt,
    Call::AppendAnywhere,
    Call::AppendWithKey,
    Call::Decide,
    Call::Fold,
    Call::Read,
];

/// Checks that a stream has batches 1 and 3, and batch 2 if that was acknowledged, each once.
async fn check_batches(store: &Store, stream: &str, acknowledged: bool) -> Outcome {
    let stored = events(store, stream).await?;
    let is = |amounts: &[u64]| stored == Vec::from_iter(amounts.iter().flat_map(|&n| batch(n)));
    // A cancelled append that had reached the database may land after a later one.
    let whole = is(&[1, 2, 3]) || !acknowledged && (is(&[1, 3]) || is(&[1, 3, 2]));
    assert!(whole, "{stream} holds {stored:?}");
    Ok(())
}

/// Checks that the streams' positions, their events and the feed agree.
async fn check_tables(store: &Store) -> Outcome {
    let uneven = "SELECT count(*) FROM foldlog_streams AS s WHERE name IS NOT NULL
                  AND s.position <> (SELECT count(*) FROM foldlog_events WHERE stream = id)";
    assert_eq!(number(store, uneven).await?, 0);
    let count = number(store, "SELECT count(*) FROM foldlog_events").await? as usize;
    let mut delivered = take(&mut store.subscribe::<Account>("check"), count).await?;
    delivered.sort();
    assert!(delivered.len() >= count && delivered.array_windows().all(|[a, b]| a != b));
    Ok(())
}

async fn a_cancelled_call_on_a_stream_leaves_whole_batches(database: &Database) -> Outcome {
    let store = database.open().await?;
    for call in JOINING.into_iter().chain([Call::Export]) {
        let mut cuts = Cuts::new();
        while let Some(round) = cuts.next_round() {
            let stream = &format!("{call:?}-{round}");
            store.append(stream, 0, &batch(1)).await?;
            let appended = cuts.run(call.run(&store, stream, None)).await.transpose()?;
            if call == Call::AppendWithKey {
                Call::AppendWithKey.run(&store, stream, None).await?;
            }
            store.append(stream, Expected::Any, &batch(3)).await?;
            let acknowledged = appended == Some(true) || call == Call::AppendWithKey;
            check_batches(&store, stream, acknowledged).await?;
        }
    }
    check_tables(&store).await
}

async fn a_cancelled_call_leaves_the_callers_transaction_whole(database: &Database) -> Outcome {
    let store = database.open().await?;
    for call in JOINING {
        let mut cuts = Cuts::new();
        while let Some(round) = cuts.next_round() {
            let (stream, mut tx) = (&format!("{call:?}-{round}"), store.begin().await?);
            store.append(stream, 0, &batch(1)).within(&mut tx).await?;
            let appended = cuts.run(call.run(&store, stream, Some(&mut tx))).await;
            let last = store.append(stream, Expected::Any, &batch(3));
            last.within(&mut tx).await?;
            tx.commit().await?;
            check_batches(&store, stream, appended.transpose()? == Some(true)).await?;
        }
    }

    let mut cuts = Cuts::new();
    while let Some(round) = cuts.next_round() {
        let stream = &format!("whole-{round}");
        store.append(stream, 0, &batch(1)).await?;
        let transact = async {
            let mut tx = store.begin().await?;
            for event in batch(2) {
                let append = store.append(stream, Expected::Any, &[event]);
                append.within(&mut tx).await?;
            }
            tx.commit().await
        };
        let committed = cuts.run(transact).await.transpose()?;
        store.append(stream, Expected::Any, &batch(3)).await?;
        check_batches(&store, stream, committed.is_some()).await?;
    }
    check_tables(&store).await
}

async fn a_cancelled_decision_that_lost_a_race_frees_the_lock(database: &Database) -> Outcome {
    let (store, mut cuts) = (database.open().await?, Cuts::new());
    while let Some(round) = cuts.next_round() {
        let (stream, mut raced) = (&format!("raced-{round}"), false);
        let first = async |other: Store| Ok(other.append(stream, 0, &batch(1)).await.map(drop)?);
        let decide = store.decide(stream, balance(), |_| {
            if !std::mem::replace(&mut raced, true) {
                crate::decide::interfere(database, first);
            }
            Ok::<_, Overdrawn>(batch(2).into())
        });
        let decided = cuts.run(decide).await.transpose()?;
        if !raced {
            first(store.clone()).await?;
        }
        store.append(stream, Expected::Any, &batch(3)).await?;
        check_batches(&store, stream, decided.is_some()).await?;
    }
    check_tables(&store).await
}

async fn a_cancelled_import_or_erasure_is_whole_or_absent(database: &Database) -> Outcome {
    let (store, path) = (database.open().await?, database.folder.path().join("a"));
    let mut cuts = Cuts::new();
    while let Some(round) = cuts.next_round() {
        let stream = &format!("erased-{round}");
        store.append(stream, 0, &batch(1)).await?;
        let erased = cuts.run(store.erase(stream)).await.transpose()?;
        store.append(stream, Expected::Any, &batch(3)).await?;
        let stored = events(&store, stream).await?;
        let kept = erased.is_none() && stored == [batch(1), batch(3)].concat();
        assert!(kept || stored == batch(3), "{stream} holds {stored:?}");
    }

    // This is one event more than an import writes at a time.
    fs::write(
        &path,
        "{\"type\":\"withdrawn\",\"amount\":0}\n".repeat(1001),
    )?;
    let mut cuts = Cuts::new();
    while let Some(round) = cuts.next_round() {
        let stream = &format!("imported-{round}");
        let imported = cuts.run(store.import::<Account>(stream, &path)).await;
        let after = store.append(stream, Expected::Any, &batch(3)).await?;
        let absent = imported.transpose()?.is_none() && after.position == 3;
        assert!(absent || after.position == 1004, "{stream}: {after:?}");
    }
    check_tables(&store).await
}

async fn a_cancelled_subscriber_sees_each_event_once(database: &Database) -> Outcome {
    let store = database.open().await?;
    execute(&store, "CREATE TABLE model (stream text)").await?;
    let subscribe = || {
        let subscription = store.subscribe::<Account>("c").prefix("own");
        subscription.poll_every(Duration::from_millis(1))
    };
    let (mut subscription, mut appended) = (subscribe(), 0);
    let mut append = async || {
        appended += 1;
        store.append("own", Expected::Any, &[noted("")]).await?;
        Outcome::Ok(format!("own@{appended}"))
    };

    // A new subscription must also take the lease.
    for is_new in [true, false] {
        let mut cuts = Cuts::new();
        while cuts.next_round().is_some() {
            let place = append().await?;
            if is_new {
                subscription = subscribe();
            }
            drop(cuts.run(subscription.next()).await.transpose()?);
            assert_eq!(take(&mut subscription, 1).await?, [place]);
        }
    }

    // While there are only other streams' events, `next` moves the cursor and never finishes.
    for cut in 2..50 {
        store.append("other", Expected::Any, &[noted("")]).await?;
        let mut cuts = Cuts { cut, ..Cuts::new() };
        assert!(cuts.run(subscription.next()).await.is_none());
        let place = append().await?;
        assert_eq!(take(&mut subscription, 1).await?, [place]);
    }

    for joins in [false, true] {
        let mut cuts = Cuts::new();
        while cuts.next_round().is_some() {
            append().await?;
            commit_with_a_cut(&store, &mut subscription, &mut cuts, joins).await?;
            let place = append().await?;
            assert_eq!(take(&mut subscription, 1).await?, [place]);
        }
    }
    Ok(())
}

/// Leaves the next delivery committed once, by the cancelled commit or by a second one.
async fn commit_with_a_cut(
    store: &Store,
    subscription: &mut Subscription<Account>,
    cuts: &mut Cuts,
    joins: bool,
) -> Outcome {
    let rows = async || number(store, "SELECT count(*) FROM model").await;
    let (delivery, before) = (next(subscription).await?, rows().await?);
    let commit = async || {
        if joins {
            let mut tx = store.begin().await?;
            execute_within(&mut tx, "INSERT INTO model VALUES ('own')").await?;
            delivery.commit_within(&mut tx).await?;
            tx.commit().await
        } else {
            delivery.commit().await
        }
    };
    let acknowledged = cuts.run(commit()).await.transpose()?.is_some();
    match commit().await {
        Ok(()) => assert!(!acknowledged, "the delivery was committed twice"),
        Err(error) => assert_eq!(error.kind(), foldlog::ErrorKind::Conflict),
    }
    assert_eq!(rows().await?, before + i64::from(joins));
    Ok(())
}

async fn a_cancelled_open_leaves_tables_that_open(database: &Database) -> Outcome {
    // This store only lends its pool. The tables are dropped before each round.
    let lender = database.open().await?;
    let drop_tables = if database.is_postgres() {
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public"
    } else {
        "DROP VIEW foldlog_append; DROP TABLE foldlog_events; DROP TABLE foldlog_streams;
         DROP TABLE foldlog_feed; DROP TABLE foldlog_cursors; DROP TABLE foldlog_layout"
    };
    for from_pool in [false, true] {
        let mut cuts = Cuts::new();
        while cuts.next_round().is_some() {
            execute(&lender, drop_tables).await?;
            let open = match lender.pool() {
                Pool::Postgres(pool) if from_pool => Store::from_pool(pool).boxed_local(),
                Pool::Sqlite(pool) if from_pool => Store::from_pool(pool).boxed_local(),
                _ => Store::open(&database.url).boxed_local(),
            };
            let store = match cuts.run(open).await {
                Some(store) => store?,
                None => Store::from_pool(lender.pool()).await?,
            };
            store.append("a", 0, &batch(1)).await?;
            assert_eq!(events(&store, "a").await?, batch(1));
        }
    }
    Ok(())
}
