//! The crate's one error.

pub(crate) mod escape;
mod kind;
#[cfg(feature = "std")]
pub(crate) mod panic;

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::fmt::{self, Display};
#[cfg(feature = "std")]
use std::{io, path::Path, sync::Arc};

use self::escape::{Escaped, Shortened};
pub use self::kind::ErrorKind;

/// An event longer than this is [`ErrorKind::TooLarge`] for readers, unless they are told otherwise,
/// and is never written.
pub(crate) const MAX_EVENT_LEN: usize = 64 << 20;

/// A failure to read or write events, with the place where it happened.
///
/// [`kind`](Error::kind) tells failures apart. The message is safe to print: control
/// characters that came from a file are escaped.
///
/// ```
/// use foldlog::{ErrorKind, EventSourced, jsonl};
///
/// #[derive(Debug, EventSourced)]
/// enum Counter {
///     Add { n: u64 },
/// }
///
/// let text = r#"{"type":"Add","n":-1}"#;
/// let error = jsonl::from_reader::<Counter, _>(text.as_bytes()).into_vec().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::WrongShape);
/// assert_eq!((error.line(), error.field()), (Some(1), Some("n")));
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// The message has several lines, in which any text from an event is escaped already.
    is_report: bool,
    /// No later line can be read, whatever the kind.
    #[cfg(feature = "std")]
    is_final: bool,
    #[cfg(feature = "std")]
    io: Option<Arc<io::Error>>,
    #[cfg(feature = "std")]
    path: Option<Box<Path>>,
    line: Option<u64>,
    position: Option<u64>,
    event_kind: Option<String>,
    version: Option<u32>,
    field: Option<String>,
}

impl Error {
    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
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
        self.0.event_kind.as_deref()
    }

    /// The version of the event.
    pub fn version(&self) -> Option<u32> {
        self.0.version
    }

    /// The path to the field at fault.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// What went wrong, without the place.
    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            is_report: false,
            #[cfg(feature = "std")]
            is_final: false,
            #[cfg(feature = "std")]
            io: None,
            #[cfg(feature = "std")]
            path: None,
            line: None,
            position: None,
            event_kind: None,
            version: None,
            field: None,
        }))
    }

    /// An error of several lines from the lock. Unlike others, it is shown without escaping.
    pub(crate) fn report(message: String) -> Self {
        let mut error = Self::new(ErrorKind::Refused, message);
        error.0.is_report = true;
        error
    }

    /// Names the event's kind. The empty name is that of a struct with versions, which has no tag.
    pub(crate) fn in_kind(mut self, name: &str, version: Option<u32>) -> Self {
        self.0.event_kind = (!name.is_empty()).then(|| name.into());
        self.0.version = version;
        self
    }

    pub(crate) fn in_field(mut self, path: impl Into<String>) -> Self {
        self.0.field = Some(path.into()).filter(|path| !path.is_empty());
        self
    }

    pub(crate) fn on_line(mut self, line: u64) -> Self {
        self.0.line = Some(line).filter(|&line| line > 0);
        self
    }
}

#[cfg(feature = "std")]
impl Error {
    /// The file, unless the events came from some other reader.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The operating system's error, when the kind is [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_deref()
    }

    /// Converts an `io::Error`. Code that has to return one reports a changed file or a bad archive by wrapping an
    /// `Error` in it, and this unwraps that again.
    pub(crate) fn io(error: io::Error) -> Self {
        let wrapped = error.get_ref().and_then(|inner| inner.downcast_ref());
        if let Some(changed) = wrapped.filter(|ours: &&Self| ours.ends_reading()) {
            return changed.clone();
        }
        let mut ours = Self::new(ErrorKind::Io, &error);
        ours.0.io = Some(Arc::new(error));
        ours
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.path = Some(path.into());
        self
    }

    pub(crate) fn at_position(mut self, position: u64) -> Self {
        self.0.position = Some(position);
        self
    }

    /// Whether the input itself failed, so that no later line can be read either.
    pub(crate) fn ends_reading(&self) -> bool {
        self.0.is_final || matches!(self.kind(), ErrorKind::Io | ErrorKind::FileChanged)
    }

    /// This error as the failure of a reader, which [`Error::io`] unwraps. It ends reading.
    pub(crate) fn into_io(mut self) -> io::Error {
        self.0.is_final = true;
        io::Error::other(self)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_report {
            return f.write_str(self.message());
        }
        let path: Option<alloc::borrow::Cow<'_, str>> = cfg_select! {
            feature = "std" => self.path().map(Path::to_string_lossy),
            _ => None,
        };
        match (path.as_deref().map(Escaped), self.line()) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: ")?,
            (Some(path), None) => write!(f, "{path}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        let mut separator = "";
        if let Some(kind) = self.event_kind() {
            write!(f, "kind `{}`", Shortened(kind))?;
            separator = ", ";
        }
        if let Some(version) = self.version() {
            write!(f, "{separator}version {version}")?;
            separator = ", ";
        }
        if let Some(field) = self.field() {
            write!(f, "{separator}field `{}`", Shortened(field))?;
            separator = ", ";
        }
        let colon = if separator.is_empty() { "" } else { ": " };
        write!(f, "{colon}{}", Shortened(self.message()))
    }
}

// `unwrap` and a `main` that returns the error both print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl core::error::Error for Error {}

/// Names the file that an operation failed on.
#[cfg(feature = "std")]
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, Error>;
}

#[cfg(feature = "std")]
impl<T> InFile<T> for io::Result<T> {
    fn in_file(self, path: &Path) -> Result<T, Error> {
        self.map_err(|error| Error::io(error).in_file(path))
    }
}
