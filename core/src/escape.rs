//! Makes text that came from an event or a file harmless in an error.

use core::fmt::{self, Display};

/// Displays text with each character that is not printable escaped as in Rust, so that none can
/// steer a terminal or hide in a name. Unlike with `Debug`, JSON's punctuation stays as it is.
pub(crate) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const KEPT: [char; 3] = ['"', '\'', '\\'];
        self.0.split_inclusive(KEPT).try_for_each(|part| {
            let (words, kept) = part.split_at(part.trim_end_matches(KEPT).len());
            write!(f, "{}{kept}", words.escape_debug())
        })
    }
}
