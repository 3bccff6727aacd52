//! What kernels read and write.
//!
//! All memory is untyped 32-bit words. A record is its [`Value`]'s numbers in field order, padded to whole rows of
//! four words, so its one Rust declaration is its layout on both paths.

use std::any::Any;
use std::sync::atomic::AtomicI32;

use super::{Backend, Int, Mask, Real, Sink, Source, Value};

/// The unit of memory.
pub type Word = i32;
/// Four words, which a lane can read at the cost of one.
pub type Row = [Word; 4];

/// Where a number type's memory is: slices on the CPU, bindings on the GPU.
pub trait Memory: Sized + 'static {
    /// See [`Buffer`].
    type Buffer<'a>: Copy;
    /// See [`Pool`].
    type Pool<'a>: Copy;
    /// See [`Grid`].
    type Grid<'a>: Copy;
    /// See [`Target`].
    type Target<'a>: Copy;

    /// A buffer without its type.
    fn erase<'a>(buffer: &'a Self::Buffer<'_>) -> AnyBuffer<'a>;
}

/// A [`Buffer`] of any [`Memory`], which can pass through a plain function pointer.
#[derive(Clone, Copy)]
pub enum AnyBuffer<'a> {
    /// Words in this process.
    Host(&'a [Word]),
    /// The recorder's binding for a GPU buffer.
    Device(&'a dyn Any),
}

/// Read-only words. On the CPU, an index out of range, or below 0, reads some of the buffer's own words. Only idle lanes may
/// do that, since GPUs differ; the `checked` level enforces that.
pub type Buffer<'a, F> = <<F as Backend>::Memory as Memory>::Buffer<'a>;
/// Buffers, by handle.
pub type Pool<'a, F> = <<F as Backend>::Memory as Memory>::Pool<'a>;
/// Read-only layers of floats, addressed in two dimensions.
pub type Grid<'a, F> = <<F as Backend>::Memory as Memory>::Grid<'a>;
/// Words that kernels write.
pub type Target<'a, F> = <<F as Backend>::Memory as Memory>::Target<'a>;

/// The memory of the CPU's number types.
pub struct Host;

/// A [`Grid`] on the CPU.
#[derive(Clone, Copy, Default)]
pub struct HostGrid<'a> {
    /// Each layer's floats, row by row.
    pub layers: &'a [&'a [Word]],
    /// Cells from one row to the next.
    pub stride: i32,
}

impl Memory for Host {
    type Buffer<'a> = &'a [Word];
    type Pool<'a> = &'a [&'a [Word]];
    type Grid<'a> = HostGrid<'a>;
    type Target<'a> = &'a [AtomicI32];

    fn erase<'a>(buffer: &'a Self::Buffer<'_>) -> AnyBuffer<'a> {
        AnyBuffer::Host(buffer)
    }
}

/// Two columns of two lines of an image that has a word for each texel.
#[derive(Clone, Copy)]
pub struct Quad<F: Backend> {
    /// Where the image starts in its buffer.
    pub first: Int<F>,
    /// Its width, which is the same wherever `first` is.
    pub width: Int<F>,
    /// Each is below 2^16, here and in the next.
    pub columns: [Int<F>; 2],
    /// The upper and the lower line.
    pub lines: [Int<F>; 2],
}

impl<F: Real> Quad<F> {
    /// Those of its four texels, line by line.
    #[inline(always)]
    pub fn indices(self) -> [Int<F>; 4] {
        let [left, right] = self.columns;
        let upper = self.first + self.lines[0] * self.width;
        let lower = self.first + self.lines[1] * self.width;
        [upper + left, upper + right, lower + left, lower + right]
    }
}

/// Reads the record that starts at `row`.
#[crate::kernel]
pub fn read<F: Real, V: Value<F>>(buffer: Buffer<'_, F>, row: Int<F>) -> V {
    let zeros = [Int::from(0); 4];
    if const { V::ROWS > 8 } {
        let mut words = zeros;
        return from_words(|index| {
            if index % 4 == 0 {
                words = F::row(buffer, row + (index / 4) as i32);
            }
            words[index % 4]
        });
    }
    // The closure above is inlined for each word, with its gather. Reading the rows first is far less code.
    macro_rules! pairs {
        ($($offset:literal)*) => {
            [$(if const { $offset + 1 < V::ROWS } {
                F::row_pair(buffer, row + $offset, row + $offset + 1)
            } else if const { $offset < V::ROWS } {
                [F::row(buffer, row + $offset), zeros]
            } else {
                [zeros; 2]
            }),*]
        };
    }
    let pairs = pairs!(0 2 4 6);
    from_words(|index| pairs.as_flattened().as_flattened()[index])
}

/// Reads a record that all lanes share.
#[inline(always)]
pub fn read_uniform<F: Real, V: Value<F::Uniform>>(buffer: Buffer<'_, F>, row: Int<F::Uniform>) -> V {
    F::expect_row(buffer, row);
    F::expect_row(buffer, row + (V::ROWS - 1));
    F::uniform_record(buffer, row)
}

/// Reads a uniform record on the CPU, with one bounds check. A `row` out of range gives the last record that fits.
#[crate::kernel]
pub(super) fn host_record<U: Real<RawInt = Word>, V: Value<U>>(buffer: &[Word], row: Word) -> V {
    static ZEROS: [Word; LARGEST_RECORD] = [0; LARGEST_RECORD];
    let length = const { 4 * V::ROWS as usize };
    const { assert!(V::WORDS <= LARGEST_RECORD, "a record has too many numbers") };
    let buffer = if buffer.len() < length { &ZEROS } else { buffer };
    let words = &buffer[((row << 2).cast_unsigned() as usize).min(buffer.len() - length)..][..length];
    from_words(|index| Int(words[index]))
}

/// The most words that a uniform record has.
const LARGEST_RECORD: usize = 1 << 12;

/// Builds a value from `word(0)`, `word(1)` and so on.
#[inline(always)]
pub fn from_words<F: Real, V: Value<F>>(word: impl FnMut(usize) -> Int<F>) -> V {
    V::build(&mut Reader { word, taken: 0 })
}

/// The inverse of [`from_words`].
#[crate::kernel]
pub fn to_words<F: Real, V: Value<F>>(value: V) -> Vec<Int<F>> {
    let mut words = Vec::with_capacity(V::WORDS);
    value.visit(&mut Words(|word| words.push(word)));
    words
}

/// One word of a buffer that is addressed by row. Lanes that want the same row share a single load.
#[crate::kernel]
pub fn word_in_rows<F: Real>(buffer: Buffer<'_, F>, index: Int<F>) -> Int<F> {
    word_of(F::row(buffer, index >> 2), index)
}

/// The word of a row that the lowest two bits of `index` choose.
#[crate::kernel]
pub fn word_of<F: Real>([a, b, c, d]: [Int<F>; 4], index: Int<F>) -> Int<F> {
    index.has(2).select(index.has(1).select(d, c), index.has(1).select(b, a))
}

/// Writes a record, starting at word `index`, from the lanes of `mask`.
#[crate::kernel]
pub fn write<F: Real, V: Value<F>>(target: Target<'_, F>, mask: Mask<F>, index: Int<F>, value: V) {
    let mut offset = 0;
    value.visit(&mut Words(|word| {
        F::store(target, mask, index + offset, word);
        offset += 1;
    }));
}

/// Appends a record as [`read`] expects it.
pub fn to_rows<V: Value<f32>>(value: V, rows: &mut Vec<Row>) {
    let first = rows.len();
    rows.resize(first + V::ROWS as usize, [0; 4]);
    into_rows(value, &mut rows[first..]);
}

/// Writes a record over the first of some rows.
#[inline]
pub fn into_rows<V: Value<f32>>(value: V, rows: &mut [Row]) {
    let mut words = rows[..V::ROWS as usize].as_flattened_mut().iter_mut();
    value.visit(&mut Words(|word: Int<f32>| words.next().into_iter().for_each(|place| *place = word.0)));
}

struct Reader<Get> {
    word: Get,
    taken: usize,
}

impl<F: Real, Get: FnMut(usize) -> Int<F>> Source<F> for Reader<Get> {
    #[inline(always)]
    fn int(&mut self) -> Int<F> {
        self.taken += 1;
        (self.word)(self.taken - 1)
    }
    #[inline(always)]
    fn real(&mut self) -> F {
        self.int().as_real_bits()
    }
    #[inline(always)]
    fn mask(&mut self) -> Mask<F> {
        !self.int().equals(0)
    }
}

/// Hands each word of a value to a closure.
pub(super) struct Words<Put>(pub Put);

impl<F: Real, Put: FnMut(Int<F>)> Sink<F> for Words<Put> {
    #[inline(always)]
    fn int(&mut self, value: Int<F>) {
        self.0(value);
    }
    #[inline(always)]
    fn real(&mut self, value: F) {
        self.0(value.bits());
    }
    #[inline(always)]
    fn mask(&mut self, value: Mask<F>) {
        self.0(value.then_int(1));
    }
}

/// A small array of words that each lane has for itself, zeroed at first.
pub struct Local<F: Real, const N: usize>(F::RawLocal<N>);

impl<F: Real, const N: usize> Default for Local<F, N> {
    #[inline(always)]
    fn default() -> Self {
        Self(F::new_local())
    }
}

impl<F: Real, const N: usize> Local<F, N> {
    /// The word at `index`, which is clamped to the array.
    #[inline(always)]
    pub fn get(&self, index: Int<F>) -> Int<F> {
        F::get_local(&self.0, index.within(0, N as i32 - 1))
    }

    /// Sets the word at `index`, which is clamped to the array, in the lanes of `mask`.
    #[inline(always)]
    pub fn set(&mut self, mask: Mask<F>, index: Int<F>, value: Int<F>) {
        F::set_local(&mut self.0, mask, index.within(0, N as i32 - 1), value);
    }
}
