//! The derive macros of [foldlog](https://docs.rs/foldlog), which re-exports and documents them.
//!
//! A derive goes through three stages: `parse` reads the attributes, `analyse` makes a `model` of
//! every version and checks it, and `emit` has a file for each generated item. Errors are collected
//! on the way and never stop a stage, so that one mistake gives one error.

mod analyse;
mod emit;
mod errors;
mod locked;
mod manual;
mod model;
mod parse;

use proc_macro::TokenStream;

use crate::model::Derive;

#[allow(missing_docs)]
#[proc_macro_derive(EventSourced, attributes(event, serde))]
pub fn derive_event_sourced(input: TokenStream) -> TokenStream {
    expand(Derive::EventSourced, input.into()).into()
}

#[allow(missing_docs)]
#[proc_macro_derive(Immutable, attributes(event, serde))]
pub fn derive_immutable(input: TokenStream) -> TokenStream {
    expand(Derive::Immutable, input.into()).into()
}

/// A page of `docs/`, for the rustdoc of foldlog's own crates. It is no part of the public API.
#[doc(hidden)]
#[proc_macro]
pub fn manual_page(input: TokenStream) -> TokenStream {
    let page = manual::page(input.into());
    page.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(derive: Derive, input: proc_macro2::TokenStream) -> proc_macro2::TokenStream {
    let input = match parse::input(input) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let errors = errors::Errors::default();
    let item = analyse::item(derive, &input, &errors);
    let code = item.map(|item| emit::item(&item, errors.is_empty()));
    let errors = errors.into_tokens();
    quote::quote!(#errors #code)
}
