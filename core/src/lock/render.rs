//! Turns shapes into the lines of a lock file, whose format `docs/lock.md` gives.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::path::{Place, Step};
use super::report::word;
use crate::event::EventSourced;
use crate::immutable::Immutable;
use crate::shape::{Enum, Fallback, Record, Shape, Tagging, Version};

/// Every line that a lock of `E` must hold.
pub(super) fn lines<E: EventSourced>() -> Vec<String> {
    let mut file = File(alloc::vec!["format = 1".into()]);
    file.shape("", "", E::Event::SHAPE, None);
    if let Some(envelope) = E::SCHEMA.envelope {
        file.shape(
            &format!("envelope {}", E::SCHEMA.depth()),
            "",
            envelope.shape,
            None,
        );
    }
    file.0.sort_by_cached_key(|line| order(line));
    file.0
}

/// The lines that would freeze `shape`, which differ whenever its wire form does.
#[cfg(feature = "std")]
pub(crate) fn describe(shape: &Shape) -> Vec<String> {
    let mut file = File(Vec::new());
    file.shape("", "", shape, None);
    file.0
}

/// The lines of a lock file that say something, spaced as they are written.
pub(super) fn facts(text: &str) -> BTreeSet<String> {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect()
}

/// Sorts by path, with `v10` after `v9`, below the two lines that concern the whole file.
pub(super) fn order(line: &str) -> (bool, Vec<(String, u32)>) {
    let step = |step: &str| {
        let stem = step.trim_end_matches(|c: char| c.is_ascii_digit());
        step[stem.len()..]
            .parse()
            .map_or((step.into(), 0), |number| (stem.into(), number))
    };
    let is_heading = line.starts_with("format ") || line.starts_with("layout ");
    (
        !is_heading,
        line.split(' ')
            .take_while(|step| *step != "=")
            .map(step)
            .collect(),
    )
}

struct File(Vec<String>);

impl File {
    fn line(&mut self, path: &str, words: &str) {
        self.0.push(format!(
            "{} ={words}",
            if path.is_empty() { "layout" } else { path }
        ));
    }

    /// `words` is what the line says before this shape, each word after a space.
    fn shape(&mut self, path: &str, words: &str, shape: &Shape, above: Option<&Place<'_>>) {
        if let Some(steps) = above.and_then(|above| above.steps_to(shape)) {
            return self.line(path, &format!("{words} again {steps}"));
        }
        let here = Some(&Place {
            above,
            shape,
            step: Step::Same,
        });
        let words = match shape.detail() {
            Some(detail) => format!("{words} {} {}", detail.word(), word(shape.resolved())),
            None => format!("{words} {}", word(shape.resolved())),
        };
        let shape = shape.resolved();
        match shape {
            Shape::Known(name) | Shape::Opaque(name) => {
                self.line(path, &format!("{words} {}", escape(name)))
            }
            Shape::Option(inner) | Shape::Seq(inner) | Shape::Set(inner) => {
                self.shape(path, &words, inner, here)
            }
            Shape::With(function, inner) => {
                self.shape(path, &format!("{words} {}", escape(function)), inner, here)
            }
            Shape::Array(len, inner) => self.shape(path, &format!("{words} {len}"), inner, here),
            Shape::Tuple(elements) => {
                self.line(path, &words);
                for (index, element) in elements.iter().enumerate() {
                    self.shape(&format!("{path} #{index}"), "", element, here);
                }
            }
            Shape::Map(key, value) => {
                self.line(path, &words);
                self.shape(&format!("{path} key"), "", key, here);
                self.shape(&format!("{path} value"), "", value, here);
            }
            Shape::Struct(record) => self.record(path, &words, record, here),
            Shape::Enum(kinds) => self.kinds(path, words, kinds, here),
            _ => self.line(path, &words),
        }
    }

    fn record(&mut self, path: &str, words: &str, record: &Record, here: Option<&Place<'_>>) {
        self.line(
            path,
            &format!(
                "{words}{}",
                if record.denies_unknown { " strict" } else { "" }
            ),
        );
        for (index, field) in record
            .fields
            .iter()
            .filter(|field| field.flatten)
            .enumerate()
        {
            self.shape(&format!("{path} +{index}"), "", field.shape, here);
        }
        for field in record.fields.iter().filter(|field| !field.flatten) {
            let default = match field.when_absent() {
                None => String::new(),
                Some("") => " default".into(),
                Some(function) => format!(" default-from {}", escape(function)),
            };
            self.shape(
                &format!("{path} .{}", escape(field.name)),
                &(aliases(field.aliases) + &default),
                field.shape,
                here,
            );
        }
    }

    fn kinds(&mut self, path: &str, mut words: String, kinds: &Enum, here: Option<&Place<'_>>) {
        words += &match kinds.tagging {
            Tagging::Flat { tag } => format!(" flat {}", escape(tag)),
            Tagging::Adjacent { tag, content } => {
                format!(" adjacent {} {}", escape(tag), escape(content))
            }
            Tagging::External => " external".into(),
            Tagging::Untagged => " untagged".into(),
            Tagging::Bare => " bare".into(),
        };
        if let Some(key) = kinds.version_key {
            words += &format!(" versions {}", escape(key));
        }
        words += if matches!(kinds.fallback, Fallback::Unknown) {
            " open"
        } else {
            ""
        };
        words += if kinds.denies_unknown { " strict" } else { "" };
        self.line(path, &words);

        let mut untagged = 0..;
        for (index, variant) in kinds.variants.iter().enumerate() {
            let path = match (kinds.tagging, path) {
                (Tagging::Bare, "") => "self".into(),
                (Tagging::Bare, _) => path.into(),
                _ if variant.untagged => format!("{path} ?{}", untagged.next().unwrap_or_default()),
                (_, "") => format!("kind {}", escape(variant.name)),
                _ => format!("{path} |{}", escape(variant.name)),
            };
            let mut words = if variant.untagged {
                String::new()
            } else {
                aliases(variant.aliases)
            };
            words += if matches!(kinds.fallback, Fallback::Other(other) if other == index) {
                " other"
            } else {
                ""
            };
            if kinds.version_key.is_none() {
                self.version(&path, &words, &variant.versions[0], here);
                continue;
            }
            if !words.is_empty() {
                self.line(&path, &words);
            }
            for (number, version) in (1..).zip(variant.versions) {
                self.version(&format!("{path} v{number}"), "", version, here);
            }
        }
    }

    fn version(&mut self, path: &str, words: &str, version: &Version, here: Option<&Place<'_>>) {
        for (key, was) in version.origins {
            let origin = was.map_or(" added".into(), |was| format!(" was {}", escape(was)));
            self.line(&format!("{path} <{}", escape(key)), &origin);
        }
        if version.unit {
            self.line(path, &format!("{words} unit"))
        } else {
            self.shape(path, words, version.shape, here)
        }
    }
}

fn aliases(aliases: &[&str]) -> String {
    BTreeSet::from_iter(aliases)
        .into_iter()
        .map(|alias| format!(" alias {}", escape(alias)))
        .collect()
}

/// Makes any name one word.
fn escape(name: &str) -> String {
    let one = |c: char| match c {
        c if c.is_whitespace() || c.is_control() || c == '%' || name == "=" => {
            format!("%{:x};", u32::from(c))
        }
        c => c.to_string(),
    };
    if name.is_empty() {
        "%;".into()
    } else {
        name.chars().map(one).collect()
    }
}
