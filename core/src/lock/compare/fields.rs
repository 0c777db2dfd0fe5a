//! Compares a locked struct with today's.

use super::{Rules, shape};
use crate::lock::path::{Place, Step};
use crate::lock::report::{Fault, Report, word};
use crate::shape::{Field, Record, Shape, Tagging, any, same};

pub(in crate::lock) const fn record(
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
    if flattened > 0
        && let Some(key) = key_taken_from(locked, today)
    {
        return report.fault(here, owner, Fault::Shadows(key));
    }
    if today.fields.len() == locked.fields.len() {
        return true;
    }
    let mut seen = 0;
    each!(_index, new in today.fields => {
        seen += new.flatten as usize;
        if if new.flatten { seen > flattened } else { is_new(new, locked) } {
            require!(may_be_absent(new) || report.fault(here, owner, Fault::Added(new.name)));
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
            let alike = match (old.shape.resolved(), new.shape.resolved()) {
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

/// A key that one field has gained, and that stored events hold for a flattened one.
const fn key_taken_from<'a>(locked: &Record, today: &'a Record) -> Option<&'a str> {
    let (all, mut flattened) = (&Shape::Struct(*locked), 0);
    each!(_index, new in today.fields => {
        let before = if new.flatten { nth_flattened(locked, flattened) } else { None };
        flattened += new.flatten as usize;
        let taken = match before {
            Some(before) => gained(new.shape, before.shape, all),
            None if !new.flatten => gained_by(new, &Shape::Unit, all),
            None => gained(new.shape, &Shape::Unit, all),
        };
        if taken.is_some() {
            return taken;
        }
    });
    None
}

/// A key of `today` that `before` lacked, and that a flattened field of the struct `all` reads.
const fn gained(today: &Shape, before: &Shape, all: &Shape) -> Option<&'static str> {
    match today.resolved() {
        Shape::Option(inner) => return gained(inner, before, all),
        Shape::Struct(record) => each!(_index, field in record.fields => {
            let key = if field.flatten { gained(field.shape, before, all) } else { gained_by(field, before, all) };
            if key.is_some() {
                return key;
            }
        }),
        Shape::Enum(kinds)
            if !matches!(kinds.tagging, Tagging::External | Tagging::Adjacent { .. }) =>
        {
            each!(_index, variant in kinds.variants => {
                each!(_index, version in variant.versions => {
                    if let Some(key) = gained(version.shape, before, all) {
                        return Some(key);
                    }
                });
            })
        }
        _ => {}
    }
    None
}

const fn gained_by(field: &Field, before: &Shape, all: &Shape) -> Option<&'static str> {
    let (mut key, mut aliases) = (field.name, field.aliases);
    loop {
        let was_named = matches!(all, Shape::Struct(all) if reading(all, key).is_some());
        if !was_named && !before.has_key(key) && (all.has_key(key) || all.takes_any_key()) {
            return Some(key);
        }
        let [next, rest @ ..] = aliases else {
            return None;
        };
        (key, aliases) = (next, rest);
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
