//! What the kernels log when a run fails, as messages.

use super::abi;
use crate::diagnostic::Diagnostic;
use crate::emit::pdp::Interface;
use crate::results::objects::Pattern;

/// A run's fault, as `log_fault` in `dcba/job.cuh` packs it.
#[derive(Clone, Copy)]
pub struct Fault {
    /// The run's index within its set, from 0.
    pub run: u32,
    pub step: u64,
    environment: usize,
    code: u64,
}

impl Fault {
    /// Decodes one run's words of the log. Of several faults, it takes the one with the greatest code, and then
    /// the first environment. A run that the recorder has ended has a step, but no code.
    pub fn of(run: u32, words: &[u64]) -> Option<Self> {
        let step = words[0].checked_sub(1)?;
        let (environment, &code) = words[1..].iter().enumerate().rev().max_by_key(|(_, code)| *code >> 60)?;
        (code != 0).then_some(Self { run, step, environment, code })
    }

    pub fn diagnostic(&self, interface: &Interface, patterns: &[Pattern]) -> Diagnostic {
        let [subject, other] = [30, 0].map(|shift| (self.code >> shift) as u32 & ((1 << 30) - 1));
        let when = format!("run {}, step {}", self.run + 1, self.step);
        let here = format!("{when}, environment {}", interface.environments[self.environment]);
        let rule = |block: u32| interface.rules.get(&block).cloned().unwrap_or_default();
        let (steps_per_launch, text) = rule(subject);
        match self.code >> 60 {
            abi::COLUMN => {
                let column = patterns.get(subject as usize).map_or("", |pattern| &pattern.text);
                Diagnostic::error(format!("{when}: the total of `{column}` overflows 64 bits"))
            }
            abi::OVERFLOWS => {
                let [region, object, _] =
                    interface.places.iter().find(|place| place[2] == subject).copied().unwrap_or_default();
                let (object, label) =
                    (&interface.objects[object as usize], interface.label(self.environment, region));
                Diagnostic::error(format!(
                    "{here}: the count of `{object}` in membrane {label} overflows 64 bits"
                ))
            }
            abi::START => {
                let input = interface.inputs.get(subject as usize).map_or("", |input| &input.0);
                Diagnostic::error(format!(
                    "{when}: `{input}` is an initial count, and must lie between 0 and 2^63"
                ))
            }
            abi::PROBABILITY => Diagnostic::error(format!(
                "{here}: a probability in the block of `{text}` is not between 0 and 1"
            ))
            .at(steps_per_launch),
            abi::TOTAL => Diagnostic::error(format!(
                "{here}: the probabilities in the block of `{text}` do not total 1"
            ))
            .at(steps_per_launch)
            .help("without ‹strict› they are scaled to total 1"),
            abi::CONFLICT => {
                let (other_span, other_text) = rule(other);
                Diagnostic::error(format!(
                    "{here}: inconsistent charges: `{text}` and `{other_text}` can both be applied"
                ))
                .label(steps_per_launch, "this gives the membrane one charge")
                .label(other_span, "and this another")
                .help("`‹inconsistent random›` goes on with a random maximal subset of rules that agree")
            }
            unknown => Diagnostic::error(format!("{here}: the program reported the unknown fault {unknown}")),
        }
    }
}

/// The warning about a block whose probabilities were found at run time not to total 1.
pub fn scaled(block: u32, interface: &Interface) -> Diagnostic {
    let (steps_per_launch, text) = interface.rules.get(&block).cloned().unwrap_or_default();
    Diagnostic::warning(format!("the probabilities in the block of `{text}` did not always total 1"))
        .at(steps_per_launch)
        .help("such blocks are scaled to total 1, and ‹strict› refuses them")
}
