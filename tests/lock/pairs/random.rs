//! Draws types at random. They are small and have few names, so that their parts often collide.

use fastrand::Rng;

use super::model::{
    ATTRIBUTES, DEFAULT, Field, INTEGERS, Item, LISTS, Layout, MAPS, Type, Variant,
};

pub(super) const LAYOUTS: [Layout; 4] = [
    Layout::External,
    Layout::Flat,
    Layout::Adjacent,
    Layout::Untagged,
];

pub(super) struct Random {
    rng: Rng,
    last_id: u32,
}

impl Random {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            last_id: 0,
        }
    }

    pub(super) fn below(&mut self, end: usize) -> usize {
        self.rng.u32(..end as u32) as usize
    }

    pub(super) fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub(super) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn key(&mut self) -> &'static str {
        self.pick(&["a", "a", "a", "b", "b", "b", "d", "d", "e", "t", "v"])
    }

    pub(super) fn name(&mut self) -> &'static str {
        self.pick(&["A", "A", "B", "B", "C", "D", "a"])
    }

    pub(super) fn leaf(&mut self) -> Type {
        Type::Leaf(match self.below(8) {
            0..3 => self.pick(&INTEGERS),
            3 => self.pick(&["u8", "u64"]),
            4 | 5 => self.pick(&["String", "char"]),
            6 => self.pick(&["String", "bool", "()", "f32", "f64"]),
            _ => self.pick(&["bool", "Ipv4Addr", "Duration", "Value", "Box<RawValue>"]),
        })
    }

    /// `depth` is how many derived types may still nest.
    pub(super) fn ty(&mut self, depth: u32) -> Type {
        match self.below(if depth == 0 { 14 } else { 24 }) {
            0..7 => self.leaf(),
            7 | 8 => Type::Option(self.ty(depth).into()),
            9 | 10 => Type::List(self.pick(&LISTS), self.ty(0).into()),
            11 => Type::Tuple(vec![self.leaf(), self.leaf()]),
            12 => self.map(),
            13 if self.one_in(3) => Type::Recursive,
            13 => Type::Tuple(vec![self.leaf(), self.ty(depth)]),
            14 => Type::List("Vec", self.item(depth - 1).into()),
            _ => self.item(depth - 1),
        }
    }

    fn map(&mut self) -> Type {
        let key = match self.one_in(6) {
            true => Type::Leaf(self.pick(&["char", "u8"])),
            false => Type::Leaf("String"),
        };
        let name = MAPS[usize::from(self.one_in(6))];
        Type::Map(name, key.into(), self.leaf().into())
    }

    pub(super) fn item(&mut self, depth: u32) -> Type {
        let layout = match self.below(9) {
            0..4 => Layout::Struct,
            4 => self.pick(&[Layout::Flat, Layout::Untagged]),
            _ => self.pick(&LAYOUTS),
        };
        let is_versioned = layout != Layout::Untagged && self.one_in(4);
        let count = match layout {
            Layout::Struct => 1,
            Layout::Untagged => 2 + usize::from(self.one_in(3)),
            _ => 1 + self.below(2),
        };
        let mut variants: Vec<_> = (0..count).map(|_| self.variant(layout, depth)).collect();
        variants[0].id = 0;
        for variant in variants.iter_mut().filter(|_| is_versioned) {
            if let Some(last) = variant.fields.last_mut()
                && !self.one_in(3)
            {
                last.since = Some((2, self.one_in(5).then_some("old")));
            }
        }
        let last = &mut variants[count - 1];
        last.untagged = count > 1 && layout != Layout::Untagged && self.one_in(5);
        last.other = last.is_unit() && self.one_in(6);
        Type::Derived(Box::new(Item {
            layout,
            version_key: is_versioned.then(|| self.pick(&["v", "v", "w"])),
            denies_unknown: self.one_in(7),
            has_default: layout == Layout::Struct && self.one_in(8),
            keeps_unknown: is_versioned && layout != Layout::Struct && self.one_in(5),
            variants,
        }))
    }

    pub(super) fn variant(&mut self, layout: Layout, depth: u32) -> Variant {
        let (named, count) = match self.below(10) {
            _ if layout == Layout::Struct && !self.one_in(10) => (true, 1 + self.below(2)),
            0..4 => (true, 1 + self.below(2)),
            4..7 => (false, 1),
            7 => (false, 2),
            _ => (false, 0),
        };
        Variant {
            id: self.id(),
            names: vec![self.name()],
            untagged: false,
            other: false,
            named,
            fields: (0..count).map(|_| self.field(named, depth)).collect(),
        }
    }

    pub(super) fn field(&mut self, named: bool, depth: u32) -> Field {
        if named && self.one_in(if depth > 0 { 2 } else { 12 }) {
            return self.flattened(depth);
        }
        let ty = self.ty(depth);
        let mut field = self.plain_field(ty);
        if named && self.one_in(3) {
            field.attribute = if self.one_in(3) {
                self.pick(&ATTRIBUTES)
            } else {
                DEFAULT
            };
        }
        if named && self.one_in(10) {
            field.keys.push(self.key());
        }
        field
    }

    pub(super) fn flattened(&mut self, depth: u32) -> Field {
        let ty = match self.below(8) {
            _ if depth == 0 => self.map(),
            0 | 1 => self.map(),
            2 => Type::Option(self.item(depth - 1).into()),
            _ => self.item(depth - 1),
        };
        Field {
            flatten: true,
            ..self.plain_field(ty)
        }
    }

    pub(super) fn plain_field(&mut self, ty: Type) -> Field {
        Field {
            id: self.id(),
            keys: vec![self.key()],
            ty,
            attribute: "",
            flatten: false,
            since: None,
        }
    }
}
