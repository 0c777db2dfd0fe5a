//! What a rewrite does with each event, and what it reports.

/// What becomes of one event when its history is rewritten.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rewrite<E> {
    /// Keeps the event's stored text, with any fields that today's type does not have.
    Keep,
    /// Removes the event. Its position is not used again.
    Drop,
    /// Stores this event instead, at the same position and time. None of the old text remains.
    Replace(E),
}

/// What a rewrite did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewritten {
    /// How many events were kept.
    pub kept: u64,
    /// How many events were dropped.
    pub dropped: u64,
    /// How many events were replaced.
    pub replaced: u64,
    /// How many stored lines give no event, because their kind is retired. The rewrite's function
    /// never sees their text.
    pub retired: u64,
}
