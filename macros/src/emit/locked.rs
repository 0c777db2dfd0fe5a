//! The shapes of a lock file, as constants.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::constant;
use crate::locked::{Enum, Field, Shape, Variant, Version};

/// An expression of type `&Shape`.
pub(super) fn shape(locked: &Shape) -> TokenStream {
    let variant = match locked {
        Shape::Leaf(name) => {
            let name = format_ident!("{name}");
            quote!(#name)
        }
        Shape::Int {
            signed,
            bits,
            nonzero,
        } => quote!(Int { signed: #signed, bits: #bits, nonzero: #nonzero }),
        Shape::Float(bits) => quote!(Float { bits: #bits }),
        Shape::Known(name) => quote!(Known(#name)),
        Shape::Opaque(name) => quote!(Opaque(#name)),
        Shape::Up(steps) => quote!(Up(#steps)),
        Shape::Holds(name, inner) => {
            let (name, inner) = (format_ident!("{name}"), shape(inner));
            quote!(#name(#inner))
        }
        Shape::Detailed(detail, inner) => {
            let (detail, inner) = (format_ident!("{detail}"), shape(inner));
            let id = quote!(__foldlog::shape::Id::Library(__foldlog::shape::Detail::#detail));
            quote!(Named(__foldlog::shape::Named::new(#id, &const { *#inner })))
        }
        Shape::With(function, inner) => {
            let inner = shape(inner);
            quote!(With(#function, #inner))
        }
        Shape::Array(len, inner) => {
            let inner = shape(inner);
            quote!(Array(#len, #inner))
        }
        Shape::Tuple(elements) => {
            let elements = elements.iter().map(shape);
            quote!(Tuple(&[#(#elements),*]))
        }
        Shape::Map(key, value) => {
            let (key, value) = (shape(key), shape(value));
            quote!(Map(#key, #value))
        }
        Shape::Struct(fields, denies_unknown) => {
            return constant::structure(fields.iter().map(field), *denies_unknown);
        }
        Shape::Enum(locked) => {
            let locked = kinds(locked);
            quote!(Enum(#locked))
        }
    };
    quote!(&__foldlog::shape::Shape::#variant)
}

/// An expression of type `Enum`.
pub(super) fn kinds(locked: &Enum) -> TokenStream {
    constant::Enum {
        tagging: &locked.tagging,
        numeric_tag: locked.numeric_tag,
        version_key: locked.version_key.as_ref(),
        fallback: &locked.fallback,
        denies_unknown: locked.denies_unknown,
    }
    .of(locked.variants.iter().map(variant))
}

fn variant(locked: &Variant) -> TokenStream {
    constant::Variant {
        name: &locked.name,
        aliases: &locked.aliases,
        untagged: locked.untagged,
        retired: false,
    }
    .of(locked.versions.iter().map(version))
}

fn version(locked: &Version) -> TokenStream {
    let no_fields = Shape::Struct(Vec::new(), false);
    constant::Version {
        unit: locked.shape.is_none(),
        later: &[],
        origins: &locked.origins,
        adds_keyless: false,
    }
    .of(shape(locked.shape.as_ref().unwrap_or(&no_fields)))
}

fn field(locked: &Field) -> TokenStream {
    constant::Field {
        name: &locked.name,
        aliases: &locked.aliases,
        default: locked.default.as_ref(),
        flatten: locked.flatten,
    }
    .of(shape(&locked.shape))
}
