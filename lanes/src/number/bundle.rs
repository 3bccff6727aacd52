//! Several packets as one [`Real`].
//!
//! In a long chain of operations that each wait for the last, a CPU looks too few instructions ahead to reach the next packet, and
//! its units idle. With several packets' operations in turn, it has as many chains to work on. That pays in small kernels; the
//! shading of a surface loses as much to spilled registers.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::atomic::AtomicI32;

use super::control::many_lanes;
use super::scalar::{forward, methods, uniform_on_host};
use super::{Backend, Buffer, Host, HostGrid, Int, Mask, Packet, RawInt, Real, Value, Word, each};

/// `N` packets. It cannot run users' code, which is compiled for one.
#[derive(Clone, Copy)]
pub struct Bundle<F, const N: usize>(pub [F; N]);

/// `$body` for each packet, in which every `$name` stands for that packet of itself.
macro_rules! packets {
    ($($name:ident),* => $body:expr) => {
        each::<_, N>(#[inline(always)] |packet| { $(let $name = $name[packet];)* $body })
    };
}

macro_rules! binary {
    ($($method:ident -> $result:ty),*) => {
        methods! { a; $($method(b: Self) -> $result = packets!(a, b => a.$method(b));)* }
    };
}

impl<I: RawInt, const N: usize> RawInt for [I; N] {
    type Mask = [I::Mask; N];

    binary!(add -> Self, sub -> Self, mul -> Self, and -> Self, or -> Self, xor -> Self, min -> Self, max -> Self);
    binary!(shift_left_by -> Self, shift_right_by -> Self, unsigned_quotient -> Self);
    binary!(less -> Self::Mask, equals -> Self::Mask);
    methods! { a;
        shift_left(count: u32) -> Self = packets!(a => a.shift_left(count));
        shift_right(count: u32) -> Self = packets!(a => a.shift_right(count));
    }
    forward! {
        constant(value: i32) -> Self = [I::constant(value); N];
        select(mask: Self::Mask, yes: Self, no: Self) -> Self = packets!(mask, yes, no => I::select(mask, yes, no));
        mask_constant(value: bool) -> Self::Mask = [I::mask_constant(value); N];
        mask_and(a: Self::Mask, b: Self::Mask) -> Self::Mask = packets!(a, b => I::mask_and(a, b));
        mask_or(a: Self::Mask, b: Self::Mask) -> Self::Mask = packets!(a, b => I::mask_or(a, b));
        mask_not(a: Self::Mask) -> Self::Mask = packets!(a => I::mask_not(a));
    }
}

impl<F: Packet, const N: usize> Bundle<F, N> {
    /// The integers of all its packets.
    #[inline(always)]
    pub fn join(ints: [Int<F>; N]) -> Int<Self> {
        Int(packets!(ints => ints.0))
    }

    /// The inverse of [`join`](Self::join).
    #[inline(always)]
    pub fn split(Int(all): Int<Self>) -> [Int<F>; N] {
        packets!(all => Int(all))
    }

    /// 0 in the first packet's first lane, and so on through them all.
    #[crate::kernel]
    pub fn lane_indices() -> Int<Self> {
        Self::join(each(|packet| F::lane_indices() + (packet * F::LANES) as i32))
    }

    /// Whether any lane is true.
    #[inline(always)]
    pub fn any(Mask(masks): Mask<Self>) -> bool {
        let mut union = Mask(masks[0]);
        for &mask in &masks[1..] {
            union = union | Mask(mask);
        }
        F::any(union)
    }
}

impl<F: Packet, const N: usize> From<f32> for Bundle<F, N> {
    forward! { from(value: f32) -> Self = Self([F::from(value); N]); }
}

impl<F: Packet, const N: usize> Neg for Bundle<F, N> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        let own = self.0;
        Self(packets!(own => -own))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<F: Packet, const N: usize, Other: Into<Bundle<F, N>>> $operator<Other> for Bundle<F, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Other) -> Self {
                let [a, b] = [self.0, Into::<Self>::into(other).0];
                Self(packets!(a, b => <F as $operator>::$method(a, b)))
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
            $wrap(packets!(own $(, $other)? => own.$method($($other)?)$(.$raw)?))
        }
    )*};
}

impl<F: Packet, const N: usize> Real for Bundle<F, N> {
    forward! { splat(value: f32) -> Self = Self::from(value); }
    real! {
        abs() -> Self = Bundle;
        sqrt() -> Self = Bundle;
        floor() -> Self = Bundle;
        at_most(limit) -> Self = Bundle;
        at_least(limit) -> Self = Bundle;
        less(other) -> Mask<Self> = Mask.0;
        less_eq(other) -> Mask<Self> = Mask.0;
        bits() -> Int<Self> = Int.0;
    }
}

impl<F: Packet, const N: usize> Backend for Bundle<F, N> {
    type Uniform = f32;
    type Memory = Host;
    type RawInt = [F::RawInt; N];
    type RawLocal<const WORDS: usize> = [F::RawLocal<WORDS>; N];

    uniform_on_host!();
    many_lanes!();

    #[inline(always)]
    fn splat_int(value: Int<f32>) -> Int<Self> {
        Int::from(value.0)
    }
    #[inline(always)]
    fn truncate_in_range(self) -> Self::RawInt {
        let own = self.0;
        packets!(own => own.truncate_in_range())
    }
    #[inline(always)]
    fn from_int(Int(value): Int<Self>) -> Self {
        Self(packets!(value => F::from_int(Int(value))))
    }
    #[inline(always)]
    fn from_raw_bits(Int(bits): Int<Self>) -> Self {
        Self(packets!(bits => F::from_raw_bits(Int(bits))))
    }
    #[inline(always)]
    fn select(Mask(mask): Mask<Self>, Self(yes): Self, Self(no): Self) -> Self {
        Self(packets!(mask, yes, no => F::select(Mask(mask), yes, no)))
    }
    #[inline(always)]
    fn for_each_distinct<V: Value<Self>>(
        mut active: Mask<Self>,
        key: Int<Self>,
        mut result: V,
        mut body: impl FnMut(Int<f32>, Mask<Self>) -> V,
    ) -> V {
        let mut packet = 0;
        while packet < N {
            let due = F::lanes_of(Mask(active.0[packet]));
            if due == 0 {
                packet += 1;
                continue;
            }
            let first = F::to_array(Int(key.0[packet]))[due.trailing_zeros() as usize];
            let lanes = active & key.equals(first);
            result = lanes.select(body(Int(first), lanes), result);
            active = active & !lanes;
        }
        result
    }
    #[inline(always)]
    fn word(buffer: &[Word], Int(index): Int<Self>) -> Int<Self> {
        Self::join(packets!(index => F::word(buffer, Int(index))))
    }
    #[crate::kernel]
    fn row(buffer: &[Word], Int(index): Int<Self>) -> [Int<Self>; 4] {
        let rows = packets!(index => F::row(buffer, Int(index)));
        each(|word| Self::join(packets!(rows => rows[word])))
    }
    #[crate::kernel]
    fn mixed_rows(
        buffer: Buffer<'_, Self>,
        Int(first): Int<Self>,
        Int(second): Int<Self>,
        Self(share): Self,
    ) -> [Self; 3] {
        let mixed = packets!(first, second, share => F::mixed_rows(buffer, Int(first), Int(second), share));
        each(|word| Self(packets!(mixed => mixed[word])))
    }
    #[crate::kernel]
    fn adjacent_rows<const K: usize>(buffer: &[Word], indices: [Int<Self>; K]) -> [[Int<Self>; 4]; K] {
        let runs: [_; N] = each(|packet| F::adjacent_rows::<K>(buffer, each(|row| Int(indices[row].0[packet]))));
        each(|row| each(|word| Self::join(packets!(runs => runs[row][word]))))
    }
    #[crate::kernel]
    fn span(grid: HostGrid<'_>, Int(x): Int<Self>, Int(y): Int<Self>, layer: Int<f32>) -> [Self; 4] {
        let spans = packets!(x, y => F::span(grid, Int(x), Int(y), layer));
        each(|word| Self(packets!(spans => spans[word])))
    }
    #[inline(always)]
    fn store(target: &[AtomicI32], Mask(mask): Mask<Self>, Int(index): Int<Self>, Int(value): Int<Self>) {
        packets!(mask, index, value => F::store(target, Mask(mask), Int(index), Int(value)));
    }
    #[inline(always)]
    fn load(target: &[AtomicI32], Int(index): Int<Self>) -> Int<Self> {
        Self::join(packets!(index => F::load(target, Int(index))))
    }
    #[inline(always)]
    fn fetch_add(
        target: &[AtomicI32],
        Mask(mask): Mask<Self>,
        Int(index): Int<Self>,
        Int(value): Int<Self>,
    ) -> Int<Self> {
        Self::join(packets!(mask, index, value => F::fetch_add(target, Mask(mask), Int(index), Int(value))))
    }
    #[inline(always)]
    fn new_local<const WORDS: usize>() -> Self::RawLocal<WORDS> {
        std::array::from_fn(|_| F::new_local())
    }
    #[crate::kernel]
    fn get_local<const WORDS: usize>(local: &Self::RawLocal<WORDS>, index: Int<Self>) -> Int<Self> {
        Self::join(each(|packet| F::get_local(&local[packet], Int(index.0[packet]))))
    }
    #[inline(always)]
    fn set_local<const WORDS: usize>(
        local: &mut Self::RawLocal<WORDS>,
        mask: Mask<Self>,
        index: Int<Self>,
        value: Int<Self>,
    ) {
        for (packet, own) in local.iter_mut().enumerate() {
            F::set_local(own, Mask(mask.0[packet]), Int(index.0[packet]), Int(value.0[packet]));
        }
    }
    #[inline(always)]
    fn with_instruction_set<R>(body: impl FnOnce() -> R) -> R {
        F::with_instruction_set(body)
    }
}
