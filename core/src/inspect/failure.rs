//! Why a command did not simply succeed.

use std::io;

use crate::error::Error;

pub(super) enum Failure {
    /// Standard output was closed by its reader, as `head` does.
    ClosedPipe,
    /// The command found faults, and has already printed them.
    Reported,
    /// The command finished and found a problem, such as a failed invariant.
    Finding(String),
    /// Redaction would change an answer, unless these fields are kept.
    Unfaithful { message: String, keep: Vec<String> },
    /// The arguments are wrong, or do not fit the input.
    Usage(String),
    /// The command could not finish.
    Unfinished(String),
}

impl Failure {
    pub(super) fn exit_code(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Reported | Self::Finding(_) | Self::Unfaithful { .. } => 1,
            Self::Usage(_) => 2,
            Self::Unfinished(_) => 3,
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Unfinished(error.to_string()),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Unfinished(error.to_string())
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Unfinished(error.to_string())
    }
}
