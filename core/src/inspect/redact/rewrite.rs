//! Writes lines anew, with a stand-in for each value that is not kept.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;

use super::Problem;
use super::fields::{FieldSet, Fields, Role};
use super::number;
use super::order::Order;
use super::text::TextStandIns;
use super::walk::{self, Content, UserValue};
use crate::codec::{self, Decoder, StoredLine};
use crate::event::EventSourced;
use crate::event::object;
use crate::inspect::answer::guarded;
use crate::inspect::console::Progress;

pub(super) struct Rewriter {
    pub(super) lines: Vec<StoredLine<'static>>,
    pub(super) fields: Fields,
    /// The values of each line.
    values: Vec<Vec<UserValue>>,
    /// The fields and variants of opaque types, as far as they have been learnt.
    declared_names: RefCell<HashSet<String>>,
}

/// What one attempt at redaction keeps, and the stand-ins that follow from that.
pub(super) struct Plan<'a> {
    kept: FieldSet,
    /// Text that is kept in one field is kept in all, so that what was equal stays equal.
    kept_text: HashSet<Cow<'a, str>>,
    pub(super) order: Order,
    mode: Mode,
}

/// What becomes of the numbers and times that are not kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Ordered,
    /// Each is changed, whatever that does to equality and order. This shows whether any answer
    /// reads a field at all. Such lines are never written.
    Disturbed,
}

impl Rewriter {
    pub(super) fn new<E: EventSourced>(mut lines: Vec<StoredLine<'static>>) -> Self {
        let (mut fields, mut stand_ins) = (Fields::default(), TextStandIns::new());
        let mut values = Vec::new();
        for line in &mut lines {
            if let Cow::Owned(replaced) = codec::replace_lone_surrogates(&line.text) {
                line.text = replaced.into();
            }
            values.push(walk::find(
                E::SCHEMA,
                &line.text,
                &mut fields,
                &mut stand_ins,
            ));
        }
        number::rank_mixed_fields_together(&mut values);
        Self {
            lines,
            fields,
            values,
            declared_names: RefCell::default(),
        }
    }

    pub(super) fn plan(&self, kept: FieldSet, mode: Mode) -> Plan<'_> {
        let (mut quantities, mut kept_text) = (Vec::new(), HashSet::new());
        for (line, values) in self.lines.iter().zip(&self.values) {
            for value in values {
                let is_kept = kept.contains(&value.field);
                match &value.content {
                    Content::Quantity(quantity) => quantities.push((quantity, is_kept)),
                    Content::Text { .. } if is_kept => {
                        kept_text.extend(object::string(&line.text[value.range.clone()]));
                    }
                    Content::Text { .. } => {}
                }
            }
        }
        Plan {
            kept,
            kept_text,
            order: Order::new(quantities),
            mode,
        }
    }

    /// The fields in which some value gets a stand-in other than itself.
    pub(super) fn changed_fields(&self, plan: &Plan<'_>) -> FieldSet {
        let Plan { kept, order, .. } = plan;
        let changes = |value: &&UserValue| match &value.content {
            Content::Quantity(quantity) => order.changes(quantity),
            Content::Text { .. } => !kept.contains(&value.field),
        };
        let changed = self.values.iter().flatten().filter(changes);
        changed.map(|value| value.field).collect()
    }

    /// The first `len` lines, redacted, if they all load.
    pub(super) fn rewrite<E: EventSourced>(
        &self,
        plan: &Plan<'_>,
        len: usize,
        progress: &Progress,
    ) -> Result<Vec<StoredLine<'static>>, Problem> {
        let Plan {
            kept,
            kept_text,
            order,
            mode,
        } = plan;
        let mut names = self.declared_names.borrow_mut();
        let (decoder, mut events) = (Decoder::<E>::new(), Vec::new());
        let mut lines = Vec::new();
        progress.begin("redacting", Some(len as u64));
        while let Some(line) = self.lines[..len].get(lines.len()) {
            progress.reach(lines.len() as u64);
            let (mut text, mut copied) = (String::new(), 0);
            let values = self.values[lines.len()].iter();
            for value in values.filter(|value| !kept.contains(&value.field)) {
                let json = &line.text[value.range.clone()];
                let stays =
                    |text: Cow<'_, str>| kept_text.contains(&text) || names.contains(&*text);
                text += &line.text[copied..value.range.start];
                match &value.content {
                    Content::Quantity(quantity)
                        if *mode == Mode::Disturbed
                            && self.fields.role(value.field) == Role::Quantity =>
                    {
                        text += &quantity.disturbed(json);
                    }
                    Content::Quantity(quantity) => text += &order.stand_in(quantity, json),
                    Content::Text { .. } if object::string(json).is_some_and(stays) => text += json,
                    Content::Text { stand_in } => text += stand_in,
                }
                copied = value.range.end;
            }
            text += &line.text[copied..];

            events.clear();
            let error = match guarded(|| decoder.decode(&text, &mut events)) {
                Ok(Ok(())) => {
                    lines.push(StoredLine {
                        text: text.into(),
                        ..*line
                    });
                    continue;
                }
                Ok(Err(error)) => error.to_string(),
                Err(_) => String::new(),
            };
            // The schema cannot see into an opaque type, but serde names the fields and variants
            // that it expects. It has seen only the redacted line, so it can name no secret.
            let known = names.len();
            names.extend(expected_names(&error).map(String::from));
            if names.len() == known {
                return Err(Problem::Unloadable { line: line.number });
            }
            // Earlier lines may have the new names too.
            lines.clear();
        }
        Ok(lines)
    }
}

fn expected_names(error: &str) -> impl Iterator<Item = &str> {
    let expected = error
        .split_once("missing field")
        .or_else(|| error.split_once(", expected"));
    expected
        .map_or("", |(_, names)| names)
        .split('`')
        .skip(1)
        .step_by(2)
}
