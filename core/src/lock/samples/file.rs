//! The samples file, whose format `docs/samples.md` gives.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::reading::{Reading, Written};
use crate::error::escape::Escaped;
use crate::immutable::derived::InMemory;

const HEADER: &str = "\
# Sample lines of every event version that has shipped, with what they read as. foldlog's test fails
# when one reads differently. Add to this file with `FOLDLOG_FREEZE=1 cargo test`, and commit it.
format = 1
";

/// A stored line, and one of its readings.
pub(super) struct Sample {
    /// Where it is in the file, from 1. A new sample has 0.
    pub number: usize,
    /// How many envelopes the line has.
    pub envelope: usize,
    pub line: Box<RawValue>,
    /// `None` for a line that the user has given, until it is frozen.
    pub reading: Option<Reading>,
}

/// A [`Sample`] as it is in the file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    #[serde(default, skip_serializing_if = "is_default")]
    envelope: usize,
    line: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reads: Option<Vec<Box<RawValue>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    in_memory: Vec<InMemory>,
    #[serde(default, skip_serializing_if = "is_default")]
    one_way: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A missing file has no samples. The error names the file and the line.
pub(super) fn read(path: &Path) -> Result<Vec<Sample>, String> {
    match std::fs::read(path) {
        Ok(bytes) => parse(&bytes).map_err(|(number, message)| {
            format!("{}:{number}: {}", path.display(), Escaped(&message))
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<Sample>, (usize, String)> {
    let text = str::from_utf8(bytes).map_err(|error| {
        let number = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n');
        (
            number.count(),
            "this is not UTF-8; save the file as UTF-8".into(),
        )
    })?;
    let (mut rows, mut has_format) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let fault = match line.split_whitespace().collect::<Vec<_>>()[..] {
            _ if line.trim().contains('\r') => {
                "this line ends in a lone carriage return; save the file with LF or CRLF line ends"
            }
            [] => continue,
            [first, ..] if first.starts_with('#') => continue,
            ["format", "=", "1"] => {
                has_format = true;
                continue;
            }
            ["format", "=", _] => "this release of foldlog reads only format 1; upgrade it",
            ["<<<<<<<" | "=======" | ">>>>>>>" | "|||||||", ..] => {
                "this is a merge conflict; keep the lines of both sides"
            }
            _ => {
                rows.push((number, line));
                continue;
            }
        };
        return Err((number, fault.into()));
    }
    let sample = |&(number, line)| sample(number, line).map_err(|message| (number, message));
    let samples = rows.iter().map(sample).collect::<Result<_, _>>()?;
    match rows.first() {
        Some((first, _)) if !has_format => Err((*first, "the line `format = 1` is missing".into())),
        _ => Ok(samples),
    }
}

fn sample(number: usize, text: &str) -> Result<Sample, String> {
    const EXPECTED: &str = r#"expected a sample, such as {"line":{"type":"Left"}}"#;
    if !text.trim_start().starts_with('{') {
        return Err(EXPECTED.into());
    }
    let row: Row = serde_json::from_str(text).map_err(|error| {
        let cause = error.to_string().replace(" at line 1 column", " at column");
        format!("{cause}; {EXPECTED}")
    })?;
    let reading = match (row.reads, row.rejected) {
        (Some(_), Some(_)) => return Err("a sample has `reads` or `rejected`, not both".into()),
        (Some(lines), None) => Some(Reading::Events(Written {
            lines,
            in_memory: row.in_memory,
            one_way: row.one_way,
        })),
        (None, rejected) => rejected.map(Reading::Rejected),
    };
    Ok(Sample {
        number,
        envelope: row.envelope,
        line: row.line,
        reading,
    })
}

/// The whole file. Sorting keeps each kind's samples together, so that branches seldom conflict.
pub(super) fn text(samples: Vec<Sample>) -> String {
    let mut rows = Vec::from_iter(samples.into_iter().map(row));
    rows.sort();
    rows.dedup();
    format!("{HEADER}{}", rows.concat())
}

fn row(sample: Sample) -> String {
    let mut row = Row {
        envelope: sample.envelope,
        line: sample.line,
        reads: None,
        in_memory: Vec::new(),
        one_way: false,
        rejected: None,
    };
    match sample.reading {
        Some(Reading::Events(written)) => {
            row.reads = Some(written.lines);
            row.in_memory = written.in_memory;
            row.one_way = written.one_way;
        }
        Some(Reading::Rejected(message)) => row.rejected = Some(message),
        None => {}
    }
    serde_json::to_string(&row).expect("a row is plain JSON") + "\n"
}
