//! A set of [`bitflags`] in each lane.

use std::marker::PhantomData;

use super::{Backend, Int, Mask, Real, Shape, Sink, Source, Uniform, Value};

/// A set of the flags `T` in each lane. In a record it is one word.
#[derive(Clone, Copy)]
pub struct Flags<F: Backend, T>(Int<F>, PhantomData<T>);

impl<F: Real, T: bitflags::Flags<Bits = i32> + Copy> Flags<F, T> {
    /// The same set in every lane.
    #[inline(always)]
    pub fn splat(flags: Flags<Uniform<F>, T>) -> Self {
        Self(Int::splat(flags.0), PhantomData)
    }

    /// Whether it has any of these.
    #[inline(always)]
    pub fn has(self, any: impl Into<Self>) -> Mask<F> {
        !(self.0 & any.into().0).equals(0)
    }
}

impl<T: bitflags::Flags<Bits = i32>> Flags<f32, T> {
    /// The set of the only lane.
    pub fn get(self) -> T {
        T::from_bits_retain(self.0.get())
    }
}

impl<F: Real, T: bitflags::Flags<Bits = i32>> From<T> for Flags<F, T> {
    #[inline(always)]
    fn from(flags: T) -> Self {
        Self(flags.bits().into(), PhantomData)
    }
}

impl<F: Real, T: Copy> Value<F> for Flags<F, T> {
    const WORDS: usize = 1;

    fn shape() -> Shape {
        Shape::Int
    }

    #[inline(always)]
    fn build(source: &mut impl Source<F>) -> Self {
        Self(source.int(), PhantomData)
    }

    #[inline(always)]
    fn visit(self, sink: &mut impl Sink<F>) {
        sink.int(self.0);
    }

    #[inline(always)]
    fn choose(mask: Mask<F>, yes: Self, no: Self) -> Self {
        Self(mask.select(yes.0, no.0), PhantomData)
    }
}
