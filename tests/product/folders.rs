//! Program folders.

use crate::support::{Model, Scratch};

fn generated(options: &str) -> Scratch {
    let model = Model::default().species("A", 1.0).parameter("k", 0.123456789012345).parameter("start", 30.0);
    let scratch =
        Scratch::with(model.initially("A", "(times 2 start)").reaction("decay", "A ->", "(times k A)").xml());
    let output = scratch.run(&format!("generate model.xml --method ssa {options}"));
    assert_eq!(output.ok().stdout.trim(), "generated/model/model.cu");
    scratch
}

#[test]
fn a_folder_runs_like_its_model_and_without_it() {
    let scratch = generated("");
    let expected = scratch.quick_ssa("--runs 20 --select A,[A]").stdout;
    std::fs::remove_file(scratch.path("model.xml")).unwrap();
    std::fs::rename(scratch.path("generated/model"), scratch.path("moved")).unwrap();
    assert_eq!(scratch.quick("run moved --seed 1 --runs 20 --select A,[A]").ok().stdout, expected);
    assert!(scratch.read("moved/program.json").contains("\"format\": 2"));
    scratch.run("generate moved/source/model.xml --method ssa -o again").ok();
    assert_eq!(scratch.read("again/model.cu"), scratch.read("moved/model.cu"));
}

#[test]
fn hand_edits_run_and_are_not_overwritten() {
    let scratch = generated("");
    scratch.run("generate model.xml --method ssa --set k=1").ok();
    scratch.run("generate model.xml --method ssa").ok();
    scratch.edit("generated/model/model.cu", "0.123456789012345", "0.0");
    scratch.edit("generated/model/model.cu", "start = 30.0", "start = 4.0");
    assert_eq!(scratch.quick("run generated/model --steps 1").ok().stdout, "time,A\n0,8\n10,8\n");
    scratch.run("generate model.xml --method ssa").fails(1, &["hand edits in `model.cu`", "--force"]);
    assert!(scratch.read("generated/model/model.cu").contains("start = 4.0"));
    scratch.run("generate model.xml --method ssa --force").ok();
    assert!(scratch.read("generated/model/model.cu").contains("start = 30.0"));
}

#[test]
fn a_wrong_edit_is_an_error_and_never_a_wrong_number() {
    let edited = |from, to| {
        let scratch = generated("");
        scratch.edit("generated/model/model.cu", from, to);
        scratch.quick("run generated/model --runs 2 --seed 1 --end 200")
    };
    edited("0.123456789012345", "oops").fails(1, &["model.cu:", "oops"]);
    edited("0.123456789012345", "-1.0").fails(1, &["a_rate_constant_is_negative"]);
    edited("{-1, at::A}", "{-7, at::A}").fails(1, &["species `A` is -3"]);
    edited("{-1, at::A}", "{-0.5, at::A}").fails(1, &["species `A` is not whole"]);
}

#[test]
fn varied_values_are_inputs_and_others_are_refused_by_name() {
    let scratch = generated("--vary k,start");
    let table = scratch.quick("run generated/model --steps 1 --set k=0 --set start=6").table();
    assert_eq!(table.column("A"), [12.0, 12.0]);
    assert_eq!(scratch.quick("run generated/model --seed 1").ok().stdout, scratch.quick_ssa("").stdout);
    scratch.quick("run generated/model --set A=3").fails(2, &["`A` is not an input", "--vary A"]);
    scratch.quick("run generated/model --precision single").fails(2, &["--precision"]);
}

#[test]
fn edited_rates_are_never_paired_with_the_old_jacobian() {
    let edited = |method: &str| {
        let scratch = generated("");
        scratch.run(&format!("generate model.xml --method {method}")).ok();
        scratch.edit("generated/model/model.cu", "= k * A;", "= 2 * A;");
        scratch.quick("run generated/model --end 2")
    };
    edited("ode")
        .says(&["only explicit steps"])
        .table()
        .assert_follows("A", 1e-4, |t| 60.0 * (-2.0 * t).exp());
    edited("rosenbrock").fails(1, &["their Jacobian has not"]);
}

#[test]
fn foreign_folders_are_refused() {
    let scratch = generated("");
    scratch.quick("run generated").fails(1, &["no program.json"]);
    scratch.edit("generated/model/program.json", "\"A\"", "\"Z\"");
    scratch.quick("run generated/model").fails(1, &["`interface` cannot be edited"]);
    scratch.edit("generated/model/program.json", "\"format\": 2", "\"format\": 999");
    scratch.quick("run generated/model").fails(1, &["format 999"]);
    scratch.write("generated/model/program.json", "{");
    scratch.quick("run generated/model").fails(1, &["damaged"]);
}

#[test]
fn a_program_that_is_given_as_a_model_is_recognised() {
    let (scratch, model) = Scratch::example("enzyme");
    scratch.run(&format!("generate {model} -o program")).ok();
    for command in ["check program", "run program/model.cu"] {
        scratch.run(command).fails(1, &["`cytoforge run program` runs it"]);
    }
}
