//! The names and doc comments that a schema shows. They stand beside a type's shape, not in it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Lit};

use super::constant::option;
use crate::model::Item;

/// An expression of type `&Notes`.
pub(super) fn emit(item: &Item) -> TokenStream {
    let mut parts = Vec::new();
    for (variant, kind) in item.on_wire().enumerate() {
        let mut note = |field: Option<&String>, written: Option<&String>, docs: &[Attribute]| {
            if !docs.is_empty() || written.is_some() {
                let (field, written, doc) = (option(field), option(written), text(docs));
                parts.push(quote!(__foldlog::shape::Note { variant: #variant, field: #field, written: #written, doc: #doc }));
            }
        };
        if item.is_enum() {
            note(None, None, &kind.docs);
        }
        for field in &kind.today().fields {
            let (name, written) = (&field.wire.name, &field.wire.written);
            note(
                Some(name),
                (written != name).then_some(written),
                &field.docs,
            );
        }
    }
    let (name, doc) = (item.ident.unraw().to_string(), text(&item.docs));
    quote!(&__foldlog::shape::Notes { name: #name, doc: #doc, parts: &[#(#parts),*] })
}

/// An expression of type `&str`, with a line for each attribute.
fn text(docs: &[Attribute]) -> TokenStream {
    let values = docs
        .iter()
        .filter_map(|doc| doc.meta.require_name_value().ok());
    let lines: Vec<_> = values.map(|doc| &doc.value).collect();
    let literal = |line: &&Expr| match line {
        Expr::Lit(ExprLit {
            lit: Lit::Str(line),
            ..
        }) => Some(line.value()),
        _ => None,
    };
    // A macro call costs compile time, so it is left for lines such as `#[doc = include_str!(..)]`.
    match lines.iter().map(literal).collect::<Option<Vec<_>>>() {
        Some(lines) => {
            let text = lines.join("\n");
            quote!(#text)
        }
        None => quote!(::core::concat!(#(#lines, "\n"),*)),
    }
}
