//! Computing vertices before anything is drawn: morphing and skinning, and widening points and lines into quads.
//! The results are ordinary rigid meshes to every later stage.

use lanes::prelude::*;

use super::project::{project, transform_point};
use crate::records::Records;

/// One mesh's worth of vertices to compute. The record of its kind, a [`Pose`] or a [`Ribbon`], follows it.
#[derive(Clone, Copy, Value)]
pub struct Deformation<F: Real> {
    /// The handle of the vertices that it starts from.
    pub source: BufferHandle<F>,
    /// Rows in a vertex.
    pub stride: Int<F>,
    /// How many vertices, or points or lines, there are.
    pub count: Int<F>,
}

/// Morphing, then skinning.
#[derive(Clone, Copy, Value)]
pub struct Pose<F: Real> {
    /// The handle of the morph targets. Each has a delta for every row of every vertex.
    pub targets: BufferHandle<F>,
    /// The row of the first [`Morph`].
    pub morphs: Int<F>,
    /// How many of those there are.
    pub morph_count: Int<F>,
    /// The tangent's offset in a vertex, or 0.
    pub tangent: Int<F>,
    /// Likewise the colour's.
    pub color: Int<F>,
    /// The handle of the influences: for each vertex and set, a row of joints and a row of weights.
    pub influences: BufferHandle<F>,
    /// Sets of four influences on a vertex; 0 without a skin.
    pub sets: Int<F>,
    /// The row of the first joint's matrix; each takes three.
    pub joints: Int<F>,
}

/// A morph target whose weight is not zero.
#[derive(Clone, Copy, Value)]
pub struct Morph<F: Real> {
    /// The target's first row.
    pub first: Int<F>,
    /// Its weight.
    pub weight: F,
}

/// Widening points or lines to a width in pixels.
#[derive(Clone, Copy, Value)]
pub struct Ribbon<F: Real> {
    /// Rows of the matrix from the mesh to the camera-relative world.
    pub transform: [Vec4<F>; 3],
    /// The mesh-space offset that moves a vertex right on screen by half the width, at a clip w of 1.
    pub right: Vec3<F>,
    /// The handle of the ends: a row for each line, with the first rows of its two vertices.
    pub ends: BufferHandle<F>,
    /// Like `right`, upwards.
    pub up: Vec3<F>,
    /// Whether both ends are one point, to be drawn as a square.
    pub points: Mask<F>,
}

/// Poses vertex `index` of the [`Deformation`] at `row`, into `target`.
#[kernel]
pub fn pose_vertex<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    target: Target<'_, F>,
    index: Int<F>,
) {
    Work::new(records, row, target, index).pose(records.get::<F, _>(row + Deformation::<F>::ROWS));
}

/// Widens point or line `index` of the [`Deformation`] at `row`, into `target`.
#[kernel]
pub fn widen<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, target: Target<'_, F>, index: Int<F>) {
    Work::new(records, row, target, index).widen(records.get::<F, _>(row + Deformation::<F>::ROWS));
}

/// A normal under the inverse transpose of a matrix, at unit length.
#[kernel]
fn skinned_normal<F: Real>(rows: [Vec3<F>; 3], normal: Vec3<F>) -> Vec3<F> {
    const EXPONENT: i32 = 0x7F80_0000;
    // The squared length has the tenth power of the matrix's scale, so that scale is removed first. A power of two
    // does so without rounding.
    let [x, y, z]: [F; 3] = each(|row| rows[row].map(|entry| entry.abs()).greatest());
    let scale = (vec3(x, y, z).greatest().within(1e-30, 1e30).bits() & EXPONENT).as_real_bits();
    let rows: [Vec3<F>; 3] = each(|row| rows[row] * scale.inverse());
    let cofactors = Vec3::cofactors(rows);
    (normal.transformed(cofactors) * cofactors[0].dot(rows[0])).normalized()
}

struct Work<'a, 'b, 'c, F: Real> {
    records: &'a Records<'b, F::Memory>,
    job: Deformation<Uniform<F>>,
    target: Target<'c, F>,
    index: Int<F>,
    active: Mask<F>,
}

impl<'a, 'b, 'c, F: Real> Work<'a, 'b, 'c, F> {
    #[kernel]
    fn new(records: &'a Records<'b, F::Memory>, row: Int<Uniform<F>>, target: Target<'c, F>, index: Int<F>) -> Self {
        let job: Deformation<Uniform<F>> = records.get::<F, _>(row);
        Self { records, job, target, index, active: index.less(Int::splat(job.count)) }
    }

    #[kernel]
    fn source(&self, row: Int<F>) -> Vec4<F> {
        read(open::<F>(self.records.rows, self.job.source), row)
    }

    #[kernel]
    fn pose(&self, pose: Pose<Uniform<F>>) {
        let skin = when_uniform(pose.sets.greater(0), <[Vec4<F>; 3]>::zeroed(), || self.skin_matrix(pose));
        let linear: [Vec3<F>; 3] = each(|row| skin[row].xyz());
        repeat::<F, ()>(self.job.stride, (), |offset, ()| {
            let row = self.index * Int::splat(self.job.stride) + Int::splat(offset);
            let morphed = self.morphed(pose, row);
            let is_morphed_color = offset.equals(pose.color) & offset.greater(0) & pose.morph_count.greater(0);
            let morphed = when_uniform(is_morphed_color, morphed, || morphed.map(|channel| channel.saturate()));
            let value = morphed.xyz();
            let value = when_uniform(pose.sets.greater(0), value, || {
                let value = when_uniform(offset.equals(1), value, || skinned_normal(linear, value));
                let value =
                    when_uniform(offset.equals(pose.tangent) & offset.greater(0), value, || value.transformed(linear));
                when_uniform(offset.equals(0), value, || transform_point(skin, value))
            });
            write(self.target, self.active, row * 4, value.extend(morphed.w));
        });
    }

    #[kernel(exact)]
    fn morphed(&self, pose: Pose<Uniform<F>>, row: Int<F>) -> Vec4<F> {
        repeat(pose.morph_count, self.source(row), |index, sum| {
            let morph: Morph<Uniform<F>> = self.records.get::<F, _>(pose.morphs + index);
            let change: Vec4<F> = read(open::<F>(self.records.rows, pose.targets), Int::splat(morph.first) + row);
            sum + change * F::splat(morph.weight)
        })
    }

    #[kernel(exact)]
    fn skin_matrix(&self, pose: Pose<Uniform<F>>) -> [Vec4<F>; 3] {
        let influences = open::<F>(self.records.rows, pose.influences);
        repeat(pose.sets, <[Vec4<F>; 3]>::zeroed(), |set, sum| {
            let (joints, weights): ([Int<F>; 4], [F; 4]) =
                read(influences, (self.index * Int::splat(pose.sets) + Int::splat(set)) * 2);
            let mut sum = sum;
            for (&joint, &weight) in joints.iter().zip(&weights) {
                let matrix: [Vec4<F>; 3] = read(self.records.buffer, Int::splat(pose.joints) + joint * 3);
                sum = each(|row| sum[row] + matrix[row] * weight);
            }
            sum
        })
    }

    /// Writes the four vertices of a quad. As in OpenGL, a line is widened along the screen axis that crosses it most.
    #[kernel(exact)]
    fn widen(&self, ribbon: Ribbon<Uniform<F>>) {
        let [first, second, _, _] = F::row(open::<F>(self.records.rows, ribbon.ends), self.index);
        let ends = [first, second];
        let transform = each(|row| Vec4::splat(ribbon.transform[row]));
        let projection = self.records.camera::<F>().projection;
        let [a, b] = each(|end| project(projection, transform_point(transform, self.source(ends[end]).xyz())));
        let heading = vec2(b.x, b.y) * a.w - vec2(a.x, a.y) * b.w;
        let right = Vec3::splat(ribbon.right);
        let up = Vec3::splat(ribbon.up);
        let across = heading.x.abs().greater_eq(heading.y.abs()).select(up, right);
        let along = when_uniform(ribbon.points, Vec3::all(0.0), || right);
        let shifts = [(across - along) * a.w, (-across - along) * a.w, (along + across) * b.w, (along - across) * b.w];
        repeat::<F, ()>(self.job.stride, (), |offset, ()| {
            for (corner, &shift) in shifts.iter().enumerate() {
                let value = self.source(ends[corner / 2] + Int::splat(offset));
                let value = when_uniform(offset.equals(0), value, || (value.xyz() + shift).extend(value.w));
                let row = (self.index * 4 + corner as i32) * Int::splat(self.job.stride) + Int::splat(offset);
                write(self.target, self.active, row * 4, value);
            }
        });
    }
}
