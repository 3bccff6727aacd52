//! The `[[volume]]` tables, and blending them for a camera.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3};
use lanes::number::{Double, Real};
use lanes::vector::vec3;
use shared_math::post::volume::{distance_outside, volume_weight};

use super::document::{Problem, SourceLine};
use super::placement::placement;
use super::reader::{LENGTH, PLACE, STRENGTH, Table, UNIT};

/// The values of every category of post-processing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PostSettings {
    pub vignette: VignetteSettings,
    pub grade: GradeSettings,
    pub bloom: BloomSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct VignetteSettings {
    pub intensity: f64,
    pub radius: f64,
    pub smoothness: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GradeSettings {
    pub lift: [f64; 3],
    pub gamma: [f64; 3],
    pub gain: [f64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BloomSettings {
    pub threshold: f64,
    pub intensity: f64,
    pub radius: f64,
}

impl PostSettings {
    pub const PLAIN: Self = Self {
        vignette: VignetteSettings { intensity: 0.0, radius: 0.75, smoothness: 0.35 },
        grade: GradeSettings { lift: [0.0; 3], gamma: [1.0; 3], gain: [1.0; 3] },
        bloom: BloomSettings { threshold: 1.0, intensity: 0.0, radius: 1.0 },
    };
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
    vignette: Option<VignetteSettings>,
    grade: Option<GradeSettings>,
    bloom: Option<BloomSettings>,
}

impl VolumeSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let shape = table.choice("shape", &["global", "box", "sphere"].map(|name| (name, name)))?.unwrap_or("global");
        let half_extents = table.numbers("half_extents", LENGTH)?;
        let radius = table.number("radius", LENGTH)?;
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

    /// The volume's blend weight at the camera. `carrier` is the transform of the object that it is attached to, whose
    /// scale moves the volume but does not resize it.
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
    pub fn blend_into(&self, settings: &mut PostSettings, weight: f64) {
        blend(&mut settings.vignette, self.vignette, weight);
        blend(&mut settings.grade, self.grade, weight);
        blend(&mut settings.bloom, self.bloom, weight);
    }
}

/// Moves each number of a category towards a volume's own, if it has that category.
fn blend<T: Pod>(category: &mut T, own: Option<T>, weight: f64) {
    let values: &mut [f64] = bytemuck::cast_slice_mut(std::slice::from_mut(category));
    for (value, &own) in values.iter_mut().zip(bytemuck::cast_slice(own.as_slice())) {
        *value = if weight == 1.0 { own } else { Double(*value).mix(Double(own), Double(weight)).0 };
    }
}

fn vignette(table: &mut Table) -> Result<VignetteSettings, Problem> {
    let plain = PostSettings::PLAIN.vignette;
    Ok(VignetteSettings {
        intensity: table.number("intensity", UNIT)?.unwrap_or(plain.intensity),
        radius: table.number("radius", 0.0..=1e4)?.unwrap_or(plain.radius),
        smoothness: table.number("smoothness", 0.0..=1e4)?.unwrap_or(plain.smoothness),
    })
}

fn grade(table: &mut Table) -> Result<GradeSettings, Problem> {
    let plain = PostSettings::PLAIN.grade;
    Ok(GradeSettings {
        lift: table.numbers("lift", -1.0..=1.0)?.unwrap_or(plain.lift),
        gamma: table.numbers("gamma", 0.1..=10.0)?.unwrap_or(plain.gamma),
        gain: table.numbers("gain", 0.0..=1e3)?.unwrap_or(plain.gain),
    })
}

fn bloom(table: &mut Table) -> Result<BloomSettings, Problem> {
    let plain = PostSettings::PLAIN.bloom;
    Ok(BloomSettings {
        threshold: table.number("threshold", STRENGTH)?.unwrap_or(plain.threshold),
        intensity: table.number("intensity", 0.0..=1e3)?.unwrap_or(plain.intensity),
        radius: table.number("radius", 0.0..=4.0)?.unwrap_or(plain.radius),
    })
}
