//! A fitting problem as an objective, and fits. Vectors lie end to end in one-dimensional arrays.

use std::path::PathBuf;

use cytoforge::analysis;
use cytoforge::engine::{
    self, ByName, Diagnostic, Evaluations, Failure, FitRequest, Objective, OpenProblem, Order, RunControl,
    Severity,
};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::arrays::{self, PyColumn};
use crate::keywords::spell;
use crate::model::{Model, Options};
use crate::{engine, gateway};

/// The defaults of an objective, which are stricter than a search's: its values are compared with other tools', and
/// other optimisers do not expect its errors.
const RTOL: f64 = 1e-9;
const MAX_WORK: u64 = 1_000_000;

/// The name of a table of measurements, and the bytes of its file.
pub type Data<'py> = (PathBuf, Bound<'py, PyBytes>);
type Array<'py> = Bound<'py, PyArray1<f64>>;

#[derive(IntoPyObject)]
struct Facts {
    language: String,
    title: Option<String>,
    contents: Vec<String>,
    names: Vec<String>,
    scales: Vec<&'static str>,
    bounds: Vec<[f64; 2]>,
    nominal: Vec<f64>,
}

#[pyclass(frozen, module = "cytoforge._native")]
pub struct Problem(OpenProblem);

#[pymethods]
impl Problem {
    #[staticmethod]
    fn open(listener: &Bound<PyAny>, model: &Model, options: Options, data: Option<Data>) -> PyResult<Self> {
        let mut request = request_with(data);
        (request.run.reactions.rtol, request.run.reactions.max_work) = (Some(RTOL), Some(MAX_WORK));
        gateway::call(listener, |control| {
            OpenProblem::open(&model.0, &completed(request, &options)?, Order::GaussNewton, control).map(Self)
        })
    }

    fn facts(&self) -> Facts {
        let (engine::Description { language, title, contents, .. }, estimated) =
            (self.0.describe(), self.0.problem().estimated());
        Facts {
            language,
            title,
            contents,
            names: estimated.clone().map(|parameter| parameter.id.clone()).collect(),
            scales: estimated.map(|parameter| parameter.scale.name()).collect(),
            bounds: self.0.priors().bounds().to_vec(),
            nominal: self.0.nominal(),
        }
    }

    fn scaled<'py>(&self, values: Array<'py>) -> PyResult<Array<'py>> {
        let pairs = values.to_vec()?.into_iter().zip(self.0.problem().estimated().cycle());
        Ok(PyArray1::from_iter(values.py(), pairs.map(|(value, parameter)| parameter.scale.scaled(value))))
    }

    fn unscaled<'py>(&self, points: Array<'py>) -> PyResult<Array<'py>> {
        Ok(self.0.unscaled(&points.to_vec()?).into_pyarray(points.py()))
    }

    /// The quantiles of the distributions of starts.
    fn starts<'py>(&self, probabilities: Array<'py>) -> PyResult<Array<'py>> {
        let priors = self.0.priors();
        let pairs = (0..priors.bounds().len()).cycle().zip(probabilities.to_vec()?);
        Ok(PyArray1::from_iter(
            probabilities.py(),
            pairs.map(|(index, probability)| priors.start(index, probability)),
        ))
    }

    /// The values, the gradients and the Gauss-Newton matrices of `count` vectors. Those beyond `order` are empty.
    fn evaluate<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        points: Array,
        count: usize,
        order: u8,
    ) -> PyResult<[Array<'py>; 3]> {
        let order = [Order::Value, Order::Gradient, Order::GaussNewton][usize::from(order.min(2))];
        let (points, mut results) = (points.to_vec()?, Evaluations::default());
        if count > 0 {
            gateway::call(listener, |control| {
                engine().with_objective(&self.0, count, control, |objective| {
                    objective.evaluate(&points, order, &mut results)
                })
            })?;
        }
        let Evaluations { mut values, mut gradients, mut matrices, .. } = results;
        // A problem that estimates nothing has one value, however many empty vectors it is given.
        values.resize(count, values.first().copied().unwrap_or_default());
        // The engine leaves zeros as the derivatives of a failure, which an optimiser would take for a minimum.
        for derivatives in [&mut gradients, &mut matrices].into_iter().filter(|all| !all.is_empty()) {
            let width = derivatives.len() / count;
            let failed = derivatives.chunks_mut(width).zip(&values).filter(|(_, value)| value.is_infinite());
            failed.for_each(|(own, _)| own.fill(f64::NAN));
        }
        Ok([values, gradients, matrices].map(|numbers| numbers.into_pyarray(listener.py())))
    }

    fn simulate<'py>(&self, listener: &Bound<'py, PyAny>, point: Array) -> PyResult<Vec<PyColumn<'py>>> {
        let point = point.to_vec()?;
        let table = gateway::call(listener, |control| {
            let simulated =
                engine().with_objective(&self.0, 1, control, |objective| objective.simulate(&point))??;
            Ok(analysis::fit::tables::residuals(&self.0, &simulated))
        })?;
        Ok(arrays::columns(listener.py(), table.columns))
    }
}

/// A `Fit` as python/cytoforge/_native.pyi declares it.
pub fn fit<'py>(
    listener: &Bound<'py, PyAny>,
    model: &engine::Model,
    options: Options,
    data: Option<Data>,
) -> PyResult<Bound<'py, PyDict>> {
    let (request, py) = (request_with(data), listener.py());
    let fit = gateway::call(listener, |control| {
        let request = FitRequest { wants_curves: true, ..completed(request, &options)? };
        let folder = request.run.output.clone();
        let fit = analysis::fit(engine(), model, request, control)?;
        folder.map(|folder| cytoforge::save_report(&fit, &folder, model.path())).transpose()?;
        // A failure that has still left results is only a warning.
        let faults = fit.failure.iter().flat_map(Failure::diagnostics).cloned();
        control.diagnostics(&Vec::from_iter(
            faults.map(|fault| Diagnostic { severity: Severity::Warning, ..fault }),
        ));
        Ok(fit)
    })?;
    let (parts, tables) = (PyDict::new(py), PyDict::new(py));
    for (file, table) in fit.tables {
        tables.set_item(file.trim_end_matches(".tsv"), arrays::columns(py, table.columns))?;
    }
    parts.set_item("summary", arrays::as_json(&fit.summary)?)?;
    parts.set_item("tables", tables)?;
    parts.set_item("answer", spell(&fit.answer))?;
    Ok(parts)
}

fn request_with(data: Option<Data>) -> FitRequest {
    let (data, data_content) = data.map(|(name, content)| (name, content.as_bytes().to_vec())).unzip();
    FitRequest { data, data_content, ..FitRequest::default() }
}

fn completed(mut request: FitRequest, options: &Options) -> Result<FitRequest, Failure> {
    for (name, value) in options {
        match &name[..] {
            "folder" => request.run.output = value.as_ref().map(PathBuf::from),
            "resume" => request.run.sharing.resume = true,
            _ => request.set_option(name, value.as_deref())?,
        }
    }
    Ok(request)
}
