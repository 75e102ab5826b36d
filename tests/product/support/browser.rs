//! Headless Chromium, driven through its DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Scratch;

const FLAGS: &str = "--headless --remote-debugging-pipe --window-size=1200,900 --hide-scrollbars \
    --enable-unsafe-webgpu --use-webgpu-adapter=swiftshader --enable-unsafe-swiftshader \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync --disable-quic";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    /// What the page has logged as an error or thrown, and what the browser has refused it.
    pub errors: Vec<String>,
    /// The addresses that the page has asked for, its own first. Those of `data:` and `blob:` are left out.
    pub requests: Vec<String>,
    _profile: Scratch,
}

impl Browser {
    /// None if the test is to be skipped.
    pub fn open() -> Option<Self> {
        let is_there = |name: &&str| Command::new(name).arg("--version").output().is_ok();
        let Some(program) = ["chromium", "chromium-browser", "google-chrome"].into_iter().find(is_there)
        else {
            assert!(std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none(), "Chromium is missing");
            let name = std::thread::current().name().unwrap_or_default().to_owned();
            let _ = writeln!(std::io::stderr(), "skipped: {name} needs `chromium` on the PATH");
            return None;
        };
        // Chromium will not start as root with its sandbox. A page that hangs is ended by `timeout`.
        let script = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
            exec timeout 600 "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
        let profile = Scratch::new();
        let mut command = Command::new("sh");
        command.args(["-c", script, "sh", program]).args(FLAGS.split_whitespace());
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
        Some(browser)
    }

    /// A command of the protocol, and its result.
    #[track_caller]
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0").unwrap();
        let id = self.calls;
        let mut reply = self.next(|reply| reply["id"] == id);
        assert!(reply["error"].is_null() && reply["result"]["exceptionDetails"].is_null(), "{reply}");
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

    /// Opens an address, with no errors or requests noted yet, and waits for its page to load.
    pub fn visit(&mut self, address: &str) {
        self.errors.clear();
        self.requests.clear();
        self.call("Page.navigate", json!({"url": address}));
        self.next(|event| event["method"] == "Page.loadEventFired");
    }

    pub fn visit_file(&mut self, page: &Path) {
        self.visit(&format!("file://{}", page.display()));
    }

    /// What the body of an asynchronous function returns. In it `part(id)` is an element, and
    /// `await until(() => ...)` waits for a condition.
    #[track_caller]
    pub fn evaluate(&mut self, body: &str) -> Value {
        let expression = format!(
            "(async () => {{
                const part = (id) => document.getElementById(id);
                const until = async (holds) => {{
                    while (!holds()) await new Promise((go) => setTimeout(go, 10));
                }};
                {body}
            }})()"
        );
        let request = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        self.call("Runtime.evaluate", request)["result"]["value"].take()
    }

    /// The page has had no error, and has asked for nothing but itself.
    #[track_caller]
    pub fn assert_quiet(&mut self) {
        self.evaluate("");
        assert!(self.errors.is_empty() && self.requests.len() == 1, "{:?} {:?}", self.errors, self.requests);
    }

    /// Saves the whole page as `<name>.png`, if `CYTOFORGE_TEST_SCREENSHOTS` names a folder.
    pub fn screenshot(&mut self, name: &str) {
        let Some(folder) = std::env::var_os("CYTOFORGE_TEST_SCREENSHOTS") else { return };
        let size = self.call("Page.getLayoutMetrics", json!({}))["cssContentSize"].take();
        let clip = json!({"x": 0, "y": 0, "width": size["width"], "height": size["height"], "scale": 1});
        let shot = self.call("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true}));
        let image = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
        std::fs::write(Path::new(&folder).join(format!("{name}.png")), image).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe closes, as it does here.
        let _ = self.process.wait();
    }
}
