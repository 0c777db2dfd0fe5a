//! Finds a line's kind and version by parsing it, which also checks its syntax.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::{iter, mem};

use serde::de::IgnoredAny;

use super::error::{syntax, wrong_shape};
use super::text;
use crate::error::Error;
use crate::event::object::{self, Entry};
use crate::event::schema::{LOG_KEY, Schema};
use crate::event::{EventSourced, Unknown, nesting};
use crate::shape::Tagging;

/// The kind and the version of a stored event. A database can index these two.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct KindAndVersion<'a> {
    /// The kind's name on the wire. A struct with versions has the empty name, and a kind inside a
    /// nested variant has both names, as in `event_msg/token_count`.
    pub kind: Cow<'a, str>,
    /// The version, from 1. In a nested variant, it is that of the innermost kind.
    pub version: u32,
}

/// Reads the kind and version that `text` was stored with, even if this build cannot decode it.
///
/// ```
/// # #[derive(foldlog::EventSourced)]
/// # enum Door { Opened }
/// let found = foldlog::codec::kind_and_version::<Door>(r#"{"type":"Painted","v":3}"#)?;
/// assert_eq!((&*found.kind, found.version), ("Painted", 3));
/// # Ok::<(), foldlog::Error>(())
/// ```
///
/// # Errors
///
/// The text is not JSON, or has no kind where `E` keeps it.
pub fn kind_and_version<E: EventSourced>(text: &str) -> Result<KindAndVersion<'static>, Error> {
    text::check_depth(text)?;
    let text = text::replace_lone_surrogates(text);
    stored_as(E::SCHEMA, &text)
}

/// As [`kind_and_version`], for text that has no lone surrogates.
pub(crate) fn stored_as(
    schema: &'static Schema,
    text: &str,
) -> Result<KindAndVersion<'static>, Error> {
    let found = locate(schema, text)?;
    Ok(KindAndVersion {
        kind: found.full_name().into(),
        version: found.innermost().version,
    })
}

/// A line's kind in one enum.
pub(super) struct Located<'a> {
    pub name: Cow<'a, str>,
    /// `None` for a name that this build does not know.
    pub kind: Option<usize>,
    pub version: u32,
    /// The enum that the name was looked up in.
    pub schema: &'static Schema,
    /// If the kind is nested, the kind inside it.
    inner: Option<Box<Self>>,
    /// The text of the event's object, which may also hold an envelope's entries.
    object: &'a str,
    /// The entries of that object, and whether each is the event's own.
    entries: Vec<(Entry<'a>, bool)>,
}

pub(super) fn locate<'a>(schema: &'static Schema, text: &'a str) -> Result<Located<'a>, Error> {
    let object = text.trim_ascii();
    if !object.starts_with('{') {
        serde_json::from_str::<IgnoredAny>(text).map_err(|error| syntax(&error, text))?;
        return match (
            schema.kinds.tagging,
            schema.envelope,
            object::string(object),
        ) {
            (Tagging::External, None, Some(name)) => with_inner(Located {
                kind: (schema.find)(&name),
                name,
                version: 1,
                schema,
                inner: None,
                object,
                entries: Vec::new(),
            }),
            _ => Err(wrong_shape(format_args!(
                "expected a JSON object, found {}",
                describe(object)
            ))),
        };
    }
    let entries = object::entries(text).map_err(|error| syntax(&error, text))?;
    let entries = entries
        .into_iter()
        .map(|entry| {
            let own = entry.key != LOG_KEY;
            (entry, own)
        })
        .collect();
    among(schema, object, entries)
}

/// Finds the kind among the entries of `object` that are marked as the event's own.
fn among<'a>(
    mut schema: &'static Schema,
    object: &'a str,
    mut entries: Vec<(Entry<'a>, bool)>,
) -> Result<Located<'a>, Error> {
    while let Some(envelope) = &schema.envelope {
        let field = envelope.field();
        if !field.flatten {
            let event = only(&entries, |key| field.answers_to(key))?;
            let missing = || wrong_shape("the envelope holds no event").in_field(field.name);
            return locate(envelope.inner, event.ok_or_else(missing)?.value.get());
        }
        for (entry, own) in &mut entries {
            *own &= !envelope.as_struct().has_key(&entry.key);
        }
        schema = envelope.inner;
    }

    let (name, kind) = name(schema, &entries)?;
    let version = match version(schema.version_key(), &entries) {
        Ok(version) => version,
        // An unknown kind may use the version key for something else, so that is no error.
        Err(_) if kind.is_none() => 1,
        Err(error) => return Err(error.in_kind(&name, None)),
    };
    with_inner(Located {
        name,
        kind,
        version,
        schema,
        inner: None,
        object,
        entries,
    })
}

/// If `outer` is a nested variant, adds the kind inside it.
fn with_inner(mut outer: Located<'_>) -> Result<Located<'_>, Error> {
    let (schema, kinds) = (outer.schema, outer.schema.kinds);
    // A nested variant has only one version, so any other is from a newer release.
    let nested = outer.kind.filter(|_| outer.version == 1);
    let Some(inner) = nested.and_then(|kind| schema.inner(kind)) else {
        return Ok(outer);
    };
    let content = match kinds.tagging {
        _ if outer.kind == kinds.untagged_kind() => None,
        Tagging::Adjacent { content, .. } => Some(content),
        Tagging::External => Some(&*outer.name),
        _ => None,
    };
    let found = match content {
        Some(content) => only(&outer.entries, |key| key == content).and_then(|entry| {
            let missing =
                || wrong_shape("the key that holds the nested event is missing").in_field(content);
            locate(inner, entry.ok_or_else(missing)?.value.get()).map_err(|error| {
                let field = error
                    .field()
                    .map_or(content.into(), |field| format!("{content}.{field}"));
                error.in_field(field)
            })
        }),
        None => {
            let mut entries = mem::take(&mut outer.entries);
            for (entry, own) in &mut entries {
                *own &= entry.key != schema.version_key()
                    && !matches!(kinds.tagging, Tagging::Flat { tag } if tag == entry.key);
            }
            among(inner, outer.object, entries)
        }
    };
    let found = found.map_err(|error| {
        let name = error
            .event_kind()
            .map(|inner| nesting::join(&outer.name, inner));
        error.in_kind(name.as_deref().unwrap_or(&outer.name), None)
    })?;
    outer.inner = Some(found.into());
    Ok(outer)
}

/// The kind's name, and its index if this build knows it.
fn name<'a>(
    schema: &Schema,
    entries: &[(Entry<'a>, bool)],
) -> Result<(Cow<'a, str>, Option<usize>), Error> {
    let name = match schema.kinds.tagging {
        Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => {
            match (
                only(entries, |key| key == tag)?,
                schema.kinds.untagged_kind(),
            ) {
                (Some(entry), _) => {
                    tag_value(schema, entry.value.get()).map_err(|error| error.in_field(tag))?
                }
                (None, Some(kind)) => {
                    return Ok((schema.kinds.variants[kind].name.into(), Some(kind)));
                }
                (None, None) => {
                    return Err(
                        wrong_shape("the key that names the event's kind is missing").in_field(tag),
                    );
                }
            }
        }
        Tagging::External => {
            let known = only(entries, |key| (schema.find)(key).is_some())?;
            let first = || own(entries).find(|entry| entry.key != schema.version_key());
            let entry = known
                .or_else(first)
                .ok_or_else(|| wrong_shape("no key names the event's kind"))?;
            entry.key.clone()
        }
        Tagging::Untagged | Tagging::Bare => Cow::Borrowed(""),
    };
    let kind = (schema.find)(&name);
    Ok((name, kind))
}

/// The name that the value `json` of a tag spells.
fn tag_value<'a>(schema: &Schema, json: &'a str) -> Result<Cow<'a, str>, Error> {
    let is_integer = || json.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
    let found = describe(json);
    if !schema.kinds.numeric_tag {
        object::string(json).ok_or_else(|| {
            let hint = if is_integer() {
                "; if every tag is an integer, add `#[event(numeric_tag)]` to the enum"
            } else {
                ""
            };
            wrong_shape(format_args!(
                "expected the kind's name as a string, found {found}{hint}"
            ))
        })
    } else if is_integer() {
        Ok(json.into())
    } else {
        let found = if found == "a number" { json } else { found };
        Err(wrong_shape(format_args!(
            "expected the kind as an integer, found {found}"
        )))
    }
}

fn version(version_key: &str, entries: &[(Entry<'_>, bool)]) -> Result<u32, Error> {
    let Some(entry) = only(entries, |key| key == version_key)? else {
        return Ok(1);
    };
    let found = entry.value.get();
    text::version_number(found).ok_or_else(|| {
        wrong_shape(format_args!(
            "a version is a whole number from 1, but this is {found}; \
             if the key holds other data, choose another with `#[event(version_key = \"...\")]`"
        ))
        .in_field(version_key)
    })
}

fn own<'e, 'a>(entries: &'e [(Entry<'a>, bool)]) -> impl Iterator<Item = &'e Entry<'a>> {
    entries
        .iter()
        .filter_map(|(entry, own)| own.then_some(entry))
}

/// The event's entry whose key passes `test`. It is an error if there are several.
fn only<'e, 'a>(
    entries: &'e [(Entry<'a>, bool)],
    test: impl Fn(&str) -> bool,
) -> Result<Option<&'e Entry<'a>>, Error> {
    let mut found = own(entries).filter(|entry| test(&entry.key));
    match (found.next(), found.next()) {
        (Some(first), Some(second)) if first.key == second.key => {
            Err(wrong_shape("this key appears twice").in_field(&*second.key))
        }
        (Some(first), Some(second)) => {
            let message = format_args!("the line already has its event under `{}`", first.key);
            Err(wrong_shape(message).in_field(&*second.key))
        }
        (first, _) => Ok(first),
    }
}

fn describe(json: &str) -> &'static str {
    match json.as_bytes().first() {
        Some(b'{') => "an object",
        Some(b'[') => "an array",
        Some(b'"') => "a string",
        Some(b't' | b'f') => "a boolean",
        Some(b'n') => "null",
        _ => "a number",
    }
}

impl Located<'_> {
    /// This kind, and then each one inside it.
    pub(super) fn levels(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |outer| outer.inner.as_deref())
    }

    pub(super) fn innermost(&self) -> &Self {
        self.levels().last().unwrap_or(self)
    }

    pub(super) fn full_name(&self) -> String {
        match &self.inner {
            Some(inner) => nesting::join(&self.name, &inner.full_name()),
            None => String::from(&*self.name),
        }
    }

    /// The event's own text, with the entries of any envelope or log cut out.
    pub(super) fn to_unknown(&self) -> Unknown {
        let object = self.object.as_bytes();
        let offset = |part: &str| part.as_ptr().addr() - object.as_ptr().addr();
        let mut json = Vec::with_capacity(object.len());
        let (mut copied, mut any_kept) = (0, false);
        for (index, (entry, own)) in self.entries.iter().enumerate() {
            let start = offset(entry.raw_key.get());
            let end = offset(entry.value.get()) + entry.value.get().len();
            // What stands before an entry is the opening brace, or a comma.
            if index == 0 || (*own && any_kept) {
                json.extend_from_slice(&object[copied..start]);
            }
            if *own {
                json.extend_from_slice(&object[start..end]);
            }
            (copied, any_kept) = (end, any_kept | own);
        }
        json.extend_from_slice(&object[copied..]);
        text::keep_on_one_line(&mut json, 0);
        Unknown::new(
            &self.name,
            self.version,
            String::from_utf8_lossy(&json).into(),
        )
    }
}
