//! The checks that `#[event(lock)]` has the compiler run.

#![allow(missing_docs)]

use super::compare::{self, Comparison, Context, Neighbors};
use super::path::Step;
use super::report::{Fault, MAX_LEN, Owner, Report, Subject};
use crate::event::nesting::Nested;
use crate::event::schema::Schema;
use crate::shape::{Enum, Field, PLAIN_FIELD, Shape, Variant, same};

const fn root<'a>(today: &'a Shape, locked: &'a Shape, context: Context<'a>) -> Comparison<'a> {
    Comparison {
        above: None,
        shape: today,
        step: Step::Same,
        state: (locked, context),
    }
}

const fn kinds(events: &Shape) -> &Enum {
    match events.resolved() {
        Shape::Enum(kinds) => kinds,
        _ => panic!("the derive passes the shapes of its events"),
    }
}

/// Whether `events` still has the layout that is `locked`.
pub const fn layout_fits(events: &Shape, locked: &Shape) -> bool {
    let mut report = Report::silent();
    layout(events, locked, &mut report);
    report.is_empty()
}

/// Whether `events` still reads the locked kind and version that have these indices. `hint` is where
/// that kind probably stands today.
pub const fn version_fits(
    events: &Shape,
    locked: &Shape,
    kind: usize,
    version: usize,
    hint: usize,
) -> bool {
    let mut report = Report::silent();
    entry(events, locked, (kind, version, hint), &mut report);
    report.is_empty()
}

/// Fails the build with a list of all that does not fit.
#[track_caller]
pub const fn refuse(events: &Shape, locked: &Shape, nested: &[Nested]) {
    let mut text = [0; MAX_LEN];
    let mut report = Report::new(Subject::Layout, &mut text);
    layout(events, locked, &mut report);
    let mut kind = 0;
    while kind < kinds(locked).variants.len() {
        let variant = &kinds(locked).variants[kind];
        let today = successor(kinds(events), variant, 0);
        report.nested = match today {
            Some(index) => Nested::find(nested, index),
            None => None,
        };
        let name = match today {
            _ if !variant.untagged => variant.name,
            // The lock file has no name for the untagged kind.
            Some(index) => kinds(events).variants[index].name,
            None => "untagged",
        };
        let mut version = variant.versions.len();
        while version > 0 {
            report.subject = Subject::Version(name, version);
            version -= 1;
            entry(events, locked, (kind, version, 0), &mut report);
        }
        kind += 1;
    }
    report.finish();
}

const fn layout(events: &Shape, locked: &Shape, report: &mut Report<'_>) {
    let here = root(events, locked, Context::of(Owner::Kind(0)));
    compare::layout(kinds(locked), kinds(events), &here, report);
}

/// The index of today's kind that reads the lines of `old`. The search starts at `hint`.
const fn successor(today: &Enum, old: &Variant, hint: usize) -> Option<usize> {
    match old.untagged {
        true => today.untagged_kind(),
        false => compare::counterpart(today, old.name, hint),
    }
}

const fn entry(
    events: &Shape,
    locked: &Shape,
    (kind, version, hint): (usize, usize, usize),
    report: &mut Report<'_>,
) {
    let (shipped, today) = (kinds(locked), kinds(events));
    let old = &shipped.variants[kind];
    let context = Context::of(Owner::Kind(old.newest() + 1));
    let here = &root(events, locked, context);
    // What concerns the whole kind is reported once, with its newest version.
    let is_newest = version + 1 == old.versions.len();
    match successor(today, old, hint) {
        Some(at) => {
            if is_newest && !old.untagged {
                compare::names((shipped, old), (today, at), context, here, report);
            }
            compare::version(
                (old, &today.variants[at]),
                version,
                today,
                (here, Step::Same),
                context,
                report,
            );
        }
        None if is_newest => here.refuse(Fault::VariantRemoved(old.name), report),
        None => {}
    }
}

/// Fails the build unless the envelope still reads what its lock allows.
#[track_caller]
pub const fn check_envelope(schema: &Schema) {
    const ANY_KEY: Neighbors<'_> = Neighbors {
        fields: &[Field {
            flatten: true,
            ..PLAIN_FIELD
        }],
        own: None,
        denies_unknown: false,
        outer: None,
    };
    let (Some(lock), Some(envelope)) = (schema.lock, schema.envelope) else {
        return;
    };
    let mut context = Context::of(Owner::Envelope);
    // The derive has compared the envelope's keys with those that a flattened event declares.
    if envelope.field().flatten && is_open(envelope.inner) {
        context.neighbors = Some(&ANY_KEY);
    }
    let mut rest = lock.envelopes;
    while let [(depth, locked), tail @ ..] = rest {
        if *depth == schema.depth() && matches!(locked, Shape::Struct(_)) {
            let mut text = [0; MAX_LEN];
            let mut report = Report::new(Subject::Envelope, &mut text);
            compare::structure(
                envelope.as_struct(),
                None,
                &root(envelope.shape, locked, context),
                &mut report,
            );
            report.finish();
        }
        rest = tail;
    }
}

/// Whether the outermost object may have keys that no type declares.
const fn is_open(schema: &Schema) -> bool {
    match &schema.envelope {
        Some(envelope) => {
            compare::is_open(envelope.shape)
                || (envelope.field().flatten && is_open(envelope.inner))
        }
        None => compare::is_open(&Shape::Enum(*schema.kinds)),
    }
}

/// Whether these values of `FOLDLOG_FREEZE` and `CI` let a lock file be written.
pub const fn may_freeze(freeze: Option<&str>, ci: Option<&str>) -> bool {
    const fn is_set(variable: Option<&str>) -> bool {
        matches!(variable, Some(value) if !(value.is_empty() || same(value, "0") || same(value, "false")))
    }
    is_set(freeze) && !is_set(ci)
}
