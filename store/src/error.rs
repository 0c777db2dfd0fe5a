use std::{error, fmt, io};

use foldlog::ErrorKind;

/// Why a call to a [`Store`](crate::Store) failed, and where.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    stream: Option<String>,
    position: Option<u64>,
    cause: Box<dyn error::Error + Send + Sync>,
}

impl Error {
    /// What went wrong.
    ///
    /// [`Io`](ErrorKind::Io) covers all that the database or its driver reports. After it, an
    /// append may or may not have been committed, and a [key](crate::Append::key) makes a retry
    /// safe.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The stream concerned, if there is one.
    pub fn stream(&self) -> Option<&str> {
        self.stream.as_deref()
    }

    /// The position of the event that could not be read or, for a
    /// [`Conflict`](ErrorKind::Conflict), the position that the stream has reached.
    pub fn position(&self) -> Option<u64> {
        self.position
    }

    /// The driver's error, if that is the cause.
    pub fn as_sqlx(&self) -> Option<&sqlx::Error> {
        self.cause.downcast_ref()
    }

    pub(crate) fn new(
        kind: ErrorKind,
        cause: impl Into<Box<dyn error::Error + Send + Sync>>,
    ) -> Self {
        Self {
            kind,
            stream: None,
            position: None,
            cause: cause.into(),
        }
    }

    pub(crate) fn io(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }

    pub(crate) fn rolled_back() -> Self {
        let message = "the database has rolled this transaction back, after a statement in it \
                       failed or was cancelled";
        Self::new(ErrorKind::Io, message)
    }

    pub(crate) fn erased() -> Self {
        Self::new(
            ErrorKind::Conflict,
            "the stream was erased during this call",
        )
    }

    pub(crate) fn while_upgrading(self) -> Self {
        let message =
            format!("the tables need an upgrade, which their owner's `Store::open` makes: {self}");
        Self::new(self.kind, message)
    }

    pub(crate) fn in_stream(mut self, stream: &str) -> Self {
        self.stream = Some(stream.to_owned());
        self
    }

    pub(crate) fn at(mut self, position: i64) -> Self {
        self.position = Some(position.cast_unsigned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.stream, self.position) {
            (Some(stream), Some(position)) => {
                write!(f, "stream {stream:?} at position {position}: ")?
            }
            (Some(stream), None) => write!(f, "stream {stream:?}: ")?,
            (None, _) => {}
        }
        self.cause.fmt(f)
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        // The cause's own message is already part of ours.
        self.cause.source()
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}

impl From<foldlog::Error> for Error {
    fn from(error: foldlog::Error) -> Self {
        Self::new(error.kind(), error)
    }
}
