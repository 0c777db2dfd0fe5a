//! Rust source, laid out as rustfmt would.

use super::casing::Rule;
use super::names::{self, TypeNames};
use crate::model::{Body, Enum, Field, Id, Item, Layout, Model, Role, Tag, Type, Variant};

/// rustfmt's limits on a line, on an attribute's arguments, and on a variant's fields in one line.
const MAX_WIDTH: usize = 100;
const MAX_ARGUMENTS_WIDTH: usize = 70;
const MAX_VARIANT_WIDTH: usize = 35;

pub(crate) fn rust(model: &Model) -> String {
    let names = TypeNames::new(model);
    let items = || names.order.iter().map(|id| &model.definitions[*id].item);
    let types: Vec<_> = items().flat_map(Item::types).collect();
    let uses = |test: fn(&Type) -> bool| types.iter().flat_map(Type::layers).any(test);
    let has_raw = uses(|ty| *ty == Type::Raw);
    let has_values = items().any(|item| !item.is_event());

    let mut text = String::from(
        "// Written by `foldlog infer`. It describes only the lines that were read, so edit it freely.\n",
    );
    if has_values {
        text += "// It needs: cargo add serde --features derive\n";
    }
    if has_raw || uses(|ty| *ty == Type::Any) {
        text += "// It needs: cargo add serde_json\n";
    }
    if uses(|ty| matches!(ty, Type::Map(_))) {
        text += "\nuse std::collections::BTreeMap;\n";
    }
    text += match has_values {
        true => "\nuse foldlog::{EventSourced, Immutable};\nuse serde::{Deserialize, Serialize};\n",
        false => "\nuse foldlog::EventSourced;\n",
    };
    let writer = Writer {
        model,
        names: &names,
        // `RawValue` cannot be compared.
        derives: if has_raw {
            "Debug, Clone"
        } else {
            "Debug, Clone, PartialEq"
        },
    };
    for id in &names.order {
        text += "\n";
        text.extend(writer.definition(*id).into_iter().map(|line| line + "\n"));
    }
    text
}

struct Writer<'a> {
    model: &'a Model,
    names: &'a TypeNames,
    derives: &'static str,
}

/// `#[name(arguments)]`, or one attribute for each argument if together they are long.
fn attributes(name: &str, arguments: &[String], indent: usize) -> Vec<String> {
    let joined = arguments.join(", ");
    match arguments {
        [] => Vec::new(),
        [_, _, ..] if joined.len() > MAX_ARGUMENTS_WIDTH => arguments
            .chunks(1)
            .flat_map(|it| attributes(name, it, indent))
            .collect(),
        _ => vec![format!("{:indent$}#[{name}({joined})]", "")],
    }
}

fn argument(name: &str, value: &str) -> String {
    format!("{name} = {value:?}")
}

/// A type and a comma, on one line if they fit.
fn wrapped(ty: &str, indent: usize) -> Vec<String> {
    match format!("{:indent$}{ty},", "") {
        line if line.len() <= MAX_WIDTH => vec![line],
        _ => broken(ty, indent),
    }
}

/// A type and a comma, with each of its arguments on a line of its own.
fn broken(ty: &str, indent: usize) -> Vec<String> {
    let Some((name, arguments)) = ty.strip_suffix('>').and_then(|ty| ty.split_once('<')) else {
        return vec![format!("{:indent$}{ty},", "")];
    };
    let mut lines = vec![format!("{:indent$}{name}<", "")];
    let count = if name == "BTreeMap" { 2 } else { 1 };
    lines.extend(
        arguments
            .splitn(count, ", ")
            .flat_map(|it| wrapped(it, indent + 4)),
    );
    lines.push(format!("{:indent$}>,", ""));
    lines
}

fn field_names(fields: &[Field]) -> Vec<String> {
    names::fields(fields.iter().map(|field| field.key.as_str()))
}

fn field_rule<'a>(lists: impl Iterator<Item = &'a [Field]>) -> Rule {
    let named: Vec<_> = lists
        .flat_map(|fields| field_names(fields).into_iter().zip(fields))
        .collect();
    let keyed = named.iter().filter(|(_, field)| !field.role.is_flattened());
    let pairs: Vec<_> = keyed
        .map(|(name, field)| (name.as_str(), field.key.as_str()))
        .collect();
    Rule::best(&pairs, Rule::field)
}

impl Writer<'_> {
    fn definition(&self, id: Id) -> Vec<String> {
        let (item, name) = (&self.model.definitions[id].item, self.names.of(id));
        let derives = if item.is_event() {
            "EventSourced"
        } else {
            "Serialize, Deserialize, Immutable"
        };
        let mut lines = vec![format!("#[derive({}, {derives})]", self.derives)];
        let mut lints = Vec::new();
        if item.types().iter().any(|ty| ty.layers().count() > 4) {
            lints.push("clippy::type_complexity".into());
        }
        let (keyword, body) = match item {
            Item::Struct(fields) => {
                let rule = field_rule([&fields[..]].into_iter());
                lines.extend(
                    rule.0
                        .map(|rule| format!("#[serde(rename_all = {rule:?})]")),
                );
                ("struct", self.fields(fields, rule, "pub ", 4))
            }
            Item::Enum(it) => {
                let (names, unknown) =
                    names::variants(it.variants.iter().map(|it| it.label.as_str()));
                let sizes = it.variants.iter().map(|it| it.body.types());
                lints.extend(self.enum_lints(name, names.iter().chain([&unknown]), sizes));
                ("enum", self.variants(it, &names, &unknown, &mut lines))
            }
            Item::Union(members) => {
                let names: Vec<_> = members.iter().map(member_name).collect();
                lints.extend(self.enum_lints(
                    name,
                    names.iter(),
                    members.iter().map(|it| vec![it.clone()]),
                ));
                lines.push("#[serde(untagged)]".into());
                let variant = |(name, ty)| format!("    {name}({}),", self.ty(ty, false));
                ("enum", names.iter().zip(members).map(variant).collect())
            }
        };
        lines.extend(attributes("allow", &lints, 0));
        if body.is_empty() {
            lines.push(format!("pub {keyword} {name} {{}}"));
        } else {
            lines.push(format!("pub {keyword} {name} {{"));
            lines.extend(body);
            lines.push("}".into());
        }
        lines
    }

    /// The lints that an enum may set off only because it mirrors the data.
    fn enum_lints<'n>(
        &self,
        name: &str,
        variants: impl Iterator<Item = &'n String>,
        bodies: impl Iterator<Item = Vec<Type>>,
    ) -> Vec<String> {
        let variants: Vec<_> = variants.collect();
        let repeats_name = |it: &&String| it.starts_with(name) || it.ends_with(name);
        let all_have = |word| variants.iter().all(|it| it.contains(word));
        let is_repetitive =
            variants.len() >= 3 && (variants.iter().any(repeats_name) || all_have("Unknown"));
        let is_large = bodies.map(|types| self.size(&types)).any(|size| size > 200);
        let lints = [
            (is_repetitive, "enum_variant_names"),
            (is_large, "large_enum_variant"),
        ];
        let needed = lints.into_iter().filter(|(is_needed, _)| *is_needed);
        needed.map(|(_, lint)| format!("clippy::{lint}")).collect()
    }

    /// An upper bound on the size in bytes of a struct with these fields.
    fn size(&self, types: &[Type]) -> usize {
        let size = |ty: &Type| match ty {
            Type::Bool | Type::Float | Type::Integer("u64" | "i64") | Type::Recursive(_) => 16,
            // A `Value` is larger when any crate turns on serde_json's `preserve_order`.
            Type::Any => 72,
            Type::Nullable(inner) => self.size(std::slice::from_ref(inner)),
            Type::Named(id) => match &self.model.definitions[*id].item {
                Item::Enum(it) => {
                    let sizes = it.variants.iter().map(|it| self.size(&it.body.types()));
                    sizes.fold(40, usize::max) + 16
                }
                item => self.size(&item.types()) + 8,
            },
            Type::Integer(_) => 40,
            _ => 24,
        };
        types.iter().map(size).sum()
    }

    /// The lines inside an enum. Its own attributes are added to `head`.
    fn variants(
        &self,
        it: &Enum,
        names: &[String],
        unknown: &str,
        head: &mut Vec<String>,
    ) -> Vec<String> {
        let tags: Vec<_> = it
            .variants
            .iter()
            .map(|it| it.tags.first().map(ToString::to_string))
            .collect();
        let pairs = names
            .iter()
            .zip(&tags)
            .filter_map(|(name, tag)| Some((name.as_str(), tag.as_deref()?)));
        let rule = Rule::best(&Vec::from_iter(pairs), Rule::variant);
        let field_rule = field_rule(
            it.variants
                .iter()
                .filter_map(|variant| match &variant.body {
                    Body::Fields(fields) => Some(&fields[..]),
                    _ => None,
                }),
        );

        let (mut serde, mut event) = (Vec::new(), Vec::new());
        match &it.layout {
            Layout::Flat { tag } => serde.push(argument("tag", tag)),
            Layout::Adjacent { tag, content } => {
                serde.extend([argument("tag", tag), argument("content", content)])
            }
            Layout::External => event.push("external".into()),
        }
        serde.extend(rule.0.map(|rule| argument("rename_all", rule)));
        serde.extend(field_rule.0.map(|rule| argument("rename_all_fields", rule)));
        let mut all_tags = it.variants.iter().flat_map(|variant| &variant.tags);
        if all_tags.any(|tag| matches!(tag, Tag::Number(_))) {
            event.push("numeric_tag".into());
        }
        let version_key = self.model.version_key.as_deref().filter(|_| it.is_event);
        event.extend(version_key.map(|key| argument("version_key", key)));
        head.extend(attributes("serde", &serde, 0));
        head.extend(attributes("event", &event, 0));

        let render = |may_be_one_line| -> Vec<_> {
            let variants = it.variants.iter().zip(names);
            variants
                .map(|(it, name)| self.variant(it, name, (rule, field_rule), may_be_one_line))
                .collect()
        };
        // The last variant takes two lines, and beside that rustfmt allows fields on the line of
        // their variant only if every variant has an attribute or takes several lines anyway.
        let mut variants = render(true);
        if variants.iter().any(|lines| lines.len() == 1) {
            variants = render(false);
        }
        variants.push(match it.is_event {
            true => vec![
                "    #[event(unknown)]".into(),
                format!("    {unknown}(foldlog::Unknown),"),
            ],
            false => vec!["    #[serde(other)]".into(), format!("    {unknown},")],
        });
        variants.concat()
    }

    fn variant(
        &self,
        variant: &Variant,
        name: &str,
        rules: (Rule, Rule),
        may_be_one_line: bool,
    ) -> Vec<String> {
        let (rule, field_rule) = rules;
        let mut tags = variant.tags.iter().map(ToString::to_string);
        let renamed = tags.next().filter(|tag| *tag != rule.variant(name));
        let mut serde = Vec::from_iter(renamed.map(|tag| argument("rename", &tag)));
        serde.extend(tags.map(|alias| argument("alias", &alias)));
        let mut lines = attributes("serde", &serde, 4);
        if variant.tags.is_empty() {
            lines.push("    #[event(untagged)]".into());
        }
        let value = match &variant.body {
            Body::Value(ty) => self.ty(ty, false),
            Body::Nested(id) => {
                lines.push("    #[event(nested)]".into());
                self.names.of(*id).into()
            }
            Body::Fields(fields) => {
                let body = self.fields(fields, field_rule, "", 8);
                let joined = Vec::from_iter(body.iter().map(|line| line.trim())).join(" ");
                let joined = joined.trim_end_matches(',');
                let one_line = format!("    {name} {{ {joined} }},");
                let is_short = joined.len() <= MAX_VARIANT_WIDTH && one_line.len() <= MAX_WIDTH;
                if fields.is_empty() {
                    lines.push(format!("    {name},"));
                } else if may_be_one_line && is_short && body.len() == fields.len() {
                    lines.push(one_line);
                } else {
                    lines.push(format!("    {name} {{"));
                    lines.extend(body);
                    lines.push("    },".into());
                }
                return lines;
            }
        };
        match format!("    {name}({value}),") {
            line if line.len() <= MAX_WIDTH => lines.push(line),
            _ => {
                lines.push(format!("    {name}("));
                lines.extend(wrapped(&value, 8));
                lines.push("    ),".into());
            }
        }
        lines
    }

    fn fields(&self, fields: &[Field], rule: Rule, visibility: &str, indent: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for (field, name) in fields.iter().zip(field_names(fields)) {
            if matches!(field.role, Role::Event | Role::FlattenedEvent) {
                lines.push(format!("{:indent$}#[event]", ""));
            }
            if field.role.is_flattened() {
                lines.extend(attributes("serde", &["flatten".into()], indent));
            } else if rule.field(&name) != field.key {
                lines.extend(attributes(
                    "serde",
                    &[argument("rename", &field.key)],
                    indent,
                ));
            }
            let ty = match field.may_be_absent {
                true => self.ty(&field.ty.clone().nullable(), false),
                false => self.ty(&field.ty, false),
            };
            let start = format!("{:indent$}{visibility}{name}:", "");
            match format!("{start} {ty},") {
                line if line.len() <= MAX_WIDTH => lines.push(line),
                _ => match &wrapped(&ty, indent + 4)[..] {
                    [next_line] => lines.extend([start, next_line.clone()]),
                    _ => {
                        let mut wrapped = broken(&ty, indent);
                        wrapped[0] = format!("{start} {}", wrapped[0].trim_start());
                        lines.extend(wrapped);
                    }
                },
            }
        }
        lines
    }

    fn ty(&self, ty: &Type, is_on_heap: bool) -> String {
        match ty {
            Type::Any => "serde_json::Value".into(),
            Type::Raw => "Box<serde_json::value::RawValue>".into(),
            Type::Bool => "bool".into(),
            Type::Integer(name) => (*name).into(),
            Type::Float => "f64".into(),
            Type::Text => "String".into(),
            Type::List(item) => format!("Vec<{}>", self.ty(item, true)),
            Type::Map(value) => format!("BTreeMap<String, {}>", self.ty(value, true)),
            Type::Nullable(inner) => format!("Option<{}>", self.ty(inner, is_on_heap)),
            Type::Recursive(id) if !is_on_heap => format!("Box<{}>", self.names.of(*id)),
            Type::Named(id) | Type::Recursive(id) => self.names.of(*id).into(),
        }
    }
}

fn member_name(ty: &Type) -> String {
    let name = match ty {
        Type::Bool => "Bool",
        Type::Integer(_) | Type::Float => "Number",
        Type::Text => "Text",
        Type::List(_) => "List",
        _ => "Object",
    };
    name.into()
}
