//! The inputs of the fragment stage.

use lanes::prelude::*;
use shader::{Interpolation, Invocation, Lanes, Subject};

use super::RenderPass;
use super::pipeline::{FragmentStage, FragmentWord};
use super::setup::{PassTriangle, covers};
use crate::records::Records;
use crate::render_target::pixel_centre;

/// A triangle of a pass.
pub struct Primitive<'a, F: Real> {
    /// See [`PassTriangle`].
    pub triangle: PassTriangle<Uniform<F>>,
    row: Int<Uniform<F>>,
    triangles: Buffer<'a, F>,
    vertices: Buffer<'a, F>,
}

/// The point of a triangle's plane under a pixel's centre. It may lie outside the triangle.
#[derive(Clone, Copy)]
pub struct Point<F: Real> {
    pixel: [Int<F>; 2],
    /// The perspective-correct barycentrics of the second and third vertices.
    weights: Vec2<F>,
}

impl<'a, F: Real> Primitive<'a, F> {
    /// The triangle at a row of the pass's list.
    #[kernel]
    pub fn new(records: &Records<'a, F::Memory>, pass: RenderPass<Uniform<F>>, row: Int<Uniform<F>>) -> Self {
        let triangles = open::<F>(records.rows, pass.triangles);
        Self {
            triangle: read_uniform::<F, _>(triangles, row),
            row,
            triangles,
            vertices: open::<F>(records.rows, pass.vertices),
        }
    }

    /// Whether it has a fragment in a pixel, and that fragment's depth. Setup has clipped it to the near plane.
    #[kernel]
    pub fn rasterize(&self, pixel: [Int<F>; 2]) -> (Mask<F>, F) {
        let is_covered = covers(self.triangles, self.row, self.triangle, pixel);
        when(is_covered, (is_covered, F::from(0.0)), || {
            let depth = self.depth(self.point(pixel, 0));
            (depth.less_eq(1.0), depth)
        })
    }

    /// The point under a pixel, or under its [neighbour](shader::Input::neighbour).
    #[kernel]
    pub fn point(&self, [x, y]: [Int<F>; 2], neighbour: usize) -> Point<F> {
        let pixel = [x ^ (neighbour & 1) as i32, y ^ (neighbour >> 1) as i32];
        let bounds = self.triangle.bounds;
        let at = pixel_centre(pixel[0] - Int::splat(bounds.left), pixel[1] - Int::splat(bounds.top));
        let [total, second, third]: [F; 3] = each(|index| {
            let plane = Vec3::<F>::splat(self.triangle.planes[index]);
            plane.x * at.x + plane.y * at.y + plane.z
        });
        Point { pixel, weights: vec2(second / total, third / total) }
    }

    #[kernel]
    fn depth(&self, point: Point<F>) -> F {
        (interpolated(self.triangle.z, point.weights) / interpolated(self.triangle.w, point.weights)).at_least(0.0)
    }

    /// One word of the shader's parameters at a point.
    #[kernel]
    pub fn word(&self, point: Point<F>, source: FragmentWord) -> Int<F> {
        match source {
            FragmentWord::Position(axis @ 0..2) => (point.pixel[axis].to_real() + 0.5).bits(),
            FragmentWord::Position(2) => self.depth(point).bits(),
            FragmentWord::Position(_) => interpolated(self.triangle.w, point.weights).inverse().bits(),
            FragmentWord::Pixel(axis) => point.pixel[axis],
            FragmentWord::FrontFacing => Int::splat(self.triangle.is_front.then_int(-1)),
            FragmentWord::PrimitiveIndex => Int::splat(self.triangle.primitive),
            FragmentWord::Constant(word) => word.into(),
            FragmentWord::Varying(word, Interpolation::Flat) => Int::splat(self.vertex_word(0, word)),
            FragmentWord::Varying(word, interpolation) => {
                let mut weights = point.weights;
                if interpolation == Interpolation::Linear {
                    let [_, second, third] = self.triangle.w;
                    weights =
                        weights * Vec2::splat(vec2(second, third)) * interpolated(self.triangle.w, weights).inverse();
                }
                interpolated(each(|corner| self.vertex_word(corner, word).as_real_bits()), weights).bits()
            }
        }
    }

    #[kernel]
    fn vertex_word(&self, corner: usize, word: usize) -> Int<Uniform<F>> {
        read_uniform::<F, [Int<Uniform<F>>; 4]>(self.vertices, self.triangle.vertices[corner] + (word / 4) as i32)
            [word % 4]
    }

    /// The fragment shader's invocation for the `active` lanes of some pixels.
    #[kernel]
    pub fn invocation(&self, stage: &FragmentStage, active: Mask<F>, pixel: [Int<F>; 2]) -> Invocation<F> {
        let mut invocation = Invocation::new(self.triangle.block, lanes_of(active, pixel), Subject::Pixel, pixel);
        for neighbour in (0..4).filter(|&neighbour| neighbour == 0 || stage.program.reads_neighbour(neighbour)) {
            let point = self.point(pixel, neighbour);
            for &source in &stage.inputs {
                invocation.parameters[neighbour].push(self.word(point, source));
            }
        }
        invocation
    }
}

/// Quads start at even columns and rows.
#[kernel]
pub fn lanes_of<F: Real>(active: Mask<F>, [x, y]: [Int<F>; 2]) -> Lanes<F> {
    Lanes { active, is_odd: [x.has(1), y.has(1)] }
}

/// Equal values come out unchanged.
#[kernel]
fn interpolated<F: Real>([a, b, c]: [Uniform<F>; 3], weights: Vec2<F>) -> F {
    F::splat(a) + F::splat(b - a) * weights.x + F::splat(c - a) * weights.y
}
