//! The report, in a browser.

use serde_json::{Value, json};

use crate::browser::{Browser, DOWN, END, HOME, LEFT, RIGHT, SHIFT};
use crate::run::{PRODUCTION, Tool, lines, long_chat};

const HOSTILE: &str = "</script><!--<script>window.ran=1</script><img src=x onerror=window.ran=1>";

fn open(tool: &Tool, options: &str) -> Browser {
    tool.ok(&format!("report log.jsonl -o report.html{options}"));
    Browser::open(&tool.path("report.html"))
}

fn position(page: &Browser) -> u64 {
    page.eval("$('#position').valueAsNumber").as_u64().unwrap()
}

fn slide(page: &Browser, cursor: usize) {
    page.eval(&format!(
        "($('#slider').value = {cursor}, $('#slider').dispatchEvent(new Event('input')))"
    ));
}

/// The answers that the page shows, read back from its text.
fn answers(page: &Browser) -> Value {
    let shown = page.eval("[...$('#state').children].map((answer) => answer.textContent)");
    let shown = shown
        .as_array()
        .unwrap()
        .iter()
        .map(|text| text.as_str().unwrap().split_once(": ").unwrap());
    shown
        .map(|(name, answer)| (name, serde_json::from_str::<Value>(answer).unwrap()))
        .collect()
}

fn hostile_log() -> String {
    lines([
        json!({ "type": "noted", "text": HOSTILE }),
        json!({ "type": "seeded", "account": HOSTILE, "cents": 1 }),
        json!({ "type": "closed", "account": HOSTILE }),
        json!({ "type": "paid", "account": HOSTILE, "cents": 1, HOSTILE: 1 }),
    ])
}

#[test]
fn no_text_from_the_log_is_markup_in_the_file() {
    let page = Tool::new("ledger", hostile_log())
        .ok("report log.jsonl --keep-all")
        .out;
    assert!(page.contains("window.ran=1"));
    assert_eq!(
        ["<script", "</script", "<!--", "<img"].map(|markup| page.matches(markup).count()),
        [2, 2, 0, 0]
    );
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_keys_and_clicks_move_through_time() {
    let tool = Tool::new("chat", PRODUCTION);
    let page = open(&tool, "");
    assert_eq!(
        (position(&page), &*page.text("#failure")),
        (41, "no_footer_after_abort fails at 41")
    );
    assert!(page.text("#diff").contains("footer: false → true"));

    page.press(&[LEFT]);
    assert_eq!(position(&page), 40);
    assert!(
        page.text("#event").contains("session.aborted")
            && page.text("#diff") == "turn.aborted: false → true"
    );
    let mut visited = Vec::new();
    for keys in [
        &[RIGHT][..],
        &[END],
        &[RIGHT],
        &[HOME],
        &[LEFT],
        &[DOWN],
        &[SHIFT, RIGHT],
        &[SHIFT, RIGHT],
        &[SHIFT, LEFT],
    ] {
        page.press(keys);
        visited.push(position(&page));
    }
    assert_eq!(visited, [41, 49, 49, 0, 0, 0, 2, 7, 2]);

    for (selector, near) in [
        ("#slider", 24),
        ("#failure", 41),
        ("#lanes", 24),
        ("#events li:last-child", 33),
    ] {
        page.click(selector);
        assert!(
            position(&page).abs_diff(near) <= 4,
            "{selector}: {}",
            position(&page)
        );
    }
    let colours = ["light", "dark"].map(|scheme| {
        page.prefer(scheme);
        page.eval("[getComputedStyle(document.body).backgroundColor, $('#lanes').toDataURL()]")
    });
    assert!(colours[0][0] != colours[1][0] && colours[0][1] != colours[1][1]);
    assert_eq!(page.complaints(), json!([]));
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_the_state_after_any_jump_is_what_the_state_command_gives() {
    let mut rng = fastrand::Rng::with_seed(1);
    let accounts = ["a", "__proto__", "constructor", "7"];
    let log = (0..200).map(|_| match rng.u8(..4) {
        0 => json!({ "type": "seeded", "account": accounts[rng.usize(..4)], "cents": (1u64 << 60) + rng.u64(..9) }),
        1 => json!({ "type": "closed", "account": "a" }),
        _ => json!({ "type": "noted", "text": format!("{}😀", "x".repeat(rng.usize(40..44))) }),
    });
    for tool in [
        Tool::new("ledger", lines(log)),
        Tool::new("chat", long_chat(200)),
    ] {
        let page = open(&tool, " --keep-all --from 21");
        for _ in 0..25 {
            let at = rng.usize(20..=200);
            slide(&page, at - 20);
            assert_eq!(
                answers(&page),
                tool.run(&format!("state log.jsonl --json --at {at}"))
                    .record()["answers"],
                "at {at}"
            );
        }
        assert_eq!(page.complaints(), json!([]));
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_hostile_text_is_shown_and_never_run() {
    let tool = Tool::new("ledger", hostile_log());
    let page = open(&tool, " --keep-all");
    for at in 1..=4 {
        slide(&page, at);
        assert!(
            ["#event", "#diff", "#state"]
                .iter()
                .all(|panel| page.text(panel).contains(HOSTILE)),
            "at {at}"
        );
        assert_eq!(
            page.eval("[window.ran, document.images.length, document.scripts.length]"),
            json!([null, 0, 2])
        );
    }
    assert_eq!(
        (&*page.text("#privacy"), page.complaints()),
        ("not redacted", json!([]))
    );
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_100_000_events_make_no_more_elements_than_a_few_do() {
    let tool = Tool::new("chat", long_chat(100_000));
    let page = open(&tool, " --keep-all");
    assert!(position(&page).abs_diff(70_000) < 50);
    (0..10).for_each(|_| page.press(&['-']));
    assert_eq!(page.text("#span"), "all events in view");
    for at in [100_000, 1, 54_321] {
        slide(&page, at);
        assert_eq!(
            answers(&page),
            tool.ok(&format!("state log.jsonl --json --at {at}"))
                .record()["answers"]
        );
        assert!(
            page.eval("document.querySelectorAll('*').length")
                .as_u64()
                .unwrap()
                < 400
        );
    }
    assert_eq!(page.complaints(), json!([]));

    let timings = page.eval(
        "[performance.getEntriesByType('navigation')[0].loadEventEnd, ...Array.from({ length: 101 }, (_, jump) => {
            const start = performance.now();
            $('#slider').value = (jump * 61803) % 100000;
            $('#slider').dispatchEvent(new Event('input'));
            document.body.offsetHeight;
            return performance.now() - start;
        }).sort((a, b) => a - b).filter((_, rank) => rank == 50 || rank == 100)].map(Math.round)",
    );
    println!("milliseconds to load, for the median jump, and for the slowest: {timings}");
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_an_empty_log_is_an_empty_report() {
    let tool = Tool::new("chat", "");
    let page = open(&tool, "");
    page.press(&[SHIFT, RIGHT]);
    assert_eq!(
        (
            &*page.text("#count"),
            &answers(&page)["busy"],
            page.complaints()
        ),
        ("0 events", &json!(false), json!([]))
    );
}
