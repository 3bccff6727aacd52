//! The gathers of 64-bit ARM.

use std::arch::aarch64::*;

use fearless_simd::aarch64::Neon;

use super::{Isa, SimdInto, Word};

impl Isa for Neon {
    const NAME: &'static str = "neon";

    #[inline(always)]
    fn assumed() -> Self {
        // SAFETY: see the parent module's header.
        unsafe { Self::assume_supported() }
    }

    #[inline(always)]
    unsafe fn four(self, words: *const Word, at: Self::i32s) -> [Self::i32s; 4] {
        // SAFETY: the caller's promise, and the token.
        unsafe {
            let rows = [0, 1, 2, 3].map(|lane| vld1q_s32(words.add(at[lane] as usize)));
            let low64 = |a, b| vcombine_s32(vget_low_s32(a), vget_low_s32(b));
            let high64 = |a, b| vcombine_s32(vget_high_s32(a), vget_high_s32(b));
            transpose!(self, rows, vzip1q_s32, vzip2q_s32, low64, high64)
        }
    }
}
