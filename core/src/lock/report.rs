//! Lists the edits that the lock refuses, in a fixed buffer, since constants cannot allocate.

use super::compare::variant_reading;
use super::path::{ShapePath, Step};
use super::render::word;
use crate::event::schema::Schema;
use crate::shape::Shape;

/// What an edit did.
#[derive(Clone, Copy)]
pub(super) enum Fault<'a> {
    Added(&'a str),
    /// A key that nothing was read from before.
    NewKey(&'a str),
    /// The Rust name of a new flattened field.
    NewFlattened(&'a str),
    /// A tag that was not read before. It is empty for an untagged variant.
    NewVariant(&'a str),
    Removed(&'a str),
    /// The old name and the new.
    Renamed(&'a str, &'a str),
    /// Two locked fields that one field now answers to.
    Merged(&'a str, &'a str),
    /// Two locked variants that one variant now answers to.
    MergedVariants(&'a str, &'a str),
    /// The locked shape and today's.
    Retyped(&'a Shape, &'a Shape),
    AliasRemoved(&'a str),
    /// A field or variant now reads its own name, which an earlier one's alias used to take.
    NameMoved(&'a str),
    DefaultChanged,
    /// The key, whose value in older events now comes from somewhere else.
    OriginChanged(&'a str),
    VariantRemoved(&'a str),
    VersionRemoved(u32),
    /// A value that a `serde_json::Value` cannot hold is now read through one.
    ThroughValue,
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

/// What is being checked.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Layout,
    Envelope,
    /// The name of a kind, which is empty for a struct, and the number of a version.
    Version(&'a str, usize),
}

pub(super) struct Report<'a> {
    pub subject: Subject<'a>,
    /// The enum inside the subject, if that is a nested variant.
    pub nested: Option<&'static Schema>,
    text: &'a mut [u8],
    len: usize,
    count: usize,
    /// How many of the faults are in the text.
    listed: usize,
}

/// The most text that one error holds. Any further faults are only counted.
pub(super) const MAX_LEN: usize = 1 << 16;

/// The room that is left for one more fault, and for the count of those after it.
const RESERVE: usize = 1 << 12;

/// Appends each part to a report.
macro_rules! append {
    ($report:expr, $($part:expr),+) => {{ $($report.push($part);)+ }};
}

impl<'a> Report<'a> {
    pub(super) const fn new(subject: Subject<'a>, text: &'a mut [u8]) -> Self {
        Self {
            subject,
            nested: None,
            text,
            len: 0,
            count: 0,
            listed: 0,
        }
    }

    /// A report that only counts.
    pub(super) const fn silent() -> Self {
        Self::new(Subject::Layout, &mut [])
    }

    pub(super) const fn count(&self) -> usize {
        self.count
    }

    pub(super) const fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Fails the build, unless there is nothing to report.
    #[track_caller]
    pub(super) const fn finish(mut self) {
        if self.is_empty() {
            return;
        }
        if self.count > self.listed {
            self.push("\n\nand ");
            self.number(self.count - self.listed);
            self.push(" more");
        }
        match str::from_utf8(self.text.split_at(self.len).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => panic!("this edit breaks stored events"),
        }
    }

    /// Adds `fault`, at `place`. `objection` says why a usually harmless change is refused here.
    pub(super) const fn fault<T>(
        &mut self,
        place: &ShapePath<'_, T>,
        owner: Owner,
        fault: Fault<'_>,
        objection: Option<&str>,
    ) {
        self.count += 1;
        if self.len + RESERVE > self.text.len() {
            return;
        }
        self.listed += 1;
        self.push(if self.len == 0 {
            "this edit breaks stored events: "
        } else {
            "\n\nit also breaks "
        });
        let mut inner_kinds = 0;
        match self.subject {
            Subject::Layout => self.push("every kind"),
            Subject::Envelope => self.push("the envelope"),
            Subject::Version(name, number) => {
                if name.is_empty() {
                    self.push("the struct");
                } else {
                    append!(self, "kind `", name);
                    inner_kinds = self.inner_kinds(place).1;
                    self.push("`");
                }
                // A nested variant's own version says nothing about the kind inside it.
                if inner_kinds == 0 {
                    self.push(", version ");
                    self.number(number);
                }
            }
        }
        let step = match fault {
            Fault::Added(name)
            | Fault::NewKey(name)
            | Fault::NewFlattened(name)
            | Fault::OriginChanged(name)
            | Fault::Removed(name)
            | Fault::Renamed(name, _)
            | Fault::Merged(name, _) => Step::Field(name),
            _ => Step::Same,
        };
        let before = self.len;
        self.push(", field `");
        let start = self.len;
        self.path(place, start, &mut inner_kinds);
        self.step(step, start);
        if self.len == start {
            self.len = before
        } else {
            self.push("`")
        }
        self.push(": ");
        self.what(fault);
        if let Some(objection) = objection {
            append!(self, ", and ", objection);
        }
        self.push("\n= fix: ");
        self.fix(owner, fault);
    }

    const fn what(&mut self, fault: Fault<'_>) {
        match fault {
            Fault::Added(_) => self.push("it is required, and stored events lack it"),
            Fault::NewKey(_) | Fault::NewFlattened(_) => self.push("it is new"),
            Fault::NewVariant(name) if name.is_empty() => self.push("an untagged variant is new"),
            Fault::NewVariant(name) => append!(self, "the variant name `", name, "` is new"),
            Fault::MergedVariants(old, other) => {
                append!(self, "one variant now reads both `", old, "` and `", other, "`")
            }
            Fault::Removed(_) => self.push("it was removed"),
            Fault::Renamed(_, new) => append!(self, "it is gone, and `", new, "` is new"),
            Fault::Merged(_, other) => {
                append!(self, "one field now reads both this key and `", other, "`")
            }
            Fault::Retyped(old, new) => {
                self.push("it was ");
                self.shape(old);
                self.push(" and is now ");
                self.shape(new);
            }
            Fault::AliasRemoved(alias) => append!(self, "the name `", alias, "` is no longer read"),
            Fault::NameMoved(name) => append!(self, "`", name, "` is no longer read through the alias that took it"),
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
                append!(self, "the variant `", name, "` was removed or renamed")
            }
            Fault::VersionRemoved(number) => {
                self.push("version ");
                self.number(number as usize);
                self.push(" was deleted");
            }
            Fault::ThroughValue => self.push(
                "its type is now read through a `serde_json::Value`, which has no 128-bit integers, raw text or order of keys",
            ),
            Fault::Layout(what) => self.push(what),
        }
    }

    const fn fix(&mut self, owner: Owner, fault: Fault<'_>) {
        match (fault, owner) {
            (Fault::AliasRemoved(alias), _) => append!(self, "keep it with `#[serde(alias = \"", alias, "\")]`"),
            (Fault::NameMoved(_), _) => self.push("put the field or variant that has the alias first again"),
            (Fault::Merged(..), _) => self.push("remove the `alias`, and drop the old field with `removed(..)`"),
            (Fault::DefaultChanged, _) => self.push("restore its type and its `#[serde(default)]`, or the lack of one"),
            (Fault::OriginChanged(_), _) => self.push("restore its `#[event(since = ..)]`, and make the change in a new version"),
            (Fault::MergedVariants(..), _) => self.push("remove the `alias`; to merge two variants, move one into `#[event(retired(.., with = function))]` on an enum that derives `EventSourced`"),
            (Fault::NewKey(_), Owner::Envelope) => self.push("give it a key that no stored event has; beside a flattened map, there is none"),
            (Fault::NewKey(_), _) => self.push("give it a key that no stored event has, with `#[serde(rename = \"..\")]`; or make a new version with `#[event(since = .., was { .. }, with = function)]`"),
            (Fault::VersionRemoved(_), _) => self.push("restore its `#[event(since = ..)]`; if it never shipped, delete its lines from the lock file"),
            (Fault::VariantRemoved(name), _) if !name.is_empty() => {
                append!(self, "rename it with `#[serde(alias = \"", name, "\")]`, or move it into `#[event(retired(.., with = function))]` on the enum");
                if let Owner::Plain = owner {
                    self.push(", after deriving `EventSourced` on that");
                }
            }
            (Fault::Added(_), Owner::Envelope) => self.push("give it `#[serde(default)]`"),
            (Fault::Renamed(old, _), Owner::Envelope) => append!(self, "keep the old name with `#[serde(alias = \"", old, "\")]`"),
            (_, Owner::Envelope) => self.push(
                "undo it, as an envelope can only gain fields that have `#[serde(default)]`; a second envelope needs its own `#[event(lock = \"..\")]`",
            ),
            (Fault::Layout(_), Owner::Kind(_)) => self.push("restore the enum's `#[serde(..)]` and `#[event(..)]` attributes"),
            (Fault::Layout(_) | Fault::ThroughValue | Fault::NewVariant(_) | Fault::VariantRemoved(_), _) => self.push(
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
            Fault::Removed(name) => append!(
                self,
                ", removed(",
                name,
                ": OldType))]` on its variant or struct"
            ),
            Fault::Renamed(old, _) => {
                append!(self, ", renamed_from = \"", old, "\")]` on the field")
            }
            Fault::NewFlattened(_) => {
                self.push(", was { .. }, with = function)]` on its variant or struct")
            }
            Fault::Retyped(Shape::Struct(_) | Shape::Tuple(_), _) => {
                self.push(", was { .. }, with = function)]` on the variant, or `retyped_from = OldType` in place of `was` on a field");
            }
            _ => self.push(", retyped_from = OldType, with = function)]` on the field"),
        }
    }

    /// Appends the names of the nested kinds that the path starts with. Gives the enum that is
    /// nested at `place`, if any, and how many names it appended.
    const fn inner_kinds<T>(
        &mut self,
        place: &ShapePath<'_, T>,
    ) -> (Option<&'static Schema>, usize) {
        let (schema, count) = match place.above {
            Some(above) => self.inner_kinds(above),
            None => (self.nested, 0),
        };
        match (schema, place.step) {
            (_, Step::Same) => (schema, count),
            (Some(schema), Step::Variant(name)) => match variant_reading(schema.kinds, name) {
                Some(index) => {
                    append!(self, "/", name);
                    (schema.inner(index), count + 1)
                }
                None => (None, count),
            },
            _ => (None, count),
        }
    }

    /// Appends the path to `place`, without the first `named` variants, which are in the kind's name.
    const fn path<T>(&mut self, place: &ShapePath<'_, T>, start: usize, named: &mut usize) {
        if let Some(above) = place.above {
            self.path(above, start, named);
        }
        match place.step {
            Step::Variant(_) if *named > 0 => *named -= 1,
            step => self.step(step, start),
        }
    }

    const fn step(&mut self, step: Step<'_>, start: usize) {
        let dot = if self.len == start { "" } else { "." };
        match step {
            Step::Same => {}
            Step::Field(name) | Step::Variant(name) if name.is_empty() => {}
            Step::Field(name) | Step::Variant(name) => append!(self, dot, name),
            Step::Index(index) => {
                self.push(dot);
                self.number(index);
            }
            Step::Item => self.push("[]"),
        }
    }

    const fn shape(&mut self, shape: &Shape) {
        self.push("`");
        if let Some(detail) = shape.detail() {
            append!(self, detail.word(), " ");
        }
        let shape = shape.resolved();
        self.push(word(shape));
        match shape {
            Shape::Known(name) | Shape::Opaque(name) | Shape::With(name, _) => {
                append!(self, " ", name)
            }
            Shape::Option(inner) | Shape::Seq(inner) | Shape::Set(inner) => {
                append!(self, " ", word(inner.resolved()))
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
