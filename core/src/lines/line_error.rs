//! What can be wrong with a line before it is looked at as an event.

use std::fmt;

use serde::de::IgnoredAny;

use super::blocks::MAX_BATCH_LEN;
use super::glued;
use crate::error::ErrorKind;

/// Stands in for each byte that is not UTF-8. JSON never holds this control character raw.
pub(super) const NOT_UTF8: u8 = 0x1a;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum LineError {
    /// The line does not match its checksum.
    Changed,
    /// The line has no key, and the one before it has.
    Unkeyed,
    /// The line is intact, and the lines before it are not those that it was written after.
    Gap {
        found: u64,
        expected: u64,
    },
    Repeated {
        found: u64,
        expected: u64,
    },
    NewerFormat(u64),
    /// The line belongs to a batch whose last line is missing.
    Unfinished,
    CutShort,
    UnclosedArray,
    /// Damage that has an intact record after it on the same line, which salvage keeps.
    BeforeRecord,
    TooLong(usize),
    BatchTooLong,
    /// Something other than JSON Lines, described.
    Found(&'static str),
    /// Not JSON at all; its first characters.
    Text(String),
}

impl LineError {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            LineError::NewerFormat(_) => ErrorKind::NewerVersion,
            LineError::Unfinished | LineError::CutShort | LineError::UnclosedArray => {
                ErrorKind::CutOff
            }
            LineError::TooLong(_) | LineError::BatchTooLong => ErrorKind::TooLarge,
            _ => ErrorKind::Damage,
        }
    }

    /// Replaces a complaint about the key of `line` if the line is not JSON at all.
    pub(super) fn more_exactly(self, line: &str) -> LineError {
        let cause = match self {
            LineError::Unkeyed if !line.starts_with(['{', '"']) => LineError::of_text(line),
            _ => LineError::of_bytes(line.as_bytes()),
        };
        cause.unwrap_or(self)
    }

    /// Names any bytes in `line` that no line of UTF-8 JSON holds.
    pub(super) fn of_bytes(line: &[u8]) -> Option<LineError> {
        let found = match line {
            [NOT_UTF8, NOT_UTF8, 0, 1..=0x7f, ..]
            | [NOT_UTF8, NOT_UTF8, 1..=0x7f, 0, ..]
            | [1..=0x7f, 0, 1..=0x7f, 0, ..]
            | [0, 1..=0x7f, 0, 1..=0x7f, ..] => {
                "UTF-16 without a byte order mark at the start of the file"
            }
            _ if line.contains(&NOT_UTF8) => "bytes that are not UTF-8 text",
            _ if line.contains(&0) => "NUL bytes",
            _ => return None,
        };
        Some(LineError::Found(found))
    }

    /// Says what a line that failed to decode is instead, if it is recognisable.
    pub(crate) fn of_text(line: &str) -> Option<LineError> {
        if let Some(error) = LineError::of_bytes(line.as_bytes()) {
            return Some(error);
        }
        let found = match line.as_bytes() {
            [b'['] | [b'[', b'{' | b'"', ..] => "a JSON array among other lines",
            [0xef, 0xbb, 0xbf, ..] => "a byte order mark in the middle of the file",
            [b'`', b'`', b'`', ..] => "a Markdown code fence",
            [b'{', ..] if is_fragment(line.as_bytes()) => {
                "an object that its line does not close: an event cut short, \
                 or pretty-printed JSON among other lines (`jq -c .` converts that)"
            }
            [b'{' | b'"', ..] => {
                let parts = glued::split(line);
                if parts.last.is_some() && is_fragment(parts.between.as_bytes()) {
                    "a cut-off record with another after it on the same line (`salvage` keeps that one)"
                } else if parts.first.len() > 1 {
                    "two records on one line"
                } else {
                    return None;
                }
            }
            _ => return Some(LineError::Text(line.chars().take(200).collect())),
        };
        Some(LineError::Found(found))
    }
}

/// Whether `text` is the start of a JSON object or string, and not all of it.
pub(crate) fn is_fragment(text: &[u8]) -> bool {
    let ends_early =
        |text: &[u8]| serde_json::from_slice::<IgnoredAny>(text).is_err_and(|e| e.is_eof());
    match text {
        // serde_json calls a number that stops at one of these invalid, not unfinished.
        [b'{', .., b'-' | b'+' | b'.' | b'e' | b'E'] if !ends_early(text) => {
            ends_early(&[text, b"0"].concat())
        }
        [b'{' | b'"', ..] => ends_early(text),
        _ => false,
    }
}

/// Whether a last line without a newline is what an interrupted write leaves.
pub(crate) fn is_cut_short(line: &[u8]) -> bool {
    let written = line.iter().rposition(|&byte| byte != 0 && byte != NOT_UTF8);
    let written = &line[..written.map_or(0, |last| last + 1)];
    is_fragment(written) || line.ends_with(&[0]) && written.is_empty()
}

impl fmt::Display for LineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const EXPECTED: &str = "expected one JSON event on each line, in UTF-8";
        const WAYS: &str = "read a log that was filtered or edited on purpose with `ignore_log`, \
                            and repair a damaged one with `salvage`";
        match self {
            LineError::Changed => write!(f, "the line does not match its checksum; {WAYS}"),
            LineError::Unkeyed => write!(f, "the line has no `_log` key, unlike those before it; {WAYS}"),
            LineError::Gap { found, expected } if found == expected => {
                write!(f, "the lines before this one are not those it was written after; {WAYS}")
            }
            LineError::Gap { found, expected } => write!(
                f,
                "lines before this one are missing, added or moved: \
                 it has position {found}, where {expected} belongs; {WAYS}"
            ),
            LineError::Repeated { found, expected } => write!(
                f,
                "the line is repeated or moved: it has position {found}, where {expected} belongs; {WAYS}"
            ),
            LineError::NewerFormat(format) => write!(
                f,
                "a newer release wrote this line, in log format {format}; this one reads formats 1 and 2"
            ),
            LineError::Unfinished => f.write_str("the line belongs to a batch that was never finished"),
            LineError::CutShort => f.write_str(
                "the last line is cut short, and may still be being written; \
                 `skip_bad_lines` and `Log::open_read_only` read up to it, and change nothing",
            ),
            LineError::UnclosedArray => f.write_str("the JSON array is cut short: it has no closing `]`"),
            LineError::BeforeRecord => f.write_str(
                "a cut-off record or other damage has an intact record after it, and only that is kept",
            ),
            LineError::TooLong(limit) => {
                write!(f, "the line is longer than {limit} bytes; `max_line_len` raises the limit")
            }
            LineError::BatchTooLong => write!(
                f,
                "the batch that starts here is longer than {MAX_BATCH_LEN} bytes, \
                 which is the most that is held of a stream; read it from a file"
            ),
            LineError::Found(found) => write!(f, "found {found}; {EXPECTED}"),
            LineError::Text(start) => write!(f, "found plain text, \"{start}\"; {EXPECTED}"),
        }
    }
}
