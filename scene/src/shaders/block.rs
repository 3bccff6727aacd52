//! The records that hold a shader's bindings.

use std::sync::Arc;

use assets::Blob;
use assets::image::{MipChain, Usage};
use assets::model::{FieldOfView, Material, TextureSlot};
use glam::{DAffine3, DMat4, DVec4};
use lanes::number::{Row, into_rows};
use lanes::prelude::*;
use shader::binding::{Texels, TextureHeader, TextureLevel};
use shader::{Scalar, Type};
use shared_math::records::RecordRow;

use crate::camera::Camera;
use crate::narrow::{int, real};
use crate::settings::{NamedPart, Owner, SceneTexture, SceneValue, Target};

/// The levels of the largest image.
pub(super) const MOST_LEVELS: usize = 15;

/// A block of bindings, with gaps for what each frame decides.
#[derive(Debug, Default)]
pub struct Block {
    pub(super) rows: Vec<Row>,
    pub(super) named: Vec<NamedPart>,
    /// The row of each texture's header.
    pub(super) textures: Vec<(usize, TextureSource)>,
}

#[derive(Clone, Debug)]
pub(super) enum TextureSource {
    Stored(Stored),
    /// One of the material's.
    Map(TextureSlot),
    Drawn(Drawn),
}

/// A texture whose texels are known before the frame.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub words: Blob,
    pub texels: Texels,
    /// The first texel, the width, the height and the layers of each level.
    pub levels: Vec<(usize, [usize; 3])>,
}

/// A texture that the frame draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Drawn {
    /// A target of the pass with this index.
    Pass(usize, Target),
    Scene(SceneTexture),
    /// The environment, as a cube.
    Cube,
    /// What an effect's last pass gave.
    Previous,
    /// What its first pass was given.
    Original,
}

/// Where a frame keeps texels.
pub trait Pools {
    fn store(&mut self, words: &Blob, texels: Texels) -> BufferHandle;
    /// The handle of a texture, and its width, height and layers.
    fn drawn(&mut self, texture: Drawn) -> (BufferHandle, [usize; 3]);
}

/// A camera as WebGPU has it: looking along -Z, with depths from 0 at the near plane to 1 at the far one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Matrices {
    inverse_view: DMat4,
    pub projection: DMat4,
}

/// What [named values](SceneValue) are taken from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occasion<'a> {
    pub time: f64,
    /// Of the target that is drawn.
    pub size: [u32; 2],
    pub camera: Matrices,
    pub model: DAffine3,
    pub material: Option<&'a Material>,
}

impl Matrices {
    /// `size` is the picture's.
    pub fn of(camera: &Camera, size: [u32; 2]) -> Self {
        let scale = camera.half_height(1.0).recip();
        let near = camera.near;
        let (z, w) = match (camera.field_of_view, camera.far) {
            (FieldOfView::Height(_), Some(far)) => (DVec4::new(0.0, 0.0, 1.0, near) / (near - far), DVec4::W),
            (_, far) => (DVec4::new(0.0, 0.0, 1.0, near) * far.map_or(-1.0, |far| far / (near - far)), -DVec4::Z),
        };
        let x = DVec4::X * scale * f64::from(size[1]) / f64::from(size[0]);
        let placement = DAffine3::from_cols(camera.right, camera.up, -camera.forward, camera.position);
        Self { inverse_view: placement.into(), projection: DMat4::from_cols(x, DVec4::Y * scale, z, w).transpose() }
    }
}

impl Occasion<'_> {
    /// A vector is the first column.
    fn value(&self, value: SceneValue) -> DMat4 {
        let Matrices { inverse_view, projection } = self.camera;
        let vector = |values: [f64; 4]| DMat4 { x_axis: values.into(), ..DMat4::ZERO };
        let of_material = |factor: fn(&Material) -> [f64; 4]| vector(self.material.map(factor).unwrap_or_default());
        let [width, height] = self.size.map(f64::from);
        let model = DMat4::from(self.model);
        match value {
            SceneValue::Time => vector([self.time; 4]),
            SceneValue::Resolution => vector([width, height, width.recip(), height.recip()]),
            SceneValue::Eye => vector(inverse_view.w_axis.into()),
            SceneValue::View => inverse_view.inverse(),
            SceneValue::Projection => projection,
            SceneValue::ViewProjection => projection * inverse_view.inverse(),
            SceneValue::InverseView => inverse_view,
            SceneValue::InverseProjection => projection.inverse(),
            SceneValue::InverseViewProjection => inverse_view * projection.inverse(),
            SceneValue::Model => model,
            SceneValue::ModelViewProjection => projection * inverse_view.inverse() * model,
            SceneValue::NormalMatrix => {
                DMat4::from_mat3(self.model.matrix3.try_inverse().unwrap_or_default().transpose())
            }
            SceneValue::BaseColor => of_material(|material| material.base_color),
            SceneValue::Metallic => of_material(|material| [material.metallic; 4]),
            SceneValue::Roughness => of_material(|material| [material.roughness; 4]),
            SceneValue::Emissive => of_material(|material| {
                (glam::DVec3::from(material.emissive) * material.emissive_strength).extend(1.0).into()
            }),
        }
    }

    fn map(&self, slot: TextureSlot) -> Stored {
        let absent = || Stored {
            words: Arc::new(
                [0.5, 0.5, 1.0, 1.0]
                    .map(|flat: f32| if slot.usage() == Usage::Normals { flat } else { 1.0 }.to_bits().cast_signed())
                    .into(),
            ),
            texels: Texels::Words,
            levels: vec![(0, [1; 3])],
        };
        let used = self.material.and_then(|material| material.textures[slot as usize].as_ref());
        used.map_or_else(absent, |used| Stored::of(&used.image, true))
    }
}

impl Stored {
    pub fn of(chain: &MipChain, has_mips: bool) -> Self {
        let levels = chain.levels.iter().take(if has_mips { MOST_LEVELS } else { 1 });
        Self {
            words: chain.words.clone(),
            texels: match (chain.float, chain.srgb) {
                (true, _) => Texels::Words,
                (_, true) => Texels::SrgbBytes,
                _ => Texels::Bytes,
            },
            levels: levels.map(|&(first, [width, height])| (first, [width, height, 1])).collect(),
        }
    }
}

impl Block {
    /// One without gaps.
    pub fn of_rows(rows: Vec<Row>) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
    }

    /// Whether it takes any value or texture from this owner.
    pub fn depends_on(&self, owner: Owner) -> bool {
        let has_map = || self.textures.iter().any(|(_, source)| matches!(source, TextureSource::Map(_)));
        self.named.iter().any(|part| part.value.owner() == owner) || (owner == Owner::Material && has_map())
    }

    /// The textures that the frame must draw for it.
    pub fn drawn(&self) -> impl Iterator<Item = Drawn> {
        self.textures
            .iter()
            .filter_map(|(_, source)| if let TextureSource::Drawn(drawn) = source { Some(*drawn) } else { None })
    }

    /// Appends it, and returns its first row.
    pub fn write(&self, occasion: &Occasion, records: &mut Vec<Row>, pools: &mut impl Pools) -> RecordRow {
        let first = records.len();
        records.extend(&self.rows);
        let rows = &mut records[first..];
        for NamedPart { value, ty, word } in &self.named {
            let (columns, height) =
                if let Type::Matrix(columns, rows) = *ty { (columns, rows) } else { (1, ty.words()) };
            let bits =
                |number: f64| if ty.scalar() == Some(Scalar::F32) { real(number).bits().get() } else { number as i32 };
            for (index, column) in occasion.value(*value).to_cols_array_2d()[..columns].iter().enumerate() {
                rows.as_flattened_mut()[word + 4 * index..][..height].copy_from_slice(&column.map(bits)[..height]);
            }
        }
        for (row, source) in &self.textures {
            let mut place = |Stored { words, texels, levels }| (pools.store(&words, texels), texels, levels);
            let (handle, format, levels) = match source {
                TextureSource::Stored(stored) => place(stored.clone()),
                TextureSource::Map(slot) => place(occasion.map(*slot)),
                TextureSource::Drawn(drawn) => {
                    let (handle, size) = pools.drawn(*drawn);
                    (handle, Texels::Words, vec![(0, size)])
                }
            };
            let header = TextureHeader { texels: handle, levels: int(levels.len()), format: int(format as usize) };
            into_rows(header, &mut rows[*row..]);
            for (level, (first, size)) in levels.into_iter().enumerate() {
                into_rows(TextureLevel { size: size.map(int), first: int(first) }, &mut rows[row + 1 + level..]);
            }
        }
        int(first)
    }
}
