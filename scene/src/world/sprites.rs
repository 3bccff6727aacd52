//! Placing emitters and lines, as blended and unlit quads whose vertices a job computes.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use shared_math::number::Double;
use shared_math::pipeline::sprites::ballistic;
use shared_math::vector::Vec3;

use super::placing::{Contents, PlacedObject, PlacedPrimitive, Vertices};
use crate::bounds::Bounds;
use crate::error::Fault;
use crate::image::MipChain;
use crate::model::{AlphaMode, Material, Mesh, Slot, TextureUse};
use crate::settings::{EmitterSettings, Line};

impl Contents {
    pub fn place_emitter(
        &mut self,
        index: usize,
        emitter: &EmitterSettings,
        image: Arc<MipChain>,
    ) -> Result<(), Fault> {
        let mut material = Material { name: "particles".into(), ..Material::default() };
        let clamped = TextureUse { sampler: 0, ..TextureUse::tiled(image, [1.0; 2]) };
        material.textures[Slot::BaseColor as usize] = Some(clamped.into());
        let (mesh, vertices) =
            (Mesh::quads(emitter.count(), reach(emitter)), Vertices::Particles(emitter.clone().into()));
        self.place_quads(format!("emitter {index}"), emitter.position, mesh, vertices, material)
    }

    pub fn place_lines(&mut self, lines: &[Line]) -> Result<(), Fault> {
        let mesh = Mesh::quads(lines.len(), Bounds::around(lines.iter().flat_map(|line| [line.from, line.to])));
        let material = Material { name: "lines".into(), stroke: true, ..Material::default() };
        self.place_quads("lines".into(), DVec3::ZERO, mesh, Vertices::Lines(lines.into()), material)
    }

    fn place_quads(
        &mut self,
        label: String,
        position: DVec3,
        mesh: Mesh,
        vertices: Vertices,
        material: Material,
    ) -> Result<(), Fault> {
        self.add_deformed(&mesh, mesh.vertex_count)?;
        let (transform, bounds) = (DAffine3::from_translation(position), mesh.bounds);
        self.objects.push(PlacedObject { label, name: None, model: None, transform, shadows: false });
        self.materials.push(Material { alpha_mode: AlphaMode::Blend, unlit: true, double_sided: true, ..material });
        let material = self.materials.len() - 1;
        self.primitives.push(PlacedPrimitive { mesh: Arc::new(mesh), material, vertices, bounds });
        self.add_instance(self.objects.len() - 1, self.primitives.len() - 1, transform)
    }
}

/// About where its particles can be, for a camera to be fitted to.
fn reach(emitter: &EmitterSettings) -> Bounds {
    const MOMENTS: u32 = 16;
    let angles = emitter.direction.map(libm::acos);
    let headings =
        [emitter.spread, -emitter.spread].map(|turn| angles.map(|angle| libm::cos((angle + turn).clamp(0.0, PI))));
    let exact = |vector: DVec3| Vec3 { x: Double(vector.x), y: Double(vector.y), z: Double(vector.z) };
    let flights = headings.into_iter().flat_map(|heading| emitter.speed.map(|speed| exact(heading * speed)));
    let places = flights.flat_map(|velocity| {
        let ages = (0..=MOMENTS).map(|moment| emitter.lifetime[1] * f64::from(moment) / f64::from(MOMENTS));
        ages.map(move |age| {
            ballistic(velocity, exact(emitter.gravity), Double(age)).to_array().map(|axis| axis.0).into()
        })
    });
    let (bounds, width) = (Bounds::around(places), emitter.size[0].max(emitter.size[1]));
    Bounds { min: bounds.min - width, max: bounds.max + width }
}

/// Why an emitter does not show what its table asks for, if it does not.
pub fn emitter_warning(emitter: &EmitterSettings, time: f64) -> Option<String> {
    let (wanted, most) = (emitter.most_alive().min((time * emitter.rate).floor() + 1.0), emitter.max_particles);
    if time <= 0.0 {
        return Some("it starts at time 0; set `image.time` to see its particles".into());
    }
    (wanted > f64::from(most))
        .then(|| format!("up to {wanted} particles are alive, and `max_particles` keeps the newest {most}"))
}
