//! The borrowed view of each kind.

use proc_macro2::TokenStream;
use quote::quote;

use super::structs::{self, Types};
use super::{Context, bindings, braces};
use crate::model::Kind;

pub(super) fn definition(types: &Types<'_>, kind: &Kind) -> TokenStream {
    let (view, today) = (&kind.view, kind.today());
    let [parameters, names, scope] = types.generics(&today.fields);
    let body = if today.fields.is_empty() {
        quote!({ pub(in super::super) __event: ::core::marker::PhantomData<&'a ()> })
    } else {
        structs::body(today, &scope, "&", |field| {
            let ty = types.name(&field.ty);
            (quote!(pub), quote!(&'a #ty))
        })
    };
    let docs = structs::docs(&kind.docs, &format!("A view of `{}`.", kind.name));
    let debug = types.debug(view, quote!('_,), today);
    let deref = today.newtype().map(|field| {
        // The payload's type may be private, which only a where-clause is allowed to mention.
        let (slot, arguments) = (types.slot(&field.ty), &types.context.generics.arguments);
        quote! {
            #[automatically_derived]
            impl<#parameters __P> ::core::ops::Deref for #view<'_, #names> where __Scope #arguments: __Types<#slot = __P> {
                type Target = __P;
                fn deref(&self) -> &__P { self.0 }
            }
        }
    });
    quote! {
        #docs
        pub struct #view<'a, #parameters> #body

        #[automatically_derived]
        impl<#parameters> ::core::marker::Copy for #view<'_, #names> where #scope {}

        #[automatically_derived]
        impl<#parameters> ::core::clone::Clone for #view<'_, #names> where #scope {
            fn clone(&self) -> Self { *self }
        }

        #debug
        #deref
    }
}

pub(super) fn impls(context: &Context<'_>) -> TokenStream {
    let module = &context.module;
    let super::Impl {
        parameters,
        where_clause,
        ty,
        ..
    } = &context.generics;
    // A view is also one of any enum that has its own nested in it. A generic enum's are not, since
    // a view without fields does not name the arguments.
    let (outer, bound) = match context.item.is_generic() {
        true => (ty.clone(), None),
        false => (
            quote!(__E),
            Some(quote!(__E: __foldlog::nesting::Holds<#ty>)),
        ),
    };
    let one = |(index, kind): (usize, &Kind)| {
        let (view, today, path) = (&kind.view, kind.today(), context.constructor(kind));
        let names = (!today.fields.is_empty()).then_some(&context.generics.names);
        let pattern = braces(today, bindings("a", today));
        let fields = if today.fields.is_empty() {
            quote!({ __event: ::core::marker::PhantomData })
        } else {
            pattern.clone()
        };
        let of = context.body(|| {
            quote! {
                match <#outer as __foldlog::nesting::Holds<#ty>>::held(__event)? {
                    #path #pattern => ::core::option::Option::Some(#module::#view #fields),
                    _ => ::core::option::Option::None,
                }
            }
        });
        quote! {
            #[automatically_derived]
            impl<#parameters #bound> __foldlog::View<#outer> for #module::#view<'_, #names> #where_clause {
                type Of<'__a> = #module::#view<'__a, #names>;
                const KINDS: ::core::ops::Range<::core::primitive::usize> = __foldlog::nesting::kinds_of_view::<#outer, #ty>(#index);
                #[inline]
                fn of(__event: &#outer) -> ::core::option::Option<Self::Of<'_>> { #of }
            }
        }
    };
    context
        .item
        .indexed_variants()
        .filter(|_| context.item.is_enum())
        .map(one)
        .collect()
}
