//! Folding and encoding events that are in memory.

use std::io::{BufWriter, Write};

use foldlog::{EventSourced, Fold, Immutable, jsonl};
use foldlog_benches::Race;
use foldlog_benches::chat::{self, Chat, SerdeChat, Tally};
use serde::{Deserialize, Serialize};

fn folds(count: usize) {
    let events: Vec<Chat> = chat::events(count, 7);
    let repeats = 4_000_000 / count;
    let repeated = |run: &dyn Fn(&[Chat]) -> Tally| {
        (0..repeats).fold(Tally::default(), |_, _| {
            std::hint::black_box(run(std::hint::black_box(&events)))
        })
    };

    let whole = Fold::new(Tally::default()).on(Chat::step);
    Race::new(format!("One step over {count} events, {repeats} times"))
        .with("Fold::run", || {
            repeated(&|events| whole.clone().run(events))
        })
        .with("match", || {
            repeated(&|events| events.iter().fold(Tally::default(), Chat::step))
        })
        .run(9)
        .ratio("Fold::run", &["match"]);

    let by_kind = Fold::new(Tally::default())
        .on(|tally: Tally, it: chat::chat::Delta| Tally {
            text: tally.text + it.text.len() as u64,
            ..tally
        })
        .on(|tally: Tally, it: chat::chat::Updated| Tally {
            footers: tally.footers + u64::from(*it.completed),
            ..tally
        })
        .on(|tally: Tally, it: chat::chat::Called| Tally {
            tokens: tally.tokens + u64::from(*it.input_tokens),
            ..tally
        });
    let by_hand = |tally: Tally, event: &Chat| match event {
        Chat::Delta { text, .. } => Tally {
            text: tally.text + text.len() as u64,
            ..tally
        },
        Chat::Updated { completed, .. } => Tally {
            footers: tally.footers + u64::from(*completed),
            ..tally
        },
        Chat::Called { input_tokens, .. } => Tally {
            tokens: tally.tokens + u64::from(*input_tokens),
            ..tally
        },
        Chat::Status { .. } => tally,
    };
    Race::new(format!(
        "Three steps by kind over {count} events, {repeats} times"
    ))
    .with("Fold::run", || {
        repeated(&|events| by_kind.clone().run(events))
    })
    .with("match", || {
        repeated(&|events| events.iter().fold(Tally::default(), by_hand))
    })
    .run(9)
    .ratio("Fold::run", &["match"]);
}

/// Times foldlog's encoder, which files, logs and stores share, and a whole `jsonl::write`.
fn encoding<E: EventSourced, T: Serialize>(title: &str, ours: &[E], theirs: &[T]) {
    fn lines<T>(events: &[T], encode: impl Fn(&T, &mut Vec<u8>)) -> usize {
        let mut line = Vec::new();
        let encode_one = |event| {
            line.clear();
            encode(event, std::hint::black_box(&mut line));
        };
        events.iter().map(encode_one).count()
    }
    Race::new(format!("Encoding {title}"))
        .with("foldlog", || {
            lines(ours, |event, line| {
                drop(foldlog::codec::encode(event, line).unwrap())
            })
        })
        .with("serde", || {
            lines(theirs, |event, line| {
                serde_json::to_writer(line, event).unwrap()
            })
        })
        .run(15)
        .ratio("foldlog", &["serde"]);

    let folder = tempfile::tempdir().unwrap();
    let by_hand = || {
        let mut file = BufWriter::with_capacity(
            64 << 10,
            std::fs::File::create(folder.path().join("theirs")).unwrap(),
        );
        for event in theirs {
            serde_json::to_writer(&mut file, event).unwrap();
            file.write_all(b"\n").unwrap();
        }
        file.into_inner().unwrap().sync_all().unwrap();
    };
    Race::new(format!("Writing and syncing a file of {title}"))
        .with("jsonl::write", || {
            jsonl::write(folder.path().join("ours"), ours).unwrap()
        })
        .with("serde", by_hand)
        .run(7)
        .ratio("jsonl::write", &["serde"]);
}

/// A nested struct's serde impls may be written by hand, so each of these is read back.
#[derive(Clone, Serialize, Deserialize, Immutable)]
struct Place {
    room: String,
    floor: u8,
}

#[derive(EventSourced)]
enum Nested {
    Moved { at: u64, to: Place },
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum SerdeNested {
    Moved { at: u64, to: Place },
}

fn main() {
    folds(1_000);
    folds(1_000_000);
    encoding(
        "300,000 chat events",
        &chat::events::<Chat>(300_000, 8),
        &chat::events::<SerdeChat>(300_000, 8),
    );
    let moves = || {
        (0..300_000).map(|at| {
            (
                at,
                Place {
                    room: format!("room {at}"),
                    floor: at as u8,
                },
            )
        })
    };
    let ours: Vec<_> = moves().map(|(at, to)| Nested::Moved { at, to }).collect();
    let theirs: Vec<_> = moves()
        .map(|(at, to)| SerdeNested::Moved { at, to })
        .collect();
    encoding(
        "300,000 events that need the read-back check",
        &ours,
        &theirs,
    );
}
