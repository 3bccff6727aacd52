//! Primitive and draw records. A record's row is fixed by its slot, so a frame differs from the last only where the
//! scene does.

use std::collections::HashMap;

use assets::bounds::Bounds;
use assets::model::{AlphaMode, Mesh, Topology};
use glam::DAffine3;
use lanes::number::{Row, into_rows};
use lanes::prelude::*;
use rayon::prelude::*;
use scene::narrow::{affine_rows, int, real, vector};
use scene::world::{Instance, MeshPose, Primitive, SMALLEST_SHARE, Vertices};
use shared_math::debug_view::DebugView;
use shared_math::material::record;
use shared_math::records::{self, Draw, DrawFlags, RecordRow};

use super::casters::{Casters, SunShadow};
use super::lod::chosen_level;
use super::{deformation, materials, sprites};
use crate::builder::FrameBuilder;
use crate::job::Job;
use crate::plan::Plan;

type Record = records::Primitive<f32>;
const DRAW_ROWS: usize = Draw::<f32>::ROWS as usize;

/// Triangle totals over a frame's draws.
#[derive(Clone, Copy, Debug, Default)]
pub struct TriangleCounts {
    /// Triangles that are not blended, at their levels of detail.
    pub solid: usize,
    /// Blended triangles.
    pub blended: usize,
    /// Triangles that are composited as layers: those, and the glass's if that is peeled.
    pub layered: usize,
    /// Triangles of occluders.
    pub(crate) occluding: usize,
    /// Draws that are not occluders.
    pub(crate) small_draws: usize,
}

impl TriangleCounts {
    fn plus(self, other: Self) -> Self {
        Self {
            solid: self.solid + other.solid,
            blended: self.blended + other.blended,
            layered: self.layered + other.layered,
            occluding: self.occluding + other.occluding,
            small_draws: self.small_draws + other.small_draws,
        }
    }
}

/// The result of [`write()`].
pub struct Draws {
    pub triangles: TriangleCounts,
    /// The row of the draw buffer where the table from triangle ids to draws starts.
    pub id_table: usize,
    pub sun_shadow: Option<SunShadow>,
    pub jobs: VertexJobs,
}

/// The jobs that compute the draws' vertices.
#[derive(Default)]
pub struct VertexJobs {
    pub poses: Vec<Job>,
    pub displacements: Vec<Job>,
    /// They widen points and lines, which may have been posed.
    pub ribbons: Vec<Job>,
    pub particles: Vec<Job>,
    pub strokes: Vec<Job>,
}

/// Writes the materials' and primitives' records, and fills `rows` with the draws and the table from triangle ids.
pub fn write(plan: Plan, rows: &mut Vec<Row>, builder: &mut FrameBuilder) -> Draws {
    let contents = &plan.scene.contents;
    let first_primitive = builder.slots::<Record>(contents.primitives.all().len());
    let first_material = builder.slots::<record::Material<f32>>(contents.materials.all().len());
    materials::write_all(plan, first_material, builder);
    let mut writer = Writer {
        plan,
        casters: Casters::new(plan),
        half_heights: [0.0, 1.0].map(|distance| plan.scene.camera.half_height(distance)),
        first_primitive,
        flags: Vec::new(),
        ribbons: HashMap::new(),
        jobs: VertexJobs::default(),
    };
    writer.primitives(first_material, builder);

    let slots = contents.instances.all();
    let table_row = slots.len().next_multiple_of(slots.len().next_power_of_two().max(1024) / 16) * DRAW_ROWS;
    rows.resize(table_row + contents.id_table.len().div_ceil(4), [0; 4]);
    rows[table_row..].as_flattened_mut()[..contents.id_table.len()].copy_from_slice(&contents.id_table);
    let shares = rows.par_chunks_mut(SMALLEST_SHARE * DRAW_ROWS).zip(slots.par_chunks(SMALLEST_SHARE)).enumerate();
    let nothing = || (TriangleCounts::default(), Bounds::EMPTY);
    let totals = shares.map(|(share, (rows, slots))| {
        assets::job::checkpoint();
        let (mut counts, mut sun_casters) = nothing();
        for (slot, (rows, instance)) in (share * SMALLEST_SHARE..).zip(rows.chunks_mut(DRAW_ROWS).zip(slots)) {
            let draw = instance.as_ref().map_or(Draw::zeroed(), |instance| writer.draw(slot, instance, &mut counts));
            if let Some(instance) = instance.as_ref().filter(|_| draw.flags.get().contains(DrawFlags::SHADOWS_SUN)) {
                sun_casters = sun_casters.union(instance.bounds);
            }
            into_rows(draw, rows);
        }
        (counts, sun_casters)
    });
    let (triangles, sun_casters) = totals.reduce(nothing, |a, b| (a.0.plus(b.0), a.1.union(b.1)));
    let sun_shadow = writer.casters.and_then(|casters| casters.shadow(sun_casters));
    Draws { triangles, id_table: table_row, sun_shadow, jobs: writer.jobs }
}

struct Writer<'a> {
    plan: Plan<'a>,
    casters: Option<Casters>,
    /// Of the view, at the distances 0 and 1.
    half_heights: [f64; 2],
    first_primitive: usize,
    /// By primitive, the flags that all its draws have.
    flags: Vec<DrawFlags>,
    /// By instance, the primitive of its points or lines once they are widened.
    ribbons: HashMap<usize, RecordRow>,
    jobs: VertexJobs,
}

impl Writer<'_> {
    fn row_of(&self, primitive: usize) -> usize {
        self.first_primitive + primitive * Record::ROWS as usize
    }

    fn primitives(&mut self, first_material: usize, builder: &mut FrameBuilder) {
        let plan = self.plan;
        let contents = &self.plan.scene.contents;
        self.flags.resize(contents.primitives.all().len(), DrawFlags::empty());
        let mut has_ribbons = false;
        for (slot, first) in contents.primitives.iter().filter(|(_, primitive)| primitive.level == 0) {
            let record = primitive_record(plan, first, first_material, &mut self.jobs, builder);
            for (level, own) in [slot].iter().chain(&first.coarser).enumerate() {
                let triangles = builder.rows.store(&contents.primitives[*own].corners);
                builder.replace(self.row_of(*own), Record { triangles, level: int(level), ..record });
            }
            self.flags[slot] = flags(plan, first);
            builder.features.materials.masked |= self.flags[slot].contains(DrawFlags::MASKED);
            builder.features.materials.blended |= self.flags[slot].contains(DrawFlags::BLENDED);
            has_ribbons |= first.mesh.topology != Topology::Triangles;
        }
        for (slot, instance) in contents.instances.iter().take_while(|_| has_ribbons) {
            let mesh = &contents.primitives[instance.primitive].mesh;
            if mesh.topology != Topology::Triangles {
                assets::job::checkpoint();
                let record: Record =
                    read::<f32, _>(builder.records.as_flattened(), int(self.row_of(instance.primitive)));
                let job = deformation::widen(plan, mesh, record.vertices, &self.relative(instance), builder);
                let vertices = queue(&mut self.jobs.ribbons, job);
                self.ribbons.insert(slot, builder.push(Record { vertices, ..record }));
            }
        }
    }

    fn relative(&self, instance: &Instance) -> DAffine3 {
        DAffine3 { translation: instance.transform.translation - self.plan.scene.camera.position, ..instance.transform }
    }

    fn draw(&self, slot: usize, instance: &Instance, counts: &mut TriangleCounts) -> Draw<f32> {
        let scene = self.plan.scene;
        let primitives = &self.plan.scene.contents.primitives;
        let first = &primitives[instance.primitive];
        let distance = instance.bounds.centre().distance(scene.camera.position);
        let chosen = chosen_level(self.plan, instance);
        let count = primitives[chosen].triangle_count();
        let mut flags = self.flags[instance.primitive];
        let half_height = self.half_heights[0] + (self.half_heights[1] - self.half_heights[0]) * distance;
        // An occluder is large on screen, and has few triangles for its size.
        let radius = instance.bounds.radius() / half_height * f64::from(self.plan.size[1]) / 2.0;
        let is_large = radius * 32.0 >= f64::from(self.plan.size[1]) && radius * radius >= 2.0 * count as f64;
        let dropped = [
            (!is_large, DrawFlags::OCCLUDER),
            (self.casters.as_ref().is_none_or(|casters| casters.is_floor(instance)), DrawFlags::SHADOWS_SUN),
            (instance.transform.matrix3.determinant() >= 0.0, DrawFlags::MIRRORED),
            (instance.hidden, DrawFlags::all()),
        ];
        dropped.into_iter().for_each(|(is_dropped, bits)| {
            if is_dropped {
                flags.remove(bits)
            }
        });
        let triangles_with = |any| if flags.intersects(any) { count } else { 0 };
        *counts = counts.plus(TriangleCounts {
            solid: triangles_with(DrawFlags::OPAQUE | DrawFlags::OCCLUDER),
            blended: triangles_with(DrawFlags::BLENDED),
            layered: triangles_with(DrawFlags::BLENDED | DrawFlags::REFRACTS),
            occluding: triangles_with(DrawFlags::OCCLUDER),
            small_draws: usize::from(!flags.contains(DrawFlags::OCCLUDER)),
        });
        let is_relative = matches!(first.vertices, Vertices::Lines(_));
        Draw {
            transform: affine_rows(&if is_relative { DAffine3::IDENTITY } else { self.relative(instance) }),
            primitive: if first.mesh.topology == Topology::Triangles {
                int(self.row_of(chosen))
            } else {
                self.ribbons[&slot]
            },
            first_id: instance.first_id.into(),
            triangle_count: int(count),
            flags: flags.into(),
        }
    }
}

/// The flags that a primitive's draws may have.
fn flags(plan: Plan, primitive: &Primitive) -> DrawFlags {
    let material = &plan.scene.contents.materials[primitive.material];
    let mode = plan.scene.settings.image.view;
    let is_blended = material.alpha_mode == AlphaMode::Blend;
    let is_ribbon = primitive.mesh.topology != Topology::Triangles;
    // Overdraw is counted where layers are composited.
    let is_counted = mode == Some(DebugView::Overdraw);
    let flags = [
        (true, DrawFlags::MIRRORED),
        (material.has_two_sides() || is_ribbon, DrawFlags::DOUBLE_SIDED),
        (material.alpha_mode == AlphaMode::Mask, DrawFlags::MASKED),
        (
            plan.scene.contents.is_in_shadow_maps(primitive) && !is_counted,
            DrawFlags::SHADOWS_SUN | DrawFlags::SHADOWS_SPOTS,
        ),
        (true, if is_blended || is_counted { DrawFlags::BLENDED } else { DrawFlags::OPAQUE }),
        (!is_blended && !material.refracts(), DrawFlags::BACKDROP),
        (material.refracts(), DrawFlags::REFRACTS),
        (material.alpha_mode == AlphaMode::Opaque && !material.refracts() && !is_ribbon, DrawFlags::OCCLUDER),
        (!primitive.is_sprites() && material.base_color[3] > 0.0, DrawFlags::MAY_Z_FIGHT),
    ];
    flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect()
}

fn primitive_record(
    plan: Plan,
    primitive: &Primitive,
    first_material: usize,
    jobs: &mut VertexJobs,
    builder: &mut FrameBuilder,
) -> Record {
    let mesh = &primitive.mesh;
    let bounds = primitive.bounds;
    let is_bounded =
        plan.scene.settings.culling.frustum && mesh.topology == Topology::Triangles && !primitive.is_sprites();
    let farthest = plan.scene.contents.objects[primitive.object].body.cull_distance;
    Record {
        vertices: match &primitive.vertices {
            Vertices::Stored | Vertices::Shared => builder.rows.store(&mesh.vertices),
            Vertices::Posed(mesh_pose) => posed(mesh, mesh_pose, jobs, builder),
            Vertices::Particles(emitter) => queue(&mut jobs.particles, sprites::particles(plan, emitter, builder)),
            Vertices::Lines(lines) => queue(&mut jobs.strokes, sprites::strokes(plan, lines, builder)),
        },
        material: int(first_material + primitive.material * record::Material::<f32>::ROWS as usize),
        material_index: int(primitive.material),
        tangent: int(mesh.layout.tangent),
        color: int(mesh.layout.color),
        more_uvs: int(mesh.layout.more_uvs),
        object: int(primitive.object),
        centre: vector(bounds.centre()),
        farthest_squared: real(farthest.map_or(f64::MAX, |distance| distance * distance)),
        half_size: if is_bounded { vector(bounds.max - bounds.centre()) } else { Vec3::all(-1.0) },
        ..Record::zeroed()
    }
}

fn posed(mesh: &Mesh, mesh_pose: &MeshPose, jobs: &mut VertexJobs, builder: &mut FrameBuilder) -> BufferHandle {
    let source = match mesh_pose.is_morphed_or_skinned() {
        true => queue(&mut jobs.poses, deformation::pose(mesh, mesh_pose, builder)),
        false => builder.rows.store(&mesh.vertices),
    };
    let displace =
        |displacement| queue(&mut jobs.displacements, deformation::displace(mesh, source, displacement, builder));
    mesh_pose.displacement.as_deref().map_or(source, displace)
}

/// Adds a job to a list, and returns the buffer that it will fill.
fn queue(jobs: &mut Vec<Job>, job: Job) -> BufferHandle {
    let output = job.output;
    jobs.push(job);
    output
}

/// The record of the draw in a slot.
pub fn draw_at(draws: &[Row], slot: usize) -> Draw<f32> {
    read::<f32, _>(draws.as_flattened(), int(slot) * Draw::<f32>::ROWS)
}
