//! Decodes a large file on several threads.
//!
//! The file is cut into chunks, which any thread reads, verifies and decodes on a guess about the
//! line before. The calling thread takes the chunks in order. It reads any chunk again that was
//! not finished or was guessed wrong, so every error comes from the same code as on one thread.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZero;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::{io, mem, thread};

use super::blocks::Source;
use super::chain::{Chain, Place};
use super::error::Error;
use super::file::Shared;
use super::lines::{Lines, Options};
use super::replay::{OnError, Sink};
use crate::EventSourced;
use crate::json::Decoder;

const CHUNK: u64 = 256 << 10;
/// Below this, starting threads costs more than it saves.
const MIN_LEN: u64 = 4 * CHUNK;
/// A chunk that ends in a longer line is not decoded ahead, to bound memory.
const MAX_CHUNK: u64 = 16 * CHUNK;
/// Past this, the one thread that folds is the limit.
const MAX_THREADS: usize = 8;
/// How many chunks a thread may be ahead.
const AHEAD: usize = 3;

impl<R: Read> Lines<R> {
    /// As [`replay_here`](Lines::replay_here), on several threads where that pays.
    pub(crate) fn replay<E: EventSourced + Send, K: Sink<E>>(
        mut self,
        decoder: &Decoder<E>,
        sink: K,
        on_error: OnError<'_>,
    ) -> Result<K, Error> {
        if let Source::File { file, next, end } = &self.blocks.source
            && *next == self.offset()
            && let Some(plan) = Plan::new(file, *next..*end.min(&self.committed), self.options)
        {
            let mut cursor = Lines::between(file, self.place(), *next).committed(self.committed);
            (cursor.chain, cursor.options) = (self.chain, self.options);
            (cursor.newlines, cursor.uncounted) = (self.newlines, self.uncounted);
            let sink = plan.run(&mut cursor, decoder, sink, on_error)?;
            return cursor.up_to(*end).replay_here(decoder, sink, on_error);
        }
        self.replay_here(decoder, sink, on_error)
    }
}

struct Plan<'a> {
    file: &'a Shared,
    range: Range<u64>,
    options: Options,
    threads: usize,
    chunks: usize,
    claimed: AtomicUsize,
}

/// The lines that start in one stretch of the file.
struct Chunk<E> {
    /// The thread that decoded it; 0 is the calling one.
    owner: usize,
    range: Range<u64>,
    /// `None` if anything unusual was met.
    read: Option<Guess>,
    events: Vec<E>,
}

/// How a chunk reads if the chain stood at `before`.
struct Guess {
    before: Chain,
    after: Chain,
    newlines: u64,
}

impl<'a> Plan<'a> {
    /// Gives `None` where one thread is the better choice.
    fn new(file: &'a Shared, range: Range<u64>, options: Options) -> Option<Self> {
        let len = range.end.saturating_sub(range.start);
        if len < MIN_LEN || options.one_thread {
            return None;
        }
        let chunks = len.div_ceil(CHUNK) as usize;
        let threads = thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(MAX_THREADS)
            .min(chunks);
        (threads > 1).then(|| Plan {
            file,
            range,
            options,
            threads,
            chunks,
            claimed: AtomicUsize::new(0),
        })
    }

    /// Moves `cursor` through the chunks.
    fn run<E: EventSourced + Send, K: Sink<E>>(
        &self,
        cursor: &mut Lines,
        decoder: &Decoder<E>,
        mut sink: K,
        on_error: OnError<'_>,
    ) -> Result<K, Error> {
        thread::scope(|scope| {
            let (give, given) = mpsc::channel();
            let (mut own, give_back) = Worker::new(self, decoder, 0);
            let mut owners = vec![give_back];
            for owner in 1..self.threads {
                let (worker, give_back) = Worker::new(self, decoder, owner);
                owners.push(give_back);
                let give = give.clone();
                // A thread that cannot start claims nothing, and so is not missed.
                let thread = thread::Builder::new().name("foldlog-decode".into());
                drop(thread.spawn_scoped(scope, move || worker.run(&give)));
            }
            drop(give);

            let mut early = BTreeMap::new();
            for index in 0..self.chunks {
                let mut chunk = loop {
                    if let Some(chunk) = early.remove(&index) {
                        break chunk;
                    }
                    let next = given
                        .try_recv()
                        .ok()
                        .or_else(|| own.work_if_free())
                        .or_else(|| given.recv().ok());
                    let Some((index, chunk)) = next else {
                        return Ok(sink);
                    };
                    early.insert(index, chunk);
                };
                sink = if cursor.adopt(&chunk) {
                    sink.take(&mut chunk.events)
                } else {
                    cursor
                        .up_to(chunk.range.end)
                        .replay_here(decoder, sink, on_error)?
                };
                let _ = owners[chunk.owner].send(chunk.events);
            }
            Ok(sink)
        })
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

struct Worker<'a, E> {
    plan: &'a Plan<'a>,
    decoder: &'a Decoder<E>,
    owner: usize,
    lines: Lines,
    events: Vec<E>,
    /// Vectors come back to be emptied, as freeing is far cheaper on the thread that allocated.
    /// Each is also leave to decode one more chunk.
    spent: Receiver<Vec<E>>,
}

impl<'a, E: EventSourced> Worker<'a, E> {
    fn new(plan: &'a Plan<'a>, decoder: &'a Decoder<E>, owner: usize) -> (Self, Sender<Vec<E>>) {
        let (give_back, spent) = mpsc::channel();
        for _ in 0..AHEAD {
            let _ = give_back.send(Vec::new());
        }
        let mut lines = Lines::between(plan.file, Place::START, 0);
        lines.options = plan.options;
        (
            Worker {
                plan,
                decoder,
                owner,
                lines,
                events: Vec::new(),
                spent,
            },
            give_back,
        )
    }

    fn run(mut self, give: &Sender<(usize, Chunk<E>)>) {
        while let Ok(old) = self.spent.recv() {
            if let Some(chunk) = self.work(old)
                && give.send(chunk).is_err()
            {
                return;
            }
        }
    }

    fn work_if_free(&mut self) -> Option<(usize, Chunk<E>)> {
        self.work(self.spent.try_recv().ok()?)
    }

    /// Claims the next chunk, if any is left, and decodes it.
    fn work(&mut self, mut old: Vec<E>) -> Option<(usize, Chunk<E>)> {
        let index = self.plan.claimed.fetch_add(1, Ordering::Relaxed);
        if index >= self.plan.chunks {
            return None;
        }
        // Lines that no chunk has are read with the next one.
        let (range, before) = self.plan.bounds(index).unwrap_or((0..0, Chain::PLAIN));
        let mut read = None;
        if range.end - range.start <= MAX_CHUNK {
            self.lines.jump(range.start, before, 0).up_to(range.end);
            // An upcaster that panics here does so again in order, if reading gets that far.
            if let Ok(Ok(())) = catch_unwind(AssertUnwindSafe(|| self.decode(&mut old))) {
                let Lines {
                    chain: after,
                    newlines,
                    ..
                } = self.lines;
                read = Some(Guess {
                    before,
                    after,
                    newlines,
                });
            }
        }
        old.clear();
        let events = mem::replace(&mut self.events, old);
        Some((
            index,
            Chunk {
                owner: self.owner,
                range,
                read,
                events,
            },
        ))
    }

    fn decode(&mut self, old: &mut Vec<E>) -> Result<(), Error> {
        while self.lines.decode_next(self.decoder, &mut self.events)? {
            // One out for each one in, which the allocator serves from its thread cache.
            old.pop();
        }
        Ok(())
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
