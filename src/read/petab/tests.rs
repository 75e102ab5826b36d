use std::sync::Arc;

use super::*;
use crate::model::expr::Expr;
use crate::model::problem::{Density, Noise, Override, Period, Prior, Scale};
use crate::read::infix::Text;
use crate::read::tree::{self, Value};

const FIRST: &str = include_str!("../../../fuzz/seeds/fitting/petab-1.txt");
const SECOND: &str = include_str!("../../../fuzz/seeds/fitting/petab-2.txt");

/// The problem, and each message as `FILE:LINE:COLUMN MESSAGE; HELP`.
fn read_with(text: &str, settings: &Settings) -> (Option<Problem>, Vec<String>) {
    let mut source = None;
    let (found, messages) = match bundle::load(text, &mut source).and_then(|source| problem(source, settings))
    {
        Ok((problem, warnings)) => (Some(problem), warnings),
        Err(failure) => (None, failure.diagnostics().to_vec()),
    };
    let source = Arc::new(source.unwrap());
    let line = |message: Diagnostic| {
        let found = message.within(&source).located();
        let (file, line, column) = (found.place.file, found.place.line, found.place.column);
        let place = format!("{}:{}:{}", file.unwrap_or_default(), line.unwrap_or(0), column.unwrap_or(0));
        format!("{place} {}; {}", found.message, found.help.unwrap_or_default())
    };
    (found, messages.into_iter().map(line).collect())
}

#[track_caller]
fn read(text: &str) -> Problem {
    let (found, messages) = read_with(text, &Settings::default());
    assert_eq!(messages, [""; 0]);
    found.unwrap()
}

#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from}");
    text.replacen(from, to, 1)
}

/// Each period's start, and its targets with their values, where every variable has its initial value.
fn schedule(problem: &Problem, experiment: usize) -> String {
    let (network, values) = (&problem.network, problem.network.initial_values());
    let period = |period: &Period| {
        let changes = period.changes.iter();
        let changes = changes
            .map(|it| format!(" {}={}", network[it.target].name, it.value.expr.value(&|var| values[var.0])));
        format!("{}:{}", period.start, String::from_iter(changes))
    };
    Vec::from_iter(problem.experiments[experiment].periods.iter().map(period)).join(", ")
}

/// A measurement's observable and noise, where `[A]` is 3, `[B]` is 2, and all else has its initial value.
fn bound(problem: &Problem, row: usize) -> [f64; 2] {
    let (measurement, mut values) = (&problem.measurements[row], problem.network.initial_values());
    for (name, value) in [("[A]", 3.0), ("[B]", 2.0), ("total", 5.0), ("offset", 0.5)] {
        problem.network.find(name).into_iter().for_each(|var| values[var.0] = value);
    }
    let observable = &problem.observables[measurement.observable];
    [&observable.formula, &observable.noise]
        .map(|it| problem.bind(&it.expr, measurement).value(&|var| values[var.0]))
}

#[test]
fn format_1_becomes_experiments_with_periods() {
    let problem = read(FIRST);
    let rows = problem.parameters.iter().map(|it| (&it.id[..], it.is_estimated, it.nominal, it.scale));
    let (lin, log, log10) = (Scale::Linear, Scale::Log, Scale::Log10);
    let expected = [
        ("k_turn", true, 0.8, log10),
        ("start", true, 5.0, lin),
        ("gain", true, 2.0, log),
        ("sigma", false, 0.1, lin),
    ];
    assert_eq!(Vec::from_iter(rows), expected);
    let prior = |density, is_on_scale| Some(Prior { density, is_on_scale, is_truncated: false });
    let priors = Vec::from_iter(problem.estimated().map(|it| [it.objective_prior, it.initialisation_prior]));
    let (normal, log_normal) =
        (Density::Normal { mean: 0.0, sd: 2.0 }, Density::LogNormal { mean: 1.0, sd: 0.5 });
    assert_eq!(priors, [[prior(normal, true), None], [None, prior(log_normal, false)], [None, None]]);

    let experiments = Vec::from_iter(problem.experiments.iter().map(|it| [&it.id[..], &it.name[..]]));
    assert_eq!(experiments, [["rest:low", "Low dose"], ["high", "high"]]);
    assert_eq!(schedule(&problem, 0), "-inf: dose=0 [A]=5 offset=0, 0: dose=0.25 offset=0.5");
    assert_eq!(schedule(&problem, 1), "0: dose=10 [A]=3 offset=2");

    assert_eq!(problem.measurements[0].overrides, [Override::Parameter(2), Override::Parameter(3)]);
    assert_eq!([0, 1, 2].map(|row| bound(&problem, row)), [[4.5, 0.2], [6.5, 30.0], [0.6, 0.2 * 0.6]]);
    let (left, last) = (&problem.observables[1], &problem.measurements[2]);
    assert_eq!((left.transformation, left.distribution), (log10, Noise::Laplace));
    assert_eq!((last.experiment, last.time, last.value), (1, f64::INFINITY, 0.4));
    assert_eq!(problem.measurement_table.columns.last().unwrap(), "datasetId");
    assert_eq!(problem.measurement_table.rows[2], ["left", "", "high", "inf", "0.4", "", "", "blot 2"]);
}

#[test]
fn after_a_preequilibration_a_blank_cell_restores_a_constant_and_keeps_a_species() {
    let problem = read(&edited(FIRST, "dose\tbasal", "dose\t"));
    assert_eq!(schedule(&problem, 0), "-inf: dose=0 [A]=5 offset=0, 0: offset=0.5 dose=1");
    let (found, messages) = read_with(&edited(FIRST, "NaN\t0.5", "NaN\t"), &Settings::default());
    assert!(
        found.is_none() && messages[0].contains("`offset` has no plain value in the model"),
        "{messages:?}"
    );
}

#[test]
fn format_2_has_schedules_aliases_and_scales_of_our_choice() {
    let problem = read(SECOND);
    assert_eq!(
        Vec::from_iter(problem.estimated().map(|it| it.scale)),
        [Scale::Log10, Scale::Linear, Scale::Linear]
    );
    assert_eq!(problem.network[problem.parameters[1].var].name, "turn.back");
    let density =
        |index: usize| problem.parameters[index].objective_prior.map(|it| (it.density, it.is_truncated));
    assert_eq!(density(0), Some((Density::Gamma { shape: 2.0, scale: 3.0 }, true)));
    assert_eq!((density(1), density(3)), (Some((Density::Uniform { lower: 0.0, upper: 5.0 }, true)), None));
    assert_eq!(problem.parameters[2].initialisation_prior, problem.parameters[2].objective_prior);

    let schedules = [0, 1, 2].map(|experiment| schedule(&problem, experiment));
    assert_eq!(schedules, ["5: dose=9, 10: [A]=2 cell=4", "-inf: dose=0, 0:", "0:"]);
    assert_eq!((&problem.title[..], &problem.experiments[0].name[..]), ("turnover_doses", "Pulse at 10"));
    assert_eq!(bound(&problem, 0), [8.5, 0.1 * 8.5]);
    assert!((bound(&problem, 1)[0] - 3f64.log2()).abs() < 1e-15);
    assert_eq!(
        (problem.observables[1].transformation, problem.observables[1].distribution),
        (Scale::Log, Noise::Laplace)
    );
}

#[test]
fn a_set_value_fixes_a_parameter_and_reaches_the_cells_that_name_it() {
    let settings =
        Settings { set: vec![("k_turn".to_owned(), 3.0), ("basal".to_owned(), 7.0)], ..Settings::default() };
    let problem = read_with(FIRST, &settings).0.unwrap();
    assert_eq!((problem.parameters[0].is_estimated, problem.parameters[0].nominal), (false, 3.0));
    assert_eq!(problem.parameter_table.rows[0][4..6], ["3", "0"]);
    assert!(schedule(&problem, 0).ends_with("0: dose=7 offset=0.5"));
}

#[test]
fn a_species_in_the_parameter_table_starts_from_a_constant() {
    let problem = read(&edited(SECOND, "sigma\t\t\t0.1", "B\t0\t9\t6\ttrue\nsigma\t\t\t0.1"));
    assert_eq!(problem.network[problem.parameters[3].var].name, "[B](0)");
    assert_eq!(problem.network.initial_values()[problem.network.find("B").unwrap().0], 12.0);
}

#[test]
fn untidy_tables_mean_the_same() {
    let gist = |problem: Problem| {
        let values =
            Vec::from_iter(problem.parameters.iter().map(|it| (it.nominal, it.lower, it.is_estimated)));
        format!("{values:?} {} {:?}", schedule(&problem, 0), [0, 1, 2].map(|row| bound(&problem, row)))
    };
    let tables_with = |change: &dyn Fn(&str) -> String| {
        let (yaml, tables) = FIRST.split_at(FIRST.find("==>").unwrap());
        let line = |line: &str| if line.starts_with("==>") { line.to_owned() } else { change(line) } + "\n";
        yaml.to_owned() + &String::from_iter(tables.lines().map(line))
    };
    for text in [
        tables_with(&|line| line.replace('\t', ",")),
        tables_with(&|line| line.replace('\t', " \t ") + "\t\t\n\t\t"),
        tables_with(&|line| format!("\"{}\"", line.replace('\t', "\"\t\""))),
        tables_with(&|line| if line.contains('*') { line.to_owned() } else { line.replace('.', ",") }),
        tables_with(&|line| if line.contains("Id") { format!("\t{line}") } else { format!("7\t{line}") }),
        edited(FIRST, "0.8\t1", "8E-01\tTRUE"),
        edited(FIRST, "Low dose", "\"Low\ndose\""),
        edited(FIRST, "gain\tsigma", "gain;\tsigma"),
        edited(FIRST, "A / total", "Abs(A)**1 / total + 0 * pi"),
        edited(FIRST, "sigma\tlin", "sigma\tlin\t\t\t0.1\t0\nsigma\tlin"),
        edited(FIRST, "parameter_file: p.tsv", "parameter_file: [./p.tsv, p.tsv]"),
        edited(FIRST, ", more.tsv]", "]\n- sbml_files: model.xml\n  measurement_files: more.tsv"),
    ] {
        assert_eq!(gist(read(&text)), gist(read(FIRST)), "{text}");
    }
}

#[test]
fn each_fault_is_named_at_its_cell() {
    let of_first = [
        ("0.01\t100", "-2\t2", "p.tsv:2:14 `k_turn` has a logarithmic scale"),
        ("0.01\t100", "100\t0.01", "p.tsv:2:14 no value of `k_turn` lies between its bounds"),
        ("0.01\t100", "0.01\t", "p.tsv:2:19 this row has no `upperBound`"),
        ("0.01\t100", "0.01\t1OO", "p.tsv:2:19 `1OO` is not a number"),
        ("\t0.1\t0\n", "\t\t0\n", "p.tsv:5:13 this row has no `nominalValue`"),
        ("log10\t0.01", "lg10\t0.01", "did you mean `log10`?"),
        ("0;2", "0", "the prior of `k_turn` takes 2 numbers, but has 1"),
        ("0;2", "0;-2", "the prior of `k_turn` needs a positive width"),
        ("ScaleNormal\t0;2", "ScaleUniform\t3;4", "allows no value between its bounds"),
        (
            "k_turn\tlog10",
            "k_trun\tlog10",
            "p.tsv:2:1 the model has no `k_trun`, and no formula reads it; did you mean `k_turn`?",
        ),
        ("k_turn\tlog10", "total\tlog10", "`total` is set by an assignment rule"),
        ("sigma\tlin", "gain\tlin\t\t\t1\t0\nsigma\tlin", "p.tsv:5:1 parameter `gain` is defined twice"),
        (
            "\tnominalValue\testimate",
            "\tnominalValue\testimated",
            "p.tsv has no column `estimate`; did you mean",
        ),
        (
            "==> p.tsv\n",
            "==> p.tsv\nParameters, May\n\n",
            "p.tsv:3:1 the header of p.tsv is not its first row",
        ),
        ("Name\tdose", "Name\tk_turn", "c.tsv:1:27 both a condition and the parameter table set `k_turn`"),
        ("\tA\toffset", "\tAa\toffset", "c.tsv:1:32 the model has no `Aa`"),
        ("10\t3\tgain", "10\tB\tgain", "c.tsv:4:10 `B` has no value yet when an experiment starts"),
        ("10\t3\tgain", "10\t3", "m.tsv:3:1 `signal` reads `offset`, which has no value"),
        (
            "A / total",
            "A / totl",
            "o.tsv:3:10 neither the model nor the parameter table has `totl`; did you mean `total`?",
        ),
        ("A / total", "A / (total", "o.tsv:3:16 expected `)`"),
        ("A / total", "sqr(A)", "`sqr` is not a function of PEtab; did you mean `sqrt`?"),
        ("A / total", "piecewise(A, B > 1)", "`piecewise` takes pairs"),
        (
            "0.2 * left",
            "noiseParameter1_signal",
            "a placeholder's name ends in its observable's id, here `_left`",
        ),
        ("0.2 * left", "0", "the noise of `left` must be positive"),
        (
            "signal\trest",
            "sginal\trest",
            "m.tsv:2:1 the observable table has no `sginal`; did you mean `signal`?",
        ),
        ("rest\tlow", "rest\tlo", "m.tsv:2:13 the condition table has no `lo`; did you mean `low`?"),
        (
            "gain\tsigma",
            "gain;1\tsigma",
            "m.tsv:2:23 `signal` takes 1 value in `observableParameters`, but this row has 2",
        ),
        ("gain\tsigma", "gain\tA", "the parameter table has no `A`"),
        ("gain\tsigma", "gain\tsigma\t9", "this row has 8 cells, but the header has 7"),
        ("\t2.5\t", "\t-2.5\t", "m.tsv:3:14 this measurement comes before its experiment starts"),
        ("\t2.5\t", "\t2,5\t", "the decimal mark is ambiguous"),
        ("0.4\tinf", "-0.4\tinf", "more.tsv:2:1 `left` is compared as a logarithm"),
        (
            "[model.xml]",
            "[model.xml, other.xml]",
            "problem.yaml:4:27 a problem with several models is not supported",
        ),
        ("[model.xml]", "[p.tsv]", "p.tsv is not an SBML file"),
        ("[c.tsv]", "[x.tsv]", "problem.yaml:5:21 there is no such file"),
        ("version: 1", "version: 3", "this version of PEtab is not supported"),
    ];
    let of_second = [
        (
            "experiment_files",
            "experiment_file",
            "PEtab has no key `experiment_file`; did you mean `experiment_files`?",
        ),
        ("language: sbml", "language: pysb", "a problem whose model is in `pysb` is not supported"),
        (
            "id: turnover_doses",
            "extensions: {sciml: {required: true}}",
            "the extension `sciml` of PEtab is not supported",
        ),
        ("turn.back", "back", "map.tsv:2:8 the model has no `back`; did you mean `turn.back`?"),
        ("k_back\tturn", "dose\tturn", "`dose` already means something else"),
        ("swell\tcell", "swell\tA", "e.tsv:4:1 two conditions set `A` at the same time"),
        ("swell\tcell", "refill\tA", "c.tsv:5:8 condition `refill` sets `A` twice"),
        ("pulse\t5\ton\n", "", "`B` has no value yet when an experiment starts"),
        ("pulse\t5", "pulse\tinf", "a period cannot start at `inf`"),
        ("scale;offset", "scale;scale", "the placeholder `scale` is listed twice"),
        ("log(A, 2)", "pi * signal", "has `pi`"),
        ("main\tsignal", "other\tsignal", "the problem has no model `other`"),
        ("signal\tpulse\t10", "signal\tpulse\t4", "before its experiment starts, at time 5"),
        ("left\tsettled", "left\tsetled", "the experiment table has no `setled`; did you mean `settled`?"),
    ];
    for (text, cases) in [(FIRST, &of_first[..]), (SECOND, &of_second[..])] {
        for (from, to, expected) in cases {
            let (found, messages) = read_with(&edited(text, from, to), &Settings::default());
            assert!(
                found.is_none() && messages.iter().any(|it| it.contains(expected)),
                "{expected}: {messages:#?}"
            );
        }
    }
}

#[test]
fn what_is_left_out_or_doubtful_gets_one_warning() {
    for (text, from, to, expected) in [
        (
            FIRST,
            "\tnoiseDistribution",
            "\tnoiseDistrubution",
            "so it is ignored; did you mean `noiseDistribution`?",
        ),
        (FIRST, "2.5\t1.2", "2.5\tNaN", "a row without a measurement is left out"),
        (FIRST, "0.8\t1", "800\t1", "a nominal value lies outside its bounds: `k_turn`"),
        (
            FIRST,
            "datasetId\n0.4\tinf\tleft\thigh\tblot 2",
            "noiseParameters\n0.4\tinf\tleft\thigh\t1",
            "`left` has no placeholder",
        ),
        (
            FIRST,
            "sigma\tlin",
            "spare\tlin\t\t\t1\t0\nsigma\tlin",
            "the model has no `spare`, and no formula reads it",
        ),
        (
            SECOND,
            "\tnoiseDistribution",
            "\tobservableTransformation",
            "PEtab 2 has no column `observableTransformation`",
        ),
        (
            SECOND,
            "id: turnover_doses",
            "extensions: {notes: {required: false}}",
            "the optional extension `notes` is ignored",
        ),
    ] {
        let (found, messages) = read_with(&edited(text, from, to), &Settings::default());
        assert!(
            found.is_some() && messages.len() == 1 && messages[0].contains(expected),
            "{expected}: {messages:#?}"
        );
    }
}

#[test]
fn independent_faults_come_together_and_cause_no_others() {
    let edits = [
        ("0.1\t10\t2", "x\t10\ty"),
        ("Parameter1_signal * B", "Parameter1_signal * C"),
        ("\thigh\t2.5", "\thi\tlate"),
    ];
    let text = edits.into_iter().fold(FIRST.to_owned(), |text, (from, to)| edited(&text, from, to));
    let messages = read_with(&text, &Settings::default()).1;
    let places = Vec::from_iter(messages.iter().filter_map(|message| message.split(' ').next()));
    assert_eq!(
        places,
        ["p.tsv:4:10", "p.tsv:4:15", "o.tsv:2:38", "m.tsv:3:9", "m.tsv:3:12"],
        "{messages:#?}"
    );
}

/// The value of a formula in which `a` is 2 and `b` is 3.
fn value(text: &str) -> Result<f64, Diagnostic> {
    let mut lookup = |name: Text| match name.text {
        "a" => Ok(Expr::Number(2.0)),
        "b" => Ok(Expr::Number(3.0)),
        _ => Err(Diagnostic::error("unknown")),
    };
    math::formula(Text::new(text, 0), &mut lookup).map(|expr| expr.value(&|_| f64::NAN))
}

#[test]
fn formulas_follow_petabs_grammar() {
    for (text, expected) in [
        ("-a^a", -4.0),
        ("a^b^a", 512.0),
        ("a^-1*b", 1.5),
        ("b - a - 1", 0.0),
        ("a < b || b < a && false", 0.0),
        ("b > a > 1", 0.0),
        ("log(8, a) + log(1)", 3.0),
        ("sign(a - b) + sign(0)", -1.0),
        ("piecewise(10, a > b, 20, b, 30)", 20.0),
        ("max(a, b) * !0", 3.0),
    ] {
        assert_eq!(value(text).unwrap(), expected, "{text}");
    }
    let nested = format!("{}a{}", "sign(".repeat(25), ")".repeat(25));
    for text in ["pi", "a % b", "a and b", "exp(a, b)", "log(a, b, 2)", "a b", &nested] {
        assert!(value(text).is_err(), "{text}");
    }
}

#[test]
#[ignore = "conformance"]
fn the_formulas_of_the_test_suite_have_their_values() {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data");
    let archive =
        Path::new(&std::env::var("CYTOFORGE_TEST_DATA").unwrap_or(own.to_owned())).join("petab/suite.tar.xz");
    if !archive.is_file() {
        return assert!(
            std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none(),
            "this test needs {}",
            archive.display()
        );
    }
    let mut tar = std::process::Command::new("tar");
    let yaml = tar.arg("-xOf").arg(archive).arg("suite/v2.0.0/math/math_tests.yaml").output().unwrap().stdout;
    let root = tree::yaml(&Source::new(String::new(), String::from_utf8(yaml).unwrap())).unwrap();
    let Value::List(cases) = &*root.field("cases").unwrap().value else {
        panic!("there is no list of cases")
    };
    assert_eq!(cases.len(), 98);
    for case in cases {
        let [text, expected] =
            ["expression", "expected"].map(|key| manifest::text(case.field(key).unwrap()).unwrap());
        let (found, expected) =
            (value(text).unwrap(), if expected == "a * b" { 6.0 } else { expected.parse().unwrap() });
        assert!(
            found == expected || (found / expected - 1.0).abs() < 1e-14,
            "{text} is {found}, not {expected}"
        );
    }
}
