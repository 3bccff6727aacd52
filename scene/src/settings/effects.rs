//! The tables of the screen-space and traced effects.

use shared_math::effects::ScreenEffect;
use shared_math::lighting::TRACED_ROUGHNESS;
use strum::VariantArray;

use super::document::Problem;
use super::reader::{LENGTH, Table, UNIT};

/// The keys of one [`ScreenEffect`].
#[derive(Clone, Copy, Debug)]
pub enum EffectSettings {
    EnvironmentShadows,
    Ssao { intensity: f64, radius: f64 },
    Ssgi { intensity: f64, max_distance: f64, rays: u32 },
    RayReflections { reflection: ReflectionSettings, hardware: bool },
    Ssr(ReflectionSettings),
}

#[derive(Clone, Copy, Debug)]
pub struct ReflectionSettings {
    pub intensity: f64,
    pub max_distance: f64,
    pub max_roughness: f64,
}

impl EffectSettings {
    /// Each effect that a scene has, in order, but for those that are disabled or have no intensity.
    pub(super) fn read_all(
        scene: &mut Table,
        has_environment_shadows: bool,
    ) -> Result<Vec<(ScreenEffect, Self)>, Problem> {
        let mut effects = Vec::new();
        for &effect in ScreenEffect::VARIANTS {
            let given = Self::read(effect, scene, has_environment_shadows)?;
            let settings = given.or(Self::of_environment_shadows(effect).filter(|_| has_environment_shadows));
            effects.extend(settings.filter(|settings| settings.intensity() > 0.0).map(|settings| (effect, settings)));
        }
        Ok(effects)
    }

    /// What `environment.shadows` turns on. Its specular part is traced reflections.
    fn of_environment_shadows(effect: ScreenEffect) -> Option<Self> {
        let reflection = ReflectionSettings::OF_SHADOWS;
        match effect {
            ScreenEffect::EnvironmentShadows => Some(Self::EnvironmentShadows),
            ScreenEffect::RayReflections => Some(Self::RayReflections { reflection, hardware: false }),
            _ => None,
        }
    }

    fn read(effect: ScreenEffect, scene: &mut Table, has_environment_shadows: bool) -> Result<Option<Self>, Problem> {
        let name = effect.name();
        match effect {
            ScreenEffect::EnvironmentShadows => Ok(None),
            ScreenEffect::Ssao => scene.optional(name, |table| {
                Ok(Self::Ssao {
                    intensity: table.number("intensity", 0.0..=4.0)?.unwrap_or(1.0),
                    radius: table.number("radius", LENGTH)?.unwrap_or(0.5),
                })
            }),
            ScreenEffect::Ssgi => scene.optional(name, |table| {
                Ok(Self::Ssgi {
                    intensity: table.number("intensity", 0.0..=4.0)?.unwrap_or(0.5),
                    max_distance: table.number("max_distance", LENGTH)?.unwrap_or(8.0),
                    rays: table.whole("rays", 1.0..=64.0)?.unwrap_or(8),
                })
            }),
            ScreenEffect::RayReflections => scene.optional(name, |table| {
                let reflection =
                    if has_environment_shadows { ReflectionSettings::OF_SHADOWS } else { ReflectionSettings::DEFAULT }
                        .read(table)?;
                Ok(Self::RayReflections { reflection, hardware: table.flag("hardware")?.unwrap_or(false) })
            }),
            ScreenEffect::Ssr => scene.optional(name, |table| ReflectionSettings::DEFAULT.read(table).map(Self::Ssr)),
        }
    }

    fn intensity(self) -> f64 {
        match self {
            Self::EnvironmentShadows => 1.0,
            Self::Ssao { intensity, .. } | Self::Ssgi { intensity, .. } => intensity,
            Self::RayReflections { reflection, .. } | Self::Ssr(reflection) => reflection.intensity,
        }
    }
}

impl ReflectionSettings {
    const DEFAULT: Self = Self { intensity: 0.7, max_distance: 40.0, max_roughness: 0.6 };
    /// The defaults of traced reflections that are a part of the environment's shadows.
    const OF_SHADOWS: Self =
        Self { intensity: 1.0, max_distance: *LENGTH.end(), max_roughness: TRACED_ROUGHNESS as f64 };

    /// Reads a table, with these as its defaults.
    fn read(self, table: &mut Table) -> Result<Self, Problem> {
        Ok(Self {
            intensity: table.number("intensity", UNIT)?.unwrap_or(self.intensity),
            max_distance: table.number("max_distance", LENGTH)?.unwrap_or(self.max_distance),
            max_roughness: table.number("max_roughness", UNIT)?.unwrap_or(self.max_roughness),
        })
    }
}
