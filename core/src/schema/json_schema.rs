//! Writes definitions as a JSON Schema.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use serde::{Serialize, Serializer};

use super::model::{Definition, Doc, Object, Property, Rest, Text, Type};
use crate::error::escape::JsonEscaped;

pub(super) fn write(definitions: &[Definition]) -> String {
    let writer = Writer { definitions };
    let defined = definitions.iter().map(|definition| {
        let schema = described(definition.doc, writer.keywords(&definition.ty));
        (&*definition.name, schema)
    });
    let mut root = vec![
        (
            "$schema",
            Json::text("https://json-schema.org/draft/2020-12/schema"),
        ),
        ("title", Json::text(&definitions[0].name)),
    ];
    root.extend(writer.keywords(&Type::Ref(0)));
    root.push(("$defs", Json::Object(defined.collect())));
    let text = serde_json::to_string_pretty(&Json::Object(root)).expect("every key is a string");
    text.lines()
        .map(|line| format!("{}\n", JsonEscaped(line)))
        .collect()
}

/// Unlike `serde_json::Value`, this keeps the order of its keys and holds 128-bit numbers. A tag
/// that comes first lets a validator rule a kind out before it looks at the other fields.
#[derive(Serialize)]
#[serde(untagged)]
enum Json<'a> {
    Bool(bool),
    Signed(i128),
    Unsigned(u128),
    Text(String),
    List(Vec<Self>),
    #[serde(serialize_with = "in_order")]
    Object(Keywords<'a>),
}

type Keywords<'a> = Vec<(&'a str, Json<'a>)>;

fn in_order<S: Serializer>(entries: &Keywords<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
}

impl<'a> Json<'a> {
    fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    fn texts(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self::List(texts.into_iter().map(Self::text).collect())
    }

    fn count(count: usize) -> Self {
        Self::Unsigned(count as u128)
    }

    fn one(keyword: &'a str, value: Self) -> Self {
        Self::Object(vec![(keyword, value)])
    }
}

struct Writer<'a> {
    definitions: &'a [Definition],
}

impl<'a> Writer<'a> {
    fn schema(&self, ty: &Type) -> Json<'a> {
        Json::Object(self.keywords(ty))
    }

    fn keywords(&self, ty: &Type) -> Keywords<'a> {
        match ty {
            Type::Any => Vec::new(),
            Type::Null => typed("null", []),
            Type::Bool => typed("boolean", []),
            &Type::Integer { min, max, nonzero } => {
                let range = [
                    ("minimum", Json::Signed(min)),
                    ("maximum", Json::Unsigned(max)),
                ];
                let zero = nonzero.then(|| ("not", Json::one("const", Json::count(0))));
                typed("integer", range.into_iter().chain(zero))
            }
            Type::Number => typed("number", []),
            Type::Text(Text::Any) => typed("string", []),
            Type::Text(Text::Char) => typed(
                "string",
                ["minLength", "maxLength"].map(|limit| (limit, Json::count(1))),
            ),
            Type::Text(Text::Format(format)) => typed("string", [("format", Json::text(format))]),
            Type::Text(Text::Pattern(pattern)) => {
                typed("string", [("pattern", Json::text(pattern))])
            }
            Type::Text(Text::Except(names)) | Type::OtherTag(names) => {
                typed("string", none_of(names))
            }
            Type::Name(name) => vec![("const", Json::text(name))],
            &Type::Constant(number) => vec![("const", Json::Signed(number.into()))],
            Type::OtherNumber(known) => {
                let listed = known.iter().map(|&number| Json::Signed(number.into()));
                let listed = Json::one("enum", Json::List(listed.collect()));
                typed("integer", (!known.is_empty()).then_some(("not", listed)))
            }
            Type::List(item) => typed("array", [("items", self.schema(item))]),
            Type::Array(len, item) => array(Some(("items", self.schema(item))), *len, *len),
            Type::Tuple { items, required } => {
                let schemas = items.iter().map(|item| self.schema(item));
                let prefix =
                    (!items.is_empty()).then(|| ("prefixItems", Json::List(schemas.collect())));
                array(prefix, *required, items.len())
            }
            Type::Map { key, value } => {
                let keys =
                    (**key != Type::Text(Text::Any)).then(|| ("propertyNames", self.schema(key)));
                typed(
                    "object",
                    keys.into_iter()
                        .chain([("additionalProperties", self.schema(value))]),
                )
            }
            Type::Object(object) => self.object(object),
            Type::Union(members) => self.union(members),
            Type::Documented(doc, ty) => with_description(*doc, self.keywords(ty)),
            Type::Ref(index) => {
                let name = percent_encoded(&self.definitions[*index].name);
                vec![("$ref", Json::Text(format!("#/$defs/{name}")))]
            }
        }
    }

    fn union(&self, members: &[Type]) -> Keywords<'a> {
        let name = |member: &Type| match member {
            Type::Name(name) => Some(*name),
            _ => None,
        };
        match members.iter().map(name).collect::<Option<Vec<_>>>() {
            Some(names) if !names.is_empty() => vec![("enum", Json::texts(names))],
            _ => vec![any_of(members.iter().map(|member| self.schema(member)))],
        }
    }

    fn object(&self, object: &Object) -> Keywords<'a> {
        let schemas = object.properties.iter().flat_map(|property| {
            let schema = move |key| (key, described(property.doc, self.keywords(&property.ty)));
            property.keys().map(schema)
        });
        let required = object
            .properties
            .iter()
            .filter(|property| property.required);
        let (plain, aliased): (Vec<&Property>, _) = required.partition(|it| it.aliases.is_empty());
        let spellings = aliased.iter().map(|property| {
            let keys = property
                .keys()
                .map(|key| Json::one("required", Json::texts([key])));
            Json::one("oneOf", Json::List(keys.collect()))
        });
        let choices = object.choices.iter().map(|alternatives| {
            let alternatives = alternatives.iter().map(|it| Json::Object(self.object(it)));
            Json::Object(vec![any_of(alternatives)])
        });
        let conditions: Vec<_> = spellings.chain(choices).collect();

        let mut keywords = typed("object", []);
        if !object.properties.is_empty() {
            keywords.push(("properties", Json::Object(schemas.collect())));
        }
        if !plain.is_empty() {
            keywords.push(("required", Json::texts(plain.iter().map(|it| it.name))));
        }
        if !conditions.is_empty() {
            keywords.push(("allOf", Json::List(conditions)));
        }
        // Only the second keyword sees the keys that are declared inside `allOf`.
        let rest = if object.choices.is_empty() {
            "additionalProperties"
        } else {
            "unevaluatedProperties"
        };
        match &object.rest {
            Rest::Ignored | Rest::Stray => {}
            Rest::Denied => keywords.push((rest, Json::Bool(false))),
            Rest::Kept(value) => keywords.push((rest, self.schema(value))),
            Rest::OtherKind(names) => {
                let each_key = |rule| ("propertyNames", Json::Object(typed("string", rule)));
                let declared = Json::texts(object.properties.iter().flat_map(Property::keys));
                let has_no_other = match object.properties.len() {
                    0 => ("maxProperties", Json::count(0)),
                    _ => each_key(Some(("enum", declared))),
                };
                keywords.extend([
                    each_key(none_of(names)),
                    ("not", Json::Object(vec![has_no_other])),
                ]);
            }
        }
        keywords
    }
}

fn typed<'a>(name: &str, more: impl IntoIterator<Item = (&'a str, Json<'a>)>) -> Keywords<'a> {
    [("type", Json::text(name))]
        .into_iter()
        .chain(more)
        .collect()
}

fn array<'a>(items: Option<(&'a str, Json<'a>)>, min: usize, max: usize) -> Keywords<'a> {
    let limits = [
        ("minItems", Json::count(min)),
        ("maxItems", Json::count(max)),
    ];
    typed("array", items.into_iter().chain(limits))
}

fn any_of<'a>(schemas: impl ExactSizeIterator<Item = Json<'a>>) -> (&'a str, Json<'a>) {
    match schemas.len() {
        0 => ("not", Json::Object(Vec::new())),
        _ => ("anyOf", Json::List(schemas.collect())),
    }
}

fn none_of<'a>(names: &[&'a str]) -> Option<(&'a str, Json<'a>)> {
    let listed = Json::one("enum", Json::texts(names.iter().copied()));
    (!names.is_empty()).then_some(("not", listed))
}

fn described(doc: Doc, keywords: Keywords<'_>) -> Json<'_> {
    Json::Object(with_description(doc, keywords))
}

fn with_description(doc: Doc, mut keywords: Keywords<'_>) -> Keywords<'_> {
    // A variant's comment replaces that of a variant inside it, since a key may not be repeated.
    if !doc.is_empty() {
        keywords.retain(|(keyword, _)| *keyword != "description");
        let lines: Vec<_> = doc.lines().collect();
        keywords.insert(0, ("description", Json::Text(lines.join("\n"))));
    }
    keywords
}

/// A reference is a URI, and a Rust identifier need not be ASCII.
fn percent_encoded(name: &str) -> String {
    let encode = |byte: u8| match byte {
        ..0x80 => char::from(byte).into(),
        _ => format!("%{byte:X}"),
    };
    name.bytes().map(encode).collect::<Vec<String>>().concat()
}
