//! Integers and masks with as many lanes as a [`Real`].

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use super::{Backend, RawInt, Real, Uniform, Value};

/// A signed 32-bit integer in each lane. Arithmetic wraps, and `>>` keeps the sign.
#[derive(Clone, Copy)]
pub struct Int<F: Backend>(pub(crate) F::RawInt);

/// A truth value in each lane.
#[derive(Clone, Copy)]
pub struct Mask<F: Backend>(pub(crate) <F::RawInt as RawInt>::Mask);

impl<F: Real> Int<F> {
    /// The same value in every lane.
    #[inline(always)]
    pub fn splat(value: Int<Uniform<F>>) -> Self {
        F::splat_int(value)
    }

    /// The nearest float.
    #[inline(always)]
    pub fn to_real(self) -> F {
        F::from_int(self)
    }

    /// The `f32` with these bits.
    #[inline(always)]
    pub fn as_real_bits(self) -> F {
        F::from_raw_bits(self)
    }

    /// The smaller of the two.
    #[inline(always)]
    pub fn at_most(self, limit: impl Into<Self>) -> Self {
        Self(self.0.min(limit.into().0))
    }

    /// The greater of the two.
    #[inline(always)]
    pub fn at_least(self, limit: impl Into<Self>) -> Self {
        Self(self.0.max(limit.into().0))
    }

    /// Limits the number to `low..=high`.
    #[inline(always)]
    pub fn within(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.at_least(low).at_most(high)
    }

    /// `self < other`.
    #[inline(always)]
    pub fn less(self, other: impl Into<Self>) -> Mask<F> {
        Mask(self.0.less(other.into().0))
    }

    /// `self > other`.
    #[inline(always)]
    pub fn greater(self, other: impl Into<Self>) -> Mask<F> {
        other.into().less(self)
    }

    /// `self <= other`.
    #[inline(always)]
    pub fn less_eq(self, other: impl Into<Self>) -> Mask<F> {
        !self.greater(other)
    }

    /// `self >= other`.
    #[inline(always)]
    pub fn greater_eq(self, other: impl Into<Self>) -> Mask<F> {
        !self.less(other)
    }

    /// `self == other`.
    #[inline(always)]
    pub fn equals(self, other: impl Into<Self>) -> Mask<F> {
        Mask(self.0.equals(other.into().0))
    }

    /// `self < other`, with both read as `u32`.
    #[inline(always)]
    pub fn unsigned_less(self, other: impl Into<Self>) -> Mask<F> {
        (self ^ i32::MIN).less(other.into() ^ i32::MIN)
    }

    /// The quotient, with both read as `u32`. A divisor of 0 counts as 1. A packet divides one lane at a time.
    #[inline(always)]
    pub fn unsigned_quotient(self, divisor: Self) -> Self {
        Self(self.0.unsigned_quotient(divisor.equals(0).select(Self::from(1), divisor).0))
    }

    /// Shifts each lane left by its own count, modulo 32.
    #[inline(always)]
    pub fn shifted_left(self, counts: Self) -> Self {
        Self(self.0.shift_left_by((counts & 31).0))
    }

    /// Shifts each lane right by its own count, modulo 32, and keeps the sign.
    #[inline(always)]
    pub fn shifted_right(self, counts: Self) -> Self {
        Self(self.0.shift_right_by((counts & 31).0))
    }

    /// Whether any of these bits is set.
    #[inline(always)]
    pub fn has(self, bits: i32) -> Mask<F> {
        !(self & bits).equals(0)
    }
}

impl<F: Real> Mask<F> {
    /// `yes` in the lanes that are true, `no` in the others.
    #[inline(always)]
    pub fn select<V: Value<F>>(self, yes: V, no: V) -> V {
        V::choose(self, yes, no)
    }

    /// `value` in the lanes that are true, 0 in the others.
    #[inline(always)]
    pub fn then_int(self, value: impl Into<Int<F>>) -> Int<F> {
        self.select(value.into(), Int::from(0))
    }

    /// `value` in the lanes that are true, 0 in the others.
    #[inline(always)]
    pub fn then_real(self, value: impl Into<F>) -> F {
        self.select(value.into(), F::from(0.0))
    }
}

impl<F: Backend> From<i32> for Int<F> {
    #[inline(always)]
    fn from(value: i32) -> Self {
        Self(F::RawInt::constant(value))
    }
}

impl<F: Backend> From<bool> for Mask<F> {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(F::RawInt::mask_constant(value))
    }
}

macro_rules! integer_operators {
    ($($operator:ident $method:ident $raw:ident),*) => {$(
        impl<F: Backend, Other: Into<Int<F>>> $operator<Other> for Int<F> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Other) -> Self {
                Self(RawInt::$raw(self.0, other.into().0))
            }
        }
    )*};
}
integer_operators!(Add add add, Sub sub sub, Mul mul mul, BitAnd bitand and, BitOr bitor or, BitXor bitxor xor);

impl<F: Backend> Shl<u32> for Int<F> {
    type Output = Self;
    #[inline(always)]
    fn shl(self, count: u32) -> Self {
        Self(self.0.shift_left(count))
    }
}

impl<F: Backend> Shr<u32> for Int<F> {
    type Output = Self;
    #[inline(always)]
    fn shr(self, count: u32) -> Self {
        Self(self.0.shift_right(count))
    }
}

impl<F: Backend> BitAnd for Mask<F> {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(F::RawInt::mask_and(self.0, other.0))
    }
}

impl<F: Backend> BitOr for Mask<F> {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(F::RawInt::mask_or(self.0, other.0))
    }
}

impl<F: Backend> Not for Mask<F> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(F::RawInt::mask_not(self.0))
    }
}

impl std::fmt::Debug for Int<f32> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
