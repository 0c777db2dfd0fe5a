//! The checks that `#[event(lock)]` has the compiler run.

#![allow(missing_docs)]

use super::compare::{self, Rules};
use super::path::{Place, Step};
use super::report::{Fault, Owner, Report};
use crate::event::schema::Schema;
use crate::shape::{Enum, Shape, same};

const fn rules(owner: Owner) -> Rules {
    Rules {
        owner,
        exact: false,
        buffered: false,
    }
}

const fn root(events: &Shape) -> (Place<'_>, &Enum) {
    match events.resolved() {
        Shape::Enum(kinds) => (
            Place {
                above: None,
                shape: events,
                step: Step::Same,
            },
            kinds,
        ),
        _ => panic!("the derive passes the shape of its events"),
    }
}

#[track_caller]
pub const fn hold_layout(events: &Shape, locked: &Enum) {
    let (here, today) = root(events);
    let mut report = Report::about("every kind", "", None);
    if !compare::layout(locked, today, &here, rules(Owner::Kind(0)), &mut report) {
        report.raise();
    }
}

/// Whether `events` still reads `locked.variants[kind].versions[version]`. `hint` is where that
/// kind probably stands today.
pub const fn fits(events: &Shape, locked: &Enum, kind: usize, version: usize, hint: usize) -> bool {
    check(events, locked, (kind, version, hint), &mut Report::new())
}

/// Fails the build with the reason why [`fits`] is false.
#[track_caller]
pub const fn explain(events: &Shape, locked: &Enum, kind: usize, version: usize, hint: usize) {
    let name = locked.variants[kind].name;
    let mut report = Report::about(
        if name.is_empty() {
            "the struct"
        } else {
            "kind"
        },
        name,
        Some(version as u32 + 1),
    );
    check(events, locked, (kind, version, hint), &mut report);
    report.raise();
}

const fn check(
    events: &Shape,
    locked: &Enum,
    (kind, version, hint): (usize, usize, usize),
    report: &mut Report,
) -> bool {
    let (here, today) = root(events);
    let old = &locked.variants[kind];
    let rules = rules(Owner::Kind(old.newest() + 1));
    match compare::find(today, old.name, hint) {
        Some(new) => compare::version(
            (old, &today.variants[new]),
            version,
            today,
            &here,
            Step::Same,
            rules,
            report,
        ),
        None => report.fault(&here, rules.owner, Fault::VariantRemoved(old.name)),
    }
}

#[track_caller]
pub const fn hold_envelope(schema: &Schema) {
    let (Some(lock), Some(envelope)) = (schema.lock, schema.envelope) else {
        return;
    };
    let mut rest = lock.envelopes;
    while let [(depth, locked), tail @ ..] = rest {
        if let (true, Shape::Struct(locked)) = (*depth == schema.depth(), locked) {
            let here = Place {
                above: None,
                shape: envelope.shape,
                step: Step::Same,
            };
            let mut report = Report::about("the envelope", "", None);
            if !compare::record(
                locked,
                envelope.record(),
                &here,
                rules(Owner::Envelope),
                &mut report,
            ) {
                report.raise();
            }
        }
        rest = tail;
    }
}

/// Whether these values of `FOLDLOG_FREEZE` and `CI` let a lock file be written.
pub const fn may_freeze(freeze: Option<&str>, ci: Option<&str>) -> bool {
    const fn is_set(variable: Option<&str>) -> bool {
        matches!(variable, Some(value) if !(value.is_empty() || same(value, "0") || same(value, "false")))
    }
    is_set(freeze) && !is_set(ci)
}
