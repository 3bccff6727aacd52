//! A pixel's arbitrary output variables (AOVs): data about the one surface that it sees.

use lanes::prelude::*;

use crate::geometry::hit::RasterHit;
use crate::geometry::raster::{SUBPIXELS, sample_offsets};
use crate::material::Materials;
use crate::material::surface::position_and_normal;
use crate::overlay::{Overlay, with_text};
use crate::records::{DepthProjection, NO_TRIANGLE};
use crate::tonemap::Display;

/// One pixel's AOVs. All but the depth are 0 where nothing is.
#[derive(Clone, Copy, Value)]
pub struct Aov<F: Real> {
    /// The distance along the view axis, under a [`DepthProjection`].
    pub depth: F,
    /// One more than the index of its draw.
    pub id: Int<F>,
    /// The unit normal for shading, in the world.
    pub normal: Vec3<F>,
}

/// Which depths a pass gives.
#[derive(Clone, Copy, Value)]
pub struct AovDepths<F: Real> {
    /// Those of surfaces, and of the background.
    pub projection: DepthProjection<F>,
    /// Text that is in front of all else, if any.
    pub overlay: Overlay<F>,
    /// The depth of that text.
    pub nearest: F,
}

/// The AOVs of the first of a pixel's samples that sees a triangle. `triangle_of` gives each sample's.
#[kernel]
pub fn aov_at<F: Real>(
    materials: &Materials<'_, F::Memory>,
    depths: AovDepths<Uniform<F>>,
    samples: usize,
    triangle_of: impl Fn(usize) -> Int<F>,
    [x, y]: [Int<F>; 2],
) -> Aov<F> {
    let (triangle, offset) = first_covered(samples, triangle_of);
    let is_surface = !triangle.equals(NO_TRIANGLE);
    let empty = Aov { depth: F::splat(depths.projection.background), ..Aov::zeroed() };
    let aov = when(is_surface, empty, || {
        let subpixel = vec2((x * SUBPIXELS).to_real(), (y * SUBPIXELS).to_real()) + offset;
        let hit = RasterHit { triangle: triangle.at_least(0), subpixel };
        let [position, normal] = position_and_normal(materials, is_surface, hit);
        let distance = position.dot(Vec3::splat(materials.records.camera::<F>().forward));
        Aov { depth: depths.projection.depth_at(distance), id: materials.geometry.draw_index(hit.triangle) + 1, normal }
    });
    when(Int::<F>::splat(depths.overlay.columns).greater(0), aov, || {
        let ink = with_text::<F>(&materials.textures, Display::Extended, depths.overlay, Vec4::zeroed(), [x, y]);
        Aov { depth: ink.w.greater(0.0).select(F::splat(depths.nearest), aov.depth), ..aov }
    })
}

/// That triangle, and a subpixel on it: the centre if it has the whole pixel.
#[kernel]
fn first_covered<F: Real>(samples: usize, triangle_of: impl Fn(usize) -> Int<F>) -> (Int<F>, Vec2<F>) {
    let centre = Vec2::all(SUBPIXELS as f32 / 2.0);
    let mut first = (triangle_of(0), centre);
    if samples == 1 {
        return first;
    }
    let mut is_whole = Mask::from(true);
    for (sample, &[across, down]) in sample_offsets(samples).iter().enumerate().rev() {
        let triangle = triangle_of(sample);
        is_whole = is_whole & triangle.equals(first.0);
        let offset = vec2(F::from(across as f32), F::from(down as f32));
        first = triangle.equals(NO_TRIANGLE).select(first, (triangle, offset));
    }
    (first.0, is_whole.select(centre, first.1))
}
