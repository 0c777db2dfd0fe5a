//! Reads a lock file, whose format `docs/lock.md` gives. foldlog's `lock` module writes it.

use std::collections::BTreeMap;

use crate::locked::{Enum, Fallback, Field, LockFile, Shape, Tagging, Variant, Version};

pub(crate) struct Error {
    pub line: usize,
    pub message: String,
}

type Result<T> = std::result::Result<T, Error>;

/// No type that rustc can evaluate has a longer path or description.
const MAX_WORDS: usize = 100;

pub(crate) fn parse(text: &str) -> Result<LockFile> {
    let (mut format, mut events, mut envelopes) =
        (Node::default(), Node::default(), Node::default());
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let fail = |message: &str| {
            Err(Error {
                line,
                message: message.into(),
            })
        };
        let words: Vec<&str> = text.split_whitespace().collect();
        let (path, description) = match words.iter().position(|word| *word == "=") {
            // Before comments, since one would hide the lines that follow it.
            _ if text.trim().contains('\r') => {
                return fail(
                    "this line ends in a lone carriage return; save the file with LF or CRLF line ends",
                );
            }
            _ if words.first().is_none_or(|word| word.starts_with('#')) => continue,
            _ if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].contains(&words[0]) => {
                return fail(
                    "this is a merge conflict; keep the lines of both sides, and remove the markers",
                );
            }
            Some(at) if at + 1 < words.len() => (&words[..at], &words[at + 1..]),
            _ => return fail("expected `path = shape`; restore the file from version control"),
        };
        let (node, steps) = match path {
            _ if path.len() > MAX_WORDS || description.len() > 10 * MAX_WORDS => {
                return fail("this line is too long");
            }
            ["format"] if description != ["1"] => {
                return fail("a newer foldlog wrote this lock file; update foldlog");
            }
            ["format"] => (&mut format, &[][..]),
            ["layout"] => (&mut events, &[][..]),
            ["self", steps @ ..] if !steps.is_empty() => (&mut events, steps),
            ["kind", name, steps @ ..] => (events.child(format!("|{name}"), line), steps),
            ["untagged", steps @ ..] => (events.child("?0".into(), line), steps),
            ["envelope", steps @ ..] if !steps.is_empty() => (&mut envelopes, steps),
            _ => {
                return fail(
                    "a line starts with `format`, `layout`, `kind`, `untagged`, `self` or `envelope`",
                );
            }
        };
        let node = steps
            .iter()
            .fold(node, |node, step| node.child((*step).into(), line));
        if !node.words.is_empty() && node.words != description {
            return fail(&format!(
                "line {} describes the same thing otherwise; keep the one that has shipped",
                node.line
            ));
        }
        (node.line, node.words) = (line, description.to_vec());
    }
    if format.words.is_empty() || events.words.is_empty() {
        let message = "the `format` or `layout` line is missing; restore the file, or delete it and freeze again";
        return Err(Error {
            line: 1,
            message: message.into(),
        });
    }
    let Shape::Enum(kinds) = events.read(|words| words.shape(0))? else {
        return Err(events.error("the layout must be that of an enum"));
    };
    let envelope = |(depth, node): (&String, &Node<'_>)| {
        Ok((
            depth
                .parse()
                .map_err(|_| node.error("an envelope's depth is a number"))?,
            node.read(|words| words.shape(0))?,
        ))
    };
    Ok(LockFile {
        kinds,
        envelopes: envelopes
            .children
            .iter()
            .map(envelope)
            .collect::<Result<_>>()?,
    })
}

/// One path of the file.
#[derive(Default)]
struct Node<'a> {
    line: usize,
    words: Vec<&'a str>,
    children: BTreeMap<String, Node<'a>>,
}

impl<'a> Node<'a> {
    fn child(&mut self, step: String, line: usize) -> &mut Self {
        self.children.entry(step).or_insert_with(|| Node {
            line,
            ..Node::default()
        })
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error {
            line: self.line,
            message: message.into(),
        }
    }

    /// Runs `read`, which must account for every word and every child.
    fn read<T>(&self, read: impl FnOnce(&mut Words<'_, 'a>) -> Result<T>) -> Result<T> {
        let mut words = Words {
            node: self,
            rest: &self.words,
            children: self
                .children
                .iter()
                .map(|(step, node)| (&**step, node))
                .collect(),
        };
        let value = read(&mut words)?;
        match (words.rest.first(), words.children.first_key_value()) {
            (Some(word), _) => Err(self.error(format!("unexpected `{word}`"))),
            (_, Some((step, child))) => Err(child.error(format!(
                "`{step}` does not belong here, or a line before it is missing"
            ))),
            _ => Ok(value),
        }
    }
}

/// What is left of a node.
struct Words<'n, 'a> {
    node: &'n Node<'a>,
    rest: &'n [&'a str],
    children: BTreeMap<&'n str, &'n Node<'a>>,
}

impl<'n, 'a> Words<'n, 'a> {
    fn word(&mut self) -> Result<&'a str> {
        self.rest.split_off_first().copied().ok_or_else(|| {
            self.node
                .error("a shape is incomplete here, or the line above it is missing")
        })
    }

    fn eat(&mut self, word: &str) -> bool {
        self.rest.first() == Some(&word) && self.rest.split_off_first().is_some()
    }

    fn name(&mut self) -> Result<String> {
        unescape(self.word()?, self.node)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let word = self.word()?;
        word.parse().map_err(|_| {
            self.node
                .error(format!("expected a number, found `{word}`"))
        })
    }

    fn aliases(&mut self) -> Result<Vec<String>> {
        std::iter::from_fn(|| self.eat("alias").then(|| self.name())).collect()
    }

    /// The children `{prefix}{first}` and on, for as long as there are any.
    fn numbered(&mut self, prefix: &str, first: usize) -> Vec<&'n Node<'a>> {
        (first..)
            .map_while(|index| self.children.remove(&*format!("{prefix}{index}")))
            .collect()
    }

    fn named(&mut self, prefix: char) -> Result<Vec<(String, &'n Node<'a>)>> {
        let children = self
            .children
            .extract_if(.., |step, _| step.starts_with(prefix));
        children
            .map(|(step, node)| Ok((unescape(&step[1..], node)?, node)))
            .collect()
    }

    fn shape(&mut self, depth: usize) -> Result<Shape> {
        if depth > MAX_WORDS {
            return Err(self.node.error("this shape nests too deeply"));
        }
        let whole = |node: &Node<'_>| node.read(|words| words.shape(depth + 1));
        let inner = |words: &mut Self| words.shape(depth + 1).map(Box::new);
        Ok(match self.word()? {
            "null" => Shape::Leaf("Unit"),
            "bool" => Shape::Leaf("Bool"),
            "char" => Shape::Leaf("Char"),
            "string" => Shape::Leaf("Str"),
            "json" => Shape::Leaf("Json"),
            "f32" => Shape::Float(32),
            "f64" => Shape::Float(64),
            "known" => Shape::Known(self.name()?),
            "opaque" => Shape::Opaque(self.name()?),
            "again" => Shape::Up(self.number()?),
            "option" => Shape::Holds("Option", inner(self)?),
            "list" => Shape::Holds("Seq", inner(self)?),
            "set" => Shape::Holds("Set", inner(self)?),
            "ordered" => Shape::Detailed("Ordered", inner(self)?),
            "unordered" => Shape::Detailed("Unordered", inner(self)?),
            "raw" => Shape::Detailed("Raw", inner(self)?),
            "with" => Shape::With(self.name()?, inner(self)?),
            "array" => Shape::Array(self.number()?, inner(self)?),
            "tuple" => Shape::Tuple(
                self.numbered("#", 0)
                    .into_iter()
                    .map(whole)
                    .collect::<Result<_>>()?,
            ),
            "map" => match (self.children.remove("key"), self.children.remove("value")) {
                (Some(key), Some(value)) => {
                    Shape::Map(Box::new(whole(key)?), Box::new(whole(value)?))
                }
                _ => {
                    return Err(self
                        .node
                        .error("this map's `key` or `value` line is missing"));
                }
            },
            "struct" => Shape::Struct(self.fields(depth + 1)?, self.eat("strict")),
            "enum" => Shape::Enum(self.kinds(depth + 1)?),
            word => {
                integer(word).ok_or_else(|| self.node.error(format!("unknown shape `{word}`")))?
            }
        })
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<Field>> {
        let named = self
            .named('.')?
            .into_iter()
            .map(|(name, node)| (name, node, false));
        let flattened = self
            .numbered("+", 0)
            .into_iter()
            .map(|node| (String::new(), node, true));
        let field = |(name, node, flatten): (String, &Node<'_>, bool)| {
            node.read(|words| {
                let position: Option<usize> =
                    words.eat("at").then(|| words.number()).transpose()?;
                let aliases = words.aliases()?;
                let default = if words.eat("default-from") {
                    Some(words.name()?)
                } else {
                    words.eat("default").then(String::new)
                };
                let shape = words.shape(depth)?;
                Ok((
                    position,
                    Field {
                        name,
                        aliases,
                        default,
                        flatten,
                        shape,
                    },
                ))
            })
        };
        let mut fields = named
            .chain(flattened)
            .map(field)
            .collect::<Result<Vec<_>>>()?;
        fields.sort_by_key(|(position, _)| *position);
        Ok(fields.into_iter().map(|(_, field)| field).collect())
    }

    fn kinds(&mut self, depth: usize) -> Result<Enum> {
        let tagging = match self.word()? {
            "flat" => Tagging::Flat(self.name()?),
            "adjacent" => Tagging::Adjacent(self.name()?, self.name()?),
            "external" => Tagging::External,
            "untagged" => Tagging::Untagged,
            "bare" => Tagging::Bare,
            word => return Err(self.node.error(format!("unknown layout `{word}`"))),
        };
        let numeric_tag = self.eat("numeric");
        let version_key = self.eat("versions").then(|| self.name()).transpose()?;
        let mut fallback = if self.eat("open") {
            Fallback::Unknown
        } else {
            Fallback::Error
        };
        let denies_unknown = self.eat("strict");
        let mut variants = Vec::new();
        if let Tagging::Bare = tagging {
            variants.push(Variant {
                name: String::new(),
                aliases: Vec::new(),
                untagged: false,
                versions: self.versions(true, depth)?,
            });
        }
        let tagged = self
            .named('|')?
            .into_iter()
            .map(|(name, node)| (name, node, false));
        let untagged = self
            .numbered("?", 0)
            .into_iter()
            .map(|node| (String::new(), node, true));
        for (name, node, untagged) in tagged.chain(untagged) {
            let variant = node.read(|words| {
                let aliases = words.aliases()?;
                if words.eat("other") {
                    fallback = Fallback::Other(variants.len());
                }
                Ok(Variant {
                    name,
                    aliases,
                    untagged,
                    versions: words.versions(version_key.is_some(), depth)?,
                })
            })?;
            variants.push(variant);
        }
        Ok(Enum {
            tagging,
            numeric_tag,
            version_key,
            fallback,
            denies_unknown,
            variants,
        })
    }

    /// The children `v1` and on; or for a type without versions, the rest of this line. Any such
    /// children are then those of the type that it holds.
    fn versions(&mut self, has_versions: bool, depth: usize) -> Result<Vec<Version>> {
        let origin = |(key, node): (String, &Node<'_>)| {
            node.read(|words| match words.word()? {
                "added" => Ok((key, None)),
                "was" => Ok((key, Some(words.name()?))),
                word => Err(node.error(format!("expected `added` or `was`, found `{word}`"))),
            })
        };
        let payload = |words: &mut Words<'_, '_>| {
            let origins = words
                .named('<')?
                .into_iter()
                .map(origin)
                .collect::<Result<_>>()?;
            let shape = (!words.eat("unit"))
                .then(|| words.shape(depth))
                .transpose()?;
            Ok(Version { shape, origins })
        };
        if !has_versions {
            return Ok(vec![payload(self)?]);
        }
        match self.numbered("v", 1) {
            versions if versions.is_empty() => Ok(vec![payload(self)?]),
            versions => versions
                .into_iter()
                .map(|node| node.read(payload))
                .collect(),
        }
    }
}

fn integer(word: &str) -> Option<Shape> {
    let (nonzero, word) = word
        .strip_prefix("nonzero-")
        .map_or((false, word), |word| (true, word));
    let (sign, bits) = word.split_at_checked(1)?;
    let bits = bits
        .parse()
        .ok()
        .filter(|bits| [8, 16, 32, 64, 128].contains(bits))?;
    ["i", "u"].contains(&sign).then_some(Shape::Int {
        signed: sign == "i",
        bits,
        nonzero,
    })
}

/// `%20;` is the character with that hexadecimal code, and `%;` is nothing.
fn unescape(word: &str, node: &Node<'_>) -> Result<String> {
    let mut parts = word.split('%');
    let first = parts.next().map(String::from).map(Some);
    let escaped = parts.map(|part| match part.split_once(';')? {
        ("", rest) => Some(rest.into()),
        (code, rest) => Some(format!(
            "{}{rest}",
            char::from_u32(u32::from_str_radix(code, 16).ok()?)?
        )),
    });
    first
        .into_iter()
        .chain(escaped)
        .collect::<Option<String>>()
        .ok_or_else(|| node.error(format!("`{word}` has a broken `%` escape")))
}
