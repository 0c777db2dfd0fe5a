//! The report, in a browser.

use serde_json::{Value, json};

use crate::browser::{Browser, DOWN, END, HOME, LEFT, RIGHT, SHIFT};
use crate::report_routes::{ANSWER_TEXTS, parse_answers};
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
    parse_answers(&page.eval(ANSWER_TEXTS))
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
fn in_a_browser_a_list_that_comes_grows_and_goes_is_the_same_on_each_visit() {
    let tags = [Some("a"), Some("b"), Some("c"), None];
    let log = lines(tags.map(|tag| json!({ "type": "tagged", "tag": tag })));
    let tool = Tool::new("document", log);
    let page = open(&tool, " --keep-all --only tags");
    page.press(&[END]);
    page.press(&[HOME]);
    page.press(&[RIGHT]);
    assert_eq!(page.text("#diff"), r#"tags: null → ["a"]"#);
    page.press(&[RIGHT]);
    assert_eq!(answers(&page), json!({ "tags": ["a", "b"] }));
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_a_range_is_called_a_part_and_an_earlier_failure_gets_no_position() {
    let tool = Tool::new("chat", PRODUCTION);
    let page = open(&tool, " --from 43");
    let header = || (page.text("#part"), page.text("#failure"), position(&page));
    let already = "no_footer_after_abort was already failing before this range";
    assert_eq!(
        header(),
        (
            "part of a log: positions 43 to 49".into(),
            already.into(),
            42
        )
    );
    assert_eq!(page.text("#event"), "Before this range.");

    let fails = "no_footer_after_abort fails at 41";
    for (range, part, failure, start) in [
        ("--from 41", "part of a log: positions 41 to 49", fails, 41),
        ("--to 40", "part of a log: positions 1 to 40", "", 40),
        ("--to 49", "", fails, 41),
        ("--to 99", "", fails, 41),
    ] {
        tool.ok(&format!("report log.jsonl -o report.html --force {range}"));
        page.visit(&tool.path("report.html"), "");
        assert_eq!(header(), (part.into(), failure.into(), start), "{range}");
    }

    let log = ["A", "B", "c", "D"].map(|tag| json!({ "type": "tagged", "tag": tag }));
    let tool = Tool::new("document", lines(log));
    tool.ok("report log.jsonl -o report.html --from 2 --keep-all");
    page.visit(&tool.path("report.html"), "");
    assert_eq!(
        (&*page.text("#failure"), position(&page)),
        (
            "lowercase was already failing before this range; lowercase fails at 4",
            4
        )
    );
    assert_eq!(page.complaints(), json!([]));
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_lines_that_were_left_out_are_counted_and_marked() {
    let (good, bad) = (r#"{"type":"session.aborted"}"#, r#"{"type":"a secret"}"#);
    let tool = Tool::new("chat", lines([bad, good, good, bad, "secret", good, bad]));
    let page = open(&tool, " --skip-bad-lines");
    let listed = || page.eval("[...$('#events').children].map((item) => item.textContent.trim())");
    assert!(!tool.read("report.html").contains("secret"));
    assert_eq!(page.text("#gaps"), "3 gaps: 4 lines left out");
    assert_eq!(
        listed(),
        json!([
            "gap: 1 line left out at line 1",
            "2session.aborted",
            "3session.aborted",
            "gap: 2 lines left out at line 4",
            "6session.aborted",
            "gap: 1 line left out at line 7",
        ])
    );
    let visited = [(); 3].map(|()| {
        page.click("#gaps");
        position(&page)
    });
    assert_eq!(visited, [0, 3, 6]);
    // The cursor tints what is under it, so it goes where there is no gap.
    slide(&page, 1);
    page.prefer("light");
    let marked_columns = page.eval(
        "$('#lanes').getContext('2d').getImageData(0, 1, $('#lanes').width, 1).data
            .filter((red, at, row) => at % 4 == 0 && red == 0x85 && row[at + 1] == 0x5c).length",
    );
    assert_eq!(marked_columns, 3 * 2);

    tool.ok("report log.jsonl -o part.html --skip-bad-lines --from 3 --to 6");
    page.visit(&tool.path("part.html"), "");
    assert_eq!(
        page.text("#gaps"),
        "2 gaps (1 before this range): 3 lines left out"
    );

    let tool = Tool::logged();
    let whole = tool.read("log.jsonl");
    let kept = whole.lines().take(40).chain(whole.lines().skip(45));
    std::fs::write(tool.path("log.jsonl"), lines(kept)).unwrap();
    tool.ok("report log.jsonl -o report.html --skip-bad-lines");
    page.visit(&tool.path("report.html"), "");
    assert_eq!(page.text("#gaps"), "1 gap: 5 lines left out");
    assert_eq!(page.complaints(), json!([]));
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
