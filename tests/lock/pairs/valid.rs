//! Which random types compile. The others are drawn again.

use std::collections::BTreeSet;

use super::model::{CONTENT, Field, Item, Layout, OPAQUE, TAG, Type, Variant};

pub(super) fn is_valid(ty: &Type) -> bool {
    match ty {
        Type::Leaf(_) | Type::Recursive => true,
        Type::Option(inner) | Type::Boxed(inner) => is_valid(inner),
        Type::List("Vec" | super::model::ARRAY, item) => is_valid(item),
        Type::List(_, item) => is_key(item),
        Type::Tuple(elements) => elements.iter().all(is_valid),
        Type::Map(_, key, value) => is_key(key) && is_valid(value),
        Type::Derived(item) => is_valid_item(item),
    }
}

/// Whether it has `Ord` and `Hash`.
fn is_key(ty: &Type) -> bool {
    match ty {
        Type::Leaf(name) => !matches!(*name, "f32" | "f64" | "Value" | "Box<RawValue>"),
        Type::Option(inner) | Type::Boxed(inner) => is_key(inner),
        _ => false,
    }
}

fn are_distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    items.into_iter().all(|item| seen.insert(item))
}

fn is_valid_item(item: &Item) -> bool {
    let variants = &item.variants;
    let is_struct = item.layout == Layout::Struct;
    let (untagged, tagged): (Vec<_>, Vec<_>) = variants.iter().partition(|it| item.is_untagged(it));
    let fits_serde = variants.is_sorted_by_key(|it| it.untagged)
        && variants.iter().enumerate().all(|(index, it)| {
            let may_be_other = index + 1 == variants.len() && it.is_unit() && untagged.is_empty();
            !it.other || (may_be_other && !is_struct)
        })
        && !(is_struct && (variants.len() > 1 || variants[0].untagged))
        && (!item.has_default || (is_struct && variants[0].named && item.implements_default()))
        && are_distinct(tagged.iter().map(|it| it.names[0]));
    let fits_foldlog = match item.version_key {
        None => !item.keeps_unknown && variants.iter().all(|it| it.newest() == 1),
        Some(key) => {
            untagged.is_empty()
                && are_distinct(variants.iter().flat_map(|it| &it.names).chain([&key]))
                && !(item.keeps_unknown && (is_struct || variants.iter().any(|it| it.other)))
                && variants.iter().all(|it| is_valid_kind(item, it, key))
        }
    };
    // Two untagged variants of one shape differ only in their Rust names, which the lock ignores.
    let can_be_told_apart = are_distinct(untagged.iter().map(|it| outline(it)));
    fits_serde
        && fits_foldlog
        && can_be_told_apart
        && variants.iter().all(|it| is_valid_variant(item, it))
}

fn is_valid_variant(item: &Item, variant: &Variant) -> bool {
    let beside_tag = item.layout == Layout::Flat;
    let is_valid_field = |field: &Field| {
        let is_added = matches!(field.since, Some((_, None)));
        let has_key = variant.named && !field.flatten;
        is_valid(&field.ty)
            && (!(field.has_default() || is_added) || field.ty.implements_default())
            && (has_key || (field.attribute.is_empty() && (is_added || field.since.is_none())))
            && (has_key || field.keys.len() == 1)
            && (!field.flatten || (variant.named && is_object(&field.ty)))
            && (field.attribute != OPAQUE || is_key(&field.ty))
            && !(beside_tag && field.keys.contains(&TAG))
    };
    let keyed = variant.fields.iter().filter(|field| !field.flatten);
    variant.fields.iter().all(is_valid_field)
        && (!variant.named || are_distinct(keyed.map(|field| field.keys[0])))
        && (variant.named || variant.fields.len() < 2 || !beside_tag)
        && (!beside_tag || variant.untagged || variant.newtype().is_none_or(is_object))
}

/// The further rules of a type that derives `EventSourced`.
fn is_valid_kind(item: &Item, kind: &Variant, version_key: &'static str) -> bool {
    let reserved = [version_key, TAG, CONTENT];
    let keyed = kind.fields.iter().filter(|it| kind.named && !it.flatten);
    let old_keys = kind.fields.iter().filter_map(|it| it.since?.1);
    let keys = keyed.flat_map(|it| it.keys.clone()).chain(old_keys);
    let is_inline = matches!(item.layout, Layout::Struct | Layout::Flat);
    let clashes = |field: &Field| {
        let clashes = reserved.iter().any(|key| declares(&field.ty, key));
        let is_optional = matches!(field.ty.unwrapped(), Type::Option(_));
        (field.flatten && clashes)
            || (!kind.named && (clashes || is_optional || !is_object(&field.ty)))
    };
    let has_version = |number| {
        kind.fields
            .iter()
            .any(|it| matches!(it.since, Some((since, _)) if since == number))
    };
    are_distinct(keys.chain(reserved))
        && (2..kind.newest()).all(has_version)
        && !(is_inline && kind.fields.iter().any(clashes))
        && (kind.named || item.layout != Layout::Struct)
}

/// Whether it is worth flattening.
fn is_object(ty: &Type) -> bool {
    match ty.unwrapped() {
        Type::Option(inner) => is_object(inner),
        Type::Derived(item) => item.layout != Layout::Struct || item.variants[0].named,
        Type::Map(..) | Type::Leaf("Value") => true,
        _ => false,
    }
}

/// Whether `key` may be one of the type's own, in its outermost object.
fn declares(ty: &Type, key: &str) -> bool {
    let item = match ty.unwrapped() {
        Type::Option(inner) => return declares(inner, key),
        Type::Derived(item) => item,
        _ => return false,
    };
    let in_variant = |variant: &Variant| {
        variant.names.contains(&key)
            || variant.fields.iter().any(|field| {
                field.keys.contains(&key)
                    || field.since.is_some_and(|(_, old)| old == Some(key))
                    || ((field.flatten || !variant.named) && declares(&field.ty, key))
            })
    };
    item.version_key == Some(key)
        || (key == TAG && matches!(item.layout, Layout::Flat | Layout::Adjacent))
        || item.variants.iter().any(in_variant)
}

/// Roughly what a variant is on the wire. It is the same for any two that are the same.
fn outline(variant: &Variant) -> String {
    fn of_type(ty: &Type) -> String {
        match ty.unwrapped() {
            Type::Leaf("()") => "unit".into(),
            Type::Leaf("Box<RawValue>") => "Value".into(),
            Type::Leaf(name) => (*name).into(),
            Type::Option(inner) => format!("option {}", of_type(inner)),
            Type::Derived(item) if item.layout == Layout::Struct => outline(&item.variants[0]),
            Type::Derived(_) => "enum".into(),
            Type::Tuple(_) => "tuple".into(),
            Type::Map(..) => "map".into(),
            _ => "list".into(),
        }
    }
    let keyed = variant.fields.iter().filter(|field| !field.flatten);
    match variant.newtype() {
        Some(ty) => of_type(ty),
        None if variant.named => format!("{:?}", BTreeSet::from_iter(keyed.map(|it| it.keys[0]))),
        None if variant.is_unit() => "unit".into(),
        None => "tuple".into(),
    }
}
