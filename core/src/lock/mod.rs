//! The lock, which freezes the wire shape of every version that has shipped.
//!
//! With `#[event(lock = "chat.lock")]` on an enum, an edit that would break or misread stored
//! events does not compile. The attribute also generates a test that calls [`check`].

mod compare;
#[cfg(feature = "std")]
mod freeze;
pub(crate) mod hold;
mod path;
pub(crate) mod render;
mod report;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::event::EventSourced;

/// Fails while anything about `E` is not yet in its lock file.
///
/// With `FOLDLOG_FREEZE=1` in the environment it writes the file instead, unless `CI` is set too.
/// Otherwise it reads no file: the lock was compiled in.
pub fn check<E: EventSourced>() -> Result<(), Error> {
    let Some(lock) = E::SCHEMA.lock else {
        let name = core::any::type_name::<E>();
        return Err(Error(format!(
            "`{name}` has no lock; give it one with `#[event(lock = \"events.lock\")]`"
        )));
    };
    let today = render::lines::<E>();
    #[cfg(feature = "std")]
    if freeze::is_asked_for() {
        return freeze::write(lock, &today)
            .map_err(|cause| Error(format!("cannot freeze {}: {cause}", lock.path)));
    }
    let frozen = render::facts(lock.text.unwrap_or_default());
    let missing: Vec<&str> = today
        .iter()
        .filter(|line| !frozen.contains(*line))
        .map(String::as_str)
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error(format!(
        "{} does not hold these yet:\n\n    {}\n\nFreeze them with `FOLDLOG_FREEZE=1 cargo test`, outside CI, and commit the file.",
        lock.path,
        missing.join("\n    "),
    )))
}

/// Something is not frozen yet, or could not be frozen.
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// As `Display`, so that `unwrap` and `?` in `main` show the lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}
