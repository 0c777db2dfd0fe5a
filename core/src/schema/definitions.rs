//! Which types the output defines, in what order and under what names.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::mem;

use super::model::{Definition, Kind, Property, Text, Type};
use super::typescript::OTHER_KIND;
use crate::event::schema::LOG_KEY;

/// Gives each kind a definition, and each definition a name that is valid and its own.
pub(super) fn arrange(definitions: Vec<Definition>) -> Vec<Definition> {
    let mut definitions = in_order_of_use(definitions);
    allow_log_key(&mut definitions[0].ty);
    let mut taken = BTreeSet::from([OTHER_KIND.into()]);
    name_types(&mut definitions, &mut taken);
    for index in 0..definitions.len() {
        define_kinds(&mut definitions, index, &mut taken);
    }
    in_order_of_use(definitions)
}

/// The first definition and those that it leads to, nearest first.
fn in_order_of_use(definitions: Vec<Definition>) -> Vec<Definition> {
    let mut waiting: Vec<_> = definitions.into_iter().map(Some).collect();
    let (mut order, mut sorted) = (vec![0], Vec::new());
    while let Some(mut next) = order.get(sorted.len()).and_then(|&old| waiting[old].take()) {
        next.ty.walk(&mut |ty| {
            if let Type::Ref(index) = ty {
                let known = order.iter().position(|old| old == index);
                *index = known.unwrap_or_else(|| {
                    order.push(*index);
                    order.len() - 1
                });
            }
        });
        sorted.push(next);
    }
    sorted
}

fn allow_log_key(line: &mut Type) {
    match line {
        Type::Union(members) => members.iter_mut().for_each(allow_log_key),
        Type::Object(object) => {
            let item = Type::union([Type::Number, Type::Text(Text::Any)]);
            let key = Property::optional(LOG_KEY, Type::List(item.into()));
            object.properties.push(key);
        }
        _ => {}
    }
}

/// Types that share a name each get their module's name before it. The line's own type never does.
fn name_types(definitions: &mut [Definition], taken: &mut BTreeSet<String>) {
    let wanted = |(index, it): (usize, &Definition)| {
        let is_namesake = |other: &Definition| other.name == it.name && other.module != it.module;
        let module = match it.module.rsplit("::").next() {
            Some(module) if index > 0 && definitions.iter().any(is_namesake) => module,
            _ => "",
        };
        pascal_case(module.trim_start_matches("r#")) + &capitalized(&it.name)
    };
    let names: Vec<_> = definitions.iter().enumerate().map(wanted).collect();
    for (definition, name) in definitions.iter_mut().zip(names) {
        definition.name = unique(name, taken);
    }
}

/// Moves each kind of the definition at `index` into a definition of its own.
fn define_kinds(definitions: &mut Vec<Definition>, index: usize, taken: &mut BTreeSet<String>) {
    let members = match mem::replace(&mut definitions[index].ty, Type::NEVER) {
        Type::Union(members) => members,
        only => vec![only],
    };
    let kind_of = |member: &Type| match member {
        // A struct with one version has nothing to add to the name that it has.
        Type::Object(object) => object
            .kind
            .filter(|kind| !kind.name.is_empty() || kind.version.is_some()),
        _ => None,
    };
    let mut references = Vec::new();
    for forms in members.chunk_by(|one, other| kind_of(one) == kind_of(other)) {
        let Some(Kind { name, version, doc }) = kind_of(&forms[0]) else {
            references.extend_from_slice(forms);
            continue;
        };
        let version = version
            .map(|number| format!("V{number}"))
            .unwrap_or_default();
        let name = format!("{}{}{version}", definitions[index].name, pascal_case(name));
        references.push(Type::Ref(definitions.len()));
        definitions.push(Definition {
            name: unique(name, taken),
            module: "",
            doc,
            ty: Type::union(forms.to_vec()),
        });
    }
    definitions[index].ty = Type::union(references);
}

fn unique(wanted: String, taken: &mut BTreeSet<String>) -> String {
    let (mut name, mut number) = (wanted.clone(), 1);
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}

/// Every word that TypeScript reserves is in lower case, so the result is none of them.
fn capitalized(word: &str) -> String {
    let mut word = String::from(word);
    if let Some(first) = word.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    word
}

/// The ASCII letters and digits of any text, which every language takes in a name.
fn pascal_case(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    if text.contains(|c: char| c.is_ascii_lowercase()) {
        words.map(capitalized).collect()
    } else {
        words
            .map(|word| capitalized(&word.to_ascii_lowercase()))
            .collect()
    }
}
