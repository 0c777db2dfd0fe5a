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

use std::convert::Infallible;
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

/// A prompt aborts any reply that is under way, and is never refused.
fn prompt(turn: &Turn, text: String) -> Result<Vec<Event>, Infallible> {
    let abort = turn.is_busy().then_some(Event::Aborted);
    Ok(abort
        .into_iter()
        .chain([Event::Prompted { text }])
        .collect())
}

/// Streams what is left of the reply, if any is, and stops when the turn is over.
async fn reply(chat: &Chat) -> Result<(), Error> {
    let turn = chat.state()?;
    for event in model(&turn.prompt).skip(turn.received) {
        tokio::time::sleep(PACE).await;
        match event {
            _ if !chat.state()?.is_busy() => break,
            Event::Streamed { .. } => chat.record_unsynced_async(event).await?,
            _ => chat.record_async(event).await?,
        };
    }
    Ok(())
}

/// Shows the screen as events arrive, until the turn is over.
async fn watch(chat: Chat, show: impl Fn(String) + Clone + Send + 'static) -> Result<(), Error> {
    let (mut events, shared) = (chat.subscribe(chat.position())?, Arc::clone(&chat));
    let update = move || shared.state().iter().map(Turn::screen).for_each(&show);
    let mut outgoing = Debounce::new(4 * PACE, update.clone());
    while chat.state()?.is_busy() {
        events.next_async().await.transpose()?;
        outgoing.trigger();
    }
    outgoing.clear();
    update();
    Ok(())
}

/// Stands in for a language model.
fn model(prompt: &str) -> impl Iterator<Item = Event> + use<> {
    let text = format!(
        "Let me look that up. I searched high and low for “{prompt}”, and the answer is that it depends."
    );
    let words = text.split_inclusive(' ').map(String::from);
    let mut events = Vec::from_iter(words.map(|text| Event::Streamed { text }));
    let (tokens, name) = (events.len(), "search".into());
    events.splice(5..5, [Event::ToolCalled { name }, Event::ToolReturned]);
    events.into_iter().chain([Event::Finished { tokens }])
}

// On one thread, an update that was cleared cannot already be under way.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = env::args().skip(1);
    let chat = open(arguments.next().ok_or("usage: agent LOG [PROMPT]")?)?;
    if let Some(text) = arguments.reduce(|text, word| text + " " + &word) {
        chat.decide_async(|turn| prompt(turn, text)).await??;
    }
    let screen = watch(Arc::clone(&chat), |screen| println!("{screen}"));
    Ok(tokio::try_join!(reply(&chat), screen).map(drop)?)
}
