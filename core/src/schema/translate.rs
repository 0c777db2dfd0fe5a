//! From a shape to the types of the JSON that it reads or writes.

use alloc::vec::Vec;
use core::ptr;

use super::model::{Definition, Doc, Text, Type};
use super::{Versions, definitions, known};
use crate::shape::{Fallback, Id, Named, Note, Shape, Tagging};

/// The type of a line whose event has the shape `root`, and then each type that it refers to.
pub(super) fn definitions(root: &'static Shape, versions: Versions) -> Vec<Definition> {
    let Shape::Named(root) = root else {
        unreachable!("an event type is always derived");
    };
    let mut translator = Translator {
        versions,
        slots: Vec::new(),
        enclosing: Vec::new(),
    };
    translator.add(root);
    let mut done = Vec::new();
    while done.len() < translator.slots.len() {
        let ty = translator.resolve(done.len()).cloned();
        let named = translator.slots[done.len()].named;
        done.push(Definition {
            name: named.notes.name.into(),
            module: match named.id {
                Id::Type(path) => path.rsplit_once("::").unwrap_or_default().0,
                Id::Generic(_) | Id::Library(_) => "",
            },
            doc: Doc(named.notes.doc),
            ty: ty.expect("no type is being translated between two rounds"),
        });
    }
    definitions::arrange(done)
}

pub(super) struct Translator {
    pub versions: Versions,
    slots: Vec<Slot>,
    /// The slots of the generic types that are being translated, outermost first.
    enclosing: Vec<usize>,
}

/// A derived type. It is translated only when that is needed, so that it can contain itself.
struct Slot {
    named: &'static Named,
    state: State,
    /// Whether this is a generic type that contains itself.
    is_recursive: bool,
}

enum State {
    Waiting,
    Started,
    Done(Type),
}

impl Translator {
    pub(super) fn ty(&mut self, shape: &'static Shape) -> Type {
        self.noted(shape, &[], 0)
    }

    /// `shape` is the whole of a derived type or of its `variant`, which `notes` describe.
    pub(super) fn noted(
        &mut self,
        shape: &'static Shape,
        notes: &'static [Note],
        variant: usize,
    ) -> Type {
        match shape {
            Shape::Unit => Type::Null,
            Shape::Bool => Type::Bool,
            &Shape::Int {
                signed,
                bits,
                nonzero,
            } => Type::integer(signed, bits, nonzero),
            Shape::Float { .. } => Type::Number,
            Shape::Char => Type::Text(Text::Char),
            Shape::Str => Type::Text(Text::Any),
            Shape::Known(name) => known::ty(name, self.versions),
            Shape::With(..) => read_as(shape).map_or(Type::Any, |inner| self.ty(inner)),
            Shape::Json | Shape::Opaque(_) | Shape::Up(_) => Type::Any,
            Shape::Option(inner) => Type::union([self.ty(inner), Type::Null]),
            Shape::Seq(item) | Shape::Set(item) => Type::List(self.ty(item).into()),
            Shape::Array(len, item) => Type::Array(*len, self.ty(item).into()),
            Shape::Tuple(items) => self.tuple(items),
            Shape::Map(key, value) => Type::Map {
                key: self.key(key).into(),
                value: self.ty(value).into(),
            },
            Shape::Struct(structure) => {
                let objects = self.structure(structure, notes, variant);
                Type::union(objects.into_iter().map(Type::Object))
            }
            Shape::Enum(kinds) => self.enumeration(kinds, notes),
            Shape::Named(named) => match named.id {
                Id::Type(_) => self.reference(named),
                Id::Generic(id) => self.instance(named, id),
                Id::Library(_) => self.ty(named.shape()),
            },
            Shape::Back(id) => self.back_reference(*id),
        }
    }

    /// The type that a reference stands for, unless it is being translated now.
    pub(super) fn resolve(&mut self, index: usize) -> Option<&Type> {
        if let State::Waiting = self.slots[index].state {
            let named = self.slots[index].named;
            self.slots[index].state = State::Started;
            self.enclosing.push(index);
            let ty = self.noted(named.shape(), named.notes.parts, 0);
            self.enclosing.pop();
            self.slots[index].state = State::Done(ty);
        }
        match &self.slots[index].state {
            State::Done(ty) => Some(ty),
            State::Waiting | State::Started => None,
        }
    }

    fn add(&mut self, named: &'static Named) -> usize {
        self.slots.push(Slot {
            named,
            state: State::Waiting,
            is_recursive: false,
        });
        self.slots.len() - 1
    }

    fn reference(&mut self, named: &'static Named) -> Type {
        // Each type's shape is in a static of its own, whereas a macro can give two types one id.
        let is_same = |slot: &Slot| ptr::eq(slot.named.shape(), named.shape());
        let known = self.slots.iter().position(is_same);
        Type::Ref(known.unwrap_or_else(|| self.add(named)))
    }

    /// An instance of a generic type is written in place, unless it needs a name to contain itself.
    fn instance(&mut self, named: &'static Named, id: u64) -> Type {
        let index = self.add(named);
        let ty = self.resolve(index).cloned().unwrap_or(Type::Any);
        if !self.slots[index].is_recursive {
            return ty;
        }
        let is_same = |&earlier: &usize| {
            let mut renamed = ty.clone();
            renamed.walk(&mut |ty| {
                if *ty == Type::Ref(index) {
                    *ty = Type::Ref(earlier);
                }
            });
            let slot = &self.slots[earlier];
            slot.is_instance_of(id) && matches!(&slot.state, State::Done(ty) if *ty == renamed)
        };
        Type::Ref((0..index).find(is_same).unwrap_or(index))
    }

    fn back_reference(&mut self, id: u64) -> Type {
        let mut enclosing = self.enclosing.iter().copied();
        let Some(index) = enclosing.rfind(|&index| self.slots[index].is_instance_of(id)) else {
            return Type::Any;
        };
        self.slots[index].is_recursive = true;
        Type::Ref(index)
    }

    fn tuple(&mut self, shapes: &'static [&'static Shape]) -> Type {
        let (mut items, mut required) = (Vec::new(), 0);
        for &shape in shapes {
            items.push(match shape {
                Shape::With("default" | "defaultSelf::default", inner) => self.ty(inner),
                // This is `default = "function"`, or a deserializer whose name starts the same way.
                Shape::With(how, _) if how.starts_with("default") => Type::Any,
                _ => {
                    required = items.len() + 1;
                    self.ty(shape)
                }
            });
        }
        Type::Tuple { items, required }
    }

    /// The strings that spell a map's keys.
    fn key(&self, shape: &'static Shape) -> Type {
        match shape.resolved() {
            Shape::Bool => Type::union(["true", "false"].map(Type::Name)),
            Shape::Int { signed: true, .. } => Type::Text(Text::Pattern("^-?(0|[1-9][0-9]*)$")),
            Shape::Int { .. } => Type::Text(Text::Pattern("^(0|[1-9][0-9]*)$")),
            Shape::Char => Type::Text(Text::Char),
            Shape::Enum(kinds)
                if matches!(
                    (kinds.tagging, kinds.fallback),
                    (Tagging::External, Fallback::Error)
                ) && kinds.variants.iter().all(|variant| !variant.untagged) =>
            {
                let units = kinds.variants.iter().filter(|variant| variant.is_unit());
                Type::union(units.flat_map(|unit| self.names(unit)).map(Type::Name))
            }
            _ => Type::Text(Text::Any),
        }
    }
}

impl Slot {
    fn is_instance_of(&self, generic: u64) -> bool {
        matches!(self.named.id, Id::Generic(id) if id == generic)
    }
}

/// The note on a variant, or on one of its fields.
pub(super) fn note(
    notes: &'static [Note],
    variant: usize,
    field: Option<&str>,
) -> Option<&'static Note> {
    notes
        .iter()
        .find(|note| note.variant == variant && note.field == field)
}

/// The shape that a conversion reads. A function of the user's may read anything, so it has none.
fn read_as(shape: &'static Shape) -> Option<&'static Shape> {
    match shape {
        Shape::With("from" | "try_from" | "inclusive", inner) => Some(inner),
        _ => None,
    }
}

/// The shape on the wire, behind any names and conversions.
pub(super) fn underlying(shape: &'static Shape) -> &'static Shape {
    let shape = shape.resolved();
    read_as(shape).map_or(shape, underlying)
}
