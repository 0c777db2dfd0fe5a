//! What the three layouts share: checking the tag and the version, and reading a payload.

use alloc::borrow::Cow;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor,
};
use serde::{Deserialize, Serialize, Serializer};

use super::error::without_position;
use super::key_filter::{KeyFilter, TakeKeys};
use super::object::Object;
use crate::event::object::Text;
use crate::event::schema::Route;
use crate::event::{EventSourced, Unknown};
use crate::shape::Variant;

/// Reads each version of each kind into its own struct. The derive implements it for the enum.
pub trait Versions: EventSourced {
    /// What `#[serde(expecting)]` says that a payload is.
    const EXPECTING: &'static str = "an object with the event's fields";

    fn version<'de, P: Payload<'de>>(
        kind: usize,
        version: u32,
        payload: P,
        stored: &mut Self::Stored,
    ) -> Result<(), P::Error>;

    /// Stores the `unknown` or `other` variant, if there is one.
    fn fallback(unknown: &Unknown, stored: &mut Self::Stored);
}

/// An event's data without its tag and version. Each layout keeps that in a different place.
pub trait Payload<'de> {
    type Error: Error;

    /// Reads a version that has named fields, or none.
    fn fields<T: DeserializeOwned>(self) -> Result<T, Self::Error>;

    /// Reads a newtype or tuple version.
    fn value<T: DeserializeOwned>(self) -> Result<T, Self::Error>;

    /// Reads the event inside a nested variant.
    fn nested<I: EventSourced>(self, stored: &mut I::Stored) -> Result<(), Self::Error>;
}

#[inline]
pub(super) fn is_untagged<E: EventSourced>(variant: usize) -> bool {
    (const { E::SCHEMA.kinds.untagged_kind() }) == Some(variant)
}

/// The value of a tag, as it is written.
pub(super) struct Tag {
    name: &'static str,
    is_numeric: bool,
}

impl Tag {
    #[inline]
    pub(super) fn of<E: EventSourced>(variant: &Variant) -> Self {
        Self {
            name: variant.name,
            is_numeric: E::SCHEMA.kinds.numeric_tag,
        }
    }
}

impl Serialize for Tag {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_numeric {
            serializer.serialize_i64(self.name.parse().map_err(serde::ser::Error::custom)?)
        } else {
            serializer.serialize_str(self.name)
        }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "no fields")]
pub struct Empty {}

#[derive(Deserialize)]
#[serde(expecting = "no fields", deny_unknown_fields)]
pub struct StrictlyEmpty {}

/// The error for a line whose tag or version differs from its route. Users never see it, since the
/// decoder then finds the real ones and reads the line again.
#[cold]
pub fn misrouted<E: Error>() -> E {
    E::custom("the tag or the version is not where it was expected")
}

/// Reads a line of an unknown kind. Its text is in `unknown` already, so the entries are skipped.
pub(super) fn fallback<'de, E: Versions, A: MapAccess<'de>>(
    unknown: &Unknown,
    mut map: A,
    stored: &mut E::Stored,
) -> Result<(), A::Error> {
    while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
    E::fallback(unknown, stored);
    Ok(())
}

/// Checks that a line's tag and version are those of its route, and that neither is repeated.
pub(super) struct Heading<'r> {
    pub route: &'r Route<'r>,
    tagged: bool,
    versioned: bool,
}

impl<'r> Heading<'r> {
    #[inline]
    pub(super) fn new(route: &'r Route<'r>) -> Self {
        Self {
            route,
            tagged: route.passed.tag,
            versioned: route.passed.version,
        }
    }

    #[inline]
    pub(super) fn tag<'de, E: EventSourced, A: MapAccess<'de>>(
        &mut self,
        map: &mut A,
    ) -> Result<(), A::Error> {
        let is_expected = if const { E::SCHEMA.kinds.numeric_tag } {
            Ok(map.next_value::<i64>()?) == self.route.name.parse()
        } else {
            map.next_value::<Text<'_>>()?.0 == self.route.name
        };
        if !is_expected {
            return Err(misrouted());
        }
        self.saw_tag()
    }

    #[inline]
    pub(super) fn saw_tag<E: Error>(&mut self) -> Result<(), E> {
        if core::mem::replace(&mut self.tagged, true) {
            Err(misrouted())
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(super) fn version<'de, A: MapAccess<'de>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        if core::mem::replace(&mut self.versioned, true)
            || super::text::version_number(map.next_value::<&serde_json::value::RawValue>()?.get())
                != Some(self.route.version)
        {
            return Err(misrouted());
        }
        Ok(())
    }

    #[inline]
    pub(super) fn finish<E: Error>(&self) -> Result<(), E> {
        if self.tagged && (self.versioned || self.route.version == 1) {
            Ok(())
        } else {
            Err(misrouted())
        }
    }
}

/// Refuses a key that only a later version has. Upcasting would silently replace its value with the
/// default.
#[inline]
pub(super) fn refuse_later<E: Error>(
    route: &Route<'_>,
    version_key: &str,
    key: &str,
) -> Result<(), E> {
    match route.later.iter().find(|(name, _)| *name == key) {
        Some(&(name, since)) => Err(too_early(route, version_key, name, since)),
        None => Ok(()),
    }
}

#[cold]
fn too_early<E: Error>(route: &Route<'_>, version_key: &str, name: &str, since: u32) -> E {
    route.blame.set(Some(name.into()));
    E::custom(format_args!(
        "this field is declared `since = {since}`, but the line is of an earlier version; \
         add `\"{version_key}\":{since}` to the line, or if the field appeared without a new version, \
         declare it with `#[serde(default)]` and no `since`"
    ))
}

/// Reads a payload that is a value of its own, as in the adjacent and external layouts.
pub(super) struct Content<'r, E: Versions>(pub &'r Route<'r>, pub &'r mut E::Stored);

impl<'de, E: Versions> DeserializeSeed<'de> for Content<'_, E> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        let route = self.0;
        if !route.enters_payload() {
            return IgnoredAny::deserialize(json).map(drop);
        }
        let later = RefuseLaterKeys {
            route,
            version_key: E::SCHEMA.version_key(),
            expecting: E::EXPECTING,
        };
        let payload = SeparatePayload { json, later };
        E::version(route.kind, route.version, payload, self.1)
    }
}

struct SeparatePayload<'r, D> {
    json: D,
    later: RefuseLaterKeys<'r>,
}

impl<'de, D: Deserializer<'de>> Payload<'de> for SeparatePayload<'_, D> {
    type Error = D::Error;

    #[inline]
    fn fields<T: DeserializeOwned>(self) -> Result<T, D::Error> {
        self.json
            .deserialize_option(Fields(self.later, PhantomData))
    }

    #[inline]
    fn value<T: DeserializeOwned>(self) -> Result<T, D::Error> {
        T::deserialize(self.json)
    }

    #[inline]
    fn nested<I: EventSourced>(self, stored: &mut I::Stored) -> Result<(), D::Error> {
        let route = self.later.route.inward().ok_or_else(misrouted)?;
        Object::<I>(&route, stored).deserialize(self.json)
    }
}

/// Takes no key out, and calls `refuse_later` on each.
struct RefuseLaterKeys<'r> {
    route: &'r Route<'r>,
    version_key: &'static str,
    expecting: &'static str,
}

impl<'de> TakeKeys<'de> for RefuseLaterKeys<'_> {
    const HIDES_LOG_KEY: bool = false;

    #[inline]
    fn take<A: MapAccess<'de>>(
        &mut self,
        key: Cow<'de, str>,
        _: &mut A,
    ) -> Result<Option<Cow<'de, str>>, A::Error> {
        refuse_later(self.route, self.version_key, &key)?;
        Ok(Some(key))
    }
}

/// Reads a payload's fields, and treats `null` as `{}`, so that a unit variant can gain fields.
struct Fields<'r, T>(RefuseLaterKeys<'r>, PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for Fields<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.expecting)
    }

    fn visit_none<E: Error>(self) -> Result<T, E> {
        let empty = serde_json::Deserializer::from_str("{}").deserialize_map(self);
        empty.map_err(|error| E::custom(without_position(&error)))
    }

    fn visit_unit<E: Error>(self) -> Result<T, E> {
        self.visit_none()
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<T, D::Error> {
        json.deserialize_map(self)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(&mut KeyFilter::new(map, self.0))
    }
}

/// Passes over a key beside the payload that this build does not know, unless the enum denies it.
pub(super) fn stray<'de, E: Versions, A: MapAccess<'de>>(
    key: &str,
    map: &mut A,
) -> Result<(), A::Error> {
    if E::SCHEMA.kinds.denies_unknown {
        return Err(A::Error::custom(format_args!("unknown field `{key}`")));
    }
    map.next_value::<IgnoredAny>().map(drop)
}
