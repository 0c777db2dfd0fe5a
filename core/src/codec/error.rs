//! Turns serde's errors into ours, and carries ours through serde.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::Display;

use crate::error::{Error, ErrorKind};

/// The error for `text`, which is not JSON.
pub(super) fn syntax(error: &serde_json::Error, text: &str) -> Error {
    if let Some(error) = non_finite_number(error, text) {
        return error;
    }
    if error.is_eof() {
        let message = "the JSON ends in the middle of the event";
        return Error::new(ErrorKind::CutOff, message);
    }
    let (cause, column) = (without_position(error), error.column());
    let message = format!("not valid JSON: {cause} at column {column}");
    Error::new(ErrorKind::Damage, message)
}

/// Names the value and its field, if `error` is at a `NaN` or an `Infinity`, as Python writes them.
fn non_finite_number(error: &serde_json::Error, text: &str) -> Option<Error> {
    let line = text.split('\n').nth(error.line().checked_sub(1)?)?;
    let (before, rest) = line.split_at_checked(error.column().checked_sub(1)?)?;
    let name = ["NaN", "Infinity"]
        .into_iter()
        .find(|name| rest.starts_with(name))?;
    let sign = if before.ends_with('-') { "-" } else { "" };
    let mut json = serde_json::Deserializer::from_str(text);
    let traced = serde_path_to_error::deserialize::<_, serde_json::Value>(&mut json).err()?;
    let field = traced
        .path()
        .iter()
        .next()
        .map(|_| traced.path().to_string());
    let message = format!(
        "`{sign}{name}` is not a JSON number; have the writer put `null` or a string there"
    );
    Some(Error::new(ErrorKind::Damage, message).in_field(field.unwrap_or_default()))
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
