//! Compares a locked enum with today's.

use super::{Rules, record, shape};
use crate::lock::path::{Place, Step};
use crate::lock::report::{Fault, Owner, Report};
use crate::shape::{Enum, Fallback, Record, Shape, Tagging, Variant, Version, any, same};

pub(super) const VERSION_KEY_TAKES: &str =
    "it has gained a version key, which stored values may hold as data";

const fn takes_any_key(kinds: &Enum) -> bool {
    matches!(kinds.tagging, Tagging::Flat { .. } | Tagging::Bare)
        && any!(variant in kinds.variants => any!(version in variant.versions => version.shape.takes_any_key()))
}

/// Compares what concerns all of an enum's variants.
pub(in crate::lock) const fn layout(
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
        // A nested type may still choose another key while it has never written one.
        (Some(old), Some(new))
            if !same(old, new)
                && (matches!(rules.owner, Owner::Kind(_))
                    || locked.is_versioned()
                    || takes_any_key(locked)) =>
        {
            "the version key was changed"
        }
        (None, Some(_)) if rules.exact || takes_any_key(locked) => VERSION_KEY_TAKES,
        (Some(_), None) if !matches!(today.tagging, Tagging::External) => {
            "it no longer derives `EventSourced`, and serde's own derive reads less"
        }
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

pub(super) const fn kinds(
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
    if !has_untagged && new_tagged < today.variants.len() {
        let change = "a first untagged variant makes serde buffer the others, and then read less";
        return report.fault(here, owner, Fault::Layout(change));
    }
    each!(index, old in locked.variants => {
        let at = if old.untagged { Some(new_tagged + index - old_tagged) } else { find(today, old.name, index) };
        let new = match at {
            Some(at) if at < today.variants.len() => &today.variants[at],
            _ => return report.fault(here, owner, Fault::VariantRemoved(old.name)),
        };
        let rules = Rules { exact: rules.exact || (has_untagged && index + 1 < locked.variants.len()), buffered: buffered || has_untagged, owner };
        let step = if old.untagged { Step::Index(index - old_tagged) } else { Step::Variant(old.name) };
        require!(!rules.exact || new.versions.len() <= old.versions.len() || report.fault(here, owner, Fault::Claims));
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
pub(in crate::lock) const fn find(kinds: &Enum, name: &str, hint: usize) -> Option<usize> {
    each!(step, _variant in kinds.variants => {
        let index = (hint + step) % kinds.variants.len();
        if !kinds.variants[index].untagged && kinds.variants[index].answers_to(name) {
            return Some(index);
        }
    });
    None
}

/// Compares the version at `index` of a locked variant with today's, in the enum `kinds`.
pub(in crate::lock) const fn version(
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
    if let Some(key) = changed_origin(&old.versions[index], &new.versions[index]) {
        return report.fault(here, rules.owner, Fault::OriginChanged(key));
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

/// A locked key that is no longer added, renamed or kept as it was.
const fn changed_origin(locked: &Version, today: &Version) -> Option<&'static str> {
    each!(_index, old in locked.origins => {
        let is_same = any!(new in today.origins => same(old.0, new.0) && match (old.1, new.1) {
            (Some(old), Some(new)) => same(old, new),
            (old, new) => old.is_none() && new.is_none(),
        });
        // A field that is gone or renamed is reported as that.
        if !is_same && is_named(today.shape, old.0) {
            return Some(old.0);
        }
    });
    each!(_index, new in today.origins => {
        if is_named(locked.shape, new.0) && !any!(old in locked.origins => same(old.0, new.0)) {
            return Some(new.0);
        }
    });
    None
}

const fn is_named(shape: &Shape, key: &str) -> bool {
    matches!(shape, Shape::Struct(record) if any!(field in record.fields => !field.flatten && same(field.name, key)))
}
