//! `cytoforge._native`: the engine for the Python package in python/cytoforge, which gives it its public form.
//! python/cytoforge/_native.pyi declares the types of all that is exported here.

mod arrays;
mod fitting;
mod gateway;
mod keywords;
mod model;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use cytoforge::engine::Engine;
use pyo3::prelude::*;

static ENGINE: OnceLock<Engine> = OnceLock::new();

fn engine() -> &'static Engine {
    ENGINE.get().expect("importing the module makes the engine")
}

/// Runs the `cytoforge` command, and gives its exit status. `launcher` is the command line that starts it again.
#[pyfunction]
fn command_line(py: Python, arguments: Vec<OsString>, launcher: Vec<OsString>) -> PyResult<u8> {
    let invocation = cytoforge::Invocation { arguments, launcher, package_folders: package_folders(py)? };
    Ok(py.detach(|| {
        let status = cytoforge::command_line_with(invocation);
        // Python's exit knows nothing of Rust's buffer.
        let _ = std::io::stdout().flush();
        status
    }))
}

/// The folders from which Python imports, into one of which the extra `gpu` installs NVRTC.
fn package_folders(py: Python) -> PyResult<Vec<PathBuf>> {
    let search_path = py.import("sys")?.getattr("path")?.try_iter()?;
    let folders = search_path.filter_map(|entry| entry.ok()?.extract::<PathBuf>().ok());
    Ok(folders.filter(|folder| folder.is_absolute()).collect())
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    let folders = package_folders(module.py())?;
    ENGINE.get_or_init(|| Engine::with_package_folders(folders));
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Model>()?;
    module.add_class::<fitting::Problem>()?;
    module.add_function(wrap_pyfunction!(command_line, module)?)
}
