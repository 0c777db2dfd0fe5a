//! The upcasters, and the conversions between a version, `Versioned` and the user's type.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::probes::probed;
use super::{Context, bindings, braces};
use crate::model::{FieldSource, Initial, Kind, Role, Upcast, Version};

pub(super) fn emit(context: &Context<'_>) -> TokenStream {
    let (module, ty) = (&context.module, &context.generics.ty);
    let versioned = versioned(context);
    let mut code = quote!();
    for kind in context.item.on_wire() {
        for version in &kind.versions {
            let (ident, from) = (&version.ident, context.version_type(version));
            code.extend(conversion(
                context,
                &from,
                &versioned,
                quote!(#module::Versioned::#ident(__it)),
            ));
        }
        code.extend(
            kind.versions
                .array_windows()
                .map(|[old, new]| upcaster(context, kind, old, new)),
        );
        if !matches!(kind.role, Role::Retired(_)) {
            let (today, path) = (kind.today(), context.constructor(kind));
            let fields = braces(
                today,
                today
                    .fields
                    .iter()
                    .map(|field| &field.member)
                    .map(|member| quote!(__it.#member)),
            );
            code.extend(conversion(
                context,
                &context.version_type(today),
                ty,
                quote!(#path #fields),
            ));
        }
    }
    let super::Impl {
        parameters,
        where_clause,
        ..
    } = &context.generics;
    let (vis, dispatch) = (&context.item.vis, context.body(|| dispatch(context)));
    quote! {
        #code

        impl<#parameters> #versioned #where_clause {
            /// The events of today that this stands for: one, unless its kind is retired.
            #vis fn upcast(self) -> ::core::result::Result<__foldlog::Vec<#ty>, __foldlog::UpcastError> {
                let mut __events = __foldlog::Vec::new();
                self.__upcast(0, &mut |__event| __events.push(__event))?;
                ::core::result::Result::Ok(__events)
            }

            #[inline]
            fn __upcast(self, __depth: ::core::primitive::u32, __emit: &mut impl ::core::ops::FnMut(#ty)) -> ::core::result::Result<(), __foldlog::UpcastError> {
                #dispatch
            }
        }
    }
}

pub(super) fn versioned(context: &Context<'_>) -> TokenStream {
    let module = &context.module;
    let arguments = context
        .item
        .all_fields()
        .next()
        .map(|_| &context.generics.arguments);
    quote!(#module::Versioned #arguments)
}

fn conversion(
    context: &Context<'_>,
    from: &TokenStream,
    to: &TokenStream,
    body: TokenStream,
) -> TokenStream {
    let header = context
        .generics
        .header(quote!(::core::convert::From<#from> for #to));
    let body = context.body(|| body);
    quote!(#header { #[inline] fn from(__it: #from) -> Self { #body } })
}

/// Calls a user's function, with any error about it pointing at its name.
fn call(
    returns: TokenStream,
    old: TokenStream,
    function: &syn::Expr,
    origin: &TokenStream,
) -> TokenStream {
    let span = Span::call_site().located_at(function.span());
    quote_spanned!(span=> #returns(__foldlog::upcast::call(#old, #function), #origin)?)
}

fn origin(kind: &Kind, version: &Version) -> TokenStream {
    let (name, number) = (&kind.name, version.number);
    quote!((#name, #number))
}

fn upcaster(context: &Context<'_>, kind: &Kind, old: &Version, new: &Version) -> TokenStream {
    let (from, to, origin) = (
        context.version_type(old),
        context.version_type(new),
        origin(kind, old),
    );
    let returning = |ty: &dyn quote::ToTokens| quote!(__foldlog::upcast::Returns::<#ty, _>::check);
    let body = context.body(|| match &new.upcast {
        Some(Upcast::Reshape(function)) => {
            let call = call(returning(&to), quote!(self), function, &origin);
            quote!(::core::result::Result::Ok(#call))
        }
        Some(Upcast::Fields(sources)) => {
            let names = bindings("a", new);
            // The added fields come first, while `default_with` can still borrow the whole.
            let (mut added, mut moved) = (quote!(), quote!());
            for ((field, source), name) in new.fields.iter().zip(sources).zip(&names) {
                let ty = &field.ty;
                let (list, value) = match source {
                    FieldSource::Kept(member) => (&mut moved, quote!(self.#member)),
                    FieldSource::Converted(member, function) => (
                        &mut moved,
                        call(returning(ty), quote!(self.#member), function, &origin),
                    ),
                    FieldSource::Added(Initial::With(function)) => (
                        &mut added,
                        call(returning(ty), quote!(&self), function, &origin),
                    ),
                    FieldSource::Added(Initial::Value(value)) => (&mut added, quote!(#value)),
                    FieldSource::Added(Initial::Default) => {
                        let ty = probed(ty);
                        (
                            &mut added,
                            quote!(<#ty as ::core::default::Default>::default()),
                        )
                    }
                };
                list.extend(quote!(let #name: #ty = #value;));
            }
            let (module, ident, fields) = (&context.module, &new.ident, braces(new, &names));
            quote!(#added #moved ::core::result::Result::Ok(#module::#ident #fields))
        }
        None => quote!(),
    });
    // A struct without fields has no parameters, so its method takes those that it needs.
    let super::Impl {
        parameters,
        where_clause,
        ..
    } = &context.generics;
    let (outer, inner) = match (old.fields.is_empty(), new.fields.is_empty()) {
        (false, _) => (
            quote!(<#parameters> #from #where_clause),
            [quote!(), quote!()],
        ),
        (true, false) => (from, [quote!(<#parameters>), where_clause.clone()]),
        (true, true) => (from, [quote!(), quote!()]),
    };
    let [parameters, where_clause] = inner;
    let doc = format!("Upcasts this to version {}.", new.number);
    quote! {
        impl #outer {
            #[doc = #doc]
            #[inline]
            pub fn upcast #parameters(self) -> ::core::result::Result<#to, __foldlog::UpcastError> #where_clause { #body }
        }
    }
}

/// Takes `self` to today's events.
///
/// A kind's newest version is the stored value, or else the upcast of the version before it, and so
/// on down. So the code grows with the versions and not with their square, and no value is moved
/// back into the enum on the way.
fn dispatch(context: &Context<'_>) -> TokenStream {
    let mut arms = quote!();
    for kind in &context.item.kinds {
        let variant = &kind.ident;
        let finish = match &kind.role {
            Role::Unknown => {
                let path = context.constructor(kind);
                arms.extend(quote!(Self::#variant(__it) => __emit(#path(__it)),));
                continue;
            }
            Role::Retired(function) => {
                let origin = origin(kind, kind.today());
                let parts = call(
                    quote!(__foldlog::upcast::Parts::<Self, _>::parts),
                    quote!(__it),
                    function,
                    &origin,
                );
                quote!(__foldlog::upcast::retire(#origin, __depth, #parts, |__part, __depth| __part.__upcast(__depth, __emit))?)
            }
            _ => quote!(__emit(::core::convert::From::from(__it))),
        };
        let idents: Vec<_> = kind.versions.iter().map(|version| &version.ident).collect();
        if let [only] = idents[..] {
            arms.extend(quote!(Self::#only(__it) => #finish,));
            continue;
        }
        let first = idents[0];
        let newest = idents[1..].iter().fold(quote!(match self { Self::#first(__it) => __it, _ => ::core::unreachable!() }), |older, ident| {
            quote!(match self { Self::#ident(__it) => __it, _ => (#older).upcast()? })
        });
        arms.extend(quote!(#(Self::#idents(_))|* => { let __it = #newest; #finish }));
    }
    quote!(match self { #arms } ::core::result::Result::Ok(()))
}
