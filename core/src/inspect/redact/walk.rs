//! Walks a stored line beside its schema, and lists every part that is not proved to be structure.

use std::mem;
use std::net::{IpAddr, SocketAddr};
use std::ops::Range;

use super::fields::{Fields, Path, Role};
use super::order::Quantity;
use super::syntax::{
    bits, entries, hyphenated, is_calendar_name, is_number, items, variant_named, whole_list,
};
use super::text::{Form, TextStandIns};
use super::{number, time, untagged};
use crate::codec;
use crate::event::object::{self, Entry};
use crate::event::schema::{Envelope, LOG_KEY, Schema};
use crate::shape::{Enum, Id, Named, Shape, Struct, Tagging, Variant};

/// A part of a line that may be someone's data.
pub(super) struct UserValue {
    pub(super) range: Range<usize>,
    pub(super) field: usize,
    pub(super) content: Content,
}

pub(super) enum Content {
    /// Its stand-in, as JSON, is the same whatever is kept.
    Text {
        stand_in: String,
    },
    Quantity(Quantity),
}

/// The values of `line`, which is valid JSON without lone surrogates, from left to right.
pub(super) fn find(
    schema: &'static Schema,
    line: &str,
    fields: &mut Fields,
    stand_ins: &mut TextStandIns,
) -> Vec<UserValue> {
    let mut walk = Walk {
        line,
        schema,
        fields,
        stand_ins,
        path: Path::default(),
        enclosing: Vec::new(),
        values: Vec::new(),
    };
    walk.value(Envelope::HOLE, line);
    walk.values.sort_unstable_by_key(|value| value.range.start);
    walk.values
}

struct Walk<'a> {
    line: &'a str,
    /// What the next [`Envelope::HOLE`] holds.
    schema: &'static Schema,
    fields: &'a mut Fields,
    stand_ins: &'a mut TextStandIns,
    path: Path,
    enclosing: Vec<Named>,
    values: Vec<UserValue>,
}

impl<'a> Walk<'a> {
    fn value(&mut self, shape: &Shape, json: &'a str) {
        if matches!(json, "null" | "true" | "false" | "\"\"") {
            return;
        }
        if let Some(mut entries) = entries(json) {
            self.take_declared(shape, json, &mut entries);
            return self.undeclared(&Shape::Json, &mut entries);
        }
        match shape {
            Shape::Known("event") => self.value(&Shape::Enum(*self.schema.kinds), json),
            Shape::Known(name) if is_calendar_name(name, json) => {}
            Shape::Known(name) if let Some(time) = time::parse(name, json) => {
                self.push(json, Role::Quantity, Content::Quantity(time));
            }
            Shape::Enum(kinds) => match kinds.tagging {
                Tagging::External if variant_named(kinds, json).is_some() => {}
                Tagging::Bare => self.value(version_of(&kinds.variants[0], 1), json),
                _ => self.value(untagged::variant(kinds, json).unwrap_or(&Shape::Json), json),
            },
            Shape::Named(_) | Shape::Back(_) | Shape::Option(_) | Shape::With(..) => {
                self.inside(shape, |walk, inner| walk.value(inner, json));
            }
            _ if let Some(items) = items(json) => self.list(shape, json, &items),
            _ => self.scalar(shape, json),
        }
    }

    fn scalar(&mut self, shape: &Shape, json: &'a str) {
        // A number is in quotes when it is a map's key, a decimal, or converted by a function.
        let is_numeric = matches!(
            shape,
            Shape::Int { .. } | Shape::Float { .. } | Shape::Known("decimal")
        );
        if (is_numeric || is_number(json))
            && let Some(number) = number::parse(shape, json)
        {
            return self.push(json, Role::Quantity, Content::Quantity(number));
        }
        let text = object::string(json).unwrap_or(json.into());
        // A library type has several spellings of one value, which must share a stand-in.
        let (form, text) = match shape {
            Shape::Bool if matches!(&*text, "true" | "false") => return,
            // It may be a time, and then only a time loads. As text, it needs the user to keep it.
            Shape::Opaque(_)
                if !text.contains('[')
                    && let Some(time) = time::parse_date(&text) =>
            {
                return self.push(json, Role::Text, Content::Quantity(time));
            }
            Shape::Seq(item) | Shape::Array(_, item) if bits(item) == Some(8) => {
                (Form::EncodedBytes, text)
            }
            Shape::Char => (Form::Char, text),
            Shape::Known("uuid") => (Form::String, hyphenated(&text).into()),
            Shape::Known("ip" | "ipv6") if let Ok(ip) = text.parse::<IpAddr>() => {
                (Form::String, ip.to_string().into())
            }
            Shape::Known("socket" | "socketv6") if let Ok(socket) = text.parse::<SocketAddr>() => {
                (Form::String, socket.to_string().into())
            }
            _ => (Form::String, text),
        };
        self.push_text(json, Role::Text, form, &text);
    }

    fn list(&mut self, shape: &Shape, json: &'a str, items: &[&'a str]) {
        if items.is_empty() {
            return;
        }
        if let Some((role, form)) = whole_list(shape, items) {
            let texts = items
                .iter()
                .map(|&item| object::string(item).unwrap_or(item.into()));
            return self.push_text(json, role, form, &texts.collect::<Vec<_>>().join(","));
        }
        for (index, json) in items.iter().enumerate() {
            let item = match shape {
                Shape::Seq(item) | Shape::Set(item) | Shape::Array(_, item) => Some(*item),
                Shape::Tuple(shapes) => shapes.get(index).copied(),
                Shape::Struct(record) => record.fields.get(index).map(|field| field.shape),
                Shape::Opaque(_) => Some(shape),
                _ => None,
            };
            self.value(item.unwrap_or(&Shape::Json), json);
        }
    }

    /// Takes from `entries`, which are left of the object `json`, those that `shape` accounts for.
    fn take_declared(&mut self, shape: &Shape, json: &'a str, entries: &mut Vec<Entry<'a>>) {
        match shape {
            Shape::Named(_) | Shape::Back(_) | Shape::Option(_) | Shape::With(..) => {
                self.inside(shape, |walk, inner| {
                    walk.take_declared(inner, json, entries)
                });
            }
            Shape::Known("event") => self.event(json, entries),
            Shape::Known("os-string") => {
                let is_platform = |entry: &mut Entry<'_>| matches!(&*entry.key, "Unix" | "Windows");
                for entry in entries.extract_if(.., is_platform) {
                    self.value(shape, entry.value.get());
                }
            }
            Shape::Known(name) if let Some(time) = time::parse(name, json) => {
                entries.clear();
                self.push(json, Role::Quantity, Content::Quantity(time));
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

    fn record(&mut self, record: &Struct, json: &'a str, entries: &mut Vec<Entry<'a>>) {
        let mut fields: Vec<_> = record.fields.iter().collect();
        // A flattened field that takes whatever is left goes last.
        let takes_all =
            |shape: &Shape| shape.takes_any_key() || matches!(shape, Shape::Known("event"));
        fields.sort_by_key(|field| (field.flatten, takes_all(field.shape)));
        for field in fields {
            if field.flatten {
                self.take_declared(field.shape, json, entries);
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
            self.take_declared(envelope.shape, json, entries);
            self.schema = schema;
            return;
        }
        // In the external layout an unknown kind's name is an undeclared key, and so a field.
        let has_tag = !matches!(schema.kinds.tagging, Tagging::External);
        let name = match codec::stored_as(schema, json).map(|stored| stored.kind) {
            Ok(name) if !name.is_empty() && (has_tag || schema.split(&name).is_some()) => {
                schema.todays_name(&name) + ":"
            }
            _ => String::new(),
        };
        let kind_len = name.len();
        let outer = mem::replace(&mut self.path, Path { name, kind_len });
        self.take_declared(&Shape::Enum(*schema.kinds), json, entries);
        self.undeclared(&Shape::Json, entries);
        self.path = outer;
    }

    /// Finds the variant, and takes the tag if that is an entry of its own.
    fn tag<'k>(&mut self, kinds: &'k Enum, entries: &mut Vec<Entry<'a>>) -> Option<&'k Variant> {
        match kinds.tagging {
            Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => {
                let has_tag = entries.iter().any(|entry| entry.key == tag);
                let untagged = kinds.untagged_kind().filter(|_| !has_tag);
                let mut variant = untagged.map(|index| &kinds.variants[index]);
                for entry in entries.extract_if(.., |entry| entry.key == tag) {
                    match variant_named(kinds, entry.value.get()) {
                        // A stand-in for an unknown number could be the tag of a known kind.
                        None if kinds.numeric_tag && is_number(entry.value.get()) => {}
                        None => self.under(tag, |walk| walk.value(&Shape::Json, entry.value.get())),
                        named => variant = named,
                    }
                }
                variant
            }
            Tagging::External => entries
                .iter()
                .find_map(|entry| variant_named(kinds, entry.raw_key.get())),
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
            let version = crate::codec::version_number(entry.value.get())
                .and_then(|version| u16::try_from(version).ok());
            Some((
                index,
                version.filter(|_| variant.is_some() && kinds.version_key == Some(&entry.key))?,
            ))
        });
        if let Some((index, _)) = version {
            entries.remove(index);
        }
        let shape =
            variant.map(|variant| version_of(variant, version.map_or(1, |(_, version)| version)));
        let is_untagged = variant.is_some_and(|variant| variant.untagged);
        let holds_payload = |key: &str| match kinds.tagging {
            _ if is_untagged => false,
            Tagging::Adjacent { content, .. } => key == content,
            Tagging::External => variant.is_some_and(|variant| variant.answers_to(key)),
            _ => false,
        };
        for entry in entries.extract_if(.., |entry| holds_payload(&entry.key)) {
            self.value(shape.unwrap_or(&Shape::Json), entry.value.get());
        }
        let beside_tag = match shape {
            Some(shape) => (is_untagged
                || matches!(kinds.tagging, Tagging::Flat { .. } | Tagging::Bare))
            .then_some(shape),
            None if kinds.version_key.is_some() => None,
            None => untagged::variant(kinds, json),
        };
        if let Some(shape) = beside_tag {
            self.take_declared(shape, json, entries);
        }
    }

    /// Takes all of `entries`. Their keys are text like any other, and their values have `shape`.
    fn undeclared(&mut self, shape: &Shape, entries: &mut Vec<Entry<'a>>) {
        for entry in entries.drain(..) {
            self.under(&entry.key, |walk| {
                if !entry.key.is_empty() {
                    walk.push_text(entry.raw_key.get(), Role::Key, Form::String, &entry.key);
                }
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
        let len = self.path.name.len();
        if len > self.path.kind_len {
            self.path.name.push('.');
        }
        self.path.name += step;
        visit(self);
        self.path.name.truncate(len);
    }

    fn push_text(&mut self, json: &'a str, role: Role, form: Form, text: &str) {
        let stand_in = self.stand_ins.replace(form, text).to_string();
        self.push(json, role, Content::Text { stand_in });
    }

    fn push(&mut self, json: &'a str, role: Role, content: Content) {
        let start = json.as_ptr().addr() - self.line.as_ptr().addr();
        self.values.push(UserValue {
            range: start..start + json.len(),
            field: self.fields.id(&self.path, role),
            content,
        });
    }
}

fn version_of(variant: &Variant, version: u16) -> &'static Shape {
    let stored = usize::from(version)
        .checked_sub(1)
        .and_then(|index| variant.versions.get(index));
    stored.map_or(&Shape::Json, |version| version.shape)
}
