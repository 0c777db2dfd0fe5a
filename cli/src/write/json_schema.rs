//! A JSON Schema, in draft 2020-12, for one line.

use serde_json::{Map, Value, json};

use super::names::TypeNames;
use crate::model::{Body, Field, Item, Layout, Model, Role, Tag, Type, Variant};

pub(crate) fn json_schema(model: &Model) -> String {
    let names = TypeNames::new(model);
    let definition = |id: &usize| {
        let schema = match &model.definitions[*id].item {
            Item::Struct(fields) => object(fields, &names),
            Item::Enum(it) => {
                let variants = it
                    .variants
                    .iter()
                    .map(|one| variant(one, &it.layout, &names));
                json!({ "anyOf": Vec::from_iter(variants) })
            }
            Item::Union(members) => {
                json!({ "anyOf": Vec::from_iter(members.iter().map(|it| ty(it, &names))) })
            }
        };
        (names.of(*id).to_owned(), schema)
    };
    let mut schema = ty(&model.root, &names);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = model.name.as_str().into();
    schema["$defs"] = Map::from_iter(names.order.iter().map(definition)).into();
    format!("{schema:#}\n")
}

fn ty(it: &Type, names: &TypeNames) -> Value {
    match it {
        Type::Any | Type::Raw => json!({}),
        Type::Bool => json!({ "type": "boolean" }),
        Type::Integer(_) => json!({ "type": "integer" }),
        Type::Float => json!({ "type": "number" }),
        Type::Text => json!({ "type": "string" }),
        Type::List(item) => json!({ "type": "array", "items": ty(item, names) }),
        Type::Map(value) => json!({ "type": "object", "additionalProperties": ty(value, names) }),
        Type::Nullable(inner) => json!({ "anyOf": [ty(inner, names), { "type": "null" }] }),
        Type::Named(id) | Type::Recursive(id) => {
            json!({ "$ref": format!("#/$defs/{}", names.of(*id)) })
        }
    }
}

/// An object may have further keys of any type, so a map of other keys adds nothing to its schema.
fn object(fields: &[Field], names: &TypeNames) -> Value {
    let keyed = || fields.iter().filter(|field| !field.role.is_flattened());
    let properties = Map::from_iter(keyed().map(|field| (field.key.clone(), ty(&field.ty, names))));
    let required = Vec::from_iter(keyed().filter(|it| !it.may_be_absent).map(|it| &it.key));
    let mut schema = json!({ "type": "object", "properties": properties, "required": required });
    if let Some(event) = fields
        .iter()
        .find(|field| field.role == Role::FlattenedEvent)
    {
        schema["allOf"] = json!([ty(&event.ty, names)]);
    }
    schema
}

fn variant(variant: &Variant, layout: &Layout, names: &TypeNames) -> Value {
    let is_optional = variant.body.may_be_empty();
    let body = match &variant.body {
        Body::Fields(fields) => object(fields, names),
        Body::Value(value) => ty(value, names),
        Body::Nested(id) => ty(&Type::Named(*id), names),
    };
    let tags = Vec::from_iter(variant.tags.iter().map(|tag| match tag {
        Tag::Text(text) => json!(text),
        Tag::Number(number) => json!(number),
    }));
    let with_key = |key: &str, schema| json!({ "type": "object", "properties": { key: schema }, "required": [key] });
    let content = match is_optional {
        true => json!({ "anyOf": [body, { "type": "null" }] }),
        false => body.clone(),
    };
    match layout {
        Layout::Flat { tag } | Layout::Adjacent { tag, .. } if tags.is_empty() => {
            json!({ "allOf": [body], "not": { "required": [tag] } })
        }
        Layout::Flat { tag } => json!({ "allOf": [with_key(tag, json!({ "enum": tags })), body] }),
        Layout::Adjacent { tag, content: key } => {
            let mut schema = with_key(tag, json!({ "enum": tags }));
            schema["properties"][key] = content;
            if !is_optional {
                schema["required"] = json!([tag, key]);
            }
            schema
        }
        Layout::External if is_optional => {
            json!({ "anyOf": [with_key(&variant.label, content), { "enum": tags }] })
        }
        Layout::External => with_key(&variant.label, content),
    }
}
