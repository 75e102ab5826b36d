//! Fills in the template of an ODE program.

use std::collections::BTreeMap;

use serde::Serialize;

use super::jumps::StateSwitch;
use super::loops::{self, Bodies, Loops};
use super::plan::Plan;
use super::{block, firings, implicit, jacobian, layouts, sensitivity, steady};
use crate::diagnostic::{Result, Source, Span};
use crate::emit::names::{Namer, comment};
use crate::emit::print::literal;
use crate::emit::program::{MAIN_FILE, Method};
use crate::emit::reactions::code::{Access, Code, Section};
use crate::emit::reactions::measures::{self, Kernels};
use crate::emit::reactions::quantities::Kind;
use crate::emit::reactions::switches::{self, Case, EventTable, SwitchFunction, with_rules};
use crate::emit::templates::Templates;
use crate::files;
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::Formula;

/// The names that the ODE templates use beside the model's.
const TEMPLATE_NAMES: &str = "Method METHOD STATE_VARIABLES ALGEBRAIC FIRST_SWITCH SLOTS SLOW_FACTOR_SLOT HAS_FAST_REACTIONS
    FIRST_ECHO ECHO_SLOTS ECHOES_PER_GENERATION
    ATOL_SCALES NOISE_SLOT RATES_READ_TIME HAS_DELAYS CONDITIONS HAS_STATE_JUMPS TRIGGER_READS_STATE ENTRIES PARTIALS
    JACOBIAN_TERMS JacobianTerm ROW_ORDER ROWS COLUMNS Sparse SparseRow rates rate jump jacobian factorise solve m
    present now finite invert exact_sum blend ramp locked_max locked_min clip_noise with_sign signs denominator_signs gap
    forcing STATE_SWITCHES FIRST_LAYER SWITCH_FLAGS IS_ROUNDING MAY_UNLOCK IS_TIE HAS_ROUNDING_SWITCHES FORCINGS FORCED
    FORCED_COUNT IS_CLOCK forced_rate HAS_POLES POLES_NEED_NEGATIVE_SLOT Array Entries no_signs IMPLICIT_COST
    ENTRY_ROWS ENTRY_COLUMNS IS_MONOTONIC HAS_TIGHT_BOUNDS";

/// The further names in the program of a fitting problem.
const OUTPUT_NAMES: &str = "INPUTS OUTPUTS outputs output_tangents d_output experiments";

/// Up to this many terms, the rates are inlined into every stage of a step.
const INLINED_TERMS: usize = 400;
/// Beyond this many, not even the maths functions are inlined.
const LARGE_TERMS: usize = 3000;
/// Up to this many terms in the formulas that are bounded over ranges, interval arithmetic is inlined.
const INLINED_RANGE_TERMS: usize = 60;
/// Up to this many switches, each has its own case in `jump` and `gap`.
const MAX_PLAIN_SWITCHES: usize = 64;

#[derive(Serialize)]
struct TemplateContext {
    title: String,
    file: String,
    method: &'static str,
    about_method: &'static str,
    constants: Vec<String>,
    slots: Vec<Section>,
    state_variables: usize,
    in_registers: u8,
    large: bool,
    many_ranges: bool,
    algebraic: usize,
    first_switch: usize,
    slot_count: usize,
    slow: String,
    fast: bool,
    atol_scales: Vec<String>,
    noise: String,
    initialise: Vec<String>,
    pasts: Vec<Past>,
    timed: bool,
    delays: bool,
    first_echo: Option<String>,
    echo_slots: usize,
    echoes_per_generation: usize,
    inlining: &'static str,
    rates: Vec<String>,
    switches: Vec<SwitchFunction>,
    events: EventTable,
    state_switches: usize,
    first_layer: usize,
    has_rounding_switches: bool,
    switch_flags: String,
    conditions: usize,
    forcings: usize,
    monotonic_forcings: String,
    tightly_bounded_forcings: String,
    forced: String,
    forced_count: usize,
    clocks: String,
    denominators: Vec<String>,
    poles_need_negative_slot: bool,
    has_state_jumps: bool,
    has_block: bool,
    settles: bool,
    sensitivities: usize,
    layouts: Vec<String>,
    trigger_reads_state: String,
    loops: Option<loops::TemplateContext>,
    measures: Option<measures::TemplateContext>,
    firings: Option<firings::TemplateContext>,
    experiments: Option<Experiments>,
}

#[derive(Serialize)]
struct Experiments {
    inputs: usize,
    outputs: usize,
    body: Vec<String>,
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
    let has_sensitivities = !plan.parameters.is_empty();
    let loops = (!has_sensitivities && loops::are_suited(plan)).then(|| Loops::new(plan));
    let sparsity =
        loops.as_ref().filter(|_| plan.has_implicit_steps()).map(|loops| loops.sparsity(plan)).transpose()?;
    let pattern = sparsity.as_ref().map(|sparsity| &sparsity.pattern);
    plan.solves_by_iteration = pattern.is_some_and(|pattern| pattern.is_incomplete);
    let rows = if plan.has_implicit_steps() && loops.is_none() { jacobian::rows(plan)? } else { Vec::new() };
    let derivatives = has_sensitivities.then(|| sensitivity::differentiate(plan, &rows)).transpose()?;
    let tangent_names = if has_sensitivities { sensitivity::TEMPLATE_NAMES } else { "" };
    let loop_names = if loops.is_some() { loops::RESERVED_NAMES } else { "" };
    let firing_names = if plan.firings.is_some() { firings::RESERVED_NAMES } else { "" };
    let code = Code::new(
        &plan.quantities,
        source,
        Namer::new(&[
            TEMPLATE_NAMES,
            block::TEMPLATE_NAMES,
            switches::RESERVED_NAMES,
            firing_names,
            loop_names,
            tangent_names,
            if plan.outputs.is_some() { OUTPUT_NAMES } else { "" },
        ]),
    );
    let block = pattern
        .is_none_or(block::may_fit)
        .then(|| block::context(plan, &code, &rows, loops.as_ref()))
        .flatten();
    let mut context = TemplateContext {
        has_block: block.is_some(),
        layouts: layouts::explain(plan, block.is_some()),
        ..context(plan, &code, source, loops.as_ref())?
    };
    let mut main = templates.text_of("reactions", "ode.cu.tera", &context)?;
    // The Jacobian is that of the model's rates, whatever the user's template has made of them.
    let original = (!templates.are_built_in())
        .then(|| Templates::default().text_of("reactions", "ode.cu.tera", &context));
    let original = original.transpose()?;
    let jacobian = templates.text_of(
        "reactions",
        "jacobian.cuh.tera",
        &implicit::context(
            plan,
            &code,
            &rows,
            loops.as_ref().zip(sparsity),
            original.as_ref().unwrap_or(&main),
        )?,
    )?;
    let mut files = BTreeMap::from([(implicit::FILE.to_owned(), jacobian)]);
    if let Some(mut block) = block {
        block.hash_line = implicit::hash_line(original.as_ref().unwrap_or(&main));
        files.insert(block::FILE.to_owned(), templates.text_of("reactions", "block.cuh.tera", &block)?);
    }
    if let Some(derivatives) = derivatives {
        let context = sensitivity::context(plan, &code, &derivatives, original.as_ref().unwrap_or(&main))?;
        let text = templates.text_of("reactions", "sensitivities.cuh.tera", &context)?;
        files.insert(sensitivity::FILE.to_owned(), text);
    }
    if plan.settles {
        let text = templates.text_of("reactions", "steady.cuh.tera", &steady::context(plan, &code)?)?;
        files.insert(steady::FILE.to_owned(), text);
    }
    // A problem's network also has constants for what only its likelihood reads, such as estimated noise levels.
    if plan.outputs.is_some() {
        context.constants = code.constants_in_use();
        main = templates.text_of("reactions", "ode.cu.tera", &context)?;
    }
    files.insert(MAIN_FILE.to_owned(), main);
    templates.with_headers("reactions", files)
}

fn context(plan: &Plan, code: &Code, source: &Source, loops: Option<&Loops>) -> Result<TemplateContext> {
    let network = &plan.quantities.network;
    let formulas: Vec<&Expr> = plan.rate_formulas().map(|formula| &formula.expr).collect();
    let terms = loops.map_or_else(|| formulas.iter().map(|expr| expr.size()).sum(), Loops::code_size);
    // The tangents of the rates and of their Jacobian are compiled too.
    let copies = if plan.parameters.is_empty() { 1 } else { 4 };
    let method = if plan.lowered.slow.is_some() { Method::Rosenbrock } else { plan.method };
    let (state_switches, layers): (Vec<Var>, Vec<Var>) =
        plan.state_switches.iter().map(|switch| (switch.slot, switch.layer)).unzip();
    let stored = plan.stored_slots();
    let (loop_context, bodies) = loops.map(|loops| loops.context(plan, code)).unzip();
    let bodies = bodies.map_or_else(|| straight_line(plan, code), Ok)?;
    let trigger_reads_state: Vec<bool> =
        network.triggered_events().iter().map(|event| plan.depends_on_state(&event.trigger.expr)).collect();
    let past =
        |Formula { expr, span }: &Formula| Ok(Past { line: code.line(*span), body: returning(code, expr)? });
    let differential = plan.state_variables.len() - plan.lowered.implicit.len();
    let file = comment(&files::file_name(&source.name));
    Ok(TemplateContext {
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
        constants: if plan.outputs.is_some() { Vec::new() } else { code.constants() },
        slots: code.sections([
            (
                "state variables, which are integrated; a species is stored as its amount",
                plan.state_variables[..differential].to_vec(),
            ),
            ("state variables that algebraic rules determine", plan.state_variables[differential..].to_vec()),
            (
                if plan.firings.is_some() {
                    "molecule counts, and values that events or inputs set"
                } else {
                    "values that events or inputs set"
                },
                plan.values.clone(),
            ),
            ("widths of the boundary layers of the state-dependent switches", layers.clone()),
            (
                "switches: parts of the rates that jump at certain times",
                plan.time_switches.iter().map(|lock| lock.0).collect(),
            ),
            ("switches: parts of the rates that jump or bend depending on the state", state_switches),
        ]),
        state_variables: plan.state_variables.len(),
        many_ranges: ranged_terms(plan) > INLINED_RANGE_TERMS,
        large: terms > LARGE_TERMS || (loops.is_some() && is_costly_to_bound(plan)),
        in_registers: plan.fits_registers().into(),
        algebraic: plan.lowered.implicit.len(),
        first_switch: stored.len(),
        slot_count: plan.slot_count(),
        slow: plan.lowered.slow.map_or("SLOTS".to_owned(), |slow| code.slot(slow)),
        fast: network.reactions.iter().any(|reaction| reaction.fast),
        noise: plan.noise.map_or("SLOTS".to_owned(), |slots| code.slot(slots[0])),
        atol_scales: (plan.state_variables.chunks(8))
            .map(|line| {
                line.iter().map(|&var| literal(plan.atol_scale(var)) + ",").collect::<Vec<_>>().join(" ")
            })
            .collect(),
        initialise: bodies.initialise,
        pasts: plan.lowered.delayed.iter().map(past).collect::<Result<_>>()?,
        timed: formulas.iter().any(|expr| expr.any(&|e| matches!(e, Expr::Time))),
        delays: !plan.lowered.delayed.is_empty(),
        first_echo: plan.echoes.slots.first().map(|&slot| code.slot(slot)),
        echo_slots: plan.echoes.slots.len(),
        echoes_per_generation: plan.echoes.per_generation,
        inlining: if terms * copies <= INLINED_TERMS && loops.is_none() { "CF_INLINE" } else { "CF_COLD" },
        rates: bodies.rates,
        switches: all_switches(plan, code, loops.is_some())?,
        events: switches::event_table(code),
        state_switches: layers.len(),
        first_layer: stored.len() - layers.len(),
        has_rounding_switches: plan.state_switches.iter().any(|switch| switch.is_rounding),
        switch_flags: list(plan.state_switches.iter().map(flags)),
        conditions: plan.conditions.len(),
        forcings: plan.forcings.functions.len(),
        monotonic_forcings: list(plan.forcings.trends.iter().map(|trend| trend.is_monotonic)),
        tightly_bounded_forcings: list(plan.forcings.trends.iter().map(|trend| trend.has_tight_bounds())),
        forced: list(plan.forcings.forced.iter().map(|&var| match plan.quantities.rule(var) {
            Some(_) => "STATE_VARIABLES".to_owned(),
            None => code.slot(var),
        })),
        forced_count: plan.forcings.forced.len(),
        clocks: list(
            plan.state_variables
                .iter()
                .filter(|_| !plan.forcings.functions.is_empty())
                .map(|var| plan.forcings.clocks.contains(var)),
        ),
        denominators: bodies.denominators,
        poles_need_negative_slot: plan.denominators.need_negative_slot,
        has_state_jumps: plan.has_state_jumps(),
        has_block: false,
        settles: plan.settles,
        sensitivities: plan.tangents(),
        layouts: Vec::new(),
        trigger_reads_state: list(trigger_reads_state.iter()),
        loops: loop_context,
        measures: measures::context(code, Kernels::Ode)?,
        firings: plan.firings.as_ref().map(|own| firings::context(plan, own, code)).transpose()?,
        experiments: plan
            .outputs
            .as_ref()
            .map(|outputs| experiments(plan, code, &outputs.vars))
            .transpose()?,
    })
}

fn experiments(plan: &Plan, code: &Code, outputs: &[Var]) -> Result<Experiments> {
    let exprs = Vec::from_iter(outputs.iter().map(|&var| Expr::from(var)));
    let statements = exprs
        .iter()
        .enumerate()
        .map(|(index, expr)| format!("values[{index}] = {};", code.number(expr, Access::Slots)));
    Ok(Experiments {
        inputs: plan.inputs.len(),
        outputs: outputs.len(),
        body: with_rules(code, &exprs, statements)?,
    })
}

/// The size of the switches, forcings and forced rates, each with the rules that it repeats.
fn ranged_terms(plan: &Plan) -> usize {
    let formulas = plan.state_switches.iter().map(|switch| &switch.regime).chain(&plan.forcings.functions);
    let exprs =
        formulas.map(|formula| &formula.expr).chain(plan.forcings.forced.iter().map(|&var| plan.rate(var)));
    exprs.flat_map(|expr| plan.quantities.with_rules(expr)).map(Expr::size).sum()
}

/// Whether the switches are so long that a model in loops shares one compiled copy of them.
fn is_costly_to_bound(plan: &Plan) -> bool {
    ranged_terms(plan) > INLINED_TERMS
}

fn list(items: impl Iterator<Item = impl ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn flags(switch: &StateSwitch) -> String {
    switches::flags(&[
        (switch.is_rounding, "IS_ROUNDING"),
        (switch.may_unlock, "MAY_UNLOCK"),
        (switch.is_tie, "IS_TIE"),
    ])
}

fn returning(code: &Code, expr: &Expr) -> Result<Vec<String>> {
    with_rules(code, [expr], [format!("return {};", code.number(expr, Access::Slots))])
}

fn straight_line(plan: &Plan, code: &Code) -> Result<Bodies> {
    let initialise = initialise(plan, code, &plan.stored_slots());
    Ok(Bodies { initialise, rates: rates(plan, code)?, denominators: denominators(plan, code)? })
}

/// Statements that give some slots their initial values.
pub fn initialise(plan: &Plan, code: &Code, slots: &[Var]) -> Vec<String> {
    let mut lines = code.initial_locals(slots, &plan.inputs, "time");
    lines.extend(slots.iter().map(|&var| format!("x[{}] = {};", code.slot(var), code.name(var))));
    lines
}

fn rates(plan: &Plan, code: &Code) -> Result<Vec<String>> {
    let reads = &plan.quantities.reads(plan.rates());
    let state = reads.iter().filter(|&&var| plan.quantities.kind(var) == Kind::State);
    let loads: Vec<_> =
        state.map(|&var| format!("const auto {} = x[{}];", code.name(var), code.slot(var))).collect();
    let text = |expr: &Expr| match plan.outputs {
        Some(_) => code.number(&with_reciprocals(plan, expr), Access::Named),
        None => code.number(expr, Access::Named),
    };
    let sums = plan.state_variables.iter().map(|&var| {
        let variable = &plan.quantities.network[var];
        let line = code.line(variable.law.formula().map_or(variable.span, |rate| rate.span));
        format!("rate[{}] = {};  // {line}", code.slot(var), text(plan.rate(var)))
    });
    let mut paragraphs = vec![loads, code.rule_locals_as(reads, Access::Generic, &text)?, sums.collect()];
    paragraphs.retain(|lines| !lines.is_empty());
    Ok(paragraphs.join(&String::new()))
}

/// Multiplies by the reciprocal of a compartment's size or a parameter in place of dividing by it. The compiler finds each
/// reciprocal once, and divisions would take most of a fit's time on a GPU. Only a fit does this, as the product rounds differently.
fn with_reciprocals(plan: &Plan, expr: &Expr) -> Expr {
    expr.replace(&mut |part| {
        let Expr::Apply(Op::Div, operands) = part else { return None };
        let [dividend, divisor @ (Expr::Var(_) | Expr::Number(_))] = &operands[..] else { return None };
        let reciprocal = || Expr::binary(Op::Div, Expr::Number(1.0), divisor.clone());
        (plan.depends_on_state(dividend) && !plan.depends_on_state(divisor))
            .then(|| Expr::binary(Op::Mul, with_reciprocals(plan, dividend), reciprocal()))
    })
}

fn denominators(plan: &Plan, code: &Code) -> Result<Vec<String>> {
    let factors = &plan.denominators.factors;
    let statements = factors.iter().map(|Formula { expr, span }| {
        format!("signs = with_sign(signs, {});  // {}", code.number(expr, Access::Slots), code.line(*span))
    });
    with_rules(code, factors.iter().map(|factor| &factor.expr), statements)
}

/// A function that picks one of the formulas by its number, at one time or over a range.
fn over_time<'a>(
    code: &Code,
    (about, head): (&'static str, &'static str),
    formulas: impl Iterator<Item = (&'a Expr, Span)>,
) -> Result<SwitchFunction> {
    let cases = formulas
        .enumerate()
        .map(|(number, (expr, span))| Ok(Case::new(number, &code.line(span), returning(code, expr)?)));
    Ok(SwitchFunction::new(about, head, &[("Time", "time")], cases.collect::<Result<_>>()?))
}

/// As [`over_time`], with a case for each shape. `names` are as for [`SwitchFunction::by_shape`].
fn over_time_by_shape(
    plan: &Plan,
    code: &Code,
    (about, head): (&'static str, &'static str),
    names: (&str, &'static [&'static str]),
    formulas: Vec<(&Expr, Span)>,
) -> Result<SwitchFunction> {
    // Each switch has rules of its own, such as its gap, which would keep it from sharing a shape.
    let write_out = &mut |part: &Expr| match *part {
        Expr::Var(var) if var.0 >= plan.declared => plan.quantities.rule(var).map(|rule| rule.expr.clone()),
        _ => None,
    };
    let formulas =
        Vec::from_iter(formulas.into_iter().map(|(expr, span)| (code.line(span), expr.replace(write_out))));
    SwitchFunction::new(about, head, &[("Time", "time")], Vec::new()).by_shape(code, names, &formulas)
}

fn all_switches(plan: &Plan, code: &Code, is_in_loops: bool) -> Result<Vec<SwitchFunction>> {
    const JUMP: (&str, &str) = (
        "Which branch of each discontinuity is active, at one time or over a range. The switches come first.",
        "template <class State, class Time>\nCF_INLINE Time jump",
    );
    const GAP: (&str, &str) = (
        "The switching function of each state-dependent switch, which is 0 where its branch changes.",
        "template <class State, class Time>\nCF_INLINE Time gap",
    );
    const FORCING: (&str, &str) = (
        "The nonlinear functions of time in the rates. Steps stay short enough to resolve each one.",
        "template <class State, class Time>\nCF_INLINE Time forcing",
    );
    const FORCED: (&str, &str) = (
        "Copies of the derivatives that depend on time. `forcing` is ignored while their bounds are narrow.",
        "template <class State, class Time>\nCF_INLINE Time forced_rate",
    );
    let forced =
        plan.forcings.forced.iter().filter_map(|&var| plan.quantities.network[var].law.formula()).map(parts);
    fn parts(formula: &Formula) -> (&Expr, Span) {
        (&formula.expr, formula.span)
    }
    let regimes = plan.state_switches.iter().map(|switch| &switch.regime);
    let jumps = plan.time_switches.iter().map(|lock| &lock.1).chain(regimes).chain(&plan.conditions);
    let no_gap = Expr::Number(f64::NAN);
    let gaps = plan.state_switches.iter().map(|s| (s.gap.as_ref().unwrap_or(&no_gap), s.regime.span));
    let [jump_head, gap_head] = match is_in_loops && is_costly_to_bound(plan) {
        true => [
            "template <class State, class Time>\nCF_COLD Time jump",
            "template <class State, class Time>\nCF_COLD Time gap",
        ],
        false => [JUMP.1, GAP.1],
    };
    let [jump, gap] = match plan.time_switches.len() + plan.state_switches.len() > MAX_PLAIN_SWITCHES {
        true => [
            over_time_by_shape(plan, code, JUMP, ("jump", &["CF_MANY_SWITCHES"]), jumps.map(parts).collect()),
            over_time_by_shape(plan, code, GAP, ("gap", &[]), gaps.collect()),
        ],
        false => {
            [over_time(code, (JUMP.0, jump_head), jumps.map(parts)), over_time(code, (GAP.0, gap_head), gaps)]
        }
    };
    let mut all = vec![
        jump?,
        gap?,
        over_time(code, FORCING, plan.forcings.functions.iter().map(parts))?,
        over_time(code, FORCED, forced)?,
    ];
    all.extend(switches::events(code, &|_, slot, value| format!("x[{slot}] = {value};"))?);
    if !is_in_loops {
        all.extend(switches::observe(code, &(0..plan.declared).map(Var).collect::<Vec<_>>())?);
    }
    Ok(all)
}
