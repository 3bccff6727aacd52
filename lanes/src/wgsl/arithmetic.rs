//! Recording floating-point operations, either plainly or so that a GPU gives the CPU's bits.
//!
//! A shader compiler may fuse, reorder and simplify whatever it can see. Exact arithmetic hides each result from it,
//! and each constant that would invite a rewrite.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::ir::Operand;
use super::recorder::{Arithmetic, with};
use super::rounding::{is_moderate, mended_quotient, mended_root, refined_quotient};
use super::symbol::{Sym, pure};
use crate::kernel;
use crate::number::{Int, Mask, Real, either};

type F = Sym;

fn arithmetic() -> Arithmetic {
    with(|recorder| recorder.arithmetic)
}

/// Records `body` with the driver's own quotient and root.
fn unmended(body: impl FnOnce() -> Sym) -> Sym {
    let outer = with(|recorder| std::mem::replace(&mut recorder.arithmetic, Arithmetic::Pinned));
    let result = body();
    with(|recorder| recorder.arithmetic = outer);
    result
}

/// `a / b`, rounded to nearest.
#[kernel(named)]
fn rounded_quotient(a: F, b: F) -> F {
    mended_quotient(a, b, |a, b| a / b)
}

/// `a / b`, rounded to nearest by fused operations where they suffice.
#[kernel(named)]
fn fused_quotient(a: F, b: F) -> F {
    let fma = |a: F, b: F, c: F| Sym(pure("fma($, $, $)", &[a.0, b.0, c.0]));
    either::<F, F>(is_moderate(a, b), || refined_quotient(a, b, b.inverse(), fma), || rounded_quotient(a, b))
}

/// The square root, rounded to nearest.
#[kernel(named)]
fn rounded_root(x: F) -> F {
    mended_root(x, x.sqrt())
}

fn forbid_in_exact(operation: &str) {
    assert!(
        !with(|recorder| recorder.exact),
        "GPUs do not round {operation} correctly, so exact kernels cannot use it"
    );
}

impl Sym {
    fn pinned(self) -> Self {
        Self(pure("pin($)", &[self.0]))
    }

    /// Pins a constant 0. A compiler would drop an operation with it, though that decides signs of zero and NaNs.
    fn hiding_zero(self) -> Self {
        if matches!(self.0, Operand::Real(0.0)) { self.pinned() } else { self }
    }

    /// An operator of WGSL's, pinned if it must be.
    fn infix(self, sign: &str, other: Self) -> Self {
        if arithmetic() != Arithmetic::Fast {
            let operands = [self, other].map(|operand| operand.hiding_zero().0);
            // Spelt out, since software drivers are slow to inline thousands of calls.
            return Self(pure(&format!("bitcast<f32>(bitcast<i32>($ {sign} $) ^ opaque_zero)"), &operands));
        }
        let pin = if with(|recorder| recorder.exact) { "pin" } else { "" };
        Self(pure(&format!("{pin}($ {sign} $)"), &[self.0, other.0]))
    }

    fn sum(self, other: Self) -> Self {
        match (arithmetic(), self.0) {
            // A constant times the hidden 1 would be worked out ahead, and leave a plain sum.
            (Arithmetic::Fused, Operand::Real(_)) => other.sum(self),
            (Arithmetic::Fused, _) => Self(pure("fma($, opaque_one, $)", &[self.0, other.hiding_zero().0])),
            _ => self.infix("+", other),
        }
    }

    fn difference(self, other: Self) -> Self {
        if arithmetic() == Arithmetic::Fused { self.sum(-other) } else { self.infix("-", other) }
    }

    fn product(self, other: Self) -> Self {
        if arithmetic() != Arithmetic::Fused {
            return self.infix("*", other);
        }
        Self(pure("fma($, $, opaque_negative_zero)", &[self.hiding_zero().0, other.hiding_zero().0]))
    }

    fn quotient(self, divisor: Self) -> Self {
        forbid_in_exact("division");
        match arithmetic() {
            // A compiler would multiply by the reciprocal of a constant.
            Arithmetic::Pinned if matches!(divisor.0, Operand::Real(_)) => self.infix("/", divisor.pinned()),
            Arithmetic::Fast | Arithmetic::Pinned => self.infix("/", divisor),
            Arithmetic::Mended => unmended(|| rounded_quotient(self, divisor)).pinned(),
            Arithmetic::Fused => unmended(|| fused_quotient(self, divisor)),
        }
    }

    /// `min` or `max`. Those leave open which zero they give, and what a NaN limit does, so they serve exact arithmetic
    /// only for other constants.
    fn limited(self, limit: Self, function: &str, is_within: fn(Self, Self) -> Mask<Self>) -> Self {
        if arithmetic() == Arithmetic::Fast || matches!(limit.0, Operand::Real(value) if value != 0.0) {
            return Self(pure(&format!("{function}($, $)"), &[self.0, limit.0]));
        }
        is_within(self, limit.pinned()).select(self, limit)
    }
}

impl From<f32> for Sym {
    fn from(value: f32) -> Self {
        Self(Operand::Real(value))
    }
}

impl Neg for Sym {
    type Output = Self;
    fn neg(self) -> Self {
        match self.0 {
            Operand::Real(value) => Self::from(-value),
            operand => Self(pure("(-$)", &[operand])),
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $record:expr),*) => {$(
        impl<Other: Into<Sym>> $operator<Other> for Sym {
            type Output = Self;
            fn $method(self, other: Other) -> Self {
                match (self.0, other.into().0) {
                    (Operand::Real(a), Operand::Real(b)) => Self::from($operator::$method(a, b)),
                    (_, other) => $record(self, Self(other)),
                }
            }
        }
    )*};
}
operators!(Add add Sym::sum, Sub sub Sym::difference, Mul mul Sym::product, Div div Sym::quotient);

impl Real for Sym {
    fn splat(value: Self) -> Self {
        value
    }
    fn abs(self) -> Self {
        match arithmetic() {
            // FXC folds an `abs` into the integer instructions that mend a quotient, and then rejects its own code.
            Arithmetic::Mended | Arithmetic::Pinned if cfg!(windows) => (self.bits() & i32::MAX).as_real_bits(),
            _ => Self(pure("abs($)", &[self.0])),
        }
    }
    fn sqrt(self) -> Self {
        forbid_in_exact("a square root");
        match arithmetic() {
            Arithmetic::Fast => Self(pure("sqrt($)", &[self.0])),
            Arithmetic::Pinned => Self(pure("sqrt($)", &[self.0])).pinned(),
            Arithmetic::Mended | Arithmetic::Fused => unmended(|| rounded_root(self)),
        }
    }
    fn floor(self) -> Self {
        // A compiler would turn `x - floor(x)` into its `fract`, which never rounds up to 1.
        let floor = Self(pure("floor($)", &[self.0]));
        if arithmetic() == Arithmetic::Fast { floor } else { floor.pinned() }
    }
    fn at_most(self, limit: impl Into<Self>) -> Self {
        self.limited(limit.into(), "min", Self::less)
    }
    fn at_least(self, limit: impl Into<Self>) -> Self {
        self.limited(limit.into(), "max", Self::greater)
    }
    fn less(self, other: impl Into<Self>) -> Mask<Self> {
        Mask(pure("($ < $)", &[self.0, other.into().0]))
    }
    fn less_eq(self, other: impl Into<Self>) -> Mask<Self> {
        Mask(pure("($ <= $)", &[self.0, other.into().0]))
    }
    fn bits(self) -> Int<Self> {
        Int(pure("bitcast<i32>($)", &[self.0]))
    }
}
