use alloc::boxed::Box;
use core::hash::{Hash, Hasher};

use serde::ser::{Error, Serialize, Serializer};

use super::object;
use crate::immutable::Immutable;
use crate::shape::Shape;

/// An event of a kind that this build does not know, kept as it was read.
///
/// ```
/// #[derive(foldlog::EventSourced)]
/// enum Event {
///     Started,
///     #[event(unknown)]
///     Other(foldlog::Unknown),
/// }
///
/// let line = r#"{"type":"Paused","for":1.50}"#;
/// let Event::Other(paused) = serde_json::from_str(line)? else { panic!() };
/// assert_eq!((paused.kind(), paused.json()), ("Paused", line));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Eq)]
pub struct Unknown {
    kind: Box<str>,
    version: u32,
    json: Box<str>,
}

impl Unknown {
    /// `json` must be a valid JSON object or string, on one line.
    pub(crate) fn new(kind: &str, version: u32, json: Box<str>) -> Self {
        Self {
            kind: kind.into(),
            version,
            json,
        }
    }

    /// The kind's name on the wire.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The event's JSON, with its tag and version, and without any envelope.
    pub fn json(&self) -> &str {
        &self.json
    }

    pub(crate) fn version(&self) -> u32 {
        self.version
    }

    /// Whether the event is a bare string, as a unit variant is in the external layout.
    fn is_bare(&self) -> bool {
        self.json.starts_with('"')
    }

    /// Each key with its value's text. A log spells a bare string as `{"Name":null}`.
    fn fields(&self) -> impl Iterator<Item = (alloc::borrow::Cow<'_, str>, &str)> {
        let bare = self.is_bare().then(|| (self.kind().into(), "null"));
        let entries = object::entries(&self.json).unwrap_or_default();
        entries
            .into_iter()
            .map(|entry| (entry.key, entry.value.get()))
            .chain(bare)
    }
}

/// Spaces between the fields do not count, since an envelope does not keep them.
impl PartialEq for Unknown {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.json == other.json || self.fields().eq(other.fields()))
    }
}

impl Hash for Unknown {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl Serialize for Unknown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_bare() {
            return serializer.serialize_str(&self.kind);
        }
        // Writing it entry by entry lets it be flattened into an envelope.
        let entries = object::entries(&self.json).map_err(S::Error::custom)?;
        serializer.collect_map(entries.iter().map(|entry| (&entry.key, entry.value)))
    }
}

impl Immutable for Unknown {
    const SHAPE: &'static Shape = &Shape::Json;

    fn heap_size(&self) -> usize {
        self.kind.len() + self.json.len()
    }

    fn same(&self, other: &Self) -> bool {
        self == other
    }
}
