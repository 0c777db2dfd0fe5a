//! What `#[event(...)]` means on a type, a variant and a field.

use syn::{Attribute, Expr, Fields, Ident, LitInt, LitStr, Path, Type, Variant};

use super::keys::{self, AttributeKey, Value};
use crate::errors::Errors;
use crate::model::Initial;

/// Where an attribute stands, which decides the keys that it takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AttributeSite {
    Enum,
    Variant,
    /// A struct with versions of its own.
    Struct,
    Field,
    Envelope,
    EnvelopeField,
    /// A type that only derives `Immutable`.
    Plain,
    PlainVariant,
    PlainField,
}

/// All the `#[event]` attributes of one type, variant or field.
#[derive(Default)]
pub(crate) struct Attributes {
    pub krate: Option<Path>,
    pub module: Option<Ident>,
    pub external: Option<Ident>,
    pub version_key: Option<LitStr>,
    pub lock: Option<LitStr>,
    pub retired: Vec<(Variant, Expr)>,
    pub unknown: Option<Ident>,
    pub nested: Option<Ident>,
    pub untagged: Option<Ident>,
    pub numeric_tag: Option<Ident>,
    pub opaque: bool,
    pub changes: Vec<Change>,
}

/// One attribute with a `since`.
#[derive(Clone)]
pub(crate) struct Change {
    pub since: u32,
    pub at: LitInt,
    pub added: Option<Initial>,
    pub renamed_from: Option<LitStr>,
    pub retyped: Option<Retyped>,
    pub removed: Vec<syn::Field>,
    pub reshaped: Option<(Fields, Expr)>,
}

#[derive(Clone)]
pub(crate) struct Retyped {
    pub attributes: Vec<Attribute>,
    pub from: Type,
    pub with: Expr,
}

/// Whether this is the bare `#[event]` that makes a struct an envelope.
pub(crate) fn is_marker(attribute: &Attribute) -> bool {
    matches!(&attribute.meta, syn::Meta::Path(path) if path.is_ident("event"))
}

pub(crate) fn attributes(all: &[Attribute], site: AttributeSite, errors: &Errors) -> Attributes {
    let mut parsed = Attributes::default();
    let mut seen = Vec::new();
    for attribute in all
        .iter()
        .filter(|attribute| attribute.path().is_ident("event"))
    {
        let Some(keys) = errors.keep(keys::parse(attribute)) else {
            continue;
        };
        if keys.is_empty() && !(is_marker(attribute) && site == AttributeSite::EnvelopeField) {
            errors.at(attribute, "a bare `#[event]` marks the one field of an envelope struct that holds the event; remove it here");
        }
        if let Some((key, message)) = keys
            .iter()
            .find_map(|key| Some((key, misplaced(key, site)?)))
        {
            errors.at(&key.word, message);
            continue;
        }
        let mut change = Vec::new();
        for AttributeKey { word, value } in keys {
            if seen.contains(&word) {
                errors.at(&word, format!("`{word}` is given twice; remove one"));
            }
            match value {
                Value::Crate(path) => parsed.krate = Some(path),
                Value::Module(name) => parsed.module = Some(name),
                Value::External => parsed.external = Some(word.clone()),
                Value::VersionKey(key) => parsed.version_key = Some(key),
                Value::Lock(path) => parsed.lock = Some(path),
                Value::Unknown => parsed.unknown = Some(word.clone()),
                Value::Nested => parsed.nested = Some(word.clone()),
                Value::Untagged => parsed.untagged = Some(word.clone()),
                Value::NumericTag => parsed.numeric_tag = Some(word.clone()),
                Value::Opaque => parsed.opaque = true,
                Value::Retired(variant, with) => {
                    parsed.retired.push((*variant, with));
                    continue;
                }
                value => {
                    change.push(AttributeKey { word, value });
                    continue;
                }
            }
            seen.push(word);
        }
        if !change.is_empty() {
            parsed.changes.extend(errors.keep(assemble(change, site)));
        }
    }
    parsed
}

fn misplaced(AttributeKey { word, value }: &AttributeKey, site: AttributeSite) -> Option<String> {
    use AttributeSite::{
        Enum, Envelope, EnvelopeField, Field, Plain, PlainField, PlainVariant, Struct, Variant,
    };
    let (sites, home): (&[AttributeSite], _) = match value {
        Value::Crate(_) => (&[Enum, Struct, Envelope, Plain], "on the type"),
        Value::Lock(_) => (&[Enum, Struct, Envelope], "on the enum"),
        Value::Module(_) | Value::VersionKey(_) => {
            (&[Enum, Struct], "on the enum, or on a struct with versions")
        }
        Value::External | Value::NumericTag | Value::Retired(..) => (&[Enum], "on the enum"),
        Value::Unknown | Value::Nested | Value::Untagged => (&[Variant], "on a variant"),
        Value::Opaque => (
            &[Field, EnvelopeField, Plain, PlainField],
            "on a field, or on a type that derives `Immutable`",
        ),
        Value::Since(_) | Value::With(_) => (
            &[Variant, Struct, Field],
            "on the variant or the field that changed",
        ),
        Value::Removed(_) | Value::Was(_) => (&[Variant, Struct], "on the variant"),
        Value::Default(_)
        | Value::DefaultWith(_)
        | Value::RenamedFrom(_)
        | Value::RetypedFrom(..) => (&[Field], "on the field"),
    };
    let is_history = sites.contains(&Field) != sites.contains(&Plain) || sites.contains(&Struct);
    (!sites.contains(&site)).then(|| match site {
        Envelope | EnvelopeField if is_history && !sites.contains(&Enum) => {
            "an envelope has no versions; it can only gain fields that have `#[serde(default)]`".into()
        }
        Plain | PlainVariant | PlainField if !sites.contains(&Plain) => format!(
            "`{word}` needs a type with versions; derive `EventSourced` on this one, in place of `Serialize`, `Deserialize` and `Immutable`"
        ),
        _ => format!("`{word}` belongs {home}"),
    })
}

/// Combines the keys of one attribute into a `Change`. `keys` is not empty.
fn assemble(keys: Vec<AttributeKey>, site: AttributeSite) -> syn::Result<Change> {
    let fail =
        |word: &dyn quote::ToTokens, message: &str| Err(syn::Error::new_spanned(word, message));
    let first = keys[0].word.clone();
    let (mut at, mut with, mut added, mut renamed_from, mut old) = (None, None, None, None, None);
    let mut removed = Vec::new();
    for AttributeKey { word, value } in keys {
        let initial = match value {
            Value::Default(None) => Some(Initial::Default),
            Value::Default(Some(value)) => Some(Initial::Value(value)),
            Value::DefaultWith(function) => Some(Initial::With(function)),
            value => {
                match value {
                    Value::Since(number) => at = Some(number),
                    Value::With(function) => with = Some((word.clone(), function)),
                    Value::RenamedFrom(name) => renamed_from = Some(name),
                    Value::Removed(fields) => removed.extend(fields),
                    value => old = Some((word.clone(), value)),
                }
                None
            }
        };
        if initial.is_some() && std::mem::replace(&mut added, initial).is_some() {
            return fail(
                &word,
                "an added field takes `default` or `default_with`, not both",
            );
        }
    }

    let Some(at) = at else {
        return fail(
            &first,
            &format!(
                "`{first}` needs the version that made the change: `#[event(since = 2, {first} ...)]`"
            ),
        );
    };
    let Some(since) = at
        .base10_parse()
        .ok()
        .filter(|since| (2..=u32::from(u16::MAX)).contains(since))
    else {
        return fail(
            &at,
            "a kind starts at version 1 with no attribute, so `since` is a number from 2 to 65535",
        );
    };
    let mut change = Change {
        since,
        at,
        added,
        renamed_from,
        retyped: None,
        removed,
        reshaped: None,
    };
    match (old, with) {
        (Some((_, Value::RetypedFrom(attributes, from))), Some((_, with))) => {
            change.retyped = Some(Retyped {
                attributes,
                from: *from,
                with,
            });
        }
        (Some((_, Value::Was(fields))), Some((_, with))) => change.reshaped = Some((fields, with)),
        (Some((word, _)), _) => {
            return fail(
                &word,
                &format!(
                    "`{word}` needs the function that converts old values: add `with = function`"
                ),
            );
        }
        (None, Some((word, _))) => {
            return fail(
                &word,
                "`with` converts from an old type: add `retyped_from = Type` on a field, or `was { .. }` on a variant",
            );
        }
        (None, None) => {}
    }

    let alters = change.renamed_from.is_some() || change.retyped.is_some();
    match (site, change.added.is_some()) {
        (AttributeSite::Field, true) if alters => fail(
            &change.at,
            "a field that is added in this version had no earlier name or type; keep one of the two",
        ),
        (AttributeSite::Field, false) if !alters => fail(
            &change.at,
            "older events lack this field, so it needs a value for them: add `default`, `default = expression` or `default_with = function`",
        ),
        (AttributeSite::Variant | AttributeSite::Struct, _)
            if change.removed.is_empty() && change.reshaped.is_none() =>
        {
            fail(
                &change.at,
                "say what changed: put `since` on the field that was added, renamed or retyped, or add `removed(..)` or `was { .. }` here",
            )
        }
        _ => Ok(change),
    }
}
