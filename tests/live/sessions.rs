//! What an open `Live` costs the process.

use std::fs;
use std::sync::Arc;

use foldlog::Live;

use crate::chat::*;
use crate::record::transcript;

/// Other tests run in this process, so this counts only what is ours by its name.
#[tokio::test]
async fn an_open_live_has_one_descriptor_and_no_thread_of_its_own() {
    let scratch = Scratch::new();
    let directory = scratch.path.parent().unwrap().canonicalize().unwrap();
    let mut tasks = tokio::task::JoinSet::new();
    for n in 0..60 {
        let live = Arc::new(Live::open(directory.join(n.to_string()), transcript()).unwrap());
        tasks.spawn(async move { live.record_async(add(n)).await.map(|_| live).unwrap() });
    }
    let sessions = tasks.join_all().await;

    let entries = |path| fs::read_dir(path).unwrap().flatten().map(|it| it.path());
    let descriptors = || {
        let files = entries("/proc/self/fd").flat_map(fs::read_link);
        files.filter(|file| file.starts_with(&directory)).count()
    };
    let names = entries("/proc/self/task").flat_map(|task| fs::read_to_string(task.join("comm")));
    let threads = names.filter(|name| name == "foldlog-append\n").count();
    assert!((1..=16).contains(&threads), "{threads}");
    assert_eq!(descriptors(), 60);
    drop(sessions);
    // A thread of the pool may still be on its way out of a job.
    while descriptors() > 0 {
        std::thread::yield_now();
    }
}
