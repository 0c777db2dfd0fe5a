//! Folds that are made of another fold.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;

use super::identity::{Function, Identity, KeyStart};
use super::steps::{Action, ForEach, Steps};
use super::{Fold, POISONED};
use crate::event::EventSourced;

impl<E: EventSourced, S: 'static> Fold<E, S> {
    /// This fold, over envelopes of its events.
    ///
    /// ```
    /// use foldlog::{EventSourced, Fold};
    ///
    /// #[derive(EventSourced)]
    /// enum Chat {
    ///     Replied { tokens: u64 },
    /// }
    ///
    /// #[derive(EventSourced)]
    /// struct Entry {
    ///     session: String,
    ///     #[event]
    ///     event: Chat,
    /// }
    ///
    /// let count: Fold<Chat, u64> = Fold::new(0).on(|n: &mut u64, _: &Chat| *n += 1);
    /// let entries = [Entry { session: "a".into(), event: Chat::Replied { tokens: 5 } }];
    /// assert_eq!(count.in_envelope().run(&entries), 1);
    /// ```
    pub fn in_envelope<Envelope: EventSourced<Event = E>>(self) -> Fold<Envelope, S> {
        let inner = self.steps.clone();
        let step = if inner.moves_state {
            let step = move |state: &mut _, outer: &Envelope| inner.one(state, outer.event());
            Action::ByValue(Arc::new(ForEach(step)))
        } else {
            let step =
                move |state: &mut _, outer: &Envelope| inner.one_in_place(state, outer.event());
            Action::InPlace(Arc::new(ForEach(step)))
        };
        let mut steps = Steps::new(self.steps.identity.clone());
        steps.add(|kind| self.steps.reads(kind), step);
        Fold {
            state: self.state,
            steps,
        }
    }

    /// A fold that keeps a separate state of this fold for each key.
    ///
    /// A key starts from a clone of this fold's state, at its first event of a kind that this fold
    /// reads. An event whose key is `None` is passed over.
    ///
    /// ```
    /// use foldlog::{EventSourced, Fold};
    ///
    /// #[derive(EventSourced)]
    /// enum Till {
    ///     Sold { clerk: u32, cents: u64 },
    ///     Opened,
    /// }
    ///
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let each = takings.by_key(|event: &Till| match event {
    ///     Till::Sold { clerk, .. } => Some(*clerk),
    ///     Till::Opened => None,
    /// });
    ///
    /// let sale = |clerk, cents| Till::Sold { clerk, cents };
    /// let totals = each.run(&[Till::Opened, sale(7, 250), sale(8, 40), sale(7, 100)]);
    /// assert_eq!(totals, [(7, 350), (8, 40)].into());
    /// ```
    pub fn by_key<K, F>(self, key: F) -> Fold<E, BTreeMap<K, S>>
    where
        S: Clone + Send + Sync,
        K: Ord + 'static,
        F: Fn(&E) -> Option<K> + Send + Sync + 'static,
    {
        let start = self.state.expect(POISONED);
        let mut steps = Steps::new(keyed_identity::<K, S, F>(
            &self.steps.identity,
            start.clone(),
        ));
        let inner = self.steps.clone();
        let step = move |states: &mut BTreeMap<K, S>, event: &E| {
            let Some(key) = inner
                .reads(event.kind_index())
                .then(|| key(event))
                .flatten()
            else {
                return;
            };
            if inner.moves_state {
                let (key, state) = states
                    .remove_entry(&key)
                    .unwrap_or_else(|| (key, start.clone()));
                let mut state = Some(state);
                inner.one(&mut state, event);
                states.extend(state.map(|state| (key, state)));
            } else {
                inner.one_in_place(states.entry(key).or_insert_with(|| start.clone()), event);
            }
        };
        let step = Action::InPlace(Arc::new(ForEach(step)));
        steps.add(|kind| self.steps.reads(kind), step);
        Fold {
            state: Some(BTreeMap::new()),
            steps,
        }
    }
}

/// The identity of a `by_key` fold, from the inner fold's identity, its initial state `start`, and
/// the type `F` of the key function.
fn keyed_identity<K, S, F>(inner: &Identity<S>, start: S) -> Identity<BTreeMap<K, S>>
where
    K: Ord + 'static,
    S: Clone + Send + Sync + 'static,
    F: 'static,
{
    let mut identity = Identity::<BTreeMap<K, S>>::EMPTY;
    identity.include(inner, |states, show| states.values_mut().any(show));
    identity.functions.push(Function::of::<F>());
    let show = move |states: &mut BTreeMap<K, S>| {
        let first = states.pop_first().map(|(key, _)| (key, start.clone()));
        *states = first.into_iter().collect();
        !states.is_empty()
    };
    identity.key_starts.push(KeyStart {
        show: Arc::new(show),
        is_always_needed: false,
    });
    identity
}
