//! The constants that describe a type's wire shape.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Type;
use syn::visit_mut::{self, VisitMut};

use super::constant;
use super::probes::probed;
use crate::locked::{Fallback, Tagging};
use crate::model::{Absent, CustomFormat, Derive, Field, Item, Kind, Layout, Role, Style, Version};

/// An expression of type `Shape` for a type that only derives `Immutable`.
pub(super) fn plain(item: &Item) -> TokenStream {
    match (&item.custom_format, &item.layout) {
        (Some(CustomFormat::Opaque), _) => opaque(&item.ident),
        (Some(CustomFormat::Converted(how, ty)), _) => {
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
        Layout::Flat { tag } => Tagging::Flat(tag.clone()),
        Layout::Adjacent { tag, content } => Tagging::Adjacent(tag.clone(), content.clone()),
        Layout::External => Tagging::External,
        Layout::Untagged => Tagging::Untagged,
        Layout::Struct | Layout::Transparent | Layout::Envelope(_) => Tagging::Bare,
    };
    let other = item
        .on_wire()
        .position(|kind| matches!(kind.role, Role::Other));
    let fallback = match (other, item.unknown()) {
        (Some(index), _) => Fallback::Other(index),
        (None, Some(_)) => Fallback::Unknown,
        (None, None) => Fallback::Error,
    };
    constant::Enum {
        tagging: &tagging,
        numeric_tag: item.numeric_tag,
        version_key: (item.derive == Derive::EventSourced).then_some(&item.version_key),
        fallback: &fallback,
        denies_unknown: item.denies_unknown,
    }
    .of(item.on_wire().map(|kind| variant(item, kind)))
}

fn variant(item: &Item, kind: &Kind) -> TokenStream {
    let versions = kind.versions.iter().map(|version| {
        constant::Version {
            unit: version.style == Style::Unit && !version.with.is_some(),
            later: &version.later,
            origins: &version.origins,
            adds_keyless: version.adds_keyless(),
        }
        .of(of_version(item, version))
    });
    constant::Variant {
        name: if item.is_enum() { &kind.name } else { "" },
        aliases: &kind.aliases,
        untagged: matches!(item.layout, Layout::Untagged) || matches!(kind.role, Role::Untagged),
        retired: matches!(kind.role, Role::Retired(_)),
    }
    .of(versions)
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
        None => structure(item, version, |_, field| of_field(item, field)),
    };
    version
        .with
        .deserialize
        .as_ref()
        .map_or(shape.clone(), |function| with(text(function), shape))
}

/// An expression of type `&Shape`, whose fields have the shapes that `shape_of` gives.
pub(super) fn structure(
    item: &Item,
    version: &Version,
    shape_of: impl Fn(usize, &Field) -> TokenStream,
) -> TokenStream {
    let fields = version.fields.iter().enumerate();
    let fields = fields
        .filter(|(_, field)| !field.wire.skipped)
        .map(|(index, field)| {
            constant::Field {
                name: &field.wire.name,
                aliases: &field.wire.aliases,
                default: absent(field).as_ref(),
                flatten: field.wire.flatten,
            }
            .of(shape_of(index, field))
        });
    constant::structure(fields, item.denies_unknown)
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

/// `<Type as Immutable>`.
pub(super) fn immutable(ty: &Type) -> TokenStream {
    let ty = probed(ty);
    quote!(<#ty as __foldlog::Immutable>)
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
