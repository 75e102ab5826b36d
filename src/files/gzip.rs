//! Gzip, for any input and for outputs whose name ends in `.gz`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

const MAGIC: [u8; 2] = [0x1f, 0x8b];
/// After the magic: the method deflate, no flags, no time, and an unknown system.
const HEADER: [u8; 10] = [MAGIC[0], MAGIC[1], 8, 0, 0, 0, 0, 0, 0, 0xff];
/// Blocks of this size are compressed on their own, so the bytes depend neither on the threads nor on the sizes of the
/// writes.
const BLOCK_BYTES: usize = 1 << 20;

/// The contents of a file, decompressed if it is gzipped.
pub fn reader(file: impl Read + 'static) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(file);
    Ok(match file.fill_buf()?.starts_with(&MAGIC) {
        true => Box::new(BufReader::new(MultiGzDecoder::new(file))),
        false => Box::new(file),
    })
}

pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The file's name without its folder and without `.gz`.
pub fn inner_name(path: &Path) -> &Path {
    Path::new(if has_extension(path) { path.file_stem() } else { path.file_name() }.unwrap_or_default())
}

/// Compresses on several threads, into one gzip member.
pub struct Writer<W: Write> {
    out: W,
    threads: usize,
    /// Up to a block for each thread.
    waiting: Vec<u8>,
    /// The checksum of the blocks that have been written. None before the header.
    checksum: Option<Crc>,
}

impl<W: Write> Writer<W> {
    /// The writer compresses on as many threads as the caller's pool has. It starts threads of its own, because a table
    /// is written from outside that pool.
    pub fn new(out: W) -> Self {
        let threads = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
        Self { out, threads, waiting: Vec::new(), checksum: None }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.threads * BLOCK_BYTES;
        if self.waiting.len() == room {
            self.write_blocks()?;
        }
        let taken = bytes.len().min(room - self.waiting.len());
        self.waiting.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.write_blocks()?;
        let checksum = self.checksum.unwrap_or_default();
        let last_block = DeflateEncoder::new(Vec::new(), Compression::default()).finish()?;
        let trailer = [checksum.sum(), checksum.amount()].map(u32::to_le_bytes);
        self.out.write_all(&[&last_block, trailer.as_flattened()].concat()).map(|()| self.out)
    }

    fn write_blocks(&mut self) -> io::Result<()> {
        if self.checksum.is_none() {
            self.out.write_all(&HEADER)?;
        }
        let checksum = self.checksum.get_or_insert_default();
        std::thread::scope(|scope| {
            let start = |block| std::thread::Builder::new().spawn_scoped(scope, move || deflate(block));
            let threads = self.waiting.chunks(BLOCK_BYTES).map(start).collect::<io::Result<Vec<_>>>()?;
            checksum.update(&self.waiting);
            threads.into_iter().try_for_each(|thread| {
                self.out.write_all(&thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
            })
        })?;
        self.waiting.clear();
        Ok(())
    }
}

/// A flush ends the block at a whole byte and leaves the stream open, so that other blocks can follow.
fn deflate(block: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(block).and_then(|()| encoder.flush_finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_threads_give_the_same_single_member() {
        for length in [0, 2 * BLOCK_BYTES + 5] {
            let text: Vec<_> = (0..length).map(|i| (i % 251 + i / 70_000) as u8).collect();
            let [one, three] = [1, 3].map(|threads| {
                let (mut writer, mut rest) = (Writer { threads, ..Writer::new(Vec::new()) }, &text[..]);
                while !rest.is_empty() {
                    rest = &rest[writer.write(&rest[..rest.len().min(threads * 99_991)]).unwrap()..];
                }
                writer.finish().unwrap()
            });
            let mut read = Vec::new();
            flate2::read::GzDecoder::new(&one[..]).read_to_end(&mut read).unwrap();
            assert!(one == three && read == text);
        }
    }
}
