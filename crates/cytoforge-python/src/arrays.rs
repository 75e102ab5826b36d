//! Hands a solution's numbers to NumPy. The arrays take over the engine's buffers, so that none is copied.

use cytoforge::engine::{
    AgentTable, Buffer, Categories, Cells, Column, Solution, Summary, Trajectories, Values,
};
use numpy::ndarray::ArrayViewMut4;
use numpy::{Element, IntoPyArray, PyArray4};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// A column's name and cells. Cells of text are positions in the list that follows.
pub type PyColumn<'py> = (String, Bound<'py, PyAny>, Option<Vec<String>>);

/// Keeps a buffer alive for as long as an array views it.
#[pyclass(frozen, module = "cytoforge._native")]
struct BufferOwner {
    _buffer: Buffer,
}

/// A `Solution` as python/cytoforge/_native.pyi declares it.
pub fn of_solution(py: Python, solution: Solution) -> PyResult<Bound<PyDict>> {
    let parts = PyDict::new(py);
    parts.set_item("summary", as_json(&solution.summary)?)?;
    let header = solution.trajectory_header();
    parts.set_item("failed_sets", solution.failed_sets)?;
    match (solution.values, header) {
        (Values::Trajectories(trajectories), Some(header)) => {
            let (of_sets, times) =
                (columns(py, header.of_sets), header.times.map(|times| times.into_pyarray(py)));
            let block = borrowed(py, trajectories)?;
            parts.set_item("trajectories", (of_sets, header.has_runs, times, header.names, block))?;
        }
        (Values::Table(table), _) => {
            parts.set_item("table", (columns(py, table.columns), table.sets.into_pyarray(py)))?;
        }
        _ => {}
    }
    let of_agent_type = |AgentTable { name, runs, states, table }| {
        let mut all = vec![numbers(py, "agent.set", table.sets), numbers(py, "agent.run", runs)];
        all.push(text(py, "agent.state", states));
        all.extend(columns(py, table.columns));
        (name, all)
    };
    parts.set_item("agents", Vec::from_iter(solution.agents.into_iter().map(of_agent_type)))?;
    Ok(parts)
}

pub fn as_json(summary: &Summary) -> PyResult<String> {
    serde_json::to_string(summary).map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

fn borrowed(py: Python, Trajectories { shape, mut values }: Trajectories) -> PyResult<Bound<PyArray4<f64>>> {
    assert_eq!(values.len(), shape.iter().product::<usize>());
    let start = values.as_mut_ptr();
    let owner = Bound::new(py, BufferOwner { _buffer: values })?;
    // SAFETY: the numbers fill the shape, and lie on the heap, where moving the buffer has left them.
    // The array keeps `owner` alive, and `owner` never touches them.
    Ok(unsafe { PyArray4::borrow_from_array(&ArrayViewMut4::from_shape_ptr(shape, start), owner.into_any()) })
}

pub fn columns(py: Python, columns: Vec<Column>) -> Vec<PyColumn> {
    let convert = |Column { name, cells, .. }| match cells {
        Cells::Reals(values) => numbers(py, &name, values),
        Cells::Signed(values) => numbers(py, &name, values),
        Cells::Unsigned { values, missing } if missing.is_empty() => numbers(py, &name, values),
        // NumPy's integers have no `nan` for the counts of a failed set.
        Cells::Unsigned { values, missing } => {
            let mut reals = Vec::from_iter(values.into_iter().map(|count| count as f64));
            missing.into_iter().for_each(|row| reals[row] = f64::NAN);
            numbers(py, &name, reals)
        }
        Cells::Text(categories) => text(py, &name, categories),
    };
    columns.into_iter().map(convert).collect()
}

fn numbers<'py, T: Element>(py: Python<'py>, name: &str, values: Vec<T>) -> PyColumn<'py> {
    (name.to_owned(), values.into_pyarray(py).into_any(), None)
}

fn text<'py>(py: Python<'py>, name: &str, categories: Categories) -> PyColumn<'py> {
    (name.to_owned(), categories.codes.into_pyarray(py).into_any(), Some(categories.names))
}
