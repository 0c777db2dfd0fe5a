//! Compile-time checks of the keys inside field types, which only constant evaluation can see.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::probes::probed_event;
use super::{Context, shape};
use crate::model::Field;

/// The checks as items, which `cargo check` evaluates.
pub(super) fn items(context: &Context<'_>) -> TokenStream {
    let checks = checks(context)
        .into_iter()
        .filter(|_| !context.item.is_generic());
    quote!(#(const _: () = #checks;)*)
}

/// The checks as statements, for a generic type, whose arguments are known only when it is built.
pub(super) fn inline(context: &Context<'_>) -> TokenStream {
    let checks = if context.item.is_generic() {
        checks(context)
    } else {
        Vec::new()
    };
    quote!(#(const { #checks };)*)
}

/// One block for each field whose keys share an object with foldlog's.
fn checks(context: &Context<'_>) -> Vec<TokenStream> {
    let item = context.item;
    let mut checks = Vec::new();
    let event = item.event_field();
    let mut seen = std::collections::BTreeSet::new();
    for (_, kind, ty) in item.nested() {
        let (inner, name) = (probed_event(ty), shape::text(ty));
        let is_struct = quote!(
            matches!(<#inner as __foldlog::EventSourced>::SCHEMA.kinds.tagging, __foldlog::shape::Tagging::Bare)
        );
        let message = format!("`{name}` is a struct, so it has no kinds to nest; remove `nested`");
        let rule = rule(&kind.today().fields[0], quote!(::core::#is_struct), message);
        checks.push(quote!({ #rule }));
    }
    for (kind, version) in item
        .on_wire()
        .flat_map(|kind| kind.versions.iter().map(move |version| (kind, version)))
        .filter(|(kind, version)| item.inlines_fields(kind) && !version.with.is_some())
    {
        let is_event = |field: &Field| event.is_some_and(|event| event.member == field.member);
        let inlined = version
            .fields
            .iter()
            .filter(|field| field.wire.flatten && !is_event(field));
        for field in inlined
            .chain(version.newtype())
            .filter(|field| seen.insert(shape::text(&field.ty)))
        {
            let (shape, name) = (shape::of_field(item, field), shape::text(&field.ty));
            let mut rules = Vec::new();
            if !field.wire.flatten && kind.is_untagged() {
                let message = format!(
                    "an untagged line is an object, and `{name}` is not one; give the field a name"
                );
                rules.push(rule(field, quote!(__shape.is_never_object()), message));
            } else if !field.wire.flatten {
                rules.push(rule(field, quote!(__shape.is_never_object()), format!(
                    "`{name}` is not an object, so it cannot stand beside the tag; give the field a name, \
                     or choose the adjacent layout with `#[serde(tag = \"type\", content = \"data\")]`"
                )));
            }
            for (key, clash) in item.reserved_keys(kind.is_untagged()) {
                let own_versions = if key == item.version_key {
                    " (on that type, if the key is for versions of its own)"
                } else {
                    ""
                };
                rules.push(rule(
                    field,
                    quote!(__shape.has_key(#key)),
                    format!("`{name}` stands flat in the event, and its key {clash}{own_versions}"),
                ));
            }
            checks.push(quote!({ let __shape: &__foldlog::shape::Shape = #shape; #(#rules)* }));
        }
    }
    if let Some(event) = event.filter(|event| event.wire.flatten) {
        let ty = &context.generics.ty;
        let schema = quote!(<#ty as __foldlog::EventSourced>::SCHEMA.envelope.unwrap());
        let own = item
            .all_fields()
            .filter(|field| field.member != event.member);
        let rules = own.flat_map(|field| {
            let keys = field.wire.keys().map(|key| {
                let message = format!("the envelope's key `{key}` is also a key of its flattened event; rename one with `#[serde(rename = \"...\")]`");
                rule(field, quote!(__envelope.inner.has_key(#key)), message)
            });
            let shape = shape::of_field(item, field);
            let message = "this field's keys cannot be told from those of the flattened event; nest one of the two, or give them distinct, fixed keys";
            keys.chain(field.wire.flatten.then(|| rule(field, quote!(__envelope.collides(#shape)), message.into()))).collect::<Vec<_>>()
        });
        checks.push(quote!({ let __envelope = #schema; #(#rules)* }));
    }
    checks
}

fn rule(field: &Field, broken: TokenStream, message: String) -> TokenStream {
    let span = Span::call_site().located_at(field.ty.span());
    quote_spanned!(span=> if #broken { __foldlog::fail(#message) })
}
