use foldlog::EventSourced;

fn to_text(seconds: f64) -> String {
    seconds.to_string()
}

#[derive(EventSourced)]
enum WrongResult {
    Timed {
        #[event(since = 2, retyped_from = f64, with = to_text)] // error
        millis: u64,
    },
}

#[derive(EventSourced)]
enum WrongArgument {
    Timed {
        #[event(since = 2, retyped_from = u8, with = to_text)] // error
        text: String,
    },
}

#[derive(EventSourced)]
enum WrongDefault {
    Said {
        #[event(since = 2, default = 1)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum WrongReshape {
    #[event(since = 2, was { a: u8 }, with = |old| old)] // error
    Said { b: u8 },
}

#[derive(EventSourced)]
#[event(retired(Old, with = |_| vec![WrongSplit::Said]))] // error
enum WrongSplit {
    Said,
}

fn main() {}
