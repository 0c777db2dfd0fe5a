//! Writes types as Rust source.

use std::collections::HashMap;
use std::fmt::Write;

use super::model::{CONTENT, Field, Item, Layout, TAG, Type, Variant};

/// The types of one program. An edit shares with its original all the types that it left alone.
#[derive(Default)]
pub(super) struct Source {
    pub text: String,
    /// The name of each definition, which has [`OWN`] in its place.
    names: HashMap<String, String>,
}

/// Stands for a type's own name.
const OWN: &str = "@";

impl Source {
    /// Defines the struct or enum `ty` as `name`, and the types in it.
    pub(super) fn root(&mut self, ty: &Type, name: &str) {
        let Type::Derived(item) = ty else {
            panic!("the outermost type is derived")
        };
        let definition = self.definition(item, name);
        self.text += &definition.replace(OWN, name);
    }

    fn ty(&mut self, ty: &Type, root: &str) -> String {
        match ty {
            Type::Leaf(name) => (*name).into(),
            Type::Recursive => format!("Vec<{root}>"),
            Type::Option(inner) => format!("Option<{}>", self.ty(inner, root)),
            Type::Boxed(inner) => format!("Box<{}>", self.ty(inner, root)),
            Type::List(name, item) => format!("{name}<{}>", self.ty(item, root)),
            Type::Map(name, key, value) => {
                format!("{name}<{}, {}>", self.ty(key, root), self.ty(value, root))
            }
            Type::Tuple(elements) => {
                let elements: Vec<_> = elements.iter().map(|it| self.ty(it, root)).collect();
                format!("({})", elements.join(", "))
            }
            Type::Derived(item) => {
                let definition = self.definition(item, root);
                let next = format!("Inner{}", self.names.len());
                let entry = self.names.entry(definition);
                let name = entry.or_insert_with_key(|definition| {
                    self.text += &definition.replace(OWN, &next);
                    next
                });
                name.clone()
            }
        }
    }

    fn definition(&mut self, item: &Item, root: &str) -> String {
        let mut text = match item.version_key {
            Some(key) => format!("#[derive(EventSourced)] #[event(version_key = {key:?})] "),
            None => "#[derive(Deserialize, Immutable)] #[serde(crate = \"serde\")] ".into(),
        };
        text += &match (item.layout, item.version_key) {
            (Layout::External, Some(_)) => "#[event(external)] ".into(),
            (Layout::Flat, _) => format!("#[serde(tag = {TAG:?})] "),
            (Layout::Adjacent, _) => format!("#[serde(tag = {TAG:?}, content = {CONTENT:?})] "),
            (Layout::Untagged, _) => "#[serde(untagged)] ".into(),
            (Layout::External | Layout::Struct, _) => String::new(),
        };
        text += when(item.implements_default(), "#[derive(Default)] ");
        text += when(item.denies_unknown, "#[serde(deny_unknown_fields)] ");
        text += when(item.has_default, "#[serde(default)] ");
        let mut arms = String::new();
        if let (Layout::Struct, [only]) = (item.layout, &item.variants[..]) {
            let (fields, end) = (self.fields(only, root), when(!only.named, ";"));
            let (pattern, value) = observation(only);
            write!(text, "pub struct {OWN} {fields}{end}").unwrap();
            write!(arms, "Self {pattern} => {value},").unwrap();
        } else {
            write!(text, "pub enum {OWN} {{").unwrap();
            for variant in &item.variants {
                let (id, fields) = (variant.id, self.fields(variant, root));
                let (pattern, value) = observation(variant);
                text += &format!("\n    {} ", names(&variant.names));
                text += when(variant.untagged, "#[serde(untagged)] ");
                text += when(variant.other, "#[serde(other)] ");
                text += when(variant.is_default(), "#[default] ");
                write!(text, "Case{id} {fields},").unwrap();
                write!(arms, "Self::Case{id} {pattern} => variant({id}, {value}),").unwrap();
            }
            if item.keeps_unknown {
                text += "\n    #[event(unknown)] Other(Unknown),";
                arms += "Self::Other(_) => variant(u32::MAX, record(&[])),";
            }
            text += "\n}";
        }
        write!(text, "\nobserve!({OWN}, {arms});\n").unwrap();
        if item.version_key.is_none() {
            writeln!(text, "never_written!({OWN});").unwrap();
        }
        text
    }

    fn fields(&mut self, variant: &Variant, root: &str) -> String {
        let one = |field: &Field| {
            let since = match field.since {
                None => String::new(),
                Some((since, None)) => format!("#[event(since = {since}, default)] "),
                Some((since, Some(old))) => {
                    format!("#[event(since = {since}, renamed_from = {old:?})] ")
                }
            };
            let (id, attribute, ty) = (field.id, field.attribute, self.ty(&field.ty, root));
            match (variant.named, field.flatten) {
                (false, _) => format!("{since}{ty}"),
                (true, true) => format!("{since}#[serde(flatten)] f{id}: {ty}"),
                (true, false) => format!("{since}{} {attribute} f{id}: {ty}", names(&field.keys)),
            }
        };
        let fields = Vec::from_iter(variant.fields.iter().map(one)).join(", ");
        match variant.named {
            true => format!("{{ {fields} }}"),
            false if variant.is_unit() => String::new(),
            false => format!("({fields})"),
        }
    }
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn names(names: &[&str]) -> String {
    let aliases = names[1..]
        .iter()
        .map(|alias| format!(", alias = {alias:?}"));
    let aliases: String = aliases.collect();
    format!("#[serde(rename = {:?}{aliases})]", names[0])
}

/// What a field is called in Rust.
pub(super) fn member(variant: &Variant, index: usize) -> String {
    match variant.named {
        true => format!("f{}", variant.fields[index].id),
        false => index.to_string(),
    }
}

/// A pattern that binds the variant's fields, and an expression that observes them.
fn observation(variant: &Variant) -> (String, String) {
    let (mut pattern, mut entries) = (String::new(), String::new());
    for index in 0..variant.fields.len() {
        let member = member(variant, index);
        write!(pattern, "{member}: x{index},").unwrap();
        write!(entries, "({member:?}, x{index}),").unwrap();
    }
    let value = match variant.newtype() {
        Some(_) => "x0.observe()".into(),
        None => format!("record(&[{entries}])"),
    };
    (format!("{{ {pattern} }}"), value)
}
