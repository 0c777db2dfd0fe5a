//! `stats`, `check` and `salvage`: the file itself, whatever the projections make of it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::console::{BOLD, Console, DIM, RED, brief, count, escape_hidden};
use super::failure::Failure;
use super::source::{Source, unreadable};
use crate::codec::{self, KindAndVersion};
use crate::error::Error;
use crate::event::EventSourced;
use crate::log;

/// Past this many rows, unknown kinds share one, so that no file can fill the memory with names.
const MAX_ROWS: usize = 1000;

#[derive(Default, Clone, Copy)]
struct Tally {
    events: u64,
    bytes: u64,
}

/// What this build makes of a stored kind and version.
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
    let (mut rows, mut total) = (BTreeMap::<_, Tally>::new(), Tally::default());
    let driver = &mut source.driver;
    while driver.advance().map_err(unreadable)? {
        let text = driver.text();
        let KindAndVersion { kind, version } = match codec::kind_and_version::<E>(text) {
            Ok(stored) => stored,
            Err(error) => {
                driver.undecodable(error).map_err(unreadable)?;
                continue;
            }
        };
        let mut row = (kind, version);
        if rows.len() >= MAX_ROWS
            && !rows.contains_key(&row)
            && matches!(standing::<E>(&row.0, version), "unknown" | "newer")
        {
            row = ("(others)".into(), 1);
        }
        for tally in [rows.entry(row).or_default(), &mut total] {
            tally.events += 1;
            tally.bytes += text.len() as u64;
        }
    }

    if console.json {
        let kinds = rows.iter().map(|((kind, version), Tally { events, bytes })| {
            json!({ "kind": kind, "version": version, "events": events, "bytes": bytes, "standing": standing::<E>(kind, *version) })
        });
        return console.record(json!({ "events": total.events, "bytes": total.bytes, "kinds": kinds.collect::<Vec<_>>() }));
    }
    let width = rows
        .keys()
        .map(|(kind, _)| brief(kind).chars().count())
        .fold(5, usize::max);
    console.line(format_args!(
        "{DIM}{:width$}  version  {:>12}  {:>14}{DIM:#}",
        "kind", "events", "bytes"
    ))?;
    for ((kind, version), Tally { events, bytes }) in &rows {
        let (standing, kind) = (standing::<E>(kind, *version), brief(kind));
        console.line(format_args!(
            "{kind:width$}  {version:>7}  {events:>12}  {bytes:>14}  {DIM}{standing}{DIM:#}"
        ))?;
    }
    console.line(format_args!(
        "{BOLD}{:width$}  {:7}  {:>12}  {:>14}{BOLD:#}",
        "total", "", total.events, total.bytes
    ))
}

pub(super) fn check<E: EventSourced>(
    mut source: Source<E>,
    console: &mut Console,
) -> Result<(), Failure> {
    source.driver.source.options.report_unfinished = true;
    source.driver.listener.skip_bad_lines = false;
    let (mut sound, mut faults) = (0u64, 0u64);
    loop {
        match source.driver.next_line() {
            Ok(true) => sound += 1,
            Ok(false) => break,
            Err(error) if error.ends_reading() => return Err(error.into()),
            Err(error) => {
                faults += 1;
                // The exit code is the verdict, so a closed pipe must not turn it into success.
                print_fault(&error, console).map_err(|failure| match failure {
                    Failure::ClosedPipe => Failure::Reported,
                    other => other,
                })?;
            }
        }
    }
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

pub(super) fn salvage<E: EventSourced>(
    source: Source<E>,
    target: &Path,
    console: &mut Console,
) -> Result<(), Failure> {
    console.progress().spin("salvaging");
    let log::Salvage { kept, left_out } = log::salvage::<E>(source.driver.source, target)?;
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
        "line": error.line(),
        "kind": error.event_kind(),
        "version": error.version(),
        "field": error.field(),
        "message": error.to_string(),
    }))
}
