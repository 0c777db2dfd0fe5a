//! The difference between two answers, as edits that can be applied and undone in order.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use super::console::{GREEN, RED, brief};

/// When a text longer than this is appended to, the edit holds only the new part.
const LONG_TEXT: usize = 40;

#[derive(Serialize)]
pub(super) struct Edit<'a> {
    /// Keys and indices, from the root.
    path: Vec<Value>,
    /// Absent for an insertion.
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<&'a Value>,
    /// Absent for a removal.
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    appended: Option<&'a str>,
}

pub(super) fn diff<'a>(old: &'a Value, new: &'a Value) -> Vec<Edit<'a>> {
    let mut differ = Differ {
        path: Vec::new(),
        edits: Vec::new(),
    };
    differ.compare(Some(old), Some(new));
    differ.edits
}

struct Differ<'a> {
    path: Vec<Value>,
    edits: Vec<Edit<'a>>,
}

impl<'a> Differ<'a> {
    fn compare(&mut self, old: Option<&'a Value>, new: Option<&'a Value>) {
        match (old, new) {
            (Some(Value::Object(old)), Some(Value::Object(new))) => self.compare_maps(old, new),
            (Some(Value::Array(old)), Some(Value::Array(new))) => self.compare_lists(old, new),
            (Some(Value::String(old)), Some(Value::String(new)))
                if old.len() > LONG_TEXT && new.starts_with(old) =>
            {
                self.edits.push(Edit {
                    path: self.path.clone(),
                    old: None,
                    new: None,
                    appended: Some(&new[old.len()..]),
                });
            }
            _ => self.edits.push(Edit {
                path: self.path.clone(),
                old,
                new,
                appended: None,
            }),
        }
    }

    /// Compares two objects in one pass, which relies on an answer's keys being sorted.
    fn compare_maps(&mut self, old: &'a Map<String, Value>, new: &'a Map<String, Value>) {
        let mut new = new.iter().peekable();
        for (key, old) in old {
            while let Some((added, value)) = new.next_if(|(other, _)| *other < key) {
                self.descend(added.as_str(), None, Some(value));
            }
            let kept = new.next_if(|(other, _)| *other == key);
            self.descend(key.as_str(), Some(old), kept.map(|(_, value)| value));
        }
        for (added, value) in new {
            self.descend(added.as_str(), None, Some(value));
        }
    }

    /// Leaves out what the lists share at either end, so that one insertion is one edit.
    fn compare_lists(&mut self, old: &'a [Value], new: &'a [Value]) {
        let start = old
            .iter()
            .zip(new)
            .take_while(|(old, new)| old == new)
            .count();
        let (old, new) = (&old[start..], &new[start..]);
        let end = old
            .iter()
            .rev()
            .zip(new.iter().rev())
            .take_while(|(old, new)| old == new)
            .count();
        let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
        for (index, item) in new.iter().enumerate() {
            self.descend(start + index, old.get(index), Some(item));
        }
        // From the back, so that each index is still the one that the old list had.
        for (index, item) in old.iter().enumerate().skip(new.len()).rev() {
            self.descend(start + index, Some(item), None);
        }
    }

    fn descend(&mut self, step: impl Into<Value>, old: Option<&'a Value>, new: Option<&'a Value>) {
        if old != new {
            self.path.push(step.into());
            self.compare(old, new);
            self.path.pop();
        }
    }
}

impl fmt::Display for Edit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        for step in &self.path {
            match step {
                Value::String(key) if is_word(key) => write!(f, ".{}", brief(key))?,
                _ => write!(f, "[{}]", brief(&step.to_string()))?,
            }
        }
        let show = |value: &Value| brief(&value.to_string()).into_owned();
        match (self.old.map(show), self.new.map(show)) {
            (Some(old), Some(new)) => write!(f, ": {RED}{old}{RED:#} → {GREEN}{new}{GREEN:#}"),
            (Some(old), None) => write!(f, ": {RED}- {old}{RED:#}"),
            (None, Some(new)) => write!(f, ": {GREEN}+ {new}{GREEN:#}"),
            (None, None) => write!(f, ": {GREEN}+= {}{GREEN:#}", show(&self.appended.into())),
        }
    }
}
