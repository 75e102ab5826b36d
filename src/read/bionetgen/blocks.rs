//! Splits a `.net` file into its blocks, lines and words.

use crate::diagnostic::{Diagnostic, Findings};
pub use crate::read::infix::Text;

/// The blocks that the network is made of.
const USED: [&str; 5] = ["parameters", "species", "groups", "functions", "reactions"];
/// The blocks that repeat the rule-based model, whose effect is already in the network.
const OF_RULES: [&str; 8] = [
    "molecule types",
    "compartments",
    "seed species",
    "observables",
    "reaction rules",
    "energy patterns",
    "population types",
    "population maps",
];
/// Lines outside the blocks that change no number of a network.
const DECLARATIONS: [&str; 4] = ["version", "substanceUnits", "setOption", "setModelName"];

/// The lines that are not empty, without comments and surrounding space.
fn lines(text: &str) -> impl Iterator<Item = Text<'_>> {
    let all = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    all.filter(|line| !line.is_empty())
        .map(move |line| Text::new(line, line.as_ptr().addr() - text.as_ptr().addr()))
}

/// The block's name, if the line is `keyword` and a name.
fn marker(mut line: Text, keyword: &str) -> Option<String> {
    let words = |line: Text| line.text.replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    line.word().text.eq_ignore_ascii_case(keyword).then(|| words(line).to_ascii_lowercase())
}

fn is_declaration(mut line: Text) -> bool {
    DECLARATIONS.contains(&line.name().text)
}

/// Whether the text starts with a block of BioNetGen.
pub fn recognises(text: &str) -> bool {
    let first = lines(text).find(|&line| !is_declaration(line)).and_then(|line| marker(line, "begin"));
    first.is_some_and(|name| name == "model" || USED.iter().chain(&OF_RULES).any(|&known| known == name))
}

/// The lines of each block of [`USED`], in that order.
pub fn split<'a>(text: &'a str, findings: &mut Findings) -> Result<[Vec<Text<'a>>; 5], Diagnostic> {
    let mut blocks: [Option<Vec<Text>>; 5] = Default::default();
    let (mut lines, mut rules) = (lines(text), None);
    while let Some(line) = lines.next() {
        let name = match (marker(line, "begin"), marker(line, "end")) {
            (Some(name), _) | (_, Some(name)) if name == "model" || name == "actions" => continue,
            (Some(name), _) => name,
            _ if is_declaration(line) => continue,
            _ if line.text.trim_end_matches(';').ends_with(')') => {
                let warning = Diagnostic::warning("an action is not carried out").at(line.span());
                findings.push(warning.help("give the times and the values as options"));
                continue;
            }
            _ => return Err(line.expected("`begin` and the name of a block")),
        };
        let is_marker = |line| marker(line, "begin").or(marker(line, "end")).is_some();
        let mut last = None;
        let body: Vec<_> = lines.by_ref().take_while(|&line| !is_marker(*last.insert(line))).collect();
        if last.and_then(|last| marker(last, "end")).as_ref() != Some(&name) {
            let error = Diagnostic::error(format!("the block `{name}` has no `end {name}`")).at(line.span());
            return Err(error.help("check that the file was not cut short"));
        }
        match USED.iter().position(|&used| used == name) {
            Some(place) => blocks[place].get_or_insert_default().extend(body),
            None if name == "reaction rules" => rules = Some(line.span()),
            None if OF_RULES.contains(&&name[..]) => {}
            None => findings.push(
                Diagnostic::error(format!("the block `{name}` is not supported"))
                    .at(line.span())
                    .suggest(&name, USED),
            ),
        }
    }
    match (&blocks, rules) {
        ([.., None], Some(rules)) => Err(Diagnostic::error("this is a BioNetGen model, and not its network")
            .label(rules, "these rules have not been expanded into reactions")
            .help("let BioNetGen run `generate_network()`, and give the .net file that it writes")),
        ([.., None], None) => Err(Diagnostic::error("the network has no block of `reactions`")
            .help("check that the file was not cut short")),
        _ => Ok(blocks.map(Option::unwrap_or_default)),
    }
}
