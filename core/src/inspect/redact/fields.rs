//! The names by which `--keep` picks out slots: `KIND:path.to.field`, or a path in an envelope.

use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Fields {
    /// Indices into `list`, of values and of keys.
    ids: [HashMap<String, usize>; 2],
    list: Vec<Field>,
}

#[derive(Clone, Default)]
pub(super) struct Field {
    pub(super) name: String,
    /// Where the path starts in `name`.
    pub(super) kind_len: usize,
    /// An undeclared key, which is needed to reach anything under it.
    pub(super) is_key: bool,
}

/// `a.b.c` gives `a` and `a.b`.
fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['.', ':']).map(|(end, _)| &name[..end])
}

impl Fields {
    pub(super) fn id(&mut self, field: &Field) -> usize {
        let ids = &mut self.ids[usize::from(field.is_key)];
        ids.get(&field.name).copied().unwrap_or_else(|| {
            ids.insert(field.name.clone(), self.list.len());
            self.list.push(field.clone());
            self.list.len() - 1
        })
    }

    /// For each id, whether one of `patterns` names the field or something that holds it.
    pub(super) fn kept(&self, patterns: &[&str]) -> Vec<bool> {
        let on_the_way: HashSet<_> = patterns
            .iter()
            .flat_map(|pattern| ancestors(pattern))
            .collect();
        let patterns: HashSet<_> = patterns.iter().copied().collect();
        let is_kept = |field: &Field| {
            [0, field.kind_len].into_iter().any(|start| {
                let name = &field.name[start..];
                // `--keep message` is a field, and never the first part of the kind `message.delta`.
                let mut holders =
                    ancestors(name).filter(|holder| start + holder.len() > field.kind_len);
                patterns.contains(name)
                    || holders.any(|holder| patterns.contains(holder))
                    || field.is_key && on_the_way.contains(name)
            })
        };
        self.list.iter().map(is_kept).collect()
    }

    /// The narrowest patterns that together keep everything, shortest first.
    pub(super) fn leaves(&self) -> Vec<&str> {
        let holders: HashSet<_> = self
            .list
            .iter()
            .flat_map(|field| ancestors(&field.name))
            .collect();
        let leaves = self
            .list
            .iter()
            .filter(|field| !field.is_key || !holders.contains(&*field.name));
        let mut leaves: Vec<_> = leaves.map(|field| &*field.name).collect();
        leaves.sort_unstable_by_key(|name| (name.len(), *name));
        leaves.dedup();
        leaves
    }
}
