//! The CUDA driver's library, which is loaded at run time. Only functions that CUDA 12 and 13 share are called.
//!
//! A status is a plain number and not an enum, as each new driver adds codes.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use libloading::Library;

use super::fallback::TAKE_THE_CPU;
use crate::diagnostic::{Diagnostic, Result};

/// The name under which the driver is installed. A toolkit's `libcuda.so` is a stub, which serves only for linking.
const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const OLDEST_CUDA: c_int = 12;

/// A context, module, function, stream, event or graph.
pub type Handle = *mut c_void;
/// The stream that takes all launches and most copies.
pub const DEFAULT_STREAM: Handle = std::ptr::null_mut();

/// `CUresult`
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(c_int);

impl Status {
    const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    const STUB_LIBRARY: Self = Self(34);
    const DEVICE_UNAVAILABLE: Self = Self(46);
    const LAUNCH_TIMEOUT: Self = Self(702);
    const SYSTEM_DRIVER_MISMATCH: Self = Self(803);
    /// The driver is older than a call, the code or the installed compatibility package needs.
    const DRIVER_TOO_OLD: [Self; 4] = [Self(35), Self(36), Self(222), Self(804)];

    pub fn result(self) -> Result<(), Self> {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }

    /// What the user can do about the failure, if that is known.
    pub fn help(self) -> Option<String> {
        let advice = match self {
            Self::OUT_OF_MEMORY => "end what else uses the card",
            Self::DEVICE_UNAVAILABLE => {
                "the card may take only one process at a time; wait for it, name another in CUDA_VISIBLE_DEVICES"
            }
            Self::LAUNCH_TIMEOUT => {
                "the display's watchdog ends any work that keeps its card busy for a few seconds; \
                 name a card without a display in CUDA_VISIBLE_DEVICES"
            }
            Self::STUB_LIBRARY => "take the CUDA toolkit's `stubs` folder out of LD_LIBRARY_PATH",
            Self::SYSTEM_DRIVER_MISMATCH => "restart the machine if its NVIDIA driver has been updated",
            _ if Self::DRIVER_TOO_OLD.contains(&self) => "update the NVIDIA driver",
            _ => return None,
        };
        Some(format!("{advice}, or {TAKE_THE_CPU}"))
    }
}

/// The value that a function of the driver writes to the place which `call` is given.
pub fn written<T: Default>(call: impl FnOnce(&mut T) -> Status) -> Result<T, Status> {
    let mut value = T::default();
    call(&mut value).result().map(|()| value)
}

/// `CUlaunchAttribute`, with a value that is one `int`.
#[repr(C, align(8))]
pub struct LaunchAttribute {
    id: c_uint,
    padding: c_uint,
    value: [c_int; 16],
}

impl LaunchAttribute {
    /// A programmatic dependent launch, which may start before the launch ahead of it ends.
    pub const EARLY: Self = {
        let mut value = [0; 16];
        value[0] = 1;
        Self { id: 6, padding: 0, value }
    };
}

/// `CUlaunchConfig`
#[repr(C)]
pub struct LaunchConfig<'a> {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Handle,
    pub attributes: &'a LaunchAttribute,
    pub attribute_count: c_uint,
}

macro_rules! functions {
    ($($field:ident: $symbol:ident($($parameter:ty),*),)*) => {
        pub struct Driver {
            /// The newest CUDA version that the driver runs.
            pub version: (c_int, c_int),
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        impl Driver {
            /// Fails with the name of a function that the library lacks.
            fn of(library: &'static Library, version: (c_int, c_int)) -> Result<Self, &'static str> {
                // SAFETY: these are the signatures of `cuda.h`, and the library stays loaded.
                unsafe {
                    Ok(Self {
                        version,
                        $($field: *library.get(stringify!($symbol)).or(Err(stringify!($symbol)))?,)*
                    })
                }
            }
        }
    };
}

functions! {
    init: cuInit(c_uint),
    error_name: cuGetErrorName(Status, *mut *const c_char),
    device_count: cuDeviceGetCount(*mut c_int),
    device: cuDeviceGet(*mut c_int, c_int),
    device_name: cuDeviceGetName(*mut c_char, c_int, c_int),
    device_attribute: cuDeviceGetAttribute(*mut c_int, c_int, c_int),
    total_memory: cuDeviceTotalMem_v2(*mut usize, c_int),
    retain_context: cuDevicePrimaryCtxRetain(*mut Handle, c_int),
    release_context: cuDevicePrimaryCtxRelease_v2(c_int),
    set_context: cuCtxSetCurrent(Handle),
    limit: cuCtxGetLimit(*mut usize, c_int),
    set_limit: cuCtxSetLimit(c_int, usize),
    memory_info: cuMemGetInfo_v2(*mut usize, *mut usize),
    allocate: cuMemAlloc_v2(*mut u64, usize),
    free: cuMemFree_v2(u64),
    allocate_on_host: cuMemHostAlloc(*mut *mut u8, usize, c_uint),
    free_on_host: cuMemFreeHost(*mut u8),
    fill: cuMemsetD8_v2(u64, u8, usize),
    upload: cuMemcpyHtoD_v2(u64, *const u8, usize),
    download: cuMemcpyDtoH_v2(*mut u8, u64, usize),
    download_in_stream: cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle),
    load_module: cuModuleLoadData(*mut Handle, *const u8),
    unload_module: cuModuleUnload(Handle),
    function: cuModuleGetFunction(*mut Handle, Handle, *const c_char),
    global: cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char),
    function_attribute: cuFuncGetAttribute(*mut c_int, c_int, Handle),
    set_function_attribute: cuFuncSetAttribute(Handle, c_int, c_int),
    resident_blocks: cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize),
    launch: cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *const u64, *mut Handle
    ),
    launch_with: cuLaunchKernelEx(&LaunchConfig, Handle, *mut *const u64, *mut Handle),
    create_stream: cuStreamCreate(*mut Handle, c_uint),
    destroy_stream: cuStreamDestroy_v2(Handle),
    await_stream: cuStreamSynchronize(Handle),
    begin_capture: cuStreamBeginCapture_v2(Handle, c_int),
    end_capture: cuStreamEndCapture(Handle, *mut Handle),
    instantiate_graph: cuGraphInstantiateWithFlags(*mut Handle, Handle, u64),
    launch_graph: cuGraphLaunch(Handle, Handle),
    destroy_graph: cuGraphDestroy(Handle),
    destroy_instance: cuGraphExecDestroy(Handle),
    create_event: cuEventCreate(*mut Handle, c_uint),
    record_event: cuEventRecord(Handle, Handle),
    milliseconds_between: cuEventElapsedTime(*mut f32, Handle, Handle),
    destroy_event: cuEventDestroy_v2(Handle),
}

impl Driver {
    /// Fails with the reason why there is no usable driver. The library cannot be unloaded safely, so it never is.
    pub fn load() -> Result<&'static Self, String> {
        // SAFETY: the library is NVIDIA's driver, and its function has the signature of `cuda.h`.
        let (library, version) = unsafe {
            let library = Library::new(LIBRARY).or(Err("there is no NVIDIA driver"))?;
            let library: &'static Library = Box::leak(Box::new(library));
            let ask = library.get::<unsafe extern "C" fn(*mut c_int) -> Status>("cuDriverGetVersion");
            (library, ask.ok().and_then(|ask| written(|version| ask(version)).ok()))
        };
        let version = version.map(|version: c_int| (version / 1000, version % 1000 / 10));
        if let Some((major, _)) = version.filter(|version| version.0 < OLDEST_CUDA) {
            return Err(format!("the NVIDIA driver runs only CUDA {major}"));
        }
        // A library that cannot tell its version fails to start too, and says why.
        let driver = Self::of(library, version.unwrap_or((OLDEST_CUDA, 0)));
        Ok(Box::leak(Box::new(driver.map_err(|name| format!("the NVIDIA driver lacks `{name}`"))?)))
    }

    /// The number of a status, after its name if the driver knows one.
    pub fn describe(&self, status: Status) -> String {
        // SAFETY: the driver writes the address of a string that it keeps, or a null pointer.
        let name = unsafe {
            let name = written(|name| (self.error_name)(status, name)).ok();
            name.filter(|name| !name.is_null()).map(|name| CStr::from_ptr(name).to_string_lossy())
        };
        name.map_or_else(|| format!("error {}", status.0), |name| format!("{name} (error {})", status.0))
    }

    /// Turns a status that is no success into "the GPU could not `attempt`".
    pub fn checked<T>(&self, attempt: &str, outcome: Result<T, Status>) -> Result<T> {
        outcome.map_err(|status| {
            let message = format!("the GPU could not {attempt}: {}", self.describe(status));
            Diagnostic { help: status.help(), ..Diagnostic::error(message) }.into()
        })
    }

    /// Waits for the default stream. Waiting for the whole context would fail while another call is capturing a graph.
    pub fn synchronize(&self) -> Result<(), Status> {
        // SAFETY: the default stream always exists.
        unsafe { (self.await_stream)(DEFAULT_STREAM) }.result()
    }

    /// A stream that does not wait for the default stream.
    pub fn side_stream(&self) -> Result<Handle, Status> {
        const NON_BLOCKING: c_uint = 1;
        // SAFETY: the driver only writes the handle.
        written(|stream| unsafe { (self.create_stream)(stream, NON_BLOCKING) })
    }

    /// The bytes that are free on the card whose context is current.
    pub fn free_memory(&self) -> Result<usize> {
        // SAFETY: the driver only writes the two sizes.
        self.checked("tell its free memory", written(|free| unsafe { (self.memory_info)(free, &mut 0) }))
    }

    /// Starts a kernel on `blocks` blocks of `threads` threads.
    ///
    /// # Safety
    /// The handles must be the driver's, and `job` must be the struct that the kernel takes. The driver copies it.
    pub unsafe fn enqueue(
        &self,
        function: Handle,
        [blocks, threads, shared_bytes]: [u32; 3],
        job: &[u64],
        stream: Handle,
    ) -> Result<(), Status> {
        let (job, extra) = (&mut job.as_ptr(), std::ptr::null_mut());
        // SAFETY: the caller vouches for all of it.
        unsafe { (self.launch)(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, job, extra) }
            .result()
    }
}
