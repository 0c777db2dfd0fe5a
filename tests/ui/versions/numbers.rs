use foldlog::EventSourced;

#[derive(EventSourced)]
enum Gap {
    Said {
        #[event(since = 3, default)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum First {
    Said {
        #[event(since = 1, default)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum NoSince {
    Said {
        #[event(default)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum NoChange {
    #[event(since = 2)] // error
    Said,
}

#[derive(EventSourced)]
enum TwiceInOneVersion {
    Said {
        #[event(since = 2, renamed_from = "a")]
        #[event(since = 2, retyped_from = u8, with = u16::from)] // error
        b: u16,
    },
}

#[derive(EventSourced)]
enum ChangedBeforeItWasAdded {
    Said {
        #[event(since = 2, renamed_from = "a")] // error
        #[event(since = 3, default)]
        b: u16,
    },
}

#[derive(EventSourced)]
enum ChangedAfterItWasRemoved {
    #[event(since = 2, removed(#[event(since = 3, default)] a: u8))] // error
    Said,
}

#[derive(EventSourced)]
enum ChangedBeforeAReshape {
    #[event(since = 3, was { a: u8 }, with = reshape)]
    Said {
        #[event(since = 2, default)] // error
        b: u8,
    },
}

fn main() {}
