//! Makes drafts of sample lines from a shape.
//!
//! A value depends only on its path, and fields and variants are taken in the order of their names.
//! So reordering changes no sample, and a new optional field changes only the fullest one.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::draft::{COMMON_FORMS, Draft, EMPTY_FORMS};
use super::known;
use crate::event::schema::Schema;
use crate::shape::{Enum, Id, Named, Shape, Struct, Tagging, Variant};

/// The values that together cover one shape.
pub(super) struct Cases {
    /// Has every optional part, and large numbers.
    full: Draft,
    /// Has no optional part, and small numbers.
    pub plain: Draft,
    /// Each differs from `plain` in one place, such as a variant.
    others: Vec<Draft>,
}

impl Cases {
    fn new(full: Draft, plain: Draft) -> Self {
        let others = Vec::new();
        Self {
            full,
            plain,
            others,
        }
    }

    fn one(draft: Draft) -> Self {
        Self::new(draft.clone(), draft)
    }

    fn map(self, wrap: impl Fn(Draft) -> Draft) -> Self {
        Self {
            full: wrap(self.full),
            plain: wrap(self.plain),
            others: self.others.into_iter().map(wrap).collect(),
        }
    }

    /// Makes `empty` the plain case. The former one is kept if it has parts that may be absent.
    fn or_empty(mut self, empty: Draft) -> Self {
        let former = std::mem::replace(&mut self.plain, empty);
        if matches!(former, Draft::Object(_) | Draft::Array(_)) {
            self.others.push(former);
        }
        self
    }

    pub(super) fn all(self) -> impl Iterator<Item = Draft> {
        [self.full, self.plain].into_iter().chain(self.others)
    }

    /// The cases of a value that `build` makes of one draft for each of `parts`.
    fn join(parts: &[Self], build: impl Fn(Vec<Draft>) -> Draft) -> Self {
        let plain: Vec<_> = parts.iter().map(|part| part.plain.clone()).collect();
        let mut others = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            for other in &part.others {
                let mut drafts = plain.clone();
                drafts[index] = other.clone();
                others.push(build(drafts));
            }
        }
        Self {
            full: build(parts.iter().map(|part| part.full.clone()).collect()),
            plain: build(plain),
            others,
        }
    }
}

/// The path to a value in a line, with what is needed to make that value.
#[derive(Clone)]
pub(super) struct SamplePath<'a> {
    path: String,
    /// The name of the nearest field.
    field: &'static str,
    /// The derived types around this place, innermost last.
    types: Vec<Named>,
    /// Whether only the plain case is wanted. That is what ends a recursive type.
    plain_only: bool,
    /// For each path, how many rounds of guesses have failed there.
    failures: &'a BTreeMap<String, u32>,
    /// What an envelope holds.
    event: Option<&'a Draft>,
}

impl<'a> SamplePath<'a> {
    pub(super) fn top(failures: &'a BTreeMap<String, u32>) -> Self {
        Self {
            path: String::new(),
            field: "",
            types: Vec::new(),
            plain_only: false,
            failures,
            event: None,
        }
    }

    fn step(&self, step: impl std::fmt::Display) -> Self {
        Self {
            path: format!("{}{step}", self.path),
            ..self.clone()
        }
    }

    fn plain_only(self) -> Self {
        Self {
            plain_only: true,
            ..self
        }
    }

    /// A number from `low` to `high` that differs from place to place.
    fn number(&self, low: u64, high: u64) -> u64 {
        low + xxh3_64(self.path.as_bytes()) % (high - low + 1)
    }

    /// The cases of the outermost envelope of `schema`, around `event`.
    pub(super) fn envelope(&self, schema: &Schema, event: &Draft) -> Option<Cases> {
        let Some(envelope) = schema.envelope else {
            return Some(Cases::one(event.clone()));
        };
        let inner = self.step("/").envelope(envelope.inner, event)?.plain;
        let event = Some(&inner);
        SamplePath {
            event,
            ..self.clone()
        }
        .cases(envelope.shape)
    }

    /// `None` where no value can be made. The nearest optional part is then left out.
    fn cases(&self, shape: &Shape) -> Option<Cases> {
        let empty_list = || Draft::Array(Vec::new());
        Some(match *shape {
            Shape::Unit => Cases::one(Draft::null()),
            Shape::Bool => Cases {
                others: vec![Draft::json(true), Draft::json(false)],
                ..Cases::new(Draft::json(true), Draft::json(false))
            },
            Shape::Int { signed, bits, .. } => self.integer(signed, bits),
            // The fractions are exact in an `f32`. One rounds up and one down.
            Shape::Float { .. } => Cases::new(
                Draft::json(self.number(100, 999) as f64 + 0.6875),
                Draft::json(self.number(2, 19) as f64 + 0.3125),
            ),
            Shape::Char => {
                let letter = char::from(b'A' + self.number(0, 25) as u8);
                Cases::one(Draft::json(letter.to_string()))
            }
            Shape::Str => Cases::one(Draft::json(format!("Text {}", self.number(100, 999)))),
            Shape::Json => Cases::one(Draft::Text(format!(r#"{{"any":{}}}"#, self.number(2, 99)))),
            Shape::Known("event") => Cases::one(self.event?.clone()),
            Shape::Known(name) if let Some(value) = known::value(name) => {
                Cases::one(Draft::Text(sorted(value)))
            }
            Shape::Known(_) | Shape::Opaque(_) | Shape::With(_, Shape::Opaque(_)) => {
                self.guess(None)?
            }
            Shape::With(_, inner) => self.guess(self.cases(inner))?,
            Shape::Option(inner) => self.optional(Draft::null(), || self.cases(inner)),
            Shape::Seq(item) => self.optional(empty_list(), || {
                let mut cases = self
                    .step("[0]")
                    .cases(item)?
                    .map(|it| Draft::Array(vec![it]));
                // With a second item, it shows when an upcaster changes their order.
                if let Draft::Array(items) = &mut cases.full {
                    items.extend(self.step("[1]").plain_only().cases(item).map(|it| it.plain));
                }
                Some(cases)
            }),
            Shape::Set(item) => self.optional(empty_list(), || {
                Some(
                    self.step("[0]")
                        .cases(item)?
                        .map(|it| Draft::Array(vec![it])),
                )
            }),
            Shape::Map(key, value) => self.optional(Draft::Object(Vec::new()), || {
                let parts = [
                    self.step("[key]").cases(key)?,
                    self.step("[value]").cases(value)?,
                ];
                Some(Cases::join(&parts, |entry| {
                    Draft::Object(vec![(entry[0].clone(), entry[1].clone())])
                }))
            }),
            Shape::Array(len, item) => {
                let part = |index| match self.step(format_args!("[{index}]")) {
                    first if index == 0 => first.cases(item),
                    later => Some(Cases::one(later.plain_only().cases(item)?.plain)),
                };
                Cases::join(
                    &(0..len).map(part).collect::<Option<Vec<_>>>()?,
                    Draft::Array,
                )
            }
            Shape::Tuple(elements) => {
                let part = |index| self.step(format_args!("[{index}]")).cases(elements[index]);
                let parts: Option<Vec<_>> = (0..elements.len()).map(part).collect();
                Cases::join(&parts?, Draft::Array)
            }
            Shape::Struct(structure) => self.structure(&structure)?,
            Shape::Enum(kinds) => self.variants(&kinds)?,
            Shape::Named(named) => self.named(named, false)?,
            Shape::Back(id) => {
                let is_it = |named: &&Named| matches!(named.id, Id::Generic(own) if own == id);
                self.named(*self.types.iter().rfind(is_it)?, true)?
            }
            Shape::Up(_) => return None,
        })
    }

    /// The cases of a value whose form is not known. `own` are those of its Rust type.
    fn guess(&self, own: Option<Cases>) -> Option<Cases> {
        let guess = |own_form, forms| Draft::guess(&self.path, self.field, own_form, forms);
        match (self.failures.get(&self.path), own) {
            (None, Some(own)) => Some(own.map(|it| guess(Some(it), COMMON_FORMS))),
            (None, None) => Some(Cases::one(guess(None, COMMON_FORMS))),
            (Some(1), _) => Some(Cases::one(guess(None, EMPTY_FORMS))),
            (Some(_), _) => None,
        }
    }

    /// The large number shows a changed divisor, and leaves room for an upcaster to multiply.
    fn integer(&self, signed: bool, bits: u32) -> Cases {
        let large = match bits {
            ..=8 => self.number(20, 99),
            9..=16 => self.number(101, 299),
            17..=32 => self.number(10_001, 59_999),
            _ => self.number(1_000_001, 9_999_999),
        };
        let small = self.number(2, 19);
        Cases {
            others: Vec::from_iter(signed.then(|| Draft::Text(format!("-{large}")))),
            ..Cases::new(Draft::json(large), Draft::json(small))
        }
    }

    fn optional(&self, empty: Draft, present: impl FnOnce() -> Option<Cases>) -> Cases {
        match (!self.plain_only).then(present).flatten() {
            Some(cases) => cases.or_empty(empty),
            None => Cases::one(empty),
        }
    }

    /// A type is entered once more inside itself, so that its recursive variants have samples.
    fn named(&self, named: Named, is_back_reference: bool) -> Option<Cases> {
        let is_it = |outer: &&Named| match (outer.id, named.id) {
            (Id::Type(a), Id::Type(b)) => a == b,
            // All instances of a generic type have one id, so only a back reference is recursion.
            (Id::Generic(a), Id::Generic(b)) => a == b && is_back_reference,
            _ => false,
        };
        let mut inside = self.clone();
        inside.types.push(named);
        match self.types.iter().filter(is_it).count() {
            0 => inside.cases(named.shape()),
            1 => Some(Cases::one(inside.plain_only().cases(named.shape())?.plain)),
            _ => None,
        }
    }

    fn structure(&self, structure: &Struct) -> Option<Cases> {
        let mut fields = Vec::from_iter(structure.fields);
        fields.sort_by_key(|field| (field.flatten, (!field.flatten).then_some(field.name)));
        let no_entry = || Draft::Object(Vec::new());
        let mut parts = Vec::new();
        for field in fields {
            if field.flatten {
                parts.push(self.cases(field.shape)?);
                continue;
            }
            let place = SamplePath {
                field: field.name,
                ..self.step(format_args!(".{}", field.name))
            };
            let entry = |value| Draft::Object(vec![(Draft::json(field.name), value)]);
            let is_event = matches!(field.shape, Shape::Known("event"));
            parts.push(if field.when_absent().is_none() || is_event {
                place.cases(field.shape)?.map(entry)
            } else {
                let present = || Some(place.cases(field.shape)?.or_empty(Draft::null()));
                let present = (!self.plain_only).then(present).flatten();
                Cases {
                    plain: no_entry(),
                    ..present.map_or(Cases::one(no_entry()), |cases| cases.map(entry))
                }
            });
        }
        Some(Cases::join(&parts, |parts| {
            Draft::Object(parts.into_iter().flat_map(Draft::into_entries).collect())
        }))
    }

    fn variants(&self, kinds: &Enum) -> Option<Cases> {
        let mut variants = Vec::from_iter(kinds.variants);
        // An untagged variant's name is no part of the wire, and its order is.
        variants.sort_by_key(|it| (it.retired, it.untagged, (!it.untagged).then_some(it.name)));
        let mut each = variants.into_iter().flat_map(|variant| {
            let place = match variant.name {
                name if name.is_empty() || variant.untagged => self.clone(),
                name => self.step(format_args!("|{name}")),
            };
            (1..=variant.newest()).filter_map(move |number| place.version(kinds, variant, number))
        });
        let mut cases = each.next()?;
        if !self.plain_only {
            cases.others.extend(each.flat_map(Cases::all));
        }
        Some(cases)
    }

    /// The cases of one version of one variant, with its tag and its version key.
    pub(super) fn version(&self, kinds: &Enum, variant: &Variant, number: u32) -> Option<Cases> {
        let version = &variant.versions[number as usize - 1];
        let payload = if version.unit {
            Cases::one(Draft::null())
        } else {
            self.cases(version.shape)?
        };
        let name = || match kinds.numeric_tag {
            true => Draft::Text(variant.name.into()),
            false => Draft::json(variant.name),
        };
        let key = kinds.version_key.filter(|_| number > 1);
        let numbered = || key.map(|key| (Draft::json(key), Draft::json(number)));
        Some(payload.map(|payload| {
            let (tag, fields) = match kinds.tagging {
                _ if variant.untagged && kinds.version_key.is_some() => {
                    (None, payload.into_entries())
                }
                _ if variant.untagged => return payload,
                Tagging::Untagged | Tagging::Bare if number == 1 && !version.unit => {
                    return payload;
                }
                Tagging::Untagged | Tagging::Bare => (None, payload.into_entries()),
                Tagging::External if version.unit && number == 1 => return name(),
                Tagging::External => (Some((name(), payload)), Vec::new()),
                Tagging::Flat { tag } => (Some((Draft::json(tag), name())), payload.into_entries()),
                Tagging::Adjacent { tag, content } => (
                    Some((Draft::json(tag), name())),
                    Vec::from_iter((!version.unit).then(|| (Draft::json(content), payload))),
                ),
            };
            Draft::Object(tag.into_iter().chain(numbered()).chain(fields).collect())
        }))
    }
}

/// The JSON of `value`, the same with or without serde_json's `preserve_order`.
fn sorted(mut value: serde_json::Value) -> String {
    value.sort_all_objects();
    value.to_string()
}
