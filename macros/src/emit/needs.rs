//! The traits that the generated code needs of each field's type.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Type;

use crate::model::{
    Absent, Derive, Field, FieldSource, Initial, Item, Kind, Role, Upcast, Version,
};
use crate::parse::may_name;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Need {
    Event,
    Unknown,
    Immutable,
    Equality,
    Deserialize,
    Serialize,
    Default,
    Clone,
}

impl Need {
    /// The trait, as a bound.
    pub(super) fn bound(self) -> TokenStream {
        match self {
            Need::Event => quote!(__foldlog::EventSourced),
            Need::Unknown => quote!(__foldlog::field_traits::Unknown),
            Need::Immutable => quote!(__foldlog::Immutable),
            Need::Equality => quote!(::core::cmp::PartialEq),
            Need::Deserialize => quote!(__foldlog::serde::de::DeserializeOwned),
            Need::Serialize => quote!(__foldlog::serde::Serialize),
            Need::Default => quote!(::core::default::Default),
            Need::Clone => quote!(::core::clone::Clone),
        }
    }

    /// An expression that compiles only if `ty` has the trait, and whose error says what to do.
    pub(super) fn probe(self, ty: &impl ToTokens) -> TokenStream {
        let bound = match self {
            Need::Equality => quote!(__foldlog::field_traits::Comparable),
            Need::Deserialize => quote!(__foldlog::field_traits::Readable),
            Need::Serialize => quote!(__foldlog::field_traits::Writable),
            _ => self.bound(),
        };
        let item = match self {
            Need::Event => quote!(kind_index),
            Need::Immutable => quote!(heap_size),
            Need::Default => quote!(default),
            Need::Clone => quote!(clone),
            _ => quote!(MET),
        };
        quote!(<#ty as #bound>::#item)
    }
}

/// Whether `name` is that of a standard type that has every trait, if its contents do.
pub(super) fn is_plain_name(name: &str) -> bool {
    const PLAIN: &str = "Box Option String Vec bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    PLAIN.split(' ').any(|plain| plain == name)
}

/// Whether `ty` is spelt with those names alone. Not probing such types saves compile time, and
/// costs only extra errors if one is the user's own and lacks a trait.
pub(super) fn is_plain(ty: &impl ToTokens) -> bool {
    let text = ty.to_token_stream().to_string();
    let mut words = text.split(['<', '>', '(', ')', ',', ' ']);
    words.all(|word| word.is_empty() || is_plain_name(word))
}

/// Whether rustc is certain to see that `ty` is `Clone`, `Debug` and `PartialEq`. A long tuple is
/// not, and `Box` may be the user's own type. A generic item's module cannot see its field types.
pub(super) fn has_common_traits(item: &Item, ty: &Type) -> bool {
    let text = ty.to_token_stream().to_string();
    !item.is_generic() && is_plain(ty) && !text.contains('(') && !text.contains("Box")
}

/// Whether `ty` may depend on the item's parameters.
fn has_parameters(item: &Item, ty: &Type) -> bool {
    let generics = &item.generics;
    let types = generics.type_params().map(|it| &it.ident);
    let consts = generics.const_params().map(|it| &it.ident);
    let lifetimes = generics.lifetimes().map(|it| &it.lifetime.ident);
    let mut parameters = types.chain(consts).chain(lifetimes);
    parameters.any(|it| may_name(&ty.to_token_stream(), it))
}

/// The needs that may not be met. Types that have parameters are left to the where-clause.
pub(super) fn to_probe(item: &Item) -> impl Iterator<Item = (&Type, Need)> {
    all(item).into_iter().filter(|(ty, need)| {
        let is_met = is_plain(ty) && !matches!(need, Need::Event | Need::Unknown);
        !is_met && !has_parameters(item, ty)
    })
}

/// Each need of each type once, starting with the one whose error helps most.
pub(super) fn all(item: &Item) -> Vec<(&Type, Need)> {
    let mut all = Vec::new();
    for kind in &item.kinds {
        for version in &kind.versions {
            for (index, field) in version.fields.iter().enumerate() {
                let needs = of_field(item, kind, version, index, field);
                all.extend(needs.into_iter().map(|need| (&field.ty, need)));
            }
        }
    }
    let mut seen = HashSet::new();
    all.retain(|(ty, need)| seen.insert((ty.to_token_stream().to_string(), *need)));
    all
}

fn of_field(item: &Item, kind: &Kind, version: &Version, index: usize, field: &Field) -> Vec<Need> {
    let envelope = item.event_field();
    if kind.is_nested || envelope.is_some_and(|event| event.member == field.member) {
        return vec![Need::Event, Need::Serialize];
    }
    if let Role::Unknown = kind.role {
        return vec![Need::Unknown, Need::Serialize];
    }
    let wire = &field.wire;
    // A parameter is bounded as if its field were in full use, since the user's upcasters and serde
    // functions have no other way to ask for bounds. Any other type needs only what is used.
    let in_full = has_parameters(item, &field.ty);
    let is_today = version.number == kind.today().number && !matches!(kind.role, Role::Retired(_));
    let serde = item.derive == Derive::EventSourced && !wire.skipped;
    let is_read = serde && (in_full || version.with.deserialize.is_none());
    let is_written = serde && (in_full || is_today && version.with.serialize.is_none());
    let is_added = matches!(
        &version.upcast,
        Some(Upcast::Fields(sources)) if matches!(sources[index], FieldSource::Added(Initial::Default))
    );
    // serde ignores the default of a field that has no key or place of its own.
    let may_be_absent = is_read && (in_full || !wire.flatten && version.newtype().is_none());
    let needs = [
        (Need::Immutable, !field.opaque),
        (
            Need::Deserialize,
            is_read && wire.with.deserialize.is_none(),
        ),
        (Need::Serialize, is_written && wire.with.serialize.is_none()),
        (Need::Equality, field.opaque && (in_full || is_today)),
        (
            Need::Default,
            is_added || may_be_absent && matches!(wire.absent, Absent::Default),
        ),
        (Need::Clone, envelope.is_some()),
    ];
    let needs = needs.into_iter().filter(|(_, is_needed)| *is_needed);
    needs.map(|(need, _)| need).collect()
}
