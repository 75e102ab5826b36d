//! Systems whose behaviour has a closed form, and how runs are reported and fail.

use serde_json::json;

use super::system;
use crate::support::Scratch;

/// Rules that never apply, but move the tables into files, so that systems share a compile. The
/// first have every form, and the second make evolution random too.
const SPARE: &str = "@mu(skin) += []'spare; s []'spare --> [s{i}] : 1 <= i <= 501; [s{1}]'spare --> [s] [s]; [s{2}]'spare --> s{3};";
pub(super) const SPARE_CHOICE: &str = "[s{4} --> s{5}]'spare; [s{4} --> s{6}]'spare;";

pub(super) fn in_skin(inner: &str, statements: &str) -> Scratch {
    system(&format!("@mu = [{inner}]'skin;\n{SPARE}\n{statements}"))
}

#[test]
fn cells_that_divide_out_of_step_grow_as_fibonacci_says() {
    // Each cell gains a `mark` in every step that it is positive, and daughters inherit them.
    let scratch = in_skin(
        "[young, adult, pen]'cell",
        "[young]'cell --> born +[]; +[pen --> pen, mark]'cell; +[adult]'cell --> +[adult] [young, adult];",
    );
    let table = scratch.on_both("run model.pli --steps 18 --select young,pen,mark,born").table();
    // Cells and their marks, for the young and the positive.
    let (mut young, mut grown, mut born) = ([1.0, 0.0], [0.0, 0.0], 0.0);
    for (step, row) in table.rows.iter().enumerate() {
        assert_eq!(*row, [step as f64, young[0], young[0] + grown[0], young[1] + grown[1], born]);
        let marked = [grown[0], grown[1] + grown[0]];
        born += young[0];
        (young, grown) = (marked, [marked[0] + young[0], marked[1] + young[1]]);
    }
    assert_eq!((table.rows.len(), table.last("pen")), (19, 4181.0));
}

#[test]
fn formulas_measures_and_stops_follow_a_population_that_doubles() {
    let scratch = in_skin("[d{6}]'cell", "[d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= 6;");
    let measures = "--measure cells=max(d{*}),late=first(d{0..2}>0),area=auc(d{*}),end=final(step)";
    assert_eq!(scratch.on_both(&format!("run model.pli {measures}")).table().rows, [[64.0, 4.0, 63.0, 6.0]]);
    let run = |options: &str| scratch.run(&format!("run model.pli --device cpu {options}"));
    let stopped = "--every 2 --sweep most=8:100:2 --stop-when d{*}>=most";
    let table = run(&format!("{stopped} --select share=d{{*}}/64")).table();
    assert_eq!(table.column("step"), [0.0, 2.0, 3.0, 0.0, 2.0, 4.0, 6.0]);
    assert!(table.rows.iter().all(|row| row[2] == row[1].exp2() / 64.0));
    assert_eq!(
        run("--times 2,9").ok().stdout,
        "step,environment,membrane,object,count\n2,,cell,d{4},4\n9,,cell,d{0},64\n"
    );
}

#[test]
fn the_daughters_of_a_stem_cell_share_their_memory() {
    let scratch = in_skin("[stem, gene]'cell", "[stem]'cell --> [stem] [grown];");
    let output =
        scratch.on_both("run model.pli --steps 1100 --every 1100 --memory 1 --select stem,grown,gene");
    assert_eq!(output.table().rows[1], [1100.0, 1.0, 1100.0, 1101.0]);
}

#[test]
fn cells_that_have_dissolved_give_their_memory_back() {
    // From step 10 each of 512 cells buds once a step. A bud dissolves in the next, with the marks that it inherited.
    let rules = "[d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= 9; [age --> age, mark]'cell;
                 [d{0}]'cell --> [d{0}] [bud]; [bud]'cell --> dead;";
    for spare in ["", SPARE_CHOICE] {
        let scratch = in_skin("[d{9}, age]'cell", &format!("{spare} {rules}"));
        let command = "run model.pli --steps 300 --every 300 --memory 1 --select dead,mark@cell,mark@skin";
        let marks: f64 = (11..=300).map(f64::from).sum();
        assert_eq!(
            scratch.on_both(command).table().rows[1],
            [300.0, 512.0 * 290.0, 1024.0 * 300.0, 512.0 * marks]
        );
    }
}

#[test]
fn a_membrane_has_room_only_for_what_can_arrive_in_it() {
    let rules = "{ @mu(skin) += [[a{i}]'{1000+i}]'{i}; [a{i}]'{1000+i} --> b{i} []; } : 1 <= i <= 1000;";
    let output = in_skin("", rules).run("run model.pli --memory 12 --select b{*},b{700}@700");
    assert_eq!(output.table().rows[1], [1.0, 1000.0, 1.0]);
}

#[test]
fn cells_that_divide_or_die_at_random_keep_their_own_contents() {
    // Lanes are freed and used again. Each cell leaves 4/3 cells on average.
    let rules = "[d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= 9; [age --> age, mark]'cell;
                 [d{0}]'cell --> [d{0}] [d{0}]; [d{0}]'cell --> [d{0}] [d{0}, fat]; [d{0}]'cell --> dead; [fat --> #]'cell;";
    for spare in ["", SPARE_CHOICE] {
        let scratch = in_skin("[d{9}, age]'cell", &format!("{spare} {rules}"));
        let output =
            scratch.on_both("run model.pli --seed 4 --steps 15 --select age@cell,age@skin,dead --trace");
        let [_, cells, remains, dead] = output.table().rows[15][..] else { panic!() };
        assert_eq!(remains, dead);
        let last = output
            .stderr
            .rsplit("configuration 15")
            .next()
            .unwrap()
            .lines()
            .filter(|line| line.ends_with("'cell"));
        let copies = |line: &str| {
            assert!(line.replace(", fat", "").ends_with(" x [age, d{0}, mark*15]'cell"), "{line}");
            line.split_whitespace().next().unwrap().parse::<f64>().unwrap()
        };
        assert_eq!(last.map(copies).sum::<f64>(), cells);
        let (mean, growth) = (4.0 / 3.0, (4f64 / 3.0).powi(6));
        let variance = 512.0 * (8.0 / 9.0) * growth * (growth - 1.0) / (mean * (mean - 1.0));
        assert!((cells - 512.0 * growth).abs() < 4.0 * variance.sqrt(), "{cells}");
    }
}

#[test]
fn membranes_that_compete_take_exactly_what_there_is_and_have_equal_chances() {
    let scratch = in_skin(
        "[d{10}]'many [e{8}]'few",
        "[d{k}]'many --> [d{k-1}] [d{k-1}] : 1 <= k <= 10; [e{k}]'few --> [e{k-1}] [e{k-1}] : 1 <= k <= 8;
         @ms(skin) = wait{10}*500; [wait{k} --> wait{k-1}]'skin : 1 <= k <= 10;
         wait{0} []'many --> +[won]; wait{0} []'few --> +[won];",
    );
    let table =
        scratch.on_both("run model.pli --seed 1 --every 100 --select won@few,won@many,wait{*}").table();
    let [step, few, many, left] = table.rows[1][..] else { panic!() };
    assert_eq!((step, few + many, left), (11.0, 500.0, 0.0));
    // The winners among the few are hypergeometric.
    let table =
        scratch.run("run model.pli --seed 1 --every 100 --runs 400 --select won@few --device cpu").table();
    let variance: f64 = 500.0 * 0.2 * 0.8 * 780.0 / 1279.0;
    assert!((table.last("won@few-mean") - 100.0).abs() < 4.0 * (variance / 400.0).sqrt());
    assert!((table.last("won@few-sd") / variance.sqrt() - 1.0).abs() < 0.15);
}

#[test]
fn each_copy_picks_evenly_among_its_evolution_rules() {
    let rules = "[d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= 7; [w{k} --> w{k-1}]'cell : 1 <= k <= 7;
                 [w{0} --> a]'cell; [w{0} --> b*2]'cell; [w{0} --> c]'cell;";
    for copies in [5.0, 1000.0, 3e13] {
        let scratch = in_skin(&format!("[d{{7}}, w{{7}}*{copies}]'cell"), rules);
        let command = "run model.pli --seed 2 --every 100 --select a,b,c";
        let (row, all) = (scratch.on_both(command).table().rows[1].clone(), 128.0 * copies);
        assert_eq!((row[0], row[1] + row[2] / 2.0 + row[3]), (8.0, all));
        let table = scratch.run(&format!("{command} --runs 300 --device cpu")).table();
        for (object, size) in [("a", 1.0), ("b", 2.0), ("c", 1.0)] {
            let (mean, deviation) = (size * all / 3.0, size * (all * 2.0 / 9.0).sqrt());
            assert!(
                (table.last(&format!("{object}-mean")) - mean).abs() < 4.0 * deviation / 300f64.sqrt(),
                "{copies}"
            );
            assert!((table.last(&format!("{object}-sd")) / deviation - 1.0).abs() < 0.17, "{copies}");
        }
    }
}

#[test]
fn a_run_that_has_halted_keeps_its_last_configuration_in_the_statistics() {
    let rules = format!("{SPARE_CHOICE} @ms(skin) = a; [a --> a]'skin; [a --> b]'skin;");
    let scratch = in_skin("", &rules);
    let table = scratch.run("run model.pli --seed 3 --runs 2000 --select a,b --summary summary.json").table();
    for row in &table.rows {
        let chance = 0.5f64.powf(row[0]);
        assert!(
            (row[1] + row[3] - 1.0).abs() < 1e-12
                && (row[1] - chance).abs() < 4.0 * (chance / 2000.0).sqrt() + 1e-3
        );
    }
    assert_eq!(table.last("b-mean"), 1.0);
    assert_eq!(
        scratch.summary()["result"],
        json!({"halted": true, "halted_runs": 2000, "steps": table.rows.len() - 1})
    );
}

#[test]
fn a_trace_shows_each_configuration_and_the_rules_applied() {
    let scratch = system(
        "@mu = [[[d, x*2]'3]'2]'1; [d]'3 --> +[e] +[e]; [x --> y]'3; +[e]'3 --> f -[]; [f]'2 --> g; [g]'1 --> Yes +[];",
    );
    let output = scratch.on_both("run model.pli --trace --every 3 --summary summary.json");
    let trace: Vec<_> =
        output.ok().stderr.lines().skip(1).filter(|line| !line.starts_with("halted at step 4")).collect();
    insta::assert_snapshot!(trace.join("\n") + "\n\n" + &output.stdout);
    assert_eq!(
        scratch.summary()["result"],
        json!({"halted": true, "steps": 4, "membranes": 3, "environment": {"Yes": 1}})
    );
}

#[test]
fn a_system_that_never_halts_stops_at_the_step_or_the_memory_limit() {
    let scratch = in_skin("[d, o]'cell", "[d]'cell --> [d] [d]; [o --> o]'cell;");
    let output = scratch.on_both("run model.pli --steps 12 --every 5 --select o --summary summary.json");
    assert_eq!(output.ok().stdout, "step,o\n0,1\n5,32\n10,1024\n");
    assert_eq!(
        scratch.summary()["result"],
        json!({"halted": false, "steps": 12, "membranes": 4098, "environment": {}})
    );
    scratch.write("old.csv", "kept");
    let command = "run model.pli --memory 1 -o old.csv";
    for output in [scratch.run(command), scratch.on_gpu(command)] {
        let step = output.says(&["out of memory at step "]).stderr.split("at step ").nth(1).unwrap();
        let step: u32 = step.split(',').next().unwrap().parse().unwrap();
        output.fails(1, &[&format!("with {} membranes", (1 << (step - 1)) + 2), "--steps"]);
    }
    assert_eq!(scratch.read("old.csv"), "kept");
}

#[test]
fn what_cannot_be_simulated_ends_the_run_by_name() {
    let fails = |inner: &str, rules: &str, words: &[&str]| {
        in_skin(inner, rules).on_both("run model.pli -o out.csv").fails(1, words);
    };
    fails("[a]'cell", "[a --> a*2]'cell;", &["step 64", "`a` in `cell`", "64 bits"]);
    fails(
        "[a, d]'cell",
        "[a --> a*65536]'cell; [d]'cell --> [d*2] [d]; [a --> a*65536]'skin;",
        &["step 4", "`a` in `cell`"],
    );
}

#[test]
fn parameters_can_be_set_and_the_rules_of_a_folder_edited() {
    let scratch = Scratch::new();
    scratch.run("example infection").ok();
    let command = "--seed 1 --steps 4 --every 4 --select protein";
    assert_eq!(
        scratch.run(&format!("run infection.pli --set virions=0 {command}")).table().last("protein"),
        24.0
    );
    scratch.run("generate infection.pli -o program").ok();
    scratch.edit("program/model.cu", "{3u, ", "{5u, ");
    assert_eq!(scratch.run(&format!("run program {command}")).table().last("protein"), 40.0);
    scratch.run("run program --set virions=1").fails(2, &["`virions`", "run the model file"]);
    scratch.run("run program --select nothing").fails(2, &["no object `nothing`"]);
}
