//! A streaming chat runtime with no flags: busy, typing, idle and the footer come from events.
//!
//! ```text
//! cargo run --example agent -- agent.jsonl "why is the sky blue?"
//! cargo run --example agent -- agent.jsonl
//! ```
//!
//! Kill the first command half-way. The second finishes the reply from where the log ends, while a
//! new prompt would abort it.

mod debounce;
#[cfg(test)]
mod tests;
mod turn;

use std::env;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldlog::{Buffer, Error, Live};

use self::debounce::Debounce;
use self::turn::{Event, Turn};

type Chat = Arc<Live<Event, Turn>>;

/// The time between the model's events. The screen is updated a quarter as often.
const PACE: Duration = Duration::from_millis(if cfg!(test) { 5 } else { 150 });

fn open(path: impl AsRef<Path>) -> Result<Chat, Error> {
    Live::open(path, Buffer::new(100).with(turn::turn())).map(Arc::new)
}

async fn prompt(chat: &Chat, text: String) -> Result<u64, Error> {
    let abort = chat.state()?.is_busy().then_some(Event::Aborted);
    chat.record_all_async(abort.into_iter().chain([Event::Prompted { text }]))
        .await
}

/// Streams what is left of the reply, if any is, and stops as soon as the turn is over.
async fn reply(chat: &Chat, show: impl Fn(String) + Clone + Send + 'static) -> Result<(), Error> {
    let update = {
        let chat = Arc::clone(chat);
        move || chat.state().iter().map(Turn::screen).for_each(&show)
    };
    let mut outgoing = Debounce::new(4 * PACE, update.clone());
    let mut over = chat.until(Turn::is_idle);
    let turn = chat.state()?;
    for event in model(&turn.prompt).skip(turn.received) {
        tokio::select! {
            biased;
            _ = &mut over => break,
            () = tokio::time::sleep(PACE) => chat.record_async(event).await?,
        };
        outgoing.trigger();
    }
    outgoing.clear();
    update();
    Ok(())
}

/// Stands in for a language model.
fn model(prompt: &str) -> impl Iterator<Item = Event> + use<> {
    let words = |text: &str| {
        Vec::from_iter(
            text.split_inclusive(' ')
                .map(|word| Event::Streamed { text: word.into() }),
        )
    };
    let before = words("Let me look that up. ");
    let after = words(&format!(
        "I searched high and low for “{prompt}”, and the answer is that it depends."
    ));
    let finished = Event::Finished {
        tokens: before.len() + after.len(),
    };
    let search = [
        Event::ToolCalled {
            name: "search".into(),
        },
        Event::ToolReturned,
    ];
    before
        .into_iter()
        .chain(search)
        .chain(after)
        .chain([finished])
}

// On one thread, an update that was cleared cannot already be under way.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = env::args().skip(1);
    let chat = open(arguments.next().ok_or("usage: agent LOG [PROMPT]")?)?;
    if let Some(text) = arguments.reduce(|text, word| text + " " + &word) {
        prompt(&chat, text).await?;
    }
    Ok(reply(&chat, |screen| println!("{screen}")).await?)
}
