//! Taking the sun out of an environment, so that it can be a light with a sharp shadow.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::DVec3;
use lanes::color::luminance;
use lanes::prelude::*;

use super::{EnvironmentMap, texels};

/// The angle around the brightest spot within which a sun lies, with its glare.
const RADIUS_DEGREES: f64 = 3.0;
/// It has at least this share of all the light, and the ring around it at most this share of its own.
const LEAST_SHARE: f64 = 0.1;
const MOST_IN_RING: f64 = 0.3;

/// An environment in two parts, which add up to it.
#[derive(Debug)]
pub struct Sun {
    /// The unit vector to it, in the map's axes.
    pub direction: DVec3,
    /// On a surface that faces it.
    pub irradiance: DVec3,
    /// All else.
    pub sky: EnvironmentMap,
}

impl EnvironmentMap {
    /// Its sun, if it has one.
    pub fn sun(&self) -> Arc<Option<Sun>> {
        self.sun.get_or_prepare(|| self.find_sun())
    }

    fn find_sun(&self) -> Option<Sun> {
        let texels: &[[f32; 4]] = bytemuck::cast_slice(&self.map);
        let [width, height] = self.size.map(|side| side as usize);
        let solid_angles = Vec::from_iter((0..height).map(|row| texels::solid_angle([width, height], row)));
        let brightness = |index: usize| f64::from(luminance(Vec4::<f32>::from(texels[index]).xyz()));
        let power = |index: usize| brightness(index) * solid_angles[index / width];
        let direction = |index: usize| {
            DVec3::from(texels::direction([width, height], index % width, index / width).to_array().map(f64::from))
        };
        let peak = (0..texels.len()).max_by(|&a, &b| brightness(a).total_cmp(&brightness(b)))?;
        let total: f64 = (0..texels.len()).map(power).sum();

        let rows = (4.0 * RADIUS_DEGREES / 180.0 * height as f64) as usize + 1;
        let band = (peak / width).saturating_sub(rows) * width..(peak / width + rows + 1).min(height) * width;
        let around = |centre: DVec3, radii: f64| {
            let least = libm::cos((radii * RADIUS_DEGREES).to_radians());
            Vec::from_iter(band.clone().filter(|&index| direction(index).dot(centre) >= least))
        };
        // The brightest texel of a clipped sun may lie on its rim.
        let pulls =
            around(direction(peak), 2.0).into_iter().map(|index| direction(index) * power(index) * brightness(index));
        let centre = pulls.sum::<DVec3>().try_normalize()?;
        let within = |radii: f64| around(centre, radii);
        let disc = within(1.0);
        let [of_disc, with_ring] = [&disc, &within(2.0)].map(|texels| texels.iter().copied().map(power).sum::<f64>());
        let is_resolved = height as f64 >= 180.0 / RADIUS_DEGREES;
        if !is_resolved || of_disc <= LEAST_SHARE * total || with_ring - of_disc > MOST_IN_RING * of_disc {
            return None;
        }

        // The disc is left as bright as the ring, which has three times its area.
        let level = (with_ring - of_disc) / (3.0 * TAU * (1.0 - libm::cos(RADIUS_DEGREES.to_radians())));
        let mut sky = texels.to_vec();
        let mut pull = DVec3::ZERO;
        let mut irradiance = DVec3::ZERO;
        for index in disc.into_iter().filter(|&index| brightness(index) > level) {
            let kept = level / brightness(index);
            irradiance += DVec3::from_slice(&texels[index].map(f64::from)) * (1.0 - kept) * solid_angles[index / width];
            pull += direction(index) * power(index) * (1.0 - kept);
            sky[index][..3].iter_mut().for_each(|channel| *channel *= kept as f32);
        }
        let sky = Self::from_radiance(bytemuck::cast_slice(&sky).to_vec(), self.size);
        Some(Sun { direction: pull.try_normalize()?, irradiance, sky })
    }
}
