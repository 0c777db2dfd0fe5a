//! Checkpoints across real builds of the program and the library in `probe/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use crate::chat::Scratch;

/// The probe's package. Its builds take turns, since they share one output.
static PACKAGE: LazyLock<Mutex<PathBuf>> = LazyLock::new(|| {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("probe");
    let manifest = format!(
        r#"
        workspace = {{}}
        package = {{ name = "probe", edition = "2024" }}
        lib = {{ name = "plugin", path = {:?}, crate-type = ["cdylib"] }}
        bin = [{{ name = "probe", path = {:?} }}]
        dependencies = {{ foldlog.path = {:?}, serde = "1" }}
        profile.dev = {{ debug = false, incremental = false }}
        "#,
        tests.join("live/probe/lib.rs"),
        tests.join("live/probe/main.rs"),
        tests.join("../core"),
    );
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(tests.join("../Cargo.lock"), package.join("Cargo.lock")).unwrap();
    Mutex::new(package)
});

#[derive(Clone, Copy)]
struct Build {
    library: bool,
    step_rate: u8,
    upcast_rate: u8,
    flags: &'static [&'static str],
}

const PROGRAM: Build = Build {
    library: false,
    step_rate: 1,
    upcast_rate: 1,
    flags: &[],
};
const LIBRARY: Build = Build {
    library: true,
    ..PROGRAM
};
const NO_BUILD_ID: &[&str] = &["-Clink-arg=-Wl,--build-id=none"];

/// A log of ten units, and the builds beside it.
struct Site(Scratch);

impl Site {
    fn new() -> Self {
        let scratch = Scratch::new();
        fs::write(&scratch.path, r#"{"type":"Used","units":10}"#).unwrap();
        Self(scratch)
    }

    fn install(&self, name: &str, build: Build) {
        let package = PACKAGE.lock().unwrap();
        let (target, output) = if build.library {
            ("--lib", "libplugin.so")
        } else {
            ("--bin=probe", "probe")
        };
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&*package).args([
            "rustc",
            "--offline",
            "--target-dir=target",
            target,
            "--",
        ]);
        cargo.args(build.flags).arg("-Aunexpected_cfgs");
        cargo
            .env("STEP_RATE", build.step_rate.to_string())
            .env("UPCAST_RATE", build.upcast_rate.to_string());
        stdout(&mut cargo);
        // A file that this process had open for writing could be busy in another test's child.
        stdout(
            Command::new("cp")
                .arg(package.join("target/debug").join(output))
                .arg(self.0.path.with_file_name(name)),
        );
    }

    fn run(&self, variables: &[(&str, &str)], arguments: &[&str]) -> String {
        let mut probe = Command::new(self.0.path.with_file_name("probe"));
        stdout(
            probe
                .current_dir(self.0.path.parent().unwrap())
                .envs(variables.iter().copied())
                .args(arguments),
        )
    }
}

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "builds programs with cargo"]
fn a_fixed_helper_or_upcaster_gives_the_fixed_answer() {
    for flags in [&[], NO_BUILD_ID] {
        let site = Site::new();
        site.install("probe", Build { flags, ..PROGRAM });
        assert_eq!(site.run(&[], &[]), "10 from 0");
        assert_eq!(site.run(&[], &[]), "10 from 1");

        // The old build is still running when the new one takes its name.
        site.install(
            "next",
            Build {
                flags,
                step_rate: 2,
                ..PROGRAM
            },
        );
        assert_eq!(site.run(&[("REPLACE", "next")], &[]), "10 from 1");
        assert_eq!(site.run(&[], &[]), "20 from 0");

        site.install(
            "probe",
            Build {
                flags,
                step_rate: 2,
                upcast_rate: 3,
                ..PROGRAM
            },
        );
        assert_eq!(site.run(&[], &[]), "60 from 0");
    }
}

#[test]
#[ignore = "builds programs with cargo"]
fn a_rebuilt_library_gives_the_fixed_answer() {
    let site = Site::new();
    site.install("probe", PROGRAM);
    for flags in [&[], NO_BUILD_ID] {
        let fold_and_helper =
            || ["report", "rate"].map(|function| site.run(&[], &[function, "./plugin.so"]));
        site.install("plugin.so", Build { flags, ..LIBRARY });
        assert_eq!(fold_and_helper(), ["10 from 0"; 2]);
        assert_eq!(fold_and_helper(), ["10 from 1"; 2]);

        fs::rename(
            site.0.path.with_file_name("plugin.so"),
            site.0.path.with_file_name("old.so"),
        )
        .unwrap();
        site.install(
            "plugin.so",
            Build {
                flags,
                step_rate: 2,
                ..LIBRARY
            },
        );
        assert_eq!(fold_and_helper(), ["20 from 0"; 2]);

        // Both builds are loaded, and their steps have the same names and type ids.
        assert_eq!(
            site.run(&[], &["report", "./plugin.so", "./old.so"]),
            "10 from 0"
        );
        assert_eq!(
            site.run(&[], &["report", "./old.so", "./plugin.so"]),
            "20 from 0"
        );
    }
}

#[test]
#[ignore = "builds programs with cargo"]
fn a_pinned_checkpoint_outlives_a_rebuild_but_not_a_change_of_shape() {
    let site = Site::new();
    site.install("probe", PROGRAM);
    assert_eq!(site.run(&[("PIN", "a")], &[]), "10 from 0");

    site.install(
        "probe",
        Build {
            step_rate: 2,
            ..PROGRAM
        },
    );
    assert_eq!(site.run(&[("PIN", "a")], &[]), "10 from 1");

    site.install(
        "probe",
        Build {
            step_rate: 2,
            flags: &["--cfg=wider_state"],
            ..PROGRAM
        },
    );
    assert_eq!(site.run(&[("PIN", "a")], &[]), "20 from 0");
}
