//! What the generated module's structs, the versions and the views, have in common.

use std::cell::RefCell;
use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Type};

use super::{Context, needs};
use crate::model::{Field, Style, Version};

/// Names the user's types from inside the module.
///
/// `use super::*` would miss types that are local to a function, and let generated names shadow
/// the user's. So each type is an associated type, of an impl that stands beside the user's item.
pub(super) struct Types<'a> {
    pub context: &'a Context<'a>,
    slots: RefCell<(HashMap<String, usize>, Vec<Type>)>,
}

impl<'a> Types<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            slots: RefCell::default(),
        }
    }

    /// Each type that has been named, in the order of the slots.
    pub(super) fn into_named(self) -> Vec<Type> {
        self.slots.into_inner().1
    }

    pub(super) fn name(&self, ty: &Type) -> TokenStream {
        let (slot, arguments) = (self.slot(ty), &self.context.generics.arguments);
        quote!(<__Scope #arguments as __Types>::#slot)
    }

    pub(super) fn slot(&self, ty: &Type) -> syn::Ident {
        let (slots, types) = &mut *self.slots.borrow_mut();
        let slot = *slots
            .entry(ty.to_token_stream().to_string())
            .or_insert_with(|| {
                types.push(ty.clone());
                types.len() - 1
            });
        format_ident!("T{slot}")
    }

    /// The parameters, arguments and predicate of a struct that holds `fields`.
    pub(super) fn generics(&self, fields: &[Field]) -> [TokenStream; 3] {
        let generics = &self.context.generics;
        if fields.is_empty() || !self.context.item.is_generic() {
            return Default::default();
        }
        let arguments = &generics.arguments;
        [
            generics.bare_parameters.clone(),
            generics.names.clone(),
            quote!(__Scope #arguments: __Types,),
        ]
    }

    /// Predicates that every field has `bound`. With `for<..>`, a false one is no error. Each costs
    /// compile time, so a type that is certain to have the trait gets none.
    pub(super) fn all_have(&self, fields: &[Field], bound: TokenStream) -> TokenStream {
        let types = fields
            .iter()
            .filter(|field| !needs::has_common_traits(self.context.item, &field.ty))
            .map(|field| self.name(&field.ty));
        quote!(#(for<'__x> #types: #bound,)*)
    }

    /// `impl Debug` for a struct of `version`'s fields.
    pub(super) fn debug(
        &self,
        ident: &syn::Ident,
        lifetime: TokenStream,
        version: &Version,
    ) -> TokenStream {
        let [parameters, names, scope] = self.generics(&version.fields);
        let bounds = self.all_have(&version.fields, quote!(::core::fmt::Debug));
        let name = ident.unraw().to_string();
        let start = if version.style == Style::Unnamed {
            quote!(debug_tuple)
        } else {
            quote!(debug_struct)
        };
        let fields = version
            .fields
            .iter()
            .map(|Field { member, .. }| match member {
                syn::Member::Named(ident) => {
                    let name = ident.unraw().to_string();
                    quote!(.field(#name, &self.#member))
                }
                syn::Member::Unnamed(_) => quote!(.field(&self.#member)),
            });
        quote! {
            #[automatically_derived]
            impl<#parameters> ::core::fmt::Debug for #ident<#lifetime #names> where #scope #bounds {
                fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    __f.#start(#name)#(#fields)*.finish()
                }
            }
        }
    }
}

/// The user's docs, or else `fallback`.
pub(super) fn docs(docs: &[Attribute], fallback: &str) -> TokenStream {
    if docs.is_empty() {
        quote!(#[doc = #fallback])
    } else {
        quote!(#(#docs)*)
    }
}

/// A struct's fields and where-clause, in the order that its style needs.
///
/// rustdoc shows a field's type as an associated type of `__Scope`, so the field's doc gives the
/// user's own spelling, after `type_prefix`.
pub(super) fn body(
    version: &Version,
    scope: &TokenStream,
    type_prefix: &str,
    field: impl Fn(&Field) -> (TokenStream, TokenStream),
) -> TokenStream {
    let fields = version.fields.iter().map(|it| {
        let (vis, ty) = field(it);
        let type_doc = format!(" Type: `{type_prefix}{}`", spelling(&it.ty));
        let docs = &it.docs;
        let blank_line = (!docs.is_empty()).then(|| quote!(#[doc = ""]));
        let docs = quote!(#(#docs)* #blank_line #[doc = #type_doc]);
        match &it.member {
            syn::Member::Named(name) => quote!(#docs #vis #name: #ty),
            syn::Member::Unnamed(_) => quote!(#docs #vis #ty),
        }
    });
    match version.style {
        Style::Unit => quote!(;),
        Style::Named => quote!(where #scope { #(#fields),* }),
        Style::Unnamed => quote!((#(#fields),*) where #scope;),
    }
}

/// A type as it is usually written: with spaces only between words and after separators.
fn spelling(ty: &Type) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut text = String::new();
    for part in ty.to_token_stream().to_string().split_whitespace() {
        if text.ends_with([',', ';']) || text.ends_with(is_word) && part.starts_with(is_word) {
            text.push(' ');
        }
        text += part;
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_type_is_spelled_as_it_is_usually_written() {
        for text in [
            "BTreeMap<String, Vec<[u8; 4]>>",
            "Cow<'static, str>",
            "<T as Keyed>::Key",
        ] {
            assert_eq!(super::spelling(&syn::parse_str(text).unwrap()), text);
        }
    }
}
