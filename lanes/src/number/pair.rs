//! Two packets as one [`Real`].
//!
//! In a long chain of operations that each wait for the last, a CPU looks too few instructions ahead to reach the next packet, and
//! its units idle. With two packets' operations in turn, it has two chains to work on. That pays in small kernels; the shading of
//! a surface loses as much to spilled registers.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::atomic::AtomicI32;

use super::control::many_lanes;
use super::scalar::uniform_on_host;
use super::{Backend, Host, HostGrid, Int, MAX_LANES, Mask, Packet, RawInt, Real, Value, Word, each};

/// Two packets. It cannot run users' code, which is compiled for packets.
#[derive(Clone, Copy)]
pub struct Pair<F>(pub [F; 2]);

/// `$body` for each half, in which every `$name` stands for that half of itself.
macro_rules! halves {
    ($($name:ident),* => $body:expr) => {
        [{ $(let $name = $name[0];)* $body }, { $(let $name = $name[1];)* $body }]
    };
}

macro_rules! binary {
    ($($method:ident($type:ty) -> $result:ty),*) => {$(
        #[inline(always)]
        fn $method(self, other: $type) -> $result {
            let own = self;
            halves!(own, other => own.$method(other))
        }
    )*};
}

impl<I: RawInt> RawInt for [I; 2] {
    type Mask = [I::Mask; 2];

    binary!(add(Self) -> Self, sub(Self) -> Self, mul(Self) -> Self, and(Self) -> Self, or(Self) -> Self, xor(Self) -> Self);
    binary!(min(Self) -> Self, max(Self) -> Self, shift_left_by(Self) -> Self, shift_right_by(Self) -> Self);
    binary!(unsigned_quotient(Self) -> Self, less(Self) -> Self::Mask, equals(Self) -> Self::Mask);

    #[inline(always)]
    fn constant(value: i32) -> Self {
        [I::constant(value); 2]
    }
    #[inline(always)]
    fn shift_left(self, count: u32) -> Self {
        [self[0].shift_left(count), self[1].shift_left(count)]
    }
    #[inline(always)]
    fn shift_right(self, count: u32) -> Self {
        [self[0].shift_right(count), self[1].shift_right(count)]
    }
    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        halves!(mask, yes, no => I::select(mask, yes, no))
    }
    #[inline(always)]
    fn mask_constant(value: bool) -> Self::Mask {
        [I::mask_constant(value); 2]
    }
    #[inline(always)]
    fn mask_and(a: Self::Mask, b: Self::Mask) -> Self::Mask {
        halves!(a, b => I::mask_and(a, b))
    }
    #[inline(always)]
    fn mask_or(a: Self::Mask, b: Self::Mask) -> Self::Mask {
        halves!(a, b => I::mask_or(a, b))
    }
    #[inline(always)]
    fn mask_not(a: Self::Mask) -> Self::Mask {
        halves!(a => I::mask_not(a))
    }
}

impl<F: Packet> Pair<F> {
    /// The integers of both packets.
    #[inline(always)]
    pub fn join([a, b]: [Int<F>; 2]) -> Int<Self> {
        Int([a.0, b.0])
    }

    /// The inverse of [`join`](Self::join).
    #[inline(always)]
    pub fn split(both: Int<Self>) -> [Int<F>; 2] {
        [Int(both.0[0]), Int(both.0[1])]
    }

    /// 0 in the first packet's first lane, and so on through both.
    #[inline(always)]
    pub fn lane_indices() -> Int<Self> {
        Self::join([F::lane_indices(), F::lane_indices() + F::LANES as i32])
    }

    /// Whether any lane is true.
    #[inline(always)]
    pub fn any(mask: Mask<Self>) -> bool {
        F::any(Mask(mask.0[0]) | Mask(mask.0[1]))
    }
}

impl<F: Packet> From<f32> for Pair<F> {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([F::from(value); 2])
    }
}

impl<F: Packet> Neg for Pair<F> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self([-self.0[0], -self.0[1]])
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<F: Packet, Other: Into<Pair<F>>> $operator<Other> for Pair<F> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Other) -> Self {
                let [a, b] = [self.0, Into::<Self>::into(other).0];
                Self(halves!(a, b => <F as $operator>::$method(a, b)))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

macro_rules! real {
    ($($method:ident($($other:ident)?) -> $result:ty = $wrap:ident $(.$raw:tt)?;)*) => {$(
        #[inline(always)]
        fn $method(self $(, $other: impl Into<Self>)?) -> $result {
            let own = self.0;
            $(let $other = Into::<Self>::into($other).0;)?
            $wrap(halves!(own $(, $other)? => own.$method($($other)?)$(.$raw)?))
        }
    )*};
}

impl<F: Packet> Real for Pair<F> {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::from(value)
    }

    real! {
        abs() -> Self = Pair;
        sqrt() -> Self = Pair;
        floor() -> Self = Pair;
        at_most(limit) -> Self = Pair;
        at_least(limit) -> Self = Pair;
        less(other) -> Mask<Self> = Mask.0;
        less_eq(other) -> Mask<Self> = Mask.0;
        bits() -> Int<Self> = Int.0;
    }
}

impl<F: Packet> Backend for Pair<F> {
    type Uniform = f32;
    type Memory = Host;
    type RawInt = [F::RawInt; 2];
    type RawLocal<const N: usize> = [F::RawLocal<N>; 2];

    uniform_on_host!();
    many_lanes!();

    #[inline(always)]
    fn splat_int(value: Int<f32>) -> Int<Self> {
        Int::from(value.0)
    }
    #[inline(always)]
    fn truncate_in_range(self) -> Self::RawInt {
        [self.0[0].truncate_in_range(), self.0[1].truncate_in_range()]
    }
    #[inline(always)]
    fn from_int(value: Int<Self>) -> Self {
        let value = Self::split(value);
        Self(halves!(value => F::from_int(value)))
    }
    #[inline(always)]
    fn from_raw_bits(bits: Int<Self>) -> Self {
        let bits = Self::split(bits);
        Self(halves!(bits => F::from_raw_bits(bits)))
    }
    #[inline(always)]
    fn select(Mask(mask): Mask<Self>, Self(yes): Self, Self(no): Self) -> Self {
        Self(halves!(mask, yes, no => F::select(Mask(mask), yes, no)))
    }
    #[inline(always)]
    fn for_each_distinct<V: Value<Self>>(
        mut active: Mask<Self>,
        key: Int<Self>,
        mut result: V,
        mut body: impl FnMut(Int<f32>, Mask<Self>) -> V,
    ) -> V {
        let keys = Self::split(key);
        let keys = halves!(keys => F::to_array(keys));
        while Self::any(active) {
            let bits = F::lanes_of(Mask(active.0[0])) | F::lanes_of(Mask(active.0[1])) << MAX_LANES;
            let first = keys.as_flattened()[bits.trailing_zeros() as usize % (2 * MAX_LANES)];
            let lanes = active & key.equals(first);
            result = lanes.select(body(Int(first), lanes), result);
            active = active & !lanes;
        }
        result
    }
    #[inline(always)]
    fn word(buffer: &[Word], index: Int<Self>) -> Int<Self> {
        let index = Self::split(index);
        Self::join(halves!(index => F::word(buffer, index)))
    }
    #[inline(always)]
    fn row(buffer: &[Word], Int(index): Int<Self>) -> [Int<Self>; 4] {
        let [a, b] = halves!(index => F::row(buffer, Int(index)));
        each(
            #[inline(always)]
            |word| Self::join([a[word], b[word]]),
        )
    }
    #[crate::kernel]
    fn row_pair(buffer: &[Word], Int(first): Int<Self>, Int(second): Int<Self>) -> [[Int<Self>; 4]; 2] {
        let [a, b] = halves!(first, second => F::row_pair(buffer, Int(first), Int(second)));
        each(|row| each(|word| Self::join([a[row][word], b[row][word]])))
    }
    #[inline(always)]
    fn span(grid: HostGrid<'_>, x: Int<Self>, y: Int<Self>, layer: Int<f32>) -> [Self; 4] {
        let [x, y] = [Self::split(x), Self::split(y)];
        let [a, b] = halves!(x, y => F::span(grid, x, y, layer));
        each(
            #[inline(always)]
            |word| Self([a[word], b[word]]),
        )
    }
    #[inline(always)]
    fn store(target: &[AtomicI32], Mask(mask): Mask<Self>, Int(index): Int<Self>, Int(value): Int<Self>) {
        halves!(mask, index, value => F::store(target, Mask(mask), Int(index), Int(value)));
    }
    #[inline(always)]
    fn load(target: &[AtomicI32], Int(index): Int<Self>) -> Int<Self> {
        Self::join(halves!(index => F::load(target, Int(index))))
    }
    #[inline(always)]
    fn fetch_add(
        target: &[AtomicI32],
        Mask(mask): Mask<Self>,
        Int(index): Int<Self>,
        Int(value): Int<Self>,
    ) -> Int<Self> {
        Self::join(halves!(mask, index, value => F::fetch_add(target, Mask(mask), Int(index), Int(value))))
    }
    #[inline(always)]
    fn new_local<const N: usize>() -> Self::RawLocal<N> {
        [F::new_local(), F::new_local()]
    }
    #[inline(always)]
    fn get_local<const N: usize>(local: &Self::RawLocal<N>, Int(index): Int<Self>) -> Int<Self> {
        Self::join([F::get_local(&local[0], Int(index[0])), F::get_local(&local[1], Int(index[1]))])
    }
    #[inline(always)]
    fn set_local<const N: usize>(local: &mut Self::RawLocal<N>, mask: Mask<Self>, index: Int<Self>, value: Int<Self>) {
        for (half, own) in local.iter_mut().enumerate() {
            F::set_local(own, Mask(mask.0[half]), Int(index.0[half]), Int(value.0[half]));
        }
    }
    #[inline(always)]
    fn with_instruction_set<R>(body: impl FnOnce() -> R) -> R {
        F::with_instruction_set(body)
    }
}
