//! The first stage: tokens and files in, attributes out.

pub(crate) mod event;
mod keys;
pub(crate) mod lock_file;
pub(crate) mod serde;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, DeriveInput};

/// Parses the type with `Self` spelt out, since its fields are about to appear in other types.
pub(crate) fn input(tokens: TokenStream) -> syn::Result<DeriveInput> {
    let input: DeriveInput = syn::parse2(tokens.clone())?;
    if mentions(tokens.clone(), &|word| word == "Self") {
        syn::parse2(without_self(tokens, &input))
    } else {
        Ok(input)
    }
}

pub(crate) fn without_self(tokens: TokenStream, input: &DeriveInput) -> TokenStream {
    let turbofish = input
        .generics
        .split_for_impl()
        .1
        .as_turbofish()
        .into_token_stream();
    replace(tokens, "Self", &|at| {
        let mut name = input.ident.clone();
        name.set_span(at.span());
        quote!(#name #turbofish)
    })
}

/// Replaces each identifier `word`, at any depth.
pub(crate) fn replace(
    tokens: TokenStream,
    word: &str,
    with: &dyn Fn(&syn::Ident) -> TokenStream,
) -> TokenStream {
    let replace_one = |tree| match tree {
        TokenTree::Ident(ident) if ident == word => with(&ident),
        TokenTree::Group(group) if mentions(group.stream(), &|ident| ident == word) => {
            let mut replaced = Group::new(group.delimiter(), replace(group.stream(), word, with));
            replaced.set_span(group.span());
            replaced.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replace_one).collect()
}

/// Whether any identifier, at any depth, passes `test`.
pub(crate) fn mentions(tokens: TokenStream, test: &dyn Fn(&syn::Ident) -> bool) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Ident(ident) => test(&ident),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}

/// Whether `tokens` name `parameter`, or have a macro, which could name it unseen.
pub(crate) fn may_name(tokens: &TokenStream, parameter: &syn::Ident) -> bool {
    tokens.to_string().contains('!')
        || mentions(tokens.clone(), &|word| word.unraw() == parameter.unraw())
}

pub(crate) fn docs(attributes: &[Attribute]) -> Vec<Attribute> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .cloned()
        .collect()
}
