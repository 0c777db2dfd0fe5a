//! An event type's own `Deserialize`, for use inside other types and formats.

use alloc::borrow::Cow;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};

use super::decode;
use super::error::{label, unlabel};
use crate::event::EventSourced;
use crate::event::object::Text;

pub fn deserialize<'de, E: EventSourced, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<E, D::Error> {
    let text = deserializer.deserialize_newtype_struct(RAW_VALUE, Json)?;
    let mut events = Vec::with_capacity(1);
    // A wrong guess reads the text twice, and so does tracing an error that came from further in.
    // In a type that contains itself, either would double the work at every level. So both are
    // avoided when the object holds other objects.
    let decoded = if memchr::memchr_iter(b'{', text.as_bytes()).nth(1).is_none() {
        decode::once(&text, &mut events)
    } else {
        decode::exactly(
            &text,
            &|_| false,
            &|message| unlabel(message).is_none(),
            &mut events,
        )
    };
    decoded.map_err(|error| D::Error::custom(label(&error)))?;
    match <[E; 1]>::try_from(events) {
        Ok([event]) => Ok(event),
        Err(events) => Err(D::Error::custom(format_args!(
            "this retired kind turns into {} events, and there is room for exactly one; read it with foldlog's readers",
            events.len()
        ))),
    }
}

/// When serde_json is asked for a newtype of this name, it gives the value's text, so numbers stay
/// exact. Any other format gives the value itself, as serde_json would if it changed the name.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

struct Json;

impl<'de> Visitor<'de> for Json {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an event")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Self::Value, D::Error> {
        serde_json::Value::deserialize(deserializer).map(|value| value.to_string().into())
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(serde_json::Value::from(name).to_string().into())
    }

    /// serde_json's answer is a map of that name to the text. A format that passes over newtypes
    /// gives the event's own map.
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let Some(first) = map.next_key::<Text<'_>>()? else {
            return Ok("{}".into());
        };
        if first.0 == RAW_VALUE {
            return map.next_value().map(|Text(text)| text);
        }
        let mut object = serde_json::Map::from_iter([(first.0.into_owned(), map.next_value()?)]);
        object.extend(serde_json::Map::deserialize(MapAccessDeserializer::new(
            map,
        ))?);
        Ok(serde_json::Value::Object(object).to_string().into())
    }
}
