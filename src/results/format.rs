//! Chooses an output's format from its file name.

use std::io::Write;
use std::path::Path;

use super::Table;
use super::csv::Csv;
use super::fingerprint::{Fingerprint, Sampled, Sampler};
use super::labels::{Labelled, Labels};
use super::output::Output;
use super::parquet::Parquet;
use crate::diagnostic::{Diagnostic, Result};
use crate::files::gzip;

/// Extensions that imply a format. With any other, such as `.txt` or `.dat`, an output gets its default format.
const FORMAT_EXTENSIONS: &str = "csv tsv tab parquet pq json jsonl ndjson html htm xml sbml numl sedml omex yaml yml toml \
    xls xlsx xlsm xlsb ods numbers doc docx md tex pdf ps eps svg png jpg jpeg gif tif tiff vtk \
    h5 hdf hdf5 h5ad nc netcdf zarr mat npy npz pkl pickle rds rda rdata dta sav jld2 \
    arrow feather ipc orc avro db sqlite sqlite3 duckdb zip tar tgz 7z rar bz2 xz lzma lz4 zst zstd";

/// What an output holds.
#[derive(Clone, Copy)]
pub enum Content {
    Table,
    Summary,
    Page,
    State,
}

impl Content {
    /// Refuses a file name that implies a format in which this content cannot be written.
    pub fn check_name(self, option: &str, path: &Path) -> Result<()> {
        let (extensions, help): (&[&str], _) = match self {
            Self::Table => {
                (&["csv", "tsv", "tab", "parquet"], "a table is written as .csv, .tsv or .parquet")
            }
            Self::Summary => (&["json"], "the summary is written as .json"),
            Self::Page => (&["html", "htm"], "the report is written as .html, and ‹plot› draws .svg or .png"),
            Self::State => (&[], "a state has a format of its own, and may be named like end.state"),
        };
        let extension = extension(path);
        let refused = match &extension[..] {
            "parquet" | "gz" if gzip::has_extension(path) => format!("{extension}.gz"),
            own if extensions.contains(&own) => return Ok(()),
            other if FORMAT_EXTENSIONS.split_whitespace().any(|known| known == other) => extension,
            _ => return Ok(()),
        };
        let error = Diagnostic::error(format!("{option}: cannot write {} as .{refused}", path.display()));
        let packing = if matches!(self, Self::State) { "" } else { "; a text format may have .gz added" };
        Err(error.help(format!("{help}{packing}")).misuse())
    }
}

/// The extension in lower case, ignoring a final `.gz`.
fn extension(path: &Path) -> String {
    gzip::inner_name(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn is_parquet(output: Option<&Path>) -> bool {
    output.is_some_and(|path| extension(path) == "parquet")
}

/// Has `fill` write a table in the format of the file `output`, or as CSV if there is none. `name` is the destination's,
/// for messages. It also gives the table's fingerprint.
pub fn with_table<T>(
    out: &mut (dyn Write + Send),
    name: String,
    (output, labels): (Option<&Path>, &Labels),
    fill: impl FnOnce(Box<dyn Table + '_>) -> Result<T>,
) -> Result<(T, Fingerprint)> {
    std::thread::scope(|scope| {
        let out = Output::new(scope, out, name);
        let table: Box<dyn Table> = match output.map(extension).as_deref() {
            Some("parquet") => Box::new(Parquet::new(out)),
            Some("tsv" | "tab") => Box::new(Csv::new(out, b'\t')),
            _ => Box::new(Csv::new(out, b',')),
        };
        let mut table = if labels.is_empty() { table } else { Box::new(Labelled::new(table, &labels.names)) };
        let mut sampler = Sampler::new(labels.names.len());
        let outcome = fill(Box::new(Sampled(&mut *table, &mut sampler)))?;
        Ok((outcome, sampler.fingerprint()))
    })
}
