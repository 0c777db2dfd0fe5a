//! Edits to `shipped.rs`, each as the text that it replaces and the text that replaces it.

/// An edit, and words that its one error must hold.
pub(crate) type Breaking = (&'static str, &'static str, &'static [&'static str]);

pub(crate) const BREAKING: &[Breaking] = &[
    (
        "seq: u32,",
        "seq: u32, lang: String,",
        &[
            "kind `said`, version 1, field `lang`: it is required",
            "`#[event(since = 2, default)]`",
        ],
    ),
    (
        "ratio: f32",
        "ratio: f32, #[event(since = 2, default)] late: u8",
        &[
            "kind `scored`, version 2, field `late`",
            "since = 3, default",
        ],
    ),
    (
        "seq: u32,",
        "",
        &[
            "field `seq`: it was removed",
            "`#[event(since = 2, removed(seq: OldType))]`",
        ],
    ),
    (
        "note: Option<String>,",
        "",
        &["field `note`: it was removed"],
    ),
    (
        "text: String",
        "body: String",
        &[
            "field `text`",
            "`#[event(since = 2, renamed_from = \"text\")]`",
        ],
    ),
    (
        "text: String",
        "#[serde(rename = \"t\")] text: String",
        &["field `text`: it is gone, and `t` is new"],
    ),
    (
        "seq: u32",
        "seq: String",
        &[
            "field `seq`: it was `u32` and is now `string`",
            "retyped_from = OldType, with = function",
        ],
    ),
    ("seq: u32", "seq: u16", &["it was `u32` and is now `u16`"]),
    (
        "by: i16",
        "by: u64",
        &["kind `scored`, version 2, field `by`", "since = 3"],
    ),
    (
        "seq: u32",
        "#[serde(deserialize_with = \"doubled\")] seq: u32",
        &["is now `with doubled`"],
    ),
    (
        "tags: Vec<String>",
        "tags: BTreeSet<String>",
        &["it was `list string` and is now `set string`"],
    ),
    (
        "note: Option<String>",
        "note: String",
        &["field `note`: it was `option string`"],
    ),
    (
        "#[serde(default)] count",
        "count",
        &["field `count`: its value when the key is absent"],
    ),
    (
        "#[serde(default)] count",
        "#[serde(default = \"one\")] count",
        &["field `count`: its value when the key is absent"],
    ),
    (
        "count: u8",
        "count: Option<u8>",
        &["field `count`: it was `u8` and is now `option u8`"],
    ),
    (
        "text: String,",
        "text: String, #[serde(flatten)] place: Place,",
        &["kind `said`, version 1, field `place`: it is required"],
    ),
    (
        "Moved(Place),",
        "",
        &["kind `moved`", "was removed or renamed", "retired("],
    ),
    (
        "Moved(Place),",
        "Walked(Place),",
        &["`#[serde(alias = \"moved\")]`"],
    ),
    (
        "#[serde(alias = \"quit\")]",
        "",
        &["kind `left`", "`quit` is no longer read"],
    ),
    (
        "#[event(since = 2, default)] by: i16, ",
        "",
        &["kind `scored`", "version 2 was deleted"],
    ),
    (
        "Left,",
        "Left { why: String },",
        &["kind `left`, version 1, field `why`"],
    ),
    (
        "#[event(unknown)] Other(Unknown),",
        "",
        &["the variant that takes unknown kinds"],
    ),
    (
        "\"lowercase\"",
        "\"UPPERCASE\"",
        &["was removed or renamed"],
    ),
    (
        "\"lowercase\"",
        "\"lowercase\", tag = \"kind\"",
        &["every kind: the tag was changed"],
    ),
    (
        "\"lowercase\"",
        "\"lowercase\", content = \"data\"",
        &["the layout was changed"],
    ),
    (
        "\"lowercase\"",
        "\"lowercase\", rename_all_fields = \"PascalCase\"",
        &["renamed_from"],
    ),
    (
        "pub enum Chat",
        "#[event(external)] pub enum Chat",
        &["the layout was changed"],
    ),
    (
        "pub enum Chat",
        "#[event(version_key = \"rev\")] pub enum Chat",
        &["the version key was changed"],
    ),
    (
        "at: u64,",
        "at: u64, actor: String,",
        &["the envelope, field `actor`", "give it `#[serde(default)]`"],
    ),
    (
        "at: u64,",
        "time: u64,",
        &["the envelope, field `at`", "`#[serde(alias = \"at\")]`"],
    ),
    (
        "#[event]\n",
        "#[event] #[serde(flatten)]\n",
        &["the envelope, field `event`"],
    ),
    (
        "User, Bot",
        "User",
        &["kind `said`, version 1, field `role`: the variant `Bot` was removed"],
    ),
    (
        "pub enum Role",
        "#[serde(rename_all = \"lowercase\")] pub enum Role",
        &["field `role`: the variant `Bot`"],
    ),
    (
        "Serialize, Deserialize, Immutable)]\npub enum Role",
        "EventSourced)]\npub enum Role",
        &["field `role`", "`#[event(external)]`"],
    ),
    (
        "floors: Vec<i8>",
        "floors: Vec<bool>",
        &[
            "kind `moved`, version 1, field `floors[]`",
            "derive `EventSourced` on the nested type",
        ],
    ),
    (
        "floors: Vec<i8>",
        "floors: [i8; 1]",
        &["it was `list i8` and is now `array 1`"],
    ),
    (
        "pub struct Place",
        "#[serde(rename_all = \"camelCase\")] pub struct Place",
        &["`room_name`: it is gone, and `roomName` is new"],
    ),
    (
        "pub struct Place",
        "#[serde(deny_unknown_fields)] pub struct Place",
        &["`deny_unknown_fields` was changed"],
    ),
    (
        "(u8, String)",
        "(String, u8)",
        &["field `span.0`: it was `u8` and is now `string`"],
    ),
    (
        "Small(u8), Real(f64)",
        "Real(f64), Small(u8)",
        &["field `id.0`: it was `u8` and is now `f64`"],
    ),
    ("Small(u8)", "Small(u16)", &["field `id.0`"]),
    (
        "Tree<u8>",
        "Tree<i8>",
        &["field `tree.value`: it was `u8` and is now `i8`"],
    ),
    (
        "kids: Vec<Tree<T>>",
        "kids: Vec<T>",
        &["field `tree.kids[]`"],
    ),
    ("Not(Box<Expr>)", "Not(Box<Role>)", &["field `expr.Not`"]),
    (
        "by: u64",
        "by: u128",
        &["field `sizes[].Grow.by`: it was `u64` and is now `u128`"],
    ),
    (
        "tag = \"op\"",
        "tag = \"do\"",
        &["field `sizes[]`: the tag was changed"],
    ),
    (
        "bag: Bag,",
        "bag: Bag, note: Option<String>,",
        &["kind `mixed`, version 1, field `note`: it is new"],
    ),
    (
        "inner: u8",
        "inner: u8, note: Option<String>",
        &["kind `mixed`, version 1, field `note`: it is new"],
    ),
    (
        "Serialize, Deserialize, Immutable)]\npub struct Bag",
        "EventSourced)]\npub struct Bag",
        &["field `bag`: it has gained a version key"],
    ),
    (
        "Serialize, Deserialize, Immutable)]\npub struct First { first: u8 }",
        "EventSourced)]\n#[event(since = 2, removed(first: u8))] pub struct First {}",
        &["field `pick.0`: it has gained a version key"],
    ),
    (
        "u32, u8>)",
        "u32, u8>), #[serde(untagged)] Text(String)",
        &["field `keyed`: a first untagged variant"],
    ),
    (
        "Fixed { #[event(since = 2, renamed_from = \"was\")]",
        "#[event(since = 2, removed(was: u8))] Fixed { #[event(since = 2, default)]",
        &["kind `fixed`, version 2, field `now`: events of the version before"],
    ),
];

/// An edit, and how the events are written afterwards: one replacement in what was written before.
pub(crate) type Harmless = (&'static str, &'static str, (&'static str, &'static str));

pub(crate) const HARMLESS: &[Harmless] = &[
    ("Role", "Speaker", SAME),
    ("Chat", "Talk", SAME),
    ("Entry", "Stamped", SAME),
    ("Said {", "#[serde(rename = \"said\")] Spoke {", SAME),
    (
        "text: String",
        "#[serde(rename = \"text\")] body: String",
        SAME,
    ),
    (
        "text: String, tags: Vec<String>",
        "tags: Vec<String>, text: String",
        SAME,
    ),
    ("User, Bot", "Bot, User", SAME),
    (
        "tags: Vec<String>",
        "tags: Box<[std::sync::Arc<str>]>",
        SAME,
    ),
    (
        "Moved(Place)",
        "Moved { room_name: String, floors: Vec<i8> }",
        SAME,
    ),
    ("User, Bot", "User, Bot, Tool { name: String }", SAME),
    ("Real(f64)", "Real(f64), Name(String)", SAME),
    ("Left,", "Left, Joined { name: String },", SAME),
    ("seq: u32", "seq: i64", SAME),
    ("seq: u32", "seq: Option<u128>", SAME),
    ("seq: u32", "#[serde(default)] seq: u32", SAME),
    ("sign: char", "sign: String", SAME),
    ("seen: BTreeSet<u8>", "seen: Vec<u8>", SAME),
    ("Tree<u8>", "Tree<u16>", SAME),
    ("Flag(bool)", "Flag(bool), All(Vec<Expr>)", SAME),
    (
        "Serialize, Deserialize, Immutable)]\npub enum Role",
        "EventSourced)]\n#[event(external)] pub enum Role",
        SAME,
    ),
    (
        "Serialize, Deserialize, Immutable)]\npub struct Place",
        "EventSourced)]\npub struct Place",
        SAME,
    ),
    (
        "seq: u32,",
        "seq: u32, lang: Option<String>,",
        (r#""seq":70000"#, r#""seq":70000,"lang":null"#),
    ),
    (
        "Left,",
        "Left { #[serde(default)] why: u8 },",
        (r#""left""#, r#""left","why":0"#),
    ),
    (
        "at: u64,",
        "at: u64, #[serde(default)] actor: u8,",
        (r#""event":"#, r#""actor":0,"event":"#),
    ),
    (
        "Moved(Place),",
        "#[serde(alias = \"moved\")] Walked(Place),",
        ("moved", "walked"),
    ),
    (
        "text: String",
        "#[serde(alias = \"text\")] body: String",
        ("text", "body"),
    ),
    (
        "seq: u32,",
        "seq: u32, #[event(since = 2, default = 5)] lang: u8,",
        (r#""said""#, r#""said","v":2,"lang":5"#),
    ),
    (
        "text: String",
        "#[event(since = 2, renamed_from = \"text\")] body: String",
        (r#""text""#, r#""v":2,"body""#),
    ),
    (
        "seq: u32",
        "#[event(since = 2, retyped_from = u32, with = |n| n.to_string())] seq: String",
        ("70000", r#""70000","v":2"#),
    ),
    (
        "Said { text: String,",
        "#[event(since = 2, removed(text: String))] Said {",
        (r#""text":"hi""#, r#""v":2"#),
    ),
];

pub(crate) const SAME: (&str, &str) = ("", "");
