//! Finds the object that holds an event, and gives its entries to the event's type.

use core::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use super::error::without_position;
use super::object_cursor::ObjectCursor;
use super::payload::misrouted;
use crate::event::schema::Route;
use crate::event::{EventSourced, object};
use crate::shape::Tagging;

/// Reads `line` into `stored`. If the guess has already passed the tag, this reads only the `rest`.
#[inline]
pub(super) fn read<E: EventSourced>(
    route: &Route<'_>,
    rest: Option<ObjectCursor<'_>>,
    line: &str,
    stored: &mut E::Stored,
) -> serde_json::Result<()> {
    let Some(mut cursor) = rest.or_else(|| ObjectCursor::open(line)) else {
        let name = object::string(line).filter(|_| may_be_bare::<E>());
        return read_bare::<E>(
            route,
            &name.ok_or_else(misrouted::<serde_json::Error>)?,
            stored,
        );
    };
    E::read(route, &mut cursor, stored)?;
    cursor.close()
}

/// Whether an event can be a bare string, as a unit variant is in the external layout.
const fn may_be_bare<E: EventSourced>() -> bool {
    matches!(
        (E::SCHEMA.kinds.tagging, E::SCHEMA.envelope),
        (Tagging::External, None)
    )
}

/// Reads the bare string `"Name"` as if it were `{"Name":null}`.
#[inline(never)]
fn read_bare<E: EventSourced>(
    route: &Route<'_>,
    name: &str,
    stored: &mut E::Stored,
) -> serde_json::Result<()> {
    read::<E>(
        route,
        None,
        &alloc::format!("{{{}:null}}", serde_json::Value::from(name)),
        stored,
    )
}

/// Reads an event from any deserializer. It is used for the event in an envelope, and to find the
/// path to an error.
pub(super) struct Object<'r, E: EventSourced>(pub &'r Route<'r>, pub &'r mut E::Stored);

impl<'de, E: EventSourced> DeserializeSeed<'de> for Object<'_, E> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        if const { may_be_bare::<E>() } {
            json.deserialize_any(self)
        } else {
            json.deserialize_map(self)
        }
    }
}

impl<'de, E: EventSourced> Visitor<'de> for Object<'_, E> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an event")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        E::read(self.0, map, self.1)
    }

    fn visit_str<F: Error>(self, name: &str) -> Result<Self::Value, F> {
        read_bare::<E>(self.0, name, self.1).map_err(|error| F::custom(without_position(&error)))
    }
}
