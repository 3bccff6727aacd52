//! Structured values: what can be selected, carried through a loop, passed to a function or stored as a record.

use super::{Backend, Int, Mask, RawInt, Real};

/// The WGSL type of a [`Value`].
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Real,
    Int,
    Mask,
    Vector(usize),
    Array(Box<Shape>, usize),
    Tuple(Vec<Shape>),
    Struct(&'static str, Vec<(&'static str, Shape)>),
}

/// Hands out the numbers of a value, in field order.
#[doc(hidden)]
pub trait Source<F: Backend> {
    fn real(&mut self) -> F;
    fn int(&mut self) -> Int<F>;
    fn mask(&mut self) -> Mask<F>;
}

/// Takes the numbers of a value, in field order.
#[doc(hidden)]
pub trait Sink<F: Backend> {
    fn real(&mut self, value: F);
    fn int(&mut self, value: Int<F>);
    fn mask(&mut self, value: Mask<F>);
}

/// A number, or a tuple, array or struct of values. Derive it for your own structs.
pub trait Value<F: Backend>: Copy {
    /// How many numbers it holds.
    const WORDS: usize;
    /// How many rows it takes as a record.
    const ROWS: i32 = Self::WORDS.div_ceil(4) as i32;

    #[doc(hidden)]
    fn shape() -> Shape;
    #[doc(hidden)]
    fn build(source: &mut impl Source<F>) -> Self;
    #[doc(hidden)]
    fn visit(self, sink: &mut impl Sink<F>);
    #[doc(hidden)]
    fn choose(mask: Mask<F>, yes: Self, no: Self) -> Self;

    /// The value whose every number is 0 or false.
    #[inline(always)]
    fn zeroed() -> Self
    where
        F: Real,
    {
        Self::build(&mut Zeros)
    }
}

/// Declares the next parameter of the named function that is being recorded.
#[doc(hidden)]
#[inline(always)]
pub fn parameter<F: Real, V: Value<F>>(name: &'static str, argument: V) -> V {
    F::parameter(name, argument)
}

struct Zeros;

impl<F: Real> Source<F> for Zeros {
    #[inline(always)]
    fn real(&mut self) -> F {
        F::from(0.0)
    }
    #[inline(always)]
    fn int(&mut self) -> Int<F> {
        Int::from(0)
    }
    #[inline(always)]
    fn mask(&mut self) -> Mask<F> {
        Mask::from(false)
    }
}

macro_rules! leaf {
    ($type:ty, $shape:ident, $method:ident, |$mask:ident, $yes:ident, $no:ident| $choose:expr) => {
        impl<F: Real> Value<F> for $type {
            const WORDS: usize = 1;
            fn shape() -> Shape {
                Shape::$shape
            }
            #[inline(always)]
            fn build(source: &mut impl Source<F>) -> Self {
                source.$method()
            }
            #[inline(always)]
            fn visit(self, sink: &mut impl Sink<F>) {
                sink.$method(self);
            }
            #[inline(always)]
            fn choose($mask: Mask<F>, $yes: Self, $no: Self) -> Self {
                $choose
            }
        }
    };
}
leaf!(F, Real, real, |mask, yes, no| F::select(mask, yes, no));
leaf!(Int<F>, Int, int, |mask, yes, no| Int(F::RawInt::select(mask.0, yes.0, no.0)));
leaf!(Mask<F>, Mask, mask, |mask, yes, no| (mask & yes) | (!mask & no));

macro_rules! tuple {
    ($($type:ident $index:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has nothing to visit")]
        impl<F: Real, $($type: Value<F>),*> Value<F> for ($($type,)*) {
            const WORDS: usize = 0 $(+ $type::WORDS)*;
            fn shape() -> Shape {
                Shape::Tuple(vec![$($type::shape()),*])
            }
            #[inline(always)]
            fn build(source: &mut impl Source<F>) -> Self {
                ($($type::build(source),)*)
            }
            #[inline(always)]
            fn visit(self, sink: &mut impl Sink<F>) {
                $(self.$index.visit(sink);)*
            }
            #[inline(always)]
            fn choose(mask: Mask<F>, yes: Self, no: Self) -> Self {
                ($($type::choose(mask, yes.$index, no.$index),)*)
            }
        }
    };
}
tuple!();
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);

impl<F: Real, V: Value<F>, const N: usize> Value<F> for [V; N] {
    const WORDS: usize = V::WORDS * N;
    fn shape() -> Shape {
        Shape::Array(Box::new(V::shape()), N)
    }
    #[crate::kernel]
    fn build(source: &mut impl Source<F>) -> Self {
        each(|_| V::build(source))
    }
    #[inline(always)]
    fn visit(self, sink: &mut impl Sink<F>) {
        for element in &self {
            element.visit(sink);
        }
    }
    #[crate::kernel]
    fn choose(mask: Mask<F>, yes: Self, no: Self) -> Self {
        each(|index| V::choose(mask, yes[index], no[index]))
    }
}

/// Builds an array from its indices. Unlike `array::map` and `array::from_fn` it is always inlined.
#[inline(always)]
pub fn each<T: Copy, const N: usize>(element: impl FnMut(usize) -> T) -> [T; N] {
    let mut element = element;
    let mut array = [element(0); N];
    let mut index = 1;
    while index < N {
        array[index] = element(index);
        index += 1;
    }
    array
}
