//! `--report`, `--plot` and `report`.

mod endings;
mod families;
pub mod fits;
pub mod handling;
mod labels;
mod large;
mod pages;
mod plots;
mod populations;
mod provenance;
mod saved;
mod shapes;

use serde_json::Value;

use crate::support::Scratch;

/// With `text` as `table.csv`.
fn table(text: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("table.csv", text);
    scratch
}

/// A header, and a line for each of `rows`.
fn lines(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    [header.to_owned()].into_iter().chain(rows).map(|line| line + "\n").collect()
}

/// The JSON that a page draws.
struct Page(Value);

impl Page {
    fn read(scratch: &Scratch, name: &str) -> Self {
        let page = scratch.read(name);
        let (_, rest) = page.split_once(r#"<script id="report" type="application/json">"#).unwrap();
        Self(serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap())
    }

    #[track_caller]
    fn of(scratch: &Scratch, options: &str) -> Self {
        assert_eq!(scratch.run(&format!("report table.csv {options}")).ok().stdout, "table.html\n");
        Self::read(scratch, "table.html")
    }

    fn ids(&self) -> Vec<&str> {
        list(&self.0["figures"]).map(|figure| figure["id"].as_str().unwrap()).collect()
    }

    #[track_caller]
    fn figure(&self, id: &str) -> &Value {
        list(&self.0["figures"]).find(|figure| figure["id"] == id).expect(id)
    }

    #[track_caller]
    fn panel(&self, id: &str, name: &str) -> &Value {
        named(&self.figure(id)["panels"], name)
    }

    fn omissions(&self, id: &str) -> String {
        list(&self.figure(id)["omissions"]).map(|note| note.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }
}

fn list(values: &Value) -> impl Iterator<Item = &Value> {
    values.as_array().unwrap().iter()
}

#[track_caller]
fn named<'a>(values: &'a Value, name: &str) -> &'a Value {
    list(values).find(|value| value["name"] == name).expect(name)
}

/// Null is NaN.
fn numbers(values: &Value) -> Vec<f64> {
    list(values).map(|value| value.as_f64().unwrap_or(f64::NAN)).collect()
}

/// The first curve of a series.
#[track_caller]
fn curve<'a>(panel: &'a Value, series: &str) -> &'a Value {
    &named(&panel["series"], series)["curves"][0]
}

fn points(panel: &Value, curve: &Value) -> Vec<(f64, f64)> {
    numbers(&panel["xs"][curve["x"].as_u64().unwrap() as usize])
        .into_iter()
        .zip(numbers(&curve["y"]))
        .collect()
}

/// The height at `x` of the line that is drawn through some points.
#[track_caller]
fn drawn_at(points: &[(f64, f64)], x: f64) -> f64 {
    let next = points.partition_point(|point| point.0 < x);
    if points[next].0 == x {
        return points[next].1;
    }
    let (from, to) = (points[next - 1], points[next]);
    from.1 + (to.1 - from.1) * (x - from.0) / (to.0 - from.0)
}
