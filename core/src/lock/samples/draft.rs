//! An unfinished sample line: JSON in which some values are still guesses.

use std::cell::Cell;
use std::fmt::{self, Display};

use serde_json::Value;

/// What to try where the shape does not give the form, as for a field with a `with` function.
pub(super) const COMMON_FORMS: &[&str] = &[
    "204",
    "204.6875",
    r#""2024-03-09T14:25:36.789Z""#,
    r#""2024-03-09""#,
    r#""1234""#,
    r#""12""#,
    r#""90s""#,
    r#""1.2.3""#,
    r#""https://example.com/a""#,
    r#""user@example.com""#,
    r#""67e55044-10b1-426f-9247-bb680e5fe0c8""#,
    "true",
    "1",
];

/// What to try when none of those fits. These say nothing of the value, but let the line load.
pub(super) const EMPTY_FORMS: &[&str] = &["null", "[]", "{}"];

#[derive(Clone)]
pub(super) enum Draft {
    /// Finished JSON.
    Text(String),
    Array(Vec<Draft>),
    Object(Vec<(Draft, Draft)>),
    Guess(Guess),
}

/// A value whose form can only be found by trying to read it.
#[derive(Clone)]
pub(super) struct Guess {
    /// Where the value stands in its kind.
    pub path: String,
    /// The name of the nearest field around it.
    pub field: String,
    /// The form that the Rust type has by itself, which is tried first.
    own_form: Option<Box<Draft>>,
    forms: &'static [&'static str],
    /// 0 for `own_form`, and then each of `forms`.
    attempt: Cell<usize>,
}

impl Draft {
    pub(super) fn json(value: impl Into<Value>) -> Self {
        Self::Text(value.into().to_string())
    }

    pub(super) fn null() -> Self {
        Self::json(())
    }

    pub(super) fn guess(
        path: &str,
        field: &str,
        own_form: Option<Self>,
        forms: &'static [&'static str],
    ) -> Self {
        Self::Guess(Guess {
            path: path.into(),
            field: field.into(),
            forms,
            attempt: Cell::new(usize::from(own_form.is_none())),
            own_form: own_form.map(Box::new),
        })
    }

    /// What this value adds to an object that it is flattened into.
    pub(super) fn into_entries(self) -> Vec<(Self, Self)> {
        match self {
            Self::Object(entries) => entries,
            Self::Guess(guess) => guess.own_form.map_or(Vec::new(), |own| own.into_entries()),
            Self::Text(name) if name.starts_with('"') => vec![(Self::Text(name), Self::null())],
            Self::Text(_) | Self::Array(_) => Vec::new(),
        }
    }

    /// The guesses that the line now holds, each after those inside it.
    pub(super) fn guesses(&self) -> Vec<&Guess> {
        match self {
            Self::Text(_) => Vec::new(),
            Self::Array(items) => items.iter().flat_map(Self::guesses).collect(),
            Self::Object(entries) => entries
                .iter()
                .flat_map(|(key, value)| [key, value])
                .flat_map(Self::guesses)
                .collect(),
            Self::Guess(guess) => {
                let inside = guess.own_form_in_use().into_iter().flat_map(Self::guesses);
                inside.chain([guess]).collect()
            }
        }
    }
}

impl Guess {
    /// Moves on to the next form. After the last, it starts again and returns false.
    pub(super) fn advance(&self) -> bool {
        let has_more = self.attempt.get() < self.forms.len();
        let first = usize::from(self.own_form.is_none());
        self.attempt
            .update(|attempt| if has_more { attempt + 1 } else { first });
        has_more
    }

    fn own_form_in_use(&self) -> Option<&Draft> {
        self.own_form.as_deref().filter(|_| self.attempt.get() == 0)
    }
}

impl Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Array(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                write!(f, "[{}]", items.join(","))
            }
            Self::Object(entries) => {
                let entry = |(key, value): &(Self, Self)| match key.to_string() {
                    key if key.starts_with('"') => format!("{key}:{value}"),
                    key => format!("{}:{value}", Value::from(key)),
                };
                let entries: Vec<_> = entries.iter().map(entry).collect();
                write!(f, "{{{}}}", entries.join(","))
            }
            Self::Guess(guess) => match guess.own_form_in_use() {
                Some(own) => own.fmt(f),
                None => f.write_str(guess.forms[guess.attempt.get() - 1]),
            },
        }
    }
}
