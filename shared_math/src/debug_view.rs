//! What `--view` can show in place of the lit picture.

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr, VariantArray};

use crate::effects::ScreenEffect;

/// An intermediate value that can be shown as a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum DebugView {
    /// Distance along the view axis.
    Depth,
    /// The shading normal in world axes, mapped from -1..1 to 0..1.
    Normal,
    /// The fractional part of the first texture coordinates.
    Uv,
    /// The base colour.
    BaseColor,
    /// Perceptual roughness.
    Roughness,
    /// Metalness.
    Metallic,
    /// The occlusion map.
    Occlusion,
    /// Emitted light.
    Emissive,
    /// The sun's shadow term: 1 where it is fully lit.
    Shadow,
    /// A colour for each object.
    Object,
    /// A colour for each material.
    Material,
    /// A colour for each triangle.
    Triangle,
    /// One more than the mip level of the material's first texture; 0 without one.
    Mip,
    /// What one punctual light adds.
    #[strum(disabled)]
    Light(u16),
    /// What all punctual lights add.
    Direct,
    /// What the environment adds by diffuse reflection.
    AmbientDiffuse,
    /// What the environment adds by specular reflection.
    AmbientSpecular,
    /// The lit picture's luminance in false colour, in place of its tone map.
    Hdr,
    /// How many lights its cluster has.
    Clusters,
    /// One more than the index of the cascade that shadows it; 0 beyond them all.
    Cascades,
    /// One more than its level of detail.
    Lod,
    /// How many triangles cover the pixel, once draws have been culled.
    Overdraw,
    /// The result of a screen-space or traced effect.
    #[strum(disabled)]
    Effect(ScreenEffect),
    /// The light that fog adds.
    Fog,
}

impl DebugView {
    /// Every value of `image.view` except those for single lights, with its view. The first is `lit`, with none.
    pub fn by_name() -> Vec<(String, Option<Self>)> {
        let effects =
            ScreenEffect::VARIANTS.iter().map(|&effect| (effect.name().replace('_', "-"), Self::Effect(effect)));
        let views = Self::iter().map(|view| (<&str>::from(view).to_owned(), view)).chain(effects);
        [("lit".into(), None)].into_iter().chain(views.map(|(name, view)| (name, Some(view)))).collect()
    }

    /// Whether it shows radiance, which is alpha-blended. Any other view shows a property of a single surface.
    pub fn is_radiance(self) -> bool {
        matches!(
            self,
            Self::Light(_) | Self::Direct | Self::AmbientDiffuse | Self::AmbientSpecular | Self::Hdr | Self::Fog
        )
    }
}
