//! Delta debugging: removes runs of items from a list for as long as something stays true.

use std::ops::Range;

/// Lists up to this long are also tried without each run of two or three, wherever it starts,
/// since events often come in pairs, such as a start and an end, that can only be removed together.
const SHORT: usize = 200;

/// Offers ever shorter runs of a list of `len` items to `remove`, which says whether it removed
/// the run, or gives `None` to stop. Unless stopped, it ends when no single item can go.
pub(super) fn minimize(
    mut len: usize,
    mut remove: impl FnMut(Range<usize>) -> Option<bool>,
) -> Option<()> {
    let mut sweep = |len: &mut usize, size: usize, stride: usize| {
        let mut start = 0;
        while start < *len {
            let run = start..(start + size).min(*len);
            match remove(run.clone())? {
                true => *len -= run.len(),
                false => start += stride,
            }
        }
        Some(())
    };
    let mut size = len;
    while size > 1 {
        sweep(&mut len, size, size)?;
        size = size.min(len).div_ceil(2);
    }
    loop {
        let before = len;
        sweep(&mut len, 1, 1)?;
        if len <= SHORT {
            sweep(&mut len, 2, 1)?;
            sweep(&mut len, 3, 1)?;
        }
        if len == before {
            return Some(());
        }
    }
}
