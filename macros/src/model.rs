//! What a derive has learnt about a type: everything that the emitters need.

use syn::{
    Attribute, Expr, ExprPath, Generics, Ident, LitStr, Member, Path, Type, Visibility,
    WherePredicate,
};

use crate::locked::LockFile;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Derive {
    EventSourced,
    Immutable,
}

/// An enum, or a struct as an enum of one kind.
pub(crate) struct Item {
    pub derive: Derive,
    pub ident: Ident,
    pub docs: Vec<Attribute>,
    pub vis: Visibility,
    pub generics: Generics,
    /// What `#[serde(bound = "...")]` asks for, wherever it stands.
    pub bounds: Vec<WherePredicate>,
    pub krate: Path,
    pub module: Ident,
    pub layout: Layout,
    pub version_key: String,
    /// Whether the tag is a JSON integer.
    pub numeric_tag: bool,
    pub denies_unknown: bool,
    pub expecting: Option<String>,
    /// Set when the fields do not tell what is on the wire.
    pub custom_format: Option<CustomFormat>,
    /// The variants in their order, and then the retired kinds.
    pub kinds: Vec<Kind>,
    pub lock: Option<Lock>,
}

pub(crate) enum Layout {
    Flat {
        tag: String,
    },
    Adjacent {
        tag: String,
        content: String,
    },
    External,
    Untagged,
    Struct,
    Transparent,
    /// The index of the field that holds the event.
    Envelope(usize),
}

pub(crate) enum CustomFormat {
    Opaque,
    /// `from` or `try_from`, and the type that is read.
    Converted(&'static str, Box<Type>),
}

pub(crate) struct Lock {
    pub attribute: LitStr,
    pub path: String,
    /// `None` if it is missing, which compiles only during the first freeze.
    pub file: Option<LockFile>,
}

pub(crate) struct Kind {
    pub ident: Ident,
    pub view: Ident,
    pub docs: Vec<Attribute>,
    pub name: String,
    pub aliases: Vec<String>,
    pub role: Role,
    /// Whether its one field is an event type, whose kinds count as kinds of this enum.
    pub is_nested: bool,
    /// Oldest first. Never empty.
    pub versions: Vec<Version>,
}

pub(crate) enum Role {
    Plain,
    /// `#[event(unknown)]`.
    Unknown,
    /// `#[serde(other)]`.
    Other,
    /// `#[event(untagged)]`, or `#[serde(untagged)]` in a type that only derives `Immutable`.
    Untagged,
    /// `#[serde(skip)]`, in a type that only derives `Immutable`.
    Skipped,
    Retired(Expr),
}

pub(crate) struct Version {
    pub number: u32,
    pub ident: Ident,
    pub style: Style,
    pub fields: Vec<Field>,
    /// The variant's own `serialize_with` and `deserialize_with`.
    pub with: With,
    /// How to make it from the version before. `None` for the first.
    pub upcast: Option<Upcast>,
    /// The keys that later versions introduce, with the version that does.
    pub later: Vec<(String, u32)>,
    /// The keys that this version adds, or renames from the key given.
    pub origins: Vec<(String, Option<String>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Unit,
    Named,
    Unnamed,
}

pub(crate) enum Upcast {
    /// One source for each field of the new version.
    Fields(Vec<FieldSource>),
    Reshape(Expr),
}

#[derive(Clone)]
pub(crate) enum FieldSource {
    Kept(Member),
    Converted(Member, Expr),
    Added(Initial),
}

/// The value that an added field has in older events.
#[derive(Clone)]
pub(crate) enum Initial {
    Default,
    Value(Expr),
    With(Expr),
}

#[derive(Clone)]
pub(crate) struct Field {
    pub member: Member,
    pub ty: Type,
    pub vis: Visibility,
    pub docs: Vec<Attribute>,
    pub opaque: bool,
    pub wire: Wire,
}

/// What serde's attributes say about a field.
#[derive(Clone)]
pub(crate) struct Wire {
    pub name: String,
    /// The name that is written. Usually `name`.
    pub written: String,
    pub aliases: Vec<String>,
    pub absent: Absent,
    pub flatten: bool,
    pub skipped: bool,
    pub skip_if: Option<ExprPath>,
    pub with: With,
}

#[derive(Clone, Default)]
pub(crate) struct With {
    pub serialize: Option<ExprPath>,
    pub deserialize: Option<ExprPath>,
}

/// What a field is when its key is absent.
#[derive(Clone)]
pub(crate) enum Absent {
    Error,
    Default,
    Call(ExprPath),
    /// This field of the struct's own default, or of what the function returns.
    Container(Member, Option<ExprPath>),
}

impl Item {
    /// The kinds that are variants of the enum.
    pub(crate) fn variants(&self) -> impl Iterator<Item = &Kind> {
        self.kinds
            .iter()
            .filter(|kind| !matches!(kind.role, Role::Retired(_)))
    }

    /// The kinds that are declared on the wire, with the untagged ones last. A kind's place among
    /// them is its variant index at run time.
    pub(crate) fn on_wire(&self) -> impl Iterator<Item = &Kind> {
        let is_tagged =
            |kind: &&Kind| !matches!(kind.role, Role::Unknown | Role::Skipped | Role::Untagged);
        let untagged = self.kinds.iter().filter(|kind| kind.is_untagged());
        self.kinds.iter().filter(is_tagged).chain(untagged)
    }

    /// Each nested variant, with its index and the type that it holds.
    pub(crate) fn nested(&self) -> impl Iterator<Item = (usize, &Kind, &Type)> {
        let nested = self
            .on_wire()
            .enumerate()
            .filter(|(_, kind)| kind.is_nested);
        nested.map(|(index, kind)| (index, kind, &kind.today().fields[0].ty))
    }

    /// The variant that keeps the kinds that this build does not know.
    pub(crate) fn unknown(&self) -> Option<&Kind> {
        self.variants()
            .find(|kind| matches!(kind.role, Role::Unknown))
    }

    /// Each variant with its index at run time.
    pub(crate) fn indexed_variants(&self) -> impl Iterator<Item = (usize, &Kind)> {
        let known = self
            .on_wire()
            .enumerate()
            .filter(|(_, kind)| !matches!(kind.role, Role::Retired(_)));
        known.chain(self.unknown().map(|kind| (self.on_wire().count(), kind)))
    }

    pub(crate) fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.kinds
            .iter()
            .flat_map(|kind| &kind.versions)
            .flat_map(|version| &version.fields)
    }

    pub(crate) fn is_enum(&self) -> bool {
        !matches!(
            self.layout,
            Layout::Struct | Layout::Transparent | Layout::Envelope(_)
        )
    }

    pub(crate) fn is_generic(&self) -> bool {
        !self.generics.params.is_empty()
    }

    /// The field that holds an envelope's event.
    pub(crate) fn event_field(&self) -> Option<&Field> {
        match self.layout {
            Layout::Envelope(event) => Some(&self.kinds[0].today().fields[event]),
            _ => None,
        }
    }

    /// Whether a kind's own keys share an object with the reserved ones.
    pub(crate) fn inlines_fields(&self, kind: &Kind) -> bool {
        kind.is_untagged()
            || matches!(
                self.layout,
                Layout::Flat { .. } | Layout::Struct | Layout::Envelope(_)
            )
    }

    /// Each key that foldlog uses in the type's object, with how to say that something took it.
    /// An untagged kind has no content key.
    pub(crate) fn reserved_keys(&self, is_untagged: bool) -> Vec<(&str, String)> {
        const RENAME: &str = "rename it with `#[serde(rename = \"...\")]`";
        let mut keys = Vec::new();
        if let Layout::Flat { tag } | Layout::Adjacent { tag, .. } = &self.layout {
            keys.push((&**tag, format!("`{tag}` is also the tag; {RENAME}, or choose another tag with `#[serde(tag = \"kind\")]`")));
        }
        if let Layout::Adjacent { content, .. } = &self.layout
            && !is_untagged
        {
            keys.push((
                content,
                format!("`{content}` is also the content key; {RENAME}"),
            ));
        }
        if !matches!(self.layout, Layout::Envelope(_)) {
            let key = &self.version_key;
            keys.push((key, format!("`{key}` is also the version key; {RENAME}, or choose another with `#[event(version_key = \"rev\")]`")));
        }
        keys.push(("_log", format!("`_log` is reserved for the log; {RENAME}")));
        keys
    }
}

impl Kind {
    pub(crate) fn today(&self) -> &Version {
        &self.versions[self.versions.len() - 1]
    }

    pub(crate) fn is_untagged(&self) -> bool {
        matches!(self.role, Role::Untagged)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }
}

impl Version {
    /// Whether this version adds a field that has no key: a tuple's, or a flattened one.
    pub(crate) fn adds_keyless(&self) -> bool {
        let Some(Upcast::Fields(sources)) = &self.upcast else {
            return false;
        };
        self.fields.iter().zip(sources).any(|(field, source)| {
            matches!(source, FieldSource::Added(_))
                && (self.style != Style::Named || field.wire.flatten)
        })
    }

    pub(crate) fn newtype(&self) -> Option<&Field> {
        match (self.style, &*self.fields) {
            (Style::Unnamed, [field]) => Some(field),
            _ => None,
        }
    }
}

impl Wire {
    /// The keys that the field is read from.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &String> {
        [&self.name]
            .into_iter()
            .chain(&self.aliases)
            .filter(|_| !self.flatten && !self.skipped)
    }
}

impl With {
    pub(crate) fn is_some(&self) -> bool {
        self.serialize.is_some() || self.deserialize.is_some()
    }
}
