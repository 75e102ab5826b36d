//! What a program needs to find steady states. `templates/reactions/ode/steady/` finds them.

mod clock;
mod conservation;

use serde::{Deserialize, Serialize};

pub use clock::hold as hold_clock;

use super::listing::{Table, table};
use super::plan::Plan;
use super::sparse::Pattern;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::print::literal;
use crate::emit::program::{Method, Options};
use crate::emit::reactions::Named;
use crate::emit::reactions::code::Code;
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Network, Role};

pub const FILE: &str = "steady.cuh";

/// The Jacobian is held as a dense matrix, and its eigenvalues take minutes at this size.
const MAX_VARIABLES: usize = 2000;

/// What the host must know of a program that finds steady states.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Steady {
    /// A part of the model that leaves it no one set of equations, whose steady states could be searched for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle_to_search: Option<Named>,
}

/// Refuses the methods and the models that have no steady state in the sense of the manual.
pub fn check(network: &Network, options: &Options) -> Result<()> {
    let what = if options.preequilibrate { "‹preequilibrate›" } else { "a steady state" };
    match options.method {
        Some(method) if method.is_stochastic() => {
            let error = Diagnostic::error(format!(
                "{what} needs differential equations, and the method is `{method}`"
            ));
            let help = "a stochastic run never comes to rest; let it forget its initial state, and report from a later ‹start›";
            return Err(error.help(help).misuse());
        }
        Some(method @ (Method::Rk45 | Method::Euler)) => {
            let error =
                Diagnostic::error(format!("{what} needs implicit steps, and the method is `{method}`"));
            return Err(error.help("use `‹method ode›` or `rosenbrock`").misuse());
        }
        _ => {}
    }
    match network.formulas().find(|formula| formula.expr.reads_past()) {
        Some(formula) => Err(Diagnostic::error(format!("{what} cannot go with the `delay` function"))
            .label(formula.span, "with a delay, the Jacobian does not tell whether a run comes to rest")
            .help("run to a late ‹end›, and look at the time course")
            .into()),
        None => Ok(()),
    }
}

pub fn interface(plan: &Plan) -> Steady {
    let network = &plan.quantities.network;
    let event = network.events.iter().find(|event| plan.depends_on_state(&event.trigger.expr));
    let event = event.map(|event| Named {
        name: format!("event `{}`, whose trigger reads the state", event.name),
        span: event.span,
    });
    let timed = plan.rate_formulas().find(|formula| formula.expr.any(&|e| *e == Expr::Time));
    let timed = timed
        .map(|formula| Named { name: "a rate that keeps changing with time".to_owned(), span: formula.span });
    Steady { obstacle_to_search: event.or(timed) }
}

/// The row and the column of each entry of the Jacobian.
pub fn entry_tables(pattern: &Pattern) -> [Table; 2] {
    let diagonal = (0..pattern.rows.len()).map(|i| (i, i));
    let others =
        pattern.rows.iter().flat_map(|row| row.lower.iter().chain(&row.upper).map(|&j| (row.index, j)));
    let (rows, columns): (Vec<usize>, Vec<usize>) = diagonal.chain(others).unzip();
    [Table::packed("ENTRY_ROWS", &rows), Table::packed("ENTRY_COLUMNS", &columns)]
}

#[derive(Serialize)]
pub struct TemplateContext {
    laws: Vec<Law>,
    tables: [Table; 2],
    clock: String,
}

#[derive(Serialize)]
struct Law {
    sum: String,
    lines: Vec<String>,
}

pub fn context(plan: &Plan, code: &Code) -> Result<TemplateContext> {
    let variables = &plan.state_variables;
    if variables.len() > MAX_VARIABLES {
        return Err(Failure::new(format!(
            "steady states are found for up to {MAX_VARIABLES} state variables, and the model has {}",
            variables.len()
        )));
    }
    let laws = conservation::laws(plan);
    let mut starts = vec![0];
    laws.iter().for_each(|law| starts.push(starts[starts.len() - 1] + law.len()));
    let starts: Vec<String> = starts.iter().map(usize::to_string).collect();
    let is_species =
        |&var: &Var| matches!(plan.quantities.network[var].role, Role::Amount | Role::Concentration);
    let species: Vec<String> = variables.iter().map(|var| is_species(var).to_string()).collect();
    let describe = |law: &conservation::Law| {
        let entry = |&(i, coefficient): &(usize, f64)| {
            format!("{{{}, {}}},", code.slot(variables[i]), literal(coefficient))
        };
        Law {
            sum: as_sum(law, |i| code.name(variables[i])),
            lines: law.chunks(4).map(|terms| terms.iter().map(entry).collect::<Vec<_>>().join(" ")).collect(),
        }
    };
    Ok(TemplateContext {
        laws: laws.iter().map(describe).collect(),
        tables: [
            table("u32 LAW_STARTS[LAWS + 1]", &starts, 20),
            table("bool IS_SPECIES[model::STATE_VARIABLES + 1]", &species, 16),
        ],
        clock: plan.clock.map_or("model::SLOTS".to_owned(), |clock| code.slot(clock)),
    })
}

/// The first terms of a law, as in `E + 2 EE - P`.
fn as_sum<'a>(law: &conservation::Law, name: impl Fn(usize) -> &'a str) -> String {
    const MAX_TERMS: usize = 8;
    let mut sum = String::new();
    for &(variable, coefficient) in law.iter().take(MAX_TERMS) {
        let sign = if coefficient < 0.0 { " - " } else { " + " };
        let factor = if coefficient.abs() == 1.0 { String::new() } else { format!("{} ", coefficient.abs()) };
        sum += &format!("{}{factor}{}", if sum.is_empty() { "" } else { sign }, name(variable));
    }
    sum + if law.len() > MAX_TERMS { " ..." } else { "" }
}
