use std::collections::BTreeSet;

use foldlog::{EventSourced, Fold, Immutable, jsonl};
use foldlog_tests::{answers, corpus};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
pub(crate) enum Line {
    SessionMeta {
        id: uuid::Uuid,
        timestamp: jiff::Timestamp,
    },
    TurnContext {
        model: String,
    },
    #[event(nested)]
    EventMsg(Message),
    #[event(nested)]
    ResponseItem(Response),
}

#[derive(EventSourced)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    #[serde(rename = "user_message", alias = "agent_message")]
    Said {
        message: String,
    },
    AgentReasoning {
        text: String,
    },
    TokenCount {
        info: Option<Usage>,
    },
}

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Usage {
    total_token_usage: Tokens,
}

#[derive(Serialize, Deserialize, Immutable)]
struct Tokens {
    total_tokens: u64,
}

#[derive(EventSourced)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Response {
    Message {
        role: String,
    },
    Reasoning,
    #[serde(alias = "custom_tool_call")]
    FunctionCall {
        call_id: String,
    },
    #[serde(alias = "custom_tool_call_output")]
    FunctionCallOutput {
        call_id: String,
    },
}

#[derive(Default)]
struct Session {
    tokens: u64,
    pending_calls: BTreeSet<String>,
}

fn set_tokens(session: &mut Session, count: message::TokenCount) {
    if let Some(info) = count.info {
        session.tokens = info.total_token_usage.total_tokens;
    }
}

fn open_call(session: &mut Session, call: response::FunctionCall) {
    session.pending_calls.insert(call.call_id.clone());
}

fn close_call(session: &mut Session, output: response::FunctionCallOutput) {
    session.pending_calls.remove(output.call_id);
}

fn session() -> Fold<Line, Session> {
    Fold::new(Session::default())
        .on(set_tokens)
        .on(open_call)
        .on(close_call)
}

#[derive(Deserialize)]
struct Answer {
    tokens: u64,
    pending_calls: usize,
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn corpus_codex_gives_its_answers_at_every_position() {
    let path = corpus("codex/timer-app.jsonl");
    let lines: Vec<Line> = jsonl::read(&path).unwrap();
    let recorded = answers::<Answer>("codex/answers/timer-app.jsonl");
    assert_eq!((lines.len(), recorded.len()), (153, 153));

    let text = std::fs::read_to_string(&path).unwrap();
    let (mut running, mut end) = (session(), 0);
    for ((line, expected), stored) in lines.iter().zip(recorded).zip(text.split_inclusive('\n')) {
        running.push(line);
        end += stored.len();
        // A reader that is given the fold decodes only the three kinds that it reads.
        let skipping = jsonl::from_reader(&text.as_bytes()[..end]).fold(session());
        for state in [running.state(), &skipping.unwrap()] {
            assert_eq!(
                (state.tokens, state.pending_calls.len()),
                (expected.tokens, expected.pending_calls)
            );
        }
    }
}
