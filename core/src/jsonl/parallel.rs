//! Decodes a large file on several threads.
//!
//! The threads take the file's chunks in turn, and the calling thread takes their events in order.
//! It reads any chunk itself in which a thread met something unusual, so every error comes from the
//! same code as on one thread.

use std::io::Read;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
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
        let decoder = self.decoder.clone();
        thread::scope(|scope| {
            let start = |first| {
                let ((give, decoded), (give_back, spent)) = (mpsc::channel(), mpsc::channel());
                let (chunks, decoder) = (&chunks, &decoder);
                let indices = (first..chunks.count()).step_by(threads);
                let work = move || decode_chunks(chunks, indices, decoder, spent, &give);
                // If a thread cannot start, its channel is closed and this one does its work.
                let thread = thread::Builder::new().name("foldlog-decode".into());
                drop(thread.spawn_scoped(scope, work));
                (decoded, give_back)
            };
            let workers: Vec<_> = (0..threads).map(start).collect();
            for (decoded, give_back) in workers.iter().cycle().take(chunks.count()) {
                let (chunk, mut events) = decoded.recv().unwrap_or_default();
                if let Some(chunk) = chunk {
                    // Any lines before the chunk are those of chunks that failed.
                    self.source.up_to(chunk.range.start);
                    self.drain_here(sink)?;
                    if self.source.skip(&chunk) {
                        self.listener.progress(chunk.range.end);
                        sink(&mut events);
                    }
                }
                let _ = give_back.send(events);
            }
            self.source.up_to(chunks.end);
            Ok(())
        })
    }
}

/// The work of one thread. It sends each chunk's events in a vector, which comes back through
/// `spent` to be emptied, because freeing is far cheaper on the thread that allocated. Each vector
/// that comes back lets one more chunk be decoded.
fn decode_chunks<E: EventSourced>(
    chunks: &Chunks,
    indices: impl Iterator<Item = usize>,
    decoder: &Decoder<E>,
    spent: Receiver<Vec<E>>,
    give: &Sender<(Option<Chunk>, Vec<E>)>,
) {
    let (mut lines, mut events) = (chunks.cursor(), Vec::new());
    let mut vectors = (0..AHEAD).map(|_| Vec::new()).chain(spent);
    for (index, mut old) in indices.zip(&mut vectors) {
        let decode_all = |lines: &mut Lines| {
            while lines.advance().ok()? {
                decode(lines, decoder, &mut events).ok()?;
                // Freeing one event for each new one lets the allocator use its thread's cache.
                old.pop();
            }
            Some(())
        };
        // An upcaster that panics here does so again on the calling thread, if that gets this far.
        let read = AssertUnwindSafe(|| chunks.read(index, &mut lines, decode_all));
        let chunk = catch_unwind(read).unwrap_or_default();
        old.clear();
        let _ = give.send((chunk, mem::replace(&mut events, old)));
    }
    vectors.for_each(drop);
}
