//! Reports in headless Chromium.

use serde_json::{Value, json};

use super::{lines, table};
use crate::support::{Browser, Scratch};

/// Opens a page. Every figure must have drawn its marks, with no error and no request.
#[track_caller]
pub fn show(browser: &mut Browser, scratch: &Scratch, name: &str) {
    browser.visit_file(&scratch.path(name));
    let marks = browser.evaluate(
        "await until(() => document.body.ariaBusy === 'false');
        return JSON.parse(part('report').textContent).figures.map(({ id }) =>
            part(`figure-${id}`).querySelectorAll('.js-line, .point, .hm image').length);",
    );
    browser.assert_quiet();
    assert!(!marks[0].is_null() && super::list(&marks).all(|marks| marks != 0), "{marks}");
}

/// Does something to a figure, in which `one` and `all` find elements, and gives a value once it is drawn again.
#[track_caller]
pub fn after(browser: &mut Browser, id: &str, action: &str, value: &str) -> Value {
    let value = browser.evaluate(&format!(
        "const figure = part('figure-{id}');
        const one = (selector) => figure.querySelector(selector);
        const all = (selector) => [...figure.querySelectorAll(selector)];
        const texts = (selector) => all(selector).map((element) => element.textContent);
        const enter = (selector, value, event) => Object.assign(one(selector), {{ value }}).dispatchEvent(new Event(event));
        {action};
        await until(() => figure.ariaBusy === 'false');
        return {value};"
    ));
    browser.assert_quiet();
    value
}

pub fn open(browser: &mut Browser, text: &str, options: &str) {
    let scratch = table(text);
    scratch.run(&format!("report table.csv {options}")).ok();
    show(browser, &scratch, "table.html");
}

#[test]
#[ignore = "slow"]
fn pages_draw_and_their_controls_work() {
    let Some(browser) = &mut Browser::open() else { return };
    courses(browser);
    maps(browser);
    markup(browser);
    source(browser);
}

fn courses(browser: &mut Browser) {
    open(
        browser,
        "time,A-mean,A-sd,B-mean,B-sd\n0,1,2,5,1\n1,10,1,6,1\n2,0,0,nan,nan\n3,100,1,7,1\n4,1000,1,8,1\n",
        "",
    );
    let mut after = |action, value| after(browser, "courses", action, value);
    let drawn = "[all('.js-line').length, all('.js-fill').length]";
    assert_eq!(after("", drawn), json!([3, 2]), "B breaks at its nan");
    assert_eq!(after("all('.legend input')[1].click()", drawn), json!([1, 1]));
    assert_eq!(after("one('.log').click()", drawn), json!([2, 1]), "A breaks at its zero");
    assert_eq!(after("", "texts('.ytick text').slice(0, 3)"), json!(["1", "10", "100"]));
    let notes = after("", "one('.notes').textContent");
    assert!(
        ["Only 1 of 2 series", "left blank: 1 in all"]
            .iter()
            .all(|words| notes.as_str().unwrap().contains(words)),
        "{notes}"
    );
    assert_eq!(after("one('.log').click(); all('.legend input')[1].click()", drawn), json!([3, 2]));
}

fn maps(browser: &mut Browser) {
    open(
        browser,
        &lines("a,b,time,A,B", (0..9).map(|set| format!("{},{},1,{set},1e{set}", set / 3, set % 3))),
        "",
    );
    let mut after = |action, value| after(browser, "sweep", action, value);
    assert_eq!(after("", "one('.plot').data[0].z[0]"), json!([0, 3, 6]));
    assert_eq!(after("one('.log').click()", "one('.plot').data[0].z[0][0]"), Value::Null);
    assert_eq!(after("enter('select', 'B', 'change')", "one('.plot').data[0].z[1]"), json!([1, 4, 7]));
    assert_eq!(after("", "texts('.cbaxis text').slice(0, 3)"), json!(["▼ 1", "10", "100"]));
}

fn markup(browser: &mut Browser) {
    let names = ["</script><img src=x>", "<b>%{x}</b> &lt; <br>", "<a href='//b'>$x$</a>"];
    let quoted = names.map(|name| format!("\"{name}\""));
    open(browser, &format!("{},time,{},{}\n1,0,1,2\n2,0,3,9\n", quoted[1], quoted[0], quoted[2]), "");
    assert_eq!(
        after(browser, "sweep", "", "[texts('.xtitle'), texts('.legend label')]"),
        json!([[names[1]], [names[0], names[2]]])
    );
    let hover = "Plotly.Fx.hover(one('.plot'), [{ curveNumber: 1, pointNumber: 0 }]); await until(() => one('.hovertext'))";
    assert_eq!(
        after(browser, "sweep", hover, "texts('.hovertext .line')"),
        json!([names[2], format!("{} 1", names[1]), "2"])
    );
    let titles = "[...texts('.ytitle'), ...texts('.cbtitle'), ...texts('option')]";
    assert_eq!(after(browser, "courses", "", titles), json!([names[0], names[1], names[0], names[2]]));
    assert_eq!(
        browser.evaluate("return document.querySelectorAll('img, b, a[href], .plot text a').length"),
        0
    );

    open(
        browser,
        &lines("step,environment,membrane,object,count", quoted.map(|name| format!("0,,{name},a,1"))),
        "",
    );
    assert_eq!(after(browser, "raster", "", "texts('.ytick text')"), json!([names[0], names[2], names[1]]));
}

fn source(browser: &mut Browser) {
    let scratch = table("time,S\n0,1\n1,2\n");
    scratch.run("example enzyme").ok();
    scratch.run("generate enzyme.xml -o program").ok();
    let edited = scratch.read("program/model.cu") + "/* </pre><img src=x> */ \"<b>\"\n";
    scratch.write("program/model.cu", &edited);
    scratch.run("report table.csv --model program").ok();
    show(browser, &scratch, "table.html");
    let last = "[part('source').textContent, ...['comment', 'literal'].map((kind) => [...document.getElementsByClassName(kind)].pop().textContent)]";
    assert_eq!(
        browser.evaluate(&format!("return {last}")),
        json!([edited, "/* </pre><img src=x> */", "\"<b>\""])
    );
    let choose = "part('file').value = 'common/target.cuh'; part('file').dispatchEvent(new Event('change'));";
    assert_eq!(
        browser.evaluate(&format!("{choose} return part('source').textContent")),
        scratch.read("program/common/target.cuh")
    );
    let page = scratch.read("table.html");
    assert!(
        page.contains("Plotly, Inc.")
            && page.contains("Bundled license information")
            && !page.contains("MathJax.loader")
    );
}

#[test]
#[ignore = "slow"]
fn a_thousand_series_of_a_thousand_rows_open_whole_and_more_stay_bounded() {
    let Some(browser) = &mut Browser::open() else { return };
    let text = |rows: u32| {
        let cells = |cell: &dyn Fn(u32) -> String| (0..1000).map(cell).collect::<Vec<_>>().join(",");
        let value =
            |row: u32, series: u32| f64::from(series) + (f64::from(row) / 40.0 + f64::from(series)).sin();
        let rows = (0..rows).map(|row| format!("{row},{}", cells(&|series| value(row, series).to_string())));
        lines(&format!("time,{}", cells(&|series| format!("S{series}"))), rows)
    };
    open(browser, &text(1001), "");
    browser.screenshot("thousand");
    let drawn = "[all('.js-line').length, one('.notes').textContent.trim()]";
    assert_eq!(after(browser, "courses", "", drawn), json!([20, "Only 20 of 1000 series are on."]));
    assert_eq!(after(browser, "courses", "one('.all').click()", drawn), json!([1000, ""]));
    let narrow = "one('.none').click(); enter('[type=search]', 's99', 'input'); one('.all').click()";
    assert_eq!(after(browser, "courses", narrow, drawn)[0], 11);

    let scratch = table(text(3000));
    let page = super::Page::of(&scratch, "");
    assert!(page.omissions("courses").contains("first, last, least and greatest"));
    assert!(scratch.read("table.html").len() < 25_000_000);
}
