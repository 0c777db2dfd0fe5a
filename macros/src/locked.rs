//! What a lock file holds: the wire shapes that have shipped.

pub(crate) struct LockFile {
    pub kinds: Enum,
    /// Each envelope with its depth, which is 1 for the one right around the events.
    pub envelopes: Vec<(usize, Shape)>,
}

/// The counterpart of foldlog's `Shape`. A `&'static str` is the name of the variant there.
pub(crate) enum Shape {
    Leaf(&'static str),
    Int {
        signed: bool,
        bits: u32,
        nonzero: bool,
    },
    Float(u32),
    Known(String),
    Opaque(String),
    Up(usize),
    Holds(&'static str, Box<Shape>),
    /// A shape with that `Detail`.
    Detailed(&'static str, Box<Shape>),
    With(String, Box<Shape>),
    Array(usize, Box<Shape>),
    Tuple(Vec<Shape>),
    Map(Box<Shape>, Box<Shape>),
    /// The fields, and whether others are denied.
    Struct(Vec<Field>, bool),
    Enum(Enum),
}

pub(crate) struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub default: Option<String>,
    pub flatten: bool,
    pub shape: Shape,
}

pub(crate) struct Enum {
    pub tagging: Tagging,
    pub numeric_tag: bool,
    pub version_key: Option<String>,
    pub fallback: Fallback,
    pub denies_unknown: bool,
    pub variants: Vec<Variant>,
}

pub(crate) enum Tagging {
    Flat(String),
    Adjacent(String, String),
    External,
    Untagged,
    Bare,
}

pub(crate) enum Fallback {
    Error,
    Unknown,
    Other(usize),
}

pub(crate) struct Variant {
    pub name: String,
    pub aliases: Vec<String>,
    pub untagged: bool,
    pub versions: Vec<Version>,
}

pub(crate) struct Version {
    /// `None` is a unit variant.
    pub shape: Option<Shape>,
    pub origins: Vec<(String, Option<String>)>,
}
