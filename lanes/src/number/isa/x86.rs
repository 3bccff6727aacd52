//! The gathers of x86-64.

use std::arch::x86_64::*;

use fearless_simd::x86::{Avx2, Avx512, Sse4_2};

use super::{Isa, SimdInto, Word};

macro_rules! token {
    () => {
        #[inline(always)]
        fn assumed() -> Self {
            // SAFETY: see the parent module's header.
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

/// Eight words from each of two places.
macro_rules! halves {
    ($low:expr, $high:expr) => {
        _mm512_inserti64x4::<1>(
            _mm512_castsi256_si512(_mm256_loadu_si256($low.cast())),
            _mm256_loadu_si256($high.cast()),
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

    #[inline(always)]
    unsafe fn eight(self, words: *const Word, at: Self::i32s) -> [[Self::i32s; 4]; 2] {
        let at: &[Word; 16] = std::hint::black_box(&at);
        macro_rules! lanes {
            ($first:literal) => {
                halves!(words.add(at[$first] as u32 as usize), words.add(at[$first + 4] as u32 as usize))
            };
        }
        macro_rules! transposed {
            ($($first:literal)*) => {
                transpose!(
                    self,
                    [$(lanes!($first)),*],
                    _mm512_unpacklo_epi32,
                    _mm512_unpackhi_epi32,
                    _mm512_unpacklo_epi64,
                    _mm512_unpackhi_epi64
                )
            };
        }
        // SAFETY: the caller's promise, and the token.
        unsafe {
            // The quarters of each are of the first row and of the second in turn.
            let low: [Self::i32s; 4] = transposed!(0 1 2 3);
            let high: [Self::i32s; 4] = transposed!(8 9 10 11);
            let mut rows = [low; 2];
            for word in 0..4 {
                rows[0][word] =
                    _mm512_shuffle_i32x4::<0b1000_1000>(low[word].into(), high[word].into()).simd_into(self);
                rows[1][word] =
                    _mm512_shuffle_i32x4::<0b1101_1101>(low[word].into(), high[word].into()).simd_into(self);
            }
            rows
        }
    }

    #[inline(always)]
    fn patches<const W: usize, const H: usize, const N: usize>(
        self,
        images: [&[Word]; N],
        stride: u32,
        [x, y]: [Self::i32s; 2],
    ) -> Option<[[[Self::i32s; W]; H]; N]> {
        // One permutation chooses among two registers: four lines of eight words.
        const COLUMNS: usize = 8;
        const LINES: usize = 4;
        let stride = stride as usize;
        // SAFETY: the token, and every load is from within a slice that `get` has given.
        unsafe {
            // Side by side in 16 bits each, both coordinates take one reduction and one comparison.
            let places: __m512i = (x | y << 16).into();
            let mut corner = _mm512_min_epu16(places, _mm512_shuffle_i32x4::<0b0100_1110>(places, places));
            corner = _mm512_min_epu16(corner, _mm512_shuffle_i32x4::<0b1011_0001>(corner, corner));
            corner = _mm512_min_epu16(corner, _mm512_shuffle_epi32::<0b0100_1110>(corner));
            corner = _mm512_min_epu16(corner, _mm512_shuffle_epi32::<0b1011_0001>(corner));
            let offsets = _mm512_sub_epi16(places, corner);
            if _mm512_cmpgt_epu16_mask(offsets, _mm512_set1_epi32(((COLUMNS - W) | (LINES - 1) << 16) as i32)) != 0 {
                return None;
            }
            let corner = _mm512_cvtsi512_si32(corner).cast_unsigned() as usize;
            let first = (corner >> 16) * stride + (corner & 0xFFFF);
            let choices = _mm512_or_si512(offsets, _mm512_srli_epi32::<{ 16 - COLUMNS.ilog2() }>(offsets));
            let mut patches = [[[x; W]; H]; N];
            for (image, patch) in images.iter().zip(&mut patches) {
                let words = image.get(first..first + (H + LINES - 2) * stride + COLUMNS)?.as_ptr();
                for (line, cells) in patch.iter_mut().enumerate() {
                    let upper = halves!(words.add(line * stride), words.add((line + 1) * stride));
                    let lower = halves!(words.add((line + 2) * stride), words.add((line + 3) * stride));
                    for (column, cell) in cells.iter_mut().enumerate() {
                        let choices = _mm512_add_epi32(choices, _mm512_set1_epi32(column as i32));
                        *cell = _mm512_permutex2var_epi32(upper, choices, lower).simd_into(self);
                    }
                }
            }
            Some(patches)
        }
    }
}
