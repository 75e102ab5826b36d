use super::*;
use crate::model::expr::Var;
use crate::model::measures::Reduction;

/// Each name has its place in this list as its value.
const NAMES: [&str; 8] = ["zero", "order", "[S]", "r1.k", "X{1,8..20}@*@101", "cell.v[2]", "59", "X@2"];

struct Listed;

impl Vocabulary for Listed {
    fn value(&mut self, name: Text) -> Parsed {
        let place = NAMES.iter().position(|&known| known == name.text);
        place.map_or_else(|| unknown(name, NAMES), |place| Ok(Var(place).into()))
    }

    fn functions(&self) -> &[&str] {
        &["count"]
    }

    fn call(&mut self, _name: Text, arguments: &[Text]) -> Option<Parsed> {
        Some(Ok(Expr::Number(arguments.len() as f64)))
    }
}

fn value(text: &str) -> f64 {
    formula(Text::new(text, 0), &mut Listed).unwrap().value(&|var| var.0 as f64)
}

#[test]
fn formulas_take_the_selectors_of_every_family() {
    let cases = [
        ("[S]*r1.k^2 - -2^2", 22.0),
        ("X{1,8..20}@*@101*cell.v[2]+\"59\"", 26.0),
        ("X@2*2 % 5", 4.0),
        ("zero or order and [S]>=2", 1.0),
        ("count(cell, max(x, y) > 1) + count()", 2.0),
        ("if(not(zero), pow(2, 3), 1e-3)", 8.0),
    ];
    for (text, expected) in cases {
        assert_eq!(value(text), expected, "{text}");
    }
    assert_eq!(
        Vec::from_iter(split("a, b=max(c,d),X{1,2},\"e,f\"")),
        ["a", "b=max(c,d)", "X{1,2}", "\"e,f\""]
    );
}

#[test]
fn measures_share_their_reductions() {
    let items = ["peak=max([S])", "swing = peak-min([S])", "either=max(max([S]), first(order<=2))"];
    let measures = measures::read(&items.map(String::from), &mut Listed).unwrap();
    let reductions = Vec::from_iter(measures.reduced.iter().map(|reduced| reduced.reduction));
    assert_eq!(reductions, [Reduction::Max, Reduction::Min, Reduction::First]);
    let values = measures.columns.iter().map(|column| column.1.value(&|var| [5.0, 2.0, 7.0][var.0]));
    assert_eq!(Vec::from_iter(values), [5.0, 3.0, 7.0]);
}

#[test]
fn a_fault_is_shown_at_its_place() {
    let cases = [
        ("a=max(1+ordre)", "ordre", "the model has no `ordre`", Some("order")),
        ("a=acu(order)", "acu", "`acu` is not a supported function", Some("auc")),
        ("a=abs(order)", "order", "a measure is one number for a whole run, and `order` is not", None),
        ("a=max(sqr(order))", "sqr", "`sqr` is not a supported function", Some("sqrt")),
        ("a=first(order = 1)", "=", "expected an operator", None),
        ("a=first(0<order<1)", "<", "comparisons cannot be chained", None),
        ("a=first(order)", "order", "this is a number, and not a condition", None),
        ("a=max(max(order)-order)", "max", "`max` needs at least 2 values here", None),
        ("a=first(order<auc(order))", "auc", "`auc` is known only once a run has ended", None),
        ("a=auc(order", "", "expected `)`", None),
        ("max(order)", "max(order)", "a measure needs a name", None),
    ];
    for (item, place, message, suggestion) in cases {
        let failure = measures::read(&[item.to_owned()], &mut Listed).unwrap_err();
        let fault = &failure.diagnostics()[0];
        let span = fault.labels[0].0;
        let found =
            (&item[span.start..span.end], &fault.message[..], fault.suggestions.first().map(|s| &s[..]));
        assert_eq!(found, (place, message, suggestion));
    }
}
