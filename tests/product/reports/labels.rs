//! What lets a figure stand alone: its time, its ticks, its colours and its panels.

use roxmltree::Document;
use serde_json::json;

use super::plots::{plot, texts};
use super::{Page, curve, lines, named, points, table};
use crate::support::Scratch;

/// The texts in a plot of `table.csv`.
fn words(scratch: &Scratch, options: &str) -> Vec<String> {
    let text = plot(scratch, options).1;
    texts(&Document::parse(&text).unwrap()).filter_map(|node| node.text().map(str::to_owned)).collect()
}

#[track_caller]
fn assert_has(words: &[String], wanted: &[&str]) {
    assert!(wanted.iter().all(|one| words.iter().any(|word| word == one)), "{wanted:?} in {words:?}");
}

/// A sweep of `dose` and `K`, whose `A` is greatest at 0.45 and 9, and least at 0.15 and 81.
pub fn grid() -> String {
    let sets = (0..4).flat_map(|dose| (0..4).map(move |power| (dose, power)));
    let rows = sets.map(|(dose, power): (i32, i32)| {
        let value = 100 - 7 * (dose - 2).pow(2) * (1 + i32::from(dose == 0)) - 3 * (power - 1).pow(2);
        format!("{},{},30,{value}", f64::from(15 * (dose + 1)) / 100.0, 3i32.pow(power as u32 + 1))
    });
    lines("dose,K,time,A", rows)
}

/// The second environment has no grass, and so its first series is another.
pub const VALLEYS: &str = "step,environment,membrane,object,count
    0,east,m,Grass,9000\n0,east,m,Hare,50\n0,east,m,Lynx,2\n0,west,m,Hare,30\n0,west,m,Lynx,1
    7,east,m,Grass,8000\n7,east,m,Hare,70\n7,east,m,Lynx,3\n7,west,m,Hare,20\n7,west,m,Lynx,4
    14,east,m,Grass,7000\n14,east,m,Hare,90\n14,east,m,Lynx,5\n14,west,m,Hare,10\n14,west,m,Lynx,6\n";

#[test]
fn a_heat_map_says_when_it_was_taken_is_ticked_at_the_swept_values_and_marks_its_extremes() {
    let scratch = table(grid());
    let ticks = ["0.15", "0.3", "0.45", "0.6", "3", "9", "27", "81"];
    assert_has(&words(&scratch, ""), &[&ticks[..], &["Sweep, at time 30", "▲ 100", "▼ 32"]].concat());
    assert_eq!(Page::of(&scratch, "").panel("sweep", "A")["extremes"], json!([[[0, 3]], [[2, 1]]]));
}

#[test]
fn a_series_keeps_its_colour_in_all_environments() {
    let scratch = table(VALLEYS);
    let page = Page::of(&scratch, "");
    let colour = |environment, name| &named(&page.panel("courses", environment)["series"], name)["colour"];
    assert!(["Hare@m", "Lynx@m"].iter().all(|name| colour("east", name) == colour("west", name)));
    assert_ne!(colour("west", "Hare@m"), colour("east", "Grass@m"));

    // A plot of one environment names it, and has the page's colours.
    let options = "--plot-figure courses:west";
    assert_has(&words(&scratch, options), &["Environment west", "Hare@m", "Lynx@m"]);
    let is_drawn = |name| {
        let [red, green, blue]: [u8; 3] = serde_json::from_value(colour("east", name).clone()).unwrap();
        scratch.read("plot.svg").contains(&format!("#{red:02x}{green:02x}{blue:02x}"))
    };
    assert_eq!(["Grass@m", "Hare@m", "Lynx@m"].map(is_drawn), [false, true, true]);
}

#[test]
fn series_of_very_different_size_can_have_a_panel_each() {
    let scratch = table("time,large,small\n0,0,0\n1,4000,0.004\n");
    assert!(!words(&scratch, "").contains(&"0.0040".to_owned()));
    let apart = words(&scratch, "--plot-panels");
    assert_has(&apart, &["large", "4000", "small", "0.0040"]);
    assert_eq!(apart.iter().filter(|word| *word == "time").count(), 2);
}

#[test]
fn time_is_shown_in_the_unit_of_the_model_or_in_one_that_is_asked_for() {
    let scratch = Scratch::example("enzyme").0;
    scratch.quick("run enzyme.xml --method ssa --end 120 --steps 2 -o table.csv --summary summary.json").ok();
    let axis = |scratch: &Scratch, options: &str, environment, series| {
        let page = Page::of(scratch, options);
        let panel = page.panel("courses", environment);
        json!([panel["x"]["label"], points(panel, curve(panel, series)).last().unwrap().0])
    };
    let units = [
        ("", json!(["time", 120.0])),
        ("--summary summary.json", json!(["time (s)", 120.0])),
        ("--summary summary.json --time-unit min", json!(["time (min)", 2.0])),
        ("--summary summary.json --time-unit cycles=40", json!(["time (cycles)", 3.0])),
    ];
    for (options, expected) in units {
        assert_eq!(axis(&scratch, options, "", "P"), expected);
    }
    assert!(plot(&scratch, "--time-unit min").0.contains("the table's times are taken to be in `min`"));
    assert_eq!(axis(&table(VALLEYS), "--time-unit years=7", "east", "Hare@m"), json!(["time (years)", 2.0]));
    assert_has(&words(&table(grid()), "--time-unit h=60"), &["Sweep, at time 0.5 h"]);
    scratch.run("report table.csv --time-unit year=0").fails(2, &["such as `years=7`"]);
}
