//! The newest events, and the newest of each kind.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use crate::event::EventSourced;

#[derive(Debug, Clone, Copy, Hash)]
pub(crate) struct Limits {
    pub(super) events: usize,
    pub(super) bytes: usize,
}

pub(crate) struct Window<E> {
    limits: Limits,
    /// The newest events. The deque is never allowed to wrap around, so that they form one slice.
    recent: VecDeque<E>,
    /// How many more pushes `recent` takes before it would wrap.
    room: usize,
    /// How many events came before `recent`.
    evicted: u64,
    /// The newest event of each kind, by the kind's index.
    newest: Vec<Newest<E>>,
    /// The weight of `recent` and of the events that `newest` holds.
    bytes: usize,
}

/// The newest event of one kind.
struct Newest<E> {
    /// Its number in the whole history, counted from 1. It has left the window if this is at most
    /// `evicted`.
    number: u64,
    /// The event itself, once it has left the window.
    held: Option<E>,
}

/// About how many bytes of memory `event` takes.
#[inline]
pub(crate) fn weight<E: EventSourced>(event: &E) -> usize {
    size_of::<E>() + event.heap_size()
}

impl<E> Window<E> {
    #[cfg(feature = "std")]
    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    pub(crate) fn evicted(&self) -> u64 {
        self.evicted
    }

    pub(crate) fn recent(&self) -> &[E] {
        self.recent.as_slices().0
    }

    /// The evicted events that are still the newest of their kinds, oldest first.
    pub(crate) fn held(&self) -> impl Iterator<Item = &E> {
        let mut newest = Vec::from_iter(&self.newest);
        newest.sort_by_key(|newest| newest.number);
        newest.into_iter().filter_map(|newest| newest.held.as_ref())
    }

    /// The newest event of any of `kinds`.
    pub(super) fn newest(&self, kinds: Range<usize>) -> Option<&E> {
        let newest = self.newest[kinds].iter().max_by_key(|it| it.number)?;
        match newest.number.checked_sub(self.evicted + 1) {
            Some(index) => Some(&self.recent[index as usize]),
            None => newest.held.as_ref(),
        }
    }
}

impl<E: EventSourced> Window<E> {
    pub(super) fn new(limits: Limits) -> Self {
        let kinds = 0..E::SCHEMA.kind_count();
        let none = |_| Newest {
            number: 0,
            held: None,
        };
        Self {
            limits,
            recent: VecDeque::new(),
            room: 0,
            evicted: 0,
            newest: kinds.map(none).collect(),
            bytes: 0,
        }
    }

    /// Rebuilds a window from what its accessors gave. The events are weighed anew, since a copy
    /// of an event need not be as large as the original.
    pub(crate) fn from_parts(
        limits: Limits,
        evicted: u64,
        held: impl IntoIterator<Item = E>,
        recent: impl IntoIterator<Item = E>,
    ) -> Self {
        let mut window = Self {
            evicted,
            ..Self::new(limits)
        };
        // Of the held events' numbers, only the order matters.
        for (number, event) in (1..=evicted).zip(held) {
            window.bytes += weight(&event);
            let kind = event.kind_index();
            window.newest[kind] = Newest {
                number,
                held: Some(event),
            };
        }
        recent.into_iter().for_each(|event| window.push(event));
        window
    }

    pub(super) fn limit_bytes(&mut self, bytes: usize) {
        self.limits.bytes = bytes;
        self.evict_to_byte_limit();
    }

    #[inline]
    pub(super) fn push(&mut self, event: E) {
        if self.room == 0 {
            self.make_room();
        }
        self.room -= 1;
        let len = self.recent.len();
        let mut freed = 0;
        let newest = &mut self.newest[event.kind_index()];
        newest.number = self.evicted + len as u64 + 1;
        if let Some(outdated) = &newest.held {
            freed = weight(outdated);
            newest.held = None;
        }
        let bytes = self.bytes + weight(&event);
        self.recent.push_back(event);
        if len == self.limits.events {
            freed += self.evict();
        }
        self.bytes = bytes.saturating_sub(freed);
        if self.bytes > self.limits.bytes {
            self.evict_to_byte_limit();
        }
    }

    /// Moves the events to the front of their allocation. The room left behind them is a fixed
    /// share of their number, which makes the cost of this move constant for each push.
    #[cold]
    fn make_room(&mut self) {
        let mut events = Vec::from(mem::take(&mut self.recent));
        self.room = events.len() / 2 + 64;
        events.reserve_exact(self.room);
        // This frees memory after many small events have been replaced by a few large ones.
        events.shrink_to(events.len() + 2 * self.room);
        self.recent = events.into();
    }

    #[inline(never)]
    fn evict_to_byte_limit(&mut self) {
        // The last event is the newest of its kind, so evicting it would free nothing.
        while self.bytes > self.limits.bytes && self.recent.len() > 1 {
            self.bytes = self.bytes.saturating_sub(self.evict());
        }
    }

    /// Takes the oldest event out of the window, and gives the weight that this frees.
    // It has two callers, so the compiler would not inline it, and that slows every push.
    #[inline(always)]
    fn evict(&mut self) -> usize {
        let Some(oldest) = self.recent.pop_front() else {
            return 0;
        };
        self.evicted += 1;
        let newest = &mut self.newest[oldest.kind_index()];
        if newest.number != self.evicted {
            return weight(&oldest);
        }
        newest.held = Some(oldest);
        0
    }
}

impl<E: EventSourced + Clone> Clone for Window<E> {
    fn clone(&self) -> Self {
        Self::from_parts(
            self.limits,
            self.evicted,
            self.held().cloned(),
            self.recent.iter().cloned(),
        )
    }
}
