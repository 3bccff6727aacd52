//! The kernels' only `unsafe` code: proving that an instruction set is present, and gathering.
//!
//! [`Wide`] is private, and [`Detected::run`] is the one place that names it, after detection. So wherever a `Wide<S>`
//! operation runs, `S` is supported. Gathers clamp their indices to the slice before they read.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::wide::Wide;
use super::{Task, Word};

/// An instruction set with the gathers that `fearless_simd` lacks.
pub trait Isa: Simd {
    const NAME: &'static str;

    /// The token. Only [`Wide`] may call this.
    fn assumed() -> Self;

    /// `a` where it is the less, and else `b`, even if either is NaN.
    #[inline(always)]
    fn lesser(self, a: Self::f32s, b: Self::f32s) -> Self::f32s {
        // Only x86's own minimum does that.
        if cfg!(target_arch = "x86_64") { a.min(b) } else { a.simd_lt(b).select(a, b) }
    }

    /// Likewise for the greater.
    #[inline(always)]
    fn greater(self, a: Self::f32s, b: Self::f32s) -> Self::f32s {
        if cfg!(target_arch = "x86_64") { a.max(b) } else { b.simd_lt(a).select(a, b) }
    }

    /// # Safety
    /// Each index must be a valid offset from `words`.
    #[inline(always)]
    unsafe fn one(self, words: *const Word, indices: Self::i32s) -> Self::i32s {
        // SAFETY: the caller's promise.
        Self::i32s::from_fn(self, |lane| unsafe { *words.add(indices[lane] as usize) })
    }

    /// # Safety
    /// Two words must be readable at each index.
    #[inline(always)]
    unsafe fn two(self, words: *const Word, indices: Self::i32s) -> [Self::i32s; 2] {
        // SAFETY: the caller's promise.
        unsafe { [self.one(words, indices), self.one(words.add(1), indices)] }
    }

    /// # Safety
    /// Four words must be readable at each index.
    unsafe fn four(self, words: *const Word, indices: Self::i32s) -> [Self::i32s; 4];
}

macro_rules! gather {
    ($name:ident, $method:ident, $width:literal, $result:ty) => {
        #[inline(always)]
        pub fn $name<S: Isa>(words: &[Word], indices: S::i32s) -> $result {
            let simd = S::assumed();
            // As a function of its own with the instruction set, it is simplified once and then inlined.
            simd.vectorize(
                #[inline(always)]
                || {
                    let words = if words.len() < $width { &[0; $width] } else { words };
                    let last = (words.len() - $width).min(i32::MAX as usize) as u32;
                    let clamped = indices.cast_unsigned().min(S::u32s::splat(simd, last)).cast_signed();
                    // SAFETY: every index is in 0..=last, and the slice has that many words after `last`.
                    unsafe { simd.$method(words.as_ptr(), clamped) }
                },
            )
        }
    };
}
gather!(gather_one, one, 1, S::i32s);
gather!(gather_two, two, 2, [S::i32s; 2]);
gather!(gather_four, four, 4, [S::i32s; 4]);

/// Transposes each 4x4 block of four vectors, given the instructions that interleave words and pairs of words.
macro_rules! transpose {
    ($simd:expr, $rows:expr, $low32:expr, $high32:expr, $low64:expr, $high64:expr) => {{
        let [a, b, c, d] = $rows;
        let ab_low = $low32(a, b);
        let ab_high = $high32(a, b);
        let cd_low = $low32(c, d);
        let cd_high = $high32(c, d);
        [
            $low64(ab_low, cd_low).simd_into($simd),
            $high64(ab_low, cd_low).simd_into($simd),
            $low64(ab_high, cd_high).simd_into($simd),
            $high64(ab_high, cd_high).simd_into($simd),
        ]
    }};
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::x86::{Avx2, Avx512, Sse4_2};

    use super::{Isa, SimdInto, Word};

    macro_rules! token {
        () => {
            #[inline(always)]
            fn assumed() -> Self {
                // SAFETY: see the module's header.
                unsafe { Self::assume_supported() }
            }
        };
    }

    macro_rules! row {
        ($words:expr, $index:expr) => {
            _mm_loadu_si128($words.add($index as u32 as usize).cast())
        };
    }

    impl Isa for Sse4_2 {
        const NAME: &'static str = "sse4.2";

        token!();

        #[inline(always)]
        unsafe fn four(self, words: *const Word, at: Self::i32s) -> [Self::i32s; 4] {
            // SAFETY: the caller's promise, and the token.
            unsafe {
                let rows = [row!(words, at[0]), row!(words, at[1]), row!(words, at[2]), row!(words, at[3])];
                transpose!(self, rows, _mm_unpacklo_epi32, _mm_unpackhi_epi32, _mm_unpacklo_epi64, _mm_unpackhi_epi64)
            }
        }
    }

    impl Isa for Avx2 {
        const NAME: &'static str = "avx2";

        token!();

        #[inline(always)]
        unsafe fn one(self, words: *const Word, at: Self::i32s) -> Self::i32s {
            // SAFETY: the caller's promise, and the token.
            unsafe { _mm256_i32gather_epi32::<4>(words, at.into()).simd_into(self) }
        }

        #[inline(always)]
        unsafe fn four(self, words: *const Word, at: Self::i32s) -> [Self::i32s; 4] {
            macro_rules! lanes {
                ($first:literal) => {
                    _mm256_set_m128i(row!(words, at[$first + 4]), row!(words, at[$first]))
                };
            }
            // SAFETY: the caller's promise, and the token.
            unsafe {
                transpose!(
                    self,
                    [lanes!(0), lanes!(1), lanes!(2), lanes!(3)],
                    _mm256_unpacklo_epi32,
                    _mm256_unpackhi_epi32,
                    _mm256_unpacklo_epi64,
                    _mm256_unpackhi_epi64
                )
            }
        }
    }

    macro_rules! join {
        ($a:expr, $b:expr, $c:expr, $d:expr) => {
            _mm512_inserti32x4::<3>(
                _mm512_inserti32x4::<2>(_mm512_inserti32x4::<1>(_mm512_castsi128_si512($a), $b), $c),
                $d,
            )
        };
    }

    impl Isa for Avx512 {
        const NAME: &'static str = "avx512";

        token!();

        #[inline(always)]
        unsafe fn one(self, words: *const Word, at: Self::i32s) -> Self::i32s {
            // SAFETY: the caller's promise, and the token.
            unsafe { _mm512_i32gather_epi32::<4>(at.into(), words).simd_into(self) }
        }

        #[inline(always)]
        unsafe fn two(self, words: *const Word, at: Self::i32s) -> [Self::i32s; 2] {
            // On AMD, plain loads beat the gather instruction.
            let at: &[Word; 16] = std::hint::black_box(&at);
            macro_rules! pairs {
                ($a:literal, $b:literal) => {{
                    let a = words.add(at[$a] as u32 as usize);
                    let b = words.add(at[$b] as u32 as usize);
                    _mm_set_epi64x(b.cast::<i64>().read_unaligned(), a.cast::<i64>().read_unaligned())
                }};
            }
            // SAFETY: the caller's promise, and the token.
            unsafe {
                let low = _mm512_castsi512_ps(join!(pairs!(0, 1), pairs!(4, 5), pairs!(8, 9), pairs!(12, 13)));
                let high = _mm512_castsi512_ps(join!(pairs!(2, 3), pairs!(6, 7), pairs!(10, 11), pairs!(14, 15)));
                let even = _mm512_shuffle_ps::<0b1000_1000>(low, high);
                let odd = _mm512_shuffle_ps::<0b1101_1101>(low, high);
                [_mm512_castps_si512(even).simd_into(self), _mm512_castps_si512(odd).simd_into(self)]
            }
        }

        #[inline(always)]
        unsafe fn four(self, words: *const Word, at: Self::i32s) -> [Self::i32s; 4] {
            // Reloading the indices from memory is cheaper than extracting each from its register.
            let at: &[Word; 16] = std::hint::black_box(&at);
            macro_rules! lanes {
                ($first:literal) => {
                    join!(
                        row!(words, at[$first]),
                        row!(words, at[$first + 4]),
                        row!(words, at[$first + 8]),
                        row!(words, at[$first + 12])
                    )
                };
            }
            // SAFETY: the caller's promise, and the token.
            unsafe {
                transpose!(
                    self,
                    [lanes!(0), lanes!(1), lanes!(2), lanes!(3)],
                    _mm512_unpacklo_epi32,
                    _mm512_unpackhi_epi32,
                    _mm512_unpacklo_epi64,
                    _mm512_unpackhi_epi64
                )
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use fearless_simd::aarch64::Neon;

    use super::{Isa, SimdInto, Word};

    impl Isa for Neon {
        const NAME: &'static str = "neon";

        #[inline(always)]
        fn assumed() -> Self {
            // SAFETY: see the module's header.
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
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod wasm {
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
}

/// An instruction set that detection has found. The private field keeps anyone from making one up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detected(&'static str);

/// Whether every task can run one lane at a time. See [`Task::IS_NESTED`].
const HAS_SCALAR: bool = !cfg!(target_feature = "simd128");

macro_rules! levels {
    ($($condition:meta => $detect:ident $token:ty),*) => {
        impl Detected {
            pub const SCALAR: Self = Self("scalar");
            #[cfg(feature = "all-levels")]
            pub const CHECKED: Self = Self("checked");

            pub fn all() -> Vec<Self> {
                let mut found = Vec::from_iter(HAS_SCALAR.then_some(Self::SCALAR));
                #[cfg(feature = "all-levels")]
                found.insert(0, Self::CHECKED);
                $(
                    #[cfg($condition)]
                    found.extend(Level::new().$detect().map(|_| Self(<$token>::NAME)));
                )*
                found
            }

            /// A token is proof of its instruction set.
            pub fn of<S: Isa>(_token: S) -> Self {
                Self(S::NAME)
            }

            pub fn name(self) -> &'static str {
                self.0
            }

            pub fn run<T: Task>(self, task: T) -> T::Output {
                match self.0 {
                    $(
                        #[cfg($condition)]
                        <$token>::NAME => task.run_out_of_line::<Wide<$token>>(),
                    )*
                    #[cfg(feature = "all-levels")]
                    "checked" => task.run_out_of_line::<super::checked::Checked>(),
                    _ if const { HAS_SCALAR || T::IS_NESTED } => task.run_out_of_line::<f32>(),
                    _ => unreachable!("no level was detected as scalar"),
                }
            }
        }
    };
}
// Each level is one more copy of every kernel to compile, so a debug build has just one unless it asks for all.
levels!(
    all(target_arch = "x86_64", any(feature = "all-levels", not(debug_assertions))) => as_sse4_2 fearless_simd::x86::Sse4_2,
    target_arch = "x86_64" => as_avx2 fearless_simd::x86::Avx2,
    all(target_arch = "x86_64", any(feature = "all-levels", not(debug_assertions))) => as_avx512 fearless_simd::x86::Avx512,
    target_arch = "aarch64" => as_neon fearless_simd::aarch64::Neon,
    all(target_arch = "wasm32", target_feature = "simd128") => as_wasm_simd128 fearless_simd::wasm32::WasmSimd128
);
