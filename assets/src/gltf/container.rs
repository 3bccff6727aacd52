//! From the bytes of a `.gltf` or `.glb` to its JSON and its binary chunk.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::notes::Notes;
use super::repair::{mangled_text, repair};
use super::schema::Root;
use crate::error::{Fault, invalid};
use crate::job;
use crate::source::hash;

pub struct Container {
    pub root: Root,
    /// Where the binary chunk lies in the file.
    pub binary: Option<Range<usize>>,
    /// For text, of what it says and not of how it is spaced.
    pub hash: u128,
    /// The bytes that were hashed.
    pub length: usize,
}

const GLB_MAGIC: &[u8] = b"glTF";

/// Whether a file starts as a GLB or as glTF's JSON does.
pub fn is_gltf(bytes: &[u8]) -> bool {
    bytes.starts_with(GLB_MAGIC)
        || bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"{")
}

pub fn parse(bytes: &[u8], notes: &Notes) -> Result<Container, Fault> {
    let is_glb = bytes.starts_with(GLB_MAGIC);
    let (text, binary) = if is_glb { chunks(bytes, notes)? } else { (bytes, None) };
    job::charge(text.iter().map(|&byte| parsed_bytes(byte)).sum::<u64>());
    let text = String::from_utf8_lossy(text);
    // Some writers pad the chunk with zeros, and the format lets readers skip a byte order mark.
    let mut json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}').trim_end_matches('\0'))
        .map_err(|error| invalid!("neither a GLB nor glTF's JSON in UTF-8: {error}"))?;
    check_version(&json)?;
    tidy(&mut json);
    // A user's build may turn on `preserve_order`, which must not change the hash.
    json.sort_all_objects();
    let content = if is_glb { Cow::from(bytes) } else { json.to_string().into_bytes().into() };
    let (hash, length) = (hash(&content), content.len());
    drop(content);
    if let Cow::Owned(_) = text {
        notes.repair(mangled_text(&json).unwrap_or("a key".into()), "bytes that are not UTF-8 are read as U+FFFD");
    }
    repair(&mut json, notes);
    Ok(Container { root: Root::take(json)?, binary, hash, length })
}

/// About the memory that a byte of JSON takes once it is parsed: as text, as the end of a value, or as the start of a map.
fn parsed_bytes(byte: u8) -> u64 {
    match byte {
        b'{' => 1024,
        b',' | b'[' => 96,
        _ => 4,
    }
}

fn check_version(json: &Value) -> Result<(), Fault> {
    let spelt = |key: &str| json["asset"].get(key).map(|version| version.to_string().replace('"', ""));
    match (spelt("version"), spelt("minVersion")) {
        (None, _) => Err(invalid!("it has no `asset.version`, so it is not glTF 2.0")),
        (Some(version), _) if version.split('.').next() != Some("2") => Err(old_version(version)),
        (_, Some(least)) if least != "2.0" => Err(old_version(least)),
        _ => Ok(()),
    }
}

fn old_version(version: impl std::fmt::Display) -> Fault {
    invalid!("it is glTF version {:.20}, and only version 2.0 is supported", version.to_string())
}

/// Makes `2.0` an integer, as the format allows it to be written, and drops the nulls that stand for absent properties.
fn tidy(json: &mut Value) {
    match json {
        Value::Number(number) => {
            if let Some(whole) = number.as_f64().filter(|value| value.fract() == 0.0 && value.abs() < 1e15) {
                *number = (whole as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(tidy);
        }
        _ => {}
    }
}

/// The JSON chunk and the place of the binary one. Chunks of other types are skipped.
fn chunks<'a>(bytes: &'a [u8], notes: &Notes) -> Result<(&'a [u8], Option<Range<usize>>), Fault> {
    let cut_short = |needed: usize| invalid!("the file is cut short: it has {} bytes of {needed}", bytes.len());
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(|| cut_short(at + 4))?;
        Ok::<_, Fault>(u32::from_le_bytes(*word) as usize)
    };
    let version = word(4)?;
    let length = word(8)?;
    if version != 2 {
        return Err(old_version(version));
    }
    let mut json = None;
    let mut binary = None;
    let mut at = 12;
    while at + 8 <= bytes.len() && binary.is_none() {
        let range = at + 8..(at + 8).saturating_add(word(at)?);
        match &bytes[at + 4..at + 8] {
            b"JSON" if json.is_none() => json = Some(bytes.get(range.clone()).ok_or_else(|| cut_short(range.end))?),
            b"BIN\0" if json.is_some() => binary = Some(range.clone()),
            _ => {}
        }
        at = range.end.min(bytes.len());
    }
    let end = binary.as_ref().map_or(0, |range| range.end);
    if !(end..=bytes.len()).contains(&length) {
        notes.repair(
            "the GLB's lengths",
            format!("they disagree with the file's {} bytes, which are read", bytes.len()),
        );
    }
    let json = json.ok_or_else(|| invalid!("the GLB has no JSON chunk"))?;
    Ok((json, binary.map(|range| range.start..range.end.min(bytes.len()))))
}
