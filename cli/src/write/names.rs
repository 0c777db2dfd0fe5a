//! Names for types, variants and fields, made from any text.

use std::collections::{BTreeMap, BTreeSet};

use heck::{ToSnakeCase, ToUpperCamelCase};
use indexmap::IndexSet;

use crate::model::{Id, Item, Model, Type};

/// With this limit, a field and its type fit on the lines that rustfmt would give them.
const MAX_LEN: usize = 56;

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";
/// The keywords that are not allowed even after `r#`, and the names that clippy disallows.
const UNUSABLE: [&str; 6] = ["crate", "self", "super", "foo", "baz", "quux"];
/// What the output uses, in Rust and TypeScript. An event type also makes a module of its name.
const TAKEN: &str = "Box BTreeMap Deserialize EventSourced Immutable Option Result Serialize String \
    Vec Clone Debug Default PartialEq Some None Ok Err Self Super Crate Core Std Alloc Serde \
    SerdeJson Foldlog Array Record";

/// The words of `text`, in ASCII and lower case, joined by underscores.
fn snake(text: &str) -> String {
    let text = deunicode::deunicode(text).replace(|c: char| !c.is_ascii_alphanumeric(), " ");
    let mut snake = text.to_snake_case();
    if snake.len() > MAX_LEN {
        snake.truncate(snake[..=MAX_LEN].rfind('_').unwrap_or(MAX_LEN));
    }
    snake
}

/// A name for a type or a variant. `noun` starts it where `text` cannot.
fn pascal(text: &str, noun: &str) -> String {
    let mut name = snake(text).to_upper_camel_case();
    // Words of one letter each would make an acronym, which clippy reports.
    if name.len() > 1 && !name.contains(char::is_lowercase) {
        name[1..].make_ascii_lowercase();
    }
    match name.starts_with(char::is_alphabetic) && name != "Self" {
        true => name,
        false => format!("{noun}{name}"),
    }
}

/// Hands out names that differ in more than case, by adding a number where it must.
#[derive(Default)]
struct Scope(BTreeSet<String>);

impl Scope {
    fn claim(&mut self, name: &str, separator: &str) -> String {
        let numbered = (2..).map(|number| format!("{name}{separator}{number}"));
        let mut candidates = [name.to_owned()].into_iter().chain(numbered);
        let unused = candidates.find(|name| self.0.insert(name.to_lowercase()));
        unused.expect("there is no last number")
    }
}

pub(crate) fn root_name(name: &str) -> Result<String, String> {
    let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric());
    match is_name && !TAKEN.split_whitespace().any(|taken| taken == name) {
        true => Ok(name.into()),
        false => Err(
            "expected a type name such as `ChatEvent`, which the output does not already use"
                .into(),
        ),
    }
}

pub(super) fn fields<'a>(keys: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let name = |key: &str| match snake(key) {
        name if name.is_empty() => "field".into(),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("field_{name}"),
        name if UNUSABLE.contains(&name.as_str()) => format!("{name}_"),
        name => name,
    };
    // A key that is already a Rust name has the first claim to it.
    let mut keys: Vec<_> = keys.enumerate().collect();
    keys.sort_by_key(|(_, key)| name(key) != *key);
    let mut scope = Scope::default();
    let claim = |(index, key)| {
        let name = name(key);
        let name = scope.claim(&name, if name.ends_with('_') { "" } else { "_" });
        match KEYWORDS.split_whitespace().any(|keyword| keyword == name) {
            true => (index, format!("r#{name}")),
            false => (index, name),
        }
    };
    let names: BTreeMap<_, _> = keys.into_iter().map(claim).collect();
    names.into_values().collect()
}

/// A name for each label, and one for the variant that takes all other kinds.
pub(super) fn variants<'a>(labels: impl Iterator<Item = &'a str>) -> (Vec<String>, String) {
    let mut scope = Scope::default();
    let names = labels
        .map(|label| scope.claim(&pascal(label, "Kind"), ""))
        .collect();
    let unknown = if scope.0.contains("unknown") {
        "Unrecognized"
    } else {
        "Unknown"
    };
    (names, scope.claim(unknown, ""))
}

/// The definitions in the order that they are first used, and the name of each.
pub(super) struct TypeNames {
    pub order: IndexSet<Id>,
    names: BTreeMap<Id, String>,
}

impl TypeNames {
    pub(super) fn new(model: &Model) -> Self {
        let mut order = IndexSet::new();
        visit(model, &model.root, &mut order);
        // Events come first, since they are what a reader looks for.
        order.sort_by_key(|id| !model.definitions[*id].item.is_event());

        let mut scope = Scope(TAKEN.split_whitespace().map(str::to_lowercase).collect());
        let root_name = scope.claim(&model.name, "");
        let mut names = BTreeMap::new();
        if let Type::Named(root) = model.root {
            names.insert(root, root_name);
        }
        // Each round, a type takes its next candidate unless a type with as many uses wants it.
        let mut unnamed = Vec::from_iter(order.iter().map(|&id| (id, candidates(model, id))));
        for round in 0..=3 {
            unnamed.retain(|(id, _)| !names.contains_key(id));
            let wanted: Vec<_> = unnamed.iter().map(|(id, all)| (*id, &all[round])).collect();
            let uses = |id: Id| model.definitions[id].places.len();
            for &(id, name) in &wanted {
                let mut rivals = wanted.iter().filter(|it| it.0 != id && it.1 == name);
                let is_contested = rivals.any(|(rival, _)| uses(*rival) >= uses(id));
                if round == 3 || !is_contested && !scope.0.contains(&name.to_lowercase()) {
                    names.insert(id, scope.claim(name, ""));
                }
            }
        }
        Self { order, names }
    }

    pub(super) fn of(&self, id: Id) -> &str {
        &self.names[&id]
    }
}

fn visit(model: &Model, ty: &Type, order: &mut IndexSet<Id>) {
    if let Some(&Type::Named(id)) = ty.layers().last()
        && order.insert(id)
    {
        for ty in model.definitions[id].item.types() {
            visit(model, &ty, order);
        }
    }
}

/// Names for a definition, from the shortest to the most exact, and then one to put a number after.
fn candidates(model: &Model, id: Id) -> [String; 4] {
    let definition = &model.definitions[id];
    let last_words = |place: &[String]| -> Vec<String> {
        let last = snake(place.last().map_or("", String::as_str));
        last.split('_').map(String::from).collect()
    };
    let (place, others) = definition
        .places
        .split_first()
        .expect("each definition is used");
    let (mut ending, mut start) = (last_words(place), last_words(place));
    // A type that is used under several keys is named by what those keys have in common.
    for other in others.iter().map(|other| last_words(other)) {
        let pairs = ending.iter().rev().zip(other.iter().rev());
        let common = pairs.take_while(|(a, b)| a == b).count();
        ending.drain(..ending.len() - common);
        start.truncate(start.iter().zip(&other).take_while(|(a, b)| a == b).count());
    }
    let uses = |place: &&Vec<String>| {
        let same_key = definition
            .places
            .iter()
            .filter(|it| it.last() == place.last());
        same_key.count()
    };
    let usual = definition
        .places
        .iter()
        .rev()
        .max_by_key(uses)
        .unwrap_or(place);
    let own = match &definition.item {
        _ if !ending.is_empty() => ending,
        _ if !start.is_empty() => start,
        Item::Struct(fields) if fields.len() == 1 => vec![fields[0].key.clone()],
        _ => last_words(usual),
    };
    let qualified = |levels: usize| {
        let outer = &usual[..usual.len() - 1];
        let outer = snake(&outer[outer.len().saturating_sub(levels)..].join(" "));
        // These words are in many keys, and tell no two types apart.
        let outer = outer
            .split('_')
            .filter(|word| !["attributes", "kind"].contains(word));
        let mut words: Vec<_> = outer.chain(own.iter().map(String::as_str)).collect();
        words.dedup();
        while words.join("_").len() > MAX_LEN && words.len() > 1 {
            words.remove(0);
        }
        pascal(&words.join("_"), "Type")
    };
    [0, 1, 2, 1].map(qualified)
}
