use foldlog::{Events, jsonl};
use foldlog_tests::opencode::event::MessageUpdated;
use foldlog_tests::opencode::{Conversation, Entry, Role, streams};

fn footer(entries: &[Entry]) -> bool {
    let main = entries[0].event.session();
    let mut messages = entries.of::<MessageUpdated>().map(|message| message.info);
    messages
        .rfind(|message| message.session == main && message.role == Role::Assistant)
        .is_some_and(|reply| reply.shows_footer())
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn corpus_opencode_gives_its_answers_at_every_position() {
    let mut positions = 0;
    for (path, recorded) in streams() {
        let entries: Vec<Entry> = jsonl::read(&path).unwrap();
        assert_eq!(entries.len(), recorded.len());
        let mut conversation = Conversation::fold();
        for (index, (entry, expected)) in entries.iter().zip(&recorded).enumerate() {
            conversation = conversation.apply(entry);
            assert_eq!(
                conversation.state().answers(),
                *expected,
                "{}:{}",
                path.display(),
                index + 1
            );
            assert_eq!(
                footer(&entries[..=index]),
                expected.footer,
                "{}:{}",
                path.display(),
                index + 1
            );
            positions += 1;
        }
        let streamed = jsonl::open(&path)
            .unwrap()
            .fold(Conversation::fold())
            .unwrap();
        assert_eq!(streamed, conversation.into_state());
    }
    assert_eq!(positions, 793);
}
