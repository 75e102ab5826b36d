//! A command that goes on while the test acts.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

pub struct Ongoing {
    pub process: Child,
    lines: Receiver<String>,
}

impl Ongoing {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let (stderr, (sender, lines)) = (BufReader::new(process.stderr.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, lines }
    }

    /// What it says on standard error, up to the end of the next line that holds `words`.
    #[track_caller]
    pub fn until(&mut self, words: &str) -> String {
        let mut said = String::new();
        loop {
            let Ok(line) = self.lines.recv_timeout(Duration::from_secs(120)) else {
                panic!("expected `{words}` after:\n{said}");
            };
            said += &format!("{line}\n");
            assert!(!line.contains("panicked"), "{said}");
            if line.contains(words) {
                return said;
            }
        }
    }

    /// Its status, once no process of its own holds standard error.
    pub fn finish(&mut self) -> Option<i32> {
        self.lines.iter().for_each(|line| assert!(!line.contains("panicked"), "{line}"));
        self.process.wait().unwrap().code()
    }

    pub fn interrupt(&mut self) -> Option<i32> {
        Command::new("sh").args(["-c", &format!("kill -INT {}", self.process.id())]).status().unwrap();
        self.finish()
    }
}

impl Drop for Ongoing {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
