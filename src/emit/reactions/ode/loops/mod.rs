//! Writes a large model as loops over tables, so that its compile time follows the number of its shapes.
//!
//! The rates are sums of *terms*, such as the rates of reactions. Terms of one shape are the rows of a table, and a
//! loop over it evaluates each term and adds it to its *targets*. The rules that other formulas read are summed in the
//! same way, into the array `rules`. The Jacobian and the output columns loop over the same tables.

mod columns;
mod derivatives;
mod gathering;
mod initial;
mod products;
mod sharing;
mod statements;
mod terms;

use serde::Serialize;

use super::listing::{Part, Table};
use super::plan::Plan;
use crate::emit::reactions::code::Code;
use crate::emit::reactions::switches::MANY_STORED_VALUES;
use crate::model::expr::Expr;
pub use derivatives::Sparsity;
pub use gathering::{Gathering, Phase, Place, Statements};
use statements::Writer;
pub use terms::Loops;

/// The names that the loops use beside the model's.
pub const RESERVED_NAMES: &str =
    "of rules row term entry place Observed has_rules all_rules RULES RATE_RULES GRADIENTS JACOBIAN_PLACES
    COLUMN_PLACES evaluate_rules evaluate_column_rules evaluate_costly_rules add_terms add_signs add_partials
    add_derivatives partials operands NO_RULE set_initial_values observe_term elements_of Signs v terms number for_rows rules_of_rates";

/// A model becomes loops if its rates have more nodes than this, in more than [`MANY_FORMULAS`] formulas. Straight-line
/// code runs up to twice as fast, so smaller models keep it.
const MANY_NODES: usize = 4000;
const MANY_FORMULAS: usize = 150;
/// The derivatives of this many state-dependent switches take seconds to compile line by line.
const MANY_SWITCHES: usize = 128;

/// Whether the model is large enough for loops.
pub fn are_suited(plan: &Plan) -> bool {
    let sizes: Vec<usize> = plan.rate_formulas().map(|formula| formula.expr.size()).collect();
    (sizes.len() > MANY_FORMULAS && sizes.iter().sum::<usize>() > MANY_NODES)
        || plan.values.len() > MANY_STORED_VALUES
        || plan.state_switches.len() > MANY_SWITCHES
        || forced().is_some()
}

/// In a debug build, tests can ask for loops in any model. `iterative` also asks for an incomplete factorisation.
fn forced() -> Option<String> {
    if cfg!(debug_assertions) { std::env::var("CYTOFORGE_TEST_LOOPS").ok() } else { None }
}

/// Some tables, and the functions that loop over them.
#[derive(Default, Serialize)]
pub struct Section {
    tables: Vec<OperandTable>,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct OperandTable {
    about: String,
    number: usize,
    members: String,
    rows: String,
}

#[derive(Serialize)]
pub struct TemplateContext {
    /// The places in `rules`, of which the rates need the first `rate_rules`.
    rules: Vec<String>,
    rate_rules: usize,
    initial: Section,
    rates: Section,
    columns: Section,
    costly_columns: Section,
    column_places: Table,
}

/// The bodies of the functions that every ODE program has.
pub struct Bodies {
    pub initialise: Vec<String>,
    pub rates: Vec<String>,
    pub denominators: Vec<String>,
}

/// The start of a function that reads the rules of the rates.
fn with_rules<'a>(statements: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let rules = ["Time rules[RATE_RULES + 1];", "evaluate_rules(x, time, rules);"];
    rules.into_iter().chain(statements).map(str::to_owned).collect()
}

impl Loops {
    pub fn context(&self, plan: &Plan, code: &Code) -> (TemplateContext, Bodies) {
        let writer = Writer { code };
        let mut rates = Section::default();
        let zero = |count: &str, first: &str| {
            format!("for (u32 row = {first}; row != {count}; ++row) rules[row] = Time{{}};")
        };
        let sums =
            |loops: &[terms::Loop]| loops.iter().map(|one| writer.sum(one, "rate")).collect::<Vec<_>>();
        let rules = |section: &mut Section, name: &str, first: String, loops: &[terms::Loop]| {
            let blocks = std::iter::once(vec![first]).chain(sums(loops)).collect();
            writer.add(section, loops, (name, "Time* __restrict__ rules"), blocks);
        };
        rules(&mut rates, "evaluate_rules", zero("RATE_RULES", "0"), &self.rules);
        let parameters = "const Time* __restrict__ rules, Time* __restrict__ rate";
        writer.add(&mut rates, &self.terms, ("add_terms", parameters), sums(&self.terms));
        let mut denominators = Vec::new();
        if !self.denominators.is_empty() {
            let sign =
                |one| writer.each_row(one, vec![format!("signs = with_sign(signs, {});", writer.term(one))]);
            let signature = ("add_signs", "const Time* __restrict__ rules, Signs& signs");
            writer.add(
                &mut rates,
                &self.denominators,
                signature,
                self.denominators.iter().map(sign).collect(),
            );
            denominators = with_rules(["add_signs(x, time, rules, signs);"]);
        }

        let (mut columns, mut costly_columns) = (Section::default(), Section::default());
        rules(&mut columns, "evaluate_column_rules", zero("RULES", "RATE_RULES"), &self.column_rules);
        let signature = ("evaluate_costly_rules", "Time* __restrict__ rules");
        writer.add(&mut costly_columns, &self.costly_rules, signature, sums(&self.costly_rules));
        let column_places = self.add_columns(plan, &writer, &mut costly_columns);

        let (initial, initialise) = self.initial_values(plan, &writer);
        let context = TemplateContext {
            rules: self.stored.iter().map(|&var| code.name(var).to_owned()).collect(),
            rate_rules: self.rate_rules,
            initial,
            rates,
            columns,
            costly_columns,
            column_places,
        };
        let clear = "for (u32 row = 0; row != STATE_VARIABLES; ++row) rate[row] = Time{};";
        let rates = with_rules([clear, "add_terms(x, time, rules, elements_of(rate));"]);
        (context, Bodies { initialise, rates, denominators })
    }

    /// The nodes in the code of the rates, which has each shape once.
    pub fn code_size(&self) -> usize {
        self.rules.iter().chain(&self.terms).map(|one| one.term().size()).sum()
    }

    /// The nodes that one evaluation of the rates goes through.
    pub fn work(&self) -> usize {
        self.rules
            .iter()
            .chain(&self.terms)
            .map(|one| Expr::size(&one.shape.tree) * one.shape.rows.len())
            .sum()
    }
}
