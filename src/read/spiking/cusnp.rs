//! CuSNP's text: the sizes, the spikes, each neuron's targets, and then the rules.

use std::collections::HashMap;

use super::expression::{Spelling, counts};
use super::{Read, rule, whole};
use crate::diagnostic::{Diagnostic, Result, Source, Span};
use crate::model::Model;
use crate::model::spiking::{MAX_PARTS, Names, Synapse, System};

/// A CuSNP file starts with three sizes and the first neuron's spikes.
pub fn recognises(text: &str) -> bool {
    let is_number = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
    text.split_ascii_whitespace().take(4).filter(is_number).count() == 4
}

struct Words<'a> {
    source: &'a Source,
    rest: std::str::SplitAsciiWhitespace<'a>,
    /// The position of the last word taken.
    span: Span,
}

impl<'a> Words<'a> {
    fn next(&mut self, what: &str) -> Result<&'a str, Diagnostic> {
        let word = self.rest.next().ok_or_else(|| {
            Diagnostic::error(format!("{} ends before the system is complete", self.source.name))
                .label(self.span, format!("{what} should follow"))
                .help("check the numbers of neurons and rules at its start")
        })?;
        let start = word.as_ptr().addr() - self.source.text.as_ptr().addr();
        self.span = (start..start + word.len()).into();
        Ok(word)
    }

    fn number(&mut self, what: &str) -> Result<u64, Diagnostic> {
        whole(self.next(what)?, self.span, what)
    }

    fn neuron(&mut self, what: &str, neurons: usize) -> Result<u32, Diagnostic> {
        match self.number(what)? {
            neuron if neuron < neurons as u64 => Ok(neuron as u32),
            neuron => Err(Diagnostic::error(format!("{what} is neuron {neuron}, which does not exist"))
                .label(self.span, format!("the neurons are 0 to {}", neurons - 1))),
        }
    }
}

pub fn read(source: &Source) -> Read {
    let mut words = Words { source, rest: source.text.split_ascii_whitespace(), span: Span::default() };
    let neurons = words.number("the number of neurons")? as usize;
    if !(1..=MAX_PARTS).contains(&neurons) {
        return Err(Diagnostic::error(format!("a system has 1 to {MAX_PARTS} neurons"))
            .at(words.span)
            .into());
    }
    let rule_count = words.number("the number of rules")?;
    // The file's step limit is ignored, as published files give limits that are too low.
    words.number("the step limit")?;
    let mut system = System {
        format: "CuSNP text".to_owned(),
        names: Names::Numbered(neurons as u32),
        ..System::default()
    };
    let spikes = (0..neurons).map(|_| words.number("a spike count")).collect::<Result<Vec<_>, _>>()?;
    for from in 0..neurons as u32 {
        for _ in 0..words.number("a number of synapses")? {
            system.synapses.push(Synapse {
                from,
                to: words.neuron("the target of a synapse", neurons)?,
                weight: 1,
            });
        }
    }
    let mut known = HashMap::new();
    let mut owned = Vec::new();
    for _ in 0..rule_count {
        let owner = words.neuron("the owner of a rule", neurons)?;
        let (expression, start) = (words.next("a regular expression")?, words.span.start);
        let consume = words.number("the number of spikes consumed")?;
        let (produce, delay) = (words.number("the number of spikes sent")?, words.number("a delay")?);
        let text = &source.text[start..words.span.end];
        if let Some(&rule) = known.get(text) {
            owned.push((owner, rule));
            continue;
        }
        let rule = counts(expression, Spelling::Suffix);
        let rule = rule.and_then(|counts| rule::checked(Some(counts), consume, produce, delay)).map_err(|cause| {
            Diagnostic::error(format!("a rule of neuron {owner} cannot be read"))
                .label((start..words.span.end).into(), cause)
                .help("a rule is its neuron, expression, spikes consumed, spikes sent and delay, as in `0 a+ 2 1 0`")
        })?;
        owned.push((
            owner,
            *known.entry(text).or_insert(system.add_rule(rule, (start..words.span.end).into())),
        ));
    }
    if words.next("").is_ok() {
        let fault = Diagnostic::error(format!("{} goes on after its last rule", source.name)).at(words.span);
        return Err(fault.help(format!("its second number says that there are {rule_count} rules")).into());
    }
    tiny_sort::stable::sort_by_key(&mut owned, |&(owner, _)| owner);
    let mut rest = &owned[..];
    for (neuron, spikes) in (0..).zip(spikes) {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|rule| rule.0 == neuron).count());
        system.add_regular(spikes, own.iter().map(|rule| rule.1).collect());
    }
    Ok((Model::Spiking(system.into()), Vec::new()))
}
