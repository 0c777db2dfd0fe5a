//! Decodes a large file on several threads.
//!
//! Each thread decodes whichever chunk of the file is next, and the calling thread takes their events
//! in order. It reads any chunk again in which something unusual was met, so every error comes from
//! the same code as on one thread.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::{mem, thread};

use super::driver::{Driver, Listener, decode};
use crate::codec::Decoder;
use crate::error::Error;
use crate::event::EventSourced;
use crate::lines::Lines;
use crate::lines::chunks::{Chunk, Chunks};

/// With fewer chunks than this, starting threads costs more than it saves.
const MIN_CHUNKS: usize = 4;
/// With more threads than this, the one thread that folds is the limit.
const MAX_THREADS: usize = 8;
/// How many chunks a thread may decode before the first of them is folded.
const AHEAD: usize = 3;

impl<E: EventSourced + Send, R: Read, L: Listener> Driver<E, Lines<R>, L> {
    /// Gives `sink` as many of the remaining events as it pays to decode on other threads.
    pub(super) fn drain_in_parallel(
        &mut self,
        sink: &mut impl FnMut(&mut Vec<E>),
    ) -> Result<(), Error> {
        let may_split =
            !self.one_thread && self.part.is_none() && (self.after, self.until) == (0, u64::MAX);
        let chunks = Chunks::left_of(&self.source);
        let Some(chunks) = chunks.filter(|chunks| may_split && chunks.count() >= MIN_CHUNKS) else {
            return Ok(());
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = cores.min(MAX_THREADS).min(chunks.count());
        if threads == 1 {
            return Ok(());
        }
        let (decoder, claimed) = (self.decoder.clone(), AtomicUsize::new(0));
        thread::scope(|scope| {
            let mut returns = Vec::new();
            let mut workers = (0..threads).map(|number| {
                let (give_back, returned) = mpsc::channel();
                (0..AHEAD).for_each(|_| drop(give_back.send(Vec::new())));
                returns.push(give_back);
                Worker {
                    number,
                    chunks: &chunks,
                    decoder: &decoder,
                    claimed: &claimed,
                    lines: chunks.cursor(),
                    events: Vec::new(),
                    returned,
                }
            });
            // This thread decodes too, whenever the chunk that it needs next is not ready.
            let mut own = workers.next().expect("there are several threads");
            let (sender, receiver) = mpsc::channel();
            for worker in workers {
                // A thread that cannot start claims no chunk, and so is not missed.
                let (thread, sender) = (thread::Builder::new(), sender.clone());
                let thread = thread.name("foldlog-decode".into());
                drop(thread.spawn_scoped(scope, move || worker.run(&sender)));
            }
            drop(sender);
            let mut early = BTreeMap::new();
            for index in 0..chunks.count() {
                let mut decoded = loop {
                    if let Some(decoded) = early.remove(&index) {
                        break decoded;
                    }
                    let next = (receiver.try_recv().ok())
                        .or_else(|| own.decode_next(own.returned.try_recv().ok()?))
                        .or_else(|| receiver.recv().ok());
                    early.extend([next.expect("a worker sends every chunk that it claims")]);
                };
                self.take_chunk(&mut decoded, sink)?;
                let _ = returns[decoded.worker].send(decoded.events);
            }
            self.source.up_to(chunks.end);
            Ok(())
        })
    }

    fn take_chunk(
        &mut self,
        decoded: &mut Decoded<E>,
        sink: &mut impl FnMut(&mut Vec<E>),
    ) -> Result<(), Error> {
        let Some(chunk) = &decoded.chunk else {
            return Ok(());
        };
        // Any lines before the chunk are those of chunks that failed.
        if self.source.offset() < chunk.range.start {
            self.source.up_to(chunk.range.start);
            self.drain_here(sink)?;
        }
        if self.source.skip(chunk) {
            self.listener.progress(chunk.range.end);
            sink(&mut decoded.events);
        }
        Ok(())
    }
}

/// The events of one chunk.
struct Decoded<E> {
    /// The number of the worker that decoded it. The calling thread's is 0.
    worker: usize,
    /// `None` if the chunk could not be read to its end.
    chunk: Option<Chunk>,
    events: Vec<E>,
}

struct Worker<'a, E> {
    number: usize,
    chunks: &'a Chunks,
    decoder: &'a Decoder<E>,
    /// How many chunks the workers have taken between them.
    claimed: &'a AtomicUsize,
    lines: Lines,
    events: Vec<E>,
    /// Vectors of events come back here to be emptied, because freeing is far cheaper on the thread
    /// that allocated. Each returned vector lets one more chunk be decoded.
    returned: Receiver<Vec<E>>,
}

impl<E: EventSourced> Worker<'_, E> {
    fn run(mut self, sender: &Sender<(usize, Decoded<E>)>) {
        while let Ok(old) = self.returned.recv() {
            if let Some(decoded) = self.decode_next(old) {
                let _ = sender.send(decoded);
            }
        }
    }

    /// Claims the next chunk, if any is left, and gives its index and its events.
    fn decode_next(&mut self, mut old: Vec<E>) -> Option<(usize, Decoded<E>)> {
        let index = self.claimed.fetch_add(1, Ordering::Relaxed);
        (index < self.chunks.count()).then_some(())?;
        let decode_all = |lines: &mut Lines| {
            while lines.advance().ok()? {
                decode(lines, self.decoder, &mut self.events).ok()?;
                // Freeing one event for each new one lets the allocator use its thread's cache.
                old.pop();
            }
            Some(())
        };
        // An upcaster that panics here does so again on the calling thread, if that gets this far.
        let read = AssertUnwindSafe(|| self.chunks.read(index, &mut self.lines, decode_all));
        let chunk = catch_unwind(read).unwrap_or_default();
        old.clear();
        let decoded = Decoded {
            worker: self.number,
            chunk,
            events: mem::replace(&mut self.events, old),
        };
        Some((index, decoded))
    }
}
