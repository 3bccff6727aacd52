//! The scalar operations that programs are made of. Each has one formula, which the interpreter runs on packets, the
//! writer on symbols, and constant folding on `f32`.

use lanes::elementary::smoothstep;
use lanes::number::Word;
use lanes::prelude::*;

use super::elementary::*;
use super::integer::*;

/// The most operands that an operation has.
pub const MOST_OPERANDS: usize = 3;

/// One word in each lane, which a formula reads as a float, an integer or a truth value.
pub trait Untyped<F: Real>: Copy {
    fn real(self) -> F;
    fn int(self) -> Int<F>;
    fn mask(self) -> Mask<F>;
    fn of_real(value: F) -> Self;
    fn of_int(value: Int<F>) -> Self;
    fn of_mask(value: Mask<F>) -> Self;
}

/// True is all ones.
impl<F: Real> Untyped<F> for Int<F> {
    #[inline(always)]
    fn real(self) -> F {
        self.as_real_bits()
    }
    #[inline(always)]
    fn int(self) -> Self {
        self
    }
    #[inline(always)]
    fn mask(self) -> Mask<F> {
        self.less(0)
    }
    #[inline(always)]
    fn of_real(value: F) -> Self {
        value.bits()
    }
    #[inline(always)]
    fn of_int(value: Self) -> Self {
        value
    }
    #[inline(always)]
    fn of_mask(value: Mask<F>) -> Self {
        value.then_int(-1)
    }
}

/// Applies a formula to the operands that it holds. Choosing the formula first lets one choice serve many packets.
pub trait Operands<F: Real> {
    type Word: Untyped<F>;
    type Output;

    fn apply<const N: usize>(self, formula: impl Fn([Self::Word; N]) -> Self::Word) -> Self::Output;
}

/// One set of operands.
pub struct Once<W>(pub [W; MOST_OPERANDS]);

impl<F: Real, W: Untyped<F>> Operands<F> for Once<W> {
    type Word = W;
    type Output = W;

    fn apply<const N: usize>(self, formula: impl Fn([W; N]) -> W) -> W {
        formula(each(|index| self.0[index]))
    }
}

macro_rules! operations {
    ($($name:ident($($operand:ident: $kind:ident),*) -> $result:ident = $formula:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Operation {
            $($name,)*
        }

        impl Operation {
            #[inline(always)]
            pub fn run<F: Real, O: Operands<F>>(self, operands: O) -> O::Output {
                match self {
                    $(Self::$name => operands.apply(#[inline(always)] |[$($operand),*]: [O::Word; _]| {
                        $(let $operand = Untyped::<F>::$kind($operand);)*
                        operations!(@$result $formula)
                    }),)*
                }
            }
        }
    };
    (@real $formula:expr) => { O::Word::of_real($formula) };
    (@int $formula:expr) => { O::Word::of_int($formula) };
    (@mask $formula:expr) => { O::Word::of_mask($formula) };
}

operations! {
    Select(condition: mask, yes: int, no: int) -> int = condition.select(yes, no);
    Not(a: mask) -> mask = !a;
    Both(a: mask, b: mask) -> mask = a & b;
    Either(a: mask, b: mask) -> mask = a | b;
    Unless(a: mask, b: mask) -> mask = a & !b;

    Add(a: real, b: real) -> real = a + b;
    Subtract(a: real, b: real) -> real = a - b;
    Multiply(a: real, b: real) -> real = a * b;
    MultiplyAdd(a: real, b: real, c: real) -> real = a * b + c;
    Divide(a: real, b: real) -> real = a / b;
    Remainder(a: real, b: real) -> real = a - b * truncated(a / b);
    Negate(a: real) -> real = -a;
    Less(a: real, b: real) -> mask = a.less(b);
    AtMost(a: real, b: real) -> mask = a.less_eq(b);
    Equal(a: real, b: real) -> mask = a.less_eq(b) & a.greater_eq(b);
    IsNan(a: real) -> mask = is_nan(a);
    IsInfinite(a: real) -> mask = is_infinite(a);

    Abs(a: real) -> real = a.abs();
    Min(a: real, b: real) -> real = minimum(a, b);
    Max(a: real, b: real) -> real = maximum(a, b);
    Clamp(a: real, low: real, high: real) -> real = minimum(maximum(a, low), high);
    Sign(a: real) -> real = sign(a);
    Floor(a: real) -> real = a.floor();
    Ceil(a: real) -> real = -(-a).floor();
    Trunc(a: real) -> real = truncated(a);
    Round(a: real) -> real = rounded(a);
    Fract(a: real) -> real = a - a.floor();
    Mix(a: real, b: real, t: real) -> real = a * t.complement() + b * t;
    Step(edge: real, a: real) -> real = edge.less_eq(a).then_real(1.0);
    Smoothstep(low: real, high: real, a: real) -> real = smoothstep((a - low) / (high - low));
    Sqrt(a: real) -> real = a.sqrt();
    InverseSqrt(a: real) -> real = a.sqrt().inverse();
    Exp(a: real) -> real = exponential(a);
    Exp2(a: real) -> real = binary_exponential(a);
    Log(a: real) -> real = logarithm(a);
    Log2(a: real) -> real = binary_logarithm(a);
    Pow(a: real, b: real) -> real = raised(a, b);
    Ldexp(a: real, exponent: int) -> real = scaled(a, exponent);
    Exponent(a: real) -> int = exponent_of(a);
    Sin(a: real) -> real = sine(a);
    Cos(a: real) -> real = cosine(a);
    Atan2(y: real, x: real) -> real = angle_of(y, x);
    OtherLeg(a: real) -> real = other_leg(a);
    Sinh(a: real) -> real = hyperbolic_sine(a);
    Cosh(a: real) -> real = hyperbolic_cosine(a);
    Tanh(a: real) -> real = hyperbolic_tangent(a);
    Asinh(a: real) -> real = area_sine(a);
    Acosh(a: real) -> real = area_cosine(a);
    Atanh(a: real) -> real = area_tangent(a);

    ToSigned(a: real) -> int = to_signed(a);
    ToUnsigned(a: real) -> int = to_unsigned(a);
    ToHalf(a: real) -> int = to_half(a);
    FromSigned(i: int) -> real = i.to_real();
    FromUnsigned(i: int) -> real = from_unsigned(i);
    FromHalf(i: int) -> real = from_half(i);

    IntAdd(i: int, j: int) -> int = i + j;
    IntSubtract(i: int, j: int) -> int = i - j;
    IntMultiply(i: int, j: int) -> int = i * j;
    IntEqual(i: int, j: int) -> mask = i.equals(j);
    SignedDivide(i: int, j: int) -> int = signed_quotient(i, j);
    SignedRemainder(i: int, j: int) -> int = remainder(i, j, signed_quotient(i, j));
    SignedLess(i: int, j: int) -> mask = i.less(j);
    SignedAbs(i: int) -> int = magnitude(i);
    SignedMin(i: int, j: int) -> int = i.at_most(j);
    SignedMax(i: int, j: int) -> int = i.at_least(j);
    UnsignedDivide(i: int, j: int) -> int = i.unsigned_quotient(j);
    UnsignedRemainder(i: int, j: int) -> int = remainder(i, j, i.unsigned_quotient(j));
    UnsignedLess(i: int, j: int) -> mask = i.unsigned_less(j);
    UnsignedMin(i: int, j: int) -> int = unsigned_minimum(i, j);
    UnsignedMax(i: int, j: int) -> int = i.unsigned_less(j).select(j, i);

    And(i: int, j: int) -> int = i & j;
    Or(i: int, j: int) -> int = i | j;
    Xor(i: int, j: int) -> int = i ^ j;
    ShiftLeft(i: int, count: int) -> int = i.shifted_left(count);
    SignedShift(i: int, count: int) -> int = i.shifted_right(count);
    UnsignedShift(i: int, count: int) -> int = unsigned_shift(i, count);
    CountOnes(i: int) -> int = count_ones(i);
    LeadingZeros(i: int) -> int = leading_zeros(i);
    TrailingZeros(i: int) -> int = trailing_zeros(i);
    Reverse(i: int) -> int = lanes::elementary::reversed_bits(i);
    FieldMask(offset: int, count: int) -> int = field_mask(offset, count);
    SignedField(i: int, offset: int, count: int) -> int = signed_field(i, offset, count);
}

impl Operation {
    /// Its result for one lane.
    pub fn evaluate(self, operands: [Word; MOST_OPERANDS]) -> Word {
        self.run::<f32, _>(Once(operands.map(Int::<f32>::from))).get()
    }
}
