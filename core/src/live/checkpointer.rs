//! When a `Live` writes a checkpoint, and what it attaches to the state: its place in the log, and
//! its buffer's window.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::checkpoint_dir::CheckpointDir;
use crate::buffer::Buffer;
use crate::buffer::window::Window;
use crate::checkpoint::{Checkpoints, StateCodec, refused};
use crate::codec::{self, Decoder};
use crate::error::Error;
use crate::event::EventSourced;
use crate::immutable::Immutable;
use crate::lines::Place;
use crate::log::History;

/// A checkpoint of this size is read quickly, so it is allowed however short the log is.
const ALWAYS_ALLOWED_LEN: u64 = 256 << 10;

const DAMAGED: &str = "it is damaged, or the state that a key starts from has changed";

/// The first line of the attachment. The window's events follow, one on each line.
#[derive(Serialize, Deserialize)]
struct Header {
    place: Place,
    evicted: u64,
    /// How many of the events are from before the window.
    held: usize,
}

/// The moments at which a checkpoint may be due.
#[derive(Clone, Copy)]
pub(super) enum Occasion {
    /// Nothing waits for the write.
    OpenOrClose,
    /// Other appends wait for the write.
    Append,
}

/// Writes the checkpoints of one buffer.
pub(super) struct Checkpointer<E, S> {
    directory: CheckpointDir,
    codec: StateCodec<S>,
    /// A function pointer, because a `Live`'s `Drop` calls it and cannot require `E: EventSourced`.
    attachment: fn(&Window<E>, Place, u64) -> Result<String, Error>,
    /// The offset in the log of the last attempt, so that one that fails is not made at every append.
    tried_at: u64,
    /// The offset of the last checkpoint, and its size.
    saved_at: u64,
    len: u64,
}

impl<E, S> Checkpointer<E, S> {
    /// The checkpointer for the empty `buffer`. It fails if this buffer can have no checkpoints.
    pub(super) fn new(
        log: &Path,
        buffer: &Buffer<E, S>,
        options: &Checkpoints,
    ) -> Result<Self, Error>
    where
        E: EventSourced,
        S: Immutable + Serialize + DeserializeOwned + 'static,
    {
        let codec = StateCodec::new(&buffer.fold, options, buffer.window.limits())?;
        Ok(Self {
            directory: CheckpointDir::beside(log, codec.identity()),
            codec,
            attachment: write_attachment,
            tried_at: 0,
            saved_at: 0,
            len: 0,
        })
    }

    /// Moves the empty `buffer` on to its checkpoint, and gives the place in `log` that it has then
    /// reached. Without a sound checkpoint, it gives the reason.
    pub(super) fn restore(
        &mut self,
        log: &History<E>,
        buffer: &mut Buffer<E, S>,
    ) -> Result<Place, &'static str>
    where
        E: EventSourced,
    {
        let text =
            (self.directory.read()).ok_or("there is none for this build, fold and buffer")?;
        let decoded = self.codec.decode(&text).ok_or(DAMAGED);
        let restored = decoded.and_then(|(state, attachment)| {
            let (place, window) = read_attachment(attachment, &buffer.window).ok_or(DAMAGED)?;
            if !log.holds(place).unwrap_or(false) {
                return Err("the log no longer has the lines that it was taken after");
            }
            buffer.fold.restore(state);
            buffer.window = window;
            Ok(place)
        });
        let place = restored.inspect_err(|_| self.directory.discard())?;
        (self.tried_at, self.saved_at) = (place.offset, place.offset);
        self.len = text.len() as u64;
        Ok(place)
    }

    /// The log must grow further for a larger checkpoint, so that a large state is written seldom.
    pub(super) fn is_due(&self, end: Place, occasion: Occasion) -> bool {
        let due_at = match occasion {
            Occasion::OpenOrClose => self.saved_at + self.len.max(256 << 10),
            Occasion::Append => self.tried_at + (8 * self.len).max(4 << 20),
        };
        end.offset >= due_at
    }

    /// The first half of a checkpoint, and the only one that needs the buffer.
    pub(super) fn encode(&mut self, buffer: &Buffer<E, S>, place: Place) -> Result<String, Error> {
        // If this fails the size stays unknown. This guess puts off the next try until the log doubles.
        (self.tried_at, self.len) = (place.offset, place.offset / 8);
        // Reading more bytes than the log has would take longer than a replay.
        let max_len = place.offset.max(ALWAYS_ALLOWED_LEN);
        let attachment = (self.attachment)(&buffer.window, place, max_len)?;
        let text = (self.codec).encode(buffer.fold.state(), &attachment, max_len)?;
        self.len = text.len() as u64;
        Ok(text)
    }

    /// The second half, for the text that `encode` last gave.
    pub(super) fn write(&mut self, text: &str) -> Result<(), Error> {
        self.directory.write(text)?;
        self.saved_at = self.tried_at;
        Ok(())
    }
}

fn write_attachment<E: EventSourced>(
    window: &Window<E>,
    place: Place,
    max_len: u64,
) -> Result<String, Error> {
    let header = Header {
        place,
        evicted: window.evicted(),
        held: window.held().count(),
    };
    let mut text = serde_json::to_vec(&header).map_err(refused)?;
    for event in window.held().chain(window.recent()) {
        text.push(b'\n');
        codec::encode(event, &mut text).map_err(refused)?;
        if text.len() as u64 > max_len {
            return Err(refused(
                "the window would take longer to read than a replay",
            ));
        }
    }
    String::from_utf8(text).map_err(refused)
}

fn read_attachment<E: EventSourced>(text: &str, empty: &Window<E>) -> Option<(Place, Window<E>)> {
    let mut lines = text.lines();
    let header: Header = serde_json::from_str(lines.next()?).ok()?;
    let (decoder, mut held) = (Decoder::new(), Vec::new());
    for line in lines {
        decoder.decode(line, &mut held).ok()?;
    }
    let recent = held.split_off(header.held);
    let window = Window::from_parts(empty.limits(), header.evicted, held, recent);
    Some((header.place, window))
}
