//! Converting a material's extensions to lobe flags and factors, and listing their values for a probe.

use assets::model::{LayerFactors, Material, TextureSlot};
use lanes::number::Double;
use lanes::prelude::*;
use scene::narrow::{real, vector};
use shared_math::bsdf::metallic_roughness::amplitude;
use shared_math::bsdf::{Layers, LobeFlags};
use shared_math::material::layers::LayerMap;
use shared_math::shading::probe::ShadingTrace;
use strum::EnumCount;

/// Each map's slot, and the lobe without which it is not read.
pub const LAYER_MAPS: [(LayerMap, TextureSlot, LobeFlags); LayerMap::COUNT] = [
    (LayerMap::Specular, TextureSlot::Specular, LobeFlags::SPECULAR),
    (LayerMap::F0, TextureSlot::SpecularColor, LobeFlags::SPECULAR),
    (LayerMap::Coat, TextureSlot::Clearcoat, LobeFlags::COAT),
    (LayerMap::CoatRoughness, TextureSlot::ClearcoatRoughness, LobeFlags::COAT),
    (LayerMap::CoatNormal, TextureSlot::ClearcoatNormal, LobeFlags::COAT),
    (LayerMap::Sheen, TextureSlot::SheenColor, LobeFlags::SHEEN),
    (LayerMap::SheenRoughness, TextureSlot::SheenRoughness, LobeFlags::SHEEN),
    (LayerMap::Transmission, TextureSlot::Transmission, LobeFlags::TRANSMISSION),
    (LayerMap::Thickness, TextureSlot::Thickness, LobeFlags::VOLUME),
    (LayerMap::DiffuseTransmission, TextureSlot::DiffuseTransmission, LobeFlags::DIFFUSE_TRANSMISSION),
    (LayerMap::DiffuseTransmissionColor, TextureSlot::DiffuseTransmissionColor, LobeFlags::DIFFUSE_TRANSMISSION),
    (LayerMap::Film, TextureSlot::Iridescence, LobeFlags::FILM),
    (LayerMap::FilmThickness, TextureSlot::IridescenceThickness, LobeFlags::FILM),
    (LayerMap::Anisotropy, TextureSlot::Anisotropy, LobeFlags::ANISOTROPY),
];

/// The lobes that a material needs. One whose factor is zero is not among them.
pub fn lobes_of(material: &Material, has_program: bool) -> LobeFlags {
    let layers = &material.layers;
    let plain = LayerFactors::default();
    let has_map = [TextureSlot::Glossiness, TextureSlot::Specular, TextureSlot::SpecularColor]
        .iter()
        .any(|&slot| material.textures[slot as usize].is_some());
    let specular = |layers: &LayerFactors| (layers.ior, layers.specular, layers.specular_color);
    let needs = [
        (LobeFlags::SPECULAR, has_map || specular(layers) != specular(&plain)),
        (LobeFlags::COAT, layers.clearcoat > 0.0),
        (LobeFlags::SHEEN, layers.sheen_color.iter().any(|&channel| channel > 0.0)),
        (LobeFlags::TRANSMISSION, layers.transmission > 0.0),
        (LobeFlags::VOLUME, material.has_volume()),
        (LobeFlags::DISPERSION, material.has_volume() && layers.dispersion > 0.0),
        (LobeFlags::DIFFUSE_TRANSMISSION, layers.diffuse_transmission > 0.0),
        (LobeFlags::FILM, layers.iridescence > 0.0),
        (LobeFlags::PROGRAM, has_program),
        (LobeFlags::ANISOTROPY, layers.anisotropy > 0.0),
    ];
    needs.into_iter().filter(|&(_, is_needed)| is_needed && !material.unlit).map(|(lobe, _)| lobe).collect()
}

/// The factors as the kernels take them.
pub fn factors(layers: &LayerFactors) -> Layers<f32> {
    // An IOR of 0 stands for infinity. The formula gives an F0 of 1 for both.
    let f0 = amplitude(Double(1.0), Double(layers.ior)).squared().0;
    Layers {
        f0: vector(layers.specular_color.map(|channel| channel * f0)),
        specular: real(layers.specular),
        coat: real(layers.clearcoat),
        coat_roughness: real(layers.clearcoat_roughness),
        sheen: vector(layers.sheen_color),
        sheen_roughness: real(layers.sheen_roughness),
        transmission: real(layers.transmission),
        ior: if layers.ior == 0.0 { 1e6 } else { real(layers.ior.max(1e-3)) },
        dispersion: real(layers.dispersion),
        thickness: real(layers.thickness),
        absorption: vector(
            layers.attenuation_color.map(|left| -libm::log2(left.max(1e-30)) / layers.attenuation_distance),
        ),
        diffuse_transmission: real(layers.diffuse_transmission),
        diffuse_transmission_color: vector(layers.diffuse_transmission_color),
        film: real(layers.iridescence),
        film_ior: real(layers.iridescence_ior),
        film_thickness: real(layers.iridescence_thickness),
        anisotropy: real(layers.anisotropy),
    }
}

/// The values of each layer, with no reading for those that are absent.
pub fn layer_readings(steps: &ShadingTrace<f32>) -> impl Iterator<Item = (&'static str, Option<Vec<f32>>)> {
    let point = steps.layered;
    let layers = steps.layered.layers;
    let is_layered = steps.surface.layered.get();
    let rgb = |value: Vec3<f32>| value.to_array().to_vec();
    let stages = [
        ("specular", is_layered, vec![layers.specular]),
        ("dielectric f0", is_layered, rgb(layers.f0)),
        ("clearcoat", layers.coat > 0.0, vec![layers.coat]),
        ("clearcoat roughness", layers.coat > 0.0, vec![layers.coat_roughness]),
        ("clearcoat normal", layers.coat > 0.0, rgb(point.coat_normal)),
        ("sheen colour", layers.sheen.greatest() > 0.0, rgb(layers.sheen)),
        ("sheen roughness", layers.sheen.greatest() > 0.0, vec![layers.sheen_roughness]),
        ("transmission", layers.transmission > 0.0, vec![layers.transmission]),
        ("thickness", layers.thickness > 0.0, vec![layers.thickness]),
        ("diffuse transmission", layers.diffuse_transmission > 0.0, vec![layers.diffuse_transmission]),
        ("diffuse transmission colour", layers.diffuse_transmission > 0.0, rgb(layers.diffuse_transmission_color)),
        ("iridescence", layers.film > 0.0, vec![layers.film]),
        ("iridescence thickness", layers.film > 0.0, vec![layers.film_thickness]),
        ("anisotropy", layers.anisotropy > 0.0, vec![layers.anisotropy]),
        ("anisotropy direction", layers.anisotropy > 0.0, rgb(point.anisotropy_direction)),
    ];
    stages.into_iter().map(|(name, is_there, values)| (name, is_there.then_some(values)))
}
