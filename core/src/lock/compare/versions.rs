//! Compares the versions of a locked variant with today's.

use super::{Comparison, Context, fields, keys, shape, structure};
use crate::lock::harmless::{BUFFERED, Change, DEFAULTED, INLINE, SHARED, TAKEN};
use crate::lock::path::Step;
use crate::lock::report::{Fault, Owner, Report};
use crate::shape::{Detail, Enum, Field, Shape, Struct, Tagging, Variant, Version, same};

/// Compares the version at `index` of a locked variant with today's, in the enum `kinds`.
pub(in crate::lock) const fn version(
    (old, new): (&Variant, &Variant),
    index: usize,
    kinds: &Enum,
    (above, step): (&Comparison<'_>, Step<'_>),
    context: Context<'_>,
    report: &mut Report<'_>,
) {
    let context = match (new.untagged, keys::has_inline_payloads(kinds)) {
        (true, _) if kinds.version_key.is_none() => context,
        (true, _) | (false, true) => context.with(INLINE),
        (false, false) => context.apart(),
    };
    let locked = &old.versions[index];
    let mut here = Comparison {
        above: Some(above),
        shape: &Shape::Unit,
        step,
        state: (locked.shape, context),
    };
    if index >= new.versions.len() {
        return here.refuse(Fault::VersionRemoved(index as u32 + 1), report);
    }
    let today = &new.versions[index];
    if index + 1 == old.versions.len() && new.versions.len() > old.versions.len() {
        here.allow(
            Change::NewVersion,
            context,
            Fault::Layout("it has a new version"),
            report,
        );
    }
    later_keys(old.versions, today, &here, report);

    let is_strict = matches!(today.shape, Shape::Struct(fields) if fields.denies_unknown);
    let no_fields = Shape::Struct(Struct {
        fields: &[],
        denies_unknown: is_strict,
    });
    if locked.unit != today.unit {
        let fault = Fault::Retyped(
            if locked.unit {
                &Shape::Unit
            } else {
                locked.shape
            },
            if today.unit {
                &Shape::Unit
            } else {
                today.shape
            },
        );
        // Only foldlog's reader, and serde's for a flat enum, take a unit variant for one with no fields.
        let is_flat = matches!(kinds.tagging, Tagging::Flat { .. }) && !new.untagged;
        if !(is_flat || (kinds.version_key.is_some() && matches!(today.shape, Shape::Struct(_)))) {
            return here.refuse(fault, report);
        }
        let is_shared = is_strict && keys::has_flattened(context.neighbors);
        here.allow(
            Change::UnitToFields,
            context.with_if(is_shared, SHARED),
            fault,
            report,
        );
    }
    if locked.unit {
        here.state.0 = &no_fields;
    }
    match (here.state.0.resolved(), today.shape) {
        _ if locked.unit && today.unit => {}
        // The variant's own fields, whose fix goes on the variant.
        (Shape::Struct(_), Shape::Struct(fields)) => {
            let before = if index > 0 {
                Some(&new.versions[index - 1])
            } else {
                None
            };
            here.shape = today.shape;
            structure(
                fields,
                Some(&Origins {
                    locked,
                    today,
                    before,
                }),
                &here,
                report,
            );
        }
        (payload, _) => {
            if let (Shape::Struct(_), Some(Detail::Unordered)) = (payload, locked.shape.detail()) {
                here.allow(
                    Change::FieldOrder,
                    context,
                    Fault::Layout("its fields were moved into a struct"),
                    report,
                );
            }
            let context = context.with_if(today.adds_keyless, DEFAULTED);
            shape(
                here.state.0,
                today.shape,
                (Some(above), step),
                context,
                report,
            );
        }
    }
}

/// A reader refuses a key that only a later version has. So a key that is newly one of those must
/// not be in the stored events of this version.
const fn later_keys(
    shipped: &[Version],
    today: &Version,
    here: &Comparison<'_>,
    report: &mut Report<'_>,
) {
    let (locked, context) = here.state;
    let ([_, ..], Shape::Struct(fields)) = (today.later, locked.resolved()) else {
        return;
    };
    let stored = fields::neighbors(fields, None, context);
    if !keys::has_flattened(Some(&stored)) {
        return;
    }
    each!(_index, later in today.later => {
        let (key, index) = (later.0, later.1 as usize - 1);
        let has_shipped = index < shipped.len()
            && matches!(shipped[index].shape.resolved(), Shape::Struct(fields) if keys::reader_of(fields, key).is_some());
        if !has_shipped && keys::is_taken(key, Some(&stored)) {
            here.allow(Change::NewVersion, context.with(TAKEN), Fault::NewKey(key), report);
        }
    });
}

/// Where a version's fields get their values in older events.
pub(in crate::lock) struct Origins<'a> {
    locked: &'a Version,
    pub(super) today: &'a Version,
    /// Today's previous version.
    before: Option<&'a Version>,
}

impl Origins<'_> {
    /// Checks that `new` has the origin of `old`, and returns whether this version added the field.
    pub(super) const fn compare(
        &self,
        old: &Field,
        new: &Field,
        here: &Comparison<'_>,
        report: &mut Report<'_>,
    ) -> bool {
        let Some(before) = self.before else {
            return false;
        };
        let (was, is) = (source(self.locked, old.name), source(self.today, new.name));
        let is_same = match (was, is, before.shape) {
            (None, None, _) => true,
            (Some(was), Some(is), _)
                if same(was, is) || (same(was, old.name) && same(is, new.name)) =>
            {
                true
            }
            (Some(was), Some(is), Shape::Struct(before)) => {
                matches!(fields::counterpart(before, was), Some(at) if same(before.fields[at].name, is))
            }
            _ => false,
        };
        if !is_same {
            here.refuse(Fault::OriginChanged(old.name), report);
        }
        was.is_none()
    }
}

/// The key that the field `name` had in the version before, or `None` if this version added it.
const fn source<'a>(version: &Version, name: &'a str) -> Option<&'a str> {
    each!(_index, origin in version.origins => {
        if same(origin.0, name) {
            return origin.1;
        }
    });
    Some(name)
}

/// Compares a struct that has come to derive `EventSourced` with its first version.
pub(super) const fn first_of_struct(today: &Enum, here: &Comparison<'_>, report: &mut Report<'_>) {
    let (locked, faults) = (here.state.0, report.count());
    let (
        Some(key),
        [
            Variant {
                versions: [first, ..],
                ..
            },
        ],
    ) = (today.version_key, today.variants)
    else {
        return here.refuse(Fault::Retyped(locked, here.shape), report);
    };
    new_key(key, here, report);
    let context = Context {
        owner: Owner::Versioned(2),
        ..read_by_foldlog(here.state.1)
    };
    let here = &Comparison {
        state: (locked, context),
        ..*here
    };
    match first.shape {
        _ if report.count() > faults => {}
        Shape::Struct(fields) => {
            later_keys(&[], first, here, report);
            structure(fields, None, here, report);
        }
        _ => here.refuse(Fault::Retyped(locked, first.shape), report),
    }
}

/// The type at `here` is newly read by foldlog, or has another version key.
pub(super) const fn new_key(key: &str, here: &Comparison<'_>, report: &mut Report<'_>) {
    let (locked, context) = here.state;
    let neighbors = context.neighbors;
    let is_taken = keys::may_hold(locked, key) || keys::is_taken(key, neighbors);
    let context = context
        .with_if(is_taken, TAKEN)
        .with_if(!keys::may_share_keys(locked, neighbors), SHARED);
    here.allow(
        Change::VersionKey,
        context,
        Fault::Layout("it has gained a version key"),
        report,
    );
}

/// The context inside a type that serde read before. foldlog's reader needs the type's text, and
/// where serde_json cannot give that, makes it from a `Value`.
pub(super) const fn read_by_foldlog(context: Context<'_>) -> Context<'_> {
    Context {
        through_value: context.through_value || context.hazards & (BUFFERED | INLINE) != 0,
        ..context
    }
}
