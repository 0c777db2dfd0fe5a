//! Finds objects that contain objects of their own type, as the nodes of a tree do.

use std::collections::BTreeSet;
use std::mem;

use super::objects::Objects;
use super::shape::Shape;
use crate::model::Id;

/// How many keys may lie between an object and another of its type.
const MAX_DISTANCE: usize = 3;

/// The keys that lead from an object to others, through any arrays. `None` is any key that is data.
type Path = Vec<Option<String>>;

pub(super) fn is_recursive(objects: &Objects) -> bool {
    find(objects).is_some()
}

/// Merges into `objects` all those inside them that are of their type, and leaves `id` where each
/// one was.
pub(super) fn fold(objects: &mut Objects, id: Id) {
    let mut paths = Vec::new();
    while let Some(path) = find(objects) {
        paths.push(path);
        loop {
            let mut taken = Objects::default();
            for path in &paths {
                take(objects, path, id, &mut taken);
            }
            if taken.groups.is_empty() {
                break;
            }
            objects.merge(taken);
        }
    }
}

fn find(objects: &Objects) -> Option<Path> {
    let keys = objects.keys();
    keys.iter().find_map(|&first| {
        // Objects are of one type if they share most keys, and the key that leads further in.
        let is_same_type = |inner: &BTreeSet<&str>| {
            let common = keys.intersection(inner).count();
            inner.contains(first)
                && (*inner == keys || common >= 2 && common * 2 >= keys.union(inner).count())
        };
        search(&[objects], vec![Some(first.into())], &is_same_type)
    })
}

/// Follows the last key of `path` from `outer`, and searches on from there.
fn search(
    outer: &[&Objects],
    path: Path,
    is_same_type: &impl Fn(&BTreeSet<&str>) -> bool,
) -> Option<Path> {
    let records = outer.iter().flat_map(|objects| objects.groups.values());
    let shapes = records.filter_map(|record| match path.last()? {
        Some(key) => Some(&record.fields.get(key)?.shape),
        None => record.others.as_deref(),
    });
    let shapes = shapes
        .flat_map(Shape::with_items)
        .filter(|shape| shape.has_objects());
    let inner: Vec<_> = shapes.map(|shape| &shape.objects).collect();
    let keys = inner.iter().flat_map(|objects| objects.keys()).collect();
    if is_same_type(&keys) {
        return Some(path);
    }
    if inner.is_empty() || path.len() == MAX_DISTANCE {
        return None;
    }
    let mut steps = keys
        .into_iter()
        .map(|key| Some(key.to_owned()))
        .chain([None]);
    steps.find_map(|step| search(&inner, [&path[..], &[step]].concat(), is_same_type))
}

fn take(objects: &mut Objects, path: &[Option<String>], id: Id, taken: &mut Objects) {
    let [step, rest @ ..] = path else { return };
    for record in objects.groups.values_mut() {
        let mut next = match step {
            Some(key) => record.fields.get_mut(key).map(|seen| &mut seen.shape),
            None => record.others.as_deref_mut(),
        };
        while let Some(shape) = next {
            if !rest.is_empty() {
                take(&mut shape.objects, rest, id, taken);
            } else if shape.has_objects() {
                taken.merge(mem::take(&mut shape.objects));
                shape.recursions.insert(id);
            }
            next = shape.items.as_deref_mut();
        }
    }
}
