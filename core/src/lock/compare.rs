//! Decides whether today's shape reads everything that a locked one allows, to the same values.
//!
//! It runs during constant evaluation, and recurses on the locked shape, which is a finite tree.

use super::path::{Place, Step};
use super::report::{Fault, Owner, Report, word};
use crate::shape::{Enum, Fallback, Field, Record, Shape, Tagging, Variant, Version, any, same};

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
    let fits = match (locked, today.resolved()) {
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

const fn is_never_null(locked: &Shape) -> bool {
    match locked {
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

pub(super) const fn record(
    locked: &Record,
    today: &Record,
    here: &Place<'_>,
    rules: Rules,
    report: &mut Report,
) -> bool {
    let owner = rules.owner;
    if today.denies_unknown != locked.denies_unknown && (today.denies_unknown || rules.exact) {
        return report.fault(
            here,
            owner,
            Fault::Layout("`deny_unknown_fields` was changed"),
        );
    }
    let mut flattened = 0;
    each!(_index, old in locked.fields => {
        if old.flatten {
            let Some(new) = nth_flattened(today, flattened) else {
                return report.fault(here, owner, Fault::Layout("a field is no longer flattened, or was removed"));
            };
            flattened += 1;
            require!(shape(old.shape, new.shape, Some(here), Step::Same, Rules { buffered: true, ..rules }, report));
        } else if let Some(new) = reading(today, old.name) {
            require!(field(old, new, here, rules, report));
            each!(_index, other in locked.fields => {
                if !new.aliases.is_empty() && !other.flatten && !same(other.name, old.name) && new.answers_to(other.name) {
                    return report.fault(here, owner, Fault::Merged(old.name, other.name));
                }
            });
        } else {
            each!(_index, new in today.fields => {
                if !new.flatten && is_new(new, locked) {
                    return report.fault(here, owner, Fault::Renamed(old.name, new.name));
                }
            });
            return report.fault(here, owner, Fault::Removed(old.name));
        }
    });
    if today.fields.len() == locked.fields.len() {
        return true;
    }
    let has_map = Shape::Struct(*locked).takes_any_key();
    let mut seen = 0;
    each!(_index, new in today.fields => {
        seen += new.flatten as usize;
        if if new.flatten { seen > flattened } else { is_new(new, locked) } {
            require!(may_be_absent(new) || report.fault(here, owner, Fault::Added(new.name)));
            require!(!has_map || report.fault(here, owner, Fault::Shadows(new.name)));
            require!(!(rules.exact && today.denies_unknown) || report.fault(here, owner, Fault::Claims));
        }
    });
    true
}

const fn field(
    old: &Field,
    new: &Field,
    above: &Place<'_>,
    rules: Rules,
    report: &mut Report,
) -> bool {
    let step = Step::Field(old.name);
    require!(shape(
        old.shape,
        new.shape,
        Some(above),
        step,
        rules,
        report
    ));
    let here = &Place {
        above: Some(above),
        shape: new.shape,
        step,
    };
    each!(_index, alias in old.aliases => {
        require!(new.answers_to(alias) || report.fault(here, rules.owner, Fault::AliasRemoved(alias)));
    });
    match (old.default, new.when_absent()) {
        (None, None) if rules.exact && new.aliases.len() > old.aliases.len() => {
            report.fault(here, rules.owner, Fault::Claims)
        }
        (None, Some(_)) if rules.exact => report.fault(here, rules.owner, Fault::Claims),
        (None, _) => true,
        (Some(was), Some(is)) if same(was, is) => {
            // `0` and `None` are both defaults, but not the same value.
            let alike = match (old.shape, new.shape.resolved()) {
                (Shape::Int { .. }, Shape::Int { .. })
                | (Shape::Set(_), Shape::Seq(_))
                | (Shape::Up(_), _) => true,
                (Shape::Struct(_) | Shape::Enum(_), Shape::Struct(_) | Shape::Enum(_)) => true,
                (old, new) => same(word(old), word(new)),
            };
            alike || report.fault(here, rules.owner, Fault::Retyped(old.shape, new.shape))
        }
        (Some(_), _) => report.fault(here, rules.owner, Fault::DefaultChanged),
    }
}

const fn reading<'a>(record: &'a Record, key: &str) -> Option<&'a Field> {
    each!(_index, field in record.fields => {
        if !field.flatten && field.answers_to(key) {
            return Some(field);
        }
    });
    None
}

const fn nth_flattened(record: &Record, mut n: usize) -> Option<&Field> {
    each!(_index, field in record.fields => {
        match (field.flatten, n) {
            (true, 0) => return Some(field),
            (true, _) => n -= 1,
            (false, _) => {}
        }
    });
    None
}

const fn is_new(field: &Field, locked: &Record) -> bool {
    !any!(old in locked.fields => !old.flatten && field.answers_to(old.name))
}

const fn may_be_absent(field: &Field) -> bool {
    match (field.flatten, field.shape.resolved()) {
        (false, _) => field.when_absent().is_some(),
        (true, Shape::Option(_) | Shape::Map(..)) => true,
        (true, Shape::Struct(record)) => !any!(field in record.fields => !may_be_absent(field)),
        (true, _) => false,
    }
}

/// Compares what concerns all of an enum's variants.
pub(super) const fn layout(
    locked: &Enum,
    today: &Enum,
    here: &Place<'_>,
    rules: Rules,
    report: &mut Report,
) -> bool {
    let change = match (locked.tagging, today.tagging) {
        (Tagging::Flat { tag: old }, Tagging::Flat { tag })
        | (Tagging::Adjacent { tag: old, .. }, Tagging::Adjacent { tag, .. })
            if !same(old, tag) =>
        {
            "the tag was changed"
        }
        (Tagging::Adjacent { content: old, .. }, Tagging::Adjacent { content, .. })
            if !same(old, content) =>
        {
            "the content key was changed"
        }
        (Tagging::Flat { .. }, Tagging::Flat { .. })
        | (Tagging::Adjacent { .. }, Tagging::Adjacent { .. })
        | (Tagging::External, Tagging::External)
        | (Tagging::Untagged, Tagging::Untagged)
        | (Tagging::Bare, Tagging::Bare) => "",
        (Tagging::External, _) if today.version_key.is_some() => {
            "the layout was changed from external, which `#[event(external)]` keeps"
        }
        _ => "the layout was changed",
    };
    let keeps_fallback = match (locked.fallback, today.fallback) {
        (Fallback::Error, Fallback::Error) | (Fallback::Unknown, Fallback::Unknown) => true,
        (Fallback::Other(old), Fallback::Other(new)) => {
            today.variants[new].answers_to(locked.variants[old].name)
        }
        (Fallback::Error, _) => {
            !rules.exact && !any!(variant in locked.variants => variant.untagged)
        }
        _ => false,
    };
    let change = match (locked.version_key, today.version_key) {
        _ if !change.is_empty() => change,
        (Some(old), Some(new)) if !same(old, new) => "the version key was changed",
        _ if today.denies_unknown != locked.denies_unknown
            && (today.denies_unknown || rules.exact) =>
        {
            "`deny_unknown_fields` was changed"
        }
        _ if !keeps_fallback => "the variant that takes unknown kinds was changed or removed",
        _ => return true,
    };
    report.fault(here, rules.owner, Fault::Layout(change))
}

const fn kinds(
    locked: &Enum,
    today: &Enum,
    here: &Place<'_>,
    rules: Rules,
    report: &mut Report,
) -> bool {
    let owner = if today.version_key.is_some() {
        Owner::Versioned(2)
    } else {
        Owner::Plain
    };
    let buffered = rules.buffered
        || (today.version_key.is_none() && !matches!(today.tagging, Tagging::External));
    let rules = Rules {
        owner,
        buffered,
        ..rules
    };
    require!(layout(locked, today, here, rules, report));

    // serde tries the tagged variants, and then each untagged one in order.
    let (old_tagged, new_tagged) = (count_tagged(locked), count_tagged(today));
    let has_untagged = old_tagged < locked.variants.len();
    each!(index, old in locked.variants => {
        let at = if old.untagged { Some(new_tagged + index - old_tagged) } else { find(today, old.name, index) };
        let new = match at {
            Some(at) if at < today.variants.len() => &today.variants[at],
            _ => return report.fault(here, owner, Fault::VariantRemoved(old.name)),
        };
        let rules = Rules { exact: rules.exact || (has_untagged && index + 1 < locked.variants.len()), buffered: buffered || has_untagged, owner };
        let step = if old.untagged { Step::Index(index - old_tagged) } else { Step::Variant(old.name) };
        each!(number, _version in old.versions => {
            let owner = if today.version_key.is_some() { Owner::Versioned(old.newest() + 1) } else { owner };
            require!(version((old, new), number, today, here, step, Rules { owner, ..rules }, report));
        });
    });
    let may_claim = (has_untagged && new_tagged > old_tagged)
        || (rules.exact && today.variants.len() > locked.variants.len());
    !may_claim || report.fault(here, owner, Fault::Claims)
}

const fn count_tagged(kinds: &Enum) -> usize {
    let mut count = 0;
    each!(_index, variant in kinds.variants => { count += !variant.untagged as usize; });
    count
}

/// The index of the tagged variant that answers to `name`. The search starts at `hint`.
pub(super) const fn find(kinds: &Enum, name: &str, hint: usize) -> Option<usize> {
    each!(step, _variant in kinds.variants => {
        let index = (hint + step) % kinds.variants.len();
        if !kinds.variants[index].untagged && kinds.variants[index].answers_to(name) {
            return Some(index);
        }
    });
    None
}

/// Compares the version at `index` of a locked variant with today's, in the enum `kinds`.
pub(super) const fn version(
    (old, new): (&Variant, &Variant),
    index: usize,
    kinds: &Enum,
    above: &Place<'_>,
    step: Step<'_>,
    rules: Rules,
    report: &mut Report,
) -> bool {
    let here = &Place {
        above: Some(above),
        shape: &Shape::Unit,
        step,
    };
    each!(_index, alias in old.aliases => {
        require!(new.answers_to(alias) || report.fault(here, rules.owner, Fault::AliasRemoved(alias)));
    });
    if index >= new.versions.len() {
        return report.fault(here, rules.owner, Fault::VersionRemoved(index as u32 + 1));
    }
    let (
        Version {
            shape: locked,
            unit: was_unit,
            ..
        },
        Version {
            shape: today,
            unit: is_unit,
            ..
        },
    ) = (old.versions[index], new.versions[index]);
    // Only foldlog's reader, and serde's for a flat enum, take a unit variant for one with no fields.
    let takes_unit_for_empty = matches!(kinds.tagging, Tagging::Flat { .. })
        || (kinds.version_key.is_some() && matches!(today, Shape::Struct(_)));
    match (locked, today) {
        _ if was_unit && is_unit => true,
        _ if was_unit != is_unit && !takes_unit_for_empty => report.fault(
            here,
            rules.owner,
            Fault::Retyped(
                if was_unit { &Shape::Unit } else { locked },
                if is_unit { &Shape::Unit } else { today },
            ),
        ),
        // The variant's own fields, whose fix goes on the variant.
        (Shape::Struct(locked), Shape::Struct(fields)) => {
            let locked = Record {
                denies_unknown: locked.denies_unknown || (was_unit && fields.denies_unknown),
                ..*locked
            };
            record(
                &locked,
                fields,
                &Place {
                    above: Some(above),
                    shape: today,
                    step,
                },
                rules,
                report,
            )
        }
        _ => shape(locked, today, Some(above), step, rules, report),
    }
}
