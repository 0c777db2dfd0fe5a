//! The rules about names and layouts, checked on the finished model.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use quote::ToTokens;
use syn::Member;
use syn::ext::IdentExt;

use crate::errors::Errors;
use crate::model::{Field, Item, Kind, Layout, Role, Style, Version};

pub(super) fn item(item: &Item, errors: &Errors) {
    let reserved = item.reserved_keys(false);
    distinct_reserved_keys(item, &reserved, errors);
    distinct_kind_names(item, &reserved, errors);
    one_fallback(item, errors);
    one_untagged(item, errors);
    for kind in item.on_wire() {
        numeric_names(item, kind, errors);
        let reserved = match item.inlines_fields(kind) {
            true => item.reserved_keys(kind.is_untagged()),
            false => Vec::new(),
        };
        for version in &kind.versions {
            suits_layout(item, kind, version, errors);
            distinct_field_names(version, &reserved, errors);
        }
    }
    if let Some(event) = item.event_field()
        && event.wire.flatten
        && item.denies_unknown
    {
        errors.at(&event.member, "the keys that a flattened envelope does not know go to its event; put `deny_unknown_fields` on the enum instead");
    }
}

/// Even placeholder items cannot be generated while a retired kind has the Rust name of another.
pub(super) fn distinct_idents(item: &Item, errors: &Errors) -> bool {
    let mut seen = BTreeSet::new();
    let mut idents = item.kinds.iter().map(|kind| &kind.ident);
    let Some(twice) = idents.find(|ident| !seen.insert(ident.unraw())) else {
        return true;
    };
    let message =
        format!("a kind is already called `{twice}`; give the retired one another Rust name");
    errors.at(twice, message);
    false
}

fn distinct_reserved_keys(item: &Item, reserved: &[(&str, String)], errors: &Errors) {
    let repeated = reserved
        .iter()
        .enumerate()
        .find(|(index, (key, _))| reserved[..*index].iter().any(|(earlier, _)| earlier == key));
    if let Some((_, (key, _))) = repeated {
        errors.at(&item.ident, format!("the tag, the content key, the version key and `_log` must all differ, but two are `{key}`; change one"));
    }
}

fn distinct_kind_names(item: &Item, reserved: &[(&str, String)], errors: &Errors) {
    let mut owners = BTreeMap::new();
    let nested = Vec::from_iter(item.nested().flat_map(|(_, kind, _)| kind.names()));
    for kind in item.on_wire() {
        for name in kind.names() {
            if let Some(first) = owners.insert(name, &kind.ident) {
                let message = format!(
                    "`{first}` and `{}` are both `{name}` on the wire; give one another name with `#[serde(rename = \"...\")]`",
                    kind.ident
                );
                errors.at(&kind.ident, message);
            }
            let is_inside = |outer: &&String| {
                name.strip_prefix(*outer)
                    .is_some_and(|rest| rest.starts_with('/'))
            };
            if let Some(outer) = nested.iter().copied().find(is_inside) {
                errors.at(&kind.ident, format!("`{name}` is how a kind inside the nested variant `{outer}` is named; rename one of the two"));
            }
            if let (Layout::External, Some((_, clash))) =
                (&item.layout, reserved.iter().find(|(key, _)| key == name))
            {
                errors.at(&kind.ident, format!("this kind's key {clash}"));
            }
        }
    }
}

fn one_fallback(item: &Item, errors: &Errors) {
    let mut fallbacks = item
        .kinds
        .iter()
        .filter(|kind| matches!(kind.role, Role::Unknown | Role::Other));
    if let (Some(first), Some(second)) = (fallbacks.next(), fallbacks.next()) {
        errors.at(
            &second.ident,
            format!(
                "`{}` already takes the kinds that this build does not know; keep one of the two",
                first.ident
            ),
        );
    }
}

fn one_untagged(item: &Item, errors: &Errors) {
    let mut untagged = item.kinds.iter().filter(|kind| kind.is_untagged());
    match (untagged.next(), untagged.next()) {
        (Some(first), _) if matches!(item.layout, Layout::External) => {
            errors.at(
                &first.ident,
                "the external layout has no tag that a line could lack; remove `untagged`",
            );
        }
        (Some(first), Some(second)) => {
            let message = format!(
                "`{}` already takes the lines that have no tag; keep one of the two",
                first.ident
            );
            errors.at(&second.ident, message);
        }
        _ => {}
    }
}

/// Each name must be spelt as JSON spells its integer, since tags are compared as text.
fn numeric_names(item: &Item, kind: &Kind, errors: &Errors) {
    let is_integer = |name: &str| {
        name.parse::<i64>()
            .is_ok_and(|number| number.to_string() == name)
    };
    if item.numeric_tag
        && !kind.is_untagged()
        && let Some(name) = kind.names().find(|name| !is_integer(name))
    {
        errors.at(&kind.ident, format!("with `numeric_tag` a kind's name is a plain integer, which `{name}` is not; give it one, as in `#[serde(rename = \"3\")]`"));
    }
}

fn suits_layout(item: &Item, kind: &Kind, version: &Version, errors: &Errors) {
    if item.inlines_fields(kind)
        && item.is_enum()
        && version.style == Style::Unnamed
        && version.fields.len() != 1
        && !version.with.is_some()
    {
        let message = if kind.is_untagged() {
            "an untagged line is an object, and a tuple has no keys for it; name the fields"
        } else {
            "a tuple has no keys to put beside the tag; name the fields, or choose the adjacent layout with `#[serde(tag = \"type\", content = \"data\")]`"
        };
        errors.at(&kind.ident, message);
    }
}

fn distinct_field_names(version: &Version, reserved: &[(&str, String)], errors: &Errors) {
    let name_of = |field: &Field| field.member.to_token_stream();
    let (mut seen, mut members) = (BTreeSet::new(), HashSet::new());
    for field in version
        .fields
        .iter()
        .filter(|field| matches!(field.member, Member::Named(_)))
    {
        if !members.insert(&field.member) {
            errors.at(name_of(field), "this field is declared twice; remove one");
        }
        for key in field.wire.keys() {
            if let Some((_, clash)) = reserved.iter().find(|(reserved, _)| reserved == key) {
                errors.at(name_of(field), format!("this field's key {clash}"));
            } else if !seen.insert(key) {
                let message = format!(
                    "two fields are `{key}` on the wire in version {}; give one another name with `#[serde(rename = \"...\")]`",
                    version.number
                );
                errors.at(name_of(field), message);
            }
        }
    }
}
