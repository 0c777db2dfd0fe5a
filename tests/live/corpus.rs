//! Recorded streams of an agent runtime, through a window of four events.

use foldlog::{Buffer, Checkpoints, Live, jsonl};
use foldlog_tests::opencode::{Conversation, Entry, streams};

use crate::chat::Scratch;

fn buffer() -> Buffer<Entry, Conversation> {
    Buffer::new(4).with(Conversation::fold())
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn a_buffer_of_four_gives_every_answer_of_the_opencode_corpus() {
    let mut count = 0;
    for (path, answers) in streams() {
        let mut buffer = buffer();
        for (entry, expected) in jsonl::read(&path).unwrap().into_iter().zip(answers) {
            buffer.push(entry);
            assert_eq!(buffer.state().answers(), expected, "{}", path.display());
            count += 1;
        }
    }
    assert_eq!(count, 793);
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn a_live_reopened_after_every_line_gives_every_answer_of_the_opencode_corpus() {
    let mut count = 0;
    for (path, answers) in streams() {
        let scratch = Scratch::new();
        let open = || Live::resume(scratch.log(), buffer(), Checkpoints::new()).unwrap();
        let mut live = open();
        let entries: Vec<Entry> = jsonl::read(&path).unwrap();
        for (index, expected) in answers.into_iter().enumerate() {
            let position = live.record(entries[index].clone()).unwrap();
            if position % 3 == 0 {
                live.checkpoint().unwrap();
            }
            drop(live);
            live = open();
            assert_eq!(live.resumed_at(), position - position % 3);
            assert_eq!(
                live.state().unwrap().answers(),
                expected,
                "{}:{position}",
                path.display()
            );
            assert_eq!(
                live.read(|it| it.recent().to_vec()).unwrap(),
                entries[index.saturating_sub(3)..=index]
            );
            count += 1;
        }
    }
    assert_eq!(count, 793);
}
