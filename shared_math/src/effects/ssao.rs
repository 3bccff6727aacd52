//! Jimenez et al. 2016, "Practical Real-Time Strategies for Accurate Indirect Occlusion" (GTAO).

use lanes::elementary::{arctangent, cosine_of_turns, power, sine_of_turns};
use lanes::prelude::*;

use crate::g_buffer::GBuffer;
use crate::noise::{DITHER_LEVELS, dither, golden_fraction, index_in_block};
use crate::records::Records;
use crate::render_target::pixel_centre;

const SLICES: i32 = 3;
const STEPS: i32 = 6;

// These are not round, so that no decision falls where the two paths could round it differently.
/// Turns the slices away from the axes and diagonals, in steps of the noise.
const SLICE_PHASE: f32 = 0.37;
/// By how many pixel widths one neighbour must be closer in depth to be chosen over the other.
const TIE_BREAK: f32 = 0.013;
/// Pixels from the centre to the nearest tap.
const FIRST_STEP: f32 = 1.13;
/// The angle bias, as a sine. Occluders lower than this are ignored, so that rounding and facets cause no occlusion.
const LEAST_RISE: f32 = 0.03;

/// The settings of ambient occlusion.
#[derive(Clone, Copy, Value)]
pub struct Ssao<F: Real> {
    /// The exponent applied to the visibility.
    pub intensity: F,
    /// How far it looks, in metres.
    pub radius: F,
}

/// In x, a pixel's cosine-weighted visibility, for the [`Ssao`] at `row`.
#[kernel]
pub fn ssao<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let settings: Ssao<Uniform<F>> = records.get::<F, _>(row);
    let g_buffer = GBuffer::<F>::new(records);
    let position = g_buffer.at(x, y).position;
    when(position.z.greater(0.0), Vec4::all(1.0), || {
        let to_eye = g_buffer.to_eye(position);
        let radius = F::splat(settings.radius);
        let order = dither(x, y);
        let normal = face_normal(&g_buffer, position, [x, y]);
        let pixels = (radius / g_buffer.pixel_at(position.z)).at_most(F::splat(g_buffer.screen.centre.y));
        let search =
            HorizonSearch { g_buffer: &g_buffer, position, normal, to_eye, radius, pixels, centre: pixel_centre(x, y) };
        let sums = repeat(SLICES.into(), Vec2::all(0.0), |slice, sums| {
            let turns =
                (index_in_block(slice, order).to_real() + SLICE_PHASE) * (0.5 / (DITHER_LEVELS * SLICES) as f32);
            let heading = vec2(cosine_of_turns(turns), sine_of_turns(turns));
            sums + search.slice(heading, golden_fraction(order * SLICES + Int::splat(slice)))
        });
        let seen = (sums.x / sums.y.at_least(1e-6)).saturate();
        Vec4::all(power(seen, F::splat(settings.intensity)))
    })
}

/// Reconstructs the geometric normal from depth, so that a normal map does not occlude itself. On each axis it uses the
/// neighbour that better continues the surface.
#[kernel]
fn face_normal<F: Real>(g_buffer: &GBuffer<'_, F>, position: Vec3<F>, [x, y]: [Int<F>; 2]) -> Vec3<F> {
    let own = g_buffer.at(x, y).normal;
    let [across, down] = each(|axis| {
        let [before, after] = each(|side| {
            let step = 2 * side as i32 - 1;
            g_buffer.at(x + step * (1 - axis as i32), y + step * axis as i32).position
        });
        let sides = [position - before, after - position];
        let pixel = g_buffer.pixel_at(position.z);
        let [first, second] = each(|side| {
            let is_there =
                [before, after][side].z.greater(0.0) & sides[side].dot(sides[side]).greater(pixel * pixel * 0.01);
            is_there.select(own.dot(sides[side]).abs(), F::from(1e30))
        });
        let chosen = (first + pixel * TIE_BREAK).less(second).select(sides[0], sides[1]);
        // If both neighbours are on other surfaces, fall back to the shading normal.
        first.at_most(second).less(pixel * 8.0).select(chosen * pixel.inverse(), Vec3::all(0.0))
    });
    down.cross(across).normalized_or(own)
}

struct HorizonSearch<'a, 'b, F: Real> {
    g_buffer: &'a GBuffer<'b, F>,
    position: Vec3<F>,
    normal: Vec3<F>,
    to_eye: Vec3<F>,
    radius: F,
    /// The radius on screen.
    pixels: F,
    centre: Vec2<F>,
}

impl<F: Real> HorizonSearch<'_, '_, F> {
    /// The visibility integral of one slice, with occluders and without. Their ratio is 1 on an open surface however
    /// few slices there are.
    #[kernel]
    fn slice(&self, heading: Vec2<F>, jitter: F) -> Vec2<F> {
        let sideways = vec3(heading.x, heading.y, F::from(0.0));
        let sideways = (sideways - self.to_eye * sideways.dot(self.to_eye)).normalized();
        let tilt = vec2(self.normal.dot(self.to_eye).at_least(1e-3), self.normal.dot(sideways));
        let length = tilt.dot(tilt).sqrt();
        let cosine = tilt.x / length;
        let sine = tilt.y / length;
        let sums = repeat(2.into(), Vec2::all(0.0), |side, sums| {
            let sign = F::splat(side.to_real() * 2.0 - 1.0);
            let tilt = vec2(cosine, sine * sign);
            let open = -sine * sign;
            sums + vec2(arc(self.horizon(heading * sign, jitter, open), tilt), arc(open, tilt))
        });
        sums * length
    }

    /// The cosine of the horizon angle along `heading`, measured from the view vector. `open` is its unoccluded value.
    #[kernel]
    fn horizon(&self, heading: Vec2<F>, jitter: F, open: F) -> F {
        repeat(STEPS.into(), open, |step, highest| {
            let progress = (F::splat(step.to_real()) + jitter) * (1.0 / STEPS as f32);
            let place = self.centre + heading * (progress * (progress * 0.6 + 0.4) * self.pixels + FIRST_STEP);
            let other = self.g_buffer.under(place).position;
            let offset = other - self.position;
            let distance = offset.dot(offset).sqrt().at_least(1e-30);
            let nearness = (F::from(4.0) - distance * 4.0 / self.radius).saturate();
            let direction = offset * distance.inverse();
            let rise = (direction.dot(self.normal) * (1.0 / LEAST_RISE) - 1.0).saturate();
            highest.at_least(open.mix(direction.dot(self.to_eye), other.z.greater(0.0).then_real(nearness * rise)))
        })
    }
}

/// Four times GTAO's inner integral, from the view vector to one horizon. `horizon` is that angle's cosine, and `tilt`
/// is the cosine and sine of the projected normal's angle.
#[kernel(named)]
fn arc<F: Real>(horizon: F, tilt: Vec2<F>) -> F {
    let sine_squared = horizon.squared().complement().saturate();
    let sine = sine_squared.sqrt();
    (tilt.x * sine_squared + tilt.y * (arctangent(sine, horizon) - sine * horizon)) * 2.0
}
