//! The examples, in the order in which they are listed.

use super::{Example, Files, Settings, agents, fixed, spiking};
use crate::diagnostic::Result;
use crate::model::membranes::{Formula, dimacs_line};

pub fn examples() -> impl Iterator<Item = &'static Example> {
    [REACTIONS, agents::EXAMPLES, PDP, spiking::EXAMPLES, MEMBRANES].into_iter().flatten()
}

const REACTIONS: &[Example] = &[
    fixed!(
        "gene-expression",
        ["gene-expression.xml"],
        "bursts of protein from a gene that switches on and off",
        "--method ssa --end 400 --steps 400 --runs 3 --each --select protein"
    ),
    fixed!(
        "enzyme",
        ["enzyme.xml"],
        "an enzyme that binds its substrate reversibly",
        "--method ssa --end 100 --runs 1000"
    ),
    fixed!(
        "repressilator",
        ["repressilator.ant"],
        "three genes in a ring that oscillate, written as text in Antimony",
        "--end 600 --steps 300 --select A,B,C"
    ),
    fixed!(
        "toggle-switch",
        ["toggle-switch.xml"],
        "two genes that repress each other, flipped by a pulse of inducer",
        "--end 200"
    ),
    fixed!(
        "seasonal-epidemic",
        ["seasonal-epidemic.xml"],
        "an epidemic with seasons, and a lockdown that follows the case count",
        "--method ssa --end 730 --steps 365 --runs 1000 --select infected"
    ),
    fixed!(
        "kinase-switch",
        ["kinase-switch.xml"],
        "a phosphorylation cycle with a steep response, which feedback makes bistable",
        "--steady --sweep signal=0.2:5:20:log"
    ),
    fixed!(
        "antibiotic",
        ["antibiotic.xml"],
        "bacteria that die one by one, while a rate rule clears the drug that kills them",
        "--method ssa --end 48 --runs 1000"
    ),
    fixed!(
        "pharmacokinetics",
        ["pharmacokinetics.xml"],
        "a drug that is taken by mouth, spreads through the body and is cleared",
        "--at 0..96/12:gut=gut+100 --end 120 --steps 240 --select C"
    ),
    fixed!(
        "receptor",
        [
            "receptor/problem.yaml",
            "receptor/model.xml",
            "receptor/data.csv",
            "receptor/conditions.tsv",
            "receptor/measurements.tsv",
            "receptor/observables.tsv",
            "receptor/parameters.tsv"
        ],
        "a receptor that adapts to its ligand, with simulated data to fit, as a table and as a PEtab problem",
        "-o fit"
    ),
];

const PDP: &[Example] = &[
    fixed!(
        "two-valleys",
        ["two-valleys.pli"],
        "hares and lynxes that graze, hunt, breed and cross a pass between two valleys",
        "--steps 140 --every 7 --runs 100 --select 'Hare{*},Lynx{*}'"
    ),
    Example {
        name: "pdp-random",
        about: "a random population dynamics P system, for timing",
        options: "--steps 1 --runs 50 --select o1",
        settings: &[("blocks", "12"), ("objects", "8"), ("environments", "2"), ("size", "3"), ("seed", "1")],
        make: super::pdp_random::make,
    },
];

const MEMBRANES: &[Example] = &[
    fixed!(
        "infection",
        ["infection.pli"],
        "a virus among dividing cells, with every kind of rule of active membranes",
        "--seed 1 --trace"
    ),
    Example {
        name: "sat-random",
        about: "a random formula in DIMACS CNF",
        options: "",
        settings: &[("variables", "20"), ("clauses", "70"), ("literals", "auto"), ("seed", "1")],
        make: random_formula,
    },
];

fn random_formula(settings: &Settings) -> Result<Files> {
    let variables = settings.whole("variables", 1..=1_000_000)?;
    let clauses = settings.whole("clauses", 0..=1_000_000)?;
    let literals = match settings.text("literals") {
        "auto" => clauses * variables.min(3),
        _ => settings.whole("literals", clauses..=clauses * variables.min(15))?,
    };
    let formula = Formula::random(variables, clauses, literals, settings.whole("seed", 0..=u64::MAX)?);
    let mut text = format!("c Random clauses, written by Cytoforge.\np cnf {variables} {clauses}\n");
    text.extend(formula.clauses.iter().map(|clause| dimacs_line(clause)));
    Ok(vec![("sat-random.cnf".to_owned(), text)])
}
