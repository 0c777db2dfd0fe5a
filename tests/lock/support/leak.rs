//! Turns a lock file into shapes at run time, as the derive does into constants.

use foldlog::__private::shape::{
    Detail, Enum, Fallback, Field, Id, Named, Shape, Struct, Tagging, Variant, Version,
};

use crate::{lock_file, locked};

pub(crate) fn parse(text: &str) -> Enum {
    match lock_file::parse(text) {
        Ok(file) => kinds(file.kinds),
        Err(error) => panic!("line {}: {}\n{text}", error.line, error.message),
    }
}

fn name(name: String) -> &'static str {
    name.leak()
}

fn all<T, U>(items: Vec<T>, convert: impl FnMut(T) -> U) -> &'static [U] {
    Vec::from_iter(items.into_iter().map(convert)).leak()
}

fn shape(locked: locked::Shape) -> &'static Shape {
    use locked::Shape as Locked;
    Box::leak(Box::new(match locked {
        Locked::Leaf("Unit") => Shape::Unit,
        Locked::Leaf("Bool") => Shape::Bool,
        Locked::Leaf("Char") => Shape::Char,
        Locked::Leaf("Str") => Shape::Str,
        Locked::Leaf("Json") => Shape::Json,
        Locked::Holds("Option", inner) => Shape::Option(shape(*inner)),
        Locked::Holds("Seq", inner) => Shape::Seq(shape(*inner)),
        Locked::Holds("Set", inner) => Shape::Set(shape(*inner)),
        Locked::Leaf(other) | Locked::Holds(other, _) => panic!("no shape is called {other}"),
        Locked::Int {
            signed,
            bits,
            nonzero,
        } => Shape::Int {
            signed,
            bits,
            nonzero,
        },
        Locked::Float(bits) => Shape::Float { bits },
        Locked::Known(it) => Shape::Known(name(it)),
        Locked::Opaque(it) => Shape::Opaque(name(it)),
        Locked::Up(steps) => Shape::Up(steps),
        Locked::Detailed(detail, inner) => {
            let detail = match detail {
                "Ordered" => Detail::Ordered,
                "Unordered" => Detail::Unordered,
                "Raw" => Detail::Raw,
                other => panic!("no detail is called {other}"),
            };
            Shape::Named(Named::new(Id::Library(detail), shape(*inner)))
        }
        Locked::With(function, inner) => Shape::With(name(function), shape(*inner)),
        Locked::Array(len, inner) => Shape::Array(len, shape(*inner)),
        Locked::Tuple(elements) => Shape::Tuple(all(elements, shape)),
        Locked::Map(key, value) => Shape::Map(shape(*key), shape(*value)),
        Locked::Struct(fields, denies_unknown) => Shape::Struct(Struct {
            fields: all(fields, field),
            denies_unknown,
        }),
        Locked::Enum(locked) => Shape::Enum(kinds(locked)),
    }))
}

fn field(locked: locked::Field) -> Field {
    Field {
        name: name(locked.name),
        aliases: all(locked.aliases, name),
        shape: shape(locked.shape),
        default: locked.default.map(name),
        flatten: locked.flatten,
    }
}

fn kinds(locked: locked::Enum) -> Enum {
    Enum {
        tagging: match locked.tagging {
            locked::Tagging::Flat(tag) => Tagging::Flat { tag: name(tag) },
            locked::Tagging::Adjacent(tag, content) => Tagging::Adjacent {
                tag: name(tag),
                content: name(content),
            },
            locked::Tagging::External => Tagging::External,
            locked::Tagging::Untagged => Tagging::Untagged,
            locked::Tagging::Bare => Tagging::Bare,
        },
        numeric_tag: locked.numeric_tag,
        version_key: locked.version_key.map(name),
        variants: all(locked.variants, |locked| Variant {
            name: name(locked.name),
            aliases: all(locked.aliases, name),
            versions: all(locked.versions, version),
            untagged: locked.untagged,
            retired: false,
        }),
        fallback: match locked.fallback {
            locked::Fallback::Error => Fallback::Error,
            locked::Fallback::Unknown => Fallback::Unknown,
            locked::Fallback::Other(index) => Fallback::Other(index),
        },
        denies_unknown: locked.denies_unknown,
    }
}

fn version(locked: locked::Version) -> Version {
    let no_fields = locked::Shape::Struct(Vec::new(), false);
    Version {
        unit: locked.shape.is_none(),
        shape: shape(locked.shape.unwrap_or(no_fields)),
        later: &[],
        origins: all(locked.origins, |(key, was)| (name(key), was.map(name))),
        adds_keyless: false,
    }
}
