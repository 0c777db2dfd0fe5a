use std::fs;

use foldlog::{ErrorKind, EventSourced, jsonl};

use crate::{A, B, add, file};

#[test]
fn write_replaces_the_file_with_plain_lines() {
    let (directory, path) = file("something longer than the events, which must not show through");
    jsonl::write(&path, &[add(1), add(2)]).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), format!("{A}\n{B}\n"));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_refused_event_leaves_the_old_file_and_nothing_else() {
    #[derive(EventSourced)]
    enum Reading {
        Taken { value: f64 },
    }
    let (directory, path) = file("old");
    let error = jsonl::write(
        &path,
        &[1.0, f64::NAN].map(|value| Reading::Taken { value }),
    )
    .unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Refused, Some(2)));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_directory_is_not_replaced() {
    let (directory, path) = file("old");
    assert_eq!(
        jsonl::write(&directory, &[add(1)]).unwrap_err().kind(),
        ErrorKind::Refused
    );
    assert!(path.exists());
}

#[cfg(unix)]
#[test]
fn write_keeps_permissions_and_symbolic_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (directory, path) = file("old");
    let link = directory.path().join("link.jsonl");
    symlink(&path, &link).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    jsonl::write(&link, &[add(1)]).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), format!("{A}\n"));
    assert_eq!(
        fs::metadata(&path).unwrap().permissions().mode() & 0o777,
        0o640
    );
}
