//! `impl EventSourced` and serde's traits, for an envelope.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::probes::probed_event;
use super::{Context, key_checks, lock, serde_copy, shape};
use crate::model::Style;

pub(super) fn emit(context: &Context<'_>, event: usize) -> TokenStream {
    let item = context.item;
    let super::Impl {
        parameters,
        where_clause,
        arguments,
        ty,
        ..
    } = &context.generics;
    let today = item.kinds[0].today();
    let (member, event_ty) = (&today.fields[event].member, &today.fields[event].ty);
    let event_ty = probed_event(event_ty);
    let inner = quote!(<#event_ty as __foldlog::EventSourced>);
    let own = || {
        today
            .fields
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != event)
            .map(|(_, field)| field)
    };

    let header_ident = format_ident!("__Header");
    let (header, members) = serde_copy::read(context, &header_ident, Style::Named, own());
    let parameters_too = item
        .is_generic()
        .then(|| quote!(__parameters: ::core::marker::PhantomData));
    let written = serde_copy::written(context);
    let serde_copies = context.is_valid.then(|| quote! {
        #header
        #written

        impl<#parameters> ::core::clone::Clone for __Header #arguments #where_clause {
            fn clone(&self) -> Self {
                Self { #(#members: ::core::clone::Clone::clone(&self.#members),)* #parameters_too }
            }
        }
    });
    let stored = if context.is_valid {
        quote!((::core::option::Option<__Header #arguments>, #inner::Stored))
    } else {
        quote!(())
    };

    let schema = if context.is_valid {
        let hole = quote!(__foldlog::schema::Envelope::HOLE);
        let shape = shape::structure(item, today, |index, field| {
            if index == event {
                hole.clone()
            } else {
                shape::of_field(item, field)
            }
        });
        let on_wire = today.fields[..event]
            .iter()
            .filter(|field| !field.wire.skipped)
            .count();
        let lock = lock::of_envelope(item, &inner);
        quote!(&__foldlog::schema::Schema {
            envelope: ::core::option::Option::Some(__foldlog::schema::Envelope { shape: #shape, event: #on_wire, inner: #inner::SCHEMA }),
            lock: #lock,
            ..*#inner::SCHEMA
        })
    } else {
        quote!(#inner::SCHEMA)
    };
    let key_checks = key_checks::inline(context);
    let reader = if today.fields[event].wire.flatten {
        quote!(read_flattened)
    } else {
        quote!(read_nested)
    };
    let read = context.body(|| quote!(#key_checks __foldlog::json::envelope::#reader::<Self, _, #event_ty, __A>(__route, __map, __stored)));
    let own_members = own().map(|field| &field.member);
    let upcast = context.body(|| {
        quote! {
            __foldlog::json::envelope::upcast::<_, #event_ty>(__stored, |__header, __event| {
                __emit(Self { #(#own_members: __header.#members,)* #member: __event })
            })
        }
    });
    let impl_header = context
        .generics
        .header(quote!(__foldlog::EventSourced for #ty));
    let payload = serde_copy::payload(context);
    let serde = serde_copy::serde_impls(
        context,
        quote!(#key_checks __foldlog::serde::Serialize::serialize(&#payload, __serializer)),
    );
    quote! {
        #impl_header {
            type Event = #inner::Event;
            type Kind = #inner::Kind;
            type Stored = #stored;
            const SCHEMA: &'static __foldlog::schema::Schema = #schema;

            #[inline]
            fn event(&self) -> &Self::Event { #inner::event(&self.#member) }
            #[inline]
            fn kind(&self) -> Self::Kind { #inner::kind(&self.#member) }
            #[inline]
            fn kind_index(&self) -> ::core::primitive::usize { #inner::kind_index(&self.#member) }
            #[inline]
            fn variant_index(&self) -> ::core::primitive::usize { #inner::variant_index(&self.#member) }
            #[inline]
            fn as_unknown(&self) -> ::core::option::Option<&__foldlog::Unknown> { #inner::as_unknown(&self.#member) }
            #[inline]
            fn read<'de, __A: __foldlog::serde::de::MapAccess<'de>>(__route: &__foldlog::schema::Route<'_>, __map: __A, __stored: &mut Self::Stored)
                -> ::core::result::Result<(), __A::Error> { #read }
            #[inline]
            fn upcast(__stored: &mut Self::Stored, __emit: &mut impl ::core::ops::FnMut(Self)) -> ::core::result::Result<(), __foldlog::UpcastError> {
                #upcast
            }
        }

        #serde
        #serde_copies
    }
}
