//! A program that can be run again and again with new numbers.

use crate::device::Compiled;
use crate::diagnostic::Diagnostic;
use crate::emit::program::{Interface, Options, Program, Swept};
use crate::model::protocol::Change;
use crate::model::{Family, Model};
use crate::read::changes::have_same_shapes;

use super::options::ModelKind;

/// A model's program for one choice of options. Each of its kernels is compiled when a run first needs it, and then
/// stays loaded.
pub struct CompiledModel {
    program: Program,
    pub(super) kind: ModelKind,
    /// The warnings raised while reading the model and generating the program. Every call repeats them.
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) code: Compiled,
    /// See [`pdp_rule_count`].
    pub(super) pdp_rule_count: usize,
}

/// How many rules a PDP system has once equal rules are merged and those of probability 0 are dropped.
/// Other models give 0.
pub(super) fn pdp_rule_count(model: &Model) -> usize {
    let Model::Pdp(system) = model else { return 0 };
    system.blocks.iter().map(|block| block.rules.len()).sum()
}

impl CompiledModel {
    pub(super) fn new(program: Program, kind: ModelKind, warnings: Vec<Diagnostic>) -> Self {
        Self { program, kind, warnings, code: Compiled::default(), pdp_rule_count: 0 }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The size of the program's source and tables.
    pub(super) fn bytes(&self) -> usize {
        self.program.files.values().map(String::len).chain(self.program.data.values().map(Vec::len)).sum()
    }

    /// Whether generating with `asked` would give this same program.
    pub(super) fn serves(&self, asked: &Options, may_follow_seed: bool) -> bool {
        let Options {
            method,
            precision,
            scale,
            semantics,
            set,
            at,
            formulas,
            vary,
            to,
            dialect,
            parameters,
            seed,
            include: _,
            templates,
            strict,
            steady,
            preequilibrate,
            swept,
            inherited,
            is_one_of_many,
        } = &self.program.options;
        let is_same_input = |(own, asked): (&Swept, &Swept)| {
            (&own.name, own.option) == (&asked.name, asked.option)
                && (own.first.to_bits() == asked.first.to_bits() || !self.depends_on_first_value(own))
        };
        (*method, *precision, *scale, *semantics, *dialect, *strict)
            == (asked.method, asked.precision, asked.scale, asked.semantics, asked.dialect, asked.strict)
            && (*steady, *preequilibrate) == (asked.steady, asked.preequilibrate)
            && (set, vary, parameters) == (&asked.set, &asked.vary, &asked.parameters)
            && *to == asked.to
            && (self.kind.family != Family::Membranes
                || *is_one_of_many == asked.is_one_of_many
                    && at.iter().map(Change::target).eq(asked.at.iter().map(Change::target)))
            && (self.kind.family != Family::Reactions
                || have_same_shapes(at, &asked.at)
                    && (formulas, inherited) == (&asked.formulas, &asked.inherited))
            && (*seed == asked.seed || !may_follow_seed)
            && templates.overrides().is_same(asked.templates.overrides())
            && swept.len() == asked.swept.len()
            && swept.iter().zip(&asked.swept).all(is_same_input)
    }

    /// Whether the program may have been shaped by the value that an input had when the program was generated.
    fn depends_on_first_value(&self, input: &Swept) -> bool {
        match &self.program.interface {
            // That value becomes the input's default only if the model has none of its own.
            Interface::Reactions(interface) => {
                interface.inputs.iter().any(|(name, default)| *name == input.name && *default == input.first)
            }
            Interface::Pdp(interface) => interface.shaping.contains(&input.name),
            Interface::Agents(_) => false,
            Interface::Spiking(_) | Interface::Membranes(_) => true,
        }
    }
}
