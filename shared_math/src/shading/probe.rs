//! Recording one pixel's way through the pipeline, on either path.
//!
//! Compositing only [`note`]s each fragment of that pixel in a slot. [`follow`] then runs the shading kernels on it
//! again, a step at a time, so a frame that is not probed carries nothing for it. A slot is a [`ProbedFragment`], its [`ShadingTrace`],
//! and a row with what each light adds.

use lanes::prelude::*;

use super::debug_views::{fog_over, sun_share, terms_at};
use super::fragment::Fragment;
use crate::bindings::Bindings;
use crate::bsdf::Bsdf;
use crate::effects::gather::{Gathered, gather};
use crate::geometry::hit::RasterHit;
use crate::lighting::Radiance;
use crate::lights::LightRange;
use crate::material::Surface;
use crate::material::layers::bsdf_at;
use crate::material::surface::{material_at, mip_level_at};

/// Slots for blended fragments, from front to back. Any further layers are drawn, but not traced.
pub const LAYER_SLOTS: i32 = 32;
/// The total number of slots. Opaque fragments follow the blended ones, indexed by their first sample.
pub const SLOTS: i32 = LAYER_SLOTS + 16;

/// A fragment of the probed pixel.
#[derive(Clone, Copy, Value)]
pub struct ProbedFragment<F: Real> {
    /// Its triangle.
    pub id: Int<F>,
    /// A bit for each sample that it covers; 0 in an empty slot.
    pub samples: Int<F>,
    /// The subpixel where it is shaded.
    pub at: Vec2<F>,
    /// Its share of the pixel.
    pub weight: F,
}

/// The intermediate values of a fragment.
#[derive(Clone, Copy, Value)]
pub struct ShadingTrace<F: Real> {
    /// What its material gives.
    pub surface: Surface<F>,
    /// See [`mip_level_at`].
    pub mip: F,
    /// The sun's visibility.
    pub shadow: F,
    /// Its layers, if it has any.
    pub layered: Bsdf<F>,
    /// The results of screen-space and traced effects.
    pub gathered: Gathered<F>,
    /// The light that the fog in front of it adds, and that fog's opacity.
    pub fog: Vec4<F>,
    /// The parts of its radiance.
    pub terms: Radiance<F>,
}

/// The first row of a slot's [`ProbedFragment`], of its [`ShadingTrace`] and of its lights.
#[kernel]
pub fn slot_rows<F: Real>(slot: Int<F>, light_count: Int<F>) -> [Int<F>; 3] {
    let note = ProbedFragment::<F>::ROWS;
    let steps = ShadingTrace::<F>::ROWS;
    let first = slot * (light_count + (note + steps));
    [first, first + note, first + (note + steps)]
}

/// The length of a trace.
#[kernel]
pub fn trace_words<F: Real>(light_count: Int<F>) -> Int<F> {
    slot_rows(Int::<F>::from(SLOTS), light_count)[0] * 4
}

/// Whether (`x`, `y`) is the probed pixel.
#[kernel]
pub fn is_probed<F: Real>(bindings: &Bindings<'_, F::Memory>, x: Int<F>, y: Int<F>) -> Mask<F> {
    let [column, row] = bindings.records.header::<F>().probe;
    x.equals(Int::splat(column)) & y.equals(Int::splat(row))
}

/// Notes a fragment, if it is in the probed pixel.
#[kernel(stage)]
pub fn note<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    slot: Int<F>,
    fragment: Fragment<F>,
    at: Vec2<F>,
    weight: F,
) {
    let [row, ..] = slot_rows(slot, Int::splat(bindings.records.header::<F>().light_count));
    let note = ProbedFragment { id: fragment.id, samples: fragment.samples, at, weight };
    write(bindings.trace, active & is_probed(bindings, fragment.x, fragment.y), row * 4, note);
}

/// Fills in the steps of every fragment that was noted.
#[kernel(named)]
pub fn follow<F: Real<Uniform = F>>(bindings: &Bindings<'_, F::Memory>) {
    let light_count = bindings.records.header::<F>().light_count;
    let all = Mask::<F>::from(true);
    repeat::<F, ()>(Int::from(SLOTS), (), |slot, ()| {
        let [note, steps, lights] = slot_rows(slot, light_count);
        let [id, samples, x, y] = each(|word| F::load(bindings.trace, note * 4 + word as i32));
        when(!samples.equals(0), (), || {
            let at = vec2(x.as_real_bits(), y.as_real_bits());
            let surface = material_at(&bindings.materials, all, RasterHit { triangle: id, subpixel: at });
            // One iteration for each light, then one for all together. A loop, since drivers inline every call.
            let terms = repeat::<F, _>(light_count + 1, Radiance::zeroed(), |light, _| {
                let is_single = light.less(light_count);
                let terms = terms_at(
                    bindings,
                    all,
                    surface,
                    is_single.select(LightRange { first: light, count: 1.into() }, bindings.lighting.lights.all::<F>()),
                );
                write(bindings.trace, is_single, (lights + light) * 4, terms.direct);
                terms
            });
            let has_layers =
                if bindings.features.materials.lobes.is_empty() { Mask::from(false) } else { surface.layered };
            let layered = when(has_layers, Bsdf::zeroed(), || {
                bsdf_at(&bindings.materials, bindings.geometry.draw::<F>(id).primitive, surface)
            });
            let mip = mip_level_at(&bindings.materials, all, surface.hit);
            let shadow = sun_share(bindings, all, surface);
            let gathered = gather(&bindings.records, &bindings.features.effects, surface);
            let fog = fog_over(bindings, surface);
            write(bindings.trace, all, steps * 4, ShadingTrace { surface, mip, shadow, layered, gathered, fog, terms });
        });
    });
}
