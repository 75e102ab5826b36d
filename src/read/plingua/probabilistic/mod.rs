//! `@model<probabilistic>`: population dynamics P systems.

mod structure;

use std::collections::BTreeMap;

use super::File;
use super::names::{Name, Names};
use super::system::{self, Address, Emitted, Membrane, Multiset, Side};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::model::charge::Charge;
use crate::model::pdp::{Chance, Content, Copies, Input, Left, Place, Rule, System, Target};
use crate::read::pdp::blocks::{self, Blocks};
use structure::{Skeleton, Tree};

type Taken<T = ()> = Result<T, Diagnostic>;

pub(super) fn read(file: &File) -> Result<(System, Vec<Diagnostic>)> {
    let mut reader = Reader::default();
    let mut expansion = file.expand(&mut reader)?;
    let placed = |error: Diagnostic| if error.labels.is_empty() { error.at(file.header) } else { error };
    let skeleton = reader.tree.skeleton(&expansion.names).map_err(placed)?;
    if reader.is_unsure {
        // With the whole structure known, what is still wrong is a mistake, and is shown in its loop.
        reader = Reader {
            skeleton: Some(reader.tree.skeleton(&expansion.names)?),
            is_final: true,
            ..Reader::default()
        };
        expansion = file.expand(&mut reader)?;
    }
    let input = |(input, (name, _)): (usize, &(String, _))| Input {
        name: name.clone(),
        value: expansion.inputs[input],
        shapes: expansion.shaping.get(&input).copied(),
    };
    let mut system = System {
        inputs: file.settings.inputs.iter().enumerate().map(input).collect(),
        objects: reader.objects.iter().map(|&name| expansion.names.text(name).to_owned()).collect(),
        format: expansion.format,
        environments: skeleton.environments,
        membranes: skeleton.membranes,
        charges: skeleton.charges,
        contents: reader.contents.into_values().flatten().collect(),
        formulas: expansion.formulas,
        ..System::default()
    };
    reader.blocks.drop_repeats();
    reader.blocks.finish(&mut system)?;
    Ok((system, expansion.warnings))
}

#[derive(Default)]
struct Reader {
    tree: Tree,
    /// As the structure was at the first rule or contents.
    skeleton: Option<Skeleton>,
    /// The structure changed after that, or something did not fit it.
    is_unsure: bool,
    is_final: bool,
    objects: Vec<Name>,
    /// By name: the object's number plus 1.
    numbers: Vec<u32>,
    /// By region and environment. Those for all environments and for one add up.
    contents: BTreeMap<(u32, Option<u32>), Vec<Content>>,
    blocks: Blocks,
}

impl system::System for Reader {
    fn take(&mut self, emitted: Emitted, span: Span, names: &Names) -> Taken {
        match emitted {
            Emitted::Setting { name: "mu", .. } => {
                Err(Diagnostic::error("expected membranes, as in `@mu = [[[]'1]'101,101]'p`"))
            }
            Emitted::Setting { name, .. } => {
                Err(Diagnostic::error(format!("`@{name}` is not supported in a probabilistic model"))
                    .suggest(name, ["mu", "ms"]))
            }
            Emitted::Structure { .. } if self.is_final => Ok(()),
            Emitted::Structure { parent, adds, membranes } => {
                self.is_unsure |= self.skeleton.is_some();
                self.tree.grow(parent, adds, &membranes, span, names)
            }
            _ if self.is_unsure => Ok(()),
            emitted => {
                let taken =
                    self.skeleton.take().map_or_else(|| self.tree.skeleton(names), Ok).and_then(|skeleton| {
                        let taken = self.place(&skeleton, emitted, span, names);
                        self.skeleton = Some(skeleton);
                        taken
                    });
                self.is_unsure = taken.is_err() && !self.is_final;
                if self.is_final { taken } else { Ok(()) }
            }
        }
    }
}

impl Reader {
    fn place(&mut self, skeleton: &Skeleton, emitted: Emitted, span: Span, names: &Names) -> Taken {
        match emitted {
            Emitted::Contents { address, adds, objects, varied } => {
                let (region, environment) = skeleton.find(address, names)?;
                let fixed = objects.into_iter().map(|(name, copies)| (name, Copies::Fixed(copies)));
                let all = fixed.chain(varied.into_iter().map(|(name, input)| (name, Copies::Input(input))));
                let mut added: Vec<_> = all
                    .map(|(name, copies)| Content {
                        environment,
                        place: Place { region, object: self.object(name) },
                        copies,
                    })
                    .collect();
                let contents = self.contents.entry((region, environment)).or_default();
                contents.truncate(if adds { usize::MAX } else { 0 });
                contents.append(&mut added);
                Ok(())
            }
            Emitted::Rule(rule) => self.rule(skeleton, &rule, span, names),
            Emitted::Structure { .. } | Emitted::Setting { .. } => Ok(()),
        }
    }

    fn object(&mut self, name: Name) -> u32 {
        let at = name.0 as usize;
        if at >= self.numbers.len() {
            self.numbers.resize(at + 1, 0);
        }
        if self.numbers[at] == 0 {
            self.objects.push(name);
            self.numbers[at] = self.objects.len() as u32;
        }
        self.numbers[at] - 1
    }

    fn needs(&mut self, needs: &mut Vec<(Place, u64)>, region: u32, objects: &Multiset) {
        for &(name, copies) in objects {
            needs.push((Place { region, object: self.object(name) }, copies));
        }
    }

    fn products(&mut self, rule: &mut Rule, environment: Option<u32>, region: u32, objects: &Multiset) {
        for &(name, copies) in objects {
            rule.products
                .push((Target { environment, place: Place { region, object: self.object(name) } }, copies));
        }
    }

    fn rule(&mut self, skeleton: &Skeleton, written: &system::Rule, span: Span, names: &Names) -> Taken {
        if let Some((_, pattern)) = written.pattern {
            return Err(Diagnostic::error("only spiking rules have regular expressions").at(pattern));
        }
        let chance = match written.weight {
            None => Chance(1.0),
            Some(system::Weight { formula: Some(formula), .. }) => Chance::of_formula(formula as usize),
            Some(weight) => blocks::chance(weight.value, weight.span)?,
        };
        let (mut before, mut after) = (&written.left, &written.right);
        if let ([outer], [other]) = (&before.membranes[..], &after.membranes[..])
            && skeleton.container.is_some()
            && outer.address.map(|address| address.label) == skeleton.container
            && other.address.is_none_or(|address| Some(address.label) == skeleton.container)
            && before.objects.len() + after.objects.len() == 0
        {
            (before, after) = (&outer.inside, &other.inside);
        }
        let mut sources = before.membranes.iter().filter(|membrane| !membrane.inside.objects.is_empty());
        let source = sources.next().or(before.membranes.first());
        let Some((source, address)) = source.and_then(|source| Some((source, source.address?))) else {
            return Err(misshapen("its left side needs a membrane with a label"));
        };
        let is_nested =
            |side: &Side| side.membranes.iter().any(|membrane| !membrane.inside.membranes.is_empty());
        let (region, environment) = skeleton.find(address, names)?;
        if sources.next().is_some() || is_nested(before) || is_nested(after) {
            return Err(misshapen("a rule takes objects from one membrane and the region around it"));
        }

        let mut left = Left { region, before: source.charge, after: source.charge, needs: Vec::new() };
        let mut rule = Rule { products: Vec::new(), chances: vec![chance], span };
        self.needs(&mut left.needs, region, &source.inside.objects);
        if region == 0 {
            if before.objects.len() + after.objects.len() > 0 {
                return Err(misshapen("no object can be outside the environments"));
            }
            let home =
                |membrane: &Membrane| match skeleton.find(membrane.address.unwrap_or(address), names)? {
                    (0, home) if membrane.charge == Charge::Neutral => Ok(home),
                    (0, _) => Err(misshapen("an environment has no charge")),
                    _ => Err(misshapen("a rule of an environment sends objects only to environments")),
                };
            before.membranes.iter().try_for_each(|membrane| home(membrane).map(drop))?;
            for membrane in &after.membranes {
                self.products(&mut rule, home(membrane)?, 0, &membrane.inside.objects);
            }
        } else {
            let is_same = |other: Address| {
                other.label == address.label
                    && other.environment.is_none_or(|id| Some(id) == address.environment)
            };
            let ([_], [result]) = (&before.membranes[..], &after.membranes[..]) else {
                return Err(misshapen("membranes neither divide nor dissolve, so each side has one"));
            };
            if !result.address.is_none_or(is_same) {
                return Err(misshapen("a membrane keeps its label"));
            }
            let parent = skeleton.membranes[region as usize - 1].parent;
            left.after = result.charge;
            self.needs(&mut left.needs, parent, &before.objects);
            self.products(&mut rule, None, region, &result.inside.objects);
            self.products(&mut rule, None, parent, &after.objects);
        }
        self.blocks.add(environment, left, rule)
    }
}

fn misshapen(reason: &str) -> Diagnostic {
    Diagnostic::error(format!("this is no rule of a probabilistic model: {reason}"))
        .help("write `u +[v]'1 --> w -[z]'1 :: p` for a membrane, or `[[x]'101 --> [y]'102]'p :: p` for environments")
}
