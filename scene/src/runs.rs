//! A first-fit allocator of ranges.

use std::collections::BTreeMap;
use std::ops::Range;

/// Allocates ranges of a list, from the first gap that fits.
#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// From each gap's start to its end. No two touch, and none touches `end`.
    gaps: BTreeMap<usize, usize>,
    end: usize,
}

impl Runs {
    /// Where the last run in use ends.
    pub fn end(&self) -> usize {
        self.end
    }

    /// Allocates a range of this length.
    pub fn take(&mut self, length: usize) -> Range<usize> {
        let Some((&start, &end)) = self.gaps.iter().find(|&(start, end)| end - start >= length) else {
            self.end += length;
            return self.end - length..self.end;
        };
        self.gaps.remove(&start);
        self.gaps.extend((start + length < end).then_some((start + length, end)));
        start..start + length
    }

    /// Frees a range that [`Runs::take`] returned.
    pub fn give_back(&mut self, run: Range<usize>) {
        if run.is_empty() {
            return;
        }
        let end = self.gaps.remove(&run.end).unwrap_or(run.end);
        let before = self.gaps.range(..run.start).next_back().filter(|(_, end)| **end == run.start);
        let start = before.map_or(run.start, |(start, _)| *start);
        if end == self.end {
            self.gaps.remove(&start);
            self.end = start;
        } else {
            self.gaps.insert(start, end);
        }
    }
}
