//! The tables of `--params` and `--parameters`: index columns, labels, and names that the model lacks.

use super::{decay, dying};
use crate::saved::seeds;
use crate::support::{Output, Scratch, repository};

const FIGURE: &str = "--plot-figure courses";
const ONE_STEP: &str = "run model.xml --steps 1 --select D --seed 1 --device cpu";

/// The cells before the clock, in the last row of each set.
fn leads(output: &Output, clock: &str) -> Vec<String> {
    let mut rows = csv::Reader::from_reader(output.ok().stdout.as_bytes());
    let width = rows.headers().unwrap().iter().position(|name| name == clock).unwrap();
    let lead = |row: csv::StringRecord| row.iter().take(width).collect::<Vec<_>>().join("|");
    let mut leads = vec![lead(rows.headers().unwrap().clone())];
    leads.extend(rows.into_records().map(|row| lead(row.unwrap())));
    leads.dedup();
    leads
}

#[test]
fn tables_saved_by_pandas_r_and_a_spreadsheet_give_the_same_sets() {
    let (scratch, model) = Scratch::example("enzyme");
    scratch.write("model.xml", scratch.read(&model));
    for file in ["pandas.csv", "r.csv", "rtable.txt", "p.xlsx"] {
        std::fs::copy(repository().join("tests/tables").join(file), scratch.path(file)).unwrap();
        let output = scratch.briefly(&format!("--params {file}"));
        assert_eq!(leads(&output, "time"), ["k_cat|k_bind", "0.5|0.001", "1.25|0.002"], "{file}");
    }
}

#[test]
fn row_numbers_are_left_out_and_text_labels_the_sets() {
    let scratch = Scratch::with(decay().xml());
    let (one, two): (&[_], &[_]) = (&["k", "0.5", "2"], &["k|n", "0.5|3", "2|4"]);
    for (text, expected) in [
        (",k\n7,0.5\n3,2\n", one),
        ("\tk\n0\t0.5\n1\t2\n", one),
        ("\"k\"\n\"1\" 0.5\n\"2\" 2\n", one),
        ("\"\";\"k\"\n\"1\";0,5\n\"2\";2\n", one),
        (",Unnamed: 0,k,n\n0,5,0.5,3\n1,6,2,4\n", two),
        ("\"k\",\"n\"\n\"4\",0.5,3\n\"9\",2,4\n", two),
        ("k n\n1 0.5 3\n2 2 4\n", two),
        ("k\n1,5\n2,5\n", &["k", "1.5", "2.5"]),
        (",k\nlow,0.5\nhigh,2\n", &["label|k", "low|0.5", "high|2"]),
        ("\"k\" \"n\"\n\"wild type\" 0.5 3\n", &["label|k|n", "wild type|0.5|3"]),
        ("ID,k\n17,0.5\n4,2\n", &["ID|k", "17|0.5", "4|2"]),
        ("index,case,k\n0,low,0.5\n", &["index|case|k", "0|low|0.5"]),
        (",k\n1,0.5\nlast,2\n", &["label|k", "1|0.5", "last|2"]),
        ("k,dose\n0.5,10 mM\n2,0\n", &["dose|k", "10 mM|0.5", "0|2"]),
        ("time,k,note\nearly,1,\"a, b\"\n=late,1,\n", &["time_|note|k", "early|a, b|1", "'=late||1"]),
        ("Scan, first try\nYear,2024\n\ncase,k\nlow,0.5\n", &["case|k", "low|0.5"]),
    ] {
        scratch.write("sets.csv", text);
        assert_eq!(leads(&scratch.briefly("--params sets.csv"), "time"), expected, "{text}");
    }
}

#[test]
fn a_column_of_ids_is_a_value_where_the_model_has_one_of_that_name() {
    let scratch = Scratch::with(dying("label"));
    scratch.write("sets.csv", "label,spare\n0,5\n1,5\n");
    for model in [dying("label"), dying("label").replace("label = 0.1;", "")] {
        scratch.write("model.xml", model + "spare = 1;");
        let output = scratch.quick(&format!("{ONE_STEP} --params sets.csv"));
        assert_eq!(output.table().last("D"), 1000.0);
    }
    scratch.write("model.xml", decay().xml());
    scratch.write("sets.csv", "id,kk\n1,0.5\n");
    scratch.briefly("--params sets.csv").fails(2, &["no `kk`"]);
}

#[test]
fn a_row_of_sums_is_warned_of() {
    let scratch = Scratch::with(decay().xml());
    scratch.write("sets.csv", "case,k\nlow,1\ntotal block,2\nTotal,3\n");
    scratch.briefly("--params sets.csv").says(&["labelled `Total` is simulated too, as set 3"]).ok();
}

#[test]
fn labels_stay_with_their_sets_in_grids_statistics_shards_and_pictures() {
    let scratch = Scratch::with(decay().xml());
    scratch.write("sets.csv", "case,k\n1,0\nbroken,-1\nagain,0\n");
    let expected = ["case|k|n", "1|0|1", "1|0|2", "broken|-1|1", "broken|-1|2", "again|0|1", "again|0|2"];
    for runs in ["", "--runs 3", "--runs 3 --each"] {
        let job = format!("--params sets.csv --sweep n=1:2:2 {runs}");
        let whole = scratch.briefly(&format!("{job} --summary summary.json --plot run.svg {FIGURE}"));
        whole.says(&["the text under `case` labels the sets", "2 of 6 parameter sets failed"]);
        assert_eq!(scratch.summary()["result"]["failed"][1]["labels"]["case"], "broken");
        let whole = Output { status: Some(0), ..whole };
        assert_eq!(leads(&whole, if runs.ends_with("--each") { "run" } else { "time" }), expected);
        (1..=2).for_each(|part| drop(scratch.briefly(&format!("{job} --shard {part}/2 -o part{part}"))));
        assert_eq!(scratch.run("merge part1 part2").stdout, whole.stdout);
        assert!(scratch.read("run.svg").contains("again (k = 0, n = 2)"));
        for table in ["t.csv", "t.parquet"] {
            scratch.run(&format!("merge part1 part2 -o {table}"));
            scratch.run(&format!("report {table} --summary summary.json --plot saved.svg {FIGURE}")).ok();
            assert!(scratch.read("saved.svg") == scratch.read("run.svg"), "{table} {runs}");
        }
    }
}

#[test]
fn p_systems_take_labels_and_indexed_names() {
    for (weight, text, header) in [
        ("dies", "scenario,dies\nmild,0\nsevere,1\n", "scenario,dies"),
        ("dies", "scenario,dies\nX,0\ndies,1\n", "scenario,dies"),
        ("m{1,2}", "\"m{1,2}\"\n0\n1\n", "\"m{1,2}\""),
        ("m{1,2}", "m{1,2}\n0\n1\n", "\"m{1,2}\""),
        ("m{1,2}", "m{1, 2},case\n0,mild\n1,severe\n", "case,\"m{1,2}\""),
        ("m{1,2}", "case;m{1,2}\nmild;0\nsevere;1\n", "case,\"m{1,2}\""),
    ] {
        let scratch = Scratch::with(dying(weight));
        scratch.write("sets.csv", text);
        let output = scratch.quick(&format!("{ONE_STEP} --params sets.csv"));
        let lines: Vec<_> = output.ok().stdout.lines().collect();
        assert_eq!(lines[0], format!("{header},step,D"), "{text}");
        assert!(
            lines.len() == 5 && lines[2].ends_with("0,1,0") && lines[4].ends_with("1,1,1000"),
            "{lines:?}"
        );
    }
    let scratch = Scratch::with(dying("dies"));
    scratch.write("sets.csv", "object,dies\nmild,0\nsevere,1\n");
    let objects = scratch.quick("run model.xml --steps 1 --runs 2 --params sets.csv --device cpu").stdout;
    assert!(
        objects.starts_with("object-set,dies,step,") && objects.ends_with("severe,1,1,101,1,D,1000,0\n"),
        "{objects}"
    );
}

#[test]
fn text_under_the_name_of_a_value_is_no_label_in_any_family() {
    let scratch = seeds();
    scratch.write("model.xml", dying("dies") + "spare = 1;");
    for (model, names) in [
        ("enzyme.xml", "k_bind,k_cat"),
        ("model.xml", "spare,dies"),
        ("XMLModelFile.xml --state 0.xml", "STEPS[0],SPEED"),
    ] {
        scratch.write("sets.csv", format!("{names}\n1,0.5\n2,0.7 /s\n"));
        scratch.run(&format!("run {model} --params sets.csv")).fails(1, &["line 3: `0.7 /s`, under"]);
    }
}

#[test]
fn a_second_table_in_the_file_does_not_hide_the_first() {
    let scratch = Scratch::with(decay().xml());
    scratch.write("sets.csv", "case,k\nlow,1\nhigh,2\n\ncase,n\nfew,1\n");
    scratch.briefly("--params sets.csv").fails(1, &["line 5: `n`, under `k`"]);
}

#[test]
fn parameters_that_the_model_lacks_are_named_and_a_table_of_only_those_is_refused() {
    let scratch = Scratch::with(dying("dies"));
    for option in ["--parameters", "--params"] {
        let run = |text: &str| {
            scratch.write("p.csv", text);
            scratch.quick(&format!("{ONE_STEP} {option} p.csv"))
        };
        for header in ["name,value\n", "parameter,estimate\n", ""] {
            let output = run(&format!("{header}dies,1\nspare,2\nq,1,2,1,7\n"));
            assert_eq!(
                output.says(&["does not use 2 parameters", "`spare`, `q{1,7}`"]).table().last("D"),
                1000.0
            );
        }
        run("name,value\ndiez,1\n").fails(2, &["uses nothing in the table", "`diez`", "did you mean `dies`"]);
        run("name,value\ndies,\nspare,1\n").fails(1, &["p.csv, line 2"]);
    }
    scratch.write("p.csv", "scenario,diez\nmild,0.5\n");
    scratch.run("run model.xml --params p.csv").fails(2, &["no parameter `diez`"]);
    scratch.run("check model.xml --parameters p.csv").fails(2, &["uses nothing", "`mild`"]);

    let scratch = Scratch::with(dying("m{1,2}"));
    scratch.write("p.csv", "name,value\nm{1,2},1\n");
    assert_eq!(scratch.quick(&format!("{ONE_STEP} --parameters p.csv")).table().last("D"), 1000.0);

    let scratch = seeds();
    scratch.run("check seasons.xml --parameters parameters.csv").fails(2, &["uses nothing", "`litter`"]);
}

#[test]
fn a_module_s_parameters_may_have_indexes() {
    let scratch = Scratch::with(
        "@model<membrane_division>\ndef fill(n{1}, n{2}) { @ms(1) = a*n{1}, b*n{2}; }\n\
         def main() { @mu = []'1; call fill(2,3); [a --> c]'1; }",
    );
    let output = scratch.quick("run model.xml --select a,b,c --device cpu");
    assert_eq!(output.ok().stdout, "step,a,b,c\n0,2,3,0\n1,0,3,2\n");
}
