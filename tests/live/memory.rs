//! How much memory a buffer really takes, as the allocator sees it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use foldlog::Buffer;

use crate::chat::*;

const MB: usize = 1_000_000;

thread_local! {
    /// Bytes in use, and the most that ever were. Each test has a thread, and so a count, of its own.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    let (now, peak) = BYTES.get();
    BYTES.set((now + change, peak.max(now + change)));
}

// SAFETY: every call goes on to the system's allocator unchanged. Only an allocator can count.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn peak_of(work: impl FnOnce()) -> usize {
    BYTES.set((0, 0));
    work();
    BYTES.get().1 as usize
}

fn large() -> Chat {
    Chat::Delta {
        text: String::with_capacity(4 * MB),
    }
}

#[test]
fn large_events_stay_within_the_byte_limit() {
    let peak = peak_of(|| {
        let mut chat = Buffer::new(1000).max_bytes(16 * MB);
        chat.extend((0..1000).map(|_| large()));
        assert_eq!(chat.recent().len(), 3);
    });
    // Three in the window, and the one on its way in.
    assert!((16 * MB..17 * MB).contains(&peak), "{peak}");
}

#[test]
fn what_latest_holds_counts_toward_the_limit() {
    let line = format!(r#"{{"type":"Image","data":"{}"}}"#, "x".repeat(7 * MB));
    let image: Chat = serde_json::from_str(&line).unwrap();
    let peak = peak_of(|| {
        let mut chat = Buffer::new(1000).max_bytes(16 * MB);
        chat.push(image.clone());
        chat.extend((0..1000).map(|_| large()));
        assert_eq!(chat.recent().len(), 2);
    });
    // The image, two in the window, and the one on its way in.
    assert!((19 * MB..20 * MB).contains(&peak), "{peak}");
}

#[test]
fn a_buffer_has_a_byte_limit_unasked() {
    let peak = peak_of(|| Buffer::new(1000).extend((0..1000).map(|_| large())));
    assert!((60 * MB..72 * MB).contains(&peak), "{peak}");
}

#[test]
fn memory_does_not_grow_with_the_history() {
    let peak = |count| {
        peak_of(|| {
            Buffer::new(100)
                .with(is_busy())
                .extend((0..count).map(|_| delta("text")))
        })
    };
    assert_eq!(peak(100_000), peak(10_000));
}

#[test]
fn waits_that_are_given_up_leave_nothing_behind() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    let peak = peak_of(|| (0..100_000).for_each(|_| drop(live.until(|sum| *sum > 0))));
    assert!(peak < 10_000, "{peak}");
}
