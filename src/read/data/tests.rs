use super::*;
use crate::model::problem::{Override, Problem, Scale};
use crate::read::Settings;
use crate::read::petab::bundle::MODEL;

const TABLE: &str = include_str!("../../../fuzz/seeds/fitting/data.csv");

/// The problem, and its warnings or faults with their help.
fn fit(table: &str, estimate: &str, set: &[(&str, f64)]) -> (Option<Problem>, String) {
    fit_to(MODEL, table, estimate, set)
}

fn fit_to(model: &str, table: &str, estimate: &str, set: &[(&str, f64)]) -> (Option<Problem>, String) {
    let mut model = Source::new("model.xml".to_owned(), model.to_owned());
    let settings =
        Settings { set: set.iter().map(|it| (it.0.to_owned(), it.1)).collect(), ..Settings::default() };
    let table = Source::new("data.csv".to_owned(), table.to_owned());
    let (found, messages) =
        match estimates(&[estimate.to_owned()]).and_then(|it| problem(&mut model, table, &it, &settings)) {
            Ok((problem, warnings)) => (Some(problem), warnings),
            Err(failure) => (None, failure.diagnostics().to_vec()),
        };
    let model = Arc::new(model);
    let line = |message: Diagnostic| {
        let found =
            Diagnostic { source: message.source.clone().or(Some(model.clone())), ..message }.located();
        let [line, column] = [found.place.line, found.place.column].map(Option::unwrap_or_default);
        format!("{line}:{column} {}; {}\n", found.message, found.help.unwrap_or_default())
    };
    (found, messages.into_iter().map(line).collect())
}

/// Each point as `HEADING@TIME=VALUE±SD#RUN`.
fn points(table: &str) -> String {
    let names = ModelNames::of_constants(vec!["k".to_owned()]);
    let data = read(&Arc::new(Source::new("data.csv".to_owned(), table.to_owned())), &names).unwrap().0;
    let point = |it: &Point| {
        let sd = it.sd.map_or(String::new(), |sd| format!("±{sd}"));
        format!("{}@{}={}{sd}#{}", data.measured[it.measured].text, it.time, it.value, it.run)
    };
    Vec::from_iter(data.points.iter().map(point)).join(" ")
}

#[test]
fn a_table_becomes_a_problem() {
    let (problem, messages) = fit(TABLE, "k_turn=0.01:100:log, gain=1:9, A=0:10", &[]);
    let problem = problem.expect(&messages);
    let rows = problem
        .parameters
        .iter()
        .map(|it| (&it.id[..], &problem.network[it.var].name[..], it.nominal, it.scale));
    let (lin, log) = (Scale::Linear, Scale::Log10);
    let noise = [("sd_[A]", "sd_[A]", 0.1 * 2.1, log), ("sd_signal", "sd_signal", 0.1 * 2.4, log)];
    let named = [("k_turn", "k_turn", 0.5, log), ("gain", "gain", 5.0, lin), ("A", "A(0)", 4.0, lin)];
    assert_eq!(Vec::from_iter(rows), [&named[..], &noise].concat());
    let names = Vec::from_iter(problem.experiments.iter().map(|it| &it.name[..]));
    assert_eq!(names, ["dose = 1, B(0) = 0", "dose = 10, B(0) = 0.5"]);
    let targets =
        problem.experiments[1].periods[0].changes.iter().map(|it| &problem.network[it.target].name[..]);
    assert_eq!(Vec::from_iter(targets), ["dose", "B"]);
    let (given, of_a, of_signal) = (Override::Number, Override::Parameter(3), Override::Parameter(4));
    let sigmas = Vec::from_iter(problem.measurements.iter().map(|it| it.overrides[0]));
    assert_eq!(sigmas, [given(0.1), of_a, of_signal, given(0.2), of_signal, given(0.1)]);
    assert_eq!(problem.measurement_table.rows[5][..5], ["[A]", "condition2", "inf", "0.3", "0.1"]);
}

#[test]
fn a_boundary_species_is_a_condition_and_a_species_may_be_called_rep() {
    let ligand = r#"<species name="L" compartment="cell" initialAmount="1" boundaryCondition="true"/>"#;
    let repressor = r#"<species name="Rep" compartment="cell" initialAmount="1"/>"#;
    let model = MODEL.replace("<listOfSpecies>", &format!("<listOfSpecies>{ligand}{repressor}"));
    let (problem, messages) = fit_to(&model, "time,[L],Rep\n1,1,2\n1,5,3\n", "k_turn=0:1", &[]);
    let problem = problem.expect(&messages);
    assert_eq!(Vec::from_iter(problem.experiments.iter().map(|it| &it.name[..])), ["[L] = 1", "[L] = 5"]);
    assert_eq!(Vec::from_iter(problem.observables.iter().map(|it| &it.id[..])), ["Rep"]);
}

#[test]
fn a_value_cannot_be_both_set_and_estimated_under_two_names() {
    let (found, messages) = fit("time,B\n1,2\n", "A(0)=0:9", &[("[A]", 1.0)]);
    assert!(found.is_none() && messages.contains("`A` is given both to"), "{messages}");
}

#[test]
fn a_column_without_measurements_gets_a_warning_at_its_line() {
    let (found, messages) = fit("\"two\nlines\"\ntime,A,B\n1,2,\n", "k_turn=0:1", &[]);
    assert!(found.is_some() && messages.starts_with("3:8 the column `B` has no measurements"), "{messages}");
}

#[test]
fn a_noise_level_can_be_set_or_bounded() {
    let problem = fit("time,A,B\n1,2,3\n", "k_turn=0:1,sd_B=1:2", &[("sd_A", 0.25)]).0.unwrap();
    let rows = Vec::from_iter(problem.parameters[1..].iter().map(|it| (it.is_estimated, it.nominal)));
    assert_eq!((rows, problem.parameters[2].upper), (vec![(false, 0.25), (true, 1.0)], 2.0));
}

#[test]
fn tables_are_read_as_people_write_them() {
    let plain = "A@0=1.5±0.5#0 A@2=3±0.25#0";
    for (table, expected) in [
        ("time,A,A-sd\n0,1.5,0.5\n1,,\n2,3,0.25\n", plain),
        ("Time, of day 3\n\nTime (min);A (nM);SD\n0;1,5;0,5\n2;3;0,25\n;;\n", plain),
        ("\tA_sd\tA-mean\tStep\tnotes\n0\t0.5\t1.5\t0\tcloudy, redo\n1\t0.25\t3\t2\n", plain),
        ("time,note,A,sd\n0,\"a \"\"new\"\" lot,\n1,,7\",1.5,0.5\n2,,3,0.25\n", plain),
        ("\"Blot 7\ntime,\"A\",sd,note\n0,1.5,0.5,\"\n2,3,0.25,\"\n", plain),
        ("day  A    sd(A)\n0  1.5  0.5\n2  3    0.25\n", plain),
        ("t,A,A,T\n1,2,3,4\n1,5,NA,\n", "A@1=2#0 A@1=3#1 T@1=4#0 A@1=5#2"),
        ("time,A,A-sd,A,A-sd\n1,2,3,4,5\n", "A@1=2±3#0 A@1=4±5#1"),
        (
            "run,step,k,X{1,2},SET\nb,1,1,2\na,2,1,3\nb,2,1,4\na,2,7,,5\n",
            "X{1,2}@1=2#0 X{1,2}@2=3#1 X{1,2}@2=4#0 SET@2=5#0",
        ),
        ("time,\"y=max(A, B)\",y_sd,A + (B)\n1,2,3,4\n", "y=max(A, B)@1=2±3#0 A + (B)@1=4#0"),
    ] {
        assert_eq!(points(table), expected, "{table}");
    }
}

#[test]
fn each_fault_is_named_at_its_cell() {
    for (table, estimate, expected) in [
        ("x,A\n1,2\n", "k_turn=0:1", "has no column `time` or `step`"),
        ("time,A\n", "k_turn=0:1", "has no measurements"),
        ("time,totl\n1,2\n", "k_turn=0:1", "1:6 the model has no `totl`; did you mean `total`?"),
        ("time,A\n1,2\n2,<5\n", "k_turn=0:1", "3:3 `<5` is not a number"),
        ("time,A\n1,2\n,3\n", "k_turn=0:1", "3:1 this row has no time"),
        ("time,A\n-1,2\n", "k_turn=0:1", "no time can be negative"),
        ("time,A\n1,2,5\n", "k_turn=0:1", "2:5 this cell has no heading"),
        ("time;A\n1;1,234\n", "k_turn=0:1", "`1,234` is ambiguous"),
        ("time,A,A-sd\n1,2,0\n", "k_turn=0:1", "2:5 a standard deviation must be positive"),
        (
            "time,A,B-sd\n1,2,1\n",
            "k_turn=0:1",
            "1:8 these standard deviations have no column of measurements",
        ),
        ("time,A (mean),A (SEM)\n1,2,1\n", "k_turn=0:1", "1:15 "),
        ("time,y=A,y=B\n1,2,1\n", "k_turn=0:1", "two different columns are called `y`"),
        ("time,A,B(0),[B](0)\n1,2,1,1\n", "k_turn=0:1", "two columns set `[B]`"),
        ("time,A,dose\n1,2,1\n", "dose=0:1", "1:8 `dose` is estimated, but the table gives its values"),
        ("time,A\n1,2\n", "kturn=0:1", "the model has no `kturn`; did you mean `k_turn`?"),
        ("time,A\n1,2\n", "total=0:1", "`total` is set by an assignment rule"),
        ("time,A\n1,2\n", "A=0:1,[A](0)=0:1", "`A` and `[A](0)` are the same value"),
        ("time,A\n1,2\n", "A=0:1,A=0:2", "names `A` twice"),
        ("time,A\n1,2\n", "k_turn", "expected a name and its bounds"),
        ("time,A\n1,2\n", "k_turn=1:0", "the lower bound must be less than the upper"),
        ("time,A\n1,2\n", "k_turn=-2:2:log", "with `log` the bounds must be positive"),
        ("time,A\n1,2\n", "k_turn=0:inf", "`inf` is not a finite number"),
    ] {
        let (found, messages) = fit(table, estimate, &[]);
        assert!(found.is_none() && messages.contains(expected), "{expected}: {messages}");
    }
    let (found, messages) = fit("time,A (nM),dose\n1,2,3\n2,3,\n", "k_turn=0:1", &[]);
    assert!(
        found.is_some()
            && messages.contains("units are not converted")
            && messages.contains("`dose` is blank")
    );
}
