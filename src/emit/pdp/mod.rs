//! Programs that simulate population dynamics P systems by DCBA.

mod interface;
mod places;
mod render;
mod symbols;
mod tables;

use rustc_hash::FxHashSet;

use super::program::{self, Options, Program};
use crate::diagnostic::{Diagnostic, Result, Severity, Source, count};
use crate::model::expr::Var;
use crate::model::pdp::{Block, MAX_MEMBRANES, System, TOTAL_TOLERANCE};
pub use interface::{DATA_FILE, Interface, SMALL_RUN_BYTES, Sizes};
use places::Places;
use tables::{CONFLICTS, Tables, VARIES};

/// The most words in the state of one run, which then takes 2 GiB.
const MAX_WORDS: usize = 1 << 28;
/// The most blocks in all environments together. Each block of each environment has its own random stream.
const MAX_SITES: usize = 1 << 37;

pub fn program(system: &System, source: &Source, options: &Options) -> Result<(Program, Vec<Diagnostic>)> {
    let shaping = || system.inputs.iter().filter_map(|input| Some((&input.name, input.shapes?)));
    if let Some((name, span)) = shaping().find(|input| options.vary.contains(input.0)) {
        return Err(Diagnostic::error(format!(
            "‹vary›: `{name}` shapes the model, so it cannot be left as an input"
        ))
        .label(span, "it is needed here")
        .help("only probabilities and initial counts can; sweep it on the model file, or give it with ‹set›")
        .misuse());
    }
    if system.membranes.len() > MAX_MEMBRANES {
        return Err(Diagnostic::error(format!(
            "the model has more than the limit of {MAX_MEMBRANES} membranes"
        ))
        .into());
    }
    let scaled = totals(system, options)?;
    let places = Places::of(system)?;
    let environments = system.environments.len();
    if environments * (places.entries.len() + system.membranes.len() + 1) > MAX_WORDS
        || environments * system.blocks.len() > MAX_SITES
    {
        let message = format!(
            "{} with {} in each are beyond the limit",
            count(environments, "environment"),
            count(places.entries.len(), "object")
        );
        return Err(Diagnostic::error(message)
            .help("a run can hold 2^28 counts, and 2^37 blocks over all environments")
            .into());
    }
    let tables = Tables::of(system, &places);
    let slots = tables.slots();
    let sizes = Sizes {
        slots,
        slot_bytes: if slots <= usize::from(u16::MAX) { 2 } else { 4 },
        competitors: tables.most_competitors(),
        sums: places.contested() + tables.wide_copies.len(),
        arrivals: tables.arrivals.len(),
    };
    let named = tables
        .sources
        .iter()
        .zip(&tables.blocks)
        .zip(0..)
        .filter(|((_, row), _)| row[3] & (CONFLICTS | VARIES) != 0);
    let in_formulas: FxHashSet<_> =
        tables.formulas.iter().flat_map(|&at| system.formulas[at].vars()).collect();
    let initial = system.inputs.iter().enumerate().filter(|input| !in_formulas.contains(&Var(input.0)));
    let interface = Interface {
        environments: system.environments.clone(),
        membranes: system.membranes.iter().map(|membrane| membrane.label.clone()).collect(),
        objects: system.objects.clone(),
        places: places
            .entries
            .iter()
            .map(|entry| [entry.place.region, entry.place.object, entry.word])
            .collect(),
        inputs: system.inputs.iter().map(|input| (input.name.clone(), input.value)).collect(),
        shaping: shaping().map(|input| input.0.clone()).collect(),
        initial_inputs: initial.map(|input| input.1.name.clone()).collect(),
        steps: system.steps,
        sizes,
        rules: named
            .map(|((block, _), at)| (at, (block.rules[0].span, system.rule_text(block, &block.rules[0]))))
            .collect(),
        is_scaled: scaled.is_some(),
        is_deterministic: sizes.competitors == 0
            && system.blocks.iter().all(|block| block.rules.len() == 1)
            && tables.blocks.iter().all(|row| row[3] & CONFLICTS == 0),
    };
    let (files, data) = render::render(system, source, &places, &tables, &interface, &options.templates)?;
    let mut program = Program::new(files, options, program::Interface::Pdp(Box::new(interface)));
    program.data.extend(data.map(|data| (DATA_FILE.to_owned(), data)));
    Ok((program, Vec::from_iter(scaled)))
}

/// The number of objects that can occur, and the number of blocks that compete with another block for an object.
pub fn count_objects_and_competitors(system: &System) -> Result<(usize, usize)> {
    let places = Places::of(system)?;
    let objects: FxHashSet<_> = places.entries.iter().map(|entry| entry.place.object).collect();
    Ok((objects.len(), system.blocks.iter().filter(|block| places.has_competitors(block)).count()))
}

/// A single warning about all blocks whose probabilities do not total 1, or an error under the `strict` option.
/// Blocks whose probabilities depend on an input are checked at run time.
pub fn totals(system: &System, options: &Options) -> Result<Option<Diagnostic>, Diagnostic> {
    const SHOWN: usize = 3;
    let wrong_total = |block: &Block| {
        let environments = if block.is_local() { system.environments.len() } else { 1 };
        let total = |environment| {
            block.rules.iter().map(|rule| system.probability(rule.probability(environment))).sum::<f64>()
        };
        (0..environments)
            .map(|environment| (environment, total(environment)))
            .find(|&(_, total)| total > 0.0 && (total - 1.0).abs() > TOTAL_TOLERANCE)
    };
    let checked = system.blocks.iter().filter(|block| system.inputs.is_empty() || !block.varies());
    let mut wrong: Vec<_> = checked.filter_map(|block| Some((block, wrong_total(block)?))).collect();
    if wrong.is_empty() {
        return Ok(None);
    }
    let mut finding =
        Diagnostic::warning(format!("the probabilities of {} do not total 1", count(wrong.len(), "block")));
    tiny_sort::stable::sort_by_key(&mut wrong, |(block, _)| block.rules[0].span);
    wrong.dedup_by_key(|(block, _)| block.rules[0].span);
    for (block, (environment, total)) in wrong.into_iter().take(SHOWN) {
        let place = if block.is_local() {
            format!(" in {}", system.environments[environment])
        } else {
            String::new()
        };
        let rule = system.rule_text(block, &block.rules[0]);
        finding = finding
            .label(block.rules[0].span, format!("the block of `{rule}` totals {}{place}", total as f32));
    }
    let blocks = "a block is the rules with the same left side and the same new charge";
    if options.strict {
        return Err(Diagnostic { severity: Severity::Error, ..finding }
            .help(format!("{blocks}; without ‹strict› each is scaled to total 1")));
    }
    Ok(Some(finding.help(format!("{blocks}; each is scaled to total 1, and ‹strict› refuses them"))))
}
