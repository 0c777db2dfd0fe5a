//! Compares a locked enum with today's.

use super::fields::{nth_name, strictness};
use super::keys;
use super::versions::{self, version};
use super::{Comparison, Context, STRICTEST, fits, rivals};
use crate::lock::harmless::{BUFFERED, Change, DEFAULTED, TAKEN};
use crate::lock::path::Step;
use crate::lock::report::{Fault, Owner, Report};
use crate::shape::{Enum, Fallback, Tagging, Variant, any, same};

/// Compares what concerns all of an enum's variants.
pub(in crate::lock) const fn layout(
    locked: &Enum,
    today: &Enum,
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let change = match (locked.tagging, today.tagging) {
        _ if locked.numeric_tag != today.numeric_tag => Some("`numeric_tag` was added or removed"),
        (Tagging::Flat { tag: old }, Tagging::Flat { tag })
        | (Tagging::Adjacent { tag: old, .. }, Tagging::Adjacent { tag, .. })
            if !same(old, tag) =>
        {
            Some("the tag was changed")
        }
        (Tagging::Adjacent { content: old, .. }, Tagging::Adjacent { content, .. })
            if !same(old, content) =>
        {
            Some("the content key was changed")
        }
        (Tagging::Flat { .. }, Tagging::Flat { .. })
        | (Tagging::Adjacent { .. }, Tagging::Adjacent { .. })
        | (Tagging::External, Tagging::External)
        | (Tagging::Untagged, Tagging::Untagged)
        | (Tagging::Bare, Tagging::Bare) => None,
        (Tagging::External, _) if today.version_key.is_some() => {
            Some("the layout was changed from external, which `#[event(external)]` keeps")
        }
        _ => Some("the layout was changed"),
    };
    if let Some(change) = change {
        return here.refuse(Fault::Layout(change), report);
    }
    let context = here.state.1;
    match (locked.version_key, today.version_key) {
        (None, None) => {}
        (Some(old), Some(new)) if same(old, new) => {}
        (Some(_), Some(_)) if matches!(context.owner, Owner::Kind(_)) || locked.is_versioned() => {
            here.refuse(Fault::Layout("the version key was changed"), report);
        }
        (_, Some(key)) => versions::new_key(key, here, report),
        (Some(_), None) => {
            let change = "it no longer derives `EventSourced`, and serde's own derive reads less";
            here.refuse(Fault::Layout(change), report);
        }
    }
    strictness(locked.denies_unknown, today.denies_unknown, here, report);
    let fault = Fault::Layout("the variant that takes unknown kinds was changed or removed");
    match (locked.fallback, today.fallback) {
        (Fallback::Error, Fallback::Error) | (Fallback::Unknown, Fallback::Unknown) => {}
        (Fallback::Other(old), Fallback::Other(new))
            if today.variants[new].answers_to(locked.variants[old].name) => {}
        (Fallback::Error, _) => {
            let context = context.with(rivals(None, contestants(locked), context.neighbors));
            here.allow(
                Change::NewFallback,
                context,
                Fault::Layout("it now takes unknown kinds"),
                report,
            );
        }
        _ => here.refuse(fault, report),
    }
}

/// Compares a nested enum, or a struct with versions.
pub(super) const fn all(
    locked: &Enum,
    today: &Enum,
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let is_serdes = today.version_key.is_none();
    let mut context = here.state.1;
    context.owner = if is_serdes {
        Owner::Plain
    } else {
        Owner::Versioned(2)
    };
    let here = &Comparison {
        state: (here.state.0, context),
        ..*here
    };
    let faults = report.count();
    layout(locked, today, here, report);
    // serde tries the tagged variants, and then each untagged one in order.
    let (old_tagged, new_tagged) = (count_tagged(locked), count_tagged(today));
    let has_untagged = old_tagged < locked.variants.len();
    if report.count() > faults {
        return;
    } else if has_untagged && locked.version_key.is_none() && !is_serdes {
        let change =
            "it now derives `EventSourced`, whose untagged variant takes only objects with no tag";
        return here.refuse(Fault::Layout(change), report);
    } else if is_serdes && !has_untagged && new_tagged < today.variants.len() {
        let change = "a first untagged variant makes serde buffer the others, and then read less";
        return here.refuse(Fault::Layout(change), report);
    }

    if locked.version_key.is_none() && !is_serdes {
        context = versions::read_by_foldlog(context);
    }
    let is_direct = matches!(today.tagging, Tagging::External) && !has_untagged;
    context = context.with_if(is_serdes && !is_direct, BUFFERED);
    // An enum's derived default is a unit variant.
    if !matches!(today.tagging, Tagging::Bare) {
        context = context.without(DEFAULTED);
    }
    let of_tagged = context.with(rivals(None, contestants(locked), context.neighbors));
    each!(index, old in locked.variants => {
        let (at, step) = match old.untagged {
            true => (Some(new_tagged + index - old_tagged), Step::Index(index - old_tagged)),
            false => (counterpart(today, old.name, index), Step::Variant(old.name)),
        };
        match at {
            Some(at) if at < today.variants.len() => {
                let (new, later) = (&today.variants[at], locked.variants.split_at(index + 1).1);
                let mut context = if old.untagged {
                    context.with(rivals(Some(new), later, context.neighbors))
                } else {
                    of_tagged
                };
                if !is_serdes {
                    context.owner = Owner::Versioned(old.newest() + 1);
                }
                let faults = report.count();
                if !old.untagged {
                    names((locked, old), (today, at), context, here, report);
                }
                each!(number, _version in old.versions => {
                    version((old, new), number, today, (here, step), context, report);
                });
                if old.untagged && report.count() == faults && has_moved(old, today, at, here) {
                    here.refuse(Fault::Layout("an untagged variant seems to have another before it now"), report);
                }
            }
            _ => here.refuse(Fault::VariantRemoved(old.name), report),
        }
    });

    let untagged_end = new_tagged + locked.variants.len() - old_tagged;
    each!(index, new in today.variants => {
        if index >= untagged_end {
            here.allow(Change::NewVariant, context, Fault::NewVariant(""), report);
        } else if !new.untagged && is_new(locked, today, index) {
            let mut is_taken = false;
            let mut nth = 0;
            while let Some(name) = nth_name(new.name, new.aliases, nth) {
                is_taken |= is_name_taken(locked, name, context);
                nth += 1;
            }
            here.allow(Change::NewVariant, of_tagged.with_if(is_taken, TAKEN), Fault::NewVariant(new.name), report);
        }
    });
}

/// Whether the untagged variant `old` may have moved past `at`. Untagged variants have no name on
/// the wire, so this is assumed if the one at `at` differs from `old` and a later one reads it.
const fn has_moved(old: &Variant, today: &Enum, at: usize, here: &Comparison<'_>) -> bool {
    const fn reads(new: &Variant, old: &Variant, here: &Comparison<'_>, hazards: u16) -> bool {
        let (old, new) = (&old.versions[0], &new.versions[0]);
        old.unit == new.unit && fits(old.shape, new.shape, here, hazards)
    }
    any!(later in today.variants.split_at(at + 1).1 => reads(later, old, here, 0))
        && !reads(&today.variants[at], old, here, STRICTEST)
}

/// Checks that the tagged variant at `at` is given the names of `old`, and none that meant
/// something else.
pub(in crate::lock) const fn names(
    (locked, old): (&Enum, &Variant),
    (today, at): (&Enum, usize),
    context: Context<'_>,
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let new = &today.variants[at];
    if old.aliases.is_empty() && new.aliases.is_empty() {
        return;
    }
    each!(_index, alias in old.aliases => {
        if !new.answers_to(alias) {
            report.fault(here, context.owner, Fault::AliasRemoved(alias), None);
        } else if same(alias, old.name) && matches!(reader_of(today, alias), Some(reader) if reader == at) {
            report.fault(here, context.owner, Fault::NameMoved(alias), None);
        }
    });
    let mut index = 0;
    while let Some(name) = nth_name(new.name, new.aliases, index) {
        // An alias that an earlier variant answers to as well has no effect.
        let is_read = index == 0 || matches!(reader_of(today, name), Some(reader) if reader == at);
        let owner = reader_of(locked, name);
        // After a merge of two branches, the file may hold one variant under both of its names.
        let is_own = old.answers_to(name)
            || matches!(owner, Some(owner) if locked.variants[owner].answers_to(old.name));
        if is_read && !is_own {
            let context = context.with_if(is_name_taken(locked, name, context), TAKEN);
            let fault = match owner {
                Some(_) => Fault::MergedVariants(old.name, name),
                None => Fault::NewVariant(name),
            };
            here.allow(Change::NewName, context, fault, report);
        }
        index += 1;
    }
}

const fn is_name_taken(locked: &Enum, name: &str, context: Context<'_>) -> bool {
    reader_of(locked, name).is_some()
        || (matches!(locked.tagging, Tagging::External) && keys::is_taken(name, context.neighbors))
}

const fn is_new(locked: &Enum, today: &Enum, index: usize) -> bool {
    !any!(old in locked.variants => !old.untagged
        && today.variants[index].answers_to(old.name)
        && matches!(counterpart(today, old.name, index), Some(at) if at == index))
}

/// The variants among which serde tries the untagged ones on any value that the others fail to
/// read. An event type has none, since the tag alone decides its kind.
const fn contestants(kinds: &Enum) -> &'static [Variant] {
    match kinds.version_key {
        Some(_) => &[],
        None => kinds.variants,
    }
}

const fn count_tagged(kinds: &Enum) -> usize {
    let mut count = 0;
    each!(_index, variant in kinds.variants => { count += !variant.untagged as usize; });
    count
}

/// The index of the tagged variant that is called `name`, or else has it as an alias. The search
/// starts at `hint`.
pub(in crate::lock) const fn counterpart(today: &Enum, name: &str, hint: usize) -> Option<usize> {
    each!(step, _variant in today.variants => {
        let index = (hint + step) % today.variants.len();
        if same(today.variants[index].name, name) && !today.variants[index].untagged {
            return Some(index);
        }
    });
    reader_of(today, name)
}

/// The index of the variant that serde gives `name` to, which is the first that answers to it.
pub(in crate::lock) const fn reader_of(kinds: &Enum, name: &str) -> Option<usize> {
    each!(index, variant in kinds.variants => {
        if !variant.untagged && variant.answers_to(name) {
            return Some(index);
        }
    });
    None
}
