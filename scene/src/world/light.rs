//! A light as an application builds and edits it.

use std::f32::consts::FRAC_PI_2;

use assets::error::{Fault, invalid};
use assets::model;
use glam::{DVec3, Vec3};

use crate::settings::{LENGTH, LightSettings, PLACE, STRENGTH};

/// The shape of a [`Light`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// From infinitely far away.
    Directional,
    /// From its position, in all directions.
    Point,
    /// In a cone.
    Spot {
        /// The angle from its axis at which it starts to fade, in radians.
        inner_angle: f32,
        /// That at which it ends, up to a quarter turn.
        outer_angle: f32,
    },
    /// From a rectangle.
    Area {
        /// Its width and height.
        size: [f32; 2],
        /// Whether its back shines too.
        two_sided: bool,
    },
}

/// What a `[[light]]` table holds, in the same units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// See [`LightKind`].
    pub kind: LightKind,
    /// In the world.
    pub position: Vec3,
    /// The way that it shines.
    pub direction: Vec3,
    /// Linear.
    pub color: Vec3,
    /// It multiplies the colour.
    pub intensity: f32,
    /// The distance at which it has faded out, if any.
    pub range: Option<f32>,
    /// Whether it casts shadows.
    pub shadows: bool,
}

impl Light {
    /// A white one of intensity 1, at the origin and shining down. It casts shadows if it is directional.
    pub fn new(kind: LightKind) -> Self {
        let shadows = kind == LightKind::Directional;
        Self {
            kind,
            position: Vec3::ZERO,
            direction: Vec3::NEG_Y,
            color: Vec3::ONE,
            intensity: 1.0,
            range: None,
            shadows,
        }
    }

    pub(super) fn of(settings: &LightSettings) -> Self {
        let light = settings.light;
        let [inner_angle, outer_angle] = light.cone.map(|angle| angle as f32);
        let kind = match light.kind {
            model::LightKind::Directional => LightKind::Directional,
            model::LightKind::Point => LightKind::Point,
            model::LightKind::Spot => LightKind::Spot { inner_angle, outer_angle },
            model::LightKind::Area => {
                LightKind::Area { size: light.size.map(|side| side as f32), two_sided: light.two_sided }
            }
        };
        Self {
            kind,
            position: settings.position.as_vec3(),
            direction: settings.direction.as_vec3(),
            color: DVec3::from(light.color).as_vec3(),
            intensity: light.intensity as f32,
            range: (light.range > 0.0).then_some(light.range as f32),
            shadows: settings.shadows.unwrap_or(Self::new(kind).shadows),
        }
    }

    pub(super) fn settings(&self) -> Result<LightSettings, Fault> {
        let plain = model::Light {
            color: self.color.as_dvec3().into(),
            intensity: self.intensity.into(),
            range: self.range.unwrap_or(0.0).into(),
            ..model::Light::PLAIN
        };
        let light = match self.kind {
            LightKind::Directional => model::Light { kind: model::LightKind::Directional, range: 0.0, ..plain },
            LightKind::Point => plain,
            LightKind::Spot { inner_angle, outer_angle } => {
                let is_cone = (0.0..=outer_angle).contains(&inner_angle) && (1e-4..=FRAC_PI_2).contains(&outer_angle);
                require(is_cone, "`inner_angle` or `outer_angle`")?;
                model::Light { kind: model::LightKind::Spot, cone: [inner_angle, outer_angle].map(f64::from), ..plain }
            }
            LightKind::Area { size, two_sided } => {
                model::Light { kind: model::LightKind::Area, size: size.map(f64::from), two_sided, ..plain }
            }
        };
        let position = self.position.as_dvec3();
        let direction = self.direction.as_dvec3().normalize_or_zero();
        require(position.to_array().iter().all(|axis| PLACE.contains(axis)), "`position`")?;
        require(direction != DVec3::ZERO, "`direction`")?;
        require(light.color.iter().all(|channel| STRENGTH.contains(channel)), "`color`")?;
        require(STRENGTH.contains(&light.intensity), "`intensity`")?;
        require(self.range.is_none_or(|range| LENGTH.contains(&range.into())), "`range`")?;
        require(light.size.iter().all(|side| LENGTH.contains(side)), "`size`")?;
        Ok(LightSettings { light, position, direction, shadows: Some(self.shadows) })
    }
}

fn require(is_sound: bool, field: &str) -> Result<(), Fault> {
    is_sound
        .then_some(())
        .ok_or_else(|| invalid!("a light's {field} is NaN, or out of the range that a scene file allows"))
}
