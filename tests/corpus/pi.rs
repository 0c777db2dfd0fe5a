use std::collections::BTreeMap;

use foldlog::{EventSourced, Fold, Immutable, jsonl};
use foldlog_tests::{answers, corpus};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
pub(crate) struct Entry {
    timestamp: String,
    #[event]
    #[serde(flatten)]
    event: Event,
}

#[derive(EventSourced)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(crate) enum Event {
    Session {
        id: String,
        branched_from: Option<String>,
    },
    #[event(nested)]
    Message(Sent),
    ModelChange {
        model_id: String,
    },
    ThinkingLevelChange {
        thinking_level: String,
    },
    Compaction {
        summary: String,
        tokens_before: u64,
    },
}

#[derive(EventSourced)]
pub(crate) struct Sent {
    #[event]
    message: Message,
}

#[derive(EventSourced)]
#[serde(
    tag = "role",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub(crate) enum Message {
    User { content: Vec<Block> },
    Assistant { content: Vec<Block>, usage: Usage },
    ToolResult { content: Vec<Block>, is_error: bool },
    BashExecution { command: String, exit_code: i32 },
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Block {
    Text { text: String },
    Thinking { thinking: String },
    ToolCall { name: String },
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Usage {
    input: u64,
    output: u64,
}

/// The input and output tokens of each day.
type Days = BTreeMap<String, (u64, u64)>;

fn add_usage(days: &mut Days, reply: message::Assistant, entry: &Entry) {
    let (input, output) = days.entry(entry.timestamp[..10].into()).or_default();
    *input += reply.usage.input;
    *output += reply.usage.output;
}

#[derive(Deserialize)]
struct Answer {
    file: String,
    day: String,
    input: u64,
    output: u64,
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn corpus_pi_gives_the_tokens_of_each_day() {
    let recorded = answers::<Answer>("pi/answers/usage.jsonl");
    assert_eq!(recorded.len(), 4);
    for it in recorded {
        let reader = jsonl::open::<Entry>(corpus("pi").join(&it.file)).unwrap();
        let days = reader.fold(Fold::new(Days::new()).on(add_usage)).unwrap();
        assert_eq!(days[&it.day], (it.input, it.output), "{}", it.file);
    }
}
