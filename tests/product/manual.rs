//! The commands in README.md and docs/. `manual.sh` has the rules for those that a test cannot run.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::fitting::numbers;
use crate::support::{HAS_NVRTC, Output, Scratch, Table, repository, shared_data};

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = docs.filter(|path| path.extension().is_some_and(|kind| kind == "md")).collect();
    pages.sort();
    [vec![repository().join("README.md")], pages].concat()
}

/// The language and the text of each fenced block, and the text outside them.
fn parts(page: &Path) -> (Vec<(String, String)>, String) {
    let (mut blocks, mut prose, mut is_inside) = (Vec::<(String, String)>::new(), String::new(), false);
    for line in std::fs::read_to_string(page).unwrap().split_inclusive('\n') {
        if let Some(language) = line.trim().strip_prefix("```") {
            is_inside = !is_inside;
            blocks.extend(is_inside.then(|| (language.to_owned(), String::new())));
        } else if is_inside {
            blocks.last_mut().unwrap().1 += line;
        } else {
            prose += line;
        }
    }
    (blocks, prose)
}

/// Standard error is joined to standard output, as on a terminal.
fn shell(scratch: &Scratch, script: &str) -> Output {
    let (binary, mut bash) = (scratch.command(""), Command::new("bash"));
    bash.args(["-c", &format!("exec 2>&1\n{}\n{script}", include_str!("manual.sh"))])
        .current_dir(scratch.path(""));
    bash.envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))));
    bash.env("BINARY", binary.get_program()).env("REPOSITORY", repository());
    Output::of(bash.env("HAS_NVRTC", HAS_NVRTC.to_string()))
}

/// In a `console` block each command follows `$ `, and the lines below it must be among what it prints, but for `...`.
fn replay(scratch: &Scratch, block: &str) -> Result<(), String> {
    for exchange in format!("\n{}", block.replace("\\\n", "")).split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let output = shell(scratch, command);
        let mut printed = output.stdout.lines().map(str::trim_end);
        let is_shown =
            shown.lines().filter(|&line| line != "...").all(|line| printed.any(|found| found == line));
        if !is_shown || (output.status == Some(0)) == shown.starts_with("error") {
            return Err(format!("{command}\n{}", output.stdout));
        }
    }
    Ok(())
}

/// Runs the `sh` and `console` blocks of a page in order, and gives the outcome of each.
fn follow(scratch: &Scratch, blocks: Vec<(String, String)>) -> Vec<Result<(), String>> {
    let is_command = |line: &str| line.trim_start_matches(['$', ' ']).starts_with("cytoforge ");
    let run = |(language, block): (String, String)| match &language[..] {
        "sh" | "bash" => Some(match shell(scratch, &block) {
            Output { status: Some(0), .. } => Ok(()),
            Output { stdout, .. } => {
                let lines = Vec::from_iter(stdout.lines());
                Err(format!("{block}{}", lines[lines.len().saturating_sub(12)..].join("\n")))
            }
        }),
        "console" => Some(replay(scratch, &block)),
        _ => block.lines().any(is_command).then(|| Err(format!("{block}is neither `sh` nor `console`"))),
    };
    blocks.into_iter().filter_map(run).collect()
}

fn follow_without_fault(scratch: &Scratch, blocks: Vec<(String, String)>) {
    let faults = Vec::from_iter(follow(scratch, blocks).into_iter().filter_map(Result::err));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

// These two pages have tests of their own, which also check the results.
const TUTORIAL: &str = "docs/tutorial.md";
const THESIS: &str = "docs/thesis.md";

/// Each page starts in an empty folder, and README.md in one with the checkout's `models`.
#[test]
#[ignore = "slow"]
#[cfg(unix)]
fn every_command_in_the_manual_runs() {
    let (mut faults, mut blocks_run) = (Vec::new(), 0);
    for page in pages().into_iter().filter(|page| !page.ends_with(TUTORIAL) && !page.ends_with(THESIS)) {
        let scratch = Scratch::new();
        if page.ends_with("README.md") {
            std::os::unix::fs::symlink(repository().join("models"), scratch.path("models")).unwrap();
        }
        for outcome in follow(&scratch, parts(&page).0) {
            blocks_run += 1;
            faults.extend(outcome.err().map(|fault| format!("{}:\n{fault}", page.display())));
        }
    }
    assert!(faults.is_empty() && blocks_run > 10, "{}", faults.join("\n\n"));
}

#[test]
#[ignore = "slow"]
#[cfg(unix)]
fn the_tutorial_gives_the_results_that_it_describes() {
    let scratch = Scratch::new();
    follow_without_fault(&scratch, parts(&repository().join(TUTORIAL)).0);
    let table = |name| Table::parse(&scratch.read(name));

    // The model is linear, so its means and its steady variance have closed forms.
    let protein = |time: f64| 100.0 - (400.0 * (-0.05 * time).exp() - 100.0 * (-0.2 * time).exp()) / 3.0;
    table("course.csv").assert_follows("[protein]", 1e-3, protein);
    for row in table("response.csv").rows {
        assert!((row[1] - 200.0 * row[0] / (10.0 + row[0])).abs() < 1e-9, "{row:?}");
    }
    let cells = table("cells.csv");
    assert!((cells.last("protein-mean") - protein(120.0)).abs() < 4.5 * (500.0f64 / 1000.0).sqrt());
    cells.assert_variance("protein", 1000, 500.0);

    // The optimum is from SciPy's `least_squares` on that closed form. The data were simulated with the true values.
    let [estimates, lower, upper] =
        ["estimate", "lower", "upper"].map(|name| numbers(&scratch, "fit/intervals.tsv", name));
    for (at, (optimum, truth)) in
        [(25.51136, 25.0), (1.424932, 1.5), (0.0271325, 0.03)].into_iter().enumerate()
    {
        assert!((estimates[at] / optimum - 1.0).abs() < 1e-4, "{estimates:?}");
        assert!(lower[at] < truth && truth < upper[at], "{lower:?} to {upper:?}");
    }
    scratch.run("check gene.xml").ok();
}

/// This makes 2 runs where the page has 128. `conformance.rs` compares a full sample of the first model with COPASI.
#[test]
#[ignore = "conformance"]
#[cfg(unix)]
fn the_recipe_for_the_thesis_runs() {
    let Some(data) = shared_data() else { return };
    let scratch = Scratch::new();
    for name in ["BIOMD0000000091.xml", "BIOMD0000000634.xml"] {
        scratch.write(name, std::fs::read(data.join("sbml/biomodels").join(name)).unwrap());
    }
    let mut blocks = parts(&repository().join(THESIS)).0;
    blocks.iter_mut().for_each(|block| block.1 = block.1.replace("--runs 128", "--runs 2"));
    follow_without_fault(&scratch, blocks);

    let chaperones = Table::parse(&scratch.read("chaperones.csv"));
    let (free, bound) = (chaperones.column("Hsp90-mean"), chaperones.column("MCom-mean"));
    let crossing = chaperones.column("time")[free.iter().zip(&bound).position(|(a, b)| a < b).unwrap()];
    assert!((17.0..19.5).contains(&crossing), "the page says 18 s, but the curves cross at {crossing}");
    let alzheimer = Table::parse(&scratch.read("alzheimer.csv"));
    assert_eq!((alzheimer.column("p53-mean")[0], alzheimer.last("time")), (5.0, 100_000.0));
    assert!(scratch.read("alzheimer.svg").contains("Mdm2"));
}

/// Commands in running text are parsed, and each option that the text names is some command's.
#[test]
fn the_text_of_the_manual_names_real_commands_options_and_pages() {
    /// Those of other programs.
    const FOREIGN: &[&str] = &[
        "--debug",
        "--ignored",
        "--include-ignored",
        "--open",
        "--release",
        "--target-dir",
        "--test",
        "--workspace",
    ];
    let scratch = Scratch::new();
    let options = scratch.run("completions bash").stdout;
    let mut faults = Vec::new();
    for page in pages() {
        let prose = parts(&page).1;
        // The benchmarks have options of their own.
        for code in prose.split('`').skip(1).step_by(2).filter(|code| !code.starts_with("python3 benches/")) {
            if let Some(command) = code.strip_prefix("cytoforge ") {
                faults.extend(
                    (scratch.run(&format!("{command} --help")).status != Some(0)).then(|| code.to_owned()),
                );
            }
            let named = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            let named = named.filter(|word| {
                word.strip_prefix("--").is_some_and(|rest| rest.starts_with(char::is_alphabetic))
            });
            let is_real =
                |word: &&str| FOREIGN.contains(word) || options.split([' ', '"']).any(|known| known == *word);
            faults.extend(named.filter(|word| !is_real(word)).map(str::to_owned));
        }
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        faults.extend(
            links
                .filter(|link| !leads_somewhere(&page, link))
                .map(|link| format!("{}: {link}", page.display())),
        );
    }
    assert_eq!(faults, [""; 0]);
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let is_anchor = |line: &str| {
        let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        line.starts_with('#') && title.replace(|c: char| !c.is_alphanumeric() && c != '-', "") == anchor
    };
    link.starts_with("https://")
        || target.exists() && (anchor.is_empty() || parts(&target).1.lines().any(is_anchor))
}
