//! Envelopes: an event under one key of a struct, or with its keys among the struct's own.
//!
//! Throughout, `W` is the envelope, `E` is its event, and `H` is a generated struct of the
//! envelope's other fields.

use alloc::borrow::Cow;
use alloc::string::ToString;
use alloc::vec::Vec;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Error, MapAccess};
use serde_json::value::RawValue;

use super::error::without_position;
use super::key_filter::{KeyFilter, TakeKeys};
use super::object::Object;
use crate::event::EventSourced;
use crate::event::schema::{Envelope, Route, Want};
use crate::event::upcast::UpcastError;
use crate::shape::{Field, Struct};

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
    (header, stored): &mut (Option<H>, E::Stored),
) -> Result<(), A::Error>
where
    W: EventSourced,
    H: DeserializeOwned,
    E: EventSourced,
    A: MapAccess<'de>,
{
    let field = const { envelope::<W>().field() };
    let mut filter = KeyFilter::new(
        map,
        EventField::<E> {
            route,
            field,
            stored: Some(stored),
        },
    );
    if !matches!(route.want, Want::Nothing) {
        *header = Some(H::deserialize(&mut filter)?);
    }
    match filter.finish()?.stored {
        Some(_) => Err(A::Error::missing_field(field.name)),
        None => Ok(()),
    }
}

/// Takes the key that holds the event out of the envelope's object, and reads the event.
struct EventField<'r, E: EventSourced> {
    route: &'r Route<'r>,
    field: &'static Field,
    /// Where the event goes. This is `None` once the event has been read.
    stored: Option<&'r mut E::Stored>,
}

impl<'de, E: EventSourced> TakeKeys<'de> for EventField<'_, E> {
    #[inline]
    fn take<A: MapAccess<'de>>(
        &mut self,
        key: Cow<'de, str>,
        map: &mut A,
    ) -> Result<Option<Cow<'de, str>>, A::Error> {
        if !self.field.answers_to(&key) {
            return Ok(Some(key));
        }
        let stored = self
            .stored
            .take()
            .ok_or_else(|| A::Error::duplicate_field(self.field.name))?;
        map.next_value_seed(Object::<E>(self.route, stored))
            .map(|()| None)
    }
}

/// Reads the envelope `W`, whose keys stand beside those of its event `E`.
#[inline]
pub fn read_flattened<'de, W, H, E, A>(
    route: &Route<'_>,
    map: A,
    (header, stored): &mut (Option<H>, E::Stored),
) -> Result<(), A::Error>
where
    W: EventSourced,
    H: DeserializeOwned,
    E: EventSourced,
    A: MapAccess<'de>,
{
    let outer = const { envelope::<W>().as_struct() };
    let mut filter = KeyFilter::new(
        map,
        EnvelopeEntries {
            outer,
            entries: Vec::with_capacity(outer.fields.len()),
        },
    );
    E::read(route, &mut filter, stored)?;
    if let Want::Nothing = route.want {
        return Ok(());
    }
    let entries = filter.finish()?.entries;
    let own = || {
        MapDeserializer::<_, serde_json::Error>::new(
            entries.iter().map(|(key, value)| (&**key, *value)),
        )
    };
    let read = H::deserialize(own()).or_else(|_| {
        serde_path_to_error::deserialize(own()).map_err(|error| {
            route
                .blame
                .set(error.path().iter().next().map(|_| error.path().to_string()));
            A::Error::custom(without_position(error.inner()))
        })
    })?;
    *header = Some(read);
    Ok(())
}

/// Collects the envelope's entries as text, to be decoded after the event has been read.
struct EnvelopeEntries<'de> {
    outer: &'static Struct,
    entries: Vec<(Cow<'de, str>, &'de RawValue)>,
}

impl<'de> TakeKeys<'de> for EnvelopeEntries<'de> {
    #[inline]
    fn take<A: MapAccess<'de>>(
        &mut self,
        key: Cow<'de, str>,
        map: &mut A,
    ) -> Result<Option<Cow<'de, str>>, A::Error> {
        if !self.outer.has_key(&key) {
            return Ok(Some(key));
        }
        self.entries.push((key, map.next_value()?));
        Ok(None)
    }
}

/// Upcasts the event, and puts each event that comes of it in a copy of the envelope.
#[inline]
pub fn upcast<H: Clone, E: EventSourced>(
    (header, stored): &mut (Option<H>, E::Stored),
    mut emit: impl FnMut(H, E),
) -> Result<(), UpcastError> {
    let Some(header) = header.take() else {
        return Ok(());
    };
    // Each event is emitted when the next one arrives. The last, which is usually the only one, can
    // then take the envelope without a clone.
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
