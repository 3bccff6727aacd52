//! Comparing another machine's arithmetic with this CPU's, one operation at a time.
//!
//! Any NaN stands for any other. Most GPUs flush subnormal numbers to zero, and a difference that this explains is
//! counted apart.

mod operands;
mod operations;

use std::fmt;

use crate::number::{Flushed, Int, Real, Word};

pub use operands::Operands;
pub use operations::{Kind, Operation};

/// One result that is not the CPU's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    operation: Operation,
    operands: [Word; 2],
    found: Word,
}

/// Differences of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Differences {
    /// How many there are.
    pub count: u64,
    /// The first of them.
    pub first: Option<Difference>,
}

/// How one operation fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The operation.
    pub operation: Operation,
    /// How many pairs of operands it was tried on.
    pub cases: u64,
    /// The results that differ only as flushing subnormals would make them.
    pub flushed: Differences,
    /// The others that differ.
    pub wrong: Differences,
}

impl Tally {
    /// Judges another machine's results for these operands.
    pub fn of(operation: Operation, operands: &[[Word; 2]], results: &[Word]) -> Self {
        let none = Differences::default();
        let mut tally = Self { operation, cases: operands.len() as u64, flushed: none, wrong: none };
        for (&operands, &found) in operands.iter().zip(results) {
            let difference = Difference { operation, operands, found };
            if !difference.is_same_as(difference.expected::<f32>()) {
                let kind = if difference.is_of_flushing() { &mut tally.flushed } else { &mut tally.wrong };
                *kind = kind.and(Differences { count: 1, first: Some(difference) });
            }
        }
        tally
    }

    /// With a later tally of the same operation.
    #[must_use]
    pub fn and(self, later: Self) -> Self {
        Self {
            cases: self.cases + later.cases,
            flushed: self.flushed.and(later.flushed),
            wrong: self.wrong.and(later.wrong),
            ..self
        }
    }
}

impl Differences {
    fn and(self, later: Self) -> Self {
        Self { count: self.count + later.count, first: self.first.or(later.first) }
    }
}

fn real(word: Word) -> f32 {
    f32::from_bits(word.cast_unsigned())
}

impl Difference {
    fn expected<F: Real<RawInt = i32>>(&self) -> Word {
        self.operation.apply::<F>(self.operands.map(Int::from)).get()
    }

    fn gives_real(&self) -> bool {
        self.operation.kinds()[1] == Kind::Real
    }

    fn is_same_as(&self, expected: Word) -> bool {
        self.found == expected || self.gives_real() && real(self.found).is_nan() && real(expected).is_nan()
    }

    /// Whether it is the result with flushing. A GPU need not flush an operand that it only copies.
    fn is_of_flushing(&self) -> bool {
        let expected = self.expected::<Flushed>();
        let is_copied = self.operands.contains(&self.found) && real(self.found).is_subnormal() && real(expected) == 0.0;
        self.is_same_as(expected) || self.gives_real() && is_copied
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |kind, word: Word| match kind {
            Kind::Real => format!("{:?} ({word:#010x})", real(word)),
            Kind::Int => word.to_string(),
        };
        let [takes, gives] = self.operation.kinds();
        let [a, b] = self.operands.map(|word| spell(takes, word));
        let [found, expected] = [self.found, self.expected::<f32>()].map(|word| spell(gives, word));
        write!(formatter, "for {a} and {b} it gives {found}, and the CPU {expected}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts of flushed and of wrong results.
    fn judged(operation: Operation, operands: [f32; 2], found: f32) -> [u64; 2] {
        let tally = Tally::of(operation, &[bytemuck::cast(operands)], &[bytemuck::cast(found)]);
        [tally.flushed.count, tally.wrong.count]
    }

    #[test]
    fn one_unit_or_the_sign_of_zero_is_wrong() {
        assert_eq!(judged(Operation::Divide, [1.0, 3.0], 1.0 / 3.0), [0, 0]);
        assert_eq!(judged(Operation::Divide, [1.0, 3.0], (1.0_f32 / 3.0).next_up()), [0, 1]);
        assert_eq!(judged(Operation::Multiply, [-1.0, 0.0], 0.0), [0, 1]);
        assert_eq!(judged(Operation::Divide, [0.0, 0.0], -f32::NAN), [0, 0]);
    }

    #[test]
    fn a_subnormal_may_count_as_zero_and_as_nothing_else() {
        assert_eq!(judged(Operation::Multiply, [1e-20, 1e-20], 0.0), [1, 0]);
        assert_eq!(judged(Operation::Multiply, [1e-40, 1e30], 0.0), [1, 0]);
        assert_eq!(judged(Operation::Multiply, [1e-40, 1e30], 2e-10), [0, 1]);
        assert_eq!(judged(Operation::Subtract, [1.0, 1.0], 1e-40), [0, 1]);
    }
}
