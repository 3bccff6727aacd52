//! Every basic operation, conversion and elementary function, as something to compare between machines.

use crate::color::{
    pq_decode, pq_encode, round_to_half, srgb_decode, srgb_decode_byte, srgb_encode, to_byte, to_short,
};
use crate::elementary::{
    arctangent, binary_log, cosine_of_turns, divide, inverse_root, power, power_of_two, reciprocal, sine_of_turns,
};
use crate::number::{Int, Mask, Real};
use crate::vector::vec3;

/// What an operation takes or gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An `f32`.
    Real,
    /// An `i32`.
    Int,
}

/// A result, as its bits.
trait Word<F: Real> {
    fn word(self) -> Int<F>;
}

impl<F: Real> Word<F> for Int<F> {
    fn word(self) -> Int<F> {
        self
    }
}

impl<F: Real> Word<F> for Mask<F> {
    fn word(self) -> Int<F> {
        self.then_int(1)
    }
}

macro_rules! operations {
    (|$a:ident, $b:ident, $i:ident, $j:ident| $($takes:ident -> $gives:ident { $($variant:ident $name:literal $formula:expr;)* })*) => {
        /// A function of two floats `a` and `b`, or of two integers `i` and `j`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each has its formula for a name")]
        pub enum Operation {
            $($($variant,)*)*
        }

        impl Operation {
            /// Every one.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// Its formula.
            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            /// The kind of its operands, and that of its result.
            pub fn kinds(self) -> [Kind; 2] {
                match self { $($(Self::$variant)|* => [Kind::$takes, Kind::$gives],)* }
            }

            /// The bits of its result, from those of its operands.
            #[inline(always)]
            pub fn apply<F: Real>(self, [$i, $j]: [Int<F>; 2]) -> Int<F> {
                let $a = $i.as_real_bits();
                let $b = $j.as_real_bits();
                match self { $($(Self::$variant => operations!(@$gives $formula),)*)* }
            }
        }
    };
    (@Real $formula:expr) => { F::bits($formula) };
    (@Int $formula:expr) => { Word::<F>::word($formula) };
}

operations! { |a, b, i, j|
    Real -> Real {
        Add "a + b" a + b;
        Subtract "a - b" a - b;
        Multiply "a * b" a * b;
        Divide "a / b" a / b;
        Root "sqrt(a)" a.sqrt();
        Negate "-a" -a;
        Magnitude "abs(a)" a.abs();
        Floor "floor(a)" a.floor();
        Least "min(a, b)" a.at_most(b);
        Greatest "max(a, b)" a.at_least(b);
        Saturate "clamp(a, 0, 1)" a.saturate();
        Clamp "clamp(a, -2, 3)" a.within(-2.0, 3.0);
        Select "select(a, b)" (i & 1).equals(0).select(a, b);

        // What a compiler would like to fuse, reorder or drop.
        MultiplyAdd "a * b + b" a * b + b;
        Cancel "(a + b) - a" (a + b) - a;
        Regroup "a + (b + (a + 0.7))" a + (b + (a + 0.7));
        AddConstants "(a + 0.3) + 0.7" (a + 0.3) + 0.7;
        MultiplyConstants "(a * 1.3) * 1.7" (a * 1.3) * 1.7;
        AddZero "a + 0" a + 0.0;
        MultiplyByZero "a * 0" a * 0.0;
        DivideByConstant "a / 3" a / F::from(3.0);
        Inverse "1 / a" a.inverse();
        InverseOfRoot "1 / sqrt(a)" a.sqrt().inverse();
        Fraction "a - floor(a)" a - a.floor();

        PowerOfTwo "exp2(a)" power_of_two(a);
        BinaryLog "log2(a)" binary_log(a);
        Power "pow(a, b)" power(a, b);
        Sine "sin(a turns)" sine_of_turns(a);
        Cosine "cos(a turns)" cosine_of_turns(a);
        Arctangent "atan2(a, b)" arctangent(a, b);
        Reciprocal "reciprocal(a)" reciprocal(a);
        InverseRoot "inverse_root(a)" inverse_root(a);
        SrgbEncode "srgb_encode(a)" srgb_encode(a);
        SrgbDecode "srgb_decode(a)" srgb_decode(a);
        SrgbDecodeByte "srgb_decode_byte(a)" srgb_decode_byte(a);
        PqEncode "pq_encode(a, b, a).g" pq_encode(vec3(a, b, a)).y;
        PqDecode "pq_decode(a)" pq_decode(a);
        ToHalf "f16(a)" round_to_half(a);
    }
    Real -> Int {
        Less "a < b" a.less(b);
        LessOrEqual "a <= b" a.less_eq(b);
        NotLess "!(a < b)" !a.less(b);
        ToInt "i32(a)" a.to_int();
        ToByte "unorm8(a)" to_byte(a);
        ToShort "unorm16(a)" to_short(a);
    }
    Int -> Real {
        FromInt "f32(i)" i.to_real();
    }
    Int -> Int {
        AddInts "i + j" i + j;
        SubtractInts "i - j" i - j;
        MultiplyInts "i * j" i * j;
        Shift "(i >> 7) ^ (j << 9)" (i >> 7) ^ (j << 9);
        ShiftByLane "(i >> j) ^ (j << i)" i.shifted_right(j) ^ j.shifted_left(i);
        DivideUnsigned "u32(i) / u32(j)" i.unsigned_quotient(j);
        Bitwise "(i & 0xFF00FF) | j" (i & 0xFF_00FF) | j;
        ClampInt "clamp(i, -9, j)" i.within(-9, j);
        DivideInts "(i & 0x7FFFF) / ((j & 0x3FF) + 1)" divide(i & 0x7_FFFF, (j & 0x3FF) + 1).0;
        LessInts "i < j" i.less(j);
    }
}
