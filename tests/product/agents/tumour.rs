//! The example `tumour`: each of its processes alone against a closed form, and then all together.

use std::f64::consts::PI;

use super::{Agent, agents, column, with_snapshots};
use crate::support::{Scratch, repository};

const WIDTH: usize = 64;

#[test]
#[ignore = "slow"]
fn oxygen_diffuses_and_is_taken_up_and_cells_grow_as_they_should() {
    let (scratch, model) = Scratch::example("tumour");
    let rows =
        (0..WIDTH * WIDTH).map(|at| format!("site,{},{},{}\n", at % WIDTH, at / WIDTH, u8::from(at == 2)));
    scratch.write("point.csv", format!("agent.type,x,y,oxygen\n{}", rows.collect::<String>()));

    // The point lies by a corner, so the oxygen crosses the edges. After t steps its variance is 2 D t.
    with_snapshots(
        &scratch,
        &format!("{model} --state point.csv --set CELLS=0 --set SUPPLY=0 --steps 30 --every 30"),
    );
    for device in ["cpu", "gpu"] {
        let oxygen = column::<f64>(&agents(&scratch, &format!("{device}/30.csv"), "site"), "oxygen");
        let offset =
            |to: usize, from: usize| ((to + WIDTH * 3 / 2 - from) % WIDTH) as f64 - WIDTH as f64 / 2.0;
        let square = |at: usize| offset(at % WIDTH, 2).powi(2) + offset(at / WIDTH, 0).powi(2);
        let variance = 2.0 * 0.3 * 30.0;
        let spread: f64 = oxygen.iter().enumerate().map(|(at, level)| level * square(at) / 2.0).sum();
        assert!(
            (oxygen.iter().sum::<f64>() - 1.0).abs() < 1e-6 && (spread - variance).abs() < 1e-4,
            "{spread}"
        );
        for (at, level) in oxygen.iter().enumerate() {
            // In units of the peak. The grid's own error is of the order of 1 / variance.
            let error = level * 2.0 * PI * variance - (-square(at) / 2.0 / variance).exp();
            assert!(error.abs() < 0.02, "{error} at {at}");
        }
    }

    // With all else at rest, each cell takes a hundredth of its site's oxygen in a step.
    let rest = "--set DIFFUSION=0 --set DIVISION=0 --set STIFFNESS=0 --set LETHAL=0";
    with_snapshots(&scratch, &format!("{model} {rest} --set CELLS=300 --steps 5 --every 5"));
    for file in ["cpu/5.csv", "gpu/5.csv"] {
        let (cells, mut counts) = (agents(&scratch, file, "cell"), vec![0; WIDTH * WIDTH]);
        for (x, y) in column::<f32>(&cells, "x").into_iter().zip(column::<f32>(&cells, "y")) {
            counts[y as usize * WIDTH + x as usize] += 1;
        }
        assert!(cells.len() == 300 && counts.iter().any(|&count| count > 2));
        for (level, count) in column::<f64>(&agents(&scratch, file, "site"), "oxygen").into_iter().zip(counts)
        {
            assert!((level - 0.99f64.powi(5 * count)).abs() < 1e-5, "{level} with {count}");
        }
    }

    // With oxygen to spare the cells are a branching process, with 1.1 offspring in the mean and a variance of 0.09.
    let on_cpu = |options: &str| scratch.run(&format!("run {model} --seed 1 --device cpu {options}")).table();
    let cells = on_cpu("--set UPTAKE=0 --set DIVISION=0.1 --set CELLS=1000 --steps 12").last("cell");
    let growth = 1.1f64.powi(12);
    let variance = 1000.0 * 0.09 * growth / 1.1 * (growth - 1.0) / 0.1;
    assert!((cells - 1000.0 * growth).abs() < 4.0 * variance.sqrt(), "{cells}");

    // The dead lie inside the resting, and those inside the dividing.
    on_cpu("--steps 700 --every 700 --snapshots all --snapshot-format csv");
    let cells = agents(&scratch, "all/700.csv", "cell");
    let radius = |kind: &str| {
        let own: Vec<Agent> = cells.iter().filter(|cell| cell["type"] == kind).cloned().collect();
        let places = column::<f64>(&own, "x").into_iter().zip(column::<f64>(&own, "y"));
        places.map(|(x, y)| (x - 32.0).hypot(y - 32.0)).sum::<f64>() / own.len() as f64
    };
    assert!(radius("2") + 2.0 < radius("1") && radius("1") + 2.0 < radius("0"));
}

#[test]
fn the_manual_quotes_the_example_as_it_is() {
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let page = read("docs/writing-agents.md");
    for (fence, file) in [("```c\n", "functions.c"), ("```xml\n", "XMLModelFile.xml")] {
        let source = words(&read(&format!("models/tumour/{file}")));
        let quotes: Vec<_> =
            page.split(fence).skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        assert!(!quotes.is_empty());
        quotes.iter().for_each(|quote| assert!(source.contains(&words(quote)), "{quote}"));
    }
}
