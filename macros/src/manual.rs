//! Prepares a page of the manual for rustdoc, where its links to other files would be broken.

use std::path::PathBuf;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

const STORES_URL: &str = "https://docs.rs/foldlog-store/latest/foldlog_store/manual/index.html";

/// The text of the page that `input` names, as a string literal.
pub(crate) fn page(input: TokenStream) -> syn::Result<TokenStream> {
    let name: LitStr = syn::parse2(input)?;
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let read = |folder| fs::read_to_string(root.join(folder).join(name.value()));
    // A package has its own `docs`. In a checkout that is a symbolic link, which Windows may lack.
    match read("docs").or_else(|_| read("../docs")) {
        Ok(text) => {
            let text = rewrite_links(&text);
            Ok(quote!(#text))
        }
        Err(error) => Err(syn::Error::new(name.span(), error)),
    }
}

/// Points each link to a page at that page's module. Pictures and the repository's other files are
/// not in the package, so a picture is removed, and a link to such a file becomes plain text.
fn rewrite_links(mut rest: &str) -> String {
    let mut out = String::new();
    while let Some((before, after)) = rest.split_once("](")
        && let Some((target, after)) = after.split_once(')')
    {
        out += before;
        rest = after;
        let (file, anchor) = target.split_at(target.find('#').unwrap_or(target.len()));
        match (file.strip_suffix(".md"), out.rfind('[')) {
            (_, Some(open)) if out[..open].ends_with('!') && file.ends_with(".png") => {
                out.truncate(open - 1);
            }
            (_, Some(open)) if file.starts_with("../") => out.replace_range(open..=open, ""),
            (Some("stores"), _) => out += &format!("]({STORES_URL}{anchor})"),
            (Some(page), _) if !page.contains('/') => {
                out += &format!("](foldlog::manual::{}{anchor})", page.replace('-', "_"));
            }
            _ => out += &format!("]({target})"),
        }
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::{STORES_URL, rewrite_links};

    #[test]
    fn links_to_pages_lead_to_their_modules() {
        assert_eq!(
            rewrite_links("See [the\nkey](log-format.md#the-key) or [TLS](stores.md#tls)."),
            format!(
                "See [the\nkey](foldlog::manual::log_format#the-key) or [TLS]({STORES_URL}#tls)."
            )
        );
    }

    #[test]
    fn files_that_are_not_packaged_are_not_linked() {
        let page = "![A report](report.png)Run [`agent`](../examples/agent/main.rs).";
        assert_eq!(rewrite_links(page), "Run `agent`.");
    }

    #[test]
    fn other_links_and_code_stay_as_they_are() {
        let page = "[a](#pins), [b](https://example.com/b.md), `steps[0](state)` and `](`";
        assert_eq!(rewrite_links(page), page);
    }
}
