//! Takes some keys out of an object as it is read, and shows the rest to a derived struct.
//!
//! That lets a payload be decoded in one pass, wherever the tag is among its keys.

use alloc::borrow::Cow;
use core::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::key_deserializer::KeyDeserializer;
use crate::event::object::Text;
use crate::event::schema::LOG_KEY;

/// Chooses the keys that a `KeyFilter` takes out, and reads their values.
pub(super) trait TakeKeys<'de> {
    /// Whether to drop the `_log` key, which a log adds to the outermost object of each line.
    const HIDES_LOG_KEY: bool = true;

    /// If `key` is one to take out, reads its value and returns `None`. Otherwise returns the key.
    fn take<A: MapAccess<'de>>(
        &mut self,
        key: Cow<'de, str>,
        map: &mut A,
    ) -> Result<Option<Cow<'de, str>>, A::Error>;
}

pub(super) struct KeyFilter<A, C> {
    map: A,
    take: C,
    ended: bool,
}

impl<'de, A: MapAccess<'de>, C: TakeKeys<'de>> KeyFilter<A, C> {
    #[inline]
    pub(super) fn new(map: A, take: C) -> Self {
        Self {
            map,
            take,
            ended: false,
        }
    }

    #[inline]
    pub(super) fn taker(&self) -> &C {
        &self.take
    }

    /// Passes over what is left of the object.
    #[inline]
    pub(super) fn finish(mut self) -> Result<C, A::Error> {
        while !self.ended && self.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(self.take)
    }

    #[inline]
    fn next_untaken(&mut self) -> Result<Option<Cow<'de, str>>, A::Error> {
        while let Some(Text(key)) = self.map.next_key()? {
            if C::HIDES_LOG_KEY && key == LOG_KEY {
                self.map.next_value::<IgnoredAny>()?;
            } else if let Some(key) = self.take.take(key, &mut self.map)? {
                return Ok(Some(key));
            }
        }
        self.ended = true;
        Ok(None)
    }
}

impl<'de, A: MapAccess<'de>, C: TakeKeys<'de>> MapAccess<'de> for KeyFilter<A, C> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        match self.next_untaken()? {
            Some(key) => seed
                .deserialize(KeyDeserializer(key, PhantomData))
                .map(Some),
            None => Ok(None),
        }
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

impl<'de, A: MapAccess<'de>, C: TakeKeys<'de>> Deserializer<'de> for &mut KeyFilter<A, C> {
    type Error = A::Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, A::Error> {
        visitor.visit_map(self)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, A::Error> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        visitor.visit_enum(MapAccessDeserializer::new(self))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        option seq tuple tuple_struct map struct identifier ignored_any
    }
}
