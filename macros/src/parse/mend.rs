//! Mistakes that rustc reports in the user's own item, and would report again in each copy of it.

use std::collections::HashSet;

use quote::format_ident;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Data, DeriveInput, Expr, Fields, Ident, Lifetime, TypeFnPtr, TypeParamBound,
    TypeReference, parse_quote,
};

/// Takes them out of `input`, and says whether there were any.
///
/// Each must be certain to fail the build, since only stand-ins are generated after one.
pub(crate) fn mend(input: &mut DeriveInput) -> bool {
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
        return false;
    }
    let declared = input
        .generics
        .lifetimes()
        .map(|it| it.lifetime.ident.unraw());
    let mut mender = Mender {
        lifetimes: declared.chain([format_ident!("static")]).collect(),
        mended: false,
    };
    match &mut input.data {
        Data::Struct(data) => mender.fields(&mut data.fields),
        Data::Enum(data) => {
            mender.drop_repeats(&mut data.variants, |variant| Some(&variant.ident));
            for variant in &mut data.variants {
                mender.fields(&mut variant.fields);
            }
        }
        Data::Union(_) => {}
    }
    mender.mended
}

struct Mender {
    /// Those that a field may name.
    lifetimes: Vec<Ident>,
    mended: bool,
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
