//! Division of membranes that hold others, and rules for every copy that change the charge or send objects out.

use super::systems::in_skin;
use crate::support::Scratch;

/// Rules that never apply, but give all these systems one compiled program.
const SPARE: &str = "@mu(spare) += [s]'core; +[s]'core --> [s] [s]; [s{5}]'spare --> +[s{6}];";

pub(super) fn system(inner: &str, rules: &str) -> Scratch {
    in_skin(inner, &format!("{SPARE} {rules}"))
}

#[test]
fn membranes_at_three_depths_divide_in_one_step() {
    // Each step doubles every level, and each cell sends a `signal` to both daughters of its sac.
    let rules = "[d]'organ --> [d] +[d]; +[d]'organ --> [d] +[d]; [d]'sac --> [d] [d, second];
                 [d]'cell --> [d] [d]; [e]'gland --> signal []; [age --> age, mark]'cell;";
    let scratch = system("[d [d [d, age]'cell [e*9]'gland]'sac]'organ", rules);
    let command =
        "run model.pli --steps 5 --select d@organ,d@sac,d@cell,mark,signal,second --summary summary.json";
    for row in scratch.on_both(command).table().rows {
        let (step, [organs, sacs, cells]) = (row[0], [2f64, 4.0, 8.0].map(|base| base.powf(row[0])));
        assert_eq!(row, [step, organs, sacs, cells, step * cells, step * sacs, step * sacs / 2.0]);
    }
    assert_eq!(scratch.summary()["result"]["membranes"], 3 + 32 + 2 * 1024 + 32768);
}

#[test]
fn each_daughter_feeds_its_own_copy_of_a_large_population() {
    // The 2,048 cells fill several tiles, and lie in a sac that has dissolved. The daughters offer 100 and 700 objects.
    let rules = "[d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= 11; [t{k} --> t{k-1}]'organ : 1 <= k <= 11;
                 [go]'sac --> #; [t{0}]'organ --> [x*100] [y*700]; x []'cell --> +[x]; y []'cell --> -[y];";
    let scratch = system("[t{11} [go [d{11}]'cell]'sac]'organ", rules);
    let output = scratch.on_both("run model.pli --seed 1 --every 100 --trace --select d{0},x@cell,y@cell");
    assert_eq!(output.table().rows[1], [13.0, 4096.0, 100.0, 700.0]);
    output.says(&[
        "step 12\n  1 x [t{0}]'organ --> [x*100]'organ [y*700]'organ\n",
        "]'organ\n      1948 x [d{0}]'cell\n      100 x +[d{0}, x]'cell\n    []'organ\n      1348 x",
    ]);
}

#[test]
fn a_membrane_divides_after_or_while_those_inside_it_dissolve() {
    let scratch = system(
        "[[a]'in]'late [b [a]'in]'early",
        "[a]'in --> b; [b]'late --> [c] [c]; [b]'early --> [c] [c];",
    );
    let table = scratch.on_both("run model.pli --select c@late,b@early,c@early").table();
    assert_eq!(table.rows[1..], [[1.0, 0.0, 2.0, 2.0], [2.0, 2.0, 0.0, 8.0]]);
}

#[test]
fn copies_of_a_membrane_choose_independently_in_every_run() {
    let rules = "[d{k}]'sac --> [d{k-1}] [d{k-1}] : 1 <= k <= 4; [t{k} --> t{k-1}]'cell : 1 <= k <= 4;
                 [t{0}]'cell --> heads []; [t{0}]'cell --> tails [];";
    let scratch = system("[d{4} [t{4}]'cell]'sac", rules);
    let command = "run model.pli --seed 2 --every 100 --select heads";
    let table = scratch.run(&format!("{command} --runs 400 --device cpu")).table();
    assert!((table.last("heads-mean") - 8.0).abs() < 4.0 * 2.0 / 20.0);
    assert!((table.last("heads-sd") / 2.0 - 1.0).abs() < 0.15);
    let each = scratch.on_both(&format!("{command} --runs 5 --each")).table();
    assert_eq!(each.rows[1][2], scratch.on_both(command).table().last("heads"));
}

#[test]
fn nested_membranes_can_be_changed_saved_and_continued() {
    let rules = "[d]'sac --> [d] [d]; [age --> age, mark]'cell;";
    let scratch = system("[d [age]'cell]'sac", rules);
    let run = |options: &str| scratch.run(&format!("run model.pli --select age,mark --device cpu {options}"));
    assert_eq!(run("--steps 3 --at 2:mark=0 --save-state saved").table().rows[3], [3.0, 8.0, 8.0]);
    assert_eq!(run("--steps 2 --state saved").table().rows[2], [5.0, 32.0, 96.0]);
}

#[test]
fn tiles_are_narrow_if_no_elementary_membrane_can_divide() {
    let cases = [
        ("", 64),
        ("[a]'core --> a;", 64),
        ("[a]'cell --> a;", 64),
        ("[a]'cell --> a; [a]'core --> a;", 512),
    ];
    for (dissolutions, width) in cases {
        let scratch = super::system(&format!(
            "@mu = [[a [[]'core]'cell]'sac]'skin; [a]'sac --> [b] [c]; {dissolutions}"
        ));
        scratch.run("generate model.pli -o out").ok();
        assert!(scratch.read("out/model.cu").contains(&format!("TILE = {width};")), "{dissolutions}");
    }
}

#[test]
fn a_deep_structure_that_divides_everywhere_is_out_of_memory_at_once() {
    let inner = (0..70).fold(String::new(), |inner, _| format!("[d {inner}]'sac"));
    let scratch = system(&inner, "[d]'sac --> [d] [d];");
    scratch.on_both("run model.pli -o out.csv").fails(1, &["out of memory at step 1,"]);
    let scratch = system("[d []'cell]'sac", "[d]'sac --> [d] [d];");
    scratch.on_both("run model.pli --memory 1 -o out.csv").fails(1, &["out of memory at step ", "1.00 MiB"]);
}

#[test]
fn rival_charges_are_equally_likely_and_a_blocking_rule_overrides_both() {
    let rules = "{ [d{k}]'{m} --> [d{k-1}] [d{k-1}]; [a{k} --> a{k-1}]'{m}; [b{k} --> b{k-1}]'{m}; } : 1 <= k <= 10, 1 <= m <= 2;
                 { [a{0}]'{m} --> +[c]; [b{0}]'{m} --> -[c]; +[c --> up]'{m}; -[c --> down]'{m}; } : 1 <= m <= 2;
                 [d{0}]'2 --> [];";
    let scratch = system("[d{10}, a{10}*3, b{10}]'1 [d{10}, a{10}*3, b{10}]'2", rules);
    let command = "run model.pli --seed 3 --every 100 --select up@1,down@1,c@2";
    let table = scratch.on_both(command).table();
    let together = scratch.on_both(&format!("{command} --runs 3 --each")).table();
    assert_eq!(together.rows[1][1..], table.rows[1]);
    let [step, up, down, neutral] = table.rows[1][..] else { panic!() };
    assert_eq!((step, up + down, up % 4.0, neutral), (12.0, 4096.0, 0.0, 4096.0));
    assert!((up / 4.0 - 512.0).abs() < 4.0 * 16.0, "{up}");
}

#[test]
fn a_rule_without_products_takes_the_bound_of_evolution_if_sending_out_has_none() {
    let scratch = super::system("@mu = [[a*3]'cell]'skin; [a]'cell --> [#]'cell;");
    let definition = "!evolve { ?[a -> v]'h; } !leave { ?[a]'h -> b ?[]'h; }
                      @model(membrane_division) = @1{evolve}, leave;";
    scratch.edit("model.pli", "def main", &format!("{definition} def main"));
    assert_eq!(scratch.on_both("run model.pli --times 1,2 --select a").table().column("a"), [2.0, 1.0]);
}

#[test]
fn all_copies_leave_at_once_if_the_definition_says_so() {
    let scratch = system("[a*n, age]'cell", "[a]'cell --> b*4 +[]; +[age]'cell --> +[old];");
    let definition = "!each { ?[a]'h -> v ?[]'h; ?[a]'h -> ?[v]'h; }
                      !one { a ?[]'h -> ?[v]'h; ?[a]'h -> v; ?[a]'h -> ?[u]'h ?[v]'h; }
                      @model(membrane_division) = each, @1{one};";
    scratch.edit("model.pli", "def main", &format!("{definition} n = 1; def main"));
    let table = scratch.on_both("run model.pli --sweep n=0:10:3 --times 5 --select b,old").table();
    assert_eq!((table.column("b"), table.column("old")), (vec![0.0, 20.0, 40.0], vec![0.0, 1.0, 1.0]));
    scratch
        .on_both("run model.pli --set n=4611686018427387904 -o out.csv")
        .fails(1, &["step 1", "`b` in `skin`", "64 bits"]);
}
