//! A glance at a line for its kind and version. It may be wrong: the read that follows checks it.

use core::marker::PhantomData;

use memchr::memmem::Finder;

use crate::event::EventSourced;
use crate::shape::Tagging;

pub(super) struct Guess<'a> {
    pub name: &'a str,
    pub kind: usize,
    /// The version, if that stands right after the tag, where the encoder puts it.
    pub version: Option<u32>,
    /// Whether the tag opens the line, so that it is not that of some nested object.
    pub opens_line: bool,
}

pub(super) struct Guesser<E> {
    tag: Finder<'static>,
    version_key: Finder<'static>,
    event: PhantomData<fn() -> E>,
}

impl<E> Clone for Guesser<E> {
    fn clone(&self) -> Self {
        Self {
            tag: self.tag.clone(),
            version_key: self.version_key.clone(),
            event: PhantomData,
        }
    }
}

/// How many false leads to follow before an exact look is cheaper.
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
        match E::SCHEMA.kinds.tagging {
            Tagging::Bare => Some(Guess {
                name: "",
                kind: 0,
                version: None,
                opens_line: false,
            }),
            Tagging::External => Self::first_known_string(text),
            _ => match text
                .strip_prefix("{\"")
                .and_then(|rest| rest.strip_prefix(Self::TAG))
            {
                Some(rest) if rest.starts_with('"') => Self::after_tag(rest, true),
                _ => self.late_tag(text),
            },
        }
    }

    fn late_tag<'a>(&self, text: &'a str) -> Option<Guess<'a>> {
        self.tag
            .find_iter(text.as_bytes())
            .take(TRIES)
            .find_map(|at| {
                let (before, rest) = text.split_at_checked(at)?;
                before
                    .ends_with('"')
                    .then(|| Self::after_tag(&rest[Self::TAG.len()..], false))?
            })
    }

    /// `rest` starts at the quote that closes the tag's key.
    #[inline]
    fn after_tag(rest: &str, opens_line: bool) -> Option<Guess<'_>> {
        let rest = match rest.strip_prefix("\":\"") {
            Some(rest) => rest,
            None => token(token(rest.strip_prefix('"')?, ":")?, "\"")?,
        };
        let (name, rest) = rest.split_at(memchr::memchr(b'"', rest.as_bytes())?);
        let kind = (E::SCHEMA.find)(name)?;
        let version = token(&rest[1..], ",")
            .and_then(|rest| number(token(rest, E::SCHEMA.quoted_version_key)?));
        Some(Guess {
            name,
            kind,
            version,
            opens_line,
        })
    }

    fn first_known_string(text: &str) -> Option<Guess<'_>> {
        let opens_line = text.starts_with("{\"");
        text.split('"')
            .skip(1)
            .step_by(2)
            .take(TRIES)
            .enumerate()
            .find_map(|(index, name)| {
                let kind = (E::SCHEMA.find)(name)?;
                Some(Guess {
                    name,
                    kind,
                    version: None,
                    opens_line: opens_line && index == 0,
                })
            })
    }

    /// The last thing in the line that looks like a version.
    #[inline]
    pub(super) fn version_anywhere(&self, text: &str) -> Option<u32> {
        let values = self.version_key.find_iter(text.as_bytes());
        values
            .filter_map(|at| number(text.get(at + E::SCHEMA.quoted_version_key.len()..)?))
            .last()
    }

    #[inline]
    pub(super) fn mentions_version(&self, text: &str) -> bool {
        self.version_key.find(text.as_bytes()).is_some()
    }
}

#[inline]
fn token<'a>(text: &'a str, token: &str) -> Option<&'a str> {
    text.trim_ascii_start().strip_prefix(token)
}

/// The number in `: 12`.
#[inline]
fn number(text: &str) -> Option<u32> {
    let text = token(text, ":")?.trim_ascii_start();
    text[..text.bytes().take_while(u8::is_ascii_digit).count()]
        .parse()
        .ok()
}
