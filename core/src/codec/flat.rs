//! The flat layout, `{"type":"said","v":2,"text":"hi"}`. A struct with versions has the same layout
//! without the tag, and so does an untagged kind.

use alloc::borrow::Cow;
use core::marker::PhantomData;

use serde::de::{DeserializeOwned, MapAccess};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::key_filter::{KeyFilter, TakeKeys};
use super::payload::{self, Heading, Payload, Tag, Versions};
use crate::event::EventSourced;
use crate::event::schema::Route;
use crate::shape::Tagging;

#[inline]
pub fn read<'de, E: Versions, A: MapAccess<'de>>(
    route: &Route<'_>,
    map: A,
    stored: &mut E::Stored,
) -> Result<(), A::Error> {
    if let Some(unknown) = route.unknown() {
        return payload::fallback::<E, A>(unknown, map, stored);
    }
    let mut heading = Heading::new(route);
    let is_bare = matches!(E::SCHEMA.kinds.tagging, Tagging::Bare);
    if is_bare && !route.passed.tag || payload::is_untagged::<E>(route.kind) {
        heading.saw_tag()?;
    }
    let mut filter = KeyFilter::new(map, HeadingKeys::<E>(heading, PhantomData));
    if route.enters_payload() {
        E::version(route.kind, route.version, &mut filter, stored)?;
    }
    filter.finish()?.0.finish()
}

/// Takes the tag and the version out of the object, so that the version's struct sees the rest.
struct HeadingKeys<'r, E>(Heading<'r>, PhantomData<E>);

impl<'de, E: Versions> TakeKeys<'de> for HeadingKeys<'_, E> {
    #[inline]
    fn take<A: MapAccess<'de>>(
        &mut self,
        key: Cow<'de, str>,
        map: &mut A,
    ) -> Result<Option<Cow<'de, str>>, A::Error> {
        let version_key = E::SCHEMA.version_key();
        if matches!(E::SCHEMA.kinds.tagging, Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } if tag == key)
        {
            self.0.tag::<E, A>(map)?;
        } else if key == version_key {
            self.0.version(map)?;
        } else {
            payload::refuse_later(self.0.route, version_key, &key)?;
            return Ok(Some(key));
        }
        Ok(None)
    }
}

impl<'de, E: Versions, A: MapAccess<'de>> Payload<'de> for &mut KeyFilter<A, HeadingKeys<'_, E>> {
    type Error = A::Error;

    #[inline]
    fn fields<T: DeserializeOwned>(self) -> Result<T, A::Error> {
        T::deserialize(self)
    }

    #[inline]
    fn value<T: DeserializeOwned>(self) -> Result<T, A::Error> {
        T::deserialize(self)
    }

    #[inline]
    fn nested<I: EventSourced>(self, stored: &mut I::Stored) -> Result<(), A::Error> {
        let route = self
            .taker()
            .0
            .route
            .inward()
            .ok_or_else(payload::misrouted)?;
        I::read(&route, self, stored)
    }
}

#[inline]
pub fn write<E: EventSourced, P: Serialize, S: Serializer>(
    event: &E,
    payload: P,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(serde::Serialize)]
    struct FlatEvent<H, P> {
        #[serde(flatten)]
        tag_and_version: H,
        #[serde(flatten)]
        payload: P,
    }

    FlatEvent {
        tag_and_version: TagAndVersion(event),
        payload,
    }
    .serialize(serializer)
}

/// Writes the entries that come before an event's fields.
struct TagAndVersion<'a, E>(&'a E);

impl<E: EventSourced> Serialize for TagAndVersion<'_, E> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let variant = &E::SCHEMA.kinds.variants[self.0.variant_index()];
        let mut map = serializer.serialize_map(None)?;
        if let Tagging::Flat { tag } = E::SCHEMA.kinds.tagging
            && !payload::is_untagged::<E>(self.0.variant_index())
        {
            map.serialize_entry(tag, &Tag::of::<E>(variant))?;
        }
        if variant.newest() > 1 {
            map.serialize_entry(E::SCHEMA.version_key(), &variant.newest())?;
        }
        map.end()
    }
}
