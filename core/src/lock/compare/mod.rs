//! Decides whether today's shape reads everything that a locked one allows, to the same values.
//!
//! The two must be equal, except for the changes that `harmless` lists. This runs during constant
//! evaluation, and recurses on the locked shape, which is a finite tree.

use super::harmless::{
    ANY_JSON, BUFFERED, CONVERTED, Change, DEFAULTED, Hazards, INLINE, NULL, NUMBER, OBJECT, STRING,
};
use super::path::{ShapePath, Step};
use super::report::{Fault, Owner, Report};
use crate::shape::{Detail, Shape, Tagging, same};

/// Runs `$body` with each item of a slice and its index, as `for` would outside a constant.
macro_rules! each {
    ($index:ident, $item:ident in $slice:expr => $body:block) => {{
        let (mut rest, mut next) = ($slice, 0usize);
        while let [$item, tail @ ..] = rest {
            let $index = next;
            (rest, next) = (tail, $index + 1);
            $body
        }
    }};
}

mod fields;
mod keys;
mod rivals;
mod variants;
mod versions;

pub(super) use self::fields::structure;
pub(super) use self::keys::{Neighbors, is_open, reader_of as field_reading};
pub(super) use self::rivals::rivals;
pub(super) use self::variants::{counterpart, layout, names, reader_of as variant_reading};
pub(super) use self::versions::version;

/// A place in today's shape, with the locked shape that it is compared with.
pub(super) type Comparison<'a> = ShapePath<'a, (&'a Shape, Context<'a>)>;

/// What the enclosing types mean for a comparison.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub owner: Owner,
    pub hazards: Hazards,
    /// The other fields of the object, if this value is flattened into one.
    pub neighbors: Option<&'a Neighbors<'a>>,
    /// An enclosing type was read directly, and is now read through a `serde_json::Value`.
    pub through_value: bool,
    /// A type that contains itself is being compared a second time.
    pub is_repeat: bool,
}

impl Context<'_> {
    pub(super) const fn of(owner: Owner) -> Self {
        Self {
            owner,
            hazards: 0,
            neighbors: None,
            through_value: false,
            is_repeat: false,
        }
    }

    const fn with(mut self, hazards: Hazards) -> Self {
        self.hazards |= hazards;
        self
    }

    const fn with_if(self, condition: bool, hazards: Hazards) -> Self {
        if condition { self.with(hazards) } else { self }
    }

    const fn without(mut self, hazards: Hazards) -> Self {
        self.hazards &= !hazards;
        self
    }

    /// For a part that is a JSON value of its own.
    const fn apart(mut self) -> Self {
        self.hazards &= !INLINE;
        self.neighbors = None;
        self
    }

    /// For the items of a collection. None comes from a default, since that is empty.
    const fn items(self) -> Self {
        self.apart().without(DEFAULTED)
    }
}

impl Comparison<'_> {
    /// Reports `fault`, which is no harmless change.
    pub(super) const fn refuse(&self, fault: Fault<'_>, report: &mut Report<'_>) {
        report.fault(self, self.state.1.owner, fault, None);
    }

    /// Reports `fault`, unless `change` is harmless in `context`.
    const fn allow(
        &self,
        change: Change,
        context: Context<'_>,
        fault: Fault<'_>,
        report: &mut Report<'_>,
    ) {
        if let Some(objection) = change.objection(context.hazards) {
            report.fault(self, context.owner, fault, Some(objection));
        }
    }
}

const fn shape(
    locked: &Shape,
    today: &Shape,
    (above, step): (Option<&Comparison<'_>>, Step<'_>),
    context: Context<'_>,
    report: &mut Report<'_>,
) {
    let (mut unrolled, mut today) = (locked, today);
    if let Some(above) = above {
        if let Shape::Up(steps) = locked
            && let Some(enclosing) = above.up(*steps)
        {
            if enclosing.is(today) {
                return recurrence(enclosing, context, report);
            }
            unrolled = enclosing.state.0;
        }
        if let Shape::Back(_) = today.resolved()
            && let Some(steps) = above.steps_to(today)
            && let Some(enclosing) = above.up(steps)
        {
            today = enclosing.shape;
        }
    }
    let here = &Comparison {
        above,
        shape: today,
        step,
        state: (locked, context),
    };
    let (inner, item) = ((Some(here), Step::Same), (Some(here), Step::Item));
    let retyped = Fault::Retyped(locked, today);
    match (locked.resolved(), today.resolved()) {
        (Shape::Unit, Shape::Unit) | (Shape::Bool, Shape::Bool) => {}
        (Shape::Char, Shape::Char) | (Shape::Str, Shape::Str) => {}
        (Shape::Float { bits: old }, Shape::Float { bits: new }) if *old == *new => {}
        (Shape::Known(old), Shape::Known(new)) | (Shape::Opaque(old), Shape::Opaque(new))
            if same(old, new) => {}
        (old @ Shape::Int { .. }, new @ Shape::Int { .. }) => integer(old, new, here, report),
        (Shape::Char, Shape::Str) => here.allow(Change::CharToString, context, retyped, report),
        (Shape::Json, Shape::Json) => detail(Change::RawJson, here, report),
        (Shape::With(old, locked), Shape::With(new, today)) if same(old, new) => {
            shape(locked, today, inner, context.with(CONVERTED), report);
        }
        (Shape::Option(locked), Shape::Option(today)) => {
            let context = context.with(rivals::of_none(locked, today, context.neighbors));
            shape(locked, today, inner, context.without(DEFAULTED), report);
        }
        (Shape::Array(old, locked), Shape::Array(new, today)) if *old == *new => {
            shape(locked, today, item, context.apart(), report);
        }
        (Shape::Seq(old) | Shape::Set(old) | Shape::Array(_, old), Shape::Seq(new)) => {
            // The lists that have a detail are heaps.
            match (locked.resolved(), locked.detail(), today.detail()) {
                (Shape::Seq(_), None, None) | (Shape::Seq(_), Some(_), Some(_)) => {}
                (Shape::Array(..), _, None) => {
                    here.allow(Change::ArrayToList, context, retyped, report)
                }
                (_, _, None) => here.allow(Change::SetToList, context, retyped, report),
                (Shape::Set(_), None, Some(_)) => {
                    here.allow(Change::KeepsMore, context, retyped, report)
                }
                _ => here.refuse(retyped, report),
            }
            shape(old, new, item, context.items(), report);
        }
        (Shape::Set(locked), Shape::Set(today)) => {
            detail(Change::KeepsMore, here, report);
            shape(locked, today, item, context.items(), report);
        }
        (Shape::Map(old_key, locked), Shape::Map(key, today)) => {
            detail(Change::KeepsMore, here, report);
            // A rival's keys may spell a number or a string.
            let keys = context.items();
            let keys = keys.with_if(context.hazards & OBJECT != 0, NUMBER | STRING);
            shape(
                old_key,
                key,
                (Some(here), Step::Field("<key>")),
                keys,
                report,
            );
            shape(locked, today, item, context.items(), report);
        }
        (Shape::Tuple(locked), Shape::Tuple(today)) if locked.len() == today.len() => {
            each!(index, element in *locked => {
                shape(element, today[index], (Some(here), Step::Index(index)), context.apart(), report);
            });
        }
        (Shape::Struct(_), Shape::Struct(today)) => {
            let context = Context {
                owner: Owner::Plain,
                ..context
            };
            structure(
                today,
                None,
                &Comparison {
                    state: (locked, context),
                    ..*here
                },
                report,
            );
        }
        (Shape::Struct(_), Shape::Enum(today)) if matches!(today.tagging, Tagging::Bare) => {
            versions::first_of_struct(today, here, report);
        }
        (Shape::Enum(locked), Shape::Enum(today)) => variants::all(locked, today, here, report),
        (_, Shape::Option(today)) if rivals::stored_as(unrolled) & NULL == 0 => {
            here.allow(Change::Optional, context, retyped, report);
            shape(
                locked,
                today,
                (above, step),
                context.without(DEFAULTED),
                report,
            );
        }
        _ => here.refuse(retyped, report),
    }
}

/// A type that contains itself is already being compared, at `first`. That covers this place too,
/// unless this place has hazards that `first` lacks.
const fn recurrence(first: &Comparison<'_>, context: Context<'_>, report: &mut Report<'_>) {
    let (locked, before) = first.state;
    if context.hazards & !before.hazards != 0
        || (context.through_value && !before.through_value)
        || (context.neighbors.is_some() && !context.is_repeat)
    {
        let context = Context {
            is_repeat: true,
            ..context.with(before.hazards)
        };
        shape(
            locked,
            first.shape,
            (first.above, first.step),
            context,
            report,
        );
    }
}

const fn integer(old: &Shape, new: &Shape, here: &Comparison<'_>, report: &mut Report<'_>) {
    let (
        &Shape::Int {
            signed,
            bits,
            nonzero,
        },
        &Shape::Int {
            signed: is_signed,
            bits: has_bits,
            nonzero: is_nonzero,
        },
    ) = (old, new)
    else {
        return;
    };
    let context = here.state.1;
    if bits == 128 && context.through_value {
        return here.refuse(Fault::ThroughValue, report);
    }
    if signed == is_signed && bits == has_bits && nonzero == is_nonzero {
        return;
    }
    let has_range = if signed == is_signed {
        has_bits >= bits
    } else {
        is_signed && has_bits > bits
    };
    let fault = Fault::Retyped(old, new);
    match (has_range && (nonzero || !is_nonzero), has_bits) {
        (true, 128) => here.allow(Change::WidestInteger, context, fault, report),
        (true, _) => here.allow(Change::WiderInteger, context, fault, report),
        (false, _) => here.refuse(fault, report),
    }
}

/// Compares two types of one shape, where having a [`Detail`] means keeping more of the JSON.
const fn detail(gain: Change, here: &Comparison<'_>, report: &mut Report<'_>) {
    let (locked, context) = here.state;
    let fault = Fault::Retyped(locked, here.shape);
    match (locked.detail(), here.shape.detail()) {
        (None, None) => {}
        (None, Some(_)) => here.allow(gain, context, fault, report),
        (Some(_), None) => here.refuse(fault, report),
        (Some(Detail::Ordered), _) if matches!(locked.resolved(), Shape::Set(_)) => {}
        (Some(_), Some(_)) if context.through_value => here.refuse(Fault::ThroughValue, report),
        (Some(_), Some(_)) => {}
    }
}

/// Whether `today` reads `locked` among these hazards. Nothing is reported.
const fn fits(locked: &Shape, today: &Shape, above: &Comparison<'_>, hazards: Hazards) -> bool {
    let mut report = Report::silent();
    let context = Context::of(Owner::Plain).with(hazards);
    shape(
        locked,
        today,
        (Some(above), Step::Same),
        context,
        &mut report,
    );
    report.is_empty()
}

/// With these hazards, a change is refused if the new type reads any value that the old one did not.
const STRICTEST: Hazards = ANY_JSON | CONVERTED | BUFFERED;
