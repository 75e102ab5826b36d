//! The reaction networks that BioNetGen generates from rules, in its `.net` files.
//!
//! Species and reactions go by their numbers, as `S1` and `R1`. Groups and functions become assignment rules.

mod blocks;
mod formula;
mod laws;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Findings, Result, Source, Span, list_names};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Formula, Law, Network, Participant, Reaction, Role, Species, Variable};
use blocks::Text;
pub use blocks::recognises;

/// The most reactants, and the most products, of one reaction.
const MAX_PARTICIPANTS: usize = 1000;

#[derive(Default)]
struct Reader<'a> {
    network: Network,
    /// The parameters, groups and functions.
    names: FxHashMap<&'a str, Var>,
    /// Each species' index in the network, by its number in the file.
    species: FxHashMap<u32, usize>,
    /// The place in the file of each reaction's number.
    reactions: FxHashMap<u32, Span>,
    findings: Findings,
}

pub fn read(source: &Source) -> Result<(Network, Vec<Diagnostic>)> {
    let mut reader = Reader::default();
    reader.network.format = "BioNetGen network".to_owned();
    let [parameters, species, groups, functions, reactions] =
        blocks::split(&source.text, &mut reader.findings)?;
    // Names are declared first, so that a formula may use those that come later in the file.
    let [parameters, groups, functions] =
        [parameters, groups, functions].map(|lines| reader.each(lines, Reader::declare));
    reader.network.default_columns = groups.iter().map(|group| group.0).collect();
    parameters.iter().for_each(|&(var, _)| reader.network[var].constant = true);

    let size = Formula { expr: Expr::ONE, span: Span::default() };
    let compartment = reader.variable(reader.unused_name("", "compartment"), Role::Compartment, size.span);
    reader.network[compartment].initial = Some(size);
    reader.each(species, |reader, line| reader.read_species(line, compartment));
    reader.each(parameters, |reader, (var, text)| {
        reader.network[var].initial = Some(reader.fixed_value(text)?);
        Ok(())
    });
    reader.each(groups, Reader::read_group);
    reader.each(functions, |reader, (var, text)| {
        reader.network[var].law = Law::Assigned(Formula { expr: reader.formula(text)?, span: text.span() });
        Ok(())
    });
    reader.check_cycles();
    reader.each(reactions, Reader::read_reaction);
    if reader.network.species.is_empty() && !reader.findings.has_errors() {
        return Err(Diagnostic::error("the network has no species").into());
    }
    Ok((reader.network, reader.findings.finish()?))
}

impl<'a> Reader<'a> {
    /// Reads each item, and goes on after a fault, so that all faults are reported together.
    fn each<T, R>(&mut self, items: Vec<T>, read: impl Fn(&mut Self, T) -> Result<R, Diagnostic>) -> Vec<R> {
        let outcomes =
            items.into_iter().map(|item| read(self, item).map_err(|fault| self.findings.push(fault)));
        outcomes.flatten().collect()
    }

    fn variable(&mut self, name: String, role: Role, span: Span) -> Var {
        self.network.add(Variable { name, role, span, constant: false, initial: None, law: Law::Held })
    }

    /// The stem and the suffix, with as many underscores between them as make a name that the file does not use.
    fn unused_name(&self, stem: &str, suffix: impl std::fmt::Display) -> String {
        let mut name = format!("{stem}{suffix}");
        while self.names.contains_key(&name[..]) {
            name.insert(stem.len(), '_');
        }
        name
    }

    /// Declares the name of a parameter, group or function, and returns the rest of its line.
    fn declare(&mut self, mut line: Text<'a>) -> Result<(Var, Text<'a>), Diagnostic> {
        line.take_while(|c| c.is_ascii_digit());
        let name = line.name();
        if name.is_empty() {
            return Err(line.expected("a name"));
        }
        let var = self.variable(name.text.to_owned(), Role::Parameter, name.span());
        if let Some(first) = self.names.insert(name.text, var) {
            return Err(used_twice(
                &format!("the name `{}`", name.text),
                name.span(),
                self.network[first].span,
            ));
        }
        if line.span().start == name.span().end && !line.is_empty() && !line.text.starts_with('=') {
            if !line.eat("(") {
                return Err(line.expected("a space after the name"));
            }
            if !line.eat(")") {
                let error = Diagnostic::error("a function with arguments is not supported").at(name.span());
                return Err(error.help("BioNetGen writes such functions out when it generates the network"));
            }
        }
        line.eat("=");
        Ok((var, line))
    }

    fn formula(&self, text: Text) -> Result<Expr, Diagnostic> {
        super::infix::formula(text, &mut formula::Names { names: &self.names, findings: &self.findings })
    }

    /// The formula of a parameter or an initial amount.
    fn fixed_value(&self, text: Text) -> Result<Formula, Diagnostic> {
        let expr = self.formula(text)?;
        let changing = expr.vars().into_iter().find(|&var| !self.network[var].constant);
        let changing = changing.map(|var| &self.network[var].name[..]);
        match changing.or(expr.any(&|e| *e == Expr::Time).then_some("time")) {
            None => Ok(Formula { expr, span: text.span() }),
            Some(name) => {
                Err(Diagnostic::error(format!("a fixed value cannot use `{name}`, which is no parameter"))
                    .at(text.span())
                    .help("a formula that changes with time belongs among the functions"))
            }
        }
    }

    fn read_species(&mut self, mut line: Text, compartment: Var) -> Result<(), Diagnostic> {
        let (number, span) = own_number(&mut line, "the species' number")?;
        let (name, pattern) = (self.unused_name("S", number), line.word());
        let amount = self.variable(name.clone(), Role::Amount, pattern.span());
        let concentration = self.variable(format!("[{name}]"), Role::Concentration, pattern.span());
        let expr = Expr::from(amount) / compartment.into();
        self.network[concentration].law = Law::Assigned(Formula { expr, span: pattern.span() });
        let earlier = self.species.insert(number, self.network.species.len());
        self.network.species.push(Species {
            amount,
            concentration,
            compartment,
            only_substance: true,
            // The mark of a fixed species may follow its compartment, as in `@cell::$A()`.
            boundary: pattern.text.contains('$'),
            conversion_factor: None,
            molecules_per_unit: None,
        });
        if let Some(first) = earlier.map(|index| self.network[self.network.species[index].amount].span) {
            return Err(used_twice(&format!("the species' number {number}"), span, first));
        }
        if line.is_empty() {
            return Err(Diagnostic::error("expected a species and its initial amount").at(pattern.span()));
        }
        self.network[amount].initial = Some(self.fixed_value(line)?);
        Ok(())
    }

    /// Takes a species' number from `text`, and gives the species' index.
    fn species_index(&self, text: &mut Text) -> Result<usize, Diagnostic> {
        let digits = text.take_while(|c| c.is_ascii_digit());
        if digits.is_empty() {
            return Err(text.expected("a species' number"));
        }
        let index = digits.text.parse().ok().and_then(|number| self.species.get(&number).copied());
        index.ok_or_else(|| {
            Diagnostic::error(format!("there is no species {}", digits.text)).at(digits.span())
        })
    }

    /// Reads a sum of species, such as `7,2*8`. It may be empty.
    fn read_group(&mut self, (var, mut text): (Var, Text)) -> Result<(), Diagnostic> {
        let (span, mut terms) = (text.span(), Vec::new());
        while !text.is_empty() {
            if !terms.is_empty() && !text.eat(",") {
                return Err(text.expected("`,`"));
            }
            let mut weighted = text;
            let weight = weighted.take_while(|c| c != '*' && c != ',').text.trim_end().parse::<f64>();
            let weight = weight.ok().filter(|weight| weight.is_finite() && weighted.eat("*"));
            text = if weight.is_some() { weighted } else { text };
            let amount = self.network.species[self.species_index(&mut text)?].amount;
            terms.push(Expr::product([Expr::Number(weight.unwrap_or(1.0)), amount.into()]));
        }
        self.network[var].law = Law::Assigned(Formula { expr: Expr::sum(terms), span });
        Ok(())
    }

    /// Reads one side of a reaction, such as `1,2`, or `0` for nothing.
    fn side(&self, mut text: Text) -> Result<Vec<usize>, Diagnostic> {
        let mut side = Vec::new();
        if text.text == "0" {
            return Ok(side);
        }
        while side.is_empty() || text.eat(",") {
            if side.len() == MAX_PARTICIPANTS {
                let message =
                    format!("a side of this reaction passes the limit of {MAX_PARTICIPANTS} molecules");
                return Err(Diagnostic::error(message).at(text.span()));
            }
            side.push(self.species_index(&mut text)?);
        }
        if text.is_empty() { Ok(side) } else { Err(text.expected("`,` or a space")) }
    }

    fn read_reaction(&mut self, mut line: Text) -> Result<(), Diagnostic> {
        let (number, span) = own_number(&mut line, "the reaction's number")?;
        if let Some(first) = self.reactions.insert(number, span) {
            return Err(used_twice(&format!("the reaction's number {number}"), span, first));
        }
        let (reactants, products) = (self.side(line.word())?, self.side(line.word())?);
        if line.is_empty() {
            return Err(Diagnostic::error("expected reactants, products and a rate law").at(span));
        }
        let amounts: Vec<Var> = reactants.iter().map(|&index| self.network.species[index].amount).collect();
        let law = self.rate_law(line, &amounts)?;
        let (rate, expr) =
            (self.variable(self.unused_name("R", number), Role::Rate, span), law.formula(&amounts, false));
        let (reactants, products) = (participants(&reactants), participants(&products));
        if reactants.len() < amounts.len() {
            let counted = Some(law.formula(&amounts, true)).filter(|counted| *counted != expr);
            self.network.counted_laws.extend(counted.map(|counted| (rate, counted)));
        }
        self.network[rate].law = Law::Assigned(Formula { expr, span: line.span() });
        self.network.reactions.push(Reaction { rate, reactants, products, reversible: false, fast: false });
        Ok(())
    }

    fn check_cycles(&mut self) {
        for cycle in self.network.initial_order(self.network.vars()).cycles {
            let names = list_names(cycle.iter().map(|&var| &self.network[var].name));
            let error = Diagnostic::error(format!("a definition goes round in a circle, through {names}"));
            self.findings.push(error.at(self.network[cycle[0]].span));
        }
    }
}

/// Takes the number with which a line starts.
fn own_number(line: &mut Text, what: &str) -> Result<(u32, Span), Diagnostic> {
    let word = line.word();
    let number = word.text.parse().ok().filter(|&number| number > 0);
    number.map(|number| (number, word.span())).ok_or_else(|| word.expected(&format!("{what}, from 1 up")))
}

fn used_twice(what: &str, again: Span, first: Span) -> Diagnostic {
    Diagnostic::error(format!("{what} is used twice")).at(again).label(first, "also used here")
}

/// Each species of a side once, with the number of times that it appears.
fn participants(side: &[usize]) -> Vec<Participant> {
    let distinct = side.iter().enumerate().filter(|&(place, species)| !side[..place].contains(species));
    let participant = |(_, &species): (usize, &usize)| {
        let times = side.iter().filter(|&&other| other == species).count();
        Participant { species, stoichiometry: Expr::Number(times as f64) }
    };
    distinct.map(participant).collect()
}
