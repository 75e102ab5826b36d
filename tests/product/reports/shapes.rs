//! The figures of each shape of table, against what the table says.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{Page, curve, drawn_at, lines, list, named, numbers, points, table};

#[test]
fn statistics_get_bands_and_what_is_not_finite_is_a_gap() {
    let page = Page::of(
        &table("time,A-mean,A-sd,B-mean,B-sd\n0,1,0,5,1\n1,nan,nan,6,2\n2,inf,nan,7,3\n3,4,0.5,8,4\n"),
        "",
    );
    let panel = page.panel("courses", "");
    assert_eq!(panel["y"]["label"], "value (mean ± sd)");
    assert_eq!(curve(panel, "A")["y"], json!([1, null, null, 4]));
    assert_eq!(curve(panel, "B")["sd"], json!([1, 2, 3, 4]));
    assert_eq!(page.omissions("courses"), "Values of nan and inf in the table are left blank.");
}

#[test]
fn small_differences_of_large_values_survive() {
    let values = [1e9 + 0.125, 1e9 + 0.126, 1e9 + 0.127];
    let rows =
        values.iter().zip(0..).map(|(value, time)| format!("{time},{value},1.23456789e-{}", 100 * time + 1));
    let page = Page::of(&table(lines("time,A,B", rows)), "");
    let panel = page.panel("courses", "");
    assert_eq!(numbers(&curve(panel, "A")["y"]), values);
    assert_eq!(curve(panel, "B")["y"], json!([0.1234568, 1.23456789e-101, 1.23456789e-201]));
}

#[test]
fn each_run_is_a_curve_of_its_series() {
    let page = Page::of(&table("run,step,A\n1,0,1\n1,1,2\n2,0,1\n2,1,5\n2,2,6\n"), "");
    let panel = page.panel("courses", "");
    let runs: Vec<_> = list(&named(&panel["series"], "A")["curves"]).map(|run| points(panel, run)).collect();
    assert_eq!(runs, [vec![(0.0, 1.0), (1.0, 2.0)], vec![(0.0, 1.0), (1.0, 5.0), (2.0, 6.0)]]);
}

#[test]
fn a_sweep_of_one_parameter_is_a_curve_of_last_values() {
    let rows = [100, 1, 10].into_iter().flat_map(|k| {
        (1..=3).flat_map(move |run| [0, 2].map(|time| format!("{k},7,{run},{time},{}", time * k * run)))
    });
    let page = Page::of(&table(lines("k,fixed,run,time,A", rows)), "");
    assert_eq!(
        (page.ids(), &page.figure("sweep")["title"]),
        (vec!["sweep", "courses"], &json!("Sweep, at time 2"))
    );
    let panel = page.panel("sweep", "k");
    assert_eq!(points(panel, curve(panel, "A")), [(1.0, 4.0), (10.0, 40.0), (100.0, 400.0)]);
    assert_eq!((&curve(panel, "A")["sd"], &panel["x"]["log"]), (&json!([2, 20, 200]), &json!(true)));
    assert_eq!(curve(page.panel("courses", "A"), "k = 10, fixed = 7")["y"], json!([0, 20]));
}

#[test]
fn a_grid_is_heat_maps_and_other_sets_are_points() {
    let sets = || (0..24).map(|set| (set / 12, set / 3 % 4, [1, 2, 7][set % 3]));
    let rows = sets().map(|(a, b, c)| {
        format!("{a},{b},{c},5,{}", if b == 3 && c == 7 { f64::NAN } else { (100 * a + 10 * b + c) as f64 })
    });
    let page = Page::of(&table(lines("a,b,c,time,A", rows)), "");
    let map = page.panel("sweep", "A, a = 1");
    assert_eq!(map["cells"], json!([[101, 111, 121, 131], [102, 112, 122, 132], [107, 117, 127, null]]));
    assert_eq!(
        (&map["x_edges"], &map["y"]["names"]),
        (&json!([-0.5, 0.5, 1.5, 2.5, 3.5]), &json!(["1", "2", "7"]))
    );
    assert!(page.omissions("sweep").contains("nan"));

    let page = Page::of(&table("a,b,time,A\n3,1,5,30\n1,5,5,10\n2,9,5,20\n"), "");
    let panel = page.panel("sweep", "b");
    assert_eq!(
        (&panel["kind"], points(panel, curve(panel, "A"))),
        (&json!("points"), vec![(1.0, 30.0), (5.0, 10.0), (9.0, 20.0)])
    );
}

#[test]
fn a_population_that_has_died_out_ends_at_zero_and_a_failed_set_nowhere() {
    let rows = "k,step,environment,membrane,object,count
        1,0,e,m,X{1},4\n1,0,e,n,X{2},3\n1,1,e,m,X{1},5
        2,0,,,,nan\n2,1,,,,nan\n2,2,,,,nan\n2,3,,,,nan
        3,0,e,m,X{1},4\n3,1,e,m,X{1},5\n3,2,e,m,X{2},6\n3,3,e,m,X{2},8\n3,3,e,n,X{2},1\n";
    let page = Page::of(&table(rows), "");
    assert_eq!(curve(page.panel("sweep", "k"), "X{*} in e")["y"], json!([0, null, 9]));
    let panel = page.panel("populations", "X{*} in e");
    assert_eq!(points(panel, curve(panel, "k = 1")), [(0.0, 7.0), (1.0, 5.0), (2.0, 0.0), (3.0, 0.0)]);
    assert_eq!(curve(panel, "k = 2")["y"], json!([null, null]));

    let rows = "k,run,step,environment,membrane,object,count
        1,1,0,e,m,X,9\n1,2,0,e,m,X,9\n1,2,1,e,m,X,6\n1,3,0,e,m,X,9\n2,1,0,e,m,X,9\n2,1,1,e,m,X,5\n";
    assert_eq!(curve(Page::of(&table(rows), "").panel("sweep", "k"), "X in e")["y"], json!([2, 5]));
}

#[test]
fn a_sum_of_means_has_no_band() {
    let rows = "step,environment,membrane,object,mean,sd\n0,e,m,X{1},4,1\n0,e,m,X{2},3,2\n0,e,m,Y,1,1\n1,e,m,Y,2,1\n";
    let page = Page::of(&table(rows), "");
    let (sums, parts) = (page.panel("populations", "e"), page.panel("courses", "e"));
    assert_eq!((&sums["y"]["label"], &curve(sums, "X{*}")["sd"]), (&json!("count (mean)"), &json!([])));
    assert_eq!(curve(parts, "X{2}@m")["sd"], json!([2, 0]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_zeros_that_a_long_table_leaves_out_are_drawn(
        counts in prop::collection::vec([prop_oneof![4 => Just(0u32), 1 => 1..9u32], prop_oneof![4 => Just(0u32), 1 => 1..9u32]], 2..40),
        every in 1..4usize,
    ) {
        let rows = counts.iter().enumerate().flat_map(|(line, counts)| {
            let held = counts.iter().zip(["n2", "n10"]).filter(|held| *held.0 > 0);
            held.map(move |(count, neuron)| format!("{},,{neuron},a,{count}", line * every))
        });
        prop_assume!((0..2).all(|neuron| counts.iter().any(|counts| counts[neuron] > 0)));
        let scratch = table(lines("step,environment,membrane,object,count", rows));
        let summary = json!({"family": "spiking", "every": every, "result": {"steps": (counts.len() - 1) * every}});
        scratch.write("summary.json", summary.to_string());
        let page = Page::of(&scratch, "--summary summary.json");
        let (panel, raster) = (page.panel("courses", ""), page.panel("raster", ""));
        prop_assert_eq!(&raster["y"]["names"], &json!(["n2", "n10"]));
        for (neuron, name) in ["n2", "n10"].into_iter().enumerate() {
            let points = points(panel, curve(panel, name));
            let drawn: Vec<_> = (0..counts.len()).map(|line| drawn_at(&points, (line * every) as f64)).collect();
            let held = counts.iter().map(|counts| counts[neuron]);
            prop_assert_eq!(drawn, held.clone().map(f64::from).collect::<Vec<_>>());
            prop_assert_eq!(&raster["cells"][neuron], &json!(held.map(|count| (count > 0).then_some(count)).collect::<Vec<_>>()));
        }
    }
}

#[test]
fn without_a_summary_no_zero_is_drawn_at_a_step_that_may_not_have_been_reported() {
    let page = |object: &str, steps: &[u32]| {
        let rows = steps.iter().map(|step| format!("{step},,m,{object},3"));
        Page::of(&table(lines("step,environment,membrane,object,count", rows)), "")
    };
    let cases: [(&[u32], bool); 7] = [
        (&[0, 5, 10, 12], false),
        (&[0, 900], false),
        (&[0, 5, 15, 17], true),
        (&[0, 7, 30], true),
        (&[70, 105, 140], true),
        (&[70, 140], true),
        (&[70], true),
    ];
    for (steps, has_gaps) in cases {
        let expected = Vec::from_iter(steps.iter().map(|&step| (f64::from(step), 3.0)));
        let (objects, spikes) = (page("b", steps), page("a", steps));
        let panel = objects.panel("courses", "");
        assert_eq!(points(panel, curve(panel, "b@m")), expected);
        let panel = spikes.panel("courses", "");
        let (drawn, breaks): (Vec<_>, Vec<_>) =
            points(panel, curve(panel, "m")).into_iter().partition(|point| !point.1.is_nan());
        assert_eq!((drawn, !breaks.is_empty()), (expected, has_gaps));
        assert_eq!(objects.omissions("courses").contains("were not reported"), has_gaps, "{steps:?}");
    }

    // The second run shows that the first was empty at step 1.
    let rows = "run,step,environment,membrane,object,count
        1,0,,m,a,1\n1,2,,m,a,1\n2,0,,m,a,1\n2,1,,m,a,1\n2,2,,m,a,1\n";
    assert_eq!(curve(Page::of(&table(rows), "").panel("courses", ""), "m")["y"], json!([1, 0, 1]));
}

#[test]
fn a_raster_of_listed_steps_names_them() {
    let scratch = table("step,n\n3,1\n4,2\n50,3\n");
    scratch
        .write("summary.json", json!({"family": "spiking", "every": 0, "result": {"steps": 50}}).to_string());
    let page = Page::of(&scratch, "--summary summary.json");
    let raster = page.panel("raster", "");
    assert_eq!((&raster["x"]["names"], &raster["cells"]), (&json!(["3", "4", "50"]), &json!([[1, 2, 3]])));
}
