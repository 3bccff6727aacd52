//! The vertices and triangles of a pass.

use std::sync::{Arc, LazyLock};

use assets::error::{Fault, invalid};
use assets::{Blob, limits};
use lanes::number::{Row, Word};
use shared_math::render_pass::pipeline::Attribute;
use shared_math::render_pass::vertex::COVER;

use crate::settings::{Attributes, GeometrySettings};

/// What a pass draws.
#[derive(Clone, Debug)]
pub enum Geometry {
    Listed(VertexLists),
    /// The triangles of every object that is not hidden.
    Objects,
}

/// The vertices that a scene file gives.
#[derive(Clone, Debug)]
pub struct VertexLists {
    /// The attributes of each vertex, and those of each instance.
    pub sources: [Blob; 2],
    /// How many rows that is for each.
    pub strides: [usize; 2],
    pub vertices: usize,
    pub instances: usize,
    /// A row for each triangle, with the index of each of its vertices.
    pub triangles: Blob,
}

/// The index that ends a strip, and starts another.
const RESTART: u32 = u32::MAX;

impl VertexLists {
    /// The triangle that covers a target. Its vertices need no shader.
    pub fn cover() -> Self {
        static LISTED: LazyLock<VertexLists> = LazyLock::new(|| {
            let sources = [Arc::new(bytemuck::cast_slice(&COVER).to_vec()), Arc::new(vec![0; 4])];
            VertexLists { sources, strides: [2, 0], vertices: 3, instances: 1, triangles: Arc::new(vec![0, 1, 2, 0]) }
        });
        LISTED.clone()
    }
}

impl Geometry {
    /// Also returns the source of each `@location`, in rising order.
    pub(super) fn new(settings: &GeometrySettings, attributes: Attributes) -> Result<(Self, Vec<Attribute>), Fault> {
        let columns = match attributes {
            Attributes::Listed(columns) => columns,
            Attributes::Mesh(names) => {
                let GeometrySettings { vertices, instances, indices, is_strip, .. } = settings;
                if vertices.is_some() || instances.is_some() || indices.is_some() || *is_strip {
                    return Err(invalid!(
                        "the scene's objects have their own `vertices`, `instances`, `indices` and `topology`"
                    ));
                }
                return Ok((Self::Objects, names.into_iter().map(Attribute::Mesh).collect()));
            }
        };
        let indices = settings.indices.as_deref();
        let is_vertex = |index: &&u32| **index != RESTART || !settings.is_strip;
        let needed = indices.map(|indices| indices.iter().filter(is_vertex).max().map_or(0, |&last| last as usize + 1));
        let vertices = count("vertices", settings.vertices, &columns[0], needed.unwrap_or(3))?;
        let instances = count("instances", settings.instances, &columns[1], 1)?;
        if let Some(needed) = needed.filter(|&needed| needed > vertices) {
            return Err(invalid!("`indices` has {}, but there are {vertices} vertices, counted from 0", needed - 1));
        }
        limits::check(vertices.saturating_mul(instances.max(1)), limits::PASS_VERTICES, "vertices in a pass")?;
        let triangles =
            assemble(&indices.map_or_else(|| Vec::from_iter(0..vertices as u32), Vec::from), settings.is_strip);
        limits::check(triangles.len() * instances, limits::PASS_TRIANGLES, "triangles in a pass")?;

        let strides = columns.each_ref().map(Vec::len);
        let sources = (0..strides[0]).map(Attribute::PerVertex).chain((0..strides[1]).map(Attribute::PerInstance));
        let triangles = triangles.into_flattened().into();
        let listed = VertexLists { sources: columns.map(interleaved), strides, vertices, instances, triangles };
        Ok((Self::Listed(listed), sources.collect()))
    }
}

fn count(key: &str, given: Option<u32>, columns: &[Vec<Row>], otherwise: usize) -> Result<usize, Fault> {
    match (given.map(|count| count as usize), columns.first().map(Vec::len)) {
        (Some(given), Some(listed)) if given > listed => {
            Err(invalid!("`{key}` is {given}, but its lists have {listed} values"))
        }
        (given, listed) => Ok(given.or(listed).unwrap_or(otherwise)),
    }
}

/// It has at least one row, so that it has a place in a pool.
fn interleaved(columns: Vec<Vec<Row>>) -> Blob {
    let rows =
        (0..columns.first().map_or(0, Vec::len)).flat_map(|index| columns.iter().map(move |column| column[index]));
    Arc::new(rows.chain([[0; 4]]).flatten().collect())
}

/// Each triangle starts with the vertex that gives it its flat values. As in WebGPU, vertices that are left over are unused.
fn assemble(indices: &[u32], is_strip: bool) -> Vec<Row> {
    let row = |[a, b, c]: [u32; 3]| [a, b, c, 0].map(|index| index as Word);
    if !is_strip {
        return indices.as_chunks().0.iter().copied().map(row).collect();
    }
    let strips = indices.split(|&index| index == RESTART).flat_map(|strip| strip.windows(3).enumerate());
    strips.map(|(place, three)| row([three[0], three[1 + place % 2], three[2 - place % 2]])).collect()
}
