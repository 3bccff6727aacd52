//! Mesh primitives.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::accessor::READS;
use super::buffers::Buffers;
use super::compression::Draco;
use super::materials::UntexturedMaterial;
use super::vertices::VertexReader;
use super::{Budget, Document, schema};
use crate::error::{Fault, guarded, invalid};
use crate::limits;
use crate::model::{Geometry, Layout, List, Mesh, Part, TangentUvs, TextureSlot, Topology, uv_axes};

const BYTES: &str = "bytes of meshes";

pub fn load(document: &Document, buffers: &Buffers) -> Result<List<Vec<Part>>, Fault> {
    let mut jobs = Jobs::default();
    let plans = document.root.meshes.map(|mesh, described| {
        let primitives = described.primitives.iter().enumerate();
        Ok(Vec::from_iter(primitives.map(|(index, primitive)| jobs.plan(document, primitive, [mesh, index]))))
    });
    let reader = Reader {
        document,
        buffers,
        budget: Budget::in_proportion_to(buffers.stored_bytes),
        has_morphing: has_morphing(document.root),
    };
    let meshes: Vec<_> = jobs.all.par_iter().map(|job| reader.mesh(job)).collect();
    reader.budget.check(BYTES)?;
    Ok(plans.map(|_, plans| {
        let part = |(index, plan): (usize, &Plan)| {
            plan.part(&meshes).map_err(|fault| fault.within(format!("primitive {index}"))).transpose()
        };
        plans.iter().enumerate().filter_map(part).collect()
    }))
}

/// Whether any morph target may get a weight. Tangents for each target are slow to make, and else not needed.
fn has_morphing(root: &schema::Root) -> bool {
    let of_meshes = root.meshes.sound().flat_map(|(_, mesh)| mesh.weights.iter());
    let of_nodes = root.nodes.sound().flat_map(|(_, node)| node.weights.as_deref().unwrap_or_default());
    let mut channels = root.animations.sound().flat_map(|(_, animation)| &animation.channels);
    of_meshes.chain(of_nodes).any(|&weight| weight != 0.0)
        || channels.any(|channel| ["weights", "pointer"].contains(&channel.target.path.as_str()))
}

/// A [`Part`] whose mesh is still to be made.
struct Plan {
    job: usize,
    material: Option<usize>,
    variants: Vec<(Vec<usize>, Plan)>,
}

impl Plan {
    /// `None` for a primitive without positions.
    fn part(&self, meshes: &[Result<Option<Arc<Mesh>>, Fault>]) -> Result<Option<Part>, Fault> {
        let Some(mesh) = meshes[self.job].clone()? else { return Ok(None) };
        let variant = |(indices, plan): &(Vec<usize>, Self)| Some((indices.clone(), plan.part(meshes).transpose()?));
        Ok(Some(Part { mesh, material: self.material, variants: self.variants.iter().filter_map(variant).collect() }))
    }
}

/// One mesh to make.
struct Job<'a> {
    primitive: &'a schema::Primitive,
    /// The JSON path of the primitive.
    path: String,
    /// The texture coordinates that its material reads.
    uv_sets: BTreeSet<usize>,
    /// `None` if its material needs no tangents.
    tangents: Option<TangentUvs>,
}

/// Primitives that differ only in their material are common, and share one mesh.
#[derive(Default)]
struct Jobs<'a> {
    all: Vec<Job<'a>>,
    /// A number for each distinct one, so that its targets are hashed once and not for every variant.
    sources: HashMap<VertexSource<'a>, usize>,
    by_content: HashMap<JobKey, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct VertexSource<'a> {
    attributes: &'a schema::Attributes,
    indices: Option<usize>,
    mode: u32,
    targets: &'a [schema::Attributes],
    draco: Option<(usize, &'a schema::Attributes)>,
}

#[derive(PartialEq, Eq, Hash)]
struct JobKey {
    source: usize,
    uv_sets: BTreeSet<usize>,
    tangents: Option<(usize, [u32; 4])>,
}

impl<'a> Jobs<'a> {
    fn plan(&mut self, document: &Document, primitive: &'a schema::Primitive, [mesh, index]: [usize; 2]) -> Plan {
        let source = VertexSource {
            attributes: &primitive.attributes,
            indices: primitive.indices,
            mode: primitive.mode,
            targets: &primitive.targets,
            draco: primitive.extensions.draco.as_ref().map(|draco| (draco.buffer_view, &draco.attributes)),
        };
        let next = self.sources.len();
        let source = *self.sources.entry(source).or_insert(next);
        let mut plan = |material: Option<usize>| {
            let described = material.and_then(|material| document.materials.get(material).ok());
            let job = self.add(
                source,
                Job {
                    primitive,
                    path: format!("meshes[{mesh}].primitives[{index}]"),
                    uv_sets: described.iter().flat_map(|it| &it.textures).map(|(_, info)| info.uv_set()).collect(),
                    tangents: described.and_then(|described| tangent_uvs(described, primitive)),
                },
            );
            Plan { job, material, variants: Vec::new() }
        };
        let mappings = primitive.extensions.variants.mappings.iter();
        let variants = mappings.map(|to| (to.variants.clone(), plan(Some(to.material)))).collect();
        Plan { variants, ..plan(primitive.material) }
    }

    fn add(&mut self, source: usize, job: Job<'a>) -> usize {
        let key = JobKey {
            source,
            uv_sets: job.uv_sets.clone(),
            tangents: job.tangents.map(|uvs| (uvs.set, bytemuck::cast(uvs.axes))),
        };
        *self.by_content.entry(key).or_insert_with(|| {
            self.all.push(job);
            self.all.len() - 1
        })
    }
}

/// The coordinates of a material's first map that lies in tangent space; `None` if it needs no tangents.
fn tangent_uvs(described: &UntexturedMaterial, primitive: &schema::Primitive) -> Option<TangentUvs> {
    let Some((_, info)) = described.textures.iter().find(|(slot, _)| TextureSlot::TANGENTIAL.contains(slot)) else {
        let can_have_tangents = ["TANGENT", "TEXCOORD_0"].iter().any(|&name| primitive.attributes.contains_key(name));
        return (described.is_anisotropic && can_have_tangents).then_some(TangentUvs::FIRST);
    };
    let schema::TextureTransform { rotation, scale, .. } = info.extensions.transform;
    // A positive scale alone turns no tangent, and a scale of 0 leaves no direction.
    let is_turned = (rotation != 0.0 || scale.iter().any(|&factor| factor < 0.0)) && !scale.contains(&0.0);
    let axes = uv_axes(rotation, scale).map(|row| row.map(|value| value as f32));
    Some(TangentUvs { set: info.uv_set(), axes: if is_turned { axes } else { TangentUvs::FIRST.axes } })
}

struct Reader<'a> {
    document: &'a Document<'a>,
    buffers: &'a Buffers<'a>,
    budget: Budget,
    has_morphing: bool,
}

impl Reader<'_> {
    /// `None`, with a warning, if there are no positions.
    fn mesh(&self, job: &Job) -> Result<Option<Arc<Mesh>>, Fault> {
        self.budget.check(BYTES)?;
        let primitive = job.primitive;
        if !primitive.attributes.contains_key("POSITION") {
            self.document.notes.warn(format!("{} has no positions, and is not drawn", job.path));
            return Ok(None);
        }
        let draco = primitive.extensions.draco.as_ref();
        let draco = draco.map(|draco| Draco::decode(draco, self.buffers.view(draco.buffer_view)?.0)).transpose()?;
        let mut vertices = VertexReader::new(self.buffers, primitive, draco.as_ref(), &job.path)?;
        let (topology, mut corners) = self.corners(primitive, draco.as_ref(), vertices.stored_count())?;
        vertices.keep_used(&mut corners)?;

        let uv_sets = job.uv_sets.last().map_or(1, |last| last + 1);
        let layout = Layout::new(job.tangents.is_some(), primitive.attributes.contains_key("COLOR_0"), uv_sets);
        let bytes = (16 * vertices.count() * layout.stride).saturating_mul(1 + primitive.targets.len());
        limits::check(bytes, limits::PRIMITIVE_BYTES, "bytes of vertices")?;
        self.budget.spend(bytes + 16 * corners.len() + 64 * vertices.count() * vertices.influence_sets(), BYTES)?;

        // Broken morph targets or joints do not stop a mesh that is drawn without them.
        let mut morph_faults = Vec::new();
        let target = |index| {
            let changes =
                vertices.target(index, layout, &job.uv_sets).map_err(|fault| morph_faults.push((index, fault)));
            changes.unwrap_or_else(|()| vec![[0.0; 4]; vertices.count() * layout.stride])
        };
        let targets = (0..primitive.targets.len()).map(target).collect();
        let influences = vertices.influences();
        let skin_fault = influences.as_ref().err().cloned();
        let mut geometry = Geometry {
            topology,
            layout,
            corners,
            vertices: vertices.rows(layout, &job.uv_sets)?,
            has_normals: vertices.has_normals(),
            targets,
            influences: influences.unwrap_or_default(),
        };
        if let Some(uvs) = job.tangents.filter(|_| topology == Topology::Triangles && !geometry.has_tangents()) {
            vertices.replace_tangents();
            self.generate_tangents(&mut geometry, uvs)?;
        }
        Ok(Some(Arc::new(Mesh { morph_faults, skin_fault, ..geometry.finish() })))
    }

    fn generate_tangents(&self, geometry: &mut Geometry, uvs: TangentUvs) -> Result<(), Fault> {
        guarded("a mesh to make tangents for", || {
            geometry.generate_tangents(uvs)?;
            if self.has_morphing {
                self.budget.spend(16 * geometry.corners.len() * geometry.targets.len(), BYTES)?;
                geometry.generate_target_tangents(uvs);
            }
            Ok(())
        })
    }

    fn corners(
        &self,
        primitive: &schema::Primitive,
        draco: Option<&Draco>,
        vertex_count: usize,
    ) -> Result<(Topology, Vec<[u32; 3]>), Fault> {
        let indices: Vec<u32> = match (draco, primitive.indices) {
            (Some(draco), _) => draco.indices(),
            (None, Some(accessor)) => self.buffers.accessor(accessor, &[1])?.numbers,
            (None, None) => {
                self.buffers.reads.spend(size_of::<u32>() * vertex_count, READS)?;
                (0..vertex_count as u32).collect()
            }
        };
        let line = |pair: &[u32]| [pair[0], pair[1], pair[1]];
        let strip = |(at, run): (usize, &[u32])| [run[0], run[1 + at % 2], run[2 - at % 2]];
        let closing = indices.last().zip(indices.get(..2)).map(|(&last, start)| line(&[last, start[0]]));
        // Draco decodes to a list of triangles even where the primitive was a strip.
        Ok(match if draco.is_some() { 4 } else { primitive.mode } {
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
}
