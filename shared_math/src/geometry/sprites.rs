//! Computing the quads of particles and of `[[line]]`s. They are blended, unlit meshes to every later stage.
//!
//! Each quad is four vertices of three rows: (position, u), (normal, v) and colour.

use lanes::elementary::{cosine_of_turns, inverse_root, reciprocal, sine_of_turns};
use lanes::prelude::*;

use super::project::project;
use crate::noise::random;
use crate::records::Records;

/// Rows in a vertex.
pub const SPRITE_STRIDE: usize = 3;
/// How many pixels a line's quad reaches beyond its width, so that it covers every sample of a pixel that it tints.
const MARGIN: f32 = 1.25;

/// A source of particles at one moment. Positions are relative to it.
#[derive(Clone, Copy, Value)]
pub struct Emitter<F: Real> {
    /// An orthonormal basis whose third axis is the direction of emission.
    pub axes: [Vec3<F>; 3],
    /// One minus the cosine of the widest angle to the direction.
    pub spread: F,
    /// The minimum and maximum initial speed.
    pub speed: Vec2<F>,
    /// The minimum and maximum lifetime.
    pub lifetime: Vec2<F>,
    /// The width at birth and at death.
    pub size: Vec2<F>,
    /// The colour at birth and at death.
    pub colors: [Vec4<F>; 2],
    /// The acceleration.
    pub gravity: Vec3<F>,
    /// The time between two births.
    pub interval: F,
    /// The camera's unit vectors to the right and upwards.
    pub facing: [Vec3<F>; 2],
    /// The age of the newest particle.
    pub newest_age: F,
    /// How many were born before that one, wrapped to 32 bits.
    pub newest: Int<F>,
    /// Chooses the random numbers.
    pub seed: Int<F>,
    /// How many of the quads have been born yet.
    pub born: Int<F>,
    /// How many quads there are.
    pub count: Int<F>,
}

/// Where a body is after `age`, if it left the origin with `velocity`.
#[kernel(exact)]
pub fn ballistic<F: Real>(velocity: Vec3<F>, gravity: Vec3<F>, age: F) -> Vec3<F> {
    (velocity + gravity * (age * 0.5)) * age
}

/// Writes the quad of the particle that is `index` births older than the newest of the [`Emitter`] at `row`.
#[kernel(exact)]
pub fn emit<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, target: Target<'_, F>, index: Int<F>) {
    let emitter: Emitter<F> = read(records.buffer, Int::splat(row));
    let [drop, turn, pace, span]: [F; 4] =
        each(|draw| random(emitter.seed, (emitter.newest - index) * 4 + draw as i32));
    // A uniform cosine gives a uniform distribution over the cone's solid angle.
    let drop = drop * emitter.spread;
    let sine_squared = drop * (F::from(2.0) - drop);
    let sine = sine_squared * inverse_root(sine_squared);
    let [across, along, forward] = emitter.axes;
    let heading = (across * cosine_of_turns(turn) + along * sine_of_turns(turn)) * sine + forward * drop.complement();
    let age = emitter.newest_age + index.to_real() * emitter.interval;
    let life = age * reciprocal(emitter.lifetime.x.mix(emitter.lifetime.y, span));
    let is_alive = index.less(emitter.born) & life.less(1.0);
    let centre = ballistic(heading * emitter.speed.x.mix(emitter.speed.y, pace), emitter.gravity, age);
    let (centre, radius) = is_alive.select((centre, emitter.size.x.mix(emitter.size.y, life) * 0.5), Value::zeroed());
    let [right, up] = emitter.facing;
    let color = emitter.colors[0].mix(emitter.colors[1], life.saturate());
    let quad: [[Vec4<F>; SPRITE_STRIDE]; 4] = each(|corner| {
        let u = (corner / 2) as f32;
        let v = (corner % 2) as f32;
        let position = centre + (right * F::from(2.0 * u - 1.0) + up * F::from(1.0 - 2.0 * v)) * radius;
        [position.extend(u), right.cross(up).extend(v), color]
    });
    write(target, index.less(emitter.count), index * (16 * SPRITE_STRIDE as i32), quad);
}

/// The header of a list of lines to widen. `count` [`Stroke`]s follow it.
#[derive(Clone, Copy, Value)]
pub struct Strokes<F: Real> {
    /// A pixel's sides to the right and upwards, over its height.
    pub facing: [Vec3<F>; 2],
    /// The height of a pixel where w is 1.
    pub pixel: F,
    /// How many there are.
    pub count: Int<F>,
}

/// One line.
#[derive(Clone, Copy, Value)]
pub struct Stroke<F: Real> {
    /// Relative to the camera.
    pub ends: [Vec3<F>; 2],
    /// In pixels.
    pub width: F,
    /// Linear, with straight alpha.
    pub color: Vec4<F>,
}

/// Writes the quad of line `index` of the [`Strokes`] at `row`.
///
/// A vertex's u is its distance from the middle in pixels, times w, and its v is w: their ratio is then linear on
/// screen. Its normal's x is the width.
#[kernel(exact)]
pub fn stroke<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, target: Target<'_, F>, index: Int<F>) {
    let all: Strokes<F> = read(records.buffer, Int::splat(row));
    let camera = records.camera::<F>();
    let line: Stroke<F> = read(records.buffer, Int::splat(row + Strokes::<F>::ROWS) + index * Stroke::<F>::ROWS);
    let radius = line.width * 0.5 + MARGIN;
    // Depth bias: move the line towards the camera, so that it does not sink into a surface that it lies on.
    let pull = (radius * all.pixel * 2.0).at_most(0.5);
    let ends: [Vec3<F>; 2] = each(|end| {
        line.ends[end] - when_uniform(camera.perspective, Vec3::splat(camera.forward), || line.ends[end]) * pull
    });
    let [a, b] = each(|end| project(camera.projection, ends[end]));
    let heading = vec2(b.x, b.y) * a.w - vec2(a.x, a.y) * b.w;
    let heading = heading * reciprocal(heading.x.abs().at_least(heading.y.abs()));
    let across = (all.facing[0] * heading.y + all.facing[1] * heading.x) * inverse_root(heading.dot(heading));
    let quad: [[Vec4<F>; SPRITE_STRIDE]; 4] = each(|corner| {
        let w = [a.w, b.w][corner / 2];
        let offset = if corner % 2 == 0 { radius * w } else { -radius * w };
        let position = ends[corner / 2] + across * (offset * all.pixel);
        [position.extend(offset), vec4(line.width, F::from(0.0), F::from(0.0), w), line.color]
    });
    write(target, index.less(all.count), index * (16 * SPRITE_STRIDE as i32), quad);
}

/// The share of a pixel that a [`stroke`] covers, from its interpolated attributes.
#[kernel]
pub fn stroke_coverage<F: Real>(uv: Vec2<F>, normal: Vec3<F>) -> F {
    let distance = uv.x.abs() / uv.y.at_least(1e-30);
    let width = normal.x;
    (width * 0.5 + 0.5 - distance).at_most(width).saturate()
}
