//! Parses the statements that may have a label: reactions, events, algebraic rules and submodels.

use super::formula;
use super::parser::{Parsed, Parser, dna_strand, unsupported};
use super::syntax::{
    Body, Constancy, Declaration, Event, Formula, Kind, Participant, Reaction, Statement, Term,
};
use super::tokens::{Class, Token};
use crate::diagnostic::{Diagnostic, count, list_names};

const EVENT_OPTIONS: [&str; 4] = ["priority", "t0", "persistent", "fromTrigger"];

/// Whether two tokens are an arrow of an interaction: `-|`, `-o` or `-(`.
fn is_interaction(dash: Token, head: Token) -> bool {
    dash.text == "-" && dash.span.end == head.span.start && matches!(head.text, "|" | "o" | "(")
}

impl Parser<'_, '_> {
    /// Reads what follows a label. Returns None, and takes nothing, if the statement is of another kind.
    pub(super) fn body(&mut self) -> Parsed<Option<Body>> {
        let (first, second) = (self.cursor.peek(), self.cursor.ahead(1));
        // Only these tokens can stand before an arrow, or before the dashes of a DNA strand.
        let is_in_side = |token: &&Token| {
            matches!(token.class, Class::Name | Class::Number) || matches!(token.text, "+" | "$" | ".")
        };
        let statement = self.cursor.statement();
        let side = statement.iter().take_while(is_in_side).count();
        let (sign, next) = (self.cursor.ahead(side), self.cursor.ahead(side + 1));
        let has_arrow = statement
            .iter()
            .take_while(|token| !matches!(token.text, "=" | ":="))
            .any(|token| token.is_arrow());
        Ok(Some(match first.text {
            "at" => Body::Event(self.event()?),
            "maximize" | "minimize" if second.text != "=" => {
                return Err(unsupported(
                    "a flux balance objective",
                    first.span,
                    "Cytoforge simulates reactions that have rates",
                ));
            }
            _ if first.class == Class::Number && second.text == "=" => {
                Body::AlgebraicRule(self.algebraic_rule()?)
            }
            _ if sign.text == "-" && next.text == "-" => return Err(dna_strand(sign.span)),
            _ if second.text == "("
                && first.class == Class::Name
                && formula::built_in(first.text).is_none() =>
            {
                self.submodel()?
            }
            _ if has_arrow => Body::Reaction(self.reaction()?),
            _ if is_interaction(sign, next) => self.interaction()?,
            _ => return Ok(None),
        }))
    }

    fn reaction(&mut self) -> Parsed<Reaction> {
        let reactants = self.side()?;
        let arrow = self.cursor.peek();
        if !self.cursor.eat("->") {
            self.cursor.expect("=>", "`+`, `->` or `=>`")?;
        }
        let products = self.side()?;
        self.cursor
            .expect(";", "`+`, or `;` and the reaction's rate")
            .map_err(|fault| fault.help("as in `A + B -> C; k*A*B`"))?;
        Ok(Reaction { reactants, products, reversible: arrow.text == "->", rate: self.any_formula()? })
    }

    fn side(&mut self) -> Parsed<Vec<Participant>> {
        let (mut side, first) = (Vec::new(), self.cursor.peek());
        let is_empty = first.ends_statement() || first.is_arrow();
        while !is_empty && (side.is_empty() || self.cursor.eat("+")) {
            side.push(self.participant()?);
        }
        Ok(side)
    }

    fn participant(&mut self) -> Parsed<Participant> {
        let (first, start) = (self.cursor.peek(), self.cursor.position);
        let term = if first.class == Class::Number || first.text == "-" {
            let sign = if self.cursor.eat("-") { -1.0 } else { 1.0 };
            Term::Number(sign * formula::number(&mut self.cursor)?, None)
        } else {
            match (self.cursor.name(""), self.cursor.peek()) {
                (Ok(name), next) if next.text == "$" || (next.class == Class::Name && next.text != "end") => {
                    Term::Name(name.text)
                }
                _ => {
                    self.cursor.position = start;
                    Term::Number(1.0, None)
                }
            }
        };
        let stoichiometry = Formula::new(self.cursor.since(first.span), term);
        let (is_boundary, found) = (self.cursor.eat("$"), self.cursor.peek());
        let species = self.own_name("a species").map_err(|fault| match (first.text, found.text) {
            (_, "*") => fault.help("write a stoichiometry without `*`, as in `2 A`"),
            (number, _) if first.class == Class::Number && number.contains(['e', 'E']) => fault
                .help(format!("`{number}` is a number; put a space between a stoichiometry and its species")),
            ("0" | "∅", _) => fault.help("leave this side empty, as in `A -> ; k*A`"),
            _ => fault,
        })?;
        Ok(Participant { species, is_boundary, stoichiometry })
    }

    /// An interaction, such as `A -| J1`, only says which species a rate depends on.
    fn interaction(&mut self) -> Parsed<Body> {
        for Participant { species, is_boundary, .. } in self.side()? {
            let constancy = is_boundary.then_some(Constancy::Boundary);
            let kind = Some(Kind::Species);
            self.push(Statement::Declare(Declaration {
                name: species,
                kind,
                constancy,
                only_substance: false,
                compartment: None,
            }));
        }
        self.cursor.position += usize::from(is_interaction(self.cursor.peek(), self.cursor.ahead(1))) * 2;
        self.cursor.name("the name of a reaction")?;
        Ok(Body::Interaction)
    }

    fn event(&mut self) -> Parsed<Event> {
        self.cursor.take();
        let (mut trigger, mut delay) = (self.formula()?, None);
        if self.cursor.eat("after") {
            delay = Some(std::mem::replace(&mut trigger, self.formula()?));
        }
        let (priority, assignments) = (None, Vec::new());
        let mut event = Event {
            trigger,
            delay,
            priority,
            initially: true,
            persistent: true,
            values_from_trigger_time: true,
            assignments,
        };
        while self.cursor.eat(",") {
            self.event_option(&mut event)?;
        }
        self.cursor.expect(":", "`:` and the event's assignments").map_err(|fault| {
            match self.cursor.peek().text {
                "=" => fault.help("write `==` to compare two values"),
                _ if fault.help.is_some() => fault,
                _ => fault.help("as in `at time > 5: A = 1, B = 0`"),
            }
        })?;
        self.cursor.skip_line_breaks();
        while !self.cursor.peek().ends_statement() && (event.assignments.is_empty() || self.cursor.eat(",")) {
            self.cursor.skip_line_breaks();
            let target = self.own_name("the name that the event gives a value to")?;
            self.cursor.expect("=", "`=`")?;
            event.assignments.push((target, self.formula()?));
        }
        Ok(event)
    }

    fn event_option(&mut self, event: &mut Event) -> Parsed {
        let option = self.cursor.expect_class(Class::Name, "an option of the event")?;
        let flag = match option.text {
            "priority" => None,
            "t0" => Some(&mut event.initially),
            "persistent" => Some(&mut event.persistent),
            "fromTrigger" => Some(&mut event.values_from_trigger_time),
            other => {
                let error = Diagnostic::error(format!("an event has no option `{other}`")).at(option.span);
                let help = format!("the options are {}; assignments follow a `:`", list_names(EVENT_OPTIONS));
                return Err(error.suggest(other, EVENT_OPTIONS).help(help));
            }
        };
        self.cursor.expect("=", "`=`")?;
        match (flag, formula::constant(self.cursor.peek().text)) {
            (None, _) => event.priority = Some(self.formula()?),
            (Some(flag), Some(truth @ ("true" | "false"))) => {
                *flag = truth == "true";
                self.cursor.take();
            }
            _ => return Err(self.cursor.peek().expected("`true` or `false`")),
        }
        Ok(())
    }

    fn algebraic_rule(&mut self) -> Parsed<Formula> {
        let left = self.formula()?;
        self.cursor.expect("=", "`=`")?;
        let right = self.formula()?;
        Ok(match left.term {
            Term::Number(0.0, _) => right,
            _ => Formula::new(self.cursor.since(left.span), Term::Operator("minus", vec![right, left])),
        })
    }

    fn submodel(&mut self) -> Parsed<Body> {
        let name = self.cursor.take();
        let Some(&module) = self.modules.get(name.text) else {
            let error = Diagnostic::error(format!("no model `{}` is defined before this line", name.text));
            let known = self.findings.worth_comparing(self.modules.keys());
            return Err(error.at(name.span).suggest(name.text, known));
        };
        self.cursor.take();
        let mut arguments = Vec::new();
        while self.cursor.peek().text != ")" && (arguments.is_empty() || self.cursor.eat(",")) {
            self.cursor.eat("$");
            arguments.push(self.formula()?);
        }
        self.cursor.expect(")", "`,` or `)`")?;
        if let (",", option @ ("timeconv" | "extentconv")) =
            (self.cursor.peek().text, self.cursor.ahead(1).text)
        {
            return Err(unsupported(
                &format!("`{option}`"),
                self.cursor.ahead(1).span,
                "give both models the same units",
            ));
        }
        let takes = self.file.modules[module].interface.len();
        match arguments.get(takes) {
            Some(extra) => {
                let takes = count(takes, "argument");
                Err(Diagnostic::error(format!(
                    "model `{}` takes {takes}, but is given {}",
                    name.text,
                    arguments.len()
                ))
                .at(extra.span))
            }
            None => Ok(Body::Submodel(module, arguments)),
        }
    }
}
