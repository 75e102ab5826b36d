//! Puts the shards of a job together into its table.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Failure, Result, count};
use crate::engine::call::{Call, RunControl};
use crate::engine::execution::Outcome;
use crate::files::{Replacement, spare_folder};
use crate::results::format::{is_parquet, with_table};
use crate::results::parts::{Assembly, CancelCheck, Columns, ResultChunk, RunTotals};
use crate::results::population::with_sobol_indices;
use crate::results::shards::{self, Shard, ShardHeader};
use crate::results::states::SavedState;
use crate::results::summary::{Detail, Seconds, Summary, literals, timed};

pub const NO_PARQUET: &str = "Parquet is for a table, which a formula does not give";

/// Writes the table to `output`, or else to `stdout`, and the runs' final states to `save_state`. Gives the job's summary,
/// and the failure if some of its sets failed.
pub fn merge(
    paths: &[PathBuf],
    output: &Option<PathBuf>,
    save_state: &Option<PathBuf>,
    stdout: &mut (dyn Write + Send),
    control: &dyn RunControl,
) -> Result<(Summary, Result<()>)> {
    let (mut seconds, call) = (Seconds::default(), &Call::new(control));
    let (mut file, output) = (Replacement::of_option(output)?, output.as_deref());
    // Rows cannot be taken back, so every shard is verified before the first row is written.
    let (header, parts) = timed(&mut seconds.read, || gather(paths, call))?;
    let schema = &header.schema;
    if schema.columns == Columns::Answer && is_parquet(output) {
        return Err(Failure::usage(NO_PARQUET));
    }

    let name = output.map_or("standard output".to_owned(), |path| path.display().to_string());
    let out: &mut (dyn Write + Send) = if let Some(file) = &mut file { file } else { stdout };
    let mut run_totals = RunTotals::new(schema, 0, header.totals.clone());
    match (&header.state, save_state) {
        (Some(state), Some(_)) => run_totals.states = Some(SavedState::new(state.clone(), schema)),
        (Some(_), None) => call.status("the shards also hold their runs' states, which ‹save-state› writes"),
        (None, Some(_)) => {
            return Err(Failure::usage(
                "these shards hold no states, as they were made without ‹save-state›",
            ));
        }
        (None, None) => {}
    }
    let state_file = Replacement::of_option(save_state)?.zip(save_state.as_deref());
    let mut replay = |destination: &mut dyn FnMut(&ResultChunk, CancelCheck) -> Result<()>| {
        parts.iter().zip(1..).try_for_each(|(path, index)| {
            let mut check_cancel = || call.progress((index - 1) as f64 / parts.len() as f64);
            shards::replay(path, &header, Shard { index, ..header.shard }, &mut |chunk| {
                check_cancel()
                    .and_then(|()| destination(&chunk, &mut check_cancel))
                    .map(|()| run_totals.take(chunk))
            })
        })
    };
    let (started, mut histograms) = (std::time::Instant::now(), Vec::new());
    let table = if schema.columns == Columns::Answer {
        replay(&mut |_, _| Ok(()))?;
        out.write_all(run_totals.answer().as_bytes()).map_err(|error| Failure::of_writing(&name, &error))?;
        None
    } else {
        let ((), fingerprint) = with_table(out, name, (output, &schema.labels), |mut table| {
            histograms = with_sobol_indices(schema, &mut *table, &|warnings| call.warn(warnings), |table| {
                let mut assembly = Assembly::new(schema, table, spare_folder(output));
                replay(&mut |chunk, check_cancel| assembly.take(chunk, check_cancel))?;
                Ok(assembly.into_histograms())
            })?;
            table.finish()
        })?;
        Some(fingerprint)
    };
    call.progress(1.0)?;
    file.map(Replacement::commit).transpose()?;
    run_totals
        .states
        .take()
        .zip(state_file)
        .map(|(states, (file, path))| states.save(file, path))
        .transpose()?;
    (seconds.simulate, seconds.write) = (run_totals.sum.seconds, started.elapsed().as_secs_f64());

    call.status(&format!("merged {} with seed {}", count(parts.len(), "shard"), header.job.seed));
    let assignment = literals(run_totals.answer()).unwrap_or_default();
    let Outcome { layouts, result, verdict, .. } = Outcome::of(run_totals, call);
    let ShardHeader { job, device, device_name, schema, origin, .. } = header;
    let (version, family, method, seed, runs) =
        (env!("CARGO_PKG_VERSION"), job.family, job.method, job.seed, job.runs);
    let (every, first_step) = schema.axis.spacing();
    let mut detail = Detail { origin, every, first_step, assignment, histograms, table, ..Detail::default() };
    detail.describe(&schema);
    let summary = Summary {
        version,
        family,
        method,
        device,
        device_name,
        layouts,
        seed,
        runs,
        sets: schema.sets,
        seconds,
        result,
        detail,
    };
    Ok((summary, verdict))
}

/// The files that hold each shard of a job, by the shard's number.
type Files<'a> = BTreeMap<u64, Vec<&'a Path>>;

/// The header of the first shard, and the files in order. Everything that is wrong with them is reported at once.
fn gather<'a>(paths: &'a [PathBuf], call: &Call) -> Result<(ShardHeader, Vec<&'a Path>)> {
    let mut faults = Vec::new();
    // Each job among the files: its header, its first file, and its files by shard.
    let mut jobs: Vec<(ShardHeader, &Path, Files)> = Vec::new();
    let (mut mixture, mut versions) = (None, Vec::<(ShardHeader, &Path)>::new());
    for path in paths {
        call.check_cancelled()?;
        let Ok(header) = shards::verify(path).map_err(|error| faults.push(error.diagnostic(path))) else {
            continue;
        };
        let index = header.shard.index;
        // Two shards may each fit a third from another version, and yet not fit one another.
        let fits = |first: &ShardHeader| {
            let mut members =
                versions.iter().map(|known| &known.0).filter(|known| difference(known, first).is_none());
            difference(&header, first).is_none()
                && members.all(|member| difference(&header, member).is_none())
        };
        let job = jobs.iter_mut().find(|job| fits(&job.0));
        if versions.iter().all(|known| known.0.job != header.job) {
            versions.push((header.clone(), path));
        }
        match job {
            Some((first, _, files)) => {
                mixture = mixture.or(header.mixes_devices(first));
                files.entry(index).or_default().push(path);
                if index < first.shard.index {
                    *first = header;
                }
            }
            None => jobs.push((header, path, BTreeMap::from([(index, vec![&**path])]))),
        }
    }
    // The job with the most shards here is taken for the one that the user means.
    tiny_sort::stable::sort_by_key(&mut jobs, |job| std::cmp::Reverse(job.2.len()));
    let mut jobs = jobs.into_iter();
    let Some((header, example, files)) = jobs.next() else { return Err(Failure::Faults(faults)) };
    for (other, _, files) in jobs {
        let why = difference(&other, &header).unwrap_or("another model or program".to_owned());
        faults.extend(files.into_values().flatten().map(|path| shards::foreign(path, example, &why)));
    }
    faults.extend(shards::repeated_and_missing(&files, header.shard.count));
    if !faults.is_empty() {
        return Err(Failure::Faults(faults));
    }
    let others = versions.iter().filter_map(|(other, path)| other.mixes_versions(&header, path));
    call.warn(&mixture.into_iter().chain(others).collect::<Vec<_>>());
    Ok((header, files.into_values().flatten().collect()))
}

fn difference(header: &ShardHeader, other: &ShardHeader) -> Option<String> {
    let [own, their] = [header, other].map(|header| header.shard.count);
    header
        .difference(other)
        .or_else(|| (own != their).then(|| format!("{}, and not {their}", count(own as usize, "shard"))))
}
