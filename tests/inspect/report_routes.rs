//! For random streams, the report shows what `state --at` gives, however a position is reached.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::run::{Tool, lines};

const STREAMS: u64 = 6;
const LINES: usize = 40;
const MOVES: usize = 120;

/// JavaScript for the text of each answer on the page.
pub(crate) const ANSWER_TEXTS: &str =
    "[...$('#state').children].map((answer) => answer.textContent)";

pub(crate) fn parse_answers(texts: &Value) -> Value {
    let texts = texts.as_array().unwrap().iter();
    texts
        .map(|text| text.as_str().unwrap().split_once(": ").unwrap())
        .map(|(name, answer)| (name, serde_json::from_str::<Value>(answer).unwrap()))
        .collect()
}

fn random_key(rng: &mut Rng) -> &'static str {
    rng.choice([
        "a",
        "b",
        "7",
        "",
        "__proto__",
        "constructor",
        "length",
        "rawJSON",
        "😀",
    ])
    .unwrap()
}

fn random_value(rng: &mut Rng, depth: u8) -> Value {
    let len = rng.usize(..4);
    match rng.u8(..if depth == 0 { 6 } else { 14 }) {
        0 => json!(rng.choice([None, Some(false), Some(true)]).unwrap()),
        1 => json!(rng.i8(-2..3)),
        2 => json!(u64::MAX - rng.u64(..3)),
        3 => json!(rng.choice([1.0, 0.25, -2.0, 1e-7, 1e21, 1e300]).unwrap()),
        4 => json!(random_key(rng)),
        5 => {
            json!(
                "a long text, \"quoted\" and\nbroken\u{202e}\u{e0041}, of which only the growth is stored"
            )
        }
        6..10 => (0..len).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..len)
            .map(|_| (random_key(rng), random_value(rng, depth - 1)))
            .collect(),
    }
}

/// Adds, changes or removes something, at any depth.
fn edit(value: &mut Value, rng: &mut Rng) {
    match (value, rng.u8(..12)) {
        (Value::Array(items), 0..6) if !items.is_empty() => edit(rng.choice(items).unwrap(), rng),
        (Value::Array(items), 6) if !items.is_empty() => _ = items.remove(rng.usize(..items.len())),
        (Value::Array(items), 7) => items.reverse(),
        (Value::Array(items), 0..11) => {
            items.insert(rng.usize(..=items.len()), random_value(rng, 2))
        }
        (Value::Object(entries), 0..6) if !entries.is_empty() => {
            edit(rng.choice(entries.values_mut()).unwrap(), rng);
        }
        (Value::Object(entries), 6 | 7) => entries.retain(|_, _| rng.bool()),
        (Value::Object(entries), 0..11) => {
            _ = entries.insert(random_key(rng).into(), random_value(rng, 2))
        }
        (Value::String(text), 0..8) => *text += random_key(rng),
        (value, _) => *value = random_value(rng, 3),
    }
}

fn random_log(rng: &mut Rng) -> String {
    let mut content = Value::Null;
    lines((0..LINES).map(|_| match rng.u8(..12) {
        0 => json!({ "type": "unreadable" }),
        1..5 => json!({ "type": "tagged", "tag": rng.choice([None, Some("ab"), Some("aB"), Some("b")]).unwrap() }),
        _ => {
            (0..rng.u8(1..4)).for_each(|_| edit(&mut content, rng));
            json!({ "type": "saved", "content": content })
        }
    }))
}

/// JavaScript that uses one of the page's controls.
fn random_move(rng: &mut Rng) -> String {
    let (to, shift) = (rng.usize(..=LINES), rng.bool());
    let set = |input, event| {
        format!("($('{input}').value = {to}, $('{input}').dispatchEvent(new Event('{event}')))")
    };
    match rng.u8(..8) {
        0 => set("#slider", "input"),
        1 => set("#position", "change"),
        2 => format!(
            "(history.replaceState(null, '', '#{to}'), dispatchEvent(new Event('hashchange')))"
        ),
        3 => format!("[...$('#events').children].at({to} % $('#events').children.length).click()"),
        _ => {
            let key = rng
                .choice(["Home", "End", "ArrowLeft", "ArrowRight", "ArrowDown"])
                .unwrap();
            format!(
                "dispatchEvent(new KeyboardEvent('keydown', {{ key: '{key}', shiftKey: {shift} }}))"
            )
        }
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn in_a_browser_every_route_to_a_position_shows_what_the_state_command_gives() {
    let mut browser = None;
    for seed in 0..STREAMS {
        let mut rng = Rng::with_seed(seed);
        let tool = Tool::new("document", random_log(&mut rng));
        let state = |at| {
            tool.run(&format!(
                "state log.jsonl --skip-bad-lines --json --at {at}"
            ))
        };
        let expected: Vec<_> = (0..=LINES)
            .map(|at| state(at).record()["answers"].take())
            .collect();

        let from = if seed % 2 == 0 {
            1
        } else {
            rng.usize(2..LINES / 2)
        };
        tool.ok(&format!(
            "report log.jsonl -o report.html --keep-all --skip-bad-lines --from {from}"
        ));
        let path = tool.path("report.html");
        let page = browser.get_or_insert_with(|| Browser::open(&path));
        let linked = rng.usize(from..=LINES);
        page.visit(&path, &format!("#{linked}"));
        assert_eq!(
            parse_answers(&page.eval(ANSWER_TEXTS)),
            expected[linked],
            "seed {seed}, link to {linked}"
        );

        let sweep = (0..=LINES)
            .map(|at| format!("($('#position').value = {at}, $('#position').onchange())"));
        let moves: Vec<_> = (0..MOVES)
            .map(|_| random_move(&mut rng))
            .chain(sweep)
            .collect();
        let steps = moves
            .iter()
            .map(|step| format!("({step}, [$('#position').valueAsNumber, {ANSWER_TEXTS}])"));
        let shown = page.eval(&format!("[{}]", steps.collect::<Vec<_>>().join(",")));
        for (index, step) in moves.iter().enumerate() {
            let at = shown[index][0].as_u64().unwrap() as usize;
            assert_eq!(
                parse_answers(&shown[index][1]),
                expected[at],
                "seed {seed}, at {at} after move {index}: {step}"
            );
        }
        assert_eq!(page.complaints(), json!([]));
    }
}
