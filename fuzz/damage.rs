//! Damages a file in ways that leave most of it readable.

use std::io::{Cursor, Read, Write};

use flate2::Compression;
use zip::write::SimpleFileOptions;

use crate::model::random::Random;
use crate::results::shards::frames::{FrameReader, FrameWriter};

/// Changes bytes with no regard to their meaning.
pub type Scramble<'a> = &'a dyn Fn(&[u8], &mut Random) -> Vec<u8>;

/// Mostly damages what an archive or a stored file holds and packs it again, as its checksums would refuse other damage.
pub fn damage(file: &[u8], random: &mut Random, scramble: Scramble) -> Vec<u8> {
    let repacked = match file {
        _ if random.below(8) == 0 => Some(scramble(file, random)),
        [0x1f, 0x8b, ..] => in_gzip(file, random, scramble),
        [b'P', b'K', 3, 4, ..] => in_zip(file, random, scramble),
        _ if file.starts_with(b"cytoforge ") => in_frames(file, random, scramble),
        _ => {
            str::from_utf8(file).ok().filter(|_| random.below(5) > 0).map(|text| mutate(text, random).into())
        }
    };
    repacked.unwrap_or_else(|| scramble(file, random))
}

fn in_gzip(file: &[u8], random: &mut Random, scramble: Scramble) -> Option<Vec<u8>> {
    let (mut plain, mut out) = (Vec::new(), flate2::write::GzEncoder::new(Vec::new(), Compression::fast()));
    flate2::read::GzDecoder::new(file).read_to_end(&mut plain).ok()?;
    out.write_all(&damage(&plain, random, scramble)).and_then(|()| out.finish()).ok()
}

fn in_zip(file: &[u8], random: &mut Random, scramble: Scramble) -> Option<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).ok().filter(|archive| !archive.is_empty())?;
    let (mut out, chosen) =
        (zip::ZipWriter::new(Cursor::new(Vec::new())), random.below(archive.len() as u64));
    for index in 0..archive.len() {
        let (mut member, mut bytes) = (archive.by_index(index).ok()?, Vec::new());
        member.read_to_end(&mut bytes).ok()?;
        let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
        out.start_file(String::from_utf8_lossy(member.name_raw()), options).ok()?;
        out.write_all(&if index as u64 == chosen { damage(&bytes, random, scramble) } else { bytes }).ok()?;
    }
    out.finish().ok().map(Cursor::into_inner)
}

/// Damages one list of JSON among the records, or a number, or any bytes.
fn in_frames(file: &[u8], random: &mut Random, scramble: Scramble) -> Option<Vec<u8>> {
    const WORDS: [u64; 9] = [0, 1, 2, 3, 1 << 20, 1 << 31, 1 << 32, 1 << 63, u64::MAX];
    let (line, frames) = file.split_at(file.iter().position(|&byte| byte == b'\n')? + 1);
    let (line, mut records) = (str::from_utf8(line).ok()?, Vec::new());
    let _ = FrameReader::new(frames, line).read_to_end(&mut records);
    let word = |at: usize| u64::from_le_bytes(*records[at..].first_chunk().unwrap());
    let json = |at: usize| {
        let list = records[at + 8..].get(..word(at) as usize)?;
        str::from_utf8(list).ok().filter(|text| text.starts_with(['{', '['])).map(|text| (at, text))
    };
    let places = 0..records.len().saturating_sub(7);
    let lists = Vec::from_iter(places.clone().filter_map(json));
    let numbers = Vec::from_iter(places.filter(|&at| word(at) < 1 << 16));
    let (kind, mut pick) = (random.below(5), |among: usize| random.below(among.max(1) as u64) as usize);
    let records = match kind {
        0 | 1 => {
            let (at, text) = *lists.get(pick(lists.len()))?;
            let new = mutate(text, random);
            let length = (new.len() as u64).to_le_bytes();
            [&records[..at], &length, new.as_bytes(), &records[at + 8 + text.len()..]].concat()
        }
        2 | 3 => {
            let at = *numbers.get(pick(numbers.len()))?;
            [&records[..at], &WORDS[pick(WORDS.len())].to_le_bytes(), &records[at + 8..]].concat()
        }
        _ => scramble(&records, random),
    };
    let mut frames = FrameWriter::new(Vec::new(), line).ok()?;
    frames.write_all(&records).and_then(|()| frames.flush()).ok().map(|()| frames.out)
}

/// What a number may be replaced by, between `|`.
const EXTREMES: &str = "0|-1|0.5|64|2147483648|4294967296|4294967295|9223372036854775807|18446744073709551615|18446744073709551616|1e308|1e-320|NaN|INF||é|\u{2028}|\0";

/// Replaces, drops or repeats a few lines, words, numbers or marks.
fn mutate(seed: &str, random: &mut Random) -> String {
    let mut pick = |among: usize| random.below(among as u64) as usize;
    let (mut text, extremes) = (seed.to_owned(), EXTREMES.split('|').collect::<Vec<_>>());
    for _ in 0..=pick(2) {
        let characters = text.as_bytes();
        let is_word = |at: usize| characters[at].is_ascii_alphanumeric() || characters[at] > 127;
        let by_lines = pick(4) == 0;
        let is_end = |&at: &usize| match by_lines {
            true => characters[at - 1] == b'\n',
            false => !is_word(at - 1) || !is_word(at),
        };
        let cuts: Vec<_> =
            [0].into_iter().chain((1..text.len()).filter(is_end)).chain([text.len()]).collect();
        let mut parts: Vec<_> = cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect();
        let numbers: Vec<_> = (0..parts.len()).filter(|&at| parts[at].parse::<u64>().is_ok()).collect();
        let is_value = |&at: &usize| {
            [">", "\""].contains(&parts[at - 1]) && parts[at].starts_with(char::is_alphanumeric)
        };
        let values: Vec<_> = (1..parts.len()).filter(is_value).collect();
        let (to, from) = (pick(parts.len()), pick(parts.len()));
        match pick(18) {
            12.. if !values.is_empty() => {
                parts[values[pick(values.len())]] = parts[values[pick(values.len())]]
            }
            0..5 if !numbers.is_empty() => {
                parts[numbers[pick(numbers.len())]] = extremes[pick(extremes.len())]
            }
            0..7 => parts[to] = parts[from],
            7 => parts.truncate(to),
            8 | 9 | 12 | 13 => parts.insert(to, parts[from]),
            _ => parts[to] = "",
        }
        text = parts.concat();
    }
    text
}
