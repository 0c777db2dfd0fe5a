//! Kinds inside kinds: their indices, and names such as `event_msg/token_count`.
//!
//! An enum has a *variant index* for each of its own variants. Folds and buffers go by the *kind
//! index*, which counts each kind inside a nested variant apart. Without nested variants the two
//! are equal. In both, the last index of an enum is that of its `unknown` variant.

#![allow(missing_docs)]

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use core::any::Any;
use core::ops::Range;

use super::EventSourced;
use super::schema::Schema;
use crate::immutable::Immutable;
use crate::shape::{Id, Shape, Variant, same};

/// A variant that is marked `#[event(nested)]`.
pub struct Nested {
    pub(crate) variant: usize,
    pub(crate) schema: &'static Schema,
    kind_count: usize,
    /// The shape of the enum inside, which tells it from other types.
    shape: &'static Shape,
}

impl Nested {
    pub const fn of<E: EventSourced>(variant: usize) -> Self {
        Self {
            variant,
            schema: E::SCHEMA,
            kind_count: E::SCHEMA.kind_count(),
            shape: E::Event::SHAPE,
        }
    }

    /// The schema inside the variant that has this index, if it is one of `nested`.
    #[inline]
    pub(crate) const fn find(mut nested: &[Self], variant: usize) -> Option<&'static Schema> {
        while let [first, rest @ ..] = nested {
            if first.variant == variant {
                return Some(first.schema);
            }
            nested = rest;
        }
        None
    }
}

/// An enum that is `X`, or has `X` nested in it at some depth, so that it takes the views of `X`.
#[diagnostic::on_unimplemented(
    message = "this is a view of `{X}`, and not of `{Self}`",
    note = "the views are in the module that is named after the enum, such as `chat_event::StatusChanged` for `ChatEvent`",
    note = "if a variant of `{Self}` holds a `{X}`, mark it `#[event(nested)]`"
)]
pub trait Holds<X>: 'static {
    /// The kind index that the first kind of `X` has in this enum.
    const FIRST_KIND: usize;

    fn held(&self) -> Option<&X>;
}

/// The kind indices that the variant of `X` with this index has in the enum `E`.
pub const fn kinds_of_view<E: Holds<X>, X: EventSourced>(variant: usize) -> Range<usize> {
    let kinds = X::SCHEMA.kinds_of(variant);
    E::FIRST_KIND + kinds.start..E::FIRST_KIND + kinds.end
}

/// Works out [`Holds::FIRST_KIND`]. It fails the build unless `X` is in exactly one place in `E`.
#[track_caller]
pub const fn first_kind_of<E: EventSourced, X: EventSourced>() -> usize {
    /// How many places `wanted` has in this enum, and its first kind index if it has one place.
    const fn search(schema: &Schema, shape: &Shape, wanted: &Shape) -> (usize, usize) {
        if let (Shape::Named(own), Shape::Named(wanted)) = (shape, wanted) {
            match (own.id, wanted.id) {
                (Id::Type(own), Id::Type(wanted)) if same(own, wanted) => return (1, 0),
                (Id::Generic(own), Id::Generic(wanted)) if own == wanted => return (1, 0),
                _ => {}
            }
        }
        let (mut places, mut first_kind, mut rest) = (0, 0, schema.nested);
        while let [nested, tail @ ..] = rest {
            if let (found @ 1.., inside) = search(nested.schema, nested.shape, wanted) {
                places += found;
                first_kind = schema.kinds_of(nested.variant).start + inside;
            }
            rest = tail;
        }
        (places, first_kind)
    }
    match search(E::SCHEMA, E::SHAPE, X::SHAPE) {
        (1, first_kind) => first_kind,
        (0, _) => panic!(
            "this view's enum is not among these events; mark the variant that holds it `#[event(nested)]`"
        ),
        _ => panic!(
            "this view's enum is nested in several variants; take the view of one of those variants instead"
        ),
    }
}

#[inline]
pub fn downcast<E: 'static, X: 'static>(event: &E) -> Option<&X> {
    (event as &dyn Any).downcast_ref()
}

/// The first kind index of the event's variant.
#[inline]
pub fn first_kind_index<E: EventSourced>(event: &E) -> usize {
    E::SCHEMA.kinds_of(event.variant_index()).start
}

/// A kind's full name, and a version.
pub type StoredKind<'a> = (Cow<'a, str>, u32);

/// What `event`, which is not an envelope, is written as.
#[inline]
pub fn stored_kind<E: EventSourced>(event: &E) -> StoredKind<'_> {
    if let Some(unknown) = event.as_unknown() {
        return (unknown.kind().into(), unknown.version());
    }
    let variant = &E::SCHEMA.kinds.variants[event.variant_index()];
    match event.inner_kind() {
        Some((inner, version)) => (join(variant.name, &inner).into(), version),
        None => (variant.name.into(), variant.newest()),
    }
}

/// The full name of a kind inside a nested variant.
pub(crate) fn join(outer: &str, inner: &str) -> String {
    format!("{outer}/{inner}")
}

impl Schema {
    /// How many kind indices there are.
    pub(crate) const fn kind_count(&self) -> usize {
        self.kinds_of(self.kinds.variants.len()).end
    }

    /// The kind indices of the variant that has this index. Only a nested variant has several.
    #[inline]
    pub(crate) const fn kinds_of(&self, variant: usize) -> Range<usize> {
        let (mut start, mut rest) = (variant, self.nested);
        while let [nested, tail @ ..] = rest {
            if nested.variant == variant {
                return start..start + nested.kind_count;
            } else if nested.variant < variant {
                start += nested.kind_count - 1;
            }
            rest = tail;
        }
        start..start + 1
    }

    /// The schema inside the variant that has this index, if that is nested.
    #[inline]
    pub(crate) const fn inner(&self, variant: usize) -> Option<&'static Self> {
        Nested::find(self.nested, variant)
    }

    /// The index of the variant that a full name starts with, and the rest of the name, if any.
    pub(crate) fn split<'n>(&self, name: &'n str) -> Option<(usize, Option<&'n str>)> {
        let variants = self.kinds.variants;
        let untagged = || {
            self.kinds
                .untagged_kind()
                .filter(|&index| variants[index].answers_to(name))
        };
        if let Some(index) = (self.find)(name).or_else(untagged) {
            return Some((index, None));
        }
        self.nested.iter().find_map(|nested| {
            let mut names = variants[nested.variant].names();
            let rest = names.find_map(|outer| name.strip_prefix(outer)?.strip_prefix('/'))?;
            Some((nested.variant, Some(rest)))
        })
    }

    /// The innermost variant that a full name stands for.
    #[cfg(feature = "std")]
    pub(crate) fn variant_named(&self, name: &str) -> Option<&'static Variant> {
        match self.split(name)? {
            (index, None) => Some(&self.kinds.variants[index]),
            (index, Some(rest)) => self.inner(index)?.variant_named(rest),
        }
    }

    /// A full name with each alias in it replaced by the name that is written today.
    #[cfg(feature = "std")]
    pub(crate) fn todays_name(&self, name: &str) -> String {
        let Some((index, rest)) = self.split(name) else {
            return name.into();
        };
        let outer = self.kinds.variants[index].name;
        match self.inner(index).zip(rest) {
            Some((inner, rest)) => join(outer, &inner.todays_name(rest)),
            None => outer.into(),
        }
    }

    /// Whether the full name `name` is `outer`, or that of a kind nested in it.
    #[cfg(feature = "inspect")]
    pub(crate) fn is_within(&self, name: &str, outer: &str) -> bool {
        match (self.split(name), self.split(outer)) {
            (Some((index, Some(_))), Some((outer, None))) => index == outer,
            (Some((index, Some(name))), Some((same, Some(outer)))) if index == same => self
                .inner(index)
                .is_some_and(|inner| inner.is_within(name, outer)),
            _ => name == outer,
        }
    }

    /// The full name of each declared kind, with the variant that declares it.
    #[cfg(feature = "std")]
    pub(crate) fn kind_names(&self) -> alloc::vec::Vec<(String, &'static Variant)> {
        let names = |(index, variant): (usize, &'static Variant)| match self.inner(index) {
            Some(inner) => (inner.kind_names().into_iter())
                .map(|(name, kind)| (join(variant.name, &name), kind))
                .collect(),
            None => alloc::vec![(variant.name.into(), variant)],
        };
        self.kinds
            .variants
            .iter()
            .enumerate()
            .flat_map(names)
            .collect()
    }

    /// Calls `visit` with the index of each declared kind, and the variant that declares it.
    pub(crate) fn each_kind(&self, first: usize, visit: &mut dyn FnMut(usize, &'static Variant)) {
        for (index, variant) in self.kinds.variants.iter().enumerate() {
            let kind = first + self.kinds_of(index).start;
            match self.inner(index) {
                Some(inner) => inner.each_kind(kind, visit),
                None => visit(kind, variant),
            }
        }
    }
}
