//! Walks a stored line beside its schema, and lists every part that is not proved to be structure.

use std::mem;
use std::ops::Range;

use super::fields::{Field, Fields};
use super::fit::{self, entries, is_number, items};
use super::stand_in::Form;
use crate::event::object::{self, Entry};
use crate::event::schema::{Envelope, LOG_KEY, Schema};
use crate::shape::{Enum, Id, Named, Record, Shape, Tagging, Variant};

pub(super) struct Slot {
    pub(super) range: Range<usize>,
    pub(super) field: usize,
    pub(super) form: Form,
}

/// The slots of `line`, which is sound JSON without lone surrogates, from left to right.
pub(super) fn find(schema: &'static Schema, line: &str, fields: &mut Fields) -> Vec<Slot> {
    let mut walk = Walk {
        line,
        schema,
        fields,
        field: Field::default(),
        enclosing: Vec::new(),
        slots: Vec::new(),
    };
    walk.value(Envelope::HOLE, line);
    walk.slots.sort_unstable_by_key(|slot| slot.range.start);
    walk.slots
}

struct Walk<'a> {
    line: &'a str,
    /// What the next [`Envelope::HOLE`] holds.
    schema: &'static Schema,
    fields: &'a mut Fields,
    field: Field,
    enclosing: Vec<Named>,
    slots: Vec<Slot>,
}

fn is_byte(shape: &Shape) -> bool {
    matches!(
        shape.resolved(),
        Shape::Int {
            bits: 8,
            signed: false,
            ..
        }
    )
}

impl<'a> Walk<'a> {
    fn value(&mut self, shape: &Shape, json: &'a str) {
        if matches!(json, "null" | "true" | "false") {
            return;
        }
        if json.starts_with('{')
            && let Some(mut entries) = entries(json)
        {
            self.claim(shape, json, &mut entries);
            return self.undeclared(&Shape::Json, &mut entries);
        }
        match shape {
            Shape::Known("event") => self.value(&Shape::Enum(*self.schema.kinds), json),
            Shape::Enum(kinds) => match kinds.tagging {
                Tagging::External if fit::named(kinds, json).is_some() => {}
                Tagging::Bare => self.value(version_of(&kinds.variants[0], 1), json),
                _ => self.value(fit::untagged(kinds, json).unwrap_or(&Shape::Json), json),
            },
            Shape::Named(_) | Shape::Back(_) | Shape::Option(_) | Shape::With(..) => {
                self.inside(shape, |walk, inner| walk.value(inner, json));
            }
            _ => match (object::string(json), items(json)) {
                (Some(text), _) => self.text(shape, json, &text),
                (_, Some(items)) => self.list(shape, json, &items),
                _ => self.number(shape, json),
            },
        }
    }

    fn text(&mut self, shape: &Shape, json: &'a str, text: &str) {
        let form = match shape {
            _ if text.is_empty() => return,
            // The keys of maps, and values that a function converts.
            Shape::Bool if matches!(text, "true" | "false") => return,
            Shape::Int { .. } | Shape::Float { .. } if text.parse::<f64>().is_ok() => return,
            Shape::Seq(item) | Shape::Array(_, item) if is_byte(item) => Form::Encoded,
            Shape::Char => Form::Char,
            Shape::Known("uuid") => Form::Uuid,
            Shape::Known(
                "ip" | "ipv4" | "ipv6" | "socket" | "socketv4" | "socketv6" | "c-string",
            ) => Form::Text,
            Shape::Known(_) if fit::is_typed(text) => return,
            Shape::Opaque(_) if fit::is_time(text) => return,
            _ => Form::Text,
        };
        self.slot(json, form);
    }

    fn number(&mut self, shape: &Shape, json: &'a str) {
        match shape {
            _ if !is_number(json) => self.slot(json, Form::Text),
            Shape::Int { .. } | Shape::Float { .. } | Shape::Known(_) | Shape::Opaque(_) => {}
            _ => self.slot(json, Form::Number),
        }
    }

    fn list(&mut self, shape: &Shape, json: &'a str, items: &[&'a str]) {
        let all_bytes = || items.iter().all(|item| item.parse::<u8>().is_ok());
        match shape {
            _ if items.is_empty() => {}
            // Bytes and characters are text, which stand-ins one by one would only encipher.
            Shape::Seq(item) if is_byte(item) => self.slot(json, Form::Bytes(None)),
            Shape::Seq(item) if matches!(item.resolved(), Shape::Char) => {
                self.slot(json, Form::Chars)
            }
            Shape::Known("os-string" | "c-string") => self.slot(json, Form::Bytes(None)),
            Shape::Array(_, item) if is_byte(item) => {
                self.slot(json, Form::Bytes(Some(items.len())))
            }
            Shape::Opaque(_) | Shape::Known("uuid") if all_bytes() => {
                self.slot(json, Form::Bytes(Some(items.len())))
            }
            _ => {
                for (index, json) in items.iter().enumerate() {
                    let item = match shape {
                        Shape::Seq(item) | Shape::Set(item) | Shape::Array(_, item) => Some(*item),
                        Shape::Tuple(shapes) => shapes.get(index).copied(),
                        Shape::Struct(record) => record.fields.get(index).map(|field| field.shape),
                        Shape::Known(_) | Shape::Opaque(_) => Some(shape),
                        _ => None,
                    };
                    self.value(item.unwrap_or(&Shape::Json), json);
                }
            }
        }
    }

    /// Takes from `entries`, which are left of the object `json`, those that `shape` accounts for.
    fn claim(&mut self, shape: &Shape, json: &'a str, entries: &mut Vec<Entry<'a>>) {
        match shape {
            Shape::Named(_) | Shape::Back(_) | Shape::Option(_) | Shape::With(..) => {
                self.inside(shape, |walk, inner| walk.claim(inner, json, entries));
            }
            Shape::Known("event") => self.event(json, entries),
            Shape::Known(_) => {
                for entry in entries.extract_if(.., |entry| fit::KNOWN_KEYS.contains(&&*entry.key))
                {
                    self.value(shape, entry.value.get());
                }
            }
            Shape::Struct(record) => self.record(record, json, entries),
            Shape::Enum(kinds) => {
                let variant = self.tag(kinds, entries);
                self.payload(kinds, variant, json, entries);
            }
            Shape::Map(key, value) => {
                for entry in entries.drain(..) {
                    self.under("keys", |walk| walk.value(key, entry.raw_key.get()));
                    self.under("values", |walk| walk.value(value, entry.value.get()));
                }
            }
            Shape::Opaque(_) => self.undeclared(shape, entries),
            _ => {}
        }
    }

    fn record(&mut self, record: &Record, json: &'a str, entries: &mut Vec<Entry<'a>>) {
        let mut fields: Vec<_> = record.fields.iter().collect();
        // A flattened field that takes whatever is left goes last.
        let takes_all =
            |shape: &Shape| shape.takes_any_key() || matches!(shape, Shape::Known("event"));
        fields.sort_by_key(|field| (field.flatten, takes_all(field.shape)));
        for field in fields {
            if field.flatten {
                self.claim(field.shape, json, entries);
                continue;
            }
            for entry in entries.extract_if(.., |entry| field.answers_to(&entry.key)) {
                self.under(field.name, |walk| {
                    walk.value(field.shape, entry.value.get())
                });
            }
        }
    }

    fn event(&mut self, json: &'a str, entries: &mut Vec<Entry<'a>>) {
        let schema = self.schema;
        // Readers ignore this key, and a type that denies unknown fields would refuse a stand-in.
        for entry in entries.extract_if(.., |entry| entry.key == LOG_KEY) {
            self.under(LOG_KEY, |walk| walk.value(&Shape::Json, entry.value.get()));
        }
        if let Some(envelope) = &schema.envelope {
            self.schema = envelope.inner;
            self.claim(envelope.shape, json, entries);
            self.schema = schema;
            return;
        }
        let stored_name = entries.iter().find_map(|entry| match schema.kinds.tagging {
            Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } if entry.key == tag => {
                object::string(entry.value.get())
            }
            Tagging::External if (schema.find)(&entry.key).is_some() => Some(entry.key.clone()),
            _ => None,
        });
        let name = stored_name.map_or_else(String::new, |name| {
            format!(
                "{}:",
                (schema.find)(&name).map_or(&*name, |kind| schema.kinds.variants[kind].name)
            )
        });
        let outer = mem::replace(
            &mut self.field,
            Field {
                kind_len: name.len(),
                name,
                is_key: false,
            },
        );
        self.claim(&Shape::Enum(*schema.kinds), json, entries);
        self.undeclared(&Shape::Json, entries);
        self.field = outer;
    }

    /// Finds the variant, and takes the tag if that is an entry of its own.
    fn tag<'k>(&mut self, kinds: &'k Enum, entries: &mut Vec<Entry<'a>>) -> Option<&'k Variant> {
        match kinds.tagging {
            Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => {
                let mut variant = None;
                for entry in entries.extract_if(.., |entry| entry.key == tag) {
                    match fit::named(kinds, entry.value.get()) {
                        None => self.under(tag, |walk| walk.value(&Shape::Json, entry.value.get())),
                        named => variant = named,
                    }
                }
                variant
            }
            Tagging::External => entries
                .iter()
                .find_map(|entry| fit::named(kinds, entry.raw_key.get())),
            Tagging::Bare => kinds.variants.first(),
            Tagging::Untagged => None,
        }
    }

    fn payload(
        &mut self,
        kinds: &Enum,
        variant: Option<&Variant>,
        json: &'a str,
        entries: &mut Vec<Entry<'a>>,
    ) {
        let version = entries.iter().enumerate().find_map(|(index, entry)| {
            let version = entry.value.get().parse::<u16>().ok();
            Some((
                index,
                version.filter(|_| kinds.version_key == Some(&entry.key))?,
            ))
        });
        if let Some((index, _)) = version {
            entries.remove(index);
        }
        let shape =
            variant.map(|variant| version_of(variant, version.map_or(1, |(_, version)| version)));
        let holds_payload = |key: &str| match kinds.tagging {
            Tagging::Adjacent { content, .. } => key == content,
            Tagging::External => variant.is_some_and(|variant| variant.answers_to(key)),
            _ => false,
        };
        for entry in entries.extract_if(.., |entry| holds_payload(&entry.key)) {
            self.value(shape.unwrap_or(&Shape::Json), entry.value.get());
        }
        let beside_tag = match shape {
            Some(shape) => {
                matches!(kinds.tagging, Tagging::Flat { .. } | Tagging::Bare).then_some(shape)
            }
            None => fit::untagged(kinds, json),
        };
        if let Some(shape) = beside_tag {
            self.claim(shape, json, entries);
        }
    }

    /// Takes all of `entries`. Their keys are text like any other, and their values have `shape`.
    fn undeclared(&mut self, shape: &Shape, entries: &mut Vec<Entry<'a>>) {
        for entry in entries.drain(..) {
            self.under(&entry.key, |walk| {
                walk.field.is_key = true;
                walk.text(&Shape::Str, entry.raw_key.get(), &entry.key);
                walk.field.is_key = false;
                walk.value(shape, entry.value.get());
            });
        }
    }

    /// Visits the shape that a wrapper or a link stands for.
    fn inside(&mut self, shape: &Shape, visit: impl FnOnce(&mut Self, &Shape)) {
        match *shape {
            Shape::Option(inner) | Shape::With(_, inner) => visit(self, inner),
            Shape::Named(named) => {
                self.enclosing.push(named);
                visit(self, named.shape());
                self.enclosing.pop();
            }
            Shape::Back(id) => {
                let named = self
                    .enclosing
                    .iter()
                    .rfind(|named| matches!(named.id, Id::Generic(own) if own == id));
                let shape = named.map_or(&Shape::Json, Named::shape);
                visit(self, shape);
            }
            _ => visit(self, &Shape::Json),
        }
    }

    fn under(&mut self, step: &str, visit: impl FnOnce(&mut Self)) {
        let len = self.field.name.len();
        if len > self.field.kind_len {
            self.field.name.push('.');
        }
        self.field.name += step;
        visit(self);
        self.field.name.truncate(len);
    }

    fn slot(&mut self, json: &'a str, form: Form) {
        let start = json.as_ptr().addr() - self.line.as_ptr().addr();
        let field = self.fields.id(&self.field);
        self.slots.push(Slot {
            range: start..start + json.len(),
            field,
            form,
        });
    }
}

fn version_of(variant: &Variant, version: u16) -> &'static Shape {
    let stored = usize::from(version)
        .checked_sub(1)
        .and_then(|index| variant.versions.get(index));
    stored.map_or(&Shape::Json, |version| version.shape)
}
