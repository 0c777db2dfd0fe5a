//! From the first freeze to the second, with a nested type in another crate.

use crate::project::Project;

/// The app renames its dependency on foldlog, and has no serde in its manifest.
fn two_crates() -> Project {
    let project = Project::prebuilt();
    project.write(
        "Cargo.toml",
        r#"
        [package]
        name = "shop"
        edition = "2024"
        [workspace]
        [dependencies]
        events = { package = "foldlog", path = CORE }
        money = { path = "money" }
        "#,
    );
    project.write(
        "src/main.rs",
        r##"
        #![deny(warnings)]

        #[derive(Debug, events::EventSourced)]
        #[event(crate = events, lock = "shop.lock")]
        enum Order {
            Placed { lines: Vec<money::Price> },
        }

        #[derive(Debug, events::EventSourced)]
        #[event(crate = events)]
        struct Entry { at: u64, #[event] event: Order }

        fn main() {
            let shipped = r#"{"at":1,"event":{"type":"Placed","lines":[{"cents":250}]}}"#;
            println!("{:?}", events::jsonl::from_reader::<Entry, _>(shipped.as_bytes()).next().unwrap().unwrap());
            println!("frozen: {}", events::lock::check::<Entry>().is_ok());
        }
        "##,
    );
    project.write(
        "money/Cargo.toml",
        r#"
        [package]
        name = "money"
        edition = "2024"
        [dependencies]
        foldlog = { path = CORE }
        serde = { path = SERDE }
        "#,
    );
    project.write(
        "money/src/lib.rs",
        "
        #[derive(Debug, serde::Serialize, serde::Deserialize, foldlog::Immutable)]
        pub struct Price {
            pub cents: u32,
        }
        ",
    );
    project
}

const FIRST: &str = "\
format = 1
layout = enum flat type versions v
envelope 1 = struct
envelope 1 .at = u64
envelope 1 .event = known event
kind Placed v1 = struct
kind Placed v1 .lines = list struct
kind Placed v1 .lines .cents = u32
";

#[test]
fn a_project_freezes_breaks_a_nested_type_adds_the_version_and_freezes_again() {
    let shop = two_crates();
    shop.fails(
        "cargo check",
        &["`shop.lock` is missing", "FOLDLOG_FREEZE=1 cargo test"],
    );
    shop.fails(
        "CI=true FOLDLOG_FREEZE=1 cargo test",
        &["`shop.lock` is missing"],
    );
    shop.passes("FOLDLOG_FREEZE=1 cargo test");
    let first = shop.read("shop.lock");
    assert!(first.ends_with(FIRST), "{first}");
    shop.passes("cargo test");

    shop.edit(
        "money/src/lib.rs",
        "pub cents: u32,",
        "pub cents: u32,\npub currency: String,",
    );
    let broken = [
        "kind `Placed`, version 1, field `lines[].currency`",
        "derive `EventSourced`",
        "#[event(since = 2, default)]",
    ];
    shop.fails("cargo check", &broken);
    shop.fails("FOLDLOG_FREEZE=1 cargo test", &broken);

    shop.edit(
        "money/src/lib.rs",
        "serde::Serialize, serde::Deserialize, foldlog::Immutable",
        "foldlog::EventSourced",
    );
    shop.edit(
        "money/src/lib.rs",
        "pub currency",
        "#[event(since = 2, default = \"EUR\".into())] pub currency",
    );
    let printed = shop.passes("cargo run");
    assert!(
        printed.contains(r#"Price { cents: 250, currency: "EUR" }"#)
            && printed.contains("frozen: false"),
        "{printed}"
    );
    let unfrozen = [
        "kind Placed v1 .lines v2 .currency = string",
        "FOLDLOG_FREEZE=1",
    ];
    shop.fails("cargo test", &unfrozen);
    shop.fails("CI=true FOLDLOG_FREEZE=1 cargo test", &unfrozen);
    assert_eq!(shop.read("shop.lock"), first);

    shop.passes("FOLDLOG_FREEZE=1 cargo test");
    assert!(shop.passes("cargo run").contains("frozen: true"));
    let second = shop.read("shop.lock");
    assert!(
        second.contains(".lines v1 .cents = u32\n") && second.contains("envelope 1 .at = u64\n"),
        "{second}"
    );

    // Only the lock file changes from here on, and each change is seen.
    shop.edit("shop.lock", "v1 .cents = u32", "v1 .cents = string");
    shop.fails("cargo check", &["it was `string` and is now `u32`"]);
    shop.write("shop.lock", &format!("{second}<<<<<<< HEAD\n"));
    shop.fails(
        "cargo check",
        &[&format!(
            "shop.lock:{}: this is a merge conflict",
            second.lines().count() + 1
        )],
    );
    shop.write("shop.lock", &format!("envelope 1 =\n{second}"));
    shop.fails("cargo check", &["shop.lock:1: expected `path = shape`"]);
    shop.write("shop.lock", &second.replace('\n', "\r"));
    shop.fails(
        "cargo check",
        &["shop.lock:1: this line ends in a lone carriage return"],
    );
    let mut lines: Vec<&str> = second.lines().chain(second.lines()).collect();
    lines.reverse();
    shop.write(
        "shop.lock",
        &format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")),
    );
    shop.passes("cargo test");
}
