//! The names by which `--keep` picks out values: `KIND:path.to.field`, or a path in an envelope.

use std::collections::{BTreeSet, HashMap, HashSet};

/// Ids that [`Fields`] gave out.
pub(super) type FieldSet = BTreeSet<usize>;

#[derive(Default)]
pub(super) struct Fields {
    ids: HashMap<(Path, Role), usize>,
    list: Vec<(Path, Role)>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Path {
    pub(super) name: String,
    /// The length of the `KIND:` that starts `name`.
    pub(super) kind_len: usize,
}

/// One path can hold values of several roles, and each is a field of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// Only the user can keep it.
    Text,
    /// An undeclared key, which is text that is needed to reach anything under it.
    Key,
    /// A value whose type says that it is a number or a time. An answer's need keeps it.
    Quantity,
}

/// `a.b.c` gives `a` and `a.b`.
fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['.', ':']).map(|(end, _)| &name[..end])
}

impl Fields {
    pub(super) fn id(&mut self, path: &Path, role: Role) -> usize {
        *self
            .ids
            .entry((path.clone(), role))
            .or_insert_with_key(|field| {
                self.list.push(field.clone());
                self.list.len() - 1
            })
    }

    pub(super) fn name(&self, id: usize) -> &str {
        &self.list[id].0.name
    }

    pub(super) fn role(&self, id: usize) -> Role {
        self.list[id].1
    }

    pub(super) fn quantities(&self) -> Vec<usize> {
        (0..self.list.len())
            .filter(|&id| self.role(id) == Role::Quantity)
            .collect()
    }

    /// The fields that one of `patterns` names, or that are inside something that it names.
    pub(super) fn matching(&self, patterns: &[&str]) -> FieldSet {
        let on_the_way: HashSet<_> = patterns
            .iter()
            .flat_map(|pattern| ancestors(pattern))
            .collect();
        let patterns: HashSet<_> = patterns.iter().copied().collect();
        let matches = |&id: &usize| {
            let (path, role) = &self.list[id];
            [0, path.kind_len].into_iter().any(|start| {
                let name = &path.name[start..];
                // `--keep message` is a field, and never the first part of the kind `message.delta`.
                let mut holders =
                    ancestors(name).filter(|holder| start + holder.len() > path.kind_len);
                patterns.contains(name)
                    || holders.any(|holder| patterns.contains(holder))
                    || *role == Role::Key && on_the_way.contains(name)
            })
        };
        (0..self.list.len()).filter(matches).collect()
    }

    /// The narrowest patterns that together keep everything, shortest first.
    pub(super) fn narrowest_patterns(&self) -> Vec<&str> {
        let fields = self.list.iter().map(|(path, role)| (&*path.name, *role));
        let holders: HashSet<_> = fields
            .clone()
            .flat_map(|(name, _)| ancestors(name))
            .collect();
        let mut patterns: Vec<_> = fields
            .filter(|(name, role)| *role != Role::Key || !holders.contains(name))
            .map(|(name, _)| name)
            .collect();
        patterns.sort_unstable_by_key(|name| (name.len(), *name));
        patterns.dedup();
        patterns
    }
}
