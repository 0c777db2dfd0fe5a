//! From lines to a model of their types.
//!
//! One pass adds each line to a `shape`. Everything else is decided from that afterwards: `layout`
//! finds the events, with the help of `tags`, and `values` gives a type to everything inside them.

mod events;
mod hints;
mod kinds;
mod layout;
mod maps;
mod objects;
mod recursion;
mod shape;
mod tags;
mod tallies;
mod text;
mod values;

pub(crate) use self::hints::Hints;
use self::objects::Objects;
use self::shape::{Position, Shape};
use self::tallies::Tally;
use self::values::Builder;
use crate::model::{Model, Type};

/// What has been seen of the lines so far.
pub(crate) struct Lines {
    hints: Hints,
    events: Objects,
    /// The lines that cannot be events, such as arrays, and how many they are.
    others: Shape,
    other_tally: Tally,
}

/// The name in a line that is only a string, as a kind without fields is in the external layout.
fn bare_name(line: &str) -> Option<String> {
    let name = line
        .starts_with('"')
        .then(|| serde_json::from_str(line).ok())?;
    name.filter(|name: &String| text::is_word(name))
}

impl Lines {
    pub(crate) fn new(hints: Hints) -> Self {
        Self {
            hints,
            events: Objects::default(),
            others: Shape::default(),
            other_tally: Tally {
                kind: "(not an object)".into(),
                version: 1,
                lines: 0,
                bytes: 0,
            },
        }
    }

    pub(crate) fn could_be_event(line: &str) -> bool {
        line.starts_with('{') || bare_name(line).is_some()
    }

    pub(crate) fn add(&mut self, line: &str) -> serde_json::Result<()> {
        let position = Position {
            hints: &self.hints,
            holder: None,
            line_len: line.len() as u64,
        };
        if line.starts_with('{') {
            return self.events.add(line, position);
        }
        if let Some(name) = bare_name(line) {
            self.events.add_bare_name(name, 1, position.line_len);
            return Ok(());
        }
        self.other_tally.lines += 1;
        self.other_tally.bytes += position.line_len;
        self.others.add(line, position)
    }

    /// How many lines each kind has.
    pub(crate) fn tallies(mut self) -> Result<Vec<Tally>, String> {
        let mut builder = Builder::new(&self.hints);
        if !layout::allows_bare_names(&self.events, &self.hints) {
            let (lines, bytes) = self.events.remove_bare_names();
            self.other_tally.lines += lines;
            self.other_tally.bytes += bytes;
        }
        if self.events.count() > 0 {
            builder.line_type(self.events, "")?;
        }
        let others = (self.other_tally.lines > 0).then_some(self.other_tally);
        Ok(builder.tallies.finish().into_iter().chain(others).collect())
    }

    /// The model of lines that are all events.
    pub(crate) fn events(self, name: &str) -> Result<Model, String> {
        if self.events.count() == 0 {
            return Err("there are no lines to infer types from".into());
        }
        if !layout::allows_bare_names(&self.events, &self.hints) {
            return Err(
                "some lines are strings, which only the external layout allows, \
                and the other lines are not in that layout"
                    .into(),
            );
        }
        let mut builder = Builder::new(&self.hints);
        let root = Type::Named(builder.line_type(self.events, name)?);
        Ok(builder.finish(root, name))
    }

    /// As [`events`](Self::events) where that is possible, and otherwise the model of any values.
    pub(crate) fn values(mut self, name: &str) -> Result<Model, String> {
        if self.other_tally.lines == 0 && layout::allows_bare_names(&self.events, &self.hints) {
            return self.events(name);
        }
        self.others.strings |= self.events.remove_bare_names().0 > 0;
        self.others.objects = self.events;
        let mut builder = Builder::new(&self.hints);
        let root = builder.value_type(self.others, &[name.into(), "value".into()]);
        Ok(builder.finish(root, name))
    }
}
