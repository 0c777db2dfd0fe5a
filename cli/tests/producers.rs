//! Builds what `infer` makes of real producers' logs, in a project of its own as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::run::run_in;

const SETS: [&str; 5] = ["codex", "delta", "opencode", "pi", "temporal"];

/// Runs cargo in `project`, with clippy as the compiler of its code, and gives what it printed.
#[track_caller]
fn cargo(project: &Path, arguments: &str) -> Vec<u8> {
    let output = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .current_dir(project)
        .env(
            "RUSTC_WORKSPACE_WRAPPER",
            Path::new(env!("CARGO")).with_file_name("clippy-driver"),
        )
        .env("CARGO_TARGET_DIR", project.join("target"))
        .output()
        .unwrap();
    let printed = [output.stdout.as_slice(), &output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&printed)
    );
    output.stdout
}

#[test]
#[ignore = "needs the corpus, and builds a project"]
fn the_types_of_each_producer_are_clean_and_load_all_its_lines() {
    let corpus = PathBuf::from(
        std::env::var_os("FOLDLOG_CORPUS").expect("FOLDLOG_CORPUS names the corpus folder"),
    );
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("producers");
    let write = |name: &str, text: &[u8]| fs::write(project.join(name), text).unwrap();
    fs::create_dir_all(project.join("src")).unwrap();
    let manifest = format!(
        r#"workspace = {{}}
        package = {{ name = "producers", edition = "2024" }}
        [dependencies]
        foldlog = {{ path = {:?}, default-features = false, features = ["std"] }}
        serde = {{ version = "1", features = ["derive"] }}
        serde_json = "1""#,
        root.join("core"),
    );
    write("Cargo.toml", manifest.as_bytes());
    write("Cargo.lock", &fs::read(root.join("Cargo.lock")).unwrap());

    // The warnings make cargo print compiler messages, one of them from inside a macro.
    write(
        "src/main.rs",
        b"macro_rules! m { () => { let x = 1; }; } fn main() { m!(); let y = 2; }",
    );
    write(
        "cargo.jsonl",
        &cargo(&project, "build --offline --message-format=json"),
    );

    let mut logs = vec![("cargo", vec![project.join("cargo.jsonl")])];
    for set in SETS {
        let paths = fs::read_dir(corpus.join(set))
            .unwrap()
            .map(|it| it.unwrap().path());
        logs.push((
            set,
            paths.filter(|path| path.extension().is_some()).collect(),
        ));
    }
    let (mut modules, mut calls) = (String::new(), String::new());
    for (set, mut paths) in logs {
        paths.sort();
        let names = paths
            .iter()
            .map(|path| path.file_name().unwrap().to_str().unwrap());
        let arguments = format!("infer {}", Vec::from_iter(names).join(" "));
        let inferred = run_in(paths[0].parent().unwrap(), &arguments, "");
        let inferred = inferred.exits(0).omits("#[event(untagged)]").out;
        write(&format!("src/{set}.rs"), inferred.as_bytes());
        modules += &format!("mod {set};\n");
        calls.extend(
            paths
                .iter()
                .map(|path| format!("load::assert_loads::<{set}::Event>({path:?});\n")),
        );
    }
    write("src/load.rs", include_bytes!("load.rs"));
    let main = format!("#![deny(warnings)]\n{modules}mod load;\nfn main() {{\n{calls}}}\n");
    write("src/main.rs", main.as_bytes());
    cargo(&project, "run --offline");

    let rustfmt = Command::new(Path::new(env!("CARGO")).with_file_name("rustfmt"))
        .args(["--check", "--edition=2024"])
        .args(
            SETS.iter()
                .chain(&["cargo"])
                .map(|set| project.join(format!("src/{set}.rs"))),
        )
        .status();
    assert!(rustfmt.unwrap().success());
}
