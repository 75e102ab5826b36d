//! Headless Firefox, driven through its Marionette protocol on a loopback port.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{Driver, Mouse};
use crate::support::{Scratch, wait_until};

const ENVIRONMENT: [(&str, &str); 4] = [
    ("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1"),
    ("MOZ_CRASHREPORTER_DISABLE", "1"),
    // Mesa's EGL gives WebGL without an X server.
    ("MOZ_WEBGL_FORCE_EGL", "1"),
    ("EGL_PLATFORM", "surfaceless"),
];

/// Runs in the browser's own window, and notes the pages' errors and every request, the browser's own included.
const LISTEN: &str = "const news = (window.news = [[], []]);
    Services.console.registerListener((message) => {
        const isError = message instanceof Ci.nsIScriptError && message.flags === Ci.nsIScriptError.errorFlag;
        if (isError && /^(http|file|blob):/.test(message.sourceName)) news[0].push(message.message);
    });
    Services.obs.addObserver((request) => news[1].push(request.QueryInterface(Ci.nsIChannel).URI.spec), 'http-on-modify-request');";

pub struct Firefox {
    socket: BufReader<TcpStream>,
    /// The file that was opened last, until it has been reported as a request.
    opened_file: Option<String>,
    _process: Process,
    _profile: Scratch,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // `timeout` passes the signal on to all of Firefox's processes.
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

impl Firefox {
    pub fn start(program: &str) -> Self {
        let profile = Scratch::new();
        profile.write("user.js", include_str!("firefox-settings.js"));
        let mut command = Command::new("timeout");
        command.args(["900", program, "--headless", "--no-remote", "--marionette"]);
        command.args(["--remote-allow-system-access", "--profile"]).arg(profile.path(""));
        command.envs(ENVIRONMENT).env("HOME", profile.path(""));
        let mut process = Process(
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
        );
        let port = || std::fs::read_to_string(profile.path("MarionetteActivePort")).ok()?.trim().parse().ok();
        wait_until("Firefox listens", || {
            assert!(process.0.try_wait().unwrap().is_none(), "Firefox has ended");
            port().is_some()
        });
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port().unwrap())).unwrap();
        socket.set_nodelay(true).unwrap();
        let mut browser =
            Self { socket: BufReader::new(socket), opened_file: None, _process: process, _profile: profile };
        // Firefox speaks first, to give the protocol's version.
        browser.receive();
        browser.call("WebDriver:NewSession", json!({"timeouts": {"script": 900_000}}));
        browser.in_own_window(LISTEN);
        browser
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let length = (&mut self.socket).split(b':').next().expect("Firefox has ended").unwrap();
        let mut message = vec![0; String::from_utf8(length).unwrap().parse().unwrap()];
        self.socket.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    /// A command of the protocol, and its result or its error.
    fn try_call(&mut self, command: &str, parameters: Value) -> Result<Value, String> {
        let message = json!([0, 0, command, parameters]).to_string();
        self.socket.get_mut().write_all(format!("{}:{message}", message.len()).as_bytes()).unwrap();
        let mut reply = self.receive();
        if reply[2].is_null() { Ok(reply[3]["value"].take()) } else { Err(reply[2]["message"].to_string()) }
    }

    fn call(&mut self, command: &str, parameters: Value) -> Value {
        self.try_call(command, parameters).expect(command)
    }

    /// Runs a function's body in the browser's own window, which can read the console and change the settings.
    fn in_own_window(&mut self, body: &str) -> Value {
        self.call("Marionette:SetContext", json!({"value": "chrome"}));
        let value = self.call("WebDriver:ExecuteScript", json!({"script": body, "args": []}));
        self.call("Marionette:SetContext", json!({"value": "content"}));
        value
    }

    /// `device` is `pointer`, `wheel` or `key`.
    fn perform(&mut self, device: &str, actions: Value) {
        let source = json!({"type": device, "id": device, "actions": actions});
        self.call("WebDriver:PerformActions", json!({"actions": [source]}));
    }
}

impl Driver for Firefox {
    fn navigate(&mut self, address: &str) {
        self.opened_file = address.starts_with("file:").then(|| address.to_owned());
        self.call("WebDriver:Navigate", json!({"url": address}));
    }

    fn evaluate(&mut self, promise: &str) -> Result<Value, String> {
        self.try_call("WebDriver:ExecuteScript", json!({"script": format!("return {promise}"), "args": []}))
    }

    fn take_news(&mut self) -> (Vec<String>, Vec<String>) {
        let news = self.in_own_window("return window.news.map((list) => list.splice(0))");
        let (errors, requests): (_, Vec<_>) = serde_json::from_value(news).unwrap();
        (errors, self.opened_file.take().into_iter().chain(requests).collect())
    }

    fn use_mouse(&mut self, actions: &[Mouse]) {
        let (mut x, mut y) = (0, 0);
        for action in actions {
            let (device, action) = match *action {
                Mouse::Move(to) => {
                    (x, y) = to;
                    ("pointer", json!({"type": "pointerMove", "x": x, "y": y}))
                }
                Mouse::Press => ("pointer", json!({"type": "pointerDown", "button": 0})),
                Mouse::Release => ("pointer", json!({"type": "pointerUp", "button": 0})),
                Mouse::Scroll(pixels) => {
                    ("wheel", json!({"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": pixels}))
                }
            };
            self.perform(device, json!([action]));
        }
    }

    fn press(&mut self, key: char) {
        // WebDriver names special keys by private characters.
        let key = match key {
            '\n' => '\u{e006}',
            '\t' => '\u{e004}',
            _ => key,
        };
        self.perform("key", json!([{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}]));
    }

    fn resize(&mut self, width: u32, height: u32) {
        let toolbars = self.in_own_window("return outerHeight - gBrowser.selectedBrowser.clientHeight");
        let height = u64::from(height) + serde_json::from_value::<u64>(toolbars).unwrap();
        self.call("WebDriver:SetWindowRect", json!({"width": width, "height": height}));
    }

    fn set_dark(&mut self, is_dark: bool) {
        let setting = "layout.css.prefers-color-scheme.content-override";
        self.in_own_window(&format!("Services.prefs.setIntPref('{setting}', {})", u8::from(!is_dark)));
    }

    fn screenshot(&mut self) -> Value {
        self.call("WebDriver:TakeScreenshot", json!({"full": true}))
    }
}
