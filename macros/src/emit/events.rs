//! `impl EventSourced` and serde's traits, for an enum or a struct with versions.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::probes::{probed, probed_value};
use super::{Context, braces, constant, key_checks, lock, nested, serde_copy, shape};
use crate::model::{Absent, Field, Layout, Role, Style, Version, Wire};

pub(super) fn emit(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    let ty = &context.generics.ty;
    let module = &context.module;
    let nested::Stored { ty: stored, own } = nested::stored(context);
    let (nested_methods, nested_items, upcast_nested) = (
        nested::methods(context),
        nested::items(context),
        nested::upcast(context),
    );
    let layout = match item.layout {
        Layout::Adjacent { .. } => quote!(__foldlog::json::adjacent),
        Layout::External => quote!(__foldlog::json::external),
        _ => quote!(__foldlog::json::flat),
    };
    let (indices, kinds): (Vec<_>, Vec<_>) = item.indexed_variants().unzip();
    let paths: Vec<_> = kinds.iter().map(|kind| context.constructor(kind)).collect();
    let idents = kinds.iter().map(|kind| &kind.ident);
    let kind =
        context.body(|| quote!(match *self { #(#paths { .. } => #module::Kind::#idents),* }));
    let variant_index = context.body(|| quote!(match *self { #(#paths { .. } => #indices),* }));
    let unknown = item.unknown().filter(|_| context.is_valid);
    let as_unknown = unknown.map(|kind| {
        let (path, ty) = (
            context.constructor(kind),
            probed(&kind.today().fields[0].ty),
        );
        quote!(#path(__it) => ::core::option::Option::Some::<&#ty>(__it),)
    });
    let schema = schema(context);
    let key_checks = key_checks::inline(context);
    let read =
        context.body(|| quote!(#key_checks #layout::read::<Self, __A>(__route, __map, __stored)));
    let header = context
        .generics
        .header(quote!(__foldlog::EventSourced for #ty));
    let payload = serde_copy::payload(context);
    let serde = serde_copy::serde_impls(
        context,
        quote! {
            #key_checks
            match __foldlog::EventSourced::as_unknown(self) {
                ::core::option::Option::Some(__it) => __foldlog::serde::Serialize::serialize(__it, __serializer),
                ::core::option::Option::None => #layout::write(self, #payload, __serializer),
            }
        },
    );
    let serde_copies = context.is_valid.then(|| {
        let (written, versions) = (serde_copy::written(context), versions(context));
        quote!(#written #versions)
    });
    quote! {
        #header {
            type Event = Self;
            type Kind = #module::Kind;
            type Stored = #stored;
            const SCHEMA: &'static __foldlog::schema::Schema = #schema;

            #[inline]
            fn event(&self) -> &Self { self }
            #[inline]
            fn kind(&self) -> #module::Kind { #kind }
            #[inline]
            fn variant_index(&self) -> ::core::primitive::usize { #variant_index }
            #nested_methods
            #[inline]
            fn as_unknown(&self) -> ::core::option::Option<&__foldlog::Unknown> {
                match self { #as_unknown _ => ::core::option::Option::None }
            }
            #[inline]
            fn read<'de, __A: __foldlog::serde::de::MapAccess<'de>>(__route: &__foldlog::schema::Route<'_>, __map: __A, __stored: &mut #stored)
                -> ::core::result::Result<(), __A::Error> { #read }
            #[inline]
            fn upcast(__stored: &mut #stored, __emit: &mut impl ::core::ops::FnMut(Self)) -> ::core::result::Result<(), __foldlog::UpcastError> {
                #upcast_nested
                match #own.take() {
                    ::core::option::Option::Some(__it) => __it.__upcast(0, __emit),
                    ::core::option::Option::None => ::core::result::Result::Ok(()),
                }
            }
        }

        #nested_items
        #serde
        #serde_copies
    }
}

fn schema(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    if !context.is_valid {
        return quote!(&__foldlog::schema::Schema::STAND_IN);
    }
    let (kinds, lock) = (shape::kinds(item), lock::constant(item));
    let nested = nested::schemas(item);
    let tagged = item.on_wire().filter(|kind| !kind.is_untagged());
    let arms = tagged.enumerate().map(|(index, kind)| {
        let names = kind.names();
        let pattern = if item.is_enum() {
            quote!(#(#names)|*)
        } else {
            quote!(_)
        };
        quote!(#pattern => ::core::option::Option::Some(#index),)
    });
    let quoted_version_key = format!("\"{}\"", item.version_key);
    quote!(&__foldlog::schema::Schema {
        kinds: &#kinds,
        find: |__name| match __name { #(#arms)* _ => ::core::option::Option::None },
        quoted_version_key: #quoted_version_key,
        nested: #nested,
        envelope: ::core::option::Option::None,
        lock: #lock,
    })
}

/// `impl Versions`, which reads each version's struct.
fn versions(context: &Context<'_>) -> TokenStream {
    let (item, ty) = (context.item, &context.generics.ty);
    let module = &context.module;
    let nested::Stored { ty: stored, own } = nested::stored(context);
    let (mut serde_copies, mut arms) = (quote!(), nested::read_arms(item));
    for (index, kind) in item
        .on_wire()
        .enumerate()
        .filter(|(_, kind)| !kind.is_nested)
    {
        for version in &kind.versions {
            let (ident, number) = (&version.ident, version.number);
            let (serde_copy, read, values) = read_version(context, version);
            let fields = braces(version, values);
            serde_copies.extend(serde_copy);
            arms.extend(quote!((#index, #number) => #read.map(|__it| #own = ::core::option::Option::Some(#module::Versioned::#ident(#module::#ident #fields))),));
        }
    }
    let fallback = item.kinds.iter().find_map(|kind| {
        let (variant, version) = (&kind.ident, &kind.today().ident);
        match kind.role {
            Role::Unknown => {
                let copy = quote!(::core::clone::Clone::clone(__unknown));
                let copy = probed_value(&kind.today().fields[0].ty, copy);
                Some(quote!(#module::Versioned::#variant(#copy)))
            }
            Role::Other => Some(quote!(#module::Versioned::#version(#module::#version))),
            _ => None,
        }
    });
    let fallback = constant::option(fallback);
    let expecting = item
        .expecting
        .as_ref()
        .map(|text| quote!(const EXPECTING: &'static ::core::primitive::str = #text;));
    let header = context
        .generics
        .header(quote!(__foldlog::json::payload::Versions for #ty));
    quote! {
        #serde_copies

        #header {
            #[inline]
            fn version<'de, __P: __foldlog::json::payload::Payload<'de>>(__kind: ::core::primitive::usize, __version: ::core::primitive::u32, __payload: __P, __stored: &mut #stored)
                -> ::core::result::Result<(), __P::Error>
            {
                match (__kind, __version) {
                    #arms
                    _ => ::core::result::Result::Err(__foldlog::json::payload::misrouted()),
                }
            }

            #expecting

            fn fallback(__unknown: &__foldlog::Unknown, __stored: &mut #stored) { #own = #fallback; }
        }
    }
}

/// Any struct that reading needs, the call that reads `__payload`, and each field's place in `__it`.
fn read_version(
    context: &Context<'_>,
    version: &Version,
) -> (TokenStream, TokenStream, Vec<TokenStream>) {
    let (ident, arguments) = (
        format_ident!("__{}", version.ident),
        &context.generics.arguments,
    );
    if version.with.deserialize.is_some() {
        // As in serde, the function returns the variant's one field, or a tuple of them all.
        let types = version.fields.iter().map(|field| &field.ty);
        let wire = Wire {
            name: String::new(),
            written: String::new(),
            aliases: Vec::new(),
            absent: Absent::Error,
            flatten: false,
            skipped: false,
            skip_if: None,
            with: version.with.clone(),
        };
        let all = Field {
            member: 0.into(),
            ty: syn::parse_quote!((#(#types),*)),
            vis: syn::Visibility::Inherited,
            docs: Vec::new(),
            opaque: false,
            wire,
        };
        let (serde_copy, _) = serde_copy::read(context, &ident, Style::Unnamed, [&all]);
        let values = match version.fields.len() {
            1 => vec![quote!(__it.0)],
            count => (0..count)
                .map(syn::Index::from)
                .map(|index| quote!((__it.0).#index))
                .collect(),
        };
        return (
            serde_copy,
            quote!(__payload.value::<#ident #arguments>()),
            values,
        );
    }
    if version.fields.is_empty() && version.style != Style::Unnamed {
        let empty = if context.item.denies_unknown {
            quote!(StrictlyEmpty)
        } else {
            quote!(Empty)
        };
        return (
            quote!(),
            quote!(__payload.fields::<__foldlog::json::payload::#empty>()),
            Vec::new(),
        );
    }
    if let Some(Field { ty, wire, .. }) = version.newtype()
        && wire.with.deserialize.is_none()
        && !wire.skipped
    {
        let ty = probed(ty);
        return (
            quote!(),
            quote!(__payload.value::<#ty>()),
            vec![quote!(__it)],
        );
    }
    let (serde_copy, members) = serde_copy::read(context, &ident, version.style, &version.fields);
    let method = if version.style == Style::Unnamed {
        quote!(value)
    } else {
        quote!(fields)
    };
    (
        serde_copy,
        quote!(__payload.#method::<#ident #arguments>()),
        members.iter().map(|member| quote!(__it.#member)).collect(),
    )
}
