//! Changing an object's materials and mesh in place.

use std::sync::Arc;

use assets::error::{Fault, invalid};

use super::{Handle, Material, Mesh, Scene};
use crate::settings::Selector;

impl Scene {
    /// The materials of an object's model in the file's order, and last the default one of meshes that name none.
    pub fn materials(&self, handle: Handle) -> Result<Vec<Material>, Fault> {
        let blueprint = self.blueprint(handle)?;
        let posed = blueprint.pose()?.materials;
        let indices = (0..posed.count()).map(Some).chain([None]);
        indices.map(|index| Ok(Material::of(&blueprint.material(index, &posed)?))).collect()
    }

    /// Gives one of an object's [materials](Self::materials) these factors and textures, and keeps the rest of it, such as
    /// its extensions. No animation moves it any more. Other objects with the same model stay as they are.
    pub fn set_material(
        &mut self,
        handle: Handle,
        which: impl Into<Selector>,
        material: &Material,
    ) -> Result<(), Fault> {
        let blueprint = self.blueprint(handle)?;
        let own = &blueprint.model.materials;
        let names = (0..own.count()).map(|index| own.get(index).map_or("", |material| &material.name));
        let index = which.into().find("material", names.chain(["default"]))?;
        let edited = material.over(blueprint.unedited_material((index < own.count()).then_some(index), own)?)?;

        let slot = self.contents.slot(handle)?;
        let body = &self.contents.objects[slot].body;
        let mut uses = body.materials.iter().zip(&body.material_sources).filter(|(_, source)| source.index == index);
        // Both of these change its vertices.
        if body.program.is_some() || (edited.needs_tangents() && uses.any(|(old, _)| !old.needs_tangents())) {
            let mut blueprint = blueprint.clone();
            blueprint.materials.insert(index, edited);
            return self.rebuild(handle, blueprint);
        }
        self.contents.set_material(slot, index, edited);
        Ok(())
    }

    /// Gives a shape, or a mesh that was built in code, other vertices or triangles.
    pub fn set_mesh(&mut self, handle: Handle, mesh: &Mesh) -> Result<(), Fault> {
        let mut blueprint = self.blueprint(handle)?.clone();
        if let Some(file) = &blueprint.model.file {
            return Err(invalid!("{file} is a model, whose meshes only a pose can change"));
        }
        blueprint.model = Arc::new(mesh.model(&blueprint.model.materials.get(0)?.name)?);
        self.rebuild(handle, blueprint)
    }
}
