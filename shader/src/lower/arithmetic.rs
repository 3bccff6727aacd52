//! Operators, and the products of vectors and matrices.

use naga::{BinaryOperator as Binary, UnaryOperator};

use super::{Data, Lowering};
use crate::ir::Value;
use crate::kernels::operation::Operation::{self, *};
use crate::types::{Scalar, Type};

impl Scalar {
    /// The one of three operations that suits it: for floats, for signed integers, or for the rest.
    pub(super) fn choose(self, [float, signed, unsigned]: [Operation; 3]) -> Operation {
        match self {
            Self::F32 => float,
            Self::I32 => signed,
            Self::U32 | Self::Bool => unsigned,
        }
    }
}

impl Lowering<'_> {
    /// Applies an operation to each component. A scalar operand serves them all.
    pub fn each(&mut self, operation: Operation, operands: &[Data]) -> Vec<Value> {
        let count = operands.iter().map(|operand| operand.words.len()).max().unwrap_or(0);
        let component = |index| Vec::from_iter(operands.iter().map(|operand| operand.at(index)));
        (0..count).map(|index| self.code.apply_to(operation, &component(index))).collect()
    }

    /// Applies an operation to each of some numbers, and one other.
    pub fn each_with(&mut self, operation: Operation, words: &[Value], other: Value) -> Vec<Value> {
        words.iter().map(|&word| self.apply(operation, [word, other])).collect()
    }

    pub fn unary(&mut self, operator: UnaryOperator, operand: &Data) -> Vec<Value> {
        let apply = |&word: &Value| match (operator, operand.scalar()) {
            (UnaryOperator::Negate, Scalar::F32) => self.apply(Negate, [word]),
            (UnaryOperator::Negate, _) => self.apply(IntSubtract, [Value::ZERO, word]),
            (UnaryOperator::LogicalNot, _) => self.apply(Not, [word]),
            (UnaryOperator::BitwiseNot, _) => self.apply(Xor, [word, Value::Constant(-1)]),
        };
        operand.words.iter().map(apply).collect()
    }

    pub fn binary(&mut self, operator: Binary, operands: &[Data; 2]) -> Vec<Value> {
        let [left, right] = operands;
        if let Some(product) = (operator == Binary::Multiply).then(|| self.matrix_product(left, right)).flatten() {
            return product;
        }
        let scalar = left.scalar();
        let operation = match operator {
            Binary::Add => scalar.choose([Add, IntAdd, IntAdd]),
            Binary::Subtract => scalar.choose([Subtract, IntSubtract, IntSubtract]),
            Binary::Multiply => scalar.choose([Multiply, IntMultiply, IntMultiply]),
            Binary::Divide => scalar.choose([Divide, SignedDivide, UnsignedDivide]),
            Binary::Modulo => scalar.choose([Remainder, SignedRemainder, UnsignedRemainder]),
            Binary::And | Binary::LogicalAnd if scalar == Scalar::Bool => Both,
            Binary::InclusiveOr | Binary::LogicalOr if scalar == Scalar::Bool => Either,
            Binary::And | Binary::LogicalAnd => And,
            Binary::InclusiveOr | Binary::LogicalOr => Or,
            Binary::ExclusiveOr => Xor,
            Binary::ShiftLeft => ShiftLeft,
            Binary::ShiftRight => scalar.choose([SignedShift, SignedShift, UnsignedShift]),
            _ => {
                let pairs = left.words.iter().zip(right.words.iter());
                return pairs.map(|(&a, &b)| self.compare(operator, scalar, [a, b])).collect();
            }
        };
        self.each(operation, operands)
    }

    fn compare(&mut self, operator: Binary, scalar: Scalar, [a, b]: [Value; 2]) -> Value {
        let opposite = match operator {
            // A shader compiler may assume that a number equals itself.
            Binary::NotEqual if scalar == Scalar::F32 && a == b => return self.apply(IsNan, [a]),
            Binary::Equal if scalar == Scalar::F32 && a == b => Binary::NotEqual,
            Binary::Equal => return self.apply(scalar.choose([Equal, IntEqual, IntEqual]), [a, b]),
            Binary::NotEqual => Binary::Equal,
            Binary::Less => return self.apply(scalar.choose([Less, SignedLess, UnsignedLess]), [a, b]),
            Binary::LessEqual if scalar == Scalar::F32 => return self.apply(AtMost, [a, b]),
            Binary::LessEqual => Binary::Greater,
            Binary::Greater => return self.compare(Binary::Less, scalar, [b, a]),
            _ => return self.compare(Binary::LessEqual, scalar, [b, a]),
        };
        let holds = self.compare(opposite, scalar, [a, b]);
        self.apply(Not, [holds])
    }

    /// `None` for a product that goes component by component.
    fn matrix_product(&mut self, left: &Data, right: &Data) -> Option<Vec<Value>> {
        match (&left.ty, &right.ty) {
            (Type::Matrix(..) | Type::Vector(_, 2..), Type::Matrix(_, inner))
            | (Type::Matrix(..), Type::Vector(_, inner @ 2..)) => {
                let height = left.words.len() / inner;
                let rows = transposed(&left.words, height);
                let cells =
                    right.words.chunks(*inner).flat_map(|column| rows.chunks(*inner).map(move |row| (row, column)));
                Some(cells.map(|(row, column)| self.dot(row, column)).collect())
            }
            _ => None,
        }
    }

    /// Summed from the first component to the last.
    pub fn dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        let first = self.apply(Multiply, [a[0], b[0]]);
        a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| self.apply(MultiplyAdd, [a, b, sum]))
    }

    pub fn integer_dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        a.iter().zip(b).fold(Value::ZERO, |sum, (&a, &b)| {
            let product = self.apply(IntMultiply, [a, b]);
            self.apply(IntAdd, [sum, product])
        })
    }

    /// Laplace's expansion of a square matrix along its first column.
    pub fn determinant(&mut self, matrix: &[Value]) -> Value {
        let side = matrix.len().isqrt();
        if side == 1 {
            return matrix[0];
        }
        let terms = Vec::from_iter((0..side).map(|row| {
            let rest = matrix.iter().enumerate().skip(side).filter(|(index, _)| index % side != row);
            let minor = self.determinant(&Vec::from_iter(rest.map(|(_, &cell)| cell)));
            self.apply(Multiply, [matrix[row], minor])
        }));
        let signed = terms.iter().enumerate().skip(1);
        signed.fold(terms[0], |sum, (row, &term)| self.apply([Add, Subtract][row % 2], [sum, term]))
    }
}

/// The rows of a matrix whose columns have this height, one after another.
pub fn transposed(matrix: &[Value], height: usize) -> Vec<Value> {
    (0..height).flat_map(|row| matrix.iter().skip(row).step_by(height).copied()).collect()
}
