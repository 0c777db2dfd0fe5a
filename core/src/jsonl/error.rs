//! The error that says where.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::changes::Changed;
use crate::escape::Escaped;
use crate::{ErrorKind, json};

/// A failure to read or write events, with the place where it happened.
///
/// [`kind`](Error::kind) tells failures apart. The message is safe to print: control
/// characters that came from a file are escaped.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    path: Option<PathBuf>,
    line: Option<u64>,
    position: Option<u64>,
    cause: Cause,
}

#[derive(Clone)]
enum Cause {
    Io(Arc<io::Error>),
    Event(Arc<json::Error>),
    Message(String),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error::caused(kind, Cause::Message(message.to_string()))
    }

    pub(crate) fn io(error: io::Error) -> Error {
        match error.downcast::<Changed>() {
            Ok(changed) => Error::new(ErrorKind::FileChanged, changed),
            Err(error) => Error::caused(ErrorKind::Io, Cause::Io(Arc::new(error))),
        }
    }

    pub(crate) fn event(error: json::Error) -> Error {
        Error::caused(error.kind(), Cause::Event(Arc::new(error)))
    }

    fn caused(kind: ErrorKind, cause: Cause) -> Error {
        Error(Box::new(Details {
            kind,
            path: None,
            line: None,
            position: None,
            cause,
        }))
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Error {
        self.0.path = Some(path.to_owned());
        self
    }

    pub(crate) fn on_line(mut self, line: u64) -> Error {
        self.0.line = Some(line);
        self
    }

    pub(crate) fn at_position(mut self, position: u64) -> Error {
        self.0.position = Some(position);
        self
    }

    /// Whether the input itself failed, so that no later line can be read either.
    pub(crate) fn ends_reading(&self) -> bool {
        matches!(self.kind(), ErrorKind::Io | ErrorKind::FileChanged)
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file, unless the events came from some other reader.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The line, counted from 1 as an editor does.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// After a [`Conflict`](ErrorKind::Conflict), the position that the log has reached. After a
    /// step has panicked in a replay, the position of the event that it was given.
    pub fn position(&self) -> Option<u64> {
        self.0.position
    }

    /// The wire name of the event's kind.
    pub fn event_kind(&self) -> Option<&str> {
        self.event_error()?.event_kind()
    }

    /// The version of the event.
    pub fn version(&self) -> Option<u32> {
        self.event_error()?.version()
    }

    /// The path to the field at fault.
    pub fn field(&self) -> Option<&str> {
        self.event_error()?.field()
    }

    /// The operating system's error, when the kind is [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        match &self.0.cause {
            Cause::Io(error) => Some(error),
            _ => None,
        }
    }

    fn event_error(&self) -> Option<&json::Error> {
        match &self.0.cause {
            Cause::Event(error) => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path().map(Path::to_string_lossy);
        match (path.as_deref().map(Escaped), self.line()) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: ")?,
            (Some(path), None) => write!(f, "{path}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        match &self.0.cause {
            Cause::Io(error) => Escaped(&error.to_string()).fmt(f),
            Cause::Event(error) => error.fmt(f),
            Cause::Message(message) => Escaped(message).fmt(f),
        }
    }
}

// `unwrap` and a `main` that returns the error both print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// Names the file that an operation failed on.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, Error>;
}

impl<T> InFile<T> for io::Result<T> {
    fn in_file(self, path: &Path) -> Result<T, Error> {
        self.map_err(|error| Error::io(error).in_file(path))
    }
}
