//! Texture filtering. Hardware samplers differ by many levels between drivers, so both paths filter here unless a scene
//! asks for those.

use lanes::color::{NUDGE, normal_z, srgb_decode_byte, unpack_bytes};
use lanes::elementary::binary_log;
use lanes::number::{Memory, Quad};
use lanes::prelude::*;

use crate::bilinear::mix_corners;
use crate::records::Records;

/// What a frame's textures need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextureFeatures {
    /// Whether any material has a texture.
    pub any: bool,
    /// How many texture arrays are read through hardware samplers.
    pub image_arrays: usize,
    /// Whether any texture is in the pools instead, and filtered in software.
    pub pooled: bool,
    /// Whether any of the pooled ones holds floats.
    pub floats: bool,
    /// Whether any lacks its [finest levels](Texture::finest_level).
    pub partial: bool,
}

/// A frame's textures.
pub struct Textures<'a, M: Memory> {
    /// The records that hold each [`Texture`], and the pool with the float images.
    pub records: Records<'a, M>,
    /// 8-bit images, one word per texel.
    pub texels: M::Pool<'a>,
    /// A word for each of those, which is set if a level was wanted that it lacks.
    pub misses: M::Target<'a>,
    /// See [`TextureFeatures`].
    pub features: TextureFeatures,
}

bitflags::bitflags! {
    /// How a texture is stored and sampled.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct TextureFlags: i32 {
        /// Texels are bytes whose colour is sRGB.
        const SRGB = 1;
        /// Texels are rows of floats, in the pool of rows.
        const FLOAT = 1 << 1;
        /// Nearest filtering for magnification.
        const NEAREST_MAGNIFY = 1 << 2;
        /// Nearest filtering for minification.
        const NEAREST_MINIFY = 1 << 3;
        /// Nearest filtering between mip levels.
        const NEAREST_LEVEL = 1 << 4;
        /// Repeat along u. With neither this nor `MIRROR_U`, the axis is clamped.
        const REPEAT_U = 1 << 5;
        /// Repeat along v.
        const REPEAT_V = 1 << 6;
        /// Mirror along u.
        const MIRROR_U = 1 << 7;
        /// Mirror along v.
        const MIRROR_V = 1 << 8;
        /// A hardware sampler reads it. Its handle is then `array + 256 * layer`.
        const SAMPLED = 1 << 9;
        /// With `SAMPLED`: copy red to green and blue.
        const GREY = 1 << 10;
        /// With `SAMPLED`: it is a two-channel normal map, whose z is reconstructed.
        const FLAT = 1 << 11;
        /// With `SAMPLED`: ignore the stored alpha, and use 1.
        const OPAQUE = 1 << 12;
    }
}

impl TextureFlags {
    /// By axis.
    pub const REPEAT: [Self; 2] = [Self::REPEAT_U, Self::REPEAT_V];
    /// By axis.
    pub const MIRROR: [Self; 2] = [Self::MIRROR_U, Self::MIRROR_V];
}

/// An image with its sampler and coordinates.
#[derive(Clone, Copy, Value)]
pub struct Texture<F: Real> {
    /// The image's handle in its pool.
    pub image: BufferHandle<F>,
    /// See [`TextureFlags`].
    pub flags: Flags<F, TextureFlags>,
    /// The row of the first [`MipLevel`] record.
    pub levels: Int<F>,
    /// The first level that its image holds.
    pub finest_level: F,
    /// The last level that may be read.
    pub last_level: F,
    /// The first level's width and height.
    pub size: Vec2<F>,
    /// Which of the mesh's coordinate sets it uses.
    pub uv_set: Int<F>,
    /// The number of taps for anisotropic filtering.
    pub anisotropy: Int<F>,
    /// Rows of the affine transform of the coordinates.
    pub transform: [Vec3<F>; 2],
}

/// Where one mip level is in its image.
#[derive(Clone, Copy, Value)]
pub struct MipLevel<F: Real> {
    /// The index of its first texel.
    pub first: Int<F>,
    /// Its width.
    pub width: Int<F>,
    /// Its height.
    pub height: Int<F>,
}

/// Texture coordinates with their screen-space derivatives.
#[derive(Clone, Copy, Value)]
pub struct Footprint<F: Real> {
    /// The coordinates.
    pub uv: Vec2<F>,
    /// Their change to the right.
    pub per_x: Vec2<F>,
    /// Their change downwards.
    pub per_y: Vec2<F>,
}

/// The taps of anisotropic filtering.
#[derive(Clone, Copy)]
pub struct Taps<F: Real> {
    /// The middle of the taps.
    pub uv: Vec2<F>,
    /// From one tap to the next.
    pub step: Vec2<F>,
    /// The LOD: the binary logarithm of each tap's width in texels.
    pub lod: F,
}

/// The taps that cover a footprint.
#[kernel]
pub fn taps<F: Real>(texture: Texture<Uniform<F>>, footprint: Footprint<F>) -> Taps<F> {
    let Footprint { uv, per_x, per_y } = transformed(texture, footprint);
    let in_x = per_x * Vec2::splat(texture.size);
    let in_y = per_y * Vec2::splat(texture.size);
    let x_squared = in_x.dot(in_x);
    let y_squared = in_y.dot(in_y);
    let long_squared = x_squared.at_least(y_squared);
    let count = Int::<F>::splat(texture.anisotropy).to_real();
    // The tap count is fixed, and the taps converge as the footprint gets round, so the result is continuous.
    let (width_squared, step) = when_uniform(texture.anisotropy.greater(1), (long_squared, Vec2::all(0.0)), || {
        let width_squared = x_squared.at_most(y_squared).at_least(long_squared / count.squared()).at_least(1.0);
        let uncovered = (width_squared / long_squared.at_least(1.0)).sqrt().complement().saturate();
        let long_axis = x_squared.greater(y_squared * (1.0 + NUDGE)).select(per_x, per_y);
        (width_squared, long_axis * (uncovered / (count - 1.0)))
    });
    Taps { uv, step, lod: binary_log(width_squared) * 0.5 }
}

/// The filtered linear values of some textures. They share the work of finding their texels, so if there are several they
/// must be 8-bit and pooled, and differ only in their images and in being sRGB.
#[kernel]
pub fn sample<F: Real, const N: usize>(
    textures: &Textures<'_, F::Memory>,
    alike: [Texture<Uniform<F>>; N],
    active: Mask<F>,
    footprint: Footprint<F>,
) -> [Vec4<F>; N] {
    if !F::IS_RECORDED || textures.features.image_arrays == 0 {
        return filter(textures, alike, active, footprint);
    }
    let by_adapter = || each(|index| sample_by_adapter(alike[index], footprint));
    if !textures.features.pooled {
        return by_adapter();
    }
    either(alike[0].flags.has(TextureFlags::SAMPLED), by_adapter, || filter(textures, alike, active, footprint))
}

#[kernel]
fn sample_by_adapter<F: Real>(texture: Texture<Uniform<F>>, footprint: Footprint<F>) -> Vec4<F> {
    let Footprint { uv, per_x, per_y } = transformed(texture, footprint);
    let [red, green, blue, alpha] =
        F::sample_image(texture.image.to_int(), [uv.x, uv.y, per_x.x, per_x.y, per_y.x, per_y.y]);
    let has = Flags::<F, _>::splat(texture.flags);
    let blue = has.has(TextureFlags::FLAT).select(normal_z(red * 2.0 - 1.0, green * 2.0 - 1.0), blue);
    let color = has.has(TextureFlags::GREY).select(Vec3::all(red), vec3(red, green, blue));
    color.extend(has.has(TextureFlags::OPAQUE).select(F::from(1.0), alpha))
}

#[kernel]
fn filter<F: Real, const N: usize>(
    textures: &Textures<'_, F::Memory>,
    alike: [Texture<Uniform<F>>; N],
    active: Mask<F>,
    footprint: Footprint<F>,
) -> [Vec4<F>; N] {
    let count = alike[0].anisotropy;
    let Taps { uv, step, lod } = taps(alike[0], footprint);
    let middle = (Int::<F>::splat(count).to_real() - 1.0) * 0.5;
    let sums = repeat(count, [Vec4::all(0.0); N], |tap, sums| {
        let values = trilinear(textures, alike, active, uv + step * (Int::<F>::splat(tap).to_real() - middle), lod);
        each(|index| sums[index] + values[index])
    });
    each(|index| sums[index] * F::splat(count.to_real().inverse()))
}

/// Bilinearly samples one mip level of the float texture at `row`, clamped to its edges.
#[kernel(stage)]
pub fn sample_floats<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    level: Int<F>,
    uv: Vec2<F>,
) -> Vec4<F> {
    let texture: Texture<Uniform<F>> = records.get::<F, _>(row);
    let MipLevel { first, width, height } = read(records.buffer, Int::splat(texture.levels) + level);
    let (columns, rightward) = neighbours(false.into(), width, uv.x.saturate(), false.into());
    let (rows, downward) = neighbours(false.into(), height, uv.y.saturate(), false.into());
    let texels = open::<F>(records.rows, texture.image);
    mix_corners(
        each(|corner| read(texels, first + rows[corner / 2] * width + columns[corner % 2])),
        vec2(rightward, downward),
    )
}

#[kernel(exact)]
fn transformed<F: Real>(texture: Texture<Uniform<F>>, footprint: Footprint<F>) -> Footprint<F> {
    let [u, v]: [Vec3<F>; 2] = each(|row| Vec3::splat(texture.transform[row]));
    let uv = footprint.uv;
    let per_x = footprint.per_x;
    let per_y = footprint.per_y;
    let u_axis = vec2(u.x, v.x);
    let v_axis = vec2(u.y, v.y);
    Footprint {
        uv: u_axis * uv.x + v_axis * uv.y + vec2(u.z, v.z),
        per_x: u_axis * per_x.x + v_axis * per_x.y,
        per_y: u_axis * per_y.x + v_axis * per_y.y,
    }
}

/// `lod` is the LOD: the binary logarithm of the footprint's width in texels.
#[kernel]
fn trilinear<F: Real, const N: usize>(
    textures: &Textures<'_, F::Memory>,
    alike: [Texture<Uniform<F>>; N],
    active: Mask<F>,
    uv: Vec2<F>,
    lod: F,
) -> [Vec4<F>; N] {
    let texture = alike[0];
    let uv = vec2(wrap(texture.flags, 0, uv.x), wrap(texture.flags, 1, uv.y));
    let filter = lod
        .greater(NUDGE)
        .select(Flags::from(TextureFlags::NEAREST_MINIFY), Flags::from(TextureFlags::NEAREST_MAGNIFY));
    let nearest = Flags::splat(texture.flags).has(filter);
    let level = when_uniform(texture.flags.has(TextureFlags::NEAREST_LEVEL), lod, || (lod + (0.5 - NUDGE)).floor());
    let mut level = level.within(0.0, F::splat(texture.last_level));
    if textures.features.partial {
        let is_missing = active & level.less(F::splat(texture.finest_level));
        when(is_missing, (), || out_of_line(|| report_miss(textures, alike, is_missing)));
        level = level.at_least(F::splat(texture.finest_level));
    }
    let lower = level.to_int_unclamped();
    let blend = level - level.floor();
    let sharp = bilinear(textures, alike, lower, uv, nearest);
    when(blend.greater(0.0), sharp, || {
        let soft = bilinear(textures, alike, lower + 1, uv, nearest);
        each(|index| sharp[index].mix(soft[index], blend))
    })
}

#[kernel]
fn report_miss<F: Real, const N: usize>(
    textures: &Textures<'_, F::Memory>,
    alike: [Texture<Uniform<F>>; N],
    lanes: Mask<F>,
) {
    for texture in alike {
        F::store(textures.misses, lanes, Int::splat(texture.image.to_int()), Int::from(1));
    }
}

/// Brings a coordinate into 0..=1.
#[kernel]
fn wrap<F: Real>(texture_flags: Flags<Uniform<F>, TextureFlags>, axis: usize, t: F) -> F {
    let t = when_uniform(texture_flags.has(TextureFlags::REPEAT[axis]), t, || t - t.floor());
    let t =
        when_uniform(texture_flags.has(TextureFlags::MIRROR[axis]), t, || (t - (t * 0.5 + 0.5).floor() * 2.0).abs());
    t.saturate()
}

/// The two texels on either side of a coordinate, and the weight of the second.
#[kernel(exact)]
fn neighbours<F: Real>(repeats: Mask<Uniform<F>>, size: Int<F>, t: F, nearest: Mask<F>) -> ([Int<F>; 2], F) {
    let at = t * size.to_real() - 0.5;
    let before = at.floor().to_int_unclamped();
    let weight = at - at.floor();
    let after = before + 1;
    let last = size - 1;
    let texels = either(
        repeats,
        || [before.less(0).select(last, before), after.less(size).then_int(after)],
        || [before.at_least(0), after.at_most(last)],
    );
    (texels, nearest.select(weight.greater(0.5 - NUDGE).then_real(1.0), weight))
}

#[kernel(named)]
fn bilinear<F: Real, const N: usize>(
    textures: &Textures<'_, F::Memory>,
    alike: [Texture<Uniform<F>>; N],
    level: Int<F>,
    uv: Vec2<F>,
    nearest: Mask<F>,
) -> [Vec4<F>; N] {
    let texture = alike[0];
    let MipLevel { first, width, height } = read(textures.records.buffer, Int::splat(texture.levels) + level);
    let (columns, rightward) = neighbours(texture.flags.has(TextureFlags::REPEAT[0]), width, uv.x, nearest);
    let (lines, downward) = neighbours(texture.flags.has(TextureFlags::REPEAT[1]), height, uv.y, nearest);
    let quad = Quad { first, width, columns, lines };
    let blend = vec2(rightward, downward);
    if N > 1 || !textures.features.floats {
        return mix_bytes(textures, alike, quad, blend);
    }
    either(
        texture.flags.has(TextureFlags::FLOAT),
        || {
            let texels = open::<F>(textures.records.rows, texture.image);
            let indices = quad.indices();
            [mix_corners(each(|corner| read(texels, indices[corner])), blend); N]
        },
        || mix_bytes(textures, alike, quad, blend),
    )
}

/// Mixes four texels of each of some 8-bit images.
#[kernel]
fn mix_bytes<F: Real, const N: usize>(
    textures: &Textures<'_, F::Memory>,
    alike: [Texture<Uniform<F>>; N],
    quad: Quad<F>,
    blend: Vec2<F>,
) -> [Vec4<F>; N] {
    let words = F::quads::<N>(each(|index| open::<F>(textures.texels, alike[index].image)), quad);
    each(|index| {
        let bytes = each(|corner| unpack_bytes(words[index][corner]));
        let linear = mix_corners(bytes, blend) * F::from(1.0 / 255.0);
        when_uniform(alike[index].flags.has(TextureFlags::SRGB), linear, || {
            mix_corners(each(|corner| decode_color(bytes[corner])), blend).xyz().extend(linear.w)
        })
    })
}

#[kernel]
fn decode_color<F: Real>(bytes: Vec4<F>) -> Vec4<F> {
    bytes.xyz().map(|byte| srgb_decode_byte(byte)).extend(bytes.w)
}
