//! Loads text files, in the encodings and line endings that editors save.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::diagnostic::{Context, Diagnostic, Failure, Result, Source};
use crate::files::gzip;
use crate::files::log::{FileLog, Use};

pub const MAX_FILE_BYTES: u64 = 512 << 20;
pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

pub fn load(path: &Path, log: &FileLog) -> Result<Source> {
    source(&load_bytes(path, log)?, path.display().to_string())
}

/// A file's contents, decompressed if it is gzipped.
pub fn load_bytes(path: &Path, log: &FileLog) -> Result<Vec<u8>> {
    let name = path.display().to_string();
    log.note(path, Use::Read);
    unpacked(std::fs::File::open(path).context(|| format!("cannot read {name}"))?, &name)
}

pub fn unpacked(file: impl Read + 'static, name: &str) -> Result<Vec<u8>> {
    read_all(gzip::reader(file).context(|| format!("cannot read {name}"))?, name)
}

pub fn read_all(file: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).context(|| format!("cannot read {name}"))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(Failure::new(format!("{name} is larger than the limit of {limit} MiB")));
    }
    Ok(bytes)
}

pub fn source(bytes: &[u8], name: String) -> Result<Source> {
    refuse_other_kinds(bytes, &name)?;
    Ok(Source::new(name, decode(bytes)))
}

/// Refuses archives, office documents and other files that are often given in place of plain text, judging by their
/// first bytes.
pub fn refuse_other_kinds(bytes: &[u8], name: &str) -> Result<()> {
    const UNPACK: (&str, &str) = ("a compressed archive", "unpack it and name the file inside");
    const OFFICE: (&str, &str) = (
        "a spreadsheet or another office document",
        "save a table as .xlsx or CSV, and a model as plain text",
    );
    let head = &bytes[..bytes.len().min(4096)];
    let holds = |part: &str| head.windows(part.len()).any(|window| window == part.as_bytes());
    let (kind, help) = match head {
        [b'P', b'K', 3, 4, ..]
            if ["[Content_Types].xml", "_rels/", "docProps/", "xl/work", "opendocument"]
                .into_iter()
                .any(holds) =>
        {
            OFFICE
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => OFFICE,
        [b'P', b'K', 3, 4, ..] | [0x1f, 0x8b, ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => UNPACK,
        [b'B', b'Z', b'h', b'1'..=b'9', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => UNPACK,
        _ if head.starts_with(br"{\rtf") => ("rich text", "save it as plain text"),
        _ if head.starts_with(b"version https://git-lfs") => {
            ("a pointer of Git LFS", "get the file with `git lfs pull`")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error(format!("{name} is {kind}")).help(help).into())
}

/// Detects UTF-16 without a byte order mark by the zero bytes in its first two characters. `encoding_rs` does not.
pub fn wide_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [first, 0, _, 0, ..] if *first != 0 => Some(UTF_16LE),
        [0, first, 0, _, ..] if *first != 0 => Some(UTF_16BE),
        _ => None,
    }
}

/// Decodes text and normalises its line endings. The bytes decide the encoding before any XML declaration does, as
/// editors change the encoding and leave the declaration.
fn decode(bytes: &[u8]) -> String {
    let encoding = match wide_encoding(bytes) {
        Some(wide) => wide,
        _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
        _ => declared_encoding(bytes).unwrap_or(WINDOWS_1252),
    };
    // A byte order mark overrides `encoding` and is removed.
    let text = encoding.decode(bytes).0;
    // DOS editors end a file with Ctrl-Z.
    let text = text.trim_end_matches('\x1a');
    let mut text =
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
    // XML forbids space before its declaration, so such a declaration is removed. Line numbers stay the same.
    let start = text.len() - text.trim_start().len();
    if let Some(length) =
        text[start..].find("?>").filter(|_| start > 0 && text[start..].starts_with("<?xml "))
    {
        let breaks = text[start..start + length].matches('\n').count();
        text.replace_range(start..start + length + 2, &"\n".repeat(breaks));
    }
    text
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(100)]);
    let label = head.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    Encoding::for_label(label.as_bytes()).filter(|found| found.output_encoding() != UTF_8)
}
