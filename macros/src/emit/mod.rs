//! The last stage: the model in, code out. It cannot fail.
//!
//! Types go into the module that is named after the user's. Impls go into an anonymous constant
//! beside it, where the user's types and functions can be named even inside a function.

mod constant;
mod envelope;
mod events;
mod generics;
mod immutable;
mod key_checks;
mod lock;
mod locked;
mod module;
mod needs;
mod nested;
mod notes;
mod probes;
mod serde_copy;
mod shape;
mod structs;
mod upcast;
mod view;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use self::generics::Impl;
use crate::model::{Derive, Item, Kind, Layout, Version};

/// What every emitter is given.
struct Context<'a> {
    item: &'a Item,
    /// False after an error. Then items get placeholder bodies, so that no further errors follow.
    is_valid: bool,
    generics: Impl,
    /// The path to the generated module.
    module: TokenStream,
}

pub(crate) fn item(item: &Item, is_valid: bool) -> TokenStream {
    let (parent, name) = (module::parent(item), &item.module);
    let context = Context {
        item,
        is_valid,
        generics: Impl::new(item),
        module: quote!(#parent::#name),
    };
    let (probes, immutable) = (probes::emit(&context), immutable::emit(&context));
    let ((module, types), impls) = match (item.derive, &item.layout) {
        (Derive::Immutable, _) => Default::default(),
        (_, &Layout::Envelope(event)) => {
            (Default::default(), vec![envelope::emit(&context, event)])
        }
        _ => (
            module::emit(&context),
            vec![
                events::emit(&context),
                upcast::emit(&context),
                view::impls(&context),
            ],
        ),
    };
    let test = lock::test(&context);
    let checks = (is_valid && item.derive == Derive::EventSourced)
        .then(|| [key_checks::items(&context), lock::checks(&context)]);
    let checks = checks.into_iter().flatten();
    let krate = &item.krate;
    quote! {
        #module

        #[doc(hidden)]
        #[allow(
            deprecated, dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals, private_bounds,
            private_interfaces, unreachable_code, unreachable_patterns, unreachable_pub, unused_imports,
            unused_qualifications, unused_variables, clippy::all, clippy::pedantic, clippy::nursery
        )]
        const _: () = {
            #types
            use #krate::__private as __foldlog;
            // These make a wrong crate path one error. The macro is then unknown, so the code in it
            // vanishes. The trait is unknown too, so rustc does not report the impls as missing.
            struct __Anchor;
            impl __foldlog::Found for __Anchor {}
            __foldlog::found! {
                #probes
                #immutable
                #(#impls)*
                #(#checks)*
            }
        };

        #test
    }
}

impl Context<'_> {
    /// The body of a function or a constant: `code`, or after an error a placeholder for it.
    fn body(&self, code: impl FnOnce() -> TokenStream) -> TokenStream {
        if self.is_valid {
            code()
        } else {
            quote!(::core::unreachable!())
        }
    }

    /// The path that constructs and matches `kind`.
    fn constructor(&self, kind: &Kind) -> TokenStream {
        let (item, variant) = (&self.item.ident, &kind.ident);
        if self.item.is_enum() {
            quote!(#item::#variant)
        } else {
            quote!(#item)
        }
    }

    /// A version's struct, as the user's scope names it.
    fn version_type(&self, version: &Version) -> TokenStream {
        let (module, ident) = (&self.module, &version.ident);
        let arguments = (!version.fields.is_empty()).then_some(&self.generics.arguments);
        quote!(#module::#ident #arguments)
    }
}

/// The variables `__{prefix}0` and on, one for each field.
fn bindings(prefix: &str, version: &Version) -> Vec<Ident> {
    (0..version.fields.len())
        .map(|index| format_ident!("__{prefix}{index}"))
        .collect()
}

/// `{ field: value, .. }`, which constructs and matches every style of struct and variant.
fn braces<T: quote::ToTokens>(
    version: &Version,
    values: impl IntoIterator<Item = T>,
) -> TokenStream {
    let (members, values) = (
        version.fields.iter().map(|field| &field.member),
        values.into_iter(),
    );
    quote!({ #(#members: #values),* })
}
