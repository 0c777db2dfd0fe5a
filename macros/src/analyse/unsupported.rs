//! The attributes and types that cannot work in an event, each with its reason.

use serde_derive_internals::attr;
use syn::visit::Visit;
use syn::{Attribute, Data, DeriveInput, Fields, Type, Variant};

use crate::errors::Errors;
use crate::model::{Derive, Wire};
use crate::parse::event::{self, AttributeSite, Attributes};
use crate::parse::serde::key;

fn refuse(attributes: &[Attribute], words: &[&str], reason: &str, errors: &Errors) {
    if let Some(word) = key(attributes, words) {
        errors.at(
            &word,
            format!("`#[serde({word})]` cannot work here: {reason}"),
        );
    }
}

pub(super) fn container(
    input: &DeriveInput,
    site: AttributeSite,
    own: &Attributes,
    errors: &Errors,
) {
    let refuse = |words, reason| refuse(&input.attrs, words, reason, errors);
    refuse(
        &["untagged"],
        "a stored event must name its kind, or a later variant could claim it; remove it",
    );
    refuse(
        &["from", "try_from", "into"],
        "versions describe this type's own fields, not another type's; convert in an upcaster, or put this on a field's type",
    );
    refuse(
        &["remote"],
        "`EventSourced` is implemented for this type itself; derive it on a type of your own",
    );
    refuse(
        &["transparent"],
        "the type needs an object of its own to hold its version; derive `Immutable` and serde's traits instead",
    );
    refuse(
        &["variant_identifier", "field_identifier"],
        "an event is an object, not an identifier; remove it",
    );
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.at(lifetime, "an event outlives the line that it was read from, so it cannot borrow; use owned types such as `String`");
    }
    if let Some(external) = &own.external
        && key(&input.attrs, &["tag"]).is_some()
    {
        errors.at(
            external,
            "`external` is the layout with no tag; remove it, or remove `#[serde(tag)]`",
        );
    }
    if let (Some(numeric_tag), Some(_)) = (&own.numeric_tag, &own.external) {
        errors.at(numeric_tag, "in the external layout a kind's name is a key, and JSON has no numeric keys; remove `numeric_tag` or `external`");
    }
    match &input.data {
        Data::Enum(data) if data.variants.is_empty() => {
            errors.at(&input.ident, "an enum of events needs at least one variant")
        }
        Data::Struct(data) => {
            refuse(&["tag"], "only an enum has kinds to tell apart; remove it");
            if !matches!(data.fields, Fields::Named(_)) {
                errors.at(&input.ident, "a struct needs named fields to derive `EventSourced`; name them, or derive `Immutable` and serde's traits instead");
            }
            let mut markers = data
                .fields
                .iter()
                .flat_map(|field| &field.attrs)
                .filter(|attribute| event::is_marker(attribute));
            if let (AttributeSite::Envelope, Some(second)) = (site, markers.nth(1)) {
                errors.at(
                    second,
                    "an envelope holds one event; remove this `#[event]`",
                );
            }
        }
        _ => {}
    }
}

pub(super) fn variant(
    variant: &Variant,
    parsed: &attr::Variant,
    own: &Attributes,
    retired: bool,
    errors: &Errors,
) {
    let refuse = |words, reason| refuse(&variant.attrs, words, reason, errors);
    refuse(
        &["skip", "skip_serializing", "skip_deserializing"],
        "every kind must be written and read back; to stop writing one, move it into `#[event(retired(..))]`",
    );
    refuse(
        &["untagged"],
        "it would take any line that fails to load; for the lines that have no tag use `#[event(untagged)]`, and for kinds that this build does not know use `#[event(unknown)]`",
    );
    refuse(&["borrow"], "an event owns its data; remove it");
    if retired || !matches!(variant.fields, Fields::Unit) || !own.changes.is_empty() {
        refuse(
            &["other"],
            "it needs a unit variant with no history; to keep the data too, use `#[event(unknown)] Other(foldlog::Unknown)`",
        );
    }
    if !parsed.aliases().contains(parsed.name().serialize_name()) {
        errors.at(
            &variant.ident,
            unread(&parsed.name().serialize_name().value),
        );
    }
    let is_newtype = matches!(&variant.fields, Fields::Unnamed(fields) if fields.unnamed.len() == 1 && is_called(&fields.unnamed[0].ty, "Unknown"));
    let has_history = !own.changes.is_empty()
        || variant
            .fields
            .iter()
            .flat_map(|field| &field.attrs)
            .any(|attribute| attribute.path().is_ident("event"));
    if let Some(unknown) = &own.unknown
        && (retired || !is_newtype || has_history)
    {
        errors.at(
            unknown,
            "the `unknown` variant is a plain newtype: `#[event(unknown)] Other(foldlog::Unknown)`",
        );
    }
    if let Some(untagged) = &own.untagged
        && (retired || own.unknown.is_some() || parsed.other())
    {
        errors.at(untagged, "the `untagged` variant cannot also be retired, `unknown` or `other`; give each a variant of its own");
    }
    if let Some(nested) = &own.nested {
        let held = match &variant.fields {
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => fields.unnamed.first(),
            _ => None,
        };
        let has_serde =
            |field: &syn::Field| field.attrs.iter().any(|it| it.path().is_ident("serde"));
        let has_with = parsed.serialize_with().is_some() || parsed.deserialize_with().is_some();
        if held.is_none() || own.unknown.is_some() {
            errors.at(nested, "a `nested` variant holds one enum that derives `EventSourced`: `#[event(nested)] Message(Message)`");
        } else if retired || has_history {
            errors.at(nested, "a `nested` variant has no history of its own; give versions to the kinds inside it, or retire those");
        } else if has_with || held.is_some_and(has_serde) {
            errors.at(nested, "foldlog itself reads and writes the enum in a `nested` variant; remove the `#[serde(...)]` that changes how");
        }
    }
}

pub(super) fn field(
    field: &syn::Field,
    wire: &Wire,
    own: &Attributes,
    derive: Derive,
    errors: &Errors,
) {
    let refuse = |words, reason| refuse(&field.attrs, words, reason, errors);
    if !is_called(&field.ty, "PhantomData") {
        refuse(
            &["skip", "skip_serializing", "skip_deserializing"],
            "the field would be lost between writing and reading; store it, or derive it in a projection",
        );
    }
    if derive == Derive::Immutable {
        return;
    }
    refuse(&["borrow"], "an event owns its data; remove it");
    refuse(&["getter"], "it belongs to `remote` types; remove it");
    if field.ident.is_none() {
        refuse(
            &["flatten"],
            "only a named field can be flattened; remove it",
        );
    }
    if field.attrs.iter().any(event::is_marker) {
        let words = [
            "with",
            "serialize_with",
            "deserialize_with",
            "default",
            "skip_serializing_if",
        ];
        self::refuse(
            &field.attrs,
            &words,
            "foldlog itself reads and writes an envelope's event; remove it",
            errors,
        );
    }
    if !wire.flatten && !wire.skipped && !wire.keys().any(|key| *key == wire.written) {
        errors.at(&field.ident, unread(&wire.written));
    }
    if let Some(old) = own
        .changes
        .iter()
        .find_map(|change| change.renamed_from.as_ref())
        && (field.ident.is_none() || wire.flatten)
    {
        errors.at(old, "this field has no name on the wire, so it needs no version to be renamed; remove `renamed_from`");
    }
    TypeCheck(errors).visit_type(&field.ty);
}

fn unread(written: &str) -> String {
    format!(
        "this is written as `{written}` but not read under that name; add `#[serde(alias = \"{written}\")]`"
    )
}

fn is_called(ty: &Type, name: &str) -> bool {
    matches!(serde_derive_internals::ungroup(ty), Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == name))
}

/// Refuses the types about which rustc's own errors would mislead.
struct TypeCheck<'a>(&'a Errors);

impl Visit<'_> for TypeCheck<'_> {
    fn visit_type(&mut self, ty: &Type) {
        match ty {
            Type::Reference(reference) if reference.mutability.is_some() => {
                self.0.at(ty, "an event must never change once it is recorded, so it cannot hold `&mut`; store the value itself");
            }
            Type::Reference(reference)
                if reference
                    .lifetime
                    .as_ref()
                    .is_some_and(|lifetime| lifetime.ident == "static") =>
            {
                self.0.at(ty, "an event is read back from a file, so it cannot hold a reference; use an owned type such as `String`");
            }
            Type::ImplTrait(_) => self
                .0
                .at(ty, "a field cannot be `impl Trait`; name its type"),
            _ if is_called(ty, "PhantomData") => {}
            _ => syn::visit::visit_type(self, ty),
        }
    }
}
