//! How the time to compile and to run grows with the events, the kinds and the versions.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use foldlog::{Fold, jsonl};
use foldlog_benches::Race;
use foldlog_benches::chat::{self, Chat, Tally};

const FIELDS: &str = "id: u64, name: String, tags: Vec<String>, note: Option<String>";

/// A package with one generated program for each enum.
struct Package(PathBuf);

impl Package {
    fn new() -> Self {
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = here.join("target/scale");
        std::fs::create_dir_all(root.join("src/bin")).unwrap();
        let manifest = format!(
            "[package]\nname = 'scale'\nedition = '2024'\n[workspace]\n[dependencies]\n\
             foldlog = {{ path = '{}' }}\nserde = {{ version = '1', features = ['derive'] }}\n",
            here.join("../core").display()
        );
        std::fs::write(root.join("Cargo.toml"), manifest).unwrap();
        Self(root)
    }

    fn cargo(&self, command: &str, name: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(command.split(' '))
            .args(["--quiet", "--bin", name])
            .current_dir(&self.0);
        cargo
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("CI")
            .env_remove("CARGO_TARGET_DIR");
        cargo
    }

    fn source(&self, name: &str) -> PathBuf {
        self.0.join(format!("src/bin/{name}.rs"))
    }

    fn add_serde(&self, name: &str, variants: &str) {
        let source = format!(
            "#[derive(serde::Serialize, serde::Deserialize)]\n#[serde(tag = \"type\")]\npub enum Event {{ {variants} }}\nfn main() {{}}"
        );
        std::fs::write(self.source(name), source).unwrap();
    }

    /// Adds a program that counts the events of the file that it is given, and freezes its lock.
    fn add(&self, name: &str, variants: &str) {
        let source = format!(
            "#[derive(foldlog::EventSourced)]\n#[event(lock = \"{name}.lock\")]\npub enum Event {{ {variants} }}\n\
             fn main() {{\n\
                 let Some(path) = std::env::args().nth(1) else {{ return foldlog::lock::check::<Event>().unwrap() }};\n\
                 print!(\"{{}}\", foldlog::jsonl::open::<Event>(path).unwrap().map(Result::unwrap).count());\n\
             }}"
        );
        if std::fs::read_to_string(self.source(name)).ok().as_ref() != Some(&source) {
            let _ = std::fs::remove_file(self.0.join(format!("{name}.lock")));
            std::fs::write(self.source(name), source).unwrap();
        }
        if !self.0.join(format!("{name}.lock")).exists() {
            assert!(
                self.cargo("run", name)
                    .env("FOLDLOG_FREEZE", "1")
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }

    fn check(&self, name: &str) {
        let source = std::fs::File::options()
            .write(true)
            .open(self.source(name))
            .unwrap();
        source.set_modified(std::time::SystemTime::now()).unwrap();
        assert!(self.cargo("check", name).status().unwrap().success());
    }

    fn replay(&self, name: &str, line: impl Fn(usize) -> String) -> impl FnMut() -> Vec<u8> + '_ {
        assert!(
            self.cargo("build --release", name)
                .status()
                .unwrap()
                .success()
        );
        let (program, file) = (
            self.0.join("target/release").join(name),
            self.0.join(format!("{name}.jsonl")),
        );
        std::fs::write(&file, (0..500_000).map(line).collect::<String>()).unwrap();
        move || Command::new(&program).arg(&file).output().unwrap().stdout
    }
}

fn kinds(count: usize) -> String {
    (0..count)
        .map(|kind| format!("Kind{kind} {{ {FIELDS} }},\n"))
        .collect()
}

/// One kind of one size, whose first field was renamed in each version.
fn versions(count: usize) -> String {
    let mut attributes = String::new();
    for since in 2..=count {
        let old = if since == 2 {
            "id".into()
        } else {
            format!("id{since}")
        };
        writeln!(
            attributes,
            "#[event(since = {since}, renamed_from = \"{old}\")]"
        )
        .unwrap();
    }
    format!("Kind0 {{ {attributes} key_{FIELDS} }}")
}

fn line(kind: usize, id: usize) -> String {
    format!(
        "{{\"type\":\"Kind{kind}\",\"id\":{id},\"name\":\"name {id}\",\"tags\":[\"a\"],\"note\":null}}\n"
    )
}

fn compiling(package: &Package) {
    let names = ["serde200", "kinds20", "kinds200", "versions5", "versions50"];
    let race = names
        .iter()
        .fold(Race::new("cargo check, with a lock"), |race, name| {
            race.with(*name, || package.check(name))
        });
    race.run(3)
        .ratio("kinds200", &["serde200"])
        .ratio("kinds20", &["kinds200"])
        .ratio("versions5", &["versions50"]);
}

fn running(package: &Package) {
    Race::new("Replaying 500,000 version 1 events")
        .with(
            "kinds20",
            package.replay("kinds20", |id| line(id * 7919 % 20, id)),
        )
        .with(
            "kinds200",
            package.replay("kinds200", |id| line(id * 7919 % 200, id)),
        )
        .with("versions5", package.replay("versions5", |id| line(0, id)))
        .with("versions50", package.replay("versions50", |id| line(0, id)))
        .run(5)
        .ratio("kinds20", &["kinds200"])
        .ratio("versions5", &["versions50"]);

    let replay = |count| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, chat::lines(count, 9)).unwrap();
        move || {
            assert_ne!(
                jsonl::open(&file)
                    .unwrap()
                    .fold(Fold::new(Tally::default()).on(Chat::step))
                    .unwrap()
                    .text,
                0
            )
        }
    };
    Race::new("Replaying chat events")
        .with("200,000", replay(200_000))
        .with("2,000,000", replay(2_000_000))
        .run(7)
        .ratio("200,000", &["2,000,000"]);
}

/// The argument `compile` or `run` picks one half.
fn main() {
    let package = Package::new();
    package.add_serde("serde200", &kinds(200));
    for (name, variants) in [
        ("kinds20", kinds(20)),
        ("kinds200", kinds(200)),
        ("versions5", versions(5)),
        ("versions50", versions(50)),
    ] {
        package.add(name, &variants);
    }
    let half = std::env::args().nth(1);
    if half.as_deref() != Some("run") {
        compiling(&package);
    }
    if half.as_deref() != Some("compile") {
        running(&package);
    }
}
