//! The changes that the lock accepts, and where it does not. It refuses every other change.
//!
//! The comparison asks this table about each difference that it finds, and the manual prints it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// A set of the circumstances in which a change that is otherwise harmless is not.
pub(super) type Hazards = u16;

/// The first six hazards are JSON types. Each means that some stored value has that type in it, and
/// is read correctly only because this shape fails to read it first. Such a value is called a rival.
/// The values of a later untagged variant are an example.
pub(super) const NULL: Hazards = 1;
pub(super) const BOOL: Hazards = 1 << 1;
pub(super) const NUMBER: Hazards = 1 << 2;
pub(super) const STRING: Hazards = 1 << 3;
pub(super) const ARRAY: Hazards = 1 << 4;
pub(super) const OBJECT: Hazards = 1 << 5;
pub(super) const ANY_JSON: Hazards = NULL | BOOL | NUMBER | STRING | ARRAY | OBJECT;

pub(super) const DEFAULTED: Hazards = 1 << 6;
pub(super) const CONVERTED: Hazards = 1 << 7;
pub(super) const BUFFERED: Hazards = 1 << 8;
pub(super) const INLINE: Hazards = 1 << 9;
pub(super) const TAKEN: Hazards = 1 << 10;
pub(super) const SHARED: Hazards = 1 << 11;

/// What the manual calls each hazard, and what it means. Errors give the meaning.
const HAZARDS: [(Hazards, &str, &str); 7] = [
    (
        TAKEN,
        "taken",
        "stored events may use that name for something else, such as a flattened map's entry",
    ),
    (
        DEFAULTED,
        "defaulted",
        "some stored events get this value from a default, which would change with the type",
    ),
    (
        SHARED,
        "shared",
        "it is flattened beside other fields, and one of them would see keys that are not its own",
    ),
    (
        ANY_JSON,
        "contested",
        "it could read values that were stored for a later untagged variant, or for a flattened `None`",
    ),
    (
        CONVERTED,
        "converted",
        "a `with` or `from` function reads it, and may depend on the old type",
    ),
    (
        BUFFERED,
        "buffered",
        "serde buffers it, for `flatten` or for one of serde's tagged or untagged enums",
    ),
    (INLINE, "inline", "its keys stand in another type's object"),
];

macro_rules! changes {
    ($($name:ident: $words:literal, unless $hazards:expr;)*) => {
        /// An edit that old events survive.
        #[derive(Clone, Copy)]
        pub(super) enum Change { $($name),* }

        const CHANGES: &[(&str, Hazards)] = &[$(($words, $hazards)),*];
    };
}

changes! {
    WiderInteger: "A wider integer, of up to 64 bits", unless NUMBER | CONVERTED;
    WidestInteger: "A wider integer, of 128 bits", unless NUMBER | CONVERTED | BUFFERED;
    CharToString: "`char` to `String`", unless DEFAULTED | STRING | CONVERTED;
    Optional: "`T` to `Option<T>`, if `T` is never `null`", unless DEFAULTED | NULL | OBJECT | CONVERTED;
    ArrayToList: "An array to a list", unless DEFAULTED | ARRAY | CONVERTED;
    SetToList: "A set or heap to a list", unless CONVERTED;
    KeepsMore: "A set to a heap or an `IndexSet`; a map to an `IndexMap`", unless 0;
    RawJson: "`Value` to `RawValue`", unless BUFFERED | INLINE;
    NewField: "A new `Option` or `#[serde(default)]` field", unless TAKEN | ARRAY | OBJECT;
    NewFlattened: "A new last flattened field: a map, an `Option`, or a struct that needs no key", unless TAKEN | SHARED | ARRAY | OBJECT;
    NewDefault: "A default for a field that was required", unless ARRAY | OBJECT | CONVERTED;
    NewName: "A new alias, or a new name with the old one as an alias", unless TAKEN | STRING | OBJECT | CONVERTED;
    FieldOrder: "Reordering named fields, or moving a variant's into a struct of their own", unless ARRAY;
    AllowsUnknown: "Dropping `deny_unknown_fields`", unless OBJECT | CONVERTED;
    NewVariant: "A new kind or tagged variant; a new untagged variant after the others", unless TAKEN | ANY_JSON | CONVERTED;
    NewFallback: "A first `unknown` or `other` variant", unless ANY_JSON | CONVERTED;
    UnitToFields: "A unit variant to one that needs no key, or back, in a flat enum or an `EventSourced` one", unless SHARED | ANY_JSON | CONVERTED;
    NewVersion: "A new version", unless TAKEN | OBJECT | CONVERTED;
    VersionKey: "Deriving `EventSourced` on a nested type, or changing its unused `version_key`", unless TAKEN | SHARED | ANY_JSON | CONVERTED;
}

impl Change {
    /// Why this change is not harmless among `hazards`, if it is not.
    pub(super) const fn objection(self, hazards: Hazards) -> Option<&'static str> {
        let met = CHANGES[self as usize].1 & hazards;
        let mut rest = HAZARDS.as_slice();
        while let [(hazard, _, meaning), tail @ ..] = rest {
            if *hazard & met != 0 {
                return Some(meaning);
            }
            rest = tail;
        }
        None
    }
}

/// The manual's tables of the changes and the hazards, in Markdown.
pub fn tables() -> String {
    let change = |(words, unless): &(&str, Hazards)| {
        let hazards = HAZARDS.iter().filter(|(hazard, ..)| hazard & unless != 0);
        let names = Vec::from_iter(hazards.map(|(_, name, _)| *name)).join(", ");
        format!("| {words} | {names} |\n").replace("|  |", "| |")
    };
    let hazard = |(_, name, meaning): &(Hazards, &str, &str)| {
        let (first, rest) = meaning.split_at(1);
        let first = if meaning.starts_with("serde") {
            first.into()
        } else {
            first.to_uppercase()
        };
        format!("| {name} | {first}{rest} |\n")
    };
    format!(
        "| This change compiles | Unless it is |\n| --- | --- |\n{}\n| Word | Means |\n| --- | --- |\n{}",
        String::from_iter(CHANGES.iter().map(change)),
        String::from_iter(HAZARDS.iter().map(hazard)),
    )
}
