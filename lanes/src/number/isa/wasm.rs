//! The gathers of WebAssembly.

use std::arch::wasm32::*;

use fearless_simd::wasm32::WasmSimd128;

use super::{Isa, SimdInto, Word};

impl Isa for WasmSimd128 {
    const NAME: &'static str = "simd128";

    #[inline(always)]
    fn assumed() -> Self {
        Self::assume_supported()
    }

    #[inline(always)]
    fn lesser(self, a: Self::f32s, b: Self::f32s) -> Self::f32s {
        f32x4_pmin(b.into(), a.into()).simd_into(self)
    }

    #[inline(always)]
    fn greater(self, a: Self::f32s, b: Self::f32s) -> Self::f32s {
        f32x4_pmax(b.into(), a.into()).simd_into(self)
    }

    #[inline(always)]
    unsafe fn one(self, words: *const Word, at: Self::i32s) -> Self::i32s {
        // SAFETY: the caller's promise.
        let word = |lane: usize| unsafe { *words.add(at[lane] as usize) };
        i32x4(word(0), word(1), word(2), word(3)).simd_into(self)
    }

    #[inline(always)]
    unsafe fn four(self, words: *const Word, at: Self::i32s) -> [Self::i32s; 4] {
        // SAFETY: the caller's promise.
        let row = |lane: usize| unsafe { v128_load(words.add(at[lane] as usize).cast()) };
        let rows = [row(0), row(1), row(2), row(3)];
        transpose!(
            self,
            rows,
            i32x4_shuffle::<0, 4, 1, 5>,
            i32x4_shuffle::<2, 6, 3, 7>,
            i64x2_shuffle::<0, 2>,
            i64x2_shuffle::<1, 3>
        )
    }
}
