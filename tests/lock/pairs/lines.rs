//! Makes up stored lines of a type, each with the value that it is meant to be.
//!
//! They include what earlier releases wrote: absent keys, aliases and older versions. A line is
//! used only if the old type really reads it as that value, which is what a writer demands too.

use std::collections::BTreeSet;

use foldlog_tests::observe::{entries, unordered, variant};
use serde_json::{Map, Value, json};

use super::model::{ARRAY, CONTENT, Item, Layout, TAG, Type, Variant};
use super::random::Random;
use super::source::member;

/// Unlike a `Value`, it keeps the order of its keys.
enum Json {
    Text(String),
    Object(Vec<(String, Json)>),
}

impl Json {
    /// `None` if an object has one key twice.
    fn text(self) -> Option<String> {
        let entries = match self {
            Json::Text(text) => return Some(text),
            Json::Object(entries) => entries,
        };
        let mut keys = BTreeSet::new();
        let entry = |(key, value): (String, Json)| {
            let text = format!("{key:?}:{}", value.text()?);
            keys.insert(key).then_some(text)
        };
        let entries: Option<Vec<_>> = entries.into_iter().map(entry).collect();
        Some(format!("{{{}}}", entries?.join(",")))
    }

    fn array(items: Vec<Json>) -> Option<Json> {
        let items: Option<Vec<_>> = items.into_iter().map(Json::text).collect();
        Some(Json::Text(format!("[{}]", items?.join(","))))
    }

    fn null() -> Json {
        Json::Text("null".into())
    }

    /// What it adds to the object that it stands flat in.
    fn flat(self) -> Option<Vec<(String, Json)>> {
        match self {
            Json::Object(entries) => Some(entries),
            Json::Text(text) => (text == "null").then(Vec::new),
        }
    }
}

pub(super) fn lines(root: &Type, random: &mut Random) -> Vec<(String, Value)> {
    let mut writer = Writer { root, random };
    let one = |_| {
        let (json, meant) = writer.value(root, 0)?;
        Some((json.text()?, meant))
    };
    let mut lines: Vec<_> = (0..100).filter_map(one).collect();
    lines.sort_by(|a, b| a.0.cmp(&b.0));
    lines.dedup();
    lines
}

struct Writer<'a> {
    root: &'a Type,
    random: &'a mut Random,
}

impl Writer<'_> {
    /// `depth` is how often the outermost type has recurred.
    fn value(&mut self, ty: &Type, depth: usize) -> Option<(Json, Value)> {
        Some(match ty {
            Type::Leaf(name) => self.leaf(name),
            Type::Option(_) if self.random.one_in(3) => (Json::null(), Value::Null),
            Type::Option(inner) | Type::Boxed(inner) => self.value(inner, depth)?,
            Type::Recursive => {
                let count = self.random.below(3usize.saturating_sub(depth).max(1));
                let (json, meant) = self.values(vec![self.root; count], depth + 1)?;
                (Json::array(json)?, meant.into())
            }
            Type::Tuple(elements) => {
                let (json, meant) = self.values(elements.iter().collect(), depth)?;
                (Json::array(json)?, meant.into())
            }
            Type::List(name, item) => {
                let count = self.random.below(4);
                let items = vec![&**item; if *name == ARRAY { 2 } else { count }];
                let (json, meant) = self.values(items, depth)?;
                let meant = match *name {
                    "BTreeSet" | "BinaryHeap" => unordered(meant),
                    _ => meant.into(),
                };
                (Json::array(json)?, meant)
            }
            Type::Map(name, key, value) => {
                let (mut json, mut meant) = (Vec::new(), Vec::new());
                for _ in 0..self.random.below(3) {
                    let (key, value) = (self.value(key, depth)?, self.value(value, depth)?);
                    json.push((key.0.text()?.trim_matches('"').into(), value.0));
                    meant.push(json!([key.1, value.1]));
                }
                (Json::Object(json), entries(meant, *name == "IndexMap"))
            }
            Type::Derived(item) => self.item(item, depth)?,
        })
    }

    fn values(&mut self, types: Vec<&Type>, depth: usize) -> Option<(Vec<Json>, Vec<Value>)> {
        types.into_iter().map(|ty| self.value(ty, depth)).collect()
    }

    fn leaf(&mut self, name: &str) -> (Json, Value) {
        let choices: &[&str] = match name {
            "()" => return (Json::null(), json!({})),
            "bool" => &["true", "false"],
            "NonZeroU8" => &["1", "255"],
            "u8" => &["0", "1", "255"],
            "i8" => &["-128", "0", "1", "127"],
            "u32" => &["0", "1", "300", "4294967295"],
            "i32" => &["-2147483648", "0", "1", "2147483647"],
            "u64" => &["0", "1", "300", "18446744073709551615"],
            "i64" => &["-9223372036854775808", "0", "1", "9223372036854775807"],
            "u128" => &["0", "1", "18446744073709551616"],
            "f32" => &["0.5", "0.1", "-1.0"],
            "f64" => &["0.5", "0.123456789012", "-1.0"],
            "char" => &["\"a\"", "\"b\"", "\"d\"", "\"v\"", "\"A\"", "\"z\""],
            "String" if self.random.one_in(2) => &["\"a\"", "\"b\"", "\"d\"", "\"e\"", "\"v\""],
            "String" => &["\"\"", "\"A\"", "\"B\"", "\"t\"", "\"w\"", "\"long\""],
            "Ipv4Addr" => &["\"10.0.0.1\""],
            "Duration" => &[r#"{"secs":1,"nanos":2}"#],
            _ => &["null", "1", "\"A\"", "[1]", r#"{"b":1,"a":2}"#],
        };
        let text = self.random.pick(choices);
        match name {
            "Value" if text.starts_with('{') => {
                let entry = |key: &str| (key.into(), Json::Text("1".into()));
                let json = Json::Object(vec![entry("a"), entry("b")]);
                (json, json!({ "json": r#"{"a":1,"b":1}"# }))
            }
            "Value" => (Json::Text(text.into()), json!({ "json": text })),
            "Box<RawValue>" => (Json::Text(text.into()), json!({ "text": text })),
            "f32" => {
                let exact = f64::from(text.parse::<f32>().unwrap());
                (Json::Text(text.into()), format!("{exact:?}").into())
            }
            _ => (Json::Text(text.into()), text.into()),
        }
    }

    fn item(&mut self, item: &Item, depth: usize) -> Option<(Json, Value)> {
        let quoted = |name: &str| Json::Text(format!("{name:?}"));
        if item.keeps_unknown && item.layout != Layout::External && self.random.one_in(5) {
            let json = Json::Object(vec![(TAG.into(), quoted("Unheard"))]);
            return Some((json, variant(u32::MAX, json!({}))));
        }
        let kind = &item.variants[self.random.below(item.variants.len())];
        let name = self.random.pick(&kind.names);
        let version = 1 + self.random.below(kind.newest() as usize) as u32;
        let (payload, meant) = self.payload(item, kind, version, depth)?;
        let mut object = Vec::new();
        if let (Some(key), 2..) = (item.version_key, version) {
            object.push((key.into(), Json::Text(version.to_string())));
        }
        let meant = match item.layout {
            Layout::Struct => meant,
            _ => variant(kind.id, meant),
        };
        match (item.layout, payload) {
            (Layout::Struct, payload) if item.version_key.is_some() => {
                object.extend(payload.map_or(Some(Vec::new()), Json::flat)?);
            }
            (layout, payload) if layout == Layout::Struct || item.is_untagged(kind) => {
                return Some((payload.unwrap_or_else(Json::null), meant));
            }
            // The second form is that of a unit variant that is flattened.
            (Layout::External, None) if self.random.one_in(2) => {
                return Some((quoted(name), meant));
            }
            (Layout::External, payload) => {
                object.push((name.into(), payload.unwrap_or_else(Json::null)));
            }
            (Layout::Adjacent, payload) => {
                object.push((TAG.into(), quoted(name)));
                object.extend(payload.map(|payload| (CONTENT.into(), payload)));
            }
            (_, payload) => {
                object.push((TAG.into(), quoted(name)));
                object.extend(payload.map_or(Some(Vec::new()), Json::flat)?);
            }
        }
        Some((Json::Object(object), meant))
    }

    /// A unit variant has no JSON.
    fn payload(
        &mut self,
        item: &Item,
        kind: &Variant,
        version: u32,
        depth: usize,
    ) -> Option<(Option<Json>, Value)> {
        let (mut object, mut elements, mut meant) = (Vec::new(), Vec::new(), Map::new());
        let mut is_unit = kind.is_unit() || version < kind.newest();
        for (index, field) in kind.fields.iter().enumerate() {
            let key = match field.since {
                Some((since, None)) if version < since => continue,
                Some((since, Some(old))) if version < since => old,
                _ => self.random.pick(&field.keys),
            };
            is_unit = false;
            let is_optional =
                field.has_default() || item.has_default || matches!(field.ty, Type::Option(_));
            if kind.named && !field.flatten && is_optional && self.random.one_in(2) {
                continue;
            }
            let (json, value) = self.value(&field.ty, depth)?;
            meant.insert(member(kind, index), value);
            match (kind.named, field.flatten) {
                (false, _) => elements.push(json),
                (true, true) => object.extend(json.flat()?),
                (true, false) => object.push((key.into(), json)),
            }
        }
        let json = match elements.len() {
            _ if is_unit => None,
            0 => Some(Json::Object(object)),
            1 => elements.pop(),
            _ => Some(Json::array(elements)?),
        };
        let only = kind.newtype().and_then(|_| meant.remove("0"));
        Some((json, only.unwrap_or(meant.into())))
    }
}
