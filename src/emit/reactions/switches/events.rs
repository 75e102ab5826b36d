//! The emitted functions and tables for events.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::event_shapes::Shapes;
use super::{Case, DataTable, SwitchFunction, flags, with_rules};
use crate::diagnostic::Result;
use crate::emit::names::comment;
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::event_targets;
use crate::emit::reactions::quantities::{Kind, Quantities};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Event, Formula};

/// Up to this many events, each has its own case in each function.
const MAX_PLAIN_EVENTS: usize = 32;

const TIME: (&str, &str) = ("double", "time");
const RANDOM: (&str, &str) = ("Random&", "random");

/// Gives the statement that puts a value into a variable's slot, from the C++ for the slot and for the value.
type Store<'a> = &'a dyn Fn(Var, &str, &str) -> String;

/// How an event's assignments name their slots.
#[derive(Clone, Copy, PartialEq)]
enum Slots {
    Named,
    /// By their rows in `table_slots`.
    InTable,
}

#[derive(Serialize)]
pub struct EventTable {
    count: usize,
    assignments: usize,
    has_priorities: bool,
    flags: Vec<String>,
}

pub fn events(code: &Code, store: Store) -> Result<Vec<SwitchFunction>> {
    let empty = |about, head, extra| SwitchFunction::new(about, head, extra, Vec::new());
    let functions = [
        empty(
            "An event's trigger, at one time or over a range.",
            "template <class State, class Time>\nCF_INLINE Condition<Time> trigger",
            &[("Time", "time")][..],
        ),
        empty(
            "An event's delay.",
            "template <class State, class Random>\nCF_INLINE double delay",
            &[TIME, RANDOM],
        ),
        empty(
            "An event's priority.",
            "template <class State, class Random>\nCF_INLINE double priority",
            &[TIME, RANDOM],
        ),
        empty(
            "Evaluates all of an event's values, before any is assigned.",
            "template <class State, class Random>\nCF_INLINE void evaluate",
            &[TIME, RANDOM, ("double*", "values")],
        ),
        empty(
            "Assigns the values that `evaluate` gave.",
            "template <class State>\nCF_INLINE void assign",
            &[TIME, ("const double*", "values")],
        ),
    ];
    let mut functions = match code.quantities.network.triggered_events().len() <= MAX_PLAIN_EVENTS {
        true => by_event(code, store, functions),
        false => by_shape(code, store, functions),
    }?;
    functions.extend(changes(code, store)?);
    Ok(functions)
}

/// The function that executes the scheduled events, if there are any.
fn changes(code: &Code, store: Store) -> Result<Option<SwitchFunction>> {
    let mut cases = Vec::new();
    for (number, event) in code.quantities.network.scheduled_events().iter().enumerate() {
        let values = event.assignments.iter().map(|assignment| &assignment.value.expr);
        let printed = Vec::from_iter(values.clone().map(|value| code.number(value, Access::Slots)));
        let evaluation = format!("const double values[] = {{{}}};", printed.join(", "));
        let statements = std::iter::once(evaluation).chain(stores(code, event, store, Slots::Named));
        let target = event.name.split('=').next().unwrap_or_default();
        let body = with_rules(code, values.chain(factors(event)), statements)?;
        cases.push(Case::new(number, &format!("a change of {target}"), body));
    }
    let function = SwitchFunction::new(
        "Makes a scheduled change: one of the `at` option, or an experiment's later conditions. Its time and its `numbers` are data.",
        "template <class State, class Random>\nCF_INLINE void assign_change",
        &[TIME, RANDOM, ("const double*", "numbers")],
        cases,
    );
    Ok((!function.cases.is_empty()).then_some(SwitchFunction { definitions: &["CF_CHANGES"], ..function }))
}

fn about(code: &Code, event: &Event) -> String {
    format!("{}, {}", event.name, code.line(event.span))
}

fn by_event(code: &Code, store: Store, mut functions: [SwitchFunction; 5]) -> Result<Vec<SwitchFunction>> {
    let optional = |formula: &Option<Formula>| match formula {
        Some(Formula { expr, .. }) => {
            with_rules(code, [expr], [format!("return {};", code.number(expr, Access::Slots))])
        }
        None => Ok(Vec::new()),
    };
    for (number, event) in code.quantities.network.triggered_events().iter().enumerate() {
        let trigger = &event.trigger.expr;
        let bodies = [
            with_rules(code, [trigger], [format!("return {};", code.truth(trigger, Access::Slots))])?,
            optional(&event.delay)?,
            optional(&event.priority)?,
            evaluate(code, event)?,
            assign(code, event, store, Slots::Named)?,
        ];
        for (function, body) in functions.iter_mut().zip(bodies).filter(|(_, body)| !body.is_empty()) {
            function.cases.push(Case::new(number, &about(code, event), body));
        }
    }
    Ok(functions.into())
}

fn by_shape(code: &Code, store: Store, functions: [SwitchFunction; 5]) -> Result<Vec<SwitchFunction>> {
    let ([trigger, delay, mut priority, evaluate, assign], events) =
        (functions, code.quantities.network.triggered_events());
    let of_events = |name, formula: fn(&Event) -> Option<&Formula>| {
        let formulas =
            events.iter().map(|event| (about(code, event), formula(event).map(|found| &found.expr)));
        Shapes::new(code, name, formulas)
    };
    let triggers = of_events("trigger", |event| Some(&event.trigger));
    let bounds = SwitchFunction::new(
        "Bounds on all the triggers below an inner node of TRIGGER_TREE. Edit a trigger's formula here too.",
        "template <class State, class Time>\nCF_INLINE Truth trigger_bounds",
        &[("Time", "time")],
        Vec::new(),
    );
    let values = events.iter().flat_map(|event| {
        event.assignments.iter().map(|assignment| (about(code, event), Some(&assignment.value.expr)))
    });
    let value = SwitchFunction::new(
        "The value of an assignment. They are numbered through all events.",
        "template <class State, class Random>\nCF_INLINE double assigned_value",
        &[TIME, RANDOM],
        Vec::new(),
    );
    if events.iter().any(|event| event.priority.is_some()) {
        priority.definitions = &["CF_MANY_PRIORITIES"];
    }
    Ok(vec![
        triggers.fill(trigger, true)?,
        triggers.fill_bounds(SwitchFunction { otherwise: "return {false, true};", ..bounds })?,
        of_events("delay", |event| event.delay.as_ref()).fill(delay, false)?,
        of_events("priority", |event| event.priority.as_ref()).fill(priority, false)?,
        Shapes::new(code, "value", values).fill(value, false)?,
        evaluate_in_loop(events, evaluate),
        assign_by_targets(code, store, assign)?,
    ])
}

fn evaluate_in_loop(events: &[Event], function: SwitchFunction) -> SwitchFunction {
    let ends = events.iter().scan(0, |end, event| {
        *end += event.assignments.len();
        Some(*end)
    });
    let starts = [0].into_iter().chain(ends).map(|start| start.to_string());
    let table =
        DataTable::packed("u32 table_assignments[]".to_owned(), "each event's first assignment", starts);
    let shared = [
        "for (u32 row = table_assignments[which]; row != table_assignments[which + 1]; ++row) {",
        "    *values++ = assigned_value(row, x, time, random);",
        "}",
    ];
    SwitchFunction {
        tables: vec![table],
        shared: shared.map(str::to_owned).into(),
        is_named: true,
        ..function
    }
}

/// Events that assign to the same variables share a case. If that leaves many cases, a table gives the slots, and events
/// share a case if they assign in the same way.
fn assign_by_targets(code: &Code, store: Store, mut function: SwitchFunction) -> Result<SwitchFunction> {
    let events = code.quantities.network.triggered_events();
    let targets =
        |event: &Event| Vec::from_iter(event.assignments.iter().map(|assignment| assignment.target));
    let is_varied = FxHashSet::from_iter(events.iter().map(targets)).len() > MAX_PLAIN_EVENTS;
    let slots = if is_varied { Slots::InTable } else { Slots::Named };
    if is_varied {
        let all = events.iter().flat_map(targets).map(|target| code.slot(target));
        function.tables.push(DataTable::packed(
            "u32 table_slots[]".to_owned(),
            "each assignment's slot",
            all,
        ));
    }
    let (mut case_of_body, mut cases) = (FxHashMap::default(), Vec::new());
    for event in events {
        cases.push(*case_of_body.entry(assign(code, event, store, slots)?).or_insert_with_key(|body| {
            function.cases.push(Case::new(
                function.cases.len(),
                &format!("as {}", about(code, event)),
                body.clone(),
            ));
            function.cases.len() - 1
        }));
    }
    let cases = cases.iter().map(usize::to_string);
    function.tables.push(DataTable::packed("u32 table_targets[]".to_owned(), "each event's case", cases));
    Ok(function.selecting_by("table_targets[which]".to_owned()))
}

fn evaluate(code: &Code, event: &Event) -> Result<Vec<String>> {
    let values = || event.assignments.iter().map(|assignment| &assignment.value.expr);
    let statements = values()
        .enumerate()
        .map(|(i, value)| format!("values[{i}] = {};", code.number(value, Access::Slots)));
    with_rules(code, values(), statements.chain(["break;".to_owned()]))
}

fn assign(code: &Code, event: &Event, store: Store, slots: Slots) -> Result<Vec<String>> {
    with_rules(code, factors(event), stores(code, event, store, slots))
}

fn factors(event: &Event) -> impl Iterator<Item = &Expr> {
    event.assignments.iter().flat_map(|assignment| &assignment.factor)
}

/// The statements that put an event's `values` into their slots, and leave the `switch`.
fn stores(code: &Code, event: &Event, store: Store, slots: Slots) -> Vec<String> {
    let factors: Vec<_> = factors(event).collect();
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
        let slot = match slots {
            Slots::Named => code.slot(assignment.target),
            Slots::InTable => format!("table_slots[table_assignments[which] + {i}]"),
        };
        statements.push(store(assignment.target, &slot, &value));
    }
    statements.push("break;".to_owned());
    statements
}

/// Whether a priority keeps its value through all the events of one instant. `assigned` says which variables events set.
fn is_fixed(quantities: &Quantities, priority: &Expr, assigned: &[bool]) -> bool {
    let stays = |var: Var| {
        quantities.kind(var) != Kind::State || quantities.network[var].constant && !assigned[var.0]
    };
    quantities.reads([priority]).into_iter().all(stays)
        && !quantities.with_rules(priority).any(|expr| expr.is_random() || expr.reads_past())
}

pub fn event_table(code: &Code) -> EventTable {
    let (events, assigned) =
        (code.quantities.network.triggered_events(), event_targets(&code.quantities.network));
    let is_fixed = |priority: &Formula| is_fixed(code.quantities, &priority.expr, &assigned);
    let lines = events.iter().map(|event| {
        let all = [
            (event.initially, "INITIALLY_TRUE"),
            (event.persistent, "PERSISTENT"),
            (event.values_from_trigger_time, "VALUES_FROM_TRIGGER_TIME"),
            (event.priority.is_some(), "HAS_PRIORITY"),
            (code.quantities.is_timed(&event.trigger.expr), "TIMED_TRIGGER"),
            (
                events.len() > MAX_PLAIN_EVENTS && event.priority.as_ref().is_some_and(is_fixed),
                "FIXED_PRIORITY",
            ),
        ];
        format!("{},  // {}", flags(&all), comment(&event.name))
    });
    let assignments = events.iter().map(|event| event.assignments.len()).max().unwrap_or(0);
    let has_priorities = events.iter().any(|event| event.priority.is_some());
    EventTable { count: events.len(), assignments, has_priorities, flags: lines.collect() }
}
