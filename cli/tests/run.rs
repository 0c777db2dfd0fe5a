//! Runs the command, and gives what it printed.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

pub(crate) struct Ran {
    code: i32,
    pub out: String,
    pub err: String,
}

/// Runs in `folder`, with `input` as standard input. `arguments` are split at spaces.
pub(crate) fn run_in(folder: &Path, arguments: &str, input: &str) -> Ran {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_foldlog"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .env_remove("CLICOLOR_FORCE")
        .stdin(file)
        .output()
        .unwrap();
    Ran {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

pub(crate) fn run(arguments: &str, input: &str) -> Ran {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), arguments, input)
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(
            self.out.contains(text),
            "no `{text}` in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub(crate) fn omits(self, text: &str) -> Self {
        assert!(
            !self.out.is_empty() && !self.out.contains(text),
            "`{text}` in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "{}", self.err);
        self
    }
}

/// The lines that `line` makes of each number below `count`.
pub(crate) fn lines(count: usize, line: impl Fn(usize) -> serde_json::Value) -> String {
    (0..count)
        .map(|index| format!("{}\n", line(index)))
        .collect()
}

/// A different word for each number, with no digit to show that it is an id.
pub(crate) fn word(number: usize) -> String {
    let letters = number.to_string().into_bytes().into_iter();
    format!(
        "secret{}",
        String::from_iter(letters.map(|digit| char::from(digit - b'0' + b'a')))
    )
}
