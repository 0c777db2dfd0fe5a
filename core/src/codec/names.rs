//! The names that an event type uses on the wire.

use alloc::string::String;
use alloc::vec::Vec;
use core::iter;

use super::locate::kind_and_version;
use crate::event::schema::Envelope;
use crate::event::{EventSourced, object};
use crate::shape::{Field, Shape};

/// The names that an event type uses on the wire. A back end can keep these, to refuse an append
/// of an unrelated type.
///
/// ```
/// use foldlog::{EventSourced, codec::Names};
///
/// #[derive(EventSourced)]
/// enum Door {
///     #[serde(alias = "Unlocked")]
///     Opened { by: String },
/// }
///
/// assert_eq!(Names::of::<Door>().kinds, ["Opened", "Unlocked"]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Names {
    /// Every kind that the type reads, under each of its names. A nested variant counts as one.
    pub kinds: Vec<&'static str>,
    /// The keys of each version of each kind.
    pub fields: Vec<Vec<&'static str>>,
    /// Every key that the type's envelopes read, under each of its names.
    pub envelope_keys: Vec<&'static str>,
    /// The envelopes' keys that a line must have.
    pub required_envelope_keys: Vec<&'static str>,
}

impl Names {
    /// The names of `E`.
    pub fn of<E: EventSourced>() -> Self {
        let mut names = Self::default();
        for variant in E::SCHEMA.kinds.variants {
            names.kinds.push(variant.name);
            names.kinds.extend(variant.aliases);
            for version in variant.versions {
                let keys = fields(version.shape).into_iter().map(|field| field.name);
                names.fields.push(keys.collect());
            }
        }
        for field in envelopes::<E>().flat_map(|envelope| fields(envelope.shape)) {
            names.envelope_keys.push(field.name);
            names.envelope_keys.extend(field.aliases);
            if field.when_absent().is_none() {
                names.required_envelope_keys.push(field.name);
            }
        }
        names
    }
}

/// The keys of a stored event's outermost object that no version of its kind declares.
///
/// Gives `None` unless `text` is an object of a kind that `E` knows.
pub fn undeclared_keys<E: EventSourced>(text: &str) -> Option<Vec<String>> {
    let kind = E::SCHEMA.split(&kind_and_version::<E>(text).ok()?.kind)?.0;
    let kinds = E::SCHEMA.kinds;
    let versions = kinds.variants[kind].versions.iter();
    let shapes: Vec<_> = (versions.map(|version| version.shape))
        .chain(envelopes::<E>().map(|envelope| envelope.shape))
        .collect();
    let is_declared = |key: &str| {
        kinds.has_key(key)
            || kinds.version_key == Some(key)
            || (shapes.iter()).any(|shape| shape.has_key(key) || shape.takes_any_key())
    };
    let entries = object::entries(text).ok()?.into_iter();
    let keys = entries.map(|entry| entry.key.into_owned());
    Some(keys.filter(|key| !is_declared(key)).collect())
}

/// The envelopes of `E`, from the outermost in.
fn envelopes<E: EventSourced>() -> impl Iterator<Item = Envelope> {
    iter::successors(E::SCHEMA.envelope, |outer| outer.inner.envelope)
}

/// The fields that have a key of their own in the object of this shape.
fn fields(shape: &'static Shape) -> Vec<&'static Field> {
    let Shape::Struct(outer) = shape.resolved() else {
        return Vec::new();
    };
    let expand = |field: &'static Field| match field.flatten {
        true => fields(field.shape),
        false => Vec::from([field]),
    };
    outer.fields.iter().flat_map(expand).collect()
}
