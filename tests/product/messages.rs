//! Options that do not apply, `check --json`, the help, and completions.

use serde_json::{Value, json};

use crate::support::{HAS_NVRTC, Output, Scratch};

#[test]
fn an_option_that_would_do_nothing_is_refused() {
    let cases = [
        ("enzyme", "run", "--every 2", "it is for `agents`, `pdp`"),
        ("enzyme", "run", "--method ssa --rtol 1e-3", "--rtol is for `ode`"),
        ("enzyme", "run", "--method euler --step-size 1 --atol 1", "--atol is for `ode`"),
        ("enzyme", "run", "--method dcba", "for the `pdp` family"),
        ("enzyme", "check", "--seed 1", "--seed applies here only to P-Lingua"),
        ("enzyme", "check", "--set nothing=1", "no `nothing`"),
        ("enzyme", "check", "--scale 10", "stochastic methods"),
        ("enzyme", "generate", "--target web", "for the `spiking` family"),
        ("life", "run", "--end 3", "it is for `reactions`"),
        ("pdp-random", "run", "--dialect pl4", "only to P-Lingua"),
        ("sat-random", "run", "--dialect pl4", "only to P-Lingua"),
        ("sat-random", "generate", "--vary n", "does not apply"),
        ("snp-generator", "run", "--parameters table.csv", "only to P-Lingua"),
        ("snp-generator", "generate", "--target web --method explore", "does not apply to a page"),
    ];
    for (name, command, options, why) in cases {
        let (scratch, model) = Scratch::example(name);
        scratch.write("table.csv", "name,value\nn,1\n");
        scratch.run(&format!("{command} {model} {options}")).fails(2, &[why]);
    }
    let (scratch, model) = Scratch::example("life");
    scratch.run(&format!("generate {model} --target cuda -o out")).ok();
    scratch.run("run out -I life").fails(2, &["-I does not apply to a folder"]);
}

fn parsed(output: &Output, status: i32) -> Value {
    assert_eq!(output.status, Some(status), "{}", output.stderr);
    let found: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((&found["format"], &found["ok"]), (&json!(1), &json!(status == 0)));
    found
}

#[test]
fn check_gives_an_editor_the_place_of_each_fault() {
    let scratch = Scratch::with("@model<probabilistic>\nrate = 1;\n/* é */ def main() { x = raet; }\n");
    let output = scratch.run("check model.xml --json");
    let mut found = parsed(&output, 1);
    assert!(
        found["diagnostics"][0]["help"]
            .take()
            .as_str()
            .unwrap()
            .starts_with("did you mean `rate`?\nassign it")
    );
    let expected = json!([{
        "severity": "error", "message": "`raet` has no value", "help": null, "suggestions": ["rate"],
        "file": "model.xml", "line": 3, "column": 26, "end_line": 3, "end_column": 30,
        "labels": [{"message": "", "file": "model.xml", "line": 3, "column": 26, "end_line": 3, "end_column": 30}],
    }]);
    assert_eq!((&found["diagnostics"], &found["model"], &output.stderr[..]), (&expected, &Value::Null, ""));

    let found = parsed(&Scratch::with("p cnf 2 2\n1 2 0\n").run("check model.xml --json"), 0);
    let contents = ["2 variables", "1 clause", "2 literals"];
    assert_eq!(
        found["model"],
        json!({"family": "membranes", "language": "DIMACS CNF", "title": null, "contents": contents})
    );
    let warning = &found["diagnostics"][0];
    assert_eq!(json!([warning["severity"], warning["line"], warning["column"]]), json!(["warning", 1, 9]));
}

#[test]
fn check_gives_json_for_every_family_and_every_failure() {
    for name in ["enzyme", "life", "two-valleys", "infection", "snp-generator"] {
        let (scratch, model) = Scratch::example(name);
        let found = parsed(&scratch.run(&format!("check {model} --json")), 0);
        assert!(
            scratch
                .run(&format!("check {model}"))
                .stdout
                .contains(found["model"]["contents"][0].as_str().unwrap())
        );
    }
    let (scratch, model) = Scratch::example("enzyme");
    for (arguments, status, says) in [
        ("absent.xml", 1, "absent.xml"),
        ("--semantics standard", 2, "--semantics"),
        ("--colour", 2, "--colour"),
    ] {
        let model = if status == 2 { &model } else { "" };
        let found = parsed(&scratch.run(&format!("check --json {model} {arguments}")), status);
        let fault = &found["diagnostics"][0];
        assert!(fault["message"].as_str().unwrap().contains(says) && fault["line"].is_null(), "{fault}");
    }
}

fn commands() -> Vec<String> {
    let help = Scratch::new().run("--help").stdout;
    let listed =
        help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names =
        listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    names.filter(|&name| name != "help").map(str::to_owned).collect()
}

/// The command lines that end a command's `--help`, without the word `cytoforge`. A narrow terminal must not break them.
fn examples_of(command: &str) -> Vec<String> {
    let help = Output::of(Scratch::new().command(&format!("{command} --help")).env("COLUMNS", "50"))
        .ok()
        .stdout
        .clone();
    let examples = help.split_once("Examples:").map_or("", |parts| parts.1);
    assert!(
        examples.lines().skip(1).all(|line| line.starts_with("  # ") || line.starts_with("  cytoforge ")),
        "{examples}"
    );
    examples.lines().filter_map(|line| line.strip_prefix("  cytoforge ")).map(str::to_owned).collect()
}

#[test]
#[ignore = "slow"]
#[cfg(unix)]
fn the_examples_of_each_command_work_in_an_empty_folder() {
    for command in commands().into_iter().chain([String::new()]) {
        let scratch = Scratch::new();
        for example in examples_of(&command).into_iter().filter(|line| *HAS_NVRTC || !line.contains("--ptx"))
        {
            // `watch` never ends, and `submit` needs a cluster.
            let line = match example.split_once(' ') {
                Some(("watch", rest)) => format!("run {rest}"),
                Some(("submit", rest)) if !rest.contains("--dry-run") => format!("{example} --dry-run"),
                _ => example,
            };
            // The quick compiler cannot link an agent model.
            let shell = if line.contains("XMLModelFile") { Scratch::shell } else { Scratch::quick_shell };
            let output = Output::of(&mut shell(&scratch, &format!("cytoforge {line}")));
            assert!(
                output.status == Some(0) && !output.stderr.contains("warning"),
                "{line}: {}",
                output.stderr
            );
        }
    }
}

#[test]
fn every_command_has_examples_that_parse() {
    let scratch = Scratch::new();
    assert!(commands().len() >= 7);
    for command in commands().into_iter().chain([String::new()]) {
        let examples = examples_of(&command);
        assert!(examples.iter().any(|line| line.starts_with(&command)), "`{command}` has no example");
        for example in examples {
            // What stands before `--help` is parsed first.
            scratch.run(&format!("{example} --help")).ok();
        }
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_options_and_values() {
    let scratch = Scratch::new();
    for shell in ["zsh", "fish", "elvish", "powershell", "bash"] {
        let script = scratch.run(&format!("completions {shell}")).ok().stdout.clone();
        assert!(commands().iter().all(|command| script.contains(command)) && script.contains("step-size"));
        scratch.write("script", script);
    }
    for (typed, expected) in [("gen", "generate"), ("run --rt", "--rtol"), ("run --method ros", "rosenbrock")]
    {
        let ask = format!(
            "source ./script; COMP_WORDS=(cytoforge {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _cytoforge cytoforge ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[@]}}"
        );
        let output =
            Output::of(std::process::Command::new("bash").args(["-c", &ask]).current_dir(scratch.path("")));
        assert_eq!(output.ok().stdout.trim(), expected);
    }
}
