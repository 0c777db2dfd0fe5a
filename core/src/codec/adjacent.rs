//! The adjacent layout, `{"type":"said","v":2,"data":{"text":"hi"}}`.

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::flat;
use super::payload::{self, Content, Heading, Tag, Versions};
use crate::event::EventSourced;
use crate::event::object::Text;
use crate::event::schema::{LOG_KEY, Route};
use crate::shape::Tagging;

const fn keys<E: EventSourced>() -> (&'static str, &'static str) {
    match E::SCHEMA.kinds.tagging {
        Tagging::Adjacent { tag, content } => (tag, content),
        _ => panic!("the derive calls the layout that the enum has"),
    }
}

#[inline]
pub fn read<'de, E: Versions, A: MapAccess<'de>>(
    route: &Route<'_>,
    mut map: A,
    stored: &mut E::Stored,
) -> Result<(), A::Error> {
    if let Some(unknown) = route.unknown() {
        return payload::fallback::<E, A>(unknown, map, stored);
    }
    if const { E::SCHEMA.kinds.untagged_kind().is_some() } && payload::is_untagged::<E>(route.kind)
    {
        return flat::read::<E, A>(route, map, stored);
    }
    let (tag, content) = const { keys::<E>() };
    let mut heading = Heading::new(route);
    let mut has_content = false;
    while let Some(Text(key)) = map.next_key()? {
        if key == tag {
            heading.tag::<E, A>(&mut map)?;
        } else if key == content {
            if core::mem::replace(&mut has_content, true) {
                return Err(A::Error::duplicate_field(content));
            }
            map.next_value_seed(Content::<E>(route, stored))?;
        } else if key == E::SCHEMA.version_key() {
            heading.version(&mut map)?;
        } else if key == LOG_KEY {
            map.next_value::<IgnoredAny>()?;
        } else {
            payload::stray::<E, A>(&key, &mut map)?;
        }
    }
    heading.finish()?;
    if has_content {
        return Ok(());
    }
    Content::<E>(route, stored)
        .deserialize(&mut serde_json::Deserializer::from_str("null"))
        .map_err(|_| A::Error::missing_field(content))
}

#[inline]
pub fn write<E: EventSourced, P: Serialize, S: Serializer>(
    event: &E,
    payload: P,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if const { E::SCHEMA.kinds.untagged_kind().is_some() }
        && payload::is_untagged::<E>(event.variant_index())
    {
        return flat::write(event, payload, serializer);
    }
    let (tag, content) = const { keys::<E>() };
    let variant = &E::SCHEMA.kinds.variants[event.variant_index()];
    let versioned = variant.newest() > 1;
    let has_content = !variant.is_unit();
    let mut line = serializer.serialize_struct(
        variant.name,
        1 + usize::from(versioned) + usize::from(has_content),
    )?;
    line.serialize_field(tag, &Tag::of::<E>(variant))?;
    if versioned {
        line.serialize_field(E::SCHEMA.version_key(), &variant.newest())?;
    }
    if has_content {
        line.serialize_field(content, &payload)?;
    }
    line.end()
}
