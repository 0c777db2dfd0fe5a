//! Headless Chromium, driven over WebDriver. It needs `chromedriver` on the `PATH`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

pub(crate) const SHIFT: char = '\u{e008}';
pub(crate) const END: char = '\u{e010}';
pub(crate) const HOME: char = '\u{e011}';
pub(crate) const LEFT: char = '\u{e012}';
pub(crate) const RIGHT: char = '\u{e014}';
pub(crate) const DOWN: char = '\u{e015}';

pub(crate) struct Browser {
    driver: Child,
    port: u16,
    session: String,
}

impl Browser {
    pub(crate) fn open(page: &Path) -> Self {
        let mut command = Command::new("chromedriver");
        let mut driver = command
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("chromedriver is on the PATH");
        let mut output = BufReader::new(driver.stdout.as_mut().unwrap()).lines();
        let port = output.find_map(|line| {
            line.ok()?
                .split_once("successfully on port ")?
                .1
                .trim_end_matches('.')
                .parse()
                .ok()
        });
        let mut browser = Self {
            driver,
            port: port.expect("chromedriver starts"),
            session: "/session".into(),
        };

        #[cfg_attr(not(unix), allow(unused_mut))]
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1200,800",
        ];
        // Chromium's sandbox does not start as root, who then owns the page that this test wrote.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&page.metadata().unwrap()) == 0 {
            flags.push("--no-sandbox");
        }
        let wanted = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "ALL" } });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.visit(page, "");
        browser
    }

    /// Loads a page afresh. `fragment` is empty, or starts with `#`.
    pub(crate) fn visit(&self, page: &Path, fragment: &str) {
        for url in [
            "about:blank".into(),
            format!("file://{}{fragment}", page.display()),
        ] {
            self.post("/url", json!({ "url": url }));
        }
    }

    /// The value of a JavaScript expression, in which `$` finds an element.
    pub(crate) fn eval(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = (selector) => document.querySelector(selector); return {expression};"
        );
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    pub(crate) fn text(&self, selector: &str) -> String {
        self.eval(&format!("$('{selector}').textContent"))
            .as_str()
            .unwrap()
            .into()
    }

    /// Presses the keys together.
    pub(crate) fn press(&self, keys: &[char]) {
        let down = keys
            .iter()
            .map(|key| json!({ "type": "keyDown", "value": key }));
        let up = keys
            .iter()
            .rev()
            .map(|key| json!({ "type": "keyUp", "value": key }));
        self.post("/actions", json!({ "actions": [{ "type": "key", "id": "keys", "actions": down.chain(up).collect::<Value>() }] }));
    }

    /// Clicks the middle of an element.
    pub(crate) fn click(&self, selector: &str) {
        let moves = json!([
            { "type": "pointerMove", "origin": self.eval(&format!("$('{selector}')")), "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": moves }] }),
        );
    }

    /// Emulates a `light` or `dark` system, and waits for the page to be drawn.
    pub(crate) fn prefer(&self, scheme: &str) {
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        self.post(
            "/goog/cdp/execute",
            json!({ "cmd": "Emulation.setEmulatedMedia", "params": media }),
        );
        self.eval(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
        );
    }

    /// Script errors, and loads that the page's policy refused.
    pub(crate) fn complaints(&self) -> Value {
        self.post("/se/log", json!({ "type": "browser" }))
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let value = self.request("POST", path, &body.to_string()).unwrap()["value"].take();
        assert!(value.get("error").is_none(), "{value}");
        value
    }

    fn request(&self, method: &str, path: &str, body: &str) -> std::io::Result<Value> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        let (session, len) = (&self.session, body.len());
        stream.write_all(format!("{method} {session}{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len}\r\n\r\n{body}").as_bytes())?;
        let mut reply = BufReader::new(stream);
        reply
            .by_ref()
            .lines()
            .find(|header| !header.as_ref().is_ok_and(|header| !header.is_empty()));
        let value = serde_json::Deserializer::from_reader(reply)
            .into_iter()
            .next();
        Ok(value.transpose()?.unwrap_or_default())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.request("DELETE", "", "");
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
