//! What a type looks like on the wire, as a constant.
//!
//! The derives build these values. The lock compares them during constant evaluation, and the
//! decoder and the inspector read them at run time.

#![allow(missing_docs)]

/// The JSON that a type writes and accepts. Rust-side names are no part of it.
#[derive(Clone, Copy)]
pub enum Shape {
    Unit,
    Bool,
    Int {
        signed: bool,
        bits: u32,
        nonzero: bool,
    },
    Float {
        bits: u32,
    },
    Char,
    Str,
    /// Any JSON at all.
    Json,
    /// A library type with a format of its own, such as a UUID or a time.
    Known(&'static str),
    /// A type that the user vouched for, by its name.
    Opaque(&'static str),
    /// A value that the named function or type converts.
    With(&'static str, &'static Shape),
    Option(&'static Shape),
    Seq(&'static Shape),
    /// A sequence that loses its order and its repeats on reading.
    Set(&'static Shape),
    Array(usize, &'static Shape),
    Tuple(&'static [&'static Shape]),
    Map(&'static Shape, &'static Shape),
    Struct(Struct),
    Enum(Enum),
    /// A derived type, which may contain itself, or a library type with a [`Detail`].
    Named(Named),
    /// The nearest enclosing [`Shape::Named`] whose id is this [`Id::Generic`].
    Back(u64),
    /// In a lock file, the shape that stands this many steps up the path.
    Up(usize),
}

#[derive(Clone, Copy)]
pub struct Struct {
    pub fields: &'static [Field],
    pub denies_unknown: bool,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub shape: &'static Shape,
    /// Where the value comes from when the key is absent. Empty for `Default::default`.
    pub default: Option<&'static str>,
    pub flatten: bool,
}

/// A field with no attributes. The derives spell only what differs from it, which compiles faster.
pub const PLAIN_FIELD: Field = Field {
    name: "",
    aliases: &[],
    shape: &Shape::Json,
    default: None,
    flatten: false,
};

/// An enum, or a struct with versions, which is an enum of one [`Tagging::Bare`] variant.
#[derive(Clone, Copy)]
pub struct Enum {
    pub tagging: Tagging,
    /// Whether the tag is the JSON integer that a variant's name spells.
    pub numeric_tag: bool,
    /// Present for types that derive `EventSourced`.
    pub version_key: Option<&'static str>,
    pub variants: &'static [Variant],
    pub fallback: Fallback,
    pub denies_unknown: bool,
}

#[derive(Clone, Copy)]
pub enum Tagging {
    Flat {
        tag: &'static str,
    },
    Adjacent {
        tag: &'static str,
        content: &'static str,
    },
    External,
    Untagged,
    Bare,
}

/// What becomes of a tag that names no variant.
#[derive(Clone, Copy)]
pub enum Fallback {
    Error,
    /// `#[event(unknown)]`.
    Unknown,
    /// `#[serde(other)]`, on the variant with this index.
    Other(usize),
}

#[derive(Clone, Copy)]
pub struct Variant {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// Version 1 comes first. Never empty.
    pub versions: &'static [Version],
    /// Untagged variants come last. See `Enum::untagged_kind` for what they mean in an event.
    pub untagged: bool,
    pub retired: bool,
}

#[derive(Clone, Copy)]
pub struct Version {
    /// An empty struct when `unit` is set.
    pub shape: &'static Shape,
    pub unit: bool,
    /// The keys that later versions introduce, each with the version that does.
    pub later: &'static [(&'static str, u32)],
    /// The keys that this version adds, or renames from the key given.
    pub origins: &'static [(&'static str, Option<&'static str>)],
    /// Whether this version adds a field that has no key: a tuple's, or a flattened one.
    pub adds_keyless: bool,
}

/// As [`PLAIN_FIELD`], for a version that has a payload and no history.
pub const PLAIN_VERSION: Version = Version {
    shape: &Shape::Json,
    unit: false,
    later: &[],
    origins: &[],
    adds_keyless: false,
};

/// A link to a type's shape.
#[derive(Clone, Copy)]
pub struct Named {
    pub id: Id,
    pub notes: &'static Notes,
    shape: *const Shape,
}

/// What a derived type's source says beyond its shape. Only schemas read it.
pub struct Notes {
    /// The type's name in Rust.
    pub name: &'static str,
    pub doc: &'static str,
    pub parts: &'static [Note],
}

/// About one variant, or one field of its newest version. A struct is its own first variant.
pub struct Note {
    pub variant: usize,
    pub field: Option<&'static str>,
    /// The key that is written, if that is one of the field's aliases.
    pub written: Option<&'static str>,
    pub doc: &'static str,
}

#[derive(Clone, Copy)]
pub enum Id {
    /// Names one type.
    Type(&'static str),
    /// A hash of a generic definition, which all its instances share.
    Generic(u64),
    /// A library type, which never stands for itself in a cycle.
    Library(Detail),
}

/// How a library type differs from the others that have the same JSON. Only the lock needs to know.
#[derive(Clone, Copy)]
pub enum Detail {
    /// A set or map that keeps the order of its items. In a lock file, also a struct whose fields
    /// are listed in their order.
    Ordered,
    /// A list that loses its order, as a heap does. In a lock file, also a struct that is never
    /// read from an array.
    Unordered,
    /// JSON that is kept as text.
    Raw,
}

impl Detail {
    /// What the lock file calls it.
    pub(crate) const fn word(self) -> &'static str {
        match self {
            Self::Ordered => "ordered",
            Self::Unordered => "unordered",
            Self::Raw => "raw",
        }
    }
}

/// A [`Shape`] that resolves to `$shape`, and has that [`Detail`].
macro_rules! detailed {
    ($detail:ident, $shape:expr) => {
        $crate::shape::Shape::Named($crate::shape::Named::new(
            $crate::shape::Id::Library($crate::shape::Detail::$detail),
            &const { $shape },
        ))
    };
}
pub(crate) use detailed;

// SAFETY: the pointer comes from a `&'static Shape`, and a `Shape` is plain, read-only data.
// It cannot stay a reference: rustc follows references when it validates a constant, so a type
// that contains itself would be a cycle of constants.
#[allow(unsafe_code)]
unsafe impl Sync for Named {}
// SAFETY: as for `Sync`.
#[allow(unsafe_code)]
unsafe impl Send for Named {}

impl Named {
    pub const fn new(id: Id, shape: &'static Shape) -> Self {
        let notes = &Notes {
            name: "",
            doc: "",
            parts: &[],
        };
        Self { id, notes, shape }
    }

    pub const fn with_notes(self, notes: &'static Notes) -> Self {
        Self { notes, ..self }
    }

    #[allow(unsafe_code)]
    pub const fn shape(&self) -> &'static Shape {
        // SAFETY: `new` is the only constructor, and takes a `&'static Shape`.
        unsafe { &*self.shape }
    }
}

impl Shape {
    /// Looks through the links to derived types.
    pub const fn resolved(&self) -> &Shape {
        let mut shape = self;
        while let Shape::Named(named) = shape {
            shape = named.shape();
        }
        shape
    }

    /// What sets this type apart from the others that resolve to the same shape.
    pub const fn detail(&self) -> Option<Detail> {
        let mut shape = self;
        while let Shape::Named(named) = shape {
            if let Id::Library(detail) = named.id {
                return Some(detail);
            }
            shape = named.shape();
        }
        None
    }

    /// Whether every value is certain to be something other than a JSON object.
    pub const fn is_never_object(&self) -> bool {
        matches!(
            self.resolved(),
            Shape::Bool
                | Shape::Int { .. }
                | Shape::Float { .. }
                | Shape::Char
                | Shape::Str
                | Shape::Option(_)
                | Shape::Seq(_)
                | Shape::Set(_)
                | Shape::Array(..)
                | Shape::Tuple(_)
        )
    }

    /// Whether the type declares `key` at the top level of its object, in any version.
    pub const fn has_key(&self, key: &str) -> bool {
        match self.resolved() {
            Shape::Option(inner) => inner.has_key(key),
            Shape::Struct(structure) => structure.has_key(key),
            Shape::Enum(kinds) => kinds.has_key(key),
            _ => false,
        }
    }

    /// Whether the type takes keys that it does not declare, as a map does.
    pub const fn takes_any_key(&self) -> bool {
        match self.resolved() {
            Shape::Map(..) | Shape::Json | Shape::Opaque(_) | Shape::With(..) => true,
            Shape::Option(inner) => inner.takes_any_key(),
            Shape::Struct(structure) => {
                any!(field in structure.fields => field.flatten && field.shape.takes_any_key())
            }
            _ => false,
        }
    }
}

impl Struct {
    pub const fn has_key(&self, key: &str) -> bool {
        any!(field in self.fields => if field.flatten {
            field.shape.has_key(key)
        } else {
            field.answers_to(key)
        })
    }
}

impl Field {
    /// As `default`, counting the `None` that serde gives to an absent `Option`.
    pub const fn when_absent(&self) -> Option<&'static str> {
        match (self.default, self.shape) {
            (None, Shape::Option(_)) => Some(""),
            (default, _) => default,
        }
    }

    pub const fn answers_to(&self, key: &str) -> bool {
        same(self.name, key) || any!(alias in self.aliases => same(alias, key))
    }
}

impl Enum {
    /// Whether any variant has had a second version, so that the version key is in use.
    pub const fn is_versioned(&self) -> bool {
        any!(variant in self.variants => variant.versions.len() > 1)
    }

    /// The index of the variant that is marked `#[event(untagged)]`. It takes exactly the objects
    /// that have no tag, where serde's untagged variants take whatever the others fail to read.
    #[inline]
    pub(crate) const fn untagged_kind(&self) -> Option<usize> {
        match (self.version_key, self.variants) {
            (Some(_), [tagged @ .., last]) if last.untagged => Some(tagged.len()),
            _ => None,
        }
    }

    pub const fn has_key(&self, key: &str) -> bool {
        if matches!(self.version_key, Some(own) if same(own, key) && self.is_versioned()) {
            return true;
        }
        if let Some(index) = self.untagged_kind()
            && any!(version in self.variants[index].versions => version.shape.has_key(key))
        {
            return true;
        }
        match self.tagging {
            Tagging::Flat { tag } if same(tag, key) => true,
            Tagging::Adjacent { tag, content } => same(tag, key) || same(content, key),
            Tagging::External => any!(variant in self.variants => variant.answers_to(key)),
            Tagging::Flat { .. } | Tagging::Untagged | Tagging::Bare => {
                any!(variant in self.variants =>
                    any!(version in variant.versions => version.shape.has_key(key)))
            }
        }
    }
}

impl Variant {
    pub const fn answers_to(&self, name: &str) -> bool {
        same(self.name, name) || any!(alias in self.aliases => same(alias, name))
    }

    /// The name, and then each alias.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }

    pub const fn newest(&self) -> u32 {
        self.versions.len() as u32
    }

    /// Whether today's version is a unit variant.
    pub const fn is_unit(&self) -> bool {
        matches!(self.versions, [.., today] if today.unit)
    }
}

/// `==` for strings, which constants cannot call.
pub(crate) const fn same(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    if a.len() != b.len() {
        return false;
    }
    while let ([x, rest_a @ ..], [y, rest_b @ ..]) = (a, b) {
        if *x != *y {
            return false;
        }
        (a, b) = (rest_a, rest_b);
    }
    true
}

/// `Iterator::any` over a slice, which constants cannot call.
macro_rules! any {
    ($item:ident in $slice:expr => $test:expr) => {{
        let mut rest = $slice;
        loop {
            let [$item, tail @ ..] = rest else {
                break false;
            };
            if $test {
                break true;
            }
            rest = tail;
        }
    }};
}
pub(crate) use any;
