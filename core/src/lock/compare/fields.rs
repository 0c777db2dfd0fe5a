//! Compares a locked struct with today's.

use super::keys::{self, DEPTH, Neighbors, reader_of};
use super::versions::Origins;
use super::{Comparison, Context, shape};
use crate::lock::harmless::{BUFFERED, Change, DEFAULTED, INLINE, OBJECT, SHARED, TAKEN};
use crate::lock::path::Step;
use crate::lock::report::{Fault, Report};
use crate::shape::{Detail, Field, Shape, Struct, any, same};

/// Compares the struct that is locked at `here` with `today`. A variant's fields have `origins`.
pub(in crate::lock) const fn structure(
    today: &Struct,
    origins: Option<&Origins<'_>>,
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let (Shape::Struct(locked), context) = (here.state.0.resolved(), here.state.1) else {
        panic!("the caller has found a struct")
    };
    strictness(locked.denies_unknown, today.denies_unknown, here, report);
    let has_order = matches!(here.state.0.detail(), Some(Detail::Ordered));
    let (mut flattened, mut missing, mut is_reordered) = (0, 0, false);
    let mut may_have_more = today.fields.len() != locked.fields.len();
    each!(index, old in locked.fields => {
        if old.flatten {
            let is_added = matches!(origins, Some(origins) if origins.today.adds_keyless);
            let neighbors = neighbors(locked, Some(index), context);
            let context = Context { neighbors: Some(&neighbors), ..context };
            let context = context.with(BUFFERED | INLINE).with_if(is_added, DEFAULTED);
            match nth_flattened(today, flattened) {
                Some(new) => shape(old.shape, new.shape, (Some(here), Step::Same), context, report),
                None => here.refuse(Fault::Layout("a field is no longer flattened, or was removed"), report),
            }
            flattened += 1;
        } else if let Some(at) = counterpart(today, old.name) {
            let is_added = matches!(origins, Some(origins) if origins.compare(old, &today.fields[at], here, report));
            field(old, &today.fields[at], context.apart().with_if(is_added, DEFAULTED), here, report);
            names((locked, old), (today, at), here, report);
            may_have_more |= !today.fields[at].aliases.is_empty();
            is_reordered |= has_order && at != index;
        } else {
            let fault = match nth_new(locked, today, missing) {
                Some(new) => Fault::Renamed(old.name, new.name),
                None => Fault::Removed(old.name),
            };
            here.refuse(fault, report);
            missing += 1;
        }
    });
    if may_have_more || missing > 0 {
        additions(locked, today, (flattened, missing), here, report);
    }
    if is_reordered {
        here.allow(
            Change::FieldOrder,
            context,
            Fault::Layout("its fields were reordered"),
            report,
        );
    }
}

/// Compares the `deny_unknown_fields` of a struct or an enum.
pub(super) const fn strictness(
    was: bool,
    is: bool,
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let fault = Fault::Layout("`deny_unknown_fields` was changed");
    match (was, is) {
        (false, true) => here.refuse(fault, report),
        (true, false) => here.allow(Change::AllowsUnknown, here.state.1, fault, report),
        _ => {}
    }
}

/// The fields of `locked` other than `own`, and those of the structs that it is flattened into.
pub(super) const fn neighbors<'a>(
    locked: &'a Struct,
    own: Option<usize>,
    context: Context<'a>,
) -> Neighbors<'a> {
    Neighbors {
        fields: locked.fields,
        own,
        denies_unknown: locked.denies_unknown,
        outer: context.neighbors,
    }
}

const fn field(
    old: &Field,
    new: &Field,
    context: Context<'_>,
    above: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let (step, faults) = (Step::Field(old.name), report.count());
    let inside = context.with_if(old.default.is_some(), DEFAULTED);
    shape(old.shape, new.shape, (Some(above), step), inside, report);
    let here = Comparison {
        above: Some(above),
        shape: new.shape,
        step,
        state: (old.shape, context),
    };
    match (old.default, new.when_absent()) {
        (None, None) => {}
        // An `Option` has a default of its own, so a change of type is not reported twice.
        _ if report.count() > faults => {}
        (None, Some(_)) => here.allow(Change::NewDefault, context, Fault::DefaultChanged, report),
        (Some(was), Some(is)) if same(was, is) => {}
        (Some(_), _) => here.refuse(Fault::DefaultChanged, report),
    }
}

/// Checks that the field at `at` is given the keys of `old`, and none that meant something else.
const fn names(
    (locked, old): (&Struct, &Field),
    (today, at): (&Struct, usize),
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let (new, context) = (&today.fields[at], here.state.1);
    if old.aliases.is_empty() && new.aliases.is_empty() {
        return;
    }
    each!(_index, alias in old.aliases => {
        if !new.answers_to(alias) {
            let here = Comparison { above: Some(here), step: Step::Field(old.name), ..*here };
            here.refuse(Fault::AliasRemoved(alias), report);
        } else if same(alias, old.name) && matches!(reader_of(today, alias), Some(reader) if reader == at) {
            here.refuse(Fault::NameMoved(alias), report);
        }
    });
    let mut index = 0;
    while let Some(key) = nth_name(new.name, new.aliases, index) {
        // An alias that an earlier field answers to as well has no effect.
        let is_read = index == 0 || matches!(reader_of(today, key), Some(reader) if reader == at);
        let owner = reader_of(locked, key);
        // After a merge of two branches, the file may hold one field under both of its names.
        let is_own = old.answers_to(key)
            || matches!(owner, Some(owner) if locked.fields[owner].answers_to(old.name));
        if is_read && !is_own {
            let is_taken = keys::is_taken(key, Some(&neighbors(locked, None, context)));
            let fault = match owner {
                Some(_) => Fault::Merged(old.name, key),
                None => Fault::NewKey(key),
            };
            here.allow(
                Change::NewName,
                context.with_if(is_taken, TAKEN),
                fault,
                report,
            );
        }
        index += 1;
    }
}

/// A name, and then each of its aliases.
pub(super) const fn nth_name<'a>(
    name: &'a str,
    aliases: &[&'a str],
    index: usize,
) -> Option<&'a str> {
    match index {
        0 => Some(name),
        _ if index <= aliases.len() => Some(aliases[index - 1]),
        _ => None,
    }
}

/// Checks today's new fields. It skips the first `flattened` flattened ones, which were compared
/// already, and the first `renamed` others, which were reported already.
const fn additions(
    locked: &Struct,
    today: &Struct,
    (mut flattened, mut renamed): (usize, usize),
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let context = here.state.1;
    let stored = neighbors(locked, None, context);
    // A struct that ignores unknown keys has always read the objects that have a new one.
    let context = context.without(if locked.denies_unknown { 0 } else { OBJECT });
    each!(index, new in today.fields => {
        let seen = if new.flatten { &mut flattened } else { &mut renamed };
        if !new.flatten && !is_new(locked, today, index) {
            // It has been compared.
        } else if *seen > 0 {
            *seen -= 1;
        } else if !keys::may_be_absent(new) {
            here.refuse(Fault::Added(new.name), report);
        } else if new.flatten {
            let is_taken = keys::declares_taken(new.shape, Some(&stored), DEPTH);
            let is_shared = is_shared(locked, today, index, context);
            let context = context.with_if(is_taken, TAKEN).with_if(is_shared, SHARED);
            here.allow(Change::NewFlattened, context, Fault::NewFlattened(new.name), report);
        } else {
            let is_taken = keys::is_any_taken(new.name, new.aliases, Some(&stored));
            here.allow(Change::NewField, context.with_if(is_taken, TAKEN), Fault::NewKey(new.name), report);
        }
    });
}

/// Whether a new flattened field, the one at `at`, makes any field see keys that are not its own.
const fn is_shared(locked: &Struct, today: &Struct, at: usize, context: Context<'_>) -> bool {
    let mut has_leftovers = keys::has_flattened(context.neighbors);
    each!(index, other in today.fields => {
        has_leftovers |= index != at && other.flatten && !keys::removes_its_keys(other.shape);
    });
    let host = &Shape::Struct(*locked);
    (has_leftovers && keys::reads_leftover_keys(today.fields[at].shape))
        // With its first flattened field, a struct stops removing its own keys.
        || (keys::removes_its_keys(host) && !keys::may_share_keys(host, context.neighbors))
}

/// The index of today's field that is called `name`, or else has it as an alias.
pub(super) const fn counterpart(today: &Struct, name: &str) -> Option<usize> {
    each!(index, field in today.fields => {
        if same(field.name, name) && !field.flatten {
            return Some(index);
        }
    });
    reader_of(today, name)
}

const fn is_new(locked: &Struct, today: &Struct, index: usize) -> bool {
    !any!(old in locked.fields => !old.flatten
        && today.fields[index].answers_to(old.name)
        && matches!(counterpart(today, old.name), Some(at) if at == index))
}

const fn nth_new<'a>(locked: &Struct, today: &'a Struct, mut n: usize) -> Option<&'a Field> {
    each!(index, field in today.fields => {
        match (!field.flatten && is_new(locked, today, index), n) {
            (true, 0) => return Some(field),
            (true, _) => n -= 1,
            (false, _) => {}
        }
    });
    None
}

const fn nth_flattened(structure: &Struct, mut n: usize) -> Option<&Field> {
    each!(_index, field in structure.fields => {
        match (field.flatten, n) {
            (true, 0) => return Some(field),
            (true, _) => n -= 1,
            (false, _) => {}
        }
    });
    None
}
