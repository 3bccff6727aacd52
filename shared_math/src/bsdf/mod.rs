//! glTF's material extensions: the layers over, under and within the metallic-roughness surface.
//!
//! From the top they are the clear coat, the sheen, and the specular lobe with any thin film. What enters a dielectric
//! is then reflected diffusely, transmitted diffusely, or refracted. A material runs only the [`lobes`] that it has.

pub mod albedo;
pub mod ambient;
pub mod anisotropy;
pub mod dfg_integration;
pub mod dfg_table;
pub mod direct;
pub mod metallic_roughness;
pub mod sheen;
pub mod thin_film;
pub mod transmission;

use crate::bsdf::metallic_roughness::{DIELECTRIC_F0, Reflectance, fresnel_schlick};
use lanes::prelude::*;

bitflags::bitflags! {
    /// The lobes that a material has besides the metallic-roughness ones. With none it is plain.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct LobeFlags: i32 {
        /// A dielectric reflectance of its own, from KHR_materials_ior or KHR_materials_specular.
        const SPECULAR = 1;
        /// KHR_materials_clearcoat.
        const COAT = 1 << 1;
        /// KHR_materials_sheen.
        const SHEEN = 1 << 2;
        /// KHR_materials_transmission.
        const TRANSMISSION = 1 << 3;
        /// KHR_materials_volume.
        const VOLUME = 1 << 4;
        /// KHR_materials_dispersion.
        const DISPERSION = 1 << 5;
        /// KHR_materials_diffuse_transmission.
        const DIFFUSE_TRANSMISSION = 1 << 6;
        /// KHR_materials_iridescence.
        const FILM = 1 << 7;
        /// KHR_materials_anisotropy.
        const ANISOTROPY = 1 << 8;
        /// A user's program has the last word on each light.
        const PROGRAM = 1 << 9;
        /// Those that light from behind reaches.
        const BACKLIT = Self::TRANSMISSION.bits() | Self::DIFFUSE_TRANSMISSION.bits();
    }
}

/// The [`lobes`] of one material, among those of the whole frame.
#[derive(Clone, Copy)]
pub struct LobeSet<F: Real> {
    /// The material's.
    pub own: Flags<Uniform<F>, LobeFlags>,
    /// The frame's. Any other is left out of a GPU shader.
    pub possible: LobeFlags,
}

impl<F: Real> LobeSet<F> {
    /// `body()` if the material has any of these lobes.
    #[kernel]
    pub fn with<V: Value<F>>(self, any: LobeFlags, otherwise: V, body: impl FnOnce() -> V) -> V {
        if !self.possible.intersects(any) { otherwise } else { when_uniform(self.own.has(any), otherwise, body) }
    }
}

/// The values of the extensions, as factors in a material or at a point of a surface.
#[derive(Clone, Copy, Value)]
pub struct Layers<F: Real> {
    /// The dielectric's reflectance at normal incidence, before `specular` scales it.
    pub f0: Vec3<F>,
    /// The strength of the dielectric's specular reflection.
    pub specular: F,
    /// The strength of the clear coat.
    pub coat: F,
    /// Its perceptual roughness.
    pub coat_roughness: F,
    /// The colour of the sheen.
    pub sheen: Vec3<F>,
    /// Its perceptual roughness.
    pub sheen_roughness: F,
    /// The share of what enters that is refracted.
    pub transmission: F,
    /// The index of refraction.
    pub ior: F,
    /// 20 over the Abbe number.
    pub dispersion: F,
    /// How far light travels inside: in the mesh's units in a material, and in metres at a point.
    pub thickness: F,
    /// The stops of light that each metre inside takes.
    pub absorption: Vec3<F>,
    /// The share of the diffuse light that leaves on the other side.
    pub diffuse_transmission: F,
    /// The colour that it takes on.
    pub diffuse_transmission_color: Vec3<F>,
    /// The strength of the thin film.
    pub film: F,
    /// Its index of refraction.
    pub film_ior: F,
    /// Its thickness in nanometres.
    pub film_thickness: F,
    /// How much rougher the surface is along its grain.
    pub anisotropy: F,
}

/// A point of a surface with layers.
#[derive(Clone, Copy, Value)]
pub struct Bsdf<F: Real> {
    /// The metallic-roughness surface.
    pub base: Reflectance<F>,
    /// Its unit normal.
    pub normal: Vec3<F>,
    /// See [`Layers`].
    pub layers: Layers<F>,
    /// The unit normal of the clear coat.
    pub coat_normal: Vec3<F>,
    /// The unit vector across `normal` along which highlights stretch.
    pub grain: Vec3<F>,
}

/// What the specular lobe reflects, if the surface is a dielectric and if it is a metal.
#[derive(Clone, Copy)]
struct Reflected<F: Real> {
    dielectric: Vec3<F>,
    metal: Vec3<F>,
}

impl<F: Real> Reflected<F> {
    #[kernel]
    fn mixed(self, metallic: F) -> Vec3<F> {
        self.dielectric.mix(self.metal, metallic)
    }

    /// The greatest channel decides, or the base would take on the complement of the reflection's colour.
    #[kernel]
    fn entering(self, metallic: F) -> F {
        self.dielectric.greatest().complement().at_least(0.0) * metallic.complement()
    }
}

impl<F: Real> Bsdf<F> {
    /// `bare` turns an F0 into what is reflected, and `filmed` does so for the film's reflectance at `cosine`.
    #[kernel]
    fn reflected(
        &self,
        has: LobeSet<F>,
        cosine: F,
        bare: impl Fn(Vec3<F>) -> Vec3<F>,
        filmed: impl Fn(Vec3<F>) -> Vec3<F>,
    ) -> Reflected<F> {
        let (Layers { f0, specular, film, film_ior, film_thickness, .. }, base) = (self.layers, self.base);
        let plain = [bare(f0) * specular, bare(base.base_color)];
        let [dielectric, metal] = has.with(LobeFlags::FILM, plain, || {
            let (under, is_seen) =
                ([f0 * specular, base.base_color], [base.metallic.less(1.0), base.metallic.greater(0.0)]);
            each(|kind| {
                when(is_seen[kind], plain[kind], || {
                    plain[kind].mix(filmed(thin_film::thin_film(under[kind], film_ior, film_thickness, cosine)), film)
                })
            })
        });
        Reflected { dielectric, metal }
    }

    /// Where the light that enters goes.
    #[kernel]
    fn interior(&self, has: LobeSet<F>) -> Interior<F> {
        let (layers, color) = (self.layers, self.base.base_color);
        let surviving = has
            .with(LobeFlags::VOLUME, Vec3::all(1.0), || transmission::surviving(layers.absorption, layers.thickness));
        let scattered = layers.transmission.complement();
        Interior {
            front: color * (scattered * layers.diffuse_transmission.complement()),
            back: layers.diffuse_transmission_color * surviving * (scattered * layers.diffuse_transmission),
            refracted: color * surviving * layers.transmission,
        }
    }

    /// The share of the light from one direction that the clear coat takes.
    #[kernel]
    pub fn coat_share(&self, to_eye: Vec3<F>) -> F {
        self.layers.coat * F::from(DIELECTRIC_F0).mix(F::from(1.0), fresnel_schlick(self.coat_normal.dot(to_eye).abs()))
    }
}

/// Shares of the light that enters a dielectric.
#[derive(Clone, Copy)]
struct Interior<F: Real> {
    front: Vec3<F>,
    back: Vec3<F>,
    refracted: Vec3<F>,
}

/// Fresnel's reflectance at normal incidence between two media, as an amplitude: negative from the denser one.
#[kernel]
pub fn amplitude<F: Real>(ior_from: F, ior_to: F) -> F {
    (ior_to - ior_from) / (ior_to + ior_from)
}
