//! Names for the buffers of a pool.

use std::fmt;

use super::{Backend, Buffer, Int, Mask, Pool, Real, Shape, Sink, Source, Uniform, Value};

/// One buffer of a [`Pool`]. In a record it is one word.
#[derive(Clone, Copy)]
pub struct BufferHandle<F: Backend = f32>(Int<F>);

/// The buffer that a handle names.
#[inline(always)]
pub fn open<'a, F: Real>(pool: Pool<'a, F>, handle: BufferHandle<Uniform<F>>) -> Buffer<'a, F> {
    F::entry(pool, handle.0)
}

impl<F: Real> BufferHandle<F> {
    /// Its word.
    #[inline(always)]
    pub fn to_int(self) -> Int<F> {
        self.0
    }
}

impl BufferHandle {
    /// The handle of the buffer with this index.
    pub fn new(index: usize) -> Self {
        Self(Int::from(index as i32))
    }

    /// The index of its buffer in the pool.
    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}

impl PartialEq for BufferHandle {
    fn eq(&self, other: &Self) -> bool {
        self.index() == other.index()
    }
}

impl fmt::Debug for BufferHandle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "buffer {}", self.index())
    }
}

impl<F: Real> Value<F> for BufferHandle<F> {
    const WORDS: usize = 1;

    fn shape() -> Shape {
        Shape::Int
    }

    #[inline(always)]
    fn build(source: &mut impl Source<F>) -> Self {
        Self(source.int())
    }

    #[inline(always)]
    fn visit(self, sink: &mut impl Sink<F>) {
        sink.int(self.0);
    }

    #[inline(always)]
    fn choose(mask: Mask<F>, yes: Self, no: Self) -> Self {
        Self(mask.select(yes.0, no.0))
    }
}
