//! Turns shapes into the lines of a lock file, whose format `docs/lock.md` gives.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::compare::{field_reading, rivals, variant_reading};
use super::harmless::ARRAY;
use super::path::{ShapePath, Step};
use crate::event::EventSourced;
use crate::immutable::Immutable;
use crate::shape::{Detail, Enum, Fallback, Shape, Struct, Tagging, Version};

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
pub fn describe(shape: &Shape) -> Vec<String> {
    let mut file = File(Vec::new());
    file.shape("", "", shape, None);
    file.0
}

/// The lines of a lock file without blanks and comments, and with single spaces between words.
pub(super) fn entries(text: &str) -> BTreeSet<String> {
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

/// The state is whether a later untagged variant holds arrays. serde reads a struct from an array
/// too, so the order of its fields then decides whose values those are.
type RenderPath<'a> = ShapePath<'a, bool>;

struct File(Vec<String>);

impl File {
    fn line(&mut self, path: &str, words: &str) {
        self.0.push(format!(
            "{} ={words}",
            if path.is_empty() { "layout" } else { path }
        ));
    }

    /// `words` is what the line says before this shape, each word after a space.
    fn shape(&mut self, path: &str, words: &str, shape: &Shape, above: Option<&RenderPath<'_>>) {
        if let Some(steps) = above.and_then(|above| above.steps_to(shape)) {
            return self.line(path, &format!("{words} again {steps}"));
        }
        let is_contested = above.is_some_and(|above| above.state);
        let place = RenderPath {
            above,
            shape,
            step: Step::Same,
            state: is_contested,
        };
        let here = Some(&place);
        let is_ordered = is_contested && words != KEYED && has_order(shape);
        let words = match shape.detail().or(is_ordered.then_some(Detail::Ordered)) {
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
            Shape::Struct(structure) => self.structure(path, &words, (structure, is_ordered), here),
            Shape::Enum(kinds) => self.kinds(path, words, kinds, &place),
            _ => self.line(path, &words),
        }
    }

    fn structure(
        &mut self,
        path: &str,
        words: &str,
        (structure, is_ordered): (&Struct, bool),
        here: Option<&RenderPath<'_>>,
    ) {
        self.line(
            path,
            &format!(
                "{words}{}",
                if structure.denies_unknown {
                    " strict"
                } else {
                    ""
                }
            ),
        );
        for (index, field) in structure
            .fields
            .iter()
            .filter(|field| field.flatten)
            .enumerate()
        {
            self.shape(&format!("{path} +{index}"), "", field.shape, here);
        }
        for (index, field) in structure.fields.iter().enumerate() {
            if field.flatten {
                continue;
            }
            let position = if is_ordered {
                format!(" at {index}")
            } else {
                String::new()
            };
            let aliases = aliases(field.name, field.aliases, |key| {
                field_reading(structure, key) == Some(index)
            });
            let default = match field.when_absent() {
                None => String::new(),
                Some("") => " default".into(),
                Some(function) => format!(" default-from {}", escape(function)),
            };
            self.shape(
                &format!("{path} .{}", escape(field.name)),
                &format!("{position}{aliases}{default}"),
                field.shape,
                here,
            );
        }
    }

    fn kinds(&mut self, path: &str, mut words: String, kinds: &Enum, place: &RenderPath<'_>) {
        words += &match kinds.tagging {
            Tagging::Flat { tag } => format!(" flat {}", escape(tag)),
            Tagging::Adjacent { tag, content } => {
                format!(" adjacent {} {}", escape(tag), escape(content))
            }
            Tagging::External => " external".into(),
            Tagging::Untagged => " untagged".into(),
            Tagging::Bare => " bare".into(),
        };
        words += if kinds.numeric_tag { " numeric" } else { "" };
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
                (_, "") if kinds.untagged_kind() == Some(index) => "untagged".into(),
                _ if variant.untagged => format!("{path} ?{}", untagged.next().unwrap_or_default()),
                (_, "") => format!("kind {}", escape(variant.name)),
                _ => format!("{path} |{}", escape(variant.name)),
            };
            let is_serdes = kinds.version_key.is_none();
            let rivals = rivals(Some(variant), &kinds.variants[index + 1..], None);
            let state = place.state || is_serdes && rivals & ARRAY != 0;
            let here = Some(&RenderPath { state, ..*place });
            let mut words = aliases(variant.name, variant.aliases, |name| {
                variant.untagged && name == variant.name
                    || variant_reading(kinds, name) == Some(index)
            });
            // The fields of an untagged variant are the one struct that is never read from an array.
            if let (
                true,
                [
                    Version {
                        shape: Shape::Struct(_),
                        unit: false,
                        ..
                    },
                ],
            ) = (state && variant.untagged && is_serdes, variant.versions)
            {
                words += KEYED;
            }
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

    fn version(
        &mut self,
        path: &str,
        words: &str,
        version: &Version,
        here: Option<&RenderPath<'_>>,
    ) {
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

/// The word before a struct whose fields are read only by their keys.
const KEYED: &str = " unordered";

fn has_order(shape: &Shape) -> bool {
    matches!(shape.resolved(), Shape::Struct(structure) if !structure.fields.iter().any(|field| field.flatten))
}

/// An earlier field or variant may answer to one of these names, and so take it. An alias that is
/// taken is left out. If `name` is taken, it is listed as an alias of itself.
fn aliases(name: &str, aliases: &[&str], has_effect: impl Fn(&str) -> bool) -> String {
    let aliases = aliases.iter().copied().filter(|alias| has_effect(alias));
    BTreeSet::from_iter(aliases.chain((!has_effect(name)).then_some(name)))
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

/// What the lock file calls a shape.
pub(super) const fn word(shape: &Shape) -> &'static str {
    const INTEGERS: [[&str; 5]; 2] = [
        [
            "nonzero-u8",
            "nonzero-u16",
            "nonzero-u32",
            "nonzero-u64",
            "nonzero-u128",
        ],
        [
            "nonzero-i8",
            "nonzero-i16",
            "nonzero-i32",
            "nonzero-i64",
            "nonzero-i128",
        ],
    ];
    match *shape {
        Shape::Unit => "null",
        Shape::Bool => "bool",
        Shape::Int {
            signed,
            bits,
            nonzero,
        } => {
            let name = INTEGERS[signed as usize][bits.ilog2() as usize - 3];
            if nonzero {
                name
            } else {
                name.split_at("nonzero-".len()).1
            }
        }
        Shape::Float { bits: 32 } => "f32",
        Shape::Float { .. } => "f64",
        Shape::Char => "char",
        Shape::Str => "string",
        Shape::Json => "json",
        Shape::Known(_) => "known",
        Shape::Opaque(_) => "opaque",
        Shape::With(..) => "with",
        Shape::Option(_) => "option",
        Shape::Seq(_) => "list",
        Shape::Set(_) => "set",
        Shape::Array(..) => "array",
        Shape::Tuple(_) => "tuple",
        Shape::Map(..) => "map",
        Shape::Struct(_) => "struct",
        Shape::Enum(_) => "enum",
        Shape::Named(_) | Shape::Back(_) | Shape::Up(_) => "an enclosing type",
    }
}
