//! Screen-space ray marching, against one G-buffer of the faces that are seen and one of those that face away.
//!
//! Each pixel on the way stands for a plane. Where the ray crosses that within a step, Newton's method finds the surface.
//! So a hit is exact wherever the steps fall, unless they leap over a thin part altogether.

use lanes::prelude::*;

use crate::g_buffer::GBuffer;

/// The quality settings of a ray march.
#[derive(Clone, Copy, Value)]
pub struct MarchSettings<F: Real> {
    /// Steps along the ray, which grow with the distance.
    pub steps: Int<F>,
    /// The first step's place, in 0..=1.
    pub jitter: F,
    /// How far the ray goes.
    pub max_distance: F,
    /// How far a hit may be from a surface, as a share of its distance, besides `NEAR_ENOUGH`.
    pub cone: F,
}

/// In pixels.
const NEAR_ENOUGH: f32 = 0.5;
/// The most depth, as a share of its own, that a pixel's plane stands for. At an outline that is seen edge on.
const DEEPEST_PLANE: f32 = 0.03;
/// A face that faces away belongs to the same body as the one that is seen, up to this multiple of its depth.
const THICKEST: f32 = 1.25;
const REFINEMENTS: i32 = 6;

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

/// A ray in view space.
#[derive(Clone, Copy)]
struct ViewRay<F: Real> {
    origin: Vec3<F>,
    direction: Vec3<F>,
    settings: MarchSettings<F>,
}

/// A pixel's plane, as a ray meets it.
#[derive(Clone, Copy, Value)]
struct Plane<F: Real> {
    /// The height of the ray's origin over it, and how much that falls with each metre.
    height: F,
    descent: F,
    /// 0 where the pixel holds nothing.
    depth: F,
    /// Where it was looked up.
    place: Vec2<F>,
}

impl<F: Real> Plane<F> {
    #[kernel]
    fn height_at(self, distance: F) -> F {
        self.height - self.descent * distance
    }

    /// A ray leaves its own surface from the front, so it cannot land there.
    #[kernel]
    fn faces_ray(self) -> Mask<F> {
        self.depth.greater(0.0) & self.descent.greater(1e-3)
    }
}

/// The state of Newton's method.
#[derive(Clone, Copy, Value)]
struct Search<F: Real> {
    hit: MarchHit<F>,
    known: Plane<F>,
    /// How far from there it looks towards its next guess. That halves each time that it lands off the surface.
    reach: F,
    round: Int<F>,
}

impl<F: Real> ViewRay<F> {
    /// `side` is 1 for the faces that are seen, and -1 for the others.
    #[kernel]
    fn plane(self, g_buffer: &GBuffer<'_, F>, side: f32, active: Mask<F>, place: Vec2<F>) -> Plane<F> {
        // Most of the time goes to cache misses, so idle lanes all read one pixel.
        let seen = g_buffer.under(active.select(place, Vec2::all(0.0)));
        Plane {
            height: seen.normal.dot(self.origin - seen.position) * side,
            descent: seen.normal.dot(self.direction) * -side,
            depth: seen.position.z,
            place,
        }
    }

    /// The hit near a plane, if the ray crosses that within a `span` of distances.
    #[kernel]
    fn hit(self, g_buffer: &GBuffer<'_, F>, side: f32, active: Mask<F>, plane: Plane<F>, span: Vec2<F>) -> MarchHit<F> {
        let slack = g_buffer.pixel_at(plane.depth) * NEAR_ENOUGH;
        let is_crossed =
            plane.faces_ray() & plane.height_at(span.x).greater(-slack) & plane.height_at(span.y).less(0.0);
        let Search { hit, .. } = repeat_while(
            Search { known: plane, reach: F::from(1.0), ..Search::zeroed() },
            |search| active & is_crossed & !search.hit.found & search.round.less(REFINEMENTS),
            |Search { known, reach, round, .. }, active| {
                let distance = (known.height / known.descent).within(0.0, self.settings.max_distance);
                let point = self.origin + self.direction * distance;
                let place = g_buffer.project(point);
                let next = self.plane(g_buffer, side, active, known.place.mix(place, reach));
                let allowed = distance * self.settings.cone;
                let is_near =
                    |plane: Plane<F>| (point.z - plane.depth).abs().less(plane.depth * DEEPEST_PLANE + allowed);
                let is_on_next =
                    next.faces_ray() & is_near(next) & next.height_at(distance).abs().less(slack + allowed);
                let is_within = |plane: Plane<F>, pixels: f32| {
                    let apart = (plane.place.map(|axis| axis.floor() + 0.5) - place).map(|axis| axis.abs());
                    apart.x.at_least(apart.y).less(pixels)
                };
                let is_on_next = is_on_next & is_within(next, 0.51);
                // At the foot of a wall, the floor's pixel holds the last bit of it.
                let is_at_foot = next.depth.greater(0.0) & is_near(next) & is_near(known) & is_within(known, 1.5);
                let place = is_on_next.select(next.place, known.place);
                let is_better = next.faces_ray() & (next.depth - known.depth).abs().less(known.depth * 0.25);
                let (known, reach) = is_better.select((next, F::from(1.0)), (known, reach * 0.5));
                Search {
                    hit: MarchHit { found: is_on_next | (is_at_foot & !is_better), place, distance },
                    known,
                    reach,
                    round: round + 1,
                }
            },
        );
        hit
    }
}

/// Follows a unit `direction` from `origin`. `layers` are the faces that are seen, and those that face away.
#[kernel]
pub fn march<F: Real>(
    [front, back]: [&GBuffer<'_, F>; 2],
    active: Mask<F>,
    [origin, direction]: [Vec3<F>; 2],
    settings: MarchSettings<F>,
) -> MarchHit<F> {
    // A ray towards the camera stops at 3% of its starting depth, so that its end can be projected.
    let max_distance = settings.max_distance.at_most(origin.z * 0.97 / (-direction.z).at_least(1e-9));
    let ray = ViewRay { origin, direction, settings: MarchSettings { max_distance, ..settings } };
    let end = origin + direction * max_distance;
    let start = front.project(origin);
    let travel = front.project(end) - start;
    let [across, down]: [F; 2] = each(|axis| {
        let start = start.to_array()[axis];
        let travel = travel.to_array()[axis];
        let room = travel.greater(0.0).select(F::splat(front.screen.centre.to_array()[axis]) * 2.0 - start, start);
        room / travel.abs().at_least(1e-9)
    });
    // The steps are shares of the way on screen. The first is a pixel away, clear of the ray's own.
    let first = travel.dot(travel).sqrt().at_least(1e-9).inverse();
    let last = across.at_most(down).at_most(1.0);
    let shrink = front.pixel_at(origin.z) / front.pixel_at(end.z);
    let per_step = settings.steps.to_real().inverse();
    let step_at = |step: Int<F>| {
        let progress = ((step.to_real() + settings.jitter) * per_step).saturate();
        let share = first.mix(last, progress * (progress * 0.6 + 0.4));
        vec2(share, max_distance * share * shrink / F::from(1.0).mix(shrink, share))
    };
    let (.., hit) = repeat_while(
        (Int::from(0), F::from(0.0), step_at(Int::from(-1)), MarchHit::zeroed()),
        |(step, _, _, hit)| active & first.less(last) & step.less_eq(settings.steps) & !hit.found,
        |(step, before, here, _), active| {
            let next = step_at(step);
            let span = vec2(before, next.y);
            let place = start + travel * here.x;
            let plane = ray.plane(front, 1.0, active, place);
            let hit = ray.hit(front, 1.0, active, plane, span);
            let is_hidden = active & !hit.found & plane.depth.greater(0.0) & plane.height_at(here.y).less(0.0);
            let hit = when(is_hidden, hit, || {
                let behind = ray.plane(back, -1.0, is_hidden, place);
                let hit = ray.hit(back, -1.0, is_hidden, behind, span);
                // It has come in between the two at an outline, where neither has a pixel.
                let depth = origin.z + direction.z * here.y;
                let is_inside = plane.faces_ray()
                    & depth.greater(plane.depth)
                    & depth.less(behind.depth)
                    & behind.depth.less(plane.depth * THICKEST);
                (is_inside & !hit.found).select(MarchHit { found: true.into(), place, distance: here.y }, hit)
            });
            (step + 1, here.y, next, hit)
        },
    );
    hit
}
