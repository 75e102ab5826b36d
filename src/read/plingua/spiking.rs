//! The statements of `spiking_psystems`.

use rustc_hash::FxHashMap;

use super::File;
use super::names::{Name, Names};
use super::system::{self, Charge, Emitted, Membrane, Multiset, Rule, Side};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::model::Model;
use crate::model::spiking::{self, Eligible, Firing, MAX_SPIKES, Synapse, System};
use crate::read::spiking::expression::{Spelling, counts};
use crate::read::spiking::rule;

/// The last step at which `@minst` can give spikes.
const MAX_TRAIN: u64 = 1 << 24;

#[derive(Default)]
struct Neuron {
    name: String,
    spikes: u64,
    rules: Vec<u32>,
    is_output: bool,
}

#[derive(Default)]
struct Builder {
    system: System,
    numbers: FxHashMap<Name, u32>,
    neurons: Vec<Neuron>,
    /// The number of each rule, keyed by the span of its regular expression, the spikes consumed and sent, and the
    /// delay.
    rules: FxHashMap<(Option<Span>, [u64; 3]), u32>,
    input: Option<u32>,
    train: Vec<u64>,
    train_span: Span,
}

pub(super) fn read(file: &File) -> Result<(Model, Vec<Diagnostic>)> {
    let mut builder = Builder::default();
    let expansion = file.expand(&mut builder)?;
    if builder.neurons.is_empty() {
        let fault = Diagnostic::error("the system has no neurons").at(file.header);
        return Err(fault.help("declare them, as in `@mu = n1, n2;`").into());
    }
    if builder.input.is_none() && !builder.train.is_empty() {
        let fault =
            Diagnostic::error("`@minst` gives spikes, but no neuron takes them").at(builder.train_span);
        return Err(fault.help("name it, as in `@min = n1;`").into());
    }
    let system = System { format: expansion.format, has_parameters: true, ..builder.finish() };
    Ok((Model::Spiking(system.into()), expansion.warnings))
}

impl system::System for Builder {
    fn take(&mut self, emitted: Emitted, span: Span, names: &Names) -> Result<(), Diagnostic> {
        match emitted {
            Emitted::Structure { .. } => Err(Diagnostic::error("a spiking system has no membranes")
                .help("list its neurons, as in `@mu = n1, n2;`")),
            Emitted::Contents { address: system::Address { environment: Some(_), .. }, .. } => {
                Err(Diagnostic::error("`@ms` names one neuron"))
            }
            Emitted::Contents { address, adds, objects, .. } => {
                let neuron = self.neuron(address.label, names)?;
                let held = &mut self.neurons[neuron as usize].spikes;
                add(if adds { *held } else { 0 }, spikes(&objects, names)?).map(|sum| *held = sum)
            }
            Emitted::Setting { name, items, .. } => self.setting(name, &items, span, names),
            Emitted::Rule(rule) => self.rule(&rule, span, names),
        }
    }
}

impl Builder {
    fn neuron(&self, name: Name, names: &Names) -> Result<u32, Diagnostic> {
        self.numbers.get(&name).copied().ok_or_else(|| {
            let name = names.text(name);
            Diagnostic::error(format!("there is no neuron `{name}`"))
                .suggest(name, self.neurons.iter().map(|neuron| &neuron.name))
                .help(format!("declare it first, with `@mu += {name};`"))
        })
    }

    /// For `@mu` and `@marcs`, `=` adds just as `+=` does.
    fn setting(
        &mut self,
        directive: &str,
        items: &[Vec<Name>],
        span: Span,
        names: &Names,
    ) -> Result<(), Diagnostic> {
        let whole = |name: Name| {
            let text = names.text(name);
            text.parse::<u64>()
                .map_err(|_| Diagnostic::error(format!("`@{directive}` takes whole numbers, not {text}")))
        };
        // The `@moutres` directives only choose what pLinguaCore prints.
        if items.is_empty() && !directive.starts_with("moutres_") {
            let fault = Diagnostic::error(format!("`@{directive}` is not supported in a spiking system"));
            let fault = fault.suggest(directive, ["mu", "ms", "marcs", "min", "mout", "minst", "mseq"]);
            return Err(
                fault.help("asynchronous systems, astrocytes, budding and division are not simulated")
            );
        }
        for item in items {
            match (directive, &item[..]) {
                ("mu", &[name]) => {
                    self.numbers.entry(name).or_insert_with(|| {
                        self.neurons.push(Neuron { name: names.text(name).to_owned(), ..Neuron::default() });
                        self.neurons.len() as u32 - 1
                    });
                }
                ("marcs", &[from, to]) => {
                    let (from, to) = (self.neuron(from, names)?, self.neuron(to, names)?);
                    self.system.synapses.push(Synapse { from, to, weight: 1 });
                }
                ("min", &[name]) if items.len() == 1 => self.input = Some(self.neuron(name, names)?),
                ("mout", &[name]) => {
                    self.neuron(name, names).map(|neuron| self.neurons[neuron as usize].is_output = true)?
                }
                ("minst", &[step, spikes]) => self.give(whole(step)?, whole(spikes)?, span)?,
                ("mseq", &[mode]) if items.len() == 1 => self.system.firing = firing(whole(mode)?)?,
                ("masynch", &[mode]) if whole(mode)? == 0 => {}
                ("masynch", _) => {
                    return Err(Diagnostic::error("asynchronous spiking systems are not supported"));
                }
                ("marcs" | "minst", _) => {
                    return Err(Diagnostic::error(format!("`@{directive}` takes pairs in brackets")));
                }
                _ => return Err(Diagnostic::error(format!("`@{directive}` takes one value"))),
            }
        }
        Ok(())
    }

    fn give(&mut self, step: u64, spikes: u64, span: Span) -> Result<(), Diagnostic> {
        if !(1..=MAX_TRAIN).contains(&step) {
            return Err(Diagnostic::error(format!(
                "the steps of `@minst` run from 1 to the limit of {MAX_TRAIN}"
            )));
        }
        self.train.resize(self.train.len().max(step as usize), 0);
        self.train_span = span;
        add(0, spikes).map(|spikes| self.train[step as usize - 1] = spikes)
    }

    fn rule(&mut self, rule: &Rule, span: Span, names: &Names) -> Result<(), Diagnostic> {
        let parts = lone(&rule.left).zip(lone(&rule.right)).filter(|_| rule.is_short);
        let Some((Membrane { address: Some(address), inside: left, .. }, Membrane { inside: right, .. })) =
            parts
        else {
            return Err(Diagnostic::error("this is not a firing or a forgetting rule")
                .help("write `[a*2 --> a]'n1 \"a+\" :: 1;` or `[a --> #]'n1;`; budding and division are not supported"));
        };
        let neuron = self.neuron(address.label, names)?;
        let delay = match rule.weight {
            Some(delay) if delay.value < 0.0 || delay.value.fract() != 0.0 => {
                return Err(Diagnostic::error("a delay is a whole number of steps, 0 or more").at(delay.span));
            }
            delay => delay.map_or(0, |delay| delay.value as u64),
        };
        let (consume, produce) = (spikes(&left.objects, names)?, spikes(&right.objects, names)?);
        let key = (rule.pattern.map(|pattern| pattern.1), [consume, produce, delay]);
        if !self.rules.contains_key(&key) {
            let expression = rule.pattern.filter(|pattern| !pattern.0.is_empty()).map(|(text, span)| {
                let unreadable =
                    |cause| Diagnostic::error("this regular expression cannot be read").label(span, cause);
                counts(text, Spelling::Java).map_err(unreadable)
            });
            let checked =
                rule::checked(expression.transpose()?, consume, produce, delay).map_err(Diagnostic::error)?;
            self.rules.insert(key, self.system.add_rule(checked, span));
        }
        self.neurons[neuron as usize].rules.push(self.rules[&key]);
        Ok(())
    }

    /// Builds the system, without repeated rules and synapses. The environment becomes an input neuron, and an
    /// output neuron for each neuron in `@mout`.
    fn finish(self) -> System {
        let mut system = self.system;
        tiny_sort::stable::sort_by_key(&mut system.synapses, |synapse| (synapse.from, synapse.to));
        system.synapses.dedup_by_key(|synapse| (synapse.from, synapse.to));
        let (mut names, mut outputs) = (Vec::new(), Vec::new());
        for (number, Neuron { name, spikes, mut rules, is_output }) in (0..).zip(self.neurons) {
            rules.sort();
            rules.dedup();
            system.add_regular(spikes, rules);
            outputs.extend(is_output.then_some(number));
            names.push(name);
        }
        if let Some(to) = self.input {
            system.synapses.push(Synapse { from: names.len() as u32, to, weight: 1 });
            system.add_input(self.train);
            names.push(format!("in({})", names[to as usize]));
        }
        for from in outputs {
            system.synapses.push(Synapse { from, to: names.len() as u32, weight: 1 });
            system.add_output(names[from as usize].clone());
            names.push(format!("out({})", names[from as usize]));
        }
        System { names: spiking::Names::Listed(names), ..system }
    }
}

/// The only membrane of a side, if the side has nothing else, and the membrane is neutral and elementary.
fn lone(side: &Side) -> Option<&Membrane> {
    let [membrane] = &side.membranes[..] else { return None };
    (side.objects.is_empty() && membrane.charge == Charge::Neutral && membrane.inside.membranes.is_empty())
        .then_some(membrane)
}

fn spikes(objects: &Multiset, names: &Names) -> Result<u64, Diagnostic> {
    objects.iter().try_fold(0, |sum, &(object, copies)| match names.text(object) {
        "a" => add(sum, copies),
        other => Err(Diagnostic::error(format!("`{other}` is not a spike"))
            .help("the only object is `a`; anti-spikes are not supported")),
    })
}

fn add(a: u64, b: u64) -> Result<u64, Diagnostic> {
    let sum = a.checked_add(b).filter(|&sum| sum <= MAX_SPIKES);
    sum.ok_or_else(|| Diagnostic::error(format!("overflow: a neuron holds at most {MAX_SPIKES} spikes")))
}

fn firing(mode: u64) -> Result<Firing, Diagnostic> {
    let among = [Eligible::All, Eligible::MostSpikes, Eligible::FewestSpikes].get(mode as usize / 2);
    let among = *among.ok_or_else(|| Diagnostic::error("the modes of `@mseq` are 0 to 5"))?;
    Ok(Firing { among, alone: mode % 2 == 1 })
}
