//! Reading materials, all but their images.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::notes::Notes;
use super::schema;
use crate::error::{Fault, invalid};
use crate::limits;
use crate::model::{AlphaMode, CORE_FACTORS, LAYER_FACTORS, LayerFactors, List, Material, TextureSlot};

pub const SPECULAR_GLOSSINESS: &str = "extensions/KHR_materials_pbrSpecularGlossiness";

/// A material, and the textures that it is still to be given.
pub struct UntexturedMaterial {
    pub material: Material,
    pub textures: Vec<(TextureSlot, schema::TextureInfo)>,
    /// Whether it has the extension, whose strength an animation or a scene may raise from 0.
    pub is_anisotropic: bool,
}

pub fn describe_all(root: &schema::Root, notes: &Notes) -> List<UntexturedMaterial> {
    root.materials.map(|index, json| {
        let mut described = Reader { json, index, notes }.describe()?;
        let name = &root.materials.names()[index];
        described.material.name = if name.is_empty() { format!("material {index}") } else { name.clone() };
        described.textures.retain(|(_, info)| !lacks_image(root, notes, info.index));
        for (_, info) in &described.textures {
            limits::check(info.uv_set().saturating_add(1), limits::UV_SETS, "sets of texture coordinates")?;
        }
        Ok(described)
    })
}

/// Whether a texture leaves its image to an extension that is not supported.
fn lacks_image(root: &schema::Root, notes: &Notes, texture: usize) -> bool {
    let lacks = root.textures.get(texture).is_ok_and(|texture| texture.images().next().is_none());
    if lacks {
        notes.repair(format!("textures[{texture}].source"), "there is no image, so the texture is left out");
    }
    lacks
}

struct Reader<'a> {
    json: &'a Value,
    index: usize,
    notes: &'a Notes,
}

impl Reader<'_> {
    fn describe(&self) -> Result<UntexturedMaterial, Fault> {
        let mut material = Material {
            alpha_mode: match self.get::<String>("alphaMode")?.as_deref() {
                None | Some("OPAQUE") => AlphaMode::Opaque,
                Some("MASK") => AlphaMode::Mask,
                Some("BLEND") => AlphaMode::Blend,
                Some(other) => return Err(invalid!("\"{other:.40}\" is not an alpha mode")),
            },
            double_sided: self.get("doubleSided")?.unwrap_or_default(),
            unlit: self.find("extensions/KHR_materials_unlit")?.is_some(),
            ..Material::default()
        };
        for (path, field) in CORE_FACTORS {
            let field = field(&mut material);
            self.numbers(path, field.len())?.inspect(|numbers| field.copy_from_slice(numbers));
        }
        let mut textures = Vec::new();
        for factor in LAYER_FACTORS {
            if self
                .numbers(factor.path, factor.width())?
                .is_some_and(|numbers| !factor.set(&mut material.layers, &numbers))
            {
                let (low, high) = factor.range.clone().into_inner();
                let path = format!("materials[{}].{}", self.index, factor.path.replace('/', "."));
                self.notes.repair(path, format!("it is outside {low} to {high}, and is clamped"));
            }
        }
        for (slot, _, path) in TextureSlot::ALL {
            textures.extend(self.get(path)?.map(|info| (slot, info)));
        }
        let is_anisotropic = self.find("extensions/KHR_materials_anisotropy")?.is_some();
        let mut described = UntexturedMaterial { material, textures, is_anisotropic };
        if self.find(SPECULAR_GLOSSINESS)?.is_some() {
            self.specular_glossiness(&mut described)?;
        }
        Ok(described)
    }

    /// Replaces the metallic-roughness fallback with a dielectric whose reflectance is all in its specular colour, as
    /// KHR_materials_ior lays down for an index of 0.
    fn specular_glossiness(
        &self,
        UntexturedMaterial { material, textures, .. }: &mut UntexturedMaterial,
    ) -> Result<(), Fault> {
        let path = |name: &str| format!("{SPECULAR_GLOSSINESS}/{name}");
        let specular_color = self.get(&path("specularFactor"))?.unwrap_or([1.0; 3]);
        material.layers = LayerFactors { ior: 0.0, specular: 1.0, specular_color, ..material.layers };
        material.base_color = self.get(&path("diffuseFactor"))?.unwrap_or([1.0; 4]);
        material.metallic = 0.0;
        material.roughness = 1.0 - self.get(&path("glossinessFactor"))?.unwrap_or(1.0);
        textures.retain(|(slot, _)| {
            ![TextureSlot::BaseColor, TextureSlot::MetallicRoughness, TextureSlot::Specular, TextureSlot::SpecularColor]
                .contains(slot)
        });
        for (slot, name) in
            [(TextureSlot::BaseColor, "diffuseTexture"), (TextureSlot::SpecularColor, "specularGlossinessTexture")]
        {
            textures.extend(self.get(&path(name))?.map(|info| (slot, info)));
        }
        Ok(())
    }

    fn find(&self, path: &str) -> Result<Option<&Value>, Fault> {
        let mut value = self.json;
        for key in path.split('/') {
            let object = value.as_object().ok_or_else(|| invalid!("what should hold `{key}` is not an object"))?;
            let Some(inner) = object.get(key) else { return Ok(None) };
            value = inner;
        }
        Ok(Some(value))
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Fault> {
        let value = self.find(path)?.map(T::deserialize).transpose();
        value.map_err(|error| invalid!("{path}: {:.200}", error.to_string()))
    }

    fn numbers(&self, path: &str, count: usize) -> Result<Option<Vec<f64>>, Fault> {
        let numbers = if count == 1 { self.get(path)?.map(|number| vec![number]) } else { self.get::<Vec<_>>(path)? };
        match numbers {
            Some(numbers) if numbers.len() != count => {
                Err(invalid!("{path} has {} numbers, not {count}", numbers.len()))
            }
            numbers => Ok(numbers),
        }
    }
}
