//! Headless Chromium and Firefox behind one interface. Neither can reach any address but the loopback one.

mod chromium;
mod firefox;

use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::can_test;

/// How long `until` waits, so that a broken page fails its test with a message.
const PATIENCE_SECONDS: u32 = 240;

/// A position in the window, in CSS pixels.
type Point = (i32, i32);

enum Mouse {
    Move(Point),
    Press,
    Release,
    Scroll(i32),
}

/// What each browser's own protocol must do.
trait Driver {
    /// Opens an address, and waits for its page to load.
    fn navigate(&mut self, address: &str);
    /// The value of a promise.
    fn evaluate(&mut self, promise: &str) -> Result<Value, String>;
    /// The page's errors, and the addresses that were requested, since the last call.
    fn take_news(&mut self) -> (Vec<String>, Vec<String>);
    /// The first action is a move.
    fn use_mouse(&mut self, actions: &[Mouse]);
    fn press(&mut self, key: char);
    fn resize(&mut self, width: u32, height: u32);
    fn set_dark(&mut self, is_dark: bool);
    /// The whole page as a PNG, in base 64.
    fn screenshot(&mut self) -> Value;
}

pub struct Browser {
    driver: Box<dyn Driver>,
    pub is_firefox: bool,
    /// What the page has logged as an error or thrown, and what the browser has refused it.
    pub errors: Vec<String>,
    /// The addresses that the page has asked for, its own first. Those of `data:` and `blob:` are left out.
    pub requests: Vec<String>,
}

/// The first of these programs that is installed. None if the test is to be skipped.
fn find(programs: &[&'static str]) -> Option<&'static str> {
    let found = programs.iter().copied().find(|name| Command::new(name).arg("--version").output().is_ok());
    can_test(found.is_some(), &format!("`{}` on the PATH", programs[0]));
    found
}

impl Browser {
    /// Chromium. None if the test is to be skipped.
    pub fn open() -> Option<Self> {
        let program = find(&["chromium", "chromium-browser", "google-chrome"])?;
        Some(Self::new(Box::new(chromium::Chromium::start(program)), false))
    }

    /// None if the test is to be skipped. Firefox is slow to start, so its tests are among the ignored ones.
    pub fn firefox() -> Option<Self> {
        let program = find(&["firefox-esr", "firefox"])?;
        Some(Self::new(Box::new(firefox::Firefox::start(program)), true))
    }

    fn new(mut driver: Box<dyn Driver>, is_firefox: bool) -> Self {
        driver.resize(1200, 800);
        Self { driver, is_firefox, errors: Vec::new(), requests: Vec::new() }
    }

    /// Opens an address, with no errors or requests noted yet, and waits for its page to load.
    pub fn visit(&mut self, address: &str) {
        self.driver.take_news();
        self.errors.clear();
        self.requests.clear();
        self.driver.navigate(address);
    }

    pub fn visit_file(&mut self, page: &Path) {
        self.visit(&format!("file://{}", page.display()));
    }

    /// What the body of an asynchronous function returns. In it `part(id)` is an element, and
    /// `await until(() => ...)` waits for a condition.
    #[track_caller]
    pub fn evaluate(&mut self, body: &str) -> Value {
        let outcome = self.driver.evaluate(&format!(
            "(async () => {{
                const part = (id) => document.getElementById(id);
                const until = async (holds) => {{
                    for (const started = Date.now(); !holds(); await new Promise((go) => setTimeout(go, 20))) {{
                        if (Date.now() - started < {PATIENCE_SECONDS} * 1000) continue;
                        throw new Error(`gave up waiting until ${{holds}}, with ${{document.body.innerText.slice(0, 2000)}}`);
                    }}
                }};
                {body}
            }})()"
        ));
        let (errors, requests) = self.driver.take_news();
        self.errors.extend(errors);
        self.requests.extend(requests);
        match outcome {
            Ok(value) => value,
            Err(error) => panic!("{error}\nthe page's errors: {:?}", self.errors),
        }
    }

    /// Scrolls to the element that a CSS selector finds, and clicks its centre with the mouse.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let centre = self.centre(selector);
        self.driver.use_mouse(&[Mouse::Move(centre), Mouse::Press, Mouse::Release]);
    }

    /// Scrolls to the element that a CSS selector finds, and gives the position of its centre.
    #[track_caller]
    pub fn centre(&mut self, selector: &str) -> Point {
        let centre = self.evaluate(&format!(
            "const element = document.querySelector({});
            element.scrollIntoView({{ block: 'nearest' }});
            await new Promise(requestAnimationFrame);
            const {{ x, y, width, height }} = element.getBoundingClientRect();
            return [x + width / 2, y + height / 2].map(Math.round);",
            Value::from(selector)
        ));
        serde_json::from_value(centre).unwrap()
    }

    /// With no change of position, this only moves the pointer there.
    pub fn drag(&mut self, from: Point, to: Point) {
        let actions = [Mouse::Move(from), Mouse::Press, Mouse::Move(to), Mouse::Release];
        self.driver.use_mouse(&actions[..if from == to { 1 } else { actions.len() }]);
    }

    /// Turns the mouse wheel by that many pixels downwards.
    pub fn scroll(&mut self, at: Point, pixels: i32) {
        self.driver.use_mouse(&[Mouse::Move(at), Mouse::Scroll(pixels)]);
    }

    /// Presses and releases a key. `\n` is Enter, and `\t` is Tab.
    pub fn press(&mut self, key: char) {
        self.driver.press(key);
    }

    /// Sets the size of the page's window. Firefox's cannot be narrower than 450 pixels.
    pub fn resize(&mut self, width: u32, height: u32) {
        self.driver.resize(width, height);
        self.evaluate(&format!("await until(() => innerWidth === {width} && innerHeight === {height})"));
    }

    /// Switches the colour scheme that the user prefers.
    pub fn set_dark(&mut self, is_dark: bool) {
        self.driver.set_dark(is_dark);
        self.evaluate(&format!(
            "await until(() => matchMedia('(prefers-color-scheme: dark)').matches === {is_dark})"
        ));
    }

    /// The page has had no error, and has asked for nothing but itself.
    #[track_caller]
    pub fn assert_quiet(&mut self) {
        self.evaluate("");
        assert!(self.errors.is_empty() && self.requests.len() == 1, "{:?} {:?}", self.errors, self.requests);
    }

    /// Saves the page as [`Self::screenshot`] does, dark as `<name>-dark` and then light.
    pub fn screenshots(&mut self, name: &str) {
        if std::env::var_os("CYTOFORGE_TEST_SCREENSHOTS").is_some() {
            for (is_dark, suffix) in [(true, "-dark"), (false, "")] {
                self.set_dark(is_dark);
                self.evaluate("await new Promise(requestAnimationFrame)");
                self.screenshot(&format!("{name}{suffix}"));
            }
        }
    }

    /// Saves the whole page as `<name>.png` or `firefox-<name>.png`, if `CYTOFORGE_TEST_SCREENSHOTS` names a folder.
    pub fn screenshot(&mut self, name: &str) {
        let Some(folder) = std::env::var_os("CYTOFORGE_TEST_SCREENSHOTS") else { return };
        let image = BASE64_STANDARD.decode(self.driver.screenshot().as_str().unwrap()).unwrap();
        let prefix = if self.is_firefox { "firefox-" } else { "" };
        std::fs::write(Path::new(&folder).join(format!("{prefix}{name}.png")), image).unwrap();
    }
}
