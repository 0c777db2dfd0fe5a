/// What went wrong, for callers that must react without reading a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system failed a read or a write.
    Io,
    /// The bytes are not a valid line of JSON, or not what the log recorded.
    Damage,
    /// The input ends in the middle of an event.
    CutOff,
    /// The event is of a kind that this build does not know.
    UnknownKind,
    /// A newer release wrote the event.
    NewerVersion,
    /// The JSON is valid, but is not what this version of this kind holds.
    WrongShape,
    /// An upcaster returned an error.
    Upcast,
    /// The input is longer, or more deeply nested, than the limit.
    TooLarge,
    /// Nothing was done, because it would break a guarantee. For example, an event that would not
    /// read back equal is not written.
    Refused,
    /// Another writer has the log open.
    Locked,
    /// The log is not at the position that the append expected. Deciding again can succeed.
    Conflict,
    /// The file was deleted, replaced or rewritten while it was in use. Open it again.
    FileChanged,
    /// The history is not the one that a resume token or a position was taken from. Start again
    /// from position 0.
    StaleToken,
    /// An earlier failure left this value unusable.
    Poisoned,
}
