//! Formulas over agents, measures, stops and changes, against the agents of each step's snapshot.

use super::xmml::Xmml;
use super::{agents, column};
use crate::support::Scratch;

/// Cells grow by their `rate`, and each dies in a step with the probability `DEATH`. The run ends at step `LAST`.
fn culture() -> Scratch {
    (Xmml::default().constants("double DEATH=0.25, int LAST=1000"))
        .agent(
            "cell continuous 64 alive",
            "int size, float rate, short marks[2]=3",
            &["live from:alive to:alive dies random"],
        )
        .layers("live")
        .host("init", "seed")
        .host("step", "check")
        .with(
            r#"
__FLAME_GPU_INIT_FUNC__ void seed() {
    for (int i = 0; i < 20; ++i) {
        xmachine_memory_cell* cell = h_allocate_agent_cell();
        cell->size = i, cell->rate = i % 3, cell->marks[1] = -i;
        h_add_agent_cell_alive(cell);
        h_free_agent_cell(&cell);
    }
}
__FLAME_GPU_STEP_FUNC__ void check() { if (getIterationNumber() == unsigned(*get_LAST())) set_exit_early(); }
__FLAME_GPU_FUNC__ int live(xmachine_memory_cell* cell, RNG_rand48* random) {
    cell->size += int(cell->rate);
    return rnd(random) < DEATH;
}"#,
        )
}

const RUN: &str = "run model.xml --seed 1";

#[test]
fn formulas_over_agents_match_the_snapshots() {
    let scratch = culture();
    let select = "count(cell.size>limit),big=count(cell.size>mean(cell.size))/cell,sum(cell.size*cell.marks[1]),\
                  slow=max(cell.size,cell.rate==0),mean(min(cell@alive.size,step))";
    let options =
        format!("{RUN} --steps 16 --set limit=12 --select {select} --snapshots all --snapshot-format csv");
    let output = scratch.on_both(&options);
    let rows = csv::Reader::from_reader(output.ok().stdout.as_bytes()).into_records();
    for (step, row) in rows.enumerate() {
        let cells = agents(&scratch, &format!("all/{step}.csv"), "cell");
        let [sizes, rates, marks] = ["size", "rate", "marks[1]"].map(|name| column::<f64>(&cells, name));
        let (n, above) =
            (sizes.len() as f64, |least| sizes.iter().filter(|&&size| size > least).count() as f64);
        let slow = sizes.iter().zip(&rates).filter(|pair| *pair.1 == 0.0).map(|pair| *pair.0);
        let expected = [
            step as f64,
            above(12.0),
            above(sizes.iter().sum::<f64>() / n) / n,
            sizes.iter().zip(&marks).fold(0.0, |sum, (size, mark)| sum + size * mark),
            slow.fold(f64::NAN, f64::max),
            sizes.iter().map(|size| size.min(step as f64)).sum::<f64>() / n,
        ];
        let found = Vec::from_iter(row.unwrap().iter().map(|cell| cell.parse::<f64>().unwrap()));
        assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    }
}

#[test]
fn a_mean_over_agents_counts_the_runs_that_have_some() {
    let (scratch, options) = (culture(), format!("{RUN} --steps 12 --every 12 --runs 40 --device cpu"));
    let each = scratch.run(&format!("{options} --select mean(cell.size) --each")).table();
    let means =
        Vec::from_iter(each.rows.iter().filter(|row| row[1] == 12.0 && !row[2].is_nan()).map(|row| row[2]));
    assert!((5..35).contains(&means.len()));
    for select in ["mean(cell.size)", "mean(cell.size),extinct=cell==0"] {
        let table = scratch.run(&format!("{options} --select {select}")).table();
        assert_eq!(table.column("mean(cell.size)-n"), [40.0, means.len() as f64]);
        assert!(
            (table.last("mean(cell.size)-mean") - means.iter().sum::<f64>() / means.len() as f64).abs()
                < 1e-12
        );
    }
}

#[test]
fn runs_stop_and_end_early_and_are_measured_at_every_step() {
    let (scratch, options) = (culture(), format!("{RUN} --steps 30 --runs 12 --set LAST=7 --device cpu"));
    let courses = scratch.run(&format!("{options} --each")).table();
    let measured = scratch
        .run(&format!("{options} --each --stop-when cell<=3 --measure end=final(step),area=auc(cell)"));
    let rows = scratch.run(&format!("{options} --each --stop-when cell<=3 --every 100")).table().rows;
    for ((course, found), last) in courses.rows.chunks(8).zip(measured.table().rows).zip(rows.chunks(2)) {
        let end = course.iter().position(|row| row[2] <= 3.0).unwrap_or(7);
        assert_eq!(found[1..], [end as f64, course[..end].iter().map(|row| row[2]).sum()]);
        assert_eq!(last[1], course[end]);
    }
}

#[test]
#[ignore = "slow"]
fn changes_cull_agents_evenly_and_set_constants() {
    let scratch = culture();
    let options = "--times 0,1,3,4 --set DEATH=0 --at 1:cell=cell/4 --at 3:DEATH=DEATH+1 --select cell,DEATH,sum(cell.marks[1])";
    let table = scratch.on_both(&format!("{RUN} {options}")).table();
    assert_eq!(
        (table.column("cell"), table.column("DEATH")),
        (vec![20.0, 5.0, 5.0, 0.0], vec![0.0, 0.0, 1.0, 1.0])
    );
    // Five of the marks 0 to -19, drawn without replacement.
    let (runs, variance) = (300.0, 5.0 * (399.0 / 12.0) * 15.0 / 19.0f64);
    let table = scratch.run(&format!("{RUN} {options} --runs {runs} --device cpu")).table();
    assert!((table.column("sum(cell.marks[1])-mean")[1] + 47.5).abs() < 4.5 * (variance / runs).sqrt());
    assert!(
        (table.column("sum(cell.marks[1])-sd")[1].powi(2) / variance - 1.0).abs() < 4.5 * (2.0 / runs).sqrt()
    );

    let run = |options: &str| scratch.run(&format!("{RUN} --device cpu {options}"));
    run(&options.replace("cell/4", "cell/0.5")).fails(1, &["at step 1", "from 20 to 40", "only be removed"]);
    run("--at 1:cell.size=0").fails(2, &["cannot assign to the variables"]);
    run("--select x=cell.size").fails(2, &["has a value for each agent"]);
    run("--select count(cell.sise>1)").fails(2, &["`cell.sise`", "`cell.size`"]);
    run("--select cell/2").fails(2, &["needs a name"]);
}

/// Some runs end early, before the state is saved. A constant that a change has set stays so, although `--set` gave it.
#[test]
#[ignore = "slow"]
fn the_runs_of_a_sweep_in_two_legs_are_the_whole_runs() {
    let (scratch, first) = (culture(), "--sweep LAST=2:9:2 --runs 3 --set DEATH=0.3 --set total=0");
    let options = "--each --select sum(cell.size),DEATH,sum=total --at 1:DEATH=0.1 --at 2,5:total=total+cell";
    let rows = |own: &str| scratch.on_both(&format!("{RUN} {options} {own}")).table().rows;
    let whole = rows(&format!("{first} --times 3,4,7"));
    let legs = [rows(&format!("{first} --times 3 --save-state three")), rows("--state three --times 4,7")];
    let joined =
        legs[0].iter().zip(legs[1].chunks(2)).flat_map(|(early, late)| [early].into_iter().chain(late));
    assert_eq!(Vec::from_iter(joined.cloned()), whole);

    let run = |options: &str| scratch.run(&format!("{RUN} --device cpu {options}"));
    assert_eq!(run("--state three --set DEATH=1 --steps 1 --select cell").table().last("cell-mean"), 0.0);
    for shard in 1..=2 {
        run(&format!("{options} {first} --times 3 --save-state part --shard {shard}/2 -o part{shard}")).ok();
    }
    scratch.run("merge part1 part2 --save-state merged").ok();
    assert_eq!(rows("--state merged --times 4,7"), legs[1]);
    scratch.edit("model.xml", "rate", "pace");
    run("--state three").fails(1, &["other agents, variables"]);
}
