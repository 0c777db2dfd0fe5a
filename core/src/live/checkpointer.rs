//! When a `Live` writes a checkpoint, and what it attaches to the state: its place in the log, and
//! its buffer's window.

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
    /// This carries the bound on `E`, which a `Live`'s `Drop` cannot have.
    attachment: fn(&Window<E>, Place, u64) -> Result<String, Error>,
    /// The offset in the log of the last attempt, so that one that fails is not made at every append.
    tried_at: u64,
    /// The offset of the last checkpoint, and its size.
    saved_at: u64,
    len: u64,
}

impl<E, S> Checkpointer<E, S> {
    /// Moves the empty `buffer` on to its checkpoint, if it has a sound one, and gives the place
    /// in `log` that it has then reached. It fails if this buffer can have no checkpoints.
    pub(super) fn open(
        log: &History<E>,
        buffer: &mut Buffer<E, S>,
        options: &Checkpoints,
    ) -> Result<(Self, Place), Error>
    where
        E: EventSourced,
        S: Immutable + Serialize + DeserializeOwned + 'static,
    {
        let codec = StateCodec::new(&buffer.fold, options, buffer.window.limits())?;
        let directory = CheckpointDir::beside(log.absolute_path(), codec.identity());
        let restored = directory.read().and_then(|text| {
            let (state, attachment) = codec.decode(&text)?;
            let (place, window) = read_attachment(attachment, log, &buffer.window)?;
            buffer.fold.restore(state);
            buffer.window = window;
            Some((place, text.len() as u64))
        });
        let (place, len) = restored.unwrap_or_else(|| {
            directory.discard();
            (Place::START, 0)
        });
        let checkpointer = Self {
            directory,
            codec,
            attachment: write_attachment,
            tried_at: place.offset,
            saved_at: place.offset,
            len,
        };
        Ok((checkpointer, place))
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
        // How large a refused state is stays unknown, so the next try waits for the log to double.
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

/// Gives `None` unless `log` still has the lines that the checkpoint was taken after.
fn read_attachment<E: EventSourced>(
    text: &str,
    log: &History<E>,
    empty: &Window<E>,
) -> Option<(Place, Window<E>)> {
    let mut lines = text.lines();
    let header: Header = serde_json::from_str(lines.next()?).ok()?;
    log.holds(header.place).ok()?.then_some(())?;
    let (decoder, mut held) = (Decoder::new(), Vec::new());
    for line in lines {
        decoder.decode(line, &mut held).ok()?;
    }
    let recent = held.split_off(header.held);
    let window = Window::from_parts(empty.limits(), header.evicted, held, recent);
    Some((header.place, window))
}
