//! The `parquet` crate reads back what is written.

use std::io::Write;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::statistics::Statistics;
use parquet::record::Field;
use proptest::prelude::*;

use super::*;
use crate::results::output::tests::written;

fn file(kinds: &[Kind], group_rows: usize, fill: impl FnOnce(&mut Parquet)) -> Vec<u8> {
    written(|out| {
        let mut table = Parquet { group_rows, ..Parquet::new(out) };
        table.columns(&Vec::from_iter(kinds.iter().map(|&kind| ("A".to_owned(), kind)))).unwrap();
        fill(&mut table);
        table.finish().unwrap();
    })
}

fn open(bytes: &[u8]) -> SerializedFileReader<std::fs::File> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    SerializedFileReader::new(file).unwrap()
}

fn cells(bytes: &[u8]) -> Vec<Vec<Field>> {
    let fields = |row: parquet::record::Row| row.into_columns().into_iter().map(|cell| cell.1).collect();
    open(bytes).into_iter().map(|row| fields(row.unwrap())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn runs_of_every_kind_read_back_and_give_the_bytes_of_single_cells(
        runs in prop::collection::vec((any::<u64>(), prop_oneof![Just(1usize), 1..40usize]), 0..150),
        distinct in prop_oneof![1..6u64, Just(300), Just(u64::MAX)],
        group_rows in prop_oneof![1..100usize, Just(5000)],
    ) {
        let kinds = [Kind::Text, Kind::Index, Kind::Count, Kind::Real];
        let words: Vec<_> = runs.iter().map(|run| run.0 % distinct).collect();
        let texts: Vec<_> = words.iter().map(|word| format!("é{{{word}}}")).collect();
        let row = |run: usize| {
            let word = words[run];
            let count = if word % 3 == 0 { Value::Real(f64::NAN) } else { Value::Whole(!word) };
            [Value::Text(&texts[run]), Value::Whole(word / 2), count, Value::Real(word as f64 / 7.0 - 0.3)]
        };
        let each_row = || runs.iter().enumerate().flat_map(|(run, &(_, count))| vec![row(run); count]);
        let bytes = file(&kinds, group_rows, |table| each_row().for_each(|cells| table.row(&cells).unwrap()));
        let by_runs = file(&kinds, group_rows, |table| {
            for (run, &(_, count)) in runs.iter().enumerate() {
                table.add(count, &|column, place, rows| column.push(row(run)[place], rows.len())).unwrap();
            }
        });
        prop_assert!(bytes == by_runs);
        let field = |(kind, cell)| match (kind, cell) {
            (_, Value::Text(text)) => Field::Str(text.to_owned()),
            (Kind::Index, Value::Whole(whole)) => Field::Long(whole as i64),
            (_, Value::Whole(whole)) => Field::ULong(whole),
            (Kind::Count, _) => Field::Null,
            (_, Value::Real(real)) => Field::Double(real),
        };
        let expected: Vec<Vec<_>> = each_row().map(|row| kinds.into_iter().zip(row).map(field).collect()).collect();
        prop_assert_eq!(cells(&bytes), expected);

        let mut own_reader = read::Reader::open(std::io::Cursor::new(&bytes)).unwrap();
        for row in each_row() {
            let row = row.map(|cell| if let Value::Whole(whole) = cell { Value::Real(whole as f64) } else { cell });
            prop_assert_eq!(format!("{:?}", own_reader.next_row().unwrap().unwrap()), format!("{row:?}"));
        }
        prop_assert!(own_reader.next_row().unwrap().is_none());
    }
}

#[test]
fn rows_keep_their_order_across_groups_however_they_arrive() {
    let values: Vec<f64> = (0..40_000).map(f64::from).collect();
    let in_batches = |rows: usize| {
        file(&[Kind::Real; 2], 9000, |table| {
            values.chunks(2 * rows).for_each(|rows| table.rows(rows, 2).unwrap())
        })
    };
    let bytes = in_batches(7);
    assert!(bytes == in_batches(20_000));
    assert_eq!(open(&bytes).num_row_groups(), 3);
    assert_eq!(cells(&bytes).concat(), Vec::from_iter(values.iter().map(|&value| Field::Double(value))));
}

#[test]
fn statistics_bound_the_numbers_and_leave_out_nan() {
    let values = [2.5, f64::NAN, -1.0, f64::NAN, f64::NAN, f64::NAN, 0.0, 0.0, 0.0];
    let reader = open(&file(&[Kind::Real], 3, |table| table.rows(&values, 1).unwrap()));
    let bounds = reader.metadata().row_groups().iter().map(|group| match group.column(0).statistics() {
        Some(Statistics::Double(found)) => format!("{:?}", found.min_opt().zip(found.max_opt())),
        other => panic!("{other:?}"),
    });
    assert_eq!(Vec::from_iter(bounds), ["Some((-1.0, 2.5))", "None", "Some((-0.0, 0.0))"]);
}
