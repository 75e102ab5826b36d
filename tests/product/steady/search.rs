//! `steady --all`, and its diagram.

use super::reached::cubic;
use super::{KINASE_SWITCH, assert_causes, assert_column, model_with, of_sets, on_best, signal_at};
use crate::shards::assert_merges;
use crate::support::{Model, Scratch, shared_data};

#[test]
fn every_root_is_found_wherever_the_run_goes() {
    let sets = [
        "x,a,b,c,d",
        // The run rests at 0, blows up, or never leaves an unstable state.
        "1e-6,0,-10,11,-1",
        "2,-1,0,1,0",
        "0,0,4,0,-1",
        // Two roots that are a thousandth apart, a triple one, and none.
        "0,1.001,-2.001,1,0",
        "1,0,0,0,-1",
        "0,1,0,1,0",
    ];
    let (table, causes) = of_sets(&Scratch::with(cubic().xml()), &sets, "--all");
    assert_causes(&causes, &["", "", "", "", "", "`x` grows without bound"]);
    assert_column(
        &table,
        "x",
        1e-11,
        &[0.0, 1.0, 10.0, -1.0, 1.0, -2.0, 0.0, 2.0, 1.0, 1.001, 0.0, f64::NAN],
    );
    assert_column(&table, "stable", 0.0, &[1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0, f64::NAN]);
}

#[test]
fn three_switches_have_27_states_in_the_class_that_a_knockout_leaves() {
    let mut model =
        model_with(&[("k", 1.0)]).species("idle", 7.0).reaction("loss", "idle ->", "(times k idle)");
    for (id, unit) in [("A", 1.0), ("B", 1e3), ("C", 1e-3)] {
        let x = format!("(divide {id} {unit})");
        let rate = format!("(times {unit} {x} (minus {x} 1) (minus 3 {x}))");
        model = model.species(id, 2.0 * unit).reaction(&format!("grow_{id}"), &format!("<-> {id}"), &rate);
    }
    let table = on_best(&Scratch::with(model.xml()), "steady model.xml --all --set k=0").table();
    let level = |state: usize, digit: usize| [0.0, 1.0, 3.0][state / digit % 3];
    for (id, unit, digit) in [("A", 1.0, 9), ("B", 1e3, 3), ("C", 1e-3, 1)] {
        assert_column(&table, id, 1e-14, &Vec::from_iter((0..27).map(|state| unit * level(state, digit))));
    }
    assert_column(&table, "idle", 1e-14, &[7.0; 27]);
    let is_stable = |state| f64::from([9, 3, 1].iter().all(|&digit| level(state, digit) != 1.0));
    assert_column(&table, "stable", 0.0, &Vec::from_iter((0..27).map(is_stable)));
}

/// A ring of n equal stages with negative feedback is stable while its gain is below sec(pi / n)^n.
#[test]
fn a_ring_loses_its_stability_at_the_secant_condition() {
    const STAGES: i32 = 14;
    let first = format!("(minus (divide 2 (plus 1 (power x{STAGES} (times 2 gain)))) x1)");
    let ring = (2..=STAGES).fold(Model::default().integrated("x1", 0.5, &first), |model, n| {
        model.integrated(&format!("x{n}"), 0.5, &format!("(minus x{} x{n})", n - 1))
    });
    let limit = (std::f64::consts::PI / f64::from(STAGES)).cos().powi(-STAGES);
    let gains = [1.0 - 1e-7, 1.0 + 1e-7, 3.0].map(|factor| (limit * factor).to_string());
    let sets: Vec<&str> = ["gain"].into_iter().chain(gains.iter().map(String::as_str)).collect();
    let (table, _) =
        of_sets(&Scratch::with(ring.parameter("gain", 1.0).xml()), &sets, "--all --max-work 2000");
    let positive = |name: &str| {
        let rows = table.column(name).into_iter().zip(table.column("x1"));
        Vec::from_iter(rows.filter(|row| row.1 > 0.0).map(|row| row.0))
    };
    assert!(positive("x7").iter().all(|x| (x - 1.0).abs() < 1e-14));
    assert_eq!(positive("stable"), [1.0, 0.0, 0.0]);
}

#[test]
#[ignore = "slow"]
fn a_sweep_of_a_switch_gives_its_three_branches_in_shards_and_pictures() {
    let scratch = Scratch::with(KINASE_SWITCH);
    let command = "steady model.xml --all --seed 1 --set feedback=1.2 --sweep signal=0.24:0.6:13";
    let whole = assert_merges(&scratch, on_best, command, &[3]);
    let table = whole.table();
    let (signals, responses, stable) = (table.column("signal"), table.column("Rp"), table.column("stable"));
    for ((&signal, &rp), &stable) in signals.iter().zip(&responses).zip(&stable) {
        assert!((signal_at(rp, 1.2) - signal).abs() < 1e-13);
        assert_eq!(stable == 1.0, signal_at(rp + 1e-6, 1.2) > signal);
        let sides: Vec<bool> = (0..10_000).map(|n| signal_at(f64::from(n) / 1e4, 1.2) > signal).collect();
        let roots = sides.windows(2).filter(|pair| pair[0] != pair[1]).count();
        assert_eq!(signals.iter().filter(|&&other| other == signal).count(), roots, "at {signal}");
    }
    assert!(stable.contains(&0.0));
    let on_gpu = scratch.on_gpu(&format!("{command} --preequilibrate")).table();
    assert_column(&on_gpu, "Rp", 1e-12, &responses);
    assert_column(&on_gpu, "stable", 0.0, &stable);

    on_best(
        &scratch,
        &format!("{command} -o t.csv --summary summary.json --report page.html --plot run.svg"),
    )
    .ok();
    let page = scratch.read("page.html");
    assert!(page.contains(r#""id":"bifurcation""#) && !page.contains(r#""id":"sweep""#));
    scratch.run("report t.csv --summary summary.json --plot saved.svg").ok();
    assert_eq!(scratch.read("run.svg"), scratch.read("saved.svg"));
    scratch.run("report t.csv --summary summary.json --select Rp --plot one.svg").ok();
    let picture = scratch.read("one.svg");
    // Beside the legend's sample: the lower and the upper stable branch, and many dashes between them.
    let lines =
        |colour: &str| picture.matches(&format!(r##"<polyline fill="none" stroke="#{colour}""##)).count();
    assert!(picture.contains(">unstable<") && lines("d55e00") > 10, "{picture}");
    assert!((3..=5).contains(&lines("0072b2")), "{picture}");
}

/// Markevich, Hoek and Kholodenko's double phosphorylation cycle.
#[test]
#[ignore = "conformance"]
fn biomodel_27_has_two_stable_branches_and_an_unstable_one() {
    let Some(data) = shared_data() else { return };
    let scratch = Scratch::new();
    let member = "curated/BIOMD0000000027.xml";
    let unpacked = std::process::Command::new("tar")
        .arg("-xf")
        .arg(data.join("sbml/curated.tar.xz"))
        .arg("-C")
        .arg(scratch.path(""))
        .arg(member)
        .status();
    assert!(unpacked.unwrap().success());
    let table = on_best(&scratch, &format!("steady {member} --all --sweep MAPKK=35:60:6")).table();
    let bistable = [1.0, 0.0, 1.0];
    assert_eq!(table.column("stable"), [&[1.0][..], &bistable.repeat(4), &[1.0]].concat());
    assert!(table.rows.iter().all(|row| (row[1..4].iter().sum::<f64>() - 500.0).abs() < 1e-10));
}
