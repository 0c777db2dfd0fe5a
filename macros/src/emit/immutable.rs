//! `impl Immutable`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

use super::probes::probed;
use super::{Context, bindings, braces, needs, notes, serde_copy, shape};
use crate::model::{Absent, Derive, Field, Kind, Layout, Role, Style};

pub(super) fn emit(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    let ty = &context.generics.ty;
    let header = context
        .generics
        .header(quote!(__foldlog::Immutable for #ty));
    let shape = if context.is_valid {
        named(context)
    } else {
        quote!(&__foldlog::shape::Shape::Json)
    };

    let arms = |arm: &dyn Fn(&Kind, TokenStream, &[Ident]) -> TokenStream| -> TokenStream {
        let one = |kind: &Kind| {
            let (path, names) = (context.constructor(kind), bindings("a", kind.today()));
            let fields = braces(kind.today(), &names);
            arm(kind, quote!(#path #fields), &names)
        };
        item.variants().map(one).collect()
    };
    let heap_size = context.body(|| {
        let arms = arms(&|kind, pattern, names| {
            let sizes = kind
                .today()
                .fields
                .iter()
                .zip(names)
                .map(|(field, name)| heap_size(field, name));
            quote!(#pattern => 0 #(+ #sizes)*,)
        });
        quote!(match self { #arms _ => 0 })
    });
    let same = context.body(|| {
        let arms = arms(&|kind, pattern, names| {
            let (path, others) = (context.constructor(kind), bindings("b", kind.today()));
            let other = braces(kind.today(), &others);
            let tests = kind
                .today()
                .fields
                .iter()
                .zip(names)
                .zip(&others)
                .map(|((field, a), b)| same(field, a, b));
            quote!(#pattern => match __other { #path #other => true #(&& #tests)*, _ => false },)
        });
        quote!(match self { #arms _ => false })
    });
    let proven = context.body(|| match item.derive {
        Derive::Immutable => by_trial(context),
        Derive::EventSourced => {
            let arms = arms(&|kind, pattern, names| {
                let today = kind.today();
                // A newtype's keys stand among foldlog's own, and only its value shows them all.
                let unprovable = today.with.is_some()
                    || matches!(kind.role, Role::Unknown)
                    || (item.inlines_fields(kind) && today.style == Style::Unnamed);
                let tests = today
                    .fields
                    .iter()
                    .zip(names)
                    .map(|(field, name)| proven(context, kind, field, name));
                if unprovable {
                    quote!()
                } else {
                    quote!(#pattern => true #(&& #tests)*,)
                }
            });
            quote!(match self { #arms _ => false })
        }
    });
    let in_memory = in_memory(context);
    quote! {
        use __foldlog::derived::{ByDebug as _, ByJson as _, ByTrial as _, Otherwise as _};

        #header {
            const SHAPE: &'static __foldlog::shape::Shape = #shape;
            fn heap_size(&self) -> ::core::primitive::usize { #heap_size }
            fn same(&self, __other: &Self) -> ::core::primitive::bool { #same }
            #[inline]
            fn proven(&self) -> ::core::primitive::bool { #proven }
            #in_memory
        }
    }
}

/// The link to the type's shape. Keeping the shape in a static is what lets the type contain itself.
fn named(context: &Context<'_>) -> TokenStream {
    let (item, ty) = (context.item, &context.generics.ty);
    let shape = match (item.derive, &item.layout) {
        (Derive::Immutable, _) => shape::plain(item),
        (_, Layout::Envelope(_)) => {
            let structure = shape::structure(item, item.kinds[0].today(), |_, field| {
                shape::of_field(item, field)
            });
            quote!(*#structure)
        }
        _ => quote!(__foldlog::shape::Shape::Enum(*<#ty as __foldlog::EventSourced>::SCHEMA.kinds)),
    };
    let notes = notes::emit(item);
    if item.is_generic() {
        let id = shape::generic_id(item);
        return quote!(&__foldlog::shape::Shape::Named(__foldlog::shape::Named::new(__foldlog::shape::Id::Generic(#id), &const { #shape }).with_notes(#notes)));
    }
    let name = format!(
        "::{}@{}",
        item.ident,
        std::env::var("CARGO_PKG_VERSION").unwrap_or_default()
    );
    quote!({
        static __SHAPE: __foldlog::shape::Shape = #shape;
        let __id = __foldlog::shape::Id::Type(::core::concat!(::core::module_path!(), #name, ":", ::core::line!()));
        &__foldlog::shape::Shape::Named(__foldlog::shape::Named::new(__id, &__SHAPE).with_notes(#notes))
    })
}

fn heap_size(field: &Field, value: &Ident) -> TokenStream {
    if !field.opaque {
        let immutable = shape::immutable(&field.ty);
        return quote!(#immutable::heap_size(#value));
    }
    let json = match &field.wire.with.serialize {
        Some(function) => quote!(#function(#value, __foldlog::serde_json::value::Serializer).ok()),
        None => quote!((&__foldlog::derived::Probe(#value)).json()),
    };
    quote!(__foldlog::Immutable::heap_size(&#json))
}

fn same(field: &Field, a: &Ident, b: &Ident) -> TokenStream {
    if field.opaque {
        let ty = probed(&field.ty);
        return quote!(__foldlog::derived::equal::<#ty>(#a, #b));
    }
    let immutable = shape::immutable(&field.ty);
    quote!(#immutable::same(#a, #b))
}

fn proven(context: &Context<'_>, kind: &Kind, field: &Field, value: &Ident) -> TokenStream {
    let wire = &field.wire;
    if field.opaque || wire.with.is_some() || wire.flatten || wire.skipped {
        return quote!(false);
    }
    let immutable = shape::immutable(&field.ty);
    if may_skip_a_value(field) {
        let test = serde_copy::skip_test(context, kind, field);
        return quote!(!#test(#value) && #immutable::proven(#value));
    }
    quote!(#immutable::proven(#value))
}

/// Whether the field can be left out while it is anything but a `None` that reads back as one.
fn may_skip_a_value(field: &Field) -> bool {
    field.wire.skip_if.as_ref().is_some_and(|test| {
        shape::text(test) != "Option::is_none"
            || !matches!(field.wire.absent, Absent::Error | Absent::Default)
    })
}

/// The method `in_memory`, unless every field is a standard type that is written as it is.
fn in_memory(context: &Context<'_>) -> Option<TokenStream> {
    let item = context.item;
    let arm = |kind: &Kind| {
        let (today, names) = (kind.today(), bindings("a", kind.today()));
        let one = |(field, value): (&Field, &Ident)| {
            if today.with.is_some() || field.wire.with.is_some() || may_skip_a_value(field) {
                let (name, probe) = (
                    &field.wire.name,
                    quote!((&__foldlog::derived::Probe(#value))),
                );
                return Some(
                    quote!(__foldlog::derived::InMemory::add(__found, #name, #probe.json(), #probe.debug());),
                );
            }
            (!field.opaque && !needs::is_plain(&field.ty)).then(|| {
                let immutable = shape::immutable(&field.ty);
                quote!(#immutable::in_memory(#value, __found);)
            })
        };
        let code: TokenStream = today.fields.iter().zip(&names).filter_map(one).collect();
        let (path, fields) = (context.constructor(kind), braces(today, &names));
        (!code.is_empty()).then(|| quote!(#path #fields => { #code }))
    };
    // The fields of a type that is written as another are no part of the wire, so are not shown.
    let is_shown = context.is_valid && item.custom_format.is_none();
    let arms: TokenStream = item
        .variants()
        .filter(|_| is_shown)
        .filter_map(arm)
        .collect();
    (!arms.is_empty()).then(|| {
        quote! {
            fn in_memory(&self, __found: &mut __foldlog::Vec<__foldlog::derived::InMemory>) {
                match self { #arms _ => {} }
            }
        }
    })
}

fn by_trial(context: &Context<'_>) -> TokenStream {
    let item = context.item;
    if !item.is_enum()
        || item.is_generic()
        || item.kinds.is_empty()
        || item.all_fields().next().is_some()
    {
        return quote!(false);
    }
    let count = item.kinds.len();
    let (paths, indices) = (
        item.kinds.iter().map(|kind| context.constructor(kind)),
        0..count,
    );
    quote! {
        static __PASSED: [::core::sync::atomic::AtomicBool; #count] = [const { ::core::sync::atomic::AtomicBool::new(false) }; #count];
        (&__foldlog::derived::Probe(self)).passed(&__PASSED[match self { #(#paths { .. } => #indices,)* }])
    }
}
