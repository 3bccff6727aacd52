//! The golden format: an ordinary PNG whose `diptych` text chunk says, in JSON, what it is a picture of.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::files::{FileError, PQ_CODE_POINTS, encode_png, write_atomically};
use crate::picture::{Picture, Pixels};

/// The version of the text chunk that this release writes.
pub const FORMAT_VERSION: u64 = 1;
const KEYWORD: &str = "diptych";
/// The largest picture that can be rendered, as bytes.
const LARGEST_PICTURE: u64 = 4 * 16_384 * 16_384;

/// What a golden was made from. Nothing in it depends on the time, the machine or an absolute path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The render revision that drew it.
    pub revision: u32,
    /// The scene's settings, by dotted key.
    pub settings: BTreeMap<String, String>,
    /// The keys and values that were given to `bless`, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<[String; 2]>,
    /// The position and target of a camera that was fitted to the scene.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<[[f64; 3]; 2]>,
    /// A hash of each input, by its path from the case's folder.
    pub inputs: BTreeMap<String, String>,
}

/// A setting or an input that is not as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Its key or path.
    pub name: String,
    /// What happened to it.
    pub detail: String,
}

impl Record {
    /// What differs in `now`: settings first, then files.
    pub fn changes(&self, now: &Self) -> Vec<Change> {
        let unset = |value: Option<&String>| value.map_or("unset", String::as_str).to_owned();
        let settings =
            differences(&self.settings, &now.settings, |was, is| format!("was {}, is {}", unset(was), unset(is)));
        let inputs = differences(&self.inputs, &now.inputs, |was, is| match (was, is) {
            (None, _) => "is newly used".into(),
            (_, None) => "is no longer used".into(),
            _ => "has changed".into(),
        });
        [settings, inputs].concat()
    }
}

type Values = BTreeMap<String, String>;

fn differences(was: &Values, is: &Values, detail: impl Fn(Option<&String>, Option<&String>) -> String) -> Vec<Change> {
    let changed = was.keys().chain(is.keys()).filter(|name| was.get(*name) != is.get(*name));
    changed
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|name| Change { name: name.clone(), detail: detail(was.get(name), is.get(name)) })
        .collect()
}

#[derive(Serialize)]
struct Chunk<'a> {
    format: u64,
    #[serde(flatten)]
    record: &'a Record,
}

/// A golden image.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Golden {
    /// Its pixels, which alone decide.
    pub picture: Picture,
    /// `None` for a PNG from elsewhere, or one that an optimiser has stripped.
    pub record: Option<Record>,
}

impl Golden {
    /// Reads a golden; `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, FileError> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            result => result.map_err(|error| FileError::Read(path.into(), error))?,
        };
        let corrupt = |cause: String| FileError::Corrupt(path.into(), cause);
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(corrupt("it is a Git LFS pointer, not the picture itself; run `git lfs pull`".into()));
        }
        let (picture, text) = decode(&bytes).map_err(|error| corrupt(error.to_string()))?;
        let Some(text) = text else { return Ok(Some(Self { picture, record: None })) };
        let unreadable = |error: serde_json::Error| corrupt(format!("its text chunk cannot be read: {error}"));
        let json: serde_json::Value = serde_json::from_str(&text).map_err(unreadable)?;
        match json["format"].as_u64() {
            Some(FORMAT_VERSION) => {
                Ok(Some(Self { picture, record: Some(serde_json::from_value(json).map_err(unreadable)?) }))
            }
            Some(version) if version > FORMAT_VERSION => Err(FileError::TooNew(path.into(), version)),
            _ => Err(corrupt("its text chunk has no format version".into())),
        }
    }

    /// Writes an 8-bit or PQ picture and its record.
    pub fn write(path: &Path, picture: &Picture, record: &Record) -> Result<(), FileError> {
        Self::write_with(png::Compression::High, path, picture, record)
    }

    /// Like [`Golden::write`], but quick rather than small: for a picture that may never be accepted.
    pub fn propose(path: &Path, picture: &Picture, record: &Record) -> Result<(), FileError> {
        Self::write_with(png::Compression::Fast, path, picture, record)
    }

    fn write_with(
        compression: png::Compression,
        path: &Path,
        picture: &Picture,
        record: &Record,
    ) -> Result<(), FileError> {
        let encode = || {
            let text = serde_json::to_string(&Chunk { format: FORMAT_VERSION, record })?;
            encode_png(picture, compression, Some((KEYWORD, text)))
        };
        write_atomically(path, &encode().map_err(|error| FileError::Write(path.into(), error))?)
    }
}

fn decode(bytes: &[u8]) -> io::Result<(Picture, Option<String>)> {
    // A record that fails its checksum must not pass for one that was never there.
    let mut options = png::DecodeOptions::default();
    options.set_skip_ancillary_crc_failures(false);
    let mut decoder = png::Decoder::new_with_options(Cursor::new(bytes), options);
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let (size, (color, depth)) = (reader.info().size().into(), reader.output_color_type());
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
    let chunk = reader.info().utf8_text.iter().find(|chunk| chunk.keyword == KEYWORD);
    Ok((Picture::new(size, pixels), chunk.map(png::text_metadata::ITXtChunk::get_text).transpose()?))
}
