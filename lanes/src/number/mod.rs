//! The number interface that every kernel is generic over.
//!
//! `f32` and [`Double`] run a kernel on one pixel, a SIMD packet runs it on several, and [`Sym`](crate::wgsl::Sym) records
//! it as WGSL. Only correctly rounded operations are offered, so every CPU type gives the same bits.
//!
//! A packet runs the body of a branch or loop for all its lanes when any lane needs it, and discards the rest. So a
//! body must tolerate garbage in idle lanes (reads are clamped for that reason), and each store takes a mask.

mod backend;
mod bundle;
#[cfg(feature = "all-levels")]
mod checked;
mod control;
mod flags;
mod handle;
mod integer;
#[allow(unsafe_code)]
mod isa;
mod level;
mod memory;
mod packet;
mod scalar;
mod value;
mod wide;

use std::ops::{Add, Div, Mul, Neg, Sub};

pub use backend::{Backend, RawInt};
pub use bundle::Bundle;
pub use control::{either, for_each_bit, for_each_distinct, in_any_lane, repeat, repeat_while, when, when_uniform};
pub use flags::Flags;
pub use handle::{BufferHandle, open};
pub use integer::{Int, Mask};
pub use level::SimdLevel;
pub use memory::{
    AnyBuffer, Buffer, Grid, Host, HostGrid, Local, Memory, Pool, Quad, Row, Target, Word, from_words, into_rows, read,
    read_uniform, to_rows, to_words, word_in_rows, word_of, write,
};
pub use packet::{MAX_LANES, Packet, Task, to_columns};
pub use scalar::Double;
pub(crate) use scalar::Flushed;
pub use value::{Shape, Sink, Source, Value, each, parameter};

/// The number type for what is the same in every lane, such as a light or a material.
pub type Uniform<F> = <F as Backend>::Uniform;

/// A floating-point number in each lane.
pub trait Real:
    Backend
    + From<f32>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    /// The level whose packets these are.
    #[doc(hidden)]
    #[inline(always)]
    fn level() -> SimdLevel {
        SimdLevel::SCALAR
    }

    /// The same value in every lane.
    fn splat(value: Self::Uniform) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The nearest whole number that is not greater.
    fn floor(self) -> Self;
    /// The smaller of the two; `limit` if either is NaN.
    fn at_most(self, limit: impl Into<Self>) -> Self;
    /// The greater of the two; `limit` if either is NaN.
    fn at_least(self, limit: impl Into<Self>) -> Self;
    /// `self < other`.
    fn less(self, other: impl Into<Self>) -> Mask<Self>;
    /// `self <= other`.
    fn less_eq(self, other: impl Into<Self>) -> Mask<Self>;
    /// The bits of the number as an `f32`.
    fn bits(self) -> Int<Self>;

    /// `self > other`.
    #[inline(always)]
    fn greater(self, other: impl Into<Self>) -> Mask<Self> {
        other.into().less(self)
    }

    /// `self >= other`.
    #[inline(always)]
    fn greater_eq(self, other: impl Into<Self>) -> Mask<Self> {
        other.into().less_eq(self)
    }

    /// Limits the number to a range; NaN becomes `low`.
    #[inline(always)]
    fn within(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.at_least(low).at_most(high)
    }

    /// Limits the number to 0..=1; NaN becomes 0.
    #[inline(always)]
    fn saturate(self) -> Self {
        self.within(0.0, 1.0)
    }

    /// Rounds toward zero, saturating at ±2^30; NaN becomes -2^30.
    #[inline(always)]
    fn to_int(self) -> Int<Self> {
        const LIMIT: f32 = (1 << 30) as f32;
        self.to_int_within(-LIMIT, LIMIT)
    }

    /// Rounds toward zero, saturating at bounds that fit in an `i32`; NaN becomes `low`.
    #[inline(always)]
    fn to_int_within(self, low: f32, high: f32) -> Int<Self> {
        self.within(low, high).to_int_unclamped()
    }

    /// Rounds down to a number in `0..=last`, which is whole and fits in an `i32`; NaN becomes 0.
    #[inline(always)]
    fn to_index(self, last: Self) -> Int<Self> {
        self.within(0.0, last).to_int_unclamped()
    }

    /// Rounds toward zero a number that is known to fit in an `i32`. Any other gives a result that differs among machines, which
    /// the `checked` level refuses.
    #[inline(always)]
    fn to_int_unclamped(self) -> Int<Self> {
        Int(self.truncate_in_range())
    }

    /// `self * self`.
    #[inline(always)]
    fn squared(self) -> Self {
        self * self
    }

    /// `1 - self`.
    #[inline(always)]
    fn complement(self) -> Self {
        Self::from(1.0) - self
    }

    /// `1 / self`.
    #[inline(always)]
    fn inverse(self) -> Self {
        Self::from(1.0) / self
    }

    /// `self` at `t = 0`, `other` at `t = 1`.
    #[inline(always)]
    fn mix(self, other: Self, t: Self) -> Self {
        self + (other - self) * t
    }
}
