//! Tables as Parquet, written a row group at a time.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use parquet::basic::{Compression, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::Table;
use crate::diagnostic::{Failure, Result};

/// How many values are held before they are written: 64 MiB.
const GROUP_VALUES: usize = 1 << 23;

pub struct Parquet<W: Write + Send> {
    /// Held until the header says what the columns are.
    out: Option<W>,
    writer: Option<SerializedFileWriter<W>>,
    /// Where it goes, for messages.
    name: String,
    /// The rows not yet written.
    columns: Vec<Vec<f64>>,
    group_values: usize,
}

impl<W: Write + Send> Parquet<W> {
    pub fn new(out: W, name: String) -> Self {
        Self { out: Some(out), writer: None, name, columns: Vec::new(), group_values: GROUP_VALUES }
    }

    fn start(&mut self, names: &[String]) -> Result<(), ParquetError> {
        let mut taken = HashSet::new();
        let field = |name: &String| {
            let kind = if matches!(&name[..], "run" | "step") { Physical::INT64 } else { Physical::DOUBLE };
            // Readers find columns by name, so a repeated one is set apart.
            let mut name = name.clone();
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            Type::primitive_type_builder(&name, kind)
                .with_repetition(Repetition::REQUIRED)
                .build()
                .map(Arc::new)
        };
        let fields = names.iter().map(field).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("results").with_fields(fields).build()?;
        // Statistics for each page would pile up in memory until the file ends.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .build();
        let out = self.out.take().expect("a table has one header");
        self.writer = Some(SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?);
        self.columns = vec![Vec::new(); names.len()];
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.as_mut().expect("the header comes first").next_row_group()?;
        for values in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema has every column");
            match column.untyped() {
                ColumnWriter::Int64ColumnWriter(whole) => whole.write_batch(
                    &values.iter().map(|&value| value as i64).collect::<Vec<_>>(),
                    None,
                    None,
                )?,
                ColumnWriter::DoubleColumnWriter(real) => real.write_batch(values, None, None)?,
                _ => unreachable!("the schema has no other type"),
            };
            column.close()?;
            values.clear();
        }
        group.close().map(drop)
    }

    fn waiting_rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    fn failure(&self, error: ParquetError) -> Failure {
        match &error {
            ParquetError::External(cause) if let Some(cause) = cause.downcast_ref() => {
                Failure::of_writing(&self.name, cause)
            }
            other => Failure::new(format!("cannot write {}: {other}", self.name)),
        }
    }
}

impl<W: Write + Send> Table for Parquet<W> {
    fn header(&mut self, names: &[String]) -> Result<()> {
        self.start(names).map_err(|error| self.failure(error))
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        let group_rows = self.group_values.div_ceil(width);
        for row in values.chunks_exact(width) {
            self.columns.iter_mut().zip(row).for_each(|(column, &value)| column.push(value));
            if self.waiting_rows() == group_rows {
                self.write_group().map_err(|error| self.failure(error))?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if self.waiting_rows() > 0 {
            self.write_group().map_err(|error| self.failure(error))?;
        }
        let closed = self.writer.take().expect("the header comes first").close();
        closed.map(drop).map_err(|error| self.failure(error))
    }
}

#[cfg(test)]
mod tests {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    use parquet::record::RowAccessor;

    use super::*;

    #[test]
    fn rows_keep_their_order_across_groups_however_they_arrive() {
        let written = |batch: usize| {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut table =
                Parquet { group_values: 8, ..Parquet::new(file.reopen().unwrap(), String::new()) };
            table.header(&["time".to_owned(), "A".to_owned()]).unwrap();
            let values: Vec<f64> = (0..20).map(f64::from).collect();
            values.chunks(2 * batch).for_each(|rows| table.rows(rows, 2).unwrap());
            table.finish().unwrap();
            file
        };
        let (file, other) = (written(3), written(10));
        assert_eq!(std::fs::read(&file).unwrap(), std::fs::read(&other).unwrap());
        let reader = SerializedFileReader::new(file.reopen().unwrap()).unwrap();
        assert_eq!(reader.num_row_groups(), 3);
        let found: Vec<_> = reader.into_iter().map(|row| row.unwrap().get_double(1).unwrap()).collect();
        assert_eq!(found, (0..10).map(|row| f64::from(2 * row + 1)).collect::<Vec<_>>());
    }
}
