//! Finds the whole records in a line that holds more than one thing.
//!
//! A writer that dies in the middle of a line leaves no newline, so the next record is glued to what
//! it left. A crash can also leave NUL bytes there.

use serde::de::IgnoredAny;

/// A line, cut into the records at its two ends and whatever lies between them.
pub(crate) struct Parts<'a> {
    /// The whole JSON values that the line starts with.
    pub(crate) first: Vec<&'a str>,
    pub(crate) between: &'a str,
    /// The object that ends the line, if the line does not consist of `first` alone.
    pub(crate) last: Option<&'a str>,
}

pub(crate) fn split(mut line: &str) -> Parts<'_> {
    let mut first = Vec::new();
    loop {
        line = line.trim_start_matches(['\u{feff}', ' ', '\t', '\r']);
        let mut values = serde_json::Deserializer::from_str(line).into_iter::<IgnoredAny>();
        if !line.starts_with(['{', '"']) || !matches!(values.next(), Some(Ok(_))) {
            break;
        }
        let (value, rest) = line.split_at(values.byte_offset());
        first.push(value);
        line = rest;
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
