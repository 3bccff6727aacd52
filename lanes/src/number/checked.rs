//! One lane that panics on a read, or a conversion to an integer, out of range.
//!
//! A packet must tolerate such reads, because its idle lanes hold garbage. A single lane is never idle, so here one is
//! a bug: a GPU may answer it in any way.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::atomic::AtomicI32;

use super::backend::Backend;
use super::integer::{Int, Mask};
use super::memory::{Host, HostGrid, Word};
use super::packet::Packet;
use super::scalar::{forward, methods, one_lane, uniform_on_host};
use super::value::Value;
use super::{Real, SimdLevel};

/// An `f32` whose reads are checked.
#[derive(Clone, Copy)]
pub struct Checked(f32);

impl From<f32> for Checked {
    forward! { from(value: f32) -> Self = Self(value); }
}

impl Neg for Checked {
    type Output = Self;
    methods! { a; neg() -> Self = Self(-a.0); }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<Other: Into<Checked>> $operator<Other> for Checked {
            type Output = Self;
            methods! { a; $method(b: Other) -> Self = Self($operator::$method(a.0, Into::<Self>::into(b).0)); }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Real for Checked {
    fn level() -> SimdLevel {
        SimdLevel::CHECKED
    }

    forward! { splat(value: f32) -> Self = Self(value); }
    methods! { a;
        abs() -> Self = Self(a.0.abs());
        sqrt() -> Self = Self(a.0.sqrt());
        floor() -> Self = Self(a.0.floor());
        at_most(b: impl Into<Self>) -> Self = Self(a.0.at_most(b.into().0));
        at_least(b: impl Into<Self>) -> Self = Self(a.0.at_least(b.into().0));
        less(b: impl Into<Self>) -> Mask<Self> = Mask(a.0 < b.into().0);
        less_eq(b: impl Into<Self>) -> Mask<Self> = Mask(a.0 <= b.into().0);
        bits() -> Int<Self> = Int(a.0.bits().0);
    }
}

impl Packet for Checked {
    const LANES: usize = 1;
    forward! {
        load_ints(words: &[Word]) -> Int<Self> = Int(words[0]);
        store_ints(value: Int<Self>, words: &mut [Word]) -> () = words[0] = value.0;
        compress(_mask: Mask<Self>, value: Int<Self>) -> Int<Self> = value;
        lanes_of(mask: Mask<Self>) -> u32 = mask.0.into();
    }
}

/// `N` words from `first`, which must all be there.
#[inline(never)]
fn checked<const N: usize>(buffer: &[Word], first: i64) -> [Word; N] {
    let words = usize::try_from(first).ok().and_then(|first| buffer.get(first..)?.first_chunk());
    *words.unwrap_or_else(|| panic!("a kernel read {N} words from word {first} of a buffer that has {}", buffer.len()))
}

impl Backend for Checked {
    type Uniform = f32;
    type Memory = Host;
    type RawInt = i32;
    type RawLocal<const N: usize> = [Word; N];

    fn truncate_in_range(self) -> i32 {
        assert!((i32::MIN as f32..-(i32::MIN as f32)).contains(&self.0), "a kernel took {} for an integer", self.0);
        self.0 as i32
    }

    forward! {
        splat_int(value: Int<f32>) -> Int<Self> = Int(value.0);
        from_int(value: Int<Self>) -> Self = Self(value.0 as f32);
        from_raw_bits(bits: Int<Self>) -> Self = Self(f32::from_bits(bits.0.cast_unsigned()));
        word(buffer: &[Word], index: Int<Self>) -> Int<Self> = Int(checked::<1>(buffer, index.0.into())[0]);
        row(buffer: &[Word], index: Int<Self>) -> [Int<Self>; 4] = checked(buffer, 4 * i64::from(index.0)).map(Int);
        expect_row(buffer: &[Word], index: Int<f32>) -> () = _ = Self::row(buffer, Int(index.0));
    }

    one_lane!();
    uniform_on_host!();

    #[inline(always)]
    fn span(grid: HostGrid<'_>, x: Int<Self>, y: Int<Self>, layer: Int<f32>) -> [Self; 4] {
        assert!((0..=grid.stride - 4).contains(&x.0), "a kernel read from column {} of {}", x.0, grid.stride);
        let first = i64::from(y.0) * i64::from(grid.stride) + i64::from(x.0);
        checked(Self::entry(grid.layers, layer), first).map(|word| Self::from_raw_bits(Int(word)))
    }
}
