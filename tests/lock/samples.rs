//! The generated test and its samples, through real cargo commands. `tests/samples` has the rest.

use crate::project::Project;

const FREEZE: &str = "FOLDLOG_FREEZE=1 cargo test --lib";
const DIFFERS: &str = "stored events would read differently";

fn manifest(dependencies: &str) -> String {
    format!(
        "[package]\nname = 'shop'\nedition = '2024'\n[workspace]\n[dependencies]\n{dependencies}"
    )
}

const SHOP: &str = r#"
    #[derive(foldlog::EventSourced)]
    #[event(lock = "shop.lock")]
    pub enum Shop {
        Sold { #[event(since = 2, default = 1)] quantity: u32 },
    }"#;

#[test]
fn a_changed_default_fails_the_generated_test_until_it_is_accepted() {
    let shop = Project::prebuilt();
    shop.write("Cargo.toml", &manifest("foldlog = { path = CORE }"));
    shop.write("src/lib.rs", SHOP);
    shop.passes(FREEZE);
    shop.edit("src/lib.rs", "default = 1", "default = 2");
    let difference = [DIFFERS, r#""quantity":1"#, r#""quantity":2"#];
    shop.fails("cargo test --lib", &difference);
    shop.fails(FREEZE, &difference);

    // The difference is shown although the test passes.
    let accepted = shop.run("FOLDLOG_ACCEPT=1 cargo test --lib");
    assert!(accepted.ok && accepted.stderr.contains(difference[1]));
    shop.passes("cargo test --lib");
}

#[test]
fn a_lock_without_samples_builds_and_format_1_of_the_samples_is_read() {
    let chat = Project::prebuilt();
    let dependencies = "foldlog = { path = CORE }\nserde = { path = SERDE }";
    chat.write("Cargo.toml", &manifest(dependencies));
    chat.write("src/lib.rs", include_str!("shipped.rs"));
    chat.write("chat.lock", include_str!("shipped.lock"));
    chat.fails(
        "cargo test --lib",
        &["chat.lock.samples lacks samples", "FOLDLOG_FREEZE=1"],
    );

    // Every later release must pass with this file as it is, and so make no other samples.
    let frozen = include_str!("shipped.lock.samples").replace("\r\n", "\n");
    chat.write("chat.lock.samples", &frozen);
    chat.passes("cargo test --lib");
    chat.edit("chat.lock.samples", r#""v":2,"by":0"#, r#""v":2,"by":1"#);
    chat.fails("cargo test --lib", &[DIFFERS]);
}

#[test]
fn freezing_writes_beside_the_manifest_after_the_folder_has_moved() {
    let project = Project::prebuilt();
    project.write("old/Cargo.toml", &manifest("foldlog = { path = CORE }"));
    project.write("old/src/lib.rs", SHOP);
    project.passes(&format!("{FREEZE} --manifest-path old/Cargo.toml"));
    project.edit("old/src/lib.rs", "Sold {", "Closed, Sold {");
    project.passes("cargo test --lib --no-run --manifest-path old/Cargo.toml");

    std::fs::rename(project.path("old"), project.path("new")).unwrap();
    project.passes(&format!("{FREEZE} --manifest-path new/Cargo.toml"));
    assert!(project.read("new/shop.lock").contains("Closed"));
    assert!(project.read("new/shop.lock.samples").contains("Closed"));
    assert!(!project.path("old").exists());
}

#[test]
#[ignore = "builds foldlog's dependencies three times"]
fn a_feature_that_changes_a_format_fails_the_generated_test() {
    let shop = Project::new();
    let dependencies = "
        foldlog = { path = CORE, features = ['rust_decimal', 'time'] }
        rust_decimal = { version = '1', default-features = false }
        time = { version = '0.3', default-features = false }
        other = { path = 'other' }";
    shop.write("Cargo.toml", &manifest(dependencies));
    shop.write(
        "src/lib.rs",
        r#"
        #[derive(foldlog::EventSourced)]
        #[event(lock = "shop.lock")]
        pub enum Shop {
            Opened { at: time::OffsetDateTime },
            Sold { price: rust_decimal::Decimal },
            Taxed { #[serde(with = "rust_decimal::serde::str")] rate: rust_decimal::Decimal },
        }"#,
    );
    let other = |decimal: &str, time: &str| {
        let manifest = format!(
            "[package]\nname = 'other'\nedition = '2024'\n[dependencies]
            rust_decimal = {{ version = '1', default-features = false, features = ['serde-with-str', {decimal}] }}
            time = {{ version = '0.3', default-features = false, features = [{time}] }}"
        );
        shop.write("other/Cargo.toml", &manifest);
    };
    shop.write("other/src/lib.rs", "");
    other("", "'serde-human-readable'");
    shop.passes(FREEZE);
    let frozen = shop.read("shop.lock.samples");

    other("'serde-float'", "'serde-human-readable'");
    let as_float = [DIFFERS, r#"+ reads as {"type":"Sold","price":204.6875}"#];
    shop.fails("cargo test --lib", &as_float);
    shop.fails(FREEZE, &as_float);
    // A field that chooses its own format is not affected.
    assert!(!shop.run(FREEZE).stdout.contains("Taxed"));

    other("", "");
    let unreadable = [DIFFERS, "kind `Opened`", "+ does not load"];
    shop.fails("cargo test --lib", &unreadable);
    shop.fails(FREEZE, &unreadable);
    assert_eq!(shop.read("shop.lock.samples"), frozen);
}
