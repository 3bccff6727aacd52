//! The composite: it adds bloom, grades, vignettes, tone-maps, fills the background, fades, and lays the text on top.

use lanes::color::{pack_bytes, pq_encode, srgb_encode};
use lanes::prelude::*;

use super::bloom::upsampled;
use super::grading::{Grade, Vignette, grade, vignette};
use crate::bindings::Bindings;
use crate::overlay::{Overlay, with_text};
use crate::records::Records;
use crate::render_target::{Hdr, RenderTarget, bounded, pixel_centre};
use crate::shading::display::{display_values, straight};
use crate::tonemap::Display;

/// The settings of the composite. A step whose field is zero is skipped, and so changes no bit.
#[derive(Clone, Copy, Value)]
pub struct Composite<F: Real> {
    /// The lit picture, after any effects.
    pub source: RenderTarget<F>,
    /// The display values that show through it, if w is 1.
    pub matte: Vec4<F>,
    /// The fade to black, from 0 to 1.
    pub fade: F,
    /// The first level of the bloom.
    pub bloom: RenderTarget<F>,
    /// What that is multiplied by.
    pub bloom_strength: F,
    /// The row of the [`Grade`].
    pub grade: Int<F>,
    /// The row of the [`Vignette`].
    pub vignette: Int<F>,
    /// See [`Overlay`].
    pub overlay: Overlay<F>,
    /// Display values that take the place of the tone-mapped ones, from a user's pass or effect.
    pub shown: RenderTarget<F>,
    /// Whether those are linear, and have yet to be encoded as sRGB.
    pub is_linear: Mask<F>,
}

/// A pixel of the [`Composite`] at `row`, as floats and as bytes. For [`Display::Sdr`] the floats are premultiplied
/// light before exposure, and otherwise they are the display's values.
#[kernel]
pub fn present<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    row: Int<Uniform<F>>,
    pixel: [Int<F>; 2],
) -> (Vec4<F>, Int<F>) {
    let composite: Composite<Uniform<F>> = bindings.records.get::<F, _>(row);
    let (light, shown) = composed(bindings, composite, pixel);
    let floats = match bindings.features.output.display {
        Display::Sdr => light,
        Display::Extended => (shown.xyz() * shown.w).extend(shown.w),
        Display::ExtendedSrgb => (shown.xyz() * shown.w).map(|light| srgb_encode(light)).extend(shown.w),
        Display::Pq => pq_encode(shown.xyz()).extend(shown.w),
    };
    (floats, pack_bytes(shown))
}

/// A pixel of the [`Composite`] at `row`, as display values with straight alpha.
#[kernel]
pub fn display_pixel<F: Real>(bindings: &Bindings<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
    composed(bindings, bindings.records.get::<F, _>(row), pixel).1
}

/// The same pixel as premultiplied light, before exposure.
#[kernel]
pub fn light_pixel<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
    final_light(records, records.get::<F, _>(row), pixel)
}

/// A pixel's light, and its display values.
#[kernel]
fn composed<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    composite: Composite<Uniform<F>>,
    pixel: [Int<F>; 2],
) -> (Vec4<F>, Vec4<F>) {
    let light = final_light(&bindings.records, composite, pixel);
    let shown = either(
        composite.shown.size[0].greater(0),
        || {
            let given = Hdr::<F>::open(&bindings.records, composite.shown).at(pixel[0], pixel[1]);
            when_uniform(composite.is_linear, given, || given.xyz().map(|light| srgb_encode(light)).extend(given.w))
        },
        || match bindings.features.output.display {
            Display::Sdr => display_values(bindings, light),
            _ => bounded((straight(light) * F::splat(bindings.records.header::<F>().exposure)).extend(light.w)),
        },
    );
    let shown = when_uniform(composite.matte.w.greater(0.0), shown, || {
        (Vec3::splat(composite.matte.xyz()) * shown.w.complement() + shown.xyz() * shown.w).extend(1.0)
    });
    let shown = (shown.xyz() * F::splat(composite.fade.complement())).extend(shown.w);
    let shown = when_uniform(composite.overlay.columns.greater(0), shown, || {
        with_text(&bindings.materials.textures, bindings.features.output.display, composite.overlay, shown, pixel)
    });
    (light, shown)
}

#[kernel]
fn final_light<F: Real>(
    records: &Records<'_, F::Memory>,
    composite: Composite<Uniform<F>>,
    [x, y]: [Int<F>; 2],
) -> Vec4<F> {
    let source = Hdr::<F>::open(records, composite.source);
    let exposure = records.header::<F>().exposure;
    let [light] = source.run(x, y);
    let light = when_uniform(composite.bloom_strength.greater(0.0), light, || {
        let glow = upsampled(&Hdr::open(records, composite.bloom), composite.source.size, [x, y]).xyz()
            * F::splat(composite.bloom_strength);
        // Bloom over a transparent background must raise alpha, or straight alpha could not represent it.
        let covered = (glow.greatest() * F::splat(exposure)).saturate();
        bounded((light.xyz() + glow).extend(light.w.mix(F::from(1.0), covered)))
    });
    let light = when_uniform(composite.grade.greater(0), light, || {
        let Grade { lift, gamma, gain } = records.get::<F, _>(composite.grade);
        let settings = Grade { lift: Vec3::splat(lift), gamma: Vec3::splat(gamma), gain: Vec3::splat(gain) };
        let exposed = bounded((straight(light) * F::splat(exposure)).extend(1.0)).xyz();
        bounded((grade(settings, exposed) * (light.w * F::splat(exposure.inverse()))).extend(light.w))
    });
    when_uniform(composite.vignette.greater(0), light, || {
        let Vignette { intensity, radius, smoothness } = records.get::<F, _>(composite.vignette);
        let settings =
            Vignette { intensity: F::splat(intensity), radius: F::splat(radius), smoothness: F::splat(smoothness) };
        let offset = (pixel_centre(x, y) - source.size() * F::from(0.5)) * source.size().y.inverse();
        (light.xyz() * vignette(settings, offset.dot(offset).sqrt())).extend(light.w)
    })
}
