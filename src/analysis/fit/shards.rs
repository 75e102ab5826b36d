//! The shards of a fit. Each holds the whole result of its own starts, so merging needs neither the problem nor a compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytemuck::cast_slice;

use super::folder::Folder;
use super::stored::{self, Header, SHARD};
use super::tables::{OF_STARTS, STARTS, table};
use super::{Fit, Job, answer, every_start_failed};
use crate::analysis::search::ranking;
use crate::diagnostic::{Diagnostic, Failure, Result, count};
use crate::engine::RunControl;
use crate::files::Replacement;
use crate::results::columns::{Cells, Column, ColumnTable};
use crate::results::shards::{self, ReadError, Shard, records};
use crate::results::summary::{Detail, Seconds, Summary};
use crate::results::{Kind, Value};

/// Writes a shard. Gives the fit with its tallies, and with a line about the shard for an answer.
pub(super) fn save(mut fit: Fit, job: &Job, shard: Shard, file: Replacement) -> Result<Fit> {
    stored::write(file, SHARD, &Header::of(job, &fit.summary), &|out| write_fit(out, &fit))?;
    answer::conclude(&mut fit, false);
    fit.answer = format!(
        "shard {shard} has {} of {}",
        job.size.share(shard),
        count(job.size.starts as usize, "start")
    );
    if let Some(objective) = fit.summary.result["objective"].as_f64() {
        fit.answer += &format!(", whose best objective is {objective:.4}");
    }
    Ok(fit)
}

/// Writes a fit that cannot be cut into parts as its only shard.
pub fn save_whole(fit: &Fit, file: Replacement) -> Result<()> {
    stored::write(file, SHARD, &Header::of_whole(&fit.summary), &|out| write_fit(out, fit))
}

/// Whether the file begins as the shard of a fit does.
pub fn is_shard(path: &Path) -> bool {
    !matches!(
        stored::open(path, SHARD),
        Err(ReadError::OtherKind | ReadError::Unnamed | ReadError::Unreadable(_))
    )
}

/// Which shard of a fit the file is, if it is complete and undamaged.
pub fn shard_of(path: &Path) -> Option<Shard> {
    read(path).ok().map(|part| part.0.shard)
}

/// Puts a fit together from all its shards, and writes it into `folder` if that is given.
pub fn merge(paths: &[PathBuf], folder: Option<&Path>, control: &dyn RunControl) -> Result<Fit> {
    let (folder, mut parts) = (folder.map(Folder::make).transpose()?, gather(paths, control)?);
    let inputs = BTreeSet::from_iter(paths.iter().cloned());
    if let Some(mut whole) = parts.pop_if(|part| part.table(STARTS).is_none()) {
        return folder.map(|folder| folder.save(&mut whole, &inputs)).transpose().map(|_| whole);
    }
    let tables = Vec::from_iter(parts.iter().filter_map(|part| part.table(STARTS)));
    let rows = tables
        .iter()
        .enumerate()
        .flat_map(|(part, table)| (0..table.row_count()).map(move |row| (part, row)));
    let rows = Vec::from_iter(rows);
    let cell = |column: usize, (part, row): (usize, usize)| tables[part].columns[column].cells.get(row);
    let ranked = ranking(rows.iter().map(|&row| (cell(1, row).real(), cell(0, row).real() as u64)));
    let rows = Vec::from_iter(ranked.map(|place| rows[place]));
    let best = rows
        .first()
        .filter(|&&row| cell(1, row).real().is_finite())
        .ok_or_else(|| every_start_failed(None))?
        .0;
    let mut columns = tables[best].columns.clone();
    for (place, column) in columns.iter_mut().enumerate() {
        column.cells = Cells::of_kind(column.kind);
        rows.iter().for_each(|&row| column.cells.push(cell(place, row)));
    }

    let simulate = parts.iter().map(|part| part.summary.seconds.simulate).sum();
    control.status(&format!("merged {} with seed {}", count(parts.len(), "shard"), parts[best].summary.seed));
    let mut fit = parts.swap_remove(best);
    fit.summary.seconds.simulate = simulate;
    if let Some(starts) = fit.tables.iter_mut().find(|table| table.0 == STARTS) {
        starts.1 = table(columns);
    }
    answer::conclude(&mut fit, folder.is_some());
    folder.map(|folder| folder.save(&mut fit, &inputs)).transpose()?;
    Ok(fit)
}

/// The fits of the shards. Everything that is wrong with the files is reported at once.
fn gather(paths: &[PathBuf], control: &dyn RunControl) -> Result<Vec<Fit>> {
    let (mut faults, mut parts, mut files) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<&Path>>::new());
    let (mut first, mut mixture) = (None::<(Header, &Path)>, None);
    for path in paths {
        let Ok((header, fit)) = read(path).map_err(|error| {
            faults.push(match error {
                ReadError::OtherKind => {
                    Diagnostic::error(format!("{} is not the shard of a fit", path.display()))
                }
                error => error.diagnostic(path),
            })
        }) else {
            continue;
        };
        let Shard { index, count: shards } = header.shard;
        if let Some((known, example)) = &first {
            let other_count = (shards != known.shard.count)
                .then(|| format!("{}, and not {}", count(shards as usize, "shard"), known.shard.count));
            if let Some(why) = header.difference(known).or(other_count) {
                faults.push(shards::foreign(path, example, &why));
                continue;
            }
            mixture = mixture.or(header.mixes_devices(known));
        }
        first.get_or_insert((header, path));
        files.entry(index).or_default().push(path);
        parts.push(fit);
    }
    faults.extend(first.iter().flat_map(|first| shards::repeated_and_missing(&files, first.0.shard.count)));
    if !faults.is_empty() {
        return Err(Failure::Faults(faults));
    }
    mixture.into_iter().for_each(|warning| control.diagnostics(&[warning]));
    Ok(parts)
}

const KINDS: [Kind; 4] = [Kind::Index, Kind::Count, Kind::Real, Kind::Text];

fn write_fit(out: &mut impl Write, fit: &Fit) -> io::Result<()> {
    let Seconds { read, generate, compile, simulate, .. } = fit.summary.seconds;
    let facts = serde_json::to_vec(&(&fit.summary.layouts, &fit.summary.result, &fit.answer))?;
    records::put(
        out,
        b'F',
        &[fit.tables.len() as u64],
        &[&facts, cast_slice(&[read, generate, compile, simulate])],
    )?;
    for (name, table) in &fit.tables {
        records::put(out, b'T', &[table.columns.len() as u64, table.row_count() as u64], &[name.as_bytes()])?;
        for Column { name, kind, cells } in &table.columns {
            // A cell of text is stored as its place among the column's texts.
            let (texts, numbers) = match cells {
                Cells::Text(categories) => (
                    &categories.names[..],
                    Vec::from_iter(categories.codes.iter().map(|&code| f64::from(code))),
                ),
                _ => (&[][..], Vec::from_iter((0..table.row_count()).map(|row| cells.get(row).real()))),
            };
            let kind = KINDS.iter().position(|known| known == kind).unwrap_or_default() as u64;
            records::put(
                out,
                b'C',
                &[kind],
                &[name.as_bytes(), &serde_json::to_vec(texts)?, cast_slice(&numbers)],
            )?;
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<(Header, Fit), ReadError> {
    let (header, mut frames) = stored::open(path, SHARD)?;
    let [tables] = records::numbers(&mut frames, b'F')?;
    let (layouts, result, answer): (_, serde_json::Value, _) = records::json(&mut frames)?;
    let [read, generate, compile, simulate] = records::list(&mut frames)?[..] else {
        return Err(ReadError::Damaged);
    };
    let summary = Summary {
        version: env!("CARGO_PKG_VERSION"),
        family: header.job.family.clone(),
        method: header.job.method.clone(),
        device: header.device.clone(),
        device_name: header.device_name.clone(),
        layouts,
        seed: header.job.seed,
        runs: 1,
        sets: 1,
        seconds: Seconds { read, generate, compile, simulate, write: 0.0 },
        result,
        detail: Detail::default(),
    };
    let tables = (0..tables).map(|_| read_table(&mut frames)).collect::<Result<_, _>>()?;
    let fit = Fit { summary, tables, answer, failure: None };
    let has_starts = fit.table(STARTS).is_some_and(|table| table.columns.len() > OF_STARTS.len());
    let is_whole = header.shard == Shard::WHOLE && fit.table(STARTS).is_none();
    match (has_starts || is_whole) && fit.summary.result.is_object() && frames.is_at_end()? {
        true => Ok((header, fit)),
        false => Err(ReadError::Damaged),
    }
}

fn read_table(source: &mut impl Read) -> Result<(String, ColumnTable), ReadError> {
    let text = |source: &mut _| String::from_utf8(records::list(source)?).map_err(|_| ReadError::Damaged);
    let ([width, rows], name) = (records::numbers(source, b'T')?, text(source)?);
    let mut columns = Vec::new();
    for _ in 0..width {
        let ([kind], name) = (records::numbers(source, b'C')?, text(source)?);
        let (texts, numbers): (Vec<String>, Vec<f64>) = (records::json(source)?, records::list(source)?);
        let kind =
            *KINDS.get(kind as usize).filter(|_| numbers.len() as u64 == rows).ok_or(ReadError::Damaged)?;
        let mut cells = Cells::of_kind(kind);
        for number in numbers {
            cells.push(texts.get(number as usize).map_or(Value::Real(number), |text| Value::Text(text)));
        }
        columns.push(Column { name, kind, cells });
    }
    Ok((name, table(columns)))
}
