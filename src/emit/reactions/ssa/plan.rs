//! Decides everything that a stochastic program holds: its slots, its channels and its formulas.

use std::collections::HashMap;

use super::channels::{self, Channel, Direction};
use super::counts::Counts;
use super::laws::{Laws, Product};
use super::layouts;
use super::leaps::{self, Gap};
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Span};
use crate::emit::program::{Method, Options, Precision};
use crate::emit::reactions::quantities::{Kind, Quantities};
use crate::emit::reactions::{default_columns, equalities, event_targets};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::Network;

/// The direct method's reaction table keeps slots in 16 bits.
const MAX_SLOTS: usize = 65_535;

/// Why a formula is cached in a slot. Slots are sorted in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// A part of a trigger that firings can change. A run leaves its fast loop when this value changes.
    Watch,
    /// A propensity that is not mass action. Under the rejection method it may be a factor of several.
    Rate,
    /// A propensity that depends on time. The slot holds an upper bound, for thinning.
    Bound,
}

/// A formula whose value is cached in a slot, and updated when its inputs change.
pub struct Derived {
    pub var: Var,
    pub purpose: Purpose,
    pub expr: Expr,
    /// See [`Channel::lacks_reactants`].
    pub lacks_reactants: Option<Expr>,
    pub description: String,
}

impl Derived {
    pub fn formulas(&self) -> impl Iterator<Item = &Expr> {
        std::iter::once(&self.expr).chain(&self.lacks_reactants)
    }
}

pub struct Plan {
    pub method: Method,
    pub is_by_rejection: bool,
    pub quantities: Quantities,
    pub counts: Counts,
    /// Stored values that only events or inputs set.
    pub values: Vec<Var>,
    pub derived: Vec<Derived>,
    /// Each channel, with its propensity as a constant times slots.
    pub channels: Vec<(Channel, Product)>,
    /// The comparisons whose thresholds a leap must not cross.
    pub gaps: Vec<Gap>,
    pub inputs: Vec<Var>,
    /// How many of the variables are the model's own, which users can select.
    pub declared: usize,
    pub default_columns: Vec<Var>,
    pub precision: Precision,
}

impl Plan {
    /// The counts and the stored values, with no channels or formulas yet.
    pub fn of_state(
        mut network: Network,
        inputs: &[Var],
        method: Method,
        options: &Options,
        findings: &mut Findings,
    ) -> Result<Self> {
        let (declared, default_columns) =
            (network.variables.len(), default_columns(&network, |species| species.amount));
        let counts = Counts::new(&mut network, inputs, options.scale, method, findings)?;
        let assigned = event_targets(&network);
        let quantities = Quantities::new(network, inputs, |var| assigned[var.0] || counts.get(var).is_some());
        let is_value = |&var: &Var| quantities.kind(var) == Kind::State && counts.get(var).is_none();
        let values = quantities.network.vars().filter(is_value).collect();
        let plan = Self {
            method,
            is_by_rejection: false,
            gaps: Vec::new(),
            values,
            quantities,
            counts,
            derived: Vec::new(),
            channels: Vec::new(),
            inputs: inputs.to_vec(),
            declared,
            default_columns,
            precision: options.precision,
        };
        plan.require_values(findings);
        Ok(plan)
    }

    pub fn new(
        network: Network,
        inputs: &[Var],
        method: Method,
        options: &Options,
        findings: &mut Findings,
    ) -> Result<Self> {
        let mut plan = Self::of_state(network, inputs, method, options, findings)?;
        if findings.has_errors() {
            return Ok(plan);
        }
        plan.check_precision(findings);
        let channels = channels::channels(plan.laws(), findings);
        plan.is_by_rejection = layouts::is_by_rejection(&plan, &channels);
        let mut shared_factors = HashMap::new();
        for channel in channels {
            plan.add_channel(channel, &mut shared_factors);
        }
        equalities::widen(&mut plan.quantities);
        if method == Method::Tau {
            let network = &plan.quantities.network;
            let laws = plan.derived.iter().map(|rate| (&rate.expr, network[rate.var].span));
            let triggers = network.events.iter().map(|event| (&event.trigger.expr, event.trigger.span));
            let measured = network.measuring.formulas().map(|formula| (formula, Span::default()));
            plan.gaps = leaps::gaps(&plan.quantities, laws.chain(triggers).chain(measured).collect());
        }
        let mut crowded = plan.crowded_counts();
        for index in 0..plan.quantities.network.events.len() {
            plan.watch_trigger(index, &mut crowded);
        }
        tiny_sort::stable::sort_by_key(&mut plan.derived, |derived| derived.purpose);
        if plan.slot_count() > MAX_SLOTS && !plan.is_by_rejection {
            return Err(Failure::new(format!(
                "a run of this model holds more than the limit of {MAX_SLOTS} values"
            )));
        }
        Ok(plan)
    }

    /// Includes slot 0, which always holds 1.
    pub fn slot_count(&self) -> usize {
        1 + self.counts.list.len() + self.values.len() + self.derived.len()
    }

    /// The counts and then the values, in the order of their slots.
    pub fn state(&self) -> Vec<Var> {
        self.counts.list.iter().map(|count| count.var).chain(self.values.iter().copied()).collect()
    }

    /// The slot of each amount that is a whole count.
    pub fn count_slots(&self) -> HashMap<Var, u32> {
        let whole = self.counts.list.iter().zip(1..).filter(|(count, _)| count.whole);
        whole.map(|(count, slot)| (count.amount, slot)).collect()
    }

    /// The variables that can be selected and are not whole counts.
    pub fn computed_columns(&self) -> Vec<Var> {
        let slots = self.count_slots();
        (0..self.declared).map(Var).filter(|var| !slots.contains_key(var)).collect()
    }

    /// The counts that the expressions read, directly or through rules.
    pub fn counts_read<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Var> {
        let mut counts = self.quantities.reads(exprs);
        counts.retain(|&var| self.counts.get(var).is_some());
        counts
    }

    pub fn laws(&self) -> Laws<'_> {
        Laws { quantities: &self.quantities, counts: &self.counts, method: self.method }
    }

    fn require_values(&self, findings: &mut Findings) {
        let network = &self.quantities.network;
        let mut needed = self.default_columns.clone();
        needed.extend(self.counts.list.iter().map(|count| count.var));
        for reaction in &network.reactions {
            needed.push(reaction.rate);
            for participant in reaction.reactants.iter().chain(&reaction.products) {
                needed.extend(participant.stoichiometry.vars());
                needed.extend(network.species[participant.species].conversion_factor);
            }
        }
        for event in &network.events {
            let factors = event.assignments.iter().flat_map(|assignment| &assignment.factor);
            needed.extend(event.formulas().map(|formula| &formula.expr).chain(factors).flat_map(Expr::vars));
        }
        self.quantities.require_values(needed, findings);
    }

    /// Single precision keeps the whole state in 32 bits, which must not round a time or a count.
    fn check_precision(&self, findings: &mut Findings) {
        let network = &self.quantities.network;
        let targets = network.events.iter().flat_map(|event| &event.assignments).map(|a| a.target);
        let mut state = targets.chain(self.counts.list.iter().map(|count| count.var));
        let inexact = state.find(|&var| !self.counts.get(var).is_some_and(|count| count.whole));
        if let (Precision::Single, Some(var)) = (self.precision, inexact) {
            findings.push(
                Diagnostic::error(format!(
                    "single precision would round `{}`, which changes and is no whole count",
                    network[var].name
                ))
                .at(network[var].span)
                .help("leave out `‹precision single›`"),
            );
        }
    }

    fn derive(
        &mut self,
        name: String,
        span: Span,
        purpose: Purpose,
        expr: Expr,
        description: String,
    ) -> &mut Derived {
        let var = self.quantities.add(name, span, None);
        self.derived.push_mut(Derived { var, purpose, expr, lacks_reactants: None, description })
    }

    /// `shared_factors` has the slot of each factor that has been split off a law, by its formula.
    fn add_channel(&mut self, channel: Channel, shared_factors: &mut HashMap<String, Var>) {
        let reaction = &self.quantities.network[channel.reaction];
        let suffix = match channel.direction {
            Direction::Only => "rate",
            Direction::Forward => "forward",
            Direction::Backward => "backward",
        };
        let name = format!("{}_{suffix}", reaction.name);
        let span = reaction.rule().map_or(reaction.span, |law| law.span);
        let mut product = channel.mass_action.clone();
        if product.is_none()
            && self.is_by_rejection
            && let Some((mass_action, factor)) =
                self.laws().split_factor(&self.quantities.inline(&channel.law))
        {
            let slot = shared_factors.entry(format!("{factor:?}")).or_insert_with(|| {
                let description = format!("A factor in the propensity of {}", channel.equation);
                self.derive(format!("{name}_factor"), span, Purpose::Rate, factor, description).var
            });
            product.insert(mass_action).factors.push(*slot);
        }
        let product = match product {
            Some(product) if self.quantities.compile_time_value(&product.constant).is_some() => product,
            Some(product) => Product {
                constant: self.quantities.add(name, span, Some(product.constant)).into(),
                ..product
            },
            None => {
                let purpose =
                    if self.quantities.is_timed(&channel.law) { Purpose::Bound } else { Purpose::Rate };
                let description = format!("The propensity of {}", channel.equation);
                let rate = self.derive(name, span, purpose, channel.law.clone(), description);
                rate.lacks_reactants = channel.lacks_reactants.clone();
                Product { constant: Expr::ONE, factors: vec![rate.var], pairs: None }
            }
        };
        self.channels.push((channel, product));
    }

    /// The counts that very many triggers read, each with whether it is watched yet.
    fn crowded_counts(&self) -> HashMap<Var, bool> {
        const MAX_WATCHES_OF_COUNT: usize = 256;
        let mut readers = HashMap::<Var, usize>::new();
        for event in &self.quantities.network.events {
            self.counts_read([&event.trigger.expr])
                .into_iter()
                .for_each(|count| *readers.entry(count).or_default() += 1);
        }
        readers
            .into_iter()
            .filter(|entry| entry.1 > MAX_WATCHES_OF_COUNT)
            .map(|entry| (entry.0, false))
            .collect()
    }

    /// Caches in a slot each maximal part of a trigger that reads counts but not time. The rest of the
    /// trigger then changes only with time, or when one of those slots changes.
    ///
    /// A part that reads only `crowded` counts stays, and those are watched once for all. The run then stops whenever they
    /// change, and the tree of triggers evaluates few of their readers.
    fn watch_trigger(&mut self, index: usize, crowded: &mut HashMap<Var, bool>) {
        let event = &self.quantities.network.events[index];
        let (name, trigger) = (event.name.clone(), event.trigger.clone());
        let watch = |plan: &mut Self, part: &Expr| {
            let description = format!("A part of the trigger of event {name}");
            plan.derive(format!("{name}_watch"), trigger.span, Purpose::Watch, part.clone(), description).var
        };
        let rest = trigger.expr.replace(&mut |part| {
            let timed = self.quantities.is_timed(part);
            if timed && !matches!(part, Expr::Var(_)) {
                return None;
            }
            let counts = self.counts_read([part]);
            if timed || counts.iter().all(|count| crowded.contains_key(count)) {
                // A rule that mixes time and counts stays whole, and its counts are watched.
                for count in counts {
                    if !crowded.get_mut(&count).is_some_and(|is_watched| std::mem::replace(is_watched, true))
                    {
                        watch(self, &count.into());
                    }
                }
                return Some(part.clone());
            }
            Some(watch(self, part).into())
        });
        self.quantities.network.events[index].trigger.expr = rest;
    }
}
