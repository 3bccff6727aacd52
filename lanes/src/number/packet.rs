//! Running a kernel on the CPU at a SIMD level that is chosen at run time.

use super::memory::Words;
use super::value::{Value, each};
use super::{Host, Int, Mask, Real, Word};

/// The most lanes that a packet has.
pub const MAX_LANES: usize = 16;

/// A [`Real`] that holds numbers on the CPU, so that they can be moved to and from memory.
pub trait Packet: Real<Uniform = f32, Memory = Host> {
    /// How many numbers it holds; a power of two.
    const LANES: usize;
    /// Loads the first [`LANES`](Self::LANES) words.
    fn load_ints(words: &[Word]) -> Int<Self>;
    /// Overwrites the first [`LANES`](Self::LANES) words.
    fn store_ints(value: Int<Self>, words: &mut [Word]);
    /// One bit for each lane that is true, the first lane lowest.
    fn lanes_of(mask: Mask<Self>) -> u32;

    /// The lanes of `mask`, moved to the front in order; the rest are unspecified.
    fn compress(mask: Mask<Self>, value: Int<Self>) -> Int<Self>;

    /// Loads the first [`LANES`](Self::LANES) floats.
    #[inline(always)]
    fn load_reals(values: &[f32]) -> Self {
        Self::load_ints(bytemuck::cast_slice(values)).as_real_bits()
    }

    /// Overwrites the first [`LANES`](Self::LANES) floats.
    #[inline(always)]
    fn store_reals(self, values: &mut [f32]) {
        Self::store_ints(self.bits(), bytemuck::cast_slice_mut(values));
    }

    /// Stores one lane in each of the first rows; there may be fewer rows than lanes.
    #[inline(always)]
    fn store_rows([x, y, z, w]: [Self; 4], rows: &mut [[f32; 4]]) {
        let columns =
            [Self::to_array(x.bits()), Self::to_array(y.bits()), Self::to_array(z.bits()), Self::to_array(w.bits())];
        for (lane, row) in rows.iter_mut().take(Self::LANES).enumerate() {
            *row = each(|channel| f32::from_bits(columns[channel][lane].cast_unsigned()));
        }
    }

    /// 0 in the first lane, 1 in the second, and so on.
    #[inline(always)]
    fn lane_indices() -> Int<Self> {
        Self::load_ints(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    /// The lanes of an integer, followed by zeros.
    #[inline(always)]
    fn to_array(value: Int<Self>) -> [Word; MAX_LANES] {
        let mut words = [0; MAX_LANES];
        Self::store_ints(value, &mut words);
        words
    }

    /// Whether any lane is true.
    #[inline(always)]
    fn any(mask: Mask<Self>) -> bool {
        Self::lanes_of(mask) != 0
    }
}

impl Packet for f32 {
    const LANES: usize = 1;
    super::scalar::forward! {
        load_ints(words: &[Word]) -> Int<Self> = Int(words[0]);
        store_ints(value: Int<Self>, words: &mut [Word]) -> () = words[0] = value.0;
        compress(_mask: Mask<Self>, value: Int<Self>) -> Int<Self> = value;
        lanes_of(mask: Mask<Self>) -> u32 = mask.0.into();
    }
}

/// Work that is generic over the packet type. Mark `run` with `#[kernel]`.
pub trait Task: Sized {
    /// What the work returns.
    type Output;
    /// Whether a kernel starts it, at that kernel's own level. WebAssembly has scalar copies of these alone, to be small.
    const IS_NESTED: bool = false;
    /// Does the work with packets of type `F`.
    fn run<F: Packet>(self) -> Self::Output;

    /// As a method, it is compiled with the task's own module.
    #[doc(hidden)]
    #[inline(never)]
    fn run_out_of_line<F: Packet>(self) -> Self::Output {
        F::with_instruction_set(
            #[inline(always)]
            || self.run::<F>(),
        )
    }
}

/// Each word of a record, with its lanes side by side. `WORDS` must be at least the record's.
#[inline(always)]
pub fn to_columns<F: Packet, V: Value<F>, const WORDS: usize>(value: V) -> [[Word; MAX_LANES]; WORDS] {
    let mut columns = [[0; MAX_LANES]; WORDS];
    let mut next = 0;
    value.visit(&mut Words(
        #[inline(always)]
        |word| {
            F::store_ints(word, &mut columns[next]);
            next += 1;
        },
    ));
    columns
}
