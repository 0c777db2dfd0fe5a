//! Turns the values of a tag into variants.

use heck::ToSnakeCase;
use indexmap::IndexMap;

use super::objects::Objects;
use crate::model::Tag;

/// The objects of one variant.
pub(super) struct Kind {
    pub label: String,
    pub tags: Vec<Tag>,
    pub objects: Objects,
}

/// Labels the objects of each value of the tag `key`. A value that only adds the key's name to
/// another, as `EVENT_TYPE_FIRED` does to `Fired`, is taken as a second spelling of that one.
pub(super) fn kinds(split: IndexMap<Option<Tag>, Objects>, key: &str) -> Vec<Kind> {
    let prefix = format!("{}_", key.to_snake_case());
    let mut kinds = Vec::<Kind>::new();
    for (tag, objects) in split {
        let label = match &tag {
            Some(Tag::Text(text)) => {
                let short = text.to_snake_case().strip_prefix(&prefix).map(String::from);
                short
                    .filter(|_| prefix.matches('_').count() > 1)
                    .unwrap_or(text.clone())
            }
            Some(Tag::Number(number)) => format!("{key} {number}"),
            None => "untagged".into(),
        };
        let is_shortened = |label: &str, tag: &Tag| label != tag.to_string();
        let same = kinds.iter_mut().find(|kind| match (&kind.tags[..], &tag) {
            ([other], Some(tag)) => {
                is_shortened(&kind.label, other) != is_shortened(&label, tag)
                    && kind.label.to_snake_case() == label.to_snake_case()
            }
            _ => false,
        });
        match same {
            Some(kind) => {
                kind.tags.extend(tag);
                kind.objects.merge(objects);
            }
            None => kinds.push(Kind {
                label,
                tags: tag.into_iter().collect(),
                objects,
            }),
        }
    }
    kinds
}
