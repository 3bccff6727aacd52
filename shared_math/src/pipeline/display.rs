//! From a resolved pixel to what is stored.

use crate::color::{pack_bytes, round_to_half};
use crate::prelude::*;
use crate::records::{Bindings, Channel};
use crate::tonemap::{Tonemap, tonemap};

/// A premultiplied colour as the HDR buffer keeps it.
#[kernel(named)]
pub fn to_hdr_format<F: Real>(bindings: &Bindings<'_, F::Memory>, color: Vec4<F>) -> Vec4<F> {
    if bindings.features.half_float { color.map(|channel| round_to_half(channel)) } else { color }
}

/// The four bytes of a pixel, with straight alpha.
#[kernel(named)]
pub fn display<F: Real>(bindings: &Bindings<'_, F::Memory>, color: Vec4<F>) -> Int<F> {
    // Below this the alpha byte is 0, and the colour is of no use to anyone.
    let straight = color.xyz() * color.w.greater(1e-3).then_real(color.w.at_least(1e-3).inverse());
    let encoded = match bindings.features.channel {
        None | Some(Channel::BaseColor | Channel::Emissive) => {
            let lit = bindings.features.channel.is_none();
            let exposure = if lit { F::splat(bindings.header::<F>().exposure) } else { F::from(1.0) };
            tonemap(if lit { bindings.features.tonemap } else { Tonemap::Linear }, straight * exposure)
        }
        Some(Channel::Depth) => straight * F::splat(bindings.camera::<F>().farthest.inverse()),
        Some(_) => straight,
    };
    pack_bytes(encoded.extend(color.w))
}
