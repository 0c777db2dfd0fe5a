//! What an enum needs for its `#[event(nested)]` variants, and to be nested in another.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Type;

use super::probes::probed_event;
use super::{Context, upcast};
use crate::model::Item;

/// `EventSourced::Stored`, which has a place for each nested enum's line besides the enum's own.
pub(super) struct Stored {
    pub ty: TokenStream,
    /// The `Option<Versioned>` inside the variable `__stored`.
    pub own: TokenStream,
}

fn has_nested(context: &Context<'_>) -> bool {
    context.is_valid && context.item.nested().next().is_some()
}

/// `<Type as EventSourced>`.
fn events(ty: &Type) -> TokenStream {
    let ty = probed_event(ty);
    quote!(<#ty as __foldlog::EventSourced>)
}

/// The field of `__Stored` for the nested variant that has this index.
fn place(index: usize) -> syn::Ident {
    format_ident!("nested{index}")
}

pub(super) fn stored(context: &Context<'_>) -> Stored {
    let (versioned, arguments) = (upcast::versioned(context), &context.generics.arguments);
    let (ty, own) = if has_nested(context) {
        (quote!(__Stored #arguments), quote!(__stored.own))
    } else {
        (
            quote!(::core::option::Option<#versioned>),
            quote!((*__stored)),
        )
    };
    Stored { ty, own }
}

/// An expression of type `&[Nested]`.
pub(super) fn schemas(item: &Item) -> TokenStream {
    let each = item.nested().map(|(index, _, ty)| {
        let ty = probed_event(ty);
        quote!(__foldlog::nesting::Nested::of::<#ty>(#index))
    });
    quote!(&[#(#each),*])
}

/// The arms of `Versions::version` for the nested variants.
pub(super) fn read_arms(item: &Item) -> TokenStream {
    let arm = |(index, _, ty)| {
        let (ty, place) = (probed_event(ty), place(index));
        quote!((#index, 1) => __payload.nested::<#ty>(&mut __stored.#place),)
    };
    item.nested().map(arm).collect()
}

/// Statements that upcast a nested enum's line, and emit each of its events inside its variant.
pub(super) fn upcast(context: &Context<'_>) -> TokenStream {
    let one = |(index, kind, ty)| {
        let (inner, place, path) = (events(ty), place(index), context.constructor(kind));
        quote!(#inner::upcast(&mut __stored.#place, &mut |__it| __emit(#path(__it)))?;)
    };
    let nested = context.item.nested().filter(|_| context.is_valid);
    nested.map(one).collect()
}

/// The methods of `EventSourced` whose defaults do not look inside nested variants.
pub(super) fn methods(context: &Context<'_>) -> Option<TokenStream> {
    let (paths, inner): (Vec<_>, Vec<_>) = (context.item.nested())
        .map(|(_, kind, ty)| (context.constructor(kind), events(ty)))
        .unzip();
    has_nested(context).then(|| quote! {
        #[inline]
        fn kind_index(&self) -> ::core::primitive::usize {
            __foldlog::nesting::first_kind_index(self) + match self { #(#paths(__it) => #inner::kind_index(__it),)* _ => 0 }
        }
        #[inline]
        fn inner_kind(&self) -> ::core::option::Option<__foldlog::nesting::StoredKind<'_>> {
            match self {
                #(#paths(__it) => ::core::option::Option::Some(__foldlog::nesting::stored_kind(#inner::event(__it))),)*
                _ => ::core::option::Option::None,
            }
        }
        #[inline]
        fn find_enum<__X: 'static>(&self) -> ::core::option::Option<&__X> {
            __foldlog::nesting::downcast(self).or_else(|| match self {
                #(#paths(__it) => __foldlog::EventSourced::find_enum(#inner::event(__it)),)*
                _ => ::core::option::Option::None,
            })
        }
    })
}

/// `impl Holds`, which says whose views the enum takes, and the struct `__Stored` if it needs one.
pub(super) fn items(context: &Context<'_>) -> TokenStream {
    let super::Impl {
        parameters,
        where_clause,
        arguments,
        ty,
        ..
    } = &context.generics;
    if context.item.nested().next().is_none() {
        return quote! {
            impl<#parameters> __foldlog::nesting::Holds<#ty> for #ty #where_clause {
                const FIRST_KIND: ::core::primitive::usize = 0;
                #[inline]
                fn held(&self) -> ::core::option::Option<&Self> { ::core::option::Option::Some(self) }
            }
        };
    }
    let first_kind = match context.is_valid {
        true => quote!(__foldlog::nesting::first_kind_of::<Self, __X>()),
        false => quote!(0),
    };
    let (places, inner): (Vec<_>, Vec<_>) = (context.item.nested())
        .map(|(index, _, ty)| (place(index), events(ty)))
        .unzip();
    let versioned = upcast::versioned(context);
    let stored = context.is_valid.then(|| quote! {
        pub struct __Stored<#parameters> #where_clause {
            own: ::core::option::Option<#versioned>,
            #(#places: #inner::Stored,)*
        }

        impl<#parameters> ::core::default::Default for __Stored #arguments #where_clause {
            #[inline]
            fn default() -> Self {
                Self { own: ::core::option::Option::None, #(#places: ::core::default::Default::default(),)* }
            }
        }
    });
    // A derive cannot see what is nested further in. So this impl is for every enum, and its
    // constant fails the build for one that is not there.
    quote! {
        impl<#parameters __X: __foldlog::EventSourced> __foldlog::nesting::Holds<__X> for #ty #where_clause {
            const FIRST_KIND: ::core::primitive::usize = #first_kind;
            #[inline]
            fn held(&self) -> ::core::option::Option<&__X> {
                let _ = <Self as __foldlog::nesting::Holds<__X>>::FIRST_KIND;
                __foldlog::EventSourced::find_enum(self)
            }
        }

        #stored
    }
}
