//! The report of a fit.

use serde_json::{Value, json};

use super::{Page, list, numbers};
use crate::support::{Browser, Model, Scratch};

/// The tiles of one gallery in the report of the folder `fit`.
#[track_caller]
pub fn gallery(scratch: &Scratch, id: &str) -> Value {
    let page = Page::read(scratch, "fit/report.html").0;
    list(&page["fit"]["galleries"]).find(|gallery| gallery["id"] == id).expect(id)["tiles"].clone()
}

/// Opens the report of the folder `fit`, and gives its galleries. Every tile must have drawn marks, with no error and no
/// request.
#[track_caller]
pub fn show(browser: &mut Browser, scratch: &Scratch, name: &str) -> Vec<String> {
    browser.visit_file(&scratch.path("fit/report.html"));
    let found = browser.evaluate(
        "await until(() => document.body.ariaBusy === 'false');
        const all = (selector) => [...document.querySelectorAll(selector)];
        return [all('.tile').filter((tile) => !tile.querySelector('.js-line, .point')).length, all('.gallery').map(({ id }) => id)];",
    );
    browser.assert_quiet();
    browser.screenshot(&format!("fit-{name}"));
    assert_eq!(found[0], 0, "some tiles are empty");
    list(&found[1]).map(|id| id.as_str().unwrap().replace("gallery-", "")).collect()
}

/// The names of a tile's series.
fn series(tile: &Value) -> Vec<&str> {
    list(&tile["series"]).map(|series| series["name"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "slow"]
fn a_fit_shows_courses_and_doses_however_many_conditions_it_has() {
    let model =
        Model::default().species("A", 1.0).parameter("k", 1.0).parameter("dose", 1.0).parameter("gain", 1.0);
    let scratch = Scratch::with(model.reaction("decay", "A -> ", "(times k dose A)").xml());
    // `A` has a hundred courses, and `B` twelve doses at one time. The errors alternate in sign.
    let mut table = "time,dose,A,B=gain*A\n".to_owned();
    for (dose, time) in (1..=100).flat_map(|dose| (1..=5).map(move |time| (f64::from(dose) / 50.0, time))) {
        table += &format!(
            "{time},{dose},{},\n",
            (-0.5 * dose * f64::from(time)).exp() + 0.01 * (-1f64).powi(time)
        );
    }
    for (power, dose) in (0..11).map(|power| 0.01 * 2f64.powi(power)).chain([0.0]).enumerate() {
        table += &format!("2,{dose},,{}\n", 3.0 * (-dose).exp() + 0.05 * (-1f64).powi(power as i32));
    }
    scratch.write("data.csv", table);
    scratch
        .run("fit model.xml --data data.csv --estimate k=0.01:10:log,gain=0:2.9 --starts 4 --seed 1 -o fit")
        .ok();

    let tiles = gallery(&scratch, "fit");
    assert_eq!(
        (list(&tiles).count(), series(&tiles[0])[..2].to_vec()),
        (21, vec!["dose = 0.02", "dose = 0.04"])
    );
    let page = Page::read(&scratch, "fit/report.html").0;
    let k: f64 = page["fit"]["estimates"][1][1].as_str().unwrap().parse().unwrap();
    assert!(
        (k - 0.5).abs() < 0.01 && page["fit"]["estimates"][2][3] == "at the upper bound",
        "{}",
        page["fit"]["estimates"]
    );
    // The one tile of `B` comes before most of those of `A`.
    let line = &tiles[20]["series"][4]["curves"][0];
    let times = numbers(&tiles[20]["xs"][line["x"].as_u64().unwrap() as usize]);
    assert!(times.len() > 100 && (times[0], times[times.len() - 1]) == (0.0, 5.0));
    assert!(
        times
            .iter()
            .zip(numbers(&line["y"]))
            .all(|(time, value)| (value - (-2.0 * k * time).exp()).abs() < 1e-4)
    );
    assert_eq!(
        (&tiles[6]["x"]["label"], &tiles[6]["x"]["log"]),
        (&json!("dose (0 is drawn at 0.001)"), &json!(true))
    );

    let Some(browser) = &mut Browser::open() else { return };
    assert_eq!(show(browser, &scratch, "conditions")[..4], ["fit", "residuals", "starts", "parameters"]);
    let wanted = ["Data and fit: A", "dose = 0.02", "dose = 0.1"];
    super::handling::assert_saves(browser, "#gallery-fit .tile", "model-fit-A.svg", &wanted);
    let shown = browser.evaluate(
        "const gallery = part('gallery-fit');
        const one = (selector) => gallery.querySelector(selector);
        const drawn = async () => {
            await until(() => gallery.ariaBusy === 'false');
            return [one('.place').textContent, gallery.querySelectorAll('.tile .main-svg:first-child').length];
        };
        one('.next').click();
        const second = await drawn();
        Object.assign(one('input[type=search]'), { value: '1.98' }).dispatchEvent(new Event('input'));
        return [second, await drawn()];",
    );
    assert_eq!(shown, json!([["13 to 21 of 21", 9], ["1 to 1 of 1", 1]]));

    // Names stay text wherever the page shows them.
    let markup = r#"<img src=x onerror=alert(1)>%{y}<a href=\"//x\">"#.replace('<', "\\u003c");
    let page = scratch.read("fit/report.html");
    let (data, rest) = page.split_once("</script>").unwrap();
    let renamed = ["B", "gain", "dose = 0.02"]
        .iter()
        .fold(data.to_owned(), |data, name| data.replace(&format!("\"{name}\""), &format!("\"{markup}\"")));
    scratch.write("fit/report.html", format!("{renamed}</script>{rest}"));
    show(browser, &scratch, "markup");
    let found = browser.evaluate("return [part('figures').querySelectorAll('img, a[href], a[*|href]').length, part('estimates').textContent];");
    assert!(found[0] == 0 && found[1].as_str().unwrap().contains("<img src=x"), "{found}");
}
