//! The Rust names of generated items.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use proc_macro2::Span;
use quote::format_ident;
use syn::Ident;
use syn::ext::IdentExt;

use crate::model::Kind;

/// `ChatEvent` gives `chat_event`.
pub(super) fn module(item: &Ident) -> Ident {
    let name = item.unraw().to_string();
    let snake = name.to_snake_case();
    ident(
        &if snake == name { snake + "_" } else { snake },
        Span::call_site(),
    )
}

pub(super) fn version(kind: &Ident, number: u32) -> Ident {
    format_ident!("{}V{}", kind.unraw(), number, span = Span::call_site())
}

/// A view has its variant's name, with `View` added where a generated item has that name.
pub(super) fn views(kinds: &mut [Kind]) {
    let versions = kinds
        .iter()
        .flat_map(|kind| &kind.versions)
        .map(|version| version.ident.to_string());
    let generated: BTreeSet<String> = versions
        .chain(["Kind".into(), "Versioned".into()])
        .collect();
    let variants: BTreeSet<String> = kinds
        .iter()
        .map(|kind| kind.ident.unraw().to_string())
        .collect();
    for kind in kinds {
        let mut name = kind.ident.unraw().to_string();
        if generated.contains(&name) {
            name += "View";
            while variants.contains(&name) {
                name += "View";
            }
        }
        kind.view = ident(&name, Span::call_site());
    }
}

/// The identifier that is closest to any text.
pub(super) fn ident(text: &str, span: Span) -> Ident {
    let plain: String = text
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    let is_word = |text: &&str| {
        text.chars()
            .all(|c| c.is_alphanumeric() || "_#".contains(c))
    };
    let candidates = [text, &format!("r#{text}"), &plain, &format!("{plain}_")];
    // Only `r#self` and its like make the lexer complain, so they are never offered to it.
    let candidates = candidates.into_iter().filter(is_word).filter(|text| {
        !matches!(
            *text,
            "r#self" | "r#Self" | "r#super" | "r#crate" | "r#_" | "r#"
        )
    });
    let mut ident = candidates
        .filter(|text| !text.starts_with(|c: char| c.is_numeric()))
        .find_map(|text| syn::parse_str(text).ok());
    let ident = ident.get_or_insert_with(|| Ident::new(&format!("_{plain}_"), span));
    ident.set_span(span);
    ident.clone()
}
