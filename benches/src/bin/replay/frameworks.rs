//! The chat events as two event-sourcing crates store and replay them.

use std::fmt::Write;
use std::path::Path;

use cqrs_es::persist::{EventUpcaster, SemanticVersionEventUpcaster, SerializedEvent};
use foldlog_benches::chat::{SerdeChat, Tally};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::loops::{blocks, split};

/// The columns of cqrs-es's table that differ from row to row.
#[derive(Serialize, Deserialize)]
struct Row {
    event_type: String,
    event_version: String,
    payload: Value,
}

/// Each line as its kind, its version and its other fields.
fn parts(lines: &str) -> impl Iterator<Item = (String, u64, Value)> {
    lines.lines().map(|line| {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        let (kind, version) = (
            fields.remove("type").unwrap(),
            fields.remove("v").and_then(|v| v.as_u64()),
        );
        (
            kind.as_str().unwrap().into(),
            version.unwrap_or(1),
            fields.into(),
        )
    })
}

pub fn cqrs_es_file(lines: &str) -> String {
    parts(lines).fold(String::new(), |mut file, (kind, version, mut payload)| {
        payload["type"] = kind.as_str().into();
        let row = Row {
            event_type: kind,
            event_version: format!("{version}.0"),
            payload,
        };
        writeln!(file, "{}", serde_json::to_string(&row).unwrap()).unwrap();
        file
    })
}

/// What `cqrs_es::persist` does with each row, less the database.
pub fn cqrs_es(path: &Path) -> Tally {
    let upcaster = |kind, change: fn(&mut Value)| {
        let change = move |mut payload: Value| {
            change(&mut payload);
            payload
        };
        SemanticVersionEventUpcaster::new(kind, "2.0", Box::new(change))
    };
    let upcasters = [
        upcaster("message.delta", |payload| payload["part"] = 0.into()),
        upcaster("message.updated", |payload| {
            payload["completed"] = payload.as_object_mut().unwrap().remove("done").unwrap();
            payload["finish"] = "stop".into();
        }),
    ];
    let mut tally = Tally::default();
    blocks(path, 64 << 10, |block| {
        for line in split(block) {
            let Row {
                event_type,
                event_version,
                payload,
            } = serde_json::from_str(line).unwrap();
            let stored = SerializedEvent::new(
                String::new(),
                0,
                String::new(),
                event_type,
                event_version,
                payload,
                Value::Null,
            );
            let event = upcasters.iter().fold(stored, |event, upcaster| {
                if upcaster.can_upcast(&event.event_type, &event.event_version) {
                    upcaster.upcast(event)
                } else {
                    event
                }
            });
            tally = SerdeChat::step(tally, &serde_json::from_value(event.payload).unwrap());
        }
    });
    tally
}

pub fn eventfold_file(lines: &str) -> String {
    parts(lines).fold(String::new(), |mut file, (kind, _, data)| {
        writeln!(
            file,
            "{}",
            json!({"type": kind, "data": data, "ts": 1_772_636_294})
        )
        .unwrap();
        file
    })
}

/// Its reducers read the `Value` in place.
pub fn eventfold(folder: &Path) -> Tally {
    eventfold::EventReader::new(folder)
        .read_full()
        .unwrap()
        .fold(Tally::default(), |mut tally, read| {
            let eventfold::Event {
                event_type, data, ..
            } = read.unwrap().0;
            let number = |key: &str| data[key].as_u64().unwrap_or(0);
            match &*event_type {
                "message.delta" => {
                    tally.text += data["text"].as_str().unwrap().len() as u64 + number("part")
                }
                "message.updated" => {
                    let completed = data["completed"] == true || data["done"] == true;
                    tally.footers += u64::from(
                        data["role"] == "assistant"
                            && completed
                            && data["error"] == false
                            && data["finish"] != "tool-calls",
                    );
                }
                "session.status" => {
                    tally.busy_since = if data["busy"] == true {
                        number("at")
                    } else {
                        0
                    }
                }
                _ => tally.tokens += number("input_tokens") + number("output_tokens"),
            }
            tally.order = tally.order.rotate_left(1) ^ tally.text;
            tally
        })
}
