//! The formulas as a WGSL file for another engine.

use lanes::color::{pq_encode, srgb_decode, srgb_encode};
use lanes::prelude::*;
use lanes::wgsl::{Arithmetic, Binding, Sym, record};

use crate::bsdf::albedo::ibl_brdf_multiscatter;
use crate::bsdf::metallic_roughness::{Reflectance, brdf, ibl_brdf, lobe_axis};
use crate::bsdf::{sheen, thin_film};
use crate::custom::{EFFECT_TEXTURES, MeshVertex, Registry, SurfacePoint};
use crate::ibl::harmonics::diffuse_radiance;
use crate::ibl::maps::equirect_coordinates;
use crate::lights::punctual::range_window;
use crate::lights::shadow::blocked_share;
use crate::post::{bloom, grading};
use crate::tonemap::{Tonemap, tonemap};

type F = Sym;

const HEADER: &str = "\
// Diptych's formulas, recorded from the code that it draws with. Directions are unit vectors that point away from the
// surface, and colours are linear.
//
// Only the shadow filters and the effects use these bindings. Move them wherever they suit.

// Reversed depth: 0 is farthest from the light.
@group(3) @binding(0) var shadow_maps: texture_2d_array<f32>;
// Premultiplied light: what an effect's last pass gave, and what its first was given.
@group(3) @binding(1) var hdr_picture: texture_2d<f32>;
@group(3) @binding(2) var hdr_original: texture_2d<f32>;
// The normal in the world, and the depth along the view axis. All are 0 for the background.
@group(3) @binding(3) var hdr_geometry: texture_2d<f32>;

fn shadow_maps_cell(x: i32, y: i32, layer: i32) -> f32 {
    return textureLoad(shadow_maps, vec2(x, y), layer, 0).x;
}

fn picture_size() -> vec2i {
    return vec2i(textureDimensions(hdr_picture));
}

fn nearest_pixel(picture: texture_2d<f32>, pixel: vec2i) -> vec4f {
    return textureLoad(picture, clamp(pixel, vec2(0), picture_size() - 1), 0);
}

fn color_at(pixel: vec2i) -> vec4f {
    return nearest_pixel(hdr_picture, pixel);
}

fn original_at(pixel: vec2i) -> vec4f {
    return nearest_pixel(hdr_original, pixel);
}

fn normal_at(pixel: vec2i) -> vec3f {
    return nearest_pixel(hdr_geometry, pixel).xyz;
}

fn depth_at(pixel: vec2i) -> f32 {
    return nearest_pixel(hdr_geometry, pixel).w;
}

// Marks a result that Diptych keeps its drivers from fusing.
fn pin(value: f32) -> f32 {
    return value;
}

";

/// How recorded effects read the texture `#`.
const BY_ROW: &str = "\
fn #_row(index: i32) -> vec4i {
    return bitcast<vec4i>(nearest_pixel(#, vec2(index % picture_size().x, index / picture_size().x)));
}

";

/// The BRDF, the harmonics, the shadow filter, the tone maps, the post effects and the registered code, as WGSL.
pub fn wgsl(registry: &Registry) -> String {
    let functions = record(Arithmetic::Fast, || {
        let x = F::from(0.0);
        let v = Vec3::<F>::all(0.0);
        brdf(Value::zeroed(), v, v, v);
        point_brdf(Value::zeroed(), v);
        extruded(Value::zeroed(), x);
        lobe_axis(v, v, x);
        ibl_brdf(Value::zeroed(), x, Value::zeroed());
        ibl_brdf_multiscatter(Value::zeroed(), vec2(x, x), Value::zeroed());
        sheen::distribution_charlie(x, x);
        sheen::visibility_charlie(x, x, x);
        thin_film::thin_film(v, x, x, x);
        range_window(x, x);
        crate::lights::ltc::cosine_share([v; 4]);
        crate::fog::phase(x, x);
        diffuse_radiance([v; 9], v);
        equirect_coordinates(v);
        for filter in [shadow_pcf3, shadow_pcf5] {
            filter(0.into(), v, vec2(x, x));
        }
        for curve in [tonemap_aces, tonemap_aces_hill, tonemap_neutral, tonemap_linear, pq_encode::<F>] {
            curve(v);
        }
        srgb_decode(srgb_encode(x));
        grading::vignette(Value::zeroed(), x);
        grading::grade(Value::zeroed(), v);
        bloom::bright_share(x, x);
        registry.programs().iter().for_each(|program| program.export());
    });
    [HEADER, &EFFECT_TEXTURES.map(|name| BY_ROW.replace('#', name)).concat(), &functions].concat()
}

/// The BRDF of a point's base layer, for one light.
#[kernel(named)]
fn point_brdf(point: SurfacePoint<F>, to_light: Vec3<F>) -> Vec3<F> {
    let SurfacePoint { base_color, metallic, roughness, normal, to_eye, .. } = point;
    brdf(Reflectance { base_color, metallic, roughness }, normal, to_eye, to_light)
}

/// A vertex that is moved along its normal.
#[kernel(named)]
fn extruded(vertex: MeshVertex<F>, offset: F) -> MeshVertex<F> {
    MeshVertex { position: vertex.position + vertex.normal * offset, ..vertex }
}

macro_rules! shadow_filters {
    ($($name:ident $texels:literal),*) => {$(
        /// PCF: the visibility of a light at `at`, which has texels in x and y, and depth in z. `slope` is the change
        /// of the receiver's depth per texel.
        #[kernel(named)]
        fn $name(layer: Int<F>, at: Vec3<F>, slope: Vec2<F>) -> F {
            blocked_share::<F, $texels>(Binding::named("shadow_maps"), layer, at, slope).complement()
        }
    )*};
}
shadow_filters!(shadow_pcf3 4, shadow_pcf5 6);

macro_rules! tonemaps {
    ($($name:ident $curve:ident),*) => {$(
        /// From exposed light to encoded display values.
        #[kernel(named)]
        fn $name(color: Vec3<F>) -> Vec3<F> {
            tonemap(Tonemap::$curve, color)
        }
    )*};
}
tonemaps!(tonemap_aces Aces, tonemap_aces_hill AcesHill, tonemap_neutral Neutral, tonemap_linear Linear);
