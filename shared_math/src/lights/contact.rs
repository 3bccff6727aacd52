//! Keeping light from leaking under a thin wall.
//!
//! Beside a wall's foot, PCF takes in texels from the floor on its lit side. There the wall's texels rise from the
//! receiver's plane, and a plane that is fitted to them says within a fraction of a texel on which side a point lies.

use lanes::prelude::*;

use super::Lights;

/// Texels in one line give 0, and any three others 1/3 or more.
const LEAST_DETERMINANT: f32 = 0.1;
/// The RMS distance from their plane, in texels across the map, up to which texels show one wall.
const FLAT_WITHIN: f32 = 0.1;

/// Sums over the texels that block a point, with their offsets from it and their heights above its plane.
#[derive(Clone, Copy, Value)]
struct Moments<F: Real> {
    count: F,
    /// Of (x, y, height).
    first: Vec3<F>,
    /// Of the squares of those.
    squares: Vec3<F>,
    /// Of (x y, x height, y height).
    products: Vec3<F>,
    lowest: F,
}

impl<F: Real> Moments<F> {
    #[kernel]
    fn with(self, texel: Vec3<F>) -> Self {
        let Vec3 { x, y, z } = texel;
        let added = Self {
            count: self.count + 1.0,
            first: self.first + texel,
            squares: self.squares + texel * texel,
            products: self.products + vec3(x * y, x * z, y * z),
            lowest: self.lowest.at_most(z),
        };
        z.greater(0.0).select(added, self)
    }
}

/// Whether the texels around a point, in the window of its PCF, show one plane that meets the receiver's and covers it.
#[kernel(stage)]
pub fn is_behind_wall<F: Real>(
    lights: &Lights<'_, F::Memory>,
    layer: Int<Uniform<F>>,
    at: Vec3<F>,
    slope: Vec2<F>,
) -> Mask<F> {
    let texels = lights.features.pcf + 1;
    let corner = vec2(at.x, at.y).map(|axis| (axis - lights.features.pcf as f32 * 0.5).floor());
    let none = Moments { lowest: F::from(1e30), ..Moments::zeroed() };
    let sums = repeat((texels as i32).into(), none, |row, mut sums| {
        let start = corner + vec2(F::from(0.5), F::splat(row.to_real() + 0.5)) - vec2(at.x, at.y);
        let mut casters = [F::from(0.0); 4];
        for column in 0..texels {
            let first = (column / 4 * 4).min(texels - 4);
            if column % 4 == 0 {
                let y = corner.y.to_int() + Int::splat(row);
                [casters] = F::spans::<1>(lights.shadow_maps, corner.x.to_int() + first as i32, y, layer);
            }
            let offset = vec2(start.x + column as f32, start.y);
            sums = sums.with(vec3(offset.x, offset.y, casters[column - first] - at.z - slope.dot(offset)));
        }
        sums
    });

    // Least squares, about the mean.
    let mean = sums.first * sums.count.at_least(1.0).inverse();
    let Vec3 { x: xx, y: yy, z: zz } = sums.squares - mean * sums.first;
    let Vec3 { x: xy, y: xz, z: yz } =
        sums.products - vec3(mean.x, mean.x, mean.y) * vec3(sums.first.y, sums.first.z, sums.first.z);
    let determinant = xx * yy - xy * xy;
    let rise = vec2(xz * yy - yz * xy, yz * xx - xz * xy) * determinant.at_least(LEAST_DETERMINANT).inverse();
    let steepness = rise.x.abs() + rise.y.abs();
    let is_flat = (zz - rise.dot(vec2(xz, yz))).less((steepness * FLAT_WITHIN).squared() * sums.count);
    let meets_receiver = sums.lowest.less(steepness * (1.0 + FLAT_WITHIN));
    let height = mean.z - rise.dot(vec2(mean.x, mean.y));
    determinant.greater(LEAST_DETERMINANT) & is_flat & meets_receiver & height.greater(0.0)
}
