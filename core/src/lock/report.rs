//! Words an edit that the lock forbids, in a fixed buffer, since constants cannot allocate.

use super::path::{Place, Step};
use crate::shape::Shape;

/// What an edit did.
#[derive(Clone, Copy)]
pub(super) enum Fault<'a> {
    Added(&'a str),
    /// An optional field, but one whose key a flattened field may hold.
    Shadows(&'a str),
    Removed(&'a str),
    /// The old name and the new.
    Renamed(&'a str, &'a str),
    /// Two locked fields that one field now answers to.
    Merged(&'a str, &'a str),
    /// The locked shape and today's.
    Retyped(&'a Shape, &'a Shape),
    AliasRemoved(&'a str),
    DefaultChanged,
    /// The key, whose value in older events now comes from somewhere else.
    OriginChanged(&'a str),
    VariantRemoved(&'a str),
    VersionRemoved(u32),
    /// A change that lets an untagged variant claim the values of a later one.
    Claims,
    /// A change to how the whole type is laid out, in words.
    Layout(&'static str),
}

/// The type whose source holds an edit, which decides the fix.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    /// A kind, whose next version has this number.
    Kind(u32),
    /// A nested type with versions, whose next has this number.
    Versioned(u32),
    /// A nested type without versions.
    Plain,
    Envelope,
}

pub(super) struct Report {
    text: [u8; 1024],
    len: usize,
}

/// Appends each part to a report.
macro_rules! say {
    ($report:expr, $($part:expr),+) => {{ $($report.push($part);)+ }};
}

impl Report {
    pub(super) const fn new() -> Self {
        Self {
            text: [0; 1024],
            len: 0,
        }
    }

    /// Starts with what is being checked.
    pub(super) const fn about(subject: &str, name: &str, version: Option<u32>) -> Self {
        let mut report = Self::new();
        say!(report, "this edit breaks stored events: ", subject);
        if !name.is_empty() {
            say!(report, " `", name, "`");
        }
        if let Some(version) = version {
            report.push(", version ");
            report.number(version as usize);
        }
        report
    }

    #[track_caller]
    pub(super) const fn raise(&self) -> ! {
        match str::from_utf8(self.text.split_at(self.len).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => panic!("this edit breaks stored events"),
        }
    }

    /// Describes `fault` at `place`. Returns `false`, which is the verdict of whoever found it.
    pub(super) const fn fault(
        &mut self,
        place: &Place<'_>,
        owner: Owner,
        fault: Fault<'_>,
    ) -> bool {
        let step = match fault {
            Fault::Added(name)
            | Fault::Shadows(name)
            | Fault::OriginChanged(name)
            | Fault::Removed(name)
            | Fault::Renamed(name, _)
            | Fault::Merged(name, _) => Step::Field(name),
            _ => Step::Same,
        };
        let before = self.len;
        self.push(", field `");
        let start = self.len;
        self.path(
            &Place {
                above: Some(place),
                shape: place.shape,
                step,
            },
            start,
        );
        if self.len == start {
            self.len = before
        } else {
            self.push("`")
        }
        self.push(": ");
        self.what(fault);
        self.push("\n= fix: ");
        self.fix(owner, fault);
        false
    }

    const fn what(&mut self, fault: Fault<'_>) {
        match fault {
            Fault::Added(_) => self.push("it is required, and stored events lack it"),
            Fault::Shadows(_) => {
                self.push("it is new, and stored events hold its key for a flattened field")
            }
            Fault::Removed(_) => self.push("it was removed"),
            Fault::Renamed(_, new) => say!(self, "it is gone, and `", new, "` is new"),
            Fault::Merged(_, other) => {
                say!(self, "one field now reads both this key and `", other, "`")
            }
            Fault::Retyped(old, new) => {
                self.push("it was ");
                self.shape(old);
                self.push(" and is now ");
                self.shape(new);
            }
            Fault::AliasRemoved(alias) => say!(self, "the name `", alias, "` is no longer read"),
            Fault::OriginChanged(_) => {
                self.push("events of the version before would now give it another value")
            }
            Fault::DefaultChanged => {
                self.push("its value when the key is absent was changed or removed")
            }
            Fault::VariantRemoved(name) if name.is_empty() => {
                self.push("an untagged variant was removed")
            }
            Fault::VariantRemoved(name) => {
                say!(self, "the variant `", name, "` was removed or renamed")
            }
            Fault::VersionRemoved(number) => {
                self.push("version ");
                self.number(number as usize);
                self.push(" was deleted");
            }
            Fault::Claims => {
                self.push("an untagged variant now reads values that were stored for a later one")
            }
            Fault::Layout(what) => self.push(what),
        }
    }

    const fn fix(&mut self, owner: Owner, fault: Fault<'_>) {
        match (fault, owner) {
            (Fault::AliasRemoved(alias), _) => say!(self, "keep it with `#[serde(alias = \"", alias, "\")]`"),
            (Fault::Merged(..), _) => self.push("remove the `alias`, and drop the old field with `removed(..)`"),
            (Fault::DefaultChanged, _) => self.push("restore its type and its `#[serde(default)]`, or the lack of one"),
            (Fault::OriginChanged(_), _) => self.push("restore its `#[event(since = ..)]`, and make the change in a new version"),
            (Fault::Shadows(_), _) => self.push("give it a key that no stored event has, with `#[serde(rename = \"..\")]`; beside a map, `was { .. }` is the safe way"),
            (Fault::VersionRemoved(_), _) => self.push("restore its `#[event(since = ..)]`; if it never shipped, delete its lines from the lock file"),
            (Fault::VariantRemoved(name), _) if !name.is_empty() => {
                say!(self, "rename it with `#[serde(alias = \"", name, "\")]`, or move it into `#[event(retired(.., with = function))]` on the enum");
                if let Owner::Plain = owner {
                    self.push(", after deriving `EventSourced` on that");
                }
            }
            (Fault::Added(_), Owner::Envelope) => self.push("give it `#[serde(default)]`"),
            (Fault::Renamed(old, _), Owner::Envelope) => say!(self, "keep the old name with `#[serde(alias = \"", old, "\")]`"),
            (_, Owner::Envelope) => self.push(
                "undo it, as an envelope can only gain fields that have `#[serde(default)]`; a second envelope needs its own `#[event(lock = \"..\")]`",
            ),
            (Fault::Layout(_), Owner::Kind(_)) => self.push("restore the enum's `#[serde(..)]` and `#[event(..)]` attributes"),
            (Fault::Layout(_) | Fault::Claims | Fault::VariantRemoved(_), _) => self.push(
                "undo it, or keep the old type under another name and convert the field with `#[event(since = .., retyped_from = OldType, with = function)]`",
            ),
            (_, Owner::Kind(next) | Owner::Versioned(next)) => self.attribute(next, fault),
            (_, Owner::Plain) => {
                self.push("derive `EventSourced` on the nested type, in place of `Serialize`, `Deserialize` and `Immutable`, and ");
                self.attribute(2, fault);
            }
        }
    }

    const fn attribute(&mut self, next: u32, fault: Fault<'_>) {
        self.push("write `#[event(since = ");
        self.number(next as usize);
        match fault {
            Fault::Added(_) => self.push(", default)]` on the field"),
            Fault::Removed(name) => say!(
                self,
                ", removed(",
                name,
                ": OldType))]` on its variant or struct"
            ),
            Fault::Renamed(old, _) => say!(self, ", renamed_from = \"", old, "\")]` on the field"),
            Fault::Retyped(Shape::Struct(_) | Shape::Tuple(_), _) => {
                self.push(", was { .. }, with = function)]` on the variant, or `retyped_from = OldType` in place of `was` on a field");
            }
            _ => self.push(", retyped_from = OldType, with = function)]` on the field"),
        }
    }

    const fn path(&mut self, place: &Place<'_>, start: usize) {
        if let Some(above) = place.above {
            self.path(above, start);
        }
        let dot = if self.len == start { "" } else { "." };
        match place.step {
            Step::Same => {}
            Step::Field(name) | Step::Variant(name) if name.is_empty() => {}
            Step::Field(name) | Step::Variant(name) => say!(self, dot, name),
            Step::Index(index) => {
                self.push(dot);
                self.number(index);
            }
            Step::Item => self.push("[]"),
        }
    }

    const fn shape(&mut self, shape: &Shape) {
        let shape = shape.resolved();
        say!(self, "`", word(shape));
        match shape {
            Shape::Known(name) | Shape::Opaque(name) | Shape::With(name, _) => {
                say!(self, " ", name)
            }
            Shape::Option(inner) | Shape::Seq(inner) | Shape::Set(inner) => {
                say!(self, " ", word(inner.resolved()))
            }
            Shape::Array(len, _) => {
                self.push(" ");
                self.number(*len);
            }
            Shape::Tuple(elements) => {
                self.push(" ");
                self.number(elements.len());
            }
            _ => {}
        }
        self.push("`");
    }

    const fn number(&mut self, number: usize) {
        if number >= 10 {
            self.number(number / 10);
        }
        self.push("0123456789".split_at(number % 10).1.split_at(1).0);
    }

    /// Leaves out a part that does not fit.
    const fn push(&mut self, part: &str) {
        if let Some((room, _)) = self
            .text
            .split_at_mut(self.len)
            .1
            .split_at_mut_checked(part.len())
        {
            room.copy_from_slice(part.as_bytes());
            self.len += part.len();
        }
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
