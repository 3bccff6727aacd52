//! Bilinear filtering of tables and maps.

use lanes::prelude::*;

/// Blends the four texels at two `columns` of two scanlines. `rows` holds the index at which each scanline starts.
#[kernel]
pub fn bilinear<F: Real>(texels: Buffer<'_, F>, columns: [Int<F>; 2], rows: [Int<F>; 2], fraction: Vec2<F>) -> Vec3<F> {
    let [top, bottom] = each(|row| {
        let [x, y, z] = F::mixed_rows(texels, rows[row] + columns[0], rows[row] + columns[1], fraction.x);
        vec3(x, y, z)
    });
    top.mix(bottom, fraction.y)
}

/// Mixes the top left, top right, bottom left and bottom right values.
#[kernel]
pub fn mix_corners<F: Real>(corners: [Vec4<F>; 4], blend: Vec2<F>) -> Vec4<F> {
    corners[0].mix(corners[1], blend.x).mix(corners[2].mix(corners[3], blend.x), blend.y)
}
