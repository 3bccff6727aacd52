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

    /// # Safety
    /// Eight words must be readable at each index.
    #[inline(always)]
    unsafe fn eight(self, words: *const Word, indices: Self::i32s) -> [[Self::i32s; 4]; 2] {
        // SAFETY: the caller's promise.
        unsafe { [self.four(words, indices), self.four(words.add(4), indices)] }
    }

    /// For each of some images with lines of `stride` words, the `W` by `H` words from each lane's column and line. It loads
    /// the few words that all lanes share, and permutes those. `None` if the lanes lie too far apart for that.
    #[inline(always)]
    fn patches<const W: usize, const H: usize, const N: usize>(
        self,
        _images: [&[Word]; N],
        _stride: u32,
        _corner: [Self::i32s; 2],
    ) -> Option<[[[Self::i32s; W]; H]; N]> {
        None
    }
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
gather!(gather_eight, eight, 8, [[S::i32s; 4]; 2]);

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
mod x86;

#[cfg(target_arch = "aarch64")]
mod arm;

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod wasm;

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
