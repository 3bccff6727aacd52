//! Placing emitters and lines, as blended and unlit quads whose vertices a job computes.

use std::f64::consts::PI;
use std::sync::Arc;

use assets::bounds::Bounds;
use assets::error::Fault;
use assets::image::MipChain;
use assets::model::{AlphaMode, Material, Mesh, Sampler, TextureSlot, TextureUse, Wrap};
use glam::DVec3;
use lanes::number::Double;
use lanes::vector::Vec3;
use shared_math::geometry::sprites::ballistic;

use super::body::{Body, Part, Primitive, Vertices};
use crate::settings::{EmitterSettings, Line};

impl Body {
    /// The body of an emitter, whose particles start at its origin.
    pub fn of_emitter(index: usize, emitter: &EmitterSettings, image: Arc<MipChain>) -> Result<Self, Fault> {
        let mut material = Material { name: "particles".into(), ..Material::default() };
        let clamped = TextureUse { sampler: Sampler::trilinear(Wrap::Clamp), ..TextureUse::tiled(image, [1.0; 2]) };
        material.textures[TextureSlot::BaseColor as usize] = Some(clamped.into());
        let mesh = Mesh::quads(emitter.count(), bounds_of(emitter));
        let vertices = Vertices::Particles(emitter.clone().into());
        Self::of_quads(format!("emitter {index}"), mesh, vertices, material)
    }

    pub fn of_lines(lines: &[Line]) -> Result<Self, Fault> {
        let mesh = Mesh::quads(lines.len(), Bounds::around(lines.iter().flat_map(|line| [line.from, line.to])));
        let material = Material { name: "lines".into(), ..Material::default() };
        Self::of_quads("lines".into(), mesh, Vertices::Lines(lines.into()), material)
    }

    fn of_quads(label: String, mesh: Mesh, vertices: Vertices, material: Material) -> Result<Self, Fault> {
        let mut body = Self::empty(label);
        body.charge(&mesh, 1, mesh.vertex_count as u64)?;
        body.materials.push(Material { alpha_mode: AlphaMode::Blend, unlit: true, double_sided: true, ..material });
        body.primitives.push(Primitive::new(Arc::new(mesh), 0, vertices)?);
        body.parts.push(Part::ONLY);
        Ok(body)
    }
}

/// Approximate bounds of an emitter's particles, for fitting a camera.
fn bounds_of(emitter: &EmitterSettings) -> Bounds {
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
    let bounds = Bounds::around(places);
    let width = emitter.size[0].max(emitter.size[1]);
    Bounds { min: bounds.min - width, max: bounds.max + width }
}

/// Why an emitter does not show what its table asks for, if it does not.
pub fn emitter_warning(emitter: &EmitterSettings, time: f64) -> Option<String> {
    let wanted = emitter.most_alive().min((time * emitter.rate).floor() + 1.0);
    let most = emitter.max_particles;
    if time <= 0.0 {
        return Some("it starts at time 0; set `image.time` to see its particles".into());
    }
    (wanted > f64::from(most))
        .then(|| format!("up to {wanted} particles are alive, and `max_particles` keeps the newest {most}"))
}
