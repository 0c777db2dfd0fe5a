//! The chat workload: small events, of which 30% are in an old version.

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "kebab-case")]
pub enum Finish {
    #[default]
    Stop,
    ToolCalls,
}

/// What every contender must arrive at. It depends on every event, and on their order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub text: u64,
    pub tokens: u64,
    pub footers: u64,
    pub busy_since: u64,
    pub order: u64,
}

/// The same enum and the same step, for foldlog and for serde.
macro_rules! chat {
    ($(#[$derive:meta])* $name:ident, #[$renamed:meta], #[$added:meta], #[$indexed:meta]) => {
        #[derive(Debug, Clone, PartialEq)]
        $(#[$derive])*
        pub enum $name {
            #[serde(rename = "message.delta")]
            Delta { at: u64, session: String, text: String, #[$indexed] part: u32 },
            #[serde(rename = "message.updated")]
            Updated { at: u64, session: String, role: Role, #[$renamed] completed: bool, error: bool, #[$added] finish: Finish },
            #[serde(rename = "session.status")]
            Status { at: u64, session: String, busy: bool },
            #[serde(rename = "tool.called")]
            Called { at: u64, session: String, tool: String, input_tokens: u32, output_tokens: u32 },
        }

        impl $name {
            #[inline]
            pub fn step(mut tally: Tally, event: &Self) -> Tally {
                match event {
                    Self::Delta { text, part, .. } => tally.text += text.len() as u64 + u64::from(*part),
                    Self::Updated { role, completed, error, finish, .. } => {
                        tally.footers += u64::from(*role == Role::Assistant && *completed && !error && *finish == Finish::Stop);
                    }
                    Self::Status { at, busy, .. } => tally.busy_since = if *busy { *at } else { 0 },
                    Self::Called { input_tokens, output_tokens, .. } => tally.tokens += u64::from(input_tokens + output_tokens),
                }
                tally.order = tally.order.rotate_left(1) ^ tally.text;
                tally
            }
        }
    };
}

chat!(
    #[derive(EventSourced)]
    Chat,
    #[event(since = 2, renamed_from = "done")],
    #[event(since = 2, default)],
    #[event(since = 2, default)]
);

// serde reads the old versions with an alias and defaults, which is its cheapest way.
chat!(
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "type")]
    SerdeChat,
    #[serde(alias = "done")],
    #[serde(default)],
    #[serde(default)]
);

pub fn words(rng: &mut fastrand::Rng, bytes: usize) -> String {
    const WORDS: [&str; 16] = [
        "the",
        "build",
        "failed",
        "because",
        "a",
        "test",
        "reads",
        "src/lib.rs",
        "and",
        "returns",
        "an",
        "error",
        "when",
        "it",
        "is",
        "empty",
    ];
    let mut text = String::new();
    while text.len() < bytes {
        text += WORDS[rng.usize(..WORDS.len())];
        text += match rng.u8(..60) {
            0 => "\n",
            1 => " — ",
            2 => " {\"a\": [1]} ",
            _ => " ",
        };
    }
    text
}

/// JSON Lines of `count` events. One in ten is a tool call.
pub fn lines(count: usize, seed: u64) -> String {
    use std::fmt::Write;
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut text, mut at) = (String::new(), 1_772_636_294_847u64);
    for _ in 0..count {
        at += rng.u64(..40);
        let common = format!(
            r#""at":{at},"session":"ses_{:016x}""#,
            rng.u64(..64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        );
        // Only the first two kinds, four fifths of the events, have an old version.
        let old = rng.u8(..8) < 3;
        let (role, done, error) = (
            ["user", "assistant"][rng.usize(..2)],
            rng.bool(),
            rng.u8(..20) == 0,
        );
        let len = rng.usize(4..40);
        let delta = serde_json::Value::from(words(&mut rng, len));
        let _ = match rng.u8(..10) {
            0..5 if old => writeln!(
                text,
                r#"{{"type":"message.delta",{common},"text":{delta}}}"#
            ),
            0..5 => writeln!(
                text,
                r#"{{"type":"message.delta","v":2,{common},"text":{delta},"part":{}}}"#,
                rng.u8(..20)
            ),
            5..8 if old => writeln!(
                text,
                r#"{{"type":"message.updated",{common},"role":"{role}","done":{done},"error":{error}}}"#
            ),
            5..8 => {
                let finish = ["stop", "tool-calls"][rng.usize(..2)];
                writeln!(
                    text,
                    r#"{{"type":"message.updated","v":2,{common},"role":"{role}","completed":{done},"error":{error},"finish":"{finish}"}}"#
                )
            }
            8 => writeln!(
                text,
                r#"{{"type":"session.status",{common},"busy":{done}}}"#
            ),
            _ => {
                let (tool, input, output) = (
                    ["bash", "read", "edit"][rng.usize(..3)],
                    rng.u16(..),
                    rng.u16(..2000),
                );
                writeln!(
                    text,
                    r#"{{"type":"tool.called",{common},"tool":"{tool}","input_tokens":{input},"output_tokens":{output}}}"#
                )
            }
        };
    }
    text
}

pub fn events<E: serde::de::DeserializeOwned>(count: usize, seed: u64) -> Vec<E> {
    lines(count, seed)
        .lines()
        .map(|line| serde_json::from_str(line).expect("a chat event"))
        .collect()
}
