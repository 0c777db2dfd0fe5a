//! Envelopes: an event under one key of a struct, or with its keys among the struct's own.
//!
//! `H` is the envelope without its event.

use alloc::borrow::Cow;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::error::without_position;
use super::sieve::{Catch, Sieve};
use crate::event::EventSourced;
use crate::event::schema::{Envelope, Route, Want};
use crate::event::upcast::UpcastError;
use crate::shape::{Field, Record, Tagging};

/// Reads the object that holds an event: a whole line, or the value of an envelope's field.
pub(super) struct Object<'r, E>(pub &'r Route<'r>, pub PhantomData<E>);

impl<'de, E: EventSourced> DeserializeSeed<'de> for Object<'_, E> {
    type Value = Option<E::Stored>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        if const {
            matches!(
                (E::SCHEMA.kinds.tagging, E::SCHEMA.envelope),
                (Tagging::External, None)
            )
        } {
            json.deserialize_any(self)
        } else {
            json.deserialize_map(self)
        }
    }
}

impl<'de, E: EventSourced> Visitor<'de> for Object<'_, E> {
    type Value = Option<E::Stored>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an event")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        E::read(self.0, map)
    }

    /// An external unit variant is a bare string, which reads as `{"Name":null}` does.
    fn visit_str<F: Error>(self, name: &str) -> Result<Self::Value, F> {
        let object = alloc::format!("{{{}:null}}", serde_json::Value::from(name));
        let stored = serde_json::Deserializer::from_str(&object).deserialize_map(self);
        stored.map_err(|error| F::custom(without_position(&error)))
    }
}

const fn envelope<W: EventSourced>() -> Envelope {
    W::SCHEMA
        .envelope
        .expect("the derive calls this for envelopes")
}

/// Reads the envelope `W`, whose event `E` stands under a key.
#[inline]
pub fn read_nested<'de, W, H, E, A>(
    route: &Route<'_>,
    map: A,
) -> Result<Option<(H, E::Stored)>, A::Error>
where
    W: EventSourced,
    H: DeserializeOwned,
    E: EventSourced,
    A: MapAccess<'de>,
{
    let field = const { envelope::<W>().field() };
    let mut sieve = Sieve::new(
        map,
        Inner::<E> {
            route,
            field,
            stored: None,
        },
    );
    let header = match route.want {
        Want::Nothing => None,
        _ => Some(H::deserialize(&mut sieve)?),
    };
    let stored = sieve
        .finish()?
        .stored
        .ok_or_else(|| A::Error::missing_field(field.name))?;
    Ok(header.zip(stored))
}

struct Inner<'r, E: EventSourced> {
    route: &'r Route<'r>,
    field: &'static Field,
    stored: Option<Option<E::Stored>>,
}

impl<'de, E: EventSourced> Catch<'de> for Inner<'_, E> {
    #[inline]
    fn catch<A: MapAccess<'de>>(
        &mut self,
        key: Cow<'de, str>,
        map: &mut A,
    ) -> Result<Option<Cow<'de, str>>, A::Error> {
        if !self.field.answers_to(&key) {
            return Ok(Some(key));
        }
        match self
            .stored
            .replace(map.next_value_seed(Object::<E>(self.route, PhantomData))?)
        {
            Some(_) => Err(A::Error::duplicate_field(self.field.name)),
            None => Ok(None),
        }
    }
}

/// Reads the envelope `W`, whose keys stand beside those of its event `E`.
#[inline]
pub fn read_flattened<'de, W, H, E, A>(
    route: &Route<'_>,
    map: A,
) -> Result<Option<(H, E::Stored)>, A::Error>
where
    W: EventSourced,
    H: DeserializeOwned,
    E: EventSourced,
    A: MapAccess<'de>,
{
    let record = const { envelope::<W>().record() };
    let mut sieve = Sieve::new(
        map,
        Own {
            record,
            entries: Vec::with_capacity(record.fields.len()),
        },
    );
    let Some(stored) = E::read(route, &mut sieve)? else {
        return Ok(None);
    };
    let entries = sieve.finish()?.entries;
    let own = || {
        MapDeserializer::<_, serde_json::Error>::new(
            entries.iter().map(|(key, value)| (&**key, *value)),
        )
    };
    let header = H::deserialize(own()).or_else(|_| {
        serde_path_to_error::deserialize(own()).map_err(|error| {
            route
                .blame
                .set(error.path().iter().next().map(|_| error.path().to_string()));
            A::Error::custom(without_position(error.inner()))
        })
    })?;
    Ok(Some((header, stored)))
}

/// Sets the envelope's own entries aside, as text.
struct Own<'de> {
    record: &'static Record,
    entries: Vec<(Cow<'de, str>, &'de RawValue)>,
}

impl<'de> Catch<'de> for Own<'de> {
    #[inline]
    fn catch<A: MapAccess<'de>>(
        &mut self,
        key: Cow<'de, str>,
        map: &mut A,
    ) -> Result<Option<Cow<'de, str>>, A::Error> {
        if !self.record.has_key(&key) {
            return Ok(Some(key));
        }
        self.entries.push((key, map.next_value()?));
        Ok(None)
    }
}

/// Upcasts the event, and puts each event that comes of it in a copy of the envelope.
#[inline]
pub fn upcast<H: Clone, E: EventSourced>(
    (header, stored): (H, E::Stored),
    mut emit: impl FnMut(H, E),
) -> Result<(), UpcastError> {
    // One event is held back, so that the last, and usually only, one needs no copy.
    let mut held = None;
    E::upcast(stored, &mut |event| {
        if let Some(earlier) = held.replace(event) {
            emit(header.clone(), earlier);
        }
    })?;
    if let Some(last) = held {
        emit(header, last);
    }
    Ok(())
}
