//! The loaded host functions of a model. If they have no variables of their own, several runs take turns with them.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};

use libloading::Library;

use crate::device::cpu::{exported, write_exported};
use crate::diagnostic::{Context, Result};
use crate::model::agents::AgentModel;

/// It takes a `cf::host::Link`, and returns what `cf::host::call` does.
pub type HostFunction = unsafe extern "C" fn(*const c_void) -> c_int;

pub struct HostLibrary {
    library: Library,
    functions: Vec<(String, HostFunction)>,
    /// The address and the size of each of the model's constants.
    constants: Vec<[usize; 2]>,
    /// The run of the batch whose constants the library has now, and the constants of the other runs.
    present: Cell<usize>,
    parked: RefCell<Vec<Vec<u8>>>,
    /// `cf_take_output` of `flame/held_output.cuh`, if the output is held.
    take_output: Option<unsafe extern "C" fn(&mut *const u8) -> usize>,
}

impl HostLibrary {
    pub fn new(library: Library, model: &AgentModel, holds_output: bool) -> Result<Self> {
        let missing = |name: &str| format!("the program has no function `{name}`");
        let function = |(name, _): &(String, _)| {
            // SAFETY: `model.cu` exports each host function with this signature.
            let symbol = unsafe { library.get::<HostFunction>(format!("cf_host_{name}").as_str()) };
            Ok((name.clone(), *symbol.context(|| missing(name))?))
        };
        // SAFETY: as for the host functions.
        let take_output =
            holds_output.then(|| unsafe { library.get("cf_take_output") }.map(|symbol| *symbol));
        let own = Self {
            functions: model.host_functions().map(function).collect::<Result<_>>()?,
            constants: model
                .constants
                .iter()
                .map(|one| exported(&library, &one.name))
                .collect::<Result<_>>()?,
            present: Cell::new(0),
            parked: RefCell::default(),
            take_output: take_output.transpose().context(|| missing("cf_take_output"))?,
            library,
        };
        own.take_output(&mut Vec::new());
        Ok(own)
    }

    pub fn function(&self, name: &str) -> HostFunction {
        self.functions.iter().find(|own| own.0 == name).expect("the model has the function").1
    }

    /// Gives the library the constants of a run, as that run has last left them.
    pub fn switch_to(&self, run: usize) {
        let (mut parked, previous) = (self.parked.borrow_mut(), self.present.replace(run));
        if previous == run {
            return;
        }
        if parked.len() <= run.max(previous) {
            parked.resize(run.max(previous) + 1, vec![0; self.constants.iter().map(|own| own[1]).sum()]);
        }
        let mut offset = 0;
        for &[address, size] in &self.constants {
            // SAFETY: the library exports this range, and none of its functions is running.
            let bytes = unsafe {
                std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address), size)
            };
            parked[previous][offset..][..size].copy_from_slice(bytes);
            bytes.copy_from_slice(&parked[run][offset..][..size]);
            offset += size;
        }
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write_exported(&self.library, name, bytes)
    }

    /// Appends what the functions have printed since the last call, if that is held.
    pub fn take_output(&self, into: &mut Vec<u8>) {
        let Some(take_output) = self.take_output else { return };
        let mut text = std::ptr::null();
        // SAFETY: the function gives text of the length that it returns, which stays until a host function runs.
        unsafe {
            if let length @ 1.. = take_output(&mut text) {
                into.extend(std::slice::from_raw_parts(text, length));
            }
        }
    }
}
