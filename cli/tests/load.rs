//! Checks that inferred types load a file. The programs of `producers` include this too.

use std::fmt::Debug;
use std::path::Path;

use foldlog::{EventSourced, jsonl};
use serde_json::Value;

/// Asserts that each line loads as a declared kind, and that no value in it is lost.
pub(crate) fn assert_loads<E: EventSourced + Debug + Send>(path: impl AsRef<Path>) {
    let events: Vec<E> = jsonl::read(&path).unwrap_or_else(|error| panic!("{error}"));
    let text = std::fs::read_to_string(&path).unwrap();
    assert_eq!(events.len(), text.lines().count());
    for (event, line) in events.iter().zip(text.lines()) {
        assert!(!format!("{event:?}").contains("(Unknown { kind"), "{line}");
        let written = serde_json::to_string(event).unwrap();
        let [read, written] = [line, &written].map(|it| serde_json::from_str(it).unwrap());
        assert!(is_kept("", &read, &written), "{read}\nbecame\n{written}");
    }
}

fn is_kept(key: &str, read: &Value, written: &Value) -> bool {
    match (read, written) {
        // Readers hide this key.
        _ if key == "_log" => true,
        (Value::Object(read), _) => read.iter().all(|(key, it)| is_kept(key, it, &written[key])),
        (Value::Array(read), Value::Array(written)) => {
            read.len() == written.len() && read.iter().zip(written).all(|(a, b)| is_kept("", a, b))
        }
        (Value::Number(read), Value::Number(written)) => read.as_f64() == written.as_f64(),
        // This tag has two spellings, and only one is written.
        (Value::String(_), Value::String(_)) if key == "eventType" => true,
        _ => read == written,
    }
}
