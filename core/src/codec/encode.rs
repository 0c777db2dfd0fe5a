//! Writes one event as JSON, and refuses one that would not read back equal.

use alloc::format;
use alloc::vec::Vec;

use super::error::without_position;
use super::locate::KindAndVersion;
use super::{decode, text};
use crate::error::{Error, ErrorKind, MAX_EVENT_LEN};
use crate::event::{EventSourced, nesting};

impl<'a> KindAndVersion<'a> {
    /// The kind and the version that [`encode`] writes for `event`.
    pub fn of<E: EventSourced>(event: &'a E) -> Self {
        let (kind, version) = nesting::stored_kind(event.event());
        Self { kind, version }
    }
}

/// Appends the event's JSON to `out`, on one line, and gives the kind and version that it wrote.
///
/// ```
/// # #[derive(foldlog::EventSourced)]
/// # enum Counter { Add { n: u64 } }
/// let mut json = Vec::new();
/// let written = foldlog::codec::encode(&Counter::Add { n: 1 }, &mut json)?;
/// assert_eq!((&*written.kind, written.version), ("Add", 1));
/// assert_eq!(json, br#"{"type":"Add","n":1}"#);
/// # Ok::<(), foldlog::Error>(())
/// ```
///
/// # Errors
///
/// [`Refused`](ErrorKind::Refused) if the event would not read back equal, or is longer than
/// 64 MiB. `out` is then as it was.
#[inline]
pub fn encode<'a, E: EventSourced>(
    event: &'a E,
    out: &mut Vec<u8>,
) -> Result<KindAndVersion<'a>, Error> {
    encode_as(event, out, false).map(|()| KindAndVersion::of(event))
}

/// Like `encode`. If `object` is set, an event that would be the string `"Name"` is written as
/// `{"Name":null}`, so that a log can add its `_log` key.
#[inline]
pub(crate) fn encode_as<E: EventSourced>(
    event: &E,
    out: &mut Vec<u8>,
    object: bool,
) -> Result<(), Error> {
    let start = out.len();
    let written = write(event, out).and_then(|()| {
        if object && out[start] == b'"' {
            out.insert(start, b'{');
            out.extend_from_slice(b":null}");
        }
        text::keep_on_one_line(out, start);
        match &out[start..] {
            line if line.len() > MAX_EVENT_LEN => Err(refusal(format_args!(
                "it is {} bytes long, and the limit is {MAX_EVENT_LEN}",
                line.len()
            ))),
            line if event.proven() && text::is_shallow(line, 0) => Ok(()),
            line => read_back(event, line),
        }
    });
    written.map_err(|error| {
        out.truncate(start);
        let KindAndVersion { kind, version } = KindAndVersion::of(event);
        error.in_kind(&kind, Some(version))
    })
}

#[inline]
fn write<E: EventSourced>(event: &E, out: &mut Vec<u8>) -> Result<(), Error> {
    if let (Some(unknown), None) = (event.as_unknown(), E::SCHEMA.envelope) {
        out.extend_from_slice(unknown.json().as_bytes());
        return Ok(());
    }
    #[cfg(feature = "std")]
    let written = serde_json::to_writer(out, event);
    #[cfg(not(feature = "std"))]
    let written = serde_json::to_vec(event).map(|json| out.extend(json));
    written.map_err(|error| {
        refusal(format_args!(
            "it cannot be written as JSON: {}",
            without_position(&error)
        ))
    })
}

/// Decodes the line that was just written, and fails unless it gives `event` again.
fn read_back<E: EventSourced>(event: &E, line: &[u8]) -> Result<(), Error> {
    let text = str::from_utf8(line).map_err(refusal)?;
    let mut back = Vec::with_capacity(1);
    decode::once::<E>(text, &mut back).map_err(|error| {
        let hint = if error.message().contains("null, expected f") {
            " (JSON has no NaN or infinity)"
        } else {
            ""
        };
        let cause = format!("it would not read back: {}{hint}", error.message());
        refusal(cause).in_field(error.field().unwrap_or_default())
    })?;
    match &*back {
        [back] if event.same(back) => Ok(()),
        _ => Err(refusal(
            "it would read back as another value; look for a `Some` that is written as `null` (of NaN, `None` or \
             `Value::Null`), an untagged variant that an earlier one matches, a skipped value that is not the \
             default, a lossy serializer, or a flattened key that foldlog reserves",
        )),
    }
}

#[cold]
fn refusal(cause: impl core::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Refused,
        format_args!("the event was not written, because {cause}"),
    )
}
