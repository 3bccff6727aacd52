//! Mesh primitives.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::buffers::Buffers;
use super::compression::Draco;
use super::elements::{Number, Values};
use super::{Budget, Document, element, schema, textures};
use crate::error::{Fault, guarded, invalid};
use crate::limits;
use crate::model::{Geometry, Layout, Mesh, Part, TextureSlot, Topology, VertexComponent};

pub fn load(document: &Document, buffers: &Buffers) -> Result<Vec<Vec<Part>>, Fault> {
    // Primitives that differ only in their material are common, and share one mesh.
    let mut distinct = HashMap::new();
    let mut jobs = Vec::new();
    let names = (0..).zip(&document.root.meshes).flat_map(|(mesh, described)| {
        (0..described.primitives.len()).map(move |index| format!("mesh {mesh}, primitive {index}"))
    });
    let mut job_of = Vec::new();
    for (primitive, name) in document.root.meshes.iter().flat_map(|mesh| &mesh.primitives).zip(names) {
        let needs = RequiredAttributes::of(document, primitive).map_err(|fault| fault.within(&name))?;
        let draco = primitive.extensions.draco.as_ref().map(|draco| (draco.buffer_view, &draco.attributes));
        let key = (&primitive.attributes, primitive.indices, primitive.mode, &primitive.targets, draco, needs.clone());
        job_of.push(*distinct.entry(key).or_insert_with(|| {
            jobs.push((primitive, needs, name));
            jobs.len() - 1
        }));
    }

    let budget = &Budget::in_proportion_to(buffers.stored_bytes);
    let read = |(primitive, needs, name): &(&schema::Primitive, RequiredAttributes, String)| {
        let mesh = draco(buffers, primitive)
            .and_then(|draco| Reader { document, buffers, budget, primitive, draco, name }.mesh(needs));
        mesh.map_err(|fault| fault.within(name))
    };
    // Collected whole, so that the fault reported is the first in the file and not the first found.
    let meshes: Vec<_> = jobs.par_iter().map(read).collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;

    let mut job_of = job_of.into_iter();
    let mut part = |primitive: &schema::Primitive| {
        let mappings = primitive.extensions.variants.mappings.iter();
        Some(Part {
            mesh: meshes[job_of.next()?].clone()?,
            material: primitive.material.unwrap_or(document.root.materials.len()),
            variants: mappings.flat_map(|to| to.variants.iter().map(|&variant| (variant, to.material))).collect(),
        })
    };
    Ok(document.root.meshes.iter().map(|mesh| mesh.primitives.iter().filter_map(&mut part).collect()).collect())
}

fn draco<'a>(buffers: &Buffers, primitive: &'a schema::Primitive) -> Result<Option<Draco<'a>>, Fault> {
    primitive
        .extensions
        .draco
        .as_ref()
        .map(|extension| Draco::decode(extension, buffers.view(extension.buffer_view)?.0))
        .transpose()
}

struct Reader<'a> {
    document: &'a Document<'a>,
    buffers: &'a Buffers<'a>,
    budget: &'a Budget,
    primitive: &'a schema::Primitive,
    draco: Option<Draco<'a>>,
    name: &'a str,
}

/// What a primitive's materials need of its vertices.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct RequiredAttributes {
    uv_sets: BTreeSet<usize>,
    /// The coordinates of the first map that lies in tangent space.
    tangents_for: Option<usize>,
}

impl RequiredAttributes {
    fn of(document: &Document, primitive: &schema::Primitive) -> Result<Self, Fault> {
        let mut needs = Self::default();
        let mappings = &primitive.extensions.variants.mappings;
        for material in primitive.material.into_iter().chain(mappings.iter().map(|mapping| mapping.material)) {
            let described = element(document.materials, material, "material")?;
            for (slot, info) in &described.textures {
                let set = textures::uv_set(info);
                limits::check(set.saturating_add(1), limits::UV_SETS, "sets of texture coordinates")?;
                needs.uv_sets.insert(set);
                let is_tangential =
                    [TextureSlot::Normal, TextureSlot::ClearcoatNormal, TextureSlot::Anisotropy].contains(slot);
                needs.tangents_for = needs.tangents_for.or(is_tangential.then_some(set));
            }
            let can_have_tangents =
                ["TANGENT", "TEXCOORD_0"].iter().any(|&name| primitive.attributes.contains_key(name));
            needs.tangents_for = needs.tangents_for.or((described.is_anisotropic && can_have_tangents).then_some(0));
        }
        Ok(needs)
    }
}

impl Reader<'_> {
    fn mesh(&self, needs: &RequiredAttributes) -> Result<Option<Arc<Mesh>>, Fault> {
        let Some(positions) = self.values::<f32>(&self.primitive.attributes, "POSITION", &[3])? else {
            self.document.warn(format!("{} has no positions, and is not drawn", self.name));
            return Ok(None);
        };
        if let Some(at) = positions.numbers.iter().position(|number| !number.is_finite()) {
            return Err(invalid!("the POSITION of vertex {} is NaN or infinite", at / 3));
        }
        Ok(Some(Arc::new(self.geometry(positions, needs)?.finish())))
    }

    fn geometry(&self, positions: Values<f32>, needs: &RequiredAttributes) -> Result<Geometry, Fault> {
        let attributes = &self.primitive.attributes;
        let count = positions.count();
        let uv_sets = needs.uv_sets.iter().max().map_or(1, |last| last + 1);
        let layout = Layout::new(needs.tangents_for.is_some(), attributes.contains_key("COLOR_0"), uv_sets);
        let bytes = (16 * count * layout.stride).saturating_mul(1 + self.primitive.targets.len());
        limits::check(bytes, limits::PRIMITIVE_BYTES, "bytes of vertices")?;
        let (topology, corners) = self.corners(count)?;
        self.budget.spend(bytes + 16 * corners.len(), "bytes of meshes")?;

        let has_normals = attributes.contains_key("NORMAL");
        let rows = VertexWriter { reader: self, layout, count, uv_sets, has_normals };
        let mut geometry = Geometry {
            topology,
            layout,
            corners,
            vertices: rows.read(attributes, Some(positions))?,
            has_normals,
            targets: self.primitive.targets.iter().map(|target| rows.read(target, None)).collect::<Result<_, _>>()?,
            influences: self.influences(count)?,
        };
        for set in needs.uv_sets.iter().filter(|set| !attributes.contains_key(&format!("TEXCOORD_{set}"))) {
            self.document
                .warn(format!("{} lacks TEXCOORD_{set}, which its material uses; (0, 0) stands in", self.name));
        }
        // The format says to ignore tangents that come without normals.
        let has_tangents = has_normals && attributes.contains_key("TANGENT");
        if let Some(set) = needs.tangents_for.filter(|_| !has_tangents && topology == Topology::Triangles) {
            guarded("a mesh to make tangents for", || geometry.generate_tangents(set))?;
        }
        Ok(geometry)
    }

    fn corners(&self, vertex_count: usize) -> Result<(Topology, Vec<[u32; 3]>), Fault> {
        let indices: Vec<u32> = match (&self.draco, self.primitive.indices) {
            (Some(draco), _) => draco.indices(),
            (None, Some(accessor)) => self.buffers.accessor(accessor, &[1])?.numbers,
            (None, None) => (0..vertex_count as u32).collect(),
        };
        if let Some(index) = indices.iter().max().filter(|&&index| index as usize >= vertex_count) {
            return Err(invalid!("index {index} is past the last of its {vertex_count} vertices"));
        }
        let line = |pair: &[u32]| [pair[0], pair[1], pair[1]];
        let strip = |(at, run): (usize, &[u32])| [run[0], run[1 + at % 2], run[2 - at % 2]];
        let closing = indices.last().zip(indices.get(..2)).map(|(&last, start)| line(&[last, start[0]]));
        // Draco decodes to a list of triangles even where the primitive was a strip.
        Ok(match if self.draco.is_some() { 4 } else { self.primitive.mode } {
            0 => (Topology::Points, indices.iter().map(|&point| [point; 3]).collect()),
            1 => (Topology::Lines, indices.chunks_exact(2).map(line).collect()),
            2 => (Topology::Lines, indices.windows(2).map(line).chain(closing).collect()),
            3 => (Topology::Lines, indices.windows(2).map(line).collect()),
            4 => (Topology::Triangles, indices.as_chunks().0.to_vec()),
            5 => (Topology::Triangles, indices.windows(3).enumerate().map(strip).collect()),
            6 => (Topology::Triangles, indices.windows(2).skip(1).map(|pair| [pair[0], pair[1], indices[0]]).collect()),
            mode => return Err(invalid!("{mode} is not a primitive mode")),
        })
    }

    /// An attribute of the primitive or of a morph target, if it is there. Only the former can be in Draco's data.
    fn values<T: Number>(
        &self,
        from: &schema::Attributes,
        name: &str,
        widths: &[usize],
    ) -> Result<Option<Values<T>>, Fault> {
        let Some(&index) = from.get(name) else { return Ok(None) };
        let read = || {
            let accessor = element(&self.document.root.accessors, index, "accessor")?;
            let draco = self.draco.as_ref().filter(|_| std::ptr::eq(from, &self.primitive.attributes));
            let decoded = draco.map(|draco| draco.attribute(name, accessor, widths)).transpose()?.flatten();
            decoded.map_or_else(|| self.buffers.accessor(index, widths), Ok)
        };
        read().map(Some).map_err(|fault| fault.within(name))
    }

    /// An attribute, if it is there, with an element for each vertex.
    fn attribute<T: Number>(
        &self,
        from: &schema::Attributes,
        name: &str,
        widths: &[usize],
        count: usize,
    ) -> Result<Option<Values<T>>, Fault> {
        let Some(values) = self.values::<T>(from, name, widths)? else { return Ok(None) };
        if values.count() != count {
            return Err(invalid!("{name} has {} elements for {count} vertices", values.count()));
        }
        Ok(Some(values))
    }

    /// Every set of joints and weights, with each vertex's weights made to sum to one.
    fn influences(&self, count: usize) -> Result<Vec<Influences>, Fault> {
        let attributes = &self.primitive.attributes;
        let mut sets = Vec::new();
        while let Some(joints) = self.attribute::<u32>(attributes, &format!("JOINTS_{}", sets.len()), &[4], count)? {
            self.budget.spend(64 * count, "bytes of meshes")?;
            let weights = self.attribute::<f32>(attributes, &format!("WEIGHTS_{}", sets.len()), &[4], count)?;
            let weights = weights.ok_or_else(|| invalid!("it has JOINTS_{0} but no WEIGHTS_{0}", sets.len()))?;
            sets.push((joints.numbers, weights.numbers));
        }
        let mut influences = Vec::with_capacity(count * sets.len());
        for vertex in (0..count).filter(|_| !sets.is_empty()) {
            let first = influences.len();
            influences.extend(
                sets.iter().map(|(joints, weights)| (joints.as_chunks().0[vertex], weights.as_chunks().0[vertex])),
            );
            let total: f32 = influences[first..].iter().flat_map(|(_, weights)| weights).sum();
            let usable = total.is_normal();
            influences[first..]
                .iter_mut()
                .for_each(|(_, weights)| *weights = weights.map(|weight| if usable { weight / total } else { 0.0 }));
            if !usable {
                influences[first].1[0] = 1.0;
            }
        }
        Ok(influences)
    }
}

/// Lays attributes out as vertices, or as a morph target's changes to them.
struct VertexWriter<'a> {
    reader: &'a Reader<'a>,
    layout: Layout,
    count: usize,
    uv_sets: usize,
    has_normals: bool,
}

impl VertexWriter<'_> {
    fn read(&self, attributes: &schema::Attributes, positions: Option<Values<f32>>) -> Result<Vec<[f32; 4]>, Fault> {
        let layout = self.layout;
        let is_target = positions.is_none();
        let mut rows = vec![[0.0; 4]; self.count * layout.stride];
        if layout.color != 0 && !is_target {
            rows.iter_mut().skip(layout.color).step_by(layout.stride).for_each(|color| color[3] = 1.0);
        }
        let whole_row = |row: usize| [0, 1, 2, 3].map(|column| VertexComponent { row, column }).to_vec();
        let mut wanted: Vec<(String, &[usize], _)> = Vec::new();
        match positions {
            Some(positions) => self.scatter("POSITION", &positions, &whole_row(Layout::POSITION_ROW), &mut rows),
            None => wanted.push(("POSITION".into(), &[3], whole_row(Layout::POSITION_ROW))),
        }
        if self.has_normals {
            wanted.push(("NORMAL".into(), &[3], whole_row(Layout::NORMAL_ROW)));
        }
        if self.has_normals && layout.tangent != 0 {
            wanted.push(("TANGENT".into(), if is_target { &[3] } else { &[4] }, whole_row(layout.tangent)));
        }
        if layout.color != 0 {
            wanted.push(("COLOR_0".into(), &[3, 4], whole_row(layout.color)));
        }
        wanted.extend(
            (0..self.uv_sets).map(|set| (format!("TEXCOORD_{set}"), &[2_usize] as &[_], layout.uv(set).to_vec())),
        );
        for (name, widths, places) in wanted {
            if let Some(values) = self.reader.attribute(attributes, &name, widths, self.count)? {
                self.scatter(&name, &values, &places, &mut rows);
            }
        }
        Ok(rows)
    }

    /// Exporters write NaN for the normals and tangents of degenerate triangles, which is no reason to refuse a model.
    fn scatter(&self, name: &str, values: &Values<f32>, places: &[VertexComponent], rows: &mut [[f32; 4]]) {
        let mut all_finite = true;
        for (vertex, element) in rows.chunks_exact_mut(self.layout.stride).zip(values.elements()) {
            for (&VertexComponent { row, column }, &number) in places.iter().zip(element) {
                all_finite &= number.is_finite();
                vertex[row][column] = if number.is_finite() { number } else { 0.0 };
            }
        }
        if !all_finite {
            self.reader
                .document
                .warn(format!("{}: {name} has NaN or infinite numbers, which are read as 0", self.reader.name));
        }
    }
}

/// Four joints, and their weights.
type Influences = ([u32; 4], [f32; 4]);
