//! What a number type supplies. Kernels use the wrappers in the sibling modules instead.

use super::{Buffer, Grid, Int, Mask, Memory, Pool, Quad, Real, Target, Value};

/// Wrapping 32-bit integers, one in each lane.
#[doc(hidden)]
pub trait RawInt: Copy {
    type Mask: Copy;
    fn constant(value: i32) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn shift_left(self, count: u32) -> Self;
    fn shift_right(self, count: u32) -> Self;
    /// Each count is from 0 to 31, here and in the next.
    fn shift_left_by(self, counts: Self) -> Self;
    fn shift_right_by(self, counts: Self) -> Self;
    /// No divisor is 0.
    fn unsigned_quotient(self, divisor: Self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    fn mask_constant(value: bool) -> Self::Mask;
    fn mask_and(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn mask_or(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn mask_not(a: Self::Mask) -> Self::Mask;
}

/// The primitives behind [`Real`]: conversions, control flow, memory and function boundaries.
#[doc(hidden)]
pub trait Backend: Copy + 'static {
    type Uniform: Real<Uniform = Self::Uniform, Memory = Self::Memory>;
    type Memory: Memory;
    type RawInt: RawInt;
    type RawLocal<const N: usize>;

    fn splat_int(value: Int<Self::Uniform>) -> Int<Self>;
    fn truncate_in_range(self) -> Self::RawInt;
    fn from_int(value: Int<Self>) -> Self;
    fn from_raw_bits(bits: Int<Self>) -> Self;
    fn select(mask: Mask<Self>, yes: Self, no: Self) -> Self;
    fn in_any_lane(mask: Mask<Self>) -> Mask<Self::Uniform>;

    fn when<V: Value<Self>>(mask: Mask<Self>, otherwise: V, body: impl FnOnce() -> V) -> V;
    fn either<V: Value<Self>>(condition: Mask<Self::Uniform>, yes: impl FnOnce() -> V, no: impl FnOnce() -> V) -> V;
    fn repeat<V: Value<Self>>(count: Int<Self::Uniform>, state: V, body: impl FnMut(Int<Self::Uniform>, V) -> V) -> V;
    fn repeat_while<V: Value<Self>>(
        state: V,
        condition: impl FnMut(V) -> Mask<Self>,
        body: impl FnMut(V, Mask<Self>) -> V,
    ) -> V;
    fn for_each_bit<V: Value<Self>>(
        bits: Int<Self::Uniform>,
        range: [Int<Self::Uniform>; 2],
        state: V,
        body: impl FnMut(Int<Self::Uniform>, V) -> V,
    ) -> V;
    fn for_each_distinct<V: Value<Self>>(
        active: Mask<Self>,
        key: Int<Self>,
        otherwise: V,
        body: impl FnMut(Int<Self::Uniform>, Mask<Self>) -> V,
    ) -> V;

    fn entry<'a>(pool: Pool<'a, Self>, handle: Int<Self::Uniform>) -> Buffer<'a, Self>;
    fn word(buffer: Buffer<'_, Self>, index: Int<Self>) -> Int<Self>;
    fn row(buffer: Buffer<'_, Self>, index: Int<Self>) -> [Int<Self>; 4];
    /// Four cells from `x` rightwards, all of which must lie in the grid.
    fn span(grid: Grid<'_, Self>, x: Int<Self>, y: Int<Self>, layer: Int<Self::Uniform>) -> [Self; 4];
    fn store(target: Target<'_, Self>, mask: Mask<Self>, index: Int<Self>, value: Int<Self>);
    fn load(target: Target<'_, Self>, index: Int<Self>) -> Int<Self>;
    fn fetch_add(target: Target<'_, Self>, mask: Mask<Self>, index: Int<Self>, value: Int<Self>) -> Int<Self>;

    /// Announces a uniform read of a row. Only the `checked` level acts on it, with a bounds check.
    #[inline(always)]
    fn expect_row(_buffer: Buffer<'_, Self>, _index: Int<Self::Uniform>) {}

    /// See [`read_uniform`](super::read_uniform).
    #[inline(always)]
    fn uniform_record<V: Value<Self::Uniform>>(buffer: Buffer<'_, Self>, row: Int<Self::Uniform>) -> V {
        super::read::<Self::Uniform, V>(buffer, row)
    }

    /// Two rows that are usually neighbours, which a packet can read at once.
    #[inline(always)]
    fn row_pair(buffer: Buffer<'_, Self>, first: Int<Self>, second: Int<Self>) -> [[Int<Self>; 4]; 2] {
        [Self::row(buffer, first), Self::row(buffer, second)]
    }

    /// The first three floats of such a pair, mixed. A bundle does that a packet at a time, since all its rows outnumber the registers.
    #[inline(always)]
    fn mixed_rows(buffer: Buffer<'_, Self>, first: Int<Self>, second: Int<Self>, share: Self) -> [Self; 3]
    where
        Self: Real,
    {
        let [first, second] = Self::row_pair(buffer, first, second);
        super::each(
            #[inline(always)]
            |word| first[word].as_real_bits().mix(second[word].as_real_bits(), share),
        )
    }

    /// The same four words of each of some images, line by line. A packet reads at once those that are neighbours.
    #[inline(always)]
    fn quads<const N: usize>(images: [Buffer<'_, Self>; N], quad: Quad<Self>) -> [[Int<Self>; 4]; N]
    where
        Self: Real,
    {
        let indices = quad.indices();
        images.map(|image| indices.map(|index| Self::word(image, index)))
    }

    /// The [`span`](Self::span) of each of `H` lines from `y` downwards.
    #[inline(always)]
    fn spans<const H: usize>(
        grid: Grid<'_, Self>,
        x: Int<Self>,
        y: Int<Self>,
        layer: Int<Self::Uniform>,
    ) -> [[Self; 4]; H] {
        std::array::from_fn(|line| Self::span(grid, x, y + line as i32, layer))
    }

    /// Reads one or two rows for each lane. Quick when the rows of all lanes are contiguous, as they usually are.
    #[inline(always)]
    fn adjacent_rows<const K: usize>(buffer: Buffer<'_, Self>, indices: [Int<Self>; K]) -> [[Int<Self>; 4]; K] {
        indices.map(|index| Self::row(buffer, index))
    }

    /// Reads two adjacent rows for each lane. Quick when the index advances by one every two lanes, as in 2x
    /// upsampling.
    #[inline(always)]
    fn doubled_rows(buffer: Buffer<'_, Self>, indices: [Int<Self>; 2]) -> [[Int<Self>; 4]; 2] {
        Self::adjacent_rows(buffer, indices)
    }

    /// Whether a driver compiles it. Those copy a function into each of its calls, and are slow on long code. Only then can
    /// [`sample_image`](Self::sample_image) be called.
    const IS_RECORDED: bool = false;

    /// Samples a texture in hardware. `_footprint` is the UV, then its derivatives in x and in y.
    fn sample_image(_image: Int<Self::Uniform>, _footprint: [Self; 6]) -> [Self; 4] {
        unreachable!("only a GPU has samplers")
    }

    fn new_local<const N: usize>() -> Self::RawLocal<N>;
    fn get_local<const N: usize>(local: &Self::RawLocal<N>, index: Int<Self>) -> Int<Self>;
    fn set_local<const N: usize>(local: &mut Self::RawLocal<N>, mask: Mask<Self>, index: Int<Self>, value: Int<Self>);

    #[inline(always)]
    fn open_function(_name: &str, _summary: &str) {}

    /// Starts a label that names the WGSL values recorded from here on, and returns the enclosing one.
    #[inline(always)]
    fn open_label(_name: &'static str) -> usize {
        0
    }

    #[inline(always)]
    fn close_label(_outer: usize) {}

    #[inline(always)]
    fn parameter<V: Value<Self>>(_name: &'static str, argument: V) -> V {
        argument
    }

    /// `_place` is the kernel's module and line, by which its recording is cached. It is `None` if the kernel takes a
    /// reference, since its body may then depend on that value.
    #[inline(always)]
    fn close_function<V: Value<Self>>(_place: Option<&'static str>, body: impl FnOnce() -> V) -> V {
        body()
    }

    #[inline(always)]
    fn exactly<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    /// Runs `body` in a function that may use this type's instructions.
    #[inline(always)]
    fn with_instruction_set<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}
