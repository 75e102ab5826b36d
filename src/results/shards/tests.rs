//! Shards whose checksums are right, but whose records are wrong.

use std::fs::File;
use std::io::Read;

use super::frames::FrameReader;
use super::*;
use crate::model::random::Random;
use crate::results::Table;
use crate::results::format::with_table;
use crate::results::parts::{Assembly, Columns, RunTotals};

const STORED: [&[u8]; 5] = [
    include_bytes!("../../../tests/shards/reals/1"),
    include_bytes!("../../../tests/shards/statistics/1"),
    include_bytes!("../../../tests/shards/counts/1"),
    include_bytes!("../../../tests/shards/halting/1"),
    include_bytes!("../../../tests/shards/search/1"),
];

/// Does what `merge` would, but cuts a long table short.
fn assemble(path: &Path) -> Result<()> {
    let header = verify(path).map_err(|error| error.failure(path))?;
    let format = (None, &header.schema.labels);
    with_table(&mut io::sink(), String::new(), format, |mut table| replay_into(path, &header, &mut *table))
        .map(|written| written.0)
}

fn replay_into(path: &Path, header: &ShardHeader, table: &mut dyn Table) -> Result<()> {
    let mut assembly = Assembly::new(&header.schema, table, std::env::temp_dir());
    let (mut run_totals, mut pauses) = (RunTotals::new(&header.schema, 0, header.totals.clone()), 0..2);
    replay(path, header, header.shard, &mut |chunk| {
        if header.schema.columns != Columns::Answer {
            assembly.take(&chunk, &mut || pauses.next().map(drop).ok_or(Failure::Interrupted))?;
        }
        run_totals.take(chunk);
        Ok(())
    })?;
    run_totals.close();
    Ok(())
}

#[test]
fn a_forged_shard_causes_no_panic() {
    let (file, mut random, mut taken) = (tempfile::NamedTempFile::new().unwrap(), Random::new(1), 0);
    for stored in STORED {
        let mut records = Vec::new();
        let _ = FrameReader::new(&stored[first_line(1).len()..], &first_line(1)).read_to_end(&mut records);
        for _ in 0..600 {
            let (mut forged, position) = (records.clone(), random.below(records.len() as u64) as usize);
            let digit = b'0' + random.below(10) as u8;
            forged[position] = if forged[position].is_ascii_digit() {
                digit
            } else {
                [1, 2, 127, 255][random.below(4) as usize]
            };
            let mut frames = FrameWriter::new(File::create(&file).unwrap(), &first_line(1)).unwrap();
            frames.write_all(&forged).and_then(|()| frames.flush()).unwrap();
            taken += usize::from(assemble(file.path()).is_ok());
        }
    }
    assert!((300..2700).contains(&taken), "{taken}");
}
