//! Runs a P-Lingua program: its assignments, calls and ranges, within limits.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::{Number, Value};
use super::evaluate::{Evaluated, Evaluator, error};
use super::names::Name;
use super::syntax::{Action, Module, Program, Range, Signature, Statement};
use super::system::{Emitted, Rule, System};
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Span, count};

/// About ten million rules, in the evaluator's units.
const MAX_WORK: u64 = 1 << 30;
/// After each this much work, the cost of the running loops is extrapolated, so that a hopeless loop is refused
/// early.
const CHECK_INTERVAL: u64 = 1 << 22;
const ITERATION_WORK: u64 = 4;
const EMISSION_WORK: u64 = 32;
/// The deepest nesting of calls, blocks and ranges together.
const MAX_DEPTH: usize = 5000;
const MAX_RECURSIVE_CALLS: u32 = 1 << 20;
/// The most turns of one `while`, `do` or `for`.
const MAX_TURNS: u32 = 1 << 20;

struct Loop<'p> {
    range: &'p Range,
    value: i64,
    /// The iterations begun so far, and the total.
    iterations: [f64; 2],
    work_before: u64,
}

pub struct Expander<'p> {
    pub evaluator: Evaluator,
    pub called: FxHashSet<Signature>,
    program: &'p Program<'p>,
    /// The modules by their names in lower case, as PL4 ignores case.
    folded: FxHashMap<(String, usize), Signature>,
    system: &'p mut dyn System,
    /// The running loops. An error leaves them and `calls` in place, for its message.
    loops: Vec<Loop<'p>>,
    calls: Vec<(Name, Arguments, Span)>,
    depth: usize,
    recursive_calls: u32,
    next_check: u64,
}

impl<'p> Expander<'p> {
    pub fn new(program: &'p Program, evaluator: Evaluator, system: &'p mut dyn System) -> Self {
        let fold = |&own: &Signature| ((evaluator.names.text(own.0).to_ascii_lowercase(), own.1), own);
        Self {
            folded: program.modules.keys().map(fold).collect(),
            evaluator,
            called: FxHashSet::default(),
            program,
            system,
            loops: Vec::new(),
            calls: Vec::new(),
            depth: 0,
            recursive_calls: 0,
            next_check: CHECK_INTERVAL,
        }
    }

    /// `header` is where a missing `main` is reported.
    pub fn run(&mut self, header: Span) -> Result<(), Diagnostic> {
        let main = self.evaluator.names.word("main");
        let outcome = self.block(&self.program.globals).and_then(|()| self.call(main, Vec::new(), header));
        outcome.map_err(|error| self.with_loop_values(*error))
    }

    fn block(&mut self, statements: &'p [Statement]) -> Evaluated<()> {
        statements.iter().try_for_each(|statement| self.repeat(statement, &statement.ranges))
    }

    fn inner_block(&mut self, statements: &'p [Statement], span: Span) -> Evaluated<()> {
        self.descend(span)?;
        self.block(statements)?;
        self.depth -= 1;
        Ok(())
    }

    fn repeat(&mut self, statement: &'p Statement, ranges: &'p [Range]) -> Evaluated<()> {
        self.evaluator.work += ITERATION_WORK;
        if self.evaluator.work >= self.next_check {
            self.check_work(statement.span)?;
        }
        let [range, inner @ ..] = ranges else {
            for [a, b] in &statement.exclusions {
                if self.evaluator.fixed(a, |a| a)?.real() == self.evaluator.fixed(b, |b| b)?.real() {
                    return Ok(());
                }
            }
            return self.act(&statement.action, statement.span);
        };
        let [first, last] = self.ends(range)?;
        let iterations = (last - first + 1) as f64;
        if iterations > (MAX_WORK / ITERATION_WORK) as f64 {
            return Err(too_many_iterations(range, iterations));
        }
        self.descend(range.span)?;
        self.loops.push(Loop {
            range,
            value: 0,
            iterations: [0.0, iterations],
            work_before: self.evaluator.work,
        });
        let place = self.loops.len() - 1;
        for value in first..=last {
            self.loops[place].value = value as i64;
            self.loops[place].iterations[0] += 1.0;
            let value = Value { numbers: [Number::Whole(value as i64); 2], formula: None };
            let shadowed = self.evaluator.variables.bind(range.variable, value);
            self.repeat(statement, inner)?;
            self.evaluator.variables.restore(shadowed);
        }
        self.loops.pop();
        self.depth -= 1;
        Ok(())
    }

    /// The first and the last whole number in a range.
    fn ends(&mut self, range: &Range) -> Evaluated<[i128; 2]> {
        let mut ends = [0; 2];
        for (side, (bound, is_strict)) in range.bounds.iter().enumerate() {
            let round = if (side == 0) == *is_strict { f64::floor } else { f64::ceil };
            let whole = match self.evaluator.fixed(bound, round)? {
                Number::Real(real) => Number::Real(round(real)).truncated(),
                whole => whole.truncated(),
            };
            let Some(whole) = whole else { return error("this bound does not fit 64 bits", bound.span) };
            ends[side] = i128::from(whole) + i128::from(*is_strict) * [1, -1][side];
        }
        Ok(ends)
    }

    fn descend(&mut self, span: Span) -> Evaluated<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let error =
                Diagnostic::error(format!("calls and ranges nest deeper than the limit of {MAX_DEPTH}"));
            return Err(Box::new(
                error.at(span).help("a module that calls itself needs a range that ends the recursion"),
            ));
        }
        Ok(())
    }

    fn check_work(&mut self, span: Span) -> Evaluated<()> {
        let work = self.evaluator.work;
        self.next_check = work + CHECK_INTERVAL;
        for Loop { range, iterations, work_before, .. } in &self.loops {
            let spent = work - work_before;
            if spent >= CHECK_INTERVAL / 2
                && spent as f64 / iterations[0] * iterations[1] > 2.0 * MAX_WORK as f64
            {
                return Err(too_many_iterations(range, iterations[1]));
            }
        }
        if work > MAX_WORK { error(TOO_LARGE, span) } else { Ok(()) }
    }

    fn act(&mut self, action: &'p Action, span: Span) -> Evaluated<()> {
        let evaluator = &mut self.evaluator;
        let emitted = match action {
            Action::Assign(variable, formula) => {
                let (name, value) = (evaluator.name(variable)?, evaluator.value(formula)?);
                evaluator.variables.assign(name, value);
                return Ok(());
            }
            Action::Call(name, arguments) => {
                let values =
                    arguments.iter().map(|argument| evaluator.value(argument)).collect::<Evaluated<_>>()?;
                return self.call(*name, values, span);
            }
            Action::Block(statements) => return self.inner_block(statements, span),
            Action::Branch { condition, then, otherwise } => {
                let statements = if evaluator.holds(condition)? { then } else { otherwise };
                return self.inner_block(statements, span);
            }
            Action::Loop { condition, body, runs_once } => {
                for turn in 0..=MAX_TURNS {
                    if (turn > 0 || !runs_once) && !self.evaluator.holds(condition)? {
                        return Ok(());
                    }
                    self.inner_block(body, span)?;
                }
                return error(
                    format!("this still holds after the limit of {MAX_TURNS} turns"),
                    condition.span,
                );
            }
            Action::Structure { parent, adds, membranes } => Emitted::Structure {
                parent: parent.as_ref().map(|parent| evaluator.address(parent)).transpose()?,
                adds: *adds,
                membranes: evaluator.membranes(membranes)?,
            },
            Action::Contents { address, adds, objects } => {
                let (address, mut varied) = (evaluator.address(address)?, Vec::new());
                let objects = evaluator.multiset(objects, Some(&mut varied))?;
                Emitted::Contents { address, adds: *adds, objects, varied }
            }
            Action::Setting { name, items } => {
                let items =
                    items.iter().map(|item| item.iter().map(|label| evaluator.label(label)).collect());
                Emitted::Setting { name, items: items.collect::<Evaluated<_>>()? }
            }
            Action::Rule { left, right, is_short, pattern, weight } => Emitted::Rule(Rule {
                left: evaluator.side(left)?,
                right: evaluator.side(right)?,
                is_short: *is_short,
                pattern: *pattern,
                weight: if let Some(weight) = weight { Some(evaluator.weight(weight)?) } else { None },
            }),
        };
        evaluator.work += EMISSION_WORK;
        let placed =
            |error: Diagnostic| Box::new(if error.labels.is_empty() { error.at(span) } else { error });
        self.system.take(emitted, span, &evaluator.names).map_err(placed)
    }

    /// The module with this name and this many parameters, or else one with this name.
    fn module(&self, name: Name, arguments: usize) -> Option<(&'p Signature, &'p Module<'p>)> {
        let modules = &self.program.modules;
        modules.get_key_value(&(name, arguments)).or_else(|| {
            let folded = (self.evaluator.names.text(name).to_ascii_lowercase(), arguments);
            let namesakes = self.folded.iter().filter(|known| known.0.0 == folded.0).map(|known| known.1);
            modules.get_key_value(self.folded.get(&folded).or_else(|| namesakes.min())?)
        })
    }

    fn call(&mut self, name: Name, values: Vec<Value>, span: Span) -> Evaluated<()> {
        let text = self.evaluator.names.text(name);
        let Some((&signature, module)) = self.module(name, values.len()) else {
            let fault =
                Diagnostic::error(format!("there is no module `{text}`; write `def {text}() {{ ... }}`"));
            let known = self.program.modules.keys().map(|known| self.evaluator.names.text(known.0));
            return Err(fault.at(span).suggest(text, known).into());
        };
        if module.parameters.len() != values.len() {
            let (wanted, given) = (count(module.parameters.len(), "argument"), values.len());
            let error = Diagnostic::error(format!("`{text}` takes {wanted}, and is given {given}"));
            return Err(Box::new(error.at(span).label(module.span, "it is defined here")));
        }
        let name = signature.0;
        self.recursive_calls += u32::from(self.calls.iter().rev().any(|call| call.0 == name));
        if self.recursive_calls > MAX_RECURSIVE_CALLS {
            return error(
                format!("the recursion goes beyond the limit of {MAX_RECURSIVE_CALLS} calls"),
                span,
            );
        }
        let body = module.body.as_ref().map_err(|mistake| Box::new(mistake.clone()))?;
        self.descend(span)?;
        self.called.insert(signature);
        self.evaluator.work += EMISSION_WORK + self.calls.len() as u64 / 8;
        self.evaluator.variables.enter();
        let mut arguments = Vec::with_capacity(values.len());
        // The indexes of a parameter such as `n{i}` may use the parameters before it.
        for (parameter, value) in module.parameters.iter().zip(values) {
            let parameter = self.evaluator.name(parameter)?;
            self.evaluator.variables.pass(parameter, value);
            arguments.push((parameter, value));
        }
        self.calls.push((name, arguments, span));
        self.block(body)?;
        self.calls.pop();
        self.evaluator.variables.leave();
        self.depth -= 1;
        Ok(())
    }

    /// Adds the values of the loop variables, and of the innermost call's parameters.
    fn with_loop_values(&self, mut error: Diagnostic) -> Diagnostic {
        const SHOWN: usize = 8;
        let text = |name: Name| self.evaluator.names.text(name);
        let loops = self.loops.iter().rev().take(SHOWN);
        let loops: Vec<_> =
            loops.map(|active| format!("{} = {}", text(active.range.variable), active.value)).collect();
        if let Some((_, label)) = error.labels.first_mut().filter(|_| !loops.is_empty()) {
            *label = format!("{label}{}where {}", if label.is_empty() { "" } else { ", " }, loops.join(", "));
        }
        let Some((_, arguments, span)) = self.calls.last().filter(|call| !call.1.is_empty()) else {
            return error;
        };
        let pair = |(parameter, value): &(Name, Value)| {
            format!(
                "{} = {}",
                text(*parameter),
                number(value.numbers[self.evaluator.dialect as usize].real())
            )
        };
        let pairs: Vec<_> = arguments.iter().take(SHOWN).map(pair).collect();
        error.label(*span, format!("called with {}", pairs.join(", ")))
    }
}

/// Each parameter of a module, with its value in one call.
type Arguments = Vec<(Name, Value)>;

const TOO_LARGE: &str = "the model expands beyond the limit of about ten million rules";

fn too_many_iterations(range: &Range, iterations: f64) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(TOO_LARGE).label(range.span, format!("this range has {iterations} values")))
}
