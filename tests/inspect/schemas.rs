//! `schema`, and `export --upcast`.

use foldlog::schema::{Versions, json_schema, typescript};
use serde_json::{Value, json};

use crate::events::ChatEvent;
use crate::run::{PRODUCTION, Tool, lines};

#[test]
fn the_schema_command_gives_what_the_library_does() {
    let tool = Tool::new("chat", "");
    for (options, versions) in [("", Versions::Stored), (" --upcast", Versions::Current)] {
        let (schema, module) = (
            json_schema::<ChatEvent>(versions),
            typescript::<ChatEvent>(versions),
        );
        assert_eq!(tool.ok(&format!("schema{options}")).out, schema);
        assert_eq!(
            tool.ok(&format!("schema --typescript{options}")).out,
            module
        );
        assert_eq!(
            tool.ok(&format!("schema --json{options}")).records(),
            [serde_json::from_str::<Value>(&schema).unwrap()]
        );
        assert_eq!(
            tool.ok(&format!("schema --json --typescript{options}"))
                .records(),
            [module]
        );
    }
    assert_eq!(tool.ok("schema -o chat.json").out, "wrote chat.json\n");
    tool.run("schema --upcast -o chat.json")
        .exits(2)
        .says("--force");
    assert_eq!(
        tool.read("chat.json"),
        json_schema::<ChatEvent>(Versions::Stored)
    );
}

#[test]
fn an_upcast_export_is_what_this_build_would_write() {
    let events = foldlog::jsonl::from_reader::<ChatEvent, _>(PRODUCTION.as_bytes());
    let written = lines(events.map(|event| serde_json::to_string(&event.unwrap()).unwrap()));
    assert_ne!(written, PRODUCTION);
    assert_eq!(
        Tool::new("chat", PRODUCTION)
            .ok("export log.jsonl --upcast --keep-all")
            .out,
        written
    );
}

#[test]
fn an_upcast_export_splits_and_drops_retired_kinds_and_is_redacted() {
    let tool = Tool::new(
        "ledger",
        lines([
            json!({ "type": "created", "account": "secret-1", "undeclared": 1 }),
            json!({ "type": "pinged" }),
            json!({ "type": "seeded", "account": "secret-2", "cents": 5 }),
        ]),
    );
    let exported = |options: &str| tool.ok(&format!("export log.jsonl --upcast {options}"));
    let all = [
        json!({ "type": "opened", "account": "secret-1" }),
        json!({ "type": "opened", "account": "secret-2" }),
        json!({ "type": "paid", "account": "secret-2", "cents": 5, "via": null }),
    ];
    assert_eq!(exported("--keep-all").records(), all);
    assert_eq!(exported("--keep-all --kind opened").records(), all[..2]);
    assert_eq!(exported("--keep-all --kind seeded").records(), all[1..]);
    assert_eq!(exported("--keep-all --from 2").records(), all[1..]);

    let redacted = exported("--only balances");
    assert!(!redacted.out.contains("secret"));
    let redacted = redacted.records();
    assert_eq!(redacted.len(), 3);
    assert_eq!(redacted[1]["account"], redacted[2]["account"]);
}
