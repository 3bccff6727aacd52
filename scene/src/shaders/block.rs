//! The records that hold a shader's bindings.

use std::sync::Arc;

use assets::Blob;
use assets::image::{MipChain, Usage};
use assets::model::{Material, TextureSlot};
use lanes::number::{Row, into_rows};
use lanes::prelude::*;
use shader::binding::{Texels, TextureHeader, TextureLevel};
use shader::{Scalar, Type};
use shared_math::records::RecordRow;

use super::scene_values::SceneValues;
use crate::narrow::{int, real};
use crate::settings::{NamedPart, Owner, SceneTexture, Target};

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
    Drawn(FrameTexture),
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
pub enum FrameTexture {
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
    fn drawn(&mut self, texture: FrameTexture) -> (BufferHandle, [usize; 3]);
}

impl Stored {
    /// A material's map, or a texel that changes nothing.
    fn of_map(material: Option<&Material>, slot: TextureSlot) -> Self {
        let absent = || Self {
            words: Arc::new(
                [0.5, 0.5, 1.0, 1.0]
                    .map(|flat: f32| if slot.usage() == Usage::Normals { flat } else { 1.0 }.to_bits().cast_signed())
                    .into(),
            ),
            texels: Texels::Words,
            levels: vec![(0, [1; 3])],
        };
        let used = material.and_then(|material| material.textures[slot as usize].as_ref());
        used.map_or_else(absent, |used| Self::of(&used.image, true))
    }

    pub fn of(chain: &MipChain, has_mips: bool) -> Self {
        let levels = chain.levels.iter().take(if has_mips { MOST_LEVELS } else { 1 });
        Self {
            words: chain.all_levels().clone(),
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
    pub(super) fn depends_on(&self, owner: Owner) -> bool {
        self.named.iter().any(|part| part.value.owner() == owner)
            || (owner == Owner::Material && self.maps().next().is_some())
    }

    fn maps(&self) -> impl Iterator<Item = TextureSlot> {
        self.textures
            .iter()
            .filter_map(|(_, source)| if let TextureSource::Map(slot) = source { Some(*slot) } else { None })
    }

    /// Those of a material's images that it binds. It needs all their levels.
    pub fn images_of<'a>(&'a self, material: &'a Material) -> impl Iterator<Item = &'a Arc<MipChain>> {
        self.maps().filter_map(|slot| Some(&material.textures[slot as usize].as_ref()?.image))
    }

    /// Whether each object needs a copy of its own.
    pub fn is_per_object(&self) -> bool {
        self.depends_on(Owner::Instance) || self.depends_on(Owner::Material)
    }

    /// The textures that the frame must draw for it.
    pub fn drawn(&self) -> impl Iterator<Item = FrameTexture> {
        self.textures
            .iter()
            .filter_map(|(_, source)| if let TextureSource::Drawn(drawn) = source { Some(*drawn) } else { None })
    }

    /// Appends it, and returns its first row.
    pub fn write(&self, scene_values: &SceneValues, records: &mut Vec<Row>, pools: &mut impl Pools) -> RecordRow {
        let first = records.len();
        records.extend(&self.rows);
        let rows = &mut records[first..];
        for NamedPart { value, ty, word } in &self.named {
            let (columns, height) =
                if let Type::Matrix(columns, rows) = *ty { (columns, rows) } else { (1, ty.words()) };
            let bits =
                |number: f64| if ty.scalar() == Some(Scalar::F32) { real(number).bits().get() } else { number as i32 };
            for (index, column) in scene_values.value(*value).to_cols_array_2d()[..columns].iter().enumerate() {
                rows.as_flattened_mut()[word + 4 * index..][..height].copy_from_slice(&column.map(bits)[..height]);
            }
        }
        for (row, source) in &self.textures {
            let mut place = |Stored { words, texels, levels }| (pools.store(&words, texels), texels, levels);
            let (handle, format, levels) = match source {
                TextureSource::Stored(stored) => place(stored.clone()),
                TextureSource::Map(slot) => place(Stored::of_map(scene_values.material, *slot)),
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
