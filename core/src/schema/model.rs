//! JSON's own types. A shape is translated into these once, and each language is written from them.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

/// A type that has a name in the output. The first of a list is the type of a whole line.
pub(super) struct Definition {
    pub name: String,
    /// The path of the Rust module, to tell two types of one name apart.
    pub module: &'static str,
    pub doc: Doc,
    pub ty: Type,
}

/// The text of a doc comment, which may be empty.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Doc(pub &'static str);

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    Any,
    Null,
    Bool,
    Integer {
        min: i128,
        max: u128,
        nonzero: bool,
    },
    Number,
    Text(Text),
    /// This string and no other.
    Name(&'static str),
    /// This number and no other.
    Constant(i64),
    /// A numeric tag that is none of these.
    OtherNumber(Vec<i64>),
    /// The tag of a kind that has none of these names.
    OtherTag(Vec<&'static str>),
    List(Box<Type>),
    Array(usize, Box<Type>),
    Tuple {
        items: Vec<Type>,
        required: usize,
    },
    Map {
        key: Box<Type>,
        value: Box<Type>,
    },
    Object(Object),
    /// No value has the type of an empty union.
    Union(Vec<Type>),
    /// A member of a union, with the doc comment of its variant.
    Documented(Doc, Box<Type>),
    /// An index among the definitions.
    Ref(usize),
}

#[derive(Clone, PartialEq)]
pub(super) enum Text {
    Any,
    Char,
    /// One of the formats that JSON Schema names.
    Format(&'static str),
    Pattern(&'static str),
    Except(Vec<&'static str>),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Object {
    pub properties: Vec<Property>,
    /// Flattened enums. The object also has the keys of one alternative from each.
    pub choices: Vec<Vec<Object>>,
    pub rest: Rest,
    /// Set if the object is a version of a type that derives `EventSourced`.
    pub kind: Option<Kind>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Property {
    pub name: &'static str,
    /// Keys that may stand in place of `name`.
    pub aliases: &'static [&'static str],
    pub ty: Type,
    pub required: bool,
    pub doc: Doc,
}

/// What an object does with the keys that it does not declare.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Rest {
    #[default]
    Ignored,
    /// Ignored too, in an object that is told from its siblings by which key it has.
    Stray,
    Denied,
    Kept(Box<Type>),
    /// One of them names a kind, and none has any of these names.
    OtherKind(Vec<&'static str>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kind {
    pub name: &'static str,
    /// Set if the output has several versions of the kind.
    pub version: Option<u32>,
    pub doc: Doc,
}

impl Doc {
    /// The lines, without the space that follows `///`.
    pub(super) fn lines(self) -> impl Iterator<Item = &'static str> {
        let lines = self.0.trim().lines();
        lines.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
    }

    pub(super) fn is_empty(self) -> bool {
        self.lines().next().is_none()
    }
}

impl Type {
    pub(super) const NEVER: Self = Self::Union(Vec::new());

    pub(super) fn integer(signed: bool, bits: u32, nonzero: bool) -> Self {
        let max = u128::MAX >> (128 - bits + u32::from(signed));
        Self::Integer {
            min: if signed {
                -max.cast_signed() - 1
            } else {
                nonzero.into()
            },
            max,
            nonzero: nonzero && signed,
        }
    }

    /// The simplest type that has the values of all of `members`.
    pub(super) fn union(members: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        for member in members {
            match member {
                Self::Any => return Self::Any,
                Self::Union(members) => all.extend(members),
                member => all.push(member),
            }
        }
        all.dedup();
        match <[Self; 1]>::try_from(all) {
            Ok([only]) => only,
            Err(all) => Self::Union(all),
        }
    }

    /// Calls `visit` on this type and on each one inside it. It does not follow references.
    pub(super) fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match self {
            Self::List(inner) | Self::Array(_, inner) | Self::Documented(_, inner) => {
                inner.walk(visit);
            }
            Self::Map { value, .. } => value.walk(visit),
            Self::Tuple { items, .. } | Self::Union(items) => {
                items.iter_mut().for_each(|item| item.walk(visit));
            }
            Self::Object(object) => object.walk(visit),
            _ => {}
        }
    }
}

impl Object {
    pub(super) fn new(properties: impl IntoIterator<Item = Property>, rest: Rest) -> Self {
        Self {
            properties: properties.into_iter().collect(),
            rest,
            ..Self::default()
        }
    }

    /// An object of which nothing is known.
    pub(super) fn any() -> Self {
        Self::new([], Rest::Kept(Type::Any.into()))
    }

    /// The keys of both in one object. `inner` sees only the keys that `self` leaves.
    pub(super) fn around(&self, mut inner: Self) -> Self {
        inner.remove_keys_of(self);
        inner.properties.splice(..0, self.properties.clone());
        inner.choices.splice(..0, self.choices.clone());
        inner.kind = self.kind.or(inner.kind);
        inner
    }

    pub(super) fn remove_keys_of(&mut self, outer: &Self) {
        let is_taken = |name| outer.properties.iter().any(|taken| taken.name == name);
        self.properties.retain(|property| !is_taken(property.name));
        for alternative in self.choices.iter_mut().flatten() {
            alternative.remove_keys_of(outer);
        }
    }

    /// Whether `{}` is one of its values.
    pub(super) fn may_be_empty(&self) -> bool {
        let is_optional = |choice: &Vec<Self>| choice.iter().any(Self::may_be_empty);
        self.properties.iter().all(|property| !property.required)
            && self.choices.iter().all(is_optional)
    }

    pub(super) fn make_optional(&mut self) {
        for property in &mut self.properties {
            property.required = false;
        }
        let alternatives = self.choices.iter_mut().flatten();
        alternatives.for_each(Self::make_optional);
    }

    fn walk(&mut self, visit: &mut impl FnMut(&mut Type)) {
        for property in &mut self.properties {
            property.ty.walk(visit);
        }
        for alternative in self.choices.iter_mut().flatten() {
            alternative.walk(visit);
        }
        if let Rest::Kept(value) = &mut self.rest {
            value.walk(visit);
        }
    }
}

impl Rest {
    pub(super) fn new(denies_unknown: bool) -> Self {
        if denies_unknown {
            Self::Denied
        } else {
            Self::Ignored
        }
    }
}

impl Property {
    pub(super) fn required(name: &'static str, ty: Type) -> Self {
        Self {
            name,
            aliases: &[],
            ty,
            required: true,
            doc: Doc::default(),
        }
    }

    pub(super) fn optional(name: &'static str, ty: Type) -> Self {
        Self {
            required: false,
            ..Self::required(name, ty)
        }
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }
}
