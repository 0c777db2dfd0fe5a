//! Decodes all that is left of some lines, on several threads if they are a large file.
//!
//! The file is cut into chunks, which workers read, verify and decode on a guess about the line
//! before. The calling thread takes the chunks in order. It reads any chunk again itself that a
//! worker could not finish, so every error comes from the same code as on one thread.

use std::io::{self, Read};
use std::mem;
use std::num::NonZero;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::blocks::Source;
use super::chain::{Chain, Place};
use super::error::Error;
use super::file::Shared;
use super::lines::{Lines, Options};
use crate::json::Decoder;
use crate::{EventSourced, Fold};

const CHUNK: u64 = 256 << 10;
/// Below this, starting threads costs more than it saves.
const MIN_LEN: u64 = 4 * CHUNK;
/// A chunk that ends in a longer line is left to the calling thread, to bound memory.
const MAX_CHUNK: u64 = 16 * CHUNK;
/// Past this, the one thread that folds is the limit.
const MAX_WORKERS: usize = 8;
/// How many chunks a worker may be ahead.
const AHEAD: usize = 3;

/// Decides whether reading goes on after an error.
pub(crate) type OnError<'a> = &'a mut dyn FnMut(Error) -> Result<(), Error>;

/// Takes events in order. Those it leaves in the vector are dropped.
pub(crate) trait Sink<E>: Sized {
    fn take(self, events: &mut Vec<E>) -> Self;
}

impl<E> Sink<E> for Vec<E> {
    #[inline]
    fn take(mut self, events: &mut Vec<E>) -> Self {
        self.append(events);
        self
    }
}

impl<E: EventSourced, S> Sink<E> for Fold<E, S> {
    #[inline]
    fn take(self, events: &mut Vec<E>) -> Self {
        self.apply_all(events)
    }
}

impl<R: Read> Lines<R> {
    pub(crate) fn replay<E: EventSourced + Send, K: Sink<E>>(
        mut self,
        decoder: &Decoder<E>,
        sink: K,
        on_error: OnError<'_>,
    ) -> Result<K, Error> {
        if let Source::File { file, next, end } = &self.blocks.source
            && *next == self.offset()
            && end.min(&self.committed).saturating_sub(*next) >= MIN_LEN
            && !self.options.one_thread
            && let workers @ 2.. = thread::available_parallelism().map_or(1, NonZero::get)
        {
            let plan = Plan {
                file,
                range: *next..*end.min(&self.committed),
                options: self.options,
            };
            let mut cursor = Lines::between(file, self.place(), *next).committed(self.committed);
            (cursor.chain, cursor.options) = (self.chain, self.options);
            (cursor.newlines, cursor.uncounted) = (self.newlines, self.uncounted);
            let sink = plan.run(
                workers.min(MAX_WORKERS),
                &mut cursor,
                decoder,
                sink,
                on_error,
            )?;
            return cursor.up_to(*end).replay_here(decoder, sink, on_error);
        }
        self.replay_here(decoder, sink, on_error)
    }

    pub(crate) fn replay_here<E: EventSourced, K: Sink<E>>(
        &mut self,
        decoder: &Decoder<E>,
        mut sink: K,
        on_error: OnError<'_>,
    ) -> Result<K, Error> {
        let mut events = Vec::new();
        loop {
            match self.decode_next(decoder, &mut events) {
                Ok(true) if events.is_empty() => {}
                Ok(true) => {
                    sink = sink.take(&mut events);
                    events.clear();
                }
                Ok(false) => return Ok(sink),
                Err(error) => on_error(error)?,
            }
        }
    }

    /// Pushes the next line's events, or gives `false` at the end.
    #[inline]
    pub(crate) fn decode_next<E: EventSourced>(
        &mut self,
        decoder: &Decoder<E>,
        out: &mut Vec<E>,
    ) -> Result<bool, Error> {
        Ok(self.advance()? && self.decode(decoder, out).map(|()| true)?)
    }
}

struct Plan<'a> {
    file: &'a Shared,
    range: Range<u64>,
    options: Options,
}

/// The lines that start in one stretch of the file.
struct Chunk<E> {
    range: Range<u64>,
    /// `None` if the worker met anything unusual.
    read: Option<Guess>,
    events: Vec<E>,
}

/// How a chunk reads if the chain stood at `before`.
struct Guess {
    before: Chain,
    after: Chain,
    newlines: u64,
}

impl Plan<'_> {
    fn chunks(&self) -> usize {
        (self.range.end - self.range.start).div_ceil(CHUNK) as usize
    }

    fn run<E: EventSourced + Send, K: Sink<E>>(
        &self,
        workers: usize,
        cursor: &mut Lines,
        decoder: &Decoder<E>,
        mut sink: K,
        on_error: OnError<'_>,
    ) -> Result<K, Error> {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            let lanes: Vec<_> =
                (0..workers)
                    .map(|worker| {
                        let (give, chunks) = mpsc::channel();
                        let (give_back, spent) = mpsc::channel();
                        let indexes = (worker..self.chunks()).step_by(workers);
                        let thread = thread::Builder::new().name("foldlog-decode".into());
                        threads.extend(thread.spawn_scoped(scope, move || {
                            self.work(indexes, decoder, &give, &spent)
                        }));
                        (chunks, give_back)
                    })
                    .collect();
            let result = (|| {
                for (chunks, give_back) in lanes.iter().cycle().take(self.chunks()) {
                    // Without its worker, the rest of the file is read on this thread.
                    let Ok(mut chunk) = chunks.recv() else { break };
                    if cursor.adopt(&chunk) {
                        sink = sink.take(&mut chunk.events);
                    } else {
                        sink = cursor
                            .up_to(chunk.range.end)
                            .replay_here(decoder, sink, on_error)?;
                    }
                    // Freeing is far cheaper on the thread that allocated.
                    let _ = give_back.send(chunk.events);
                }
                Ok(sink)
            })();
            drop(lanes);
            for thread in threads {
                // An upcaster that panicked there does so again here, if reading gets that far.
                let _ = thread.join();
            }
            result
        })
    }

    fn work<E: EventSourced>(
        &self,
        indexes: impl Iterator<Item = usize>,
        decoder: &Decoder<E>,
        give: &Sender<Chunk<E>>,
        spent: &Receiver<Vec<E>>,
    ) -> Option<()> {
        let mut lines = Lines::between(self.file, Place::START, 0);
        lines.options = self.options;
        let mut events = Vec::new();
        for (count, index) in indexes.enumerate() {
            let mut old = if count < AHEAD {
                Vec::new()
            } else {
                spent.recv().ok()?
            };
            let (range, before) = self.bounds(index).ok()?;
            let mut read = None;
            if range.end - range.start <= MAX_CHUNK {
                lines.jump(range.start, before, 0).up_to(range.end);
                read = loop {
                    // One out for each one in, which the allocator serves from its thread cache.
                    old.pop();
                    match lines.decode_next(decoder, &mut events) {
                        Ok(true) => {}
                        Ok(false) => {
                            break Some(Guess {
                                before,
                                after: lines.chain,
                                newlines: lines.newlines,
                            });
                        }
                        Err(_) => break None,
                    }
                };
            }
            old.clear();
            let events = mem::replace(&mut events, old);
            give.send(Chunk {
                range,
                read,
                events,
            })
            .ok()?;
        }
        spent.iter().for_each(drop);
        Some(())
    }

    /// The lines of chunk `index`, and the chain that the line before them claims.
    fn bounds(&self, index: usize) -> io::Result<(Range<u64>, Chain)> {
        let from = self.range.start + index as u64 * CHUNK;
        let to = from + CHUNK;
        let first = match index {
            0 => Some(self.file.boundary_at(from)?),
            _ => self.file.boundary_after(from, self.range.end.min(to + 1))?,
        };
        let Some(first) = first else {
            return Ok((from..from, Chain::PLAIN));
        };
        let end = self.file.boundary_after(to, self.range.end)?;
        let place = first.place().filter(|_| !self.options.ignore_log);
        Ok((
            first.offset..end.map_or(self.range.end, |end| end.offset),
            place.map_or(Chain::PLAIN, Chain::at),
        ))
    }
}

impl Lines {
    /// Moves past `chunk` if its events are those that reading on from here would give.
    fn adopt<E>(&mut self, chunk: &Chunk<E>) -> bool {
        let Some(Guess {
            before,
            mut after,
            newlines,
        }) = chunk.read
        else {
            return false;
        };
        let (offset, chain, passed) = (self.offset(), self.chain, self.newlines);
        if chunk.range.is_empty() || chunk.range.start != offset {
            return chunk.range.is_empty();
        }
        let unchained = self.options.ignore_log || chain.digest.is_none() && !after.keyed;
        if unchained {
            after = Chain {
                position: chain.position + after.position,
                ..chain
            };
        }
        if unchained || before == chain {
            self.jump(chunk.range.end, after, passed + newlines);
            return true;
        }
        // The digest of a log's plain lines can only be taken in order.
        self.up_to(chunk.range.end);
        loop {
            match self.advance() {
                Ok(true) => {}
                Ok(false) => return true,
                Err(_) => {
                    self.jump(offset, chain, passed);
                    return false;
                }
            }
        }
    }
}
