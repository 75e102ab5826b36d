//! Saving, zooming and hovering over a page's figures, in both browsers.

use base64::prelude::{BASE64_STANDARD, Engine};
use roxmltree::Document;
use serde_json::json;

use super::labels::{VALLEYS, grid};
use super::pages::{after, open};
use super::plots::texts;
use super::{lines, numbers};
use crate::support::{Browser, Ongoing, Scratch};

#[test]
#[ignore = "slow"]
fn figures_are_saved_whole_and_keep_their_zoom_in_chromium() {
    Browser::open().iter_mut().for_each(handle);
}

#[test]
#[ignore = "slow"]
fn figures_are_saved_whole_and_keep_their_zoom_in_firefox() {
    Browser::firefox().iter_mut().for_each(handle);
}

fn handle(browser: &mut Browser) {
    environments(browser);
    heat_map(browser);
    zoom(browser);
    view(browser);
}

/// Clicks the button in `figure` that saves it in `format`, and gives the name and the bytes of the download.
pub fn save(browser: &mut Browser, figure: &str, format: &str) -> (String, Vec<u8>) {
    browser.evaluate(
        "const download = (document.download = {});
        URL.createObjectURL = (file) => ((download.file = file), '');
        HTMLAnchorElement.prototype.click = function () { download.name = this.download; };",
    );
    browser.click(&format!("{figure} .save-{format}"));
    let download = browser.evaluate(
        "await until(() => document.download.name);
        const reader = new FileReader();
        reader.readAsDataURL(document.download.file);
        await until(() => reader.result);
        return [document.download.name, reader.result.split(',')[1]];",
    );
    let [name, bytes] = [0, 1].map(|at| download[at].as_str().unwrap());
    let bytes = BASE64_STANDARD.decode(bytes).unwrap();
    if let Some(folder) = std::env::var_os("CYTOFORGE_TEST_SCREENSHOTS") {
        let prefix = if browser.is_firefox { "firefox-" } else { "" };
        std::fs::write(std::path::Path::new(&folder).join(format!("{prefix}{name}")), &bytes).unwrap();
    }
    (name.to_owned(), bytes)
}

/// The figure is saved as SVG with this name and these texts. Gives all its texts.
#[track_caller]
pub fn assert_saves(browser: &mut Browser, figure: &str, name: &str, wanted: &[&str]) -> Vec<String> {
    let (own_name, bytes) = save(browser, figure, "svg");
    let svg = Document::parse(std::str::from_utf8(&bytes).unwrap()).unwrap();
    let whole = |node: roxmltree::Node| {
        node.descendants().filter(|part| part.is_text()).filter_map(|part| part.text()).collect()
    };
    let words: Vec<String> = texts(&svg).map(whole).collect();
    assert_eq!(own_name, name);
    assert!(wanted.iter().all(|one| words.iter().any(|word| word == one)), "{wanted:?} in {words:?}");
    words
}

fn environments(browser: &mut Browser) {
    const FIGURE: &str = "#figure-courses";
    open(browser, VALLEYS, "--time-unit years=7");
    let colours = "all('.js-line').map((line) => line.style.stroke)";
    let east = after(browser, "courses", "", colours);
    assert_eq!(
        after(browser, "courses", "enter('select', 'west', 'change')", colours),
        json!([east[1], east[2]])
    );
    let wanted = ["Objects: environment west", "table.csv", "Hare@m", "Lynx@m", "time (years)"];
    assert_saves(browser, FIGURE, "table-courses-environment-west.svg", &wanted);

    let (name, bytes) = save(browser, FIGURE, "png");
    let image = tiny_skia::Pixmap::decode_png(&bytes).unwrap();
    let has = |colour: &serde_json::Value| {
        let css = |pixel: &tiny_skia::PremultipliedColorU8| [pixel.red(), pixel.green(), pixel.blue()];
        let parts = colour.as_str().unwrap().split(|letter: char| !letter.is_ascii_digit());
        let colour = Vec::from_iter(parts.filter_map(|part| part.parse::<u8>().ok()));
        image.pixels().iter().step_by(7).any(|pixel| css(pixel)[..] == colour)
    };
    assert_eq!(
        (&name[..], [0, 1, 2].map(|at| has(&east[at]))),
        ("table-courses-environment-west.png", [false, true, true])
    );
    assert!(image.width() > 2000 && image.pixel(0, 0).unwrap().alpha() == 255);

    let split = "enter('select', 'east', 'change'); one('.apart').click()";
    let tops = numbers(&after(
        browser,
        "courses",
        split,
        "['', 2, 3].map((n) => one('.plot').layout[`yaxis${n}`].range[1])",
    ));
    assert!(
        tops.iter().zip([9000.0, 90.0, 5.0]).all(|(&top, most)| most <= top && top < 1.2 * most),
        "{tops:?}"
    );
    browser.screenshot("a-panel-each");
    assert_saves(browser, FIGURE, "table-courses-environment-east.svg", &["Grass@m: count", "Lynx@m: count"]);
    browser.assert_quiet();
}

fn heat_map(browser: &mut Browser) {
    open(browser, &grid(), "");
    assert_eq!(
        after(browser, "sweep", "", "[texts('.xtick text'), texts('.ytick text')]"),
        json!([["0.15", "0.3", "0.45", "0.6"], ["3", "9", "27", "81"]])
    );
    for (mark, expected) in [(2, ["dose 0.45", "K 9", "100"]), (1, ["dose 0.15", "K 81", "32"])] {
        let place = browser.centre(&format!("#figure-sweep .scatterlayer .trace:nth-child({mark}) .point"));
        browser.drag(place, place);
        let shown = format!("await until(() => texts('.hovertext .line')[0] === '{}')", expected[0]);
        assert_eq!(after(browser, "sweep", &shown, "texts('.hovertext .line')"), json!(expected));
    }
    browser.screenshot("heat-map");
    let key = ["Sweep, at time 30: A", "dose", "K", "A", "▲ 100", "▼ 32"];
    assert_saves(browser, "#figure-sweep", "table-sweep-A.svg", &key);
    save(browser, "#figure-sweep", "png");
    browser.assert_quiet();
}

fn zoom(browser: &mut Browser) {
    let rows = (0..=100).map(|time| format!("{time},{},{}", 10f64.powf(f64::from(time) / 25.0), 50 + time));
    open(browser, &lines("time,A,B", rows), "");
    let ranges = "((layout) => [layout.xaxis.range, layout.yaxis.range.map((end) => (layout.yaxis.type === 'log' ? 10 ** end : end))])
        (one('.plot').layout).flat().map((end) => Number(end.toPrecision(6)))";
    let whole = after(browser, "courses", "one('.log').click()", ranges);
    let (x, y) = browser.centre("#figure-courses .nsewdrag");
    browser.drag((x - 60, y - 20), (x + 60, y + 8));
    let zoomed =
        after(browser, "courses", "await until(() => one('.plot').layout.xaxis.range[0] > 0)", ranges);
    let [left, right, low, high] = numbers(&zoomed)[..] else { panic!("{zoomed}") };
    assert!(40.0 < left && right < 60.0 && high < 3.0 * low, "{zoomed}");
    let ticks = after(browser, "courses", "", "texts('.ytick text').map(Number)");
    assert!(numbers(&ticks).iter().filter(|tick| (low..=high).contains(tick)).count() >= 3, "{ticks}");
    browser.screenshot("zoomed");
    for toggle in [".legend label:last-child input", ".log", ".legend label:last-child input", ".log"] {
        browser.click(&format!("#figure-courses {toggle}"));
        assert_eq!(after(browser, "courses", "", ranges), zoomed, "{toggle}");
    }
    let reset =
        "one('[data-title=Autoscale]').click(); await until(() => one('.plot').layout.xaxis.range[0] <= 0)";
    assert_eq!(after(browser, "courses", reset, ranges), whole);
}

fn view(browser: &mut Browser) {
    let scratch = Scratch::example("enzyme").0;
    let command = "watch enzyme.xml --method ssa --end 120 --time-unit min -o table.csv --view --port 0";
    let mut watch = Ongoing::start(&mut scratch.quick_command(command));
    let said = watch.until("the view is at http://127.0.0.1:");
    browser.visit(said.split_whitespace().last().unwrap());
    browser.evaluate("await until(() => part('figure-courses')?.ariaBusy === 'false')");
    let wanted = ["Time courses", "enzyme.xml", "time (min)", "ES"];
    assert_saves(browser, "#figure-courses", "enzyme-courses.svg", &wanted);
    let (name, bytes) = save(browser, "#figure-courses", "png");
    assert!(name == "enzyme-courses.png" && tiny_skia::Pixmap::decode_png(&bytes).is_ok());
    assert_eq!(browser.errors, [""; 0]);
    watch.interrupt();
}
