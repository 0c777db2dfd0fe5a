//! Guesses a line's kind and version without parsing it. The read that follows checks the guess.

use core::marker::PhantomData;

use memchr::memmem::Finder;

use super::object_cursor::ObjectCursor;
use crate::event::EventSourced;
use crate::event::schema::{RouteStep, Schema};
use crate::shape::Tagging;

pub(super) struct Guess<'a> {
    pub name: &'a str,
    pub kind: usize,
    /// The version, if that stands right after the tag, where the encoder puts it.
    pub version: Option<u32>,
    /// The rest of the object, if the tag and any version are its first keys. Only then is it
    /// certain that they belong to the outermost object.
    pub rest: Option<ObjectCursor<'a>>,
}

pub(super) struct Guesser<E> {
    tag: Finder<'static>,
    version_key: Finder<'static>,
    event: PhantomData<fn() -> E>,
}

/// How many possible tags to try. Beyond that, parsing the line is cheaper.
const TRIES: usize = 32;

impl<E: EventSourced> Guesser<E> {
    const TAG: &'static str = match E::SCHEMA.kinds.tagging {
        Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => tag,
        _ => "",
    };

    pub(super) fn new() -> Self {
        Self {
            tag: Finder::new(Self::TAG),
            version_key: Finder::new(E::SCHEMA.quoted_version_key),
            event: PhantomData,
        }
    }

    #[inline]
    pub(super) fn kind<'a>(&self, text: &'a str) -> Option<Guess<'a>> {
        Self::opening(text).or_else(|| match E::SCHEMA.kinds.tagging {
            Tagging::Bare => Some(Guess {
                name: "",
                kind: 0,
                version: None,
                rest: None,
            }),
            Tagging::External => text
                .split('"')
                .skip(1)
                .step_by(2)
                .take(TRIES)
                .find_map(|name| {
                    Some(Guess {
                        name,
                        kind: (E::SCHEMA.find)(name)?,
                        version: None,
                        rest: None,
                    })
                }),
            _ => self.late_tag(text).or_else(|| untagged(E::SCHEMA)),
        })
    }

    /// The guess for a line that starts with its tag, as the encoder's lines do. It needs no
    /// search.
    #[inline(always)]
    pub(super) fn opening(text: &str) -> Option<Guess<'_>> {
        let cursor = ObjectCursor::open(text).filter(|_| E::SCHEMA.envelope.is_none())?;
        match E::SCHEMA.kinds.tagging {
            Tagging::Bare => at_version(E::SCHEMA, "", 0, cursor),
            Tagging::External => None,
            _ => at_name(E::SCHEMA, cursor.past_key(Self::TAG)?),
        }
    }

    /// Searches the whole line for the tag's key, followed by the name of a known kind.
    fn late_tag<'a>(&self, text: &'a str) -> Option<Guess<'a>> {
        self.tag
            .find_iter(text.as_bytes())
            .take(TRIES)
            .find_map(|at| {
                let cursor = ObjectCursor::at(text, at.checked_sub(1)?).past_key(Self::TAG)?;
                Some(Guess {
                    rest: None,
                    ..at_name(E::SCHEMA, cursor)?
                })
            })
    }

    /// The last thing in the line that looks like a version.
    #[inline]
    pub(super) fn version_anywhere(&self, text: &str) -> Option<u32> {
        last_version(E::SCHEMA, &self.version_key, text)
    }

    #[cfg(feature = "std")]
    #[inline]
    pub(super) fn mentions_version(&self, text: &str) -> bool {
        self.version_key.find(text.as_bytes()).is_some()
    }
}

/// Guesses the kind and version in a nested enum, whose tag usually follows the offset `from`.
pub(super) fn nested<'a>(schema: &Schema, text: &'a str, from: usize) -> Option<RouteStep<'a>> {
    let quotes =
        |from: usize| memchr::memchr_iter(b'"', &text.as_bytes()[from..]).map(move |at| from + at);
    let mut keys = quotes(from).chain(quotes(0).take_while(|at| *at < from));
    let guess = keys.find_map(|at| {
        let mut cursor = ObjectCursor::at(text, at);
        match schema.kinds.tagging {
            Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => {
                at_name(schema, cursor.past_key(tag)?)
            }
            _ => {
                let name = cursor.plain_string()?;
                at_version(schema, name, (schema.find)(name)?, cursor)
            }
        }
    });
    let guess = guess.or_else(|| untagged(schema))?;
    let variant = &schema.kinds.variants[guess.kind];
    let version = match guess.version {
        None if variant.newest() > 1 => {
            last_version(schema, &Finder::new(schema.quoted_version_key), text)
        }
        version => version,
    };
    RouteStep::new(guess.name, (guess.kind, variant), version.unwrap_or(1))
}

/// The guess for a line in which no tag was found.
#[inline]
fn untagged(schema: &Schema) -> Option<Guess<'static>> {
    let kind = schema.kinds.untagged_kind()?;
    Some(Guess {
        name: schema.kinds.variants[kind].name,
        kind,
        version: None,
        rest: None,
    })
}

#[inline(always)]
fn at_name<'a>(schema: &Schema, mut cursor: ObjectCursor<'a>) -> Option<Guess<'a>> {
    let name = if schema.kinds.numeric_tag {
        cursor.integer()?
    } else {
        cursor.plain_string()?
    };
    at_version(schema, name, (schema.find)(name)?, cursor)
}

#[inline(always)]
fn at_version<'a>(
    schema: &Schema,
    name: &'a str,
    kind: usize,
    cursor: ObjectCursor<'a>,
) -> Option<Guess<'a>> {
    let (version, rest) = match cursor.past_key(schema.version_key()) {
        Some(mut cursor) => (Some(cursor.version()?), Some(cursor)),
        None => (None, Some(cursor)),
    };
    Some(Guess {
        name,
        kind,
        version,
        rest,
    })
}

#[inline(always)]
fn last_version(schema: &Schema, key: &Finder<'_>, text: &str) -> Option<u32> {
    let version = |at| {
        ObjectCursor::at(text, at)
            .past_key(schema.version_key())?
            .version()
    };
    key.find_iter(text.as_bytes()).filter_map(version).last()
}
