//! One lane: `f32` is the readable reference, `f64` measures its rounding, and `Flushed` models a GPU's subnormals.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::atomic::AtomicI32;

use super::{Backend, Host, HostGrid, Int, Mask, RawInt, Real, Value, Word};

// These two define primitives of a few instructions, which LLVM inlines unasked. It then simplifies each once, where
// `inline(always)` would copy its unsimplified body to every call.
macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline]
        fn $method($($argument: $type),*) -> $result {
            $body
        }
    )*};
}
pub(crate) use forward;

macro_rules! methods {
    ($this:ident; $($method:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline]
        fn $method(self, $($argument: $type),*) -> $result {
            let $this = self;
            $body
        }
    )*};
}
pub(crate) use methods;

impl RawInt for i32 {
    type Mask = bool;
    methods! { a;
        add(b: i32) -> i32 = a.wrapping_add(b);
        sub(b: i32) -> i32 = a.wrapping_sub(b);
        mul(b: i32) -> i32 = a.wrapping_mul(b);
        and(b: i32) -> i32 = a & b;
        or(b: i32) -> i32 = a | b;
        xor(b: i32) -> i32 = a ^ b;
        min(b: i32) -> i32 = Ord::min(a, b);
        max(b: i32) -> i32 = Ord::max(a, b);
        shift_left(count: u32) -> i32 = a << count;
        shift_right(count: u32) -> i32 = a >> count;
        shift_left_by(counts: i32) -> i32 = a << counts;
        shift_right_by(counts: i32) -> i32 = a >> counts;
        unsigned_quotient(b: i32) -> i32 = (a.cast_unsigned() / b.cast_unsigned()).cast_signed();
        less(b: i32) -> bool = a < b;
        equals(b: i32) -> bool = a == b;
    }
    forward! {
        constant(value: i32) -> i32 = value;
        select(mask: bool, yes: i32, no: i32) -> i32 = if mask { yes } else { no };
        mask_constant(value: bool) -> bool = value;
        mask_and(a: bool, b: bool) -> bool = a & b;
        mask_or(a: bool, b: bool) -> bool = a | b;
        mask_not(a: bool) -> bool = !a;
    }
}

impl<F: Backend<RawInt = i32>> Int<F> {
    /// The value of a one-lane integer.
    #[inline(always)]
    pub fn get(self) -> i32 {
        self.0
    }
}

impl<F: Backend<RawInt = i32>> Mask<F> {
    /// The value of a one-lane mask.
    #[inline(always)]
    pub fn get(self) -> bool {
        self.0
    }
}

/// An `f64` as a [`Real`]. The primitive cannot be one, because it has no arithmetic with `f32` constants.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Double(pub f64);

impl From<f32> for Double {
    fn from(value: f32) -> Self {
        Self(value.into())
    }
}

/// An `f32` as most GPUs have it: every operand or result below 2^-126 becomes a zero of its sign.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Flushed(f32);

impl From<f32> for Flushed {
    fn from(value: f32) -> Self {
        Self::rounding(value.into())
    }
}

impl Flushed {
    fn rounding(value: f64) -> Self {
        Self(if value.abs() < f32::MIN_POSITIVE.into() { 0.0_f64.copysign(value) } else { value } as f32)
    }
}

/// Computes in `f64`, which has so many bits that rounding again to `f32` is still correct.
macro_rules! operators {
    ($type:ty, $round:expr) => {
        impl Neg for $type {
            type Output = Self;
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }
        operators!($type, $round, Add add, Sub sub, Mul mul, Div div);
    };
    ($type:ty, $round:expr, $($operator:ident $method:ident),*) => {$(
        impl<Other: Into<$type>> $operator<Other> for $type {
            type Output = Self;
            fn $method(self, other: Other) -> Self {
                $round($operator::$method(f64::from(self.0), f64::from(other.into().0)))
            }
        }
    )*};
}
operators!(Double, Double);
operators!(Flushed, Flushed::rounding);

/// `N` words from `first`. Like a packet's gather, it takes the last `N` for an index out of range.
#[inline]
pub(super) fn clamped<const N: usize>(words: &[Word], first: Word) -> [Word; N] {
    let Some(last) = words.len().checked_sub(N) else { return [0; N] };
    words[(first.cast_unsigned() as usize).min(last)..].first_chunk().copied().unwrap_or([0; N])
}

macro_rules! scalar {
    ($type:ty, $primitive:ty, $wrap:expr, $unwrap:expr) => {
        #[allow(clippy::redundant_closure_call, clippy::unnecessary_cast, reason = "one body serves both widths")]
        impl Real for $type {
            forward! { splat(value: Self) -> Self = value; }
            methods! { a;
                abs() -> Self = $wrap(<$primitive>::abs($unwrap(a)));
                sqrt() -> Self = $wrap(<$primitive>::sqrt($unwrap(a)));
                floor() -> Self = $wrap(<$primitive>::floor($unwrap(a)));
                at_most(b: impl Into<Self>) -> Self = { let b = b.into(); if a < b { a } else { b } };
                at_least(b: impl Into<Self>) -> Self = { let b = b.into(); if a > b { a } else { b } };
                less(b: impl Into<Self>) -> Mask<Self> = Mask(a < b.into());
                less_eq(b: impl Into<Self>) -> Mask<Self> = Mask(a <= b.into());
                bits() -> Int<Self> = Int(($unwrap(a) as f32).to_bits().cast_signed());
            }
        }

        #[allow(clippy::redundant_closure_call, reason = "one body serves both widths")]
        impl Backend for $type {
            type Uniform = Self;
            type Memory = Host;
            type RawInt = i32;
            type RawLocal<const N: usize> = [Word; N];

            methods! { a; truncate_in_range() -> i32 = $unwrap(a) as i32; }
            forward! {
                splat_int(value: Int<Self>) -> Int<Self> = value;
                from_int(value: Int<Self>) -> Self = $wrap(value.0 as $primitive);
                from_raw_bits(bits: Int<Self>) -> Self = f32::from_bits(bits.0.cast_unsigned()).into();
            }

            one_lane!();
            uniform_on_host!();

            #[inline(always)]
            fn word(buffer: &[Word], index: Int<Self>) -> Int<Self> {
                Int(clamped::<1>(buffer, index.0)[0])
            }

            #[inline(always)]
            fn row(buffer: &[Word], index: Int<Self>) -> [Int<Self>; 4] {
                let [a, b, c, d] = clamped(buffer, index.0 << 2);
                [Int(a), Int(b), Int(c), Int(d)]
            }

            #[inline(always)]
            fn span(grid: HostGrid<'_>, x: Int<Self>, y: Int<Self>, layer: Int<Self>) -> [Self; 4] {
                clamped(Self::entry(grid.layers, layer), (y * grid.stride + x).0)
                    .map(|word| Self::from_raw_bits(Int(word)))
            }
        }
    };
}

/// The primitives that are the same for every type with one lane.
macro_rules! one_lane {
    () => {
        #[inline(always)]
        fn select(mask: Mask<Self>, yes: Self, no: Self) -> Self {
            if mask.0 { yes } else { no }
        }

        #[inline(always)]
        fn in_any_lane(mask: Mask<Self>) -> Mask<Self::Uniform> {
            Mask(mask.0)
        }

        #[inline(always)]
        fn when<V: Value<Self>>(mask: Mask<Self>, otherwise: V, body: impl FnOnce() -> V) -> V {
            if mask.0 { body() } else { otherwise }
        }

        #[inline(always)]
        fn repeat_while<V: Value<Self>>(
            mut state: V,
            mut condition: impl FnMut(V) -> Mask<Self>,
            mut body: impl FnMut(V, Mask<Self>) -> V,
        ) -> V {
            while condition(state).0 {
                state = body(state, Mask(true));
            }
            state
        }

        #[inline(always)]
        fn for_each_distinct<V: Value<Self>>(
            active: Mask<Self>,
            key: Int<Self>,
            otherwise: V,
            mut body: impl FnMut(Int<Self::Uniform>, Mask<Self>) -> V,
        ) -> V {
            if active.0 { body(Int(key.0), active) } else { otherwise }
        }

        #[inline(always)]
        fn store(target: &[AtomicI32], mask: Mask<Self>, index: Int<Self>, value: Int<Self>) {
            if let Some(cell) = super::scalar::cell(target, mask.0, index.0) {
                cell.store(value.0, std::sync::atomic::Ordering::Relaxed);
            }
        }

        #[inline(always)]
        fn load(target: &[AtomicI32], index: Int<Self>) -> Int<Self> {
            Int(super::scalar::cell(target, true, index.0)
                .map_or(0, |cell| cell.load(std::sync::atomic::Ordering::Relaxed)))
        }

        #[inline(always)]
        fn fetch_add(target: &[AtomicI32], mask: Mask<Self>, index: Int<Self>, value: Int<Self>) -> Int<Self> {
            Int(super::scalar::cell(target, mask.0, index.0)
                .map_or(0, |cell| cell.fetch_add(value.0, std::sync::atomic::Ordering::Relaxed)))
        }

        #[inline(always)]
        fn new_local<const N: usize>() -> [Word; N] {
            [0; N]
        }

        #[inline(always)]
        fn get_local<const N: usize>(local: &[Word; N], index: Int<Self>) -> Int<Self> {
            Int(local[index.0 as usize])
        }

        #[inline(always)]
        fn set_local<const N: usize>(local: &mut [Word; N], mask: Mask<Self>, index: Int<Self>, value: Int<Self>) {
            if mask.0 {
                local[index.0 as usize] = value.0;
            }
        }
    };
}
#[cfg(feature = "all-levels")]
pub(crate) use one_lane;

/// The primitives that involve only uniform values, and so are the same for every CPU type.
macro_rules! uniform_on_host {
    () => {
        #[inline(always)]
        fn either<V: Value<Self>>(
            condition: Mask<Self::Uniform>,
            yes: impl FnOnce() -> V,
            no: impl FnOnce() -> V,
        ) -> V {
            if condition.0 { yes() } else { no() }
        }

        #[inline(always)]
        fn repeat<V: Value<Self>>(
            count: Int<Self::Uniform>,
            mut state: V,
            mut body: impl FnMut(Int<Self::Uniform>, V) -> V,
        ) -> V {
            for index in 0..count.0 {
                state = body(Int(index), state);
            }
            state
        }

        #[inline(always)]
        fn for_each_bit<V: Value<Self>>(
            bits: Int<Self::Uniform>,
            range: [Int<Self::Uniform>; 2],
            mut state: V,
            mut body: impl FnMut(Int<Self::Uniform>, V) -> V,
        ) -> V {
            let mut bits = bits.0 & ((1_i64 << range[1].0) - (1_i64 << range[0].0)) as i32;
            while bits != 0 {
                state = body(Int(bits.trailing_zeros() as i32), state);
                bits &= bits.wrapping_sub(1);
            }
            state
        }

        #[inline(always)]
        fn uniform_record<V: Value<Self::Uniform>>(buffer: super::Buffer<'_, Self>, row: Int<Self::Uniform>) -> V {
            super::memory::host_record::<Self::Uniform, V>(buffer, row.0)
        }

        #[inline(always)]
        fn entry<'a>(pool: super::Pool<'a, Self>, handle: Int<Self::Uniform>) -> super::Buffer<'a, Self> {
            pool.get(handle.0.cast_unsigned() as usize).copied().unwrap_or_default()
        }
    };
}
pub(crate) use uniform_on_host;

#[inline(always)]
pub(super) fn cell(target: &[AtomicI32], active: bool, index: i32) -> Option<&AtomicI32> {
    target.get(index.cast_unsigned() as usize).filter(|_| active)
}

scalar!(f32, f32, std::convert::identity, std::convert::identity::<f32>);
scalar!(Double, f64, Double, (|value: Double| value.0));
scalar!(Flushed, f32, Flushed, |value: Flushed| value.0);
