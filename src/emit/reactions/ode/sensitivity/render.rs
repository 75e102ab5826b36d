//! Fills in `sensitivities.cuh`.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::chain_rule::Leaf;
use super::partials::Partials;
use super::{Derivatives, EventTangents};
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::program::{MAIN_FILE, Program};
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::ode::listing::{Part, Table, function, split, table};
use crate::emit::reactions::ode::plan::Plan;
use crate::emit::reactions::quantities::Kind;
use crate::emit::reactions::switches::{Case, SwitchFunction, is_costly};
use crate::files;
use crate::model::expr::{Expr, Var};
use crate::model::order;
use crate::model::reactions::Event;

pub const FILE: &str = "sensitivities.cuh";

const HASH_LINE_START: &str = "// Made for the formulas with the hash";

/// The names that the template uses beside the model's.
pub const TEMPLATE_NAMES: &str = "by dx group Tangent Tangents Gap chain unit_tangent time_tangent d_rate d_jacobian d_values
    of_stage initialise_tangents rate_tangents jacobian_tangents subtract_jacobian_tangents delay_tangent
    evaluate_tangents assign_tangents change_tangents threshold observe_tangent observe_rule_tangent JACOBIAN_TANGENTS THRESHOLDS
    FIRST_THRESHOLD OWNED_THRESHOLDS partial Partial chain_factor RATE_PARTIALS JACOBIAN_PARTIALS";

/// Up to this many characters, the tangents of the rates are inlined into every stage of a step on a GPU.
const INLINED_LENGTH: usize = 1_700;

const AT_INSTANT: [(&str, &str); 3] =
    [("const Tangents&", "dx"), ("double", "time"), ("Tangent", "time_tangent")];

#[derive(Serialize)]
pub struct TemplateContext {
    hash_line: String,
    /// For `switches.tera`, which then writes no table of events.
    events: Option<()>,
    is_short: bool,
    has_experiments: bool,
    parameters: Vec<String>,
    initialise: Vec<String>,
    functions: Vec<Function>,
    jacobian_tangents: usize,
    rate_partials: usize,
    jacobian_partials: usize,
    switches: Vec<SwitchFunction>,
    thresholds: usize,
    tables: Vec<Table>,
}

#[derive(Serialize)]
struct Function {
    comment: &'static str,
    parts: Vec<Part>,
}

/// `main` is the text of `model.cu`.
pub fn context(plan: &Plan, code: &Code, derivatives: &Derivatives, main: &str) -> Result<TemplateContext> {
    let writer = Writer { plan, code, derivatives, partials: None };
    let [of_rates, of_jacobian] = [(); 2].map(|()| Partials::new(code, derivatives));
    let rates = Writer { partials: Some(&of_rates), ..writer }.rates()?;
    let jacobian = Writer { partials: Some(&of_jacobian), ..writer }.jacobian()?;
    let length: usize = rates.parts.iter().flat_map(|part| &part.body).map(String::len).sum();
    let owned = &derivatives.thresholds.owned;
    let starts = owned.iter().scan(0, |end, own| {
        *end += own.len();
        Some(*end)
    });
    let list =
        |name, numbers: Vec<usize>| table(name, &Vec::from_iter(numbers.iter().map(usize::to_string)), 20);
    let mut switches = writer.events()?;
    switches.extend(writer.changes()?);
    switches.push(writer.thresholds()?);
    let mut functions = vec![rates, jacobian, writer.product()];
    match plan.outputs {
        Some(_) => functions.push(writer.outputs()?),
        None => switches.extend(writer.columns()?),
    }
    Ok(TemplateContext {
        hash_line: hash_line(main),
        events: None,
        is_short: length <= INLINED_LENGTH && plan.fits_registers(),
        has_experiments: plan.outputs.is_some(),
        parameters: plan.parameters.iter().map(|parameter| code.name(parameter.var).to_owned()).collect(),
        initialise: writer.initialise(),
        functions,
        jacobian_tangents: derivatives.jacobian.len(),
        rate_partials: of_rates.count(),
        jacobian_partials: of_jacobian.count(),
        switches,
        thresholds: derivatives.thresholds.gaps.len(),
        tables: vec![
            list("u32 FIRST_THRESHOLD[]", [0].into_iter().chain(starts).collect()),
            list(
                "u32 OWNED_THRESHOLDS[]",
                [owned.concat(), vec![derivatives.thresholds.gaps.len()]].concat(),
            ),
        ],
    })
}

/// The line with the hash of the formulas in `main`: its lines of code from the first function on.
fn hash_line(main: &str) -> String {
    let formulas = main.split_once(" void initialise(").unwrap_or_default().1;
    let formulas = formulas.split_once("}  // namespace cf::model").unwrap_or_default().0;
    let code =
        formulas.lines().flat_map(|line| line.split("//").next().unwrap_or_default().split_whitespace());
    format!("{HASH_LINE_START} {}.", &files::hash(&[code.collect::<String>()])[..16])
}

/// Refuses a program whose formulas have been edited while their derivatives have not.
pub fn refuse_edits(program: &Program) -> Result<()> {
    let (Some(main), Some(own)) = (program.files.get(MAIN_FILE), program.files.get(FILE)) else {
        return Ok(());
    };
    if !own.contains(HASH_LINE_START) || own.contains(&hash_line(main)) {
        return Ok(());
    }
    let help = format!(
        "make the edit in the model and generate again; or edit {FILE} to match, and remove its line `{HASH_LINE_START}`"
    );
    Err(Diagnostic::error("the formulas have been edited, and their sensitivities have not")
        .help(help)
        .into())
}

struct Writer<'a> {
    plan: &'a Plan,
    code: &'a Code<'a>,
    derivatives: &'a Derivatives,
    /// Given in the functions that a step calls.
    partials: Option<&'a Partials<'a>>,
}

impl Writer<'_> {
    fn text(&self, tangent: &Expr) -> String {
        match self.partials {
            _ if tangent.is_zero() => "Tangent{}".to_owned(),
            Some(partials) => partials.text(tangent),
            None => self.code.number(tangent, Access::Named),
        }
    }

    /// The local for a slot, or for a tangent that is no rule.
    fn load(&self, var: Var) -> String {
        let (code, name) = (self.code, self.code.name(var));
        match self.derivatives.leaves.get(&var) {
            None => format!("const double {name} = x[{}];", code.slot(var)),
            Some(Leaf::Slot(slot)) => format!("const Tangent {name} = dx[{}];", code.slot(*slot)),
            Some(Leaf::Time) => format!("const Tangent {name} = time_tangent;"),
            Some(Leaf::Unit(of)) => {
                format!("const Tangent {name} = unit_tangent(group, by::{});", code.name(*of))
            }
        }
    }

    /// Locals for `reads`, which are in dependency order: the slots, the rules, and then the tangents of the rules.
    fn locals(&self, reads: Vec<Var>) -> Result<Vec<String>> {
        let stored = reads.iter().filter(|&&var| self.plan.quantities.kind(var) == Kind::State);
        let mut lines = Vec::from_iter(stored.map(|&var| self.load(var)));
        let (tangents, values): (Vec<Var>, Vec<Var>) =
            reads.iter().partition(|var| self.derivatives.rules.contains(var));
        lines.extend(self.code.rule_locals(&values, Access::Named)?);
        lines.extend(self.code.rule_locals_as(&tangents, Access::Generic, &|tangent| self.text(tangent))?);
        Ok(lines)
    }

    /// `statements`, after the locals that `exprs` need.
    fn body<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        statements: impl IntoIterator<Item = String>,
    ) -> Result<Vec<String>> {
        let mut lines = self.locals(self.plan.quantities.reads(exprs))?;
        lines.extend(statements);
        Ok(lines)
    }

    fn initialise(&self) -> Vec<String> {
        let (code, Derivatives { leaves, rules, initial, .. }) = (self.code, self.derivatives);
        let quantities = &self.plan.quantities;
        let mut units = Vec::from_iter(leaves.iter().filter_map(|(&unit, leaf)| match leaf {
            Leaf::Unit(of) => Some((unit, *of)),
            _ => None,
        }));
        units.sort_unstable();
        let sizes = Expr::sum(units.iter().map(|&(unit, of)| Expr::from(of) * unit.into()));
        let formula = |var: Var| quantities.rule(var).filter(|_| rules.contains(&var));
        let roots = initial.iter().map(|own| &own.1).chain([&sizes]).flat_map(Expr::vars);
        let reads = order::sort(roots, |var| formula(var).map_or(Vec::new(), |rule| rule.expr.vars())).sorted;
        let is_value = |var: &Var| {
            !leaves.contains_key(var) && !rules.contains(var) && quantities.kind(*var) != Kind::Constant
        };
        let values = Vec::from_iter(reads.iter().copied().filter(is_value));
        let mut lines = code.initial_locals(&values, &self.plan.inputs, "time");
        lines.extend(units.iter().map(|unit| self.load(unit.0)));
        lines.extend(reads.iter().filter_map(|&var| {
            let rule = formula(var)?;
            Some(format!(
                "const Tangent {} = {};  // {}",
                code.name(var),
                self.text(&rule.expr),
                code.line(rule.span)
            ))
        }));
        lines.extend(
            initial
                .iter()
                .map(|(slot, tangent)| format!("dx[{}] = {};", code.slot(*slot), self.text(tangent))),
        );
        lines.push(format!("return {};", self.text(&sizes)));
        lines
    }

    /// A function of statements that each store a tangent. A long one has parts, which evaluate the rules that they need.
    fn storing(&self, (name, output): (&str, &str), statements: Vec<(&Expr, String)>) -> Result<Vec<Part>> {
        let bodies = split(statements, false, |statement| statement.1.len()).into_iter().map(|group| {
            let (tangents, lines): (Vec<&Expr>, Vec<String>) = group.into_iter().unzip();
            let mut body = self.body(tangents, lines)?;
            if body.iter().any(|line| line.ends_with("= time_tangent;")) {
                body.insert(0, "const Tangent time_tangent{};".to_owned());
            }
            Ok(body)
        });
        let (template, parameter, argument) = match self.partials {
            Some(_) => {
                ("template <class State, class Tangents, class Partial>\n", "Partial partial, ", "partial, ")
            }
            None => ("template <class State, class Tangents>\n", "", ""),
        };
        let parameters = format!(
            "const State& x, const Tangents& dx, double time, {parameter}Tangent* __restrict__ {output}"
        );
        let arguments = format!("x, dx, time, {argument}{output}");
        let signature = (template, name, &parameters[..], &arguments[..]);
        Ok(function(signature, bodies.collect::<Result<_>>()?, true))
    }

    fn rates(&self) -> Result<Function> {
        let rates = self.plan.state_variables.iter().zip(&self.derivatives.rates);
        let statements = rates
            .map(|(&var, rate)| (rate, format!("d_rate[{}] = {};", self.code.slot(var), self.text(rate))));
        Ok(Function {
            comment: "The sensitivity equations: the rate of change of each state variable's tangent.",
            parts: self.storing(("rate_tangents", "d_rate"), statements.collect())?,
        })
    }

    fn jacobian(&self) -> Result<Function> {
        let name = |i: usize| self.code.name(self.plan.state_variables[i]);
        let statements = self.derivatives.jacobian.iter().enumerate().map(|(place, (i, j, tangent))| {
            (
                tangent,
                format!("d_jacobian[{place}] = {};  // {} by {}", self.text(tangent), name(*i), name(*j)),
            )
        });
        Ok(Function {
            comment: "The tangents of the Jacobian's entries, without which implicit steps would lose their order.",
            parts: self.storing(("jacobian_tangents", "d_jacobian"), statements.collect())?,
        })
    }

    fn outputs(&self) -> Result<Function> {
        let tangents = self.derivatives.columns.iter().enumerate();
        let statements = tangents
            .map(|(index, tangent)| (tangent, format!("d_output[{index}] = {};", self.text(tangent))));
        Ok(Function {
            comment: "The tangents of the outputs, at a time that does not move.",
            parts: self.storing(("output_tangents", "d_output"), statements.collect())?,
        })
    }

    fn product(&self) -> Function {
        let slot = |i: usize| self.code.slot(self.plan.state_variables[i]);
        let mut rows: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for (place, &(i, j, _)) in self.derivatives.jacobian.iter().enumerate() {
            rows.entry(i).or_default().push(format!("d_jacobian[{place}] * of_stage[{}]", slot(j)));
        }
        let lines =
            rows.into_iter().map(|(i, terms)| format!("d_rate[{}] -= {};", slot(i), terms.join(" + ")));
        let parameters = "const Tangent* d_jacobian, const double* of_stage, Tangent* __restrict__ d_rate";
        let signature = ("", "subtract_jacobian_tangents", parameters, "d_jacobian, of_stage, d_rate");
        Function {
            comment: "Subtracts the product of those tangents and the vector of a stage.",
            parts: function(signature, split(lines.collect(), false, |line: &String| line.len() / 2), true),
        }
    }

    /// A case for each distinct body, as many events differ only in constants, which have no tangents.
    fn by_event(&self, body: &dyn Fn(&Event, &EventTangents) -> Result<Vec<String>>) -> Result<Vec<Case>> {
        let events = self.plan.quantities.network.triggered_events();
        let (mut groups, mut group_of) = (Vec::<(Vec<usize>, Vec<String>)>::new(), HashMap::new());
        for (number, (event, tangents)) in events.iter().zip(&self.derivatives.events).enumerate() {
            let group = *group_of.entry(body(event, tangents)?).or_insert_with_key(|body| {
                groups.push((Vec::new(), body.clone()));
                groups.len() - 1
            });
            groups[group].0.push(number);
        }
        let cases = groups.into_iter().filter(|group| !group.1.is_empty()).map(|(numbers, body)| {
            let first = &events[numbers[0]];
            let labels = Vec::from_iter(numbers.iter().map(usize::to_string)).join(": case ");
            Case::new(labels, &format!("{}, {}", first.name, self.code.line(first.span)), body)
        });
        Ok(cases.collect())
    }

    fn events(&self) -> Result<Vec<SwitchFunction>> {
        let delay = |_: &Event, EventTangents { delay, .. }: &EventTangents| match delay.is_zero() {
            true => Ok(Vec::new()),
            false => self.body([delay], [format!("return {};", self.text(delay))]),
        };
        let evaluate = |_: &Event, EventTangents { values, .. }: &EventTangents| {
            let lines =
                values.iter().enumerate().map(|(i, value)| format!("d_values[{i}] = {};", self.text(value)));
            self.body(values, lines.chain(["break;".to_owned()]))
        };
        let assign = |event: &Event, tangents: &EventTangents| {
            let (exprs, stores) = self.stores(event, tangents);
            self.body(exprs, stores)
        };
        let [_, time, time_tangent] = AT_INSTANT;
        Ok(vec![
            SwitchFunction::new(
                "The tangent of an event's delay.",
                "template <class State, class Tangents>\nCF_INLINE Tangent delay_tangent",
                &AT_INSTANT,
                self.by_event(&delay)?,
            )
            .or_else("return Tangent{};"),
            SwitchFunction::new(
                "The tangents of an event's values.",
                "template <class State, class Tangents>\nCF_COLD void evaluate_tangents",
                &[&AT_INSTANT[..], &[("Tangent*", "d_values")]].concat(),
                self.by_event(&evaluate)?,
            ),
            SwitchFunction::new(
                "Assigns those tangents, before the values themselves are assigned.",
                "template <class State, class Tangents>\nCF_COLD void assign_tangents",
                &[
                    ("Tangents&", "dx"),
                    time,
                    time_tangent,
                    ("const double*", "values"),
                    ("const Tangent*", "d_values"),
                ],
                self.by_event(&assign)?,
            ),
        ])
    }

    /// The function for the scheduled events, if there are any.
    fn changes(&self) -> Result<Option<SwitchFunction>> {
        let network = &self.plan.quantities.network;
        let tangents = &self.derivatives.events[network.triggered_events().len()..];
        let mut cases = Vec::new();
        for (number, (event, tangents)) in network.scheduled_events().iter().zip(tangents).enumerate() {
            let (mut exprs, stores) = self.stores(event, tangents);
            let mut lines = Vec::new();
            if tangents.assignments.iter().any(|(_, d_factor)| !d_factor.is_zero()) {
                let values = event.assignments.iter().map(|assignment| &assignment.value.expr);
                let texts =
                    Vec::from_iter(values.clone().map(|value| self.code.number(value, Access::Named)));
                lines.push(format!("const double values[] = {{{}}};", texts.join(", ")));
                exprs.extend(values);
            }
            if !tangents.assignments.is_empty() {
                let texts = Vec::from_iter(tangents.values.iter().map(|value| self.text(value)));
                lines.push(format!("const Tangent d_values[] = {{{}}};", texts.join(", ")));
                exprs.extend(&tangents.values);
            }
            let about = format!("a change of {}", event.name.split('=').next().unwrap_or_default());
            cases.push(Case::new(number, &about, self.body(exprs, [lines, stores].concat())?));
        }
        let about = "Makes a change of the `at` option on the tangents, before it is made on the state.";
        let head = "template <class State, class Tangents>\nCF_COLD void change_tangents";
        let parameters = [("Tangents&", "dx"), AT_INSTANT[1], AT_INSTANT[2], ("const double*", "numbers")];
        Ok((!cases.is_empty()).then(|| SwitchFunction::new(about, head, &parameters, cases)))
    }

    /// The statements that put an event's `d_values` into `dx` and leave the `switch`, after the formulas that they read.
    fn stores<'e>(&self, event: &'e Event, tangents: &'e EventTangents) -> (Vec<&'e Expr>, Vec<String>) {
        let (mut exprs, mut lines) = (Vec::new(), Vec::new());
        for (i, d_factor) in &tangents.assignments {
            let assignment = &event.assignments[*i];
            let mut sum = format!("d_values[{i}]");
            if let Some(factor) = &assignment.factor {
                sum += &format!(" * ({})", self.code.number(factor, Access::Named));
                exprs.push(factor);
            }
            if !d_factor.is_zero() {
                sum += &format!(" + values[{i}] * ({})", self.text(d_factor));
                exprs.push(d_factor);
            }
            lines.push(format!("dx[{}] = {sum};", self.code.slot(assignment.target)));
        }
        lines.push("break;".to_owned());
        (exprs, lines)
    }

    fn thresholds(&self) -> Result<SwitchFunction> {
        let cases = self.derivatives.thresholds.gaps.iter().enumerate().map(|(number, (gap, tangent))| {
            let line =
                format!("return {{{}, {}}};", self.code.number(&gap.expr, Access::Named), self.text(tangent));
            Ok(Case::new(number, &self.code.line(gap.span), self.body([&gap.expr, tangent], [line])?))
        });
        let about = "The gap to each threshold at which a trigger or a switch may change, with its tangent.";
        let head = "template <class State, class Tangents>\nCF_COLD Gap threshold";
        Ok(SwitchFunction::new(about, head, &AT_INSTANT, cases.collect::<Result<_>>()?)
            .or_else("return {0.0, Tangent{}};"))
    }

    fn columns(&self) -> Result<[SwitchFunction; 2]> {
        let quantities = &self.plan.quantities;
        let all = self.derivatives.columns.iter().enumerate().filter(|column| !column.1.is_zero());
        let (costly, cheap): (Vec<_>, Vec<_>) = all.partition(|&(var, _)| is_costly(quantities, Var(var)));
        // What the rules of the costly columns read is evaluated once, before the `switch`.
        let rules = costly.iter().flat_map(|column| column.1.vars()).filter_map(|var| quantities.rule(var));
        let shared = quantities.reads(rules.map(|rule| &rule.expr));
        let cases = |columns: Vec<(usize, &Expr)>, computed: HashSet<&Var>| {
            let case = |(var, tangent): (usize, &Expr)| {
                let is_known = tangent.vars().iter().all(|var| computed.contains(var));
                let mut reads = if is_known { Vec::new() } else { quantities.reads([tangent]) };
                reads.retain(|var| !computed.contains(var));
                let body = [self.locals(reads)?, vec![format!("return {};", self.text(tangent))]].concat();
                Ok(Case::new(var, &quantities.network[Var(var)].name, body))
            };
            columns.into_iter().map(case).collect::<Result<_>>()
        };
        let of_rules = SwitchFunction::new(
            "The tangents of the columns of `observe_rule`. Compiled only if one is selected.",
            "template <class State, class Tangents>\nCF_COLD Tangent observe_rule_tangent",
            &AT_INSTANT,
            cases(costly, shared.iter().collect())?,
        );
        let of_values = SwitchFunction::new(
            "The tangents of the other columns.",
            "template <class State, class Tangents>\nCF_INLINE Tangent observe_tangent",
            &AT_INSTANT,
            cases(cheap, HashSet::new())?,
        );
        Ok([
            of_rules.after(self.locals(shared)?).or_else("return Tangent{};"),
            of_values.or_else(
                "return CF_IF_RULE_TANGENTS(observe_rule_tangent(which, x, dx, time, time_tangent));",
            ),
        ])
    }
}
