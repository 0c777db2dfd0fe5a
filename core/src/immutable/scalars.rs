//! `Immutable` for the standard types that hold no other.

use alloc::string::String;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use core::num::NonZero;
use core::time::Duration;

use super::{Immutable, leaves};
use crate::shape::Shape;

leaves! {
    () => Shape::Unit, proven = true;
    bool => Shape::Bool, proven = true;
    char => Shape::Char, proven = true;
    str => Shape::Str, proven = true;
    String => Shape::Str, proven = true, heap = String::capacity;
    Duration => Shape::Known("duration"), proven = true;
    IpAddr => Shape::Known("ip");
    Ipv4Addr => Shape::Known("ipv4");
    Ipv6Addr => Shape::Known("ipv6");
    SocketAddr => Shape::Known("socket");
    SocketAddrV4 => Shape::Known("socketv4");
    SocketAddrV6 => Shape::Known("socketv6");
}

#[cfg(feature = "std")]
leaves! {
    std::path::Path => Shape::Str;
    std::path::PathBuf => Shape::Str, heap = std::path::PathBuf::capacity;
    std::ffi::OsString => Shape::Known("os-string"), heap = std::ffi::OsString::capacity;
    std::time::SystemTime => Shape::Known("system-time");
}

leaves! {
    alloc::ffi::CString => Shape::Known("c-string"), heap = |text: &Self| text.as_bytes_with_nul().len();
}

macro_rules! integers {
    ($($ty:ty: $bits:literal),*) => {$(leaves! {
        $ty => Shape::Int { signed: <$ty>::MIN != 0, bits: $bits, nonzero: false }, proven = true;
        NonZero<$ty> => Shape::Int { signed: <$ty>::MIN != 0, bits: $bits, nonzero: true }, proven = true;
    })*};
}

// A lock file is shared between targets, so the pointer-sized types have one width in it.
integers!(u8: 8, u16: 16, u32: 32, u64: 64, u128: 128, usize: 64);
integers!(i8: 8, i16: 16, i32: 32, i64: 64, i128: 128, isize: 64);

macro_rules! floats {
    ($($ty:ty: $bits:literal),*) => {$(
        impl Immutable for $ty {
            const SHAPE: &'static Shape = &Shape::Float { bits: $bits };

            fn heap_size(&self) -> usize {
                0
            }

            fn same(&self, other: &Self) -> bool {
                self.to_bits() == other.to_bits()
            }

            #[inline]
            fn proven(&self) -> bool {
                self.is_finite()
            }
        }
    )*};
}

floats!(f32: 32, f64: 64);

impl<T: ?Sized> Immutable for core::marker::PhantomData<T> {
    const SHAPE: &'static Shape = &Shape::Unit;

    fn heap_size(&self) -> usize {
        0
    }

    fn same(&self, _: &Self) -> bool {
        true
    }
}
