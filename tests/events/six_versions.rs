//! One kind through six versions and a split. Each release is the one before with attributes
//! added and old source moved; all of them share the upcasters that they have in common.

use foldlog::{ErrorKind, EventSourced, Fold, jsonl};

use crate::text::{error, one, read, round_trips};

fn to_millis(seconds: f64) -> u64 {
    (seconds * 1000.0) as u64
}

macro_rules! reshape {
    () => {
        fn reshape(old: turn::EndedV5) -> turn::EndedV6 {
            turn::EndedV6 {
                outcome: if old.succeeded {
                    "ok".into()
                } else {
                    "failed".into()
                },
                millis: old.took,
            }
        }
    };
}

const LINES: [&str; 6] = [
    r#"{"type":"Ended","ok":true,"took":1.5}"#,
    r#"{"type":"Ended","v":2,"ok":true,"took":1.5,"draft":true}"#,
    r#"{"type":"Ended","v":3,"succeeded":true,"took":1.5,"draft":true}"#,
    r#"{"type":"Ended","v":4,"succeeded":true,"took":1500,"draft":true}"#,
    r#"{"type":"Ended","v":5,"succeeded":true,"took":1500}"#,
    r#"{"type":"Ended","v":6,"outcome":"ok","millis":1500}"#,
];

/// The release writes the line of its own version, and reads all earlier ones as the same event.
fn reads_all_before<E: EventSourced + PartialEq + std::fmt::Debug>(version: usize, event: E) {
    round_trips(&event, LINES[version - 1]);
    LINES[..version]
        .iter()
        .for_each(|line| assert_eq!(one::<E>(line), event));
    LINES[version..]
        .iter()
        .for_each(|line| assert_eq!(error::<E>(line).kind(), ErrorKind::NewerVersion));
}

#[test]
fn added_renamed_and_retyped() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Turn {
        Ended {
            #[event(since = 3, renamed_from = "ok")]
            succeeded: bool,
            #[event(since = 4, retyped_from = f64, with = to_millis)]
            took: u64,
            #[event(since = 2, default = true)]
            draft: bool,
        },
    }
    reads_all_before(
        4,
        Turn::Ended {
            succeeded: true,
            took: 1500,
            draft: true,
        },
    );
}

#[test]
fn then_removed() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Turn {
        #[event(since = 5, removed(#[event(since = 2, default = true)] draft: bool))]
        Ended {
            #[event(since = 3, renamed_from = "ok")]
            succeeded: bool,
            #[event(since = 4, retyped_from = f64, with = to_millis)]
            took: u64,
        },
    }
    reads_all_before(
        5,
        Turn::Ended {
            succeeded: true,
            took: 1500,
        },
    );
}

#[test]
fn then_reshaped() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Turn {
        #[event(since = 5, removed(#[event(since = 2, default = true)] draft: bool))]
        #[event(since = 6, with = reshape, was {
            #[event(since = 3, renamed_from = "ok")]
            succeeded: bool,
            #[event(since = 4, retyped_from = f64, with = to_millis)]
            took: u64,
        })]
        Ended { outcome: String, millis: u64 },
    }
    reshape!();
    reads_all_before(
        6,
        Turn::Ended {
            outcome: "ok".into(),
            millis: 1500,
        },
    );
}

#[test]
fn then_retired_by_a_split() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(retired(
        #[event(since = 5, removed(#[event(since = 2, default = true)] draft: bool))]
        #[event(since = 6, with = reshape, was {
            #[event(since = 3, renamed_from = "ok")]
            succeeded: bool,
            #[event(since = 4, retyped_from = f64, with = to_millis)]
            took: u64,
        })]
        Ended { outcome: String, millis: u64 },
        with = split,
    ))]
    enum Turn {
        Timed { millis: u64 },
        Judged { outcome: String },
    }
    reshape!();
    fn split(old: turn::EndedV6) -> Vec<turn::Versioned> {
        vec![
            turn::TimedV1 { millis: old.millis }.into(),
            turn::JudgedV1 {
                outcome: old.outcome,
            }
            .into(),
        ]
    }
    for line in LINES {
        assert_eq!(
            read::<Turn>(line).unwrap(),
            [
                Turn::Timed { millis: 1500 },
                Turn::Judged {
                    outcome: "ok".into()
                }
            ]
        );
    }
    let total = Fold::new(0).on(|sum: u64, timed: turn::Timed| sum + timed.millis);
    assert_eq!(
        jsonl::from_reader::<Turn, _>(LINES.join("\n").as_bytes())
            .fold(total)
            .unwrap(),
        9000
    );
}
