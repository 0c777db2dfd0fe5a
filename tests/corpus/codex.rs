use std::collections::BTreeSet;

use foldlog::{EventSourced, Immutable, jsonl};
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
    EventMsg(Message),
    ResponseItem(Response),
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "type", rename_all = "snake_case")]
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

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "type", rename_all = "snake_case")]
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

#[derive(Deserialize)]
struct Answer {
    tokens: u64,
    pending_calls: usize,
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn corpus_codex_gives_its_answers_at_every_position() {
    let items: Vec<Line> = jsonl::read(corpus("codex/timer-app.jsonl")).unwrap();
    let recorded = answers::<Answer>("codex/answers/timer-app.jsonl");
    assert_eq!((items.len(), recorded.len()), (153, 153));
    let (mut tokens, mut pending) = (0, BTreeSet::new());
    for (item, expected) in items.iter().zip(recorded) {
        match item {
            Line::EventMsg(Message::TokenCount { info: Some(info) }) => {
                tokens = info.total_token_usage.total_tokens
            }
            Line::ResponseItem(Response::FunctionCall { call_id }) => _ = pending.insert(call_id),
            Line::ResponseItem(Response::FunctionCallOutput { call_id }) => {
                _ = pending.remove(call_id)
            }
            _ => {}
        }
        assert_eq!(
            (tokens, pending.len()),
            (expected.tokens, expected.pending_calls)
        );
    }
}
