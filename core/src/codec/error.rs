//! Turns serde's errors into ours, and carries ours through serde.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::Display;

use crate::error::{Error, ErrorKind};

/// The error for text that is not JSON.
pub(super) fn syntax(error: &serde_json::Error) -> Error {
    if error.is_eof() {
        let message = "the JSON ends in the middle of the event";
        return Error::new(ErrorKind::CutOff, message);
    }
    let (cause, column) = (without_position(error), error.column());
    let message = format!("not valid JSON: {cause} at column {column}");
    Error::new(ErrorKind::Damage, message)
}

pub(super) fn wrong_shape(message: impl Display) -> Error {
    Error::new(ErrorKind::WrongShape, message)
}

/// serde_json's message without its line and column, which are not those of the file.
pub(super) fn without_position(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_suffix(&position).into()
}

/// A type with versions can be a field of an event. Its errors reach the event's decoder as serde
/// errors, which are only text. These prefixes record the `ErrorKind` in that text.
const LABELS: [(ErrorKind, &str); 3] = [
    (ErrorKind::NewerVersion, "newer version: "),
    (ErrorKind::Upcast, "failed upcast: "),
    (ErrorKind::WrongShape, "unreadable event: "),
];

pub(super) fn label(error: &Error) -> String {
    let (_, label) = LABELS
        .into_iter()
        .find(|(kind, _)| *kind == error.kind())
        .unwrap_or(LABELS[2]);
    format!("{label}{error}")
}

pub(super) fn unlabel(message: &str) -> Option<(ErrorKind, &str)> {
    LABELS
        .into_iter()
        .find_map(|(kind, label)| Some((kind, message.strip_prefix(label)?)))
}
