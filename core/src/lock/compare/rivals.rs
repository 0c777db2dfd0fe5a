//! Finds the stored values that a type must still fail to read, which are called its rivals.
//!
//! serde tries untagged variants in order, and reads a flattened `Option` as `None` when its content
//! fails. A type in such a place must not learn to read its rivals' values.

use super::keys::{self, DEPTH, Neighbors};
use crate::lock::harmless::{ANY_JSON, ARRAY, BOOL, Hazards, NULL, NUMBER, OBJECT, STRING};
use crate::shape::{Enum, Fallback, Field, PLAIN_FIELD, Shape, Tagging, Variant, Version, any};

/// The JSON types, at any depth, of the untagged variants among `later` that `variant` might read.
pub(in crate::lock) const fn rivals(
    variant: Option<&Variant>,
    later: &[Variant],
    neighbors: Option<&Neighbors<'_>>,
) -> Hazards {
    let mut found = 0;
    each!(_index, rival in later => {
        if rival.untagged && may_read(variant, &rival.versions[0], neighbors) {
            found |= of_version(&rival.versions[0], View::Within, DEPTH);
            found |= if neighbors.is_some() { ANY_JSON } else { 0 };
        }
    });
    found
}

/// Whether `variant` might read a value of `rival`. `None` stands for all the tagged variants.
const fn may_read(
    variant: Option<&Variant>,
    rival: &Version,
    outer: Option<&Neighbors<'_>>,
) -> bool {
    let stored = of_version(rival, View::Stored, DEPTH) | if outer.is_some() { OBJECT } else { 0 };
    let Some(Variant {
        versions: [own, ..],
        untagged: true,
        ..
    }) = variant
    else {
        return stored & (STRING | ARRAY | OBJECT) != 0;
    };
    let rival = Neighbors {
        fields: &[Field {
            shape: rival.shape,
            flatten: true,
            ..PLAIN_FIELD
        }],
        own: None,
        denies_unknown: false,
        outer,
    };
    match stored & of_version(own, View::Accepted, DEPTH) {
        0 => false,
        OBJECT => !needs_own_key(own.shape, Some(&rival), DEPTH),
        _ => true,
    }
}

/// The rivals of an `Option`'s content. If it is flattened, its `None` is one.
pub(super) const fn of_none(
    locked: &Shape,
    today: &Shape,
    neighbors: Option<&Neighbors<'_>>,
) -> Hazards {
    if neighbors.is_none()
        || needs_own_key(today, neighbors, DEPTH)
        || (keys::needs_no_key(locked) && !keys::has_flattened(neighbors))
    {
        0
    } else {
        ANY_JSON
    }
}

/// Whether the type is certain to fail on an object that has only its neighbors' keys.
const fn needs_own_key(shape: &Shape, neighbors: Option<&Neighbors<'_>>, depth: u32) -> bool {
    match shape.resolved() {
        _ if depth == 0 => false,
        Shape::Struct(structure) => {
            any!(field in structure.fields => match field.shape.resolved() {
                _ if field.flatten => needs_own_key(field.shape, neighbors, depth - 1),
                // These may be, or be a transparent wrapper of, an `Option`.
                Shape::Option(_) | Shape::Opaque(_) | Shape::With(..) | Shape::Back(_) => false,
                _ => field.default.is_none() && !keys::is_any_taken(field.name, field.aliases, neighbors),
            })
        }
        Shape::Enum(kinds) => {
            let is_bare = matches!(kinds.tagging, Tagging::Bare);
            let takes_any_tag = matches!(kinds.tagging, Tagging::External)
                && !matches!(kinds.fallback, Fallback::Error);
            !takes_any_tag
                && !keys::is_tag_taken(kinds, neighbors)
                && !any!(variant in kinds.variants => (is_bare || variant.untagged)
                    && any!(version in variant.versions => !needs_own_key(version.shape, neighbors, depth - 1)))
        }
        _ => false,
    }
}

/// The JSON types that a value of this shape may be stored as.
pub(super) const fn stored_as(shape: &Shape) -> Hazards {
    json_types(shape, View::Stored, DEPTH)
}

#[derive(Clone, Copy)]
enum View {
    /// What the value is written as.
    Stored,
    /// What it can be read from. serde also reads a struct from an array of its fields.
    Accepted,
    /// What it and all its parts are written as.
    Within,
}

const fn json_types(shape: &Shape, view: View, depth: u32) -> Hazards {
    let Some(depth) = depth.checked_sub(1) else {
        return ANY_JSON;
    };
    let (is_deep, also_array) = match view {
        View::Stored => (false, 0),
        View::Accepted => (false, ARRAY),
        View::Within => (true, 0),
    };
    let mut types = 0;
    // Adds a part's types. Once there are all of them, there is no more to find.
    macro_rules! add {
        ($types:expr) => {
            if types != ANY_JSON {
                types |= $types;
            }
        };
    }
    match shape.resolved() {
        Shape::Unit => add!(NULL | if also_array == 0 { 0 } else { ARRAY | OBJECT }),
        Shape::Bool => add!(BOOL),
        Shape::Int { .. } | Shape::Float { .. } => add!(NUMBER),
        Shape::Char | Shape::Str => add!(STRING),
        Shape::Known(_) => add!(ANY_JSON & !NULL),
        Shape::Option(inner) => add!(NULL | json_types(inner, view, depth)),
        Shape::Seq(item) | Shape::Set(item) | Shape::Array(_, item) => {
            add!(
                ARRAY
                    | if is_deep {
                        json_types(item, view, depth)
                    } else {
                        0
                    }
            );
        }
        Shape::Map(_, value) => add!(
            OBJECT
                | if is_deep {
                    json_types(value, view, depth)
                } else {
                    0
                }
        ),
        Shape::Tuple(elements) => {
            add!(ARRAY);
            each!(_index, element in *elements => {
                add!(if is_deep { json_types(element, view, depth) } else { 0 });
            });
        }
        Shape::Struct(structure) => {
            add!(OBJECT | also_array);
            each!(_index, field in structure.fields => {
                add!(if is_deep { json_types(field.shape, view, depth) } else { 0 });
            });
        }
        Shape::Enum(kinds) => {
            add!(match kinds {
                Enum {
                    tagging: Tagging::Untagged,
                    ..
                } => 0,
                // The tag and the version are parts too.
                _ if is_deep => OBJECT | STRING | NUMBER,
                Enum {
                    tagging: Tagging::External,
                    ..
                } => OBJECT | STRING,
                _ => OBJECT | also_array,
            });
            each!(_index, variant in kinds.variants => {
                each!(_index, version in variant.versions => {
                    add!(if is_deep || variant.untagged { of_version(version, view, depth) } else { 0 });
                });
            });
        }
        Shape::Json | Shape::Opaque(_) | Shape::With(..) => add!(ANY_JSON),
        Shape::Named(_) | Shape::Back(_) | Shape::Up(_) => add!(ANY_JSON),
    }
    types
}

const fn of_version(version: &Version, view: View, depth: u32) -> Hazards {
    json_types(
        if version.unit {
            &Shape::Unit
        } else {
            version.shape
        },
        view,
        depth,
    )
}
