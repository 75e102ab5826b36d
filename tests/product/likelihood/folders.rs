//! The folder that `generate` writes for a problem.

use cytoforge::engine::Order;

use super::{assert_close, decay, evaluate, in_own_process, open, with_objective};
use crate::support::{HAS_NVRTC, Scratch};

#[test]
fn the_likelihood_is_written_once_for_each_formula_with_the_problems_names() {
    let scratch = decay::write();
    assert_eq!(scratch.run("generate problem.yaml -o out").ok().stdout, "out/model.cu\n");
    let code = scratch.read("out/likelihood.cu");
    let parts = [
        "The observable `ruled`, line 4 of observables.tsv",
        "It also serves `twin`",
        "const double simulated = observableParameter1_blot * A + observableParameter2_blot;",
        "const double noise = sd + sd_relative * (scale * A);",
        "const double gain = row.argument(0);",
        "Noise::laplace, Transformation::log10",
        "// a placeholder for ",
    ];
    for part in parts {
        assert!(code.contains(part), "there is no {part} in\n{code}");
    }
    assert_eq!(code.matches("const double simulated").count(), 6);
    // What only the likelihood reads is not among the simulation's fixed values.
    let model = scratch.read("out/model.cu");
    for absent in ["sd_relative", "fixed_sd", "observableParameter", "refer to problem.yaml", "// line 1\n"] {
        assert!(!model.contains(absent), "there is {absent} in\n{model}");
    }
    let measurements = scratch.read("measurements.tsv");
    scratch.write(
        "measurements.tsv",
        measurements.clone() + &measurements.split_once('\n').unwrap().1.repeat(3),
    );
    scratch.run("generate problem.yaml -o out").ok();
    assert_eq!(scratch.read("out/likelihood.cu"), code);

    scratch.run("run out --end 1").fails(2, &["fitting problem", "cytoforge fit out"]);
    scratch.run("generate out").fails(1, &["generated program", "cytoforge fit out"]);
    scratch.run("generate problem.yaml -o out --vary k").fails(2, &["--vary", "PEtab problem"]);
    scratch.run("generate problem.yaml -o out --method ssa").fails(2, &["`ssa`"]);
    scratch.run("generate problem.yaml -o out --set noiseParameter1_blot=1").fails(2, &["placeholder"]);
    scratch.run("generate problem.yaml -o out --set gain=1").ok().says(&["keep their own value of `gain`"]);
    scratch.run("fit out --starts 0 -o fit --set k=1").fails(2, &["--set", "generate"]);
    scratch.edit("out/source/parameters.tsv", "0.7", "0.8");
    scratch.run("fit out --starts 0 -o fit").fails(1, &["no longer holds its problem"]);
    scratch.run("generate model.xml -o plain").ok();
    scratch.run("fit plain --starts 0 -o fit").fails(2, &["has no likelihood"]);
}

#[test]
fn an_edited_likelihood_is_the_one_that_is_evaluated() {
    in_own_process(false, &[], &|| {
        let scratch = decay::write();
        scratch.run("generate problem.yaml -o out").ok();
        // Sigma comes to depend on the simulation, which the problem's own formula does not.
        scratch.edit("out/likelihood.cu", "noise = fixed_sd;", "noise = fixed_sd + B;");
        scratch.edit(
            "out/likelihood.cu",
            "  // by hill\n",
            "  // by hill\n        row.sigma_by_output(1, 1.0);\n",
        );
        let folder = open(&scratch.path("out"), "device=cpu", Order::Gradient);
        let (point, k) = (folder.nominal(), decay::index("k_low"));
        let found = with_objective(&folder, &|objective| evaluate(objective, &point, Order::Gradient));
        let truth = |point: &[f64]| {
            let values = decay::unscaled(point);
            let term = |row: &decay::Row| match row.predicted(&values) {
                [value, 0.7] if !row.is_normal() => row.term([value, 0.7 + row.species(&values)[1]]),
                predicted => row.term(predicted),
            };
            decay::rows().iter().map(term).sum::<f64>() + decay::prior(point)
        };
        assert_close(found.values[0], truth(&point), 1e-5 * truth(&point), "the objective");
        let slope = decay::slopes(&point, &truth)[k];
        assert_close(found.gradients[k], slope, 1e-4 * slope.abs(), "the slope");
    });
}

#[test]
#[ignore = "conformance"]
fn a_problem_gives_the_ptx_of_both_its_programs() {
    if *HAS_NVRTC {
        let (scratch, problem) = Scratch::example("receptor");
        scratch.run(&format!("generate {problem} -o out --ptx --arch sm_80")).ok();
        assert_eq!(scratch.files("out/ptx"), ["likelihood.ptx", "resources.csv", "values.ptx", "warp.ptx"]);
        assert!(scratch.read("out/ptx/resources.csv").contains("likelihood,likelihood,"));
    }
}
