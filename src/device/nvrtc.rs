//! NVRTC, which compiles a program to a cubin.
//!
//! A machine often has several such libraries, and only some suit its driver and its card.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};

use libloading::Library;

use super::cache::{Binary, Cache};
use super::card::Card;
use super::{Build, CompileControl, compile_error, locate};
use crate::diagnostic::{Context, Diagnostic, Failure, Result};

const OPTIONS: [&str; 3] = ["--std=c++17", "-default-device", "-w"];
const LESS_OPTIMISED: &str = "--Ofast-compile=mid";
/// A build with this macro is fully optimised, however large it is. That changes none of its results.
pub const FULLY_OPTIMISED: &str = "CF_FULLY_OPTIMISED";
const ALL_THREADS: &str = "--split-compile=0";
/// NVRTC's `char` is that of the host, which on Arm is unsigned. An agent's `char` is signed.
const SIGNED_CHAR: &str = "-Xcudafe=--signed_chars";
const OLDEST: c_int = 12;

type Handle = *mut c_void;
type Strings = *const *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;
type FlowCallback = unsafe extern "C" fn(*const c_void, *const c_void) -> c_int;
type SetFlowCallback = unsafe extern "C" fn(Handle, FlowCallback, *const c_void) -> c_int;
type IsCancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// # Safety
/// `payload` must point at a live [`IsCancelled`].
unsafe extern "C" fn ask_if_cancelled(payload: *const c_void, _: *const c_void) -> c_int {
    // SAFETY: the caller vouches for the payload.
    unsafe { (*payload.cast::<IsCancelled>())() }.into()
}

pub struct Nvrtc {
    pub path: PathBuf,
    pub version: (c_int, c_int),
    architectures: Vec<c_int>,
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Strings, Strings) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Strings) -> c_int,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    /// These libraries are kept so that the functions above stay loaded.
    _builtins: Vec<Library>,
    library: Library,
}

impl Nvrtc {
    /// The first NVRTC that can compile for `card`, or for some card. `package_folders` hold Python packages.
    pub fn find(card: Option<&Card>, package_folders: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut passed_over = None;
        for path in locate::nvrtc_candidates(package_folders) {
            let problem = match Self::load(&path) {
                // A bare name is only a guess at what the system's loader knows.
                Err(_) if path.parent() == Some(Path::new("")) => continue,
                Err(error) => format!("cannot be loaded ({error})"),
                Ok(nvrtc) => match nvrtc.unfit_for(card) {
                    None => return Ok(nvrtc),
                    Some(problem) => problem,
                },
            };
            passed_over.get_or_insert(format!("the NVRTC at {} {problem}", path.display()));
        }
        Err(Diagnostic::error(
            passed_over.unwrap_or("NVRTC, NVIDIA's run-time compiler, was not found".to_owned()),
        )
        .help(how_to_get(card)))
    }

    fn unfit_for(&self, card: Option<&Card>) -> Option<String> {
        let (major, minor) = self.version;
        let problem = match card {
            _ if major < OLDEST => format!("and {OLDEST} or later is needed"),
            Some(card) if major > card.cuda_version.0 => {
                format!("but the driver runs CUDA {}", card.cuda_version.0)
            }
            Some(card) if !self.architectures.contains(&card.architecture) => {
                format!("which cannot compile for compute capability {}", card.capability())
            }
            _ => return None,
        };
        Some(format!("is version {major}.{minor}, {problem}"))
    }

    fn load(path: &Path) -> Result<Self, libloading::Error> {
        type GetInts = unsafe extern "C" fn(*mut c_int) -> c_int;
        // SAFETY: these are NVRTC's functions with the signatures of `nvrtc.h`, the libraries
        // outlive the pointers, and each buffer has the size that NVRTC asks for.
        unsafe {
            let library = Library::new(path)?;
            // NVRTC later asks the loader for its builtins by name, which fails unless they are on the loader's path or loaded.
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            let builtins =
                folder.map_or(Vec::new(), |folder| locate::matches(folder, "libnvrtc-builtins.so.*"));
            let builtins: Vec<_> = builtins.iter().filter_map(|path| Library::new(path).ok()).collect();

            let mut version = (0, 0);
            library.get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion")?(
                &mut version.0,
                &mut version.1,
            );
            let mut count = 0;
            library.get::<GetInts>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; count.max(0) as usize];
            library.get::<GetInts>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
            Ok(Self {
                path: path.to_owned(),
                version,
                architectures,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                cubin: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
                destroy: *library.get("nvrtcDestroyProgram")?,
                _builtins: builtins,
                library,
            })
        }
    }

    /// Everything but the source that decides NVRTC's output, for the cache's key.
    fn identity(&self, architecture: c_int) -> String {
        let file = self.path.canonicalize().and_then(std::fs::metadata).map_or(0, |found| found.len());
        format!("NVRTC {:?} of {file} bytes, sm_{architecture} {OPTIONS:?}", self.version)
    }

    /// The flags of [`OptLevel::Quick`](super::OptLevel). The level decides which multiply-adds are fused in a modeller's
    /// code, so that code is only compiled on more threads.
    fn quick_flags(&self, build: &Build) -> &'static [&'static str] {
        match build.foreign {
            _ if self.version < (12, 9) || is_large(build) => &[],
            true => &[ALL_THREADS],
            false => &[LESS_OPTIMISED, ALL_THREADS],
        }
    }

    /// A cubin for the build, from the cache if it is there.
    pub fn compile_cached(
        &self,
        cache: &Cache,
        build: &Build,
        architecture: c_int,
        control: CompileControl,
    ) -> Result<Binary> {
        let compile = |flags: &[&str]| {
            Ok(self.compile_with(build, architecture, flags, self.cubin, control.is_cancelled)?.0)
        };
        cache.fetch(
            &self.identity(architecture),
            build,
            (control.opt_level, self.quick_flags(build)),
            compile,
        )
    }

    /// Whether tests only have a build's C++ checked, which takes a tenth of the time that making its code does. They
    /// make the code if `CYTOFORGE_REQUIRE_ALL` is set, with NVRTC 13 or later.
    #[cfg(any(test, debug_assertions))]
    pub fn tests_check_syntax_only(&self) -> bool {
        self.version < (13, 0) || std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none()
    }

    /// Checks a build's C++, with its templates instantiated.
    #[cfg(any(test, debug_assertions))]
    pub fn check_syntax(&self, cache: &Cache, build: &Build, architecture: c_int) -> Result<()> {
        // With link-time optimisation, an older NVRTC stops before the costly passes too.
        let flag = if self.version >= (12, 9) { "--fdevice-syntax-only" } else { "-dlto" };
        let check =
            |_: &[&str]| Ok(self.compile_with(build, architecture, &[flag], self.cubin, &|| false)?.0);
        let toolchain = format!("{} {flag}", self.identity(architecture));
        cache.fetch(&toolchain, build, (crate::device::OptLevel::Full, &[]), check).map(drop)
    }

    /// The compute capabilities that this NVRTC can compile for, as in 90 for 9.0.
    pub fn architectures(&self) -> &[c_int] {
        &self.architectures
    }

    /// The PTX, and what the assembler says of each function.
    pub fn inspect(&self, build: &Build, architecture: c_int) -> Result<(String, String)> {
        let missing = || "this NVRTC gives no PTX".to_owned();
        // SAFETY: these are NVRTC's functions with the signatures of `nvrtc.h`.
        let ptx = unsafe {
            (
                *self.library.get("nvrtcGetPTXSize").context(missing)?,
                *self.library.get("nvrtcGetPTX").context(missing)?,
            )
        };
        // Code from NVRTC's own cache comes without the assembler's report.
        let options = ["--ptxas-options=-v", "--no-cache"];
        let options = &options[..if self.version >= (12, 9) { 2 } else { 1 }];
        let (ptx, log) = self.compile_with(build, architecture, options, ptx, &|| false)?;
        Ok((String::from_utf8_lossy(&ptx).trim_end_matches('\0').to_owned(), log))
    }

    /// The recursive functions of a build, for which a kernel's stack has no room. The assembler reports a stack frame for
    /// them alone, as the frames of other functions are part of the kernel's.
    #[cfg(test)]
    pub fn recursive_functions(&self, build: &Build, architecture: c_int) -> Result<Vec<String>> {
        let (cubin, log) =
            self.compile_with(build, architecture, &["--ptxas-options=-v"], self.cubin, &|| false)?;
        assert!(cubin.starts_with(b"\x7fELF") && log.contains("bytes stack frame"), "{log}");
        let functions = log.split("Function properties for ").filter(|report| report.starts_with("_Z"));
        let with_frames = functions.filter(|report| !report.contains(" 0 bytes stack frame"));
        Ok(with_frames.filter_map(|report| report.lines().next()).map(str::to_owned).collect())
    }

    /// Compiles, and gives the output that the functions of `product` fetch, with the log.
    fn compile_with(
        &self,
        build: &Build,
        architecture: c_int,
        further: &[&str],
        product: (GetSize, GetBytes),
        is_cancelled: IsCancelled,
    ) -> Result<(Vec<u8>, String)> {
        let c_strings = |texts: Vec<&str>| -> Result<Vec<CString>> {
            texts
                .into_iter()
                .map(CString::new)
                .collect::<Result<_, _>>()
                .context(|| "cannot pass the program to NVRTC".to_owned())
        };
        let pointers = |texts: &[CString]| texts.iter().map(|text| text.as_ptr()).collect::<Vec<_>>();
        // The main file comes first.
        let mut files: Vec<_> = build.files.iter().collect();
        tiny_sort::stable::sort_by_key(&mut files, |(path, _)| *path != build.main);
        let names = c_strings(files.iter().map(|file| &file.0[..]).collect())?;
        let texts = c_strings(files.iter().map(|file| &file.1[..]).collect())?;
        let mut options: Vec<_> = build.defines.iter().map(|name| format!("-D{name}")).collect();
        options.push(format!("--gpu-architecture=sm_{architecture}"));
        // In our own code only the `fused` calls round once, as on the CPU.
        options.push(format!("--fmad={}", build.foreign));
        options.extend((c_char::MIN == 0).then(|| SIGNED_CHAR.to_owned()));
        if self.version >= (12, 9)
            && is_large(build)
            && !build.defines.iter().any(|name| name == FULLY_OPTIMISED)
        {
            options.push(LESS_OPTIMISED.to_owned());
        }
        let options = c_strings(
            options.iter().map(String::as_str).chain(OPTIONS).chain(further.iter().copied()).collect(),
        )?;
        let (names, texts, options) = (pointers(&names), pointers(&texts), pointers(&options));

        // SAFETY: the strings outlive the calls, the counts are the lengths of their arrays, and
        // each buffer has the size that NVRTC asks for.
        unsafe {
            let mut program = std::ptr::null_mut();
            let headers = names.len() as c_int - 1;
            let status = (self.create)(
                &mut program,
                texts[0],
                names[0],
                headers,
                texts[1..].as_ptr(),
                names[1..].as_ptr(),
            );
            if status != 0 {
                return Err(Failure::new(format!("NVRTC refused the program, with status {status}")));
            }
            let fetch = |(size_of, get): (GetSize, GetBytes)| {
                let mut size = 0;
                size_of(program, &mut size);
                let mut bytes = vec![0; size];
                get(program, bytes.as_mut_ptr());
                bytes
            };
            // NVRTC 12.8 and later ask this callback, now and then, whether to stop.
            if let Ok(set_callback) = self.library.get::<SetFlowCallback>("nvrtcSetFlowCallback") {
                set_callback(program, ask_if_cancelled, (&raw const is_cancelled).cast());
            }
            let status = (self.compile)(program, options.len() as c_int, options.as_ptr());
            let log = String::from_utf8_lossy(&fetch(self.log)).trim_end_matches('\0').to_owned();
            let result = match status {
                0 => Ok((fetch(product), log)),
                _ if is_cancelled() => Err(Failure::Interrupted),
                _ => Err(compile_error("NVRTC", build, &log)),
            };
            (self.destroy)(&mut program);
            result
        }
    }
}

/// The first NVRTC that compiles for a compute capability, if that is known.
fn first_version_for(architecture: c_int) -> Option<(c_int, c_int)> {
    match architecture {
        88 | 110 => Some((13, 0)),
        ..=90 => Some((OLDEST, 0)),
        100 | 101 | 120 => Some((12, 8)),
        103 | 121 => Some((12, 9)),
        _ => None,
    }
}

/// How to get an NVRTC that suits the card. The commands name versions, so that they replace one that is too old.
fn how_to_get(card: Option<&Card>) -> String {
    let (architecture, driver) = card.map_or((90, 13), |card| (card.architecture, card.cuda_version.0));
    // NVRTC 13 has dropped the cards before Turing. A driver knows its card, so the NVRTC of its own version does too.
    let newest = if architecture < 75 { OLDEST } else { driver };
    let first = first_version_for(architecture).or(card.map(|card| card.cuda_version)).unwrap_or_default();
    let (major, minor) = first.max((newest, 0));
    let package = if major == OLDEST { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
    let versions = format!(">={major}.{minor},<{}", major + 1);
    format!(
        "get NVRTC {major}.{minor} or a later {major}.x: run `pip install '{package}{versions}'` or \
         `conda install -c conda-forge 'cuda-nvrtc{versions}'`, or set CUDA_HOME to such a toolkit, or \
         CYTOFORGE_NVRTC to the library"
    )
}

/// A program that defines `CF_LARGE` would take minutes at full optimisation, and the layout `block` of a model in loops
/// half a minute.
pub fn is_large(build: &Build) -> bool {
    let (main, is_block) =
        (&build.files[build.main], build.defines.iter().any(|name| name == "CF_LAYOUT_block"));
    main.contains("\n#define CF_LARGE\n") || is_block && main.contains("\n#define CF_IN_LOOPS ")
}

#[cfg(test)]
mod tests;
