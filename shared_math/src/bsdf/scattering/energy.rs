//! Dividing the light that arrives among the lobes.

use lanes::prelude::*;

use super::{LocalBsdf, MIRROR};
use crate::bsdf::LobeFlags;
use crate::bsdf::albedo::mean_fresnel;
use crate::bsdf::dfg_table::{look_up, mean_specular};
use crate::bsdf::metallic_roughness::{DIELECTRIC_F0, fresnel_schlick, one_bounce_albedo};
use crate::bsdf::stack::Reflected;
use crate::bsdf::transmission::refracted;

/// Keeps the shape of a broad lobe defined where it carries no light.
const FLOOR: f32 = 1e-4;
const SOLID_ESTIMATES: i32 = 8;
const GOLDEN: f32 = 0.618_034;

/// The albedos of the lobes, for one direction to the eye.
#[derive(Clone, Copy, Value)]
pub struct Energy<F: Real> {
    /// Lambert's lobes, in front and behind.
    pub diffuse: [Vec3<F>; 2],
    /// What has bounced between microfacets, likewise.
    pub multiple: [Vec3<F>; 2],
    /// What passes straight through.
    pub clear: Vec3<F>,
    /// The tint of what a single microfacet refracts.
    pub refraction_tint: Vec3<F>,
    /// The share of the light that gets under the coat, and the share that gets under the sheen too.
    pub under_coat: F,
    pub under_sheen: F,
    /// The sheen's own albedo, which may be above 1.
    pub sheen: F,
    /// The mean of the DFG table's entries over all directions.
    pub mean: Vec2<F>,
    /// The probability of sampling the coat, the microfacets, and the broad lobes in front and behind.
    pub chances: [F; 4],
}

/// What the microfacets do with light at their first bounce.
#[derive(Clone, Copy, Value)]
struct FirstBounce<F: Real> {
    /// What they reflect, as a dielectric.
    reflected: Vec3<F>,
    /// The share of reflections that meets another facet, and what a dielectric reflects of those in the end.
    missed: F,
    again: Vec3<F>,
    /// What they refract, past the other facets.
    refracted: F,
}

impl<F: Real, const LAYERED: bool> LocalBsdf<'_, F, LAYERED> {
    #[kernel]
    pub(super) fn energy(&self, random: Vec2<F>) -> Energy<F> {
        let base = self.bsdf.base;
        let layers = self.bsdf.layers;
        let entry = look_up(self.dfg_table, self.eye.z, base.roughness).specular;
        let mean = mean_specular(self.dfg_table, base.roughness);
        let of_missed = layers.f0.map(|f0| further_bounces(f0, mean)) * layers.specular;
        let tabled_miss = (missed(entry) + FLOOR).at_least(0.0);
        let tabled = FirstBounce {
            reflected: layers.f0.map(|f0| one_bounce_albedo(f0, entry)) * layers.specular,
            missed: tabled_miss,
            again: of_missed * tabled_miss,
            refracted: F::from(0.0),
        };
        let untabled = LobeFlags::ANISOTROPY | LobeFlags::FILM | LobeFlags::TRANSMISSION;
        let first = self.lobes.with(untabled, tabled, || self.mean_estimate(of_missed, random));
        let again = Reflected {
            dielectric: first.again,
            metal: base.base_color.map(|f0| further_bounces(f0, mean)) * first.missed,
        };
        let entering = Reflected { dielectric: first.reflected + again.dielectric, ..again }.entering(base.metallic);

        let (under_coat, under_sheen, sheen) = self.upper_layers();
        let interior = self.bsdf.interior(self.lobes);
        let tint = self.bsdf.face_tint(self.lobes);
        let refraction_tint = self.is_clear.select(Vec3::all(0.0), tint);
        let shadowed = (entering - first.refracted * base.metallic.complement()).at_least(0.0);
        let diffuse = [interior.front * entering, interior.back * entering];
        let multiple = [again.mixed(base.metallic), refraction_tint * shadowed];

        let of_metal = base.base_color.map(|f0| one_bounce_albedo(f0, entry));
        // Not by the estimate, which may be 0 where the lobe is not.
        let of_facets = Reflected { dielectric: tabled.reflected, metal: of_metal }.mixed(base.metallic).greatest()
            + refraction_tint.greatest() * base.metallic.complement() * (base.roughness * 0.4).complement();
        let of_facets = self.lobes.with(untabled, of_facets, || of_facets.at_least(0.1));
        let weights = [
            under_coat.complement(),
            of_facets * under_sheen,
            (diffuse[0] + multiple[0]).greatest() * under_sheen + (under_coat - under_sheen),
            (diffuse[1] + multiple[1]).greatest() * under_sheen,
        ];
        let clear = self.is_clear.select(tint * (entering * under_sheen), Vec3::all(0.0));
        let chances = self.chances(weights);
        Energy { diffuse, multiple, clear, refraction_tint, under_coat, under_sheen, sheen, mean, chances }
    }

    /// A solid takes several, since their noise compounds over its many inner bounces.
    #[kernel]
    fn mean_estimate(&self, of_missed: Vec3<F>, random: Vec2<F>) -> FirstBounce<F> {
        let count = self.lobes.own.has(LobeFlags::VOLUME).select(Int::from(SOLID_ESTIMATES), Int::from(1));
        let share = F::splat(count.to_real().inverse());
        repeat(count, FirstBounce::zeroed(), |index, sum| {
            let step = F::splat(index.to_real());
            let turns = random.y + step * GOLDEN;
            let own = self.estimate(of_missed, vec2((random.x + step) * share, turns - turns.floor()));
            FirstBounce {
                reflected: sum.reflected + own.reflected * share,
                missed: sum.missed + own.missed * share,
                again: sum.again + own.again * share,
                refracted: sum.refracted + own.refracted * share,
            }
        })
    }

    /// An unbiased estimate from one microfacet. `of_missed` is what a thin dielectric reflects of the light that it missed.
    #[kernel]
    fn estimate(&self, of_missed: Vec3<F>, random: Vec2<F>) -> FirstBounce<F> {
        let ggx = self.ggx(F::from(MIRROR));
        let half = ggx.sample(self.eye, random);
        let fresnel = self.reflectance(self.eye.dot(half)).dielectric;
        let mirrored = self.eye.reflected(half);
        let escaping = mirrored.z.greater(0.0).then_real(ggx.unshadowed(self.eye, mirrored));
        let bent = refracted(half, self.eye, self.ior);
        let passing = self.is_solid.select(bent.z.less(0.0).then_real(ggx.unshadowed(self.eye, bent)), escaping);
        FirstBounce {
            reflected: fresnel * escaping,
            missed: escaping.complement().at_least(0.0),
            again: self.is_solid.select(fresnel * fresnel, of_missed) * escaping.complement().at_least(0.0),
            refracted: fresnel.greatest().complement().at_least(0.0) * passing,
        }
    }

    /// See [`Energy::under_coat`] and the two after it.
    #[kernel]
    fn upper_layers(&self) -> (F, F, F) {
        let layers = self.bsdf.layers;
        let under_coat = self.lobes.with(LobeFlags::COAT, F::from(1.0), || {
            let entry = look_up(self.dfg_table, self.coat_axes[2].dot(self.to_eye), layers.coat_roughness).specular;
            (one_bounce_albedo(F::from(DIELECTRIC_F0), entry) * layers.coat).complement()
        });
        self.lobes.with(LobeFlags::SHEEN, (under_coat, under_coat, F::from(0.0)), || {
            let sheen = look_up(self.dfg_table, self.eye.z, layers.sheen_roughness).sheen;
            (under_coat, under_coat * (layers.sheen.greatest() * sheen.at_most(1.0)).complement(), sheen)
        })
    }

    /// A user's code may have any lobe, so the broad one in front is always sampled.
    #[kernel]
    fn chances(&self, weights: [F; 4]) -> [F; 4] {
        let [coat, facets, front, back] = self
            .lobes
            .with(LobeFlags::PROGRAM, weights, || [weights[0], weights[1], weights[2].at_least(0.25), weights[3]]);
        let scale = (coat + facets + front + back).at_least(1e-20).inverse();
        [coat * scale, facets * scale, front * scale, back * scale]
    }

    /// Fresnel's term on a facet. From the denser side it is that of the refracted ray, or total.
    #[kernel]
    pub(super) fn reflectance(&self, cosine: F) -> Reflected<F> {
        let outer_squared = self.lobes.with(LobeFlags::VOLUME, F::from(1.0), || {
            self.ior.less(1.0).select((cosine.squared().complement() / self.ior.squared()).complement(), F::from(1.0))
        });
        let cosine = self
            .lobes
            .with(LobeFlags::VOLUME, cosine, || self.ior.less(1.0).select(outer_squared.at_least(0.0).sqrt(), cosine));
        let fresnel = fresnel_schlick(cosine);
        let partial = self.bsdf.reflected(self.lobes, cosine, |f0| f0.mix(Vec3::all(1.0), fresnel), |film| film);
        Reflected { dielectric: outer_squared.greater(0.0).select(partial.dielectric, Vec3::all(1.0)), ..partial }
    }

    /// How the diffuse lobes and those of multiple scattering vary with the light's cosine. Each has a mean of 1, and the
    /// form of its albedo, which makes it reciprocal.
    #[kernel]
    pub(super) fn broad_shapes(&self, mean: Vec2<F>, cosine: F) -> [F; 2] {
        let entry = look_up(self.dfg_table, cosine, self.bsdf.base.roughness).specular;
        let f0 = self.bsdf.layers.f0.greatest();
        let again = further_bounces(f0, mean);
        let entering = |entry: Vec2<F>| {
            ((one_bounce_albedo(f0, entry) + again * missed(entry)) * self.bsdf.layers.specular).complement()
        };
        let [own, means] = [[entering(entry), missed(entry)], [entering(mean), missed(mean)]];
        let shapes: [F; 2] =
            each(|lobe| (own[lobe] + FLOOR).at_least(0.0) / (means[lobe] + FLOOR).at_least(0.1 * FLOOR));
        // The table knows nothing of a stretched lobe, which misses far more.
        self.lobes.with(LobeFlags::ANISOTROPY, shapes, || [shapes[0], F::from(1.0)])
    }
}

/// What white microfacets do not give back after one bounce.
#[kernel]
fn missed<F: Real>(entry: Vec2<F>) -> F {
    (entry.x + entry.y).complement()
}

/// The share of that which escapes after any number of further bounces.
#[kernel]
fn further_bounces<F: Real>(f0: F, mean: Vec2<F>) -> F {
    let fresnel = mean_fresnel(f0);
    fresnel.squared() * missed(mean).complement() / (fresnel * missed(mean)).complement()
}
