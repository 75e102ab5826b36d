//! Random small systems against the plain simulator. Many share one skin, and so one compile: the
//! labels and objects of each end in its number.

use std::collections::{BTreeMap, BTreeSet};

use super::plain::{Effect, Membrane, Objects, Rule, successors};
use super::{Dice, system};
use crate::support::Scratch;

/// Evolution rules are blocking in positive membranes alone, and send-out rules in all but negative ones.
const DEFINITION: &str = "!evolve { [a]'h -> ?[v]'h; -[a]'h -> ?[v]'h; } !evolve_once { +[a]'h -> ?[v]'h; }
    !leave { -[a]'h -> v ?[]'h; } !leave_once { [a]'h -> v ?[]'h; +[a]'h -> v ?[]'h; }
    !others { a ?[]'h -> ?[v]'h; ?[a]'h -> v; ?[a]'h -> ?[u]'h ?[v]'h; }
    @model(membrane_division) = evolve, leave, @1{evolve_once, leave_once, others};";

#[derive(Clone, Copy, PartialEq)]
enum Forms {
    /// The five forms, and only the membranes `cell` divide.
    Elementary,
    /// Any membrane may divide, and evolution may change the charge.
    Nested,
    /// The same under [`DEFINITION`].
    Defined,
}

struct Maker {
    forms: Forms,
    dice: Dice,
    number: usize,
}

impl Maker {
    fn charge(&mut self) -> String {
        ["", "", "+", "-"][self.dice.below(4)].to_owned()
    }

    fn object(&mut self) -> String {
        format!("{}_{}", ["a", "b", "c"][self.dice.below(3)], self.number)
    }

    fn objects(&mut self, most: usize) -> Objects {
        let mut objects: Vec<_> = (0..self.dice.below(most + 1)).map(|_| self.object()).collect();
        objects.sort();
        objects
    }

    fn membrane(&mut self, label: &str, inner: Vec<Membrane>) -> Membrane {
        let label = format!("{label}_{}", self.number);
        Membrane { label, charge: self.charge(), objects: self.objects(3), inner }.sorted()
    }

    /// The skin with this system alone in it, and the rules.
    fn system(&mut self, evolves_at_random: bool) -> (Membrane, Vec<Rule>) {
        let cells = (0..1 + self.dice.below(2)).map(|_| self.membrane("cell", vec![])).collect();
        let mut inner = vec![self.membrane("sac", cells)];
        if self.dice.below(2) == 0 {
            let label = ["cell", "sac"][self.dice.below(2)];
            inner.push(self.membrane(label, vec![]));
        }
        let inner = vec![self.membrane("organ", inner)];
        let skin = Membrane { label: "skin".into(), objects: self.objects(2), inner, ..Membrane::default() };
        let mut rules = Vec::<Rule>::new();
        for _ in 0..6 + self.dice.below(20) {
            let label = ["cell", "cell", "sac", "organ"][self.dice.below(4)];
            let mut effect = match self.dice.below(10) {
                0 | 1 => Effect::SendIn((self.charge(), self.objects(2))),
                2 | 3 => Effect::SendOut((self.charge(), self.objects(2))),
                4 => Effect::Dissolve(self.objects(1)),
                roll @ 5..8 if label == "cell" || (roll < 7 && self.forms != Forms::Elementary) => {
                    Effect::Divide([(); 2].map(|()| (self.charge(), self.objects(1))))
                }
                _ => Effect::Evolve((String::new(), self.objects(2))),
            };
            let charge = self.charge();
            // With no products, a change of charge would be written as a send-out rule.
            if let Effect::Evolve((after, made)) = &mut effect {
                let may_change = self.forms != Forms::Elementary && !made.is_empty();
                *after = if may_change { self.charge() } else { charge.clone() };
            }
            let is_blocking = match effect {
                Effect::Evolve(_) => self.forms == Forms::Defined && charge == "+",
                Effect::SendOut(_) => self.forms != Forms::Defined || charge != "-",
                _ => true,
            };
            let rule = Rule {
                label: format!("{label}_{}", self.number),
                charge,
                object: self.object(),
                effect,
                is_blocking,
            };
            let is_rival = |other: &Rule| {
                !rule.is_blocking
                    && !other.is_blocking
                    && (&rule.label, &rule.charge, &rule.object)
                        == (&other.label, &other.charge, &other.object)
            };
            if evolves_at_random || !rules.iter().any(is_rival) {
                rules.push(rule);
            }
        }
        (skin, rules)
    }
}

fn spell_membrane(Membrane { label, charge, objects, inner }: &Membrane) -> String {
    format!(
        "{charge}[{} {}]'{label}",
        objects.join(", "),
        inner.iter().map(spell_membrane).collect::<String>()
    )
}

fn spell_rule(Rule { label, charge, object, effect, .. }: &Rule) -> String {
    let list = |objects: &Objects| if objects.is_empty() { "#".to_owned() } else { objects.join(", ") };
    let filled = |(charge, made): &(String, Objects)| format!("{charge}[{}]", made.join(", "));
    match effect {
        Effect::Evolve((after, made)) if after == charge => {
            format!("{charge}[{object} --> {}]'{label};\n", list(made))
        }
        Effect::Evolve(after) => format!("{charge}[{object}]'{label} --> {};\n", filled(after)),
        Effect::Dissolve(made) if charge == "+" => format!("+[{object} --> {}, @d]'{label};\n", list(made)),
        Effect::SendIn(after) => format!("{object} {charge}[]'{label} --> {};\n", filled(after)),
        Effect::SendOut((after, made)) => {
            format!("{charge}[{object}]'{label} --> {after}[] {};\n", list(made))
        }
        Effect::Dissolve(made) => format!("{charge}[{object}]'{label} --> {};\n", list(made)),
        Effect::Divide([first, second]) => {
            format!("{charge}[{object}]'{label} --> {} {};\n", filled(first), filled(second))
        }
    }
}

fn many_systems(seed: u64, evolves_at_random: bool, forms: Forms) -> (Scratch, Vec<(Membrane, Vec<Rule>)>) {
    let mut maker = Maker { forms, dice: Dice(seed), number: 0 };
    let mut skin = Membrane { label: "skin".into(), ..Membrane::default() };
    let systems: Vec<_> = (0..100)
        .map(|number| {
            maker.number = number;
            let (own, rules) = maker.system(evolves_at_random);
            skin.objects.extend_from_slice(&own.objects);
            skin.inner.extend_from_slice(&own.inner);
            (own, rules)
        })
        .collect();
    let rules: String = systems.iter().flat_map(|system| &system.1).map(spell_rule).collect();
    let scratch = system(&format!("@mu = {};\n{rules}", spell_membrane(&skin)));
    if forms == Forms::Defined {
        scratch.edit("model.pli", "def main", &format!("{DEFINITION}\ndef main"));
    }
    (scratch, systems)
}

/// The skin in each configuration of a trace.
fn configurations(trace: &str) -> Vec<Membrane> {
    let parse = |text: &str| {
        let mut skin = Membrane::default();
        for line in text.lines().skip(1).take_while(|line| line.starts_with(' ')) {
            let depth = (line.len() - line.trim_start().len()) / 2;
            let (copies, line) = line.trim().split_once(" x ").unwrap_or(("1", line.trim()));
            let ((charge, rest), label) = (line.split_once('[').unwrap(), line.rsplit('\'').next().unwrap());
            let terms = rest.split(']').next().unwrap().split(", ").filter(|term| !term.is_empty());
            let objects = terms.flat_map(|term| {
                let (object, copies) = term.split_once('*').unwrap_or((term, "1"));
                vec![object.to_owned(); copies.parse().unwrap()]
            });
            let membrane = Membrane {
                label: label.into(),
                charge: charge.into(),
                objects: objects.collect(),
                inner: vec![],
            };
            let parent = (1..depth).fold(&mut skin, |parent, _| parent.inner.last_mut().unwrap());
            parent.inner.extend(vec![membrane; copies.parse().unwrap()]);
        }
        skin.inner.remove(0)
    };
    trace.split("\nconfiguration ").skip(1).map(parse).collect()
}

fn number_of(name: &str) -> usize {
    name.rsplit('_').next().unwrap().parse().unwrap()
}

/// What belongs to one system.
fn part(membrane: &Membrane, number: usize) -> Membrane {
    Membrane {
        label: membrane.label.clone(),
        charge: membrane.charge.clone(),
        objects: membrane.objects.iter().filter(|object| number_of(object) == number).cloned().collect(),
        inner: membrane
            .inner
            .iter()
            .filter(|inner| number_of(&inner.label) == number)
            .map(|inner| part(inner, number))
            .collect(),
    }
    .sorted()
}

#[test]
fn every_step_of_a_random_system_is_one_that_the_plain_simulator_allows() {
    judge_steps(
        &[(1, Forms::Elementary), (2, Forms::Elementary), (3, Forms::Elementary), (4, Forms::Elementary)],
        7,
    );
}

#[test]
#[ignore = "slow"]
fn so_is_every_step_with_nested_division_changes_of_charge_and_a_definition() {
    judge_steps(&[(1, Forms::Defined), (2, Forms::Defined), (3, Forms::Nested), (4, Forms::Nested)], 5);
}

/// Objects evolve at random in the systems of even seeds. Those of the seeds 1 and 2 run on the GPU too.
fn judge_steps(seeds: &[(u64, Forms)], last_step: usize) {
    for &(seed, forms) in seeds {
        let (scratch, systems) = many_systems(seed, seed % 2 == 0, forms);
        let command = format!("run model.pli --steps {last_step} --seed {seed}");
        let traced = scratch.run(&format!("{command} --trace --device cpu --threads 3"));
        let steps = configurations(&traced.ok().stderr);
        assert_eq!(steps.len(), last_step + 1);
        let mut changes = 0;
        for (number, (initial, rules)) in systems.iter().enumerate() {
            let steps: Vec<_> = steps.iter().map(|skin| part(skin, number)).collect();
            assert_eq!(steps[0], *initial);
            for pair in steps.windows(2) {
                let Some(allowed) = successors(&pair[0], rules) else { continue };
                let rules: String = rules.iter().map(spell_rule).collect();
                assert!(
                    allowed.contains(&pair[1]),
                    "{}\n{}\n{rules}",
                    spell_membrane(&pair[0]),
                    spell_membrane(&pair[1])
                );
                changes += usize::from(pair[0] != pair[1]);
            }
        }
        assert!(changes > 36 * last_step, "only {changes} steps were judged");
        // Neither the trace, the threads nor the device changes a run.
        assert_eq!(scratch.run(&format!("{command} --device cpu --threads 1")).stdout, traced.stdout);
        if seed <= 2 {
            let on_gpu = scratch.on_gpu(&format!("{command} --trace"));
            assert_eq!((&on_gpu.ok().stdout, configurations(&on_gpu.stderr)), (&traced.stdout, steps));
        }
    }
}

#[test]
#[ignore = "slow"]
fn every_maximal_choice_is_made_in_some_run() {
    [Forms::Elementary, Forms::Defined].into_iter().for_each(judge_choices);
}

fn judge_choices(forms: Forms) {
    const RUNS: usize = 300;
    let (scratch, systems) = many_systems(5, true, forms);
    let output = scratch.run(&format!("run model.pli --steps 1 --seed 1 --runs {RUNS} --each --device cpu"));
    let mut seen = vec![vec![BTreeMap::new(); RUNS]; systems.len()];
    for line in output.ok().stdout.lines().skip(1) {
        let [run, "1", "", label, object, copies] = line.split(',').collect::<Vec<_>>()[..] else { continue };
        let totals = &mut seen[number_of(object)][run.parse::<usize>().unwrap() - 1];
        totals.insert((label.to_owned(), object.to_owned()), copies.parse::<u64>().unwrap());
    }
    let mut with_choice = 0;
    for ((initial, rules), seen) in systems.iter().zip(seen) {
        let Some(allowed) = successors(initial, rules) else { continue };
        let totals = |after: &Membrane| {
            let mut totals = BTreeMap::new();
            after.count(&mut totals);
            totals
        };
        let (expected, seen): (BTreeSet<_>, BTreeSet<_>) =
            (allowed.iter().map(totals).collect(), seen.into_iter().collect());
        // With many choices, the rarest need more runs.
        assert!(
            if allowed.len() <= 8 { seen == expected } else { seen.is_subset(&expected) },
            "{initial:?}\n{rules:?}"
        );
        with_choice += usize::from((2..=8).contains(&allowed.len()));
    }
    assert!(with_choice > 30, "{with_choice}");
}
