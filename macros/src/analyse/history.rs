//! Works out every version of a kind by undoing its changes, newest first.

use std::collections::BTreeMap;

use serde_derive_internals::attr::{self, RenameAllRules};
use syn::{Fields, Ident, Member};

use super::{keys, names, unsupported};
use crate::model::{Absent, Field, FieldSource, Style, Upcast, Version, With};
use crate::parse::docs;
use crate::parse::event::{self, AttributeSite, Change, Retyped};
use crate::parse::serde::Serde;

pub(super) struct History<'a> {
    pub serde: &'a Serde<'a>,
    pub container: &'a attr::Container,
    pub site: AttributeSite,
    pub has_custom_format: bool,
}

/// A field as it is in the version being worked out, with the changes that are still to be undone.
struct FieldHistory {
    field: Field,
    changes: Vec<Change>,
}

impl History<'_> {
    pub(super) fn versions(
        &self,
        kind: &Ident,
        today: &Fields,
        changes: &[Change],
        rules: RenameAllRules,
        with: With,
    ) -> Vec<Version> {
        let errors = self.serde.errors;
        let errors_before = errors.count();
        let mut histories = self.histories(today.iter(), rules, true);
        let mut style = style_of(today);
        // The old fields are parsed up front, because their changes number versions too.
        let mut past: Vec<(&Change, Vec<FieldHistory>)> = changes
            .iter()
            .map(|change| {
                let was = change.reshaped.iter().flat_map(|(fields, _)| fields);
                (
                    change,
                    self.histories(was.chain(&change.removed), rules, false),
                )
            })
            .collect();
        let all_histories = histories
            .iter()
            .chain(past.iter().flat_map(|(_, histories)| histories));
        let all_changes = changes
            .iter()
            .chain(all_histories.flat_map(|history| &history.changes));
        let numbers: BTreeMap<u32, syn::LitInt> = all_changes
            .map(|change| (change.since, change.at.clone()))
            .collect();
        // A change that did not parse would also show as a gap in the version numbers.
        if let Some((missing, (_, at))) = (2..)
            .zip(&numbers)
            .find(|(expected, (number, _))| expected != *number)
            && errors.is_empty()
        {
            errors.at(at, format!("`{kind}` has no version {missing}, and versions go up by one; use `since = {missing}`"));
        }

        let mut versions = Vec::new();
        let mut with = with;
        for number in numbers.keys().rev().copied().chain([1]) {
            for (index, history) in histories.iter_mut().enumerate() {
                if let Member::Unnamed(member) = &mut history.field.member {
                    member.index = index as u32;
                }
            }
            let fields: Vec<Field> = histories
                .iter()
                .map(|history| history.field.clone())
                .collect();
            let own_style = if fields.is_empty() && !versions.is_empty() {
                Style::Unit
            } else {
                style
            };
            let ident = names::version(kind, number);
            let mut version = Version {
                number,
                ident,
                style: own_style,
                fields,
                with: std::mem::take(&mut with),
                upcast: None,
                later: Vec::new(),
                origins: Vec::new(),
            };

            let (here, earlier): (Vec<_>, _) = past
                .into_iter()
                .partition(|(change, _)| change.since == number);
            past = earlier;
            let reshape = here.iter().find_map(|(change, _)| change.reshaped.as_ref());
            if let Some((was, upcaster)) = reshape {
                self.check_reshape(number, &here, &histories, errors_before);
                version.upcast = Some(Upcast::Reshape(upcaster.clone()));
                (histories, style) = (Vec::new(), style_of(was));
            } else if number > 1 {
                if version.with.is_some() {
                    errors.at(kind, "a variant with its own serializer has no fields on the wire to change; use `was { .. }`");
                }
                version.upcast = Some(Upcast::Fields(self.undo(number, &mut histories, rules)));
            }
            for (change, old) in here {
                if change.reshaped.is_none() {
                    if style == Style::Unnamed {
                        errors.at(&change.at, "`removed` takes named fields; to drop a field of a tuple, use `was(..)`");
                        continue;
                    }
                    style = Style::Named;
                }
                for late in old
                    .iter()
                    .flat_map(|history| &history.changes)
                    .filter(|late| late.since >= number)
                {
                    errors.at(&late.at, format!("this field is gone from version {number} on, so it cannot change in version {}", late.since));
                }
                histories.extend(old);
            }
            make_members_distinct(&mut histories, &mut version);
            versions.push(version);
        }
        versions.reverse();
        keys::note_later(&mut versions);
        keys::note_origins(&mut versions);
        versions
    }

    fn histories<'f>(
        &self,
        fields: impl Iterator<Item = &'f syn::Field>,
        rules: RenameAllRules,
        today: bool,
    ) -> Vec<FieldHistory> {
        let site = match self.site {
            AttributeSite::Plain => AttributeSite::PlainField,
            AttributeSite::Envelope => AttributeSite::EnvelopeField,
            _ => AttributeSite::Field,
        };
        let errors = self.serde.errors;
        let history = |(index, source): (usize, &syn::Field)| {
            let own = event::attributes(&source.attrs, site, errors);
            let mut wire = self.serde.field(index, source, rules);
            let member = source
                .ident
                .clone()
                .map_or_else(|| Member::from(index), Member::Named);
            if !self.has_custom_format {
                unsupported::field(source, &wire, &own, self.serde.derive, errors);
            }
            let container_default = match self.container.default() {
                attr::Default::None => None,
                attr::Default::Default => Some(None),
                attr::Default::Path(path) => Some(self.serde.path(Some(path))),
            };
            if let (Absent::Error, Some(function), false) =
                (&wire.absent, container_default, wire.flatten)
            {
                if !today || own.changes.iter().any(|change| change.retyped.is_some()) {
                    errors.at(&source.ty, "the struct's `#[serde(default)]` has no value for an old form of this field; give the field a default of its own");
                }
                wire.absent = Absent::Container(member.clone(), function);
            }
            let field = Field {
                member,
                ty: source.ty.clone(),
                vis: source.vis.clone(),
                docs: docs(&source.attrs),
                opaque: own.opaque,
                wire,
            };
            FieldHistory {
                field,
                changes: own.changes,
            }
        };
        fields.enumerate().map(history).collect()
    }

    fn check_reshape(
        &self,
        number: u32,
        here: &[(&Change, Vec<FieldHistory>)],
        histories: &[FieldHistory],
        errors_before: usize,
    ) {
        let errors = self.serde.errors;
        let beside = here.iter().map(|(change, _)| *change).skip(1);
        let both = here
            .iter()
            .map(|(change, _)| *change)
            .filter(|change| change.reshaped.is_some() && !change.removed.is_empty());
        if let Some(change) = beside
            .chain(both)
            .chain(histories.iter().flat_map(|history| &history.changes))
            .next()
            && errors.count() == errors_before
        {
            let message = format!(
                "version {number} reshapes the whole kind, so what came before it is told inside `was`; move this change there, or drop it"
            );
            errors.at(&change.at, message);
        }
    }

    /// Moves the fields from version `number` to the one before, and says where each came from.
    fn undo(
        &self,
        number: u32,
        histories: &mut Vec<FieldHistory>,
        rules: RenameAllRules,
    ) -> Vec<FieldSource> {
        let errors = self.serde.errors;
        let mut sources = Vec::new();
        for mut history in std::mem::take(histories) {
            let mut here = history
                .changes
                .extract_if(.., |change| change.since == number)
                .collect::<Vec<_>>()
                .into_iter();
            let change = here.next();
            if let Some(second) = here.next() {
                errors.at(&second.at, format!("this field already changes in version {number}; put both changes in one attribute"));
            }
            if let Some(initial) = change.as_ref().and_then(|change| change.added.clone()) {
                if let Some(early) = history.changes.first() {
                    errors.at(&early.at, format!("this field is added in version {number}, so it cannot change in version {}", early.since));
                }
                sources.push(FieldSource::Added(initial));
                continue;
            }
            let field = &mut history.field;
            if let Some(old) = change
                .as_ref()
                .and_then(|change| change.renamed_from.as_ref())
            {
                rename(field, old, rules);
            }
            if let Member::Unnamed(_) = field.member {
                field.member = histories.len().into();
            }
            sources.push(match change.and_then(|change| change.retyped) {
                Some(retyped) => {
                    self.retype(field, &retyped, rules);
                    FieldSource::Converted(field.member.clone(), retyped.with)
                }
                None => FieldSource::Kept(field.member.clone()),
            });
            histories.push(history);
        }
        sources
    }

    /// The serde attributes that are functions of today's type cannot serve the old one.
    fn retype(&self, field: &mut Field, old: &Retyped, rules: RenameAllRules) {
        let (attributes, ty) = (&old.attributes, &old.from);
        let source: syn::Field = syn::parse_quote!(#(#attributes)* old: #ty);
        let own = event::attributes(attributes, AttributeSite::PlainField, self.serde.errors);
        let wire = self.serde.field(0, &source, rules);
        unsupported::field(&source, &wire, &own, self.serde.derive, self.serde.errors);
        let has_own = attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("serde"));
        if has_own || !matches!(field.wire.absent, Absent::Default) {
            field.wire.absent = wire.absent;
        }
        field.wire.flatten = if has_own {
            wire.flatten
        } else {
            field.wire.flatten
        };
        (field.ty, field.opaque, field.wire.with, field.wire.skip_if) =
            (ty.clone(), own.opaque, wire.with, None);
    }
}

/// The old name may be given as it was in Rust or as it was on the wire, so both are read.
fn rename(field: &mut Field, old: &syn::LitStr, rules: RenameAllRules) {
    let text = old.value();
    if let Member::Named(_) = field.member {
        field.member = Member::Named(names::ident(&text, old.span()));
    }
    // serde's rules expect a snake-case identifier.
    let is_snake = text.starts_with(|c: char| c.is_ascii_lowercase())
        && text
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let wire = &mut field.wire;
    wire.name = if is_snake {
        rules.deserialize.apply_to_field(&text)
    } else {
        text.clone()
    };
    wire.written = wire.name.clone();
    wire.aliases
        .retain(|alias| *alias != text && *alias != wire.name);
    wire.aliases.extend((text != wire.name).then_some(text));
}

/// An old name can be one that another field has in Rust, if not on the wire.
fn make_members_distinct(histories: &mut [FieldHistory], next: &mut Version) {
    let mut sources = match &mut next.upcast {
        Some(Upcast::Fields(sources)) => sources
            .iter_mut()
            .filter(|source| !matches!(source, FieldSource::Added(_)))
            .collect(),
        _ => Vec::new(),
    };
    for index in 0..histories.len() {
        while let Member::Named(name) = &histories[index].field.member
            && histories[..index]
                .iter()
                .any(|other| other.field.member == histories[index].field.member)
        {
            histories[index].field.member = Member::Named(quote::format_ident!("{}_", name));
        }
        if let Some(FieldSource::Kept(member) | FieldSource::Converted(member, _)) =
            sources.get_mut(index)
        {
            *member = histories[index].field.member.clone();
        }
    }
}

fn style_of(fields: &Fields) -> Style {
    match fields {
        Fields::Named(_) => Style::Named,
        Fields::Unnamed(_) => Style::Unnamed,
        Fields::Unit => Style::Unit,
    }
}
