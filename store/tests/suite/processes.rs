//! Four processes create the tables, decide on the same few streams and share a cursor, while the
//! active subscriber is killed and the server crashes.
//!
//! Each process is this test binary again, running the same test with `WORKER` set.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::io::{self, BufRead, BufReader};
use std::process::{self, Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{env, thread};

use foldlog::{ErrorKind, EventSourced, Fold};
use foldlog_store::{Delivery, Error, Store};
use futures_util::TryStreamExt;

use crate::database::{Database, Outcome, PATIENCE, Server, execute_within, number};

const WORKER: &str = "FOLDLOG_TEST_WORKER";
const WORKERS: usize = 4;
const STREAMS: [&str; 5] = ["a", "b", "c", "d", "e"];
const EVENTS_PER_COMMAND: usize = 10;

#[derive(Debug, EventSourced)]
enum Stock {
    /// `left` is what the decision believed, so one made on a stale state shows in a replay.
    Changed { command: String, by: i64, left: i64 },
}

fn stock() -> Fold<Stock, i64> {
    Fold::new(0).on(|left: i64, event: stock::Changed| left + event.by)
}

/// Takes from the stock, and refills it where it would fall below zero.
fn take(mut left: i64, command: &str, amount: i64) -> Result<Vec<Stock>, Infallible> {
    let change = |_| {
        let by = if amount <= left { -amount } else { 23 };
        left += by;
        Stock::Changed {
            command: command.into(),
            by,
            left,
        }
    };
    Ok((0..EVENTS_PER_COMMAND).map(change).collect())
}

#[tokio::test]
async fn four_processes_on_sqlite_survive_kills() -> Outcome {
    work_if_asked().await?;
    let database = Database::sqlite()?;
    supervise(
        "four_processes_on_sqlite_survive_kills",
        &database.url,
        2_000,
        None,
    )
    .await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn four_processes_on_postgres_survive_kills_and_crashes() -> Outcome {
    work_if_asked().await?;
    let server = Server::start()?;
    let test = "four_processes_on_postgres_survive_kills_and_crashes";
    supervise(test, &server.url, 20_000, Some(&server)).await?;
    assert_eq!(
        server
            .log()?
            .matches("automatic recovery in progress")
            .count(),
        2
    );
    Ok(())
}

struct Worker(Child);

impl Worker {
    fn spawn(
        test: &str,
        url: &str,
        index: usize,
        commands: usize,
        lines: Sender<(usize, String)>,
    ) -> Outcome<Self> {
        let mut child = Command::new(env::current_exe()?)
            .args([
                &format!("processes::{test}"),
                "--exact",
                "--include-ignored",
                "--nocapture",
                "--quiet",
            ])
            .env(WORKER, format!("{index} {commands} {url}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("no output")?);
        thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| lines.send((index, line)))
        });
        Ok(Self(child))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

async fn supervise(test: &str, url: &str, events: usize, server: Option<&Server>) -> Outcome {
    let commands = events / EVENTS_PER_COMMAND;
    let (sender, lines) = mpsc::channel();
    let spawn = |index| Worker::spawn(test, url, index, commands / WORKERS, sender.clone());
    let mut workers = (0..WORKERS).map(spawn).collect::<Outcome<Vec<_>>>()?;

    let mut acknowledged = BTreeMap::new();
    let (mut opened, mut kills, mut crashes) = (0, 0, 0);
    while acknowledged.len() < commands || kills == 0 {
        let (index, line) = lines.recv_timeout(PATIENCE)?;
        let tenths = acknowledged.len() * 10 / commands;
        if let Some((command, position)) = line
            .strip_prefix("acknowledged ")
            .and_then(|rest| rest.split_once(' '))
        {
            // A worker that was killed starts over, and must be given the same answers.
            let position: u64 = position.parse()?;
            assert_eq!(
                *acknowledged.entry(command.to_owned()).or_insert(position),
                position
            );
        } else if line == "open" {
            opened += 1;
        } else if line == format!("projecting {}", workers[index].0.id())
            && kills < 2
            && tenths > 4 * kills
        {
            workers[index].0.kill()?;
            workers[index] = spawn(index)?;
            kills += 1;
        }
        // Opening is not retried, so that a failure to create the tables shows.
        if let Some(server) = server
            && opened == WORKERS + kills
            && crashes < 2
            && tenths > 2 + 4 * crashes
        {
            server.crash()?;
            crashes += 1;
        }
    }
    check(&Store::open(url).await?, acknowledged, events).await
}

async fn check(store: &Store, acknowledged: BTreeMap<String, u64>, events: usize) -> Outcome {
    let start = Instant::now();
    while number(store, "SELECT count(*) FROM model").await? < events as i64 {
        assert!(start.elapsed() < PATIENCE, "the read model never caught up");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    assert_eq!(
        number(store, "SELECT count(*) FROM model").await?,
        events as i64
    );

    let mut stored = BTreeMap::<_, BTreeSet<_>>::new();
    for stream in STREAMS {
        let (mut replayed, mut weighted) = (0, 0);
        for recorded in store.read(stream).try_collect::<Vec<_>>().await? {
            let Stock::Changed { command, by, left } = recorded.event;
            replayed += by;
            weighted += by * recorded.position as i64;
            assert!(
                left == replayed && left >= 0,
                "{command} was decided on a stale state"
            );
            stored.entry(command).or_default().insert(recorded.position);
        }
        // `nth` counts a stream's events as they were projected, so this checks their order too.
        let model = format!(
            "SELECT CAST(sum(change * nth) AS bigint) FROM
             (SELECT change, row_number() OVER (ORDER BY n) AS nth FROM model WHERE stream = '{stream}') AS m"
        );
        assert_eq!(number(store, &model).await?, weighted);
    }
    let batch = |end: u64| (end + 1 - EVENTS_PER_COMMAND as u64..=end).collect();
    let expected: BTreeMap<_, BTreeSet<_>> = acknowledged
        .into_iter()
        .map(|(command, end)| (command, batch(end)))
        .collect();
    assert!(
        stored == expected,
        "the stored events are not the acknowledged ones"
    );
    Ok(())
}

/// In a worker, this never returns `Ok`.
async fn work_if_asked() -> Outcome {
    let Ok(orders) = env::var(WORKER) else {
        return Ok(());
    };
    let [index, commands, url] = orders.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        unreachable!()
    };
    // The pipe closes when the supervisor ends, however it does.
    thread::spawn(|| process::exit(io::stdin().lines().count() as i32));

    let store = Store::open(url).await?;
    println!("open");
    let decide = async {
        let mut random = fastrand::Rng::with_seed(index.parse()?);
        for n in 0..commands.parse()? {
            let (command, stream, amount) = (
                format!("{index}-{n}"),
                STREAMS[random.usize(..5)],
                random.i64(1..10),
            );
            let decide = async || {
                store
                    .decide(stream, stock(), |left| take(*left, &command, amount))
                    .key(&*command)
                    .await
            };
            let Ok(decided) = persist(decide).await?;
            println!("acknowledged {command} {}", decided.position);
        }
        Outcome::Ok(())
    };
    let project = async {
        let mut subscription = store.subscribe::<Stock>("model");
        loop {
            persist(async || project(&store, &subscription.next().await?).await).await?;
        }
    };
    futures_util::future::try_join(decide, project)
        .await
        .map(|((), ())| ())
}

async fn project(store: &Store, delivery: &Delivery<Stock>) -> Result<(), Error> {
    let mut transaction = store.begin().await?;
    delivery.commit_within(&mut transaction).await?;
    // No unique key, so that an event that is projected twice shows.
    let create = "CREATE TABLE IF NOT EXISTS model (n bigint, stream text, change bigint);
                  CREATE INDEX IF NOT EXISTS model_n ON model (n)";
    execute_within(&mut transaction, create).await?;
    let rows = delivery.events().iter().zip(1..).map(|(recorded, n)| {
        let Stock::Changed { by, .. } = recorded.event;
        format!("({n}, '{}', {by})", recorded.stream)
    });
    let insert = format!(
        "INSERT INTO model SELECT column1 + (SELECT coalesce(max(n), 0) FROM model), column2, column3
         FROM (VALUES {}) AS delivered",
        Vec::from_iter(rows).join(", ")
    );
    execute_within(&mut transaction, &insert).await?;
    println!("projecting {}", process::id());
    transaction.commit().await
}

/// Tries again after what a crash or a rival can cause.
async fn persist<T>(mut call: impl AsyncFnMut() -> Result<T, Error>) -> Result<T, Error> {
    loop {
        match call().await {
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Conflict) => {
                eprintln!("retrying after: {error}");
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            result => return result,
        }
    }
}
