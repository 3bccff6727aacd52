//! Which extensions a file may ask for.

use super::notes::Notes;
use super::schema::Root;
use crate::error::Fault;
use crate::model::LAYER_EXTENSIONS;

/// The extensions that are drawn, besides those of a material's layers.
const DRAWN: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// Those that change no picture of the model: metadata, physics, sound, and its place on the globe.
const INVISIBLE: &[&str] = &[
    "AGI_articulations",
    "AGI_stk_metadata",
    "CESIUM_RTC",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "KHR_audio_emitter",
    "KHR_implicit_shapes",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_rigid_bodies",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_audio_emitter",
    "VRM",
    "VRMC_springBone",
    "VRMC_vrm",
];

/// Refuses an unknown extension that is required, and warns of one that is only used.
pub fn check(root: &Root, notes: &Notes) -> Result<(), Fault> {
    let is_unknown =
        |name: &&String| ![DRAWN, LAYER_EXTENSIONS, INVISIBLE].iter().any(|known| known.contains(&name.as_str()));
    let required = Vec::from_iter(root.extensions_required.iter().filter(is_unknown).cloned());
    if !required.is_empty() {
        return Err(Fault::Unsupported(format!("the required extension {}", required.join(", "))));
    }
    for name in root.extensions_used.iter().filter(is_unknown) {
        notes.warn(format!("the extension {name} is not supported, and is ignored"));
    }
    Ok(())
}
