//! The functions of a stochastic program that pick a formula by number: those of events,
//! time-dependent rates and reported values.

use std::collections::HashSet;

use serde::Serialize;

use super::interface::count_slots;
use super::plan::{Plan, Purpose};
use super::render::{list, parameters, store};
use crate::diagnostic::Result;
use crate::emit::names::comment;
use crate::emit::reactions::code::{Access, Code};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Event, Formula};

#[derive(Serialize)]
pub struct Switch {
    comment: &'static str,
    head: String,
    parameters: String,
    /// The parameters without names, for a function with no cases.
    types: String,
    shared: Vec<String>,
    cases: Vec<Case>,
    otherwise: &'static str,
}

#[derive(Serialize)]
struct Case {
    label: String,
    comment: String,
    /// The body, if it is one line.
    short: Option<String>,
    body: Vec<String>,
}

impl Case {
    fn new(label: impl ToString, about: &str, body: Vec<String>) -> Self {
        let short = (body.len() == 1).then(|| body[0].clone());
        Self { label: label.to_string(), comment: comment(about), short, body }
    }
}

/// `head` is the function's template line, result and name; `extra` its last parameters.
fn switch(comment: &'static str, head: &str, extra: &[(&str, &str)], cases: Vec<Case>) -> Switch {
    let all = || [("u32", "which"), ("const State&", "x")].into_iter().chain(extra.iter().copied());
    Switch {
        comment,
        head: head.to_owned(),
        parameters: all().map(|(kind, name)| format!("{kind} {name}")).collect::<Vec<_>>().join(", "),
        types: all().map(|(kind, _)| kind).collect::<Vec<_>>().join(", "),
        shared: Vec::new(),
        cases,
        otherwise: if head.contains(" void ") { "" } else { "return 0.0;" },
    }
}

pub fn all(plan: &Plan, code: &Code) -> Result<Vec<Switch>> {
    let (time, any_time) = (("double", "time"), ("Time", "time"));
    let for_events = |body: &dyn Fn(&Event) -> Result<Vec<String>>| -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for (number, event) in plan.quantities.network.events.iter().enumerate() {
            let about = format!("{}, {}", event.name, code.line(event.span));
            cases.extend(
                Some(body(event)?)
                    .filter(|body| !body.is_empty())
                    .map(|body| Case::new(number, &about, body)),
            );
        }
        Ok(cases)
    };
    let optional = |formula: &Option<Formula>| match formula {
        Some(Formula { expr, .. }) => {
            with_rules(code, [expr], [format!("return {};", code.number(expr, Access::Slots))])
        }
        None => Ok(Vec::new()),
    };
    let triggers = for_events(&|event| {
        let expr = &event.trigger.expr;
        with_rules(code, [expr], [format!("return {};", code.truth(expr, Access::Slots))])
    })?;
    Ok(vec![
        switch(
            "A rate that depends on time, at one time or over a range.",
            "template <class State, class Time>\nCF_INLINE Time timed_rate",
            &[any_time],
            timed_rates(plan, code),
        ),
        Switch {
            otherwise: "return false;",
            ..switch(
                "An event's trigger, at one time or over a range.",
                "template <class State, class Time>\nCF_INLINE Condition<Time> trigger",
                &[any_time],
                triggers,
            )
        },
        switch(
            "An event's delay.",
            "template <class State> CF_INLINE double delay",
            &[time],
            for_events(&|e| optional(&e.delay))?,
        ),
        switch(
            "An event's priority.",
            "template <class State> CF_INLINE double priority",
            &[time],
            for_events(&|e| optional(&e.priority))?,
        ),
        switch(
            "Works out all of an event's values, before any is assigned.",
            "template <class State> CF_INLINE void evaluate",
            &[time, ("double*", "values")],
            for_events(&|event| evaluate(code, event))?,
        ),
        switch(
            "Assigns them.",
            "template <class State> CF_INLINE void assign",
            &[time, ("const double*", "values")],
            for_events(&|event| assign(plan, code, event))?,
        ),
        observe(plan, code)?,
    ])
}

/// `statements`, after the rules that `exprs` need.
fn with_rules<'a>(
    code: &Code,
    exprs: impl IntoIterator<Item = &'a Expr>,
    statements: impl IntoIterator<Item = String>,
) -> Result<Vec<String>> {
    let mut lines = code.rule_locals(&code.quantities.reads(exprs), Access::Slots)?;
    lines.extend(statements);
    Ok(lines)
}

fn timed_rates(plan: &Plan, code: &Code) -> Vec<Case> {
    let bounds = plan.derived.iter().filter(|derived| derived.purpose == Purpose::Bound);
    let cases = bounds.map(|derived| {
        let arguments =
            list(&parameters(derived, code), |var| format!("x[{}]", code.slot(var)), Some("time"));
        Case::new(
            code.slot(derived.var),
            "",
            vec![format!("return {}({arguments});", code.name(derived.var))],
        )
    });
    cases.collect()
}

fn evaluate(code: &Code, event: &Event) -> Result<Vec<String>> {
    let values = || event.assignments.iter().map(|assignment| &assignment.value.expr);
    let statements = values()
        .enumerate()
        .map(|(i, value)| format!("values[{i}] = {};", code.number(value, Access::Slots)));
    with_rules(code, values(), statements.chain(["break;".to_owned()]))
}

fn assign(plan: &Plan, code: &Code, event: &Event) -> Result<Vec<String>> {
    let factors: Vec<_> = event.assignments.iter().flat_map(|assignment| &assignment.factor).collect();
    let mut statements = Vec::new();
    if !factors.is_empty() {
        // Read first, because the event may set a compartment too.
        let all: Vec<_> = factors.iter().map(|factor| code.number(factor, Access::Slots)).collect();
        statements.push(format!("const double factors[] = {{{}}};", all.join(", ")));
    }
    let mut places = 0..;
    for (i, assignment) in event.assignments.iter().enumerate() {
        let value = match assignment.factor.as_ref().and_then(|_| places.next()) {
            Some(place) => format!("values[{i}] * factors[{place}]"),
            None => format!("values[{i}]"),
        };
        statements.push(store(plan, code, assignment.target, &value));
    }
    with_rules(code, factors, statements.into_iter().chain(["break;".to_owned()]))
}

fn observe(plan: &Plan, code: &Code) -> Result<Switch> {
    let quantities = &plan.quantities;
    let slots = count_slots(plan);
    let vars: Vec<Var> = (0..plan.declared).map(Var).filter(|var| !slots.contains_key(var)).collect();
    // Rules that others read are worked out once, ahead of the switch.
    let shared = quantities.reads(vars.iter().filter_map(|&var| quantities.rule(var)).map(|rule| &rule.expr));
    let is_shared: HashSet<_> = shared.iter().collect();
    let cases = vars.iter().map(|var| {
        let value = match quantities.rule(*var) {
            Some(rule) if !is_shared.contains(var) => code.number(&rule.expr, Access::Slots),
            _ => code.number(&(*var).into(), Access::Slots),
        };
        let name = &quantities.network[*var].name;
        Case::new(var.0, if *name == value { "" } else { name }, vec![format!("return {value};")])
    });
    let about = "What --select can name besides the counts. It is reported, and never read by a run.";
    let head = "template <class State> CF_COLD double observe";
    Ok(Switch {
        shared: code.rule_locals(&shared, Access::Slots)?,
        ..switch(about, head, &[("double", "time")], cases.collect())
    })
}

/// An event's line in the table of flags.
pub fn flags(plan: &Plan, event: &Event) -> String {
    let all = [
        (event.initially, "STARTS_TRUE"),
        (event.persistent, "PERSISTENT"),
        (event.values_from_trigger_time, "EARLY_VALUES"),
        (event.priority.is_some(), "HAS_PRIORITY"),
        (plan.quantities.is_timed(&event.trigger.expr), "TIMED_TRIGGER"),
    ];
    let set: Vec<_> = all.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
    format!("{},  // {}", if set.is_empty() { "0".to_owned() } else { set.join(" | ") }, comment(&event.name))
}
