//! Private copies of the user's fields for serde to derive on, so that its attributes work as they
//! do in serde.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{Ident, LitStr, Member};

use super::Context;
use super::needs::{self, Need};
use super::probes::{probed, probed_value};
use crate::model::{Absent, Field, Kind, Style, With};

fn quoted(tokens: &impl ToTokens) -> LitStr {
    LitStr::new(&tokens.to_token_stream().to_string(), tokens.span())
}

/// `self` as a value that serializes as its fields, without a tag. It needs [`written`].
pub(super) fn payload(context: &Context<'_>) -> TokenStream {
    let names = &context.generics.names;
    probed_value(&quote!(__Payload<'_, #names>), quote!(__Payload(self)))
}

/// The function that calls a field's `skip_serializing_if`, so that a wrong one is wrong in one
/// place. It needs [`written`].
pub(super) fn skip_test(context: &Context<'_>, kind: &Kind, field: &Field) -> TokenStream {
    let (name, names) = (skip_test_name(kind, field), &context.generics.names);
    quote!(#name::<#names>)
}

fn skip_test_name(kind: &Kind, field: &Field) -> Ident {
    let index = kind
        .today()
        .fields
        .iter()
        .take_while(|other| other.member != field.member)
        .count();
    format_ident!("__skip_{}_{}", index, kind.ident, span = Span::call_site())
}

fn skip_tests(context: &Context<'_>, kind: &Kind) -> TokenStream {
    let super::Impl {
        parameters,
        where_clause,
        ..
    } = &context.generics;
    let one = |field: &Field| {
        let (test, ty) = (field.wire.skip_if.as_ref()?, &field.ty);
        let (name, value) = (
            skip_test_name(kind, field),
            Ident::new("__value", test.span()),
        );
        Some(quote! {
            #[inline]
            fn #name<#parameters>(#value: &#ty) -> ::core::primitive::bool #where_clause { #test(#value) }
        })
    };
    kind.today().fields.iter().filter_map(one).collect()
}

/// The type of [`payload`], and the copy of today's fields that writes it.
pub(super) fn written(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    let with = |with: &With| {
        with.serialize
            .as_ref()
            .map(quoted)
            .map(|path| quote!(#[serde(serialize_with = #path)]))
    };
    let fields = |kind: &Kind| {
        let version = kind.today();
        let fields = version.fields.iter().map(|field| {
            let Field {
                member, ty, wire, ..
            } = field;
            let (written, with) = (&wire.written, with(&wire.with));
            let skip_if = wire
                .skip_if
                .iter()
                .map(|_| quoted(&skip_test(context, kind, field)));
            let placing = match member {
                _ if wire.skipped => quote!(skip),
                _ if wire.flatten => quote!(flatten),
                _ => quote!(rename = #written),
            };
            let name = matches!(member, Member::Named(_)).then(|| quote!(#member:));
            quote!(#[serde(#placing #(, skip_serializing_if = #skip_if)*)] #with #name #ty)
        });
        match version.style {
            Style::Unit => quote!(),
            Style::Named => quote!({ #(#fields),* }),
            Style::Unnamed => quote!((#(#fields),*)),
        }
    };
    let super::Impl {
        parameters,
        where_clause: declared,
        names,
        ty,
        ..
    } = &context.generics;
    // serde takes these fields from the user's type, not through the probed alias. So their traits
    // are assumed here, and asked for only where the payload is used. With `for<..>` before it, a
    // bound that is false is no error.
    let assumed = needs::to_probe(item).filter(|(_, need)| *need == Need::Serialize);
    let assumed = assumed.map(|(ty, _)| ty);
    let where_clause = quote!(#declared #(#assumed: for<'__x> __foldlog::serde::Serialize,)*);
    let definition = if item.is_enum() {
        let variants = item.variants().map(|kind| {
            let (ident, with, fields) = (&kind.ident, with(&kind.today().with), fields(kind));
            quote!(#with #ident #fields)
        });
        quote!(#[serde(untagged)] enum __Written<#parameters> #where_clause { #(#variants),* })
    } else {
        let fields = fields(&item.kinds[0]);
        quote!(struct __Written<#parameters> #where_clause #fields)
    };
    let (remote, name) = (quoted(&item.ident), item.ident.to_string());
    let skip_tests = item.variants().map(|kind| skip_tests(context, kind));
    quote! {
        #(#skip_tests)*

        #[derive(__foldlog::serde::Serialize)]
        #[serde(crate = "__foldlog::serde", remote = #remote, rename = #name, bound = "")]
        #definition

        struct __Payload<'__a, #parameters>(&'__a #ty) #declared;

        impl<#parameters> __foldlog::serde::Serialize for __Payload<'_, #names> #where_clause {
            #[inline]
            fn serialize<__S: __foldlog::serde::Serializer>(&self, __serializer: __S) -> ::core::result::Result<__S::Ok, __S::Error> {
                __Written::serialize(self.0, __serializer)
            }
        }
    }
}

/// A struct called `ident` that deserializes `fields`, and the member of it that holds each.
pub(super) fn read<'f>(
    context: &Context<'_>,
    ident: &Ident,
    style: Style,
    fields: impl IntoIterator<Item = &'f Field>,
) -> (TokenStream, Vec<Member>) {
    let item = context.item;
    let super::Impl {
        parameters,
        where_clause,
        names,
        ty: item_ty,
        ..
    } = &context.generics;
    let (mut definitions, mut members, mut helpers) = (Vec::new(), Vec::new(), quote!());
    let fields = Vec::from_iter(fields);
    let is_newtype = style == Style::Unnamed && fields.len() == 1;
    for (index, Field { ty, wire, .. }) in fields.into_iter().enumerate() {
        let (name, aliases) = (&wire.name, &wire.aliases);
        let mut keys = vec![match style {
            _ if wire.skipped => quote!(skip),
            _ if wire.flatten => quote!(flatten),
            _ => quote!(rename = #name #(, alias = #aliases)*),
        }];
        keys.extend(
            wire.with
                .deserialize
                .as_ref()
                .map(quoted)
                .map(|path| quote!(deserialize_with = #path)),
        );
        keys.extend(match &wire.absent {
            // serde ignores a newtype's default, but refuses one in the transparent struct below.
            _ if is_newtype => None,
            Absent::Error => None,
            Absent::Default => Some(quote!(default)),
            Absent::Call(function) => Some(quoted(function)).map(|path| quote!(default = #path)),
            Absent::Container(member, function) => {
                let helper = format_ident!("{ident}_{index}");
                let function = function.as_ref().map_or(quote!(::core::default::Default::default), ToTokens::to_token_stream);
                helpers.extend(quote!(fn #helper<#parameters>() -> #ty #where_clause { let __all: #item_ty = #function(); __all.#member }));
                Some(quoted(&quote!(#helper::<#names>))).map(|path| quote!(default = #path))
            }
        });
        let member = if style == Style::Unnamed {
            Member::from(index)
        } else {
            Member::Named(format_ident!("__{index}", span = ty.span()))
        };
        let name = (style != Style::Unnamed).then(|| quote!(#member:));
        let ty = probed(ty);
        definitions.push(quote!(#[serde(#(#keys),*)] #name #ty));
        members.push(member);
    }
    let container = match style {
        _ if is_newtype => quote!(transparent),
        Style::Unnamed => quote!(rename = "of the event's values"),
        _ => {
            let expecting = "the event's fields";
            let deny = item.denies_unknown.then(|| quote!(deny_unknown_fields));
            quote!(expecting = #expecting, #deny)
        }
    };
    if item.is_generic() {
        let name = (style != Style::Unnamed).then(|| quote!(__parameters:));
        definitions
            .push(quote!(#[serde(skip)] #name ::core::marker::PhantomData<fn() -> #item_ty>));
    }
    let body = if style == Style::Unnamed {
        quote!((#(#definitions),*) #where_clause;)
    } else {
        quote!(#where_clause { #(#definitions),* })
    };
    let definition = quote! {
        #helpers
        #[derive(__foldlog::serde::Deserialize)]
        #[serde(crate = "__foldlog::serde", bound = "", #container)]
        pub struct #ident<#parameters> #body
    };
    (definition, members)
}

/// The impls of serde's traits, given the body of `serialize`.
pub(super) fn serde_impls(context: &Context<'_>, serialize: TokenStream) -> TokenStream {
    let super::Impl {
        parameters,
        where_clause,
        ty,
        ..
    } = &context.generics;
    let serialize = context.body(|| serialize);
    quote! {
        #[automatically_derived]
        impl<#parameters> __foldlog::serde::Serialize for #ty #where_clause {
            fn serialize<__S: __foldlog::serde::Serializer>(&self, __serializer: __S) -> ::core::result::Result<__S::Ok, __S::Error> {
                #serialize
            }
        }

        #[automatically_derived]
        impl<'de, #parameters> __foldlog::serde::Deserialize<'de> for #ty #where_clause {
            fn deserialize<__D: __foldlog::serde::Deserializer<'de>>(__deserializer: __D) -> ::core::result::Result<Self, __D::Error> {
                __foldlog::json::nested::deserialize(__deserializer)
            }
        }
    }
}
