//! A system as the tables of `templates/spiking/snp/tables.cuh`.

use bytemuck::cast_slice;

use crate::abi::{Checks, codes, mirrored};
use crate::model::spiking::{MAX_SPIKES, Role, System};

codes! { CODES:
    pub const INPUT: u32 = 1 << 30;
    pub const OUTPUT: u32 = 1 << 31;
    const HUB_SYNAPSES: u32 = 16;
}

mirrored! {
    pub struct Incoming {
        pub kind: u32,
        pub first: u32,
        pub fresh: u32,
        pub end: u32,
    }

    pub struct Kind {
        pub index: u32,
        pub reach: u32,
        pub tested: u32,
        pub end: u32,
    }

    pub struct RuleRow {
        pub consume: u64,
        pub produce: u64,
        pub delay: u32,
        pub first_test: u32,
        pub end_test: u32,
        padding: u32 => [],
    }

    /// `Tables` in C++. The data file starts with this struct, whose addresses there are offsets into the file.
    pub struct TableAddresses {
        pub places: [u64; 15] => ["spikes", "train_starts", "trains", "incoming", "sources", "weights", "hubs", "kinds", "index", "options", "rules", "tests", "target_starts", "targets", "target_weights"],
        pub neurons: u32,
        pub hubs: u32 => ["hub_count"],
        pub outputs: u64,
    }
}

pub fn table_checks(format: u64) -> Checks {
    Checks::of("snp/tables.cuh")
        .renamed_since_format_1(format, &[("Incoming", "Wires"), ("incoming", "wires"), ("RuleRow", "Entry")])
        .twin::<TableAddresses>("Tables")
        .twin::<Incoming>("Incoming")
        .twin::<Kind>("Kind")
        .twin::<RuleRow>("RuleRow")
        .codes(CODES)
}

#[derive(Default)]
pub struct Tables {
    pub spikes: Vec<u64>,
    pub train_starts: Vec<u32>,
    pub trains: Vec<u64>,
    pub incoming: Vec<Incoming>,
    pub sources: Vec<u32>,
    /// Empty if every weight is 1.
    pub weights: Vec<u64>,
    hubs: Vec<u32>,
    pub kinds: Vec<Kind>,
    pub index: Vec<u32>,
    /// The rule numbers of each kind in turn, in the order in which a random choice counts them.
    pub options: Vec<u32>,
    pub rules: Vec<RuleRow>,
    /// Progressions of spike counts: the first, the last and the period.
    pub tests: Vec<[u64; 3]>,
    target_starts: Vec<u32>,
    targets: Vec<u32>,
    target_weights: Vec<u64>,
}

/// Groups `(neuron, (other end, weight))` by neuron. Returns where each neuron's group starts, and the groups.
fn grouped(
    neurons: usize,
    synapses: impl Iterator<Item = (u32, (u32, u64))> + Clone,
) -> (Vec<u32>, Vec<(u32, u64)>) {
    let mut starts = vec![0u32; neurons + 1];
    synapses.clone().for_each(|(neuron, _)| starts[neuron as usize + 1] += 1);
    (0..neurons).for_each(|neuron| starts[neuron + 1] += starts[neuron]);
    let (mut all, mut next) = (vec![(0, 0); starts[neurons] as usize], starts.clone());
    for (neuron, synapse) in synapses {
        all[next[neuron as usize] as usize] = synapse;
        next[neuron as usize] += 1;
    }
    (starts, all)
}

/// Returns where each neuron's incoming synapses start, and the source and weight of each synapse. Parallel
/// synapses are merged into one.
pub fn incoming_synapses(system: &System) -> (Vec<u32>, Vec<(u32, u64)>) {
    let synapses = system.synapses.iter().map(|synapse| (synapse.to, (synapse.from, synapse.weight)));
    let (bounds, mut all) = grouped(system.neurons.len(), synapses);
    let (mut starts, mut start, mut kept) = (vec![0], 0, 0);
    for &end in &bounds[1..] {
        all[start..end as usize].sort_unstable();
        let first = kept;
        for place in start..end as usize {
            let (source, weight): (u32, u64) = all[place];
            if kept > first && all[kept - 1].0 == source {
                all[kept - 1].1 = weight.saturating_add(all[kept - 1].1);
            } else if weight > 0 {
                (all[kept], kept) = ((source, weight), kept + 1);
            }
        }
        starts.push(kept as u32);
        start = end as usize;
    }
    all.truncate(kept);
    (starts, all)
}

impl Tables {
    pub fn of(system: &System) -> Self {
        let mut tables = Self { train_starts: vec![0], ..Self::default() };
        tables.spikes = system.neurons.iter().map(|neuron| neuron.spikes).collect();
        for train in &system.trains {
            tables.trains.extend(train);
            tables.train_starts.push(tables.trains.len() as u32);
        }
        tables.add_synapses(system);
        for rule in system.rules.iter() {
            let first_test = tables.tests.len() as u32;
            tables.tests.extend(rule.counts.terms().iter().map(|term| [term.first, term.last, term.period]));
            let (consume, produce, delay, end_test) =
                (rule.consume, rule.produce, rule.delay, tables.tests.len() as u32);
            tables.rules.push(RuleRow { consume, produce, delay, first_test, end_test, padding: 0 });
        }
        system.kinds.iter().for_each(|kind| tables.add_kind(system, kind));
        tables
    }

    fn add_synapses(&mut self, system: &System) {
        let (starts, synapses) = incoming_synapses(system);
        let mut previous: &[(u32, u64)] = &[];
        for ((number, neuron), bounds) in (0..).zip(&system.neurons).zip(starts.windows(2)) {
            let (first, end) = (bounds[0], bounds[1]);
            let own = &synapses[first as usize..end as usize];
            let fresh = first + if own.starts_with(previous) { previous.len() as u32 } else { 0 };
            let kind = match neuron.role {
                Role::Regular { kind } => kind,
                Role::Input { train } => INPUT + train,
                Role::Output { output } => OUTPUT + output,
            };
            self.incoming.push(Incoming { kind, first, fresh, end });
            self.hubs.extend((end - first > HUB_SYNAPSES).then_some(number));
            previous = own;
        }
        self.sources = synapses.iter().map(|synapse| synapse.0).collect();
        if synapses.iter().any(|synapse| synapse.1 != 1) {
            self.weights = synapses.iter().map(|synapse| synapse.1).collect();
        }
    }

    /// Adds a second copy of the synapses, grouped by source, for the layout `changes`.
    pub fn add_targets(&mut self) {
        let synapses = (0..)
            .zip(&self.incoming)
            .flat_map(|(to, incoming)| (incoming.first..incoming.end).map(move |at| (to, at as usize)));
        let synapses = synapses.map(|(to, at)| (self.sources[at], (to, self.weight(at as u32))));
        let (starts, targets) = grouped(self.incoming.len(), synapses);
        (self.target_starts, self.targets) = (starts, targets.iter().map(|target| target.0).collect());
        self.target_weights = targets.iter().take(self.weights.len()).map(|target| target.1).collect();
    }

    /// Adds a kind of neuron. A rule for one exact count is indexed by that count, unless the count is so large
    /// that the index would outgrow the list of rules.
    fn add_kind(&mut self, system: &System, rules: &[u32]) {
        const INDEX_ENTRIES_PER_RULE: u64 = 4;
        let bound = INDEX_ENTRIES_PER_RULE * (rules.len() as u64 + 1);
        let key = |rule: &u32| {
            system.rules[*rule as usize].counts.single().filter(|&k| k < bound).unwrap_or(u64::MAX)
        };
        let mut rules: Vec<_> = rules.iter().map(|rule| (key(rule), *rule)).collect();
        tiny_sort::stable::sort_by_key(&mut rules, |rule| rule.0);
        let start = self.options.len() as u32;
        let place = |count: u64| start + rules.partition_point(|rule| rule.0 < count) as u32;
        let reach = rules.iter().rfind(|rule| rule.0 < bound).map_or(0, |rule| rule.0 + 1);
        let index = self.index.len() as u32;
        self.kinds.push(Kind {
            index,
            reach: reach as u32,
            tested: place(bound),
            end: start + rules.len() as u32,
        });
        self.index.extend((0..=reach).map(place));
        self.options.extend(rules.iter().map(|rule| rule.1));
    }

    /// The most spikes that any neuron sends in a step.
    pub fn most_sent(&self) -> u64 {
        self.rules.iter().map(|rule| rule.produce).chain(self.trains.iter().copied()).max().unwrap_or(0)
    }

    pub fn weight(&self, synapse: u32) -> u64 {
        self.weights.get(synapse as usize).copied().unwrap_or(1)
    }

    /// Whether one step might bring a neuron more than it can hold.
    pub fn sums_may_overflow(&self) -> bool {
        let weights = |incoming: &Incoming| {
            (incoming.first..incoming.end).map(|synapse| self.weight(synapse)).fold(0, u64::saturating_add)
        };
        self.incoming.iter().map(weights).max().unwrap_or(0).saturating_mul(self.most_sent()) > MAX_SPIKES
    }

    /// The number of synapses that one thread reads in a step.
    pub fn work(&self) -> u64 {
        self.incoming.iter().map(|incoming| u64::from(incoming.end - incoming.fresh)).sum()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let parts: [&[u8]; 15] = [
            cast_slice(&self.spikes),
            cast_slice(&self.train_starts),
            cast_slice(&self.trains),
            cast_slice(&self.incoming),
            cast_slice(&self.sources),
            cast_slice(&self.weights),
            cast_slice(&self.hubs),
            cast_slice(&self.kinds),
            cast_slice(&self.index),
            cast_slice(&self.options),
            cast_slice(&self.rules),
            cast_slice(&self.tests),
            cast_slice(&self.target_starts),
            cast_slice(&self.targets),
            cast_slice(&self.target_weights),
        ];
        let mut bytes = vec![0; size_of::<TableAddresses>()];
        bytes.reserve(parts.iter().map(|part| part.len() + 16).sum());
        let places = parts.map(|part| {
            bytes.resize(bytes.len().next_multiple_of(16), 0);
            bytes.extend_from_slice(part);
            (bytes.len() - part.len()) as u64
        });
        let outputs = self.incoming.iter().filter(|incoming| incoming.kind >= OUTPUT).count() as u64;
        let directory = TableAddresses {
            places,
            neurons: self.incoming.len() as u32,
            hubs: self.hubs.len() as u32,
            outputs,
        };
        bytes[..size_of::<TableAddresses>()].copy_from_slice(bytemuck::bytes_of(&directory));
        bytes
    }
}
