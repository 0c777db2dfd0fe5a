//! The lock file's parser, which runs inside the compiler and so must never panic.

#![no_main]

#[allow(dead_code)]
#[path = "../../macros/src/parse/lock_file.rs"]
mod lock_file;
#[allow(dead_code)]
#[path = "../../macros/src/locked.rs"]
mod locked;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The order of the lines never matters, so that any merge of two files reads the same.
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
    let reversed = String::from_iter(lines.iter().rev().flat_map(|line| ["\n", line]));
    match lock_file::parse(text) {
        Ok(_) => assert!(lock_file::parse(&reversed).is_ok()),
        Err(error) => assert!((1..=lines.len().max(1)).contains(&error.line)),
    }
});
