//! What the runtime knows about an event type, and about the line that it is reading.

#![allow(missing_docs)]

use alloc::string::String;
use core::cell::Cell;

use super::Unknown;
use super::nesting::Nested;
use crate::shape::{Enum, Fallback, Field, Shape, Struct, Tagging, Variant, any, same};

/// The key that a log adds to each line. No event may use it.
pub(crate) const LOG_KEY: &str = "_log";

/// The description of an event type that the derive generates.
#[derive(Clone, Copy)]
pub struct Schema {
    /// The kinds in the order of the enum, then the retired ones, and last any untagged one.
    pub kinds: &'static Enum,
    /// The index of the kind that has this wire name or alias.
    pub find: fn(&str) -> Option<usize>,
    /// The version key in quotes, to search a line for.
    pub quoted_version_key: &'static str,
    /// The nested variants, in order.
    pub nested: &'static [Nested],
    /// The outermost envelope.
    pub envelope: Option<Envelope>,
    pub lock: Option<&'static Lock>,
}

#[derive(Clone, Copy)]
pub struct Envelope {
    /// A [`Shape::Struct`] of all the fields, in which the event has the shape [`Envelope::HOLE`].
    pub shape: &'static Shape,
    /// The index of the event among the fields.
    pub event: usize,
    pub inner: &'static Schema,
}

/// A lock file, as it was when the crate was compiled.
pub struct Lock {
    pub path: &'static str,
    /// The package that names the file, and the path from its manifest.
    pub package: &'static str,
    pub path_in_package: &'static str,
    /// The crate that names the file. Only its envelopes are locked with the events.
    pub owner: &'static str,
    /// `None` while the first freeze is creating the file.
    pub text: Option<&'static str>,
    /// Each locked envelope, with its [`Schema::depth`].
    pub envelopes: &'static [(usize, &'static Shape)],
}

impl Schema {
    /// The schema that the derive emits after it has reported an error, so that no more errors
    /// follow.
    pub const STAND_IN: Self = Self {
        kinds: &Enum {
            tagging: Tagging::Bare,
            numeric_tag: false,
            version_key: None,
            variants: &[],
            fallback: Fallback::Error,
            denies_unknown: false,
        },
        find: |_| None,
        quoted_version_key: "",
        nested: &[],
        envelope: None,
        lock: None,
    };

    /// How many envelopes the events are in.
    pub const fn depth(&self) -> usize {
        match &self.envelope {
            Some(envelope) => envelope.inner.depth() + 1,
            None => 0,
        }
    }

    /// The lock, if the crate `owner` is the one that names it.
    pub const fn lock_of(&self, owner: &str) -> Option<&'static Lock> {
        match self.lock {
            Some(lock) if same(lock.owner, owner) => Some(lock),
            _ => None,
        }
    }

    pub const fn version_key(&self) -> &'static str {
        match self.kinds.version_key {
            Some(key) => key,
            None => "v",
        }
    }

    /// Whether the outermost object has `key`, for any kind.
    pub const fn has_key(&self, key: &str) -> bool {
        match &self.envelope {
            None => same(self.version_key(), key) || self.kinds.has_key(key),
            Some(envelope) => {
                envelope.as_struct().has_key(key)
                    || (envelope.field().flatten && envelope.inner.has_key(key))
            }
        }
    }
}

impl Envelope {
    /// Stands for the event among the envelope's fields.
    pub const HOLE: &'static Shape = &Shape::Known("event");

    pub const fn as_struct(&self) -> &'static Struct {
        match self.shape {
            Shape::Struct(fields) => fields,
            _ => panic!("an envelope is a struct"),
        }
    }

    /// The field that holds the event.
    pub const fn field(&self) -> &'static Field {
        &self.as_struct().fields[self.event]
    }

    /// Whether a key of the event could be taken for one of the envelope's, or the reverse.
    pub const fn collides(&self, shape: &Shape) -> bool {
        match shape.resolved() {
            Shape::Option(inner) => self.collides(inner),
            Shape::Struct(outer) => any!(field in outer.fields => if field.flatten {
                self.collides(field.shape)
            } else {
                self.inner.has_key(field.name)
            }),
            other => other.takes_any_key(),
        }
    }
}

/// The kind and version that a line is to be read as. Reading fails if the line has others.
pub struct Route<'a> {
    /// The tag, as this line spells it.
    pub(crate) name: &'a str,
    pub(crate) kind: usize,
    pub(crate) version: u32,
    /// The keys that only later versions have, each with the version that added it.
    pub(crate) later: &'static [(&'static str, u32)],
    pub(crate) want: Want<'a>,
    pub(crate) passed: Passed,
    /// The reader puts the field at fault here when serde's path to the error would not show it.
    pub(crate) blame: &'a Cell<Option<String>>,
    /// If the kind is nested, the kinds inside it from the outermost in. `want` concerns the last.
    pub(crate) inner: &'a [RouteStep<'a>],
}

/// The kind and version that a line has in one of its enums.
#[derive(Clone, Copy, Default)]
pub(crate) struct RouteStep<'a> {
    pub name: &'a str,
    pub kind: usize,
    pub version: u32,
    pub later: &'static [(&'static str, u32)],
}

/// Whether the guess has already read the tag and the version, so that the read starts after them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passed {
    pub tag: bool,
    pub version: bool,
}

/// How much of a line to read.
#[derive(Clone, Copy)]
pub(crate) enum Want<'a> {
    /// Decode the payload.
    Event,
    /// Check the syntax, the tag and the version.
    Nothing,
    /// The line is of no known kind, and has been taken apart already.
    Unknown(&'a Unknown),
}

impl<'a> RouteStep<'a> {
    /// `None` unless `variant` has that version.
    #[inline]
    pub(crate) fn new(
        name: &'a str,
        (kind, variant): (usize, &Variant),
        version: u32,
    ) -> Option<Self> {
        let later = variant
            .versions
            .get(version.checked_sub(1)? as usize)?
            .later;
        Some(Self {
            name,
            kind,
            version,
            later,
        })
    }
}

impl<'a> Route<'a> {
    #[inline]
    pub(crate) fn new(
        RouteStep {
            name,
            kind,
            version,
            later,
        }: RouteStep<'a>,
        inner: &'a [RouteStep<'a>],
        want: Want<'a>,
        blame: &'a Cell<Option<String>>,
    ) -> Self {
        Self {
            name,
            kind,
            version,
            later,
            want,
            passed: Passed::default(),
            blame,
            inner,
        }
    }

    /// The route through the enum that is nested in this kind.
    #[inline]
    pub(crate) fn inward(&self) -> Option<Self> {
        let (next, rest) = self.inner.split_first()?;
        Some(Self::new(*next, rest, self.want, self.blame))
    }

    /// Whether to go into the payload. A nested kind's is entered even to check it.
    #[inline]
    pub(crate) fn enters_payload(&self) -> bool {
        matches!(self.want, Want::Event) || !self.inner.is_empty()
    }

    /// The event, if it is this very enum that does not know its kind.
    #[inline]
    pub(crate) fn unknown(&self) -> Option<&'a Unknown> {
        match self.want {
            Want::Unknown(unknown) if self.inner.is_empty() => Some(unknown),
            _ => None,
        }
    }

    /// The kind's full name and its version, as errors give them.
    #[cold]
    pub(crate) fn stored_kind(&self) -> (String, u32) {
        let outermost = (self.name.into(), self.version);
        self.inner
            .iter()
            .fold(outermost, |(outer, _): (String, _), step| {
                (super::nesting::join(&outer, step.name), step.version)
            })
    }
}
