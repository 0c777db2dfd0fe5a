//! Structs, and what is flattened into them.

use alloc::vec;
use alloc::vec::Vec;

use super::Versions;
use super::model::{Doc, Object, Property, Rest, Text, Type};
use super::translate::{Translator, note, underlying};
use crate::shape::{Field, Note, Shape, Struct};

impl Translator {
    /// One object, or one for each kind if the struct is an envelope that flattens its event.
    pub(super) fn structure(
        &mut self,
        structure: &'static Struct,
        notes: &'static [Note],
        variant: usize,
    ) -> Vec<Object> {
        let mut own = Object::new([], Rest::new(structure.denies_unknown));
        for field in structure.fields.iter().filter(|field| !field.flatten) {
            let note = note(notes, variant, Some(field.name));
            own.properties.push(self.property(field, note));
        }
        let mut events = None;
        for field in structure.fields.iter().filter(|field| field.flatten) {
            let alternatives = self.flattened(field.shape);
            if events.is_none() && alternatives.iter().any(|object| object.kind.is_some()) {
                events = Some(alternatives);
            } else {
                include(&mut own, alternatives);
            }
        }
        let Some(events) = events else {
            return vec![own];
        };
        // The event sees every key that is left, so it decides what becomes of them.
        let mut objects: Vec<_> = events.into_iter().map(|event| own.around(event)).collect();
        for object in &mut objects {
            if let (Rest::Kept(_), Rest::Ignored | Rest::Stray) = (&own.rest, &object.rest) {
                object.rest = own.rest.clone();
            }
        }
        objects
    }

    /// What a value of the type `ty` may be when its keys stand among those of another object.
    pub(super) fn objects(&mut self, ty: Type) -> Vec<Object> {
        self.objects_outside(ty, &mut Vec::new())
    }

    /// `open` holds the references that led to `ty`.
    fn objects_outside(&mut self, ty: Type, open: &mut Vec<usize>) -> Vec<Object> {
        match ty {
            Type::Object(object) => vec![object],
            Type::Any => vec![Object::any()],
            Type::Null => vec![Object::default()],
            Type::Map { value, .. } => vec![Object::new([], Rest::Kept(value))],
            // A unit variant, which on its own is a bare string.
            Type::Name(name) => {
                let key = Property::required(name, Type::Null);
                vec![Object::new([key], Rest::Denied)]
            }
            Type::Text(Text::Except(names)) => vec![Object::new([], Rest::OtherKind(names))],
            Type::Documented(_, ty) => self.objects_outside(*ty, open),
            Type::Union(mut members) => {
                // The kinds of an event type are all there as objects, so its bare strings repeat them.
                let is_kind = |ty: &Type| matches!(ty, Type::Object(Object { kind: Some(_), .. }));
                if members.iter().any(is_kind) {
                    members.retain(|ty| !matches!(ty, Type::Name(_) | Type::Text(_)));
                }
                let members = members.into_iter();
                members
                    .flat_map(|ty| self.objects_outside(ty, open))
                    .collect()
            }
            Type::Ref(index) if !open.contains(&index) => {
                let ty = self.resolve(index).cloned().unwrap_or(Type::Any);
                open.push(index);
                let objects = self.objects_outside(ty, open);
                open.pop();
                objects
            }
            _ => Vec::new(),
        }
    }

    fn property(&mut self, field: &'static Field, note: Option<&Note>) -> Property {
        let (name, aliases) = match self.versions {
            Versions::Stored => (field.name, field.aliases),
            Versions::Current => {
                let written = note.and_then(|note| note.written);
                (written.unwrap_or(field.name), &[][..])
            }
        };
        // An opaque type may be an `Option`, whose key can be left out.
        let may_be_option = matches!(underlying(field.shape), Shape::Option(_) | Shape::Opaque(_));
        Property {
            name,
            aliases,
            ty: self.ty(field.shape),
            required: field.default.is_none() && !may_be_option,
            doc: Doc(note.map_or("", |note| note.doc)),
        }
    }

    fn flattened(&mut self, shape: &'static Shape) -> Vec<Object> {
        match (underlying(shape), self.versions) {
            // serde reads `None` when the keys do not fit, whatever they hold.
            (Shape::Option(_), Versions::Stored) => vec![Object::any()],
            (Shape::Option(inner), Versions::Current) => {
                let mut alternatives = self.flattened(inner);
                for alternative in &mut alternatives {
                    alternative.make_optional();
                    alternative.kind = None;
                }
                alternatives
            }
            _ => {
                let ty = self.ty(shape);
                self.objects(ty)
            }
        }
    }
}

/// Gives `outer` the keys of a flattened field, which is any one of `alternatives`.
fn include(outer: &mut Object, mut alternatives: Vec<Object>) {
    let is_alone = alternatives.len() == 1;
    for alternative in &mut alternatives {
        alternative.remove_keys_of(outer);
        match (core::mem::take(&mut alternative.rest), &outer.rest) {
            (Rest::Kept(value), Rest::Ignored | Rest::Denied) if is_alone => {
                outer.rest = Rest::Kept(value);
            }
            (Rest::Kept(_) | Rest::OtherKind(_), _) => outer.rest = Rest::Kept(Type::Any.into()),
            (Rest::Ignored | Rest::Stray | Rest::Denied, _) => {}
        }
    }
    match <[Object; 1]>::try_from(alternatives) {
        Ok([only]) => {
            outer.properties.extend(only.properties);
            outer.choices.extend(only.choices);
        }
        Err(alternatives) => outer.choices.push(alternatives),
    }
}
