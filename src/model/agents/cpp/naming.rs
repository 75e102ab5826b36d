//! Finds names for the values of agents' variables, from the constants that the modeller's C++ compares them with and
//! assigns to them. A wrong name misleads, so a variable gets none if the evidence is thin or conflicts.

use std::collections::HashMap;

use super::Outline;
use super::constants::{Constant, Constants, WHOLE_TYPES, is_name, list_items, nesting, words};
use crate::model::agents::{AgentModel, Scalar, ValueNames};

/// The operators that change a variable as a quantity or a set of bits. `ARITHMETIC` has the operators that read a
/// variable in that way.
const UPDATES: [&str; 10] = ["++", "--", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^="];
const ARITHMETIC: [&str; 14] = ["+", "-", "*", "/", "%", "|", "&", "^", "<<", ">>", "<", ">", "<=", ">="];
/// A last enumerator with one of these among the parts of its name only counts the others.
const COUNTING_WORDS: [&str; 9] = ["N", "NB", "NUM", "NUMBER", "COUNT", "MAX", "TOTAL", "END", "LAST"];
/// The most words of an assigned expression, of a call or of a `switch` that are looked at.
const MAX_STATEMENT_WORDS: usize = 256;
const MAX_SWITCH_WORDS: usize = 4096;

/// The indexes of an agent type and of one of its variables.
type Place = (usize, usize);

/// How the code uses one variable.
#[derive(Default)]
struct Uses<'a> {
    /// The distinct constants that it is compared with or given.
    constants: Vec<(&'a str, Constant)>,
    is_compared: bool,
    is_given_a_constant: bool,
    /// Whether the variable is assigned anything but constants, literals and copies of itself.
    is_computed: bool,
    /// Whether the variable is assigned a value computed from its old value, as a counter is.
    is_updated: bool,
    is_operand: bool,
}

struct Survey<'a> {
    model: &'a AgentModel,
    constants: Constants<'a>,
    /// The agent type of each C++ type, with those that `typedef` and `using` add.
    types: HashMap<String, usize>,
    uses: HashMap<Place, Uses<'a>>,
}

/// `files` are the texts of the function files and their headers.
pub fn value_names(model: &AgentModel, files: &[&str]) -> Vec<ValueNames> {
    let outline = Outline::of(files.iter().copied());
    let types = model.agents.iter().map(|agent| format!("xmachine_memory_{}", agent.name)).zip(0..).collect();
    let mut survey = Survey { model, constants: Constants::of(files, &outline), types, uses: HashMap::new() };
    outline.declarations.iter().for_each(|declaration| survey.read(&words(&declaration.tokens)));
    let mut found = Vec::new();
    for (number, agent) in model.agents.iter().enumerate() {
        for (index, variable) in agent.variables.iter().enumerate() {
            let uses = survey
                .uses
                .get(&(number, index))
                .filter(|_| variable.can_have_names() && variable.name != "id");
            let names = uses
                .and_then(|uses| uses.names(&survey.constants))
                .filter(|all| all.len() <= ValueNames::LIMIT);
            if let Some(names) = names.and_then(|names| as_stored(&names, variable.kind.scalar)) {
                found.push(ValueNames { agent: agent.name.clone(), variable: variable.name.clone(), names });
            }
        }
    }
    found
}

/// The names by the values that a variable of this type holds. None if one does not fit, or if two share a value.
fn as_stored(names: &[(i128, &str)], scalar: Scalar) -> Option<Vec<(i128, String)>> {
    let mut stored = Vec::<(i128, String)>::new();
    for &(value, name) in names {
        let wraps = value < 0 && matches!(scalar, Scalar::U32 | Scalar::U64);
        let value = if wraps { value + scalar.range().end() + 1 } else { value };
        let place = stored.binary_search_by_key(&value, |named| named.0).err()?;
        scalar.range().contains(&value).then(|| stored.insert(place, (value, name.to_owned())))?;
    }
    Some(stored)
}

impl<'a> Uses<'a> {
    fn names(&self, all: &Constants<'a>) -> Option<Vec<(i128, &'a str)>> {
        // A number that is only worked out and then compared, such as a count of neighbours, is no label.
        let (_, first) = self.constants.first().filter(|_| self.is_given_a_constant || !self.is_computed)?;
        // A type may be an operand in the index of a table. Names such as `TYPE_A`, `TYPE_B` and `TYPE_C` outweigh that.
        let prefix = |used: &(&'a str, Constant)| used.0.split_once('_').map(|parts| parts.0);
        let first_prefix = prefix(&self.constants[0]).filter(|_| self.constants.len() > 2);
        let is_family =
            first_prefix.is_some() && self.constants.iter().all(|used| prefix(used) == first_prefix);
        let is_label = self.is_compared && !self.is_updated && (!self.is_operand || is_family);
        let enumerations = || self.constants.iter().map(|used| used.1.enumeration);
        let members = first.enumeration.filter(|_| enumerations().all(|own| own == first.enumeration));
        let mut members = members.map_or(&[][..], |number| &all.enumerations[number]);
        if let [others @ .., (_, last)] = members
            && last.split('_').any(|part| COUNTING_WORDS.contains(&&part.to_ascii_uppercase()[..]))
            && (self.constants.len() == 1 || self.constants.iter().all(|used| used.0 != *last))
        {
            members = others;
        }
        // The members of an `enum` that counts up in ones belong together, so those that the code leaves unused are known too.
        let is_series = members.len() > 1 && members.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1);
        let is_member = members.iter().any(|member| member.0 == first.value);
        if is_series && is_member && (self.constants.len() > 1 || is_label) {
            return Some(members.to_vec());
        }
        let mut enumerations = enumerations().flatten();
        let is_mixed = enumerations.next().is_some_and(|one| enumerations.any(|other| other != one));
        let used = self.constants.iter().map(|(name, constant)| (constant.value, *name));
        (self.constants.len() > 1 && is_label && !is_mixed).then(|| used.collect())
    }
}

impl<'a> Survey<'a> {
    /// Takes the words of one top-level declaration.
    fn read(&mut self, words: &[&'a str]) {
        if let ["typedef", .., known, alias, ";"] | ["using", alias, "=", known, ";"] = *words {
            self.types.extend(self.types.get(known).copied().map(|agent| (alias.to_owned(), agent)));
        }
        let (words, places) = self.with_variables(words);
        for (at, place) in places.into_iter().enumerate() {
            match place {
                Some(place) => self.read_use(place, &words[..at], &words[at + 1..]),
                None => self.read_birth(words[at], &words[at + 1..]),
            }
        }
    }

    /// Makes `agent->variable` one word, and `(CONSTANT)` too. Gives the variable that each word stands for, which may
    /// be through a local copy.
    fn with_variables(&self, mut rest: &[&'a str]) -> (Vec<&'a str>, Vec<Option<Place>>) {
        let (mut words, mut places) = (Vec::<&str>::new(), Vec::new());
        let (mut agents, mut copies) = (HashMap::<&str, usize>::new(), HashMap::<&str, Place>::new());
        while let Some(&word) = rest.first() {
            let before = words.last().copied().unwrap_or_default();
            let is_member = matches!(before, "->" | ".");
            let variable = |name: &str| {
                let agent = *agents.get(word).filter(|_| !is_member)?;
                Some((agent, self.model.agents[agent].variables.iter().position(|own| own.name == name)?))
            };
            let (length, word, place) = match *rest {
                [_, "->" | ".", name, ..] if variable(name).is_some() => (3, name, variable(name)),
                [_, "[", _, "]", "->" | ".", name, ..] if variable(name).is_some() => {
                    (6, name, variable(name))
                }
                ["(", name, ")", ..] if !is_name(before) && self.constants.get(name).is_some() => {
                    (3, name, None)
                }
                _ => {
                    if WHOLE_TYPES.contains(&before) {
                        copies.remove(word);
                    }
                    (1, word, copies.get(word).copied().filter(|_| !is_member))
                }
            };
            rest = &rest[length..];
            if let Some(&agent) = self.types.get(word) {
                let name = rest.iter().find(|word| !matches!(**word, "*" | "&" | "const" | "__restrict__"));
                agents.extend(name.map(|&name| (name, agent)));
            } else if word.starts_with("xmachine_message_") {
                rest.iter().find(|word| is_name(word)).map(|name| agents.remove(name));
            }
            if let (Some(place), [.., kind, name, "="], [";", ..]) = (place, &words[..], rest)
                && is_name(kind)
                && *kind != "else"
            {
                copies.insert(name, place);
            }
            words.push(word);
            places.push(place);
        }
        (words, places)
    }

    /// Notes that a variable meets `word`, if that is a constant. Gives whether it is.
    fn meet(&mut self, place: Place, word: &'a str, is_comparison: bool) -> bool {
        let Some(constant) = self.constants.get(word) else { return false };
        let uses = self.uses.entry(place).or_default();
        if uses.constants.iter().all(|known| known.0 != word) {
            uses.constants.push((word, constant));
        }
        *if is_comparison { &mut uses.is_compared } else { &mut uses.is_given_a_constant } = true;
        true
    }

    /// Takes one occurrence of a variable, with the words around it.
    fn read_use(&mut self, place: Place, before: &[&'a str], after: &[&'a str]) {
        let is_bound = |word: &str| {
            matches!(word, "(" | ")" | "&&" | "||" | "?" | ":" | "," | ";" | "=" | "+=" | "return")
        };
        match (before, after) {
            ([.., start], ["==" | "!=", name, end, ..]) | ([.., start, name, "==" | "!="], [end, ..])
                if is_bound(start) && is_bound(end) =>
            {
                self.meet(place, name, true);
            }
            ([.., "switch", "("], [")", body @ ..]) => {
                let mut depth = 0;
                for words in body.windows(3).take(MAX_SWITCH_WORDS) {
                    depth += nesting(words[0]);
                    match (depth, words) {
                        (0, _) => break,
                        (1, ["case", name, ":"]) => _ = self.meet(place, name, true),
                        _ => {}
                    }
                }
            }
            (_, ["=", rest @ ..]) => {
                let length = rest.iter().take(MAX_STATEMENT_WORDS).take_while(|&&word| word != ";").count();
                self.read_value(place, &rest[..length]);
            }
            _ => {
                let neighbours = || before.last().into_iter().chain(after.first());
                let uses = self.uses.entry(place).or_default();
                uses.is_updated |= neighbours().any(|word| UPDATES.contains(word));
                uses.is_operand |= neighbours().any(|word| ARITHMETIC.contains(word));
            }
        }
    }

    /// Takes an expression whose value a variable is given. The branches of `?:` count one by one.
    fn read_value(&mut self, place: Place, value: &[&'a str]) {
        let own_name = &self.model.agents[place.0].variables[place.1].name;
        let mut depth = 0;
        let ends_branch = |word: &&str| {
            depth += nesting(word);
            depth == 0 && matches!(*word, "?" | ":")
        };
        let mut start = 0;
        let ends = Vec::from_iter(value.iter().map(ends_branch).chain([true]));
        for end in (0..ends.len()).filter(|&end| ends[end]) {
            let branch = &value[std::mem::replace(&mut start, end + 1)..end];
            let is_plain = match *branch {
                _ if value.get(end) == Some(&"?") => true,
                [word] => self.meet(place, word, false) || !is_name(word) || word == own_name,
                [_, "->" | ".", name] => name == own_name,
                _ => false,
            };
            let uses = self.uses.entry(place).or_default();
            uses.is_computed |= !is_plain;
            uses.is_updated |= !is_plain
                && branch.contains(&&own_name[..])
                && branch.iter().any(|word| ARITHMETIC.contains(word));
        }
    }

    /// Takes the arguments of a call, if it is `add_A_agent`. They are a list, and then each variable that is no array.
    fn read_birth(&mut self, function: &str, after: &[&'a str]) {
        let Some(name) = function.strip_prefix("add_").and_then(|rest| rest.strip_suffix("_agent")) else {
            return;
        };
        let Some(agent) = self.model.agents.iter().position(|agent| agent.name == name) else { return };
        let variables = &self.model.agents[agent].variables;
        let indexes = Vec::from_iter((0..variables.len()).filter(|&index| variables[index].length.is_none()));
        let arguments = list_items(&after[..after.len().min(MAX_SWITCH_WORDS)]).unwrap_or_default();
        if arguments.len() == indexes.len() + 1 {
            indexes
                .into_iter()
                .zip(&arguments[1..])
                .for_each(|(index, value)| self.read_value((agent, index), value));
        }
    }
}
