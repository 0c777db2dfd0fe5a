//! Plants random values wherever an event can hold one, and looks for them in what is written.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, TimeDelta};
use serde_json::{Value, json};

use crate::run::{Tool, lines};

/// Makes values, and remembers a text by which each would show.
struct Planter {
    rng: fastrand::Rng,
    marks: Vec<String>,
}

impl Planter {
    fn mark<T: ToString>(&mut self, value: T) -> T {
        self.marks.push(value.to_string());
        value
    }

    fn word(&mut self) -> String {
        let word: String = (0..10).map(|_| self.rng.uppercase()).collect();
        self.mark(word)
    }

    fn number(&mut self) -> u64 {
        let number = self.rng.u64(10_u64.pow(11)..10_u64.pow(12));
        self.mark(number)
    }

    fn nanos(&mut self) -> u32 {
        let nanos = self.rng.u32(10_000_000..100_000_000) * 10 + 1;
        self.mark(nanos)
    }

    /// Six letters as a list of numbers.
    fn codes(&mut self) -> Value {
        let codes: Vec<_> = (0..6).map(|_| self.rng.u8(b'a'..=b'z')).collect();
        self.mark(json!(codes))
    }

    fn date(&mut self) -> String {
        let (year, day) = (self.rng.u32(1900..1960), self.rng.u8(10..29));
        self.mark(format!("{year}-03-{day}"))
    }

    fn clock(&mut self) -> String {
        format!("04:05:06.{}", self.nanos())
    }

    fn civil(&mut self) -> String {
        format!("{}T{}", self.date(), self.clock())
    }

    fn numbers(&mut self) -> Value {
        let port = self.rng.u16(10_000..);
        self.mark(format!(":{port}\""));
        json!({
            "type": "numbers", "card": self.number(), "debt": -(self.number() as i64),
            "huge": self.number(), "tiny": -(self.number() as i64),
            "latitude": self.number() as f64 + 0.5, "price": format!("-{}.99", self.number()),
            "by_phone": { self.number().to_string(): true }, "ids": [self.number(), self.number()],
            "utf16": self.codes(), "fixed": self.codes(), "signed_bytes": self.codes(),
            "peer": format!("10.0.0.1:{port}"),
            "any": { self.word(): [self.codes(), self.number(), self.date(), -(self.number() as f64)] },
            "foreign": { "account": self.number(), "floor": -3, self.word(): self.number() },
            self.word(): self.number(),
        })
    }

    fn times(&mut self) -> Value {
        let zone = self.mark("+05:45");
        let nanos = i128::from(self.number()) * 1_000_000 + i128::from(self.rng.u32(..1_000_000));
        let time = time::OffsetDateTime::from_unix_timestamp_nanos(-nanos).unwrap();
        let time = time.replace_nanosecond(self.nanos()).unwrap();
        let chrono = DateTime::parse_from_rfc3339(&format!("{}{zone}", self.civil())).unwrap();
        json!({
            "type": "times", "instant": format!("{}Z", self.civil()),
            "zoned": format!("{}{zone}[{zone}]", self.civil()),
            "civil": [self.date(), self.clock(), self.civil()],
            "signed": format!("-PT1.{}S", self.nanos()),
            "system": SystemTime::UNIX_EPOCH + Duration::new(self.number() / 100, self.nanos()),
            "took": Duration::new(self.number(), self.nanos()),
            "by_day": BTreeMap::from([(self.date(), true)]), "chrono": chrono,
            "naive": [self.clock(), self.civil()],
            "delta": TimeDelta::new(-(self.number() as i64), self.nanos()),
            "time": time, "parts": (time.date(), time.time(), time.date().with_time(time.time())),
            "offset": time::UtcOffset::from_hms(-5, -45, 0).unwrap(),
            "lasted": -time::Duration::new(self.number() as i64, self.nanos() as i32),
            "opaque": format!("{}Z", self.civil()),
        })
    }

    /// Ten events that all load, beside a retired one and a line that does not.
    fn log(&mut self) -> String {
        let mut events = [
            self.numbers(),
            self.numbers(),
            self.times(),
            self.times(),
            json!({ "type": "faxed", "number": self.number(), "sender": self.word() }),
            json!({ "type": self.word(), "v": self.number(), "n": self.number() }),
            json!({ "type": "noted", "note": format!("{} [{}]", self.civil(), self.word()) }),
            json!({ "type": "noted", "note": self.date() }),
            json!({ "type": "said", "content": [{ "type": self.word(), "id": self.number() }] }),
            json!({ "type": "said", "content": self.date() }),
            json!({ "type": "joined", "card": self.word() }),
            json!({ "type": "boom" }),
        ];
        self.rng.shuffle(&mut events[..11]);
        for event in &mut events {
            event["clerk"] = self.word().into();
            event["desk"] = self.number().into();
        }
        // These two do not fit in a `Value`.
        let [huge, tiny] = [(); 2].map(|()| format!("{}{}", self.number(), self.number()));
        let wide =
            format!(r#"{{"type":"numbers","clerk":"a","desk":1,"any":[{huge},-{tiny}e200]}}"#);
        wide + "\n" + &lines(events)
    }
}

#[test]
fn no_planted_value_is_in_an_export_a_shrunk_fixture_or_a_report() {
    for seed in 0..8 {
        let mut planter = Planter {
            rng: fastrand::Rng::with_seed(seed),
            marks: Vec::new(),
        };
        let log = planter.log();
        let tool = Tool::new("clinic_envelope", &log);
        let found_in = |command: &str, options: &str| {
            let ran = tool.ok(&format!(
                "{command} log.jsonl -o out --force --skip-bad-lines{options}"
            ));
            // A report holds each line as a string, with its quotes escaped.
            let written = tool.read("out").replace("\\\"", "\"") + &ran.out;
            let marks = planter.marks.iter().filter(|mark| written.contains(*mark));
            marks.collect::<Vec<_>>()
        };
        for command in ["export", "shrink", "report"] {
            assert_eq!(found_in(command, ""), [""; 0], "{command}, seed {seed}");
            let unredacted = found_in(command, " --keep-all").len();
            assert!(
                unredacted > planter.marks.len() / 2,
                "{command}, seed {seed}"
            );
        }
    }
}
