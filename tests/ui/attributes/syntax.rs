use foldlog::EventSourced;

#[derive(EventSourced)]
#[event(tag = "kind")] // error
enum Unknown {
    Said,
}

#[derive(EventSourced)]
#[event(external, external)] // error
enum RepeatedInOne {
    Said,
}

#[derive(EventSourced)]
#[event(module = a)]
#[event(module = b)] // error
enum RepeatedInTwo {
    Said,
}

#[derive(EventSourced)]
#[event(version_key = rev)] // error
enum WrongValue {
    Said,
}

#[derive(EventSourced)]
enum Misplaced {
    #[event(external)] // error
    Said,
    Left {
        #[event(since = 2, removed(why: String))] // error
        n: u8,
    },
    Joined {
        #[event] // error
        n: u8,
    },
}

#[derive(foldlog::Immutable)]
struct NoVersions {
    #[event(since = 2, default)] // error
    n: u8,
}

#[derive(EventSourced)]
#[serde(renamed = "x")] // error
enum SerdesOwn {
    Said,
}

fn main() {}
