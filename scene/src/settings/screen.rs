//! The tables of the screen-space, volumetric and traced effects.

use shared_math::fog::FogMethod;

use super::document::Problem;
use super::reader::Table;
use super::tables::{LENGTH, PLACE, STRENGTH, UNIT};

/// One that is absent, disabled or at zero is `None`.
#[derive(Clone, Debug)]
pub struct ScreenSettings {
    pub ssao: Option<Search>,
    pub ssgi: Option<Search>,
    pub ssr: Option<Search>,
    pub ray_reflections: Option<Search>,
    pub fog: Option<FogSettings>,
}

/// An effect that looks around each pixel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Search {
    pub intensity: f64,
    pub distance: f64,
    pub max_roughness: f64,
    pub rays: u32,
    pub hardware: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FogSettings {
    pub density: f64,
    pub color: [f64; 3],
    pub height_falloff: f64,
    pub height: f64,
    pub phase_g: f64,
    pub ambient: f64,
    pub max_distance: f64,
    pub method: FogMethod,
}

impl ScreenSettings {
    /// `root` is the whole scene.
    pub(super) fn read(root: &mut Table) -> Result<Self, Problem> {
        let mut search =
            |key, read: fn(&mut Table) -> _| Ok(root.optional(key, read)?.filter(|it: &Search| it.intensity > 0.0));
        Ok(Self {
            ssao: search("ssao", ssao)?,
            ssgi: search("ssgi", ssgi)?,
            ssr: search("ssr", reflections)?,
            ray_reflections: search("ray_reflections", |table| {
                Ok(Search { hardware: table.flag("hardware")?.unwrap_or(false), ..reflections(table)? })
            })?,
            fog: root.optional("fog", fog)?.filter(|fog| fog.density > 0.0),
        })
    }

    /// In the order of [`shared_math::g_buffer::effects`].
    pub fn searches(&self) -> [Option<Search>; 4] {
        [self.ssao, self.ssgi, self.ray_reflections, self.ssr]
    }
}

fn ssao(table: &mut Table) -> Result<Search, Problem> {
    Ok(Search {
        intensity: table.number("intensity", 0.0..=4.0)?.unwrap_or(1.0),
        distance: table.number("radius", LENGTH)?.unwrap_or(0.5),
        ..Search::default()
    })
}

fn ssgi(table: &mut Table) -> Result<Search, Problem> {
    Ok(Search {
        intensity: table.number("intensity", 0.0..=4.0)?.unwrap_or(0.5),
        distance: table.number("max_distance", LENGTH)?.unwrap_or(8.0),
        rays: table.whole("rays", 1.0..=64.0)?.unwrap_or(8),
        ..Search::default()
    })
}

fn reflections(table: &mut Table) -> Result<Search, Problem> {
    Ok(Search {
        intensity: table.number("intensity", UNIT)?.unwrap_or(0.7),
        distance: table.number("max_distance", LENGTH)?.unwrap_or(40.0),
        max_roughness: table.number("max_roughness", UNIT)?.unwrap_or(0.6),
        ..Search::default()
    })
}

fn fog(table: &mut Table) -> Result<FogSettings, Problem> {
    let methods = [("froxel", FogMethod::Froxel), ("march", FogMethod::March)];
    Ok(FogSettings {
        density: table.number("density", 0.0..=1e6)?.unwrap_or(0.05),
        color: table.numbers("color", STRENGTH)?.unwrap_or([0.7, 0.78, 0.85]),
        height_falloff: table.number("height_falloff", 0.0..=1e4)?.unwrap_or(0.2),
        height: table.number("height", PLACE)?.unwrap_or(0.0),
        phase_g: table.number("phase_g", -0.99..=0.99)?.unwrap_or(0.4),
        ambient: table.number("ambient", STRENGTH)?.unwrap_or(0.15),
        max_distance: table.number("max_distance", LENGTH)?.unwrap_or(200.0),
        method: table.choice("method", &methods)?.unwrap_or(FogMethod::Froxel),
    })
}
