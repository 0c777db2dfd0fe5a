//! Collects every error, so that a user sees them all at once.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub(crate) struct Errors(RefCell<Vec<syn::Error>>);

impl Errors {
    pub(crate) fn at(&self, tokens: impl ToTokens, message: impl Display) {
        self.0
            .borrow_mut()
            .push(syn::Error::new_spanned(tokens, message));
    }

    pub(crate) fn keep<T>(&self, result: syn::Result<T>) -> Option<T> {
        result
            .map_err(|error| self.0.borrow_mut().extend(error))
            .ok()
    }

    pub(crate) fn count(&self) -> usize {
        self.0.borrow().len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// A field is checked once for each version that has it, but each token gets only one error.
    pub(crate) fn into_tokens(self) -> TokenStream {
        let mut reported = BTreeSet::new();
        let errors = self.0.into_inner().into_iter();
        errors
            .filter(|error| reported.insert(format!("{:?}", error.span())))
            .map(syn::Error::into_compile_error)
            .collect()
    }
}
