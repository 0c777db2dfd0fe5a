//! Makes a field type that lacks a trait one error, however often the generated code uses it.
//!
//! Constants probe each type for what it needs. Everything else names a field's type through
//! `__Probed`, an alias that depends on them. While they compile it is the type itself. When one
//! does not, the alias has no meaning, and rustc reports no error in the code that uses it.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit::{self, Visit};
use syn::{Ident, Path, Token, Type};

use super::Context;
use super::needs::{self, Need};

/// Each round of probes depends on the one before, and rustc limits how deep that may go.
const MAX_ROUNDS: usize = 30;

/// `ty`, for use where it needs a trait.
pub(super) fn probed(ty: &impl ToTokens) -> TokenStream {
    if needs::is_plain(ty) {
        ty.to_token_stream()
    } else {
        through(format_ident!("__Probed"), ty)
    }
}

/// The type of an envelope's event, or of a nested one. It depends on no other field's probe, since that field's type
/// may in turn depend on the envelope's `Event`.
pub(super) fn probed_event(ty: &Type) -> TokenStream {
    through(format_ident!("__ProbedEvent"), ty)
}

/// `value`, with its type named through the alias.
pub(super) fn probed_value(ty: &impl ToTokens, value: TokenStream) -> TokenStream {
    let ty = probed(ty);
    quote!(::core::convert::identity::<#ty>(#value))
}

/// The probes, and the aliases.
pub(super) fn emit(context: &Context<'_>) -> TokenStream {
    let rounds = rounds(context);
    let mut code = quote!();
    for (round, probes) in rounds.iter().enumerate() {
        let (passed, next) = (format_ident!("__PASSED{round}"), alias(round + 1));
        code.extend(quote! {
            const #passed: ::core::primitive::bool = { #(let _ = #probes;)* true };
            type #next<__T> = <__foldlog::field_traits::Probes<#passed> as __foldlog::field_traits::Passed>::Type<__T>;
        });
    }
    let (first, last) = (alias(1), alias(rounds.len()));
    quote! {
        #code
        type __Probed<__T> = #last<__T>;
        #[cfg(not(doc))]
        type __ProbedEvent<__T> = #first<__T>;
        // rustdoc would spell the alias out, in the envelope's `Event` and `Kind`.
        #[cfg(doc)]
        type __ProbedEvent<__T> = __T;
    }
}

/// The first round has only the probes of an envelope's event, or of nested ones.
///
/// Probes that one mistake could fail together, as those of `Role` and `Vec<Role>`, are in
/// different rounds. The rest share them, so that several mistakes are reported at once.
fn rounds(context: &Context<'_>) -> Vec<Vec<TokenStream>> {
    let (mut rounds, mut last_round) = (vec![Vec::new()], HashMap::<String, usize>::new());
    for (ty, need) in needs::to_probe(context.item).filter(|_| context.is_valid) {
        if need == Need::Event {
            rounds[0].push(need.probe(ty));
            continue;
        }
        let possible_causes = possible_causes(ty);
        let before = possible_causes
            .iter()
            .filter_map(|name| last_round.get(name))
            .max();
        let round = before.map_or(1, |before| MAX_ROUNDS.min(before + 1));
        last_round.extend(possible_causes.into_iter().map(|name| (name, round)));
        rounds.resize(rounds.len().max(round + 1), Vec::new());
        rounds[round].push(need.probe(&through(alias(round), ty)));
    }
    rounds
}

/// The types that could be why `ty` lacks a trait: `ty` itself, and each type that it names.
fn possible_causes(ty: &Type) -> Vec<String> {
    struct Names(Vec<String>);

    impl Visit<'_> for Names {
        fn visit_path(&mut self, path: &Path) {
            let name = path.segments.last().map(|last| last.ident.to_string());
            self.0
                .extend(name.filter(|name| !needs::is_plain_name(name)));
            visit::visit_path(self, path);
        }
    }

    let mut names = Names(vec![ty.to_token_stream().to_string()]);
    names.visit_type(ty);
    names.0
}

/// The alias that has passed this many rounds.
fn alias(rounds: usize) -> Ident {
    format_ident!("__Probed{rounds}")
}

/// `alias<ty>`, spanned so that an error about it underlines `ty`.
fn through(mut alias: Ident, ty: &impl ToTokens) -> TokenStream {
    let mut spans = ty.to_token_stream().into_iter().map(|tree| tree.span());
    alias.set_span(spans.next().unwrap_or(alias.span()));
    let close = Token![>](spans.last().unwrap_or(alias.span()));
    quote!(#alias<#ty #close)
}
