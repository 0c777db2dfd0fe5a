//! Tells keys that are the names of fields from keys that are data.
//!
//! Keys that are spelled like data never get this far. These rules find the rest, such as the
//! names of people. In doubt they choose a map, which loads the same lines and shows no keys.

use std::collections::BTreeMap;

use heck::ToSnakeCase;

use super::objects::Record;
use super::shape::Shape;
use super::text;

/// Whether the key is a single word that is rare in the names of fields.
fn is_odd_word(key: &str) -> bool {
    !key.to_snake_case().contains('_') && !text::is_common_field(key)
}

/// Whether two places hold the same JSON types, and objects that could be of one type.
fn are_alike(a: &Shape, b: &Shape) -> bool {
    if a.json_type_count() == 0 || b.json_type_count() == 0 {
        return true;
    }
    let (a_keys, b_keys) = (a.objects.keys(), b.objects.keys());
    let common = a_keys.intersection(&b_keys).count();
    let could_be_maps = a_keys.union(&b_keys).all(|key| is_odd_word(key));
    a.json_types() == b.json_types()
        && (common * 2 >= a_keys.len().max(b_keys.len()) || could_be_maps)
}

fn are_all_alike<'a>(shapes: impl Iterator<Item = &'a Shape>) -> bool {
    let mut shapes = shapes.filter(|shape| shape.json_type_count() > 0);
    shapes
        .next()
        .is_none_or(|first| shapes.all(|shape| are_alike(first, shape)))
}

/// Whether the objects that stand under the key `holder` are maps.
pub(super) fn is_map(record: &Record, holder: &str) -> bool {
    let mut record = record.clone();
    demote_data_keys(&mut record);
    let fields = || record.fields.values();
    let shapes = || fields().map(|seen| &seen.shape);
    let keys = record.fields.len() as u64;
    let are_uniform = are_all_alike(shapes().chain(record.others.as_deref()));
    if keys == 0 || are_uniform && (record.others.is_some() || text::is_map(holder)) {
        return true;
    }
    let common = record
        .fields
        .keys()
        .filter(|key| text::is_common_field(key));
    if common.count() as u64 * 2 >= keys && keys < 40 {
        return false;
    }
    let is_plural = text::is_plural(holder);
    let has_required_key = fields().any(|seen| seen.count == record.count);
    let uses: u64 = fields().map(|seen| seen.count).sum();
    let are_sparse = uses * 2 <= keys * record.count;
    let hold_structs = shapes().all(|shape| shape.is_object() && !shape.objects.keys().is_empty());
    let seen_once = fields().filter(|seen| seen.count == 1).count() as u64;
    if are_uniform {
        is_plural && keys >= 2
            || hold_structs && (keys >= 3 || keys == 2 && !has_required_key)
            || keys >= 3 && are_sparse && !has_required_key
            || keys >= 6 && are_sparse && seen_once * 2 >= keys
    } else {
        !has_required_key && keys >= 8 && are_sparse && seen_once * 5 >= keys * 4
    }
}

/// In objects that are not maps as a whole, moves any keys that are data out of the fields.
pub(super) fn demote_data_keys(record: &mut Record) {
    let count = record.count;
    // Keys such as `user1`, `user2` and `user3`, of which each object has only some.
    let stem = |key: &str| key.replace(|c: char| c.is_ascii_digit(), "");
    let mut families = BTreeMap::<_, usize>::new();
    for (key, _) in record.fields.iter().filter(|(_, seen)| seen.count < count) {
        *families.entry(stem(key)).or_default() += 1;
    }
    record.demote(|key, seen| seen.count < count && families[&stem(key)] >= 4);

    // Many keys that appear once each, and not all in one or two unusual objects.
    let rare = || record.fields.values().filter(|seen| seen.count == 1);
    let required = record.fields.values().filter(|seen| seen.count == count);
    let most_in_one_object = record.max_keys.saturating_sub(required.count());
    let are_data = rare().count() >= 8.max(4 * most_in_one_object)
        && are_all_alike(rare().map(|seen| &seen.shape));
    record.demote(|_, seen| are_data && seen.count * 4 < count);

    // Several optional keys that are odd words, over one sort of value.
    let optional = || record.fields.iter().filter(|(_, seen)| seen.count < count);
    let hold_structs = optional().all(|(_, seen)| seen.shape.is_object());
    let are_data = optional().count() >= if hold_structs { 3 } else { 5 }
        && optional().all(|(key, seen)| is_odd_word(key) && seen.shape.json_type_count() > 0)
        && are_all_alike(optional().map(|(_, seen)| &seen.shape));
    record.demote(|_, seen| are_data && seen.count < count);

    // Beside keys that are data, an optional key with the same sort of value is data too.
    if let Some(others) = record.others.clone() {
        record.demote(|_, seen| seen.count < count && are_alike(&seen.shape, &others));
    }
    record.demote(|_, seen| seen.repeated);
}
