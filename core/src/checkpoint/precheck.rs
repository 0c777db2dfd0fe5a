//! Walks a state before it is written, and stops at whatever would make a checkpoint harmful.
//!
//! serde_json cannot do this while it writes: it has no limit on depth, and it is not told about a
//! `Box` in an `Option`, or about a map's hasher.

use std::any::type_name;
use std::fmt::{self, Display};

use serde::ser::{self, Serialize, Serializer};

/// JSON is read to a depth of 127, and each level may be wrapped in options and newtypes.
const MAX_DEPTH: usize = 512;

#[derive(Debug)]
pub(super) enum Obstacle {
    TooDeep,
    TooLong(u64),
    /// The order of such a map or set depends on its capacity and on what was once in it. A replay
    /// repeats those and a checkpoint does not, so a step that iterates could tell the two apart.
    OwnHasher(&'static str),
    Unserializable(String),
}

pub(super) fn check(state: &impl Serialize, max_len: u64) -> Result<(), Obstacle> {
    let mut walk = Walk {
        depth: 0,
        len: 0,
        max_len,
    };
    walk.part(state)
}

struct Walk {
    depth: usize,
    /// The JSON so far would have at least this many bytes.
    len: u64,
    max_len: u64,
}

type Outcome<T = ()> = Result<T, Obstacle>;

impl Walk {
    fn add(&mut self, len: usize) -> Outcome<&mut Walk> {
        self.len += len as u64;
        if self.len > self.max_len {
            return Err(Obstacle::TooLong(self.max_len));
        }
        Ok(self)
    }

    fn part(&mut self, value: &(impl Serialize + ?Sized)) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(Obstacle::TooDeep);
        }
        self.depth += 1;
        value.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    /// A part that a comma, a colon or a bracket follows.
    fn item(&mut self, value: &(impl Serialize + ?Sized)) -> Outcome {
        self.add(1)?.part(value)
    }
}

/// Refuses a collection of the type `C` if that is a hash table with a hasher other than its default.
fn check_hasher<C>() -> Outcome {
    let name = type_name::<C>().trim_start_matches('&');
    let (path, parameters) = name.split_once('<').unwrap_or((name, ""));
    let without_hasher = match path.rsplit("::").next() {
        Some("HashMap") => 2,
        Some("HashSet") => 1,
        _ => return Ok(()),
    };
    // A type's name leaves out the parameters that have their default.
    let (mut depth, mut count) = (0, 1);
    for character in parameters.chars() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth -= 1,
            ',' if depth == 0 => count += 1,
            _ => {}
        }
    }
    if count > without_hasher {
        return Err(Obstacle::OwnHasher(name));
    }
    Ok(())
}

macro_rules! scalars {
    ($($method:ident($($ty:ty),*))*) => {$(
        fn $method(self $(, _: $ty)*) -> Outcome {
            self.add(1).map(drop)
        }
    )*};
}

macro_rules! compounds {
    ($($associated:ident, $method:ident($($ty:ty),*);)*) => {$(
        type $associated = Self;

        fn $method(self $(, _: $ty)*) -> Outcome<Self> {
            self.add(1)
        }
    )*};
}

type Name = &'static str;

impl Serializer for &mut Walk {
    type Ok = ();
    type Error = Obstacle;

    scalars! {
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(Name) serialize_unit_variant(Name, u32, Name)
    }

    compounds! {
        SerializeSeq, serialize_seq(Option<usize>);
        SerializeMap, serialize_map(Option<usize>);
        SerializeTuple, serialize_tuple(usize);
        SerializeStruct, serialize_struct(Name, usize);
        SerializeTupleStruct, serialize_tuple_struct(Name, usize);
        SerializeTupleVariant, serialize_tuple_variant(Name, u32, Name, usize);
        SerializeStructVariant, serialize_struct_variant(Name, u32, Name, usize);
    }

    fn serialize_str(self, text: &str) -> Outcome {
        self.serialize_bytes(text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome {
        self.add(bytes.len()).map(drop)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        self.part(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Outcome {
        self.part(value)
    }

    fn serialize_newtype_variant<T>(self, _: Name, _: u32, _: Name, value: &T) -> Outcome
    where
        T: Serialize + ?Sized,
    {
        self.item(value)
    }

    fn collect_seq<C: IntoIterator<Item: Serialize>>(self, items: C) -> Outcome {
        check_hasher::<C>()?;
        items.into_iter().try_for_each(|item| self.item(&item))
    }

    fn collect_map<K: Serialize, V: Serialize, C: IntoIterator<Item = (K, V)>>(
        self,
        entries: C,
    ) -> Outcome {
        check_hasher::<C>()?;
        let mut entries = entries.into_iter();
        entries.try_for_each(|(key, value)| self.item(&key).and_then(|()| self.item(&value)))
    }
}

macro_rules! parts {
    ($($trait:ident { $($method:ident($($name:ty)?))* })*) => {$(
        impl ser::$trait for &mut Walk {
            type Ok = ();
            type Error = Obstacle;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Outcome {
                self.item(value)
            })*

            fn end(self) -> Outcome {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeTuple { serialize_element() }
    SerializeStruct { serialize_field(Name) }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeStructVariant { serialize_field(Name) }
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Obstacle::TooDeep => f.write_str("nests more deeply than JSON is read"),
            Obstacle::TooLong(len) => write!(
                f,
                "is over {len} bytes as JSON, and would take longer to read than a replay"
            ),
            Obstacle::OwnHasher(name) => write!(
                f,
                "holds a `{name}`, whose order a checkpoint would not restore; \
                 use a `BTreeMap`, an `IndexMap` or the default hasher"
            ),
            Obstacle::Unserializable(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Obstacle {}

impl ser::Error for Obstacle {
    fn custom<T: Display>(message: T) -> Self {
        Obstacle::Unserializable(message.to_string())
    }
}
