//! The functions for the events or the switches of a model that has many. Formulas of one shape share a case, and each has a row in that
//! shape's table. So the code grows with the number of shapes, and only the tables with the number of events.

use rustc_hash::FxHashMap;

use super::{Case, DataTable, SwitchFunction, is_costly, trigger_groups, with_rules};
use crate::diagnostic::Result;
use crate::emit::names::comment;
use crate::emit::print::{Printer, literal};
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::quantities::Kind;
use crate::emit::reactions::shapes::{self, Row, Shape};
use crate::model::expr::{Expr, Var};

/// The most children of a node in the tree of triggers.
const BRANCHES: usize = 4;

/// The formulas among which one function selects.
pub struct Shapes<'a> {
    code: &'a Code<'a>,
    /// The start of the names of the function's tables.
    stem: String,
    /// What each formula belongs to, by its number.
    owners: Vec<String>,
    /// The rows of these shapes hold the formulas' numbers.
    shared: Vec<Shape>,
    /// The formulas that have a case to themselves, with their numbers.
    alone: Vec<(usize, &'a Expr)>,
}

impl<'a> Shapes<'a> {
    /// `formulas` come with the names of their owners.
    pub fn new(
        code: &'a Code,
        name: &str,
        formulas: impl Iterator<Item = (String, Option<&'a Expr>)>,
    ) -> Self {
        let quantities = code.quantities;
        let (owners, formulas): (Vec<_>, Vec<_>) = formulas.unzip();
        // A rule has no slot that a table could name. So short rules are written out, and formulas share a case only if
        // they read the same longer ones.
        let (mut classes, mut class_of) = (Vec::<Vec<(usize, Expr)>>::new(), FxHashMap::default());
        let (mut shared, mut alone) = (Vec::new(), Vec::new());
        for (number, expr) in
            formulas.iter().enumerate().filter_map(|(number, expr)| Some((number, (*expr)?)))
        {
            let expr = expr.replace(&mut |part| match *part {
                Expr::Var(var) if !is_costly(quantities, var) => {
                    quantities.rule(var).map(|rule| rule.expr.clone())
                }
                _ => None,
            });
            let rules = Vec::from_iter(expr.vars().into_iter().filter(|&var| quantities.rule(var).is_some()));
            let class = *class_of.entry(rules).or_insert(classes.len());
            classes.resize(classes.len().max(class + 1), Vec::new());
            classes[class].push((number, expr));
        }
        for class in classes {
            for mut shape in shapes::group(quantities, class.iter().map(|member| &member.1)) {
                // A delay takes its time as a number, and not as the bounds of a node in the tree of triggers.
                let is_shared = shape.rows.len() > 1 && !class[shape.rows[0].formula].1.reads_past();
                shape.rows.iter_mut().for_each(|row| row.formula = class[row.formula].0);
                match is_shared {
                    true => shared.push(shape),
                    false => alone.extend(
                        shape.rows.iter().filter_map(|row| Some((row.formula, formulas[row.formula]?))),
                    ),
                }
            }
        }
        Self { code, stem: format!("table_{name}"), owners, shared, alone }
    }

    /// Gives `function` its cases and tables. `is_truth` says whether it returns a condition.
    pub fn fill(&self, mut function: SwitchFunction, is_truth: bool) -> Result<SwitchFunction> {
        let (code, stem, case_count) = (self.code, &self.stem, self.shared.len() + self.alone.len());
        if case_count == 0 {
            return Ok(function);
        }
        let mut places = vec![(case_count, 0); self.owners.len()];
        for (case, shape) in self.shared.iter().enumerate() {
            shape.rows.iter().enumerate().for_each(|(place, row)| places[row.formula] = (case, place));
            let line = |row: &Row| {
                let cells = self.cells(shape, &[row], |least, _| literal(least));
                format!("{cells},  // {}", comment(&self.owners[row.formula]))
            };
            let table = format!("{stem}_{case}");
            function.tables.extend(row_table(&table, &shape.members(), shape.rows.iter().map(line)));
            function.cases.push(self.case(case, shape, &format!("{table}[{stem}[which].row]"), is_truth)?);
        }
        for (case, &(number, expr)) in (self.shared.len()..).zip(&self.alone) {
            places[number] = (case, 0);
            let value =
                if is_truth { code.truth(expr, Access::Slots) } else { code.number(expr, Access::Slots) };
            let body = with_rules(code, [expr], [format!("return {value};")])?;
            function.cases.push(Case::new(case, &self.owners[number], body));
        }
        let places = places.into_iter().map(|(case, row)| format!("{{{case}, {row}}}"));
        function.tables.push(DataTable::packed(
            format!("TablePlace {stem}[]"),
            "each formula's case and row",
            places,
        ));
        Ok(function.selecting_by(format!("{stem}[which].shape")))
    }

    /// Gives `function`, which bounds the triggers below a node, its cases and the tree of `network/triggers.cuh`.
    pub fn fill_bounds(&self, mut function: SwitchFunction) -> Result<SwitchFunction> {
        let mut nodes = Vec::new();
        for (case, shape) in self.shared.iter().enumerate() {
            let (quantities, mut bounds) = (self.code.quantities, Vec::new());
            let [constants, variables] =
                [true, false].map(|is_constant| {
                    Vec::from_iter(varying_columns(shape).filter(|&column| {
                        quantities.is_constant(&shape.rows[0].operands[column]) == is_constant
                    }))
                });
            let key = |row: &'_ Row| {
                let slots = Vec::from_iter(variables.iter().flat_map(|&column| row.operands[column].vars()));
                (
                    slots,
                    Vec::from_iter(
                        constants.iter().map(|&column| quantities.evaluate(&row.operands[column])),
                    ),
                )
            };
            let mut sorted = Vec::from_iter(shape.rows.iter().map(|row| (key(row), row)));
            tiny_sort::stable::sort_by(&mut sorted, |a, b| {
                a.0.partial_cmp(&b.0).expect("the constants of a table are finite")
            });
            for alike in sorted.chunk_by(|a, b| a.0.0 == b.0.0) {
                self.add_tree(
                    shape,
                    &Vec::from_iter(alike.iter().map(|member| member.1)),
                    &mut nodes,
                    &mut bounds,
                );
            }
            if !bounds.is_empty() {
                let (table, members) =
                    (format!("{}_bounds_{case}", self.stem), shape.members().replace("double", "Range"));
                function.tables.extend(row_table(&table, &members, bounds.into_iter()));
                function.cases.push(self.case(
                    case,
                    shape,
                    &format!("{table}[TRIGGER_TREE[which].row]"),
                    true,
                )?);
            }
        }
        for &(event, _) in &self.alone {
            nodes.push([event, nodes.len() + 1, 0]);
        }
        let roots = std::iter::successors(Some(0), |&root| nodes.get(root).map(|node| node[1]));
        let roots = Vec::from_iter(roots.filter_map(|root| Some((root, nodes.get(root)?[0]))));
        let groups = trigger_groups::tables(self.code, &roots, nodes.len());
        let nodes = nodes.into_iter().map(|[event, next, row]| format!("{{{event}, {next}, {row}}}"));
        let about = "after an edit of a trigger's row, or of what it reads, remove the #define lines above";
        function.tables.push(DataTable::packed("TriggerNode TRIGGER_TREE[]".to_owned(), about, nodes));
        function.definitions =
            if groups.is_some() { &["CF_TRIGGER_TREE", "CF_TRIGGER_GROUPS"] } else { &["CF_TRIGGER_TREE"] };
        function.tables.extend(groups.into_iter().flatten());
        Ok(function.selecting_by(format!("{}[TRIGGER_TREE[which].event].shape", self.stem)))
    }

    /// Appends the nodes of a tree over `rows`, as `TriggerNode`s, and a line of bounds for each inner one.
    fn add_tree(&self, shape: &Shape, rows: &[&Row], nodes: &mut Vec<[usize; 3]>, bounds: &mut Vec<String>) {
        let root = nodes.len();
        nodes.push([rows[0].formula, 0, 0]);
        if rows.len() > 1 {
            nodes[root][2] = bounds.len();
            let range = |least, greatest| format!("{{{}, {}}}", literal(least), literal(greatest));
            bounds.push(self.cells(shape, rows, range) + ",");
            let branch_rows = BRANCHES.pow((rows.len() - 1).ilog(BRANCHES));
            rows.chunks(branch_rows).for_each(|branch| self.add_tree(shape, branch, nodes, bounds));
        }
        nodes[root][1] = nodes.len();
    }

    /// The cells that stand for `rows`, which read the same slots. `constant` is given a column's least and greatest value.
    fn cells(&self, shape: &Shape, rows: &[&Row], constant: impl Fn(f64, f64) -> String) -> String {
        let quantities = self.code.quantities;
        let cell = |column: usize| match rows[0].operands[column] {
            Expr::Var(var) if quantities.kind(var) != Kind::Constant => self.code.slot(var),
            _ => {
                let values = || rows.iter().map(|row| quantities.evaluate(&row.operands[column]));
                constant(values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max))
            }
        };
        format!("{{{}}}", Vec::from_iter(varying_columns(shape).map(cell)).join(", "))
    }

    /// The case of a shape. `row` is the C++ for its row.
    fn case(&self, case: usize, shape: &Shape, row: &str, is_truth: bool) -> Result<Case> {
        let code = self.code;
        let is_stored = |var| code.quantities.kind(var) == Kind::State;
        let index = |var| if is_stored(var) { code.slot(var) } else { code.name(var).to_owned() };
        let load =
            |kind, place: &str| if kind == Kind::State { format!("x[{place}]") } else { place.to_owned() };
        let printer =
            Printer { var: &|Var(column)| shape.operand(column, code, &index, &load), time: "time" };
        let value = if is_truth { printer.truth(&shape.tree) } else { printer.number(&shape.tree) };
        let row = varying_columns(shape).next().map(|_| format!("const auto& row = {row};"));
        let body =
            with_rules(code, &shape.rows[0].operands, row.into_iter().chain([format!("return {value};")]))?;
        let about = format!("{}, and {} more", self.owners[shape.rows[0].formula], shape.rows.len() - 1);
        Ok(Case::new(case, &about, body))
    }
}

fn varying_columns(shape: &Shape) -> impl Iterator<Item = usize> {
    (0..shape.rows[0].operands.len()).filter(|&column| shape.shared(column).is_none())
}

/// None if a row has no members.
fn row_table(name: &str, members: &str, lines: impl Iterator<Item = String>) -> Option<DataTable> {
    (!members.is_empty()).then(|| DataTable {
        declaration: format!("struct {{ {members} }} {name}[]"),
        comment: "worked out from the model's fixed values",
        lines: lines.collect(),
    })
}
