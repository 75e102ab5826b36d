//! The examples that end each `--help`, and shell completions.

use clap::Command;
use clap_complete::Shell;

use super::console::print;
use super::example;
use crate::diagnostic::Result;

/// For each command, its examples as a description and a command line. The first entry is for `cytoforge --help`.
/// A command's examples work in their order in an empty folder, once the example models that they name are written.
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "",
        &[
            ("See what a model holds", "check enzyme.xml"),
            (
                "Simulate it a thousand times, and draw the result on a web page",
                "run enzyme.xml --method ssa --end 100 --runs 1000 -o table.csv --report page.html",
            ),
        ],
    ),
    (
        "check",
        &[
            ("Validate a model", "check enzyme.xml"),
            ("List the names to set and to select", "check enzyme.xml --list"),
            ("Make sure that a method can simulate it", "check enzyme.xml --method ssa"),
            ("Give an editor the errors and warnings", "check enzyme.xml --json"),
        ],
    ),
    (
        "generate",
        &[
            ("Write generated/enzyme/model.cu", "generate enzyme.xml --method ssa"),
            ("Leave a value for `run --set` to change", "generate enzyme.xml --vary k_cat -o program"),
            ("Write a model in Antimony as SBML", "generate repressilator.ant --target sbml"),
            ("See the PTX, registers and spills on an A100", "generate enzyme.xml --ptx --arch sm_80"),
        ],
    ),
    (
        "run",
        &[
            ("Solve a network's differential equations", "run enzyme.xml --end 100 --select S,P"),
            (
                "Means and deviations of stochastic runs",
                "run enzyme.xml --method ssa --end 100 --runs 1000 --seed 1 -o table.csv",
            ),
            (
                "Sweep a parameter, and draw the result on a web page",
                "run enzyme.xml --end 50 --sweep k_cat=0.1:1:10 -o sweep.parquet --report page.html",
            ),
            ("Agents", "run circles/XMLModelFile.xml --steps 100 --every 10 --select 'mean(circle.drift)'"),
            ("Draw them", "run circles/XMLModelFile.xml --steps 100 --plot circles.png --plot-figure agents"),
            (
                "A population dynamics P system",
                "run two-valleys.pli --steps 140 --every 7 --select 'Hare{*},Lynx{*}' --plot animals.svg --plot-panels --time-unit years=7",
            ),
            ("Active membranes, step by step", "run infection.pli --trace"),
            ("All computations of a spiking system", "run snp-generator.json --method explore --steps 20"),
        ],
    ),
    (
        "sensitivity",
        &[(
            "See how the product depends on a rate and on the enzyme",
            "sensitivity enzyme.xml --end 100 --select P --to k_cat,E",
        )],
    ),
    (
        "steady",
        &[
            ("The state in which a network comes to rest", "steady kinase-switch.xml"),
            (
                "A dose-response curve",
                "steady kinase-switch.xml --sweep signal=0.2:5:20:log --select Rp --plot curve.svg",
            ),
            ("Every steady state, unstable ones too", "steady toggle-switch.xml --all"),
        ],
    ),
    (
        "fit",
        &[
            ("Fit a PEtab problem", "fit receptor/problem.yaml --starts 20 -o fit"),
            ("Add confidence intervals to that fit", "fit receptor/problem.yaml --from fit --profile -o fit"),
            ("Evaluate a problem's nominal values", "fit receptor/problem.yaml --starts 0"),
            (
                "Simulate a table of data",
                "run enzyme.xml --method ssa --end 60 --steps 12 --select P --seed 1 -o data.csv",
            ),
            (
                "Fit a model to that table",
                "fit enzyme.xml --data data.csv --estimate k_cat=0.01:10:log -o enzyme-fit",
            ),
        ],
    ),
    (
        "watch",
        &[("Run again at each save", "watch enzyme.xml --method ssa --end 100 --runs 100 -o table.csv")],
    ),
    (
        "report",
        &[
            (
                "Save a table",
                "run enzyme.xml --method ssa --end 100 --runs 100 -o table.csv --summary summary.json",
            ),
            ("Make a web page of it", "report table.csv --summary summary.json -o page.html"),
            ("Plot two of its columns for a paper", "report table.csv --select S,P --plot figure.svg"),
            ("Give each column a panel of its own", "report table.csv --plot panels.png --plot-panels"),
        ],
    ),
    (
        "merge",
        &[
            (
                "Do half of a job",
                "run enzyme.xml --method ssa --end 100 --runs 1000 --seed 1 --shard 1/2 -o part1",
            ),
            (
                "Do the other half",
                "run enzyme.xml --method ssa --end 100 --runs 1000 --seed 1 --shard 2/2 -o part2",
            ),
            ("Join their results", "merge part1 part2 -o table.csv"),
        ],
    ),
    (
        "submit",
        &[
            (
                "See the scripts for eight shards",
                "submit enzyme.xml --method ssa --end 100 --runs 1000000 --shards 8 -o table.csv --dry-run",
            ),
            (
                "Share a fit among ten tasks",
                "submit fit receptor/problem.yaml --starts 1000 --group 100 --shards 10 -o fit",
            ),
        ],
    ),
    (
        "example",
        &[
            ("List them", "example"),
            ("Write one", "example toggle-switch"),
            ("Write one that takes settings", "example sat-random variables=30 clauses=120 -o formulas"),
        ],
    ),
    (
        "templates",
        &[
            ("List those of one family", "templates reactions"),
            ("Copy one, to edit it", "templates reactions/ssa.cu.tera -o mine"),
            ("Use the copy", "run enzyme.xml --method ssa --end 100 --templates mine"),
        ],
    ),
    ("doctor", &[("See what models can run on", "doctor")]),
    ("completions", &[("Print the script for bash, which `source` can read", "completions bash")]),
];

const USUAL_HELP: &str = "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}";

/// Adds the examples to the top command, and to each subcommand.
pub fn with_examples(top: Command) -> Command {
    let add = |command: Command, name: &str| {
        let own = EXAMPLES.iter().filter(|own| own.0 == name).flat_map(|own| own.1);
        let is_used = |model: &&str| {
            let mut words = own.clone().flat_map(|example| example.1.split(' '));
            words.any(|word| word.strip_prefix(model).is_some_and(|rest| rest.starts_with(['.', '/'])))
        };
        let mut lines = Vec::from_iter(
            example::names().filter(is_used).map(|model| format!("  cytoforge example {model}")),
        );
        if !lines.is_empty() {
            let plural = if lines.len() > 1 { "s" } else { "" };
            lines.insert(0, format!("  # Write the example model{plural} for what follows"));
        }
        lines.extend(own.map(|(about, line)| format!("  # {about}\n  cytoforge {line}")));
        let style = *command.get_styles().get_header();
        // clap would wrap `after_help` to the terminal's width, and so break the commands. It leaves a template as it is.
        command.help_template(format!("{USUAL_HELP}\n\n{style}Examples:{style:#}\n{}", lines.join("\n")))
    };
    add(top, "").mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        add(command, &name)
    })
}

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to write for
    shell: Shell,
}

pub fn complete(arguments: Completions, mut top: Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut top, "cytoforge", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())
}
