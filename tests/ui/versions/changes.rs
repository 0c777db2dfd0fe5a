use foldlog::EventSourced;

#[derive(EventSourced)]
enum NoDefault {
    Said {
        #[event(since = 2)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum TwoDefaults {
    Said {
        #[event(since = 2, default, default_with = loud)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum AddedAndRenamed {
    Said {
        #[event(since = 2, default, renamed_from = "noisy")] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum NoUpcaster {
    Said {
        #[event(since = 2, retyped_from = u8)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum NoOldType {
    Said {
        #[event(since = 2, with = convert)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum QuotedUpcaster {
    Said {
        #[event(since = 2, retyped_from = u8, with = "convert")] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
enum WasNothing {
    #[event(since = 2, was, with = reshape)] // error
    Said,
}

#[derive(EventSourced)]
#[event(retired(Old))] // error
enum RetiredIntoNothing {
    Said,
}

#[derive(EventSourced)]
#[event(external)]
enum RemovedFromATuple {
    #[event(since = 2, removed(b: u8))] // error
    Said(u8),
}

#[derive(EventSourced)]
#[event(external)]
enum RenamedInATuple {
    Said(#[event(since = 2, renamed_from = "a")] u8), // error
}

#[derive(EventSourced)]
enum OwnSerializer {
    #[serde(with = "custom")]
    Said { // error
        #[event(since = 2, default)]
        loud: bool,
    },
}

#[derive(Default, EventSourced)]
#[serde(default)]
struct ContainerDefault {
    #[event(since = 2, retyped_from = u8, with = u16::from)]
    n: u16, // error
}

fn main() {}
