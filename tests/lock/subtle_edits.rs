//! Edits to `subtle.rs`, which are harmless in most places but not in these. They are written as
//! those of `edits.rs` are.

use crate::edits::{Breaking, Harmless, SAME};

const DEFAULT: &str = "some stored events get this value from a default";

pub(crate) const BREAKING: &[Breaking] = &[
    // A wider type has another default.
    (
        "n: u64",
        "n: Option<u64>",
        &["kind `counted`, version 2, field `n`", DEFAULT, "since = 3"],
    ),
    (
        "default)] i8",
        "default)] Option<i8>",
        &["kind `grew`, version 2, field `2`", DEFAULT],
    ),
    (
        "(u32, u32)",
        "(Option<u32>, u32)",
        &["field `pair.0`", DEFAULT],
    ),
    ("[u8; 2]", "Vec<u8>", &["field `ends`", DEFAULT]),
    (
        "width: u16",
        "width: Option<u16>",
        &["kind `paired`, version 1, field `size.width`", DEFAULT],
    ),
    // A key goes to another field.
    (
        "act: Act",
        "act: Act, #[serde(flatten)] more: BTreeMap<String, String>",
        &[
            "kind `acted`, version 1, field `more`",
            "keys that are not its own",
            "was { .. }",
        ],
    ),
    (
        "BTreeMap<String, u8>",
        "BTreeMap<String, u8>, #[event(since = 2, default)] pages: u8",
        &[
            "kind `noted`, version 1, field `pages`: it is new",
            "a flattened map's entry",
        ],
    ),
    (
        "Renamed { #[event(since = 2, renamed_from = \"was\")] now",
        "#[event(since = 2, removed(was: u8))] Renamed { #[event(since = 2, default)] #[serde(alias = \"now\")] later",
        &["field `now`: events of the version before"],
    ),
    // A name goes to another variant.
    (
        "User, Admin",
        "#[serde(alias = \"Admin\")] User, Admin",
        &[
            "field `role`: one variant now reads both `User` and `Admin`",
            "remove the `alias`",
        ],
    ),
    (
        "User, Admin",
        "#[serde(alias = \"Admin\")] User",
        &["one variant now reads both `User` and `Admin`"],
    ),
    (
        "User, Admin",
        "#[serde(alias = \"Admin\")] Root, User, Admin",
        &["field `role`: the variant name `Root` is new"],
    ),
    // An alias no longer comes before the name that it took.
    (
        "#[serde(alias = \"Low\")] High, Low",
        "Low, #[serde(alias = \"Low\")] High",
        &["field `rank`: `Low` is no longer read through the alias"],
    ),
    (
        "#[serde(alias = \"b\")] a: Option<u8>, b: Option<u8>",
        "b: Option<u8>, #[serde(alias = \"b\")] a: Option<u8>",
        &["field `old`: `b` is no longer read through the alias"],
    ),
    // The same JSON, of which the type keeps less.
    (
        "BinaryHeap<u32>",
        "BTreeSet<u32>",
        &["it was `unordered list u32` and is now `set u32`"],
    ),
    (
        "IndexSet<u8>",
        "BTreeSet<u8>",
        &["it was `ordered set u8` and is now `set u8`"],
    ),
    (
        "IndexMap<char",
        "BTreeMap<char",
        &["it was `ordered map` and is now `map`"],
    ),
    (
        "Box<RawValue>",
        "Value",
        &["it was `raw json` and is now `json`"],
    ),
    // A type reads what it must fail on.
    (
        "level: u8",
        "level: Option<u8>",
        &["field `level`", "a flattened `None`"],
    ),
    (
        "x: u8, label: String",
        "label: String, x: u8",
        &["field `point.0`: its fields were reordered"],
    ),
    // A type contains itself in a place where less is harmless.
    (
        "weight: u64",
        "weight: u128",
        &["field `tree.weight`", "serde buffers it"],
    ),
];

pub(crate) const HARMLESS: &[Harmless] = &[
    ("n: u64", "n: u128", SAME),
    ("(u32, u32)", "(u64, u32)", SAME),
    (
        "flat: Size",
        "flat: Size, #[serde(flatten)] more: BTreeMap<String, String>",
        SAME,
    ),
    (
        "User, Admin",
        "#[serde(alias = \"Guest\")] User, Admin",
        SAME,
    ),
    ("BinaryHeap<u32>", "Vec<u64>", SAME),
    ("IndexSet<u8>", "Vec<u8>", SAME),
    ("level: u8", "level: u16", SAME),
    ("Number(u8)", "Number(u64)", SAME),
    ("cents: u32", "cents: u64", SAME),
];
