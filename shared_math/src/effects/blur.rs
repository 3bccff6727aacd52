//! One axis of a separable bilateral blur, guided by the G-buffer.

use lanes::prelude::*;

use crate::g_buffer::GBuffer;
use crate::records::Records;

/// A five-tap blur. The outer two taps have half weight, which makes a centred box four taps wide.
#[derive(Clone, Copy, Value)]
pub struct Blur<F: Real> {
    /// The handle of the render target that is blurred.
    pub source: BufferHandle<F>,
    /// That of the G-buffer that guides it.
    pub guide: BufferHandle<F>,
    /// The offset between taps, in pixels.
    pub step: [Int<F>; 2],
    /// Surfaces up to the first roughness stay sharp, and from the second they are blurred in full.
    pub roughness: Vec2<F>,
    /// Whether it also antialiases the outlines of a sharp reflection, where its weight in w changes.
    pub softens_outlines: Mask<F>,
}

/// A pixel of the [`Blur`] at `row`.
#[kernel]
pub fn blur<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let pass: Blur<Uniform<F>> = records.get::<F, _>(row);
    let g_buffer = GBuffer::<F>::new(records).other(records, pass.guide);
    let source = g_buffer.target(records, pass.source);
    let own = g_buffer.in_line(x, y);
    let Vec2 { x: sharp, y: rough } = Vec2::<F>::splat(pass.roughness);
    let middle = source.in_line(x, y);
    let strength = ((own.roughness - sharp) / (rough - sharp)).saturate();
    let is_outline = when_uniform(pass.softens_outlines, false.into(), || {
        let [before, after]: [F; 2] = each(|side| {
            let [across, down] = each(|axis| Int::splat(pass.step[axis] * (2 * side as i32 - 1)));
            (source.in_line(x + across, y + down).w - middle.w).abs()
        });
        before.at_least(after).greater(0.1)
    });
    when(own.position.z.greater(0.0) & (strength.greater(0.0) | is_outline), middle, || {
        let (change, total) = repeat(4.into(), (Vec4::all(0.0), F::from(1.0)), |tap, (change, total)| {
            let offset = tap - 2 + (tap >> 1);
            let x = x + Int::splat(offset * pass.step[0]);
            let y = y + Int::splat(offset * pass.step[1]);
            let other = g_buffer.in_line(x, y);
            let share = F::splat(offset.to_real().abs() * -0.5 + 1.5);
            let finish = when_uniform(pass.roughness.y.greater(0.0), F::from(1.0), || {
                (F::from(2.0) - (other.roughness - own.roughness).abs() * 10.0).saturate()
            });
            let weight = g_buffer.bilateral_weight(own, other)
                * finish
                * (strength * share).at_least(is_outline.then_real(share - 0.5));
            (change + (source.in_line(x, y) - middle) * weight, total + weight)
        });
        middle + change * total.inverse()
    })
}
