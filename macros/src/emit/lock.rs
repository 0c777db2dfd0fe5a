//! The lock: the checks against its file, and the test that freezes.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::LitStr;
use syn::ext::IdentExt;

use super::constant::option;
use super::{Context, locked};
use crate::locked::LockFile;
use crate::model::{Item, Lock};

fn owner() -> String {
    std::env::var("CARGO_CRATE_NAME").unwrap_or_default()
}

/// An expression of type `Option<&Lock>`.
pub(super) fn constant(item: &Item) -> TokenStream {
    option(item.lock.as_ref().map(
        |Lock {
             attribute,
             path,
             file,
         }| {
            // Including the file also makes cargo rebuild when it changes.
            let text = option(file.as_ref().map(|_| quote!(::core::include_str!(#path))));
            let envelopes = file.iter().flat_map(|file| &file.envelopes);
            let envelopes = envelopes.map(|(depth, shape)| {
                let shape = locked::shape(shape);
                quote!((#depth, #shape))
            });
            let owner = owner();
            let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
            quote!(&__foldlog::schema::Lock {
                path: #path,
                package: #package,
                path_in_package: #attribute,
                owner: #owner,
                text: #text,
                envelopes: &[#(#envelopes),*],
            })
        },
    ))
}

/// An envelope that names no lock shares that of its events, if they are of the same crate.
pub(super) fn of_envelope(item: &Item, inner: &TokenStream) -> TokenStream {
    if item.lock.is_some() || item.is_generic() {
        return constant(item);
    }
    let owner = owner();
    quote!(#inner::SCHEMA.lock_of(#owner))
}

fn at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

pub(super) fn checks(context: &Context<'_>) -> TokenStream {
    let (item, ty) = (context.item, &context.generics.ty);
    let envelope = may_share_a_lock(item).then(|| {
        quote_spanned! {at(item.ident.span())=>
            const _: () = __foldlog::lock::check_envelope(<#ty as __foldlog::EventSourced>::SCHEMA);
        }
    });
    let events = item.lock.as_ref().map(|lock| match &lock.file {
        Some(file) => compare(context, &lock.attribute, file),
        None => missing(&lock.attribute),
    });
    quote!(#envelope #events)
}

fn may_share_a_lock(item: &Item) -> bool {
    item.event_field().is_some() && !item.is_generic()
}

/// Only the first freeze builds without the file. `option_env!` has cargo build again after it.
fn missing(attribute: &LitStr) -> TokenStream {
    let message = format!(
        "the lock file `{}` is missing; restore it from version control, or if nothing is frozen \
         yet, create it with `FOLDLOG_FREEZE=1 cargo test` (which never writes under CI)",
        attribute.value()
    );
    quote_spanned! {at(attribute.span())=>
        const _: () = if !__foldlog::lock::may_freeze(
            ::core::option_env!("FOLDLOG_FREEZE"),
            ::core::option_env!("CI"),
        ) {
            __foldlog::fail(#message)
        };
    }
}

fn compare(context: &Context<'_>, attribute: &LitStr, file: &LockFile) -> TokenStream {
    let (item, ty) = (context.item, &context.generics.ty);
    // Each version has a `bool` constant of its own, which keeps large enums within the evaluator's
    // step limit. The one error lists every fault, and points at the first kind that does not fit.
    let today: std::collections::HashMap<_, _> = item
        .on_wire()
        .enumerate()
        .flat_map(|(index, kind)| {
            kind.names()
                .map(move |name| (name, (index, kind.ident.span())))
        })
        .collect();
    let mut verdicts = quote!();
    let refuse =
        |span| quote_spanned!(at(span)=> __foldlog::lock::refuse(__TODAY, __LOCKED, __NESTED));
    let refuse_layout = refuse(attribute.span());
    let mut report = quote!(if !__foldlog::lock::layout_fits(__TODAY, __LOCKED) { #refuse_layout });
    for (index, variant) in file.kinds.variants.iter().enumerate() {
        let (hint, span) = today
            .get(&variant.name)
            .copied()
            .unwrap_or((0, attribute.span()));
        let refuse = refuse(span);
        for version in 0..variant.versions.len() {
            let verdict = format_ident!("__FITS_{index}_{version}");
            verdicts.extend(quote! {
                const #verdict: ::core::primitive::bool =
                    __foldlog::lock::version_fits(__TODAY, __LOCKED, #index, #version, #hint);
            });
            report.extend(quote!(if !#verdict { #refuse }));
        }
    }
    let locked = locked::kinds(&file.kinds);
    quote! {
        #[allow(long_running_const_eval)]
        const _: () = {
            const __TODAY: &__foldlog::shape::Shape = <<#ty as __foldlog::EventSourced>::Event as __foldlog::Immutable>::SHAPE;
            const __NESTED: &[__foldlog::nesting::Nested] = <#ty as __foldlog::EventSourced>::SCHEMA.nested;
            static __LOCKED_KINDS: __foldlog::shape::Shape = __foldlog::shape::Shape::Enum(#locked);
            const __LOCKED: &__foldlog::shape::Shape = &__LOCKED_KINDS;
            #verdicts
            #report
        };
    }
}

pub(super) fn test(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    if !context.is_valid || (item.lock.is_none() && !may_share_a_lock(item)) {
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
