//! PDP systems and agent models.

use super::{Dice, Marginal, grid, result};
use crate::agents::xmml::Xmml;
use crate::reports::fits::gallery;
use crate::support::{Scratch, shared_data};

/// Each animal dies in a step with the probability `risk * exposure`.
const HERD: &str = "@model<probabilistic>
risk = 0.1; exposure = 1; herd = 60; ages = 2;
def main() {
    @mu = [[[]'1]'101,101]'global;
    @ms(1) = A*herd;
    @ms(1) += Age{a} : 1 <= a <= ages;
    [A --> A]'1 :: 1 - risk*exposure;
    [A --> Dead]'1 :: risk*exposure;
}";
const FIT: &str = "fit model.xml --data data.csv --estimate risk=0:0.5 -o fit";

/// Simulates a census of three steps for each exposure, and gives the exact posterior of the risk.
fn censuses(scratch: &Scratch, risk: f64, exposures: &[f64], dice: &mut Dice) -> Marginal {
    let (mut table, mut risks) =
        ("run,exposure,step,A\n".to_owned(), Vec::from_iter(grid(0.0, 0.5, 500).map(|risk| (risk, 0.0))));
    for (run, exposure) in exposures.iter().enumerate() {
        let mut alive = 60;
        for step in 1..=3 {
            let dead = dice.binomial(alive, risk * exposure);
            alive -= dead;
            table += &format!("{run},{exposure},{step},{alive}\n");
            for (risk, density) in &mut risks {
                *density +=
                    dead as f64 * (*risk * exposure).ln() + alive as f64 * (1.0 - *risk * exposure).ln();
            }
        }
    }
    scratch.write("data.csv", table);
    Marginal::exact(risks)
}

#[test]
fn conditions_and_replicates_all_count() {
    let scratch = Scratch::with(HERD);
    let exact = censuses(&scratch, 0.2, &[0.25, 0.25, 0.25, 0.5, 0.5, 1.0, 2.0], &mut Dice(1));
    scratch.run(&format!("{FIT} --particles 300 --seed 1")).ok().says(&["21 measurements of 7 runs"]);
    Marginal::fitted(&scratch, "risk", |risk| risk).assert_like(&exact);
    // There are more exposures than steps, so they are drawn as doses.
    let tile = &gallery(&scratch, "fit")[0];
    assert_eq!([&tile["x"]["label"], &tile["series"][2]["name"]], ["exposure", "step 3"]);

    scratch.run(&format!("{FIT} --estimate ages=1:5")).fails(2, &["`ages` shapes the model"]);
    scratch.run(&format!("{FIT} --max-work 100")).fails(2, &["--max-work does not apply"]);
    scratch.write("data.csv", "step,exposure,A\n1,1,20\n2,1,50\n3,1,10\n4,1,55\n");
    scratch
        .run(&format!("{FIT} --particles 20 --simulations 2000 --seed 1"))
        .ok()
        .says(&["no simulation resembles the data of `A`"]);
}

#[test]
fn the_error_of_a_count_can_be_estimated() {
    let (scratch, mut dice) = (Scratch::with(HERD), Dice(1));
    // No animal is exposed, so every count is 60 with a normal error.
    let errors = Vec::from_iter((0..24).map(|_| 4.0 * ((0..12).map(|_| dice.uniform()).sum::<f64>() - 6.0)));
    let rows = errors.iter().zip(1..).map(|(error, step)| format!("{step},0,{}\n", 60.0 + error));
    scratch.write("data.csv", format!("step,exposure,A\n{}", String::from_iter(rows)));
    scratch.run(&format!("{FIT} --estimate sd_A=1:20:log --particles 300 --seed 1")).ok();
    let squares: f64 = errors.iter().map(|error| error * error).sum();
    let exact = grid(0.0, 20f64.ln(), 500).map(|own| (own, -24.0 * own - 0.5 * squares * (-2.0 * own).exp()));
    Marginal::fitted(&scratch, "sd_A", f64::ln).assert_like(&Marginal::exact(exact.collect()));
    // The data say nothing of the risk, so it keeps its prior.
    Marginal::fitted(&scratch, "risk", |risk| risk)
        .assert_like(&Marginal::exact(grid(0.0, 0.5, 100).map(|risk| (risk, 0.0)).collect()));
}

/// Fits new data for each of `fits` values from the prior, and holds the rates at which intervals cover them to within
/// 2.5 standard errors.
#[track_caller]
fn assert_coverage(fits: usize, [lower, upper]: [f64; 2], mut fit: impl FnMut(f64, usize) -> Marginal) {
    let fitted = Vec::from_iter(
        grid(lower, upper, fits).enumerate().map(|(seed, planted)| (fit(planted, seed), planted)),
    );
    for level in [0.5, 0.8] {
        let share =
            fitted.iter().filter(|(own, planted)| own.covers(*planted, level)).count() as f64 / fits as f64;
        assert!(
            (share - level).abs() < 2.5 * (level * (1.0 - level) / fits as f64).sqrt(),
            "{level}: {share}"
        );
    }
    let mean_sd = fitted.iter().map(|own| own.0.sd()).sum::<f64>() / fits as f64;
    assert!(mean_sd < 0.1 * (upper - lower), "the data have taught little: {mean_sd}");
}

#[test]
#[ignore = "slow"]
fn intervals_cover_at_their_stated_rate() {
    let (scratch, mut dice) = (Scratch::with(HERD), Dice(1));
    assert_coverage(40, [0.0, 0.5], |planted, seed| {
        censuses(&scratch, planted, &[1.0], &mut dice);
        scratch.run(&format!("{FIT} --particles 60 --seed {seed}")).ok();
        Marginal::fitted(&scratch, "risk", |risk| risk)
    });
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_mortality_of_the_bearded_vulture_is_recovered_from_censuses() {
    let Some(data) = shared_data() else { return };
    let scratch =
        Scratch::with(std::fs::read(data.join("psystems/probabilistic/bv_model_bwmc12.pli")).unwrap());
    for (planted, seed) in [(0.06, 1), (0.24, 2)] {
        let census = "--times 3..42/3 --select X{1,8},X{1,9..14},X{1,15..} -o data.csv";
        scratch.run(&format!("run model.xml --set k{{1,10}}={planted} {census} --seed {}", 100 + seed)).ok();
        scratch.run(&format!("fit model.xml --data data.csv --estimate k{{1,10}}=0.02:0.3 -o fit --particles 60 --seed {seed}")).ok();
        let fitted = Marginal::fitted(&scratch, "k{1,10}", |mortality| mortality);
        assert!(
            (fitted.mean() - planted).abs() < 3.0 * fitted.sd() && fitted.sd() < 0.04,
            "{} ± {}",
            fitted.mean(),
            fitted.sd()
        );
    }
}

#[test]
#[ignore = "slow"]
fn an_agent_model_is_fitted_with_a_whole_constant() {
    let model = Xmml::default().constants("double DEATH=0.25, int CELLS=20");
    let model = model.agent("cell continuous 64 alive", "int age", &["live from:alive to:alive dies random"]);
    let scratch = model.layers("live").host("init", "seed").with(
        "__FLAME_GPU_INIT_FUNC__ void seed() {
            xmachine_memory_cell* cell = h_allocate_agent_cell();
            for (int i = 0; i < *get_CELLS(); ++i) h_add_agent_cell_alive(cell);
            h_free_agent_cell(&cell);
        }
        __FLAME_GPU_FUNC__ int live(xmachine_memory_cell*, RNG_rand48* random) { return rnd(random) < DEATH; }",
    );
    let counts = [31, 22, 17, 12];
    scratch.write(
        "data.csv",
        format!("step,cell\n{}", String::from_iter((0..4).map(|at| format!("{},{}\n", at + 1, counts[at])))),
    );
    // More than 64 cells do not fit, so those runs fail.
    scratch.run("fit model.xml --data data.csv --estimate DEATH=0:0.6,CELLS=25:70 -o fit --particles 200 --threads 1 --seed 1").ok();
    let density = |cells: u32, death: f64| {
        let ways: f64 = (1..=counts[0]).map(|k| (f64::from(cells - counts[0] + k) / f64::from(k)).ln()).sum();
        ways + f64::from(cells - counts[3]) * death.ln()
            + f64::from(counts.iter().sum::<u32>()) * (1.0 - death).ln()
    };
    let surface = (counts[0]..=64).flat_map(|cells| {
        grid(0.0, 0.6, 200).map(move |death| ([death, cells.into()], density(cells, death)))
    });
    for (axis, name) in ["DEATH", "CELLS"].into_iter().enumerate() {
        let fitted = Marginal::fitted(&scratch, name, |value| value);
        fitted.assert_like(&Marginal::exact(
            surface.clone().map(|(own, density)| (own[axis], density)).collect(),
        ));
        assert_eq!(fitted.0.iter().all(|one| one.0.fract() == 0.0), name == "CELLS");
    }
    assert!(result(&scratch)["abc"]["failed"].as_u64() > Some(0));
}
