//! The part of a program that states its measures and the condition that ends a run. `measures.tera` lays it out.

mod tracks;

use serde::Serialize;

use super::code::{Access, Code};
use super::quantities::{Kind, Quantities};
use super::switches::Case;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::names::comment;
use crate::emit::print::Printer;
use crate::emit::program::{Options, Program};
use crate::model::expr::{Expr, Var};
use crate::model::measures::{Formulas, Reduction};
use tracks::{Course, Symbol, Track, Tracks};

/// The names that `measures.tera` uses beside the model's.
pub const RESERVED_NAMES: &str =
    "measures total totals dx dt curve level change result Track Course UNUSED TOTALS
    MEASURES GAPS CURVES FORMULAS STOP HAS_CURVED HAS_TIMED_CURVES TRACKS SLOTS_READ";

/// A function with more terms than this, counting the rules that it repeats, is compiled once and not at each call.
const INLINED_TERMS: usize = 400;

/// The kernels that take the measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Kernels {
    Ode,
    Direct,
    Rejection,
}

#[derive(Serialize)]
pub struct TemplateContext {
    totals: Vec<String>,
    count: usize,
    gaps: usize,
    curves: usize,
    stop: String,
    has_curved: bool,
    has_timed_curves: bool,
    tracks: Vec<String>,
    /// Only for the rejection method, which skips the firings that change none of them.
    slots_read: Vec<String>,
    functions: Vec<Function>,
    header: &'static str,
}

#[derive(Serialize)]
struct Function {
    comment: &'static str,
    template: &'static str,
    head: String,
    zero: &'static str,
    cases: Vec<Case>,
}

/// Refuses the options that measures and a condition that ends the run cannot go with.
pub fn check(options: &Options) -> Result<()> {
    let Formulas { measure, stop_when, .. } = &options.formulas;
    let own = [("‹measure›", !measure.is_empty()), ("‹stop-when›", stop_when.is_some())];
    let Some((option, _)) = own.into_iter().find(|option| option.1) else { return Ok(()) };
    if !options.to.is_empty() {
        let error = Diagnostic::error(format!(
            "{option} cannot go with ‹to›, whose sensitivities are those of a time course"
        ));
        return Err(error.help("‹sobol› tells how measures depend on parameters").misuse());
    }
    Ok(())
}

/// Refuses a program whose template, being the user's own, has left the measures out.
pub fn check_emitted(program: &Program) -> Result<()> {
    let Formulas { measure, stop_when, .. } = &program.options.formulas;
    if (measure.is_empty() && stop_when.is_none()) || program.files.contains_key("measures/types.cuh") {
        return Ok(());
    }
    let error = Diagnostic::error("these templates have no place for ‹measure› or ‹stop-when›");
    Err(error.help("include `measures.tera`, as the built-in template does").misuse())
}

/// How many numbers a run keeps for its measures: `PLACES` of `measures/totals.cuh`.
pub fn words(quantities: &Quantities) -> usize {
    let measuring = &quantities.network.measuring;
    if measuring.is_empty() { 0 } else { Tracks::new(quantities, measuring).totals.len() + 2 }
}

/// None if the run has neither measures nor a condition that ends it.
pub fn context(code: &Code, kernels: Kernels) -> Result<Option<TemplateContext>> {
    let measuring = &code.quantities.network.measuring;
    if measuring.is_empty() {
        return Ok(None);
    }
    let tracks = Tracks::new(code.quantities, measuring);
    let writer = Writer { code, tracks: &tracks };
    let with_course =
        |is_flat| tracks.formulas.iter().filter(move |one| matches!(one.course, Course::Flat) == is_flat);
    let mut all: Vec<&Track> = tracks.gaps.iter().chain(with_course(false)).collect();
    let curves = all.len();
    all.extend(with_course(true).chain(&tracks.stop));

    let numbered = all.iter().enumerate();
    let values: Vec<_> =
        numbered.clone().map(|(which, track)| (which, &track.about[..], &track.expr)).collect();
    let changes = numbered.filter_map(|(which, track)| match &track.course {
        Course::Linear(change) => Some((which, &track.about[..], change)),
        _ => None,
    });
    let of_totals = |expr: &Expr| {
        expr.replace(&mut |part| {
            if let Expr::Var(var) = part { Some(tracks.reduced[var.0].clone()) } else { None }
        })
    };
    let columns = &measuring.measures.columns;
    let results: Vec<_> = columns.iter().map(|column| of_totals(&column.1)).collect();
    let results = results.iter().enumerate().map(|(which, expr)| (which, &columns[which].0[..], expr));
    let mut functions = vec![
        writer.function(CURVE, &values[..curves])?,
        writer.function(LEVEL, &values[curves..])?,
        writer.function(RESULT, &Vec::from_iter(results))?,
    ];
    if kernels == Kernels::Ode {
        functions.insert(1, writer.function(CHANGE, &Vec::from_iter(changes))?);
    }
    let is_timed = |track: &Track| {
        writer.reads(&track.expr).iter().any(|&var| code.quantities.kind(var) == Kind::TimedRule)
            || track.expr.any(&|e| *e == Expr::Time)
    };
    let read_by_curves = Vec::from_iter(all[..curves].iter().flat_map(|track| track.expr.vars()));
    let is_simple = |which: usize, track: &Track| {
        let is_own_sign =
            |&var: &Var| matches!(tracks.symbol(var), Symbol::Total(place) if Some(place) == track.level);
        which < tracks.gaps.len()
            && matches!(track.course, Course::Linear(_))
            && !is_timed(track)
            && !read_by_curves.iter().any(is_own_sign)
    };
    Ok(Some(TemplateContext {
        count: columns.len(),
        gaps: tracks.gaps.len(),
        curves,
        stop: tracks.stop.as_ref().map_or("UNUSED".to_owned(), |_| (all.len() - 1).to_string()),
        has_curved: all.iter().any(|track| matches!(track.course, Course::Curved)),
        has_timed_curves: all.iter().any(|track| matches!(track.course, Course::Curved) && is_timed(track)),
        tracks: all
            .iter()
            .enumerate()
            .map(|(which, track)| writer.row(track, is_simple(which, track)))
            .collect(),
        slots_read: if kernels == Kernels::Rejection { writer.slots_read(&all) } else { Vec::new() },
        functions,
        header: if kernels == Kernels::Ode { "measures/steps.cuh" } else { "measures/follow.cuh" },
        totals: tracks.totals.clone(),
    }))
}

/// A function's comment, its line of template parameters, and the rest of its head.
type Signature = (&'static str, &'static str, &'static str);

const CURVE: Signature = (
    "The formulas that move with time.",
    "template <class State, class Time>",
    "Time curve(u32 which, const State& x, Time time, const Time* totals)",
);
const CHANGE: Signature = (
    "How a linear one changes when the state variables change by `dx`, and the time by `dt`.",
    "template <class State, class Time>",
    "Time change(u32 which, const State& x, const Time* totals, const Time* dx, Time dt)",
);
const LEVEL: Signature = (
    "The flat formulas.",
    "template <class State>",
    "double level(u32 which, const State& x, double time, const double* totals)",
);
const RESULT: Signature = (
    "Each measure, from the totals and the state with which the run ends.",
    "template <class State>",
    "double result(u32 which, const State& x, double time, const double* totals)",
);

struct Writer<'a> {
    code: &'a Code<'a>,
    tracks: &'a Tracks<'a>,
}

impl Writer<'_> {
    fn total(&self, place: usize) -> String {
        format!("total::{}", self.tracks.totals[place])
    }

    fn var(&self, var: Var) -> String {
        match self.tracks.symbol(var) {
            Symbol::Own(var) => self.code.number(&var.into(), Access::Slots),
            Symbol::Elapsed => "dt".to_owned(),
            Symbol::Change(var) => format!("dx[{}]", self.code.slot(var)),
            Symbol::Total(place) => format!("totals[{}]", self.total(place)),
        }
    }

    /// The network's variables that a formula reads, directly or through rules, in dependency order.
    fn reads(&self, expr: &Expr) -> Vec<Var> {
        let own = expr.vars().into_iter().filter(|&var| matches!(self.tracks.symbol(var), Symbol::Own(_)));
        self.code.quantities.reads(&Vec::from_iter(own.map(Expr::Var)))
    }

    /// `formulas` have their cases' numbers and comments before them.
    fn function(
        &self,
        (about, template, head): Signature,
        formulas: &[(usize, &str, &Expr)],
    ) -> Result<Function> {
        let (mut cases, mut terms) = (Vec::new(), 0);
        for &(which, text, expr) in formulas {
            let reads = self.reads(expr);
            let rules = reads.iter().filter_map(|&var| self.code.quantities.rule(var));
            terms += expr.size() + rules.map(|rule| rule.expr.size()).sum::<usize>();
            let mut body = self.code.rule_locals(&reads, Access::Slots)?;
            body.push(format!(
                "return {};",
                Printer { var: &|var| self.var(var), time: "time" }.number(expr)
            ));
            cases.push(Case::new(which, text, body));
        }
        let inlining = if terms <= INLINED_TERMS { "CF_INLINE" } else { "CF_COLD" };
        let zero = if head.starts_with("Time") { "Time{}" } else { "0.0" };
        Ok(Function { comment: about, template, head: format!("{inlining} {head}"), zero, cases })
    }

    /// A row of the table `TRACKS`.
    fn row(&self, track: &Track, is_simple: bool) -> String {
        use Reduction::*;
        let course = match track.course {
            Course::Flat => "Flat",
            Course::Linear(_) => "Linear",
            Course::Curved => "Curved",
        };
        let places = [track.level]
            .into_iter()
            .chain([Max, Argmax, Min, Argmin, Auc, First].map(|kept| track.place(kept)));
        let places =
            Vec::from_iter(places.map(|place| place.map_or("UNUSED".to_owned(), |place| self.total(place))));
        format!("{{Course::{course}, {}, {is_simple}}},  // {}", places.join(", "), comment(&track.about))
    }

    /// The lines of a table that ends with slot 0, so that it is never empty.
    fn slots_read(&self, tracks: &[&Track]) -> Vec<String> {
        let read =
            std::collections::BTreeSet::from_iter(tracks.iter().flat_map(|track| self.reads(&track.expr)));
        let stored = read.into_iter().filter(|&var| self.code.quantities.kind(var) == Kind::State);
        let slots = Vec::from_iter(stored.map(|var| self.code.slot(var)).chain(["at::CF_ONE".to_owned()]));
        slots.chunks(8).map(|line| line.join(", ") + ",").collect()
    }
}
