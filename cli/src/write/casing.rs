//! serde's `rename_all` rules, so that one attribute can stand for many.

use heck::ToUpperCamelCase;

/// `None` is no rule. Among rules that fit equally well, the first is chosen.
const RULES: [Option<&str>; 7] = [
    None,
    Some("snake_case"),
    Some("camelCase"),
    Some("kebab-case"),
    Some("PascalCase"),
    Some("SCREAMING_SNAKE_CASE"),
    Some("lowercase"),
];

#[derive(Clone, Copy, Default)]
pub(super) struct Rule(pub Option<&'static str>);

impl Rule {
    /// The rule that gives the most of the `(Rust name, wire name)` pairs, when applied by `apply`.
    pub(super) fn best(pairs: &[(&str, &str)], apply: fn(Self, &str) -> String) -> Self {
        let misses = |rule: &Self| {
            let missed = pairs
                .iter()
                .filter(|(name, wire)| apply(*rule, name) != *wire);
            missed.count()
        };
        RULES
            .map(Self)
            .into_iter()
            .min_by_key(misses)
            .unwrap_or_default()
    }

    pub(super) fn field(self, name: &str) -> String {
        let name = name.trim_start_matches("r#");
        let pascal = || {
            name.split('_')
                .map(ToUpperCamelCase::to_upper_camel_case)
                .collect::<String>()
        };
        match self.0 {
            Some("camelCase") => lower_first(&pascal()),
            Some("kebab-case") => name.replace('_', "-"),
            Some("PascalCase") => pascal(),
            Some("SCREAMING_SNAKE_CASE") => name.to_ascii_uppercase(),
            _ => name.into(),
        }
    }

    pub(super) fn variant(self, name: &str) -> String {
        let mut snake = String::new();
        for (index, c) in name.char_indices() {
            snake.extend((index > 0 && c.is_uppercase()).then_some('_'));
            snake.push(c.to_ascii_lowercase());
        }
        match self.0 {
            None | Some("PascalCase") => name.into(),
            Some("camelCase") => lower_first(name),
            Some("lowercase") => name.to_ascii_lowercase(),
            _ => self.field(&snake),
        }
    }
}

fn lower_first(name: &str) -> String {
    name[..1].to_ascii_lowercase() + &name[1..]
}
