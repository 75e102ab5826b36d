//! The GPU layouts without a GPU: run under emulation, and compiled by NVRTC.

use rayon::prelude::*;

use super::*;
use crate::device::cache::Cache;
use crate::device::cpu::{Cpu, thread_pool};
use crate::device::emulated::Emulated;
use crate::device::nvrtc::Nvrtc;
use crate::device::{CompileControl, Loader};
use crate::diagnostic::Source;
use crate::emit::program::{self, Method, Options, Precision, Program};
use crate::results::parts::{self, Assembly, Axis, CancelCheck, JobTotals, RunTotals, TableSchema};
use crate::results::{self, Table};
use crate::simulate::grid::{self, Spacing};
use crate::{emit, read};

#[path = "../../../tests/product/support/sbml.rs"]
#[allow(dead_code)]
pub mod sbml;

const EPIDEMIC: &str = include_str!("../../../models/seasonal-epidemic.xml");
const ENZYME: &str = include_str!("../../../models/enzyme.xml");

/// MathML's functions of one number.
const FUNCTIONS: &str =
    "abs floor ceiling exp ln log root factorial sin cos tan sec csc cot sinh cosh tanh sech csch coth
    arcsin arccos arctan arcsec arccsc arccot arcsinh arccosh arctanh arcsech arccsch arccoth";

/// A ring of conversions with every kind of law, and one reaction that changes every species.
fn ring(species: usize, reactions: usize, amount: f64) -> String {
    let name = |i: usize| format!("S{}", i % species);
    let mut model = (0..species).fold(sbml::Model::default(), |model, i| model.species(&name(i), amount));
    for i in 0..reactions {
        let (a, b, c) = (name(i), name(i + 1 + i / species), name(i + 7));
        let (equation, law) = match i % 40 {
            0 => (format!("2 {a} -> 2 {b}"), format!("(times 0.1 {a} (minus {a} 1))")),
            1 => (format!("{a} -> {b}"), format!("(divide {a} (plus 2 {c}))")),
            2..20 => (format!("{a} -> {b}"), format!("(times 0.05 {a} {c})")),
            _ => (format!("{a} -> {b}"), format!("(times 0.{} {a})", 1 + i % 9)),
        };
        model = model.reaction(&format!("r{i}"), &equation, &law);
    }
    let all: Vec<_> = (0..species).map(name).collect();
    model.reaction("feed", &format!("-> {}", all.join(" + ")), "2").xml()
}

/// Large counts with a rare reaction, a law that is not mass action, time and both kinds of trigger.
fn crowd() -> sbml::Model {
    (sbml::Model::default().species("A", 50_000.0).species("B", 0.0).species("G", 4.0).parameter("k", 1.0))
        .reaction("convert", "A -> B", "(times k A)")
        .reaction("feed", "-> A", "(times 5000 (plus 2 (sin time)))")
        .reaction("clear", "B ->", "(divide (times 9000 B) (plus 3000 B))")
        .reaction("burst", "G -> 100 A", "G")
        .event(sbml::when("low", "(lt A 30000)", &[("k", "0.5")]))
        .event(sbml::when("late", "(gt (times 15000 time) B)", &[("G", "2")]))
}

/// With a cache, so that a build which a test repeats is compiled once.
pub fn cpu() -> Cpu {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    Cpu::open(Cache { folder: Some(FOLDER.with(|folder| folder.path().to_owned())) }).unwrap()
}

fn options(method: Method, precision: Precision) -> Options {
    Options { method: Some(method), precision, ..Options::default() }
}

fn program_of(text: &str, options: &Options) -> Program {
    let source = Source::new("test.xml".to_owned(), text.to_owned());
    emit::program(read::model(&source, &options.settings()).unwrap().0, &source, options, read::model)
        .unwrap()
        .0
}

impl Table for Vec<f64> {
    fn columns(&mut self, _: &[(String, results::Kind)]) -> Result<()> {
        Ok(())
    }

    fn row(&mut self, _: &[results::Value]) -> Result<()> {
        unreachable!("reactions give rows of reals")
    }

    fn rows(&mut self, values: &[f64], _: usize) -> Result<()> {
        self.extend(values);
        Ok(())
    }
}

fn request(program: &Program, layout: Option<Layout>, runs: u32, end: f64) -> Request {
    let program::Interface::Reactions(interface) = &program.interface else { unreachable!() };
    Request {
        times: grid::times(0.0, end, Spacing::Steps(4)).unwrap(),
        columns: Columns::select(interface, None).unwrap(),
        inputs: interface.inputs.iter().map(|input| input.1).collect(),
        sweep: Sweep::default(),
        protocol: Protocol::default(),
        runs,
        seed: 7,
        each: false,
        accuracy: Accuracy::DEFAULT,
        max_work: None,
        layout,
    }
}

const ONE_BATCH: usize = 1 << 20;

/// The table is given as bits, in which `nan` equals itself.
fn simulate(
    device: &dyn Device,
    program: &Program,
    request: &Request,
    batch_bytes: usize,
) -> (Vec<u64>, JobTotals) {
    let loader = Loader { device, control: CompileControl::UNATTENDED, compiled: &Default::default() };
    thread_pool(2).unwrap().install(|| simulate_on_pool(loader, program, request, batch_bytes))
}

fn simulate_on_pool(
    loader: Loader,
    program: &Program,
    request: &Request,
    batch_bytes: usize,
) -> (Vec<u64>, JobTotals) {
    let device = loader.device;
    let program::Interface::Reactions(interface) = &program.interface else { unreachable!() };
    let kernels = Kernels::compile(loader, program, interface, request).unwrap();
    let simulation =
        Simulation { device, interface, kernels: &kernels, request, batch_bytes, format: program.format };
    let mut table: Vec<f64> = Vec::new();
    let Request { sweep, runs, each, .. } = request;
    let (axis, columns) =
        (Axis::Times(request.times.clone()), parts::Columns::Reals(request.columns.quantities()));
    let schema = TableSchema {
        pooling: None,
        sobol: None,
        swept: sweep.names.clone(),
        labels: Default::default(),
        sets: sweep.sets(),
        runs: *runs,
        each: *each,
        axis,
        columns,
    };
    let mut assembly = Assembly::new(&schema, &mut table, std::env::temp_dir());
    let mut run_totals = RunTotals::new(&schema, 0, Total::default());
    let mut sink = |chunk, check_cancel: CancelCheck| {
        assembly.take(&chunk, check_cancel).map(|()| run_totals.take(chunk))
    };
    let (mut progress, mut seconds) = (|_| Ok(()), Seconds::default());
    let mut part = Part::new((&schema, sweep), 0..schema.total(), None, &mut sink, &mut progress);
    simulation.run(&mut part, &mut seconds).and_then(|()| part.finish(&mut seconds)).unwrap();
    (table.into_iter().map(f64::to_bits).collect(), run_totals.close())
}

fn effort(account: &JobTotals) -> Effort {
    let total = |key: &str| account.result[key].as_u64().unwrap_or(0);
    Effort { firings: total("events").into(), steps: total("steps") }
}

/// `None` lets the driver choose. Returns the effort, and the layouts that ran.
fn assert_matches_cpu(
    text: &str,
    options: Options,
    layouts: &[Option<Layout>],
    runs: u32,
    end: f64,
) -> (Effort, Vec<String>) {
    let program = program_of(text, &options);
    let run = |device: &dyn Device, layout| {
        simulate(device, &program, &request(&program, layout, runs, end), ONE_BATCH)
    };
    let (expected, on_cpu) = run(&cpu(), Some(Layout::Scalar));
    assert!(effort(&on_cpu).firings > 50 * u128::from(runs));
    let used = layouts.iter().flat_map(|&layout| {
        let (table, outcome) = run(&Emulated::new(), layout);
        assert_eq!((table, effort(&outcome)), (expected.clone(), effort(&on_cpu)), "{layout:?}");
        outcome.layouts
    });
    (effort(&on_cpu), used.collect())
}

const GPU_LAYOUTS: [Option<Layout>; 3] = [Some(Layout::Thread), Some(Layout::Shared), Some(Layout::Warp)];

#[test]
fn emulated_layouts_match_the_cpu_with_events_and_rates_that_depend_on_time() {
    assert_matches_cpu(EPIDEMIC, options(Method::Ssa, Precision::Double), &GPU_LAYOUTS, 3, 60.0);
}

#[test]
fn emulated_layouts_match_the_cpu_in_single_precision() {
    assert_matches_cpu(&ring(9, 20, 5.0), options(Method::Ssa, Precision::Single), &GPU_LAYOUTS, 5, 3.0);
}

#[test]
fn emulated_layouts_match_the_cpu_with_many_groups_and_long_rows() {
    assert_matches_cpu(
        &ring(70, 90, 5.0),
        options(Method::Ssa, Precision::Double),
        &GPU_LAYOUTS[1..],
        3,
        2.0,
    );
}

#[test]
fn an_emulated_warp_matches_the_cpu_beyond_straight_line_code() {
    assert_matches_cpu(
        &ring(40, 1100, 5.0),
        options(Method::Direct, Precision::Double),
        &GPU_LAYOUTS[2..],
        2,
        0.2,
    );
}

#[test]
fn an_emulated_warp_rejects_and_leaps_like_the_cpu() {
    let warp = &GPU_LAYOUTS[2..];
    assert_matches_cpu(EPIDEMIC, options(Method::Rssa, Precision::Double), warp, 3, 30.0);
    // This state is too large for shared memory.
    assert_matches_cpu(&ring(1100, 1300, 1.0), options(Method::Ssa, Precision::Single), warp, 3, 0.3);
    let tau = options(Method::Tau, Precision::Double);
    let (effort, _) = assert_matches_cpu(&sbml::padded(&crowd().xml()), tau.clone(), warp, 2, 1.0);
    assert!(effort.firings > 3 * u128::from(effort.steps), "{effort:?}");
    let (effort, _) = assert_matches_cpu(&ring(70, 1100, 2e5), tau, warp, 2, 1e-5);
    assert!(effort.firings > 10 * u128::from(effort.steps), "{effort:?}");
}

#[test]
fn runs_refill_their_records_and_change_layout_without_changing_results() {
    let (_, used) = assert_matches_cpu(ENZYME, options(Method::Ssa, Precision::Double), &[None], 131, 40.0);
    assert_eq!(used, ["thread", "warp"]);
}

#[test]
fn emulated_layouts_leap_like_the_cpu() {
    let tau = options(Method::Tau, Precision::Double);
    let (effort, _) = assert_matches_cpu(&crowd().xml(), tau.clone(), &GPU_LAYOUTS, 3, 3.0);
    assert!(effort.firings > 10 * u128::from(effort.steps), "{effort:?}");
    // This model's working memory for leaps is too large for the stack.
    let (effort, _) = assert_matches_cpu(&ring(70, 90, 2e4), tau, &GPU_LAYOUTS[1..], 2, 0.001);
    assert!(effort.firings > 10 * u128::from(effort.steps), "{effort:?}");
}

#[test]
fn a_sweep_depends_neither_on_the_layout_nor_on_the_batches() {
    // A run fails if it passes `most`, which few do in the middle sets.
    let model = (sbml::Model::default().species("A", 0.0).parameter("most", 0.0)).reaction(
        "make",
        "-> A",
        "(times 10 (minus 0.5 (gt A most)))",
    );
    let vary = vec!["most".to_owned()];
    let program = program_of(&model.xml(), &Options { vary, ..options(Method::Ssa, Precision::Double) });
    let (cpu, emulated) = (cpu(), Emulated::new());
    for each in [false, true] {
        let run = |device: &dyn Device, layout, batch_bytes| {
            let mut request = Request { each, ..request(&program, layout, 30, 1.0) };
            request
                .sweep
                .add_rows(vec!["most".to_owned()], vec![99.0, 0.0, 7.0, 8.0, 50.0, -1.0, 60.0])
                .unwrap();
            let (table, outcome) = simulate(device, &program, &request, batch_bytes);
            (table, outcome.result["failed"].as_array().unwrap().clone())
        };
        let expected = run(&cpu, Some(Layout::Scalar), ONE_BATCH);
        assert_eq!(expected.1.iter().map(|failed| failed["set"].clone()).collect::<Vec<_>>(), [2, 3, 4, 6]);
        assert!(expected.1.iter().any(|failed| failed["run"] != 1));
        // One run at a time, parts of sets, and some whole sets.
        for batch_bytes in [1, 500, 4000] {
            assert_eq!(run(&cpu, Some(Layout::Vector), batch_bytes), expected, "{batch_bytes}");
        }
        for layout in GPU_LAYOUTS.into_iter().filter(|_| !each) {
            assert_eq!(run(&emulated, layout, ONE_BATCH), expected, "{layout:?}");
        }
    }
}

#[test]
fn an_amount_that_a_set_makes_fractional_gets_a_warning() {
    let model = sbml::Model::default().species("B", 1.0).species("A", 0.0).parameter("n", 1.0);
    let model = model.initially("A", "(times 0.1 n)").reaction("decay", "A ->", "A");
    let vary = vec!["n".to_owned()];
    let program = program_of(&model.xml(), &Options { vary, ..options(Method::Ssa, Precision::Double) });
    let warning = |values: &[f64]| {
        let mut request = request(&program, Some(Layout::Scalar), 1, 1.0);
        request.sweep.add_rows(vec!["n".to_owned()], values.to_vec()).unwrap();
        simulate(&cpu(), &program, &request, 1).1.warnings.pop().map(|warning| warning.message)
    };
    assert_eq!(warning(&[10.0, 30.0, 70.0]), None);
    assert!(warning(&[10.0, 25.0, 70.0]).unwrap().contains("species `A`"));
}

/// With a delay, a draw, a switch and an algebraic rule that only the solver can meet.
fn intricate() -> sbml::Model {
    let model = sbml::Model::default()
        .species("A", 1.0)
        .parameter("z", 1.0)
        .algebraic("(minus (plus z (power z 3)) A)");
    let model = model.reaction("make", "-> A", "(times (gt time 1) (delay z 0.5))");
    let model = model.reaction("echo", "-> A", "(delay (times 0.1 (gt time 2) (lt time 3)) 1)");
    model.event(sbml::when("reset", "(gt A 2)", &[("A", "(distrib/uniform 0.5 1)")]))
}

#[test]
fn emulated_threads_integrate_like_the_cpu() {
    for (text, end) in [(EPIDEMIC.to_owned(), 300.0), (intricate().xml(), 9.0)] {
        let program = program_of(&text, &options(Method::Ode, Precision::Double));
        let run = |device: &dyn Device, layout| {
            simulate(device, &program, &request(&program, Some(layout), 131, end), ONE_BATCH).0
        };
        assert_eq!(run(&Emulated::new(), Layout::Thread), run(&cpu(), Layout::Scalar));
    }
}

#[test]
fn nvrtc_compiles_every_layout() {
    let Some(nvrtc) = Nvrtc::for_test() else { return };
    let awkward = sbml::AWKWARD_IDS.iter().fold(sbml::Model::default(), |model, id| {
        model.species(id, 1.0).reaction(
            &format!("use_{id}"),
            &format!("{id} ->"),
            &format!("(times (exp time) {id})"),
        )
    });
    let calls = FUNCTIONS.split_whitespace().map(|function| format!("({function} time) ({function} A) "));
    let law = format!("(plus {})", calls.collect::<String>());
    let every_function = sbml::Model::default().species("A", 1.0).reaction("make", "-> A", &law);
    let calls = FUNCTIONS.split_whitespace().map(|function| format!("({function} (times A moving)) "));
    let law = format!("(plus {})", calls.collect::<String>());
    let hybrid = awkward.clone().integrated("moving", 1.0, "(gt A moving)").reaction("mixed", "-> A", &law);
    let cases = [
        (hybrid.xml(), Precision::Double, 90),
        (EPIDEMIC.to_owned(), Precision::Double, 90),
        (sbml::Model::default().xml(), Precision::Double, 90),
        (ring(9, 20, 5.0), Precision::Single, 75),
        (ring(70, 90, 5.0), Precision::Double, 80),
        (ring(40, 1100, 5.0), Precision::Double, 90),
        (sbml::padded(&every_function.xml()), Precision::Single, 75),
        (sbml::padded(&awkward.xml()), Precision::Double, 90),
        (awkward.xml(), Precision::Double, 90),
        (every_function.xml(), Precision::Double, 90),
    ];
    let exact =
        cases.map(|(text, precision, architecture)| (text, options(Method::Ssa, precision), architecture));
    let vary = vec!["k".to_owned(), "A".to_owned()];
    let leaping = [
        (
            sbml::padded(&crowd().xml()),
            Options { vary: vary.clone(), ..options(Method::Tau, Precision::Double) },
            75,
        ),
        (crowd().xml(), Options { vary, ..options(Method::Tau, Precision::Double) }, 90),
        (sbml::Model::default().xml(), options(Method::Tau, Precision::Double), 90),
        (ring(70, 90, 5.0), options(Method::Tau, Precision::Single), 75),
    ];
    let continuous = [
        (EPIDEMIC.to_owned(), Method::Ode),
        (intricate().xml(), Method::Ode),
        (ring(70, 400, 5.0), Method::Ode),
        (awkward.xml(), Method::Rosenbrock),
        (sbml::Model::default().xml(), Method::Euler),
    ];
    let continuous = continuous.map(|(text, method)| (text, options(method, Precision::Double), 90));
    let named = [(ring(40, 1100, 5.0), Method::Direct), (sbml::Model::default().xml(), Method::Rssa)];
    let named = named.map(|(text, method)| (text, options(method, Precision::Double), 90));
    let all: Vec<_> = exact.into_iter().chain(named).chain(leaping).chain(continuous).collect();
    all.into_par_iter().for_each(|(text, options, architecture)| {
        let program = program_of(&text, &options);
        let program::Interface::Reactions(interface) = &program.interface else { unreachable!() };
        for &layout in interface.layouts.iter().filter(|layout| layout.needs_gpu()) {
            let build = kernels::build(&program, layout, &["CF_OBSERVABLES", "CF_RULE_COLUMNS"]);
            if nvrtc.tests_check_syntax_only() {
                nvrtc.check_syntax(&Cache::default(), &build, architecture).unwrap();
            } else {
                assert_eq!(nvrtc.recursive_functions(&build, architecture).unwrap(), [""; 0]);
            }
        }
    });
}
