//! The host's C++ compiler, which builds a program as a shared library.

use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::build_dir::BuildDir;
use super::{Build, OptLevel, compile_error, flags};
use crate::diagnostic::{Context, Diagnostic, Failure, Result};

/// Contraction is off so that only the source's own `fused` calls round once, as on the GPU. An agent's `char`
/// is signed, which Arm's compilers do not assume.
const FLAGS: &str = "-std=c++17 -O2 -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd \
                     -fsigned-char -fno-exceptions -fno-rtti -fvisibility=hidden -fPIC -shared -w -I.";

/// A modeller's code may throw, and may rely on what `nvcc` tolerates.
const FOREIGN_FLAGS: &str = "-fexceptions -frtti -fpermissive -fno-strict-aliasing -fwrapv -Wno-narrowing";

/// A call of a function that no file defines must fail when the library is linked, as it would otherwise end the
/// process when it is reached. Code that nothing calls may hold such calls. Other systems' linkers refuse them unasked.
const FOREIGN_LINK_FLAGS: &str = if cfg!(target_os = "linux") {
    "-pthread -ffunction-sections -Wl,--gc-sections,--no-undefined"
} else {
    ""
};

/// Ways to ask for this processor's instructions, in the order they are tried. GCC 12 gets some shuffles of
/// eight doubles wrong, such as {0, 0, 5, 5, 5, 4, 6, 7}, so its vectoriser must not make vectors that wide.
const TUNINGS: [&str; 4] = ["-march=native -mprefer-vector-width=256", "-march=native", "-mcpu=native", ""];

/// Phrases in a compiler's log that show a fault of the machine, not of the source.
const FULL_DISK: [&str; 4] =
    ["No space left on device", "Disk quota exceeded", "File too large", "File size limit exceeded"];
const KILLED: [&str; 2] = ["Killed signal terminated", "command: Killed"];

pub struct Compiler {
    pub path: PathBuf,
    pub version: String,
    pub arguments: Vec<OsString>,
    /// The environment's flags that the compiler is not given.
    pub left_out: Vec<String>,
    /// See [`Device::arithmetic`](super::Device::arithmetic).
    pub arithmetic: String,
    /// The compiler's predefined macros, which show its version and the processor's features.
    macros: String,
}

impl Compiler {
    /// The compiler that `CXX` names, or else the system's.
    pub fn find() -> Result<Self, Diagnostic> {
        let missing = |cause: String| {
            Diagnostic::error(format!("no usable C++ compiler was found: {cause}")).help(
                "install g++ or clang++ (`apt install g++`, `dnf install gcc-c++`, `xcode-select --install`), or name one in CXX",
            )
        };
        let target = env!("CYTOFORGE_TARGET");
        let tool = cc::Build::new()
            .cpp(true)
            .target(target)
            .host(target)
            .opt_level(2)
            .debug(false)
            .cargo_metadata(false)
            .cargo_warnings(false)
            .no_default_flags(true)
            .warnings(false)
            .try_get_compiler()
            .map_err(|error| missing(error.to_string()))?;
        if tool.is_like_msvc() {
            return Err(missing("Microsoft's compiler is not supported".to_owned()));
        }
        let command = tool.to_command();
        let path = PathBuf::from(command.get_program());
        let (wrapped, theirs): (Vec<_>, Vec<_>) =
            command.get_args().map(OsString::from).partition(|argument| argument == tool.path().as_os_str());
        let (mut theirs, left_out) = flags::sort_out(theirs);
        theirs.extend(flags::own());
        let mut cause = String::new();
        for tuning in TUNINGS {
            // The user's flags come last, so that they win.
            let ours = FLAGS.split_whitespace().chain(tuning.split_whitespace()).map(OsString::from);
            let arguments: Vec<_> = wrapped.iter().cloned().chain(ours).chain(theirs.clone()).collect();
            let probe = Command::new(&path)
                .args(&arguments)
                .args(["-E", "-dM", "-x", "c++", "-"])
                .stdin(Stdio::null())
                .output();
            let probe =
                probe.map_err(|error| missing(format!("cannot run `{}`: {error}", path.display())))?;
            let macros = String::from_utf8_lossy(&probe.stdout).into_owned();
            if probe.status.success() && macros.contains("__cplusplus") {
                let version = macros.lines().find_map(|line| line.strip_prefix("#define __VERSION__ "));
                let version = version.unwrap_or_default().trim_matches('"').to_owned();
                let arithmetic = flags::arithmetic(&macros, &theirs);
                return Ok(Self { path, version, arguments, left_out, arithmetic, macros });
            }
            cause = String::from_utf8_lossy(&probe.stderr)
                .lines()
                .next()
                .unwrap_or("it gave no output")
                .to_owned();
        }
        Err(missing(format!("`{}` does not work: {cause}", path.display())))
    }

    /// Everything but the source that decides the compiler's output, for the cache's key.
    pub fn identity(&self) -> String {
        format!("{:?} {:?} {FOREIGN_FLAGS} {FOREIGN_LINK_FLAGS}\n{}", self.path, self.arguments, self.macros)
    }

    /// The flags that lower the level. At `-O1` our code is still inlined as before, so the compiler folds the same calls of
    /// the maths library. In a modeller's code that depends on the level, so it gets no such flag. A level that the user
    /// gives is kept.
    pub fn level_flags(&self, level: OptLevel, build: &Build) -> &'static [&'static str] {
        let levels = self.arguments.iter().filter(|argument| argument.as_encoded_bytes().starts_with(b"-O"));
        match level {
            _ if build.foreign || levels.count() > 1 => &[],
            OptLevel::Quick => &["-O1"],
            OptLevel::Draft => &["-Og", "-DCF_DRAFT", "-fno-openmp-simd", "-pipe"],
            OptLevel::AsNeeded | OptLevel::Full => &[],
        }
    }

    pub fn compile(
        &self,
        build: &Build,
        further: &[&str],
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>> {
        let no_room = |cause: &dyn std::fmt::Display| {
            let folder = std::env::temp_dir();
            Diagnostic::error(format!("cannot compile in the temporary folder {}: {cause}", folder.display()))
                .help("make room there, or name another in TMPDIR")
        };
        let folder = BuildDir::new().map_err(|error| no_room(&error.kind()))?;
        for (path, text) in build.files {
            let path = folder.path().join(path);
            let made = std::fs::create_dir_all(path.parent().unwrap_or(&path));
            made.and_then(|()| std::fs::write(&path, text)).map_err(|error| no_room(&error))?;
        }
        let attempt = || format!("cannot run `{}`", self.path.display());
        // A compiler named by a relative path must still be found from the build folder.
        let program = if self.path.components().count() > 1 {
            std::path::absolute(&self.path).context(attempt)?
        } else {
            self.path.clone()
        };
        let (mut reader, writer) = std::io::pipe().context(attempt)?;
        let mut command = Command::new(&program);
        command
            .args(&self.arguments)
            .args(further)
            .args(FOREIGN_FLAGS.split_whitespace().filter(|_| build.foreign))
            .args(FOREIGN_LINK_FLAGS.split_whitespace().filter(|_| build.foreign))
            .args(build.defines.iter().map(|name| format!("-D{name}")))
            .args(["-x", "c++", build.main, "-o", "program.so"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(writer);
        // The messages come through a pipe, as a full disk could not take them.
        let read_log = move || {
            let mut log = Vec::new();
            reader.read_to_end(&mut log).map(|_| String::from_utf8_lossy(&log).into_owned())
        };
        let log = std::thread::Builder::new().spawn(read_log).context(attempt)?;
        let status = folder.run(&mut command, is_cancelled).context(attempt)?.ok_or(Failure::Interrupted)?;
        drop(command);
        let name = format!("`{}`", self.path.display());
        if status.success() {
            return std::fs::read(folder.path().join("program.so"))
                .context(|| format!("{name} made no library"));
        }
        let log = log.join().ok().and_then(Result::ok).unwrap_or_default();
        if let Some(cause) = FULL_DISK.iter().find(|&cause| log.contains(cause)) {
            return Err(no_room(cause).into());
        }
        if status.code().is_none() || KILLED.iter().any(|words| log.contains(words)) {
            let error = Diagnostic::error(format!("{name} was killed while it compiled the program"));
            return Err(error.help("it may have run out of memory").into());
        }
        Err(compile_error(&name, build, &log))
    }
}
