//! Many [foldlog] streams in SQLite or PostgreSQL.
//!
//! A [`Store`] keeps the same event bytes as a log file, so the enum and the folds do not change.
//! The feature `sqlite`, which is on by default, and the feature `postgres` each add a database.
//! The [`manual`] explains the rest.
//!
//! ```
//! use foldlog::{EventSourced, Fold};
//! use foldlog_store::Store;
//!
//! #[derive(Debug, EventSourced)]
//! enum Seat {
//!     Booked { by: String },
//! }
//!
//! fn is_taken(_was: bool, _event: &Seat) -> bool {
//!     true
//! }
//!
//! fn book(taken: &bool, by: &str) -> Result<Vec<Seat>, &'static str> {
//!     if *taken { Err("taken") } else { Ok(vec![Seat::Booked { by: by.into() }]) }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), foldlog_store::Error> {
//! let store = Store::open("sqlite::memory:").await?;
//! let seat = Fold::new(false).on(is_taken);
//!
//! let first = store.decide("seat-14c", seat.clone(), |taken| book(taken, "user-1")).await?;
//! let second = store.decide("seat-14c", seat, |taken| book(taken, "user-2")).await?;
//! assert_eq!(first.unwrap().position, 1);
//! assert_eq!(second.unwrap_err(), "taken");
//! # Ok(())
//! # }
//! ```

#![cfg(any(feature = "postgres", feature = "sqlite"))]

mod append;
mod backend;
mod cursor;
mod database;
mod decide;
mod encoding;
mod erase;
mod error;
mod event_type;
mod layout;
mod name;
mod open;
mod page;
#[cfg(feature = "postgres")]
mod postgres;
mod read;
mod reserve;
mod rows;
mod scan;
mod session;
#[cfg(feature = "sqlite")]
mod sqlite;
mod store;
mod subscription;
mod transfer;

pub use append::{Append, Appended, Expected};
pub use database::{Connection, Pool, Transaction};
pub use decide::{Decide, Decided};
pub use error::Error;
pub use read::{Folded, Recorded};
pub use sqlx;
pub use store::Store;
pub use subscription::{Delivery, Subscription};

// The page is read only by rustdoc, so in any other build this module has no docs.
#[allow(missing_docs)]
#[cfg_attr(all(doc, not(doctest)), doc = foldlog_macros::manual_page!("stores.md"))]
#[cfg_attr(doctest, doc = include_str!("../../docs/stores.md"))]
pub mod manual {}
