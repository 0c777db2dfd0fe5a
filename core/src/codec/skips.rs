//! Which kinds a decoder checks without decoding, and which a database need not even fetch.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::event::nesting;
use crate::event::schema::Schema;

#[derive(Clone, Default)]
pub(super) struct Skips {
    /// Whether each kind is skipped, by its kind index. Empty if none is.
    by_kind: Vec<bool>,
    /// The part of [`Skips::names`] that is inside nested variants.
    nested_names: Vec<(String, u32)>,
}

impl Skips {
    /// Skips each kind whose index `is_read` rejects.
    pub(super) fn new(schema: &Schema, is_read: impl Fn(usize) -> bool) -> Self {
        let mut by_kind = vec![false; schema.kind_count()];
        // A retired kind can turn into any other, so it is always decoded.
        schema.each_kind(0, &mut |kind, variant| {
            by_kind[kind] = !variant.retired && !is_read(kind);
        });
        let nested = schema.nested.iter();
        let nested_names = nested
            .flat_map(|it| full_names(schema, it.variant, &by_kind))
            .collect();
        Self {
            by_kind,
            nested_names,
        }
    }

    #[inline]
    pub(super) fn has_kind(&self, kind: usize) -> bool {
        self.by_kind.get(kind) == Some(&true)
    }

    /// Whether the variant with this index is skipped, and has no kinds inside it to check.
    #[inline]
    pub(super) fn has_variant(&self, schema: &Schema, variant: usize) -> bool {
        schema.inner(variant).is_none() && self.has_kind(schema.kinds_of(variant).start)
    }

    /// The names of the rows that need not be fetched, each with its kind's newest version.
    pub(super) fn names(&self, schema: &'static Schema) -> impl Iterator<Item = (&str, u32)> {
        let own = (0..schema.kinds.variants.len())
            .filter(|&index| {
                self.has_variant(schema, index) && goes_by_name(schema, index, &self.by_kind)
            })
            .map(|index| &schema.kinds.variants[index])
            .flat_map(|variant| variant.names().map(|name| (name, variant.newest())));
        let nested = self.nested_names.iter();
        own.chain(nested.map(|(name, version)| (&**name, *version)))
    }
}

/// Whether a row that is stored under a variant's name can be left unfetched on that name alone.
///
/// An untagged kind's name is not on the wire. So an unknown kind may have the same name, and the
/// kind's own rows may have been stored under a name that another variant has today.
fn goes_by_name(schema: &Schema, variant: usize, skips: &[bool]) -> bool {
    let is_skipped = |index| schema.kinds_of(index).all(|kind| skips[kind]);
    let untagged = schema.kinds.untagged_kind();
    untagged.is_none_or(|untagged| untagged != variant && is_skipped(untagged))
}

/// As [`Skips::names`], for one variant at any depth. `skips` starts at the first kind of `schema`.
fn full_names(schema: &Schema, index: usize, skips: &[bool]) -> Vec<(String, u32)> {
    let variant = &schema.kinds.variants[index];
    let own = &skips[schema.kinds_of(index)];
    match schema.inner(index) {
        _ if !goes_by_name(schema, index, skips) => Vec::new(),
        Some(inner) => (0..inner.kinds.variants.len())
            .flat_map(|index| full_names(inner, index, own))
            .flat_map(|(name, version)| {
                variant
                    .names()
                    .map(move |outer| (nesting::join(outer, &name), version))
            })
            .collect(),
        None if own[0] => variant
            .names()
            .map(|name| (name.into(), variant.newest()))
            .collect(),
        None => Vec::new(),
    }
}
