//! Why the objective of a vector is infinite although its simulations have not failed.

use super::OpenProblem;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::numbers::number;
use crate::engine::objective::Order;
use crate::model::problem::{Parameter, Scale};
use crate::simulate::likelihood::Simulated;

fn parameter(open: &OpenProblem, index: usize) -> &Parameter {
    open.problem.estimated().nth(index).expect("it is an entry of a vector")
}

pub fn of_point(open: &OpenProblem, point: &[f64]) -> Option<Diagnostic> {
    let Parameter { id, span, .. } = parameter(open, point.iter().position(|value| value.is_nan())?);
    Some(Diagnostic::error(format!("the scaled value of `{id}` is not a number")).at(*span))
}

pub fn of_measurements(open: &OpenProblem, nllh: f64, rows: &[Simulated]) -> Option<Diagnostic> {
    if nllh.is_finite() {
        return None;
    }
    let is_undefined =
        |row: &Simulated| !(row.sigma > 0.0 && row.sigma.is_finite() && row.residual.powi(2).is_finite());
    let Some(index) = rows.iter().position(is_undefined) else {
        return Some(Diagnostic::error("the negative log-likelihood overflows"));
    };
    let (Simulated { value, sigma, .. }, measurement) = (rows[index], &open.problem.measurements[index]);
    let observable = &open.problem.observables[measurement.observable];
    let (id, shown) = (&observable.id, number(value));
    let (fault, formula) = if !value.is_finite() {
        (format!("the observable `{id}` is {shown}"), &observable.formula)
    } else if observable.transformation != Scale::Linear && value <= 0.0 {
        (format!("the observable `{id}` is {shown}, which has no logarithm,"), &observable.formula)
    } else if !(sigma > 0.0 && sigma.is_finite()) {
        (
            format!("the noise level of `{id}` is {}, and not a positive number,", number(sigma)),
            &observable.noise,
        )
    } else {
        (
            format!(
                "the residual of `{id}` overflows, as its value is {shown} and its noise level {},",
                number(sigma)
            ),
            &observable.noise,
        )
    };
    let experiment = &open.problem.experiments[measurement.experiment].id;
    let experiment =
        if experiment.is_empty() { String::new() } else { format!(" of experiment `{experiment}`") };
    let error = Diagnostic::error(format!("{fault} at time {}{experiment}", number(measurement.time)));
    Some(
        error
            .label(measurement.span, "so this measurement has no likelihood")
            .label(formula.span, "the formula"),
    )
}

/// The first parameter by which a derivative is not finite. No entry of the matrix exceeds those on its diagonal.
pub fn undefined_derivative(gradient: &[f64], matrix: &[f64]) -> Option<usize> {
    let is_finite = |value: &f64| value.is_finite();
    (0..gradient.len())
        .find(|&k| !(is_finite(&gradient[k]) && matrix.get(k * (gradient.len() + 1)).is_none_or(is_finite)))
}

pub fn of_derivatives(open: &OpenProblem, gradient: &[f64], matrix: &[f64]) -> Option<Diagnostic> {
    let Parameter { id, span, .. } = parameter(open, undefined_derivative(gradient, matrix)?);
    Some(Diagnostic::error(format!("the objective has no finite derivative by `{id}`")).at(*span))
}

pub fn of_priors(open: &OpenProblem, point: &[f64], order: Order) -> Option<Diagnostic> {
    if let Some(index) = open.priors.impossible(point) {
        let (Parameter { id, span, .. }, value) =
            (parameter(open, index), number(open.unscaled(point)[index]));
        return Some(
            Diagnostic::error(format!("the prior of `{id}` has no finite logarithm at {value}")).at(*span),
        );
    }
    let mut results = crate::engine::Evaluations::default();
    results.reset(1, point.len(), order);
    open.priors.add_to(point, &mut results.gradients, &mut results.matrices);
    of_derivatives(open, &results.gradients, &results.matrices)
}
