//! Mistakes that rustc reports in the user's own item, and would report again in each copy of it.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Data, DeriveInput, Expr, Fields, GenericParam, Generics, Ident, Lifetime, Type,
    TypeFnPtr, TypeParamBound, TypeReference, parse_quote,
};

use super::may_name;

/// Takes them out of `input`, and gives `None` if there were none.
///
/// Each must be certain to fail the build, since only stand-ins are generated after one. The code
/// that is returned fails it where rustc might not.
pub(crate) fn mend(input: &mut DeriveInput) -> Option<TokenStream> {
    // Any other attribute may be a macro, which could yet make the item valid.
    const INERT: [&str; 7] = [
        "allow",
        "derive",
        "doc",
        "event",
        "expect",
        "non_exhaustive",
        "serde",
    ];
    let is_inert = |it: &Attribute| INERT.iter().any(|name| it.path().is_ident(name));
    if !input.attrs.iter().all(is_inert) {
        return None;
    }
    let declared = input
        .generics
        .lifetimes()
        .map(|it| it.lifetime.ident.unraw());
    let mut mender = Mender {
        lifetimes: declared.chain([format_ident!("static")]).collect(),
        mended: has_unused_parameter(input),
        guards: quote!(),
    };
    match &mut input.data {
        Data::Struct(data) => mender.fields(&mut data.fields),
        Data::Enum(data) => {
            mender.drop_repeats(&mut data.variants, |variant| Some(&variant.ident));
            for variant in &mut data.variants {
                mender.fields(&mut variant.fields);
                for field in &mut variant.fields {
                    mender.give_size(&mut field.ty, &input.generics);
                }
            }
        }
        Data::Union(_) => {}
    }
    mender.mended.then_some(mender.guards)
}

fn has_unused_parameter(input: &DeriveInput) -> bool {
    let fields: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|it| &it.fields).collect(),
        Data::Union(_) => return false,
    };
    let generics = &input.generics;
    // A bound counts as a use, as that of `U` in `T: Iterator<Item = U>`.
    let bounds = generics.type_params().map(|it| &it.bounds);
    let (types, clause) = (fields.iter().map(|it| &it.ty), &generics.where_clause);
    let uses = quote!(#(#types)* #(#bounds)* #clause);
    generics.params.iter().any(|parameter| match parameter {
        GenericParam::Type(it) => !may_name(&uses, &it.ident),
        GenericParam::Lifetime(it) => !may_name(&uses, &it.lifetime.ident),
        GenericParam::Const(_) => false,
    })
}

struct Mender {
    /// Those that a field may name.
    lifetimes: Vec<Ident>,
    mended: bool,
    guards: TokenStream,
}

impl Mender {
    fn fields(&mut self, fields: &mut Fields) {
        if let Fields::Named(fields) = fields {
            self.drop_repeats(&mut fields.named, |field| field.ident.as_ref());
        }
        fields
            .iter_mut()
            .for_each(|field| self.visit_type_mut(&mut field.ty));
    }

    /// Every field of an enum needs a size, unlike the last field of a struct.
    fn give_size(&mut self, ty: &mut Type, generics: &Generics) {
        let str_is_parameter = generics.type_params().any(|it| it.ident == "str");
        match ty {
            Type::Slice(_) | Type::TraitObject(_) => {}
            Type::Path(it)
                if it.qself.is_none() && it.path.is_ident("str") && !str_is_parameter =>
            {
                // In case `str` is the user's own name for another type.
                let guard = quote!(const _: *const #it = "" as *const ::core::primitive::str;);
                self.guards.extend(guard);
            }
            _ => return,
        }
        (*ty, self.mended) = (parse_quote!(&'static (#ty)), true);
    }

    fn drop_repeats<T, P: Default>(
        &mut self,
        list: &mut Punctuated<T, P>,
        name: fn(&T) -> Option<&Ident>,
    ) {
        let (before, mut seen) = (list.len(), HashSet::new());
        let all = std::mem::take(list).into_iter();
        list.extend(all.filter(|it| seen.insert(name(it).map(Ident::unraw))));
        self.mended |= list.len() < before;
    }
}

impl VisitMut for Mender {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Infer(_) | Type::ImplTrait(_) => (*ty, self.mended) = (parse_quote!(()), true),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        self.visit_lifetime_mut(reference.lifetime.get_or_insert_with(|| parse_quote!('_)));
        self.visit_type_mut(&mut reference.elem);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if !self.lifetimes.contains(&lifetime.ident.unraw()) {
            (*lifetime, self.mended) = (parse_quote!('static), true);
        }
    }

    // These three can leave a lifetime out, or declare their own.
    fn visit_type_fn_ptr_mut(&mut self, _: &mut TypeFnPtr) {}
    fn visit_type_param_bound_mut(&mut self, _: &mut TypeParamBound) {}
    fn visit_expr_mut(&mut self, _: &mut Expr) {}
}
