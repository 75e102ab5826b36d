//! Hybrid programs, for models with rate rules. The ODE solver integrates those rules, with the molecule counts as stored
//! values, and the reactions fire within its steps.

use std::collections::HashMap;

use super::laws::Factors;
use super::plan::Plan;
use super::{channels, interface};
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Source, Span};
use crate::emit::program::{Interface, Method, Options, Program};
use crate::emit::reactions::event_targets;
use crate::emit::reactions::ode::{self, firings};
use crate::emit::reactions::quantities::{self, Quantities};
use crate::model::expr::{Expr, Op, Var};
use crate::model::reactions::{Formula, Law, Network};

/// Every propensity is written out, and evaluated at every firing.
const MAX_CHANNELS: usize = 4096;

pub fn program(
    network: Network,
    inputs: &[Var],
    method: Method,
    source: &Source,
    options: &Options,
) -> Result<(Program, Vec<Diagnostic>)> {
    let mut findings = Findings::default();
    let plan = Plan::of_state(network, inputs, method, options, &mut findings)?;
    refuse_doubly_resized(&plan, &mut findings);
    let channels =
        if findings.has_errors() { Vec::new() } else { channels::channels(plan.laws(), &mut findings) };
    let warnings = findings.finish()?;
    if channels.len() > MAX_CHANNELS {
        return Err(Failure::new(format!(
            "with rate rules, `{method}` takes at most {MAX_CHANNELS} reactions, counting each direction, and the model has {}",
            channels.len()
        )));
    }
    let count_names = interface::count_names(&plan);
    let (counted, scale) = (interface::counted(&plan), interface::scale(&plan));
    let channel_names = channels.iter().map(|channel| interface::channel_name(&plan, channel)).collect();

    let Plan { mut quantities, counts, declared, default_columns, .. } = plan;
    let varied = quantities::varied(&quantities.network, inputs);
    let species = counts.list.iter().filter_map(|count| quantities.network.species_of(count.amount));
    let counted_species = species.flat_map(|species| [species.amount, species.concentration]).collect();
    let counts: Vec<_> = (counts.list.iter())
        .map(|c| firings::Count { var: c.var, is_whole: c.whole, starts_varied: varied[c.var.0] })
        .collect();
    let dependence = firings::Dependence::new(&quantities, &counts);
    let mut grouping =
        Grouping { quantities: &mut quantities, dependence, counted_species, drivers: HashMap::new() };
    let channels = channels.into_iter().map(|channel| grouping.add_propensity(channel)).collect();

    let network = Network { reactions: Vec::new(), default_columns, ..quantities.network };
    let firings = firings::Firings { counts, channels, counted };
    let (mut program, more) = ode::hybrid_program(network, declared, firings, inputs, source, options)?;
    if let Interface::Reactions(interface) = &mut program.interface {
        (interface.method, interface.is_random, interface.scale) = (method, true, scale);
        (interface.counts, interface.channels) = (count_names, channel_names);
    }
    Ok((program, [warnings, more].concat()))
}

/// A concentration with a rate rule keeps its value when a firing resizes its compartment, as it does under `ode`. When an
/// event does so, the amount keeps its value. One state variable cannot do both.
fn refuse_doubly_resized(plan: &Plan, findings: &mut Findings) {
    let network = &plan.quantities.network;
    let assigned = event_targets(network);
    for species in &network.species {
        let Law::Rate(rule) = &network[species.concentration].law else { continue };
        let size = Expr::from(species.compartment);
        if !plan.counts_read([&size]).is_empty()
            && plan.quantities.reads([&size]).iter().any(|var| assigned[var.0])
        {
            let message = format!(
                "`{}` cannot simulate the rate rule for `{}`, as both reactions and events resize its compartment",
                plan.method, network[species.amount].name
            );
            let help = "write the rule for the amount, with hasOnlySubstanceUnits=\"true\" (`substanceOnly` in Antimony)";
            findings.push(Diagnostic::error(message).at(rule.span).help(help));
        }
    }
}

/// Groups the parts of each propensity that change between firings, and that read no count, into rules of their own: the
/// drivers. The kernel bounds those once for many firings. So `cell * k * [A] * [B]` becomes `(1 / cell) * (k * A * B)`, which
/// also has tighter bounds, as it reads `cell` once.
struct Grouping<'a> {
    quantities: &'a mut Quantities,
    dependence: firings::Dependence,
    /// The amounts and concentrations of the species that have counts.
    counted_species: std::collections::HashSet<Var>,
    /// The rule of each driver, by its formula's printed form.
    drivers: HashMap<String, Var>,
}

impl Grouping<'_> {
    fn add_propensity(&mut self, channel: channels::Channel) -> firings::Channel {
        let reaction = &self.quantities.network[channel.reaction];
        let (name, span) = (reaction.name.clone(), reaction.rule().map_or(reaction.span, |law| law.span));
        let expr = self.group(&self.in_counts(&channel.law), &name, span);
        let propensity = self.quantities.add(format!("{name}_propensity"), span, None);
        self.quantities.network[propensity].law = Law::Assigned(Formula { expr, span });
        let channels::Channel { reaction, equation, lacks_reactants, changes, .. } = channel;
        firings::Channel { reaction, equation, propensity, lacks_reactants, changes }
    }

    /// The expression with counts in the place of amounts and concentrations.
    fn in_counts(&self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| match part {
            Expr::Var(var) if self.counted_species.contains(var) => {
                self.quantities.rule(*var).map(|rule| self.in_counts(&rule.expr))
            }
            _ => None,
        })
    }

    fn group(&mut self, expr: &Expr, reaction: &str, span: Span) -> Expr {
        match expr {
            Expr::Apply(Op::Mul | Op::Div, _) => self.group_product(Factors::of(expr), reaction, span),
            Expr::Apply(..) if self.is_driver(expr) && !expr.is_logical() => {
                self.driver(expr.clone(), reaction, span)
            }
            Expr::Apply(op, operands) => {
                Expr::Apply(*op, operands.iter().map(|operand| self.group(operand, reaction, span)).collect())
            }
            _ => expr.clone(),
        }
    }

    fn group_product(&mut self, mut factors: Factors, reaction: &str, span: Span) -> Expr {
        let Factors { numerator, denominator } = &mut factors;
        // A count does not cancel, as it may be what makes the propensity 0.
        denominator.retain(|divisor| {
            let same = numerator.iter().position(|factor| factor == divisor);
            same.filter(|_| !self.dependence.reads_count(divisor))
                .map(|place| numerator.remove(place))
                .is_none()
        });
        let [mut moving, mut fixed, mut counted] = [(); 3].map(|()| Factors::default());
        let all = factors
            .numerator
            .into_iter()
            .map(|e| (e, false))
            .chain(factors.denominator.into_iter().map(|e| (e, true)));
        for (factor, is_divisor) in all {
            let (group, factor) = match self.dependence.reads_count(&factor) {
                true => (&mut counted, self.group(&factor, reaction, span)),
                false if self.dependence.moves(&factor) => (&mut moving, factor),
                false => (&mut fixed, factor),
            };
            if is_divisor { &mut group.denominator } else { &mut group.numerator }.push(factor);
        }
        counted.numerator.insert(0, fixed.join());
        counted.numerator.retain(|factor| *factor != Expr::ONE);
        match (moving.join(), counted.join()) {
            (Expr::Number(1.0), rest) => rest,
            (driver, Expr::Number(1.0)) => self.driver(driver, reaction, span),
            // A range times a number is the cheaper order.
            (driver, rest) => Expr::binary(Op::Mul, self.driver(driver, reaction, span), rest),
        }
    }

    fn is_driver(&self, expr: &Expr) -> bool {
        self.dependence.moves(expr) && !self.dependence.reads_count(expr)
    }

    fn driver(&mut self, expr: Expr, reaction: &str, span: Span) -> Expr {
        if expr.size() == 1 {
            return expr;
        }
        let rule = (self.drivers.entry(format!("{expr:?}")))
            .or_insert_with(|| self.quantities.add_rule(format!("{reaction}_driver"), span, expr));
        (*rule).into()
    }
}
