//! The vertex stage.

use lanes::prelude::*;
use shader::{Driver, Invocation, Lanes, Output, Subject};

use super::pipeline::{Attribute, MeshAttribute, Pipeline, VertexStage, VertexWord};
use crate::records::Records;

/// The shaded vertices of the triangle that covers a target: each has its position, and then its uv.
pub const COVER: [[[f32; 4]; 2]; 3] = [
    [[-1.0, 1.0, 0.0, 1.0], [0.0, 0.0, 0.0, 0.0]],
    [[3.0, 1.0, 0.0, 1.0], [2.0, 0.0, 0.0, 0.0]],
    [[-1.0, -3.0, 0.0, 1.0], [0.0, 2.0, 0.0, 0.0]],
];

/// A run of the vertices of one draw, counted through all its instances.
#[derive(Clone, Copy, Value)]
pub struct VertexRun<F: Real> {
    /// The first of the run.
    pub first: Int<F>,
    /// How many it has.
    pub count: Int<F>,
    /// How many vertices an instance has.
    pub per_instance: Int<F>,
    /// The row of the draw's block of bindings.
    pub block: Int<F>,
    /// The attributes of the vertices, and those of the instances.
    pub sources: [BufferHandle<F>; 2],
    /// Rows in a vertex, and in an instance.
    pub strides: [Int<F>; 2],
    /// The offset of the tangent in a mesh's vertex, or 0.
    pub tangent: Int<F>,
    /// Likewise the colour's.
    pub color: Int<F>,
}

/// Shades vertex `index` of the [`VertexRun`] at `row`, into `target`.
#[kernel(stage)]
pub fn shade_vertex<F: Real>(
    records: &Records<'_, F::Memory>,
    driver: &dyn Driver,
    pipeline: &Pipeline,
    row: Int<Uniform<F>>,
    target: &Target<'_, F>,
    index: Int<F>,
) {
    let Some(stage) = &pipeline.vertex else { return };
    let run: VertexRun<Uniform<F>> = records.get::<F, _>(row);
    let active = index.less(Int::splat(run.count));
    let mut invocation = vertex_invocation(records, stage, run, active, Int::splat(run.first) + active.then_int(index));
    driver.call(&stage.program, &mut invocation);
    let first_word = index * (4 * pipeline.vertex_rows() as i32);
    for (word, &place) in stage.outputs.iter().enumerate() {
        write(*target, active, first_word + place as i32, invocation.output(Output::Word(word)));
    }
}

/// The shader's invocation for a vertex of a draw, counted through all its instances.
#[kernel]
pub fn vertex_invocation<F: Real>(
    records: &Records<'_, F::Memory>,
    stage: &VertexStage,
    run: VertexRun<Uniform<F>>,
    active: Mask<F>,
    number: Int<F>,
) -> Invocation<F> {
    let instance = number.unsigned_quotient(Int::splat(run.per_instance));
    let vertex = number - instance * Int::splat(run.per_instance);
    let mut invocation = Invocation::new(run.block, Lanes::of(active), Subject::Vertex, [vertex, instance]);
    for &input in &stage.inputs {
        invocation.parameters[0].push(match input {
            VertexWord::VertexIndex => vertex,
            VertexWord::InstanceIndex => instance,
            VertexWord::Attribute(which, component) => attribute(records, run, which, [vertex, instance])[component],
        });
    }
    invocation
}

/// The words of an attribute. `indices` are those of the vertex and of the instance.
#[kernel]
pub fn attribute<F: Real>(
    records: &Records<'_, F::Memory>,
    run: VertexRun<Uniform<F>>,
    which: Attribute,
    indices: [Int<F>; 2],
) -> [Int<F>; 4] {
    let source = usize::from(matches!(which, Attribute::PerInstance(_)));
    let buffer = open::<F>(records.rows, run.sources[source]);
    let first = indices[source] * Int::splat(run.strides[source]);
    let value: Vec4<F> = match which {
        Attribute::PerVertex(offset) | Attribute::PerInstance(offset) => return F::row(buffer, first + offset as i32),
        Attribute::Mesh(MeshAttribute::Position) => read::<F, Vec3<F>>(buffer, first).extend(1.0),
        Attribute::Mesh(MeshAttribute::Normal) => read::<F, Vec3<F>>(buffer, first + 1).extend(0.0),
        Attribute::Mesh(MeshAttribute::Uv) => {
            let [position, normal]: [Vec4<F>; 2] = read(buffer, first);
            vec4(position.w, normal.w, F::from(0.0), F::from(1.0))
        }
        Attribute::Mesh(MeshAttribute::Tangent) => {
            when_uniform(run.tangent.greater(0), [1.0, 0.0, 0.0, 1.0].into(), || {
                read(buffer, first + Int::splat(run.tangent))
            })
        }
        Attribute::Mesh(MeshAttribute::Color) => {
            when_uniform(run.color.greater(0), Vec4::all(1.0), || read(buffer, first + Int::splat(run.color)))
        }
    };
    each(|component| value.to_array()[component].bits())
}
