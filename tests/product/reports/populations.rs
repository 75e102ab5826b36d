//! The figures of quantiles, measures and Sobol indices.

use serde_json::json;

use super::{Page, curve, lines, numbers, points, table};

#[test]
fn bands_lie_between_the_outer_quantiles_or_end_at_zero() {
    let scratch = table(
        "time,A-mean,A-sd,A-q95,A-q50,A-q5,B-mean,B-sd,B-n,B-q95,B-q50,B-q5\n0,3,9,8,2,1,0,0,5,7,6,4\n",
    );
    let page = Page::of(&scratch, "--select B");
    let (panel, edges) = (page.panel("courses", ""), ["low", "y", "high"]);
    assert_eq!(panel["y"]["label"], "B (median, 5–95%)");
    assert_eq!(edges.map(|edge| numbers(&curve(panel, "B")[edge])[0]), [4.0, 6.0, 7.0]);

    let page = Page::of(
        &table("step,environment,membrane,object,mean,sd,q5,q50\n0,e,m,X{1},0.5,1,0,0\n0,e,m,X{2},3,1,2,4\n"),
        "",
    );
    assert_eq!(curve(page.panel("courses", "e"), "X{2}@m")["low"], json!([2]));
    let sums = page.panel("populations", "e");
    assert_eq!((&sums["y"]["label"], &curve(sums, "X{*}")["y"]), (&json!("X{*} (mean)"), &json!([3.5])));

    let page = Page::of(&table("time,A-mean,A-sd,V-mean,V-sd\n0,5,1,1,2\n1,1,2,-1,2\n"), "");
    let lows = ["A", "V"].map(|name| &curve(page.panel("courses", ""), name)["low"]);
    assert_eq!(lows, [&json!([4, 0]), &json!([])]);
}

#[test]
fn further_pairs_of_quantiles_give_nested_bands() {
    let scratch = table("time,A-mean,A-sd,A-q75,A-q5,A-q50,A-q25,A-q95\n0,5,1,6,1,4,3,9\n1,5,1,7,2,5,4,10\n");
    let page = Page::of(&scratch, "");
    let panel = page.panel("courses", "");
    assert_eq!(panel["y"]["label"], "A (median, 5–95%, 25–75%)");
    assert_eq!(
        ["low", "high", "inner"].map(|key| curve(panel, "A")[key].clone()),
        [json!([1, 2]), json!([9, 10]), json!([[[3, 4], [6, 7]]])]
    );
    scratch.run("report table.csv --plot plot.svg").ok();
    assert_eq!(scratch.read("plot.svg").matches("opacity=\"0.18\"").count(), 2);
}

#[test]
fn measures_get_histograms_from_their_rows_or_from_the_summary() {
    let rows = (1..=101).map(|run| {
        format!("{run},{},{}", run % 4, if run > 100 { f64::NAN } else { f64::from(run - 1) / 10.0 })
    });
    let page = Page::of(&table(lines("run,count,when", rows)), "");
    let bars = |name| points(page.panel("histograms", name), curve(page.panel("histograms", name), "runs"));
    assert_eq!(bars("count"), [(0.0, 25.0), (1.0, 26.0), (2.0, 25.0), (3.0, 25.0)]);
    assert_eq!(bars("when"), [1.0, 3.0, 5.0, 7.0, 9.0].map(|middle| (middle, 20.0)));
    assert_eq!(page.omissions("histograms"), "In 1 run, when is nan.");

    let scratch = table("a-mean,a-sd,a-n\n1,1,3\n");
    let histograms =
        json!([{"name": "a", "start": 0, "width": 2, "counts": [2, 1], "outside": 0, "missing": 0}]);
    let summary = json!({"family": "pdp", "result": {}, "runs": 3, "sets": 1, "histograms": histograms});
    scratch.write("summary.json", summary.to_string());
    let page = Page::of(&scratch, "--summary summary.json");
    assert_eq!(curve(page.panel("histograms", "a"), "runs")["y"], json!([2, 1]));
}

#[test]
fn the_summary_tells_measures_from_swept_values() {
    let scratch = table("dose,peak,area\n1,2,30\n2,4,60\n");
    scratch.run("report table.csv").fails(1, &["for one of measures its --summary"]);
    scratch.write(
        "summary.json",
        json!({"family": "reactions", "result": {}, "sets": 2, "measures": ["peak", "area"]}).to_string(),
    );
    let page = Page::of(&scratch, "--summary summary.json");
    let panel = page.panel("sweep", "area against dose");
    assert_eq!(
        (page.ids(), points(panel, curve(panel, "area"))),
        (vec!["sweep"], vec![(1.0, 30.0), (2.0, 60.0)])
    );
}

#[test]
fn sobol_indices_are_points_with_their_intervals() {
    let page = Page::of(
        &table(
            "output,parameter,first,first-ci,total,total-ci\ny,a,0.3,0.01,0.5,0.02\ny,b,0.4,0.03,0.6,0.04\n",
        ),
        "",
    );
    let panel = page.panel("sobol", "y");
    assert_eq!(panel["x"]["names"], json!(["a", "b"]));
    assert_eq!(["y", "sd"].map(|key| numbers(&curve(panel, "total")[key])), [[0.5, 0.6], [0.02, 0.04]]);
}
