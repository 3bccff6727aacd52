//! WGSL's numeric functions, as operations on scalars.

use std::f32::consts::PI;

use naga::MathFunction as Math;

use super::arithmetic::transposed;
use super::{Data, Lowering};
use crate::ir::Value;
use crate::kernels::operation::Operation::{self, *};
use crate::types::{Scalar, Unsupported};

/// The operation that is the whole of a function, for each component.
fn single_operation(function: Math, scalar: Scalar) -> Option<Operation> {
    Some(match function {
        Math::Abs if scalar != Scalar::U32 => scalar.choose([Abs, SignedAbs, SignedAbs]),
        Math::Min => scalar.choose([Min, SignedMin, UnsignedMin]),
        Math::Max => scalar.choose([Max, SignedMax, UnsignedMax]),
        Math::Clamp if scalar == Scalar::F32 => Clamp,
        Math::Sign if scalar == Scalar::F32 => Sign,
        Math::ExtractBits if scalar == Scalar::I32 => SignedField,
        Math::Cos => Cos,
        Math::Cosh => Cosh,
        Math::Sin => Sin,
        Math::Sinh => Sinh,
        Math::Tanh => Tanh,
        Math::Atan2 => Atan2,
        Math::Asinh => Asinh,
        Math::Acosh => Acosh,
        Math::Atanh => Atanh,
        Math::Ceil => Ceil,
        Math::Floor => Floor,
        Math::Round => Round,
        Math::Fract => Fract,
        Math::Trunc => Trunc,
        Math::Ldexp => Ldexp,
        Math::Exp => Exp,
        Math::Exp2 => Exp2,
        Math::Log => Log,
        Math::Log2 => Log2,
        Math::Pow => Pow,
        Math::Fma => MultiplyAdd,
        Math::Mix => Mix,
        Math::Step => Step,
        Math::SmoothStep => Smoothstep,
        Math::Sqrt => Sqrt,
        Math::InverseSqrt => InverseSqrt,
        Math::CountTrailingZeros => TrailingZeros,
        Math::CountLeadingZeros => LeadingZeros,
        Math::CountOneBits => CountOnes,
        Math::ReverseBits => Reverse,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub fn builtin(&mut self, function: Math, arguments: &[Data]) -> Result<Vec<Value>, Unsupported> {
        let first = &arguments[0];
        if let Some(operation) = single_operation(function, first.scalar()) {
            return Ok(self.each(operation, arguments));
        }
        if let Some(words) = self.geometric(function, arguments).or_else(|| self.packing(function, arguments)) {
            return Ok(words);
        }
        let component = |index| {
            let operands = std::array::from_fn(|place| arguments.get(place).map_or(Value::ZERO, |it| it.at(index)));
            self.of_scalars(function, first.scalar(), operands)
        };
        (0..first.words.len()).map(component).collect::<Option<_>>().ok_or("a function that WGSL does not have")
    }

    /// The functions that take several operations for each component.
    fn of_scalars(&mut self, function: Math, scalar: Scalar, [a, b, c, d]: [Value; 4]) -> Option<Value> {
        let (operation, operands) = match function {
            Math::Abs => return Some(a),
            Math::Saturate => (Clamp, [a, Value::ZERO, Value::real(1.0)]),
            Math::Radians => (Multiply, [a, Value::real(PI / 180.0), b]),
            Math::Degrees => (Multiply, [a, Value::real(180.0 / PI), b]),
            Math::Tan => (Divide, [self.apply(Sin, [a]), self.apply(Cos, [a]), b]),
            Math::Atan => (Atan2, [a, Value::real(1.0), b]),
            Math::Asin => (Atan2, [a, self.apply(OtherLeg, [a]), b]),
            Math::Acos => (Atan2, [self.apply(OtherLeg, [a]), a, b]),
            Math::QuantizeToF16 => (FromHalf, [self.apply(ToHalf, [a]), b, b]),
            Math::Sign => (SignedMin, [self.apply(SignedMax, [a, Value::Constant(-1)]), Value::Constant(1), b]),
            Math::Clamp => {
                let raised = self.apply(scalar.choose([Max, SignedMax, UnsignedMax]), [a, b]);
                (scalar.choose([Min, SignedMin, UnsignedMin]), [raised, c, d])
            }
            Math::ExtractBits => {
                let field = self.apply(FieldMask, [b, c]);
                (UnsignedShift, [self.apply(And, [a, field]), b, d])
            }
            Math::InsertBits => {
                let moved = self.apply(ShiftLeft, [b, c]);
                let changes = [self.apply(Xor, [a, moved]), self.apply(FieldMask, [c, d])];
                (Xor, [a, self.apply(And, changes), Value::ZERO])
            }
            Math::FirstTrailingBit => {
                (Select, [self.apply(IntEqual, [a, Value::ZERO]), Value::Constant(-1), self.apply(TrailingZeros, [a])])
            }
            Math::FirstLeadingBit => {
                // A negative number leads with its first 0.
                let sign = if scalar == Scalar::I32 { self.apply(SignedShift, [a, Value::index(31)]) } else { b };
                let bits = self.apply(Xor, [a, sign]);
                (IntSubtract, [Value::index(31), self.apply(LeadingZeros, [bits]), b])
            }
            _ => return None,
        };
        Some(self.apply(operation, operands))
    }

    /// The functions of whole vectors and matrices.
    fn geometric(&mut self, function: Math, arguments: &[Data]) -> Option<Vec<Value>> {
        let [a, b, c]: [&[Value]; 3] =
            std::array::from_fn(|place| arguments.get(place).map_or(&[][..], |it| &it.words));
        Some(match function {
            Math::Dot if arguments[0].scalar() == Scalar::F32 => vec![self.dot(a, b)],
            Math::Dot => vec![self.integer_dot(a, b)],
            Math::Length => vec![self.length(a)],
            Math::Distance => {
                let difference = self.each(Subtract, arguments);
                vec![self.length(&difference)]
            }
            Math::Normalize => {
                let squared = self.dot(a, a);
                let scale = self.apply(InverseSqrt, [squared]);
                self.each_with(Multiply, a, scale)
            }
            Math::Cross => {
                Vec::from_iter([[1, 2], [2, 0], [0, 1]].map(|[i, j]| self.determinant(&[a[i], a[j], b[i], b[j]])))
            }
            Math::FaceForward => {
                let facing = self.dot(b, c);
                let is_facing = self.apply(Less, [facing, Value::ZERO]);
                let sign = self.apply(Select, [is_facing, Value::real(1.0), Value::real(-1.0)]);
                self.each_with(Multiply, a, sign)
            }
            Math::Reflect => {
                let along = self.dot(b, a);
                let scale = self.apply(Multiply, [along, Value::real(-2.0)]);
                self.plus_scaled(a, b, scale)
            }
            Math::Refract => self.refract(a, b, c[0]),
            Math::Transpose => transposed(a, arguments[0].ty.part(0).ty.words()),
            Math::Determinant => vec![self.determinant(a)],
            Math::Modf => {
                let wholes = self.each(Trunc, arguments);
                let fractions = a.iter().zip(&wholes).map(|(&number, &whole)| self.apply(Subtract, [number, whole]));
                [fractions.collect(), wholes].concat()
            }
            Math::Frexp => {
                let exponents = self.each(Exponent, arguments);
                let fractions = a.iter().zip(&exponents).map(|(&number, &exponent)| {
                    let opposite = self.apply(IntSubtract, [Value::ZERO, exponent]);
                    self.apply(Ldexp, [number, opposite])
                });
                [fractions.collect(), exponents].concat()
            }
            _ => return None,
        })
    }

    fn length(&mut self, vector: &[Value]) -> Value {
        if let [number] = *vector {
            return self.apply(Abs, [number]);
        }
        let squared = self.dot(vector, vector);
        self.apply(Sqrt, [squared])
    }

    /// `a + b * scale`.
    pub fn plus_scaled(&mut self, a: &[Value], b: &[Value], scale: Value) -> Vec<Value> {
        a.iter().zip(b).map(|(&a, &b)| self.apply(MultiplyAdd, [b, scale, a])).collect()
    }

    /// Snell's law; zero past the critical angle.
    fn refract(&mut self, incident: &[Value], normal: &[Value], ratio: Value) -> Vec<Value> {
        let cosine = self.dot(normal, incident);
        let minus_sine_squared = self.apply(MultiplyAdd, [cosine, cosine, Value::real(-1.0)]);
        let ratio_squared = self.apply(Multiply, [ratio, ratio]);
        let bent_squared = self.apply(MultiplyAdd, [ratio_squared, minus_sine_squared, Value::real(1.0)]);
        let is_reflected = self.apply(Less, [bent_squared, Value::ZERO]);
        let bent = self.apply(Sqrt, [bent_squared]);
        let inward = self.apply(MultiplyAdd, [ratio, cosine, bent]);
        let scale = self.apply(Negate, [inward]);
        let scaled = self.each_with(Multiply, incident, ratio);
        let refracted = self.plus_scaled(&scaled, normal, scale);
        refracted.into_iter().map(|word| self.apply(Select, [is_reflected, Value::ZERO, word])).collect()
    }
}
