use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use crate::ErrorKind;
use crate::escape::Escaped;

/// Why one event could not be read or written. It knows nothing of files and lines.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    event_kind: Option<String>,
    version: Option<u32>,
    field: Option<String>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            event_kind: None,
            version: None,
            field: None,
        }))
    }

    /// The text is not JSON.
    pub(super) fn syntax(error: &serde_json::Error) -> Self {
        if error.is_eof() {
            return Self::new(
                ErrorKind::CutOff,
                "the JSON ends in the middle of the event",
            );
        }
        let message = format!(
            "not valid JSON: {} at column {}",
            without_position(error),
            error.column()
        );
        Self::new(ErrorKind::Damage, message)
    }

    pub(super) fn wrong_shape(message: impl Display) -> Self {
        Self::new(ErrorKind::WrongShape, message)
    }

    /// A struct with versions has no tag, and so the empty name.
    pub(super) fn in_kind(mut self, name: &str, version: Option<u32>) -> Self {
        self.0.event_kind = (!name.is_empty()).then(|| name.into());
        self.0.version = version;
        self
    }

    pub(super) fn in_field(mut self, path: impl Into<String>) -> Self {
        self.0.field = Some(path.into()).filter(|path| !path.is_empty());
        self
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn event_kind(&self) -> Option<&str> {
        self.0.event_kind.as_deref()
    }

    pub fn version(&self) -> Option<u32> {
        self.0.version
    }

    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        if let Some(kind) = self.event_kind() {
            write!(f, "kind `{}`", Shown(kind))?;
            separator = ", ";
        }
        if let Some(version) = self.version() {
            write!(f, "{separator}version {version}")?;
            separator = ", ";
        }
        if let Some(field) = self.field() {
            write!(f, "{separator}field `{}`", Shown(field))?;
            separator = ", ";
        }
        write!(
            f,
            "{}{}",
            if separator.is_empty() { "" } else { ": " },
            Shown(self.message())
        )
    }
}

impl core::error::Error for Error {}

/// serde_json's message, without a position that is not the file's.
pub(super) fn without_position(error: &serde_json::Error) -> String {
    let mut message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    message.truncate(message.strip_suffix(&position).unwrap_or(&message).len());
    message
}

/// Text that may come from an event: shortened in the middle, and harmless on a terminal.
struct Shown<'a>(&'a str);

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END: usize = 240;
        let text = self.0;
        if text.len() <= 2 * END {
            return Escaped(text).fmt(f);
        }
        let start = &text[..text.floor_char_boundary(END)];
        let end = &text[text.ceil_char_boundary(text.len() - END)..];
        write!(f, "{}…{}", Escaped(start), Escaped(end))
    }
}

/// An error from a type with versions inside an event reaches the event's decoder as a serde
/// error, which is only text. These openings carry its kind across.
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
