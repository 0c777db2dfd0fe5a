//! What must not compile, and what the user is told.
//!
//! Each mistake in a case is marked `// error`. After a change, review the new messages with
//! `TRYBUILD=overwrite cargo test --test ui` and `git diff`.

mod invalid_rust;
#[path = "../lock/prebuilt.rs"]
mod prebuilt;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn cases(root: &Path) -> Vec<PathBuf> {
    let list = |folder: PathBuf| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    let cases: Vec<_> = list(root.to_owned())
        .flat_map(list)
        .filter(|path| path.extension().is_some_and(|end| end == "rs"))
        .collect();
    assert!(!cases.is_empty());
    cases
}

fn compile(root: &Path) {
    let tests = trybuild::TestCases::new();
    cases(root).iter().for_each(|case| tests.compile_fail(case));
}

/// The first line of each error that is recorded for `case`.
fn errors(case: &Path) -> Vec<String> {
    let messages = fs::read_to_string(case.with_extension("stderr")).unwrap();
    let errors = messages.lines().filter(|line| line.starts_with("error"));
    errors.map(str::to_owned).collect()
}

/// The parts of an error that no compiler rewords: foldlog's words around the names of types, or
/// only the code if the message is rustc's.
fn lasting_parts(error: &str) -> Vec<&str> {
    const RUSTCS: [&str; 2] = ["the trait bound", "the size for"];
    let (code, message) = error.split_once(": ").unwrap();
    let ours = match code {
        "error" => Some(message),
        "error[E0080]" => message.strip_prefix("evaluation panicked: "),
        "error[E0277]" if !RUSTCS.iter().any(|start| message.starts_with(start)) => Some(message),
        _ => None,
    };
    ours.map_or(vec![code], |words| words.split('`').step_by(2).collect())
}

#[rustversion::stable(1.100)]
#[test]
fn each_mistake_fails_to_compile_with_exactly_its_message() {
    compile("ui".as_ref());
}

// This is above `#[test]`, which would otherwise be expanded before there is an `ignore` to see.
#[rustversion::attr(
    stable(1.100),
    ignore = "this compiler's messages are compared in full"
)]
#[test]
fn each_mistake_fails_to_compile_with_our_words_on_any_compiler() {
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
    // trybuild can only compare whole messages, so a child process has it record them for copies.
    if env::var_os("FOLDLOG_RECORD_COPIES").is_some() {
        return compile(&copies);
    }
    let _ = fs::remove_dir_all(&copies);
    let copy_of = |case: &Path| copies.join(case.strip_prefix("ui").unwrap());
    for case in cases("ui".as_ref()) {
        fs::create_dir_all(copy_of(&case).parent().unwrap()).unwrap();
        fs::copy(&case, copy_of(&case)).unwrap();
    }
    let child = Command::new(env::current_exe().unwrap())
        .args(["--include-ignored", "on_any_compiler"])
        .envs([("FOLDLOG_RECORD_COPIES", "1"), ("TRYBUILD", "overwrite")])
        .output()
        .unwrap();
    assert!(child.status.success(), "{child:?}");

    for case in cases("ui".as_ref()) {
        let mut found = errors(&copy_of(&case));
        for expected in errors(&case) {
            let parts = lasting_parts(&expected);
            let same = |error: &String| parts.iter().all(|part| error.contains(part));
            let index = found.iter().position(same);
            found.remove(index.unwrap_or_else(|| panic!("{}: no {expected}", case.display())));
        }
    }
}

#[test]
fn one_mistake_gives_one_error() {
    for case in cases("ui".as_ref()) {
        let source = fs::read_to_string(&case).unwrap();
        let marked = source.matches("// error").count();
        assert_eq!(errors(&case).len(), marked, "{}", case.display());
    }
}
