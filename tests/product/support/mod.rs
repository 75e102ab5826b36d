//! Runs the binary in a scratch folder, and reads what it prints.

mod browser;
pub mod cost;
mod layout;
#[cfg(unix)]
mod ongoing;
pub mod sbml;
pub mod stiff;
mod table;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub use browser::Browser;
#[cfg(unix)]
pub use ongoing::Ongoing;
pub use sbml::{Event, Model, when};
pub use table::{Table, binomial, poisson};

/// A path that can be overridden, to run these tests on another machine than built them.
fn path(variable: &str, default: &str) -> PathBuf {
    std::path::absolute(std::env::var_os(variable).unwrap_or(default.into())).unwrap()
}

pub fn repository() -> PathBuf {
    path("CYTOFORGE_TEST_REPOSITORY", env!("CARGO_MANIFEST_DIR"))
}

/// Other people's models and results, or None if the test is to be skipped.
pub fn shared_data() -> Option<PathBuf> {
    let data = path("CYTOFORGE_TEST_DATA", concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data"));
    can_test(data.is_dir(), &data.display().to_string()).then_some(data)
}

/// Says that the test is skipped, unless it has what it needs.
pub fn can_test(has_it: bool, need: &str) -> bool {
    if !has_it {
        let name = std::thread::current().name().unwrap_or_default().to_owned();
        assert!(std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none(), "{name} needs {need}");
        // Written past the harness, which hides what passing tests print.
        let _ = writeln!(std::io::stderr(), "skipped: {name} needs {need}");
    }
    has_it
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !is_so() {
        assert!(started.elapsed().as_secs() < 300, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

pub static HAS_GPU: LazyLock<bool> =
    LazyLock::new(|| Scratch::new().run("doctor").stdout.contains("can run on the GPU"));

/// Without it, the tests that need it say once that they skip.
pub static HAS_NVRTC: LazyLock<bool> = LazyLock::new(|| {
    let doctor = Scratch::new().run("doctor").stdout;
    let is_version = |found: &str| found.trim_start().starts_with(char::is_numeric);
    let is_found = doctor.lines().filter_map(|line| line.strip_prefix("NVRTC")).any(is_version);
    if !is_found {
        assert!(std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none(), "NVRTC is missing");
        let _ = writeln!(std::io::stderr(), "skipped: `generate --ptx` needs NVRTC");
    }
    is_found
});

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `text` as `model.xml`.
    pub fn with(text: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write("model.xml", text);
        scratch
    }

    /// With an example, and the path of its model.
    pub fn example(name: &str) -> (Self, String) {
        let scratch = Self::new();
        let path = scratch.run(&format!("example {name}")).ok().stdout.trim().to_owned();
        (scratch, path)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from}");
        self.write(name, text.replace(from, to));
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(path("CYTOFORGE_TEST_BINARY", env!("CARGO_BIN_EXE_cytoforge")));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("CYTOFORGE_CACHE", env!("CARGO_TARGET_TMPDIR")).env("NO_COLOR", "1");
        command
    }

    /// A line as a user would paste it into bash. As in zsh, a pattern that matches no file is an error.
    pub fn shell(&self, line: &str) -> Command {
        let (own, mut shell) = (self.command(""), Command::new("bash"));
        shell.args(["-O", "failglob", "-c", &format!("cytoforge() {{ exec \"$0\" \"$@\"; }}; {line}")]);
        shell.arg(own.get_program()).current_dir(self.path(""));
        shell.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Runs on the GPU where there is one. Elsewhere a debug build emulates it, and has NVRTC compile too.
    pub fn on_gpu(&self, arguments: &str) -> Output {
        Output::of(&mut self.gpu_command(arguments))
    }

    pub fn gpu_command(&self, arguments: &str) -> Command {
        let device = if *HAS_GPU || cfg!(debug_assertions) { "gpu" } else { "cpu" };
        let mut command = self.command(&format!("{arguments} --device {device}"));
        if !*HAS_GPU {
            command.env("CYTOFORGE_EMULATE_GPU", "1");
        }
        command
    }

    /// Runs on the CPU, and holds the GPU to the same status and the same bytes on standard output.
    #[track_caller]
    pub fn on_both(&self, arguments: &str) -> Output {
        let (on_gpu, on_cpu) = (self.on_gpu(arguments), self.run(&format!("{arguments} --device cpu")));
        assert_eq!(on_gpu.status, on_cpu.status, "GPU: {}\nCPU: {}", on_gpu.stderr, on_cpu.stderr);
        assert_eq!(on_gpu.stdout, on_cpu.stdout, "the GPU and the CPU differ");
        on_cpu
    }

    /// What `--summary summary.json` wrote.
    pub fn summary(&self) -> serde_json::Value {
        serde_json::from_str(&self.read("summary.json")).unwrap()
    }

    pub fn ssa(&self, options: &str) -> Output {
        self.stochastic("ssa", options)
    }

    /// Integrates `model.xml` on the GPU where there is one, and else on the CPU.
    pub fn ode(&self, options: &str) -> Output {
        let device = if *HAS_GPU { "gpu" } else { "cpu" };
        Output::of_ode(&mut self.command(&format!("run model.xml --seed 1 {options} --device {device}")))
    }

    /// The stochastic method and the CPU layout for a test. With `CYTOFORGE_TEST_REJECTION` set, all exact steps are by the
    /// rejection method: `ssa` becomes `rssa`, and for `tau` the model is padded to a large one.
    pub fn method_and_layout<'a>(&self, method: &'a str, options: &str) -> (&'a str, &'static str) {
        let by_rejection = std::env::var_os("CYTOFORGE_TEST_REJECTION").is_some();
        if by_rejection && method == "tau" {
            self.write("model.xml", sbml::padded(&self.read("model.xml")));
        }
        let method = if by_rejection && method == "ssa" { "rssa" } else { method };
        let has_lanes = !by_rejection && method != "rssa";
        (method, if has_lanes && options.contains("--runs") { "vector" } else { "scalar" })
    }

    /// Simulates `model.xml` on the CPU, and holds every GPU layout to the same outcome.
    pub fn stochastic(&self, method: &str, options: &str) -> Output {
        let seed = if options.contains("--seed") { "" } else { "--seed 1" };
        let (method, cpu_layout) = self.method_and_layout(method, options);
        let run = |layout: &str| {
            self.run(&format!("run model.xml --method {method} {seed} {options} --layout {layout}"))
        };
        let on_cpu = run(cpu_layout);
        for layout in ["thread", "shared", "warp"].into_iter().filter(|_| *HAS_GPU) {
            let on_gpu = run(layout);
            if !on_gpu.stderr.contains("does not suit") {
                on_gpu.assert_like(&on_cpu, layout);
            }
        }
        on_cpu
    }
}

impl Model {
    pub fn ssa(&self, options: &str) -> Output {
        Scratch::with(self.xml()).ssa(options)
    }

    pub fn ode(&self, options: &str) -> Output {
        Scratch::with(self.xml()).ode(options)
    }

    pub fn check(&self) -> Output {
        Scratch::with(self.xml()).run("check model.xml")
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        // Whether these notices appear depends on how busy the machine is.
        let is_timed = |line: &str| {
            ["still compiling", "still running", "waiting for"].iter().any(|start| line.starts_with(start))
        };
        let stderr = text(output.stderr).split_inclusive('\n').filter(|line| !is_timed(line)).collect();
        let output = Self { status: output.status.code(), stdout: text(output.stdout), stderr };
        assert!(!output.stderr.contains("panicked"), "{}", output.stderr);
        output
    }

    #[track_caller]
    pub fn ok(&self) -> &Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn table(&self) -> Table {
        Table::parse(&self.ok().stdout)
    }

    #[track_caller]
    pub fn says(&self, words: &[&str]) -> &Self {
        for word in words {
            assert!(self.stderr.contains(word), "expected `{word}` in:\n{}", self.stderr);
        }
        self
    }

    /// Ended with `status`, gave no result, and said all the `words`.
    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) {
        assert_eq!((self.status, &self.stdout[..]), (Some(status), ""), "{}", self.stderr);
        self.says(words);
    }

    /// The devices' maths libraries may differ in their last bits, and a message may give a time.
    #[track_caller]
    fn assert_like(&self, other: &Output, context: &str) {
        assert_eq!(self.status, other.status, "{context}: {}", self.stderr);
        if self.status != Some(0) {
            let gist = |output: &Output| {
                let line = output.stderr.lines().find(|line| line.starts_with("error")).unwrap_or_default();
                line.split_whitespace()
                    .filter(|word| !word.contains(['.', '-']))
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            assert_eq!(gist(self), gist(other), "{context}");
        }
        if self.stdout.is_empty() && other.stdout.is_empty() {
            return;
        }
        let (ours, theirs) = (Table::parse(&self.stdout), Table::parse(&other.stdout));
        assert_eq!((&ours.header, ours.rows.len()), (&theirs.header, theirs.rows.len()), "{context}");
        for (a, b) in ours.rows.iter().flatten().zip(theirs.rows.iter().flatten()) {
            assert!(
                a == b || (a - b).abs() <= 1e-13 * b.abs().max(1e-2) || (a.is_nan() && b.is_nan()),
                "{context}: {a} and {b}"
            );
        }
    }
}
