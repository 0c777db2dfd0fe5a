//! Enums in each layout: serde's own, and those of `EventSourced`, which have versions.

use alloc::vec;
use alloc::vec::Vec;

use super::Versions;
use super::model::{Doc, Kind, Object, Property, Rest, Text, Type};
use super::translate::{Translator, note, underlying};
use crate::shape::{Enum, Fallback, Note, Shape, Tagging, Variant, Version};

/// What one version of a variant holds.
struct Payload {
    ty: Type,
    is_unit: bool,
    /// Whether `null` is one of its values, which the adjacent layout may then leave out.
    may_be_null: bool,
}

impl Translator {
    pub(super) fn enumeration(&mut self, kinds: &'static Enum, notes: &'static [Note]) -> Type {
        let mut members = Vec::new();
        for (index, variant) in kinds.variants.iter().enumerate() {
            let doc = Doc(note(notes, index, None).map_or("", |note| note.doc));
            let first = match self.versions {
                Versions::Stored => 1,
                Versions::Current if variant.retired => continue,
                Versions::Current => variant.newest(),
            };
            for (number, version) in (1..).zip(variant.versions).skip(first as usize - 1) {
                // The comments on fields describe today's version only.
                let notes = if number == variant.newest() {
                    notes
                } else {
                    &[]
                };
                let payload = self.payload(kinds, version, notes, index);
                let forms = self.forms(kinds, variant, number, payload);
                if kinds.version_key.is_some() {
                    let kind = Kind {
                        name: variant.name,
                        version: (first < variant.newest()).then_some(number),
                        doc,
                    };
                    members.extend(forms.into_iter().map(|form| of_kind(form, kind)));
                } else if doc.is_empty() {
                    members.extend(forms);
                } else {
                    members.push(Type::Documented(doc, Type::union(forms).into()));
                }
            }
        }
        members.extend(self.other_kinds(kinds));
        Type::union(members)
    }

    pub(super) fn names(&self, variant: &Variant) -> Vec<&'static str> {
        match self.versions {
            Versions::Stored => [&[variant.name], variant.aliases].concat(),
            Versions::Current => vec![variant.name],
        }
    }

    fn payload(
        &mut self,
        kinds: &Enum,
        version: &'static Version,
        notes: &'static [Note],
        variant: usize,
    ) -> Payload {
        let is_event = kinds.version_key.is_some();
        let structure = match version.shape {
            Shape::Struct(structure) if is_event => structure,
            shape => {
                return Payload {
                    ty: if version.unit {
                        Type::Null
                    } else {
                        self.noted(shape, notes, variant)
                    },
                    is_unit: version.unit,
                    may_be_null: version.unit || may_be_null(shape),
                };
            }
        };
        let mut objects = self.structure(structure, notes, variant);
        let refused = version.later.iter();
        let refused = refused.map(|(key, _)| Property::optional(key, Type::NEVER));
        for object in &mut objects {
            let mut refused = Object::new(refused.clone(), Rest::Ignored);
            refused.remove_keys_of(object);
            object.properties.extend(refused.properties);
        }
        // foldlog reads `null` as an object with no keys, so that a unit variant can gain fields.
        let may_be_null =
            self.versions == Versions::Stored && objects.iter().any(Object::may_be_empty);
        Payload {
            ty: Type::union(objects.into_iter().map(Type::Object)),
            is_unit: version.unit,
            may_be_null,
        }
    }

    /// Each way to spell the version `number` of a variant.
    fn forms(
        &mut self,
        kinds: &Enum,
        variant: &Variant,
        number: u32,
        payload: Payload,
    ) -> Vec<Type> {
        let names = self.names(variant);
        let spelt = |name: &'static str| match name.parse() {
            Ok(number) if kinds.numeric_tag => Type::Constant(number),
            _ => Type::Name(name),
        };
        let tagged = |tag| Property::required(tag, Type::union(names.iter().copied().map(spelt)));
        let version = kinds.version_key.map(|key| Property {
            required: number > 1,
            ..Property::required(key, Type::Constant(number.into()))
        });
        let is_event = version.is_some();
        let is_empty = payload.is_unit && (!is_event || self.versions == Versions::Current);
        let content = match payload.ty.clone() {
            _ if is_empty => Type::Null,
            ty @ (Type::Object(_) | Type::Union(_)) if payload.may_be_null => {
                Type::union([ty, Type::Null])
            }
            ty => ty,
        };
        let mut flat = |heading: Vec<Property>| {
            let heading = Object::new(heading, Rest::Ignored);
            let objects = self.objects(payload.ty.clone()).into_iter();
            objects
                .map(|object| Type::Object(heading.around(object)))
                .collect()
        };
        match kinds.tagging {
            Tagging::Flat { tag } | Tagging::Adjacent { tag, .. }
                if variant.untagged && is_event =>
            {
                flat(
                    [Property::optional(tag, Type::NEVER)]
                        .into_iter()
                        .chain(version)
                        .collect(),
                )
            }
            _ if variant.untagged => vec![content],
            Tagging::Untagged => vec![content],
            Tagging::Bare => flat(version.into_iter().collect()),
            Tagging::Flat { tag } => flat([tagged(tag)].into_iter().chain(version).collect()),
            Tagging::Adjacent { tag, content: key } => {
                let content = Property {
                    required: !is_empty && !payload.may_be_null,
                    ..Property::required(key, content)
                };
                let properties = [tagged(tag)].into_iter().chain(version).chain([content]);
                vec![Type::Object(Object::new(
                    properties,
                    Rest::new(kinds.denies_unknown),
                ))]
            }
            Tagging::External => {
                let is_bare = is_empty
                    || is_event && self.versions == Versions::Stored && payload.may_be_null;
                let bare = names.iter().filter(|_| is_bare && number == 1);
                // A log needs an object for its key, and so writes a unit event as `{"Name":null}`.
                let keyed = names.iter().filter(|_| is_event || !is_empty).map(|name| {
                    let content = Property::required(name, content.clone());
                    let rest = if is_event && !kinds.denies_unknown {
                        Rest::Stray
                    } else {
                        Rest::Denied
                    };
                    Type::Object(Object::new(
                        [content].into_iter().chain(version.clone()),
                        rest,
                    ))
                });
                keyed.chain(bare.copied().map(Type::Name)).collect()
            }
        }
    }

    /// The forms of a kind that the enum does not declare, if it takes any.
    fn other_kinds(&self, kinds: &Enum) -> Vec<Type> {
        // `#[serde(other)]` is written under its own name, and an `Unknown` as it was read.
        if let (Fallback::Error, _) | (Fallback::Other(_), Versions::Current) =
            (kinds.fallback, self.versions)
        {
            return Vec::new();
        }
        let tagged = kinds.variants.iter().filter(|variant| !variant.untagged);
        let known = tagged.flat_map(|variant| [&[variant.name], variant.aliases].concat());
        let known: Vec<_> = known.collect();
        let kind = kinds.version_key.map(|_| Kind {
            name: "unknown",
            version: None,
            doc: Doc("A kind that these types do not declare."),
        });
        match kinds.tagging {
            Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => vec![Type::Object(Object {
                properties: vec![Property::required(
                    tag,
                    match kinds.numeric_tag {
                        true => {
                            Type::OtherNumber(known.iter().flat_map(|name| name.parse()).collect())
                        }
                        false => Type::OtherTag(known),
                    },
                )],
                kind,
                ..Object::any()
            })],
            Tagging::External => {
                let keyed = kinds.version_key.map(|key| {
                    let version = Property::optional(key, Type::Any);
                    let object = Object::new([version], Rest::OtherKind(known.clone()));
                    Type::Object(Object { kind, ..object })
                });
                keyed
                    .into_iter()
                    .chain([Type::Text(Text::Except(known))])
                    .collect()
            }
            Tagging::Untagged | Tagging::Bare => Vec::new(),
        }
    }
}

fn of_kind(mut form: Type, kind: Kind) -> Type {
    if let Type::Object(object) = &mut form {
        object.kind = Some(kind);
    }
    form
}

/// Whether `null` may be a value of `shape`. Where the shape cannot tell, it may.
fn may_be_null(shape: &'static Shape) -> bool {
    match underlying(shape) {
        Shape::Unit | Shape::Option(_) | Shape::Json | Shape::Opaque(_) | Shape::With(..) => true,
        Shape::Enum(kinds) => {
            kinds.version_key.is_none() && kinds.variants.iter().any(|variant| variant.untagged)
        }
        _ => false,
    }
}
