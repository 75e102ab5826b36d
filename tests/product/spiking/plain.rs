//! Random systems, and a slow and obvious simulator of all their computations.

use std::collections::{BTreeMap, BTreeSet};

use super::sketch;

pub struct Dice(pub u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % bound
    }
}

/// It applies at `first` spikes and, if `period` is not 0, at every `period` more.
#[derive(Clone, PartialEq)]
struct Rule {
    first: u64,
    period: u64,
    consume: u64,
    produce: u64,
    delay: u64,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub count: u64,
    wait: u64,
    pending: u64,
    owed: u64,
}

pub type State = Vec<Cell>;

/// The regular neurons are `n0`, `n1` and so on. Then come an input `in` and an output `out`.
pub struct System {
    spikes: Vec<u64>,
    rules: Vec<Vec<Rule>>,
    train: Vec<u64>,
    synapses: Vec<(usize, usize, u64)>,
    /// The semantics of WebSnapse v2.
    pub keeps: bool,
    /// That of P-Lingua's `@mseq`.
    pub mode: u64,
}

impl System {
    /// P-Lingua has no weights, and one synapse for its input and for an output.
    pub fn random(dice: &mut Dice, for_plingua: bool) -> Self {
        let n = 4 + dice.below(3) as usize;
        let mut rules = vec![Vec::new(); n];
        for own in &mut rules {
            for _ in 0..=dice.below(3) {
                let [first, period, consume, produce, delay] = [3, 3, 2, 3, 5].map(|bound| dice.below(bound));
                let rule = Rule {
                    first: first + 1,
                    period,
                    consume: consume + 1,
                    produce,
                    delay: delay.saturating_sub(2),
                };
                own.extend((!own.contains(&rule)).then_some(rule));
            }
        }
        let mut synapses = vec![(n, 0, 1), (n - 1, n + 1, 1)];
        let ends = if for_plingua { (0..n, 0..n) } else { (0..n + 1, 0..n + 2) };
        for (from, to) in ends.0.flat_map(|from| ends.1.clone().map(move |to| (from, to))) {
            // Mostly forwards, so that many computations halt.
            if to != n && !synapses.contains(&(from, to, 1)) && dice.below(if to > from { 2 } else { 9 }) == 0
            {
                synapses.push((from, to, if for_plingua { 1 } else { 1 + dice.below(2) }));
            }
        }
        let (spikes, train) =
            ((0..n).map(|_| dice.below(4)).collect(), (0..3).map(|_| dice.below(3)).collect());
        Self { spikes, rules, train, synapses, keeps: false, mode: 0 }
    }

    /// Of the neurons in order, as a JSON file or else P-Lingua gives them.
    pub fn names(&self, in_json: bool) -> Vec<String> {
        let n = self.spikes.len();
        let ports =
            if in_json { ["in".into(), "out".into()] } else { ["in(n0)".into(), format!("out(n{})", n - 1)] };
        (0..n).map(|i| format!("n{i}")).chain(ports).collect()
    }

    pub fn json(&self) -> String {
        let rule = |rule: &Rule| {
            let more = if rule.period == 0 { String::new() } else { format!("(a^{})^*", rule.period) };
            format!(" a^{}{more}/a^{}\\to{{a^{}}};{}", rule.first, rule.consume, rule.produce, rule.delay)
        };
        let neurons = self.spikes.iter().zip(&self.rules).enumerate();
        let neurons = neurons.map(|(i, (spikes, rules))| {
            format!("n{i} {spikes}{}", rules.iter().map(rule).collect::<String>())
        });
        let train: String = self.train.iter().map(u64::to_string).collect();
        let neurons: Vec<_> = neurons.chain([format!("in <{train}"), "out >".to_owned()]).collect();
        let names = self.names(true);
        let synapses = self
            .synapses
            .iter()
            .map(|&(from, to, weight)| format!("{}>{}*{weight} ", names[from], names[to]));
        sketch(&neurons.iter().map(String::as_str).collect::<Vec<_>>(), &synapses.collect::<String>())
    }

    /// With an idle neuron whose many rules make the program one that others share.
    pub fn plingua_in_tables(&self) -> String {
        let n = self.spikes.len();
        let mut text =
            format!("@mu = {}; @min = n0; @mout = n{};\n", self.names(false)[..n].join(", "), n - 1);
        text.extend((1..).zip(&self.train).map(|(step, spikes)| format!("@minst += ({step}, {spikes});\n")));
        text.extend(self.synapses[2..].iter().map(|(from, to, _)| format!("@marcs = (n{from}, n{to});\n")));
        for (i, (spikes, rules)) in self.spikes.iter().zip(&self.rules).enumerate() {
            text += &format!("@ms(n{i}) = a*{spikes};\n");
            for Rule { first, period, consume, produce, delay } in rules {
                text += &format!(
                    "[a*{consume} --> a*{produce}]'n{i} \"a{{{first}}}(a{{{period}}})*\" :: {delay};\n"
                );
            }
        }
        text += "@mu += idle; [a --> a]'idle; [a*k --> a]'idle \"a+\" :: 1 : 1<=k<=70;\n";
        format!("@model<spiking_psystems>\ndef main() {{\n@mseq = {};\n{text}}}\n", self.mode)
    }

    /// Whether no neuron has two rules that mean the same, which P-Lingua would count as one.
    pub fn has_distinct_rules(&self) -> bool {
        let meaning = |rule: &Rule| {
            ((0..20).map(|k| rule.applies(k)).collect::<Vec<_>>(), rule.consume, rule.produce, rule.delay)
        };
        self.rules.iter().all(|rules| rules.iter().map(meaning).collect::<BTreeSet<_>>().len() == rules.len())
    }

    pub fn initial(&self) -> State {
        self.spikes.iter().chain(&[0, 0]).map(|&count| Cell { count, ..Cell::default() }).collect()
    }

    /// One for each way to take step `t`, and none if the system has halted.
    pub fn successors(&self, state: &State, t: usize) -> Vec<State> {
        let usable = |i: usize| {
            self.rules[i].iter().filter(move |rule| state[i].wait == 0 && rule.applies(state[i].count))
        };
        let mut able: Vec<_> = (0..self.rules.len()).filter(|&i| usable(i).next().is_some()).collect();
        if able.is_empty() && state.iter().all(|cell| cell.wait == 0) && t >= self.train.len() {
            return Vec::new();
        }
        let counts = able.iter().map(|&i| state[i].count);
        let level = [None, counts.clone().max(), counts.min()][self.mode as usize / 2];
        able.retain(|&i| level.is_none_or(|level| state[i].count == level));
        let mut choices = vec![Vec::new()];
        if self.mode % 2 == 1 && !able.is_empty() {
            choices = able.iter().flat_map(|&i| usable(i).map(move |rule| vec![(i, rule)])).collect();
        } else {
            for i in able {
                choices = choices
                    .iter()
                    .flat_map(|rest| usable(i).map(|rule| [&rest[..], &[(i, rule)]].concat()))
                    .collect();
            }
        }
        choices.iter().map(|choice| self.step(state.clone(), t, choice)).collect()
    }

    fn step(&self, mut state: State, t: usize, choice: &[(usize, &Rule)]) -> State {
        state.iter_mut().for_each(|cell| cell.wait = cell.wait.saturating_sub(1));
        for &(i, rule) in choice {
            let owed = if self.keeps { rule.consume } else { 0 };
            state[i] = Cell {
                count: state[i].count + owed - rule.consume,
                wait: rule.delay,
                pending: rule.produce,
                owed,
            };
        }
        let mut sent = vec![0; state.len()];
        for (cell, sent) in state.iter_mut().zip(&mut sent).filter(|(cell, _)| cell.wait == 0) {
            *sent = cell.pending;
            *cell = Cell { count: cell.count - cell.owed, ..Cell::default() };
        }
        sent[self.rules.len()] = self.train.get(t).copied().unwrap_or(0);
        for &(from, to, weight) in &self.synapses {
            if state[to].wait == 0 || self.keeps {
                state[to].count += sent[from] * weight;
            }
        }
        state
    }

    /// The earliest step and the computations of each final list of counts, and the configurations
    /// that have not halted after `limit` steps.
    pub fn explore(&self, limit: usize) -> (BTreeMap<Vec<u64>, (u64, u64)>, usize) {
        let (mut finals, mut level, mut unfinished) =
            (BTreeMap::new(), BTreeMap::from([(self.initial(), 1)]), 0);
        for t in 0..=limit {
            unfinished = 0;
            for (state, ways) in std::mem::take(&mut level) {
                let successors = self.successors(&state, t);
                unfinished += usize::from(!successors.is_empty());
                if successors.is_empty() {
                    finals.entry(counts(&state)).or_insert((t as u64, 0)).1 += ways;
                }
                successors.into_iter().for_each(|next| *level.entry(next).or_default() += ways);
            }
        }
        (finals, unfinished)
    }
}

impl Rule {
    fn applies(&self, k: u64) -> bool {
        k >= self.consume && k >= self.first && (k - self.first).is_multiple_of(self.period)
    }
}

pub fn counts(state: &State) -> Vec<u64> {
    state.iter().map(|cell| cell.count).collect()
}
