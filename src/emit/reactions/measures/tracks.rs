//! Decides which formulas a run follows for its measures, and which totals it keeps of each.

use crate::emit::names::Namer;
use crate::emit::reactions::quantities::Quantities;
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::measures::{Measuring, Reduction};
use crate::model::reactions::Law;

/// As `Course` in `measures/types.cuh`.
pub enum Course {
    Flat,
    /// The formula's change, in terms of [`Symbol::Change`] and [`Symbol::Elapsed`].
    Linear(Expr),
    Curved,
}

/// As `Track` in `measures/types.cuh`.
pub struct Track {
    pub about: String,
    pub expr: Expr,
    pub course: Course,
    /// Places among the totals.
    pub level: Option<usize>,
    pub kept: Vec<(Reduction, usize)>,
}

impl Track {
    pub fn place(&self, reduction: Reduction) -> Option<usize> {
        self.kept.iter().find(|kept| kept.0 == reduction).map(|kept| kept.1)
    }
}

/// What a variable of a track's formula stands for. Those after the network's own are numbered by [`Tracks::var`].
pub enum Symbol {
    Own(Var),
    Elapsed,
    /// The change of a state variable.
    Change(Var),
    Total(usize),
}

pub struct Tracks<'a> {
    quantities: &'a Quantities,
    /// For each variable, whether it changes between events and firings.
    moves: Vec<bool>,
    namer: Namer,
    /// The name of each total.
    pub totals: Vec<String>,
    /// A gap comes after those whose signs it reads.
    pub gaps: Vec<Track>,
    pub formulas: Vec<Track>,
    /// The condition that ends the run.
    pub stop: Option<Track>,
    /// The value of each of the measures' reductions, at the end of a run.
    pub reduced: Vec<Expr>,
}

impl<'a> Tracks<'a> {
    pub fn new(quantities: &'a Quantities, measuring: &Measuring) -> Self {
        let network = &quantities.network;
        let mut moves = vec![false; network.variables.len()];
        for var in network.rule_order(measuring.formulas().flat_map(Expr::vars)).sorted {
            moves[var.0] = match &network[var].law {
                Law::Assigned(rule) => is_moving(&rule.expr, &moves),
                law => matches!(law, Law::Rate(_)),
            };
        }
        let (totals, gaps, formulas, stop, reduced) = Default::default();
        let mut tracks =
            Self { quantities, moves, namer: Namer::new(&[]), totals, gaps, formulas, stop, reduced };
        for one in &measuring.measures.reduced {
            let value = match one.reduction {
                Reduction::Final => one.of.clone(),
                reduction => {
                    let place = tracks.keep(reduction, &one.of, &one.text);
                    tracks.var(Symbol::Total(place))
                }
            };
            tracks.reduced.push(value);
        }
        tracks.stop =
            measuring.stop_when.as_ref().map(|(text, condition)| tracks.track(condition, text, None));
        tracks
    }

    fn var(&self, symbol: Symbol) -> Expr {
        let own = self.moves.len();
        Expr::Var(match symbol {
            Symbol::Own(var) => var,
            Symbol::Change(var) => Var(own + var.0),
            Symbol::Elapsed => Var(2 * own),
            Symbol::Total(place) => Var(2 * own + 1 + place),
        })
    }

    pub fn symbol(&self, Var(number): Var) -> Symbol {
        match self.moves.len() {
            own if number < own => Symbol::Own(Var(number)),
            own if number < 2 * own => Symbol::Change(Var(number - own)),
            own if number == 2 * own => Symbol::Elapsed,
            own => Symbol::Total(number - 2 * own - 1),
        }
    }

    fn add_total(&mut self, kind: &str, about: &str) -> usize {
        const MAX_CHARS: usize = 24;
        self.totals
            .push(self.namer.name(&format!("{kind} {}", String::from_iter(about.chars().take(MAX_CHARS)))));
        self.totals.len() - 1
    }

    /// Has a run keep a reduction of a formula, and returns its place among the totals.
    fn keep(&mut self, reduction: Reduction, of: &Expr, about: &str) -> usize {
        let kind = crate::keyword::spelling(reduction);
        let first = (reduction == Reduction::First).then(|| self.add_total(&kind, about));
        match reduction {
            Reduction::Argmax => _ = self.keep(Reduction::Max, of, about),
            Reduction::Argmin => _ = self.keep(Reduction::Min, of, about),
            _ => {}
        }
        let track = self.track(of, about, first);
        let index = self.formulas.iter().position(|known| known.expr == track.expr).unwrap_or_else(|| {
            self.formulas.push(track);
            self.formulas.len() - 1
        });
        if let Some(place) = self.formulas[index].place(reduction) {
            return place;
        }
        if reduction == Reduction::Auc && matches!(self.formulas[index].course, Course::Flat) {
            self.formulas[index].level = Some(self.add_total("latest", about));
        }
        let place = first.unwrap_or_else(|| self.add_total(&kind, about));
        self.formulas[index].kept.push((reduction, place));
        place
    }

    /// `first` is the place of the first passage that the formula is the condition of.
    fn track(&mut self, formula: &Expr, about: &str, first: Option<usize>) -> Track {
        let inlined =
            if is_moving(formula, &self.moves) { &self.quantities.inline(formula) } else { formula };
        let expr = self.with_signs(inlined, about, first);
        Track { about: about.to_owned(), course: self.course(&expr), expr, level: None, kept: Vec::new() }
    }

    /// The formula with the sign of a gap in the place of each comparison that moves, those within `abs`, `min` and `max`
    /// included.
    fn with_signs(&mut self, expr: &Expr, about: &str, first: Option<usize>) -> Expr {
        let (Expr::Apply(op, operands), true) = (expr, is_moving(expr, &self.moves)) else {
            return expr.clone();
        };
        let operands = operands.iter().enumerate().map(|(place, operand)| {
            let is_condition = matches!((op, place), (Op::And | Op::Or | Op::Not, _) | (Op::If, 0));
            self.with_signs(
                &if is_condition { operand.clone().truth() } else { operand.clone() },
                about,
                first,
            )
        });
        let expr = Expr::Apply(*op, operands.collect());
        if !is_moving(&expr, &self.moves) {
            return expr;
        }
        let mut compare = |op, gap: Expr| Expr::binary(op, self.sign(gap, about, first), Expr::ZERO);
        let gap = |a: &Expr, b: &Expr| Expr::sum([a.clone(), b.clone().negated()]);
        match (*op, expr.operands()) {
            (Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge, [a, b]) => compare(*op, gap(a, b)),
            (Op::Max, [a, b]) => Expr::choose(compare(Op::Gt, gap(a, b)), a.clone(), b.clone()),
            (Op::Min, [a, b]) => Expr::choose(compare(Op::Lt, gap(a, b)), a.clone(), b.clone()),
            (Op::Call(Function::Abs), [a]) => {
                Expr::choose(compare(Op::Lt, a.clone()), Expr::Number(-1.0), Expr::ONE) * a.clone()
            }
            _ => expr,
        }
    }

    /// A gap that is followed throughout serves first passages too, so that each crossing is located once.
    fn sign(&mut self, gap: Expr, about: &str, first: Option<usize>) -> Expr {
        let serves = |known: &Track| {
            first.is_none() || known.place(Reduction::First).is_none_or(|own| Some(own) == first)
        };
        let mut known = self.gaps.iter_mut().find(|known| known.expr == gap && serves(known));
        if let (Some(known), None) = (&mut known, first) {
            known.kept.clear();
        }
        let place = known.and_then(|known| known.level).unwrap_or_else(|| {
            let (level, course) =
                (self.add_total("sign", &(self.gaps.len() + 1).to_string()), self.course(&gap));
            let kept = Vec::from_iter(first.map(|place| (Reduction::First, place)));
            self.gaps.push(Track {
                about: format!("a gap in {about}"),
                expr: gap,
                course,
                level: Some(level),
                kept,
            });
            level
        });
        self.var(Symbol::Total(place))
    }

    fn course(&self, expr: &Expr) -> Course {
        if is_moving(expr, &self.moves) {
            self.change(expr).map_or(Course::Curved, Course::Linear)
        } else {
            Course::Flat
        }
    }

    /// How a formula changes with the state variables and the time, if it is linear in them.
    fn change(&self, expr: &Expr) -> Option<Expr> {
        let moves = |part: &Expr| is_moving(part, &self.moves);
        let (op, operands) = match expr {
            _ if !moves(expr) => return Some(Expr::ZERO),
            Expr::Apply(op, operands) => (op, &operands[..]),
            Expr::Var(var) => {
                return self.quantities.rule(*var).is_none().then(|| self.var(Symbol::Change(*var)));
            }
            _ => return Some(self.var(Symbol::Elapsed)),
        };
        let change = match (op, operands) {
            (Op::Add, terms) => {
                Expr::sum(terms.iter().map(|term| self.change(term)).collect::<Option<Vec<_>>>()?)
            }
            (Op::Sub, [a, b]) => Expr::sum([self.change(a)?, self.change(b)?.negated()]),
            (Op::Neg, [a]) => self.change(a)?.negated(),
            (Op::Mul, factors) if factors.iter().filter(|factor| moves(factor)).count() == 1 => {
                let changed =
                    factors.iter().map(|one| if moves(one) { self.change(one) } else { Some(one.clone()) });
                Expr::fold(Op::Mul, changed.collect::<Option<Vec<_>>>()?)
            }
            // The four terms of the dense output then share one division.
            (Op::Div, [a, b]) if !moves(b) => self.change(a)? * (Expr::ONE / b.clone()),
            (Op::If, [condition, a, b]) => Expr::choose(condition.clone(), self.change(a)?, self.change(b)?),
            _ => return None,
        };
        Some(change)
    }
}

fn is_moving(expr: &Expr, moves: &[bool]) -> bool {
    expr.reads_past()
        || expr.any(&|e| {
            matches!(e, Expr::Time) || matches!(e, Expr::Var(var) if moves.get(var.0) == Some(&true))
        })
}
