//! One problem with every kind of experiment, against its closed form.

use super::super::tests::{cpu, sbml};
use super::*;
use crate::device::CompileControl;
use crate::device::cache::Cache;
use crate::device::cpu::thread_pool;
use crate::device::emulated::Emulated;
use crate::device::nvrtc::Nvrtc;
use crate::diagnostic::{Source, Span};
use crate::emit::program::Options;
use crate::emit::reactions::experiments;
use crate::model::Model;
use crate::model::expr::Expr;
use crate::model::problem::{
    Experiment, Format, Measurement, Parameter, Period, Problem, Scale, TargetValue,
};
use crate::model::reactions::Formula;
use crate::read;

const ESTIMATED: [&str; 7] = ["k", "v", "w", "A0", "late", "early", "scale"];
const VECTOR: [f64; 7] = [0.7, 1.3, 0.9, 2.5, 1.5, 0.0, 3.0];
const BEFORE: f64 = f64::NEG_INFINITY;
const NEVER: f64 = 1e30;

/// `A` is made at the rate `v * dose`, and from the time `onset` on at the rate `w` too. It decays into `waste`, which only
/// accumulates. So does `product`, while it is `secreted`. At time 3 an event notes the concentration of `A`.
fn model() -> Source {
    let model =
        sbml::Model::default().size(2.0).species_with("A", r#"initialAmount="1""#).species("waste", 0.0);
    let model = ESTIMATED.iter().fold(model, |model, id| model.parameter(id, 1.0));
    let model = (model
        .parameter("dose", 0.0)
        .parameter("onset", NEVER)
        .parameter("spare", 0.0)
        .parameter("noted", 0.0))
    .reaction("make", "-> A", "(times cell (plus (times v dose) (times w (geq time onset))))")
    .reaction("decay", "A -> waste", "(times cell k A)")
    .species("product", 0.0)
    .parameter("secreted", 0.0)
    .reaction("secrete", "-> product", "(times v secreted)")
    .event(sbml::when("note", "(geq time 3)", &[("noted", "A")]));
    Source::new("test.xml".to_owned(), model.xml())
}

/// The problem, and its outputs: the concentration of `A`, its amount, the concentration that has been noted, and `product`.
fn problem(source: &Source) -> (Problem, Vec<Expr>) {
    let Ok((Model::Reactions(network), _)) = read::model(source, &Default::default()) else { unreachable!() };
    let var = |name: &str| network.find(name).unwrap();
    let (of, number, span) = (|name| Expr::from(var(name)), Expr::Number, Span::default());
    let plain = |spare| vec![(0.0, vec![("[A]", of("A0")), ("onset", of("late")), ("spare", number(spare))])];
    let at_rest = || (BEFORE, vec![("dose", number(1.0)), ("secreted", number(1.0))]);
    let washed = || ("product", number(0.0));
    let resized = (3.0, vec![("cell", number(8.0)), ("dose", of("cell"))]);
    let designs = [
        (plain(1.0), vec![4.0, 0.0, 1.0]),
        (plain(2.0), vec![2.0, 4.0]),
        (
            vec![at_rest(), (0.0, vec![("dose", number(3.0)), ("secreted", number(0.0)), washed()])],
            vec![0.0, 1.0, f64::INFINITY],
        ),
        (
            vec![at_rest(), (1.0, vec![("[A]", number(2.0) * of("[A]") + of("A0")), washed()]), resized],
            vec![1.0, 3.0, 5.0],
        ),
        (vec![(-2.1, vec![("[A]", of("A0") * of("v")), ("onset", number(0.5))])], vec![-2.1, 1.0, 3.0]),
        (
            vec![(0.0, vec![("onset", of("early"))]), (3.0, vec![("[A]", of("[A]") + Expr::Time)])],
            vec![0.0, 2.0, 3.0],
        ),
    ];
    let (mut experiments, mut measurements) = (Vec::new(), Vec::new());
    for (experiment, (periods, times)) in designs.into_iter().enumerate() {
        let change = |(target, expr)| TargetValue { target: var(target), value: Formula { expr, span } };
        let periods = periods.into_iter().map(|(start, changes): (f64, Vec<_>)| Period {
            start,
            changes: changes.into_iter().map(change).collect(),
            conditions: Vec::new(),
        });
        let id = format!("e{experiment}");
        experiments.push(Experiment { name: id.clone(), id, span, periods: periods.collect() });
        let at =
            |time| Measurement { observable: 0, experiment, time, value: 0.0, overrides: Vec::new(), span };
        measurements.extend(times.into_iter().map(at));
    }
    let parameters = ESTIMATED.map(|id| Parameter {
        id: id.to_owned(),
        span,
        var: var(id),
        is_estimated: true,
        nominal: 1.0,
        lower: 0.0,
        upper: 10.0,
        scale: if id == "k" { Scale::Log } else { Scale::Linear },
        objective_prior: None,
        initialisation_prior: None,
    });
    let outputs = vec![of("[A]"), of("[A]") * of("cell"), of("noted"), of("product")];
    let problem = Problem {
        title: String::new(),
        format: Format::Petab2,
        parameters: parameters.into(),
        network,
        conditions: Vec::new(),
        experiments,
        observables: Vec::new(),
        measurements,
        parameter_table: Default::default(),
        measurement_table: Default::default(),
    };
    (problem, outputs)
}

fn closed_form(&[k, v, w, a0, late, early, _]: &[f64; 7], experiment: usize, time: f64) -> [f64; 4] {
    let relaxed =
        |from: f64, supply: f64, elapsed: f64| from + (from - supply / k) * (-k * elapsed.max(0.0)).exp_m1();
    let concentration = |t: f64| match experiment {
        0 | 1 => relaxed(a0, 0.0, t) + relaxed(0.0, w, t - late),
        2 if t > NEVER => 3.0 * v / k,
        2 => relaxed(v / k, 3.0 * v, t),
        3 => relaxed(relaxed(2.0 * v / k + a0, v, t.min(3.0) - 1.0), 2.0 * v, t - 3.0),
        4 => relaxed(a0 * v, 0.0, t + 2.1) + relaxed(0.0, w, t - 0.5),
        _ => relaxed(0.5, 0.0, t) + relaxed(0.0, w, t - early) + if t == 3.0 { t } else { 0.0 },
    };
    let size = if experiment == 3 && time >= 3.0 { 8.0 } else { 2.0 };
    let noted = if time >= 3.0 { concentration(3.0) } else { 0.0 };
    [
        concentration(time),
        size * concentration(time),
        noted,
        if experiment == 3 { v * (time - 1.0) } else { 0.0 },
    ]
}

fn generated() -> (Problem, Program, Experiments) {
    let source = model();
    let (problem, outputs) = problem(&source);
    let options = Options::default();
    let (program, experiments, _) =
        experiments::program(&problem, &outputs, true, &source, &options).unwrap();
    (problem, program, experiments)
}

fn check_on(device: &dyn Device, kinds_of_call: &[bool]) {
    let (problem, program, experiments) = generated();
    let loader = Loader { device, control: CompileControl::UNATTENDED, compiled: &Default::default() };
    let accuracy = Accuracy { rtol: 1e-9, ..Accuracy::DEFAULT };
    let mut simulator = Simulator::new(device, &experiments, accuracy, None, None).unwrap();
    for &sensitivities in kinds_of_call {
        let starts = experiments.starts(sensitivities);
        let length = starts[starts.len() - 1];
        let mut last_of = |vectors: &[[f64; 7]]| {
            simulator
                .simulate(loader, &program, vectors.as_flattened(), vectors.len(), sensitivities)
                .unwrap();
            let failures =
                (0..vectors.len()).map(|vector| simulator.failure(&program, &experiments, vector).unwrap());
            let failures = Vec::from_iter(failures.map(|failure| failure.map(|error| error.message)));
            let mut cells = vec![0.0; length];
            let offset = (vectors.len() - 1) * size_of_val(&cells[..]);
            simulator.table().read_bytes(offset, bytemuck::cast_slice_mut(&mut cells)).unwrap();
            (failures, cells)
        };
        let (failures, beside_a_failure) = last_of(&[VECTOR.map(|value| -value), VECTOR]);
        let message = failures[0].as_ref().unwrap();
        assert!(
            message.starts_with("experiment `e2` has reached no steady state after pre-equilibrating"),
            "{message}"
        );
        assert_eq!(failures[1], None);
        let (failures, cells) = last_of(&[VECTOR]);
        assert_eq!((&failures[..], &cells), (&[None][..], &beside_a_failure));

        for (measurement, &(run, row)) in problem.measurements.iter().zip(&experiments.places) {
            let parameters = if sensitivities { &experiments.runs[run].parameters[..] } else { &[] };
            let truth = |vector| closed_form(&vector, measurement.experiment, measurement.time);
            for output in 0..experiments.outputs {
                let cell =
                    &cells[starts[run] + (row * experiments.outputs + output) * (1 + parameters.len())..];
                let about = format!("output {output} of e{} at {}", measurement.experiment, measurement.time);
                assert!((cell[0] - truth(VECTOR)[output]).abs() < 1e-7, "{about} is {}", cell[0]);
                for entry in (0..VECTOR.len()).filter(|_| sensitivities) {
                    // The difference is one-sided, as the switch time `early` is 0.
                    const STEP: f64 = 1e-5;
                    let [here, near, far] = [0.0, STEP, 2.0 * STEP].map(|step| {
                        truth(std::array::from_fn(|i| VECTOR[i] + if i == entry { step } else { 0.0 }))
                            [output]
                    });
                    let expected = (4.0 * near - 3.0 * here - far) / (2.0 * STEP);
                    let found =
                        parameters.iter().position(|&own| own == entry).map_or(0.0, |place| cell[1 + place]);
                    assert!(
                        (found - expected).abs() < 1e-6,
                        "{about} by {}: {found}, not {expected}",
                        ESTIMATED[entry]
                    );
                }
            }
        }
    }
}

#[test]
fn experiments_share_runs_and_take_only_their_own_parameters() {
    let (_, _, experiments) = generated();
    let names = |runs: &[experiments::Run]| {
        Vec::from_iter(
            runs.iter().map(|run| Vec::from_iter(run.parameters.iter().map(|&i| ESTIMATED[i])).join(" ")),
        )
    };
    assert_eq!(experiments.runs[0].times, [0.0, 1.0, 2.0, 4.0]);
    assert_eq!(names(&experiments.preequilibrations), ["k v w"]);
    assert_eq!(names(&experiments.runs), ["k w A0 late", "k v w", "k v w A0", "k v w A0", "k w early"]);
}

#[test]
fn experiments_match_their_closed_form() {
    thread_pool(2).unwrap().install(|| check_on(&cpu(), &[true, false]));
}

#[test]
fn experiments_match_their_closed_form_in_the_layout_warp() {
    thread_pool(2).unwrap().install(|| check_on(&Emulated::new(), &[true]));
    let Ok(nvrtc) = Nvrtc::find(None, &[]) else { return };
    let mut program = generated().1;
    program.files = with_checks(&program.files, [abi::checks()]);
    for (layout, macros) in [(Layout::Warp, &[][..]), (Layout::Thread, &["CF_VALUES_ONLY"])] {
        nvrtc.check_syntax(&Cache::default(), &kernels::build(&program, layout, macros), 90).unwrap();
    }
}
