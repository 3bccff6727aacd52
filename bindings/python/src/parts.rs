//! The parts of a scene, read from the attributes of the classes in `_parts.py`.

use diptych::glam::{Mat4, Vec3};
use diptych::{CameraMatrices, LightKind, Override, Texture};
use numpy::{Element, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::calls::raise;
use crate::pictures::size_of_image;

/// One object of one scene.
#[pyclass(module = "diptych", frozen, eq, hash, from_py_object)]
#[derive(Clone, Copy, PartialEq, Hash)]
pub struct Handle(pub diptych::Handle);

/// One light of one scene.
#[pyclass(module = "diptych", frozen, eq, hash, from_py_object)]
#[derive(Clone, Copy, PartialEq, Hash)]
pub struct LightHandle(pub diptych::LightHandle);

/// A matrix as numpy has it, row by row.
pub type Rows = [[f32; 4]; 4];

pub fn matrix(rows: Rows) -> Mat4 {
    Mat4::from_cols_array_2d(&rows).transpose()
}

pub fn rows_of(matrix: Mat4) -> Rows {
    matrix.transpose().to_cols_array_2d()
}

/// The projection of a pinhole camera.
#[pyfunction]
pub fn pinhole(intrinsics: [f32; 4], size: [u32; 2], near: f32) -> Rows {
    rows_of(CameraMatrices::pinhole(Mat4::IDENTITY, intrinsics, size, near).projection)
}

/// From a JSON list of keys and their values.
pub fn overrides(json: &str) -> PyResult<Vec<Override>> {
    Override::list_from_json(json).map_err(|error| PyValueError::new_err(format!("settings: {error}")))
}

#[derive(FromPyObject)]
pub struct Mesh<'py> {
    #[pyo3(attribute("_positions"))]
    positions: PyReadonlyArray2<'py, f32>,
    #[pyo3(attribute("_triangles"))]
    triangles: PyReadonlyArray2<'py, u32>,
    #[pyo3(attribute("_normals"))]
    normals: Option<PyReadonlyArray2<'py, f32>>,
    #[pyo3(attribute("_uvs"))]
    uvs: Option<PyReadonlyArray2<'py, f32>>,
    #[pyo3(attribute("_colors"))]
    colors: Option<PyReadonlyArray2<'py, f32>>,
}

fn list<T: Element + Copy, const N: usize, V: From<[T; N]>>(
    array: Option<&PyReadonlyArray2<'_, T>>,
) -> PyResult<Vec<V>> {
    let values = array.map(PyReadonlyArray2::as_slice).transpose()?.unwrap_or_default();
    Ok(values.as_chunks().0.iter().copied().map(V::from).collect())
}

impl Mesh<'_> {
    pub fn built(&self) -> PyResult<diptych::Mesh> {
        let mut mesh = diptych::Mesh::new(list::<_, 3, _>(Some(&self.positions))?, list(Some(&self.triangles))?);
        mesh.normals = list::<_, 3, _>(self.normals.as_ref())?;
        mesh.uvs = list::<_, 2, _>(self.uvs.as_ref())?;
        mesh.colors = list::<_, 4, _>(self.colors.as_ref())?;
        Ok(mesh)
    }
}

/// What is `None` stays as it is.
#[derive(FromPyObject)]
pub struct Material<'py> {
    #[pyo3(attribute("_base_color"))]
    base_color: Option<[f32; 4]>,
    #[pyo3(attribute("_metallic"))]
    metallic: Option<f32>,
    #[pyo3(attribute("_roughness"))]
    roughness: Option<f32>,
    #[pyo3(attribute("_emissive"))]
    emissive: Option<[f32; 3]>,
    /// In the order of the material's fields.
    #[pyo3(attribute("_textures"))]
    textures: [Option<PyReadonlyArray3<'py, u8>>; 5],
}

impl Material<'_> {
    pub fn over(&self, mut material: diptych::Material) -> PyResult<diptych::Material> {
        material.base_color = self.base_color.map_or(material.base_color, Into::into);
        material.metallic = self.metallic.unwrap_or(material.metallic);
        material.roughness = self.roughness.unwrap_or(material.roughness);
        material.emissive = self.emissive.map_or(material.emissive, Into::into);
        let slots = [
            &mut material.base_color_texture,
            &mut material.metallic_roughness_texture,
            &mut material.normal_texture,
            &mut material.occlusion_texture,
            &mut material.emissive_texture,
        ];
        for (slot, array) in slots.into_iter().zip(&self.textures) {
            let Some(array) = array else { continue };
            *slot = Some(Texture::new(size_of_image(array.shape())?, array.as_slice()?.as_chunks().0).map_err(raise)?);
        }
        Ok(material)
    }
}

#[derive(FromPyObject)]
pub struct Light {
    kind: String,
    position: [f32; 3],
    direction: [f32; 3],
    color: [f32; 3],
    intensity: f32,
    range: Option<f32>,
    inner_angle: f32,
    outer_angle: f32,
    size: [f32; 2],
    two_sided: bool,
    shadows: Option<bool>,
}

impl Light {
    pub fn built(&self) -> PyResult<diptych::Light> {
        let mut light = diptych::Light::new(match self.kind.as_str() {
            "directional" => LightKind::Directional,
            "point" => LightKind::Point,
            "spot" => LightKind::Spot {
                inner_angle: self.inner_angle.to_radians(),
                outer_angle: self.outer_angle.to_radians(),
            },
            "area" => LightKind::Area { size: self.size, two_sided: self.two_sided },
            other => {
                return Err(PyValueError::new_err(format!(
                    "a light is directional, point, spot or area, not {other:?}"
                )));
            }
        });
        light.position = Vec3::from(self.position);
        light.direction = Vec3::from(self.direction);
        light.color = Vec3::from(self.color);
        light.intensity = self.intensity;
        light.range = self.range;
        light.shadows = self.shadows.unwrap_or(light.shadows);
        Ok(light)
    }
}
