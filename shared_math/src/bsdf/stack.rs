//! How the lobes lie on top of each other.
//!
//! From the top they are the clear coat, the sheen, and the specular lobe with any thin film. What enters a dielectric
//! is then reflected diffusely, transmitted diffusely, or refracted. Each layer passes on just what it does not
//! reflect, so their albedos never add up to more than 1.
//!
//! With no layers the stack reduces to the closed forms of [`metallic_roughness`](super::metallic_roughness), which
//! plain materials use. `tests/bsdf.rs` checks that the two agree.

use std::f32::consts::FRAC_1_PI;

use lanes::prelude::*;

use super::albedo::{EnvironmentBrdf, SpecularAlbedo, plain_albedos};
use super::anisotropy::specular_anisotropic;
use super::clearcoat::Clearcoat;
use super::metallic_roughness::{brdf, fresnel_schlick, specular_ggx};
use super::sheen::Sheen;
use super::thin_film::thin_film;
use super::transmission::{refraction_roughness, transmittance};
use super::{Bsdf, Layers, LobeFlags, LobeSet};

/// The directional albedo of each lobe: the fraction of its incoming light that reaches the eye.
#[derive(Clone, Copy, Value)]
pub struct LobeAlbedos<F: Real> {
    /// Diffuse reflection.
    pub front: Vec3<F>,
    /// Diffuse transmission, of light from behind.
    pub back: Vec3<F>,
    /// Specular reflection.
    pub specular: Vec3<F>,
    /// The sheen.
    pub sheen: Vec3<F>,
    /// The clear coat.
    pub coat: F,
    /// Specular transmission, along the refracted view ray.
    pub refracted: Vec3<F>,
}

impl<F: Real> Bsdf<F> {
    /// Evaluates the BSDF. Multiply by [`cosine`](Self::cosine) to get the BSDF times the light's cosine. Both
    /// directions are unit vectors that point away from the surface.
    #[kernel]
    pub fn eval<const LAYERED: bool>(
        &self,
        lobes: LobeSet<F, LAYERED>,
        dfg_table: Buffer<'_, F>,
        to_eye: Vec3<F>,
        to_light: Vec3<F>,
    ) -> Vec3<F> {
        if !LAYERED {
            return brdf(self.base, self.normal, to_eye, to_light);
        }
        let base = self.base_bsdf(lobes, to_eye, to_light);
        let base = lobes.with(LobeFlags::SHEEN, base, || self.sheen().eval(base, dfg_table, to_eye, to_light));
        let base = base * self.normal.dot(to_light).abs();
        lobes.with(LobeFlags::COAT, base, || self.clearcoat().eval(base, to_eye, to_light))
    }

    /// The cosine factor that all lobes share; 0 or less where no light is scattered. For a plain material it is n·l.
    /// Layers have their own normals, so for them it is 1 or 0, and [`eval`](Self::eval) applies the cosines.
    #[kernel]
    pub fn cosine<const LAYERED: bool>(&self, lobes: LobeSet<F, LAYERED>, to_light: Vec3<F>) -> F {
        let n_dot_l = self.normal.dot(to_light);
        if !LAYERED {
            return n_dot_l;
        }
        let takes_any = Flags::<F, _>::splat(lobes.own).has(LobeFlags::BACKLIT | LobeFlags::PROGRAM);
        (takes_any | n_dot_l.greater(0.0) | self.coat_normal.dot(to_light).greater(0.0)).then_real(1.0)
    }

    /// The directional albedo of each lobe.
    #[kernel]
    pub fn albedos<const LAYERED: bool>(
        &self,
        lobes: LobeSet<F, LAYERED>,
        model: EnvironmentBrdf,
        dfg_table: Buffer<'_, F>,
        to_eye: Vec3<F>,
    ) -> LobeAlbedos<F> {
        let n_dot_v = self.normal.dot(to_eye).abs().at_most(1.0);
        if !LAYERED {
            let plain = plain_albedos(self.base, model, dfg_table, n_dot_v);
            return LobeAlbedos { front: plain.diffuse, specular: plain.specular, ..LobeAlbedos::zeroed() };
        }
        let albedo = SpecularAlbedo::new(model, dfg_table, n_dot_v, self.base.roughness);
        // A thin film is approximated by the F0 for which Schlick's formula gives the same reflectance at this angle.
        let grazing = fresnel_schlick(n_dot_v).at_most(0.99);
        let reflected = self.reflected(
            lobes,
            n_dot_v,
            |f0| f0.map(|f0| albedo.of(f0)),
            |film| film.map(|share| albedo.of(((share - grazing) / grazing.complement()).saturate())),
        );
        let coat = lobes.with(LobeFlags::COAT, F::from(0.0), || self.clearcoat().albedo(model, dfg_table, to_eye));
        let sheen = lobes.with(LobeFlags::SHEEN, Vec3::all(0.0), || self.sheen().albedo(dfg_table, n_dot_v));
        let passed = coat.complement() * sheen.greatest().complement();
        let interior = self.interior(lobes);
        let entering = reflected.entering(self.base.metallic) * passed;
        LobeAlbedos {
            front: interior.front * entering,
            back: interior.back * entering,
            specular: reflected.mixed(self.base.metallic) * passed,
            sheen: sheen * coat.complement(),
            coat,
            refracted: interior.refracted * entering,
        }
    }

    /// The share of a light that a shadow ray takes straight through one face, as if that were smooth. A thin film is
    /// left out, since a GPU shader would hold a copy of it for each shadow ray.
    #[kernel]
    pub fn passing<const LAYERED: bool>(&self, lobes: LobeSet<F, LAYERED>, to_light: Vec3<F>) -> Vec3<F> {
        lobes.with(LobeFlags::TRANSMISSION, Vec3::all(0.0), || {
            let Layers { f0, specular, .. } = self.layers;
            let fresnel = fresnel_schlick(self.normal.dot(to_light).abs().at_most(1.0));
            let entering = (f0.greatest().mix(F::from(1.0), fresnel) * specular).complement().at_least(0.0);
            self.emitted(lobes, self.face_tint(lobes) * (entering * self.base.metallic.complement()), to_light)
        })
    }

    /// What one face leaves of the light that it refracts. Light crosses a volume's boundary twice, and is tinted once.
    #[kernel]
    pub(super) fn face_tint<const LAYERED: bool>(&self, lobes: LobeSet<F, LAYERED>) -> Vec3<F> {
        let color = self.base.base_color;
        lobes.with(LobeFlags::VOLUME, color, || color.map(|channel| channel.sqrt())) * self.layers.transmission
    }

    /// The emission, attenuated by the clear coat.
    #[kernel]
    pub fn emitted<const LAYERED: bool>(
        &self,
        lobes: LobeSet<F, LAYERED>,
        emissive: Vec3<F>,
        to_eye: Vec3<F>,
    ) -> Vec3<F> {
        lobes.with(LobeFlags::COAT, emissive, || emissive * self.clearcoat().fresnel(to_eye).complement())
    }

    #[kernel]
    fn clearcoat(&self) -> Clearcoat<F> {
        Clearcoat { strength: self.layers.coat, roughness: self.layers.coat_roughness, normal: self.coat_normal }
    }

    #[kernel]
    pub(super) fn sheen(&self) -> Sheen<F> {
        Sheen { color: self.layers.sheen, roughness: self.layers.sheen_roughness, normal: self.normal }
    }
}

/// What the specular lobe reflects, if the surface is a dielectric and if it is a metal.
#[derive(Clone, Copy)]
pub(super) struct Reflected<F: Real> {
    pub dielectric: Vec3<F>,
    pub metal: Vec3<F>,
}

impl<F: Real> Reflected<F> {
    #[kernel]
    pub(super) fn mixed(self, metallic: F) -> Vec3<F> {
        self.dielectric.mix(self.metal, metallic)
    }

    /// The fraction of light that enters the dielectric. It uses the greatest channel, or the base would be tinted with
    /// the complement of the reflection's colour.
    #[kernel]
    pub(super) fn entering(self, metallic: F) -> F {
        self.dielectric.greatest().complement().at_least(0.0) * metallic.complement()
    }
}

impl<F: Real> Bsdf<F> {
    /// The BSDF under the sheen and the coat. Light from behind is mirrored to the front, as for a thin wall.
    #[kernel]
    fn base_bsdf<const LAYERED: bool>(
        &self,
        lobes: LobeSet<F, LAYERED>,
        to_eye: Vec3<F>,
        to_light: Vec3<F>,
    ) -> Vec3<F> {
        let base = self.base;
        let n_dot_l = self.normal.dot(to_light);
        let is_behind = n_dot_l.less(0.0);
        let in_front = to_light - self.normal * (n_dot_l.at_most(0.0) * 2.0);
        let directions = [to_eye, (to_eye + in_front).normalized(), in_front];
        let roughness = is_behind.select(refraction_roughness(base.roughness, self.layers.ior), base.roughness);
        let lobe = lobes.with(LobeFlags::ANISOTROPY, specular_ggx(roughness, self.normal, directions), || {
            let axes = [self.anisotropy_direction, self.normal.cross(self.anisotropy_direction), self.normal];
            specular_anisotropic(roughness, self.layers.anisotropy, each(|at| directions[at].transformed(axes)))
        });
        let v_dot_h = to_eye.dot(directions[1]);
        let fresnel = fresnel_schlick(v_dot_h);
        let reflected = self.reflected(lobes, v_dot_h, |f0| f0.mix(Vec3::all(1.0), fresnel), |film| film);
        let interior = self.interior(lobes);
        let entering = reflected.entering(base.metallic);
        is_behind.select(
            interior.back * (entering * FRAC_1_PI) + interior.refracted * (entering * lobe),
            interior.front * (entering * FRAC_1_PI) + reflected.mixed(base.metallic) * lobe,
        )
    }

    /// The specular reflectance, with any thin film mixed in. `bare` maps an F0 to the result, and `filmed` maps the
    /// film's reflectance at `cosine` to it.
    #[kernel]
    pub(super) fn reflected<const LAYERED: bool>(
        &self,
        lobes: LobeSet<F, LAYERED>,
        cosine: F,
        bare: impl Fn(Vec3<F>) -> Vec3<F>,
        filmed: impl Fn(Vec3<F>) -> Vec3<F>,
    ) -> Reflected<F> {
        let Layers { f0, specular, film, film_ior, film_thickness, .. } = self.layers;
        let base = self.base;
        let plain = [bare(f0) * specular, bare(base.base_color)];
        let [dielectric, metal] = lobes.with(LobeFlags::FILM, plain, || {
            let under = [f0 * specular, base.base_color];
            let is_seen = [base.metallic.less(1.0), base.metallic.greater(0.0)];
            each(|kind| {
                when(is_seen[kind], plain[kind], || {
                    plain[kind].mix(filmed(thin_film(under[kind], film_ior, film_thickness, cosine)), film)
                })
            })
        });
        Reflected { dielectric, metal }
    }

    /// Splits the light that enters the dielectric into diffuse reflection, diffuse transmission and refraction.
    #[kernel]
    pub(super) fn interior<const LAYERED: bool>(&self, lobes: LobeSet<F, LAYERED>) -> Interior<F> {
        let layers = self.layers;
        let color = self.base.base_color;
        let left = lobes.with(LobeFlags::VOLUME, Vec3::all(1.0), || transmittance(layers.absorption, layers.thickness));
        let scattered = layers.transmission.complement();
        Interior {
            front: color * (scattered * layers.diffuse_transmission.complement()),
            back: layers.diffuse_transmission_color * left * (scattered * layers.diffuse_transmission),
            refracted: color * left * layers.transmission,
        }
    }
}

/// Shares of the light that enters a dielectric.
#[derive(Clone, Copy)]
pub(super) struct Interior<F: Real> {
    pub front: Vec3<F>,
    pub back: Vec3<F>,
    pub refracted: Vec3<F>,
}
