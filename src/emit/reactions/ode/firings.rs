//! The part of a hybrid program that states its reactions, which fire at random while the rate rules are integrated.

use std::collections::HashSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::plan::Plan;
use crate::diagnostic::Result;
use crate::emit::names::comment;
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::quantities::{Kind, Quantities};
use crate::emit::reactions::stored::Counted;
use crate::emit::reactions::switches::{flags, with_rules};
use crate::model::expr::{Expr, Var};
use crate::model::order;
use crate::model::reactions::Law;

/// The names that `firings.tera` uses beside the model's.
pub const RESERVED_NAMES: &str = "COUNTS CHANNELS DRIVERS WATCHES Count COUNT_SLOTS HybridChannel REACTIONS IS_WHOLE
    STARTS_VARIED CHANGES_RATES IS_WATCHED Moving moving drivers evaluate_drivers propensities propensity watch
    zero_if_undefined";

/// Up to this many terms, the propensities are inlined into the loop of firings.
const INLINED_TERMS: usize = 400;

pub struct Firings {
    pub counts: Vec<Count>,
    pub channels: Vec<Channel>,
    /// What a saved state needs to know of each count.
    pub counted: FxHashMap<Var, Counted>,
}

pub struct Count {
    pub var: Var,
    pub is_whole: bool,
    /// Whether the initial value depends on inputs or random draws.
    pub starts_varied: bool,
}

/// One direction of a reaction.
pub struct Channel {
    pub reaction: Var,
    pub equation: String,
    /// The variable whose rule is the propensity.
    pub propensity: Var,
    /// The condition under which an undefined propensity is taken as 0.
    pub lacks_reactants: Option<Expr>,
    pub changes: Vec<(Var, f64)>,
}

/// For each variable, whether it changes between firings, and whether firings change it.
pub struct Dependence {
    moving: Vec<bool>,
    counted: Vec<bool>,
}

impl Dependence {
    pub fn new(quantities: &Quantities, counts: &[Count]) -> Self {
        let network = &quantities.network;
        let none = vec![false; network.variables.len()];
        let mut this = Self { moving: none.clone(), counted: none };
        counts.iter().for_each(|count| this.counted[count.var.0] = true);
        for var in network.rule_order(network.vars()).sorted {
            match quantities.rule(var) {
                Some(rule) => {
                    (this.moving[var.0], this.counted[var.0]) =
                        (this.moves(&rule.expr), this.reads_count(&rule.expr));
                }
                None => this.moving[var.0] = matches!(network[var].law, Law::Rate(_)),
            }
        }
        this
    }

    pub fn moves(&self, expr: &Expr) -> bool {
        expr.any(&|e| matches!(e, Expr::Time) || matches!(e, Expr::Var(var) if self.moving[var.0]))
    }

    pub fn reads_count(&self, expr: &Expr) -> bool {
        expr.any(&|e| matches!(e, Expr::Var(var) if self.counted[var.0]))
    }

    /// A driver's bounds over a window of time outlast the firings in that window.
    fn is_driver(&self, var: Var) -> bool {
        self.moving[var.0] && !self.counted[var.0]
    }
}

#[derive(Serialize)]
pub struct TemplateContext {
    counts: Vec<String>,
    channels: Vec<Row>,
    width: usize,
    driver_count: usize,
    drivers: Vec<String>,
    inlining: &'static str,
    propensities: Vec<String>,
    watch_count: usize,
    watches: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    comment: String,
    flags: String,
    changes: String,
}

pub fn context(plan: &Plan, firings: &Firings, code: &Code) -> Result<TemplateContext> {
    let (quantities, network) = (&plan.quantities, &plan.quantities.network);
    let dependence = Dependence::new(quantities, &firings.counts);
    let law = |channel: &Channel| network[channel.propensity].rule().map_or(&Expr::ZERO, |law| &law.expr);
    let formulas = || firings.channels.iter().flat_map(|c| std::iter::once(law(c)).chain(&c.lacks_reactants));
    let uses = |var| match quantities.rule(var) {
        Some(rule) if !dependence.is_driver(var) => rule.expr.vars(),
        _ => Vec::new(),
    };
    let (drivers, others): (Vec<Var>, Vec<Var>) = (order::sort(formulas().flat_map(Expr::vars), uses).sorted)
        .into_iter()
        .partition(|&var| dependence.is_driver(var));

    let driver_exprs: Vec<Expr> = drivers.iter().map(|&var| var.into()).collect();
    let mut driver_lines = locals(code, &dependence, &quantities.reads(&driver_exprs))?;
    let mut propensities = Vec::new();
    for (index, &var) in drivers.iter().enumerate() {
        driver_lines.push(format!("drivers[{index}] = {};", code.name(var)));
        propensities.push(format!("const Time {} = drivers[{index}];", code.name(var)));
    }
    propensities.extend(locals(code, &dependence, &others)?);
    for (index, channel) in firings.channels.iter().enumerate() {
        let mut value = code.number(law(channel), Access::Named);
        if let Some(lacks) = &channel.lacks_reactants {
            value = format!("zero_if_undefined({value}, {})", code.truth(lacks, Access::Named));
        }
        let name = comment(&network[channel.reaction].name);
        propensities.push(format!("propensity[{index}] = {value};  // {name}"));
    }
    let rules = others.iter().filter_map(|&var| quantities.rule(var)).map(|rule| &rule.expr);
    let terms: usize = formulas().chain(rules).map(Expr::size).sum();

    let watched = watched_parts(plan, &dependence);
    let stores = (watched.iter().enumerate())
        .map(|(index, part)| format!("values[{index}] = {};", code.number(part, Access::Slots)));
    let [in_rates, in_watches]: [HashSet<Var>; 2] =
        [quantities.reads(plan.rates()), quantities.reads(watched.iter().copied())].map(HashSet::from_iter);
    let rows = firings.channels.iter().map(|channel| {
        let changes_any = |vars: &HashSet<Var>| channel.changes.iter().any(|change| vars.contains(&change.0));
        Row {
            comment: code.describe_channel(channel.reaction, &channel.equation),
            flags: flags(&[
                (changes_any(&in_rates), "CHANGES_RATES"),
                (changes_any(&in_watches), "IS_WATCHED"),
            ]),
            changes: code.changes(&channel.changes),
        }
    });
    let counts = firings.counts.iter().map(|count| {
        let flags = flags(&[(count.is_whole, "IS_WHOLE"), (count.starts_varied, "STARTS_VARIED")]);
        format!("{}, {flags}", code.slot(count.var))
    });
    Ok(TemplateContext {
        counts: counts.collect(),
        channels: rows.collect(),
        width: firings.channels.iter().map(|channel| channel.changes.len()).fold(1, usize::max),
        driver_count: drivers.len(),
        drivers: driver_lines,
        inlining: if terms <= INLINED_TERMS { "CF_INLINE" } else { "CF_COLD" },
        propensities,
        watch_count: watched.len(),
        watches: with_rules(code, watched.iter().copied(), stores)?,
    })
}

/// Locals for the slots and the rules among `reads`.
fn locals(code: &Code, dependence: &Dependence, reads: &[Var]) -> Result<Vec<String>> {
    let slots = reads.iter().filter(|&&var| code.quantities.kind(var) == Kind::State);
    let loads = slots.map(|&var| {
        let (kind, state) = if dependence.moving[var.0] { ("Time", "moving") } else { ("double", "x") };
        format!("const {kind} {} = {state}[{}];", code.name(var), code.slot(var))
    });
    Ok(loads.chain(code.rule_locals(reads, Access::Generic)?).collect())
}

/// The maximal parts of the triggers and switches that read counts and are constant between firings.
fn watched_parts<'a>(plan: &'a Plan, dependence: &Dependence) -> Vec<&'a Expr> {
    let triggers = plan.quantities.network.events.iter().map(|event| &event.trigger);
    let switches = plan.time_switches.iter().map(|switch| &switch.1);
    let regimes = plan.state_switches.iter().map(|switch| &switch.regime);
    let mut waiting: Vec<&Expr> =
        triggers.chain(switches).chain(regimes).map(|formula| &formula.expr).collect();
    let (mut parts, mut seen) = (Vec::new(), HashSet::new());
    while let Some(expr) = waiting.pop() {
        if !dependence.reads_count(expr) || !seen.insert(format!("{expr:?}")) {
            continue;
        }
        match expr {
            _ if !dependence.moves(expr) => parts.push(expr),
            Expr::Var(var) => waiting.extend(plan.quantities.rule(*var).map(|rule| &rule.expr)),
            _ => waiting.extend(expr.operands()),
        }
    }
    parts.reverse();
    parts
}
