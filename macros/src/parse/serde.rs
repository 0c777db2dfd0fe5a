//! What `#[serde(...)]` means, as told by serde's own parser.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use serde_derive_internals::Ctxt;
use serde_derive_internals::attr::{self, RenameAllRules};
use syn::{Attribute, Data, DeriveInput, ExprPath, Ident, WherePredicate};

use crate::errors::Errors;
use crate::model::{Absent, Derive, Wire, With};

pub(crate) struct Serde<'a> {
    pub derive: Derive,
    pub input: &'a DeriveInput,
    pub errors: &'a Errors,
    /// Every `bound` that has been met.
    pub bounds: std::cell::RefCell<Vec<WherePredicate>>,
}

/// The first of `words` that is a key in any `#[serde(...)]` here.
pub(crate) fn key(attributes: &[Attribute], words: &[&str]) -> Option<Ident> {
    let lists = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("serde"));
    lists
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone())
        .find_map(|tree| match tree {
            TokenTree::Ident(word) if words.iter().any(|wanted| word == wanted) => Some(word),
            _ => None,
        })
}

impl Serde<'_> {
    fn parse<T>(&self, parse: impl FnOnce(&Ctxt) -> T) -> T {
        let context = Ctxt::new();
        let parsed = parse(&context);
        let verdict = context.check();
        // Beside `Immutable`, serde's own derive reports these.
        if self.derive == Derive::EventSourced {
            self.errors.keep(verdict);
        }
        parsed
    }

    /// `default_tag` is added unless the attributes choose a tag themselves.
    pub(crate) fn container(&self, default_tag: Option<&str>) -> attr::Container {
        let mut input = self.input.clone();
        if let Data::Enum(data) = &mut input.data {
            // Which variants suit the layout is checked later, for every version.
            data.variants.clear();
        }
        if let (Some(tag), None) = (default_tag, key(&input.attrs, &["tag", "untagged"])) {
            input.attrs.push(syn::parse_quote!(#[serde(tag = #tag)]));
        }
        let container = self.parse(|context| attr::Container::from_ast(context, &input));
        self.note_bounds([container.ser_bound(), container.de_bound()]);
        container
    }

    pub(crate) fn variant(
        &self,
        variant: &syn::Variant,
        container: &attr::Container,
    ) -> (attr::Variant, With) {
        let mut parsed = self.parse(|context| attr::Variant::from_ast(context, variant));
        parsed.rename_by_rules(container.rename_all_rules());
        self.note_bounds([parsed.ser_bound(), parsed.de_bound()]);
        let with = With {
            serialize: self.path(parsed.serialize_with()),
            deserialize: self.path(parsed.deserialize_with()),
        };
        (parsed, with)
    }

    pub(crate) fn field(&self, index: usize, field: &syn::Field, rules: RenameAllRules) -> Wire {
        let private = Ident::new("__private", Span::call_site());
        let mut parsed = self.parse(|context| {
            attr::Field::from_ast(context, index, field, None, &attr::Default::None, &private)
        });
        parsed.rename_by_rules(rules);
        self.note_bounds([parsed.ser_bound(), parsed.de_bound()]);
        let name = parsed.name().deserialize_name().value.clone();
        Wire {
            written: parsed.name().serialize_name().value.clone(),
            aliases: parsed
                .aliases()
                .iter()
                .map(|alias| alias.value.clone())
                .filter(|alias| *alias != name)
                .collect(),
            name,
            absent: match parsed.default() {
                attr::Default::None => Absent::Error,
                attr::Default::Default => Absent::Default,
                attr::Default::Path(path) => {
                    self.path(Some(path)).map_or(Absent::Error, Absent::Call)
                }
            },
            flatten: parsed.flatten(),
            skipped: parsed.skip_serializing() || parsed.skip_deserializing(),
            skip_if: self.path(parsed.skip_serializing_if()),
            with: With {
                serialize: self.path(parsed.serialize_with()),
                deserialize: self.path(parsed.deserialize_with()),
            },
        }
    }

    pub(crate) fn path(&self, path: Option<&ExprPath>) -> Option<ExprPath> {
        syn::parse2(super::without_self(path?.to_token_stream(), self.input)).ok()
    }

    /// A bound that names serde's `'de` becomes one for every lifetime.
    fn note_bounds(&self, bounds: [Option<&[WherePredicate]>; 2]) {
        let for_all = |bound: &WherePredicate| -> TokenStream {
            let tokens = super::replace(bound.to_token_stream(), "de", &|_| quote::quote!(__de));
            match bound {
                WherePredicate::Type(bound) if bound.lifetimes.is_none() => {
                    quote::quote!(for<'__de> #tokens)
                }
                _ => tokens,
            }
        };
        let bounds = bounds.into_iter().flatten().flatten();
        self.bounds
            .borrow_mut()
            .extend(bounds.filter_map(|bound| syn::parse2::<WherePredicate>(for_all(bound)).ok()));
    }
}
