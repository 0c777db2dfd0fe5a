//! The lock: its file as constants, the checks against them, and the test that freezes.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::Context;
use super::shape::option;
use crate::model::{Item, Layout, Lock};
use crate::parse::lock_file::{Enum, Fallback, Shape, Tagging};

fn owner() -> String {
    std::env::var("CARGO_CRATE_NAME").unwrap_or_default()
}

/// An expression of type `Option<&Lock>`.
pub(super) fn constant(item: &Item) -> TokenStream {
    option(item.lock.as_ref().map(|Lock { path, file, .. }| {
        // Either macro makes cargo rebuild when its input changes.
        let text = match file {
            Some(_) => quote!(::core::option::Option::Some(::core::include_str!(#path))),
            None => quote!({ let _ = ::core::option_env!("FOLDLOG_FREEZE"); ::core::option::Option::None }),
        };
        let envelopes = file.iter().flat_map(|file| &file.envelopes).map(|(depth, locked)| {
            let locked = shape(locked);
            quote!((#depth, #locked))
        });
        let owner = owner();
        quote!(&__foldlog::schema::Lock { path: #path, owner: #owner, text: #text, envelopes: &[#(#envelopes),*] })
    }))
}

/// An envelope that names no lock shares that of its events, if they are of the same crate.
pub(super) fn of_envelope(item: &Item, inner: &TokenStream) -> TokenStream {
    if item.lock.is_some() || item.is_generic() {
        return constant(item);
    }
    let owner = owner();
    quote!(#inner::SCHEMA.lock_of(#owner))
}

pub(super) fn checks(context: &Context<'_>) -> TokenStream {
    let (item, ty) = (context.item, &context.generics.ty);
    let at = |span: Span| Span::call_site().located_at(span);
    let envelope = (matches!(item.layout, Layout::Envelope(_)) && !item.is_generic())
        .then(|| quote_spanned!(at(item.ident.span())=> const _: () = __foldlog::lock::hold_envelope(<#ty as __foldlog::EventSourced>::SCHEMA);));
    let Some(Lock {
        attribute,
        file: Some(file),
        ..
    }) = &item.lock
    else {
        return quote!(#envelope);
    };

    // One constant for each version keeps large enums within the evaluator's limit. They only
    // give verdicts, so that an edit that breaks many versions is reported once.
    let today: std::collections::HashMap<_, _> = item
        .on_wire()
        .enumerate()
        .flat_map(|(index, kind)| {
            kind.names()
                .map(move |name| (name, (index, kind.ident.span())))
        })
        .collect();
    let mut verdicts = quote!();
    let mut report =
        quote_spanned!(at(attribute.span())=> __foldlog::lock::hold_layout(__TODAY, __LOCKED););
    for (index, variant) in file.kinds.variants.iter().enumerate() {
        let (hint, span) = today
            .get(&variant.name)
            .copied()
            .unwrap_or((0, attribute.span()));
        for version in (0..variant.versions.len()).rev() {
            let (verdict, entry) = (
                format_ident!("__FITS_{index}_{version}"),
                quote!(__TODAY, __LOCKED, #index, #version, #hint),
            );
            verdicts.extend(
                quote!(const #verdict: ::core::primitive::bool = __foldlog::lock::fits(#entry);),
            );
            report.extend(
                quote_spanned!(at(span)=> if !#verdict { __foldlog::lock::explain(#entry) }),
            );
        }
    }
    let locked = kinds(&file.kinds);
    quote! {
        #envelope

        #[allow(long_running_const_eval)]
        const _: () = {
            const __TODAY: &__foldlog::shape::Shape = <<#ty as __foldlog::EventSourced>::Event as __foldlog::Immutable>::SHAPE;
            static __LOCKED_KINDS: __foldlog::shape::Enum = #locked;
            const __LOCKED: &__foldlog::shape::Enum = &__LOCKED_KINDS;
            #verdicts
            #report
        };
    }
}

pub(super) fn test(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    let may_share_a_lock = matches!(item.layout, Layout::Envelope(_)) && !item.is_generic();
    if !context.sound || (item.lock.is_none() && !may_share_a_lock) {
        return quote!();
    }
    let (krate, ident) = (&item.krate, &item.ident);
    let name = format_ident!("foldlog_lock_{}", item.module.unraw());
    quote! {
        // In a module, since only from there can a test inside a function allow its own lint.
        #[cfg(test)]
        #[allow(dead_code, unnameable_test_items, clippy::items_after_test_module)]
        mod #name {
            pub(super) trait Test { fn run(); }

            #[::core::prelude::v1::test]
            fn holds_every_version() { <() as Test>::run() }
        }

        #[cfg(test)]
        #[allow(deprecated)]
        impl #name::Test for () {
            fn run() { #krate::__private::lock::test::<#ident>() }
        }
    }
}

/// An expression of type `&Shape`.
fn shape(locked: &Shape) -> TokenStream {
    let variant = match locked {
        Shape::Leaf(name) => {
            let name = format_ident!("{name}");
            quote!(#name)
        }
        Shape::Int {
            signed,
            bits,
            nonzero,
        } => quote!(Int { signed: #signed, bits: #bits, nonzero: #nonzero }),
        Shape::Float(bits) => quote!(Float { bits: #bits }),
        Shape::Known(name) => quote!(Known(#name)),
        Shape::Opaque(name) => quote!(Opaque(#name)),
        Shape::Up(steps) => quote!(Up(#steps)),
        Shape::Holds(name, inner) => {
            let (name, inner) = (format_ident!("{name}"), shape(inner));
            quote!(#name(#inner))
        }
        Shape::With(function, inner) => {
            let inner = shape(inner);
            quote!(With(#function, #inner))
        }
        Shape::Array(len, inner) => {
            let inner = shape(inner);
            quote!(Array(#len, #inner))
        }
        Shape::Tuple(elements) => {
            let elements = elements.iter().map(shape);
            quote!(Tuple(&[#(#elements),*]))
        }
        Shape::Map(key, value) => {
            let (key, value) = (shape(key), shape(value));
            quote!(Map(#key, #value))
        }
        Shape::Struct(fields, denies_unknown) => {
            let fields = fields.iter().map(|field| {
                let (name, aliases, flatten) = (&field.name, &field.aliases, field.flatten);
                let (shape, default) = (shape(&field.shape), option(field.default.as_ref()));
                quote!(__foldlog::shape::Field { name: #name, aliases: &[#(#aliases),*], shape: #shape, default: #default, flatten: #flatten })
            });
            quote!(Struct(__foldlog::shape::Record { fields: &[#(#fields),*], denies_unknown: #denies_unknown }))
        }
        Shape::Enum(locked) => {
            let locked = kinds(locked);
            quote!(Enum(#locked))
        }
    };
    quote!(&__foldlog::shape::Shape::#variant)
}

fn kinds(locked: &Enum) -> TokenStream {
    let tagging = match &locked.tagging {
        Tagging::Flat(tag) => quote!(Flat { tag: #tag }),
        Tagging::Adjacent(tag, content) => quote!(Adjacent { tag: #tag, content: #content }),
        Tagging::External => quote!(External),
        Tagging::Untagged => quote!(Untagged),
        Tagging::Bare => quote!(Bare),
    };
    let fallback = match locked.fallback {
        Fallback::Error => quote!(Error),
        Fallback::Unknown => quote!(Unknown),
        Fallback::Other(index) => quote!(Other(#index)),
    };
    let variants = locked.variants.iter().map(|variant| {
        let (name, aliases, untagged) = (&variant.name, &variant.aliases, variant.untagged);
        let versions = variant.versions.iter().map(|version| {
            let (shape, unit) = (shape(version.shape.as_ref().unwrap_or(&Shape::Struct(Vec::new(), false))), version.shape.is_none());
let origins = super::shape::origins(&version.origins);
            quote!(__foldlog::shape::Version { shape: #shape, unit: #unit, later: &[], origins: #origins })
        });
        quote!(__foldlog::shape::Variant { name: #name, aliases: &[#(#aliases),*], versions: &[#(#versions),*], untagged: #untagged, retired: false })
    });
    let (version_key, denies_unknown) =
        (option(locked.version_key.as_ref()), locked.denies_unknown);
    quote!(__foldlog::shape::Enum {
        tagging: __foldlog::shape::Tagging::#tagging,
        version_key: #version_key,
        variants: &[#(#variants),*],
        fallback: __foldlog::shape::Fallback::#fallback,
        denies_unknown: #denies_unknown,
    })
}
