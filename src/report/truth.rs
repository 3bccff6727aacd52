//! What the path tracer says of a picture, as the reports have it.

use serde::{Deserialize, Serialize};

/// Where a new picture stands to the truth, against its golden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    Nearer,
    Further,
    /// Within the noise.
    Neither,
}

/// What `test --truth` adds to a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TruthVerdict {
    pub verdict: Direction,
    /// The RMS error of the golden and of the new picture in the pixels that changed, with white as 1.
    pub golden_error: f64,
    pub actual_error: f64,
    /// Of each pixel.
    pub samples: u32,
    pub materials: Vec<MaterialDirection>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MaterialDirection {
    pub object: String,
    /// `None` for the background.
    pub material: Option<String>,
    pub verdict: Direction,
}

/// What the rasterizer most likely lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum MissingTerm {
    Occlusion,
    #[serde(rename = "bounce light")]
    #[strum(serialize = "bounce light")]
    BounceLight,
    Reflection,
    Refraction,
    Shadow,
}

/// How far a part of the rasterizer's picture is from the truth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Errors {
    pub flip_mean: f64,
    /// The mean of |raster − truth| / (truth + 0.02) over blocks of 8x8 pixels, in linear light.
    pub block_error: f64,
    /// The same without the magnitude: above 0 where the rasterizer is too bright.
    pub bias: f64,
    /// `None` if the error is too small to have a cause.
    pub missing: Option<MissingTerm>,
    /// What would help.
    pub setting: Option<String>,
}

/// What `truth` finds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Departure {
    #[serde(flatten)]
    pub overall: Errors,
    pub samples: u32,
    /// The errors that the truth's own noise gives.
    pub noise: Noise,
    /// Those that add most to the error come first.
    pub materials: Vec<MaterialDeparture>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Noise {
    pub flip_mean: f64,
    pub block_error: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MaterialDeparture {
    pub object: String,
    pub material: Option<String>,
    /// Of the picture.
    pub share: f64,
    #[serde(flatten)]
    pub errors: Errors,
}

const MATERIALS_SHOWN: usize = 12;

pub fn surface(object: &str, material: Option<&str>) -> String {
    material.map_or_else(|| object.into(), |material| format!("{object}, material {material}"))
}

impl TruthVerdict {
    /// Each is a label and a text.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let Self { verdict, golden_error, actual_error, samples, .. } = self;
        let [old, new] = [golden_error, actual_error].map(|error| 100.0 * error);
        let overall =
            format!("{verdict}: the changed pixels are off by {new:.2}%, and were by {old:.2}% ({samples} samples)");
        let of_material =
            |it: &MaterialDirection| format!("{}: {}", it.verdict, surface(&it.object, it.material.as_deref()));
        let materials = self.materials.iter().take(MATERIALS_SHOWN).map(of_material);
        [overall].into_iter().chain(materials).map(|text| ("truth", text)).collect()
    }
}

impl Errors {
    fn describe(&self) -> String {
        let lean = if self.bias > 0.0 { "too bright" } else { "too dark" };
        let lean = if self.bias.abs() > self.block_error / 2.0 && self.missing.is_some() {
            format!(", {lean}")
        } else {
            String::new()
        };
        let cause = self
            .missing
            .zip(self.setting.as_ref())
            .map(|(term, setting)| format!("; likely missing: {term}; {setting}"));
        format!(
            "block error {:.1}%{lean}, FLIP {:.4}{}",
            100.0 * self.block_error,
            self.flip_mean,
            cause.unwrap_or_default()
        )
    }
}

impl Departure {
    /// Each is a label and a text.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let Noise { flip_mean, block_error } = self.noise;
        let noise =
            format!("block error {:.1}%, FLIP {flip_mean:.4}, at {} samples", 100.0 * block_error, self.samples);
        let materials = self.materials.iter().take(MATERIALS_SHOWN).map(|it| {
            let name = surface(&it.object, it.material.as_deref());
            ("where", format!("{name} ({:.0}% of the picture): {}", 100.0 * it.share, it.errors.describe()))
        });
        [("overall", self.overall.describe()), ("the truth's noise", noise)].into_iter().chain(materials).collect()
    }
}
