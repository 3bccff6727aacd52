//! The fill rule and clipping: triangles that share edges cover each sample exactly once.

use lanes::prelude::*;
use proptest::prelude::*;
use shared_math::geometry::clip::fold_pieces;
use shared_math::geometry::raster::{Corner, GUARD_BAND, edges_from, inside, measure_triangle, set_up_triangle};
use shared_math::records::{DrawFlags, Rect, View};

const SIDE: i32 = 24;

fn view() -> View<f32> {
    let pixels = Rect { left: (-9999).into(), top: (-9999).into(), right: 9999.into(), bottom: 9999.into() };
    View { pixels, sample_range: [0, 15].map(Int::from), ..View::zeroed() }
}

/// Adds one to every subpixel near the origin that the triangle covers.
fn cover(counts: &mut [u32], corners: [Corner<f32>; 3]) {
    let flags = Flags::from(DrawFlags::DOUBLE_SIDED);
    let extent = measure_triangle(view(), flags, corners);
    if extent.visible.get() {
        let edges =
            edges_from::<f32>(set_up_triangle(flags, corners, extent.area, 0.into()).corners(), 0.into(), 0.into());
        for (index, count) in (0..).zip(counts) {
            *count += u32::from(inside(edges.map(|edge| edge.at(index % SIDE, index / SIDE))).get());
        }
    }
}

proptest! {
    /// Rims far away make edge functions that do not fit in 32 bits; near ones put many samples exactly on edges.
    #[test]
    fn a_fan_covers_each_sample_once(hub in [0..SIDE, 0..SIDE], reach in prop_oneof![SIDE..40, 40..GUARD_BAND], slides in [-1.0..1.0, -1.0..1.0, -1.0..1.0, -1.0..1.0]) {
        let [top, right, bottom, left] = slides.map(|slide: f64| (slide * f64::from(reach)) as i32);
        let rim = [[-reach, -reach], [top, -reach], [reach, -reach], [reach, right], [reach, reach], [bottom, reach], [-reach, reach], [-reach, left]];
        let mut counts = [0; (SIDE * SIDE) as usize];
        for side in 0..rim.len() {
            let mut triangle = [hub, rim[side], rim[(side + 1) % rim.len()]];
            triangle.rotate_left(side % 3);
            triangle.swap(0, side % 2);
            cover(&mut counts, triangle.map(|[x, y]| Corner { x: x.into(), y: y.into(), depth: 0.5 }));
        }
        prop_assert!(counts.iter().all(|&count| count == 1), "{counts:?}");
    }

    /// A slanted square that passes behind the eye and far beyond the guard band, cut into four around a hub in view.
    #[test]
    fn clipped_neighbours_leave_no_crack(hub in [0.0_f32..24.0, 0.0_f32..24.0], size in 1e5_f32..1e7, tilt in -3e-5_f32..3e-5, turn in 0.1_f32..1.0) {
        let point = |x: f32, y: f32| vec4(x, y, 0.01, 1.0 + tilt * y);
        let rim = [point(size, size * turn), point(-size * turn, size), point(-size, -size * turn), point(size * turn, -size)];
        let mut counts = [0; (SIDE * SIDE) as usize];
        for side in 0..4 {
            let corners = [point(hub[0], hub[1]), rim[side], rim[(side + 1) % 4]];
            fold_pieces::<f32, ()>(view(), DrawFlags::DOUBLE_SIDED.into(), corners, (), |(), piece, _| cover(&mut counts, piece));
        }
        prop_assert!(counts.iter().all(|&count| count == 1), "{counts:?}");
    }
}
