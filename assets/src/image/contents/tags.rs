//! What a file says that its texels mean, in terms that all formats share.

use std::collections::BTreeMap;
use std::fmt::Display;

use image::metadata::Orientation;
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

use crate::source;

/// The x and y of red, green, blue and white.
pub type Chromaticities = [[f32; 2]; 4];

const BT709: Chromaticities = [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]];
/// The standard gives three decimals, and writers round them in their own ways.
const CHROMATICITY_ROUNDING: f32 = 0.0005;

/// Whatever departs from the default: BT.709 primaries, sRGB for integers and linear light for floats, straight alpha,
/// square pixels and the top row first. So a file that spells out the default is like one that says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tags(BTreeMap<String, String>);

impl Tags {
    /// Those of a picture for an HDR10 display.
    pub fn pq() -> Self {
        let mut tags = Self::default();
        tags.code_points([9, 16, 0, 1]);
        tags
    }

    /// A line for each tag that differs, such as `primaries: the default against BT.2020`.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let names = self.0.keys().chain(other.0.keys().filter(|name| !self.0.contains_key(*name)));
        let differing = names.filter(|name| self.0.get(*name) != other.0.get(*name));
        differing.map(|name| format!("{name}: {} against {}", self.value(name), other.value(name))).collect()
    }

    fn value(&self, name: &str) -> &str {
        self.0.get(name).map_or("the default", String::as_str)
    }

    pub(super) fn set(&mut self, name: impl Into<String>, value: impl Display) {
        self.0.insert(name.into(), value.to_string());
    }

    /// For data that can only be equal or not.
    pub(super) fn set_hash(&mut self, name: impl Into<String>, data: &[u8]) {
        self.set(name, format_args!("hash {:032x}", source::hash(data)));
    }

    /// Adds those of one part of a file.
    pub(super) fn add_within(&mut self, part: &str, tags: Self) {
        self.0.extend(tags.0.into_iter().map(|(name, value)| (super::path(&[part, &name]), value)));
    }

    pub(super) fn transfer(&mut self, function: impl Display) {
        self.set("transfer function", function);
    }

    pub(super) fn primaries(&mut self, primaries: impl Display) {
        self.set("primaries", primaries);
    }

    pub(super) fn alpha(&mut self, mode: &str) {
        self.set("alpha", mode);
    }

    /// Primaries, transfer function, matrix and range, by ITU-T H.273.
    pub(super) fn code_points(&mut self, [primaries, transfer, matrix, full_range]: [u8; 4]) {
        match primaries {
            1 => {}
            9 => self.primaries("BT.2020"),
            12 => self.primaries("Display P3"),
            code => self.primaries(format_args!("code point {code}")),
        }
        match transfer {
            13 => {}
            8 => self.transfer("linear"),
            16 => self.transfer("PQ"),
            18 => self.transfer("HLG"),
            code => self.transfer(format_args!("code point {code}")),
        }
        if matrix != 0 {
            self.set("matrix coefficients", matrix);
        }
        if full_range == 0 {
            self.set("range", "narrow");
        }
    }

    pub(super) fn chromaticities(&mut self, points: Chromaticities) {
        let mut pairs = points.as_flattened().iter().zip(BT709.as_flattened());
        if !pairs.all(|(found, usual)| (found - usual).abs() <= CHROMATICITY_ROUNDING) {
            self.primaries(format_args!("{points:.4?}"));
        }
    }

    /// The exponent that decodes. Formats with no way to say sRGB say 2.2.
    pub(super) fn gamma(&mut self, exponent: f32) {
        match format!("{exponent:.2}").as_str() {
            "2.20" => {}
            "1.00" => self.transfer("linear"),
            rounded => self.transfer(format_args!("gamma {rounded}")),
        }
    }

    /// A pixel's width over its height.
    pub(super) fn pixel_aspect(&mut self, ratio: f32) {
        let rounded = format!("{ratio:.3}");
        if rounded != "1.000" {
            self.set("pixel aspect ratio", rounded);
        }
    }

    pub(super) fn icc_profile(&mut self, profile: Option<&[u8]>) {
        if let Some(profile) = profile.filter(|profile| is_srgb(profile) != Some(true)) {
            self.set_hash("ICC profile", profile);
        }
    }

    pub(super) fn exif(&mut self, exif: Option<&[u8]>) {
        // Some writers of WebP and PNG keep the prefix that JPEG needs.
        let tiff = exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif));
        match tiff.and_then(Orientation::from_exif_chunk) {
            None | Some(Orientation::NoTransforms) => {}
            Some(orientation) => self.set("Exif orientation", orientation.to_exif()),
        }
    }
}

/// sRGB has many profiles, so this goes by what one does: converting to sRGB moves no colour by more than its rounding.
fn is_srgb(profile: &[u8]) -> Option<bool> {
    const LEVELS: [u8; 8] = [0, 8, 24, 64, 112, 160, 208, 255];
    let profile = ColorProfile::new_from_slice(profile).ok()?;
    let is_grey = profile.color_space == DataColorSpace::Gray;
    let colors = match is_grey {
        true => LEVELS.map(|level| [level; 3]).as_flattened().to_vec(),
        false => (0..512).flat_map(|index| [index % 8, index / 8 % 8, index / 64].map(|step| LEVELS[step])).collect(),
    };
    let (layout, stored) = if is_grey { (Layout::Gray, &LEVELS[..]) } else { (Layout::Rgb, &colors[..]) };
    let transform =
        profile.create_transform_8bit(layout, &ColorProfile::new_srgb(), Layout::Rgb, TransformOptions::default());
    let mut shown = vec![0; colors.len()];
    transform.ok()?.transform(stored, &mut shown).ok()?;
    Some(shown.iter().zip(&colors).all(|(shown, color)| shown.abs_diff(*color) <= 2))
}
