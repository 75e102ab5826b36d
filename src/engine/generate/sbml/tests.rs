//! Models keep their meaning on their way between Antimony and SBML. libAntimony and libSBML are the judges.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::likeness::{difference, shared_names};
use crate::diagnostic::{Result, Source};
use crate::engine::workers::on_deep_stack;
use crate::engine::{CompileOptions, Model, Silent};
use crate::model::reactions::{Law, Network, Role};
use crate::{model, read};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

fn network(path: &Path) -> Result<Network> {
    let model = Model::open_file(path, &[], &Silent)?;
    match model.parse(&Default::default())?.model {
        model::Model::Reactions(network) => Ok(network),
        _ => panic!("{} is no network", path.display()),
    }
}

/// Writes a model's SBML to `new`, and returns how the model that is read back differs.
fn round_trip(path: &Path, original: &Network, new: &Path) -> Option<String> {
    let text =
        Model::open_file(path, &[], &Silent).unwrap().to_sbml(&CompileOptions::default(), &Silent).unwrap();
    std::fs::write(new, text).unwrap();
    let again = network(new).unwrap_or_else(|fault| panic!("{}: {fault:?}", new.display()));
    let molecules =
        |network: &Network| Vec::from_iter(network.species.iter().map(|species| species.molecules_per_unit));
    assert_eq!(
        (molecules(original), original.molecules_per_extent),
        (molecules(&again), again.molecules_per_extent)
    );
    difference(original, &again).map(|fault| format!("{}: {fault}", new.display()))
}

/// Says that the test is skipped, unless it has what it needs.
fn can_test(has_it: bool, need: &str) -> bool {
    assert!(has_it || std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none(), "this test needs {need}");
    has_it || writeln!(std::io::stderr(), "skipped: a test of Antimony needs {need}").is_err()
}

fn python() -> Command {
    let environment = std::env::var_os("VIRTUAL_ENV").map(|folder| Path::new(&folder).join("bin/python"));
    Command::new(environment.unwrap_or("python3".into()))
}

fn has_judges() -> bool {
    let import = python().args(["-c", "import antimony, libsbml"]).stderr(Stdio::null()).status();
    can_test(import.is_ok_and(|status| status.success()), "the Python packages antimony and python-libsbml")
}

/// Runs the jobs of `tests/libantimony.py`, and returns a line for each that failed.
fn judge(jobs: &[(&str, Vec<&PathBuf>)]) -> Vec<String> {
    let mut list = tempfile::NamedTempFile::new().unwrap();
    for (job, paths) in jobs {
        writeln!(
            list,
            "{job}\t{}",
            Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join("\t")
        )
        .unwrap();
    }
    let output = python()
        .arg(format!("{REPOSITORY}/tests/libantimony.py"))
        .stdin(list.reopen().unwrap())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect()
}

/// The models of `tests/antimony.txt`, each in a file of `folder`.
fn written_by_hand(folder: &Path) -> Vec<PathBuf> {
    let all = std::fs::read_to_string(format!("{REPOSITORY}/tests/antimony.txt")).unwrap();
    let save = |(number, text): (usize, &str)| {
        let path = folder.join(format!("{number}.ant"));
        // libAntimony misreads a number such as `2E-3` at the very end of a file.
        std::fs::write(&path, format!("{text}\n")).map(|()| path).unwrap()
    };
    let others = ["models/repressilator.ant", "fuzz/seeds/cell.ant"]
        .map(|name| std::fs::read_to_string(format!("{REPOSITORY}/{name}")).unwrap());
    all.split("\n====\n").chain(others.iter().map(|text| &text[..])).enumerate().map(save).collect()
}

#[test]
fn the_comparison_sees_small_differences() {
    let read = |text: &str| {
        let text = format!(
            "J: A -> B; k*A\nA = 1; k = 2; x = 0\nx' = piecewise(1, time > 1e9, 2) + 1e-30\nat x > 3: A = 1\n{text}"
        );
        read::antimony::read(&Source::new("a.ant".to_owned(), text), &Default::default()).unwrap().0
    };
    assert_eq!(difference(&read(""), &read("J = A*k")), None);
    let changes = [
        "J = k*B",
        "k = 2.000001",
        "$B",
        "J: A -> 2 B; k*A",
        "x' = piecewise(3, time > 1e9, 2) + 1e-30",
        "x' = piecewise(1, time >= 1e9, 2) + 1e-30",
        "x' = piecewise(1, time > 1e9, 2) + 2e-30",
        "_E0: at x > 3, t0=false: A = 1",
        "at x > 4: A = 1",
    ];
    changes.iter().for_each(|change| assert!(difference(&read(""), &read(change)).is_some(), "{change}"));
}

#[test]
#[ignore = "conformance"]
fn antimony_written_by_hand_means_what_it_means_to_libantimony() {
    if !has_judges() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let models = written_by_hand(folder.path());
    let [theirs, ours] = ["theirs.xml", "ours.xml"]
        .map(|suffix| Vec::from_iter(models.iter().map(|path| path.with_extension(suffix))));
    let mut faults =
        judge(&Vec::from_iter(models.iter().zip(&theirs).map(|(model, new)| ("sbml", vec![model, new]))));
    assert_eq!(faults, [""; 0]);
    for ((model, theirs), ours) in models.iter().zip(&theirs).zip(&ours) {
        let read = network(model).unwrap_or_else(|fault| panic!("{}: {fault:?}", model.display()));
        faults.extend(
            difference(&network(theirs).unwrap(), &read).map(|fault| format!("{}: {fault}", model.display())),
        );
        faults.extend(round_trip(model, &read, ours));
    }
    faults.extend(judge(&Vec::from_iter(ours.iter().map(|path| ("validate", vec![path])))));
    assert_eq!(faults, [""; 0]);
}

#[test]
#[ignore = "conformance"]
fn the_sbml_of_other_networks_is_valid_and_reads_back_the_same() {
    if !has_judges() {
        return;
    }
    let (folder, mut faults, mut written) = (tempfile::tempdir().unwrap(), Vec::new(), Vec::new());
    let patterns = [
        "models/*.xml",
        "fuzz/seeds/level-*.xml",
        "fuzz/seeds/composed.xml",
        "fuzz/seeds/*.net",
        "tests/cases/*/model.xml",
    ];
    let paths =
        patterns.iter().flat_map(|pattern| glob::glob(&format!("{REPOSITORY}/{pattern}")).unwrap().flatten());
    for (path, read) in paths.filter_map(|path| network(&path).ok().map(|read| (path, read))) {
        let new = folder
            .path()
            .join(path.strip_prefix(REPOSITORY).unwrap().to_string_lossy().replace('/', "-") + ".xml");
        faults.extend(round_trip(&path, &read, &new));
        written.push(new);
    }
    assert!(written.len() > 20);
    faults.extend(judge(&Vec::from_iter(written.iter().map(|path| ("validate", vec![path])))));
    assert_eq!(faults, [""; 0]);
}

/// Simulates two files of one model as the curated models are tested, and returns how the results differ. A value passes
/// within 1% of its column's largest, plus 1e-9 of the model's largest.
fn difference_in_results(models: [(&Path, &Network); 2]) -> Option<String> {
    let [(_, first), (_, second)] = models;
    let (ours, theirs) = (shared_names(first, second), shared_names(second, first));
    let is_compared = |&var: &model::expr::Var| {
        first[var].role == Role::Amount
            || (first[var].role == Role::Parameter && !matches!(first[var].law, Law::Held))
    };
    let pair = |var: model::expr::Var| {
        Some([&first[var].name, &second.variables[theirs.iter().position(|name| *name == ours[var.0])?].name])
    };
    let Some(columns) = first.vars().filter(is_compared).map(pair).collect::<Option<Vec<_>>>() else {
        return Some("a species or a rule is missing".to_owned());
    };
    let simulate = |side: usize| {
        let names = Vec::from_iter(columns.iter().map(|pair| &pair[side][..]));
        let options =
            crate::Options::new().with("end", 97).with("steps", 10).with("device", "cpu").with("seed", 1);
        let results = crate::Model::load(models[side].0)?.run(&options.with("select", names.join(",")))?;
        Ok::<_, crate::Error>(Vec::from_iter(names.iter().map(|name| results.numbers(name).unwrap())))
    };
    let (expected, found) = match (simulate(0), simulate(1)) {
        (Ok(expected), Ok(found)) => (expected, found),
        (Err(fault), _) | (_, Err(fault)) => return Some(format!("it does not run: {fault}")),
    };
    let largest = |values: &Vec<f64>| values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    let overall = expected.iter().map(largest).fold(0.0, f64::max);
    expected.iter().zip(&found).zip(&columns).find_map(|((truth, values), names)| {
        let allowed = 0.01 * largest(truth) + 1e-9 * overall;
        let passes = truth
            .iter()
            .zip(values)
            .all(|(a, b)| a == b || (a - b).abs() <= allowed || (a.is_nan() && b.is_nan()));
        (!passes).then(|| format!("{} is {values:?}, not {truth:?}", names[0]))
    })
}

/// libAntimony converts each model, and Cytoforge's two readings are compared formula by formula. The models that differ
/// there are simulated, and so are some others. It takes every 16th model, of those under 300 kB.
/// `CYTOFORGE_TEST_ANTIMONY=DIR` takes all, and keeps the converted files in that folder for the next time.
#[test]
#[ignore = "conformance"]
fn curated_models_in_antimony_give_the_results_of_their_sbml() {
    let data = std::env::var_os("CYTOFORGE_TEST_DATA")
        .map_or(Path::new(REPOSITORY).join("../shared/data"), PathBuf::from);
    if !can_test(data.is_dir(), "../shared/data") || !has_judges() {
        return;
    }
    let (scratch, kept) =
        (tempfile::tempdir().unwrap(), std::env::var_os("CYTOFORGE_TEST_ANTIMONY").map(PathBuf::from));
    let folder = kept.as_deref().unwrap_or(scratch.path());
    std::fs::create_dir_all(folder).unwrap();
    let mut unpack = Command::new("tar");
    assert!(
        unpack
            .arg("xf")
            .arg(data.join("sbml/curated.tar.xz"))
            .arg("-C")
            .arg(scratch.path())
            .status()
            .unwrap()
            .success()
    );
    let all =
        Vec::from_iter(glob::glob(&format!("{}/curated/*.xml", scratch.path().display())).unwrap().flatten());
    assert_eq!(all.len(), 796);
    let is_taken = |(place, path): &(usize, &PathBuf)| {
        kept.is_some() || (place % 16 == 0 && path.metadata().unwrap().len() < 300_000)
    };
    let models =
        Vec::from_iter(all.iter().enumerate().filter(is_taken).map(|(place, path)| {
            (place, path, folder.join(path.file_name().unwrap()).with_extension("ant"))
        }));
    // libAntimony writes functions out by default. In the sample it keeps them in every other model.
    let job =
        |place: usize| if kept.is_none() && place.is_multiple_of(32) { "functions" } else { "antimony" };
    let unconverted =
        judge(&Vec::from_iter(models.iter().map(|(place, path, new)| (job(*place), vec![*path, new]))));

    let (mut alike, mut agreeing, mut simulated, mut with_fast) = (0, 0, 0, Vec::new());
    let (mut refused, mut wrong, mut faults, mut written) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (place, path, converted) in &models {
        let (name, mut original) = (path.file_stem().unwrap().to_string_lossy(), network(path).unwrap());
        let mut write = |from: &Path, network: &Network, suffix: &str| {
            written.push(scratch.path().join(format!("{name}.{suffix}.xml")));
            faults.extend(
                on_deep_stack(|| Ok(round_trip(from, network, &written[written.len() - 1]))).unwrap(),
            );
        };
        write(path, &original, "flat");
        let read = match network(converted) {
            Ok(read) => read,
            Err(_) if !converted.exists() => continue,
            Err(failure) => {
                refused.push(format!(
                    "{name}: {}",
                    failure.diagnostics().iter().find(|fault| fault.is_error()).unwrap().message
                ));
                continue;
            }
        };
        write(converted, &read, "translated");
        // Antimony has no fast reactions, and libAntimony writes them as ordinary ones. Such a model does not pass.
        if original.reactions.iter().any(|reaction| reaction.fast) {
            original.reactions.iter_mut().for_each(|reaction| reaction.fast = false);
            wrong.extend(difference(&original, &read).map(|fault| format!("{name}: {fault}")));
            with_fast.push(name);
            continue;
        }
        let differs = difference(&original, &read).inspect(|fault| println!("{name} differs in {fault}"));
        let is_simulated = differs.is_some() || place.is_multiple_of(if kept.is_some() { 32 } else { 256 });
        simulated += usize::from(is_simulated);
        match is_simulated.then(|| difference_in_results([(path, &original), (converted, &read)])).flatten() {
            Some(fault) => wrong.push(format!("{name}: {fault}")),
            None if differs.is_some() => agreeing += 1,
            None => alike += 1,
        }
    }
    println!(
        "Of {} models, {alike} are alike, and {agreeing} more agree when simulated; {simulated} were simulated.",
        models.len()
    );
    println!(
        "libAntimony converts none of {unconverted:#?}\nIt drops the fast reactions of {with_fast:?}\nRefused: {refused:#?}"
    );
    faults.extend(judge(&Vec::from_iter(written.iter().map(|path| ("validate", vec![path])))));
    assert_eq!((wrong, faults, refused), (vec![], vec![], vec![]));
    match kept {
        Some(_) => assert!((alike + agreeing) * 100 >= models.len() * 98),
        None => assert_eq!(alike + agreeing + with_fast.len(), models.len()),
    }
}
