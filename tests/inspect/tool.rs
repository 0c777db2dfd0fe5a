//! The inspectors that the tests run. The variable `EVENTS` picks one.

#[path = "../../examples/inspect/main.rs"]
mod chat;
mod clinic;
mod document;
mod ledger;
mod secrets;
mod session;

use std::process::ExitCode;

use foldlog_tests::opencode::{Conversation, Entry};

fn main() -> ExitCode {
    match std::env::var("EVENTS").as_deref() {
        Ok("document") => document::main(),
        Ok("unordered") => document::unordered(),
        Ok("clinic") => clinic::with_answers(),
        Ok("clinic_envelope") => clinic::in_envelope(),
        Ok("ledger") => ledger::main(),
        Ok("session") => session::main(),
        Ok("strict") => ledger::strict(),
        Ok("flat") => secrets::flat(),
        Ok("adjacent") => secrets::adjacent(),
        Ok("external") => secrets::external(),
        Ok("opencode") => foldlog::inspector!(Entry {
            busy: (Conversation::fold(), |it: &Conversation| it.answers().busy),
            footer: (Conversation::fold(), |it: &Conversation| it
                .answers()
                .footer),
            turn_tokens: (Conversation::fold(), |it: &Conversation| it
                .answers()
                .turn_tokens),
            pending_permissions: (Conversation::fold(), |it: &Conversation| it
                .answers()
                .pending_permissions),
            conversation: Conversation::fold(),
        })
        .main(),
        _ => chat::main(),
    }
}
