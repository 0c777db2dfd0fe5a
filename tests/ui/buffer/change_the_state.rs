use foldlog::{Buffer, EventSourced, Fold};

#[derive(EventSourced)]
enum Chat {
    Said { text: String },
}

fn main() {
    let count = Fold::new(0).on(|count: u32, _: &Chat| count + 1);
    let chat = Buffer::new(10).with(count);
    *chat.state() = 7; // error
}
