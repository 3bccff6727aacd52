//! Screen-space ray marching against the G-buffer's depth.

use lanes::prelude::*;

use crate::g_buffer::GBuffer;

/// The quality settings of a ray march.
#[derive(Clone, Copy)]
pub struct MarchSettings {
    /// Steps along the ray, which grow with the distance.
    pub steps: i32,
    /// Bisections that refine the step which crosses a surface.
    pub halvings: i32,
    /// How thick a surface is taken to be, as a share of its depth.
    pub thickness: f32,
}

/// Where a ray ends.
#[derive(Clone, Copy, Value)]
pub struct MarchHit<F: Real> {
    /// Whether it hit anything.
    pub found: Mask<F>,
    /// The hit's position in pixels.
    pub place: Vec2<F>,
    /// The hit's distance from the ray's origin.
    pub distance: F,
}

/// A ray on screen, where depth over w, and 1 over w, are linear.
struct ScreenRay<'a, 'b, F: Real> {
    g_buffer: &'a GBuffer<'b, F>,
    ends: [Vec4<F>; 2],
}

impl<F: Real> ScreenRay<'_, '_, F> {
    #[kernel]
    fn depth(&self, t: F) -> F {
        self.ends[0].z.mix(self.ends[1].z, t) / self.ends[0].w.mix(self.ends[1].w, t)
    }

    /// The ray's pixel position at `t`, its depth there, and how far that is behind the G-buffer's depth.
    #[kernel]
    fn at(&self, t: F) -> (Vec2<F>, F, F) {
        let Vec4 { x, y, .. } = self.ends[0].mix(self.ends[1], t);
        let depth = self.depth(t);
        let surface = self.g_buffer.at(x.floor().to_int(), y.floor().to_int()).position.z;
        (vec2(x, y), depth, surface.greater(0.0).select(depth - surface, F::from(-1.0)))
    }

    /// Bisects a step that starts in front of the G-buffer's depth and ends behind it.
    #[kernel]
    fn narrowed(&self, step: Vec2<F>, halvings: i32) -> Vec2<F> {
        repeat(halvings.into(), step, |_, step| {
            let middle = (step.x + step.y) * 0.5;
            self.at(middle).2.greater(0.0).select(vec2(step.x, middle), vec2(middle, step.y))
        })
    }
}

/// Follows a unit `direction` from `origin` for at most `max_distance`. `jitter`, in 0..=1, places the first step.
#[kernel]
pub fn march<F: Real>(
    g_buffer: &GBuffer<'_, F>,
    active: Mask<F>,
    [origin, direction]: [Vec3<F>; 2],
    [max_distance, jitter]: [F; 2],
    settings: MarchSettings,
) -> MarchHit<F> {
    // A ray towards the camera stops at 3% of its starting depth, so that its end can be projected.
    let max_distance = max_distance.at_most(origin.z * 0.97 / (-direction.z).at_least(1e-9));
    let ends: [Vec4<F>; 2] = each(|end| {
        let point = origin + direction * (max_distance * end as f32);
        let place = g_buffer.project(point);
        let weight = g_buffer.pixel_at(origin.z) / g_buffer.pixel_at(point.z);
        vec4(place.x, place.y, point.z * weight, weight)
    });
    let start = vec2(ends[0].x, ends[0].y);
    let travel = vec2(ends[1].x - ends[0].x, ends[1].y - ends[0].y);
    let [across, down]: [F; 2] = each(|axis| {
        let start = start.to_array()[axis];
        let travel = travel.to_array()[axis];
        let room = travel.greater(0.0).select(F::splat(g_buffer.screen.centre.to_array()[axis]) * 2.0 - start, start);
        room / travel.abs().at_least(1e-9)
    });
    // Start a little over a pixel away, clear of the ray's own pixel.
    let first = F::from(1.37) / travel.dot(travel).sqrt().at_least(1e-9);
    let last = across.at_most(down).at_most(1.0);
    let track = ScreenRay { g_buffer, ends };
    let begin = (Int::from(0), F::from(0.0), Mask::from(true), MarchHit::zeroed());
    let (.., hit) = repeat_while(
        begin,
        |(step, _, _, hit)| active & first.less(last) & step.less(settings.steps) & !hit.found,
        |(step, before, was_in_front, hit), active| {
            let progress = (step.to_real() + jitter) * (1.0 / settings.steps as f32);
            let t = first.mix(last, progress * (progress * 0.6 + 0.4));
            let (_, depth, behind) = track.at(t);
            let is_near = behind.less((depth - track.depth(before)).abs() + depth * settings.thickness);
            let hit = when(active & behind.greater(0.0) & (was_in_front | is_near), hit, || {
                let step = track.narrowed(vec2(before, t), settings.halvings);
                let (place, depth, behind) = track.at(step.y);
                let seen = g_buffer.at(place.x.floor().to_int(), place.y.floor().to_int());
                let is_within = behind.less((depth - track.depth(step.x)).abs() + depth * settings.thickness);
                let offset = seen.position - origin;
                // A ray leaves its own surface from the front, so it cannot land there.
                let found = is_within & seen.normal.dot(direction).less(-1e-3);
                MarchHit { found, place, distance: offset.dot(offset).sqrt() }
            });
            (step + 1, t, behind.less_eq(0.0), hit)
        },
    );
    hit
}
