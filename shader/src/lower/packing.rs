//! WGSL's functions that pack several numbers into a word, and unpack them.

use naga::MathFunction as Math;

use super::{Data, Lowering};
use crate::ir::Value;
use crate::kernels::operation::Operation::*;

/// What a field of a word holds.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    Unorm,
    Snorm,
    Half,
    Unsigned,
    Signed,
}

impl Field {
    fn is_signed(self) -> bool {
        matches!(self, Self::Snorm | Self::Signed)
    }

    /// The greatest integer that so many bits hold.
    fn greatest(self, bits: usize) -> i32 {
        (1 << (bits - usize::from(self.is_signed()))) - 1
    }
}

impl Lowering<'_> {
    pub fn packing(&mut self, function: Math, arguments: &[Data]) -> Option<Vec<Value>> {
        let words = &arguments[0].words;
        let packed = match function {
            Math::Unpack4x8unorm => return Some(self.unpack(words[0], 4, Field::Unorm)),
            Math::Unpack4x8snorm => return Some(self.unpack(words[0], 4, Field::Snorm)),
            Math::Unpack2x16unorm => return Some(self.unpack(words[0], 2, Field::Unorm)),
            Math::Unpack2x16snorm => return Some(self.unpack(words[0], 2, Field::Snorm)),
            Math::Unpack2x16float => return Some(self.unpack(words[0], 2, Field::Half)),
            Math::Unpack4xU8 => return Some(self.unpack(words[0], 4, Field::Unsigned)),
            Math::Unpack4xI8 => return Some(self.unpack(words[0], 4, Field::Signed)),
            Math::Pack4x8unorm | Math::Pack2x16unorm => self.pack(words, Field::Unorm),
            Math::Pack4x8snorm | Math::Pack2x16snorm => self.pack(words, Field::Snorm),
            Math::Pack2x16float => self.pack(words, Field::Half),
            Math::Pack4xU8 | Math::Pack4xI8 => self.pack(words, Field::Unsigned),
            Math::Pack4xU8Clamp => {
                let clamped = self.each_with(UnsignedMin, words, Value::Constant(255));
                self.pack(&clamped, Field::Unsigned)
            }
            Math::Pack4xI8Clamp => {
                let raised = self.each_with(SignedMax, words, Value::Constant(-128));
                let clamped = self.each_with(SignedMin, &raised, Value::Constant(127));
                self.pack(&clamped, Field::Signed)
            }
            Math::Dot4U8Packed | Math::Dot4I8Packed => {
                let field = if function == Math::Dot4I8Packed { Field::Signed } else { Field::Unsigned };
                let [a, b] = [0, 1].map(|place| self.unpack(arguments[place].at(0), 4, field));
                self.integer_dot(&a, &b)
            }
            _ => return None,
        };
        Some(vec![packed])
    }

    /// The first number goes in the lowest bits.
    fn pack(&mut self, numbers: &[Value], field: Field) -> Value {
        let bits = 32 / numbers.len();
        numbers.iter().enumerate().fold(Value::ZERO, |word, (index, &number)| {
            let whole = match field {
                Field::Unorm | Field::Snorm => {
                    let least = if field.is_signed() { -1.0 } else { 0.0 };
                    let clamped = self.apply(Clamp, [number, Value::real(least), Value::real(1.0)]);
                    let scaled =
                        self.apply(MultiplyAdd, [clamped, Value::real(field.greatest(bits) as f32), Value::real(0.5)]);
                    let rounded = self.apply(Floor, [scaled]);
                    self.apply(ToSigned, [rounded])
                }
                Field::Half => self.apply(ToHalf, [number]),
                Field::Unsigned | Field::Signed => number,
            };
            let kept = self.apply(And, [whole, Value::Constant(Field::Unsigned.greatest(bits))]);
            let moved = self.apply(ShiftLeft, [kept, Value::index(index * bits)]);
            self.apply(Or, [word, moved])
        })
    }

    fn unpack(&mut self, word: Value, count: usize, field: Field) -> Vec<Value> {
        let bits = 32 / count;
        let unpack = |index| {
            let highest = self.apply(ShiftLeft, [word, Value::index(32 - bits - index * bits)]);
            let shift = if field.is_signed() { SignedShift } else { UnsignedShift };
            let whole = self.apply(shift, [highest, Value::index(32 - bits)]);
            match field {
                Field::Unorm | Field::Snorm => {
                    let number = self.apply(FromSigned, [whole]);
                    let scaled = self.apply(Divide, [number, Value::real(field.greatest(bits) as f32)]);
                    if field.is_signed() { self.apply(Max, [scaled, Value::real(-1.0)]) } else { scaled }
                }
                Field::Half => self.apply(FromHalf, [whole]),
                Field::Unsigned | Field::Signed => whole,
            }
        };
        (0..count).map(unpack).collect()
    }
}
