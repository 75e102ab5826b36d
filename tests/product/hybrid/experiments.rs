//! Changes, saved states, measures and quantiles in hybrid runs.

use super::closed_forms::telegraph;
use super::{command, on_each_device};
use crate::support::{Scratch, binomial};

#[test]
fn changes_and_a_saved_state_carry_both_kinds_of_variable() {
    const RUNS: usize = 4000;
    let scratch = Scratch::with(telegraph().xml());
    let job = "--at 1:P=P+5 --at 2:G=1 --select G,P";
    scratch.run(&command(&format!("{job} --end 1.5 --runs {RUNS} --save-state saved --device cpu"))).ok();
    let since = |t: f64, start: f64, effect: fn(f64) -> f64| if t < start { 0.0 } else { effect(t - start) };
    // A gene that is switched on gains 0.6 in its mean, and forgets that at the rate 5.
    let gene = |t: f64| 0.4 - 0.4 * (-5.0 * t).exp() + since(t, 2.0, |age| 0.6 * (-5.0 * age).exp());
    let protein = |t: f64| {
        let boost = since(t, 2.0, |age| 1.5 * ((-age).exp() - (-5.0 * age).exp()));
        4.0 - 5.0 * (-t).exp() + (-5.0 * t).exp() + since(t, 1.0, |age| 5.0 * (-age).exp()) + boost
    };
    let options = format!("{job} --state saved --times 1.5,1.9,2,2.2,3");
    for output in on_each_device(&scratch, &options) {
        output.table().assert_mean("G", RUNS, |t| binomial(1.0, if t == 2.0 { 1.0 } else { gene(t) }));
        output.table().assert_mean("P", RUNS, |t| (protein(t), 4.0));
    }
    scratch.quick_ode(&format!("{job} --end 1.5 --save-state saved")).ok();
    for output in on_each_device(&scratch, &options) {
        let table = output.says(&["saved state were rounded to whole molecules, as for species `X`"]).table();
        assert!(table.column("G")[0] == 0.0 && (table.column("P")[0] - protein(1.5)).abs() < 1e-4);
    }
}

#[test]
fn measures_and_stops_see_every_firing_within_a_step() {
    const RUNS: usize = 4000;
    let scratch = Scratch::with(telegraph().xml());
    let measures = "on=auc(G),area=auc(P),P=final(P),X=final(X),peak=max(P),made=auc(X),\
                    opened=first(G==1),one=first(X>=1),two=first(X>=2),three=argmax(X),last=final(time)";
    let options = format!("--end 60 --runs {RUNS} --each --stop-when X>=3 --measure {measures}");
    for output in on_each_device(&scratch, &options) {
        let table = output.table();
        for row in &table.rows {
            let [_, on, area, p, x, peak, made, opened, one, two, three, last] = row[..] else {
                panic!("{row:?}")
            };
            assert!(x == 3.0 && three == last && opened < one && one < two && two < three, "{row:?}");
            assert!((area - (10.0 * on - p)).abs() < 1e-4 * on && p <= peak && peak < 10.0, "{row:?}");
            assert!((made - (2.0 * last - one - two)).abs() < 1e-12 * last, "{row:?}");
        }
        // The gene opens after an exponential time, and the integral of a propensity up to its third firing is Gamma(3).
        for (name, mean, variance) in [("opened", 0.5, 0.25), ("area", 3.0, 3.0)] {
            let found = table.column(name).iter().sum::<f64>() / RUNS as f64;
            assert!((found - mean).abs() < 4.5 * (variance / RUNS as f64).sqrt(), "{name}: {found}");
        }
    }
}

#[test]
fn quantiles_of_the_protein_are_those_of_its_beta_distribution() {
    const RUNS: f64 = 4000.0;
    let scratch = Scratch::with(telegraph().xml());
    let options = format!("--set k=1 --end 9 --steps 1 --runs {RUNS} --select G,P,X --quantiles 10,50,90");
    for output in on_each_device(&scratch, &options) {
        for percent in [10, 50, 90] {
            let (x, share) =
                (output.table().last(&format!("P-q{percent}")) / 10.0, f64::from(percent) / 100.0);
            let below = x * x * (6.0 - 8.0 * x + 3.0 * x * x);
            assert!(
                (below - share).abs() < 4.5 * (share * (1.0 - share) / RUNS).sqrt(),
                "{percent}: {below}"
            );
        }
    }
}
