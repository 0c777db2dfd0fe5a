//! Decides whether a sample still means what it meant when it was frozen.
//!
//! Today's events may have gained fields, versions and names since then, so the texts cannot just be
//! compared. Two tests take the place of that, and a sample must pass both:
//!
//! 1. The frozen reading is itself a stored line, of what was then the newest version. Read today, it
//!    must give the same events as the sample does. Later upcasters run on both and so cancel out,
//!    while a change to an earlier one affects only the sample.
//! 2. Where the version has not moved on, every value must still be written as it was, and be the
//!    same in memory. This finds the changes that affect both lines alike, such as a new format.

use std::collections::BTreeSet;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::known;
use super::reading::{Failure, Reading, Written, are_same, read_all};
use crate::codec;
use crate::event::EventSourced;
use crate::immutable::derived::InMemory;
use crate::shape::{Detail, Id, Shape};

/// How today's reading differs from a frozen one. The verdict on a whole is its parts' greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Same,
    /// It means the same, with fields or names that have been added since.
    Extended,
    /// It means the same, in a version that has been added since.
    Upcast,
    Changed,
}

/// What the shapes of a type say about the differences that are harmless.
#[derive(Default)]
pub(super) struct Allowances {
    version_keys: BTreeSet<&'static str>,
    /// Each alias of a field or a variant, with the name that it stands for.
    aliases: BTreeSet<(&'static str, &'static str)>,
    retired: BTreeSet<&'static str>,
    /// The fields that may be left out when they are written.
    optional: BTreeSet<&'static str>,
    /// Whether an array may be a set or a heap, whose order can differ from run to run.
    has_sets: bool,
    has_local_times: bool,
    visited: BTreeSet<&'static str>,
}

impl Allowances {
    pub(super) fn of<E: EventSourced>() -> Self {
        let mut allowances = Self::default();
        allowances.visit(E::SHAPE);
        allowances
    }

    fn visit(&mut self, shape: &Shape) {
        match *shape {
            Shape::Named(named) => {
                self.has_sets |= matches!(named.id, Id::Library(Detail::Unordered));
                if !matches!(named.id, Id::Type(name) if !self.visited.insert(name)) {
                    self.visit(named.shape());
                }
            }
            Shape::Known(name) => self.has_local_times |= name == known::LOCAL_TIME,
            Shape::Opaque(_) => self.has_sets = true,
            Shape::Set(inner) => {
                self.has_sets = true;
                self.visit(inner);
            }
            Shape::With(_, inner)
            | Shape::Option(inner)
            | Shape::Seq(inner)
            | Shape::Array(_, inner) => self.visit(inner),
            Shape::Map(key, value) => [key, value].into_iter().for_each(|it| self.visit(it)),
            Shape::Tuple(elements) => elements.iter().for_each(|it| self.visit(it)),
            Shape::Struct(structure) => {
                for field in structure.fields {
                    let aliases = field.aliases.iter().map(|alias| (*alias, field.name));
                    self.aliases.extend(aliases);
                    self.optional
                        .extend(field.when_absent().map(|_| field.name));
                    self.visit(field.shape);
                }
            }
            Shape::Enum(kinds) => {
                let version_key = kinds.version_key.filter(|_| kinds.is_versioned());
                self.version_keys.extend(version_key);
                for variant in kinds.variants {
                    let aliases = variant.aliases.iter().map(|alias| (*alias, variant.name));
                    self.aliases.extend(aliases);
                    if variant.retired {
                        self.retired.insert(variant.name);
                        self.retired.extend(variant.aliases);
                    }
                    variant.versions.iter().for_each(|it| self.visit(it.shape));
                }
            }
            _ => {}
        }
    }

    /// `today` is the [`Reading`] of `outcome`.
    pub(super) fn verdict<E: EventSourced>(
        &self,
        frozen: &Reading,
        outcome: &Result<Vec<E>, Failure>,
        today: &Reading,
    ) -> Verdict {
        let then = match (frozen, today) {
            (Reading::Events(then), _) => then,
            (Reading::Rejected(_), Reading::Rejected(_)) => return Verdict::Same,
            // An overflow panics in a debug build, and wraps in a release build.
            (Reading::Rejected(why), _) if why.ends_with("with overflow") => return Verdict::Same,
            (Reading::Rejected(_), _) => return Verdict::Changed,
        };
        let is_old = then.lines.iter().any(|line| is_old_version::<E>(line));
        let agrees = match (outcome, read_all::<E>(&then.lines)) {
            (Ok(events), Ok(again)) if are_same(events, &again) => true,
            // `then` needed no upcaster when it was frozen, so the one that rejects it is new.
            (Err(Failure::Rejected(_)), Err(Failure::Rejected(_))) => true,
            (Err(Failure::Panicked(_)), Err(Failure::Panicked(_))) => is_old,
            _ => then.one_way && (is_old || outcome.is_ok()),
        };
        match today {
            _ if !agrees => Verdict::Changed,
            Reading::Events(now) if !is_old => self.written(then, now),
            _ => Verdict::Upcast,
        }
    }

    fn written(&self, then: &Written, now: &Written) -> Verdict {
        // JSON that is nested too deeply for a `Value` is compared as text.
        let parse = |line: &str| serde_json::from_str(line).unwrap_or_else(|_| line.into());
        let [old, new] = [then, now]
            .map(|written| Vec::from_iter(written.lines.iter().map(|line| parse(line.get()))));
        match self.pairwise(&old, &new) {
            verdict @ (Verdict::Upcast | Verdict::Changed) => verdict,
            verdict => verdict.max(self.in_memory(&then.in_memory, &now.in_memory)),
        }
    }

    /// A value has changed if both its JSON and its `Debug` text have. The first alone changes with
    /// a dependency's features, and the second alone with a name in the source.
    fn in_memory(&self, then: &[InMemory], now: &[InMemory]) -> Verdict {
        let named = |values: &[InMemory], field: &str| {
            values.iter().filter(|value| value.field == field).count()
        };
        let is_kept = |old: &InMemory| {
            let is_it = |new: &InMemory| {
                old.debug.is_some() && old.debug == new.debug
                    || self.value(&old.json, &new.json) != Verdict::Changed
            };
            // A field that has lost its attribute is shown by the written line alone.
            named(now, &old.field) < named(then, &old.field)
                || now.iter().any(|new| new.field == old.field && is_it(new))
        };
        if !then.iter().all(is_kept) {
            Verdict::Changed
        } else if now
            .iter()
            .any(|new| named(now, &new.field) > named(then, &new.field))
        {
            Verdict::Extended
        } else {
            Verdict::Same
        }
    }

    fn value(&self, old: &Value, new: &Value) -> Verdict {
        match (old, new) {
            _ if old == new => Verdict::Same,
            _ if self.was_upcast(old, new) => Verdict::Upcast,
            (Value::Object(old), Value::Object(new)) => self.object(old, new),
            (Value::Array(old), Value::Array(new)) => match self.pairwise(old, new) {
                Verdict::Changed if self.has_sets => self.in_any_order(old, new),
                verdict => verdict,
            },
            (Value::String(old), Value::String(new)) if self.aliases.contains(&(old, new)) => {
                Verdict::Extended
            }
            (Value::String(old), Value::String(new))
                if self.has_local_times && known::is_same_instant([old, new]) =>
            {
                Verdict::Same
            }
            // A numeric tag has been renamed.
            (Value::Number(old), Value::Number(new))
                if self.aliases.contains(&(&old.to_string(), &new.to_string())) =>
            {
                Verdict::Extended
            }
            // A unit variant has gained fields.
            (Value::String(old), Value::Object(new)) if new.contains_key(old) => Verdict::Extended,
            // An integer has been widened to a float.
            (Value::Number(old), Value::Number(new))
                if new.is_f64() && old.as_f64() == new.as_f64() =>
            {
                Verdict::Extended
            }
            _ => Verdict::Changed,
        }
    }

    /// Whether `old` is a nested type's earlier version or retired variant.
    fn was_upcast(&self, old: &Value, new: &Value) -> bool {
        let version = |value: &Value, key: &str| value[key].as_u64().unwrap_or(1);
        let is_retired = |name: Option<&str>| name.is_some_and(|it| self.retired.contains(it));
        let mut entries = old.as_object().into_iter().flatten();
        self.version_keys
            .iter()
            .any(|key| version(old, key) < version(new, key))
            || is_retired(old.as_str())
            || entries.any(|(key, value)| match new.get(key) {
                Some(now) if value.is_i64() => now != value && is_retired(Some(&value.to_string())),
                Some(now) => now != value && is_retired(value.as_str()),
                None => is_retired(Some(key)),
            })
    }

    fn object(&self, old: &Map<String, Value>, new: &Map<String, Value>) -> Verdict {
        let entry = |(key, old): (&String, &Value)| {
            let mut names = self.aliases.iter().filter(|(alias, _)| alias == key);
            match new
                .get(key)
                .or_else(|| names.find_map(|(_, name)| new.get(*name)))
            {
                Some(new) => self.value(old, new),
                None if self.optional.contains(key.as_str()) => Verdict::Same,
                None => Verdict::Changed,
            }
        };
        let keys = if new.keys().all(|key| old.contains_key(key)) {
            Verdict::Same
        } else {
            Verdict::Extended
        };
        old.iter().map(entry).fold(keys, Verdict::max)
    }

    fn pairwise(&self, old: &[Value], new: &[Value]) -> Verdict {
        if old.len() != new.len() {
            return Verdict::Changed;
        }
        let each = old.iter().zip(new).map(|(old, new)| self.value(old, new));
        each.fold(Verdict::Same, Verdict::max)
    }

    fn in_any_order(&self, old: &[Value], new: &[Value]) -> Verdict {
        if old.len() != new.len() {
            return Verdict::Changed;
        }
        let closest = |old| new.iter().map(|new| self.value(old, new)).min();
        old.iter()
            .filter_map(closest)
            .fold(Verdict::Same, Verdict::max)
    }
}

/// Whether today's build would upcast this line.
fn is_old_version<E: EventSourced>(line: &RawValue) -> bool {
    codec::kind_and_version::<E>(line.get()).is_ok_and(|head| {
        let variant = E::SCHEMA.variant_named(&head.kind);
        variant.is_some_and(|variant| variant.retired || head.version < variant.newest())
    })
}
