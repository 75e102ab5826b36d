//! Random systems against the plain DCBA. They are parts of one model, so that it is compiled once.

use std::collections::BTreeMap;

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::plain::{self, Needs};
use super::{assert_fits, numbers};
use crate::support::Scratch;

/// Two objects in the environment, and two in each of two membranes that lie in it.
const PLACES: usize = 6;
const SIGNS: [&str; 3] = ["0", "+", "-"];

struct Block {
    membrane: usize,
    charge: usize,
    needs: Needs,
    /// Percentages in the two environments, and products. Each rule also leaves a witness.
    rules: Vec<([u64; 2], Needs)>,
}

struct System {
    counts: [Vec<u64>; 2],
    blocks: Vec<Block>,
    /// By membrane and charge, the charge that its blocks give it.
    next: [[usize; 3]; 2],
}

fn draw(random: &mut impl Rng, kind: usize) -> System {
    // Small numbers; large counts; copies whose common multiple is beyond 64 bits; and plenty of one object.
    let (most, copies): (u64, &[u64]) = match kind % 5 {
        0 | 1 => (14, &[1, 1, 2, 3, 4]),
        2 => (1 << 58, &[1, 2, 3, 7]),
        3 => (1 << [40, 58][kind % 2], &[1, 4_294_967_311, 1_000_003, 999_983, 2_147_483_647]),
        _ => (6, &[1]),
    };
    let side = |random: &mut dyn Rng, membrane: usize, copies: &[u64]| -> Needs {
        let sure = random.random_range(0..2) + [0, 2 + 2 * membrane][random.random_range(0..2)];
        let is_taken = |place: usize, odds: u32| {
            place == sure || (odds == 0 && (place < 2 || place / 2 == 1 + membrane))
        };
        (0..PLACES)
            .map(|place| {
                u64::from(is_taken(place, random.random_range(0..3)))
                    * copies[random.random_range(0..copies.len())]
            })
            .collect()
    };
    let mut blocks: Vec<Block> = Vec::new();
    while blocks.len() < 6 {
        let (membrane, charge) = (random.random_range(0..2), [0, 0, 0, 0, 1, 2][random.random_range(0..6)]);
        let (needs, count) = (side(random, membrane, copies), random.random_range(1..=3));
        let mut left = [100; 2];
        let rule = |rule| {
            let percents =
                left.map(|left| if rule == count { left } else { random.random_range(0..=left.min(60)) });
            left = [0, 1].map(|environment| left[environment] - percents[environment]);
            (percents, side(random, membrane, &[1]))
        };
        let rules = (1..=count).map(rule).collect();
        if blocks.iter().all(|block| block.needs != needs) {
            blocks.push(Block { membrane, charge, needs, rules });
        }
    }
    System {
        counts: [(); 2].map(|()| (0..PLACES).map(|_| random.random_range(most / 4..=most)).collect()),
        next: [(); 2].map(|()| [(); 3].map(|()| [0, 0, 1, 2][random.random_range(0..4)])),
        blocks,
    }
}

/// The model, and the columns: for each system and environment, its places and then its witnesses.
fn write(systems: &[System]) -> (String, String) {
    let (mut membranes, mut rest, mut select) = (String::new(), String::new(), Vec::new());
    for (s, system) in systems.iter().enumerate() {
        let terms = |needs: &[u64], region: usize| {
            let term = |place: usize| format!("x{{{s},{place}}}*{}", needs[place]);
            format!("{}, {}", term(2 * region), term(2 * region + 1))
        };
        membranes += &format!("<membrane label='m{s}_0'/><membrane label='m{s}_1'/>");
        for (e, counts) in system.counts.iter().enumerate() {
            for (region, membrane) in
                [String::new(), format!("membrane='m{s}_0'"), format!("membrane='m{s}_1'")].iter().enumerate()
            {
                rest += &format!(
                    "<initial environment='e{e}' {membrane} objects='{}'/>\n",
                    terms(counts, region)
                );
            }
            select.extend((0..PLACES).map(|place| format!("x{{{s},{place}}}@*@e{e}")));
            for (b, block) in system.blocks.iter().enumerate() {
                select.extend((0..block.rules.len()).map(|r| format!("w{{{s},{b},{r}}}@*@e{e}")));
            }
        }
        for (b, Block { membrane, charge, needs, rules }) in system.blocks.iter().enumerate() {
            let charges =
                format!("charge='{}' becomes='{}'", SIGNS[*charge], SIGNS[system.next[*membrane][*charge]]);
            let (outside, inside) = (terms(needs, 0), terms(needs, 1 + membrane));
            rest += &format!(
                "<block membrane='m{s}_{membrane}' {charges} outside='{outside}' inside='{inside}'>"
            );
            for (r, ([first, second], made)) in rules.iter().enumerate() {
                let (outside, inside) = (terms(made, 0), terms(made, 1 + membrane));
                rest += &format!(
                    "<rule probability='{first}/100; {second}/100' outside='{outside}' inside='{inside}, w{{{s},{b},{r}}}'/>"
                );
            }
            rest += "</block>\n";
        }
    }
    (
        format!("<pdp><environment label='e0'/><environment label='e1'/>{membranes}\n{rest}</pdp>"),
        select.join(","),
    )
}

/// Follows one environment of a system through runs of rows, which start with its own columns.
fn judge(system: &System, environment: usize, runs: &[Vec<&[u64]>], accuracy: u32) -> usize {
    let mut known = BTreeMap::new();
    let mut first_steps: BTreeMap<Vec<u64>, f64> = BTreeMap::new();
    // For each rule, how far its applications are from their mean, and the variance of that.
    let mut deviations = BTreeMap::new();
    for rows in runs {
        assert_eq!(rows[0][..PLACES], system.counts[environment]);
        let mut charges = [0; 2];
        for (step, pair) in rows.windows(2).enumerate() {
            let (mut counts, mut made) = (pair[0][..PLACES].to_vec(), [0; PLACES]);
            let mut witnesses = (PLACES..).map(|column| pair[1][column] - pair[0][column]);
            let (mut found, mut times, mut next) = (Vec::new(), Vec::new(), charges);
            for (b, block) in system.blocks.iter().enumerate() {
                let applied: Vec<_> = witnesses.by_ref().take(block.rules.len()).collect();
                let total: u64 = applied.iter().sum();
                if charges[block.membrane] != block.charge {
                    assert_eq!(total, 0, "a block was applied without its charge");
                    continue;
                }
                found.push(&block.needs);
                times.push(total);
                plain::consume(&block.needs, total, &mut counts);
                if total > 0 {
                    next[block.membrane] = system.next[block.membrane][block.charge];
                }
                for (r, ((percents, products), &applied)) in block.rules.iter().zip(&applied).enumerate() {
                    made.iter_mut().zip(products).for_each(|(made, copies)| *made += copies * applied);
                    let (percent, sums) =
                        (percents[environment], deviations.entry((b, r)).or_insert((0.0, 0.0)));
                    sums.0 +=
                        (100 * i128::from(applied) - i128::from(percent) * i128::from(total)) as f64 / 100.0;
                    sums.1 += total as f64 * (percent * (100 - percent)) as f64 / 1e4;
                }
            }
            assert!(
                found.iter().all(|needs| plain::applications(needs, &counts) == 0),
                "the step is not maximal"
            );
            assert!(
                (0..PLACES).all(|place| counts[place] + made[place] == pair[1][place]),
                "objects are not conserved"
            );
            let before = &pair[0][..PLACES];
            let possible =
                known.entry((before, charges)).or_insert_with(|| plain::selections(&found, before, accuracy));
            assert!(
                possible.contains_key(&times),
                "{found:?} on {before:?} gave {times:?}, not one of {possible:?}"
            );
            if step == 0 {
                *first_steps.entry(times).or_default() += 1.0;
            }
            charges = next;
        }
    }
    for (deviation, variance) in deviations.into_values() {
        assert!(
            deviation.abs() <= 5.0 * f64::sqrt(variance) + variance.min(1.0) * 3.0,
            "{deviation} with variance {variance}"
        );
    }
    let possible = &known[&(&system.counts[environment][..], [0; 2])];
    let class = |(times, chance): (&Vec<u64>, &f64)| {
        (first_steps.get(times).copied().unwrap_or(0.0), chance * runs.len() as f64)
    };
    assert_fits(possible.iter().map(class), "the outcomes of the first step");
    possible.len()
}

#[test]
fn random_systems_conserve_objects_take_maximal_steps_and_follow_the_plain_distribution() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[5; 32]);
    let systems: Vec<_> = (0..20).map(|kind| draw(&mut random, kind)).collect();
    let (model, select) = write(&systems);
    let scratch = Scratch::with(model);
    let run = format!("run model.xml --each --seed 1 --select {select}");

    for (accuracy, steps, runs) in [(2, 3, 40), (1, 1, 600), (5, 2, 12)] {
        let options =
            format!("--accuracy {accuracy} --steps {steps} --runs {runs} --layout run --device cpu");
        let rows: Vec<Vec<u64>> = numbers(&scratch.run(&format!("{run} {options}")));
        let (mut column, mut choices) = (2, 0);
        for (system, environment) in systems.iter().flat_map(|system| [(system, 0), (system, 1)]) {
            let runs: Vec<Vec<_>> =
                rows.chunks(steps + 1).map(|rows| rows.iter().map(|row| &row[column..]).collect()).collect();
            choices += usize::from(judge(system, environment, &runs, accuracy) > 1);
            column += PLACES + system.blocks.iter().map(|block| block.rules.len()).sum::<usize>();
        }
        assert!(choices >= 10, "only {choices} systems have a choice in phase 2");
    }
    let [by_run, by_environment] = ["run", "environment"]
        .map(|layout| scratch.on_both(&format!("{run} --steps 3 --runs 4 --layout {layout}")));
    assert_eq!(by_run.ok().stdout, by_environment.ok().stdout);
}

/// So many compete for one object that rounds give way to sorting.
#[test]
fn a_crowd_is_served_in_a_uniformly_random_order() {
    const RUNS: f64 = 4000.0;
    let rules =
        "@ms(1,101) = food*30; @ms(1,101) += a{i} : 1<=i<=100; [a{i}, food --> b{i}]'1 :: 1 : 1<=i<=100;";
    let scratch = super::model(rules, "");
    scratch.on_both("run m.pli --steps 1 --runs 3 --each --seed 1").ok();
    let select: Vec<_> = (1..=100).map(|i| format!("b{{{i}}}")).collect();
    let rows: Vec<Vec<u64>> = numbers(
        &scratch
            .run(&format!("run m.pli --steps 1 --runs {RUNS} --each --seed 1 --select {}", select.join(","))),
    );
    let fed: Vec<_> = rows.iter().filter(|row| row[1] == 1).map(|row| &row[2..]).collect();
    assert!(fed.iter().all(|row| row.iter().sum::<u64>() == 30));
    for (first, distance) in (0..100).flat_map(|first| [0, 1, 2, 32].map(|distance| (first, distance))) {
        let both = fed.iter().filter(|row| row[first] + row[(first + distance) % 100] == 2).count() as f64;
        let chance = if distance == 0 { 0.3 } else { 0.3 * 29.0 / 99.0 };
        assert_fits(
            [(both, RUNS * chance), (RUNS - both, RUNS * (1.0 - chance))],
            &format!("{first} and {distance} on"),
        );
    }
}
