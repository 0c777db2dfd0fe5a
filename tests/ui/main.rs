//! What must not compile, and what the user is told.
//!
//! Each mistake in a case is marked `// error`. After a change, review the new messages with
//! `TRYBUILD=overwrite cargo test --test ui` and `git diff`.

use std::path::PathBuf;

fn cases() -> Vec<PathBuf> {
    let list = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    let files = list("ui".into()).flat_map(list);
    files
        .filter(|path| path.extension().is_some_and(|end| end == "rs"))
        .collect()
}

// Above `#[test]`, which would otherwise be expanded before there is an `ignore` to see.
#[rustversion::attr(
    not(stable(1.95)),
    ignore = "the expected wording is that of Rust 1.95"
)]
#[test]
fn each_mistake_fails_to_compile_with_its_message() {
    let (tests, cases) = (trybuild::TestCases::new(), cases());
    assert!(!cases.is_empty());
    cases.iter().for_each(|case| tests.compile_fail(case));
}

#[test]
fn one_mistake_gives_one_error() {
    for case in cases() {
        let marked = std::fs::read_to_string(&case)
            .unwrap()
            .matches("// error")
            .count();
        let messages = std::fs::read_to_string(case.with_extension("stderr")).unwrap();
        let errors = messages
            .lines()
            .filter(|line| line.starts_with("error"))
            .count();
        assert_eq!(errors, marked, "{}", case.display());
    }
}
