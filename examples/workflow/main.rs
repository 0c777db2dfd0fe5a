//! A release that is made in steps, with retries, back-off and interruption.
//!
//! ```text
//! cargo run --example workflow -- release.jsonl          start, or resume
//! cargo run --example workflow -- release.jsonl pause    hold a release that was stopped
//! cargo run --example workflow -- release.jsonl resume
//! ```
//!
//! Kill it at any moment and run it again: it goes on from the log, and even a back-off ends when
//! it would have.

mod release;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::time::{Duration, SystemTime};
use std::{env, thread};

use foldlog::{Buffer, Live};

use self::release::{Event, Next, Progress, Step};

type Release = Live<Event, Progress>;

/// What a release needs from outside. The tests bring a clock that does not tick by itself.
trait World {
    fn now(&self) -> SystemTime;
    fn sleep(&mut self, time: Duration);
    /// A step can be run again after a crash, so it must do no harm the second time.
    fn run(&mut self, step: Step, attempt: u32) -> Result<(), String>;
}

fn open(path: impl AsRef<std::path::Path>) -> Result<Release, foldlog::Error> {
    Live::open(path, Buffer::new(0).with(release::progress()))
}

/// Does whatever is next until nothing is, and says why it stopped.
fn drive(release: &Release, world: &mut impl World) -> Result<Next, foldlog::Error> {
    loop {
        let position = release.position();
        match release.state()?.next(world.now()) {
            Next::Start { step, attempt } => {
                // A pause that came after the state was read makes this fail, and wins.
                match release.record_at(position, [Event::Started { step }]) {
                    Err(error)
                        if error.kind() == foldlog::ErrorKind::Conflict
                            && release.position() > position =>
                    {
                        continue;
                    }
                    started => started?,
                };
                release.record(match world.run(step, attempt) {
                    Ok(()) => Event::Succeeded { step },
                    Err(reason) => Event::Failed {
                        step,
                        reason,
                        at: world.now(),
                    },
                })?;
            }
            Next::WriteOff(step) => {
                release.record(Event::Failed {
                    step,
                    reason: "interrupted".into(),
                    at: world.now(),
                })?;
            }
            Next::Wait(time) => world.sleep(time),
            stop @ (Next::Paused | Next::GaveUp { .. } | Next::Done) => return Ok(stop),
        }
    }
}

/// Steps take a second, and the registry is down for the first two uploads.
struct Demo;

impl World for Demo {
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    fn sleep(&mut self, time: Duration) {
        println!("backing off for {time:.1?}");
        thread::sleep(time);
    }

    fn run(&mut self, step: Step, attempt: u32) -> Result<(), String> {
        println!("{step:?}, attempt {attempt}");
        thread::sleep(Duration::from_secs(1));
        match (step, attempt) {
            (Step::Upload, 1 | 2) => Err("the registry is down".into()),
            _ => Ok(()),
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (path, command) = match &arguments[..] {
        [path] => (path, None),
        [path, word] if word == "pause" => (path, Some(Event::Paused)),
        [path, word] if word == "resume" => (path, Some(Event::Resumed)),
        _ => return Err("usage: workflow LOG [pause | resume]".into()),
    };
    let release = open(path)?;
    release.record_all(command)?;
    println!("{:?}", drive(&release, &mut Demo)?);
    Ok(())
}
