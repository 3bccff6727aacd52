//! The golden format: an ordinary PNG whose `diptych` text chunk holds its record, in JSON.

use std::io::{self, Cursor};
use std::path::Path;

use png::text_metadata::ITXtChunk;
use serde::{Deserialize, Serialize};

use crate::atomic::write_atomically;
use crate::encode::{PQ_CODE_POINTS, QUICK, SMALL, encode_png};
use crate::error::FileError;
use crate::picture::{Picture, Pixels};
use crate::record::Record;

/// The version of the text chunk that this release writes.
pub const FORMAT_VERSION: u64 = 1;
const KEYWORD: &str = "diptych";
/// The largest picture that can be rendered, as bytes.
const LARGEST_PICTURE: u64 = 4 * 16_384 * 16_384;
/// The most bytes of a record, both when it is written and when it is read.
const LARGEST_RECORD: usize = 1 << 30;
/// A record is compressed only past this, so that `strings` shows any ordinary one.
const LARGEST_PLAIN_RECORD: usize = 1 << 20;
/// How each kind of pointer to a large file starts, and the command that fetches the file.
const POINTERS: [(&[u8], &str); 2] =
    [(b"version https://git-lfs", "git lfs pull"), (b"/annex/objects/", "git annex get")];

#[derive(Serialize)]
struct Chunk<'a> {
    format: u64,
    #[serde(flatten)]
    record: &'a Record,
}

#[derive(Deserialize)]
struct Version {
    format: u64,
}

/// A golden image.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Golden {
    /// Its pixels.
    pub picture: Picture,
    /// `None` for a PNG from elsewhere, or one that an optimiser has stripped.
    pub record: Option<Record>,
}

impl Golden {
    /// Reads a golden; `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, FileError> {
        let Some(bytes) = read_file(path).map_err(|error| FileError::Read(path.into(), error))? else {
            return Ok(None);
        };
        if let Some((_, command)) = POINTERS.iter().find(|(start, _)| bytes.starts_with(start)) {
            return Err(FileError::Pointer(path.into(), command));
        }
        let (picture, text) = decode(&bytes).map_err(|error| FileError::Corrupt(path.into(), error.to_string()))?;
        Ok(Some(Self { picture, record: text.map(|text| parse(path, &text)).transpose()? }))
    }

    /// Writes an 8-bit or PQ picture and its record.
    pub fn write(path: &Path, picture: &Picture, record: &Record) -> Result<(), FileError> {
        let bytes = encode(SMALL, picture, record);
        write_atomically(path, &bytes.map_err(|error| FileError::Write(path.into(), error))?)
    }

    /// The bytes of a golden that may never be accepted, made quickly rather than small.
    pub fn proposal(picture: &Picture, record: &Record) -> io::Result<Vec<u8>> {
        encode(QUICK, picture, record)
    }
}

/// Whether a file has a record, or may have one that cannot be seen.
pub(crate) fn is_golden(path: &Path) -> bool {
    match Golden::read(path) {
        Ok(golden) => golden.is_some_and(|golden| golden.record.is_some()),
        Err(FileError::Pointer(..)) => path.parent().is_some_and(|folder| folder.ends_with("goldens")),
        Err(error) => matches!(error, FileError::TooNew(..)),
    }
}

/// A link to nothing is not an absent golden: what it stands for is only not here.
fn read_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => std::fs::read(path).map(Some),
    }
}

fn parse(path: &Path, text: &str) -> Result<Record, FileError> {
    let unreadable = |error| FileError::Corrupt(path.into(), format!("its text chunk cannot be read: {error}"));
    match serde_json::from_str::<Version>(text).map_err(unreadable)?.format {
        ..=FORMAT_VERSION => serde_json::from_str(text).map_err(unreadable),
        later => Err(FileError::TooNew(path.into(), later)),
    }
}

fn encode(compression: png::DeflateCompression, picture: &Picture, record: &Record) -> io::Result<Vec<u8>> {
    let text = serde_json::to_string(&Chunk { format: FORMAT_VERSION, record })?;
    let length = text.len();
    if length > LARGEST_RECORD {
        return Err(io::Error::other(format!("its record of {length} bytes is past the limit of {LARGEST_RECORD}")));
    }
    let mut chunk = ITXtChunk::new(KEYWORD, text);
    chunk.compressed = length > LARGEST_PLAIN_RECORD;
    encode_png(picture, compression, Some(chunk))
}

fn decode(bytes: &[u8]) -> io::Result<(Picture, Option<String>)> {
    // A record that fails its checksum must not pass for one that was never there.
    let mut options = png::DecodeOptions::default();
    options.set_skip_ancillary_crc_failures(false);
    options.set_ignore_iccp_chunk(true);
    let mut decoder = png::Decoder::new_with_options(Cursor::new(bytes), options);
    // The decoder counts a chunk as its buffer doubles, and again as it keeps the text.
    decoder.set_limits(png::Limits { bytes: png::Limits::default().bytes + 3 * bytes.len() });
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let size = reader.info().size().into();
    let (color, depth) = reader.output_color_type();
    let transfer = reader.info().coding_independent_code_points.map(|points| points.transfer_function);
    let is_pq = (color, depth, transfer) == (png::ColorType::Rgba, png::BitDepth::Sixteen, Some(PQ_CODE_POINTS[1]));
    let length = reader.output_buffer_size().filter(|&length| length as u64 <= LARGEST_PICTURE << u8::from(is_pq));
    let length = length.filter(|_| is_pq || depth == png::BitDepth::Eight);
    let mut samples = vec![0; length.ok_or_else(|| io::Error::other("it is too large, or is neither 8-bit nor PQ"))?];
    reader.next_frame(&mut samples)?;
    reader.finish()?;
    let pixels = match color {
        png::ColorType::GrayscaleAlpha => {
            Pixels::Bytes(samples.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect())
        }
        _ if is_pq => {
            let pairs = samples.as_chunks::<2>().0.as_chunks::<4>().0;
            Pixels::Pq(pairs.iter().map(|pixel| pixel.map(u16::from_be_bytes)).collect())
        }
        _ => Pixels::Bytes(samples.as_chunks().0.to_vec()),
    };
    let chunk = reader.info().utf8_text.iter().find(|chunk| chunk.keyword == KEYWORD).cloned();
    let text = |mut chunk: ITXtChunk| chunk.decompress_text_with_limit(LARGEST_RECORD).and_then(|()| chunk.get_text());
    Ok((Picture::new(size, pixels), chunk.map(text).transpose()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_past_the_decoder_s_own_limit_is_read_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.png");
        let picture = Picture::from_rgba8([1, 1], &[1, 2, 3, 4]);
        let mut record = Record::default();
        record.settings.insert("key".into(), "x".repeat(png::Limits::default().bytes));
        Golden::write(&path, &picture, &record).unwrap();
        assert!(Golden::read(&path).unwrap().unwrap().record.as_ref() == Some(&record));

        let text = serde_json::to_string(&Chunk { format: 1, record: &record }).unwrap();
        let plain = encode_png(&picture, QUICK, Some(ITXtChunk::new(KEYWORD, text)));
        std::fs::write(&path, plain.unwrap()).unwrap();
        assert!(Golden::read(&path).unwrap().unwrap().record == Some(record));
    }
}
