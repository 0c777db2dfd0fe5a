use foldlog::{EventSourced, Fold, Unknown, jsonl};
use foldlog_tests::{answers, corpus};
use serde::Deserialize;

use self::history::{
    ActivityTaskCompleted, ActivityTaskScheduled, TimerFired, TimerStarted,
    WorkflowExecutionCompleted,
};

#[derive(EventSourced)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    event_id: String,
    event_time: Option<jiff::Timestamp>,
    #[event]
    #[serde(flatten)]
    event: History,
}

#[derive(EventSourced)]
#[serde(tag = "eventType")]
pub(crate) enum History {
    #[serde(alias = "EVENT_TYPE_ACTIVITY_TASK_SCHEDULED")]
    ActivityTaskScheduled,
    #[serde(alias = "EVENT_TYPE_ACTIVITY_TASK_COMPLETED")]
    ActivityTaskCompleted,
    #[serde(alias = "EVENT_TYPE_TIMER_STARTED")]
    TimerStarted,
    #[serde(alias = "EVENT_TYPE_TIMER_FIRED")]
    TimerFired,
    #[serde(alias = "EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED")]
    WorkflowExecutionCompleted,
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Deserialize)]
struct Answer {
    file: String,
    events: u32,
    activities_scheduled: u32,
    activities_completed: u32,
    timers_started: u32,
    timers_fired: u32,
    completed: bool,
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn corpus_temporal_gives_its_counts_in_both_spellings() {
    let recorded = answers::<Answer>("temporal/answers/counts.jsonl");
    assert_eq!(recorded.len(), 12);
    for it in recorded {
        let counts = (
            Fold::new(0).on(|n: u32, _: &Entry| n + 1),
            Fold::new(0).on(|n: u32, _: ActivityTaskScheduled| n + 1),
            Fold::new(0).on(|n: u32, _: ActivityTaskCompleted| n + 1),
            Fold::new(0).on(|n: u32, _: TimerStarted| n + 1),
            Fold::new(0).on(|n: u32, _: TimerFired| n + 1),
            Fold::new(false).on(|_: bool, _: WorkflowExecutionCompleted| true),
        );
        let counts = jsonl::open::<Entry>(corpus("temporal").join(&it.file))
            .unwrap()
            .fold(counts)
            .unwrap();
        let expected = (
            it.events,
            it.activities_scheduled,
            it.activities_completed,
            it.timers_started,
            it.timers_fired,
            it.completed,
        );
        assert_eq!(counts, expected, "{}", it.file);
    }
}
