//! Uses foldlog without `std`. If anything linked `std`, its panic handler would clash with this one.

#![no_std]

extern crate alloc;

use alloc::string::String;

use foldlog::{Buffer, EventSourced, Fold};

#[derive(EventSourced)]
#[event(lock = "../docs.lock")]
pub enum Chat {
    Said {
        text: String,
        #[event(since = 2, default)]
        loud: bool,
    },
}

pub fn characters() -> Buffer<Chat, usize> {
    Buffer::new(8).with(Fold::new(0).on(|sum: usize, said: chat::Said| sum + said.text.len()))
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
