//! Tables too large to show whole. What is shown is true, and the page says that it is not all.

use super::{Page, curve, drawn_at, lines, list, numbers, points, table};

#[test]
fn a_long_course_keeps_its_spikes_its_gaps_and_its_zeros() {
    let value = |step: u32| match step {
        31_337 => 1000.0,
        45_678 => -1000.0,
        55_555 => f64::NAN,
        _ => f64::from(step * 7 % 13),
    };
    let page =
        Page::of(&table(lines("step,A", (0..=60_000).map(|step| format!("{step},{}", value(step))))), "");
    let panel = page.panel("courses", "");
    let kept = points(panel, curve(panel, "A"));
    assert!(kept.len() < 10_000 && page.omissions("courses").contains("Of each 32 values"));
    assert!(kept.iter().all(|&(x, y)| y == value(x as u32) || x == 55_555.0));
    assert!(
        [0, 31_337, 45_678, 55_555, 60_000]
            .iter()
            .all(|&step| kept.iter().any(|point| point.0 == f64::from(step)))
    );

    let rows = (0..=60_000)
        .filter(|step| step % 20_000 == 5 || *step == 60_000)
        .map(|step| format!("{step},,n,a,9"));
    let scratch = table(lines(
        "step,environment,membrane,object,count",
        ["1,,n,a,1".to_owned()].into_iter().chain(rows),
    ));
    scratch.write("summary.json", r#"{"family": "spiking", "every": 1, "result": {"steps": 60000}}"#);
    let page = Page::of(&scratch, "--summary summary.json");
    let panel = page.panel("courses", "");
    let kept = points(panel, curve(panel, "n"));
    assert_eq!([100.0, 19_900.0, 20_005.0, 20_100.0].map(|step| drawn_at(&kept, step)), [0.0, 0.0, 9.0, 0.0]);
    let cells = numbers(&page.panel("raster", "")["cells"][0]);
    assert_eq!(cells.iter().filter(|cell| **cell == 9.0).count(), 4);
    assert!(
        cells.len() <= 512 && page.omissions("raster").contains("greatest value among 128 reported steps")
    );
}

#[test]
fn a_large_grid_stays_a_grid_and_its_courses_are_spread() {
    let rows = (0..512 * 300).map(|set| format!("{},{},1,{set}", set / 512, set % 512));
    let page = Page::of(&table(lines("a,b,time,A", rows)), "");
    let map = page.panel("sweep", "A");
    let middles = |edges| {
        numbers(&map[edges]).windows(2).map(|pair| ((pair[0] + pair[1]) / 2.0).round()).collect::<Vec<_>>()
    };
    let (a, b) = (middles("x_edges"), middles("y_edges"));
    for (row, b) in list(&map["cells"]).zip(&b) {
        assert_eq!(numbers(row), a.iter().map(|a| 512.0 * a + b).collect::<Vec<_>>());
    }
    assert!(a.len() >= 150 && b.len() >= 128, "{} by {}", a.len(), b.len());
    assert!(
        page.omissions("sweep").contains(&format!("Only {} of 153600 parameter sets", a.len() * b.len()))
    );

    let sets: Vec<_> = list(&page.panel("courses", "A")["series"])
        .map(|set| numbers(&set["curves"][0]["y"])[0] as u32)
        .collect();
    assert!(page.omissions("courses").contains("Only 100 of 153600"));
    assert!((0..5).all(|part| sets.iter().any(|set| set / 512 / 60 == part)
        && sets.iter().any(|set| set % 512 / 103 == part)));
}

#[test]
fn too_many_columns_are_named_as_such_and_can_be_selected() {
    let cells = |cell: fn(usize) -> String| (0..5000).map(cell).collect::<Vec<_>>().join(",");
    let scratch = table(format!(
        "time,{}\n0,{}\n",
        cells(|column| format!("S{column}")),
        cells(|column| column.to_string())
    ));
    assert!(Page::of(&scratch, "").omissions("courses").contains("first 4096 columns"));
    let page = Page::of(&scratch, "--select S4999");
    assert_eq!(
        (numbers(&curve(page.panel("courses", ""), "S4999")["y"]), &page.omissions("courses")[..]),
        (vec![4999.0], "")
    );
}
