//! Lets rustc link a program against the libraries that these tests were built with.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The flags that give a program the crate `foldlog_tests`, which re-exports foldlog and serde.
pub(crate) fn flags() -> &'static [String] {
    static FLAGS: LazyLock<Vec<String>> = LazyLock::new(|| {
        // This program is `build/<package>/<hash>/out/<name>`, and so is each library.
        let program = std::env::current_exe().unwrap();
        let packages = entries(program.ancestors().nth(4).unwrap());
        let folders = packages.flat_map(|package| entries(&package));
        let files: Vec<PathBuf> = folders.flat_map(|it| entries(&it.join("out"))).collect();
        let ends_in = |file: &Path, end| file.extension().is_some_and(|own| own == end);
        // cargo has just brought one copy up to date, so none that is newer can be stale.
        let tests = files
            .iter()
            .filter(|file| ends_in(file, "rlib") && is_called(file, "libfoldlog_tests-"))
            .max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok())
            .expect("cargo has built the tests' library");
        let libraries = files
            .iter()
            .filter(|file| ends_in(file, "rlib") || ends_in(file, std::env::consts::DLL_EXTENSION))
            .map(|file| format!("-Ldependency={}", file.parent().unwrap().display()));
        libraries
            .chain([format!("--extern=foldlog_tests={}", tests.display())])
            .collect()
    });
    &FLAGS
}

/// Compiles a program that uses foldlog and serde to the path of `source` without its extension.
/// The error is what rustc printed.
pub(crate) fn compile(source: &Path) -> Result<(), String> {
    let output = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"))
        .args([
            "--edition=2024",
            "--cap-lints=allow",
            "-Cdebug-assertions=off",
            "-Ccodegen-units=1",
        ])
        .args(flags())
        .arg(source)
        .arg("-o")
        .arg(source.with_extension(""))
        .output()
        .unwrap();
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

fn is_called(file: &Path, start: &str) -> bool {
    file.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(start))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path())
}
