//! The types that were inferred, in no particular language.

use std::fmt;

/// An index into [`Model::definitions`].
pub(crate) type Id = usize;

pub(crate) struct Model {
    /// The type of a whole line, and its name.
    pub root: Type,
    pub name: String,
    pub definitions: Vec<Definition>,
    /// A key that no event uses, if the events have data under foldlog's default, `v`.
    pub version_key: Option<String>,
}

/// A type that needs a name.
pub(crate) struct Definition {
    pub item: Item,
    /// Each place where the type is used, as the keys and tags that lead there.
    pub places: Vec<Vec<String>>,
}

#[derive(PartialEq)]
pub(crate) enum Item {
    Struct(Vec<Field>),
    Enum(Enum),
    /// Values that are told apart by their JSON type, such as a string or a list.
    Union(Vec<Type>),
}

#[derive(Clone, PartialEq)]
pub(crate) enum Type {
    Any,
    /// Any JSON, kept as text because it may hold a number that is too large for an `f64`.
    Raw,
    Bool,
    /// An integer of the Rust type with this name.
    Integer(&'static str),
    Float,
    Text,
    List(Box<Type>),
    Map(Box<Type>),
    Nullable(Box<Type>),
    Named(Id),
    /// A use of a definition inside that same definition.
    Recursive(Id),
}

#[derive(PartialEq)]
pub(crate) struct Field {
    /// The key in JSON. A flattened field has none, and takes its Rust name from this.
    pub key: String,
    pub ty: Type,
    pub may_be_absent: bool,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Data,
    /// A map of all the keys that no other field has.
    OtherKeys,
    /// The event of an envelope, under its own key.
    Event,
    /// The event of an envelope, whose keys stand beside those of the envelope.
    FlattenedEvent,
}

#[derive(PartialEq)]
pub(crate) struct Enum {
    pub layout: Layout,
    /// Whether the variants are kinds of event, and not forms of a value inside an event.
    pub is_event: bool,
    pub variants: Vec<Variant>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Layout {
    Flat { tag: String },
    Adjacent { tag: String, content: String },
    External,
}

#[derive(PartialEq)]
pub(crate) struct Variant {
    /// The text that the variant's name is made from.
    pub label: String,
    /// Each spelling of the tag. The variant for lines without a tag has none.
    pub tags: Vec<Tag>,
    pub body: Body,
}

#[derive(PartialEq)]
pub(crate) enum Body {
    Fields(Vec<Field>),
    Value(Type),
    /// An enum of further kinds.
    Nested(Id),
}

/// A value that names a kind.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Tag {
    Text(String),
    Number(u32),
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}

impl Role {
    pub(crate) fn is_flattened(self) -> bool {
        matches!(self, Self::OtherKeys | Self::FlattenedEvent)
    }
}

impl Type {
    /// This type, then the type that it wraps, and so on.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ty| match ty {
            Self::List(inner) | Self::Map(inner) | Self::Nullable(inner) => Some(inner),
            _ => None,
        })
    }

    pub(crate) fn nullable(self) -> Self {
        match self {
            Self::Nullable(_) => self,
            _ => Self::Nullable(self.into()),
        }
    }
}

impl Body {
    /// Whether a line may have null in its place, or nothing.
    pub(crate) fn may_be_empty(&self) -> bool {
        match self {
            Self::Fields(fields) => fields
                .iter()
                .all(|it| it.may_be_absent || it.role.is_flattened()),
            Self::Value(ty) => matches!(ty, Type::Nullable(_) | Type::Any | Type::Raw),
            Self::Nested(_) => false,
        }
    }

    pub(crate) fn types(&self) -> Vec<Type> {
        match self {
            Self::Fields(fields) => fields.iter().map(|field| field.ty.clone()).collect(),
            Self::Value(ty) => vec![ty.clone()],
            Self::Nested(id) => vec![Type::Named(*id)],
        }
    }
}

impl Item {
    /// The types of its fields and variants.
    pub(crate) fn types(&self) -> Vec<Type> {
        match self {
            Self::Struct(fields) => fields.iter().map(|field| field.ty.clone()).collect(),
            Self::Enum(it) => it.variants.iter().flat_map(|it| it.body.types()).collect(),
            Self::Union(members) => members.clone(),
        }
    }

    /// Whether it derives `EventSourced`.
    pub(crate) fn is_event(&self) -> bool {
        let holds_event = |field: &Field| matches!(field.role, Role::Event | Role::FlattenedEvent);
        match self {
            Self::Struct(fields) => fields.iter().any(holds_event),
            Self::Enum(it) => it.is_event,
            Self::Union(_) => false,
        }
    }
}
