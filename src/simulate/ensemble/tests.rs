//! The GPU layouts without a GPU: run under emulation, and compiled by NVRTC.

use super::*;
use crate::device::cache::Cache;
use crate::device::cpu::Cpu;
use crate::device::emulated::Emulated;
use crate::device::nvrtc::Nvrtc;
use crate::diagnostic::Source;
use crate::emit::program::{self, Method, Options, Precision, Program};
use crate::simulate::grid::{self, Spacing};
use crate::{emit, read};

#[path = "../../../tests/product/support/sbml.rs"]
#[allow(dead_code)]
mod sbml;

const EPIDEMIC: &str = include_str!("../../../models/seasonal-epidemic.xml");
const ENZYME: &str = include_str!("../../../models/enzyme.xml");

/// MathML's functions of one number.
const FUNCTIONS: &str =
    "abs floor ceiling exp ln log root factorial sin cos tan sec csc cot sinh cosh tanh sech csch coth
    arcsin arccos arctan arcsec arccsc arccot arcsinh arccosh arctanh arcsech arccsch arccoth";

/// A ring of conversions with every kind of law, and one reaction that changes every species.
fn ring(species: usize, reactions: usize) -> String {
    let name = |i: usize| format!("S{}", i % species);
    let mut model = (0..species).fold(sbml::Model::default(), |model, i| model.species(&name(i), 5.0));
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

fn program_of(text: &str, precision: Precision) -> Program {
    let source = Source::new("test.xml".to_owned(), text.to_owned());
    let options = Options { method: Some(Method::Ssa), precision, ..Options::default() };
    emit::program(read::model(&source).unwrap().0, &source, &options).unwrap().0
}

impl Table for Vec<f64> {
    fn header(&mut self, _: &[String]) -> Result<()> {
        Ok(())
    }

    fn rows(&mut self, values: &[f64], _: usize) -> Result<()> {
        self.extend(values);
        Ok(())
    }
}

fn simulate(
    device: &dyn Device,
    program: &Program,
    layout: Option<Layout>,
    runs: u32,
    end: f64,
) -> (Vec<f64>, Outcome) {
    let program::Interface::Reactions(interface) = &program.interface;
    let times = grid::times(0.0, end, Spacing::Steps(4)).unwrap();
    let columns = Columns::select(interface, None).unwrap();
    let request = Request {
        times,
        columns,
        inputs: Vec::new(),
        sweep: Sweep::default(),
        accuracy: Accuracy::DEFAULT,
        runs,
        seed: 7,
        each: false,
        layout,
    };
    let kernels = Kernels::compile(device, program, interface, &request).unwrap();
    let simulation =
        Simulation { device, interface, kernels: &kernels, request: &request, batch_bytes: 1 << 20 };
    let mut table = Vec::new();
    let outcome = simulation.run(&mut table, &mut |_| Ok(()), &mut Seconds::default()).unwrap();
    (table, outcome)
}

/// `None` lets the driver choose. Returns the layouts that ran.
fn assert_matches_cpu(
    text: &str,
    precision: Precision,
    layouts: &[Option<Layout>],
    runs: u32,
    end: f64,
) -> Vec<Layout> {
    let program = program_of(text, precision);
    let (expected, on_cpu) =
        simulate(&Cpu::open(1, Cache::default()).unwrap(), &program, Some(Layout::Scalar), runs, end);
    assert!(on_cpu.firings > 50 * u64::from(runs));
    let used = layouts.iter().flat_map(|&layout| {
        let (table, outcome) = simulate(&Emulated::new(), &program, layout, runs, end);
        assert_eq!((table, outcome.firings), (expected.clone(), on_cpu.firings), "{layout:?}");
        outcome.layouts
    });
    used.collect()
}

const GPU_LAYOUTS: [Option<Layout>; 3] = [Some(Layout::Thread), Some(Layout::Shared), Some(Layout::Warp)];

#[test]
fn emulated_layouts_match_the_cpu_with_events_and_rates_that_depend_on_time() {
    assert_matches_cpu(EPIDEMIC, Precision::Double, &GPU_LAYOUTS, 3, 60.0);
}

#[test]
fn emulated_layouts_match_the_cpu_in_single_precision() {
    assert_matches_cpu(&ring(9, 20), Precision::Single, &GPU_LAYOUTS, 5, 3.0);
}

#[test]
fn emulated_layouts_match_the_cpu_with_many_groups_and_long_rows() {
    assert_matches_cpu(&ring(70, 90), Precision::Double, &GPU_LAYOUTS[1..], 3, 2.0);
}

#[test]
fn an_emulated_warp_matches_the_cpu_beyond_straight_line_code() {
    assert_matches_cpu(&ring(40, 1100), Precision::Double, &GPU_LAYOUTS[2..], 2, 0.2);
}

#[test]
fn runs_refill_their_records_and_change_layout_without_changing_results() {
    let used = assert_matches_cpu(ENZYME, Precision::Double, &[None], 131, 40.0);
    assert_eq!(used, [Layout::Thread, Layout::Warp]);
}

#[test]
fn nvrtc_compiles_every_layout() {
    let Ok(nvrtc) = Nvrtc::find(None) else {
        assert!(std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none(), "NVRTC is missing");
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: compiling the GPU layouts needs NVRTC\n",
        );
        return;
    };
    let awkward = sbml::AWKWARD_IDS.iter().fold(sbml::Model::default(), |model, id| {
        model.species(id, 1.0).reaction(
            &format!("use_{id}"),
            &format!("{id} ->"),
            &format!("(times (exp time) {id})"),
        )
    });
    let every_function =
        FUNCTIONS.split_whitespace().fold(sbml::Model::default().species("A", 1.0), |model, function| {
            model.reaction(function, "-> A", &format!("(plus ({function} time) ({function} A))"))
        });
    let cases = [
        (EPIDEMIC.to_owned(), Precision::Double, 90),
        (sbml::Model::default().xml(), Precision::Double, 90),
        (ring(9, 20), Precision::Single, 75),
        (ring(70, 90), Precision::Double, 80),
        (ring(40, 1100), Precision::Double, 90),
        (awkward.xml(), Precision::Double, 90),
        (every_function.xml(), Precision::Double, 90),
    ];
    for (text, precision, architecture) in cases {
        let program = program_of(&text, precision);
        let program::Interface::Reactions(interface) = &program.interface;
        for &layout in interface.layouts.iter().filter(|layout| layout.needs_gpu()) {
            let cubin = nvrtc.compile(&kernels::build(&program, layout, true), architecture).unwrap();
            assert!(cubin.starts_with(b"\x7fELF"));
        }
    }
}
