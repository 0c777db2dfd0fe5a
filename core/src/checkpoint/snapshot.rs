//! A buffer to and from text: a line of [`Header`], the state, and then one event a line.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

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

/// `state` as one line of JSON that is proved to give it back.
pub(super) fn state_text<S>(state: &S, what: &str) -> Result<String, Error>
where
    S: Immutable + Serialize + DeserializeOwned,
{
    let lost = |cause: &dyn std::fmt::Display| {
        refused(format_args!("the {what} does not survive JSON: {cause}"))
    };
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
    text.extend(state_text(buffer.state(), "state")?.as_bytes());
    for event in window.held().chain(window.recent()) {
        text.push(b'\n');
        json::encode(event, &mut text).map_err(refused)?;
    }
    Ok(text)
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
