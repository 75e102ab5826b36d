//! The emitted functions that select a formula with a C++ `switch`, such as those for events and output
//! columns. `switches.tera` lays them out.

mod event_shapes;
mod events;
mod trigger_groups;

use std::collections::HashSet;

use serde::Serialize;

pub use events::{EventTable, event_table, events};

use super::code::{Access, Code};
use super::quantities::{Kind, Quantities};
use crate::diagnostic::Result;
use crate::emit::names::comment;
use crate::model::expr::{Expr, Var};

/// The names that these functions use beside the model's.
pub const RESERVED_NAMES: &str =
    "at x inputs which values factors State Time Condition initialise trigger delay priority
    evaluate assign observe observe_rule EVENTS ASSIGNMENTS EVENT_FLAGS INITIALLY_TRUE PERSISTENT
    VALUES_FROM_TRIGGER_TIME HAS_PRIORITY TIMED_TRIGGER row Range Truth TablePlace TriggerNode TRIGGER_TREE
    trigger_bounds assigned_value assign_change numbers HAS_PRIORITIES FIXED_PRIORITY TriggerInput TRIGGER_ROOTS
    TRIGGER_INPUTS";

/// Beyond this many stored values, a program initialises and reports them through tables. The time to compile a line for
/// each grows faster than their number.
pub const MANY_STORED_VALUES: usize = 500;

#[derive(Serialize)]
pub struct SwitchFunction {
    comment: &'static str,
    /// Macros that tell the headers of the function and its tables.
    definitions: &'static [&'static str],
    tables: Vec<DataTable>,
    head: String,
    parameters: String,
    /// The parameters without names, for a function with no cases.
    types: String,
    shared: Vec<String>,
    /// What the `switch` tests.
    selector: String,
    cases: Vec<Case>,
    otherwise: &'static str,
    /// Whether the function needs its parameters' names even if it has no cases.
    is_named: bool,
}

/// A table that a function reads.
#[derive(Serialize)]
struct DataTable {
    declaration: String,
    comment: &'static str,
    lines: Vec<String>,
}

impl DataTable {
    /// With several short entries on each line.
    fn packed(declaration: String, comment: &'static str, entries: impl Iterator<Item = String>) -> Self {
        let lines = Vec::from_iter(entries).chunks(6).map(|line| line.join(", ") + ",").collect();
        Self { declaration, comment, lines }
    }
}

#[derive(Serialize)]
pub struct Case {
    label: String,
    comment: String,
    /// The body, if it is one line.
    short: Option<String>,
    body: Vec<String>,
}

impl Case {
    pub fn new(label: impl ToString, about: &str, body: Vec<String>) -> Self {
        let short = (body.len() == 1).then(|| body[0].clone());
        Self { label: label.to_string(), comment: comment(about), short, body }
    }
}

impl SwitchFunction {
    /// `head` is the function's template line, result and name; `extra` its parameters after the state.
    pub fn new(comment: &'static str, head: &'static str, extra: &[(&str, &str)], cases: Vec<Case>) -> Self {
        let state = if head.contains(" void assign") { "State&" } else { "const State&" };
        let all = || [("u32", "which"), (state, "x")].into_iter().chain(extra.iter().copied());
        let otherwise = match head {
            _ if head.contains(" void ") => "",
            _ if head.contains(" Condition<") => "return false;",
            _ => "return 0.0;",
        };
        Self {
            comment,
            definitions: &[],
            tables: Vec::new(),
            head: head.to_owned(),
            parameters: all().map(|(kind, name)| format!("{kind} {name}")).collect::<Vec<_>>().join(", "),
            types: all().map(|(kind, _)| kind).collect::<Vec<_>>().join(", "),
            shared: Vec::new(),
            selector: "which".to_owned(),
            cases,
            otherwise,
            is_named: false,
        }
    }

    /// With statements before the `switch`.
    pub fn after(self, shared: Vec<String>) -> Self {
        Self { shared, ..self }
    }

    /// With a case for each shape among `formulas`, which come with the names of their owners, and a table of rows for
    /// each case. `name` goes into the names of the tables.
    pub fn by_shape<'a>(
        self,
        code: &'a Code,
        (name, definitions): (&str, &'static [&'static str]),
        formulas: &'a [(String, Expr)],
    ) -> Result<Self> {
        let formulas = formulas.iter().map(|(owner, expr)| (owner.clone(), Some(expr)));
        event_shapes::Shapes::new(code, name, formulas).fill(Self { definitions, ..self }, false)
    }

    /// With the statement for a number that has no case.
    pub fn or_else(self, otherwise: &'static str) -> Self {
        Self { otherwise, is_named: true, ..self }
    }

    /// Has a table choose among the cases. If they are still many, the function is compiled once and not at each call.
    fn selecting_by(self, selector: String) -> Self {
        const MAX_INLINED_CASES: usize = 8;
        let is_inlined = self.cases.len() <= MAX_INLINED_CASES;
        let head = if is_inlined { self.head } else { self.head.replace("CF_INLINE", "CF_COLD") };
        Self { head, selector, ..self }
    }
}

/// `statements`, after the rules that `exprs` need.
pub fn with_rules<'a>(
    code: &Code,
    exprs: impl IntoIterator<Item = &'a Expr>,
    statements: impl IntoIterator<Item = String>,
) -> Result<Vec<String>> {
    let mut lines = code.rule_locals(&code.quantities.reads(exprs), Access::Slots)?;
    lines.extend(statements);
    Ok(lines)
}

/// Whether the code that reports a variable is compiled only on demand. That is so for a formula that is long
/// or reads other rules, and for constants, of which a model may have many.
pub fn is_costly(quantities: &Quantities, var: Var) -> bool {
    const MAX_CHEAP_SIZE: usize = 8;
    let reads_rule = |e: &Expr| matches!(e, Expr::Var(used) if quantities.rule(*used).is_some());
    quantities.kind(var) == Kind::Constant
        || quantities
            .rule(var)
            .is_some_and(|rule| rule.expr.size() > MAX_CHEAP_SIZE || rule.expr.any(&reads_rule))
}

/// The value of each of `vars`, by its number.
pub fn observe(code: &Code, vars: &[Var]) -> Result<[SwitchFunction; 2]> {
    let quantities = code.quantities;
    let (costly, cheap): (Vec<Var>, Vec<Var>) = vars.iter().partition(|&&var| is_costly(quantities, var));
    let is_stored = |var: &Var| quantities.kind(*var) == Kind::State;
    let has_table = cheap.iter().filter(|var| is_stored(var)).count() > MANY_STORED_VALUES;
    let (in_table, cheap): (Vec<Var>, Vec<Var>) = cheap.iter().partition(|var| has_table && is_stored(var));
    // Rules that other rules read are evaluated once, before the `switch`.
    let shared =
        quantities.reads(costly.iter().filter_map(|&var| quantities.rule(var)).map(|rule| &rule.expr));
    let cases = |vars: Vec<Var>, computed: HashSet<&Var>| {
        let cases = vars.iter().map(|var| {
            let value = match quantities.rule(*var) {
                Some(rule) if !computed.contains(var) => code.number(&rule.expr, Access::Slots),
                _ => code.number(&(*var).into(), Access::Slots),
            };
            let name = &quantities.network[*var].name;
            Case::new(var.0, if *name == value { "" } else { name }, vec![format!("return {value};")])
        });
        cases.collect()
    };
    let time = [("double", "time")];
    let about =
        "Formulas and fixed values that can be selected as columns. Compiled only if one is selected.";
    let rules = SwitchFunction::new(
        about,
        "template <class State>\nCF_COLD double observe_rule",
        &time,
        cases(costly, shared.iter().collect()),
    );
    let mut values = SwitchFunction::new(
        "The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.",
        "template <class State>\nCF_COLD double observe",
        &time,
        cases(cheap, HashSet::new()),
    );
    if has_table {
        let mut slots = vec!["~0u".to_owned(); vars.iter().map(|var| var.0 + 1).max().unwrap_or(0)];
        in_table.into_iter().for_each(|var| slots[var.0] = code.slot(var));
        values.shared.push(format!(
            "if (which < {} && ~table_stored[which]) return x[table_stored[which]];",
            slots.len()
        ));
        let about = "each value's slot, if it is stored";
        values.tables.push(DataTable::packed("u32 table_stored[]".to_owned(), about, slots.into_iter()));
    }
    Ok([
        SwitchFunction { shared: code.rule_locals(&shared, Access::Slots)?, ..rules },
        SwitchFunction {
            otherwise: "return CF_IF_RULES(observe_rule(which, x, time));",
            is_named: true,
            ..values
        },
    ])
}

/// The named flags that are set, as C++.
pub fn flags(all: &[(bool, &str)]) -> String {
    let set: Vec<_> = all.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
    if set.is_empty() { "0".to_owned() } else { set.join(" | ") }
}
