//! Decides everything that an ODE program holds: its slots, and the discontinuities that its solver must
//! locate.

use super::echoes::Echoes;
use super::firings::Firings;
use super::jumps::StateSwitch;
use super::lower::{Lowered, lower};
use super::sensitivity::Parameter;
use super::{forcing, noise, poles, sides, steady};
use crate::diagnostic::{Diagnostic, Findings, Span};
use crate::emit::program::{Method, Options};
use crate::emit::reactions::quantities::{Kind, Quantities};
use crate::emit::reactions::{default_columns, equalities, event_targets};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Formula, Law, Network, Role, Species};

pub struct Plan {
    pub quantities: Quantities,
    pub method: Method,
    /// The variables that are integrated. The unknowns of algebraic rules come last.
    pub state_variables: Vec<Var>,
    pub lowered: Lowered,
    /// Stored values that only events or inputs set.
    pub values: Vec<Var>,
    /// Parts of the rates that jump with time alone. Each has a slot, so that a step never straddles a jump.
    pub time_switches: Vec<(Var, Formula)>,
    /// Comparisons, roundings and corners in the rates that depend on the solution. Each has a slot for its regime.
    pub state_switches: Vec<StateSwitch>,
    /// State-dependent discontinuities in the rates that have no slot. A step ends where one of them changes.
    pub conditions: Vec<Formula>,
    pub echoes: Echoes,
    pub forcings: forcing::Forcings,
    pub denominators: poles::Denominators,
    /// For each variable, whether it changes with the solution.
    pub(super) state_dependent: Vec<bool>,
    /// The slots of the relative and the absolute noise of the solution, if a fractional power needs them.
    pub noise: Option<[Var; 2]>,
    pub inputs: Vec<Var>,
    /// The values by which the run is differentiated.
    pub parameters: Vec<Parameter>,
    pub declared: usize,
    pub default_columns: Vec<Var>,
    /// Whether implicit steps solve their linear systems by iteration. Rendering finds that out.
    pub solves_by_iteration: bool,
    /// In a model in loops, the rules that are evaluated only as terms of the derivatives, in order.
    pub terms: Vec<Var>,
    /// In a hybrid program, the reactions that fire at random. Their counts are among the `values`.
    pub firings: Option<Firings>,
    /// Whether the program finds steady states.
    pub settles: bool,
    /// With pre-equilibration, the value that says whether the clock runs.
    pub clock: Option<Var>,
    /// Given if the runs are the experiments of a fitting problem.
    pub outputs: Option<Outputs>,
}

/// What the experiments of a fitting problem report.
pub struct Outputs {
    pub vars: Vec<Var>,
    /// The most parameters by which one run is differentiated.
    pub parameters: usize,
}

impl Plan {
    /// None after an error.
    pub fn new(
        mut network: Network,
        inputs: &[Var],
        method: Method,
        firings: Option<Firings>,
        options: &Options,
        findings: &mut Findings,
    ) -> Option<Self> {
        let (declared, default_columns) =
            (network.variables.len(), default_columns(&network, Species::symbol));
        let clock = options.preequilibrate.then(|| steady::hold_clock(&mut network));
        let lowered = lower(&mut network, findings);
        if findings.has_errors() {
            return None;
        }
        let mut assigned = event_targets(&network);
        clock.inspect(|clock| assigned[clock.0] = true);
        firings.iter().flat_map(|firings| &firings.counts).for_each(|count| assigned[count.var.0] = true);
        // An initial assignment holds before time 0 too, where `delay` may read it.
        let has_a_past = |&var: &Var| {
            !lowered.delayed.is_empty()
                && network[var].start().is_some_and(|start| start.expr.any(&|e| *e == Expr::Time))
        };
        let unfixed: Vec<Var> = network.vars().filter(has_a_past).chain(inputs.iter().copied()).collect();
        let quantities =
            Quantities::new(network, &unfixed, |var| assigned[var.0] || Some(var) == lowered.slow);
        let network = &quantities.network;
        let (mut state_variables, values): (Vec<_>, Vec<_>) =
            (network.vars().filter(|&var| quantities.kind(var) == Kind::State))
                .partition(|&var| matches!(network[var].law, Law::Rate(_)));
        tiny_sort::stable::sort_by_key(&mut state_variables, |var| lowered.implicit.contains(var));
        let mut state_dependent = vec![false; network.variables.len()];
        for var in network.rule_order(network.vars()).sorted {
            state_dependent[var.0] = match &network[var].law {
                Law::Assigned(rule) => depends_on_state(&rule.expr, &state_dependent),
                law => matches!(law, Law::Rate(_)),
            };
        }
        let mut plan = Self {
            quantities,
            method,
            state_variables,
            lowered,
            values,
            time_switches: Vec::new(),
            state_switches: Vec::new(),
            conditions: Vec::new(),
            echoes: Echoes::default(),
            forcings: forcing::Forcings::default(),
            denominators: poles::Denominators::default(),
            state_dependent,
            noise: None,
            inputs: inputs.to_vec(),
            parameters: Vec::new(),
            declared,
            default_columns,
            solves_by_iteration: false,
            terms: Vec::new(),
            settles: options.settles(),
            clock,
            outputs: None,
            firings,
        };
        plan.check(findings);
        equalities::widen(&mut plan.quantities);
        let ties = if method == Method::Euler { Vec::new() } else { sides::separate(&mut plan) };
        plan.find_jumps(ties);
        if method != Method::Euler {
            plan.forcings = forcing::find(&plan);
            plan.denominators = poles::find(&plan);
        }
        noise::clip_bases(&mut plan);
        Some(plan)
    }

    /// The most derivatives that a value has in one run.
    pub fn tangents(&self) -> usize {
        self.outputs.as_ref().map_or(self.parameters.len(), |outputs| outputs.parameters)
    }

    /// The slots that have initial values, which are all but the switches.
    pub fn stored_slots(&self) -> Vec<Var> {
        let layers = self.state_switches.iter().map(|switch| switch.layer);
        self.state_variables.iter().chain(&self.values).copied().chain(layers).collect()
    }

    /// Adds an internal slot, which holds `initial` until the solver sets it.
    pub fn add_slot(&mut self, name: String, span: Span, initial: Expr) -> Var {
        let slot = self.quantities.add(name, span, None);
        self.quantities.network[slot].initial = Some(Formula { expr: initial, span });
        slot
    }

    /// Adds an internal assignment rule.
    pub fn add_rule(&mut self, name: String, span: Span, expr: Expr) -> Var {
        let is_state_dependent = self.depends_on_state(&expr);
        let rule = self.quantities.add_rule(name, span, expr);
        if is_state_dependent {
            self.mark_state_dependent(rule);
        }
        rule
    }

    pub fn mark_state_dependent(&mut self, var: Var) {
        self.state_dependent.resize(self.state_dependent.len().max(var.0 + 1), false);
        self.state_dependent[var.0] = true;
    }

    /// The variables whose formulas make up the rates: the rules that the rates read, in dependency order,
    /// and then the state variables.
    pub fn rate_vars(&self) -> Vec<Var> {
        let read = self.quantities.reads(self.rates()).into_iter();
        read.filter(|&var| self.quantities.rule(var).is_some())
            .chain(self.state_variables.iter().copied())
            .collect()
    }

    pub fn rate_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.rate_vars().into_iter().filter_map(|var| self.quantities.network[var].law.formula())
    }

    /// The largest magnitude by which `atol` is multiplied for a state variable. It is 1, except for the
    /// amount of a species in a compartment smaller than 1, where it is the amount at concentration 1.
    pub fn atol_scale(&self, state_var: Var) -> f64 {
        const SMALLEST: f64 = 1e-100;
        let network = &self.quantities.network;
        let species = network.species_of(state_var).filter(|species| !species.only_substance);
        let size = species.map_or(1.0, |species| self.quantities.value(species.compartment).abs());
        let is_smaller = network[state_var].role == Role::Amount && size > 0.0 && size < 1.0;
        if is_smaller { size.max(SMALLEST) } else { 1.0 }
    }

    pub fn rate(&self, state_var: Var) -> &Expr {
        self.quantities.network[state_var].law.formula().map_or(&Expr::ZERO, |rate| &rate.expr)
    }

    pub fn rates(&self) -> impl Iterator<Item = &Expr> {
        self.state_variables.iter().map(|&state_var| self.rate(state_var))
    }

    pub fn depends_on_state(&self, expr: &Expr) -> bool {
        depends_on_state(expr, &self.state_dependent)
    }

    /// The slots of a run: one for each state variable, value and switch, and one for each boundary layer.
    pub fn slot_count(&self) -> usize {
        self.state_variables.len()
            + self.values.len()
            + self.time_switches.len()
            + 2 * self.state_switches.len()
    }

    /// Whether any trigger, switch or condition depends on the solution, or firings may cut a step.
    pub fn has_state_jumps(&self) -> bool {
        let mut triggers = self.quantities.network.events.iter().map(|event| &event.trigger.expr);
        triggers.any(|trigger| self.depends_on_state(trigger))
            || !self.conditions.is_empty()
            || !self.state_switches.is_empty()
            || self.firings.is_some()
    }

    pub fn fits_registers(&self) -> bool {
        const MAX_VARIABLES_IN_REGISTERS: usize = 12;
        self.state_variables.len() <= MAX_VARIABLES_IN_REGISTERS
    }

    pub fn has_implicit_steps(&self) -> bool {
        matches!(self.method, Method::Ode | Method::Rosenbrock) && !self.state_variables.is_empty()
    }

    fn check(&self, findings: &mut Findings) {
        let network = &self.quantities.network;
        let formulas = network.events.iter().flat_map(|event| event.formulas()).chain(&self.lowered.delayed);
        let factors = network
            .events
            .iter()
            .flat_map(|event| &event.assignments)
            .flat_map(|assignment| &assignment.factor);
        let read =
            self.rates().chain(formulas.map(|formula| &formula.expr)).chain(factors).flat_map(Expr::vars);
        self.quantities.require_values(
            read.chain(self.state_variables.iter().chain(&self.default_columns).copied()),
            findings,
        );

        if self.lowered.slow.is_some() && matches!(self.method, Method::Euler | Method::Rk45) {
            let (what, span) = match network.reactions.iter().find(|reaction| reaction.fast) {
                Some(reaction) => (
                    format!("the fast reaction `{}`", network[reaction.rate].name),
                    network[reaction.rate].span,
                ),
                None => {
                    let state_var = &network[self.lowered.implicit[0]];
                    (
                        format!("the algebraic rule for `{}`", state_var.name),
                        state_var.law.formula().map_or(state_var.span, |rule| rule.span),
                    )
                }
            };
            findings.push(
                Diagnostic::error(format!("an explicit method cannot solve {what}"))
                    .at(span)
                    .help("use `‹method ode›` or `rosenbrock`"),
            );
        }
    }
}

fn depends_on_state(expr: &Expr, state_dependent: &[bool]) -> bool {
    expr.reads_past()
        || expr.any(&|e| matches!(e, Expr::Var(var) if state_dependent.get(var.0) == Some(&true)))
}
