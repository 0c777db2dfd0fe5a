//! A buffer to and from text: a line of [`Header`], the state, and then one event a line.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::precheck::{self, Obstacle};
use super::refused;
use crate::buffer::window::Window;
use crate::json::{self, Decoder};
use crate::jsonl::{Error, Place};
use crate::{Buffer, EventSourced, Immutable};

#[derive(Serialize, Deserialize)]
struct Header {
    place: Place,
    evicted: u64,
    /// How many of the events are from before the window.
    held: usize,
}

/// A checkpoint of this size is read quickly, so it is allowed however short the log is.
const ALWAYS_ALLOWED_LEN: u64 = 256 << 10;

/// `state` as one line of JSON, of about `max_len` bytes at most, that is proved to give it back.
pub(super) fn state_text<S>(state: &S, what: &str, max_len: u64) -> Result<String, Error>
where
    S: Immutable + Serialize + DeserializeOwned,
{
    let lost = |cause: &dyn std::fmt::Display| {
        refused(format_args!("the {what} does not survive JSON: {cause}"))
    };
    precheck::check(state, max_len).map_err(|obstacle| match obstacle {
        Obstacle::Unserializable(error) => lost(&error),
        obstacle => refused(format_args!("the {what} {obstacle}")),
    })?;
    let text = serde_json::to_string(state).map_err(|error| lost(&error))?;
    let back: S = serde_json::from_str(&text).map_err(|error| lost(&error))?;
    if !state.same(&back) {
        return Err(lost(
            &"it reads back as another value, as one with a skipped field does",
        ));
    }
    if text.contains('\n') {
        return Err(lost(&"it holds raw JSON of several lines"));
    }
    Ok(text)
}

pub(super) fn encode<E, S>(buffer: &Buffer<E, S>, place: Place) -> Result<Vec<u8>, Error>
where
    E: EventSourced,
    S: Immutable + Serialize + DeserializeOwned,
{
    let window = buffer.window();
    let header = Header {
        place,
        evicted: window.evicted(),
        held: window.held().count(),
    };
    let mut text = serde_json::to_vec(&header).map_err(refused)?;
    text.push(b'\n');
    // Reading more bytes than the log has would take longer than a replay.
    let max_len = place.offset.max(ALWAYS_ALLOWED_LEN);
    text.extend(state_text(buffer.state(), "state", max_len)?.as_bytes());
    let mut events = window.held().chain(window.recent());
    while text.len() as u64 <= max_len {
        let Some(event) = events.next() else {
            return Ok(text);
        };
        text.push(b'\n');
        json::encode(event, &mut text).map_err(refused)?;
    }
    let obstacle = Obstacle::TooLong(max_len);
    Err(refused(format_args!(
        "the state with its window {obstacle}"
    )))
}

/// Puts what `text` holds in `buffer` if `accept` agrees to its place, or changes nothing.
pub(super) fn restore<E: EventSourced, S: DeserializeOwned>(
    text: &str,
    buffer: &mut Buffer<E, S>,
    accept: impl FnOnce(Place) -> bool,
) -> Option<Place> {
    let mut lines = text.split('\n');
    let header: Header = serde_json::from_str(lines.next()?).ok()?;
    if !accept(header.place) {
        return None;
    }
    let state = serde_json::from_str(lines.next()?).ok()?;
    let (decoder, mut events) = (Decoder::new(), Vec::new());
    lines
        .try_for_each(|line| decoder.decode(line, &mut events))
        .ok()?;

    let mut events = events.into_iter();
    let held: Vec<E> = events.by_ref().take(header.held).collect();
    buffer.restore(
        state,
        Window::from_parts(buffer.window().limits(), header.evicted, held, events),
    );
    Some(header.place)
}
