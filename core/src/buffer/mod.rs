//! A bounded buffer that never mistakes an evicted event for one that did not happen.

pub(crate) mod window;

use core::fmt;

use self::window::{Limits, Window};
use crate::event::{EventSourced, View};
use crate::fold::{Fold, IntoFold};

const DEFAULT_MAX_BYTES: usize = 64 * 1024 * 1024;

/// The newest events, within a count and a size, and a state `S` that has seen them all.
///
/// Every answer is the one that the whole history gives, or [`Evicted`].
///
/// ```
/// use foldlog::{Buffer, EventSourced, Evicted, Fold};
///
/// #[derive(Debug, PartialEq, EventSourced)]
/// enum Chat {
///     Status { busy: bool },
///     Delta { text: String },
/// }
///
/// let is_busy = Fold::new(false).on(|_: bool, status: chat::Status| *status.busy);
/// let mut chat = Buffer::new(3).with(is_busy);
/// chat.push(Chat::Status { busy: true });
/// chat.extend((0..1000).map(|n| Chat::Delta { text: n.to_string() }));
///
/// assert!(*chat.state());
/// assert!(*chat.latest::<chat::Status>().unwrap().busy);
/// assert_eq!(chat.rfind(|event| matches!(event, Chat::Status { .. })), Err(Evicted));
/// assert_eq!(chat.recent().len(), 3);
/// ```
///
/// # Panics
///
/// If a step panics, the state is lost and the buffer is [poisoned](Buffer::is_poisoned). From then
/// on every push and every answer panics.
pub struct Buffer<E, S = ()> {
    pub(crate) window: Window<E>,
    pub(crate) fold: Fold<E, S>,
}

/// The answer depends on events that have left the [`Buffer`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Evicted;

impl<E: EventSourced> Buffer<E> {
    /// A buffer of at most `capacity` events and, unless [`max_bytes`](Buffer::max_bytes) says
    /// otherwise, 64 MiB. Memory is taken as events arrive.
    #[must_use]
    pub fn new(capacity: usize) -> Self {
        let limits = Limits {
            events: capacity,
            bytes: DEFAULT_MAX_BYTES,
        };
        Self {
            window: Window::new(limits),
            fold: Fold::new(()),
        }
    }

    /// Keeps the state of a fold, or of a tuple of folds, up to date.
    ///
    /// ```
    /// # use foldlog::{Buffer, Fold};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let mut till = Buffer::new(1).with(takings);
    /// till.extend([Till::Sold { cents: 250 }, Till::Sold { cents: 100 }]);
    /// assert_eq!((*till.state(), till.recent().len()), (350, 1));
    /// ```
    ///
    /// # Panics
    ///
    /// An event has been evicted already, so that the fold could not see them all.
    #[must_use]
    #[track_caller]
    pub fn with<F: IntoFold<E>>(self, fold: F) -> Buffer<E, F::State> {
        let Ok(events) = self.events() else {
            panic!("a fold must see every event: call `with` before any is evicted");
        };
        let fold = fold.into_fold().apply_all(events);
        Buffer {
            window: self.window,
            fold,
        }
    }
}

impl<E: EventSourced, S> Buffer<E, S> {
    /// Limits the memory that the events take, counting those kept for [`latest`](Buffer::latest).
    ///
    /// The newest event of each kind is kept even if those alone are over the limit. The fold's
    /// state is not counted.
    #[must_use]
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.window.limit_bytes(bytes);
        self
    }

    /// Folds `event` into the state and adds it to the window, in amortised constant time.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, event: E) {
        self.fold.push(&event);
        self.window.push(event);
    }

    /// The fold's state after every event, evicted or not.
    #[track_caller]
    pub fn state(&self) -> &S {
        self.fold.state()
    }

    /// The newest event of one kind, however long ago it left the window.
    ///
    /// For an answer for each key, such as "is conversation 7 busy?", use [`Fold::by_key`].
    ///
    /// ```
    /// # use foldlog::Buffer;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let mut buffer = Buffer::new(1);
    /// buffer.extend([Till::Sold { cents: 250 }, Till::Opened]);
    /// assert_eq!(buffer.recent(), [Till::Opened]);
    /// assert_eq!(*buffer.latest::<till::Sold>().unwrap().cents, 250);
    /// ```
    #[track_caller]
    pub fn latest<V: View<E::Event>>(&self) -> Option<V::Of<'_>> {
        V::of(self.window().newest(V::KINDS)?.event())
    }

    /// The newest event that `wanted` accepts, or `None` if there has never been one.
    ///
    /// # Errors
    ///
    /// No event in the window matches, and an evicted one might.
    #[track_caller]
    pub fn rfind(&self, wanted: impl FnMut(&E) -> bool) -> Result<Option<&E>, Evicted> {
        self.since(wanted).map(<[E]>::first)
    }

    /// The newest event that `wanted` accepts and all after it, or no events if there has never
    /// been a match.
    ///
    /// ```
    /// # use foldlog::{Buffer, Evicted};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let is_opening = |event: &Till| *event == Till::Opened;
    /// let mut buffer = Buffer::new(2);
    /// buffer.extend([Till::Opened, Till::Sold { cents: 250 }]);
    /// assert_eq!(buffer.since(is_opening).map(<[_]>::len), Ok(2));
    ///
    /// buffer.push(Till::Sold { cents: 100 });
    /// assert_eq!(buffer.since(is_opening), Err(Evicted));
    /// ```
    ///
    /// # Errors
    ///
    /// No event in the window matches, and an evicted one might.
    #[track_caller]
    pub fn since(&self, wanted: impl FnMut(&E) -> bool) -> Result<&[E], Evicted> {
        let recent = self.recent();
        match recent.iter().rposition(wanted) {
            Some(start) => Ok(&recent[start..]),
            None => self.events().map(|_| &[][..]),
        }
    }

    /// The whole history, oldest first.
    ///
    /// # Errors
    ///
    /// Any event has been evicted.
    #[track_caller]
    pub fn events(&self) -> Result<&[E], Evicted> {
        match self.window().evicted() {
            0 => Ok(self.recent()),
            _ => Err(Evicted),
        }
    }

    /// The events that are still in the buffer, oldest first. Older ones may have been evicted.
    #[track_caller]
    pub fn recent(&self) -> &[E] {
        self.window().recent()
    }

    /// Whether a step has panicked.
    pub fn is_poisoned(&self) -> bool {
        self.fold.is_poisoned()
    }

    /// Panics if the buffer is poisoned, since the window then lacks the event whose step panicked.
    #[track_caller]
    fn window(&self) -> &Window<E> {
        self.state();
        &self.window
    }
}

impl<E: EventSourced, S> Extend<E> for Buffer<E, S> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        events.into_iter().for_each(|event| self.push(event));
    }
}

impl<E: EventSourced + Clone, S: Clone> Clone for Buffer<E, S> {
    fn clone(&self) -> Self {
        Self {
            window: self.window.clone(),
            fold: self.fold.clone(),
        }
    }
}

impl<E, S: fmt::Debug> fmt::Debug for Buffer<E, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("fold", &self.fold)
            .field("recent", &self.window.recent().len())
            .field("evicted", &self.window.evicted())
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Evicted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the answer depends on events that have left the buffer")
    }
}

impl core::error::Error for Evicted {}
