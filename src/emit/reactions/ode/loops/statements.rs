//! The C++ of a loop, and of its table.

use std::fmt::Write;

use super::super::listing::{function, split};
use super::terms::{Loop, Origin};
use super::{OperandTable, Section};
use crate::emit::names::comment;
use crate::emit::print::Printer;
use crate::emit::reactions::code::Code;
use crate::emit::reactions::quantities::Kind;
use crate::model::expr::{Expr, Var};

/// The lines of one loop, or of one term that has no table.
pub type Block = Vec<String>;

pub struct Writer<'a> {
    pub code: &'a Code<'a>,
}

impl Writer<'_> {
    fn index(&self, var: Var) -> String {
        let space = if self.code.quantities.kind(var) == Kind::State { "at::" } else { "of::" };
        [space, self.code.name(var)].concat()
    }

    /// A column's operand. A slot is taken from the array `slots`.
    pub fn operand(&self, one: &Loop, column: usize, slots: &str) -> String {
        let load =
            |kind, place: &str| format!("{}[{place}]", if kind == Kind::State { slots } else { "rules" });
        one.shape.operand(column, self.code, &|var| self.index(var), &load)
    }

    /// The index of a column's variable in its array.
    pub fn place(&self, one: &Loop, column: usize) -> String {
        one.shape.operand(column, self.code, &|var| self.index(var), &|_, place| place.to_owned())
    }

    /// Prints a formula of the loop's columns. Variables numbered beyond the columns are the locals `CF_part_1` and so
    /// on.
    pub fn print(&self, one: &Loop, expr: &Expr) -> String {
        let var = |Var(column): Var| match column.checked_sub(one.shape.rows[0].operands.len()) {
            None => self.operand(one, column, "x"),
            Some(local) => format!("CF_part_{}", local + 1),
        };
        Printer { var: &var, time: "time" }.number(expr)
    }

    pub fn term(&self, one: &Loop) -> String {
        self.print(one, one.term())
    }

    /// A target's factor as a sign, and as text to put before the value that it multiplies.
    pub fn factor(&self, one: &Loop, factor: &Expr) -> (char, String) {
        match factor.vars().first().and_then(|column| one.shape.shared(column.0)) {
            Some(Expr::Number(1.0)) => ('+', String::new()),
            Some(Expr::Number(-1.0)) => ('-', String::new()),
            _ => ('+', format!("{} * ", self.print(one, factor))),
        }
    }

    /// Adds each term to its targets. A target that is a slot lies in the array named `slots`.
    pub fn sum(&self, one: &Loop, slots: &str) -> Block {
        let targets: Vec<_> = one
            .targets()
            .map(|(factor, column)| (self.operand(one, column, slots), self.factor(one, factor)))
            .collect();
        let body = match &targets[..] {
            [(target, (sign, factor))] if factor.is_empty() => {
                vec![format!("{target} {sign}= {};", self.term(one))]
            }
            _ => {
                let add = |(target, (sign, factor)): &(_, (_, _))| format!("{target} {sign}= {factor}term;");
                std::iter::once(format!("const auto term = {};", self.term(one)))
                    .chain(targets.iter().map(add))
                    .collect()
            }
        };
        self.each_row(one, body)
    }

    /// Runs `body` for each of the loop's rows.
    pub fn each_row(&self, one: &Loop, body: Vec<String>) -> Block {
        let head = match (one.table, &body[..]) {
            (Some(number), _) => format!("CF_LOOP for (const auto row : table_of_shape_{number}) {{"),
            (None, [only]) => return vec![format!("{only}  // {}", self.origin(one.origins[0]))],
            (None, _) => format!("{{  // {}", self.origin(one.origins[0])),
        };
        let indented = body.into_iter().map(|line| format!("    {line}"));
        std::iter::once(head).chain(indented).chain(["}".to_owned()]).collect()
    }

    fn origin(&self, origin: Origin) -> String {
        let line = self.code.line(origin.span);
        origin.owner.map(|owner| format!("{}, {line}", self.code.name(owner))).unwrap_or(line)
    }

    fn table(&self, one: &Loop) -> Option<OperandTable> {
        let (number, mut rows) = (one.table?, String::new());
        for (row, &origin) in one.shape.rows.iter().zip(&one.origins) {
            let cells = one.shape.cells(row, self.code, &|var| self.index(var)).join(", ");
            let _ = writeln!(rows, "    {{{cells}}},  // {}", self.origin(origin));
        }
        let about = comment(&format!("{} formulas of the shape {}", one.origins.len(), self.term(one)));
        Some(OperandTable { about, number, members: one.shape.members(), rows })
    }

    pub fn add_tables(&self, section: &mut Section, loops: &[Loop]) {
        section.tables.extend(loops.iter().filter_map(|one| self.table(one)));
    }

    /// Adds the tables of `loops`, and a function of the state and the time that runs `blocks`. The signature is the
    /// function's name, and its further parameters.
    pub fn add(
        &self,
        section: &mut Section,
        loops: &[Loop],
        (name, further): (&str, &str),
        blocks: Vec<Block>,
    ) {
        self.add_tables(section, loops);
        let template = match further.contains("Signs") {
            true => "template <class State, class Time, class Signs>\n",
            false => "template <class State, class Time>\n",
        };
        let state = if further.is_empty() {
            "State& x, Time time"
        } else {
            "const State& __restrict__ x, Time time, "
        };
        let parameters = format!("{state}{further}");
        let arguments: Vec<_> =
            parameters.split(", ").filter_map(|parameter| parameter.rsplit(' ').next()).collect();
        let groups = split(blocks, false, |block| block.iter().map(String::len).sum());
        let groups = groups.into_iter().map(|blocks| blocks.concat()).collect();
        section.parts.extend(function((template, name, &parameters, &arguments.join(", ")), groups, false));
    }
}
