//! Warnings about results of reaction networks that would mislead.

use crate::support::sbml::math;
use crate::support::{Model, Output, Scratch};

fn decay(size: f64) -> Model {
    let model = Model::default().size(size).species_with("S", r#"initialConcentration="1""#);
    model.reaction("decay", "S ->", "S")
}

#[track_caller]
fn assert_silent(output: Output) {
    assert!(!output.ok().stderr.contains("warning"), "{}", output.stderr);
}

#[test]
fn an_amount_that_the_table_shows_as_a_concentration_is_warned_of() {
    let (scratch, warning) =
        (Scratch::with(decay(4.0).xml()), "gives the amount of `S`, but the table shows");
    assert_eq!(scratch.quick_ode("--set S=2").says(&["--set", warning]).table().column("[S]")[0], 0.5);
    scratch.quick_ode("--sweep S=1:2:2").says(&["--sweep", warning]).ok();
    scratch.run("generate model.xml --vary S -o out").ok();
    scratch.quick("run out --set S=2").says(&[warning]).ok();
    assert_silent(scratch.quick("run out"));
    assert_silent(scratch.quick_ode("--set S=2 --select S,[S]"));
    assert_silent(scratch.quick_ode("--set [S]=2"));
    assert_silent(decay(1.0).quick_ode("--set S=2"));
}

#[test]
fn default_columns_that_leave_out_states_are_warned_of() {
    let scratch = Scratch::with(decay(1.0).integrated("effect", 0.0, "S").xml());
    scratch.quick_ode("").says(&["leaves out what rate rules change: `effect`"]).ok();
    assert_silent(scratch.quick_ode("--select S"));
    assert_silent(Model::default().integrated("effect", 0.0, "1").quick_ode(""));
}

#[test]
fn a_value_that_can_have_no_effect_is_warned_of() {
    let local = r#"<listOfLocalParameters><localParameter id="k" value="1"/></listOfLocalParameters>"#;
    let reaction = format!(r#"<reaction id="idle"><kineticLaw>{}{local}</kineticLaw></reaction>"#, math("k"));
    let scratch = Scratch::with(decay(2.0).parameter("k", 1.0).with("Reactions", reaction).xml());
    scratch.run("check model.xml --set k=2").says(&["no formula of the model uses `k`", "`idle.k`"]).ok();
    scratch.run("check model.xml --set S=2 --set [S]=3").says(&["`S` has no effect, as `[S]`"]).ok();
    scratch.quick_ode("--set cell=1 --set cell=2").says(&["--set cell=1 is overridden"]).ok();
    assert_silent(scratch.run("check model.xml --set idle.k=2 --set cell=3"));
}
