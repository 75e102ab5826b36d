//! The rates and the Jacobian of a model that is not in loops, as straight-line code for each warp.

use super::formulas::{self, Fluxes, Store};
use super::listing::{Function, Listing};
use super::size::{self, Size};
use super::{Formulas, JACOBIAN, RATES, SIGNS};
use crate::emit::print::Printer;
use crate::emit::reactions::code::{Access, Code};
use crate::emit::reactions::ode::jacobian::Gradient;
use crate::emit::reactions::ode::plan::Plan;
use crate::model::expr::{Expr, Var};

/// What one more phase costs, in instructions.
const PHASE_COST: usize = 30;

/// The derivatives can be computed whole, or as sums of *fluxes*, the terms that they have in common.
pub struct Written<'a> {
    plan: &'a Plan,
    code: &'a Code<'a>,
    /// The Jacobian, which is empty for an explicit method.
    rows: &'a [Gradient],
    /// The statements of each warp, and the most instructions that a warp has.
    whole: (Vec<Vec<Store>>, usize),
    fluxes: (Vec<Vec<Store>>, usize),
    flux_count: usize,
    /// In these sums, a flux is a variable whose number lies beyond the model's own.
    sums: Vec<Expr>,
    has_fluxes: bool,
}

impl<'a> Written<'a> {
    pub fn new(plan: &'a Plan, code: &'a Code, rows: &'a [Gradient]) -> Self {
        let (quantities, mut fluxes) = (&plan.quantities, Fluxes::default());
        let flux = |index| Var(quantities.network.variables.len() + index).into();
        let sums = plan.rates().map(|rate| fluxes.extract(quantities, rate, &flux)).collect();
        let (warps, flux_count) = (size::warps(plan.state_variables.len()), fluxes.terms.len());
        let store = |target: String, expr| vec![Store::assigning(&target, expr, String::new())];
        let terms =
            fluxes.terms.into_iter().enumerate().map(|(index, term)| store(format!("flux[{index}]"), term));
        let rate = |&var: &Var| store(format!("rate[{}]", code.slot(var)), plan.rate(var).clone());
        let whole = formulas::deal(quantities, plan.state_variables.iter().map(rate).collect(), warps);
        let fluxes = formulas::deal(quantities, terms.collect(), warps);
        Self { plan, code, rows, whole, fluxes, flux_count, sums, has_fluxes: false }
    }

    fn dealt(&self, mut function: Function, stores: &[Vec<Store>]) -> Function {
        function.set_phases(vec![stores.iter().map(|stores| formulas::lines(self.code, stores)).collect()]);
        function
    }

    /// Each warp adds up the derivatives of its own variables, so no barrier need follow.
    fn sums_of_fluxes(&self, size: Size) -> Function {
        let (plan, code) = (self.plan, self.code);
        let var = |var: Var| match var.0.checked_sub(plan.quantities.network.variables.len()) {
            Some(index) => format!("flux[{index}]"),
            None => code.number(&var.into(), Access::Slots),
        };
        let printer = Printer { var: &var, time: "time" };
        let lines: Vec<String> = (plan.state_variables.iter().zip(&self.sums))
            .map(|(&var, sum)| format!("rate[{}] = {};", code.slot(var), printer.number(sum)))
            .collect();
        let mut function = Function::new(
            "The derivatives of each warp's own state variables.",
            "CF_INLINE void derivatives(Worker worker, const double* flux, double* rate)".to_owned(),
        );
        function.set_phases(vec![lines.chunks(size.places_a_warp()).map(<[_]>::to_vec).collect()]);
        function.synchronises = false;
        function
    }
}

impl Formulas for Written<'_> {
    fn jacobian_columns(&self) -> Vec<Vec<usize>> {
        self.rows.iter().map(|row| row.keys().copied().collect()).collect()
    }

    fn choose_fluxes(&mut self, size_with: &dyn Fn(usize) -> Option<Size>) -> usize {
        let (Some(plain), Some(size)) = (size_with(0), size_with(self.flux_count)) else { return 0 };
        // Without fluxes, a warp repeats the terms that it has in common with other warps, but saves a phase.
        let sums_time = self.sums.iter().map(Expr::size).sum::<usize>() / size.warps;
        let flux_time = self.fluxes.1 + sums_time + PHASE_COST;
        // Fluxes take shared memory, which may leave room for fewer runs.
        let least_gain = if size.throughput() < plain.throughput() { 3 } else { 1 };
        self.has_fluxes = least_gain * flux_time < self.whole.1;
        if self.has_fluxes { self.flux_count } else { 0 }
    }

    fn write(&self, listing: &mut Listing, given: &[(usize, usize)]) {
        let (plan, code, warps) = (self.plan, self.code, listing.size.warps);
        let mut rates = Function::of_state(RATES.0, RATES.1, RATES.2);
        if self.has_fluxes {
            let fluxes = Function::of_state("The terms of the derivatives.", "fluxes", "double* flux");
            listing.functions.extend([self.dealt(fluxes, &self.fluxes.0), self.sums_of_fluxes(listing.size)]);
            let lines = [
                "fluxes(worker, x, time, v + FLUXES);",
                "derivatives(worker, v + FLUXES, v + RIGHT_SIDE);",
                "__syncwarp();",
            ];
            rates.lines = lines.map(str::to_owned).to_vec();
        } else {
            let derivatives = Function::of_state("Each warp's derivatives.", "derivatives", "double* rate");
            listing.functions.push(self.dealt(derivatives, &self.whole.0));
            rates.lines.push("derivatives(worker, x, time, v + RIGHT_SIDE);".to_owned());
        }

        let name = |i: usize| code.name(plan.state_variables[i]);
        let mut columns: Vec<Vec<Store>> = self.rows.iter().map(|_| Vec::new()).collect();
        for (entry, &(i, j)) in given.iter().enumerate() {
            let expr = self.rows[i].get(&j).cloned().unwrap_or(Expr::ZERO);
            let comment = format!("{} by {}", name(i), name(j));
            columns[j].push(Store::assigning(&format!("m[{entry}]"), expr, comment));
        }
        let columns = formulas::deal(&plan.quantities, columns, warps).0;
        let entries = Function::of_state("The Jacobian's entries, by columns.", "entries", "double* m");
        let mut jacobian = Function::of_state(JACOBIAN.0, JACOBIAN.1, JACOBIAN.2);
        jacobian.lines.push("entries(worker, x, time, v + MATRIX);".to_owned());

        let signs = plan.denominators.factors.iter().map(|factor| {
            let around = ("*signs = with_sign(*signs, ".to_owned(), ")");
            vec![Store { around, expr: factor.expr.clone(), comment: code.line(factor.span) }]
        });
        let signs = formulas::deal(&plan.quantities, signs.collect(), warps).0;
        let mut signs = self.dealt(Function::of_state(SIGNS.0, SIGNS.1, "double*, u32* signs"), &signs);
        signs.synchronises = false;
        listing.functions.extend([rates, self.dealt(entries, &columns), jacobian, signs]);
    }
}
