//! What the options refuse, and how they say so.

use crate::support::Scratch;

#[test]
fn a_wrong_formula_is_shown_at_its_place() {
    let (scratch, model) = Scratch::example("enzyme");
    let cases: [(&str, &[&str]); 14] = [
        (
            "--measure peak=max(kcat*S)",
            &["--measure:1:10", "the model has no `kcat`", "did you mean `k_cat`?"],
        ),
        ("--measure peak=S", &["a measure is one number for a whole run", "`final`"]),
        ("--measure a=max(S),a=min(S)", &["two measures are called `a`"]),
        ("--measure a=max(S) --select S", &["--measure cannot go with --select"]),
        ("--measure a=max(S) --times 1,2", &["--times cannot go with --measure", "--start"]),
        ("--select S=2*P", &["--select:1:1", "`S` already has a value"]),
        ("--stop-when S<max(S)/2", &["--stop-when:1:3", "`max` needs at least 2 values", "--measure"]),
        ("--select low=min(S)", &["`min` needs at least 2 values"]),
        ("--select a=avg(S)", &["`avg` needs at least 2 values"]),
        ("--measure a=mean(S)", &["`mean` is not a supported function", "`auc(X)`"]),
        ("--measure a=max(S),b=first(S<a/2)", &["--measure:1:11", "the measure `a` is known only once"]),
        ("--at 1:S+=3", &["`+=` is not supported", "`S=S+(3)`"]),
        ("--stop-when S=0", &["--stop-when:1:2", "write `==`"]),
        ("--stop-when S<1 --save-state end.state", &["--save-state cannot go with --stop-when"]),
    ];
    for (options, words) in cases {
        scratch.run(&format!("run {model} {options}")).fails(2, words);
    }
}

#[test]
fn a_model_that_takes_steps_refuses_an_extreme_of_one_count() {
    let (scratch, model) = Scratch::example("infection");
    scratch
        .run(&format!("run {model} --stop-when virion<max(virion)"))
        .fails(2, &["`max` needs at least 2 values"]);
}

#[test]
fn a_folder_takes_only_the_formulas_that_it_was_generated_with() {
    let (scratch, model) = Scratch::example("enzyme");
    scratch.run(&format!("generate {model} --measure peak=max(S) -o out")).ok();
    assert!(scratch.read("out/model.cu").contains("total::max_S"));
    for option in ["--measure low=min(S)", "--stop-when S<1", "--select twice=2*S"] {
        scratch.run(&format!("run out {option}")).fails(2, &["out was generated with"]);
    }
    scratch.run("run out --select S").fails(2, &["--measure cannot go with --select"]);
}
