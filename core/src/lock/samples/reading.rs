//! What a line reads as.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::value::{RawValue, to_raw_value};

use crate::codec::Decoder;
use crate::error::ErrorKind;
use crate::error::panic::panic_message;
use crate::event::EventSourced;
use crate::immutable::derived::InMemory;

/// Why a line gave no events.
pub(super) enum Failure {
    /// An upcaster returned an error.
    Rejected(String),
    Panicked(String),
    /// The line does not fit its version.
    Unreadable {
        field: String,
        message: String,
    },
}

/// Reads a line as a log would. Made-up values reach the user's code, so a panic is an outcome.
pub(super) fn read<E: EventSourced>(line: &str) -> Result<Vec<E>, Failure> {
    let mut events = Vec::new();
    match catch_unwind(AssertUnwindSafe(|| {
        Decoder::new().decode(line, &mut events)
    })) {
        Ok(Ok(())) => Ok(events),
        Ok(Err(error)) if error.kind() == ErrorKind::Upcast => {
            Err(Failure::Rejected(error.to_string()))
        }
        Ok(Err(error)) => Err(Failure::Unreadable {
            field: error.field().unwrap_or_default().into(),
            message: error.to_string(),
        }),
        Err(panic) => Err(Failure::Panicked(panic_message(&*panic).into())),
    }
}

/// Reads the events of a [`Reading`], which are themselves stored lines.
pub(super) fn read_all<E: EventSourced>(lines: &[Box<RawValue>]) -> Result<Vec<E>, Failure> {
    let each: Result<Vec<_>, _> = lines.iter().map(|line| read(line.get())).collect();
    Ok(each?.into_iter().flatten().collect())
}

pub(super) fn are_same<E: EventSourced>(a: &[E], b: &[E]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same(b))
}

/// An outcome in the form in which it is frozen.
#[derive(Clone)]
pub(super) enum Reading {
    Events(Written),
    /// The message of the upcaster's error or panic.
    Rejected(String),
}

/// Events as the release that read them would write them.
#[derive(Clone)]
pub(super) struct Written {
    pub lines: Vec<Box<RawValue>>,
    pub in_memory: Vec<InMemory>,
    /// Whether `lines` do not read back as the events, as with a lone `deserialize_with`.
    pub one_way: bool,
}

impl Reading {
    /// The error says why the outcome cannot be frozen.
    pub(super) fn of<E: EventSourced>(outcome: &Result<Vec<E>, Failure>) -> Result<Self, String> {
        let events = match outcome {
            Ok(events) => events,
            Err(Failure::Rejected(message) | Failure::Panicked(message)) => {
                return Ok(Self::Rejected(message.clone()));
            }
            Err(unreadable) => return Err(unreadable.to_string()),
        };
        let lines: Result<Vec<_>, _> = events.iter().map(to_raw_value).collect();
        let lines = lines.map_err(|cause| format!("cannot be written again: {cause}"))?;
        let mut in_memory = Vec::new();
        for event in events {
            event.in_memory(&mut in_memory);
        }
        Ok(Self::Events(Written {
            one_way: !read_all(&lines).is_ok_and(|back| are_same(events, &back)),
            lines,
            in_memory,
        }))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(message) => write!(f, "is rejected: {message}"),
            Self::Panicked(message) => write!(f, "causes a panic: {message}"),
            Self::Unreadable { message, .. } => write!(f, "does not load: {message}"),
        }
    }
}

impl Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = match self {
            Self::Events(written) => written,
            Self::Rejected(message) => return write!(f, "is rejected: {message}"),
        };
        match Vec::from_iter(written.lines.iter().map(|line| line.get())) {
            lines if lines.is_empty() => f.write_str("reads as no event")?,
            lines => write!(f, "reads as {}", lines.join(" and "))?,
        }
        for InMemory { field, json, debug } in &written.in_memory {
            let value = debug.clone().unwrap_or_else(|| json.to_string());
            write!(f, ", where `{field}` is {value}")?;
        }
        Ok(())
    }
}
