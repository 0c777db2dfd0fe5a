//! Finds a line's kind and version by parsing it, which also checks its syntax.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::IgnoredAny;

use super::error::{syntax, wrong_shape};
use super::text;
use crate::error::Error;
use crate::event::object::{self, Entry};
use crate::event::schema::{LOG_KEY, Schema};
use crate::event::{EventSourced, Unknown};
use crate::shape::Tagging;

/// The kind and the version of a stored event. A database can index these two.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct KindAndVersion<'a> {
    /// The kind's name on the wire. A struct with versions has the empty name.
    pub kind: Cow<'a, str>,
    /// The version, from 1.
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
    let found = locate(E::SCHEMA, &text)?;
    Ok(KindAndVersion {
        kind: found.name.into_owned().into(),
        version: found.version,
    })
}

pub(super) struct Located<'a> {
    pub name: Cow<'a, str>,
    /// `None` for a name that this build does not know.
    pub kind: Option<usize>,
    pub version: u32,
    /// The text of the event's object, which may also hold an envelope's entries.
    object: &'a str,
    /// The entries of that object, and whether each is the event's own.
    entries: Vec<(Entry<'a>, bool)>,
}

pub(super) fn locate<'a>(schema: &Schema, text: &'a str) -> Result<Located<'a>, Error> {
    let object = text.trim_ascii();
    if !object.starts_with('{') {
        serde_json::from_str::<IgnoredAny>(text).map_err(|error| syntax(&error))?;
        return match (
            schema.kinds.tagging,
            schema.envelope,
            object::string(object),
        ) {
            (Tagging::External, None, Some(name)) => Ok(Located {
                kind: (schema.find)(&name),
                name,
                version: 1,
                object,
                entries: Vec::new(),
            }),
            _ => Err(wrong_shape(format_args!(
                "expected a JSON object, found {}",
                describe(object)
            ))),
        };
    }
    let entries = object::entries(text).map_err(|error| syntax(&error))?;
    let mut entries: Vec<_> = entries
        .into_iter()
        .map(|entry| {
            let own = entry.key != LOG_KEY;
            (entry, own)
        })
        .collect();

    let mut schema = schema;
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

    let name = name(schema, &entries)?;
    let kind = (schema.find)(&name);
    let version = match version(schema.version_key(), &entries) {
        Ok(version) => version,
        // An unknown kind may use the version key for something else, so that is no error.
        Err(_) if kind.is_none() => 1,
        Err(error) => return Err(error.in_kind(&name, None)),
    };
    Ok(Located {
        name,
        kind,
        version,
        object,
        entries,
    })
}

fn name<'a>(schema: &Schema, entries: &[(Entry<'a>, bool)]) -> Result<Cow<'a, str>, Error> {
    match schema.kinds.tagging {
        Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => {
            let Some(entry) = only(entries, |key| key == tag)? else {
                return Err(
                    wrong_shape("the key that names the event's kind is missing").in_field(tag),
                );
            };
            object::string(entry.value.get()).ok_or_else(|| {
                let found = describe(entry.value.get());
                wrong_shape(format_args!(
                    "expected the kind's name as a string, found {found}"
                ))
                .in_field(tag)
            })
        }
        Tagging::External => {
            let known = only(entries, |key| (schema.find)(key).is_some())?;
            let first = || own(entries).find(|entry| entry.key != schema.version_key());
            let entry = known
                .or_else(first)
                .ok_or_else(|| wrong_shape("no key names the event's kind"))?;
            Ok(entry.key.clone())
        }
        Tagging::Untagged | Tagging::Bare => Ok(Cow::Borrowed("")),
    }
}

fn version(version_key: &str, entries: &[(Entry<'_>, bool)]) -> Result<u32, Error> {
    let Some(entry) = only(entries, |key| key == version_key)? else {
        return Ok(1);
    };
    let found = entry.value.get();
    found
        .parse()
        .ok()
        .filter(|&version| version > 0)
        .ok_or_else(|| {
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
