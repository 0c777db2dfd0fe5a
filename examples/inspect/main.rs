//! A command-line tool over chat logs. docs/bug-to-test.md uses it to catch the footer's bug.
//!
//! `cargo run --example inspect -- timeline examples/inspect/production.jsonl`

#[path = "../chat/events.rs"]
mod events;
mod projections;

use foldlog::Fold;

use self::events::ChatEvent;
use self::projections::{Turn, is_busy, no_footer_after_abort, show_footer};

pub(crate) fn main() -> std::process::ExitCode {
    foldlog::inspector!(ChatEvent {
        busy: Fold::new(false).on(is_busy),
        turn: Fold::new(Turn::default()).on(Turn::step),
        footer: show_footer,
        #[invariant]
        no_footer_after_abort: no_footer_after_abort,
    })
    .main()
}
