//! Headless Chromium, driven through its DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{Driver, Mouse};
use crate::support::Scratch;

const FLAGS: &str = "--headless --remote-debugging-pipe --hide-scrollbars \
    --enable-unsafe-webgpu --use-webgpu-adapter=swiftshader --enable-unsafe-swiftshader \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync --disable-quic \
    --disable-breakpad --disable-domain-reliability --disable-extensions --metrics-recording-only --no-pings \
    --disable-features=NetworkTimeServiceQuerying,OptimizationHints,Translate --no-proxy-server";
const ONLY_LOOPBACK: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1";

pub struct Chromium {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    errors: Vec<String>,
    requests: Vec<String>,
    _profile: Scratch,
}

impl Chromium {
    pub fn start(program: &str) -> Self {
        // Chromium will not start as root with its sandbox. A page that hangs is ended by `timeout`.
        let script = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
            exec timeout 900 "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
        let profile = Scratch::new();
        let mut command = Command::new("sh");
        command.args(["-c", script, "sh", program, ONLY_LOOPBACK]).args(FLAGS.split_whitespace());
        command.arg(format!("--user-data-dir={}", profile.path("").display()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let (errors, requests) = Default::default();
        let mut browser =
            Self { process, replies, session: Value::Null, calls: 0, errors, requests, _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))
            ["sessionId"]
            .take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    /// A command of the protocol, and its result.
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0").unwrap();
        let id = self.calls;
        let mut reply = self.next(|reply| reply["id"] == id);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    /// The next message that is wanted. Errors and requests are noted on the way.
    fn next(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let bytes = (&mut self.replies).split(0).next().expect("Chromium has ended").unwrap();
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            let about = &message["params"];
            match message["method"].as_str().unwrap_or_default() {
                "Runtime.exceptionThrown" => self.errors.push(about["exceptionDetails"].to_string()),
                "Runtime.consoleAPICalled" if about["type"] == "error" => {
                    self.errors.push(about["args"].to_string())
                }
                "Log.entryAdded" if about["entry"]["level"] == "error" => {
                    self.errors.push(about["entry"].to_string())
                }
                "Network.requestWillBeSent" => {
                    let address = about["request"]["url"].as_str().unwrap();
                    if !address.starts_with("data:") && !address.starts_with("blob:") {
                        self.requests.push(address.to_owned());
                    }
                }
                _ => {}
            }
            if is_wanted(&message) {
                return message;
            }
        }
    }
}

impl Driver for Chromium {
    fn navigate(&mut self, address: &str) {
        self.call("Page.navigate", json!({"url": address}));
        self.next(|event| event["method"] == "Page.loadEventFired");
    }

    fn evaluate(&mut self, promise: &str) -> Result<Value, String> {
        let request = json!({"expression": promise, "awaitPromise": true, "returnByValue": true});
        let mut reply = self.call("Runtime.evaluate", request);
        match reply.get("exceptionDetails") {
            Some(details) => Err(details["exception"].to_string()),
            None => Ok(reply["result"]["value"].take()),
        }
    }

    fn take_news(&mut self) -> (Vec<String>, Vec<String>) {
        (std::mem::take(&mut self.errors), std::mem::take(&mut self.requests))
    }

    fn use_mouse(&mut self, actions: &[Mouse]) {
        let (mut at, mut buttons) = ((0, 0), 0);
        for action in actions {
            let mut event = match *action {
                Mouse::Move(to) => {
                    at = to;
                    json!({"type": "mouseMoved", "button": if buttons == 1 { "left" } else { "none" }})
                }
                Mouse::Press | Mouse::Release => {
                    buttons = 1 - buttons;
                    let kind = if buttons == 1 { "mousePressed" } else { "mouseReleased" };
                    json!({"type": kind, "button": "left", "clickCount": 1})
                }
                Mouse::Scroll(pixels) => json!({"type": "mouseWheel", "deltaX": 0, "deltaY": pixels}),
            };
            (event["x"], event["y"], event["buttons"]) = (json!(at.0), json!(at.1), json!(buttons));
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    fn press(&mut self, key: char) {
        let (name, text, code) = match key {
            '\n' => ("Enter".to_owned(), '\r', 13),
            '\t' => ("Tab".to_owned(), key, 9),
            '.' => (key.to_string(), key, 190),
            _ => (key.to_string(), key, u32::from(key.to_ascii_uppercase())),
        };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": name, "text": text, "windowsVirtualKeyCode": code});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    fn resize(&mut self, width: u32, height: u32) {
        let window = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", window);
    }

    fn set_dark(&mut self, is_dark: bool) {
        let scheme = json!({"name": "prefers-color-scheme", "value": if is_dark { "dark" } else { "light" }});
        self.call("Emulation.setEmulatedMedia", json!({"features": [scheme]}));
    }

    fn screenshot(&mut self) -> Value {
        let size = self.call("Page.getLayoutMetrics", json!({}))["cssContentSize"].take();
        let clip = json!({"x": 0, "y": 0, "width": size["width"], "height": size["height"], "scale": 1});
        self.call("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true}))["data"]
            .take()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Chromium ends when its pipe closes, as it does here.
        let _ = self.process.wait();
    }
}
