//! Fills in the template of the direct method, and the parts that it has in common with that of the rejection method.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::laws::Product;
use super::plan::{Derived, Plan, Purpose};
use super::{layouts, leaps};
use crate::diagnostic::{Result, Source};
use crate::emit::names::{Namer, comment};
use crate::emit::print::literal;
use crate::emit::program::{Method, Precision};
use crate::emit::reactions::code::{Access, Code, Section};
use crate::emit::reactions::measures::{self, Kernels};
use crate::emit::reactions::quantities::{self, Kind};
use crate::emit::reactions::switches::{self, Case, EventTable, SwitchFunction};
use crate::emit::templates::Templates;
use crate::files;
use crate::model::expr::{Expr, Op, Var};

/// The names that `ssa.cu.tera` uses beside the model's.
const TEMPLATE_NAMES: &str = "Slots Term Delta Product ChannelOf product product_of pairs pairs_of refresh
    timed_rate is_fractional zero_if_undefined COUNTS FIRST_BOUND SLOTS GROUPS GROUP_SIZE ORDER MAX_CHANGES REACTIONS";

/// A formula with a greater `weight` is not inlined, because inlining it at every use would take the compiler
/// minutes.
const INLINED_WEIGHT: usize = 400;

#[derive(Serialize)]
pub struct Common {
    title: String,
    file: String,
    layouts: Vec<String>,
    real: &'static str,
    constants: Vec<String>,
    slots: Vec<Section>,
    counts: usize,
    first_bound: usize,
    slot_count: usize,
    initialise: Vec<String>,
    delta: &'static str,
    has_pairs: bool,
    units: BTreeSet<String>,
    switches: Vec<SwitchFunction>,
    events: EventTable,
    measures: Option<measures::TemplateContext>,
}

#[derive(Serialize)]
struct TemplateContext {
    #[serde(flatten)]
    common: Common,
    groups: usize,
    group: usize,
    order: usize,
    width: usize,
    channels: Vec<Row>,
    formulas: Vec<Function>,
    leaps: Option<leaps::Tables>,
}

#[derive(Serialize)]
struct Row {
    comment: String,
    propensity: String,
    changes: String,
}

#[derive(Serialize)]
struct Function {
    comment: String,
    name: String,
    timed: bool,
    inlining: &'static str,
    parameters: String,
    body: Vec<String>,
    inputs: String,
    setter: &'static str,
    refresh_arguments: String,
}

impl Common {
    /// `computed` is the state that `initialise` sets, and `observed` the columns that `observe` gives.
    pub fn new(
        plan: &Plan,
        code: &Code,
        source: &Source,
        computed: &[Var],
        observed: &[Var],
    ) -> Result<Self> {
        let network = &plan.quantities.network;
        let mut changes = plan.channels.iter().flat_map(|(channel, ..)| &channel.changes);
        let units = || plan.channels.iter().filter_map(|(_, product)| product.pairs.as_ref());
        let file = comment(&files::file_name(&source.name));
        Ok(Self {
            title: if network.title.is_empty() { file.clone() } else { comment(&network.title) },
            file,
            layouts: layouts::explain(plan),
            real: if plan.precision == Precision::Single { "float" } else { "double" },
            constants: code.constants(),
            slots: sections(plan, code),
            counts: plan.counts.list.len(),
            first_bound: plan.slot_count()
                - plan.derived.iter().filter(|d| d.purpose == Purpose::Bound).count(),
            slot_count: plan.slot_count(),
            initialise: initialise(plan, code, computed),
            delta: if changes.all(|change| f64::from(change.1 as f32) == change.1) {
                "float"
            } else {
                "double"
            },
            has_pairs: units().next().is_some(),
            units: units()
                .filter(|&unit| *unit != Expr::ONE)
                .map(|unit| code.number(unit, Access::Named))
                .collect(),
            switches: events_and_columns(plan, code, observed)?,
            events: switches::event_table(code),
            measures: measures::context(
                code,
                if plan.is_by_rejection { Kernels::Rejection } else { Kernels::Direct },
            )?,
        })
    }
}

pub fn render(plan: &Plan, source: &Source, templates: &Templates) -> Result<BTreeMap<String, String>> {
    let code = Code::new(
        &plan.quantities,
        source,
        Namer::new(&[TEMPLATE_NAMES, switches::RESERVED_NAMES, leaps::RESERVED_NAMES]),
    );
    let (groups, group) = layouts::grouping(plan.channels.len());
    let width = plan.channels.iter().map(|(channel, ..)| channel.changes.len()).max().unwrap_or(0).max(1);
    let leaps = (plan.method == Method::Tau)
        .then(|| leaps::tables(plan, &code, &|place| call(&plan.derived[place], &code)));
    let (leaps, leap_formula) = leaps.transpose()?.unzip();
    let mut common = Common::new(plan, &code, source, &plan.state(), &plan.computed_columns())?;
    common.switches.insert(0, timed_rates(plan, &code));
    common.switches.extend(leap_formula);
    let context = TemplateContext {
        common,
        groups,
        group,
        order: plan.channels.iter().map(|(_, product)| product.factors.len()).max().unwrap_or(0).max(1),
        // Long rows are applied four changes at a time, and stop early.
        width: if width <= 6 { width } else { width.next_multiple_of(4) },
        channels: rows(plan, &code),
        formulas: plan.derived.iter().map(|derived| function(derived, &code)).collect::<Result<_>>()?,
        leaps,
    };
    templates.render("reactions", "ssa.cu.tera", &context)
}

fn timed_rates(plan: &Plan, code: &Code) -> SwitchFunction {
    let bounds = plan.derived.iter().filter(|derived| derived.purpose == Purpose::Bound).map(|derived| {
        Case::new(code.slot(derived.var), "", vec![format!("return {};", call(derived, code))])
    });
    let about = "A propensity that depends on time: its value at one time, or its bounds over a range.";
    let head = "template <class State, class Time>\nCF_INLINE Time timed_rate";
    SwitchFunction::new(about, head, &[("Time", "time")], bounds.collect())
}

fn events_and_columns(plan: &Plan, code: &Code, observed: &[Var]) -> Result<Vec<SwitchFunction>> {
    let assign = |var, slot: &str, value: &str| match plan.counts.get(var) {
        Some(count) if count.whole => format!("x.set_count({slot}, {value});"),
        _ => format!("x[{slot}] = {value};"),
    };
    let mut all = switches::events(code, &assign)?;
    all.extend(switches::observe(code, observed)?);
    Ok(all)
}

/// A call that evaluates a slot's formula from `x`, and from `time` if it depends on time.
fn call(derived: &Derived, code: &Code) -> String {
    let time = (derived.purpose == Purpose::Bound).then_some("time");
    let arguments = list(&parameters(derived, code), |var| format!("x[{}]", code.slot(var)), time);
    format!("{}({arguments})", code.name(derived.var))
}

fn sections(plan: &Plan, code: &Code) -> Vec<Section> {
    let derived = |purpose| plan.derived.iter().filter(|d| d.purpose == purpose).map(|d| d.var).collect();
    let all: [(_, Vec<Var>); 5] = [
        ("molecule counts", plan.counts.list.iter().map(|count| count.var).collect()),
        ("values that events or inputs set", plan.values.clone()),
        ("parts of triggers that firings can change", derived(Purpose::Watch)),
        ("propensities that are not mass action", derived(Purpose::Rate)),
        ("upper bounds of propensities that depend on time", derived(Purpose::Bound)),
    ];
    code.sections(all)
}

/// A statement that stores `value` in the slot of `var`.
fn store(plan: &Plan, code: &Code, var: Var, value: &str) -> String {
    match plan.counts.get(var) {
        Some(count) if count.whole => format!("x[{}] = whole({value});", code.slot(var)),
        _ => format!("x[{}] = {value};", code.slot(var)),
    }
}

fn initialise(plan: &Plan, code: &Code, state: &[Var]) -> Vec<String> {
    let (quantities, varied) = (&plan.quantities, quantities::varied(&plan.quantities.network, &plan.inputs));
    let is_known =
        |var: Var| plan.counts.get(var).is_none() && !varied[var.0] && quantities.value(var).is_finite();
    let has_table = state.iter().filter(|&&var| is_known(var)).count() > switches::MANY_STORED_VALUES;
    let (in_table, state): (Vec<Var>, Vec<Var>) = state.iter().partition(|&&var| has_table && is_known(var));
    let mut lines = code.initial_locals(&state, &plan.inputs, "0.0");
    lines.extend(state.iter().map(|&var| store(plan, code, var, code.name(var))));
    if has_table {
        let row = |var| format!("    {{{}, {}}},", code.slot(var), literal(quantities.value(var)));
        lines.push("static constexpr struct { u32 slot; double value; } table_values[] = {".to_owned());
        lines.extend(in_table.into_iter().map(row));
        lines.extend(
            ["};", "for (const auto& row : table_values) x[row.slot] = row.value;"].map(str::to_owned),
        );
    }
    let uncertain = plan.counts.list.iter().filter(|count| count.whole && varied[count.var.0]);
    lines.extend(uncertain.map(|count| {
        format!("if (is_fractional({})) return {};", code.name(count.var), code.slot(count.var))
    }));
    lines.push("return 0;".to_owned());
    lines
}

fn rows(plan: &Plan, code: &Code) -> Vec<Row> {
    let rows = plan.channels.iter().map(|(channel, Product { constant, factors, pairs })| {
        let pairs = pairs.is_some();
        let slots = factors.iter().skip(usize::from(pairs)).map(|&var| code.slot(var));
        let product: Vec<_> = std::iter::once(code.number(constant, Access::Named)).chain(slots).collect();
        Row {
            comment: code.describe_channel(channel.reaction, &channel.equation),
            propensity: format!("{}({})", if pairs { "pairs" } else { "product" }, product.join(", ")),
            changes: code.changes(&channel.changes),
        }
    });
    rows.collect()
}

/// The state that a formula takes as parameters.
fn parameters(derived: &Derived, code: &Code) -> Vec<Var> {
    let mut reads = code.quantities.reads(derived.formulas());
    reads.retain(|&var| code.quantities.kind(var) == Kind::State);
    reads
}

/// A comma-separated list with an item for each variable, and perhaps one more.
fn list(vars: &[Var], item: impl Fn(Var) -> String, last: Option<&str>) -> String {
    vars.iter().map(|&var| item(var)).chain(last.map(str::to_owned)).collect::<Vec<_>>().join(", ")
}

/// The terms of a formula and its rules, with extra weight for maths functions.
fn weight(derived: &Derived, code: &Code) -> usize {
    const FUNCTION_WEIGHT: usize = 20;
    let rules =
        code.quantities.reads([&derived.expr]).into_iter().filter_map(|var| code.quantities.rule(var));
    let mut weight = 0;
    for expr in rules.map(|rule| &rule.expr).chain([&derived.expr]) {
        expr.walk(&mut |e| {
            weight += if matches!(e, Expr::Apply(Op::Call(_) | Op::Pow, _)) { FUNCTION_WEIGHT } else { 1 }
        });
    }
    weight
}

fn function(derived: &Derived, code: &Code) -> Result<Function> {
    let state = parameters(derived, code);
    let timed = derived.purpose == Purpose::Bound;
    let mut body = code.rule_locals(&code.quantities.reads(derived.formulas()), Access::Named)?;
    let value = code.number(&derived.expr, Access::Named);
    body.push(match &derived.lacks_reactants {
        Some(lacks) => format!("return zero_if_undefined({value}, {});", code.truth(lacks, Access::Named)),
        None => format!("return {value};"),
    });
    Ok(Function {
        comment: comment(&format!(
            "{}, {}.",
            derived.description,
            code.line(code.quantities.network[derived.var].span)
        )),
        name: code.name(derived.var).to_owned(),
        timed,
        inlining: if weight(derived, code) <= INLINED_WEIGHT { "CF_INLINE" } else { "CF_COLD" },
        parameters: list(&state, |var| format!("double {}", code.name(var)), timed.then_some("Time time")),
        body,
        inputs: list(&state, |var| code.slot(var), None),
        setter: match derived.purpose {
            Purpose::Watch => "set_watch",
            Purpose::Rate => "set_rate",
            Purpose::Bound => "set_bound",
        },
        refresh_arguments: list(&state, |var| format!("x[{}]", code.slot(var)), timed.then_some("x.window")),
    })
}
