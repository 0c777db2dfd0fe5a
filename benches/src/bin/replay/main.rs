//! Replaying a file, against the loops and crates that a user could pick instead.
//!
//! Arguments name the workloads to run; with none, all run.

mod frameworks;
mod loops;
mod shapes;

use std::path::PathBuf;

use foldlog::{Fold, Log, jsonl};
use foldlog_benches::Race;
use foldlog_benches::chat::{self, Chat, SerdeChat, Tally};

use crate::loops::{BEST, LINES, ONE_THREAD, OURS, race, run};

struct Files(tempfile::TempDir);

impl Files {
    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, text).unwrap();
        // So that the kernel is not writing it out while the clock runs.
        std::fs::File::open(&path).unwrap().sync_all().unwrap();
        path
    }

    /// The same events, as one of our logs.
    fn log(&self, plain: &std::path::Path) -> PathBuf {
        let path = self.0.path().join("log.jsonl");
        let log = Log::<Chat>::open(&path).unwrap();
        jsonl::read(plain)
            .unwrap()
            .chunks(10_000)
            .for_each(|batch| _ = log.append_all(batch).unwrap());
        path
    }
}

const EVENTS: usize = 1_000_000;

fn tally() -> Fold<Chat, Tally> {
    Fold::new(Tally::default()).on(Chat::step)
}

fn small_events(files: &Files) {
    const ITERATOR: &str = "foldlog, iterator";
    const LOG: &str = "foldlog, from a log";
    let path = files.write("chat.jsonl", &chat::lines(EVENTS, 1));
    let log = files.log(&path);
    let iterate = || {
        jsonl::open(&path)
            .unwrap()
            .map(Result::unwrap)
            .fold(Tally::default(), |tally, event| Chat::step(tally, &event))
    };
    let race = race(
        "1,000,000 chat events, 30% of them old",
        1,
        (&path, tally),
        (&path, SerdeChat::step),
    )
    .with(ITERATOR, iterate)
    .with(LOG, || jsonl::open(&log).unwrap().fold(tally()).unwrap());
    run(race)
        .ratio(ONE_THREAD, &[LINES])
        .ratio(ITERATOR, &BEST)
        .ratio(LOG, &BEST);
}

fn into_vec(files: &Files) {
    let path = files.write("chat.jsonl", &chat::lines(EVENTS, 1));
    let collect = |parse: fn(&str) -> SerdeChat| {
        let mut events = Vec::new();
        loops::blocks(&path, 64 << 10, |block| {
            events.extend(loops::split(block).map(parse))
        });
        events.iter().fold(Tally::default(), SerdeChat::step)
    };
    Race::new("Reading 1,000,000 chat events into a Vec, and dropping it")
        .with("jsonl::read", || tally().run(&jsonl::read(&path).unwrap()))
        .with(BEST[0], || {
            collect(|line| serde_json::from_str(line).unwrap())
        })
        .with(BEST[1], || {
            collect(|line| sonic_rs::from_str(line).unwrap())
        })
        .run(5)
        .ratio("jsonl::read", &BEST);
}

fn other_crates(files: &Files) {
    let lines = chat::lines(EVENTS / 4, 1);
    let (ours, rows) = (
        files.write("chat.jsonl", &lines),
        files.write("rows.jsonl", &frameworks::cqrs_es_file(&lines)),
    );
    files.write("app.jsonl", &frameworks::eventfold_file(&lines));
    Race::new("250,000 chat events, against other crates")
        .with(OURS, || jsonl::open(&ours).unwrap().fold(tally()).unwrap())
        .with("cqrs-es", || frameworks::cqrs_es(&rows))
        .with("eventfold", || frameworks::eventfold(files.0.path()))
        .run(5)
        .ratio(OURS, &["cqrs-es"])
        .ratio(OURS, &["eventfold"]);
}

fn a_tenth(files: &Files) {
    const LOG: &str = "foldlog, from a log";
    let path = files.write("chat.jsonl", &chat::lines(EVENTS, 5));
    let log = files.log(&path);
    let fold = || {
        Fold::<Chat, _>::new(0)
            .on(|sum: u64, call: chat::chat::Called| sum + u64::from(*call.input_tokens))
    };
    let step = |sum, event: &SerdeChat| match event {
        SerdeChat::Called { input_tokens, .. } => sum + u64::from(*input_tokens),
        _ => sum,
    };
    let race = race(
        "A fold that reads a tenth of 1,000,000 events",
        1,
        (&path, fold),
        (&path, step),
    );
    run(race.with(LOG, || jsonl::open(&log).unwrap().fold(fold()).unwrap())).ratio(LOG, &BEST);
}

fn fixture(files: &Files) {
    let path = files.write("fixture.jsonl", &chat::lines(50, 6));
    run(race(
        "A fixture of 50 lines, 2,000 times",
        2000,
        (&path, tally),
        (&path, SerdeChat::step),
    ));
}

fn main() {
    let workloads = [
        ("chat", small_events as fn(&Files)),
        ("read", into_vec),
        ("crates", other_crates),
        ("opencode", shapes::opencode),
        ("late", shapes::late_tag),
        ("large", shapes::large),
        ("upcasts", shapes::five_upcasts),
        ("shared", shapes::shared_type),
        ("fixture", fixture),
        ("tenth", a_tenth),
    ];
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    for (name, run) in workloads {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run(&Files(tempfile::tempdir().unwrap()));
        }
    }
}
