//! The generated module: `Kind`, `Versioned`, each version's struct and each view.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::Visibility;
use syn::ext::IdentExt;

use super::structs::{Types, body, docs};
use super::{Context, needs, view};
use crate::model::{Field, Item, Kind, Role, Version};

/// The module, and the impl that tells it the user's types.
pub(super) fn emit(context: &Context<'_>) -> (TokenStream, TokenStream) {
    let item = context.item;
    let types = Types::new(context);
    let versions: Vec<_> = item
        .on_wire()
        .flat_map(|kind| {
            kind.versions
                .iter()
                .map(|version| version_struct(&types, kind, version))
        })
        .collect();
    let views: Vec<_> = item
        .variants()
        .filter(|_| item.is_enum())
        .map(|kind| view::definition(&types, kind))
        .collect();
    let (kind, versioned) = (kind_enum(context), versioned_enum(&types));

    let types = types.into_named();
    let slots: Vec<_> = (0..types.len())
        .map(|slot| format_ident!("T{slot}"))
        .collect();
    let (vis, module, path, parent) = (&item.vis, &item.module, &context.module, parent(item));
    let super::Impl {
        parameters,
        bare_parameters,
        arguments,
        declared,
        ..
    } = &context.generics;
    let type_parameters = item
        .generics
        .type_params()
        .map(|parameter| &parameter.ident);
    let doc = format!("The kinds, views and versions of `{}`.", item.ident.unraw());
    let definition = quote! {
        #[allow(
            dead_code, non_camel_case_types, non_snake_case, private_bounds, private_interfaces, unreachable_pub,
            unused_lifetimes, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery, rustdoc::broken_intra_doc_links
        )]
        mod #parent {
            #[doc = #doc]
            pub mod #module {
                // Private to the user's module, since a public impl could not name a private type.
                pub(in super::super) struct __Scope<#bare_parameters>(#(::core::marker::PhantomData<#type_parameters>),*);
                pub(in super::super) trait __Types { #(type #slots;)* }

                #kind
                #versioned
                #(#versions)*
                #(#views)*
            }
        }

        #[allow(unreachable_pub, unused_imports)]
        #vis use #parent::#module;
    };
    let scope = quote! {
        impl<#parameters> #path::__Types for #path::__Scope #arguments where #declared {
            #(type #slots = #types;)*
        }
    };
    (definition, scope)
}

/// The private module around the generated one. Impls go through it, so that if the generated
/// module's name is taken, the one import fails and not every path.
pub(super) fn parent(item: &Item) -> syn::Ident {
    format_ident!(
        "__foldlog_{}",
        item.ident,
        span = proc_macro2::Span::call_site()
    )
}

fn version_struct(types: &Types<'_>, kind: &Kind, version: &Version) -> TokenStream {
    let ident = &version.ident;
    let [parameters, names, scope] = types.generics(&version.fields);
    let is_enum = types.context.item.is_enum();
    let body = body(version, &scope, "", |field| {
        (
            if is_enum {
                quote!(pub)
            } else {
                from_inside(&field.vis)
            },
            types.name(&field.ty),
        )
    });
    let doc = format!("Version {} of `{}`.", version.number, kind.name);
    let debug = types.debug(ident, quote!(), version);
    let (clone, eq) = (
        types.all_have(&version.fields, quote!(::core::clone::Clone)),
        types.all_have(&version.fields, quote!(::core::cmp::PartialEq)),
    );
    let members: Vec<_> = version.fields.iter().map(|field| &field.member).collect();
    // Left to inference, a type that only equals another type, as `jiff::Span` does, is an error.
    let compared = version.fields.iter().map(|field| {
        match needs::has_common_traits(types.context.item, &field.ty) {
            true => quote!(::core::cmp::PartialEq),
            false => {
                let ty = types.name(&field.ty);
                quote!(<#ty as ::core::cmp::PartialEq>)
            }
        }
    });
    quote! {
        #[doc = #doc]
        pub struct #ident<#parameters> #body

        #debug

        #[automatically_derived]
        impl<#parameters> ::core::clone::Clone for #ident<#names> where #scope #clone {
            fn clone(&self) -> Self {
                Self { #(#members: ::core::clone::Clone::clone(&self.#members)),* }
            }
        }

        #[automatically_derived]
        impl<#parameters> ::core::cmp::PartialEq for #ident<#names> where #scope #eq {
            fn eq(&self, __other: &Self) -> ::core::primitive::bool {
                true #(&& #compared::eq(&self.#members, &__other.#members))*
            }
        }
    }
}

/// The same visibility, as it must be written two modules further in.
fn from_inside(vis: &Visibility) -> TokenStream {
    match vis {
        Visibility::Restricted(it) if it.path.segments[0].ident == "super" => {
            let path = &it.path;
            quote!(pub(in super::super::#path))
        }
        Visibility::Restricted(it) if it.path.is_ident("self") => quote!(pub(in super::super)),
        Visibility::Inherited => quote!(pub(in super::super)),
        vis => vis.to_token_stream(),
    }
}

fn kind_enum(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    let idents: Vec<_> = item.variants().map(|kind| &kind.ident).collect();
    let docs = item
        .variants()
        .map(|kind| docs(&kind.docs, &format!("`{}`.", kind.name)));
    let names = item.variants().map(|kind| &kind.name);
    let versions = item.variants().map(|kind| kind.today().number);
    let known = item
        .variants()
        .filter(|kind| !matches!(kind.role, Role::Unknown))
        .map(|kind| &kind.ident);
    let doc = format!("One value for each variant of `{}`.", item.ident.unraw());
    quote! {
        #[doc = #doc]
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::marker::Copy, ::core::cmp::PartialEq, ::core::cmp::Eq, ::core::cmp::PartialOrd, ::core::cmp::Ord, ::core::hash::Hash)]
        pub enum Kind { #(#docs #idents),* }

        impl Kind {
            /// Every kind that this build writes, in the enum's order.
            pub const ALL: &'static [Self] = &[#(Self::#known),*];

            /// The name on the wire. The `unknown` variant has none, and gives its own.
            pub const fn name(self) -> &'static ::core::primitive::str {
                match self { #(Self::#idents => #names),* }
            }

            /// The version that this build writes.
            pub const fn version(self) -> ::core::primitive::u32 {
                match self { #(Self::#idents => #versions),* }
            }
        }

        #[automatically_derived]
        impl ::core::fmt::Display for Kind {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __f.pad(self.name())
            }
        }
    }
}

fn versioned_enum(types: &Types<'_>) -> TokenStream {
    let item = types.context.item;
    let all_fields: Vec<Field> = item.all_fields().take(1).cloned().collect();
    let [parameters, names, scope] = types.generics(&all_fields);
    let mut variants = Vec::new();
    for kind in &item.kinds {
        if let (Role::Unknown, Some(field)) = (&kind.role, kind.today().fields.first()) {
            variants.push((
                &kind.ident,
                types.name(&field.ty),
                "A kind that this build does not know.".into(),
            ));
            continue;
        }
        for version in &kind.versions {
            let (ident, [_, names, _]) = (&version.ident, types.generics(&version.fields));
            variants.push((
                ident,
                quote!(#ident<#names>),
                format!("Version {} of `{}`.", version.number, kind.name),
            ));
        }
    }
    let idents: Vec<_> = variants.iter().map(|(ident, ..)| ident).collect();
    let payloads: Vec<_> = variants.iter().map(|(_, ty, _)| ty).collect();
    let docs = variants.iter().map(|(.., doc): &(_, _, String)| doc);
    let doc = format!(
        "Every version of `{}` that was ever written.",
        item.ident.unraw()
    );
    quote! {
        #[doc = #doc]
        pub enum Versioned<#parameters> where #scope { #(#[doc = #docs] #idents(#payloads)),* }

        #[automatically_derived]
        impl<#parameters> ::core::fmt::Debug for Versioned<#names> where #scope #(for<'__x> #payloads: ::core::fmt::Debug,)* {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match *self { #(Self::#idents(ref __it) => ::core::fmt::Debug::fmt(__it, __f)),* }
            }
        }
    }
}
