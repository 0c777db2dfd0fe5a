//! `stats`, `check` and `salvage`: the file itself, whatever the projections make of it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::console::{BOLD, Console, DIM, RED, brief, count, escape_hidden};
use super::failure::Failure;
use super::source::{Reporter, Source, unreadable};
use crate::codec::{self, KindAndVersion};
use crate::error::Error;
use crate::event::EventSourced;
use crate::jsonl::driver::Driver;
use crate::lines::Lines;
use crate::log::Salvage;

/// Past this many rows, unknown kinds share one, so that no file can fill the memory with names.
const MAX_ROWS: usize = 1000;

#[derive(Default, Clone, Copy)]
struct Tally {
    events: u64,
    bytes: u64,
}

/// What `stats` prints: a row for each kind and version.
#[derive(Default)]
pub(super) struct Table {
    rows: BTreeMap<KindAndVersion<'static>, Tally>,
    total: Tally,
}

/// How this build reads a stored kind and version.
fn standing<E: EventSourced>(kind: &str, version: u32) -> &'static str {
    match E::SCHEMA.variant_named(kind) {
        None => "unknown",
        Some(variant) if version > variant.newest() => "newer",
        Some(variant) if variant.retired => "retired",
        Some(variant) if version < variant.newest() => "upcast",
        Some(_) => "current",
    }
}

pub(super) fn stats<E: EventSourced>(
    mut source: Source<E>,
    console: &mut Console,
) -> Result<(), Failure> {
    let (mut table, driver) = (Table::default(), &mut source.driver);
    while driver.advance().map_err(unreadable)? {
        let text = driver.text();
        match codec::kind_and_version::<E>(text) {
            Ok(row) => {
                let is_known =
                    !matches!(standing::<E>(&row.kind, row.version), "unknown" | "newer");
                table.add(row, 1, text.len() as u64, is_known);
            }
            Err(error) => driver.undecodable(error).map_err(unreadable)?,
        }
    }
    table.print(|kind, version| Some(standing::<E>(kind, version)), console)
}

impl Table {
    pub(super) fn add(
        &mut self,
        mut row: KindAndVersion<'static>,
        events: u64,
        bytes: u64,
        is_known: bool,
    ) {
        if !is_known && self.rows.len() >= MAX_ROWS && !self.rows.contains_key(&row) {
            (row.kind, row.version) = ("(others)".into(), 1);
        }
        for tally in [self.rows.entry(row).or_default(), &mut self.total] {
            tally.events += events;
            tally.bytes += bytes;
        }
    }

    /// `standing` says how the event type reads each row, if there is an event type.
    pub(super) fn print(
        self,
        standing: fn(&str, u32) -> Option<&'static str>,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let Self { rows, total } = self;
        if console.json {
            let kinds = rows.iter().map(|(KindAndVersion { kind, version }, Tally { events, bytes })| {
                json!({ "kind": kind, "version": version, "events": events, "bytes": bytes, "standing": standing(kind, *version) })
            });
            return console.record(json!({ "events": total.events, "bytes": total.bytes, "kinds": kinds.collect::<Vec<_>>() }));
        }
        let widths = rows.keys().map(|row| brief(&row.kind).chars().count());
        let width = widths.fold(5, usize::max);
        console.line(format_args!(
            "{DIM}{:width$}  version  {:>12}  {:>14}{DIM:#}",
            "kind", "events", "bytes"
        ))?;
        for (KindAndVersion { kind, version }, Tally { events, bytes }) in &rows {
            let standing = standing(kind, *version).map(|it| format!("  {DIM}{it}{DIM:#}"));
            let (standing, kind) = (standing.unwrap_or_default(), brief(kind));
            console.line(format_args!(
                "{kind:width$}  {version:>7}  {events:>12}  {bytes:>14}{standing}"
            ))?;
        }
        console.line(format_args!(
            "{BOLD}{:width$}  {:7}  {:>12}  {:>14}{BOLD:#}",
            "total", "", total.events, total.bytes
        ))
    }
}

/// What `check` has found so far.
#[derive(Default)]
pub(super) struct Verdict {
    sound: u64,
    faults: u64,
}

impl Verdict {
    /// Prints each fault of `source`. `next` moves to the next line and checks it.
    pub(super) fn check<E: EventSourced>(
        &mut self,
        mut source: Source<E>,
        console: &mut Console,
        next: fn(&mut Driver<E, Lines, Reporter>) -> Result<bool, Error>,
    ) -> Result<(), Failure> {
        source.driver.source.options.report_unfinished = true;
        source.driver.listener.skip_bad_lines = false;
        loop {
            match next(&mut source.driver) {
                Ok(true) => self.sound += 1,
                Ok(false) => return Ok(()),
                Err(error) if error.ends_reading() => return Err(error.into()),
                Err(error) => self.count_fault(print_fault(&error, console))?,
            }
        }
    }

    pub(super) fn unreadable_file(
        &mut self,
        message: &str,
        console: &mut Console,
    ) -> Result<(), Failure> {
        self.count_fault(match console.json {
            true => console.record(json!({ "fault": "Unreadable", "message": message })),
            false => console.line(format_args!(
                "{RED}Unreadable{RED:#} {}",
                escape_hidden(message)
            )),
        })
    }

    fn count_fault(&mut self, printed: Result<(), Failure>) -> Result<(), Failure> {
        self.faults += 1;
        // The exit code is the verdict, so a closed pipe must not turn it into success.
        printed.map_err(|failure| match failure {
            Failure::ClosedPipe => Failure::Reported,
            other => other,
        })
    }

    pub(super) fn print(self, console: &mut Console) -> Result<(), Failure> {
        let Self { sound, faults } = self;
        if console.json {
            console.record(json!({ "sound": sound, "faults": faults }))?;
        } else {
            console.line(format_args!(
                "{}, {}",
                count(sound, "sound line"),
                count(faults, "fault")
            ))?;
        }
        if faults > 0 {
            Err(Failure::Reported)
        } else {
            Ok(())
        }
    }
}

pub(super) fn check<E: EventSourced>(
    source: Source<E>,
    console: &mut Console,
) -> Result<(), Failure> {
    let mut verdict = Verdict::default();
    verdict.check(source, console, Driver::next_line)?;
    verdict.print(console)
}

/// Runs `copy`, which writes `target`, and prints what it left out.
pub(super) fn salvage(
    target: &Path,
    console: &mut Console,
    copy: impl FnOnce() -> Result<Salvage, Error>,
) -> Result<(), Failure> {
    console.progress().spin("salvaging");
    let Salvage { kept, left_out } = copy()?;
    for error in &left_out {
        print_fault(error, console)?;
    }
    let faults = left_out.len() as u64;
    let target = target.to_string_lossy();
    if console.json {
        return console.record(json!({ "output": target, "kept": kept, "faults": faults }));
    }
    console.line(format_args!(
        "wrote {} to {}, past {}",
        count(kept, "line"),
        escape_hidden(&target),
        count(faults, "fault")
    ))
}

fn print_fault(error: &Error, console: &mut Console) -> Result<(), Failure> {
    if !console.json {
        return console.line(format_args!("{RED}{:?}{RED:#} {error}", error.kind()));
    }
    console.record(json!({
        "fault": format!("{:?}", error.kind()),
        "path": error.path().map(Path::to_string_lossy),
        "line": error.line(),
        "kind": error.event_kind(),
        "version": error.version(),
        "field": error.field(),
        "message": error.to_string(),
    }))
}
