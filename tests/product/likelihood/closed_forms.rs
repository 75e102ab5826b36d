//! The objective of a problem whose solution is known, on each device.

use cytoforge::engine::{Evaluations, Objective, Order, ProblemObjective};

use super::decay::{self, COUNT, index, slopes};
use super::{assert_close, evaluate, gpu_variables, in_own_process, open, with_objective};
use crate::support::HAS_GPU;

#[test]
#[ignore = "slow"]
fn the_objective_and_its_derivatives_follow_their_closed_forms() {
    in_own_process(false, &[], &|| {
        let scratch = decay::write();
        let on = |options: &str| open(&scratch.path("problem.yaml"), options, Order::GaussNewton);
        let bytes = with_objective(&on("device=cpu threads=1"), &check_all);
        assert!(bytes == with_objective(&on("device=cpu threads=3"), &check_batches));
        with_objective(&on("device=cpu rtol=1e-11 atol=1e-14"), &|objective| check_values(objective, 1e-8));

        // A value that is set is no longer estimated, and a formula sees a model's value as it is set.
        let fixed = on("device=cpu set=sd=0.3 set=unused=5 set=background=0.25");
        assert_eq!(fixed.nominal().len(), COUNT - 2);
        let code = |options: &str| {
            scratch.run(&format!("generate problem.yaml -o out --force {options}")).ok();
            scratch.read("out/likelihood.cu")
        };
        assert!(code("--set background=0.75").contains("const double background = 0.75;"));
    });
}

#[test]
#[ignore = "slow"]
fn the_gpu_gives_the_same_objective() {
    if *HAS_GPU || cfg!(debug_assertions) {
        in_own_process(true, gpu_variables(), &|| {
            let scratch = decay::write();
            with_objective(
                &open(&scratch.path("problem.yaml"), "device=gpu", Order::GaussNewton),
                &check_all,
            );
        });
    }
}

fn check_all(objective: &ProblemObjective) -> Vec<u64> {
    check_values(objective, 1e-5);
    check_failures(objective);
    check_batches(objective)
}

/// Vectors near the nominal one.
fn points(objective: &ProblemObjective, count: usize) -> Vec<f64> {
    let nominal = objective.problem().nominal();
    (0..count * COUNT).map(|place| nominal[place % COUNT] + 0.002 * (place * 7 % 17) as f64).collect()
}

/// `tolerance` is relative to the size of each result.
fn check_values(objective: &ProblemObjective, tolerance: f64) {
    let (point, rows) = (points(objective, 1), decay::rows());
    let (simulation, values) = (objective.simulate(&point).unwrap().unwrap(), decay::unscaled(&point));
    let (nllh, prior) = (decay::nllh(&point), decay::prior(&point));
    let chi2: f64 = rows.iter().map(|row| row.residual(row.predicted(&values)).powi(2)).sum();
    assert_close(simulation.nllh, nllh, tolerance * nllh, "nllh");
    assert_close(simulation.chi2, chi2, tolerance * chi2, "chi2");
    assert_close(simulation.prior, prior, 1e-13, "the priors' term");
    for (number, row) in rows.iter().enumerate() {
        let [value, sigma] = row.predicted(&values);
        assert_close(simulation.values[number], value, tolerance * value, "a simulated value");
        assert_close(simulation.sigmas[number], sigma, tolerance * sigma, "a sigma");
        assert_close(
            simulation.residuals[number],
            row.residual([value, sigma]),
            100.0 * tolerance,
            "a residual",
        );
    }

    let gradient = slopes(&point, &|point| decay::nllh(point) + decay::prior(point));
    let mut matrix = vec![0.0; COUNT * COUNT];
    for row in &rows {
        let predicted = |point: &[f64]| row.predicted(&decay::unscaled(point));
        let of_value = slopes(&point, &|point| row.transformed(predicted(point)[0]));
        let (of_sigma, sigma) = (slopes(&point, &|point| predicted(point)[1]), predicted(&point)[1]);
        for (place, entry) in matrix.iter_mut().enumerate() {
            let (a, b, weight) = (place / COUNT, place % COUNT, if row.is_normal() { 2.0 } else { 1.0 });
            *entry += (of_value[a] * of_value[b] + weight * of_sigma[a] * of_sigma[b]) / (sigma * sigma);
        }
    }
    let k = values[index("k_low")];
    matrix[index("k_low") * (COUNT + 1)] += k * (2.0 * k - 0.5) * (10f64.ln() / 0.2).powi(2);
    matrix[index("unused") * (COUNT + 1)] += 0.25;

    for order in [Order::Value, Order::Gradient, Order::GaussNewton] {
        let found = evaluate(objective, &point, order);
        assert_close(found.values[0], nllh + prior, tolerance * nllh, "the objective");
        assert_eq!(found.priors, [simulation.prior]);
        assert_eq!(
            [found.gradients.len(), found.matrices.len()],
            [[0, 0], [COUNT, 0], [COUNT, COUNT * COUNT]][order as usize]
        );
        // The differences of a sum of hundreds have errors of this size.
        const ROUNDING: f64 = 1e-5;
        for (k, (&found, &truth)) in found.gradients.iter().zip(&gradient).enumerate() {
            let size = truth.abs() + matrix[k * (COUNT + 1)].sqrt();
            assert_close(found, truth, 10.0 * tolerance * size + ROUNDING, &format!("slope {k}"));
        }
        for (place, (&entry, &truth)) in found.matrices.iter().zip(&matrix).enumerate() {
            let (a, b) = (place / COUNT, place % COUNT);
            let size = (matrix[a * (COUNT + 1)] * matrix[b * (COUNT + 1)]).sqrt();
            assert_close(entry, truth, 10.0 * tolerance * size, &format!("entry {a},{b}"));
            assert_eq!(entry, found.matrices[b * COUNT + a]);
        }
    }
}

/// A vector that fails is infinite, has a cause, and leaves its neighbours alone.
fn check_failures(objective: &ProblemObjective) {
    let good = points(objective, 1);
    let cases = [
        (
            "gain_low",
            -1.0,
            "the observable `gained` is -0.1, which has no logarithm, at time 0 of experiment `low`",
        ),
        ("sd_relative", -9.0, "the noise level of `ruled` is -"),
        ("hill", -1.0, "the observable `rooted` is inf at time 0"),
        ("dose", 800.0, "experiment `low`"),
        ("unused", f64::NAN, "`unused` is not a number"),
        ("unused", 1e200, "the prior of `unused`"),
    ];
    let mut all = good.clone();
    for (id, value, cause) in cases {
        let mut point = good.clone();
        point[index(id)] = value;
        let found = objective.cause(&point, Order::Value).unwrap().expect(cause);
        let words = |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == '.', "");
        assert!(words(&found.message).contains(&words(cause)), "{}", found.message);
        all.extend(point.iter().chain(&good));
    }
    assert!(objective.cause(&good, Order::GaussNewton).unwrap().is_none());
    let found = evaluate(objective, &all, Order::GaussNewton);
    for vector in 0..found.values.len() {
        if vector % 2 == 0 {
            assert!(bits(&found, vector) == bits(&found, 0) && found.values[0].is_finite());
        } else {
            assert_eq!(found.values[vector], f64::INFINITY);
            assert!(found.gradients[vector * COUNT..][..COUNT].iter().all(|&slope| slope == 0.0));
        }
    }
    assert!(objective.evaluate(&good[1..], Order::Value, &mut Evaluations::default()).is_err());
    assert!(evaluate(objective, &[], Order::Gradient).values.is_empty());
}

/// Gives the bits of a batch's results, in which no vector's depend on the others.
fn check_batches(objective: &ProblemObjective) -> Vec<u64> {
    const VECTORS: usize = 17;
    let points = points(objective, VECTORS);
    let together = evaluate(objective, &points, Order::GaussNewton);
    for vector in [0, 9, VECTORS - 1] {
        let point = &points[vector * COUNT..][..COUNT];
        assert!(bits(&evaluate(objective, point, Order::GaussNewton), 0) == bits(&together, vector));
        assert_eq!(
            evaluate(objective, point, Order::Gradient).gradients,
            together.gradients[vector * COUNT..][..COUNT]
        );
    }
    assert!(objective.batch_size(Order::GaussNewton) >= 1);
    (0..VECTORS).flat_map(|vector| bits(&together, vector)).collect()
}

fn bits(results: &Evaluations, vector: usize) -> Vec<u64> {
    let parts = [(&results.values, 1), (&results.gradients, COUNT), (&results.matrices, COUNT * COUNT)];
    parts
        .iter()
        .flat_map(|(all, each)| &all[vector * each..][..*each])
        .map(|number| number.to_bits())
        .collect()
}
