//! An output is in the format that its name says.

use super::{decay, dying};
use crate::support::Scratch;

#[test]
#[ignore = "slow"]
fn tsv_and_gz_hold_the_table_and_are_read_back() {
    let scratch = Scratch::with(decay().xml());
    let job = "--runs 20000 --each";
    let csv = scratch.briefly(job).ok().stdout.clone();
    for name in ["t.csv", "t.tsv", "T.TSV", "t.txt", "t.csv.gz", "t.tsv.gz", "t.gz"] {
        scratch.briefly(&format!("{job} -o {name} --summary s.json.gz")).ok();
        let text = if name.ends_with(".gz") { scratch.gunzipped(name) } else { scratch.read(name) };
        let expected = if name.to_lowercase().contains("tsv") { csv.replace(',', "\t") } else { csv.clone() };
        assert!(text == expected, "{name}: {text:.100}");
    }
    assert!(scratch.gunzipped("s.json.gz").contains("\"runs\": 20000"));
    for name in ["t.csv", "t.tsv.gz"] {
        scratch.run(&format!("report {name} --summary s.json.gz --plot {name}.svg")).ok();
    }
    assert_eq!(scratch.read("t.tsv.gz.svg"), scratch.read("t.csv.svg"));

    scratch.briefly(&format!("{job} --shard 1/2 -o 1.gz")).ok();
    scratch.briefly(&format!("{job} --shard 2/2 -o 2")).ok();
    scratch.run("merge 1.gz 2 -o merged.tsv.gz").ok();
    assert!(scratch.bytes("merged.tsv.gz") == scratch.bytes("t.tsv.gz"));
}

#[test]
fn a_comma_needs_no_quotes_between_tabs() {
    let scratch = Scratch::with(dying("m{1,2}"));
    scratch.quick("run model.xml --sweep m{1,2}=0:1:2 --steps 1 --select D -o t.tsv").ok();
    assert_eq!(scratch.read("t.tsv"), "m{1,2}\tstep\tD\n0\t0\t0\n0\t1\t0\n1\t0\t0\n1\t1\t1000\n");
}

#[test]
fn a_format_that_cannot_be_written_is_refused() {
    let scratch = Scratch::with(decay().xml());
    for name in ["t.xlsx", "t.json", "t.h5", "t.NPZ", "t.csv.zip", "t.csv.xz", "t.parquet.gz", "t.xlsx.gz"] {
        scratch.briefly(&format!("-o {name}")).fails(2, &[name, ".csv, .tsv or .parquet"]);
    }
    scratch.briefly("--summary s.yaml").fails(2, &["s.yaml", ".json"]);
    scratch.briefly("--report r.pdf").fails(2, &["r.pdf", ".html"]);
    scratch.run("merge model.xml -o t.xlsx").fails(2, &["t.xlsx"]);
    scratch.run("submit model.xml --shards 2 --dry-run -o t.xlsx").fails(2, &["t.xlsx"]);
    assert_eq!(scratch.files(""), ["model.xml"]);
}
