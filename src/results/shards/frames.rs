//! A stream of bytes as frames that are compressed, and whose checksums form a chain.

use std::io::{self, BufRead, Read, Write};

use sha2::{Digest, Sha256};

/// The most that a frame holds, before it is compressed.
const FRAME_BYTES: usize = 1 << 20;

/// The end of a frame, or of the first line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub offset: u64,
    checksum: [u8; 32],
}

impl Place {
    fn after_line(line: &str) -> Self {
        Self { offset: line.len() as u64, checksum: Sha256::digest(line).into() }
    }

    fn after_frame(self, packed: &[u8]) -> Self {
        let checksum = Sha256::new().chain_update(self.checksum).chain_update(packed).finalize().into();
        Self { offset: self.offset + 4 + packed.len() as u64 + 32, checksum }
    }
}

/// `flush` ends a frame.
pub struct Sealer<W: Write> {
    pub out: W,
    place: Place,
    plain: Vec<u8>,
}

impl<W: Write> Sealer<W> {
    pub fn new(mut out: W, first_line: &str) -> io::Result<Self> {
        out.write_all(first_line.as_bytes())?;
        Ok(Self::after(out, Place::after_line(first_line)))
    }

    pub fn after(out: W, place: Place) -> Self {
        Self { out, place, plain: Vec::new() }
    }
}

impl<W: Write> Write for Sealer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.plain.len() == FRAME_BYTES {
            self.flush()?;
        }
        let taken = bytes.len().min(FRAME_BYTES - self.plain.len());
        self.plain.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.plain.is_empty() {
            return Ok(());
        }
        let packed = snap::raw::Encoder::new().compress_vec(&self.plain)?;
        self.plain.clear();
        self.place = self.place.after_frame(&packed);
        self.out
            .write_all(&[&(packed.len() as u32).to_le_bytes()[..], &packed, &self.place.checksum].concat())
    }
}

pub struct Unsealer<R: BufRead> {
    source: R,
    place: Place,
    plain: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Unsealer<R> {
    /// The first line has been read.
    pub fn new(source: R, first_line: &str) -> Self {
        Self { source, place: Place::after_line(first_line), plain: io::Cursor::default() }
    }

    /// Nothing within a frame.
    pub fn place(&self) -> Option<Place> {
        (self.plain.position() == self.plain.get_ref().len() as u64).then_some(self.place)
    }

    /// The end of the last frame that was read whole.
    pub fn offset(&self) -> u64 {
        self.place.offset
    }

    pub fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.place().is_some() && self.source.fill_buf()?.is_empty())
    }

    fn next_frame(&mut self) -> io::Result<()> {
        let (mut length, mut checksum) = ([0; 4], [0; 32]);
        self.source.read_exact(&mut length)?;
        let length = u32::from_le_bytes(length) as usize;
        if length > snap::raw::max_compress_len(FRAME_BYTES) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut packed = vec![0; length];
        self.source.read_exact(&mut packed)?;
        self.source.read_exact(&mut checksum)?;
        self.place = self.place.after_frame(&packed);
        let is_sound = checksum == self.place.checksum
            && snap::raw::decompress_len(&packed).is_ok_and(|length| length <= FRAME_BYTES);
        let plain = is_sound.then(|| snap::raw::Decoder::new().decompress_vec(&packed).ok()).flatten();
        self.plain = io::Cursor::new(plain.ok_or(io::ErrorKind::InvalidData)?);
        Ok(())
    }
}

/// More is only asked for where more must come, so the end of the file is an error.
impl<R: BufRead> Read for Unsealer<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while !into.is_empty() && self.place().is_some() {
            self.next_frame()?;
        }
        self.plain.read(into)
    }
}
