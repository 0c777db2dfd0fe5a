//! Decides whether today's shape reads everything that a locked one allows, to the same values.
//!
//! It runs during constant evaluation, and recurses on the locked shape, which is a finite tree.

use super::path::{Place, Step};
use super::report::{Fault, Owner, Report};
use crate::shape::{Detail, Enum, Shape, Tagging, Variant, any, same};

/// What the enclosing types mean for a comparison.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub owner: Owner,
    /// Inside an untagged variant that has others after it, whose values a widening could claim.
    pub exact: bool,
    /// serde buffers this value, and so cannot read a 128-bit integer in it.
    pub buffered: bool,
}

/// Returns `false` from the function unless the verdict is `true`.
macro_rules! require {
    ($verdict:expr) => {
        if !$verdict {
            return false;
        }
    };
}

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
mod variants;

pub(super) use self::fields::record;
use self::variants::kinds;
pub(super) use self::variants::{find, layout, version};

pub(super) const fn shape(
    locked: &Shape,
    today: &Shape,
    above: Option<&Place<'_>>,
    step: Step<'_>,
    rules: Rules,
    report: &mut Report,
) -> bool {
    let mut today = today;
    if let Some(above) = above {
        if let Shape::Up(steps) = locked
            && let Some(enclosing) = above.up(*steps)
            && enclosing.is(today)
        {
            return true;
        }
        if let Shape::Back(_) = today.resolved()
            && let Some(steps) = above.steps_to(today)
            && let Some(enclosing) = above.up(steps)
        {
            today = enclosing.shape;
        }
    }
    let here = &Place {
        above,
        shape: today,
        step,
    };
    let below = Some(here);
    let fits = match (locked.resolved(), today.resolved()) {
        _ if !keeps_detail(locked, today) => false,
        (Shape::Unit, Shape::Unit)
        | (Shape::Bool, Shape::Bool)
        | (Shape::Char, Shape::Char)
        | (Shape::Str, Shape::Str)
        | (Shape::Json, Shape::Json) => true,
        (Shape::Float { bits: old }, Shape::Float { bits: new }) => *old == *new,
        (Shape::Known(old), Shape::Known(new)) | (Shape::Opaque(old), Shape::Opaque(new)) => {
            same(old, new)
        }
        (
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
        ) => {
            let range = if signed == is_signed {
                has_bits >= bits
            } else {
                is_signed && has_bits > bits
            };
            let widens = range && (nonzero || !is_nonzero) && !(rules.buffered && has_bits == 128);
            (signed == is_signed && bits == has_bits && nonzero == is_nonzero)
                || (widens && !rules.exact)
        }
        (Shape::Char, Shape::Str) => !rules.exact,
        (Shape::With(old, locked), Shape::With(new, today)) if same(old, new) => {
            // What the function makes of a wider type is not known.
            return shape(
                locked,
                today,
                below,
                Step::Same,
                Rules {
                    exact: true,
                    ..rules
                },
                report,
            );
        }
        (Shape::Option(locked), Shape::Option(today)) => {
            return shape(locked, today, below, Step::Same, rules, report);
        }
        (Shape::Seq(locked), Shape::Seq(today)) | (Shape::Set(locked), Shape::Set(today)) => {
            return shape(locked, today, below, Step::Item, rules, report);
        }
        // Earlier releases froze a heap as a set.
        (Shape::Set(locked), Shape::Seq(item)) if today.detail().is_some() => {
            return shape(locked, item, below, Step::Item, rules, report);
        }
        (Shape::Set(locked) | Shape::Array(_, locked), Shape::Seq(today)) if !rules.exact => {
            return shape(locked, today, below, Step::Item, rules, report);
        }
        (Shape::Array(old, locked), Shape::Array(new, today)) if *old == *new => {
            return shape(locked, today, below, Step::Item, rules, report);
        }
        (Shape::Map(old_key, locked), Shape::Map(key, today)) => {
            return shape(old_key, key, below, Step::Field("<key>"), rules, report)
                && shape(locked, today, below, Step::Item, rules, report);
        }
        (Shape::Tuple(locked), Shape::Tuple(today)) if locked.len() == today.len() => {
            each!(index, element in *locked => { require!(shape(element, today[index], below, Step::Index(index), rules, report)); });
            true
        }
        (Shape::Struct(locked), Shape::Struct(today)) => {
            return record(
                locked,
                today,
                here,
                Rules {
                    owner: Owner::Plain,
                    ..rules
                },
                report,
            );
        }
        // A struct that has gained versions.
        (
            Shape::Struct(locked),
            Shape::Enum(Enum {
                tagging: Tagging::Bare,
                variants:
                    [
                        Variant {
                            versions: [first, ..],
                            ..
                        },
                    ],
                ..
            }),
        ) => match first.shape {
            _ if rules.exact || Shape::Struct(*locked).takes_any_key() => {
                return report.fault(
                    here,
                    rules.owner,
                    Fault::Layout(variants::VERSION_KEY_TAKES),
                );
            }
            Shape::Struct(today) => {
                return record(
                    locked,
                    today,
                    here,
                    Rules {
                        owner: Owner::Versioned(2),
                        ..rules
                    },
                    report,
                );
            }
            _ => false,
        },
        // One that gives them up before it has had a second.
        (
            Shape::Enum(Enum {
                tagging: Tagging::Bare,
                variants:
                    [
                        Variant {
                            versions: [only], ..
                        },
                    ],
                ..
            }),
            today @ Shape::Struct(_),
        ) => {
            return shape(only.shape, today, below, Step::Same, rules, report);
        }
        (Shape::Enum(locked), Shape::Enum(today)) => {
            return kinds(locked, today, here, rules, report);
        }
        (_, Shape::Option(today)) if !rules.exact && is_never_null(locked) => {
            return shape(locked, today, above, step, rules, report);
        }
        _ => false,
    };
    fits || report.fault(here, rules.owner, Fault::Retyped(locked, today))
}

/// Whether today's type keeps all that the locked one did, of what their JSON does not show.
const fn keeps_detail(locked: &Shape, today: &Shape) -> bool {
    match (locked.detail(), today.detail()) {
        _ if matches!(today.resolved(), Shape::Option(_)) => true,
        (Some(Detail::Ordered), None) => matches!(today.resolved(), Shape::Seq(_)),
        (Some(Detail::Raw), None) | (Some(Detail::Ordered), Some(Detail::Unordered)) => false,
        (None, Some(Detail::Unordered)) => matches!(locked, Shape::Set(_)),
        _ => true,
    }
}

const fn is_never_null(locked: &Shape) -> bool {
    match locked.resolved() {
        Shape::Unit
        | Shape::Json
        | Shape::Opaque(_)
        | Shape::With(..)
        | Shape::Option(_)
        | Shape::Up(_) => false,
        Shape::Enum(kinds) => !any!(variant in kinds.variants => variant.untagged),
        _ => true,
    }
}
