//! Tests over fixtures: streams of events that are kept as files.
//!
//! ```no_run
//! # #[derive(foldlog::EventSourced)]
//! # enum ChatEvent { Aborted }
//! # fn show_footer(_: &[ChatEvent]) -> bool { true }
//! use foldlog::testing::Fixture;
//!
//! Fixture::<ChatEvent>::load("tests/fixtures/abort.jsonl").assert_answer(show_footer, false);
//! ```
//!
//! Everything here reports a failure by panicking, as `assert!` does.

mod coverage;
mod decision;
mod fixture;
pub(crate) mod projection;

pub use self::coverage::check_fixtures;
pub use self::decision::{Decided, Given, given};
pub use self::fixture::Fixture;
pub use self::projection::Projection;
