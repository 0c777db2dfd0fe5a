//! Reads the text of one stored event, and upcasts it to the current version.
//!
//! The decoder first guesses the kind and the version without parsing the line (`guess`), and reads
//! straight into that version's struct. The read checks the guess when it comes to the tag and the
//! version, so a wrong guess costs only time. After any failure, the line is parsed in full to find
//! its real kind and version (`locate`), and is read again. Errors are reported only from that
//! second read.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cell::Cell;
use core::fmt;

use serde::de::DeserializeSeed;

use super::error::without_position;
use super::guess::{self, Guess, Guesser};
use super::line::StoredLine;
use super::locate::locate;
use super::object::{Object, read};
use super::skips::Skips;
use super::text;
use crate::error::{Error, ErrorKind};
use crate::event::schema::{Passed, Route, RouteStep, Want};
use crate::event::{EventSourced, Record};
use crate::fold::Fold;
use crate::shape::Fallback;

/// Turns the text of one stored event into today's events, by running its upcasters.
///
/// A line usually gives one event. One of a retired kind can give none or several.
pub struct Decoder<E> {
    guesser: Guesser<E>,
    skips: Skips,
}

impl<E: EventSourced> Clone for Decoder<E> {
    fn clone(&self) -> Self {
        Self {
            skips: self.skips.clone(),
            ..Self::new()
        }
    }
}

impl<E: EventSourced> Default for Decoder<E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E> fmt::Debug for Decoder<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").finish_non_exhaustive()
    }
}

impl<E: EventSourced> Decoder<E> {
    /// A decoder of every kind.
    pub fn new() -> Self {
        Self {
            guesser: Guesser::new(),
            skips: Skips::default(),
        }
    }

    /// A decoder that gives no events for the kinds that `fold` does not read.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # use foldlog::codec::Decoder;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let decoder = Decoder::<Till>::for_fold(&takings);
    /// assert_eq!(Vec::from_iter(decoder.skipped()), [("Opened", 1)]);
    /// ```
    pub fn for_fold<S>(fold: &Fold<E, S>) -> Self {
        Self {
            skips: Skips::new(E::SCHEMA, |kind| fold.steps().reads(kind)),
            ..Self::new()
        }
    }

    /// Each wire name that this decoder leaves out, with the newest version that this build knows.
    ///
    /// A database need not fetch those kinds up to those versions. It must fetch a later version,
    /// so that the decoder can report it. The names are those that [`encode`](super::encode) gives.
    pub fn skipped(&self) -> impl Iterator<Item = (&str, u32)> {
        self.skips.names(E::SCHEMA)
    }

    /// Pushes the events that `text` stands for.
    ///
    /// ```
    /// # use foldlog::codec::Decoder;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let mut events = Vec::new();
    /// Decoder::<Till>::new().decode(r#"{"type":"Sold","cents":250}"#, &mut events)?;
    /// assert_eq!(events, [Till::Sold { cents: 250 }]);
    /// # Ok::<(), foldlog::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The text is not an event that this build can read. `out` is then as it was.
    #[inline]
    pub fn decode(&self, text: &str, out: &mut Vec<E>) -> Result<(), Error> {
        self.decode_guessed(text, self.guesser.kind(text), out)
    }

    /// The events of `line`, each with the line's position and time.
    ///
    /// ```
    /// # use foldlog::Record;
    /// # use foldlog::codec::{Decoder, StoredLine};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let line = StoredLine::new(r#"{"type":"Opened"}"#, 7);
    /// assert_eq!(Decoder::new().records(&line)?, [Record::new(Till::Opened, 7)]);
    /// # Ok::<(), foldlog::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The line is not an event that this build can read.
    pub fn records(&self, line: &StoredLine<'_>) -> Result<Vec<Record<E>>, Error> {
        let mut events = Vec::with_capacity(1);
        self.decode(&line.text, &mut events)
            .map_err(|error| error.on_line(line.number))?;
        Ok(events.into_iter().map(|event| line.record(event)).collect())
    }

    /// Like `decode`, for text whose checksum proves that the encoder wrote it. The syntax of a
    /// skipped kind then needs no check.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn decode_checksummed(&self, text: &str, out: &mut Vec<E>) -> Result<(), Error> {
        let guess = self.guesser.kind(text);
        if let Some(guess) = &guess
            && self.skips.has_variant(E::SCHEMA, guess.kind)
            && guess.rest.is_some()
            && match guess.version {
                Some(version) => {
                    (1..=E::SCHEMA.kinds.variants[guess.kind].newest()).contains(&version)
                }
                None => !self.guesser.mentions_version(text),
            }
        {
            return Ok(());
        }
        self.decode_guessed(text, guess, out)
    }

    /// Like `as_guessed`, for a nested variant. It also guesses the kinds inside.
    fn as_guessed_nested(
        &self,
        text: &str,
        guess: &Guess<'_>,
        out: &mut Vec<E>,
    ) -> Option<Result<(), Error>> {
        let (mut steps, mut depth) = ([RouteStep::default(); MAX_GUESSED_DEPTH], 0);
        let (mut schema, mut name, mut variant) = (E::SCHEMA, guess.name, guess.kind);
        let mut kind = schema.kinds_of(variant).start;
        while let Some(inner) = schema.inner(variant) {
            let from = text.substr_range(name).map_or(0, |range| range.end + 1);
            let step = guess::nested(inner, text, from.min(text.len()))?;
            *steps.get_mut(depth)? = step;
            (schema, name, variant, depth) = (inner, step.name, step.kind, depth + 1);
            kind += schema.kinds_of(variant).start;
        }
        let want = if self.skips.has_kind(kind) {
            Want::Nothing
        } else {
            Want::Event
        };
        as_guessed(
            text,
            guess,
            guess.version.unwrap_or(1),
            &steps[..depth],
            want,
            out,
        )
    }

    #[inline]
    fn decode_guessed(
        &self,
        text: &str,
        guess: Option<Guess<'_>>,
        out: &mut Vec<E>,
    ) -> Result<(), Error> {
        if const { !E::SCHEMA.nested.is_empty() }
            && let Some(guess) = &guess
            && E::SCHEMA.inner(guess.kind).is_some()
        {
            if let Some(decoded) = self.as_guessed_nested(text, guess, out) {
                return decoded;
            }
        } else if let Some(guess) = guess {
            let version = match guess.version {
                Some(version) => version,
                None if E::SCHEMA.kinds.variants[guess.kind].newest() > 1 => {
                    self.guesser.version_anywhere(text).unwrap_or(1)
                }
                None => 1,
            };
            let want = if self.skips.has_variant(E::SCHEMA, guess.kind) {
                Want::Nothing
            } else {
                Want::Event
            };
            if let Some(decoded) = as_guessed(text, &guess, version, &[], want, out) {
                return decoded;
            }
        }
        let skips = |kind| self.skips.has_kind(kind);
        let decoded = exactly(text, &skips, &|_| true, out);
        #[cfg(feature = "jiff")]
        if decoded
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::WrongShape)
            && let Some(text) = super::zoned::restate::<E>(text)
        {
            return exactly(&text, &skips, &|_| true, out);
        }
        decoded
    }
}

/// Kinds that are nested deeper than this are found by parsing the line.
const MAX_GUESSED_DEPTH: usize = 4;

/// Decodes a text that is probably the encoder's own, without the cost of making a [`Decoder`].
pub(super) fn once<E: EventSourced>(text: &str, out: &mut Vec<E>) -> Result<(), Error> {
    Guesser::<E>::opening(text)
        .and_then(|guess| {
            as_guessed(
                text,
                &guess,
                guess.version.unwrap_or(1),
                &[],
                Want::Event,
                out,
            )
        })
        .unwrap_or_else(|| Decoder::new().decode(text, out))
}

/// Decodes the line as the guessed kind and version. Returns `None` if that fails, whether the
/// guess or the line is at fault.
#[inline(always)]
fn as_guessed<E: EventSourced>(
    text: &str,
    guess: &Guess<'_>,
    version: u32,
    inner: &[RouteStep<'_>],
    want: Want<'_>,
    out: &mut Vec<E>,
) -> Option<Result<(), Error>> {
    let (variant, blame) = (&E::SCHEMA.kinds.variants[guess.kind], Cell::new(None));
    let step = RouteStep::new(guess.name, (guess.kind, variant), version)?;
    let mut route = Route::new(step, inner, want, &blame);
    route.passed = Passed {
        tag: guess.rest.is_some(),
        version: guess.rest.is_some() && guess.version.is_some(),
    };
    let mut stored = E::Stored::default();
    read::<E>(&route, guess.rest, text, &mut stored).ok()?;
    Some(upcast(&route, &mut stored, out))
}

/// Decodes without guessing, and explains any failure.
///
/// Finding the field at fault takes one more read of the line, which is made only if `trace`
/// accepts the error's message.
#[inline(never)]
pub(super) fn exactly<E: EventSourced>(
    text: &str,
    skips: &dyn Fn(usize) -> bool,
    trace: &dyn Fn(&str) -> bool,
    out: &mut Vec<E>,
) -> Result<(), Error> {
    text::check_depth(text)?;
    let replaced = text::replace_lone_surrogates(text);
    // The original text is tried first, so that an unknown event keeps its lone surrogates. That
    // fails if one of them is in a key.
    let found = locate(E::SCHEMA, text).or_else(|_| locate(E::SCHEMA, &replaced))?;
    let innermost = found.innermost();
    let refuse = |kind, message: &dyn fmt::Display| {
        Error::new(kind, message).in_kind(&found.full_name(), Some(innermost.version))
    };
    let (mut steps, mut kind_index) = (Vec::new(), 0);
    for level in found.levels() {
        let (name, version, kinds) = (&*level.name, level.version, level.schema.kinds);
        steps.push(match (level.kind, kinds.fallback) {
            (Some(kind), _) => {
                kind_index += level.schema.kinds_of(kind).start;
                let variant = &kinds.variants[kind];
                RouteStep::new(name, (kind, variant), version).ok_or_else(|| {
                    let message = format!(
                        "a newer release wrote this; this build reads up to version {}",
                        variant.newest()
                    );
                    refuse(ErrorKind::NewerVersion, &message)
                })?
            }
            (None, Fallback::Error) => {
                let place = if steps.is_empty() {
                    ""
                } else {
                    " to the nested enum"
                };
                let message = format!(
                    "this build does not know the kind; to keep such events, \
                     add the variant `#[event(unknown)] Other(foldlog::Unknown)`{place}"
                );
                return Err(refuse(ErrorKind::UnknownKind, &message));
            }
            (None, _) => RouteStep {
                name,
                kind: usize::MAX,
                version,
                later: &[],
            },
        });
    }
    let unknown = innermost.kind.is_none().then(|| innermost.to_unknown());
    let want = match &unknown {
        Some(unknown) => Want::Unknown(unknown),
        None if skips(kind_index) => Want::Nothing,
        None => Want::Event,
    };
    let blame = Cell::new(None);
    let route = Route::new(steps[0], &steps[1..], want, &blame);
    let mut stored = E::Stored::default();
    match read::<E>(&route, None, &replaced, &mut stored) {
        Ok(()) => upcast(&route, &mut stored, out),
        Err(error) => {
            let message = without_position(&error);
            let path = if trace(&message) {
                path_to_error::<E>(&route, &replaced)
            } else {
                String::new()
            };
            Err(explain(&route, path, &message))
        }
    }
}

#[inline]
fn upcast<E: EventSourced>(
    route: &Route<'_>,
    stored: &mut E::Stored,
    out: &mut Vec<E>,
) -> Result<(), Error> {
    let before = out.len();
    E::upcast(stored, &mut |event| out.push(event)).map_err(|error| {
        out.truncate(before);
        let (name, version) = route.stored_kind();
        Error::new(ErrorKind::Upcast, error).in_kind(&name, Some(version))
    })
}

#[cold]
fn path_to_error<E: EventSourced>(route: &Route<'_>, text: &str) -> String {
    let mut json = serde_json::Deserializer::from_str(text);
    let mut track = serde_path_to_error::Track::new();
    let tracked = serde_path_to_error::Deserializer::new(&mut json, &mut track);
    drop(Object::<E>(route, &mut E::Stored::default()).deserialize(tracked));
    let path = track.path();
    path.iter()
        .next()
        .map(|_| path.to_string())
        .unwrap_or_default()
}

#[cold]
fn explain(route: &Route<'_>, mut path: String, message: &str) -> Error {
    // serde reports these three errors on the object, so the path lacks the field that they name.
    let named = ["missing field `", "unknown field `", "duplicate field `"]
        .into_iter()
        .find_map(|prefix| Some(message.strip_prefix(prefix)?.split_once('`')?.0));
    let named = named
        .filter(|name| !message.starts_with("unknown") || path.rsplit('.').next() != Some(name));
    for part in route.blame.take().as_deref().into_iter().chain(named) {
        path = if path.is_empty() {
            part.into()
        } else {
            format!("{path}.{part}")
        };
    }
    let (kind, message) =
        super::error::unlabel(message).unwrap_or((ErrorKind::WrongShape, message));
    let (name, version) = route.stored_kind();
    Error::new(kind, message)
        .in_kind(&name, Some(version))
        .in_field(path)
}
