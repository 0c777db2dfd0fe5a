//! The generics of the generated impls.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericParam, Type};

use super::needs;
use crate::model::{Absent, Derive, Item};
use crate::parse::mentions;

/// All impls of a type share one where-clause.
pub(super) struct Impl {
    /// `T: Bound, const N: usize,`
    pub parameters: TokenStream,
    /// The same without bounds, which the generated module could not name.
    pub bare_parameters: TokenStream,
    /// `T, N,`
    pub names: TokenStream,
    /// `<T, N>`, or nothing.
    pub arguments: TokenStream,
    /// The user's own where-clause, without the keyword.
    pub declared: TokenStream,
    pub where_clause: TokenStream,
    /// The user's type with its arguments.
    pub ty: TokenStream,
}

impl Impl {
    pub(super) fn new(item: &Item) -> Self {
        let (mut parameters, mut bare_parameters, mut names) = (quote!(), quote!(), quote!());
        for mut parameter in item.generics.params.iter().cloned() {
            let (bare, name) = match &mut parameter {
                GenericParam::Lifetime(it) => {
                    (it.lifetime.to_token_stream(), it.lifetime.to_token_stream())
                }
                GenericParam::Type(it) => {
                    it.default = None;
                    (it.ident.to_token_stream(), it.ident.to_token_stream())
                }
                GenericParam::Const(it) => {
                    it.default = None;
                    (it.to_token_stream(), it.ident.to_token_stream())
                }
            };
            parameters.extend(quote!(#parameter,));
            bare_parameters.extend(quote!(#bare,));
            names.extend(quote!(#name,));
        }
        let arguments = if item.is_generic() {
            quote!(<#names>)
        } else {
            quote!()
        };
        let declared = item
            .generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates);
        let declared = quote!(#(#declared,)*);
        let inferred = if item.is_generic() {
            predicates(item)
        } else {
            Vec::new()
        };
        let ident = &item.ident;
        let where_clause = quote!(where #declared #(#inferred,)*);
        Self {
            ty: quote!(#ident #arguments),
            parameters,
            bare_parameters,
            names,
            arguments,
            declared,
            where_clause,
        }
    }

    /// `impl<..> head where ..`, to be followed by a block.
    pub(super) fn header(&self, head: TokenStream) -> TokenStream {
        let Self {
            parameters,
            where_clause,
            ..
        } = self;
        quote!(#[automatically_derived] impl<#parameters> #head #where_clause)
    }
}

fn predicates(item: &Item) -> Vec<TokenStream> {
    let mut predicates = Vec::new();
    for (ty, need) in needs::all(item) {
        let bound = need.bound();
        predicates.extend(bounded(item, ty).into_iter().map(|ty| quote!(#ty: #bound)));
    }
    if item.derive == Derive::EventSourced {
        predicates.extend(
            item.generics
                .type_params()
                .map(|parameter| &parameter.ident)
                .map(|ident| quote!(#ident: 'static)),
        );
        predicates.extend(item.bounds.iter().map(ToTokens::to_token_stream));
        if item
            .all_fields()
            .any(|field| matches!(field.wire.absent, Absent::Container(_, None)))
        {
            let (ident, arguments) = (&item.ident, item.generics.split_for_impl().1);
            predicates.push(quote!(#ident #arguments: ::core::default::Default));
        }
    }
    predicates
}

/// What to put a bound on for the sake of a field: its whole type, unless that would be circular.
fn bounded(item: &Item, ty: &Type) -> Vec<TokenStream> {
    let has = |ident: &syn::Ident| mentions(ty.to_token_stream(), &|word| word == ident);
    let used = item
        .generics
        .type_params()
        .map(|parameter| &parameter.ident)
        .filter(|ident| has(ident));
    let used: Vec<TokenStream> = used.map(ToTokens::to_token_stream).collect();
    let has_const = item
        .generics
        .const_params()
        .any(|parameter| has(&parameter.ident));
    if has(&item.ident) || (used.is_empty() && !has_const) {
        used
    } else {
        vec![ty.to_token_stream()]
    }
}
