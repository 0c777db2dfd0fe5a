//! A throwaway cargo project that depends on this checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::prebuilt;

pub(crate) struct Project {
    folder: tempfile::TempDir,
    /// The crate that `CORE` stands for.
    core: PathBuf,
    target: PathBuf,
}

pub(crate) struct Output {
    pub ok: bool,
    pub stdout: String,
    pub stderr: String,
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

impl Project {
    /// A project that builds foldlog and its dependencies itself, which takes half a minute the first
    /// time. Only a test that needs other features of them should use it.
    pub(crate) fn new() -> Self {
        let project = Self {
            folder: tempfile::tempdir().unwrap(),
            core: checkout().join("core"),
            target: Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects"),
        };
        // The same versions as the workspace, which cargo has fetched already.
        std::fs::copy(checkout().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
        project
    }

    /// A project that builds only its own code, against the libraries that these tests were built
    /// with. Its manifests name them as `foldlog = { path = CORE }` and `serde = { path = SERDE }`.
    pub(crate) fn prebuilt() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = Self {
            core: folder.path().join("prebuilt/foldlog"),
            target: folder.path().join("target"),
            folder,
        };
        for name in ["foldlog", "serde"] {
            project.write(
                &format!("prebuilt/{name}/Cargo.toml"),
                &format!("[package]\nname = '{name}'\nedition = '2024'"),
            );
            project.write(
                &format!("prebuilt/{name}/src/lib.rs"),
                &format!("pub use foldlog_tests::{name}::*;"),
            );
        }
        project.write(
            ".cargo/config.toml",
            &format!("build.rustflags = {:?}", prebuilt::flags()),
        );
        project
    }

    /// A prebuilt project of one package, which depends on foldlog and serde.
    pub(crate) fn with_serde() -> Self {
        let project = Self::prebuilt();
        let manifest = "[package]\nname = 'chat'\nedition = '2024'\n[workspace]\n\
                        [dependencies]\nfoldlog = { path = CORE }\nserde = { path = SERDE }";
        project.write("Cargo.toml", manifest);
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file, in which `CORE` and `SERDE` stand for the paths of those crates.
    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let quoted = |path: &Path| format!("'{}'", path.display());
        let text = text
            .replace("CORE", &quoted(&self.core))
            .replace("SERDE", &quoted(&self.path("prebuilt/serde")));
        std::fs::write(path, text).unwrap();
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
            .current_dir(self.folder.path())
            .env("CARGO_TARGET_DIR", &self.target)
            // These would replace the flags in the project's configuration.
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("CI")
            .env_remove("FOLDLOG_ACCEPT")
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

    /// The messages of the errors that `cargo check` finds, by the stem of their file's name.
    pub(crate) fn errors(&self) -> BTreeMap<String, Vec<String>> {
        let mut errors = BTreeMap::<_, Vec<_>>::new();
        for line in self.run("cargo check --message-format=json").stdout.lines() {
            let message = &serde_json::from_str::<serde_json::Value>(line).unwrap()["message"];
            if message["level"] == "error" {
                let file = message["spans"][0]["file_name"]
                    .as_str()
                    .unwrap_or_default();
                let stem = Path::new(file).file_stem().unwrap_or_default();
                let errors = errors.entry(stem.display().to_string()).or_default();
                errors.push(message["message"].as_str().unwrap().into());
            }
        }
        errors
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
