//! Holds the imports of the crates to the table in docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Graph = BTreeMap<String, BTreeSet<String>>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Each Rust file at or under `path`, without its comments.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() && !path.ends_with("target") {
        let entries = fs::read_dir(path).unwrap();
        return entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return Vec::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    vec![(path.to_owned(), code.collect::<Vec<_>>().join("\n"))]
}

/// The first name of each path in `code` that starts with `crate::`. A group gives the empty name.
fn used_modules(code: &str) -> BTreeSet<String> {
    let paths = code.match_indices("crate::");
    paths
        .filter(|(at, _)| !code[..*at].ends_with('$'))
        .map(|(at, prefix)| {
            let rest = code[at + prefix.len()..].chars();
            rest.take_while(|c| c.is_alphanumeric() || *c == '_')
                .collect()
        })
        .collect()
}

/// What each module of the core uses of the others.
fn imports() -> Graph {
    let mut graph = Graph::new();
    for entry in fs::read_dir(root().join("core/src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        // These hold only re-exports and docs.
        if matches!(&*module, "lib" | "private" | "manual") {
            continue;
        }
        let files = sources(&path).into_iter();
        let mut used: BTreeSet<_> = files.flat_map(|(_, code)| used_modules(&code)).collect();
        used.remove(&module);
        graph.insert(module, used);
    }
    graph
}

/// What the table lets each module use: the names in its last column, or else its own row and those
/// below.
fn allowed() -> Graph {
    let manual = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = manual.split_once("| Modules | Job | May use |").unwrap().1;
    let names =
        |cell: &str| BTreeSet::from_iter(cell.split('`').skip(1).step_by(2).map(From::from));
    let rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
    let (mut graph, mut so_far) = (Graph::new(), BTreeSet::new());
    for row in Vec::from_iter(rows).into_iter().rev() {
        let cells: Vec<_> = row.split('|').collect();
        let (modules, named): (BTreeSet<String>, _) = (names(cells[1]), names(cells[3]));
        so_far.extend(modules.clone());
        let may_use = if named.is_empty() { &so_far } else { &named };
        graph.extend(modules.into_iter().map(|module| (module, may_use.clone())));
    }
    graph
}

#[test]
fn each_module_uses_only_what_the_table_allows() {
    let (imports, allowed) = (imports(), allowed());
    assert_eq!(
        Vec::from_iter(imports.keys()),
        Vec::from_iter(allowed.keys()),
        "the table must list exactly the core's modules"
    );
    for (module, used) in &imports {
        let extra = used - &allowed[module];
        assert!(
            extra.is_empty(),
            "`{module}` may not use {extra:?}; import each item from its own module"
        );
    }
}

#[test]
fn no_modules_use_each_other_in_a_cycle() {
    let mut left = imports();
    assert!(left["jsonl"].contains("lines"));
    let is_leaf =
        |used: &BTreeSet<String>, left: &Graph| used.iter().all(|m| !left.contains_key(m));
    while let Some((leaf, _)) = left.iter().find(|(_, used)| is_leaf(used, &left)) {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "there is a cycle among {:?}", left.keys());
}

#[test]
fn the_other_crates_use_only_the_public_api() {
    for folder in ["cli", "store", "benches", "fuzz", "examples"] {
        let files = sources(&root().join(folder));
        assert!(!files.is_empty());
        for (path, code) in files {
            for hidden in ["__private", "::SCHEMA", "::SHAPE"] {
                assert!(!code.contains(hidden), "{} uses {hidden}", path.display());
            }
        }
    }
}

/// A page that is not listed would be missing from rustdoc, and its samples would never run.
#[test]
fn every_page_of_the_manual_is_a_module() {
    let read = |path| fs::read_to_string(root().join(path)).unwrap();
    let lists = read("core/src/manual.rs") + &read("store/src/lib.rs");
    for entry in fs::read_dir(root().join("docs")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            !file.ends_with(".md") || lists.contains(&format!("{file:?}")),
            "add {file} to core/src/manual.rs"
        );
    }
}
