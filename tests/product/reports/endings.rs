//! Sweeps of P systems whose runs halt or die out, of which a table of objects has no further rows.

use serde_json::json;

use super::{Page, curve, numbers, points};
use crate::support::Scratch;

/// The pages of `run`, and of `report` on what that has saved.
fn pages(model: &str, options: &str) -> [Page; 2] {
    let scratch = Scratch::with(model);
    let outputs = "-o table.csv --summary summary.json --report page.html";
    scratch.run(&format!("run model.xml --seed 1 --device cpu {options} {outputs}")).ok();
    [Page::read(&scratch, "page.html"), Page::of(&scratch, "--summary summary.json")]
}

/// It halts after `n` steps with `n` copies of `b`. Those vanish in a further step if `n` is above 2.
const COUNTDOWN: &str = "@model<membrane_division>
    def main() { @mu = [[]'2]'1; @ms(2) = a{n};
        [a{i} --> a{i-1}, c{i-1}]'2 : 1 <= i <= n;
        [c{i} --> c{i-1}]'2 : 1 <= i <= n;
        [a{0} --> #]'2;
        [c{0} --> b]'2;
        [b --> #]'2 : 3 <= i <= n; }
    n = 1;";

#[test]
fn each_set_that_halts_shows_its_own_last_objects() {
    for runs in ["", "--runs 2", "--runs 2 --each"] {
        let [live, saved] = pages(COUNTDOWN, &format!("--sweep n=1:3:3 {runs}"));
        assert_eq!(curve(live.panel("sweep", "n"), "b@2")["y"], json!([1, 2, 0]), "{runs}");
        assert_eq!(live.figure("sweep")["title"], "Sweep, at the last step of each set");
        assert_eq!(live.omissions("sweep"), "");
        assert_eq!(numbers(&curve(saved.panel("sweep", "n"), "b@2")["y"])[..2], [1.0, 2.0], "{runs}");
        assert!(saved.omissions("sweep").contains("no row for a step without objects"));
        for page in [live, saved] {
            let courses = page.panel("courses", "b@2");
            assert_eq!(points(courses, curve(courses, "n = 1")).last(), Some(&(2.0, 1.0)), "{runs}");
        }
    }
}

/// `n` animals grow older, and all die in the step after they are 2.
const COHORT: &str = "@model<probabilistic>
    def main() { @mu = [[[]'1]'101,101]'p; @ms(1,101) = X{0}*n;
        [X{i} --> X{i+1}]'1 :: 1 : 0 <= i <= 1;
        [X{2} --> #]'1 :: 1; }
    n = 1;";

#[test]
fn a_population_that_dies_out_or_never_lives_is_zero() {
    for runs in ["", "--runs 2", "--runs 2 --each"] {
        for (steps, expected) in [(2, [0.0, 5.0, 10.0]), (9, [0.0; 3])] {
            let [live, saved] = pages(COHORT, &format!("--sweep n=0:10:3 --steps {steps} {runs}"));
            for (page, expected) in [(&live, &expected[..]), (&saved, &expected[1..])] {
                assert_eq!(numbers(&curve(page.panel("sweep", "n"), "X{*} in 101")["y"]), expected, "{runs}");
                assert_eq!(page.figure("sweep")["title"], format!("Sweep, at step {steps}"));
            }
            assert_eq!(saved.omissions("sweep"), "The table has no row for 1 of the parameter sets.");
        }
    }
}

#[test]
fn a_formula_without_a_solution_gives_a_plot_that_says_so() {
    let scratch = Scratch::with("p cnf 1 2\n1 0\n-1 0\n");
    scratch.run("run model.xml --device cpu --plot plot.svg").ok();
    assert!(scratch.read("plot.svg").contains(">The formula has no solution.</text>"));
}
