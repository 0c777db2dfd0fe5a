//! The manual, with a module for each page.
//!
//! | To | Read |
//! | --- | --- |
//! | Start | [`when_to_use`], [`events`], [`projections`] and [`reading`] |
//! | Read another program's logs | [`command`] |
//! | Sum or watch a folder of logs | [`scan`] |
//! | Change events that have been stored | [`changing_events`], [`lock`] and [`samples`] |
//! | Run an app | [`live_app`], then [`log`], [`buffer`] and [`live`] |
//! | Find and fix a bug | [`testing`], [`inspector`] and [`bug_to_test`] |
//! | Look something up | [`attributes`], [`limits`] and [`performance`] |
//!
//! The page on SQLite and PostgreSQL is in [`foldlog-store`](https://docs.rs/foldlog-store).

// The pages are read only by rustdoc, so in any other build these modules have no docs.
#![allow(missing_docs)]
// Every link between pages is given an explicit target, even where its text would do.
#![allow(rustdoc::redundant_explicit_links)]

/// Makes a module of each page of `docs/`.
///
/// The pages' samples need more crates than this one has. So the tests' crate includes this file
/// too, and runs them as its doctests.
macro_rules! pages {
    ($($name:ident: $file:literal,)*) => {$(
        #[cfg_attr(all(doc, not(doctest)), doc = foldlog_macros::manual_page!($file))]
        #[cfg_attr(doctest, doc = include_str!(concat!("../../docs/", $file)))]
        pub mod $name {}
    )*};
}

pages! {
    architecture: "architecture.md",
    attributes: "attributes.md",
    back_ends: "back-ends.md",
    buffer: "buffer.md",
    bug_to_test: "bug-to-test.md",
    changing_events: "changing-events.md",
    command: "command.md",
    comparison: "comparison.md",
    events: "events.md",
    inspector: "inspector.md",
    limits: "limits.md",
    live: "live.md",
    live_app: "live-app.md",
    lock: "lock.md",
    log: "log.md",
    log_format: "log-format.md",
    performance: "performance.md",
    projections: "projections.md",
    reading: "reading.md",
    redaction: "redaction.md",
    samples: "samples.md",
    scan: "scan.md",
    schemas: "schemas.md",
    testing: "testing.md",
    when_to_use: "when-to-use.md",
}
