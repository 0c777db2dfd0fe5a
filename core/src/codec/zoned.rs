//! Reads jiff's zoned times as the instants that were stored, whatever the zone database says today.
//!
//! jiff refuses a time whose zone it cannot find, or whose offset is no longer the zone's. Its
//! `Deserialize` cannot be replaced inside the user's types, so a line that fails is given to it
//! again, with such times stated in a way that it accepts.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use jiff::ZonedDateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use serde::de::IgnoredAny;

use super::decode::exactly;
use crate::error::ErrorKind;
use crate::event::EventSourced;

/// The line is decoded once for each refused time in it. This limits the bytes decoded in all.
const MAX_WORK: usize = 256 << 20;

/// The line with its refused times restated, or `None` if it has none or too many.
#[cold]
pub(super) fn restate<E: EventSourced>(text: &str) -> Option<String> {
    let mut edits = refused_times(text);
    if edits.is_empty() || edits.len().saturating_mul(text.len()) > MAX_WORK {
        return None;
    }
    // A text field may hold what looks like such a time, and must not change. So an edit is kept
    // only if the line fails to decode without it.
    for index in (0..edits.len()).rev() {
        let edit = edits.remove(index);
        let decoded = exactly::<E>(
            &edited(text, &edits),
            &|_| false,
            &|_| false,
            &mut Vec::new(),
        );
        if decoded.is_err_and(|error| error.kind() == ErrorKind::WrongShape) {
            edits.insert(index, edit);
        }
    }
    Some(edited(text, &edits))
}

/// Where each string is that jiff would refuse, with the JSON to put in its place.
fn refused_times(text: &str) -> Vec<(Range<usize>, String)> {
    let (mut edits, mut end) = (Vec::new(), 0);
    while let Some(start) = text[end..].find('"').map(|ahead| end + ahead) {
        let mut strings =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = strings.next() else { break };
        end = start + strings.byte_offset();
        if let Ok(string) = serde_json::from_str::<String>(&text[start..end])
            && string.ends_with(']')
            && string.parse::<ZonedDateTime>().is_err()
            && let Some(time) = same_instant(&string)
        {
            edits.push((start..end, format!("\"{time}\"")));
        }
    }
    edits
}

/// The instant that the stored offset gives: in the named zone if it is known, or else at that offset.
fn same_instant(stored: &str) -> Option<ZonedDateTime> {
    let pieces = Pieces::parse(stored).ok()?;
    let offset = pieces.to_numeric_offset()?;
    let instant = offset
        .to_timestamp(pieces.date().to_datetime(pieces.time()?))
        .ok()?;
    let zone = pieces.time_zone_annotation()?.to_time_zone();
    Some(instant.to_zoned_datetime(zone.unwrap_or(TimeZone::fixed(offset))))
}

fn edited(text: &str, edits: &[(Range<usize>, String)]) -> String {
    let (mut edited, mut end) = (String::with_capacity(text.len()), 0);
    for (range, json) in edits {
        edited.extend([&text[end..range.start], json]);
        end = range.end;
    }
    edited + &text[end..]
}
