//! Headless Chromium, driven through chromedriver's WebDriver protocol on loopback.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

/// WebDriver's codes for keys that have no character.
pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const PAGE_DOWN: &str = "\u{e00f}";

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-smooth-scrolling";

pub struct Browser {
    driver: Child,
    agent: ureq::Agent,
    /// The address of the session, under which each command has its own.
    session: String,
}

impl Browser {
    /// `None`, with a word that the test is skipped, where there is no Chromium.
    pub fn start() -> Option<Self> {
        let chromium = rlit_testkit::program("chromium")?;
        let mut driver = Command::new(rlit_testkit::program("chromedriver")?);
        let driver = driver.arg("--port=0").stdout(Stdio::piped());
        let mut driver = driver.spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines();
        let port = lines.find_map(|line| {
            let (_, port) = line.as_ref().ok()?.split_once("successfully on port ")?;
            port.trim_end_matches('.').parse::<u16>().ok()
        });
        let config = ureq::Agent::config_builder().proxy(None);
        let mut browser = Self {
            driver,
            agent: config.http_status_as_error(false).build().into(),
            session: format!(
                "http://127.0.0.1:{}/session",
                port.expect("chromedriver starts")
            ),
        };
        let mut flags = Vec::from_iter(FLAGS.split_whitespace());
        // Chromium has no sandbox for root, and won't start unless told so.
        let is_root = fs::metadata("/proc/self").is_ok_and(|it| it.uid() == 0);
        flags.extend(is_root.then_some("--no-sandbox"));
        let options = json!({
            "goog:chromeOptions": { "binary": chromium, "args": flags },
            "goog:loggingPrefs": { "browser": "SEVERE" },
        });
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": options } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser.resize(1280, 600);
        Some(browser)
    }

    #[track_caller]
    pub fn post(&self, command: &str, body: Value) -> Value {
        let request = self.agent.post(format!("{}{command}", self.session));
        let mut response = request.send(body.to_string()).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        assert!(response.status().is_success(), "{command} {body}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    /// Sets the size of what the page sees.
    pub fn resize(&self, width: u32, height: u32) {
        let params =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        let command = json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": params });
        self.post("/goog/cdp/execute", command);
    }

    pub fn open(&self, page: &Path) {
        self.post(
            "/url",
            json!({ "url": format!("file://{}", page.display()) }),
        );
    }

    /// The value of a JavaScript expression, in which `$` and `$$` select one element and all.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
            return {expression};"
        );
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    /// The text that a reader sees in an element.
    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        let text = self.eval(&format!(
            "$({selector:?}).checkVisibility() ? $({selector:?}).innerText : ''"
        ));
        text.as_str().unwrap().into()
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|it| json!({ "type": it, "value": key })));
        self.act("key", strokes.collect());
    }

    /// Presses the mouse on the element that one expression gives, and lets go on that of another.
    pub fn drag(&self, from: &str, to: &str) {
        let move_to = |element| json!({ "type": "pointerMove", "origin": self.eval(element), "x": 0, "y": 0 });
        let button = |kind| json!({ "type": kind, "button": 0 });
        self.act(
            "pointer",
            vec![
                move_to(from),
                button("pointerDown"),
                move_to(to),
                button("pointerUp"),
            ],
        );
    }

    pub fn click(&self, element: &str) {
        self.eval(&format!("{element}.scrollIntoView({{ block: 'center' }})"));
        self.drag(element, element);
    }

    fn act(&self, device: &str, actions: Vec<Value>) {
        let source = json!({ "type": device, "id": device, "actions": actions });
        self.post("/actions", json!({ "actions": [source] }));
    }

    #[track_caller]
    pub fn assert_no_errors(&self) {
        assert_eq!(
            self.post("/se/log", json!({ "type": "browser" })),
            json!([])
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.agent.delete(&self.session).call();
        _ = self.driver.kill();
        _ = self.driver.wait();
    }
}
