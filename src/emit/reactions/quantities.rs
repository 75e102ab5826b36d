//! Classifies a network's variables by how a program holds them.

use crate::diagnostic::{Diagnostic, Findings, Span};
use crate::model::expr::{Expr, Op, Var};
use crate::model::order;
use crate::model::reactions::{Formula, Law, Network, Role, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Known when generating.
    Constant,
    /// Stored with each run.
    State,
    /// Computed from the state wherever it is needed.
    Rule,
    /// Like `Rule`, but also depends directly on time.
    TimedRule,
}

pub struct Quantities {
    pub network: Network,
    kinds: Vec<Kind>,
    /// Each variable's value at time 0, with every input at its default.
    values: Vec<f64>,
}

impl Quantities {
    /// `changes` says whether reactions or events change a variable that has no rule.
    pub fn new(network: Network, inputs: &[Var], changes: impl Fn(Var) -> bool) -> Self {
        let varied = varied(&network, inputs);
        let values = network.initial_values();
        let mut this = Self { kinds: vec![Kind::Constant; values.len()], values, network };
        for var in this.network.rule_order(this.network.vars()).sorted {
            this.kinds[var.0] = match &this.network[var].law {
                Law::Assigned(rule) if this.is_timed(&rule.expr) => Kind::TimedRule,
                Law::Assigned(rule) if this.is_constant(&rule.expr) => Kind::Constant,
                Law::Assigned(_) => Kind::Rule,
                Law::Held if !changes(var) && !varied[var.0] => Kind::Constant,
                Law::Held | Law::Rate(_) => Kind::State,
            };
        }
        this
    }

    /// Adds an internal variable: a constant if an expression is given, and otherwise a stored value.
    pub fn add(&mut self, name: String, span: Span, constant: Option<Expr>) -> Var {
        self.kinds.push(if constant.is_some() { Kind::Constant } else { Kind::State });
        self.values.push(constant.as_ref().map_or(0.0, |expr| self.evaluate(expr)));
        let initial = constant.map(|expr| Formula { expr, span });
        self.network.add(Variable {
            name,
            role: Role::Parameter,
            span,
            constant: false,
            initial,
            law: Law::Held,
        })
    }

    /// Adds an internal assignment rule.
    pub fn add_rule(&mut self, name: String, span: Span, expr: Expr) -> Var {
        if self.is_constant(&expr) {
            return self.add(name, span, Some(expr));
        }
        let var = self.add(name, span, None);
        self.kinds[var.0] = if self.is_timed(&expr) { Kind::TimedRule } else { Kind::Rule };
        self.network[var].law = Law::Assigned(Formula { expr, span });
        var
    }

    pub fn kind(&self, var: Var) -> Kind {
        self.kinds[var.0]
    }

    pub fn value(&self, var: Var) -> f64 {
        self.values[var.0]
    }

    pub fn evaluate(&self, expr: &Expr) -> f64 {
        expr.value(&|var| self.value(var))
    }

    pub fn is_constant(&self, expr: &Expr) -> bool {
        !expr.is_random()
            && !expr.any(&|e| {
                matches!(e, Expr::Time | Expr::Apply(Op::Argument(_), _))
                    || matches!(e, Expr::Var(var) if self.kind(*var) != Kind::Constant)
            })
    }

    pub fn is_timed(&self, expr: &Expr) -> bool {
        expr.any(&|e| {
            matches!(e, Expr::Time) || matches!(e, Expr::Var(var) if self.kind(*var) == Kind::TimedRule)
        })
    }

    /// The value of an expression that C++ can evaluate at compile time: finite arithmetic on constants.
    pub fn compile_time_value(&self, expr: &Expr) -> Option<f64> {
        let value = match expr {
            Expr::Number(value) => *value,
            Expr::Var(var) if self.kind(*var) == Kind::Constant => self.value(*var),
            Expr::Apply(op @ (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Neg), operands) => {
                let numbers = operands.iter().map(|e| self.compile_time_value(e).map(Expr::Number));
                self.evaluate(&Expr::Apply(*op, numbers.collect::<Option<_>>()?))
            }
            _ => return None,
        };
        value.is_finite().then_some(value)
    }

    /// The assignment rule of a variable, unless the variable is a constant.
    pub fn rule(&self, var: Var) -> Option<&Formula> {
        self.network[var].rule().filter(|_| self.kind(var) != Kind::Constant)
    }

    /// The variables that the expressions read, directly or through rules, in dependency order.
    pub fn reads<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Var> {
        let uses = |var| self.rule(var).map_or(Vec::new(), |rule| rule.expr.vars());
        order::sort(exprs.into_iter().flat_map(Expr::vars), uses).sorted
    }

    /// The formulas of the rules that an expression reads, and then the expression.
    pub fn with_rules<'a>(&'a self, expr: &'a Expr) -> impl Iterator<Item = &'a Expr> {
        self.reads([expr]).into_iter().filter_map(|var| self.rule(var)).map(|rule| &rule.expr).chain([expr])
    }

    /// The expression with its rules written out, as far as that keeps it a modest size.
    pub fn inline(&self, expr: &Expr) -> Expr {
        self.inline_within(expr, &mut (2000 + 8 * expr.size()), 0)
    }

    fn inline_within(&self, expr: &Expr, budget: &mut usize, depth: usize) -> Expr {
        const MAX_DEPTH: usize = 16;
        expr.replace(&mut |e| {
            let Expr::Var(var) = e else { return None };
            let rule = self.rule(*var).filter(|_| depth < MAX_DEPTH && *budget > 0)?;
            let size = rule.expr.size();
            let fits = size <= *budget;
            *budget = budget.saturating_sub(size);
            fits.then(|| self.inline_within(&rule.expr, budget, depth + 1))
        })
    }

    /// Reports an error for each variable that `needed` depends on and that has no value.
    pub fn require_values(&self, needed: impl IntoIterator<Item = Var>, findings: &mut Findings) {
        let uses = |var: Var| {
            let formulas = self.network[var].initial.iter().chain(self.network[var].rule());
            formulas.flat_map(|formula| formula.expr.vars()).collect()
        };
        for var in order::sort(needed, uses).sorted {
            let Variable { name, role, span, .. } = &self.network[var];
            if self.network[var].start().is_some() {
                continue;
            }
            findings.push(match role {
                Role::Rate => Diagnostic::error(format!("reaction `{name}` has no rate law"))
                    .at(*span)
                    .help("give it a <kineticLaw>, or in Antimony a formula after its `;`"),
                _ => Diagnostic::error(format!("{} `{name}` has no initial value", role.noun()))
                    .at(*span)
                    .help(format!("give it one in the model, or with ‹set {name}=VALUE›")),
            });
        }
    }
}

/// For each variable, whether its initial value depends on an input, a random draw or a delay.
pub fn varied(network: &Network, inputs: &[Var]) -> Vec<bool> {
    let mut varied = vec![false; network.variables.len()];
    inputs.iter().for_each(|input| varied[input.0] = true);
    for var in network.initial_order(network.vars()).sorted {
        varied[var.0] |= network[var].start().is_some_and(|f| {
            f.expr.is_random() || f.expr.reads_past() || f.expr.vars().iter().any(|used| varied[used.0])
        });
    }
    varied
}
