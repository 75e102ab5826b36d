//! `fit` as a command: its answer and folder, shards, checkpoints and `submit`. One model serves all, and is compiled once.

use std::process::Command;
use std::sync::Once;

use serde_json::Value;

use crate::support::{Model, Output, Scratch};

const FIT: &str = "fit receptor/problem.yaml --seed 1";

/// The optimum of the example, from SciPy's `solve_ivp` and `minimize`.
const OBJECTIVE: f64 = -144.15896;
const ESTIMATES: [(&str, f64); 7] = [
    ("k_bind", 0.247915),
    ("k_internalise", 0.156327),
    ("k_recycle", 0.0204408),
    ("k_phos", 0.741283),
    ("k_dephos", 0.270182),
    ("sd_active", 0.0166064),
    ("sd_pKinase", 0.0288626),
];

fn example() -> Scratch {
    static COMPILED: Once = Once::new();
    let scratch = Scratch::example("receptor").0;
    COMPILED.call_once(|| drop(scratch.run(&format!("{FIT} --starts 1 --device cpu"))));
    scratch
}

pub fn result(scratch: &Scratch, folder: &str) -> Value {
    scratch.read(&format!("{folder}/summary.json")).parse::<Value>().unwrap()["result"].take()
}

pub fn column(scratch: &Scratch, file: &str, name: &str) -> Vec<String> {
    let text = scratch.read(file);
    let place = text.lines().next().unwrap().split('\t').position(|heading| heading == name).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').nth(place).unwrap().to_owned()).collect()
}

pub fn numbers(scratch: &Scratch, file: &str, name: &str) -> Vec<f64> {
    column(scratch, file, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

#[track_caller]
fn assert_at_the_optimum(result: &Value) {
    assert!((result["objective"].as_f64().unwrap() - OBJECTIVE).abs() < 1e-3, "{result}");
    for (name, expected) in ESTIMATES {
        assert!(
            (result["parameters"][name].as_f64().unwrap() / expected - 1.0).abs() < 1e-3,
            "{name}: {result}"
        );
    }
}

#[track_caller]
pub fn assert_same(scratch: &Scratch, folder: &str, other: &str) {
    for table in scratch.files(other).into_iter().filter(|file| file.ends_with(".tsv")) {
        assert_eq!(
            scratch.read(&format!("{folder}/{table}")),
            scratch.read(&format!("{other}/{table}")),
            "{table}"
        );
    }
    assert_eq!(
        (result(scratch, folder), scratch.files(folder)),
        (result(scratch, other), scratch.files(other))
    );
}

/// Runs a script of `submit` as Slurm would.
#[cfg(unix)]
pub fn run_script(scratch: &Scratch, script: &str, task: &str) {
    let (mut bash, like) = (Command::new("bash"), scratch.command(""));
    bash.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Output::of(bash.args(["-c", script]).env("SLURM_ARRAY_TASK_ID", task)).ok();
}

#[test]
fn the_folder_holds_the_optimum_as_petab_tables_and_every_start() {
    let scratch = example();
    let output = scratch.run(&format!("{FIT} --starts 20 -o fit"));
    assert!(
        output.ok().stdout.contains("of 20 starts reached") && !output.stdout.contains("bound"),
        "{}",
        output.stdout
    );
    let found = result(&scratch, "fit");
    assert_at_the_optimum(&found);
    assert!(found["starts"] == 20 && found["failed"] == 0 && found["nllh"] == found["objective"], "{found}");
    // At the optimum each noise level is the root mean square of its residuals.
    assert!((found["chi2"].as_f64().unwrap() - 60.0).abs() < 0.01, "{found}");

    let (objectives, mut starts) =
        (numbers(&scratch, "fit/starts.tsv", "objective"), numbers(&scratch, "fit/starts.tsv", "start"));
    starts.sort_by(f64::total_cmp);
    assert!(objectives.is_sorted() && starts.into_iter().eq((1..=20).map(f64::from)));
    assert_eq!(found["reached_best"], objectives.iter().filter(|&&value| value < OBJECTIVE + 0.1).count());
    assert_eq!(
        found["converged"],
        column(&scratch, "fit/starts.tsv", "status").iter().filter(|&it| it == "converged").count()
    );
    assert_eq!(found["parameters"]["k_phos"], numbers(&scratch, "fit/starts.tsv", "k_phos")[0]);
    for name in ["observableId", "simulationConditionId", "time"] {
        assert_eq!(
            column(&scratch, "fit/simulation.tsv", name),
            column(&scratch, "receptor/measurements.tsv", name)
        );
    }
    let simulated = numbers(&scratch, "fit/simulation.tsv", "simulation");
    let [measured, sigma, residual] =
        ["measurement", "sigma", "residual"].map(|name| numbers(&scratch, "fit/residuals.tsv", name));
    assert!((0..60).all(|row| ((measured[row] - simulated[row]) / sigma[row] - residual[row]).abs() < 1e-9));

    // The table of parameters can take the place of the problem's own.
    scratch.write("receptor/parameters.tsv", scratch.read("fit/parameters.tsv"));
    scratch.run(&format!("{FIT} --starts 1 --nominal -o refined")).ok();
    assert!((numbers(&scratch, "refined/starts.tsv", "initial-objective")[0] - OBJECTIVE).abs() < 1e-3);
    scratch.run(&format!("{FIT} --starts 0 -o nominal")).ok();
    // The reported objective has the accuracy of `--starts 0`, and not the search's.
    let [reported, again] = [found, result(&scratch, "nominal")].map(|it| it["objective"].as_f64().unwrap());
    assert!((reported - again).abs() < 1e-7, "{reported} {again}");
    assert_at_the_optimum(&result(&scratch, "nominal"));
    assert!(
        result(&scratch, "nominal")["starts"] == 0
            && column(&scratch, "nominal/starts.tsv", "start").is_empty()
    );
}

#[test]
#[ignore = "slow"]
fn a_plain_table_gives_the_same_optimum() {
    let scratch = example();
    let estimates = ESTIMATES[..5].iter().map(|estimate| format!("--estimate {}=0.001:10:log", estimate.0));
    let estimates = estimates.collect::<Vec<_>>().join(" ");
    scratch
        .run(&format!(
            "fit receptor/model.xml --data receptor/data.csv {estimates} --starts 20 --seed 1 -o fit"
        ))
        .ok();
    assert_at_the_optimum(&result(&scratch, "fit"));
}

#[test]
fn experiments_stay_apart_if_only_an_algebraic_rule_reads_their_difference() {
    let model =
        Model::default().species("P", 0.0).parameter("k", 1.0).parameter("dose", 1.0).parameter("x", 0.0);
    let model = model.algebraic("(minus x (times 2 dose))").reaction("make", "-> P", "(times k x)").xml();
    let constant = |model: String, id| {
        let variable = format!(r#"id="{id}" value="1.0" constant="false""#);
        assert!(model.contains(&variable), "{model}");
        model.replace(&variable, &variable.replace("false", "true"))
    };
    let scratch = Scratch::with(["k", "dose"].into_iter().fold(model, constant));
    scratch.write("data.csv", "time,dose,P\n1,1,2\n1,5,10\n");
    scratch.quick("fit model.xml --data data.csv --estimate k=0.1:10 --starts 0 -o fit").ok();
    let simulated = numbers(&scratch, "fit/simulation.tsv", "simulation");
    assert!((simulated[0] - 2.0).abs() < 1e-6 && (simulated[1] - 10.0).abs() < 1e-6, "{simulated:?}");
}

#[test]
fn parameters_that_were_read_with_decimal_commas_are_written_so_that_they_can_be_read_again() {
    let scratch = example();
    scratch.write("receptor/parameters.tsv", scratch.read("receptor/parameters.tsv").replace('.', ","));
    scratch.run(&format!("{FIT} --starts 0 -o fit")).ok();
    scratch.write("receptor/parameters.tsv", scratch.read("fit/parameters.tsv"));
    scratch.run(&format!("{FIT} --starts 0 -o again")).ok();
    assert_eq!(result(&scratch, "fit")["objective"], result(&scratch, "again")["objective"]);
}

#[test]
fn a_parameter_at_its_bound_is_named_and_other_cells_stay_as_they_are() {
    let scratch = example();
    scratch.edit("receptor/parameters.tsv", "k_phos\tlog10\t0.001\t10", "k_phos\tlin\t-0.5\t0.3");
    let table = scratch.read("receptor/measurements.tsv").replace('\n', "\t-1.5;k\n");
    scratch.write("receptor/measurements.tsv", table.replacen("-1.5;k", "remark", 1));
    let output = scratch.run(&format!("{FIT} --starts 12 -o fit"));
    let line = output.ok().stdout.lines().find(|line| line.contains("k_phos")).unwrap();
    assert_eq!(line.split_whitespace().collect::<Vec<_>>().join(" "), "k_phos 0.3 at its upper bound");
    assert_eq!(result(&scratch, "fit")["at_bounds"], serde_json::json!({"k_phos": "upper"}));
    assert!(scratch.read("fit/parameters.tsv").contains("k_phos\tlin\t-0.5\t0.3\t0.3\t1\n"));
    assert_eq!(column(&scratch, "fit/simulation.tsv", "remark"), ["-1.5;k"; 60]);
}

#[test]
fn threads_and_shards_change_nothing_and_wrong_shards_are_named() {
    let (scratch, fit) = (example(), format!("{FIT} --starts 14 --group 5 --device cpu"));
    let whole = scratch.run(&format!("{fit} --threads 3 -o whole"));
    for part in 1..=4 {
        scratch
            .run(&format!("{fit} --threads 1 --shard {part}/4 -o part{part}"))
            .ok()
            .says(&["nothing to do"]);
    }
    assert_eq!(scratch.run("merge part3 part1 part4 part2 -o merged").ok().stdout, whole.ok().stdout);
    assert_same(&scratch, "merged", "whole");

    scratch.run("merge part1 part1 part2 -o out").fails(1, &["1/4 is repeated", "3/4, 4/4 are missing"]);
    scratch.run(&format!("{fit} --max-iterations 5 --shard 4/4 -o part4")).ok();
    let mut bytes = std::fs::read(scratch.path("part3")).unwrap();
    bytes.truncate(bytes.len() - 9);
    scratch.write("part3", bytes);
    let words =
        ["part3 is damaged", "part4 is a foreign shard", "`--max-iterations 5`", "not the shard of a fit"];
    scratch.run("merge part1 part2 part3 part4 receptor/data.csv -o out").fails(1, &words);
    assert!(!scratch.path("out").exists());
}

#[test]
#[cfg(unix)]
fn an_interrupted_fit_resumes_to_the_same_result() {
    use crate::support::{Ongoing, wait_until};
    let scratch = example();
    let fit = "fit receptor/problem.yaml --group 8 --device cpu --threads 1";
    let interrupt = |options: &str, folder: &str| {
        let mut ongoing =
            Ongoing::start(&mut scratch.command(&format!("{fit} {options} --checkpoint 0 -o {folder}")));
        let is_there = |file| scratch.path(folder).join(file).exists();
        wait_until("a step has been made", || is_there("search.checkpoint") || is_there("summary.json"));
        ongoing.interrupt()
    };
    assert_eq!(interrupt("--starts 9000000", "endless"), Some(130));
    assert_eq!(scratch.files("endless"), ["search.checkpoint"]);
    scratch
        .run(&format!("{fit} --starts 9 --resume -o endless"))
        .fails(1, &["another fit", "`--starts 9000000`"]);
    let mut resumed =
        Ongoing::start(&mut scratch.command(&format!("{fit} --starts 9000000 --resume -o endless")));
    resumed.until("resuming from");
    drop(resumed);

    interrupt("--starts 40 --seed 3", "fit");
    for folder in ["fit --resume", "whole"] {
        scratch.run(&format!("{fit} --starts 40 --seed 3 -o {folder}")).ok();
    }
    assert_same(&scratch, "fit", "whole");
}

#[test]
#[cfg(unix)]
fn the_scripts_of_submit_fit_from_copies_of_the_inputs() {
    use std::os::unix::fs::PermissionsExt;
    let table = "receptor/model.xml --data receptor/data.csv --estimate k_bind=0.001:10:log,k_internalise=0.001:10:log \
        --estimate k_recycle=0.001:10:log,k_phos=0.001:10:log,k_dephos=0.001:10:log";
    for (command, problem) in [("submit", "receptor/problem.yaml"), ("submit fit", table)] {
        let (scratch, job) = (example(), format!("{problem} --starts 4 --group 2 --seed 2 --device cpu"));
        scratch.run(&format!("fit {job} -o whole")).ok();
        let submit = format!("{command} {job} --shards 2 -o fit/");
        let printed = scratch.run(&format!("{submit} --dry-run")).ok().stdout.clone();
        let scripts = Vec::from_iter(printed.split("#!").skip(1).map(|script| format!("#!{script}")));
        Output::of(scratch.command(&submit).env("PATH", "")).fails(1, &["`sbatch`"]);
        std::fs::rename(scratch.path("receptor"), scratch.path("moved")).unwrap();
        for (script, task) in [(&scripts[0], "2"), (&scripts[0], "1"), (&scripts[1], "")] {
            run_script(&scratch, script, task);
        }
        assert_same(&scratch, "fit", "whole");
        std::fs::rename(scratch.path("moved"), scratch.path("receptor")).unwrap();
        // The only `squeue` to be found shows an empty queue.
        scratch.write("squeue", "#!/bin/sh\n");
        std::fs::set_permissions(scratch.path("squeue"), PermissionsExt::from_mode(0o755)).unwrap();
        let mut again = scratch.command(&format!("{submit} --dry-run"));
        Output::of(again.env("PATH", scratch.path(""))).ok().says(&["2 finished"]);
    }
}

#[test]
fn what_cannot_be_fitted_or_written_is_refused() {
    let scratch = example();
    let before = scratch.read("receptor/parameters.tsv");
    for (options, status, words) in [
        ("-o receptor", 2, "parameters.tsv is named twice"),
        ("-o receptor/data.csv", 2, "is a file"),
        ("--shard 1/2 -o part", 2, "--shard needs --seed"),
        ("--starts 0 --group 3", 2, "--group cannot go with `--starts 0`"),
        ("--starts 2 --max-work 1 -o fit", 1, "every start failed"),
    ] {
        scratch.run(&format!("fit receptor/problem.yaml {options}")).fails(status, &[words]);
    }
    assert_eq!(
        (scratch.read("receptor/parameters.tsv"), scratch.files("")),
        (before, vec!["receptor".to_owned()])
    );
}

#[test]
fn a_model_with_a_delay_is_refused_by_name_and_no_network_is_taken_for_a_stochastic_model() {
    let model = Model::default().species("A", 1.0).parameter("k", 1.0).reaction(
        "loss",
        "A ->",
        "(times k (delay A 0.5))",
    );
    let scratch = Scratch::with(model.xml().replacen("<sbml", "<!-- <b>Licence</b> --><sbml", 1));
    scratch.write("data.csv", "time,A\n1,0.5\n");
    let fit = "fit model.xml --data data.csv --estimate k=0.1:2 --starts 3";
    scratch.run(fit).fails(1, &["through the `delay` function", "a fit needs them"]);
    scratch.write("model.xml", "");
    scratch.run(fit).fails(1, &["model.xml is empty"]);
}
