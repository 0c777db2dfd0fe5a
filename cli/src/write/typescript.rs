//! TypeScript declarations.

use serde_json::Value;

use super::names::TypeNames;
use crate::model::{Body, Field, Item, Layout, Model, Role, Tag, Type, Variant};

pub(crate) fn typescript(model: &Model) -> String {
    let names = TypeNames::new(model);
    let mut text = String::from(
        "// Written by `foldlog schema`. It describes only the lines that were read.\n",
    );
    if !matches!(model.root, Type::Named(_)) {
        text += &format!(
            "\nexport type {} = {};\n",
            model.name,
            ty(&model.root, &names)
        );
    }
    for id in &names.order {
        let union = |members: Vec<String>| {
            members
                .iter()
                .map(|it| format!("\n  | {}", it.replace('\n', "\n    ")))
                .collect()
        };
        let body: String = match &model.definitions[*id].item {
            Item::Struct(fields) => format!(" {}", object(Vec::new(), fields, &names)),
            Item::Enum(it) => union(
                it.variants
                    .iter()
                    .map(|one| variant(one, &it.layout, &names))
                    .collect(),
            ),
            Item::Union(members) => union(members.iter().map(|it| ty(it, &names)).collect()),
        };
        text += &format!("\nexport type {} ={body};\n", names.of(*id));
    }
    text
}

fn ty(it: &Type, names: &TypeNames) -> String {
    match it {
        Type::Any | Type::Raw => "unknown".into(),
        Type::Bool => "boolean".into(),
        Type::Integer(_) | Type::Float => "number".into(),
        Type::Text => "string".into(),
        Type::List(item) => format!("Array<{}>", ty(item, names)),
        Type::Map(value) => format!("{{ [key: string]: {} }}", ty(value, names)),
        Type::Nullable(inner) => format!("{} | null", ty(inner, names)),
        Type::Named(id) | Type::Recursive(id) => names.of(*id).into(),
    }
}

fn property(key: &str, is_optional: bool, ty: &str) -> String {
    let is_plain = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let key = if is_plain {
        key.into()
    } else {
        Value::from(key).to_string()
    };
    format!("{key}{}: {ty};", if is_optional { "?" } else { "" })
}

/// An object type with `properties`, and then `fields`.
fn object(mut properties: Vec<String>, fields: &[Field], names: &TypeNames) -> String {
    let mut event = String::new();
    for field in fields {
        match field.role {
            Role::OtherKeys => properties.push("[key: string]: unknown;".into()),
            Role::FlattenedEvent => event = format!(" & {}", ty(&field.ty, names)),
            _ => properties.push(property(
                &field.key,
                field.may_be_absent,
                &ty(&field.ty, names),
            )),
        }
    }
    if properties.is_empty() {
        return format!("{{}}{event}");
    }
    let lines: String = properties
        .iter()
        .map(|it| format!("\n  {}", it.replace('\n', "\n  ")))
        .collect();
    format!("{{{lines}\n}}{event}")
}

fn variant(variant: &Variant, layout: &Layout, names: &TypeNames) -> String {
    let tags = variant.tags.iter().map(|tag| match tag {
        Tag::Text(text) => Value::from(text.as_str()).to_string(),
        Tag::Number(number) => number.to_string(),
    });
    let tags = Vec::from_iter(tags).join(" | ");
    let is_optional = variant.body.may_be_empty();
    let body = match &variant.body {
        Body::Fields(fields) => object(Vec::new(), fields, names),
        Body::Value(value) => ty(value, names),
        Body::Nested(id) => names.of(*id).into(),
    };
    let content = match (&variant.body, is_optional) {
        (Body::Fields(_), true) => format!("{body} | null"),
        _ => body.clone(),
    };
    let of = |properties| object(properties, &[], names);
    match (layout, &variant.body) {
        (Layout::Flat { tag } | Layout::Adjacent { tag, .. }, Body::Fields(fields))
            if tags.is_empty() =>
        {
            object(vec![property(tag, true, "never")], fields, names)
        }
        (Layout::Flat { tag }, Body::Fields(fields)) => {
            object(vec![property(tag, false, &tags)], fields, names)
        }
        (Layout::Flat { tag }, _) => format!("{} & {body}", of(vec![property(tag, false, &tags)])),
        (Layout::Adjacent { tag, content: key }, _) => of(vec![
            property(tag, false, &tags),
            property(key, is_optional, &content),
        ]),
        (Layout::External, _) => {
            let object = of(vec![property(&variant.label, false, &content)]);
            if is_optional {
                format!("{tags} | {object}")
            } else {
                object
            }
        }
    }
}
