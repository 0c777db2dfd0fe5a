//! The lock, which freezes the wire shape of every version that has shipped.
//!
//! With `#[event(lock = "chat.lock")]` on an enum, an edit that would break or misread stored
//! events does not compile. The attribute also generates a test that calls [`check`], which
//! fails when a sample of those events reads differently, as after a change to an upcaster.

pub(crate) mod build_check;
mod compare;
#[cfg(feature = "std")]
mod freeze;
pub(crate) mod harmless;
mod path;
pub(crate) mod render;
mod report;
#[cfg(feature = "std")]
mod samples;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

pub use crate::error::Error;
use crate::event::EventSourced;
use crate::event::schema::Lock;

/// Fails while anything about `E` is not yet frozen, or a frozen sample reads differently.
///
/// The lock was compiled in. The samples are read from the file beside it, so this is for tests.
///
/// With `FOLDLOG_FREEZE=1` in the environment, it adds what is new to both files. With
/// `FOLDLOG_ACCEPT=1`, it also prints the samples that read differently, and freezes them anew.
/// Neither has any effect when `CI` is set. Without the `std` feature, only the lock is checked.
///
/// ```no_run
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// // The attribute `#[event(lock = "till.lock")]` generates a test that does this.
/// if let Err(error) = foldlog::lock::check::<Till>() {
///     panic!("{error}");
/// }
/// ```
pub fn check<E: EventSourced>() -> Result<(), Error> {
    let Some(lock) = E::SCHEMA.lock else {
        let name = core::any::type_name::<E>();
        return Err(Error::report(format!(
            "`{name}` has no lock; give it one with `#[event(lock = \"events.lock\")]`"
        )));
    };
    let today = render::lines::<E>();
    cfg_select! {
        feature = "std" => check_files::<E>(lock, &today).map_err(Error::report),
        _ => check_shapes(lock, lock.path, &today).map_err(Error::report),
    }
}

#[cfg(feature = "std")]
fn check_files<E: EventSourced>(lock: &Lock, today: &[String]) -> Result<(), String> {
    use self::freeze::Mode;

    let (mode, path) = (Mode::from_env(), freeze::path(lock));
    let samples_path = path.with_added_extension("samples");
    let cannot_freeze = |cause| format!("cannot freeze {}: {cause}", path.display());
    let _alone = (mode != Mode::Check)
        .then(|| freeze::exclude_others(lock, &path))
        .transpose()
        .map_err(cannot_freeze)?;
    let review = samples::Review::of::<E>(&samples_path)?;
    review.announce_gaps();
    if mode == Mode::Accept {
        review.announce_changes();
    } else {
        review.refuse_changes()?;
    }
    if mode == Mode::Check {
        check_shapes(lock, path.display(), today)?;
        return review.refuse_unfrozen();
    }
    freeze::write(lock, &path, today).map_err(cannot_freeze)?;
    freeze::replace(&samples_path, &review.into_text())
        .map_err(|cause| format!("cannot write {}: {cause}", samples_path.display()))
}

const HOW_TO_FREEZE: &str =
    "Freeze them with `FOLDLOG_FREEZE=1 cargo test`, outside CI, and commit the result.";

/// Fails unless the lock holds each of today's lines.
fn check_shapes(lock: &Lock, path: impl fmt::Display, today: &[String]) -> Result<(), String> {
    let frozen = render::entries(lock.text.unwrap_or_default());
    let missing: Vec<&str> = today
        .iter()
        .filter(|line| !frozen.contains(*line))
        .map(String::as_str)
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(format!(
        "{path} does not hold these yet:\n\n    {}\n\n{HOW_TO_FREEZE}",
        missing.join("\n    "),
    ))
}
