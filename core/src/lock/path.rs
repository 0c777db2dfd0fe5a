//! The path to a place in a shape: a linked list on the stack, since constants cannot allocate.

use crate::shape::{Id, Shape, same};

pub(super) struct ShapePath<'a, T> {
    pub above: Option<&'a ShapePath<'a, T>>,
    /// Today's shape here, with its links unresolved.
    pub shape: &'a Shape,
    /// How this place is reached from the one above.
    pub step: Step<'a>,
    /// What the code that walks the shape keeps for this place.
    pub state: T,
}

#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    /// Nothing that shows in a path, as into an `Option`.
    Same,
    Field(&'a str),
    Variant(&'a str),
    Index(usize),
    Item,
}

impl<'a, T> ShapePath<'a, T> {
    /// If `shape`, right below this place, is a type that encloses it: how far above it that is.
    pub(super) const fn steps_to(&self, shape: &Shape) -> Option<usize> {
        let (mut place, mut steps) = (Some(self), 1);
        while let Some(here) = place {
            if here.is(shape) {
                return Some(steps);
            }
            (place, steps) = (here.above, steps + 1);
        }
        None
    }

    /// The place that is `steps` above a place right below this one.
    pub(super) const fn up(&'a self, steps: usize) -> Option<&'a Self> {
        match (steps, self.above) {
            (1, _) => Some(self),
            (2.., Some(above)) => above.up(steps - 1),
            _ => None,
        }
    }

    /// Whether `shape` is certain to be the very type at this place. A newtype is its content.
    pub(super) const fn is(&self, mut shape: &Shape) -> bool {
        loop {
            match shape {
                Shape::Named(named) if matches!(named.id, Id::Type(_)) && self.has(named.id) => {
                    return true;
                }
                Shape::Named(named) => shape = named.shape(),
                Shape::Back(id) => return self.has(Id::Generic(*id)),
                _ => return false,
            }
        }
    }

    const fn has(&self, id: Id) -> bool {
        let mut shape = self.shape;
        while let Shape::Named(named) = shape {
            match (named.id, id) {
                (Id::Type(a), Id::Type(b)) if same(a, b) => return true,
                (Id::Generic(a), Id::Generic(b)) if a == b => return true,
                _ => shape = named.shape(),
            }
        }
        false
    }
}
