//! Finds the whole records in a line that holds more than one thing.
//!
//! A writer that dies in the middle of a line leaves no newline, so the next record is glued to what
//! it left. A crash can also leave NUL bytes there, and `cat` joins files that lack a last newline.

use std::ops::Range;

use serde::de::IgnoredAny;

/// A line, cut into the records at its two ends and whatever lies between them.
pub(crate) struct Parts<'a> {
    /// The whole JSON values that the line starts with.
    pub(crate) first: Vec<&'a str>,
    pub(crate) between: &'a str,
    /// The object that ends the line, if the line does not consist of `first` alone.
    pub(crate) last: Option<&'a str>,
}

/// What may stand between two records. Files that were joined keep their byte order marks.
const SEPARATORS: [char; 4] = ['\u{feff}', ' ', '\t', '\r'];

/// Where in `line` the next record is, from the offset `from` on. If no whole record starts there,
/// it is all the rest of the line.
pub(crate) fn next_record(line: &str, from: usize) -> Option<Range<usize>> {
    let rest = line[from..].trim_start_matches(SEPARATORS);
    let start = line.len() - rest.len();
    (!rest.is_empty()).then(|| start..start + record_len(rest).unwrap_or(rest.len()))
}

/// Whether `line`, which does not decode as a whole, can be taken apart into records.
pub(crate) fn can_split(line: &str) -> bool {
    line.starts_with(SEPARATORS)
        || record_len(line).is_some_and(|len| {
            let rest = line[len..].trim_start_matches(SEPARATORS);
            len < line.len() && (rest.is_empty() || rest.starts_with(['{', '"']))
        })
}

/// The length of the whole object or string that `text` starts with.
fn record_len(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    (text.starts_with(['{', '"']) && values.next()?.is_ok()).then(|| values.byte_offset())
}

pub(crate) fn split(mut line: &str) -> Parts<'_> {
    let mut first = Vec::new();
    loop {
        line = line.trim_start_matches(SEPARATORS);
        let Some(len) = record_len(line) else { break };
        first.push(&line[..len]);
        line = &line[len..];
    }
    let start = start_of_last_object(line.as_bytes())
        .filter(|&start| serde_json::from_str::<IgnoredAny>(&line[start..]).is_ok());
    Parts {
        first,
        between: &line[..start.unwrap_or(line.len())],
        last: start.map(|start| &line[start..]),
    }
}

/// Matches braces from the end, since the text before the object may stop inside a string.
fn start_of_last_object(text: &[u8]) -> Option<usize> {
    text.ends_with(b"}").then_some(())?;
    let (mut depth, mut in_string) = (0usize, false);
    for (index, byte) in text.iter().enumerate().rev() {
        match byte {
            b'"' => {
                let backslashes = text[..index].iter().rev().take_while(|&&b| b == b'\\');
                in_string ^= backslashes.count() % 2 == 0;
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 1 => return Some(index),
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}
