//! Follows each key through the versions of its kind.

use crate::model::{FieldSource, Style, Upcast, Version};

/// Notes on each version the keys that an added or renamed field brings in later.
pub(super) fn note_later(versions: &mut [Version]) {
    let mut later: Vec<(String, u32)> = Vec::new();
    for index in (1..versions.len()).rev() {
        let [.., old, new] = &mut versions[..=index] else {
            continue;
        };
        if matches!(new.upcast, Some(Upcast::Fields(_))) && new.style == Style::Named {
            let keys: Vec<&String> = new
                .fields
                .iter()
                .flat_map(|field| field.wire.keys())
                .collect();
            later.retain(|(key, _)| !keys.contains(&key));
            later.extend(keys.into_iter().map(|key| (key.clone(), new.number)));
        }
        later.retain(|(key, _)| {
            !old.fields
                .iter()
                .flat_map(|field| field.wire.keys())
                .any(|own| own == key)
        });
        old.later.clone_from(&later);
    }
}

/// Notes where each field comes from, so that the lock can tell a rename from a new field.
pub(super) fn note_origins(versions: &mut [Version]) {
    for index in 1..versions.len() {
        let [.., old, new] = &mut versions[..=index] else {
            continue;
        };
        let (Some(Upcast::Fields(sources)), Style::Named) = (&new.upcast, new.style) else {
            continue;
        };
        for (field, source) in new.fields.iter().zip(sources) {
            let was = match source {
                FieldSource::Added(_) => None,
                FieldSource::Kept(member) | FieldSource::Converted(member, _) => {
                    old.fields.iter().find(|old| old.member == *member)
                }
            };
            let was = was.map(|old| old.wire.name.clone());
            if !field.wire.flatten && was.as_ref() != Some(&field.wire.name) {
                new.origins.push((field.wire.name.clone(), was));
            }
        }
    }
}
