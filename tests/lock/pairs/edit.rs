//! Random edits of a type, harmless or not. Each is also tried backwards, which gives the removals.

use std::mem::{replace, take};

use super::model::{ATTRIBUTES, DEFAULT, INTEGERS, Item, LISTS, Layout, MAPS, Type, Variant};
use super::random::{LAYOUTS, Random};
use super::valid::is_valid;

pub(super) const MOVES_A_VARIANT: [&str; 2] = ["add a variant", "swap variants"];

/// An edit of `root` that compiles, and what it did.
pub(super) fn edited(root: &Type, random: &mut Random) -> (Type, &'static str) {
    loop {
        // The sort of edit is drawn first, or those that always compile would crowd out the rest.
        let (level, choice) = (random.below(10), random.below(15));
        for _ in 0..30 {
            let mut new = root.clone();
            let mut index = random.below(count(&mut new));
            let is_root = index == 0;
            let name = match (level, nth(&mut new, &mut index).unwrap()) {
                (0..4, site) if !is_root => edit_type(site, choice, random),
                (4..7, Type::Derived(item)) => edit_item(item, choice, random),
                (7.., Type::Derived(item)) => {
                    let at = random.below(item.variants.len());
                    edit_fields(&mut item.variants[at], choice, random)
                }
                _ => None,
            };
            if let Some(name) = name
                && new != *root
                && is_valid(&new)
            {
                return (new, name);
            }
        }
    }
}

fn count(ty: &mut Type) -> usize {
    1 + ty.parts().into_iter().map(count).sum::<usize>()
}

fn nth<'a>(ty: &'a mut Type, index: &mut usize) -> Option<&'a mut Type> {
    if *index == 0 {
        return Some(ty);
    }
    *index -= 1;
    ty.parts().into_iter().find_map(|part| nth(part, index))
}

fn struct_of(variant: Variant) -> Type {
    Type::Derived(Box::new(Item {
        layout: Layout::Struct,
        version_key: None,
        denies_unknown: false,
        has_default: false,
        keeps_unknown: false,
        variants: vec![Variant {
            untagged: false,
            other: false,
            ..variant
        }],
    }))
}

fn edit_type(ty: &mut Type, choice: usize, random: &mut Random) -> Option<&'static str> {
    let old = ty.clone();
    let (new, name) = match (choice, old) {
        (0..3, old) => (Type::Option(old.into()), "make it optional"),
        (3, old) if random.one_in(3) => (Type::Boxed(old.into()), "box it"),
        (3, old) => {
            let variant = Variant {
                named: false,
                fields: vec![random.plain_field(old)],
                ..random.variant(Layout::Struct, 0)
            };
            (struct_of(variant), "wrap it in a newtype")
        }
        (4, Type::Leaf(_)) => (random.leaf(), "change the type"),
        (5..8, Type::Leaf(name)) if INTEGERS.contains(&name) => {
            (Type::Leaf(random.pick(&INTEGERS)), "change the integer")
        }
        (8 | 9, Type::Leaf(name)) => {
            let pairs = [
                ["char", "String"],
                ["f32", "f64"],
                ["Value", "Box<RawValue>"],
            ];
            let [a, b] = pairs.into_iter().find(|pair| pair.contains(&name))?;
            (Type::Leaf(if name == a { b } else { a }), "change the type")
        }
        (10..14, Type::List(_, item)) => (Type::List(random.pick(&LISTS), item), "change the list"),
        (14, Type::Map(_, key, value)) => {
            (Type::Map(random.pick(&MAPS), key, value), "change the map")
        }
        _ => return None,
    };
    *ty = new;
    Some(name)
}

fn edit_item(item: &mut Item, choice: usize, random: &mut Random) -> Option<&'static str> {
    let (is_enum, count) = (item.layout != Layout::Struct, item.variants.len());
    let (at, other) = (random.below(count), random.below(count));
    Some(match choice {
        0 => {
            item.denies_unknown ^= true;
            "toggle deny_unknown_fields"
        }
        1 | 13 | 14 => {
            item.version_key = Some(random.pick(&["v", "w"]));
            "derive EventSourced, or change its version key"
        }
        2 if is_enum => {
            item.layout = random.pick(&LAYOUTS);
            "change the layout"
        }
        2 => {
            item.has_default ^= true;
            "toggle the struct's default"
        }
        3..6 if is_enum => {
            let mut variant = random.variant(item.layout, 0);
            variant.untagged = item.layout != Layout::Untagged && random.one_in(5);
            item.variants.insert(random.below(count + 1), variant);
            MOVES_A_VARIANT[0]
        }
        6 | 7 if is_enum => {
            item.variants.swap(at, other);
            MOVES_A_VARIANT[1]
        }
        8..11 if is_enum && !item.is_untagged(&item.variants[at]) => {
            add_name(&mut item.variants[at].names, random.name(), random)?;
            "give a variant another name"
        }
        11 if item.version_key.is_some() => {
            item.keeps_unknown ^= true;
            "toggle the unknown variant"
        }
        11 => {
            item.variants[at].other ^= true;
            "toggle serde(other)"
        }
        12 if is_enum && item.variants[at].named => {
            let variant = &mut item.variants[at];
            let inner = struct_of(variant.clone());
            (variant.named, variant.fields) = (false, vec![random.plain_field(inner)]);
            "move a variant's fields into a struct"
        }
        _ => return None,
    })
}

/// Adds an alias, or makes `name` the name and the old one an alias.
fn add_name(names: &mut Vec<&'static str>, name: &'static str, random: &mut Random) -> Option<()> {
    let at = if random.one_in(3) { 0 } else { names.len() };
    (!names.contains(&name)).then(|| names.insert(at, name))
}

fn edit_fields(variant: &mut Variant, choice: usize, random: &mut Random) -> Option<&'static str> {
    let (count, next) = (variant.fields.len(), variant.newest() + 1);
    variant.named |= variant.is_unit() && !random.one_in(4);
    let anywhere = random.below(count + 1);
    match choice {
        0..3 if variant.named => {
            let mut field = random.field(true, 0);
            match random.below(5) {
                0 | 1 => field.ty = Type::Option(field.ty.into()),
                2 | 3 => field.attribute = DEFAULT,
                _ => {}
            }
            variant.fields.insert(anywhere, field);
            return Some("add a field");
        }
        3..6 if variant.named => {
            let depth = random.below(2) as u32;
            let at = if random.one_in(3) { anywhere } else { count };
            variant.fields.insert(at, random.flattened(depth));
            return Some("add a flattened field");
        }
        // A newtype that becomes a tuple has no part that stays the same.
        6..9 if variant.newtype().is_none() => {
            let mut field = random.field(variant.named, 0);
            field.since = Some((next, None));
            variant.fields.push(field);
            return Some("add a field in a new version");
        }
        _ if choice < 9 || count == 0 || !variant.named => return None,
        _ => {}
    }
    let at = random.below(count);
    let field = &mut variant.fields[at];
    Some(match choice {
        9 => {
            add_name(&mut field.keys, random.key(), random)?;
            "give a field another key"
        }
        10 if field.since.is_none() => {
            field.since = Some((next, Some(replace(&mut field.keys[0], random.key()))));
            "rename a field in a new version"
        }
        11 if take(&mut field.attribute).is_empty() => {
            field.attribute = if random.one_in(2) {
                random.pick(&ATTRIBUTES)
            } else {
                DEFAULT
            };
            "give a field an attribute"
        }
        11 => "take a field's attribute",
        12 => {
            field.flatten ^= true;
            "toggle flatten"
        }
        _ => {
            variant.fields.swap(at, random.below(count));
            "swap fields"
        }
    })
}
