//! The `[[volume]]` tables, and blending them for a camera.

use glam::{DAffine3, DVec3};
use lanes::number::{Double, Real};
use lanes::vector::vec3;
use shared_math::post::volume::{distance_outside, volume_weight};

use super::document::{Problem, SourceLine};
use super::objects::placement;
use super::reader::Table;
use super::tables::{LENGTH, PLACE, STRENGTH, UNIT};

/// The values of every category of post-processing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PostSettings {
    /// Intensity, radius and smoothness.
    pub vignette: [f64; 3],
    /// Lift, gamma and gain.
    pub grade: [[f64; 3]; 3],
    /// Threshold, intensity and radius.
    pub bloom: [f64; 3],
}

impl PostSettings {
    pub const PLAIN: Self =
        Self { vignette: [0.0, 0.75, 0.35], grade: [[0.0; 3], [1.0; 3], [1.0; 3]], bloom: [1.0, 0.0, 1.0] };
}

#[derive(Clone, Debug)]
pub struct VolumeSettings {
    pub line: Option<SourceLine>,
    pub object: Option<String>,
    pub priority: f64,
    placement: DAffine3,
    /// Half extents and a radius; `None` for everywhere.
    extent: Option<([f64; 3], f64)>,
    blend_distance: f64,
    vignette: Option<[f64; 3]>,
    grade: Option<[[f64; 3]; 3]>,
    bloom: Option<[f64; 3]>,
}

impl VolumeSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let shape = table.choice("shape", &["global", "box", "sphere"].map(|name| (name, name)))?.unwrap_or("global");
        let (half_extents, radius) = (table.numbers("half_extents", LENGTH)?, table.number("radius", LENGTH)?);
        let volume = Self {
            line: table.line(),
            object: table.text("object")?,
            priority: table.number("priority", PLACE)?.unwrap_or(0.0),
            placement: placement(table)?,
            extent: None,
            blend_distance: table.number("blend_distance", 0.0..=1e9)?.unwrap_or(2.0),
            vignette: table.optional("vignette", vignette)?,
            grade: table.optional("grade", grade)?,
            bloom: table.optional("bloom", bloom)?,
        };
        table.refuse_unknown()?;
        let foreign = [("half_extents", "box"), ("radius", "sphere")];
        if let Some((key, owner)) = foreign.iter().find(|(key, owner)| table.has(key) && shape != *owner) {
            return Err(table.problem(key, &format!("needs `shape = \"{owner}\"`")));
        }
        let extent = match shape {
            "box" => Some((table.required("half_extents", half_extents)?, 0.0)),
            "sphere" => Some(([0.0; 3], table.required("radius", radius)?)),
            _ => None,
        };
        Ok(Self { extent, ..volume })
    }

    /// `carrier` places its object. Any scale in it moves the volume, but does not resize it.
    pub fn weight(&self, carrier: &DAffine3, camera: DVec3) -> f64 {
        let Some((half_extents, radius)) = self.extent else { return 1.0 };
        let axes = glam::DMat3::from_cols_array_2d(
            &[0, 1, 2].map(|axis| carrier.matrix3.col(axis).normalize_or(DVec3::AXES[axis]).to_array()),
        );
        let offset = camera - carrier.transform_point3(self.placement.translation);
        let local = (axes * self.placement.matrix3).transpose() * offset;
        let [point, half_extents] =
            [local.to_array(), half_extents].map(|[x, y, z]| vec3(Double(x), Double(y), Double(z)));
        volume_weight(distance_outside(point, half_extents, Double(radius)), Double(self.blend_distance)).0
    }

    /// Moves each category that it has towards its own values.
    pub fn blend_into(&self, looks: &mut PostSettings, weight: f64) {
        let blend = |values: &mut [f64], own: &[f64]| {
            for (value, &own) in values.iter_mut().zip(own) {
                *value = if weight == 1.0 { own } else { Double(*value).mix(Double(own), Double(weight)).0 };
            }
        };
        self.vignette.iter().for_each(|own| blend(&mut looks.vignette, own));
        self.grade.iter().for_each(|own| blend(looks.grade.as_flattened_mut(), own.as_flattened()));
        self.bloom.iter().for_each(|own| blend(&mut looks.bloom, own));
    }
}

fn vignette(table: &mut Table) -> Result<[f64; 3], Problem> {
    let [intensity, radius, smoothness] = PostSettings::PLAIN.vignette;
    Ok([
        table.number("intensity", UNIT)?.unwrap_or(intensity),
        table.number("radius", 0.0..=1e4)?.unwrap_or(radius),
        table.number("smoothness", 0.0..=1e4)?.unwrap_or(smoothness),
    ])
}

fn grade(table: &mut Table) -> Result<[[f64; 3]; 3], Problem> {
    let [lift, gamma, gain] = PostSettings::PLAIN.grade;
    Ok([
        table.numbers("lift", -1.0..=1.0)?.unwrap_or(lift),
        table.numbers("gamma", 0.1..=10.0)?.unwrap_or(gamma),
        table.numbers("gain", 0.0..=1e3)?.unwrap_or(gain),
    ])
}

fn bloom(table: &mut Table) -> Result<[f64; 3], Problem> {
    let [threshold, intensity, radius] = PostSettings::PLAIN.bloom;
    Ok([
        table.number("threshold", STRENGTH)?.unwrap_or(threshold),
        table.number("intensity", 0.0..=1e3)?.unwrap_or(intensity),
        table.number("radius", 0.0..=4.0)?.unwrap_or(radius),
    ])
}
