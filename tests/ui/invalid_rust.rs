//! Items that are not valid Rust. rustc repeats its error for the generated code, so only the first
//! error is checked.

use crate::prebuilt;

const HEADER: &str = "extern crate self as foldlog; use foldlog_tests::foldlog::*; fn main() {}
#[derive(EventSourced)]";

#[test]
fn the_first_error_about_an_invalid_item_names_the_mistake() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("item.rs");
    for (item, expected) in [
        ("E { Said { text: &str } }", "[E0106]"),
        ("E { Said { text: std::borrow::Cow<'a, str> } }", "[E0261]"),
        ("E { Said { text: String }, Said }", "[E0428]"),
        (
            "E { Said { text: String, text: String } }",
            "declared twice",
        ),
        ("E { Said { text: str } }", "size for values of type `str`"),
        ("E { Sent([u8]) }", "size for values of type `[u8]`"),
        (
            "E { Failed { cause: dyn Send } }",
            "size for values of type",
        ),
        ("E { Said { words: Vec<_> } }", "[E0121]"),
        ("E { Said { text: impl ToString } }", "name its type"),
        ("E<T> { Said { text: String } }", "[E0392]"),
        ("E<'a> { Said { text: String } }", "it cannot borrow"),
    ] {
        std::fs::write(&source, format!("{HEADER}\nenum {item}")).unwrap();
        let errors = prebuilt::compile(&source).unwrap_err();
        let first = String::from_iter(errors.lines().take(2));
        assert!(
            first.contains(expected) && first.contains("item.rs:3:"),
            "{item}\n{errors}"
        );
    }
}
