//! The source of a release, cut down to the kinds that one edit can reach.
//!
//! A derive of many kinds takes about a second to compile, and there are over a hundred edits.

/// A release with one edit.
pub(crate) struct Edited {
    pub source: String,
    /// The wire names of the kinds that were cut.
    pub cut: Vec<String>,
}

/// A kind or a type, or what stands between them.
struct Part<'a> {
    text: &'a str,
    name: Name<'a>,
    is_kept: bool,
}

#[derive(Clone, Copy)]
enum Name<'a> {
    Kind(&'a str),
    Type(&'a str),
    None,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
}

/// Each type is a paragraph of `source`. Each kind is a line of the enum `Chat`.
fn parts(source: &str) -> Vec<Part<'_>> {
    let part = |text, name| Part {
        text,
        name,
        is_kept: matches!(name, Name::None),
    };
    let mut parts = Vec::new();
    for paragraph in source.split_inclusive("\n\n") {
        let mut after_pub = words(paragraph).skip_while(|word| *word != "pub");
        match after_pub.nth(2) {
            None | Some("Entry") => parts.push(part(paragraph, Name::None)),
            Some("Chat") => parts.extend(paragraph.split_inclusive('\n').map(|line| {
                let first = line.strip_prefix("    ").and_then(|it| words(it).next());
                // `Left` always stays, so that the enum has a kind.
                let kind = first.filter(|name| !matches!(*name, "" | "Left"));
                part(line, kind.map_or(Name::None, Name::Kind))
            })),
            Some(name) => parts.push(part(paragraph, Name::Type(name))),
        }
    }
    parts
}

/// Whether `user` names the type `used`.
fn uses(user: &Part<'_>, used: &Part<'_>) -> bool {
    matches!(used.name, Name::Type(name) if words(user.text).any(|word| word == name))
}

/// Keeps each part that is `related` to one that is kept.
fn spread(parts: &mut [Part<'_>], related: impl Fn(&Part<'_>, &Part<'_>) -> bool) {
    while let Some(index) = parts.iter().position(|part| {
        !part.is_kept && parts.iter().any(|kept| kept.is_kept && related(part, kept))
    }) {
        parts[index].is_kept = true;
    }
}

pub(crate) fn edited(source: &str, from: &str, to: &str) -> Edited {
    let source = source.replace("\r\n", "\n");
    assert!(source.contains(from), "nothing to edit: {from}");
    let mut parts = parts(&source);
    // An edit that concerns every kind is tried on the first two, of which one has versions.
    let is_general = parts.iter().any(|it| it.is_kept && it.text.contains(from));
    let kinds = parts
        .iter_mut()
        .filter(|it| matches!(it.name, Name::Kind(_)));
    kinds.take(2).for_each(|kind| kind.is_kept = is_general);
    for part in &mut parts {
        part.is_kept |= part.text.contains(from);
    }
    spread(&mut parts, uses);
    for part in &mut parts {
        part.is_kept |= matches!(part.name, Name::Type(name) if words(to).any(|word| word == name));
    }
    spread(&mut parts, |part, kept| uses(kept, part));

    let (kept, cut): (Vec<_>, _) = parts.iter().partition(|part| part.is_kept);
    let kind = |part: &&Part<'_>| match part.name {
        Name::Kind(name) => Some(name.to_lowercase()),
        _ => None,
    };
    Edited {
        source: String::from_iter(kept.iter().map(|part| part.text)).replace(from, to),
        cut: cut.iter().filter_map(kind).collect(),
    }
}
