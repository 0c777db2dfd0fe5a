//! Who uses which key, in an object that flattened fields share.
//!
//! serde gives a flattened field the keys that no named field has. A plain struct or an external or
//! adjacent enum removes its own from those. Anything else reads them all and removes none.

use crate::shape::{Enum, Field, Shape, Struct, Tagging, any, same};

/// How deeply types may stand inline in each other before any key is assumed to be theirs. This
/// also ends the search of a type that contains itself.
pub(super) const DEPTH: u32 = 12;

/// The locked fields that share an object with the value that is being compared.
pub(in crate::lock) struct Neighbors<'a> {
    pub fields: &'a [Field],
    /// The index of the value's own field, if it is among them.
    pub own: Option<usize>,
    pub denies_unknown: bool,
    /// Set if their struct is itself flattened.
    pub outer: Option<&'a Neighbors<'a>>,
}

/// Whether any neighbor, at any level, passes a test.
macro_rules! any_neighbor {
    ($field:ident in $neighbors:expr => $test:expr) => {{
        let (mut level, mut found) = ($neighbors, false);
        while let Some(neighbors) = level {
            each!(index, $field in neighbors.fields => {
                found |= !matches!(neighbors.own, Some(own) if own == index) && $test;
            });
            level = neighbors.outer;
        }
        found
    }};
}

/// Whether a stored object may hold `key` for a neighbor.
pub(super) const fn is_taken(key: &str, neighbors: Option<&Neighbors<'_>>) -> bool {
    any_neighbor!(field in neighbors => if field.flatten {
        may_hold(field.shape, key)
    } else {
        field.answers_to(key)
    })
}

pub(super) const fn has_flattened(neighbors: Option<&Neighbors<'_>>) -> bool {
    any_neighbor!(field in neighbors => field.flatten)
}

/// Whether every value reads the same once `shape` and its neighbors see each other's keys.
pub(super) const fn may_share_keys(shape: &Shape, neighbors: Option<&Neighbors<'_>>) -> bool {
    let mut level = neighbors;
    while let Some(neighbors) = level {
        if neighbors.denies_unknown {
            return false;
        }
        level = neighbors.outer;
    }
    !has_flattened(neighbors)
        || !(depends_on_other_keys(shape)
            || declares_taken(shape, neighbors, DEPTH)
            || any_neighbor!(field in neighbors => field.flatten && reads_leftover_keys(field.shape)))
}

/// Whether a flattened field reads differently when others leave keys behind.
pub(super) const fn reads_leftover_keys(shape: &Shape) -> bool {
    !removes_its_keys(shape) && depends_on_other_keys(shape)
}

pub(super) const fn removes_its_keys(shape: &Shape) -> bool {
    match shape.resolved() {
        Shape::Unit => true,
        Shape::Option(inner) => removes_its_keys(inner),
        Shape::Struct(structure) => !any!(field in structure.fields => field.flatten),
        Shape::Enum(kinds) => {
            matches!(kinds.tagging, Tagging::External | Tagging::Adjacent { .. })
                && kinds.version_key.is_none()
                && !any!(variant in kinds.variants => variant.untagged)
        }
        _ => false,
    }
}

/// Whether any shape that stands inline in `$shape`, one level down, passes a test.
macro_rules! any_inline {
    ($part:ident in $shape:expr => $test:expr) => {
        match $shape {
            Shape::Option($part) => $test,
            Shape::Struct(structure) => any!(field in structure.fields => field.flatten && {
                let $part = field.shape;
                $test
            }),
            Shape::Enum(kinds) => any!(variant in kinds.variants => {
                (variant.untagged || has_inline_payloads(kinds)) && any!(version in variant.versions => {
                    let $part = version.shape;
                    $test
                })
            }),
            _ => false,
        }
    };
}

pub(super) const fn has_inline_payloads(kinds: &Enum) -> bool {
    matches!(kinds.tagging, Tagging::Flat { .. } | Tagging::Bare)
}

/// Whether the type's object may have keys that it does not declare, as a map's does.
pub(in crate::lock) const fn is_open(shape: &Shape) -> bool {
    const fn within(shape: &Shape, depth: u32) -> bool {
        match shape.resolved() {
            _ if depth == 0 => true,
            Shape::Map(..) | Shape::Json | Shape::Opaque(_) | Shape::With(..) => true,
            Shape::Up(_) | Shape::Back(_) => true,
            // An envelope's event is accounted for by whoever compares the envelope.
            Shape::Known(name) => !same(name, "event"),
            shape => any_inline!(part in shape => within(part, depth - 1)),
        }
    }
    within(shape, DEPTH)
}

pub(super) const fn may_hold(shape: &Shape, key: &str) -> bool {
    is_open(shape) || declares(shape, key)
}

/// Whether the type names `key`. The shape must not be open, or the recursion might not end.
const fn declares(shape: &Shape, key: &str) -> bool {
    let shape = shape.resolved();
    let is_own = match shape {
        Shape::Struct(structure) => reader_of(structure, key).is_some(),
        Shape::Enum(kinds) => {
            matches!(kinds.version_key, Some(own) if same(own, key) && kinds.is_versioned())
                || match kinds.tagging {
                    Tagging::Flat { tag } => same(tag, key),
                    Tagging::Adjacent { tag, content } => same(tag, key) || same(content, key),
                    Tagging::External => any!(variant in kinds.variants => variant.answers_to(key)),
                    Tagging::Untagged | Tagging::Bare => false,
                }
        }
        _ => false,
    };
    is_own || any_inline!(part in shape => declares(part, key))
}

/// Whether one more key in the type's object can change what it reads, or make it fail.
const fn depends_on_other_keys(shape: &Shape) -> bool {
    let shape = shape.resolved();
    let is_strict = match shape {
        Shape::Struct(structure) => structure.denies_unknown,
        Shape::Enum(kinds) => kinds.denies_unknown || matches!(kinds.tagging, Tagging::External),
        _ => false,
    };
    is_strict || is_open(shape) || any_inline!(part in shape => depends_on_other_keys(part))
}

/// Whether the type looks for a key that a stored object may hold for a neighbor.
pub(super) const fn declares_taken(
    shape: &Shape,
    neighbors: Option<&Neighbors<'_>>,
    depth: u32,
) -> bool {
    let shape = shape.resolved();
    let is_own = match shape {
        _ if depth == 0 => true,
        Shape::Struct(structure) => any!(field in structure.fields => {
            !field.flatten && is_any_taken(field.name, field.aliases, neighbors)
        }),
        Shape::Enum(kinds) => {
            matches!(kinds.version_key, Some(key) if is_taken(key, neighbors))
                || is_tag_taken(kinds, neighbors)
        }
        _ => false,
    };
    is_own || any_inline!(part in shape => declares_taken(part, neighbors, depth - 1))
}

/// Whether a key that tells the enum's variant may be a neighbor's.
pub(super) const fn is_tag_taken(kinds: &Enum, neighbors: Option<&Neighbors<'_>>) -> bool {
    match kinds.tagging {
        Tagging::Flat { tag } => is_taken(tag, neighbors),
        Tagging::Adjacent { tag, content } => is_any_taken(tag, &[content], neighbors),
        Tagging::External => any!(variant in kinds.variants => {
            !variant.untagged && is_any_taken(variant.name, variant.aliases, neighbors)
        }),
        Tagging::Untagged | Tagging::Bare => false,
    }
}

pub(super) const fn is_any_taken(
    name: &str,
    aliases: &[&str],
    neighbors: Option<&Neighbors<'_>>,
) -> bool {
    is_taken(name, neighbors) || any!(alias in aliases => is_taken(alias, neighbors))
}

/// The index of the named field that serde gives `key` to, which is the first that answers to it.
pub(in crate::lock) const fn reader_of(structure: &Struct, key: &str) -> Option<usize> {
    each!(index, field in structure.fields => {
        if !field.flatten && field.answers_to(key) {
            return Some(index);
        }
    });
    None
}

/// Whether the field can be read from an object that has none of its keys.
pub(super) const fn may_be_absent(field: &Field) -> bool {
    if field.flatten {
        needs_no_key(field.shape)
    } else {
        field.when_absent().is_some()
    }
}

pub(super) const fn needs_no_key(flattened: &Shape) -> bool {
    match flattened.resolved() {
        Shape::Option(_) | Shape::Map(..) => true,
        Shape::Struct(structure) => !any!(field in structure.fields => !may_be_absent(field)),
        _ => false,
    }
}
