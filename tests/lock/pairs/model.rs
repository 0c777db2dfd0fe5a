//! A Rust type as data, which can be made at random, edited and written as source.

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    /// A type with no parts, by its name.
    Leaf(&'static str),
    Option(Box<Type>),
    Boxed(Box<Type>),
    /// One of [`LISTS`].
    List(&'static str, Box<Type>),
    Tuple(Vec<Type>),
    /// One of [`MAPS`], with its key and its value.
    Map(&'static str, Box<Type>, Box<Type>),
    Derived(Box<Item>),
    /// A `Vec` of the outermost type.
    Recursive,
}

pub(super) const INTEGERS: [&str; 8] =
    ["NonZeroU8", "u8", "i8", "u32", "i32", "u64", "i64", "u128"];
pub(super) const ARRAY: &str = "Pair";
pub(super) const LISTS: [&str; 5] = ["Vec", ARRAY, "BTreeSet", "BinaryHeap", "IndexSet"];
pub(super) const MAPS: [&str; 2] = ["BTreeMap", "IndexMap"];
pub(super) const TAG: &str = "t";
pub(super) const CONTENT: &str = "c";

/// An enum, or a struct as an enum of one variant.
#[derive(Clone, PartialEq)]
pub(super) struct Item {
    pub layout: Layout,
    /// Set when the type derives `EventSourced`.
    pub version_key: Option<&'static str>,
    pub denies_unknown: bool,
    /// `#[serde(default)]` on a struct.
    pub has_default: bool,
    /// Whether there is an `#[event(unknown)]` variant.
    pub keeps_unknown: bool,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Struct,
    External,
    Flat,
    Adjacent,
    Untagged,
}

#[derive(Clone, PartialEq)]
pub(super) struct Variant {
    /// Gives the Rust name, which no edit changes.
    pub id: u32,
    /// The name on the wire, and then the aliases.
    pub names: Vec<&'static str>,
    pub untagged: bool,
    /// `#[serde(other)]`.
    pub other: bool,
    /// Whether the fields have names. With no names and no fields, it is a unit variant.
    pub named: bool,
    pub fields: Vec<Field>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Field {
    /// Gives the Rust name, which no edit changes.
    pub id: u32,
    /// The key on the wire, and then the aliases.
    pub keys: Vec<&'static str>,
    pub ty: Type,
    /// The text of a `#[serde(..)]` or `#[event(..)]` attribute, from [`ATTRIBUTES`].
    pub attribute: &'static str,
    pub flatten: bool,
    /// The version that added the field, or that renamed it from the key given.
    pub since: Option<(u32, Option<&'static str>)>,
}

pub(super) const DEFAULT: &str = "#[serde(default)]";
pub(super) const OPAQUE: &str = "#[event(opaque)]";
pub(super) const ATTRIBUTES: [&str; 4] = [
    DEFAULT,
    "#[serde(default = \"Default::default\")]",
    "#[serde(deserialize_with = \"Deserialize::deserialize\")]",
    OPAQUE,
];

impl Type {
    pub(super) fn parts(&mut self) -> Vec<&mut Type> {
        match self {
            Type::Leaf(_) | Type::Recursive => Vec::new(),
            Type::Option(inner) | Type::Boxed(inner) | Type::List(_, inner) => vec![inner],
            Type::Tuple(elements) => elements.iter_mut().collect(),
            Type::Map(_, key, value) => vec![key, value],
            Type::Derived(item) => {
                let fields = item.variants.iter_mut().flat_map(|it| &mut it.fields);
                fields.map(|field| &mut field.ty).collect()
            }
        }
    }

    /// What is left without the boxes and newtypes around it.
    pub(super) fn unwrapped(&self) -> &Type {
        match self {
            Type::Boxed(inner) => inner.unwrapped(),
            Type::Derived(item) if item.layout == Layout::Struct => {
                item.variants[0].newtype().map_or(self, Type::unwrapped)
            }
            _ => self,
        }
    }

    pub(super) fn implements_default(&self) -> bool {
        match self {
            Type::Leaf(name) => !matches!(*name, "NonZeroU8" | "Ipv4Addr"),
            Type::Boxed(inner) | Type::List(ARRAY, inner) => inner.implements_default(),
            Type::Tuple(elements) => elements.iter().all(Type::implements_default),
            Type::Derived(item) => item.implements_default(),
            Type::Option(_) | Type::List(..) | Type::Map(..) | Type::Recursive => true,
        }
    }
}

impl Item {
    pub(super) fn implements_default(&self) -> bool {
        match self.layout {
            Layout::Struct => {
                let fields = &self.variants[0].fields;
                fields.iter().all(|field| field.ty.implements_default())
            }
            _ => self.variants.iter().any(Variant::is_default),
        }
    }

    pub(super) fn is_untagged(&self, variant: &Variant) -> bool {
        variant.untagged || self.layout == Layout::Untagged
    }
}

impl Variant {
    /// The default of an enum is code, which the lock cannot see. So no edit moves it.
    pub(super) fn is_default(&self) -> bool {
        self.id == 0 && self.is_unit()
    }

    pub(super) fn is_unit(&self) -> bool {
        !self.named && self.fields.is_empty()
    }

    pub(super) fn newtype(&self) -> Option<&Type> {
        match &self.fields[..] {
            [only] if !self.named => Some(&only.ty),
            _ => None,
        }
    }

    pub(super) fn newest(&self) -> u32 {
        let changes = self.fields.iter().filter_map(|field| field.since);
        changes.map(|(since, _)| since).max().unwrap_or(1)
    }
}

impl Field {
    pub(super) fn has_default(&self) -> bool {
        self.attribute.contains("default")
    }
}
