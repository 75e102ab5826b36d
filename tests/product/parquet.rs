//! Tables written as Parquet.

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use crate::support::{Model, Scratch, Table};

fn decay() -> Scratch {
    let model =
        Model::default().species("A", 30.0).parameter("k", 0.1).reaction("decay", "A ->", "(times k A)");
    Scratch::with(model.rule("inverse", "(divide 1 A)").xml())
}

fn read(scratch: &Scratch, name: &str) -> Table {
    let reader = SerializedFileReader::new(std::fs::File::open(scratch.path(name)).unwrap()).unwrap();
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    let header = columns.iter().map(|column| column.name().to_owned()).collect();
    let number = |(name, field): (&String, &Field)| match *field {
        Field::Long(whole) if name == "run" => whole as f64,
        Field::Double(real) if name != "run" => real,
        _ => panic!("{name} holds {field:?}"),
    };
    let rows = reader.into_iter().map(|row| row.unwrap().get_column_iter().map(number).collect()).collect();
    Table { header, rows }
}

#[test]
fn parquet_holds_the_same_table_as_csv() {
    let scratch = decay();
    for (options, status) in [
        ("--select A,[A],inverse --end 200", 0),
        ("--runs 5", 0),
        ("--runs 3 --each --sweep k=0.1:0.3:3", 0),
        ("--sweep k=-1:1:2", 1),
    ] {
        let run = format!("run model.xml --method ssa --seed 1 {options}");
        let output = scratch.quick(&format!("{run} -o table.parquet"));
        assert_eq!((output.status, &output.stdout[..]), (Some(status), ""), "{}", output.stderr);
        // As text, so that NaN equals NaN.
        let expected = format!("{:?}", Table::parse(&scratch.quick(&run).stdout));
        assert_eq!(format!("{:?}", read(&scratch, "table.parquet")), expected);
    }
}

#[test]
fn a_repeated_column_gets_a_name_of_its_own() {
    let scratch = decay();
    scratch.quick("run model.xml --method ssa --select A,A -o table.PARQUET").ok();
    assert_eq!(read(&scratch, "table.PARQUET").header, ["time", "A", "A_"]);
}

#[test]
fn a_failed_run_leaves_the_older_file() {
    let scratch = decay();
    scratch.write("table.parquet", "older");
    scratch.quick("run model.xml --method ssa --set k=-1 -o table.parquet").fails(1, &["`decay`"]);
    assert_eq!(scratch.read("table.parquet"), "older");
    assert_eq!(scratch.files(""), ["model.xml", "table.parquet"]);
}
