//! Spells the parts of foldlog's `Shape`, for today's types and for locked ones.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::locked::{Fallback, Tagging};

pub(super) struct Enum<'a> {
    pub tagging: &'a Tagging,
    pub numeric_tag: bool,
    pub version_key: Option<&'a String>,
    pub fallback: &'a Fallback,
    pub denies_unknown: bool,
}

pub(super) struct Variant<'a> {
    pub name: &'a str,
    pub aliases: &'a [String],
    pub untagged: bool,
    pub retired: bool,
}

pub(super) struct Version<'a> {
    pub unit: bool,
    pub later: &'a [(String, u32)],
    pub origins: &'a [(String, Option<String>)],
    pub adds_keyless: bool,
}

pub(super) struct Field<'a> {
    pub name: &'a str,
    pub aliases: &'a [String],
    pub default: Option<&'a String>,
    pub flatten: bool,
}

impl Enum<'_> {
    pub(super) fn of(self, variants: impl Iterator<Item = TokenStream>) -> TokenStream {
        let tagging = match self.tagging {
            Tagging::Flat(tag) => quote!(Flat { tag: #tag }),
            Tagging::Adjacent(tag, content) => quote!(Adjacent { tag: #tag, content: #content }),
            Tagging::External => quote!(External),
            Tagging::Untagged => quote!(Untagged),
            Tagging::Bare => quote!(Bare),
        };
        let fallback = match self.fallback {
            Fallback::Error => quote!(Error),
            Fallback::Unknown => quote!(Unknown),
            Fallback::Other(index) => quote!(Other(#index)),
        };
        let (version_key, denies_unknown) = (option(self.version_key), self.denies_unknown);
        let numeric_tag = self.numeric_tag;
        quote!(__foldlog::shape::Enum {
            tagging: __foldlog::shape::Tagging::#tagging,
            numeric_tag: #numeric_tag,
            version_key: #version_key,
            variants: &[#(#variants),*],
            fallback: __foldlog::shape::Fallback::#fallback,
            denies_unknown: #denies_unknown,
        })
    }
}

impl Variant<'_> {
    pub(super) fn of(self, versions: impl Iterator<Item = TokenStream>) -> TokenStream {
        let Self {
            name,
            aliases,
            untagged,
            retired,
        } = self;
        quote!(__foldlog::shape::Variant {
            name: #name,
            aliases: &[#(#aliases),*],
            versions: &[#(#versions),*],
            untagged: #untagged,
            retired: #retired,
        })
    }
}

impl Version<'_> {
    pub(super) fn of(self, shape: TokenStream) -> TokenStream {
        let (unit, adds_keyless) = (self.unit, self.adds_keyless);
        let later = self.later.iter().map(|(key, since)| quote!((#key, #since)));
        let origins = self.origins.iter().map(|(key, was)| {
            let was = option(was.as_ref());
            quote!((#key, #was))
        });
        if !unit && !adds_keyless && self.later.is_empty() && self.origins.is_empty() {
            return quote!(__foldlog::shape::Version { shape: #shape, ..__foldlog::shape::PLAIN_VERSION });
        }
        quote!(__foldlog::shape::Version {
            shape: #shape,
            unit: #unit,
            later: &[#(#later),*],
            origins: &[#(#origins),*],
            adds_keyless: #adds_keyless,
        })
    }
}

impl Field<'_> {
    pub(super) fn of(self, shape: TokenStream) -> TokenStream {
        let Self {
            name,
            aliases,
            default,
            flatten,
        } = self;
        let aliases = (!aliases.is_empty()).then(|| quote!(aliases: &[#(#aliases),*],));
        let default = default.map(|it| quote!(default: ::core::option::Option::Some(#it),));
        let flatten = flatten.then(|| quote!(flatten: true,));
        quote!(__foldlog::shape::Field {
            name: #name,
            shape: #shape,
            #aliases #default #flatten
            ..__foldlog::shape::PLAIN_FIELD
        })
    }
}

/// An expression of type `&Shape`.
pub(super) fn structure(
    fields: impl Iterator<Item = TokenStream>,
    denies_unknown: bool,
) -> TokenStream {
    quote!(&__foldlog::shape::Shape::Struct(__foldlog::shape::Struct {
        fields: &[#(#fields),*],
        denies_unknown: #denies_unknown,
    }))
}

pub(super) fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}
