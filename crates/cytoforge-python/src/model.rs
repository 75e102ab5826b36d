//! A model, and the calls that can be made with it. Each takes a `listener` for the gateway.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cytoforge::engine::{
    self, ByName, CheckRequest, CompileOptions, Diagnostic, Failure, GenerateRequest, ParameterSets,
    RunControl, RunRequest, Severity, Solution,
};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::{arrays, engine, fitting, gateway};

/// Each option's long name, and its value as text. A flag has no value.
pub type Options = Vec<(String, Option<OsString>)>;
/// The names of the values, a row of values for each set, and the columns of text that label the sets.
type Sets<'py> = (Vec<String>, Bound<'py, PyArray2<f64>>, Vec<(String, Vec<String>)>);

#[derive(IntoPyObject)]
struct Description {
    family: &'static str,
    language: String,
    title: Option<String>,
    contents: Vec<String>,
}

#[pyclass(frozen, module = "cytoforge._native")]
pub struct Model(pub engine::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(listener: &Bound<PyAny>, path: PathBuf, include: Vec<PathBuf>) -> PyResult<Self> {
        gateway::call(listener, |control| engine::Model::open(&path, &include, control)).map(Self)
    }

    #[staticmethod]
    fn from_text(listener: &Bound<PyAny>, content: &[u8], include: Vec<PathBuf>) -> PyResult<Self> {
        let name = Path::new("<string>");
        gateway::call(listener, |control| engine::Model::from_text(name, content, &include, control))
            .map(Self)
    }

    #[staticmethod]
    fn from_bytes(listener: &Bound<PyAny>, content: &[u8]) -> PyResult<Self> {
        gateway::call(listener, |_| engine::Model::from_bytes(content)).map(Self)
    }

    fn has_sensitivities(&self) -> bool {
        self.0.has_sensitivities()
    }

    fn to_bytes<'py>(&self, listener: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        gateway::call(listener, |_| self.0.to_bytes()).map(|bytes| PyBytes::new(listener.py(), &bytes))
    }

    fn check(&self, listener: &Bound<PyAny>, options: Options) -> PyResult<Description> {
        gateway::call(listener, |control| {
            if self.0.is_problem() {
                let error =
                    Diagnostic::error(format!("{} is a PEtab problem, not a model", self.0.path().display()));
                return Err(error.help("`cytoforge.petab.load` reads it").misuse());
            }
            // A program folder runs even if its copy of the model has been edited or removed.
            if let Some(family) = self.0.family().filter(|_| self.0.source().is_none()) {
                let language = "a program folder".to_owned();
                return Ok(Description {
                    family: family.name(),
                    language,
                    title: None,
                    contents: Vec::new(),
                });
            }
            let request =
                CheckRequest { compile: compile_options(&options)?, is_brief: true, all_units: false };
            let (description, outcome) = self.0.check(&request, control);
            outcome?;
            let engine::Description { family, language, title, contents, .. } =
                description.expect("a model that passes its check is described");
            Ok(Description { family, language, title, contents })
        })
    }

    /// Each name, with its value and unit.
    fn values(
        &self,
        listener: &Bound<PyAny>,
        options: Options,
    ) -> PyResult<Vec<(String, f64, Option<String>)>> {
        let values = gateway::call(listener, |control| self.0.values(&compile_options(&options)?, control))?;
        Ok(values.into_iter().map(|named| (named.name, named.value, named.unit)).collect())
    }

    fn to_sbml(&self, listener: &Bound<PyAny>, options: Options) -> PyResult<String> {
        gateway::call(listener, |control| self.0.to_sbml(&compile_options(&options)?, control))
    }

    /// The text of the program's files, by path.
    fn files(&self, listener: &Bound<PyAny>, options: Options) -> PyResult<BTreeMap<String, String>> {
        gateway::call(listener, |control| {
            Ok(self.0.compile(&compile_options(&options)?, control)?.program().files.clone())
        })
    }

    fn generate(
        &self,
        listener: &Bound<PyAny>,
        options: Options,
        vary: Vec<String>,
        folder: PathBuf,
        force: bool,
    ) -> PyResult<()> {
        gateway::call(listener, |control| {
            let mut request =
                GenerateRequest { output: Some(folder), force, vary, ..GenerateRequest::default() };
            options.iter().try_for_each(|(name, value)| request.set_option(name, value.as_deref()))?;
            engine().generate(&self.0, &request, control).map(drop)
        })
    }

    /// `table` and `axes` are the arrays of the keywords `params` and `sweep`.
    fn run<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        options: Options,
        table: Option<Sets>,
        axes: Vec<(String, Bound<PyArray1<f64>>)>,
        keep_agents: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let mut request = RunRequest::default();
        request.agents.keeps_final_states = keep_agents;
        if let Some((names, values, labels)) = table {
            request.params = Some(ParameterSets::Table { names, values: values.to_vec()?, labels });
        }
        for (name, values) in axes {
            request.listed_sweep.push((name, values.to_vec()?));
        }
        let solution = gateway::call(listener, |control| {
            options.iter().try_for_each(|(name, value)| request.set_option(name, value.as_deref()))?;
            if request.pdp.phases {
                control.keep_status_lines();
            }
            let mut solution = engine().run(&self.0, request, control)?;
            control.diagnostics(partial_failure(&mut solution).as_slice());
            Ok(solution)
        })?;
        arrays::of_solution(listener.py(), solution)
    }

    fn fit<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        options: Options,
        data: Option<fitting::Data>,
    ) -> PyResult<Bound<'py, PyDict>> {
        fitting::fit(listener, &self.0, options, data)
    }
}

fn compile_options(options: &Options) -> Result<CompileOptions, Failure> {
    let mut compile = CompileOptions::default();
    options.iter().try_for_each(|(name, value)| compile.set_option(name, value.as_deref()))?;
    Ok(compile)
}

/// The one warning for a failure that has still left results: some sets have failed, or a search has run out of memory.
fn partial_failure(solution: &mut Solution) -> Option<Diagnostic> {
    let first = solution.failure.take()?.diagnostics().first()?.clone();
    let (failed, sets) = (solution.failed_sets.len(), solution.summary.sets);
    let message = match failed {
        0 => first.message,
        _ => {
            format!("{failed} of {sets} parameter sets failed, and have `nan`. The first: {}", first.message)
        }
    };
    Some(Diagnostic { severity: Severity::Warning, message, ..first })
}
