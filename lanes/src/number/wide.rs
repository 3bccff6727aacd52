//! A SIMD vector of pixels as a [`Real`].

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::atomic::AtomicI32;

use fearless_simd::prelude::*;

use super::control::many_lanes;
use super::isa::{self, Isa};
use super::scalar::{clamped, forward, methods, uniform_on_host};
use super::{
    Backend, Buffer, Host, HostGrid, Int, MAX_LANES, Mask, Packet, Quad, RawInt, Real, SimdLevel, Value, Word, each,
};

#[derive(Clone, Copy)]
pub struct Wide<S: Isa>(S::f32s);

#[derive(Clone, Copy)]
pub struct WideInt<S: Isa>(S::i32s);

impl<S: Isa> RawInt for WideInt<S> {
    type Mask = S::mask32s;
    methods! { a;
        add(b: Self) -> Self = Self(a.0 + b.0);
        sub(b: Self) -> Self = Self(a.0 - b.0);
        mul(b: Self) -> Self = Self(a.0 * b.0);
        and(b: Self) -> Self = Self(a.0 & b.0);
        or(b: Self) -> Self = Self(a.0 | b.0);
        xor(b: Self) -> Self = Self(a.0 ^ b.0);
        min(b: Self) -> Self = Self(a.0.min(b.0));
        max(b: Self) -> Self = Self(a.0.max(b.0));
        shift_left(count: u32) -> Self = Self(a.0 << count);
        shift_right(count: u32) -> Self = Self(a.0 >> count);
        shift_left_by(counts: Self) -> Self = Self(a.0 << counts.0);
        shift_right_by(counts: Self) -> Self = Self(a.0 >> counts.0);
        unsigned_quotient(b: Self) -> Self = Self(S::i32s::from_fn(S::assumed(), |lane| a.0[lane].unsigned_quotient(b.0[lane])));
        less(b: Self) -> S::mask32s = a.0.simd_lt(b.0);
        equals(b: Self) -> S::mask32s = a.0.simd_eq(b.0);
    }
    forward! {
        constant(value: i32) -> Self = Self(S::i32s::splat(S::assumed(), value));
        select(mask: S::mask32s, yes: Self, no: Self) -> Self = Self(mask.select(yes.0, no.0));
        mask_constant(value: bool) -> S::mask32s = S::mask32s::splat(S::assumed(), value);
        mask_and(a: S::mask32s, b: S::mask32s) -> S::mask32s = a & b;
        mask_or(a: S::mask32s, b: S::mask32s) -> S::mask32s = a | b;
        mask_not(a: S::mask32s) -> S::mask32s = !a;
    }
}

impl<S: Isa> From<f32> for Wide<S> {
    forward! { from(value: f32) -> Self = Self(S::f32s::splat(S::assumed(), value)); }
}

impl<S: Isa> Neg for Wide<S> {
    type Output = Self;
    methods! { a; neg() -> Self = Self(-a.0); }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Isa, Other: Into<Wide<S>>> $operator<Other> for Wide<S> {
            type Output = Self;
            methods! { a; $method(b: Other) -> Self = Self($operator::$method(a.0, Into::<Self>::into(b).0)); }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Isa> Real for Wide<S> {
    #[inline(always)]
    fn level() -> SimdLevel {
        SimdLevel(isa::Detected::of(S::assumed()))
    }

    forward! { splat(value: f32) -> Self = Self::from(value); }
    methods! { a;
        abs() -> Self = Self(a.0.abs());
        sqrt() -> Self = Self(a.0.sqrt());
        floor() -> Self = Self(a.0.floor());
        less(b: impl Into<Self>) -> Mask<Self> = Mask(a.0.simd_lt(b.into().0));
        less_eq(b: impl Into<Self>) -> Mask<Self> = Mask(a.0.simd_le(b.into().0));
        bits() -> Int<Self> = Int(WideInt(a.0.bitcast()));
        at_most(limit: impl Into<Self>) -> Self = Self(S::assumed().lesser(a.0, limit.into().0));
        at_least(limit: impl Into<Self>) -> Self = Self(S::assumed().greater(a.0, limit.into().0));
    }
}

impl<S: Isa> Packet for Wide<S> {
    const LANES: usize = S::i32s::LEN;
    forward! {
        load_ints(words: &[Word]) -> Int<Self> = Int(WideInt(S::i32s::from_slice(S::assumed(), &words[..Self::LANES])));
        store_ints(value: Int<Self>, words: &mut [Word]) -> () = value.0.0.store_slice(&mut words[..Self::LANES]);
        compress(mask: Mask<Self>, value: Int<Self>) -> Int<Self> = Int(WideInt(value.0.0.compress(mask.0)));
        lanes_of(mask: Mask<Self>) -> u32 = mask.0.to_bitmask() as u32;
    }

    #[inline(always)]
    fn store_rows([x, y, z, w]: [Self; 4], rows: &mut [[f32; 4]]) {
        let halves = [[x.0.zip_low(z.0), y.0.zip_low(w.0)], [x.0.zip_high(z.0), y.0.zip_high(w.0)]];
        let mut floats = [0.0; 4 * MAX_LANES];
        for (half, [even, odd]) in halves.into_iter().enumerate() {
            Self(even.zip_low(odd)).store_reals(&mut floats[2 * half * Self::LANES..]);
            Self(even.zip_high(odd)).store_reals(&mut floats[(2 * half + 1) * Self::LANES..]);
        }
        let all = floats.as_chunks().0;
        match rows.get_mut(..Self::LANES) {
            Some(rows) => rows.copy_from_slice(&all[..Self::LANES]),
            None => rows.copy_from_slice(&all[..rows.len()]),
        }
    }
}

impl<S: Isa> Wide<S> {
    /// Calls a one-lane operation for each lane, for what has no vector instruction.
    #[inline(always)]
    fn by_lane(
        mask: Mask<Self>,
        index: Int<Self>,
        value: Int<Self>,
        mut operation: impl FnMut(usize, Mask<f32>, Int<f32>, Int<f32>) -> Int<f32>,
    ) -> Int<Self> {
        let active = Self::lanes_of(mask);
        let index = Self::to_array(index);
        let mut values = Self::to_array(value);
        for (lane, value) in values[..Self::LANES].iter_mut().enumerate() {
            *value = operation(lane, Mask(active >> lane & 1 == 1), Int(index[lane]), Int(*value)).0;
        }
        Self::load_ints(&values)
    }

    #[inline(always)]
    fn ints([a, b, c, d]: [S::i32s; 4]) -> [Int<Self>; 4] {
        [Int(WideInt(a)), Int(WideInt(b)), Int(WideInt(c)), Int(WideInt(d))]
    }

    #[inline(always)]
    fn four_words(buffer: &[Word], first: Int<Self>) -> [Int<Self>; 4] {
        Self::ints(isa::gather_four::<S>(buffer, first.0.0))
    }

    /// The first lane, if all are the same.
    #[inline(always)]
    fn shared(value: Int<Self>) -> Option<Word> {
        let first = value.0.0[0];
        if Self::any(!value.equals(first)) { None } else { Some(first) }
    }

    #[inline(always)]
    fn are_neighbours([first, second]: [Int<Self>; 2]) -> bool {
        !Self::any(!second.equals(first + 1))
    }

    #[inline(always)]
    fn scattered<const K: usize>(buffer: &[Word], indices: [Int<Self>; K]) -> [[Int<Self>; 4]; K] {
        let mut rows = [[Int::from(0); 4]; K];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = Self::four_words(buffer, indices[index] << 2);
        }
        rows
    }

    /// So many rows from the first index, if each lane's indices count up from that plus its step.
    #[inline(always)]
    fn regular_run<const K: usize>(
        buffer: &[Word],
        indices: [Int<Self>; K],
        steps: Int<Self>,
        rows: usize,
    ) -> Option<&[Word]> {
        let first = indices[0].0.0[0];
        let mut strays = Int::from(0);
        for (offset, &index) in indices.iter().enumerate() {
            strays = strays | (index - steps - first - offset as i32);
        }
        if Self::any(!strays.equals(0)) {
            None
        } else {
            buffer.get(4 * first.cast_unsigned() as usize..)?.get(..4 * rows)
        }
    }

    /// Gives each lane the next `K` rows of a run.
    #[inline(always)]
    fn transposed<const K: usize>(run: &[Word]) -> [[Int<Self>; 4]; K] {
        let mut rows = [[Int::from(0); 4]; K];
        for (index, vector) in rows.as_flattened_mut().iter_mut().enumerate() {
            *vector = Self::load_ints(&run[index * Self::LANES..]);
        }
        // Each round puts the even words before the odd ones.
        for _ in 0..(4 * K).ilog2() {
            let before = rows;
            for (pair, [a, b]) in before.as_flattened().as_chunks().0.iter().enumerate() {
                rows.as_flattened_mut()[pair].0.0 = a.0.0.unzip_low(b.0.0);
                rows.as_flattened_mut()[2 * K + pair].0.0 = a.0.0.unzip_high(b.0.0);
            }
        }
        rows
    }
}

impl<S: Isa> Backend for Wide<S> {
    type Uniform = f32;
    type Memory = Host;
    type RawInt = WideInt<S>;
    type RawLocal<const N: usize> = [[Word; N]; MAX_LANES];

    methods! { a; truncate_in_range() -> WideInt<S> = WideInt(a.0.to_int()); }
    forward! {
        splat_int(value: Int<f32>) -> Int<Self> = Int::from(value.0);
        from_int(value: Int<Self>) -> Self = Self(value.0.0.to_float());
        from_raw_bits(bits: Int<Self>) -> Self = Self(bits.0.0.bitcast());
        select(mask: Mask<Self>, yes: Self, no: Self) -> Self = Self(mask.0.select(yes.0, no.0));
    }

    #[inline(always)]
    fn word(buffer: &[Word], index: Int<Self>) -> Int<Self> {
        Int(WideInt(isa::gather_one::<S>(buffer, index.0.0)))
    }

    uniform_on_host!();
    many_lanes!();

    #[inline(always)]
    fn for_each_distinct<V: Value<Self>>(
        mut active: Mask<Self>,
        key: Int<Self>,
        mut result: V,
        mut body: impl FnMut(Int<f32>, Mask<Self>) -> V,
    ) -> V {
        let keys = Self::to_array(key);
        while Self::any(active) {
            let first = keys[Self::lanes_of(active).trailing_zeros() as usize % MAX_LANES];
            let lanes = active & key.equals(first);
            let found = body(Int(first), lanes);
            if !Self::any(!lanes) {
                return found;
            }
            result = lanes.select(found, result);
            active = active & !lanes;
        }
        result
    }

    #[crate::kernel]
    fn quads<const N: usize>(images: [Buffer<'_, Self>; N], quad: Quad<Self>) -> [[Int<Self>; 4]; N] {
        let Quad { first, width, columns, lines } = quad;
        if !Self::are_neighbours(columns) {
            let indices = quad.indices();
            return each(|image| each(|corner| Self::word(images[image], indices[corner])));
        }
        if Self::are_neighbours(lines)
            && let Some(first) = Self::shared(first)
            && let Some(patches) = S::assumed().patches::<2, 2, N>(
                each(|image| images[image].get(first.cast_unsigned() as usize..).unwrap_or_default()),
                width.0.0[0].cast_unsigned(),
                [columns[0].0.0, lines[0].0.0],
            )
        {
            return each(|image| Self::ints(each(|corner| patches[image][corner / 2][corner % 2])));
        }
        let [upper, _, lower, _] = quad.indices();
        each(|image| {
            let [a, b] = isa::gather_two::<S>(images[image], upper.0.0);
            let [c, d] = isa::gather_two::<S>(images[image], lower.0.0);
            Self::ints([a, b, c, d])
        })
    }

    #[crate::kernel]
    fn row(buffer: &[Word], index: Int<Self>) -> [Int<Self>; 4] {
        // Lanes usually lie in one triangle, and then a single load serves them all.
        let Some(index) = Self::shared(index) else { return Self::four_words(buffer, index << 2) };
        let words = f32::row(buffer, Int(index));
        each(|word| Int::splat(words[word]))
    }

    #[crate::kernel]
    fn row_pair(buffer: &[Word], first: Int<Self>, second: Int<Self>) -> [[Int<Self>; 4]; 2] {
        if !Self::are_neighbours([first, second]) {
            return Self::scattered(buffer, [first, second]);
        }
        let Some(first) = Self::shared(first) else {
            let [first, second] = isa::gather_eight::<S>(buffer, (first << 2).0.0);
            return [Self::ints(first), Self::ints(second)];
        };
        let words = clamped::<8>(buffer, first << 2);
        each(|row| each(|word| Int::from(words[4 * row + word])))
    }

    #[inline(always)]
    fn adjacent_rows<const K: usize>(buffer: &[Word], indices: [Int<Self>; K]) -> [[Int<Self>; 4]; K] {
        match Self::regular_run(buffer, indices, Self::lane_indices() << K.ilog2(), K * Self::LANES) {
            Some(run) => Self::transposed(run),
            None => Self::scattered(buffer, indices),
        }
    }

    #[inline(always)]
    fn doubled_rows(buffer: &[Word], indices: [Int<Self>; 2]) -> [[Int<Self>; 4]; 2] {
        let Some(run) = Self::regular_run(buffer, indices, (Self::lane_indices() + 1) >> 1, Self::LANES + 2) else {
            return Self::scattered(buffer, indices);
        };
        let [a] = Self::transposed(run);
        let [b] = Self::transposed(&run[4..]);
        let [c] = Self::transposed(&run[8..]);
        let mut rows = [a, b];
        for (own, next) in rows.as_flattened_mut().iter_mut().zip([b, c].as_flattened()) {
            own.0.0 = own.0.0.zip_low(next.0.0);
        }
        rows
    }

    #[inline(always)]
    fn span(grid: HostGrid<'_>, x: Int<Self>, y: Int<Self>, layer: Int<f32>) -> [Self; 4] {
        let [a, b, c, d] = Self::four_words(Self::entry(grid.layers, layer), y * grid.stride + x);
        [a.as_real_bits(), b.as_real_bits(), c.as_real_bits(), d.as_real_bits()]
    }

    #[crate::kernel]
    fn spans<const H: usize>(grid: HostGrid<'_>, x: Int<Self>, y: Int<Self>, layer: Int<f32>) -> [[Self; 4]; H] {
        let cells = [Self::entry(grid.layers, layer)];
        match S::assumed().patches::<4, H, 1>(cells, grid.stride.cast_unsigned(), [x.0.0, y.0.0]) {
            Some([patch]) => each(|line| each(|column| Self(patch[line][column].bitcast()))),
            None => each(|line| Self::span(grid, x, y + line as i32, layer)),
        }
    }

    #[inline(always)]
    fn store(target: &[AtomicI32], mask: Mask<Self>, index: Int<Self>, value: Int<Self>) {
        Self::by_lane(mask, index, value, |_, mask, index, value| {
            f32::store(target, mask, index, value);
            value
        });
    }

    #[inline(always)]
    fn load(target: &[AtomicI32], index: Int<Self>) -> Int<Self> {
        Self::by_lane(Mask::from(true), index, index, |_, _, index, _| f32::load(target, index))
    }

    #[inline(always)]
    fn fetch_add(target: &[AtomicI32], mask: Mask<Self>, index: Int<Self>, value: Int<Self>) -> Int<Self> {
        Self::by_lane(mask, index, value, |_, mask, index, value| f32::fetch_add(target, mask, index, value))
    }

    #[inline(always)]
    fn new_local<const N: usize>() -> Self::RawLocal<N> {
        [[0; N]; MAX_LANES]
    }

    #[inline(always)]
    fn get_local<const N: usize>(local: &Self::RawLocal<N>, index: Int<Self>) -> Int<Self> {
        Self::by_lane(Mask::from(true), index, index, |lane, _, index, _| f32::get_local(&local[lane], index))
    }

    #[inline(always)]
    fn set_local<const N: usize>(local: &mut Self::RawLocal<N>, mask: Mask<Self>, index: Int<Self>, value: Int<Self>) {
        Self::by_lane(mask, index, value, |lane, mask, index, value| {
            f32::set_local(&mut local[lane], mask, index, value);
            value
        });
    }

    #[inline(always)]
    fn with_instruction_set<R>(body: impl FnOnce() -> R) -> R {
        S::assumed().vectorize(body)
    }
}
