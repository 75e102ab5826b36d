//! The tangents of formulas, by the chain rule through the model's rules.
//!
//! A variable's tangent is its derivative by a parameter. It becomes one more variable of the plan: a stored one for a slot,
//! and otherwise a rule that sums partial derivatives times other tangents. One such formula serves all parameters, so
//! the code does not grow with their number.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::Parameter;
use crate::diagnostic::Span;
use crate::emit::reactions::ode::jacobian::MAX_REPEATED_SIZE;
use crate::emit::reactions::ode::plan::Plan;
use crate::emit::reactions::quantities::Kind;
use crate::model::calculus::with_respect_to;
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::order;
use crate::model::reactions::Role;

/// Where a formula is evaluated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Moment {
    /// At time 0, where initial assignments hold.
    Start,
    /// In the stages of a step. As in the Jacobian, a derivative by a changing value that is not finite counts as 0, and the
    /// error control makes up for it.
    Step,
    /// At an event or a row, whose time may move.
    Instant,
}

/// What a tangent that is no rule stands for.
#[derive(Clone, Copy)]
pub enum Leaf {
    Slot(Var),
    /// The tangent of a parameter by itself.
    Unit(Var),
    Time,
}

pub struct ChainRule<'a> {
    pub plan: &'a mut Plan,
    pub leaves: HashMap<Var, Leaf>,
    /// The tangents that are rules.
    pub rules: HashSet<Var>,
    /// The formulas that take the factorial of something with a tangent.
    pub factorials: Vec<Span>,
    /// The tangents of the slots that the parameters can change.
    of_slots: HashMap<Var, Var>,
    of_time: Var,
    /// The terms that the parameters add to the initial tangents of their origins.
    seeds: HashMap<Var, Vec<Expr>>,
    /// The tangent of each rule that has been differentiated, unless it is 0.
    of_rules: HashMap<(Moment, Var), Option<Var>>,
    /// The rules that stand for parts of formulas, by their printed forms.
    parts: HashMap<String, Var>,
    /// The rules whose value may not be finite where the formulas that read them are.
    singular: HashSet<Var>,
}

impl<'a> ChainRule<'a> {
    pub fn new(plan: &'a mut Plan, parameters: &[Parameter]) -> Self {
        let of_time = plan.quantities.add("d_time".to_owned(), Span::default(), None);
        let mut this = Self {
            plan,
            leaves: HashMap::from([(of_time, Leaf::Time)]),
            rules: HashSet::new(),
            factorials: Vec::new(),
            of_slots: HashMap::new(),
            of_time,
            seeds: HashMap::new(),
            of_rules: HashMap::new(),
            parts: HashMap::new(),
            singular: HashSet::new(),
        };
        for Parameter { var, origin, factor } in parameters {
            let unit = this.add_leaf(format!("by_{}", this.stem(*var)), Leaf::Unit(*var));
            this.seeds.entry(*origin).or_default().push(Expr::product([factor.clone(), unit.into()]));
        }
        this
    }

    /// Gives a slot a tangent. All slots must get theirs before any formula but an initial one is differentiated.
    pub fn activate(&mut self, slot: Var) {
        let leaf = self.add_leaf(format!("d_{}", self.stem(slot)), Leaf::Slot(slot));
        self.of_slots.insert(slot, leaf);
    }

    pub fn is_active(&self, slot: Var) -> bool {
        self.of_slots.contains_key(&slot)
    }

    /// Whether a formula reads an active slot, directly or through rules.
    pub fn reads_active(&self, expr: &Expr) -> bool {
        self.plan.quantities.reads([expr]).into_iter().any(|var| self.is_active(var))
    }

    /// The tangent of a formula. Any new rules for its parts are named after `owner`.
    pub fn tangent(&mut self, moment: Moment, owner: &str, span: Span, expr: &Expr) -> Expr {
        let uses = |var| match self.of_rules.contains_key(&(moment, var)) {
            true => Vec::new(),
            false => self.definition(moment, var).map_or(Vec::new(), |(expr, _)| expr.vars()),
        };
        for var in order::sort(expr.vars(), uses).sorted {
            self.differentiate(moment, var);
        }
        self.of_formula(moment, owner, span, expr)
    }

    /// The name of a variable within the names of new ones.
    pub fn stem(&self, var: Var) -> String {
        let variable = &self.plan.quantities.network[var];
        format!("{}{}", variable.name, if variable.role == Role::Concentration { "_conc" } else { "" })
    }

    fn add_leaf(&mut self, name: String, leaf: Leaf) -> Var {
        let var = self.plan.quantities.add(name, Span::default(), None);
        self.leaves.insert(var, leaf);
        var
    }

    fn definition(&self, moment: Moment, var: Var) -> Option<(&Expr, Span)> {
        let quantities = &self.plan.quantities;
        let formula = match moment {
            Moment::Start if quantities.kind(var) != Kind::Constant => quantities.network[var].start(),
            _ => quantities.rule(var),
        };
        formula.map(|formula| (&formula.expr, formula.span))
    }

    /// Finds the tangent of a rule, after those of the rules that it reads.
    fn differentiate(&mut self, moment: Moment, var: Var) {
        let Some((expr, span)) = self.definition(moment, var) else { return };
        if self.of_rules.contains_key(&(moment, var)) {
            return;
        }
        let (expr, stem) = (expr.clone(), self.stem(var));
        if self.is_singular(&expr) {
            self.singular.insert(var);
        }
        // The Jacobian's rules have not been marked.
        if moment == Moment::Step && self.plan.depends_on_state(&expr) {
            self.plan.mark_state_dependent(var);
        }
        let mut terms = vec![self.of_formula(moment, &stem, span, &expr)];
        terms.extend(self.seeds.get(&var).filter(|_| moment == Moment::Start).into_iter().flatten().cloned());
        let mut sum = Expr::sum(terms);
        // In a steep sigmoid, the tangent of the exponential overflows a little before its value.
        if matches!(expr, Expr::Apply(Op::Call(Function::Exp | Function::Sinh | Function::Cosh), _))
            && moment == Moment::Step
            && !sum.is_zero()
        {
            sum = Expr::unary(Op::Finite, sum);
        }
        let has_formula = |&known: &Var| self.plan.quantities.rule(known).is_some_and(|own| own.expr == sum);
        let in_steps = self.of_rules.get(&(Moment::Step, var)).copied().flatten().filter(has_formula);
        let tangent = match sum {
            Expr::Var(same) => Some(same),
            _ if sum.is_zero() || in_steps.is_some() => in_steps,
            _ => {
                let name = format!("d_{stem}{}", if moment == Moment::Start { "_0" } else { "" });
                let rule = self.plan.quantities.add_rule(name, span, sum);
                self.rules.insert(rule);
                Some(rule)
            }
        };
        self.of_rules.insert((moment, var), tangent);
    }

    fn of_var(&self, moment: Moment, var: Var) -> Option<Var> {
        let of_slot = || self.of_slots.get(&var).copied().filter(|_| moment != Moment::Start);
        self.of_rules.get(&(moment, var)).copied().unwrap_or_else(of_slot)
    }

    fn varies(&self, moment: Moment, expr: &Expr) -> bool {
        expr.any(&|e| match e {
            Expr::Var(var) => self.of_var(moment, *var).is_some(),
            _ => *e == Expr::Time && moment == Moment::Instant,
        })
    }

    fn of_formula(&mut self, moment: Moment, owner: &str, span: Span, expr: &Expr) -> Expr {
        if !self.varies(moment, expr) {
            return Expr::ZERO;
        }
        let is_singular = self.is_singular(expr);
        let expr = self.with_singular_parts_named(moment, owner, span, expr);
        let wanted: HashMap<Var, Var> =
            expr.vars().into_iter().filter_map(|var| Some((var, self.of_var(moment, var)?))).collect();
        let is_wanted = |var| wanted.contains_key(&var);
        if expr.any(&|e| match e {
            Expr::Apply(Op::Call(Function::Factorial), of) => {
                !of[0].partials(&is_wanted, &Expr::clone).is_empty()
            }
            _ => false,
        }) {
            self.factorials.push(span);
        }
        let this = RefCell::new(&mut *self);
        let quote = |part: &Expr| match part.size() <= MAX_REPEATED_SIZE {
            true => part.clone(),
            false => this.borrow_mut().part(owner, span, part.clone()).into(),
        };
        let partials = expr.partials(&is_wanted, &quote).into_iter();
        let mut partials = Vec::from_iter(partials.map(|(var, partial)| (partial, var.into(), wanted[&var])));
        if moment == Moment::Instant {
            partials.push((expr.derivative(&with_respect_to(&Expr::Time)), Expr::Time, self.of_time));
        }
        Expr::sum(partials.into_iter().map(|(partial, by, tangent)| {
            if !is_singular || self.plan.quantities.compile_time_value(&partial).is_some() {
                Expr::product([partial, tangent.into()])
            } else if moment == Moment::Step
                && (self.plan.depends_on_state(&by) || self.plan.quantities.is_timed(&by))
            {
                Expr::product([Expr::unary(Op::Finite, partial), tangent.into()])
            } else {
                Expr::Apply(Op::Chain, vec![partial, by, tangent.into()])
            }
        }))
    }

    /// The formula with a rule in the place of each inner operation that may have no finite derivative. So such an
    /// operation, as in `1 / (1 + (A / K)^n + (B / K)^n)` at A = 0, does not spoil the derivatives of the others.
    fn with_singular_parts_named(&mut self, moment: Moment, owner: &str, span: Span, expr: &Expr) -> Expr {
        let Expr::Apply(op, operands) = expr else { return expr.clone() };
        if *op == Op::Finite {
            return self.with_singular_parts_named(moment, owner, span, &operands[0]);
        }
        let mut named = |part: &Expr| match part {
            _ if part.is_logical() || !self.varies(moment, part) => Some(part.clone()),
            _ if self.is_singular_operation(part) => {
                let rule = self.part(owner, span, part.clone());
                self.differentiate(moment, rule);
                Some(rule.into())
            }
            _ => None,
        };
        Expr::Apply(*op, operands.iter().map(|operand| operand.replace(&mut named)).collect())
    }

    fn part(&mut self, owner: &str, span: Span, expr: Expr) -> Var {
        let (plan, stem) = (&mut *self.plan, owner.strip_suffix("_part").unwrap_or(owner));
        let add = || plan.add_rule(format!("{stem}_part"), span, expr.clone());
        *self.parts.entry(format!("{expr:?}")).or_insert_with(add)
    }

    fn is_singular(&self, expr: &Expr) -> bool {
        expr.any(&|e| {
            self.is_singular_operation(e) || matches!(e, Expr::Var(var) if self.singular.contains(var))
        })
    }

    fn is_singular_operation(&self, expr: &Expr) -> bool {
        use Function::*;
        let quantities = &self.plan.quantities;
        let fixed = |e: &Expr| quantities.is_constant(e).then(|| quantities.evaluate(e));
        match expr {
            Expr::Apply(Op::Div, parts) => !fixed(&parts[1]).is_some_and(f64::is_normal),
            Expr::Apply(Op::Pow, parts) => {
                !fixed(&parts[1]).is_some_and(|n| n >= 1.0) && fixed(expr).is_none()
            }
            Expr::Apply(Op::Call(Abs | Floor | Ceil | Trunc | Factorial | Sin | Cos | Atan), _) => false,
            Expr::Apply(Op::Call(_) | Op::Finite, _) => fixed(expr).is_none(),
            _ => false,
        }
    }
}
