use alloc::format;
use alloc::vec::Vec;

use super::error::without_position;
use super::{Error, decode, text};
use crate::ErrorKind;
use crate::event::EventSourced;

/// The longest event that is written, and that readers take unless told otherwise.
pub const MAX_LEN: usize = 64 << 20;

/// The kind's name and the version that [`encode`] writes for `event`.
pub fn head_of<E: EventSourced>(event: &E) -> (&str, u32) {
    match event.as_unknown() {
        Some(unknown) => (unknown.kind(), unknown.version()),
        None => {
            let variant = &E::SCHEMA.kinds.variants[event.kind_index()];
            (variant.name, variant.newest())
        }
    }
}

/// Appends the event's JSON, on one line. Refuses an event that would not read back equal, and
/// leaves `out` as it was.
#[inline]
pub fn encode<E: EventSourced>(event: &E, out: &mut Vec<u8>) -> Result<(), Error> {
    encode_as(event, out, false)
}

/// As [`encode`], but always an object, so that a log can add its key.
#[inline]
pub fn encode_object<E: EventSourced>(event: &E, out: &mut Vec<u8>) -> Result<(), Error> {
    encode_as(event, out, true)
}

#[inline]
fn encode_as<E: EventSourced>(event: &E, out: &mut Vec<u8>, object: bool) -> Result<(), Error> {
    let start = out.len();
    let written = write(event, out).and_then(|()| {
        if object && out[start] == b'"' {
            out.insert(start, b'{');
            out.extend_from_slice(b":null}");
        }
        text::keep_on_one_line(out, start);
        match &out[start..] {
            line if line.len() > MAX_LEN => Err(refusal(format_args!(
                "it is {} bytes long, and the limit is {MAX_LEN}",
                line.len()
            ))),
            line if event.proven() && text::is_shallow(line, 0) => Ok(()),
            line => read_back(event, line),
        }
    });
    written.map_err(|error| {
        out.truncate(start);
        let (name, version) = head_of(event);
        error.in_kind(name, Some(version))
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
