//! Models in Antimony, and writing them as SBML. `src/engine/generate/sbml/tests.rs` compares both with libAntimony and libSBML.

use std::io::Write;

use crate::support::Scratch;

/// `A` is a concentration in a volume of 2, and its rate is an amount per time, so it decays at `k/2`.
const DECAY: &str = "# Decay, with a refill
model decay
  compartment cell = 2
  species A in cell = 10, B in cell = 0
  loss: A => 3 B; k*A
  k = 0.8  // per hour
  at time >= 2: A = 10
  clock = 0; clock' = 1
  k is \"rate of <loss>\"
  unit hour = 3600 seconds; k has litre/hour
end
";

fn with(text: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("decay.ant", text);
    scratch
}

#[test]
fn a_model_follows_its_closed_form_and_so_does_its_sbml() {
    let scratch = with(DECAY);
    let run = |model: &str| {
        scratch.run(&format!("run {model} --end 3 --steps 6 --select [A],A,B,clock --device cpu"))
    };
    let output = run("decay.ant");
    assert_eq!(output.stderr.matches("warning").count(), 0, "{}", output.stderr);
    let (table, left) = (output.table(), |time: f64| (-0.4 * (time % 2.0)).exp());
    table.assert_follows("[A]", 1e-5, |time| 10.0 * left(time));
    table.assert_follows("A", 1e-5, |time| 20.0 * left(time));
    table.assert_follows("B", 1e-5, |time| {
        60.0 * (1.0 - left(time) + (time / 2.0).floor() * (1.0 - (-0.8f64).exp()))
    });
    table.assert_follows("clock", 1e-9, |time| time);

    assert_eq!(scratch.run("generate decay.ant --target sbml").ok().stdout, "generated/decay.xml\n");
    assert_eq!(run("generated/decay.xml").stdout, output.stdout);
    let list = |model: &str| scratch.run(&format!("check {model} --list")).ok().stdout.clone();
    assert_eq!(list("generated/decay.xml"), list("decay.ant"));
}

#[test]
fn emitted_comments_and_errors_point_at_its_lines() {
    let scratch = with(DECAY);
    scratch.run("generate decay.ant -o program").ok();
    let program = scratch.read("program/model.cu");
    for (code, line) in [("double k = 0.8", 6), ("loss = k * A_conc", 5), ("return time >= 2.0", 7)] {
        let found = program.lines().find(|text| text.contains(code)).unwrap_or_else(|| panic!("{program}"));
        assert!(found.contains(&format!("line {line}")), "{found}");
    }
    scratch.edit("decay.ant", "k*A", "kk*A");
    scratch
        .run("check decay.ant")
        .fails(1, &["`kk` is used, but is given no value", "decay.ant:5:19", "did you mean `k`"]);

    // These two faults are found after the translation into SBML.
    scratch.write("decay.ant", "x = 1\nA -> B; 1 - A*B/(B - x)\nA = 1; B = 0");
    scratch.run("generate decay.ant --method ssa").fails(1, &["decay.ant:2:9", "`=>` in Antimony"]);
    scratch.write("decay.ant", "a = 1 mole; b = 2 second\nc := a + b");
    scratch.run("check decay.ant").ok().says(&["adds mol and s", "decay.ant:2:10"]);
}

#[test]
fn a_file_is_read_as_editors_save_it() {
    let list =
        |scratch: &Scratch, name: &str| scratch.run(&format!("check {name} --list")).ok().stdout.clone();
    let (scratch, windows) =
        (with(DECAY), format!("\u{feff}{}", DECAY.replace('\n', "\r\n").replace("  ", "\t")));
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(DECAY.as_bytes()).unwrap();
    let forms = [
        ("windows.ant", windows.clone().into_bytes()),
        ("wide.ant", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("pasted.ant", DECAY.replace(" = ", "\u{a0}= ").into_bytes()),
        ("decay.txt", DECAY.trim_end().into()),
        ("decay.ant.gz", packed.finish().unwrap()),
    ];
    for (name, bytes) in forms {
        scratch.write(name, bytes);
        assert_eq!(list(&scratch, name), list(&scratch, "decay.ant"), "{name}");
    }
}

#[test]
fn written_sbml_takes_new_values_and_replaces_no_other_file() {
    let scratch = with(DECAY);
    for (from, to) in [("decay.ant", "new.xml"), ("new.xml", "flat.xml")] {
        scratch.run(&format!("generate {from} --target sbml --set k=3 --set A=7 --set [B]=4 -o {to}")).ok();
        let list = |options: &str| {
            let table = scratch.run(&format!("check {options} --list")).ok().stdout.replace("L/h", "");
            Vec::from_iter(
                table.lines().skip(1).map(|line| String::from_iter(line.split_whitespace().take(3))),
            )
        };
        assert_eq!(list(to), list("decay.ant --set k=3 --set A=7 --set [B]=4"));
        assert!(scratch.read(to).contains("name=\"rate of &lt;loss&gt;\""));
    }
    let write = |options: &str| scratch.run(&format!("generate decay.ant --target sbml {options}"));
    write("-o new.xml").ok();
    scratch.edit("new.xml", "0.8", "0.9");
    write("-o new.xml").fails(1, &["hand edits", "--force"]);
    write("-o new.xml --force").ok();
    write("-o decay.ant --force").fails(2, &["decay.ant"]);
    write("--set kk=1").fails(2, &["did you mean `k`"]);
    for option in ["--method ssa", "--at 1:k=2", "--vary k", "--select A", "--ptx"] {
        write(option).fails(2, &["does not apply to SBML"]);
    }
    let (scratch, path) = Scratch::example("infection");
    scratch.run(&format!("generate {path} --target sbml")).fails(2, &["`reactions` family"]);
}

#[test]
fn a_petab_problem_may_have_its_model_in_antimony() {
    let scratch = with(DECAY);
    let files = [
        ("p.tsv", "parameterId,parameterScale,lowerBound,upperBound,nominalValue,estimate\nk,lin,0,9,1,1"),
        ("c.tsv", "conditionId\nc"),
        ("o.tsv", "observableId,observableFormula,noiseFormula\na,A,1"),
        ("m.tsv", "observableId,simulationConditionId,time,measurement\na,c,1,6"),
    ];
    files.iter().for_each(|(name, text)| scratch.write(name, text.replace(',', "\t")));
    let lists = "sbml_files: [decay.ant], condition_files: [c.tsv], observable_files: [o.tsv], measurement_files: [m.tsv]";
    scratch
        .write("problem.yaml", format!("format_version: 1\nparameter_file: p.tsv\nproblems: [{{{lists}}}]"));
    assert!(scratch.run("check problem.yaml --list").ok().stdout.contains("rate of <loss>"));
    scratch.edit("decay.ant", "k*A", "kk*A");
    scratch.run("check problem.yaml").fails(1, &["decay.ant:5:19"]);
}

#[test]
#[ignore = "slow"]
fn a_parameter_is_fitted_to_a_table() {
    let scratch = with("loss: A => ; k*A\nA = 10; k = 1");
    let rows = (1..6).map(|time| {
        format!("{time},{}\n", 10.0 * (-0.3 * f64::from(time)).exp() + 0.001 * f64::from(time % 2))
    });
    scratch.write("data.csv", format!("time,A\n{}", String::from_iter(rows)));
    scratch
        .run("fit decay.ant --data data.csv --estimate k=0.01:10:log --starts 4 --seed 1 --device cpu -o fit")
        .ok();
    let table = scratch.read("fit/parameters.tsv");
    let column = table.split('\t').position(|name| name == "nominalValue").unwrap();
    let row = table.lines().find(|line| line.starts_with("k\t")).unwrap();
    assert!((row.split('\t').nth(column).unwrap().parse::<f64>().unwrap() - 0.3).abs() < 1e-3, "{table}");
}

#[test]
#[cfg(unix)]
fn watch_shows_the_line_of_a_change_and_of_a_mistake() {
    let scratch = with(DECAY);
    let mut watch = crate::support::Ongoing::start(
        &mut scratch.quick_command("watch decay.ant --end 1 --device cpu -o table.csv"),
    );
    watch.until("; watching");
    let mut save = |text: String| {
        scratch.write("draft", text);
        std::fs::rename(scratch.path("draft"), scratch.path("decay.ant")).unwrap();
        watch.until("; watching")
    };
    let said = save(DECAY.replace("0.8", "0.4"));
    assert!(said.contains("+ constexpr double k = 0.4;") && said.contains("line 6"), "{said}");
    let said = save(DECAY.replace("k*A", "k*"));
    assert!(said.contains("--> decay.ant:5:21"), "{said}");
}
