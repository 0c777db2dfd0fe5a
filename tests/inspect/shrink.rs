//! What `shrink` keeps.

use serde_json::{Value, json};

use crate::run::{PRODUCTION, Tool, lines};

fn event(kind: &str, account: &str) -> Value {
    json!({ "type": kind, "account": account, "cents": 1 })
}

/// Sound traffic with each of `planted` at a random place, in order. Also gives their positions.
fn among_noise(seed: u64, planted: &[Value]) -> (String, Vec<usize>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut log, mut positions) = (vec![event("seeded", "other")], Vec::new());
    let noise = [
        event("paid", "other"),
        json!({ "type": "pinged" }),
        json!({ "type": "noted", "text": "hm" }),
    ];
    for line in planted.iter().map(Some).chain([None]) {
        log.extend((0..rng.usize(..300)).map(|_| noise[rng.usize(..3)].clone()));
        log.extend(line.cloned());
        positions.extend(line.map(|_| log.len()));
    }
    (lines(log), positions)
}

#[test]
fn a_panic_shrinks_to_its_causes_and_not_to_another_panic() {
    // The payment alone panics too, but elsewhere.
    let causes = [
        event("seeded", "x"),
        event("closed", "x"),
        event("paid", "x"),
    ];
    for seed in 0..10 {
        let (log, positions) = among_noise(seed, &causes);
        let tool = Tool::new("ledger", log);
        let shrunk = tool.ok("shrink log.jsonl -o bug.jsonl --json").record();
        assert_eq!(
            (&shrunk["positions"], &shrunk["minimal"]),
            (&json!(positions), &json!(true))
        );
        assert!(
            shrunk["test"]
                .as_str()
                .unwrap()
                .contains(".assert_no_panic((balances(), |state"),
            "{shrunk}"
        );
        let state = tool.run("state bug.jsonl --json").exits(1).record();
        assert!(
            state["answers"]["balances"]["panicked"]
                .as_str()
                .unwrap()
                .ends_with("is closed")
        );
    }
}

#[test]
fn the_bug_can_be_chosen_and_the_search_bounded() {
    let closed = event("closed", "x");
    let (log, positions) = among_noise(
        0,
        &[
            closed.clone(),
            closed.clone(),
            closed,
            event("paid", "never"),
        ],
    );
    let tool = Tool::new("ledger", log);
    let shrink = |options: &str| {
        tool.ok(&format!(
            "shrink log.jsonl -o bug.jsonl --force --json {options}"
        ))
        .record()
    };
    assert_eq!(shrink("--bug balances")["positions"], json!(positions[3..]));
    assert_eq!(
        shrink("--bug few_closed")["positions"],
        json!(positions[..3])
    );
    assert_eq!(
        shrink(&format!("--to {}", positions[2]))["name"],
        "few_closed"
    );

    let hurried = shrink("--bug balances --seconds 0");
    assert_eq!(
        (&hurried["minimal"], tool.read("bug.jsonl").lines().count()),
        (&json!(false), positions[3])
    );
}

#[test]
fn a_log_without_a_bug_writes_nothing() {
    let tool = Tool::new("ledger", among_noise(0, &[]).0);
    tool.run("shrink log.jsonl -o bug.jsonl")
        .exits(1)
        .says("no projection panics and no invariant fails");
    assert!(!tool.path("bug.jsonl").exists());
}

#[test]
fn another_invariant_keeps_the_stream_possible() {
    let (log, positions) = among_noise(0, &[event("opened", "x"), event("closed", "x")]);
    let tool = Tool::new("strict", log);
    let shrink = |options: &str| {
        tool.ok(&format!(
            "shrink log.jsonl -o bug.jsonl --force --json{options}"
        ))
        .record()
    };
    assert_eq!(shrink("")["positions"], json!(positions));
    assert_eq!(
        shrink(" --only none_closed")["positions"],
        json!(positions[1..])
    );
}

#[test]
fn a_range_picks_one_occurrence_of_a_bug() {
    let tool = Tool::new("chat", PRODUCTION.repeat(2));
    let last = |range: &str| {
        tool.ok(&format!(
            "shrink log.jsonl -o bug.jsonl --force --json {range}"
        ))
        .record()["positions"][1]
            .clone()
    };
    assert_eq!(
        ["--from 1", "--from 42", "--from 50", "--from 50 --to 91"].map(last),
        [41, 41, 90, 90]
    );
    tool.run("shrink log.jsonl -o none.jsonl --from 50 --to 80")
        .exits(1)
        .says("in 31 events");
    tool.run("report log.jsonl --from 99")
        .exits(2)
        .says("the last is 98");
}
