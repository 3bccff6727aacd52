//! One bounce of diffuse light, gathered from the lit picture.

use lanes::prelude::*;

use super::march::{MarchSettings, march};
use crate::g_buffer::{GBuffer, around, fade_out};
use crate::noise::{DITHER_LEVELS, dither, golden_fraction, index_in_block};
use crate::records::Records;
use crate::sampling::cosine_weighted;

const STEPS: i32 = 8;
/// The width of the cone that a ray represents, as a fraction of its length.
const CONE: f32 = 0.1;

/// The settings of bounce light.
#[derive(Clone, Copy, Value)]
pub struct Ssgi<F: Real> {
    /// What the light is multiplied by.
    pub intensity: F,
    /// How far a ray goes.
    pub max_distance: F,
    /// How many rays a pixel has.
    pub rays: Int<F>,
    /// The lit picture of the opaque surfaces.
    pub lit: BufferHandle<F>,
    /// The G-buffer of the faces that face away.
    pub backs: BufferHandle<F>,
}

/// The mean radiance along a pixel's cosine-weighted rays, for the [`Ssgi`] at `row`.
#[kernel]
pub fn ssgi<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let settings: Ssgi<Uniform<F>> = records.get::<F, _>(row);
    let g_buffer = GBuffer::<F>::new(records);
    let own = g_buffer.at(x, y);
    let backs = g_buffer.other(records, settings.backs);
    let lit = g_buffer.target(records, settings.lit);
    let order = dither(x, y);
    let active = own.position.z.greater(0.0);
    let max_distance = F::splat(settings.max_distance);
    let share = F::splat(settings.rays.to_real().inverse());
    let exposure = F::splat(records.header::<F>().exposure);
    when(active, Vec4::all(0.0), || {
        let sum = repeat(settings.rays, Vec3::all(0.0), |ray, sum| {
            let index = index_in_block(ray, order);
            let spread = (index.to_real() + 0.5) * share * (1.0 / DITHER_LEVELS as f32);
            let local = cosine_weighted(vec2(spread, golden_fraction(index)));
            let jitter = golden_fraction(index * 7 + 3);
            let steps = MarchSettings { steps: STEPS.into(), jitter, max_distance, cone: F::from(0.25 * CONE) };
            let hit = march([&g_buffer, &backs], active, [own.position, around(own.normal, local)], steps);
            when(hit.found, sum, || {
                let spread = hit.distance * CONE / g_buffer.pixel_at(own.position.z);
                let [before, color, after] = each(|tap| {
                    let place = hit.place + Vec2::all(spread * (tap as f32 - 1.0));
                    lit.under(place).0.xyz()
                });
                // Clamp fireflies: a bright spot far smaller than the cone would leave a blotch wherever a ray hit it.
                let most = before.greatest().at_least(after.greatest()).at_least(exposure.inverse());
                let held = (most / color.greatest().at_least(1e-30)).at_most(1.0);
                sum + color * (held * fade_out(hit.distance, max_distance))
            })
        });
        (sum * (share * F::splat(settings.intensity))).extend(0.0)
    })
}
