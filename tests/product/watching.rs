//! `watch`: which saves it notices, and what it outlives.

use std::process::Stdio;

use crate::support::{HAS_GPU, Model, Ongoing, Scratch, Table};

impl Ongoing {
    /// Waits for the end of a run, of which all the `words` must have been said.
    #[track_caller]
    fn ends(&mut self, words: &[&str]) -> String {
        let said = self.until("; watching");
        words.iter().for_each(|word| assert!(said.contains(word), "expected `{word}` in:\n{said}"));
        said
    }
}

impl Scratch {
    /// As editors that rename do. The save is then one step, however slow the machine.
    fn save(&self, name: &str, text: &str) {
        self.write("draft", text);
        std::fs::rename(self.path("draft"), self.path(name)).unwrap();
    }

    fn amend(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from}");
        self.save(name, &text.replace(from, to));
    }

    fn watch(&self, options: &str) -> Ongoing {
        Ongoing::start(&mut self.quick_command(&format!("watch {options} --device cpu -o table.csv")))
    }

    fn last(&self, column: &str) -> f64 {
        Table::parse(&self.read("table.csv")).last(column)
    }

    #[track_caller]
    fn assert_decayed(&self, rate: f64) {
        assert!((self.last("A") / (100.0 * (-rate).exp()) - 1.0).abs() < 1e-4, "{}", self.last("A"));
    }
}

fn decay() -> String {
    Model::default().species("A", 100.0).parameter("k", 0.5).reaction("loss", "A ->", "(times k A)").xml()
}

#[test]
fn each_save_is_run_and_its_change_shown_and_errors_do_not_end_it() {
    let scratch = Scratch::new();
    let mut watch = scratch.watch("model.xml --end 1 --summary summary.json");
    watch.ends(&["cannot read model.xml", "failed after", "0 files"]);
    scratch.save("model.xml", &decay());
    watch.ends(&["`model.xml` changed", "done in", "1 file"]);
    scratch.assert_decayed(0.5);
    let seed = scratch.summary()["seed"].clone();

    // Lines that only move are no change.
    scratch.save("model.xml", &decay().replace("0.5", "0.25").replace("<model", "\n\n<model"));
    let said =
        watch.ends(&["model.cu:", "- constexpr double k = 0.5;", "+ constexpr double k = 0.25;", "done in"]);
    assert_eq!(said.matches("\n+ ").count(), 1, "{said}");
    scratch.assert_decayed(0.25);

    scratch.amend("model.xml", "<ci>k</ci>", "<ci>kk</ci>");
    watch.ends(&["`kk`", "--> model.xml:", "failed after"]);
    scratch.assert_decayed(0.25);

    // In place, at the same size, and with the old time put back.
    let file = std::fs::File::options().write(true).open(scratch.path("model.xml")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    let mended = scratch.read("model.xml").replace("<ci>kk</ci>", "<ci>k </ci>");
    std::io::Write::write_all(&mut &file, mended.as_bytes())
        .and_then(|()| file.set_modified(modified))
        .unwrap();
    assert!(watch.until("done in").contains("the emitted code is the same"));
    assert_eq!(scratch.summary()["seed"], seed);
    assert_eq!(watch.interrupt(), Some(130));
    assert_eq!(scratch.files(""), ["model.xml", "summary.json", "table.csv"]);
}

#[test]
fn tables_templates_and_program_folders_are_watched() {
    let scratch = Scratch::with(decay());
    std::fs::create_dir(scratch.path("mine")).unwrap();
    scratch.write("sets.csv", "k\n1\n");
    let mut watch = scratch.watch("model.xml --end 1 --params sets.csv --templates mine");
    watch.ends(&["done in", "2 files"]);
    scratch.save("sets.csv", "k\n2\n");
    watch.ends(&["`sets.csv` changed", "done in"]);
    scratch.assert_decayed(2.0);
    scratch.run("templates reactions/ode.cu.tera -o other").ok();
    scratch.edit(
        "other/reactions/ode.cu.tera",
        "namespace cf::model {",
        "#error mine\nnamespace cf::model {",
    );
    std::fs::rename(scratch.path("other/reactions"), scratch.path("mine/reactions")).unwrap();
    watch.ends(&["`mine` changed", "+ #error mine", "failed after", "3 files"]);
    drop(watch);

    scratch.run("generate model.xml -o program").ok();
    let mut watch = scratch.watch("program --end 1");
    watch.ends(&["done in"]);
    scratch.amend("program/model.cu", "constexpr double k = 0.5;", "#include \"rate.h\"");
    watch.ends(&["rate.h", "failed after"]);
    scratch.save("program/rate.h", "constexpr double k = 3;");
    watch.ends(&["`program/rate.h` changed", "done in"]);
    scratch.assert_decayed(3.0);
}

#[test]
fn the_includes_of_p_lingua_and_the_imports_of_sbml_are_watched() {
    let scratch = Scratch::new();
    let main = "def main() { @mu = []'1; @ms(1) = a*n; [a --> b]'1; }";
    scratch.write("model.pli", format!("@model<membrane_division>\n@include \"values.pli\"\n{main}"));
    let mut watch = scratch.watch("model.pli --select b");
    watch.ends(&["failed after"]);
    scratch.save("values.pli", "n = 7;");
    watch.ends(&["`values.pli` changed", "done in"]);
    assert_eq!(scratch.last("b"), 7.0);

    let comp = r#"xmlns:comp="http://www.sbml.org/sbml/level3/version1/comp/version1" comp:required="true""#;
    scratch.write(
        "whole.xml",
        format!(
            r#"<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" {comp} level="3" version="2">
            <model id="whole"><comp:listOfSubmodels><comp:submodel comp:id="sub" comp:modelRef="part"/>
            </comp:listOfSubmodels></model><comp:listOfExternalModelDefinitions>
            <comp:externalModelDefinition comp:id="part" comp:source="part.xml"/>
            </comp:listOfExternalModelDefinitions></sbml>"#
        ),
    );
    let mut watch = scratch.watch("whole.xml --end 1");
    watch.ends(&["part.xml", "failed after"]);
    scratch.save("part.xml", &decay());
    watch.ends(&["`part.xml` changed", "done in", "2 files"]);
    assert!((scratch.last("sub__A") - 100.0 * (-0.5f64).exp()).abs() < 1e-3);
}

#[test]
fn a_function_file_may_crash_or_never_return() {
    let scratch = Scratch::new();
    scratch.run("example life width=4").ok();
    let functions = scratch.read("life/functions.c");
    let with = |code: &str| scratch.save("life/functions.c", &functions.replace("int living = 0;", code));
    let mut command = scratch.command("watch life/XMLModelFile.xml --steps 2 --device cpu --threads 1");
    let mut watch = Ongoing::start(command.stdout(std::fs::File::create(scratch.path("printed")).unwrap()));
    watch.ends(&["done in", "2 files"]);
    with("int living = *(volatile int*)16;");
    watch.ends(&["stray pointer", "failed after"]);
    with("int living = 0; fputs(\"stuck\\n\", stderr); for (volatile int i = 0; i == 0;) {}");
    assert!(watch.until("+     int living = 0; fputs").contains("-     int living = *(volatile int*)16;"));
    watch.until("stuck");
    with("int living = 0;\n#include \"rule.h\"");
    watch.ends(&["so the run starts again", "rule.h", "failed after"]);
    scratch.save("life/rule.h", "");
    watch.ends(&["`life/rule.h` changed", "done in", "3 files"]);
    scratch.save("life/functions.c", &functions);
    watch.ends(&["done in", "2 files"]);
    assert_eq!(scratch.read("printed"), "step,cell\n0,16\n1,16\n2,16\n".repeat(3));
    // Its worker goes with it, however it ends.
    watch.process.kill().unwrap();
    assert_eq!(watch.finish(), None);
}

#[test]
fn a_state_is_watched_and_the_snapshots_beside_it_are_not() {
    let scratch = Scratch::new();
    scratch.run("example life width=4").ok();
    let state = |alive: usize| {
        format!("<states>{}</states>", "<xagent><name>cell</name><alive>1</alive></xagent>".repeat(alive))
    };
    scratch.write("0.xml", state(3));
    let options =
        "--state 0.xml --snapshots . --steps 1 --set DENSITY=0 --select sum(cell.alive) -o table.csv";
    let mut watch =
        Ongoing::start(&mut scratch.command(&format!("watch life/XMLModelFile.xml {options} --device cpu")));
    watch.ends(&["done in", "3 files"]);
    scratch.save("0.xml", &state(5));
    let said = watch.ends(&["done in"]);
    assert!(said.starts_with("\n`0.xml` changed\n"), "{said}");
    assert_eq!(Table::parse(&scratch.read("table.csv")).column("sum(cell.alive)")[0], 5.0);
}

#[test]
fn a_save_is_noticed_while_snapshots_pour_out() {
    let scratch = Scratch::new();
    scratch.run("example life width=4").ok();
    let options = "--steps 1000000000 --snapshots steps --device cpu -o table.csv";
    let mut watch = Ongoing::start(&mut scratch.command(&format!("watch life/XMLModelFile.xml {options}")));
    watch.until("with seed");
    while !scratch.path("steps/9.xml").exists() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    scratch.save("life/XMLModelFile.xml", "<");
    watch.ends(&["so the run starts again", "failed after"]);
}

#[test]
fn a_newer_save_ends_a_run_that_would_take_for_ever() {
    let flip = |rate| {
        Model::default().species("A", 1.0).reaction("in", "-> A", rate).reaction("out", "A ->", "(times 1 A)")
    };
    let scratch = Scratch::with(flip("1000").xml());
    let mut watch = scratch.watch("model.xml --method ssa --end 1e9");
    watch.until("with seed");
    scratch.save("model.xml", &flip("0").xml());
    watch.ends(&["so the run starts again", "done in"]);
    assert_eq!(scratch.last("A"), 0.0);
}

/// After a brief simulation the compilers take shortcuts.
#[test]
fn its_results_are_the_bytes_of_run() {
    let model = |k| {
        let law = "(times (power k 2.5) (power (plus A 1) -1) (exp (times (minus k) time)) (tanh k) (sin (plus A k)))";
        Model::default().species("A", 2.0).parameter("k", k).reaction("r", "A ->", law).xml()
    };
    for device in ["cpu", "gpu"].into_iter().take(1 + usize::from(*HAS_GPU)) {
        let (scratch, options) = (Scratch::with(decay()), format!("model.xml --device {device}"));
        let mut command = scratch.command(&format!("watch {options} -o table.csv"));
        let mut watch = Ongoing::start(command.env("CYTOFORGE_CACHE", scratch.path("cache")));
        watch.ends(&["done in"]);
        scratch.save("model.xml", &model(1.37));
        watch.ends(&["done in"]);
        assert_eq!(scratch.read("table.csv"), scratch.run(&format!("run {options}")).ok().stdout);
    }
}

#[test]
fn the_gpu_is_of_use_again_after_a_kernel_s_fault() {
    if !*HAS_GPU && !cfg!(debug_assertions) {
        return;
    }
    let scratch = Scratch::new();
    scratch.run("example life width=4").ok();
    let mut watch =
        Ongoing::start(&mut scratch.gpu_command("watch life/XMLModelFile.xml --steps 2 -o table.csv"));
    watch.ends(&["done in"]);
    scratch.amend("life/functions.c", "living = 0", "living = *(volatile int*)16");
    watch.ends(&[if *HAS_GPU { "the next run opens a new one" } else { "stray pointer" }, "failed after"]);
    scratch.amend("life/functions.c", "living = *(volatile int*)16", "living = 0");
    watch.ends(&["GPU", "done in"]);
}

#[test]
fn a_wrong_command_line_or_a_reader_that_has_gone_ends_it() {
    let scratch = Scratch::with(decay());
    scratch.run("watch model.xml --every 2").fails(2, &["--every does not apply"]);
    let mut watch = Ongoing::start(scratch.quick_command("watch model.xml --end 1").stdout(Stdio::piped()));
    watch.process.stdout = None;
    assert_eq!(watch.finish(), Some(0));
}
