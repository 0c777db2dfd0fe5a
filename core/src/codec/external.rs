//! The external layout, `{"said":{"text":"hi"},"v":2}`.

use serde::de::{IgnoredAny, MapAccess};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::payload::{self, Content, Heading, Versions};
use crate::event::EventSourced;
use crate::event::object::Text;
use crate::event::schema::{LOG_KEY, Route};

#[inline]
pub fn read<'de, E: Versions, A: MapAccess<'de>>(
    route: &Route<'_>,
    mut map: A,
    stored: &mut E::Stored,
) -> Result<(), A::Error> {
    if let Some(unknown) = route.unknown() {
        return payload::fallback::<E, A>(unknown, map, stored);
    }
    let mut heading = Heading::new(route);
    while let Some(Text(key)) = map.next_key()? {
        if key == route.name {
            heading.saw_tag()?;
            map.next_value_seed(Content::<E>(route, stored))?;
        } else if key == E::SCHEMA.version_key() {
            heading.version(&mut map)?;
        } else if key == LOG_KEY {
            map.next_value::<IgnoredAny>()?;
        } else if (E::SCHEMA.find)(&key).is_some() {
            return Err(payload::misrouted());
        } else {
            payload::stray::<E, A>(&key, &mut map)?;
        }
    }
    heading.finish()
}

#[inline]
pub fn write<E: EventSourced, P: Serialize, S: Serializer>(
    event: &E,
    payload: P,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let index = event.variant_index();
    let variant = &E::SCHEMA.kinds.variants[index];
    if variant.newest() > 1 {
        let mut line = serializer.serialize_map(Some(2))?;
        line.serialize_entry(variant.name, &payload)?;
        line.serialize_entry(E::SCHEMA.version_key(), &variant.newest())?;
        line.end()
    } else if variant.is_unit() {
        serializer.serialize_unit_variant("Event", index as u32, variant.name)
    } else {
        serializer.serialize_newtype_variant("Event", index as u32, variant.name, &payload)
    }
}
