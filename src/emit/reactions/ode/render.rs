//! Fills in the template of an ODE program.

use std::collections::BTreeMap;

use serde::Serialize;

use super::plan::Plan;
use super::{implicit, jacobian, sizes};
use crate::diagnostic::{Result, Source};
use crate::emit::names::{Namer, comment};
use crate::emit::print::literal;
use crate::emit::program::{MAIN_FILE, Method};
use crate::emit::reactions::code::{Access, Code, Section};
use crate::emit::reactions::quantities::Kind;
use crate::emit::reactions::switches::{self, Case, EventTable, Switch, with_rules};
use crate::emit::templates::Templates;
use crate::files;
use crate::model::expr::{Expr, Var};
use crate::model::reactions::Formula;

/// The names that the ODE templates use beside the model's.
const TEMPLATE_WORDS: &str = "Method METHOD UNKNOWNS ALGEBRAIC FIRST_SWITCH SLOTS SLOW FAST SIZES SHRINKAGE TIMED DELAYS CONDITIONS
    ANY_MOVES TRIGGER_MOVES ENTRIES PARTIALS SHARES Share ROW_ORDER ROWS COLUMNS Sparse SparseRow rates rate jump jacobian factorise solve m
    recall present now finite invert";

/// Up to this many terms, the rates are inlined into every stage of a step.
const INLINED_TERMS: usize = 400;
/// Beyond this many, not even the maths functions are inlined.
const LARGE_TERMS: usize = 3000;

#[derive(Serialize)]
struct Page {
    title: String,
    file: String,
    method: &'static str,
    about_method: &'static str,
    constants: Vec<String>,
    slots: Vec<Section>,
    unknowns: usize,
    in_registers: u8,
    large: bool,
    algebraic: usize,
    first_switch: usize,
    slot_count: usize,
    slow: String,
    fast: bool,
    sizes: Vec<String>,
    shrinkage: String,
    initialise: Vec<String>,
    pasts: Vec<Past>,
    timed: bool,
    delays: bool,
    inlining: &'static str,
    rates: Vec<String>,
    switches: Vec<Switch>,
    events: EventTable,
    conditions: usize,
    any_moves: bool,
    trigger_moves: String,
}

#[derive(Serialize)]
struct Past {
    line: String,
    body: Vec<String>,
}

pub fn method_name(method: Method) -> &'static str {
    match method {
        Method::Euler => "Euler",
        Method::Rk45 => "RungeKutta",
        Method::Rosenbrock => "Rosenbrock",
        _ => "Switching",
    }
}

pub fn render(plan: &mut Plan, source: &Source, templates: &Templates) -> Result<BTreeMap<String, String>> {
    let rows = if plan.has_implicit_steps() { jacobian::rows(plan)? } else { Vec::new() };
    let code = Code::new(&plan.quantities, source, Namer::new(&[TEMPLATE_WORDS, switches::WORDS]));
    let page = page(plan, &code, source)?;
    let main = templates.text_of("reactions", "ode.cu.tera", &page)?;
    // The Jacobian is that of the model's rates, whatever the user's template has made of them.
    let original =
        (!templates.are_built_in()).then(|| Templates::default().text_of("reactions", "ode.cu.tera", &page));
    let original = original.transpose()?;
    let jacobian = templates.text_of(
        "reactions",
        "jacobian.cuh.tera",
        &implicit::page(plan, &code, &rows, original.as_ref().unwrap_or(&main))?,
    )?;
    templates.with_headers(
        "reactions",
        BTreeMap::from([(MAIN_FILE.to_owned(), main), (implicit::FILE.to_owned(), jacobian)]),
    )
}

fn page(plan: &Plan, code: &Code, source: &Source) -> Result<Page> {
    let (quantities, network) = (&plan.quantities, &plan.quantities.network);
    let reads = quantities.reads(plan.rates());
    let formulas =
        || plan.rates().chain(reads.iter().filter_map(|&var| quantities.rule(var)).map(|rule| &rule.expr));
    let terms: usize = formulas().map(Expr::size).sum();
    let method = if plan.lowered.slow.is_some() { Method::Rosenbrock } else { plan.method };
    let stored = plan.unknowns.iter().chain(&plan.values).copied().collect::<Vec<_>>();
    let mut initialise = code.initial_locals(&stored, &plan.inputs, "time");
    initialise.extend(stored.iter().map(|&var| format!("x[{}] = {};", code.slot(var), code.name(var))));
    let moves: Vec<bool> = network.events.iter().map(|event| plan.is_moving(&event.trigger.expr)).collect();
    let past =
        |Formula { expr, span }: &Formula| Ok(Past { line: code.line(*span), body: returning(code, expr)? });
    let differential = plan.unknowns.len() - plan.lowered.implicit.len();
    let file = comment(&files::file_name(&source.name));
    Ok(Page {
        title: if network.title.is_empty() { file.clone() } else { comment(&network.title) },
        file,
        method: method_name(method),
        about_method: match method {
            Method::Euler => "Euler's, with a fixed step.",
            Method::Rk45 => "Dormand and Prince's explicit Runge-Kutta pair.",
            Method::Rosenbrock if plan.method != method => {
                "implicit Rosenbrock steps, which fast reactions and algebraic rules need."
            }
            Method::Rosenbrock => "implicit Rosenbrock steps.",
            _ => "explicit Runge-Kutta steps, and implicit Rosenbrock steps while a run is stiff.",
        },
        constants: code.constants(),
        slots: code.sections([
            ("what is integrated; a species is its amount", plan.unknowns[..differential].to_vec()),
            ("unknowns of algebraic rules", plan.unknowns[differential..].to_vec()),
            ("values that events or inputs set", plan.values.clone()),
            ("parts of the rates that jump with time alone", plan.locks.iter().map(|lock| lock.0).collect()),
        ]),
        unknowns: plan.unknowns.len(),
        large: terms > LARGE_TERMS,
        in_registers: plan.fits_registers().into(),
        algebraic: plan.lowered.implicit.len(),
        first_switch: stored.len(),
        slot_count: stored.len() + plan.locks.len(),
        slow: plan.lowered.slow.map_or("SLOTS".to_owned(), |slow| code.slot(slow)),
        fast: network.reactions.iter().any(|reaction| reaction.fast),
        shrinkage: plan.shrinkage.map_or("SLOTS".to_owned(), |factor| code.slot(factor)),
        sizes: sizes::of_unknowns(plan)
            .chunks(8)
            .map(|line| line.iter().map(|&size| literal(size) + ",").collect::<Vec<_>>().join(" "))
            .collect(),
        initialise,
        pasts: plan.lowered.delayed.iter().map(past).collect::<Result<_>>()?,
        timed: formulas().any(|expr| expr.any(&|e| matches!(e, Expr::Time))),
        delays: !plan.lowered.delayed.is_empty(),
        inlining: if terms <= INLINED_TERMS { "CF_INLINE" } else { "CF_COLD" },
        rates: rates(plan, code, &reads)?,
        switches: all_switches(plan, code)?,
        events: switches::event_table(code),
        conditions: plan.conditions.len(),
        any_moves: moves.contains(&true) || !plan.conditions.is_empty(),
        trigger_moves: moves.iter().map(bool::to_string).collect::<Vec<_>>().join(", "),
    })
}

fn returning(code: &Code, expr: &Expr) -> Result<Vec<String>> {
    with_rules(code, [expr], [format!("return {};", code.number(expr, Access::Slots))])
}

fn rates(plan: &Plan, code: &Code, reads: &[Var]) -> Result<Vec<String>> {
    let state = reads.iter().filter(|&&var| plan.quantities.kind(var) == Kind::State);
    let loads: Vec<_> =
        state.map(|&var| format!("const double {} = x[{}];", code.name(var), code.slot(var))).collect();
    let sums = plan.unknowns.iter().map(|&var| {
        let variable = &plan.quantities.network[var];
        let line = code.line(variable.law.formula().map_or(variable.span, |rate| rate.span));
        format!("rate[{}] = {};  // {line}", code.slot(var), code.number(plan.rate(var), Access::Named))
    });
    let mut paragraphs = vec![loads, code.rule_locals(reads, Access::Named)?, sums.collect()];
    paragraphs.retain(|lines| !lines.is_empty());
    Ok(paragraphs.join(&String::new()))
}

fn all_switches(plan: &Plan, code: &Code) -> Result<Vec<Switch>> {
    let jumps = plan.locks.iter().map(|lock| &lock.1).chain(&plan.conditions).enumerate();
    let cases = jumps
        .map(|(number, jump)| Ok(Case::new(number, &code.line(jump.span), returning(code, &jump.expr)?)));
    let about = "A part of the rates that jumps, at one time or over a range. The switches come first.";
    let head = "template <class State, class Time>\nCF_INLINE Time jump";
    let mut all = vec![Switch::new(about, head, &[("Time", "time")], cases.collect::<Result<_>>()?)];
    all.extend(switches::events(code, &|var, value| format!("x[{}] = {value};", code.slot(var)))?);
    all.extend(switches::observe(code, &(0..plan.declared).map(Var).collect::<Vec<_>>())?);
    Ok(all)
}
