//! Identifies the code that is running.
//!
//! It is read from the loaded images, since a file's name may by now belong to a later build.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::slice;

use xxhash_rust::xxh3::Xxh3;

const NT_GNU_BUILD_ID: usize = 3;

/// The executable, or a shared library.
struct Object {
    addresses: Vec<Range<usize>>,
    digest: Xxh3,
    /// Its file, which is hashed if the linker gave it no build id. Hashing the read-only segments
    /// is not enough, since a constant that holds a pointer lies outside them.
    unidentified: Option<PathBuf>,
}

/// Digests of every loaded object, since a step may call into any, and then of the object that
/// holds each of `addresses`, since two builds of one library may be loaded at once.
pub(super) fn digests(addresses: impl Iterator<Item = usize>) -> io::Result<Vec<u128>> {
    let mut objects = loaded();
    for object in &mut objects {
        if let Some(path) = &object.unidentified {
            hash_file(path, &mut object.digest)?;
        }
    }
    let mut digests: Vec<_> = objects
        .iter()
        .map(|object| object.digest.digest128())
        .collect();
    digests.sort_unstable();
    for address in addresses {
        let holder = objects.iter().find(|object| {
            object
                .addresses
                .iter()
                .any(|range| range.contains(&address))
        });
        let holder = holder.ok_or_else(|| io::Error::other("a step is in no loaded object"))?;
        digests.push(holder.digest.digest128());
    }
    Ok(digests)
}

fn hash_file(path: &Path, digest: &mut Xxh3) -> io::Result<()> {
    let mut file = BufReader::with_capacity(256 << 10, File::open(path)?);
    while let block @ [_, ..] = file.fill_buf()? {
        digest.update(block);
        let len = block.len();
        file.consume(len);
    }
    Ok(())
}

// The standard library has no way to list the loaded objects, or to read their headers.
#[allow(unsafe_code)]
fn loaded() -> Vec<Object> {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        objects: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid `info`, and the pointer that `loaded` gave it.
        let (info, objects) = unsafe { (&*info, &mut *objects.cast::<Vec<Object>>()) };
        // SAFETY: `getauxval` has no preconditions.
        let vdso = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize;
        // SAFETY: `dlpi_phdr` points to `dlpi_phnum` program headers.
        let headers = unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        let segments = |kind| {
            headers
                .iter()
                .filter(move |header| header.p_type == kind)
                .map(|header| {
                    let start = (info.dlpi_addr as usize).wrapping_add(header.p_vaddr as usize);
                    (header, start..start + header.p_memsz as usize)
                })
        };
        let constant = segments(libc::PT_LOAD)
            .filter(|(header, _)| header.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R)
            .map(|(_, range)| range);
        let bytes = |range: Range<usize>| {
            let mapped = constant
                .clone()
                .any(|segment| segment.start <= range.start && range.end <= segment.end);
            // SAFETY: the range is in a segment that is readable and never written, and the
            // loader does not unload an object while it is being visited.
            mapped.then(|| unsafe { slice::from_raw_parts(range.start as *const u8, range.len()) })
        };

        let addresses: Vec<_> = segments(libc::PT_LOAD).map(|(_, range)| range).collect();
        // The kernel's own object has no file, and is no part of the build.
        if vdso != 0 && addresses.iter().any(|range| range.contains(&vdso)) {
            return 0;
        }
        let mut object = Object {
            addresses,
            digest: Xxh3::new(),
            unidentified: None,
        };
        let id = segments(libc::PT_NOTE)
            .find_map(|(header, range)| build_id(bytes(range)?, header.p_align as usize));
        if let Some(id) = id {
            object.digest.update(id);
        } else {
            constant
                .clone()
                .filter_map(bytes)
                .for_each(|segment| object.digest.update(segment));
            object.unidentified = Some(if objects.is_empty() {
                "/proc/self/exe".into()
            } else {
                // SAFETY: a library's `dlpi_name` is a C string.
                OsStr::from_bytes(unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes()).into()
            });
        }
        objects.push(object);
        0
    }

    let mut objects = Vec::<Object>::new();
    // SAFETY: `visit` takes the pointer for what it is, and does not keep it.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut objects).cast()) };
    objects
}

/// Finds the linker's digest of an object among its ELF notes.
fn build_id(mut notes: &[u8], align: usize) -> Option<&[u8]> {
    let align = align.max(4);
    loop {
        let [name_len, len, kind] = notes
            .as_chunks()
            .0
            .first_chunk()?
            .map(|word| u32::from_ne_bytes(word) as usize);
        let name = notes.get(12..)?.get(..name_len)?;
        let start = (12 + name_len).next_multiple_of(align);
        let content = notes.get(start..)?.get(..len)?;
        if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
            return Some(content);
        }
        notes = notes.get((start + len).next_multiple_of(align)..)?;
    }
}
