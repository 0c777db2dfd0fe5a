//! Gives a type to each value inside an event.

use std::collections::BTreeSet;

use super::hints::Hints;
use super::kinds::{Kind, kinds};
use super::objects::{Objects, Record, VERSION_KEY};
use super::shape::Shape;
use super::tallies::Tallies;
use super::{maps, recursion, tags, text};
use crate::model::{Body, Definition, Enum, Field, Id, Item, Layout, Model, Role, Type, Variant};

/// Values deeper than this are any JSON, since rustc limits how deeply types can nest.
const MAX_DEPTH: usize = 16;
/// The same for lists and maps directly inside each other.
const MAX_LAYERS: usize = 6;

pub(super) struct Builder<'a> {
    pub hints: &'a Hints,
    pub tallies: Tallies,
    /// The keys of all objects in which foldlog would look for a version.
    pub event_keys: BTreeSet<String>,
    definitions: Vec<Definition>,
}

/// The place under `key`. A place is the keys and tags that lead to it, and names are made from it.
pub(super) fn child(place: &[String], key: &str) -> Vec<String> {
    [place, &[key.to_owned()]].concat()
}

/// The place of the items of the list or map at `place`.
fn item(place: &[String]) -> Vec<String> {
    let mut place = place.to_vec();
    if let Some(last) = place.last_mut() {
        *last = text::singular(last);
    }
    place
}

/// `key`, with as many underscores before it as make it unused.
pub(super) fn unused_key(key: &str, is_used: impl Fn(&str) -> bool) -> String {
    let mut key = key.to_owned();
    while is_used(&key) {
        key.insert(0, '_');
    }
    key
}

/// Whether two structs have the same required fields, and each lacks only optional ones.
fn differ_in_optional_fields(a: &[Field], b: &[Field]) -> bool {
    let fits = |fields: &[Field], others: &[Field]| {
        fields.iter().all(|field| {
            let same_key = others.iter().find(|other| other.key == field.key);
            field.role == Role::Data && same_key.map_or(field.may_be_absent, |other| other == field)
        })
    };
    fits(a, b) && fits(b, a) && a.iter().any(|field| !field.may_be_absent)
}

impl<'a> Builder<'a> {
    pub(super) fn new(hints: &'a Hints) -> Self {
        Self {
            hints,
            tallies: Tallies::default(),
            event_keys: BTreeSet::new(),
            definitions: Vec::new(),
        }
    }

    pub(super) fn finish(self, root: Type, name: &str) -> Model {
        let version_key = unused_key(VERSION_KEY, |key| self.event_keys.contains(key));
        Model {
            root,
            name: name.into(),
            definitions: self.definitions,
            version_key: (version_key != VERSION_KEY).then_some(version_key),
        }
    }

    /// Adds a definition, unless there is one that can serve for both.
    pub(super) fn define(&mut self, item: Item, place: &[String]) -> Id {
        let serves = |(id, other): (Id, &Definition)| match (&other.item, &item) {
            // Each kind needs views of its own.
            _ if item.is_event() => false,
            (Item::Struct(a), Item::Struct(b)) => {
                let has_same_key = other.places.iter().any(|it| it.last() == place.last());
                a.len() == b.len() && a.iter().all(|field| b.contains(field))
                    || has_same_key && differ_in_optional_fields(a, b) && !self.contains(&item, id)
            }
            (a, b) => a == b,
        };
        let id = match (self.definitions.iter().enumerate().position(serves), item) {
            (Some(id), Item::Struct(fields)) => {
                if let Item::Struct(own) = &mut self.definitions[id].item {
                    let added = fields.into_iter().filter(|field| !own.contains(field));
                    own.extend(Vec::from_iter(added));
                }
                id
            }
            (Some(id), _) => id,
            (None, item) => self.push(item),
        };
        self.definitions[id].places.push(place.to_vec());
        id
    }

    /// Whether `item` uses the definition `id`, at any depth.
    fn contains(&self, item: &Item, id: Id) -> bool {
        item.types()
            .iter()
            .flat_map(Type::layers)
            .any(|ty| match *ty {
                Type::Named(used) => used == id || self.contains(&self.definitions[used].item, id),
                _ => false,
            })
    }

    fn push(&mut self, item: Item) -> Id {
        let places = Vec::new();
        self.definitions.push(Definition { item, places });
        self.definitions.len() - 1
    }

    pub(super) fn value_type(&mut self, shape: Shape, place: &[String]) -> Type {
        let key = place.last().cloned().unwrap_or_default();
        self.type_under(shape, &key, place, 0)
    }

    /// The type of values under `key`, or in `layers` lists and maps under it.
    fn type_under(&mut self, shape: Shape, key: &str, place: &[String], layers: usize) -> Type {
        let (nulls, numbers) = (shape.nulls, shape.all_numbers());
        let has_structure = shape
            .with_items()
            .any(|it| it.has_objects() || !it.recursions.is_empty());
        let conflicts = shape.recursions.len() + usize::from(shape.has_objects()) > 1
            || shape.json_type_count() > 1 && (!has_structure || numbers.need_text());
        let is_too_deep = (place.len() > MAX_DEPTH || layers >= MAX_LAYERS)
            && (shape.has_objects() || shape.items.is_some());
        if conflicts || is_too_deep {
            return numbers.any_type();
        }
        // In a union the list comes first, because serde also reads a struct from an array.
        let is_union = shape.json_type_count() > 1;
        let mut members = Vec::new();
        members.extend(shape.bools.then_some(Type::Bool));
        members.extend(shape.numbers.map(|numbers| numbers.ty()));
        members.extend(shape.strings.then_some(Type::Text));
        if let Some(items) = shape.items {
            let items = self.type_under(*items, key, &item(place), layers + 1);
            members.push(Type::List(items.into()));
        }
        if !shape.objects.groups.is_empty() {
            members.push(self.object_type(shape.objects, key, place, layers));
        }
        members.extend(shape.recursions.first().copied().map(Type::Recursive));
        let ty = match is_union {
            // `Any` would match every member after it.
            true if members.contains(&Type::Any) => return Type::Any,
            true => {
                let mut place = place.to_vec();
                if let Some(last) = place.last_mut() {
                    last.push_str(" value");
                }
                Type::Named(self.define(Item::Union(members), &place))
            }
            false => members.pop().unwrap_or(Type::Any),
        };
        if nulls { ty.nullable() } else { ty }
    }

    fn object_type(
        &mut self,
        mut objects: Objects,
        key: &str,
        place: &[String],
        layers: usize,
    ) -> Type {
        let need_text = objects.all_numbers().need_text();
        let record = objects.clone().into_record();
        // The name of a list or a map says nothing about whether its items are maps.
        let holder = if layers == 0 { key } else { "" };
        let is_map = match (self.hints.names_map(key), self.hints.names_struct(key)) {
            (true, _) => true,
            (_, true) => record.fields.is_empty(),
            _ => maps::is_map(&record, holder),
        };
        if is_map {
            return self.layered_map(record, place, layers);
        }
        if need_text || !recursion::is_recursive(&objects) {
            let item = self.object_item(objects, key, place, need_text);
            return Type::Named(self.define(item, place));
        }
        let id = self.push(Item::Union(Vec::new()));
        recursion::fold(&mut objects, id);
        self.definitions[id] = Definition {
            item: self.object_item(objects, key, place, false),
            places: vec![place.to_vec()],
        };
        Type::Named(id)
    }

    /// A struct, or an enum if the objects have a tag.
    fn object_item(
        &mut self,
        objects: Objects,
        key: &str,
        place: &[String],
        need_text: bool,
    ) -> Item {
        if self.hints.names_struct(key) {
            let mut record = objects.into_record();
            record.demote(|_, seen| seen.repeated);
            return Item::Struct(self.fields(record, place));
        }
        let tag = tags::best_inside(&objects, self.hints, |tag| {
            !need_text && !tag.is_numeric && tag.coverage == 1.0 && tag.predicts_keys()
        });
        let Some(tag) = tag.map(|tag| tag.key) else {
            return Item::Struct(self.own_fields(objects.into_record(), place));
        };
        let variant = |Kind {
                           label,
                           tags,
                           objects,
                       }| Variant {
            body: Body::Fields(self.own_fields(objects.into_record(), &child(place, &label))),
            label,
            tags,
        };
        Item::Enum(Enum {
            variants: kinds(objects.split(&tag), &tag)
                .into_iter()
                .map(variant)
                .collect(),
            layout: Layout::Flat { tag },
            is_event: false,
        })
    }

    pub(super) fn map_type(&mut self, record: Record, place: &[String]) -> Type {
        self.layered_map(record, place, 0)
    }

    fn layered_map(&mut self, mut record: Record, place: &[String], layers: usize) -> Type {
        record.demote(|_, _| true);
        let values = *record.others.unwrap_or_default();
        Type::Map(self.type_under(values, "", &item(place), layers + 1).into())
    }

    /// As [`fields`](Self::fields), once any keys that are data have been set apart.
    pub(super) fn own_fields(&mut self, mut record: Record, place: &[String]) -> Vec<Field> {
        maps::demote_data_keys(&mut record);
        self.fields(record, place)
    }

    pub(super) fn fields(&mut self, record: Record, place: &[String]) -> Vec<Field> {
        let mut fields = Vec::new();
        for (key, seen) in record.fields {
            fields.push(Field {
                ty: self.value_type(seen.shape, &child(place, &key)),
                may_be_absent: seen.count < record.count,
                role: Role::Data,
                key,
            });
        }
        if let Some(others) = record.others.filter(|it| !it.all_numbers().need_text()) {
            let values = self.type_under(*others, "", &child(place, "entry"), 1);
            fields.push(Field {
                key: "other".into(),
                ty: Type::Map(values.into()),
                may_be_absent: false,
                role: Role::OtherKeys,
            });
        }
        fields
    }
}
