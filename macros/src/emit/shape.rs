//! The constants that describe a type's wire shape.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};

use crate::model::{Absent, Derive, Disguise, Field, Item, Kind, Layout, Role, Style, Version};

/// An expression of type `Shape` for a type that only derives `Immutable`.
pub(super) fn plain(item: &Item) -> TokenStream {
    match (&item.disguise, &item.layout) {
        (Some(Disguise::Opaque), _) => opaque(&item.ident),
        (Some(Disguise::Converted(how, ty)), _) => {
            let name = opaque(ty);
            quote!(__foldlog::shape::Shape::With(#how, {
                use __foldlog::derived::Shapeless as _;
                match __foldlog::derived::Maybe::<#ty>::SHAPE {
                    ::core::option::Option::Some(__shape) => __shape,
                    ::core::option::Option::None => &#name,
                }
            }))
        }
        (None, Layout::Transparent) => {
            let fields = &item.kinds[0].today().fields;
            let is_marker = |field: &&Field| {
                field.wire.skipped
                    || !matches!(field.wire.absent, Absent::Error)
                    || text(&field.ty).contains("PhantomData")
            };
            let shape = fields
                .iter()
                .find(|field| !is_marker(field))
                .or(fields.first())
                .map(|field| of_field(item, field));
            shape.map_or(
                quote!(__foldlog::shape::Shape::Unit),
                |shape| quote!(*#shape),
            )
        }
        (None, Layout::Struct) if item.kinds[0].today().style == Style::Unit => {
            quote!(__foldlog::shape::Shape::Unit)
        }
        (None, Layout::Struct) => {
            let shape = of_version(item, item.kinds[0].today());
            quote!(*#shape)
        }
        (None, _) => {
            let kinds = kinds(item);
            quote!(__foldlog::shape::Shape::Enum(#kinds))
        }
    }
}

/// An expression of type `Enum`.
pub(super) fn kinds(item: &Item) -> TokenStream {
    let tagging = match &item.layout {
        Layout::Flat { tag } => quote!(Flat { tag: #tag }),
        Layout::Adjacent { tag, content } => quote!(Adjacent { tag: #tag, content: #content }),
        Layout::External => quote!(External),
        Layout::Untagged => quote!(Untagged),
        Layout::Struct | Layout::Transparent | Layout::Envelope(_) => quote!(Bare),
    };
    let version_key = option((item.derive == Derive::EventSourced).then_some(&item.version_key));
    let fallback = match item
        .on_wire()
        .position(|kind| matches!(kind.role, Role::Other))
    {
        Some(index) => quote!(Other(#index)),
        None if item
            .kinds
            .iter()
            .any(|kind| matches!(kind.role, Role::Unknown)) =>
        {
            quote!(Unknown)
        }
        None => quote!(Error),
    };
    let variants = item.on_wire().map(|kind| variant(item, kind));
    let denies_unknown = item.denies_unknown;
    quote!(__foldlog::shape::Enum {
        tagging: __foldlog::shape::Tagging::#tagging,
        version_key: #version_key,
        variants: &[#(#variants),*],
        fallback: __foldlog::shape::Fallback::#fallback,
        denies_unknown: #denies_unknown,
    })
}

fn variant(item: &Item, kind: &Kind) -> TokenStream {
    let name = if item.is_enum() { &kind.name } else { "" };
    let aliases = &kind.aliases;
    let untagged = matches!(item.layout, Layout::Untagged) || matches!(kind.role, Role::Untagged);
    let retired = matches!(kind.role, Role::Retired(_));
    let versions = kind.versions.iter().map(|version| {
        let (shape, unit) = (
            of_version(item, version),
            version.style == Style::Unit && !version.with.is_some(),
        );
        let origins = origins(&version.origins);
        let later = version
            .later
            .iter()
            .map(|(key, since)| quote!((#key, #since)));
        quote!(__foldlog::shape::Version { shape: #shape, unit: #unit, later: &[#(#later),*], origins: #origins })
    });
    quote!(__foldlog::shape::Variant { name: #name, aliases: &[#(#aliases),*], versions: &[#(#versions),*], untagged: #untagged, retired: #retired })
}

/// An expression of type `&Shape`.
fn of_version(item: &Item, version: &Version) -> TokenStream {
    let shape = match version.newtype() {
        Some(field) => of_field(item, field),
        None if version.style == Style::Unnamed => {
            let elements = version
                .fields
                .iter()
                .filter(|field| !field.wire.skipped)
                .map(|field| {
                    let shape = of_field(item, field);
                    absent(field).map_or(shape.clone(), |default| {
                        with(format!("default{default}"), shape)
                    })
                });
            quote!(&__foldlog::shape::Shape::Tuple(&[#(#elements),*]))
        }
        None => record(item, version, |_, field| of_field(item, field)),
    };
    version
        .with
        .deserialize
        .as_ref()
        .map_or(shape.clone(), |function| with(text(function), shape))
}

/// An expression of type `&Shape`, whose fields have the shapes that `shape_of` gives.
pub(super) fn record(
    item: &Item,
    version: &Version,
    shape_of: impl Fn(usize, &Field) -> TokenStream,
) -> TokenStream {
    let fields = version.fields.iter().enumerate().filter(|(_, field)| !field.wire.skipped).map(|(index, field)| {
        let (name, aliases, flatten) = (&field.wire.name, &field.wire.aliases, field.wire.flatten);
        let (shape, default) = (shape_of(index, field), option(absent(field)));
        quote!(__foldlog::shape::Field { name: #name, aliases: &[#(#aliases),*], shape: #shape, default: #default, flatten: #flatten })
    });
    let denies_unknown = item.denies_unknown;
    quote!(&__foldlog::shape::Shape::Struct(__foldlog::shape::Record { fields: &[#(#fields),*], denies_unknown: #denies_unknown }))
}

/// An expression of type `&Shape`.
pub(super) fn of_field(item: &Item, field: &Field) -> TokenStream {
    let shape = if field.opaque {
        let shape = opaque(&field.ty);
        quote!(&#shape)
    } else {
        let mut ty = field.ty.clone();
        if item.is_generic() {
            BackReferences(item).visit_type_mut(&mut ty);
        }
        let immutable = immutable(&ty);
        quote!(#immutable::SHAPE)
    };
    field
        .wire
        .with
        .deserialize
        .as_ref()
        .map_or(shape.clone(), |function| with(text(function), shape))
}

/// `<Type as Immutable>`. Every use is spelt alike, so that rustc reports a missing impl once.
pub(super) fn immutable(ty: &Type) -> TokenStream {
    quote_spanned!(proc_macro2::Span::call_site().located_at(ty.span())=> <#ty as __foldlog::Immutable>)
}

pub(super) fn origins(origins: &[(String, Option<String>)]) -> TokenStream {
    let (keys, sources) = (
        origins.iter().map(|(key, _)| key),
        origins.iter().map(|(_, was)| option(was.as_ref())),
    );
    quote!(&[#((#keys, #sources)),*])
}

fn absent(field: &Field) -> Option<String> {
    match &field.wire.absent {
        Absent::Error => None,
        Absent::Default => Some(String::new()),
        Absent::Call(function) => Some(text(function)),
        Absent::Container(_, None) => Some("Self::default".into()),
        Absent::Container(_, Some(function)) => Some(format!("Self={}", text(function))),
    }
}

fn opaque(ty: &impl ToTokens) -> TokenStream {
    let name = text(ty);
    quote!(__foldlog::shape::Shape::Opaque(#name))
}

fn with(function: String, shape: TokenStream) -> TokenStream {
    quote!(&__foldlog::shape::Shape::With(#function, #shape))
}

/// Without spaces, whose placing differs between compilers.
pub(super) fn text(tokens: &impl ToTokens) -> String {
    tokens
        .to_token_stream()
        .to_string()
        .split_whitespace()
        .collect()
}

pub(super) fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}

/// What a generic type's back references call it.
pub(super) fn generic_id(item: &Item) -> u64 {
    let mut hasher = DefaultHasher::new();
    item.ident.to_string().hash(&mut hasher);
    item.all_fields()
        .for_each(|field| (&field.wire.name, text(&field.ty)).hash(&mut hasher));
    hasher.finish()
}

/// Replaces a generic type inside itself, since it cannot have a static to break the cycle.
struct BackReferences<'a>(&'a Item);

impl VisitMut for BackReferences<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let (ident, arguments) = (&self.0.ident, self.0.generics.split_for_impl().1);
        if text(ty).replace("::<", "<") == text(&quote!(#ident #arguments)) {
            let id = generic_id(self.0);
            *ty = syn::parse_quote!(__foldlog::derived::Recur<#id>);
        } else {
            visit_mut::visit_type_mut(self, ty);
        }
    }
}
