//! Makes a field type that lacks a trait one error, however often the generated code uses it.
//!
//! Constants probe each type for what it needs. Everything else names a field's type through
//! `__Vetted`, an alias that depends on them. While they compile it is the type itself. When one
//! does not, the alias has no meaning, and rustc keeps quiet about all that is built on it.

use std::collections::HashMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Ident, Token};

use super::{Context, needs};

/// Each round of probes rests on the one before, and rustc limits how deep that may go.
const MAX_ROUNDS: usize = 12;

/// `ty`, for use where it needs a trait.
pub(super) fn vetted(ty: &impl ToTokens) -> TokenStream {
    if needs::is_plain(ty) {
        ty.to_token_stream()
    } else {
        always_vetted(ty)
    }
}

/// `ty`, for use where it needs a trait that not even a standard type has.
pub(super) fn always_vetted(ty: &impl ToTokens) -> TokenStream {
    through(format_ident!("__Vetted"), ty)
}

/// `value`, with its type vetted.
pub(super) fn vetted_value(ty: &impl ToTokens, value: TokenStream) -> TokenStream {
    let ty = vetted(ty);
    quote!(::core::convert::identity::<#ty>(#value))
}

/// The probes, and the alias.
pub(super) fn emit(context: &Context<'_>) -> TokenStream {
    let rounds = if context.sound {
        rounds(context)
    } else {
        Vec::new()
    };
    let mut code = quote!(
        type __Vetted0<__T> = __T;
    );
    for (round, probes) in rounds.iter().enumerate() {
        let (passed, next) = (format_ident!("__PASSED{round}"), alias(round + 1));
        code.extend(quote! {
            const #passed: ::core::primitive::bool = { #(let _ = #probes;)* true };
            type #next<__T> = <__foldlog::vet::Verdict<#passed> as __foldlog::vet::Admit>::Type<__T>;
        });
    }
    let last = alias(rounds.len());
    quote!(#code type __Vetted<__T> = #last<__T>;)
}

/// Probes that one mistake could fail together, as those of `Role` and `Vec<Role>`, are in
/// different rounds. The rest share them, so that several mistakes are reported at once.
fn rounds(context: &Context<'_>) -> Vec<Vec<TokenStream>> {
    let (mut rounds, mut probed) = (Vec::<Vec<_>>::new(), HashMap::<_, usize>::new());
    for (ty, need) in needs::in_doubt(context.item) {
        let earlier = probed.entry(innermost(ty.to_token_stream())).or_default();
        let round = (*earlier).min(MAX_ROUNDS - 1);
        *earlier += 1;
        rounds.resize(rounds.len().max(round + 1), Vec::new());
        let ty = if round == 0 {
            ty.to_token_stream()
        } else {
            through(alias(round), ty)
        };
        rounds[round].push(need.probe(&ty));
    }
    rounds
}

/// The alias that has passed this many rounds.
fn alias(rounds: usize) -> Ident {
    format_ident!("__Vetted{rounds}")
}

/// `alias<ty>`, spanned so that an error about it underlines `ty`.
fn through(mut alias: Ident, ty: &impl ToTokens) -> TokenStream {
    let mut spans = ty.to_token_stream().into_iter().map(|tree| tree.span());
    alias.set_span(spans.next().unwrap_or(alias.span()));
    let close = Token![>](spans.last().unwrap_or(alias.span()));
    quote!(#alias<#ty #close)
}

/// The last name in a type, which is the user's own in `HashMap<String, Vec<Role>>`.
fn innermost(tokens: TokenStream) -> Option<Ident> {
    let names = tokens.into_iter().filter_map(|tree| match tree {
        TokenTree::Ident(name) => Some(name),
        TokenTree::Group(group) => innermost(group.stream()),
        _ => None,
    });
    names.last()
}
