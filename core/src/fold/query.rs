use core::iter::FusedIterator;

use crate::event::{EventSourced, View};

/// Queries over a slice of events.
///
/// ```
/// use foldlog::{EventSourced, Events};
///
/// #[derive(EventSourced)]
/// enum Till {
///     Sold { cents: u32 },
///     Opened,
/// }
///
/// let events = [Till::Sold { cents: 250 }, Till::Opened, Till::Sold { cents: 100 }];
/// assert_eq!(events.of::<till::Sold>().map(|sale| sale.cents).sum::<u32>(), 350);
/// assert_eq!(events.latest::<till::Sold>().map(|sale| *sale.cents), Some(100));
/// ```
pub trait Events<E: EventSourced>: AsRef<[E]> {
    /// The events of one kind, oldest first.
    fn of<V: View<E::Event>>(
        &self,
    ) -> impl DoubleEndedIterator<Item = V::Of<'_>> + FusedIterator + Clone {
        self.as_ref()
            .iter()
            .filter_map(|event| V::of(event.event()))
    }

    /// The newest event of one kind.
    ///
    /// For an answer for each key, such as "is conversation 7 busy?", use
    /// [`Fold::by_key`](crate::Fold::by_key), or search with `of`.
    fn latest<V: View<E::Event>>(&self) -> Option<V::Of<'_>> {
        self.of::<V>().next_back()
    }
}

impl<E: EventSourced> Events<E> for [E] {}
