//! A temporary folder that stands for a user's package, in which `program/` freezes its samples.

use std::path::PathBuf;
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_releases");

pub(crate) const FREEZE: &str = "FOLDLOG_FREEZE=1";
pub(crate) const ACCEPT: &str = "FOLDLOG_ACCEPT=1";

pub(crate) struct Folder(tempfile::TempDir);

/// The names of the types in one file of the program.
pub(crate) fn names(file: &str) -> Vec<String> {
    let output = Command::new(PROGRAM).arg(file).output().unwrap();
    let names = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && !names.trim().is_empty());
    names.lines().map(String::from).collect()
}

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("samples")).unwrap();
        Self(folder)
    }

    /// A folder in which the first release of `name` has been frozen.
    #[track_caller]
    pub(crate) fn frozen(name: &str) -> Self {
        let folder = Self::new();
        folder.passes(FREEZE, name);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("samples").join(name)
    }

    pub(crate) fn samples(&self) -> String {
        std::fs::read_to_string(self.path("empty.lock.samples")).unwrap()
    }

    pub(crate) fn write(&self, samples: impl AsRef<[u8]>) {
        std::fs::write(self.path("empty.lock.samples"), samples).unwrap();
    }

    /// Whether the check passed, and what it printed.
    fn run(&self, variables: &str, arguments: &str) -> (bool, String) {
        std::fs::write(self.path("empty.lock"), include_str!("empty.lock")).unwrap();
        let output = Command::new(PROGRAM)
            .args(arguments.split(' '))
            .env("CARGO_MANIFEST_DIR", self.0.path())
            .env("CARGO_PKG_NAME", env!("CARGO_PKG_NAME"))
            .env_remove("CI")
            .env_remove("FOLDLOG_FREEZE")
            .env_remove("FOLDLOG_ACCEPT")
            .envs(variables.split(' ').filter_map(|it| it.split_once('=')))
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        (output.status.success(), printed)
    }

    #[track_caller]
    pub(crate) fn passes(&self, variables: &str, arguments: &str) -> String {
        let (passed, printed) = self.run(variables, arguments);
        assert!(passed, "`{variables} {arguments}` failed:\n{printed}");
        printed
    }

    #[track_caller]
    pub(crate) fn fails(&self, variables: &str, arguments: &str, words: &[&str]) {
        let (passed, printed) = self.run(variables, arguments);
        assert!(
            !passed && words.iter().all(|word| printed.contains(word)),
            "`{variables} {arguments}` should fail with {words:?}:\n{printed}"
        );
    }
}
