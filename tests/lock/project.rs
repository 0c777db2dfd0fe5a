//! A throwaway cargo project that depends on this checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) struct Project(tempfile::TempDir);

pub(crate) struct Output {
    pub ok: bool,
    pub stdout: String,
    pub stderr: String,
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

impl Project {
    pub(crate) fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        // The same versions as the workspace, which cargo has fetched already.
        std::fs::copy(checkout().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, in which `CORE` stands for the path of the `foldlog` crate.
    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(
            path,
            text.replace("CORE", &format!("'{}'", checkout().join("core").display())),
        )
        .unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(name, &text.replace(from, to));
    }

    /// Runs a line such as `FOLDLOG_FREEZE=1 cargo test`.
    pub(crate) fn run(&self, line: &str) -> Output {
        let (variables, arguments) = line.split_once("cargo ").unwrap();
        let output = Command::new(env!("CARGO"))
            .args(["--offline", "--quiet", "--color=never"])
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .env(
                "CARGO_TARGET_DIR",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects"),
            )
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("CI")
            .env_remove("FOLDLOG_FREEZE")
            .envs(
                variables
                    .split_whitespace()
                    .filter_map(|variable| variable.split_once('=')),
            )
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output {
            ok: output.status.success(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn passes(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(
            output.ok,
            "`{line}` failed:\n{}\n{}",
            output.stdout, output.stderr
        );
        output.stdout
    }

    #[track_caller]
    pub(crate) fn fails(&self, line: &str, words: &[&str]) {
        let Output { ok, stdout, stderr } = self.run(line);
        let text = stdout + &stderr;
        assert!(
            !ok && words.iter().all(|word| text.contains(word)),
            "`{line}` should fail with {words:?}:\n{text}"
        );
    }
}
