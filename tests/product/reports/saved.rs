//! What `report` reads, and what it refuses.

use super::{Page, curve, list, table};
use crate::support::Scratch;

#[test]
fn a_table_is_read_as_people_save_it() {
    let plain = "time,Größe,'-B\n0,1.5,nan\n1,2.5,3\n";
    let expected = Page::of(&table(plain), "").0;
    assert_eq!(curve(&expected["figures"][0]["panels"][0], "-B")["y"], serde_json::json!([null, 3]));
    let variants = [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into_bytes(),
        plain.replace('\n', "\r").into_bytes(),
        plain.replace(',', ";").replace('.', ",").into_bytes(),
        format!("My results\n\n{}", plain.replace("nan", "").replace('\n', ",,\n,,,,\n")).into_bytes(),
        format!("\u{feff}{}", plain.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        plain.chars().map(|letter| letter as u8).collect(),
    ];
    for bytes in variants {
        assert_eq!(Page::of(&table(&bytes), "").0, expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_fault_is_named_and_leaves_no_page() {
    let faults = [
        ("", "", "no column `time` or `step`"),
        ("<sbml/>", "", "`cytoforge run MODEL --report FILE` takes a model"),
        ("Title\ntime,A\n0,1\n1,many\n", "", "table.csv:4: `many` in the column `A` is not a number"),
        ("time,A,B\n0,1,2\n1,2", "", "table.csv:3: the row has 2 cells, and the header 3"),
        ("time,A\nnan,1\n", "", "not a finite number"),
        ("A,time\n1,0\n", "", "no column of values after `time`"),
        (",time,A\n0,0,1\n", "", "column 1 of table.csv has no name"),
        ("step,environment,membrane,object,count\n0.5,,m,a,1\n", "", "not the number of a step"),
        ("time,A\n1,1\n0,2\n", "", "not in the order in which `run` writes them"),
        ("k,time,A\n1,0,1\n2,0,1\n1,1,2\n2,1,2\n", "", "sort them by the columns up to `time`"),
        ("k,time,A-mean,A-sd\n1,0,1,0\n2,0,1,0\n", "--summary other.json", "of another run"),
        ("PAR1 and no more", "", "cannot read table.csv"),
        ("time,A\n0,1\n", "--select B", "the table has no `B`"),
        (
            "step,environment,membrane,object,count\n0,,m,a,1\n",
            "--select b",
            "no row of the table matches `b`",
        ),
        ("time,A\n0,1\n", "--summary other.json", "of another run than table.csv"),
        ("s UNSATISFIABLE\n", "--summary other.json", "of another run than table.csv"),
        ("time,A\n0,1\n", "--summary list.json", "list.json is not a summary"),
    ];
    for (text, options, words) in faults {
        let scratch = table(text);
        scratch.write("other.json", r#"{"family": "reactions", "runs": 100, "sets": 1, "result": {}}"#);
        scratch.write("list.json", "[]");
        let status = if options.starts_with("--select") { 2 } else { 1 };
        scratch.run(&format!("report table.csv {options}")).fails(status, &[words]);
        assert_eq!(scratch.files(""), ["list.json", "other.json", "table.csv"]);
    }
    let scratch = table("time,A\n0,1\n");
    scratch.run("report table.csv -o table.csv").fails(2, &["named twice"]);
    scratch.run("report table.csv -o nowhere/a.html").fails(1, &["there is no folder nowhere"]);
    scratch.run("report .").fails(1, &["not a file"]);
    scratch.run("run table.csv --report a.svg --plot a.svg").fails(2, &["named twice"]);
    scratch.run("run table.csv --report a.html --shard 1/2 -o part").fails(2, &["--report", "--shard"]);
}

#[test]
fn a_selection_of_objects_keeps_the_steps_at_which_they_are_gone() {
    let rows = "step,environment,membrane,object,count\n0,,m,X{1},1\n0,,n,X{2},2\n1,,m,b,3\n2,,m,b,4\n";
    let page = Page::of(&table(rows), "--select X{*}@n");
    let series: Vec<_> = list(&page.panel("courses", "")["series"]).collect();
    assert_eq!((series.len(), &series[0]["curves"][0]["y"]), (1, &serde_json::json!([2, 0, 0])));
}

#[test]
fn a_damaged_parquet_file_is_refused_or_read() {
    let scratch = Scratch::new();
    scratch.run("example infection").ok();
    scratch.run("run infection.pli --seed 1 -o whole.parquet").ok();
    let whole = std::fs::read(scratch.path("whole.parquet")).unwrap();
    let refused = (4..whole.len()).step_by(whole.len() / 40).filter(|&place| {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x55;
        scratch.write("damaged", bytes);
        let output = scratch.run("report damaged --plot plot.svg");
        assert!(matches!(output.status, Some(0 | 1)), "byte {place}: {}", output.stderr);
        output.status == Some(1)
    });
    assert!(refused.count() > 5);
}
