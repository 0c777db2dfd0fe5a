use foldlog::EventSourced;

#[derive(EventSourced)]
#[event(lock = "missing.lock")] // error
enum Missing {
    Said,
}

#[derive(EventSourced)]
#[event(lock = "Cargo.toml")] // error
enum NotALockFile {
    Said,
}

#[derive(EventSourced)]
#[event(lock = "generic.lock")] // error
enum Generic<T> {
    Said { text: T },
}

fn main() {}
