//! The examples that end each `--help`, and shell completions.

use clap::Command;
use clap_complete::Shell;

use super::console::print;
use crate::diagnostic::Result;

/// For each command, its examples as a description and a command line. The first entry is for `cytoforge --help`.
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "",
        &[
            ("Write an example model", "example enzyme"),
            ("See what it holds", "check enzyme.xml"),
            (
                "Simulate it a thousand times",
                "run enzyme.xml --method ssa --end 100 --runs 1000 -o table.csv",
            ),
        ],
    ),
    (
        "check",
        &[
            ("Validate a model", "check enzyme.xml"),
            ("Make sure that a method can simulate it", "check enzyme.xml --method ssa"),
            ("Give an editor the errors and warnings", "check enzyme.xml --json"),
        ],
    ),
    (
        "generate",
        &[
            ("Write generated/enzyme/model.cu", "generate enzyme.xml --method ssa"),
            ("Leave a value for `run --set` to change", "generate enzyme.xml --vary k_cat -o program"),
            ("See the PTX, registers and spills on an A100", "generate enzyme.xml --ptx --arch sm_80"),
        ],
    ),
    (
        "run",
        &[
            ("Solve a network's differential equations", "run enzyme.xml --end 100 --select S,P"),
            (
                "Means and deviations of stochastic runs",
                "run enzyme.xml --method ssa --runs 1000 --seed 1 -o table.csv",
            ),
            ("Sweep a parameter", "run enzyme.xml --sweep k_cat=0.1:1:10 -o sweep.parquet"),
            ("Look at the result in a browser", "run enzyme.xml --report report.html"),
            ("Agents", "run circles/XMLModelFile.xml --steps 100 --select 'mean(circle.x)'"),
            ("Draw them", "run circles/XMLModelFile.xml --steps 100 --plot circles.png --plot-figure agents"),
            (
                "A population dynamics P system",
                "run two-valleys.pli --steps 140 --every 7 --select 'Hare{*}'",
            ),
            ("Active membranes, step by step", "run infection.pli --trace"),
            ("All computations of a spiking system", "run snp-generator.json --method explore --steps 20"),
        ],
    ),
    (
        "sensitivity",
        &[(
            "See how the product depends on a rate and on the enzyme",
            "sensitivity enzyme.xml --select P --to k_cat,E",
        )],
    ),
    (
        "steady",
        &[
            ("The state in which a network comes to rest", "steady enzyme.xml"),
            ("A dose-response curve", "steady enzyme.xml --sweep S=10:1000:20:log --select P -o curve.csv"),
            ("Every steady state, unstable ones too", "steady toggle-switch.xml --all"),
        ],
    ),
    (
        "fit",
        &[
            ("Fit a PEtab problem", "fit receptor/problem.yaml --starts 200 -o fit"),
            ("Fit a model to a table", "fit enzyme.xml --data table.csv --estimate k_cat=0.01:10:log -o fit"),
            ("Add confidence intervals to a fit", "fit receptor/problem.yaml --from fit --profile -o fit"),
            ("Evaluate a problem's nominal values", "fit receptor/problem.yaml --starts 0"),
        ],
    ),
    ("watch", &[("Run again at each save", "watch enzyme.xml --method ssa --runs 100 -o table.csv")]),
    (
        "report",
        &[
            ("Make a page of a saved table", "report table.csv -o report.html"),
            ("Plot two of its columns for a paper", "report table.csv --select S,P --plot figure.svg"),
            ("Draw one of its columns for a paper", "report table.csv --select P --plot product.svg"),
        ],
    ),
    (
        "merge",
        &[("Join the results of `run --shard 1/2` and `--shard 2/2`", "merge part1 part2 -o table.csv")],
    ),
    (
        "submit",
        &[
            (
                "See the scripts for eight shards",
                "submit enzyme.xml --method ssa --runs 1000000 --shards 8 -o table.csv --dry-run",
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
            ("Use the copy", "run enzyme.xml --method ssa --templates mine"),
        ],
    ),
    ("doctor", &[("See what models can run on", "doctor")]),
    ("completions", &[("Print the script for bash, which `source` can read", "completions bash")]),
];

/// Adds the examples to the top command, and to each subcommand.
pub fn with_examples(top: Command) -> Command {
    let add = |command: Command, name: &str| {
        let own = EXAMPLES.iter().filter(|own| own.0 == name).flat_map(|own| own.1);
        let lines: Vec<_> = own.map(|(about, line)| format!("  # {about}\n  cytoforge {line}")).collect();
        let style = *command.get_styles().get_header();
        command.after_help(format!("{style}Examples:{style:#}\n{}", lines.join("\n")))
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
